#pragma once

#include "step/worker.hpp"

// Lives begin and end, at the tile's moment: by the rules after each step, or from outside for
// each block's `ordered` lanes.
namespace needsim::detail {

/// The waiting who are to begin do so, and the living who are to end go.
void begin_and_end_lives(Worker& worker);

/// Unless that is in mid-step, the next step does not count for them.
void end_lives(Worker& worker, bool mid_step);
/// Those who have just been made begin to live, if `life.begins` holds for them.
void begin_new_lives(Worker& worker);

}  // namespace needsim::detail
