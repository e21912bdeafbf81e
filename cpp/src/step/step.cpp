#include "step/step.hpp"

#include "step/happen.hpp"
#include "step/stages.hpp"

namespace needsim::detail {

void step(Worker& worker, const double* next, Meter* meter) {
  Tile& tile = worker.tile;
  const double* const now = tile.moment();
  decide(worker);
  over_blocks(tile, stages::advance(worker, now), stages::finish(worker, next));
  worker.effects.settle_stocks();
  if (!tile.code.events.empty()) fire_events(worker);
  if (tile.code.mortal) begin_and_end_lives(worker);
  if (meter != nullptr) meter->add_step(tile);
  worker.decided = false;
}

void decide(Worker& worker) {
  if (worker.decided) return;
  Tile& tile = worker.tile;
  const double* const now = tile.moment();
  if (!tile.code.hold.empty()) over_blocks(tile, stages::hold(worker, now));
  if (!tile.code.actions.empty()) {
    over_blocks(tile, stages::score(worker, now), stages::choose(worker, now));
    worker.chooser.take_turns();
    worker.effects.settle_stocks();
    over_blocks(tile, stages::go_idle(worker, now));
  }
  worker.decided = true;
}

void advance(Worker& worker, const double* until) {
  over_blocks(worker.tile, stages::advance(worker, worker.tile.moment()));
  worker.tile.set_moment(until);
}

void load(Worker& worker, const StoredState& state, std::span<const Span> spans,
          const double* moment) {
  Tile& tile = worker.tile;
  worker.effects.reset();
  worker.chooser.reset();
  tile.ledger.episodes.clear();
  tile.ledger.pending.clear();
  tile.set_moment(moment);
  tile.place(spans);
  tile.load(*state.columns);
  worker.decided = state.settled > 0;
  if (worker.decided && !tile.code.hold.empty())
    over_blocks(tile, stages::hold_unseen(worker, moment));
}

}  // namespace needsim::detail
