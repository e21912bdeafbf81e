#pragma once

#include <span>

#include "step/worker.hpp"

// Starts and stops without a decision, for each block's `ordered` lanes.
namespace needsim::detail {

/// Orders `action` for each, as far as `when`, the seats and the costs allow. They take turns as a
/// decision's equals do, and for a joint action they are grouped as they come.
void give_order(Worker& worker, int action);

/// Gives their orders again to those who have travelled on one and arrived. It picks the lanes.
void resume_orders(Worker& worker);

/// The same as `give_order` for an action or kNone for every row of the population, as one
/// intervention at `hours` into the step. It picks the lanes itself, and marks in `obeyed` the rows
/// that then do as told.
void give_orders(Worker& worker, std::span<const int> by_row, double hours, bool* obeyed);

/// Fills in the tile's part of a table of (rows, actions): whether the agent would be doing the
/// action after an order to it alone, given partners. It changes no state.
void find_who_can_start(Worker& worker, bool* by_row);

/// Interrupts what they are running, and drops their goals. If it `lingers`, `doing` sees it until
/// the next decision.
void stop_actions(Worker& worker, bool lingers);

/// Ends what they are running with its `on_finish`, for their partners too. All then show as idle.
void finish_actions(Worker& worker);

/// Calls `visit(lane)` for each of them.
template <class Visit>
void for_each_ordered(Workspace& work, const Visit& visit) {
  for (Block& block : work.blocks())
    for_each_lane(block.ordered, [&](int lane) { visit(Lane{block, lane}); });
}

}  // namespace needsim::detail
