#include "step/orders.hpp"

#include <algorithm>
#include <array>

#include "state/stage.hpp"

namespace needsim::detail {
namespace {

auto programs_of_orders(const StepCode& code) {
  return std::array{&code.alarm, &code.score, &code.detail, &code.order};
}

Inputs inputs_of_orders(const StepCode& code) {
  Inputs inputs = 0;
  for (const Program* program : programs_of_orders(code)) inputs |= program->inputs;
  return inputs;
}

/// Computes each action's `when` and all that a start reads, for the ordered lanes and for the
/// partners whom they may leave.
void compute_for_orders(Tile& tile) {
  over_blocks(tile, Stage{inputs_of_orders(tile.code), tile.moment(), [&](Block& block) {
                            if ((block.ordered | block.together) == 0) return;

                            for (const Program* program : programs_of_orders(tile.code))
                              tile.run(*program, block);
                          }});
}

/// The ordered who are living, are not doing the action, and for whom its `when` holds.
LaneMask willing(const Tile& tile, const Block& block, int action) {
  const ActionCode& code = tile.code.actions[action];
  return tile.test(code.when, block, block.ordered & block.flag("living") & ~block.doing[action],
                   [&] { return path_of(code.name, &Action::when); });
}

bool needs_nothing(const ActionCode& action) { return !action.may_cost && !action.meets(); }

/// `give_order`, once `compute_for_orders` has run.
bool start_ordered(Worker& worker, int action) {
  Tile& tile = worker.tile;
  Party& party = worker.partners.party;
  party.gather_for(action);
  worker.effects.seats.open();
  bool started = false;
  for (Block& block : tile.blocks()) {
    const LaneMask lanes = willing(tile, block, action);
    if (needs_nothing(tile.code.actions[action])) {
      for_each_lane(lanes,
                    [&](int at) { worker.effects.start({block, at}, action, kNone, false); });
      started = started || lanes != 0;
      continue;
    }
    for_each_lane(lanes, [&](int index) {
      const Lane lane{block, index};
      // Those left over in the last household do not start.
      if (!party.members().empty() && party.members()[0].lane < tile.household(lane).first)
        party.gather_for(action);
      if (!party.admit({lane.in_tile()}) || !party.is_full()) return;
      party.start();
      party.gather_for(action);
      started = true;
    });
  }
  worker.effects.settle_stocks();
  return started;
}

/// Whether one agent's start of the action can change what is computed for another.
bool reaches_others(const StepCode& code, int action) {
  const auto on_stock = [](const std::vector<Effect>& effects) {
    return std::ranges::any_of(effects, &Effect::on_stock);
  };
  return inputs_of_orders(code) != 0 || !code.joint_actions.empty() ||
         on_stock(code.actions[action].on_start) ||
         std::ranges::any_of(code.actions, on_stock, &ActionCode::on_interrupt);
}

}  // namespace

bool give_order(Worker& worker, int action) {
  compute_for_orders(worker.tile);
  return start_ordered(worker, action);
}

void give_orders(Worker& worker, std::span<const int> by_row) {
  Tile& tile = worker.tile;
  const int actions = tile.catalog.action_count();
  // For each block: who has no order, and then who has each.
  std::vector<LaneMask> masks(tile.blocks().size() * (actions + 1));
  const auto given = [&](const Block& block) {
    return &masks[(static_cast<std::size_t>(block.first / kLanes) * (actions + 1)) + 1];
  };
  for (const Block& block : tile.blocks()) {
    LaneMask* const own = given(block);
    const std::int64_t* const rows = tile.rows(block);
    for (int lane = 0; lane < block.lanes; ++lane) own[by_row[rows[lane]]] |= bit(lane);
  }
  // Picks those with an order in that range for something new, and returns whether there is any.
  const auto pick = [&](int first, int end) {
    LaneMask any = 0;
    for (Block& block : tile.blocks()) {
      block.ordered = 0;
      for (int action = first; action < end; ++action)
        block.ordered |= given(block)[action] & ~block.doing[action];
      any |= block.ordered;
    }
    return any != 0;
  };
  bool is_computed = false;
  for (int action = 0; action < actions; ++action) {
    if (!pick(action, action + 1)) continue;
    if (!is_computed) {
      // What no start will change is computed once, for the later orders too.
      if (!reaches_others(tile.code, action)) pick(action, actions);
      compute_for_orders(tile);
      pick(action, action + 1);
    }
    start_ordered(worker, action);
    is_computed = !reaches_others(tile.code, action);
  }
}

void find_who_can_start(Worker& worker, bool* by_row) {
  Tile& tile = worker.tile;
  const int actions = tile.catalog.action_count();
  for (Block& block : tile.blocks()) block.ordered = block.present;
  compute_for_orders(tile);
  Party& party = worker.partners.party;
  worker.effects.seats.open();
  for (int action = 0; action < actions; ++action) {
    party.gather_for(action);
    for (Block& block : tile.blocks()) {
      LaneMask able = willing(tile, block, action);
      for_each_lane(needs_nothing(tile.code.actions[action]) ? 0 : able, [&](int lane) {
        if (!party.would_admit({block, lane})) able &= ~bit(lane);
      });
      able |= block.doing[action];
      for (const std::int64_t row : std::span(tile.rows(block), block.lanes)) {
        by_row[(row * actions) + action] = (able & 1U) != 0;
        able >>= 1U;
      }
    }
  }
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
