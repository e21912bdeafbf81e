#include "engine/decider.hpp"

#include <algorithm>
#include <tuple>

#include "engine/equations.hpp"

namespace needsim::detail {

void Decider::decide(Trace* trace) {
  trace_ = trace;
  candidates_.clear();
  claims_.clear();
  if (tile_.catalog.has_external) {
    for (Block& block : tile_.blocks()) screen(block);
    ask_equations(tile_, trace != nullptr ? trace->lane : kNone);
    for (Block& block : tile_.blocks()) {
      if (block.deciding == 0) continue;
      tile_.run(tile_.code.weigh, block);
      choose(block);
    }
  } else {
    for (Block& block : tile_.blocks()) {
      screen(block);
      if (block.deciding != 0) choose(block);
    }
  }
  if (!claims_.empty()) take_turns();
  actor_.settle_stocks();
  for (Block& block : tile_.blocks()) {
    for_each_lane(block.lingering, [&](int lane) { tile_.show_action({block, lane}, kNone); });
  }
}

/// Notes who considers each option, and computes no more than that calls for.
void Decider::screen(Block& block) {
  const StepCode& code = tile_.code;
  const Word idle = block.active & ~block.running;
  Word open = idle;
  block.deciding = 0;
  tile_.run(code.alarm, block);
  for (const auto& alarm : code.alarms) {
    open |= tile_.test(alarm.second, block, idle | block.yielding,
                       [&] { return tile_.catalog.levels[alarm.first].name + ".critical"; });
  }
  if (open == 0 && !traces(block)) return;

  tile_.run_daily(block);
  tile_.run(code.score, block);
  Word considering = code.suspect_availability ? idle : 0;
  for (const Option& option : code.options) {
    const Word considered = (idle & block.words[option.above_threshold.word]) |
                            (open & block.words[option.critical.word]);
    block.words[option.considered_word] = considered;
    considering |= considered;
  }
  block.deciding = considering | (traces(block) ? bit(trace_->lane % kLanes) : 0);
  if (block.deciding != 0) tile_.run(code.detail, block);
}

/// A busy agent ignores a critical drive that its action serves or relieves.
void Decider::drop_covered_drives(Block& block, Word busy) const {
  const std::vector<Option>& options = tile_.code.options;
  for (auto first = options.begin(); first != options.end();) {
    const int drive = first->drive;
    const auto end = std::find_if(first, options.end(),
                                  [&](const Option& option) { return option.drive != drive; });
    Word covered = 0;
    for_each_lane(busy & block.words[first->critical.word], [&](int lane) {
      if (block.activities[lane].drive == drive) covered |= bit(lane);
    });
    for (auto option = first; option != end; ++option) {
      covered |= block.doing[option->action] & block.words[option->relieves.word];
    }
    for (; first != end; ++first) block.words[first->considered_word] &= ~covered;
  }
}

inline Word Decider::available(const Block& block, int action, Word among) const {
  return tile_.test(tile_.code.actions[action].available, block, among,
                    [&] { return "the availability of " + tile_.catalog.action_name(action); });
}

void Decider::choose(Block& block) {
  const StepCode& code = tile_.code;
  for (int action = 0; code.suspect_availability && action < tile_.catalog.action_count();
       ++action) {
    available(block, action, block.active & ~block.running);
  }
  if (const Word busy = block.deciding & block.running; busy != 0) drop_covered_drives(block, busy);

  std::size_t count = 0;
  Word choosing = 0;
  // Those whose choice takes more than one look: several options, a cost, or a number to check.
  Word weighing = traces(block) ? block.present : 0;
  for (const Option& option : code.options) {
    const Word lanes = available(block, option.action, block.words[option.considered_word]) &
                       block.words[option.relieves.word];
    open_options_[count] = {&option, lanes};
    count += lanes != 0 ? 1 : 0;
    weighing |= option.suspect || code.actions[option.action].may_cost ? lanes : choosing & lanes;
    choosing |= lanes;
  }
  open_count_ = count;
  if (traces(block)) {
    const Seat seat = tile_.seat_at(trace_->lane);
    trace_options(seat);
    trace_plans(seat);
  }
  for (const auto& open : std::span(open_options_).first(count)) {
    const Option& option = *open.first;
    for_each_lane(open.second & ~weighing, [&](int lane) {
      const Seat seat{block, lane};
      actor_.start(seat, option.action, option.drive, seat.in(block.words[option.critical.word]));
    });
  }
  for_each_lane(choosing & weighing, [&](int lane) { rank({block, lane}); });
}

/// Orders an agent's options. If the best might cost from a stock, the agent waits for its turn.
void Decider::rank(Seat seat) {
  const std::size_t first = candidates_.size();
  for (const auto& open : std::span(open_options_).first(open_count_)) {
    if (!seat.in(open.second)) continue;
    const Option& option = *open.first;
    if (option.suspect) {
      const auto of = [&](const char* what) {
        return what + tile_.catalog.action_name(option.action) + " for " +
               tile_.catalog.levels[option.drive].name;
      };
      tile_.read_finite(option.score, seat, [&] { return of("the score of "); });
      tile_.read_finite(option.relief, seat, [&] { return of("the relief of "); });
    }
    candidates_.push_back({&option, seat.in(seat.block.words[option.critical.word]),
                           tile_.read(option.score, seat), tile_.read(option.relief, seat)});
  }
  const std::span<Candidate> own = std::span(candidates_).subspan(first);
  if (own.size() > 1) {
    std::ranges::sort(own, [](const Candidate& a, const Candidate& b) {
      // Options lie in the order of their drives, then of their actions.
      return std::tie(b.critical, b.score, b.option->priority, b.relief, a.option) <
             std::tie(a.critical, a.score, a.option->priority, a.relief, b.option);
    });
  }
  const Candidate& best = own[0];
  const bool contends = tile_.code.actions[best.option->action].may_cost || traces(seat);
  if (contends && !tile_.catalog.spec.stocks.empty()) {
    claims_.push_back({actor_.world_lane(seat), best.critical, best.score,
                       seat.activity().paid_minutes, seat.in_tile(), first, own.size()});
  } else {
    take_turn(seat, own);
    candidates_.resize(first);
  }
}

void Decider::take_turns() {
  if (claims_.size() > 1)
    std::ranges::sort(claims_, [](const Claim& a, const Claim& b) {
      return std::tie(a.world_lane, b.critical, b.score, a.paid_minutes, a.lane) <
             std::tie(b.world_lane, a.critical, a.score, b.paid_minutes, b.lane);
    });
  for (const Claim& claim : claims_) {
    take_turn(tile_.seat_at(claim.lane), std::span(candidates_).subspan(claim.first, claim.count));
  }
}

void Decider::take_turn(Seat seat, std::span<const Candidate> candidates) {
  if (traces(seat)) trace_plans(seat);
  for (auto next = candidates.begin(); next != candidates.end(); ++next) {
    const Option& option = *next->option;
    const auto is_same_action = [&](const Candidate& earlier) {
      return earlier.option->action == option.action;
    };
    if (std::any_of(candidates.begin(), next, is_same_action)) continue;
    int first_action = option.action;
    if (tile_.code.actions[option.action].may_cost) {
      if (const auto shortage = actor_.shortage(seat, option.action)) {
        const std::vector<int>& chain = planner_.plan(seat, option.action, *shortage);
        if (chain.empty()) {
          actor_.refuse(seat, option.action);
          continue;
        }
        first_action = chain.front();
      }
    }
    if (traces(seat)) trace_->winner = static_cast<int>(&option - tile_.code.options.data());
    if (!seat.in(seat.block.doing[first_action])) {
      actor_.start(seat, first_action, option.drive, next->critical);
    }
    return;
  }
}

void Decider::trace_options(Seat seat) const {
  const Word* words = seat.block.words;
  for (const Option& option : tile_.code.options) {
    const Flag& offer = tile_.code.actions[option.action].available;
    trace_->rows.push_back({seat.in(words[offer.word] & ~words[offer.nan_word]),
                            seat.in(words[option.considered_word]),
                            seat.in(words[option.critical.word]),
                            tile_.read(option.score, seat),
                            tile_.read(option.relief, seat),
                            {},
                            {}});
  }
}

/// Finds the way to every available option, as the agent would if it came to that one now.
void Decider::trace_plans(Seat seat) {
  for (std::size_t index = 0; index < trace_->rows.size(); ++index) {
    Trace::Row& row = trace_->rows[index];
    const int action = tile_.code.options[index].action;
    if (!row.available || !(row.relief > 0)) continue;
    row.shortage = actor_.shortage(seat, action);
    row.plan = row.shortage ? planner_.plan(seat, action, *row.shortage) : std::vector{action};
  }
}

}  // namespace needsim::detail
