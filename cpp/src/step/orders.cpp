#include "step/orders.hpp"

#include <algorithm>
#include <array>

#include "step/intervention.hpp"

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
void compute_for_orders(Workspace& work) {
  over_blocks(work, Stage{inputs_of_orders(work.code), work.moment(), [&](Block& block) {
                            if ((block.ordered | block.together()) == 0) return;

                            for (const Program* program : programs_of_orders(work.code))
                              work.run(*program, block);
                          }});
}

/// The ordered who are living, are not doing the action, and for whom its `when` holds.
LaneMask willing(const Workspace& work, const Block& block, int action) {
  const ActionCode& code = work.code.actions[action];
  return work.test(code.when, block, block.ordered & block.flag("living") & ~block.doing[action],
                   [&] { return path_of(code.name, &Action::when); });
}

bool needs_nothing(const ActionCode& action) { return !action.may_cost && !action.meets(); }

/// `give_order`, once `compute_for_orders` has run.
void start_ordered(Worker& worker, int action) {
  Workspace& work = worker.work;
  Party& party = worker.partners.party;
  party.gather_for(action);
  worker.effects.seats.open();
  for (Block& block : work.blocks()) {
    const LaneMask lanes = willing(work, block, action);
    if (needs_nothing(work.code.actions[action])) {
      for_each_lane(lanes,
                    [&](int at) { worker.effects.start({block, at}, action, kNone, false); });
      continue;
    }
    for_each_lane(lanes, [&](int index) {
      const Lane lane{block, index};
      // Those left over in the last household do not start.
      if (!party.members().empty() && party.members()[0].lane < work.household(lane).first)
        party.gather_for(action);
      if (!party.admit({lane.in_tile()}) || !party.is_full()) return;
      party.start();
      party.gather_for(action);
    });
  }
  worker.effects.settle_stocks();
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

void give_order(Worker& worker, int action) {
  compute_for_orders(worker.work);
  start_ordered(worker, action);
}

void give_orders(Worker& worker, std::span<const int> by_row, double hours) {
  Workspace& work = worker.work;
  const int actions = work.catalog.action_count();
  // For each block: who has no order, and then who has each.
  std::vector<LaneMask>& masks = worker.order_masks;
  masks.assign(work.blocks().size() * (actions + 1), 0);
  const auto given = [&](const Block& block) {
    return &masks[(static_cast<std::size_t>(block.index()) * (actions + 1)) + 1];
  };
  for (const Block& block : work.blocks()) {
    LaneMask* const own = given(block);
    work.for_each_row(block, [&](int lane, std::int64_t row) { own[by_row[row]] |= bit(lane); });
  }
  // Picks those with an order in that range for something new, and returns whether there is any.
  const auto pick = [&](int first, int end) {
    LaneMask any = 0;
    for (Block& block : work.blocks()) {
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
      if (!reaches_others(work.code, action)) pick(action, actions);
      compute_for_orders(work);
      pick(action, action + 1);
    }
    intervene(work, hours, [&] { start_ordered(worker, action); });
    is_computed = !reaches_others(work.code, action);
  }
}

void find_who_can_start(Worker& worker, bool* by_row) {
  Workspace& work = worker.work;
  const int actions = work.catalog.action_count();
  for (Block& block : work.blocks()) block.ordered = block.present;
  compute_for_orders(work);
  Party& party = worker.partners.party;
  worker.effects.seats.open();
  for (int action = 0; action < actions; ++action) {
    party.gather_for(action);
    for (Block& block : work.blocks()) {
      LaneMask able = willing(work, block, action);
      for_each_lane(needs_nothing(work.code.actions[action]) ? 0 : able, [&](int lane) {
        if (!party.would_admit({block, lane})) able &= ~bit(lane);
      });
      able |= block.doing[action];
      work.for_each_row(block, [&](int lane, std::int64_t row) {
        by_row[(row * actions) + action] = (able & bit(lane)) != 0;
      });
    }
  }
}

void stop_actions(Worker& worker, bool lingers) {
  Workspace& work = worker.work;
  const auto is_stopped = [](const Block& block) {
    return (block.ordered & block.flag("running")) != 0;
  };
  if (std::ranges::none_of(work.blocks(), is_stopped)) return;
  over_blocks(work, Stage{work.code.stops.inputs, work.moment(), [&](Block& block) {
                            if (is_stopped(block) || block.together() != 0)
                              work.run(work.code.stops, block);
                          }});
  for_each_ordered(work, [&](Lane lane) {
    if (lane.is("running")) worker.effects.stop(lane, lingers);
  });
  worker.effects.settle_stocks();
}

}  // namespace needsim::detail
