#include "engine/stepper.hpp"

#include "engine/equations.hpp"

namespace needsim::detail {

void Stepper::load(const State& state, std::int64_t first_row, std::int64_t rows,
                   const double* moment) {
  actor_.reset();
  tile.set_moment(moment);
  tile.load(state, first_row, rows);
  decided_ = state.settled > 0;
  if (!decided_ || tile.code.held.empty()) return;
  // What the decision did not see, such as a newcomer's mood, is held as it is now.
  hold();
  for (const Block& block : tile.blocks()) {
    for (const int place : tile.code.held) {
      const auto kept = state.held.col(place).segment(tile.row(block), block.lanes).array();
      auto column = block.column(tile.catalog.columns.held + place);
      column = kept.isNaN().select(column, kept);
    }
  }
}

void Stepper::store_held(State& state) {
  for (const Block& block : tile.blocks()) {
    for (const int place : tile.code.held) {
      state.held.col(place).segment(tile.row(block), block.lanes) =
          block.column(tile.catalog.columns.held + place);
    }
  }
}

void Stepper::hold() {
  refresh_equations(tile);
  for (const Block& block : tile.blocks()) tile.run(tile.code.hold, block);
}

void Stepper::decide(Trace* trace) {
  if (decided_) return;
  if (!tile.code.held.empty()) hold();
  if (!tile.code.actions.empty()) {
    refresh_equations(tile);
    decider_.decide(trace);
  }
  decided_ = true;
}

void Stepper::step(const double* next) {
  decide();
  if (tile.code.finish_reads_external) {
    advance(next);
    refresh_equations(tile);
    for (Block& block : tile.blocks()) finish(block);
  } else {
    // Block by block, so that a large world passes through the cache once less.
    const double* const now = tile.moment();
    for (Block& block : tile.blocks()) {
      tile.set_moment(now);
      advance(block);
      tile.set_moment(next);
      finish(block);
    }
  }
  actor_.settle_stocks();
  decided_ = false;
}

void Stepper::advance(const double* next) {
  for (const Block& block : tile.blocks()) advance(block);
  tile.set_moment(next);
}

inline void Stepper::advance(const Block& block) {
  if (!tile.code.rate_checks.empty()) {
    tile.run(tile.code.rates, block);
    check_rates(block);
  }
  tile.run(tile.code.move, block);
  tile.equations_fresh = false;
  tile.spend(1);
}

void Stepper::check_rates(const Block& block) const {
  for (const RateCheck& check : tile.code.rate_checks) {
    Word broken = block.words[check.broken.word] & (check.of_stock ? block.present : block.active);
    if (broken == 0) continue;
    Word listed = 0;
    for (const int action : check.actions) listed |= block.doing[action];
    broken &= check.own ? ~listed : listed;
    if (broken != 0) tile.fault(check.rate, block, broken, check.path);
  }
}

inline void Stepper::finish(Block& block) {
  const StepCode& code = tile.code;
  if (block.running == 0) return;
  tile.run(code.until, block);
  Word ended = block.running & block.words[code.due.word];
  const Word* doing = block.doing;
  for (const ActionCode& action : code.actions) {
    ended |= tile.test(action.until, block, *doing++, [&] { return action.name + ".until"; });
  }
  if (ended == 0) return;
  tile.run(code.rewards, block);
  for_each_lane(ended, [&](int lane) { actor_.finish({block, lane}); });
}

bool Stepper::order(int action, std::span<const int> lanes) {
  const StepCode& code = tile.code;
  refresh_equations(tile);
  for (const Block& block : tile.blocks()) {
    tile.run_daily(block);
    for (const Program* program : {&code.alarm, &code.score, &code.detail, &code.order}) {
      tile.run(*program, block);
    }
  }
  bool started = false;
  for (const int lane : lanes) {
    const Seat seat = tile.seat_at(lane);
    const Word others = bit(seat.lane) & ~seat.block.doing[action];
    const Word willing = tile.test(code.actions[action].when, seat.block, others,
                                   [&] { return tile.catalog.action_name(action) + ".when"; });
    if (willing == 0 || actor_.shortage(seat, action)) continue;
    actor_.start(seat, action, kNone, false);
    started = true;
  }
  actor_.settle_stocks();
  return started;
}

}  // namespace needsim::detail
