#include "step/chooser.hpp"

#include <algorithm>

namespace needsim::detail {

inline LaneMask Chooser::available(const Block& block, int action, LaneMask among) const {
  return work_.test(work_.code.actions[action].available, block, among,
                    [&] { return "the availability of " + work_.catalog.action_name(action); });
}

inline Chooser::Choosing Chooser::list_open(const Block& block) {
  const LaneMask* const words = block.words;
  LaneMask any = 0;
  LaneMask contested = 0;
  LaneMask in_doubt = 0;
  OpenOption* next = open_.data();
  for (const Option& option : work_.code.options) {
    const LaneMask lanes =
        words[option.considered_word] & words[option.available_word] & words[option.relieves.word];
    *next = {&option, lanes};
    next += lanes != 0 ? 1 : 0;
    in_doubt |= lanes & any;
    contested |= option.contested ? lanes : 0;
    any |= lanes;
  }
  open_count_ = next - open_.data();
  std::fill_n(next, kOpenAtATime - 1, OpenOption());
  Choosing choosing{any, contested, in_doubt};
  if ((block.critical | block.watched) != 0 || has_suspects_) set_apart(block, choosing);
  if (const LaneMask lanes = roaming(block); lanes != 0) {
    choosing.contested |= lanes;
    choosing.in_doubt |= lanes;
    choosing.special |= lanes;
  }
  return choosing;
}

/// Finds those who are special. But one with a single critical option, which nobody can keep from
/// it, is left with that alone.
void Chooser::set_apart(const Block& block, Choosing& choosing) {
  const std::span open(open_.data(), open_count_);
  LaneMask checked = block.watched;
  LaneMask pressed = 0;
  LaneMask torn = 0;
  for (const auto& [option, lanes] : open) {
    const LaneMask critical = lanes & block.words[option->critical.word];
    torn |= option->contested ? critical : critical & pressed;
    pressed |= critical;
    checked |= option->suspect ? lanes : 0;
  }
  const LaneMask obliged = pressed & ~torn & ~checked;
  for (auto& [option, lanes] : open) lanes &= ~obliged | block.words[option->critical.word];
  choosing.in_doubt = (choosing.in_doubt & ~obliged) | checked;
  choosing.contested &= ~obliged;
  choosing.special = checked | pressed;
}

/// Also visits some that nobody has, so that the processor can mostly foresee where the loop ends.
template <class Visit>
[[gnu::always_inline]] inline void Chooser::for_each_open(const Visit& visit) const {
  const auto* next = open_.data();
  for (const auto* const end = next + open_count_; next < end; next += kOpenAtATime) {
    for (std::size_t index = 0; index < kOpenAtATime; ++index)
      visit(next[index].first, next[index].second);
  }
}

/// For an agent with one option, whose score therefore does not matter.
[[gnu::always_inline]] inline Chooser::Candidate Chooser::only_candidate(Lane lane) const {
  std::size_t before = 0;
  LaneMask seen = 0;
  for_each_open(
      [&](const Option* /*option*/, LaneMask lanes) { before += lane.in(seen |= lanes) ? 0 : 1; });
  const Option* const option = open_[before].first;
  return {option, lane.in(lane.block.words[option->critical.word])};
}

/// The agent's options, placed after those of the claims.
inline std::span<Chooser::Candidate> Chooser::gather(Lane lane) {
  // With room for a goal, and for going home.
  if (candidates_.size() <= waiting_ + open_count_ + 2)
    candidates_.resize(2 * (waiting_ + open_count_ + 2));
  Candidate* const first = candidates_.data() + waiting_;
  Candidate* end = first;
  for_each_open([&](const Option* option, LaneMask lanes) {
    end->option = option;
    end += lane.in(lanes) ? 1 : 0;
  });
  for (Candidate* candidate = first; candidate != end; ++candidate) {
    const Option& option = *candidate->option;
    if (option.suspect) require_finite(work_, option, lane);
    candidate->critical = lane.in(lane.block.words[option.critical.word]);
    candidate->score = work_.read(option.score, lane);
  }
  return {first, end};
}

/// Puts two or more in order, the best first.
void Chooser::rank(Lane lane, int entrant, std::span<Candidate> candidates) const {
  const auto is_drawn = [&](const Candidate& one) {
    return entrant != kNone && !one.option->is_forced();
  };
  const auto sort = [&] {
    const auto is_better = [](const Candidate& a, const Candidate& b) {
      return a.comes_before(b, &Candidate::rank);
    };
    if (candidates.size() > 2) return static_cast<void>(std::ranges::sort(candidates, is_better));
    if (is_better(candidates[1], candidates[0])) std::swap(candidates[0], candidates[1]);
  };
  for (Candidate& one : candidates) {
    one.relief = work_.read(one.option->relief, lane);
    one.rank = is_drawn(one) ? contest_.rough_rank(entrant, *one.option) : one.score;
  }
  sort();
  const auto is_in_doubt = [&](const Candidate& a, const Candidate& b) {
    return is_drawn(b) && a.critical == b.critical && is_drawn(a) &&
           !contest_.is_above(entrant, a.rank, b.rank);
  };
  if (entrant == kNone || std::ranges::adjacent_find(candidates, is_in_doubt) == candidates.end())
    return;
  for (Candidate& one : candidates) {
    if (is_drawn(one)) one.rank = contest_.exact_rank(entrant, *one.option, one.score);
  }
  sort();
}

/// Puts the agent's goal among its options, and going home after them.
std::span<Chooser::Candidate> Chooser::add_errands(Lane lane, std::span<Candidate> ranked) const {
  const Visitor visitor(work_, lane);
  Candidate* end = std::to_address(ranked.end());
  if (visitor.goal() != kNone) {
    const bool critical = lane.is("urgent");
    Candidate* place = end++;
    const auto yields = [&](const Candidate& one) {
      return !one.option->is_forced() && (critical || !one.critical);
    };
    for (; place != ranked.data() && yields(place[-1]); --place) *place = place[-1];
    *place = {&work_.code.goals[visitor.goal()], critical,
              lane.at(work_.code.town.goal_score_column)};
  }
  if (visitor.is_away()) *end++ = {&work_.code.homeward, false, -kInfinity};
  return {ranked.data(), end};
}

/// Whether it is sure that nobody else in its household will wait for a turn, given who in its
/// block may.
inline bool Chooser::has_no_rival(Lane lane, LaneMask rivals) const {
  if (!shares_) return true;
  const int first = work_.household(lane).first - lane.block.first;
  const int end = work_.household(lane).end - lane.block.first;
  return first >= 0 && end <= kLanes && !lane.in(lane.block.watched) &&
         (rivals & lanes_between(first, end)) == bit(lane.index);
}

/// In a town, whether an option that might have been contested is not so for this agent.
inline bool Chooser::needs_no_turn(Lane lane, const Option& option) const {
  return work_.code.town.exists && !has_joint_actions_ && option.action != kNone &&
         !lane.in(lane.block.watched) && travel_.starts_freely(lane, option.action);
}

inline void Chooser::start_unless_doing(Lane lane, const Option& option, bool critical) {
  if (!lane.in(lane.block.doing[option.action]))
    effects_.start(lane, option.action, option.drive, critical);
}

/// Ranks the agent's options, and gives it its turn or a claim to one.
[[gnu::noinline]] void Chooser::weigh(Lane lane, int entrant, LaneMask rivals) {
  work_.ahead.columns.fetch_one();
  std::span<Candidate> own = gather(lane);
  if (own.size() > 1) rank(lane, entrant, own);
  if (lane.in(roaming(lane.block))) own = add_errands(lane, own);
  const Candidate& best = own[0];
  // One who is watched waits in any case, so as to be shown the stocks as they are in its turn.
  if (!best.option->contested && !lane.in(lane.block.watched))
    return start_unless_doing(lane, *best.option, best.critical);
  if (has_no_rival(lane, rivals) || needs_no_turn(lane, *best.option)) return take_turn(lane, own);
  if (best.critical && has_joint_actions_) note_pressed(lane, own);
  claims_.push_back({work_.household(lane).first, lane.in_tile(), best.score,
                     lane.at("paid_minutes"), waiting_, static_cast<int>(own.size()),
                     best.critical});
  waiting_ += own.size();
}

/// For those who may be about to set out.
[[gnu::noinline]] void Chooser::fetch_ways(Block& block) const {
  const TownCode& town = work_.code.town;
  const LaneMask aimless = block.deciding & ~block.words[town.goal_word];
  travel_.fetch_ways(block, aimless & block.words[town.away_word], kNone);
  for (const auto& [option, lanes] : std::span(open_.data(), open_count_)) {
    if (work_.code.actions[option->action].world_place != kNone)
      travel_.fetch_ways(block, lanes & aimless & ~block.doing[option->action], option->action);
  }
}

void Chooser::choose(std::span<Block> blocks) {
  if (!work_.code.asks_equations()) return score(blocks, true);
  for (Block& block : blocks) {
    if (block.deciding != 0) choose_among_options({&block, ~LaneMask{0}, 0});
    if (contest_.entrants() != 0) settle_contest();
  }
}

void Chooser::choose_among_options(const Pack::Part& part) {
  Block& block = *part.block;
  const StepCode& code = work_.code;
  work_.run(code.weigh, block, block.deciding);
  if (code.scores_late) apply_threshold(block);
  for (int action = 0; code.suspect_availability && action < std::ssize(code.actions); ++action) {
    available(block, action, block.idle());
  }
  const LaneMask busy = block.deciding & block.flag("running");
  if (busy != 0) drop_covered_drives(block, busy);

  if (code.suspect_availability) {
    for (const Option& option : code.options)
      available(block, option.action, block.words[option.considered_word]);
  }

  const auto [any, contested, in_doubt, special] = list_open(block);
  if (work_.is_vast()) fetch_ways(block);
  if (block.watched != 0) [[unlikely]]
    for_each_lane(block.watched, [&](int index) { watcher->see_options({block, index}); });

  // Most have one option, which nobody can keep from them or nobody else is after.
  for_each_lane(any & ~contested & ~in_doubt, [&](int index) {
    const Candidate only = only_candidate({block, index});
    start_unless_doing({block, index}, *only.option, only.critical);
  });
  const LaneMask rivals = contested | block.watched;
  LaneMask weighing = any & in_doubt;
  if (code.tempered && weighing != 0) {
    LaneMask tempered = weighing;
    for_each_lane(code.temperature.at.space == Space::kConstant ? 0 : weighing, [&](int index) {
      if (work_.read(code.temperature, {block, index}) == 0) tempered &= ~bit(index);
    });
    contest_.enter(part, tempered, special, {open_.data(), open_count_});
    weighing &= ~tempered;
  }
  for_each_lane(contested & ~in_doubt, [&](int index) {
    const Lane lane{block, index};
    if (!has_no_rival(lane, rivals)) return lane.put(weighing, true);
    Candidate only = only_candidate(lane);
    // A goal keeps it.
    if (code.town.exists) only.score = work_.read(only.option->score, lane);
    take_turn(lane, {&only, 1});
  });
  weighing |= in_doubt & contested & ~any;
  for_each_lane(weighing, [&](int index) { weigh({block, index}, kNone, rivals); });
}

void Chooser::settle_contest() {
  contest_.run();
  const Block* listed = nullptr;
  LaneMask rivals = 0;
  for_each_lane(contest_.entrants(), [&](int entrant) {
    const Lane lane = contest_.entrant(entrant);
    const Option* const winner = contest_.winner(entrant);
    if (winner != nullptr && !winner->contested) [[likely]]
      return start_unless_doing(lane, *winner, false);
    if (std::exchange(listed, &lane.block) != &lane.block)
      rivals = list_open(lane.block).contested | lane.block.watched;
    weigh(lane, entrant, rivals);
  });
  contest_.clear();
}

}  // namespace needsim::detail
