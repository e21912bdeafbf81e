#include "step/orders.hpp"

#include <algorithm>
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

  Party& party = worker.partners.party;
  party.gather_for(action);
  worker.effects.seats.open();
  bool started = false;
  for_each_ordered(tile, [&](Lane lane) {
    const LaneMask able = bit(lane.index) & lane.block.flag("living") & ~lane.block.doing[action];
    const LaneMask willing = tile.test(code.actions[action].when, lane.block, able, [&] {
      return path_of(code.actions[action].name, &Action::when);
    });
    if (willing == 0) return;
    // Those left over in the last household do not start.
    if (!party.members().empty() && party.members()[0].lane < tile.household(lane).first)
      party.gather_for(action);
    if (!party.admit({lane.in_tile()}) || !party.is_full()) return;
    party.start();
    party.gather_for(action);
    started = true;
  });
  worker.effects.settle_stocks();
  return started;
}

bool stop_actions(Worker& worker, bool lingers) {
  Tile& tile = worker.tile;
  const auto is_stopped = [](const Block& block) {
    return (block.ordered & block.flag("running")) != 0;
  };
  if (std::ranges::none_of(tile.blocks(), is_stopped)) return false;
  over_blocks(tile, Stage{tile.code.stops.inputs, tile.moment(), [&](Block& block) {
                            if (is_stopped(block) || block.together != 0)
                              tile.run(tile.code.stops, block);
                          }});
  for_each_ordered(tile, [&](Lane lane) {
    if (lane.is("running")) worker.effects.stop(lane, lingers);
  });
  worker.effects.settle_stocks();
  return true;
}

}  // namespace needsim::detail
