#include "step/chooser.hpp"

#include <algorithm>
#include <tuple>

namespace needsim::detail {

void Chooser::score(Block& block) {
  const StepCode& code = tile_.code;
  const LaneMask idle = block.idle();
  LaneMask open = idle;
  block.deciding = 0;
  tile_.run(code.alarm, block);
  for (const auto& alarm : code.alarms) {
    open |= tile_.test(alarm.second, block, idle | block.yielding, [&] { return alarm.first; });
  }
  if ((open | block.watched) == 0) return;

  tile_.run_daily(block);
  tile_.run(code.score, block);
  LaneMask considering = block.watched | (code.suspect_availability ? idle : 0);
  // Scores that come late may yet pass the threshold.
  const LaneMask unscored = code.scores_late ? idle : 0;
  for (const Option& option : code.options) {
    const LaneMask considered = unscored | (idle & block.words[option.above_threshold.word]) |
                                (open & block.words[option.critical.word]);
    block.words[option.considered_word] = considered;
    considering |= considered;
  }
  block.deciding = considering;
  if (considering != 0) tile_.run(code.detail, block);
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

void Chooser::check_finite(const Option& option, Lane lane) const {
  const auto of = [&](const char* what) {
    return what + tile_.catalog.action_name(option.action) + " for " +
           tile_.catalog.levels[option.drive].name;
  };
  tile_.read_finite(option.score, lane, [&] { return of("the score of "); });
  tile_.read_finite(option.relief, lane, [&] { return of("the relief of "); });
}

void Chooser::temper(Lane lane, std::span<Candidate> candidates) const {
  const double temperature = tile_.read(tile_.code.temperature, lane);
  if (temperature == 0) return;
  for (Candidate& candidate : candidates) {
    double draw = 0;
    tile_.code.actions[candidate.option->action].gumbel->apply(
        &lane.at(kWorldIdColumn), &lane.at(kAgentColumn), &tile_.moment()[kStep], &draw, 1,
        tile_.scenario.population->seed());
    if (!candidate.option->is_forced()) candidate.rank += temperature * draw;
  }
}

/// The agent's options, best first, placed after those of the claims.
inline std::span<Chooser::Candidate> Chooser::rank(Lane lane, std::size_t open_count) {
  if (candidates_.size() < waiting_ + open_count) candidates_.resize(2 * (waiting_ + open_count));
  Candidate* const first = candidates_.data() + waiting_;
  Candidate* end = first;
  for (const auto& [option, lanes] : std::span(open_).first(open_count)) {
    end->option = option;
    end += lane.in(lanes) ? 1 : 0;
  }
  for (Candidate* candidate = first; candidate != end; ++candidate) {
    const Option& option = *candidate->option;
    if (option.suspect) check_finite(option, lane);
    const double score = tile_.read(option.score, lane);
    *candidate = {&option, lane.in(lane.block.words[option.critical.word]), score, score,
                  tile_.read(option.relief, lane)};
  }
  if (end - first > 1) {
    if (tile_.code.tempered) temper(lane, {first, end});
    std::sort(first, end, [](const Candidate& a, const Candidate& b) {
      // Options lie in the order of their drives, then of their actions.
      return std::tie(b.critical, b.rank, b.option->priority, b.relief, a.option) <
             std::tie(a.critical, a.rank, a.option->priority, a.relief, b.option);
    });
  }
  return {first, end};
}

/// The action to start for an option's: itself, the first of a plan, or kNone if it is refused.
inline int Chooser::first_action_for(Lane lane, int goal) {
  if (!tile_.code.actions[goal].may_cost || lane.in(lane.block.doing[goal])) return goal;
  const auto shortage = effects_.shortage(lane, goal);
  if (!shortage) return goal;
  const std::vector<int>& chain = planner_.plan(lane, goal, *shortage);
  return chain.empty() ? kNone : chain.front();
}

inline void Chooser::take_turn(Lane lane, std::span<const Candidate> candidates) {
  for (auto next = candidates.begin(); next != candidates.end(); ++next) {
    const Option& option = *next->option;
    bool is_refused = false;
    for (auto earlier = candidates.begin(); earlier != next && !is_refused; ++earlier) {
      is_refused = earlier->option->action == option.action;
    }
    if (is_refused) continue;
    const int action = first_action_for(lane, option.action);
    if (action == kNone) {
      effects_.refuse(lane, option.action);
      continue;
    }
    if (lane.in(lane.block.watched)) watcher->see_turn(lane, &option);
    if (!lane.in(lane.block.doing[action]))
      effects_.start(lane, action, option.drive, next->critical);
    return;
  }
  if (lane.in(lane.block.watched)) watcher->see_turn(lane, nullptr);
}

void Chooser::choose_among_options(Block& block) {
  const StepCode& code = tile_.code;
  tile_.run(code.weigh, block);
  for (const Option& option :
       std::span(code.options).first(code.scores_late ? code.options.size() : 0)) {
    block.words[option.considered_word] &=
        block.words[option.above_threshold.word] | block.words[option.critical.word];
  }
  for (int action = 0; code.suspect_availability && action < std::ssize(code.actions); ++action) {
    available(block, action, block.idle());
  }
  const LaneMask busy = block.deciding & block.flag("running");
  if (busy != 0) drop_covered_drives(block, busy);

  std::size_t open_count = 0;
  LaneMask choosing = 0;
  for (const Option& option : code.options) {
    const LaneMask lanes = available(block, option.action, block.words[option.considered_word]) &
                           block.words[option.relieves.word];
    open_[open_count] = {&option, lanes};
    open_count += lanes != 0 ? 1 : 0;
    choosing |= lanes;
  }
  for_each_lane(block.watched, [&](int index) { watcher->see_options({block, index}); });

  for_each_lane(choosing, [&](int index) {
    const Lane lane{block, index};
    const std::span<Candidate> own = rank(lane, open_count);
    const Candidate& best = own[0];
    // One who is watched waits in any case, so as to be shown the stocks as they are in its turn.
    const bool waits = code.actions[best.option->action].may_cost || lane.in(block.watched);
    if (!waits || !tile_.catalog.households_share()) return take_turn(lane, own);
    claims_.push_back({tile_.household(lane).first, best.critical, best.score,
                       lane.at("paid_minutes"), lane.in_tile(), waiting_, own.size()});
    waiting_ += own.size();
  });
}

void Chooser::take_waiting_turns() {
  if (claims_.size() > 1) {
    std::ranges::sort(claims_, [](const Claim& a, const Claim& b) {
      return std::tie(a.household, b.critical, b.score, a.paid_minutes, a.lane) <
             std::tie(b.household, a.critical, a.score, b.paid_minutes, b.lane);
    });
  }
  for (const Claim& claim : claims_) {
    take_turn(tile_.lane_at(claim.lane), std::span(candidates_).subspan(claim.first, claim.count));
  }
  reset();
}

}  // namespace needsim::detail
