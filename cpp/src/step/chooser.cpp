#include "step/chooser.hpp"

#include <algorithm>
#include <tuple>

namespace needsim::detail {

void Chooser::score(Block& block) {
  const StepCode& code = tile_.code;
  const LaneMask idle = block.idle();
  // Any idle agent may be asked to join another, and any who are together may be left.
  const LaneMask sociable = sociable_ ? idle | block.together : 0;
  const LaneMask regardless = block.watched | sociable;
  const LaneMask open = idle | block.yielding;
  block.deciding = 0;
  if ((open | regardless) == 0) return;
  tile_.run(code.alarm, block, open | regardless);
  LaneMask alarmed = 0;
  for (const auto& alarm : code.alarms) {
    alarmed |= tile_.test(alarm.second, block, open, [&] { return alarm.first; });
  }
  if ((idle | alarmed | regardless) == 0) return;

  tile_.run(code.score, block, idle | alarmed | regardless);
  if (!code.costly_scores.empty()) score_where_wanted(block, alarmed, sociable);
  LaneMask wanting = code.suspect_availability ? idle : 0;
  for (const Option& option : code.options) wanting |= block.words[option.worth_weighing_word];
  block.deciding = (idle & wanting) | alarmed | regardless;
  if (block.deciding == 0) return;
  for (const Option& option : code.options) {
    block.words[option.considered_word] = (idle & block.words[option.worth_weighing_word]) |
                                          (alarmed & block.words[option.critical.word]);
  }
  tile_.run(code.detail, block, block.deciding);
  if (sociable != 0) partners_.note_free(block);
}

void Chooser::score_where_wanted(Block& block, LaneMask alarmed, LaneMask sociable) {
  const std::vector<Option>& options = tile_.code.options;
  for (const CostlyScores& scores : tile_.code.costly_scores) {
    LaneMask wanted = block.watched | (scores.joint ? sociable : 0);
    for (const int index : scores.options) {
      wanted |= (block.idle() & block.words[options[index].hope_word]) |
                (alarmed & block.words[options[index].critical.word]);
    }
    if (wanted != 0) tile_.run_aside(scores.program, block, wanted);
    for (const int index : scores.options) {
      const Option& option = options[index];
      block.words[option.worth_weighing_word] =
          block.words[option.hope_word] & block.words[option.above_threshold.word];
    }
  }
}

void Chooser::apply_threshold(const Block& block) const {
  for (const Option& option : tile_.code.options) {
    block.words[option.considered_word] &=
        block.words[option.above_threshold.word] | block.words[option.critical.word];
  }
}

/// A busy agent ignores a critical drive that its action serves or relieves.
void Chooser::drop_covered_drives(Block& block, LaneMask busy) const {
  const std::vector<Option>& options = tile_.code.options;
  for (auto first = options.begin(); first != options.end() && !first->is_forced();) {
    const int drive = first->drive;
    const auto end = std::find_if(first, options.end(),
                                  [&](const Option& option) { return option.drive != drive; });
    LaneMask covered = 0;
    for_each_lane(busy & block.words[first->critical.word], [&](int index) {
      if (Lane{block, index}.at("drive") == drive) covered |= bit(index);
    });
    for (auto option = first; option != end; ++option) {
      covered |= block.doing[option->action] & block.words[option->relieves.word];
    }
    for (; first != end; ++first) block.words[first->considered_word] &= ~covered;
  }
}

inline LaneMask Chooser::available(const Block& block, int action, LaneMask among) const {
  return tile_.test(tile_.code.actions[action].available, block, among,
                    [&] { return "the availability of " + tile_.catalog.action_name(action); });
}

/// The agent's options, placed after those of the claims.
inline std::span<Chooser::Candidate> Chooser::gather(Lane lane, std::size_t open_count) {
  if (candidates_.size() < waiting_ + open_count) candidates_.resize(2 * (waiting_ + open_count));
  Candidate* const first = candidates_.data() + waiting_;
  Candidate* end = first;
  for (const auto& [option, lanes] : std::span(open_).first(open_count)) {
    end->option = option;
    end += lane.in(lanes) ? 1 : 0;
  }
  for (Candidate* candidate = first; candidate != end; ++candidate) {
    const Option& option = *candidate->option;
    if (option.suspect) require_finite(tile_, option, lane);
    const double score = tile_.read(option.score, lane);
    *candidate = {&option, lane.in(lane.block.words[option.critical.word]), score, score,
                  tile_.read(option.relief, lane)};
  }
  return {first, end};
}

/// Gives each its draw's bits, and returns the temperature.
inline double Chooser::draw(Lane lane, std::span<Candidate> candidates) const {
  if (!tile_.code.tempered || candidates.size() == 1) return 0;
  const double temperature = tile_.read(tile_.code.temperature, lane);
  if (temperature == 0) return 0;
  const auto world = lane.whole<std::int64_t>(kWorldIdColumn);
  const auto agent = lane.whole<std::int64_t>(kAgentColumn);
  const auto step = static_cast<std::int64_t>(tile_.moment()[kStep]);
  const std::uint64_t seed = tile_.scenario.population->seed();
  for (Candidate& candidate : candidates) {
    candidate.bits =
        tile_.code.actions[candidate.option->action].gumbel.bits(world, agent, step, seed);
  }
  return temperature;
}

/// The best, if the bounds of the draws leave no doubt of that; or else null.
inline const Chooser::Candidate* Chooser::clear_winner(std::span<const Candidate> candidates,
                                                       double temperature) const {
  const bool any_critical = std::ranges::any_of(candidates, &Candidate::critical);
  const Candidate* best = nullptr;
  // The least that the best can rank, the most, and the most that any other can.
  double least = -kInfinity;
  double most = -kInfinity;
  double rival = -kInfinity;
  for (const Candidate& candidate : candidates) {
    if (candidate.critical != any_critical) continue;
    const GumbelDraw::Bounds& bounds = draw_bounds_[candidate.bits >> GumbelDraw::kBinShift];
    const double high = candidate.score + (temperature * bounds.high);
    const bool leads = high > most;
    best = leads ? &candidate : best;
    least = leads ? candidate.score + (temperature * bounds.low) : least;
    rival = std::max(rival, std::min(high, most));
    most = std::max(most, high);
  }
  return least > rival ? best : nullptr;
}

/// Puts the best first.
void Chooser::rank(std::span<Candidate> candidates, double temperature) {
  for (Candidate& candidate : candidates) {
    if (temperature != 0 && !candidate.option->is_forced())
      candidate.rank += temperature * GumbelDraw::value(candidate.bits);
  }
  std::ranges::sort(candidates, [](const Candidate& a, const Candidate& b) {
    return a.comes_before(b, &Candidate::rank);
  });
}

/// The action to start for an option's: itself, the first of a plan, or kNone if it is refused.
/// For a joint action itself, the partners are then gathered.
[[gnu::always_inline]] inline int Chooser::first_action_for(Lane lane, const Candidate& candidate) {
  const int goal = candidate.option->action;
  const ActionCode& code = tile_.code.actions[goal];
  if (lane.in(lane.block.doing[goal])) return goal;
  if (code.place != kNone && !effects_.seats.has_room(lane, goal)) return kNone;
  if (const auto shortage = effects_.shortage(lane, goal)) {
    const std::vector<int>& chain = planner_.plan(lane, goal, *shortage);
    return chain.empty() ? kNone : chain.front();
  }
  if (!code.is_joint()) return goal;
  return partners_.find({lane.in_tile(), candidate.option->drive, candidate.critical}, goal)
             ? goal
             : kNone;
}

void Chooser::start_together(int action) {
  for (const Party::Member& member : partners_.party.members().subspan(1)) {
    const Lane lane = tile_.lane_at(member.lane);
    if (lane.in(lane.block.watched))
      watcher->see_joining(lane, action, partners_.best_option(lane, action));
    partners_.note_started(lane);
    lane.put(lane.block.deciding, false);
  }
  partners_.party.start();
}

/// The top option by plain scores says for what an agent may still be asked.
void Chooser::note_pressed(Lane lane, std::span<const Candidate> candidates) const {
  const Candidate& top = *std::ranges::min_element(
      candidates,
      [](const Candidate& a, const Candidate& b) { return a.comes_before(b, &Candidate::score); });
  partners_.note_pressed(lane, top.option->action);
}

void Chooser::take_turn(Lane lane, std::span<const Candidate> candidates) {
  for (auto next = candidates.begin(); next != candidates.end(); ++next) {
    const Option& option = *next->option;
    bool is_refused = false;
    for (auto earlier = candidates.begin(); earlier != next && !is_refused; ++earlier) {
      is_refused = earlier->option->action == option.action;
    }
    if (is_refused) continue;
    const int action = first_action_for(lane, *next);
    if (action == kNone) {
      effects_.refuse(lane, option.action);
      continue;
    }
    if (lane.in(lane.block.watched)) {
      watcher->see_turn(lane, &option);
      // The watcher may have gathered others.
      if (tile_.code.actions[action].is_joint() && !lane.in(lane.block.doing[action]))
        partners_.find({lane.in_tile(), option.drive, next->critical}, action);
    }
    if (lane.in(lane.block.doing[action])) return;
    if (sociable_) {
      partners_.note_started(lane);
      if (tile_.code.actions[action].is_joint()) return start_together(action);
    }
    effects_.start(lane, action, option.drive, next->critical);
    return;
  }
  if (lane.in(lane.block.watched)) watcher->see_turn(lane, nullptr);
}

/// Whether it is sure that nobody else in its household will wait for a turn, given who in its
/// block may.
inline bool Chooser::has_no_rival(Lane lane, LaneMask rivals) const {
  const int first = tile_.household(lane).first - lane.block.first;
  const int end = tile_.household(lane).end - lane.block.first;
  // Only the crew's leader knows of seats and partners.
  return first >= 0 && end <= kLanes && tile_.place_in_crew == 0 && !lane.in(lane.block.watched) &&
         (rivals & lanes_between(first, end)) == bit(lane.index);
}

void Chooser::choose_among_options(Block& block) {
  const StepCode& code = tile_.code;
  tile_.run(code.weigh, block, block.deciding);
  if (code.scores_late) apply_threshold(block);
  for (int action = 0; code.suspect_availability && action < std::ssize(code.actions); ++action) {
    available(block, action, block.idle());
  }
  const LaneMask busy = block.deciding & block.flag("running");
  if (busy != 0) drop_covered_drives(block, busy);

  std::size_t open_count = 0;
  LaneMask choosing = 0;
  LaneMask weighing = block.watched;
  for (const Option& option : code.options) {
    const LaneMask lanes = available(block, option.action, block.words[option.considered_word]) &
                           block.words[option.relieves.word];
    open_[open_count] = {&option, lanes};
    open_count += lanes != 0 ? 1 : 0;
    weighing |= lanes & (choosing | (option.needs_weighing ? ~LaneMask{0} : 0));
    choosing |= lanes;
  }
  for_each_lane(block.watched, [&](int index) { watcher->see_options({block, index}); });

  // Most have one option, which nobody can keep from them.
  for (const auto& open : std::span(open_).first(open_count)) {
    const Option& option = *open.first;
    for_each_lane(open.second & ~weighing & ~block.doing[option.action], [&](int index) {
      const Lane lane{block, index};
      effects_.start(lane, option.action, option.drive, lane.in(block.words[option.critical.word]));
    });
  }
  for_each_lane(choosing & weighing, [&](int index) {
    const Lane lane{block, index};
    const std::span<Candidate> own = gather(lane, open_count);
    const double temperature = draw(lane, own);
    // One who is watched waits in any case, so as to be shown the stocks as they are in its turn.
    const auto starts_at_once = [&](const Candidate* best) {
      if (best == nullptr) return false;
      const int action = best->option->action;
      if (code.actions[action].contested || lane.in(block.watched)) return false;
      if (!lane.in(block.doing[action]))
        effects_.start(lane, action, best->option->drive, best->critical);
      return true;
    };
    if (temperature != 0 && starts_at_once(clear_winner(own, temperature))) return;
    if (own.size() > 1) rank(own, temperature);
    const Candidate& best = own[0];
    if (starts_at_once(&best)) return;
    if (!shares_ || has_no_rival(lane, choosing & weighing)) return take_turn(lane, own);
    if (best.critical && sociable_) note_pressed(lane, own);
    claims_.push_back({tile_.household(lane).first, best.critical, best.score,
                       lane.at("paid_minutes"), lane.in_tile(), waiting_, own.size()});
    waiting_ += own.size();
  });
}

void Chooser::take_over(Chooser& mate) {
  for (Claim claim : mate.claims_) {
    claim.first += waiting_;
    claims_.push_back(claim);
  }
  candidates_.resize(std::max(candidates_.size(), waiting_ + mate.waiting_));
  std::copy_n(mate.candidates_.data(), mate.waiting_, candidates_.data() + waiting_);
  waiting_ += mate.waiting_;
  mate.reset();
}

void Chooser::take_waiting_turns() {
  if (claims_.size() > 1) {
    std::ranges::sort(claims_, [](const Claim& a, const Claim& b) {
      return std::tie(a.household, b.critical, b.score, a.paid_minutes, a.lane) <
             std::tie(b.household, a.critical, a.score, b.paid_minutes, b.lane);
    });
  }
  for (const Claim& claim : claims_) {
    // One who has joined another takes no turn.
    const Lane lane = tile_.lane_at(claim.lane);
    if (!sociable_ || lane.in(lane.block.deciding))
      take_turn(lane, std::span(candidates_).subspan(claim.first, claim.count));
  }
  reset();
}

}  // namespace needsim::detail
