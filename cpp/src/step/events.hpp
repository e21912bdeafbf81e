#pragma once

#include "step/worker.hpp"

namespace needsim::detail {

/// Tests and fires the events, as often as each comes in the step.
void fire_events(Worker& worker);

/// Fires an event for the `ordered` lanes. Those of a household's event must be whole households.
void trigger_event(Worker& worker, int event);

}  // namespace needsim::detail
