#include "step/orders.hpp"

#include <array>

#include "state/stage.hpp"

namespace needsim::detail {

bool give_order(Worker& worker, int action) {
  Tile& tile = worker.tile;
  const StepCode& code = tile.code;
  const std::array chain = {&code.alarm, &code.score, &code.detail, &code.order};
  Inputs inputs = 0;
  for (const Program* program : chain) inputs |= program->inputs;
  over_blocks(tile, Stage{inputs, tile.moment(), [&](Block& block) {
                            tile.run_daily(block);
                            for (const Program* program : chain) tile.run(*program, block);
                          }});

  bool started = false;
  for_each_ordered(tile, [&](Lane lane) {
    const LaneMask able = bit(lane.index) & lane.block.flag("living") & ~lane.block.doing[action];
    const LaneMask willing = tile.test(code.actions[action].when, lane.block, able, [&] {
      return path_of(code.actions[action].name, &Action::when);
    });
    if (willing == 0 || worker.effects.shortage(lane, action)) return;
    worker.effects.start(lane, action, kNone, false);
    started = true;
  });
  worker.effects.settle_stocks();
  return started;
}

void interrupt_ordered(Worker& worker) {
  Tile& tile = worker.tile;
  over_blocks(tile, Stage{tile.code.stops.inputs, tile.moment(), [&](Block& block) {
                            const LaneMask busy = block.ordered & block.flag("running");
                            if (busy == 0) return;
                            tile.run(tile.code.stops, block);
                            for_each_lane(busy,
                                          [&](int lane) { worker.effects.stop({block, lane}); });
                          }});
  worker.effects.settle_stocks();
}

bool stop_actions(Worker& worker) {
  Tile& tile = worker.tile;
  std::vector<int> busy;
  for_each_ordered(tile, [&](Lane lane) {
    if (lane.is("running")) busy.push_back(lane.in_tile());
  });
  interrupt_ordered(worker);
  for (const int lane : busy) tile.show_action(tile.lane_at(lane), kNone);
  return !busy.empty();
}

}  // namespace needsim::detail
