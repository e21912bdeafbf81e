#pragma once

#include <span>

#include "measure/meter.hpp"
#include "step/worker.hpp"

// The step. Every way of moving time goes through these.
namespace needsim::detail {

/// Gives the worker those positions of `state`, which stand at `moment`.
void load(Worker& worker, const StoredState& state, std::span<const Span> spans,
          const double* moment);
/// The same for the agents whom the tile already holds.
void reload(Worker& worker, const StoredState& state, const double* moment);

/// Runs the step under way to its end, at `next`. `meter` may be null.
void step(Worker& worker, const double* next, Meter* meter);

/// Only the decision, unless this step has had it.
void decide(Worker& worker);
/// Only the advance, from the tile's moment to `until`.
void advance(Worker& worker, const double* until);

}  // namespace needsim::detail
