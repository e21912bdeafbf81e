#pragma once

#include "step/chooser.hpp"
#include "step/effects.hpp"
#include "step/planner.hpp"

namespace needsim::detail {

/// One thread's tile, and all the scratch that a step on it needs.
struct Worker {
  Worker(const Scenario& scenario, const Blueprint& blueprint) : tile(scenario, blueprint) {}
  explicit Worker(const Scenario& scenario) : tile(scenario) {}

  Tile tile;
  Effects effects{tile};
  Planner planner{tile, effects};
  Partners partners{tile, effects};
  Chooser chooser{tile, effects, planner, partners};
  /// Whether the step under way has had its decision.
  bool decided = false;
  /// Whether agents choose in a decision. If not, nobody starts anything in it.
  bool chooses = true;
};

}  // namespace needsim::detail
