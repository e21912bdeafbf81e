#pragma once

#include "step/worker.hpp"

// Starts and stops without a decision, for each block's `ordered` lanes. A result says whether
// anything changed.
namespace needsim::detail {

/// Orders `action` for each in turn, as far as `when` and the costs allow.
bool give_order(Worker& worker, int action);

/// Interrupts what they are running. Until the next decision `doing` still sees it.
void interrupt_ordered(Worker& worker);
/// The same, but they show as idle at once.
bool stop_actions(Worker& worker);

/// Calls `visit(lane)` for each of them, and returns whether there is any.
template <class Visit>
bool for_each_ordered(Tile& tile, const Visit& visit) {
  LaneMask any = 0;
  for (Block& block : tile.blocks()) {
    any |= block.ordered;
    for_each_lane(block.ordered, [&](int lane) { visit(Lane{block, lane}); });
  }
  return any != 0;
}

}  // namespace needsim::detail
