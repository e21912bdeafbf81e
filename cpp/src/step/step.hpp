#pragma once

#include "measure/meter.hpp"
#include "step/worker.hpp"

// The step, on the worker's open tile. Every way of moving time goes through these. `next` is the
// moment of the step's end, and `meter` may be null.
namespace needsim::detail {

void step(Worker& worker, const double* next, Meter* meter);

/// The same in two parts, between which time is in mid-step.
void enter_step(Worker& worker);
void leave_step(Worker& worker, const double* next, Meter* meter);

/// Their phases.
void decide(Worker& worker);
void advance_and_finish(Worker& worker, const double* next);
void happen(Worker& worker);
void measure(Worker& worker, Meter* meter);

/// The slopes over the rest of a step whose decision is made, with mood and its like as they are
/// now. One that is not finite is 0. It is for a state that came without them.
void find_missing_slopes(Worker& worker);

}  // namespace needsim::detail
