#include "step/chooser.hpp"

#include <algorithm>

namespace needsim::detail {

inline LaneMask Chooser::available(const Block& block, int action, LaneMask among) const {
  return work_.test(work_.code.actions[action].available, block, among,
                    [&] { return "the availability of " + work_.catalog.action_name(action); });
}

inline Chooser::Choosing Chooser::list_open(const Block& block) {
  Choosing choosing{.in_doubt = block.watched};
  auto* next = open_.data();
  for (const Option& option : work_.code.options) {
    const LaneMask lanes = available(block, option.action, block.words[option.considered_word]) &
                           block.words[option.relieves.word];
    *next = {&option, lanes};
    next += lanes != 0 ? 1 : 0;
    choosing.in_doubt |= option.suspect ? lanes : lanes & choosing.any;
    choosing.contested |= option.contested ? lanes : 0;
    choosing.any |= lanes;
  }
  open_count_ = next - open_.data();
  std::fill_n(next, kOpenAtATime - 1, std::pair<const Option*, LaneMask>());
  return choosing;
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
  if (candidates_.size() <= waiting_ + open_count_)
    candidates_.resize(2 * (waiting_ + open_count_));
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

/// Gives each its draw's bits, and returns the temperature.
inline double Chooser::draw(Lane lane, std::span<Candidate> candidates) const {
  if (!work_.code.tempered || candidates.size() == 1) return 0;
  const double temperature = work_.read(work_.code.temperature, lane);
  if (temperature == 0) return 0;
  const auto world = lane.whole<std::int64_t>(kWorldIdColumn);
  const auto agent = lane.whole<std::int64_t>(kDrawNumberColumn);
  const auto step = static_cast<std::int64_t>(work_.moment()[kStep]);
  const std::uint64_t seed = work_.scenario.population->seed();
  for (Candidate& candidate : candidates) {
    candidate.bits =
        work_.code.actions[candidate.option->action].gumbel.bits(world, agent, step, seed);
  }
  return temperature;
}

/// The best, if the bounds of the draws leave no doubt of that; or else null. Which is best cannot
/// be foreseen, so nothing here branches on it.
inline const Chooser::Candidate* Chooser::clear_winner(std::span<const Candidate> candidates,
                                                       double temperature) const {
  const auto bounds = [&](const Candidate& candidate) {
    return draw_bounds_[candidate.bits >> GumbelDraw::kBinShift];
  };
  bool any_critical = false;
  for (const Candidate& candidate : candidates) any_critical |= candidate.critical;
  double least = -kInfinity;
  for (const Candidate& candidate : candidates) {
    if (candidate.critical == any_critical)
      least = std::max(least, candidate.score + (temperature * bounds(candidate).low));
  }
  // The best ranks at least that, so it is among those who could.
  std::size_t hopeful = 0;
  std::size_t their_places = 0;
  for (std::size_t place = 0; const Candidate& candidate : candidates) {
    if (candidate.critical == any_critical) {
      const auto could = static_cast<std::size_t>(
          candidate.score + (temperature * bounds(candidate).high) >= least);
      hopeful += could;
      their_places += could * place;
    }
    ++place;
  }
  return hopeful == 1 ? &candidates[their_places] : nullptr;
}

/// Puts the best of two or more first.
void Chooser::rank(Lane lane, std::span<Candidate> candidates, double temperature) const {
  for (Candidate& candidate : candidates) {
    candidate.relief = work_.read(candidate.option->relief, lane);
    candidate.rank = candidate.score;
    if (temperature != 0 && !candidate.option->is_forced())
      candidate.rank += temperature * GumbelDraw::value(candidate.bits);
  }
  const auto is_better = [](const Candidate& a, const Candidate& b) {
    return a.comes_before(b, &Candidate::rank);
  };
  if (candidates.size() > 2) return static_cast<void>(std::ranges::sort(candidates, is_better));
  if (is_better(candidates[1], candidates[0])) std::swap(candidates[0], candidates[1]);
}

/// Whether it is sure that nobody else in its household will wait for a turn, given who in its
/// block may.
inline bool Chooser::has_no_rival(Lane lane, LaneMask rivals) const {
  if (!shares_) return true;
  const int first = work_.household(lane).first - lane.block.first;
  const int end = work_.household(lane).end - lane.block.first;
  // Only the crew's leader knows of seats and partners.
  return first >= 0 && end <= kLanes && work_.place_in_crew == 0 && !lane.in(lane.block.watched) &&
         (rivals & lanes_between(first, end)) == bit(lane.index);
}

/// Ranks the agent's options, and gives it its turn or a claim to one.
[[gnu::noinline]] void Chooser::weigh(Lane lane, LaneMask rivals) {
  const std::span<Candidate> own = gather(lane);
  const double temperature = draw(lane, own);
  // One who is watched waits in any case, so as to be shown the stocks as they are in its turn.
  const auto starts_at_once = [&](const Candidate* best) {
    if (best == nullptr || best->option->contested || lane.in(lane.block.watched)) return false;
    if (!lane.in(lane.block.doing[best->option->action]))
      effects_.start(lane, best->option->action, best->option->drive, best->critical);
    return true;
  };
  if (temperature != 0 && starts_at_once(clear_winner(own, temperature))) return;
  if (own.size() > 1) rank(lane, own, temperature);
  const Candidate& best = own[0];
  if (starts_at_once(&best)) return;
  if (has_no_rival(lane, rivals)) return take_turn(lane, own);
  if (best.critical && has_joint_actions_) note_pressed(lane, own);
  claims_.push_back({work_.household(lane).first, lane.in_tile(), best.score,
                     lane.at("paid_minutes"), waiting_, static_cast<int>(own.size()),
                     best.critical});
  waiting_ += own.size();
}

void Chooser::choose_among_options(Block& block) {
  const StepCode& code = work_.code;
  work_.run(code.weigh, block, block.deciding);
  if (code.scores_late) apply_threshold(block);
  for (int action = 0; code.suspect_availability && action < std::ssize(code.actions); ++action) {
    available(block, action, block.idle());
  }
  const LaneMask busy = block.deciding & block.flag("running");
  if (busy != 0) drop_covered_drives(block, busy);

  const auto [any, contested, in_doubt] = list_open(block);
  if (block.watched != 0) [[unlikely]]
    for_each_lane(block.watched, [&](int index) { watcher->see_options({block, index}); });

  // Most have one option, which nobody can keep from them or nobody else is after.
  for_each_lane(any & ~contested & ~in_doubt, [&](int index) {
    const Lane lane{block, index};
    const Candidate only = only_candidate(lane);
    if (!lane.in(block.doing[only.option->action]))
      effects_.start(lane, only.option->action, only.option->drive, only.critical);
  });
  const LaneMask rivals = contested | block.watched;
  LaneMask weighing = any & in_doubt;
  for_each_lane(contested & ~in_doubt, [&](int index) {
    const Lane lane{block, index};
    if (!has_no_rival(lane, rivals)) return lane.put(weighing, true);
    const Candidate only = only_candidate(lane);
    take_turn(lane, {&only, 1});
  });
  for_each_lane(weighing, [&](int index) { weigh({block, index}, rivals); });
}

}  // namespace needsim::detail
