#pragma once

#include <span>

#include "step/worker.hpp"

// The stages of a step that only a town has, and how agents come into one.
namespace needsim::detail {

/// Keeps what each agent brings to the sums, as the decision sees it.
void hold_summands(Worker& worker);
/// The same for one block, in which a fault counts only in the `checked` lanes.
void hold_summands(Workspace& work, const Block& block, LaneMask checked);
/// Draws again for those who are due to, and begins the cooldowns that wait for that.
void redraw_venues(Worker& worker);
/// Takes the sums from what was held.
void take_sums(Worker& worker);
/// Puts those who are inside a closed venue outside.
void close_venues(Worker& worker);

/// Gives the `ordered` lanes their first venue in mind for one place, or for all with kNone.
void draw_first_venues(Workspace& work, int place = kNone);
/// Takes those sums, or all if there are none, over the state as it is.
void take_sums_now(Worker& worker, std::span<const int> sums = {});
/// Gives the `ordered` lanes, who are newcomers, the sums of one who is alone.
void take_newcomers_sums(Worker& worker);
/// Puts the `ordered` lanes outside, and stops those of their actions that are done inside.
void put_outside(Worker& worker, bool lingers);

}  // namespace needsim::detail
