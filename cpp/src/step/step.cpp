#include "step/step.hpp"

#include "step/happen.hpp"
#include "step/stages.hpp"

namespace needsim::detail {
namespace {

/// In mid-step: what the decision did not see, such as a newcomer's mood, is held as it is now.
void hold_unseen(Worker& worker) {
  Tile& tile = worker.tile;
  const StepCode& code = tile.code;
  for (const Program* program : {&code.hold, &code.hold_aggregates}) {
    if (!program->empty()) over_blocks(tile, stages::hold_unseen(worker, *program, tile.moment()));
  }
  // But a newcomer takes its household's, as all its lanes must move its stocks alike.
  int column = code.columns.first("held_aggregates");
  for (const HeldAggregate& held : code.held_aggregates) {
    for (int index = 0; held.reach == Reach::kHousehold && index < tile.lanes(); ++index) {
      const Lane lane = tile.lane_at(index);
      lane.at(column) = tile.lane_at(tile.household(lane).first).at(column);
    }
    ++column;
  }
}

/// Turns are taken on one thread. So a crew's leader only takes the payments and the seats, and
/// each member then begins the actions in its own blocks. But partners must be seen to have begun.
void take_turns(Worker& worker) {
  Effects& effects = worker.effects;
  if (worker.tile.crew == nullptr || !worker.tile.code.joint_actions.empty()) [[likely]]
    return worker.chooser.take_turns();
  effects.postpones = true;
  worker.chooser.take_turns();
  effects.postpones = false;
  if (effects.postponed.empty()) return;
  worker.tile.share_blocks([&](Tile& hand, std::span<Block> blocks) {
    worker.of(hand).effects.begin(effects.postponed, blocks);
  });
  effects.postponed.clear();
}

}  // namespace

void step(Worker& worker, const double* next, Meter* meter) {
  Tile& tile = worker.tile;
  const double* const now = tile.moment();
  decide(worker);
  over_blocks(worker, stages::advance(worker, now), stages::finish(worker, next));
  worker.effects.finish_parties();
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
  if (!tile.code.hold.empty()) over_blocks(tile, stages::hold(tile.code.hold, now));
  if (!tile.code.actions.empty() && worker.chooses) {
    if (tile.catalog.meets()) worker.chooser.open();
    over_blocks(worker, stages::score(worker, now), stages::choose(worker, now));
    take_turns(worker);
    worker.effects.settle_stocks();
  }
  if (!tile.code.actions.empty()) over_blocks(tile, stages::go_idle(now));
  if (!tile.code.hold_aggregates.empty())
    over_blocks(tile, stages::hold(tile.code.hold_aggregates, now));
  worker.decided = true;
}

void advance(Worker& worker, const double* until) {
  over_blocks(worker.tile, stages::advance(worker, worker.tile.moment()));
  worker.tile.set_moment(until);
}

void load(Worker& worker, const StoredState& state, std::span<const Span> spans,
          const double* moment) {
  Tile& tile = worker.tile;
  worker.reset();
  tile.ledger.episodes.clear();
  tile.ledger.pending.clear();
  tile.set_moment(moment);
  tile.place(spans);
  tile.load(*state.columns);
  worker.decided = state.settled > 0;
  if (worker.decided) hold_unseen(worker);
}

void reload(Worker& worker, const StoredState& state, const double* moment) {
  worker.tile.set_moment(moment);
  worker.tile.reload(*state.columns);
  worker.decided = state.settled > 0;
  if (worker.decided) hold_unseen(worker);
}

}  // namespace needsim::detail
