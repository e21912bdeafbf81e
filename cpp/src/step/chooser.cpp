#include "step/chooser.hpp"

#include <algorithm>

namespace needsim::detail {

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

}  // namespace needsim::detail
