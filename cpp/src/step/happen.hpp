#pragma once

#include "step/worker.hpp"

// What happens to agents, at the tile's moment: by the rules after each step, or from outside for
// each block's `ordered` lanes. Those from outside return whether they changed anything.
namespace needsim::detail {

/// Tests every event, and fires those that are due.
void fire_events(Worker& worker);
/// The waiting who are to begin do so, and the living who are to end go.
void begin_and_end_lives(Worker& worker);

/// For a household's event, all its lanes must be ordered.
bool trigger_event(Worker& worker, int event);
bool end_lives(Worker& worker);
/// Leaves ordered only those for whom `life.begins` holds.
void keep_those_who_begin(Worker& worker);

}  // namespace needsim::detail
