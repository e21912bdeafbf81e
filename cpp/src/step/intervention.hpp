#pragma once

#include <span>
#include <vector>

#include "work/stage.hpp"

// What a call from outside does to the levels' lines, `hours` into a step. The tile's columns must
// show its levels.
namespace needsim::detail {

/// For each block that is shown: who is living, and who is running each action.
std::vector<LaneMask> who_does_what(Workspace& work);

/// Levels that effects have changed go on from there. Those in the `rates` of an action that has
/// started or ended since `before` take their present rates, and those of the dead stand still.
void redraw_lines(Workspace& work, double hours, std::span<const LaneMask> before);

/// Makes levels go on from their present values at their present rates. `lanes` has a mask for each
/// block and store.
void take_present_rates(Workspace& work, double hours, std::span<const LaneMask> lanes);

template <class Call>
void intervene(Workspace& work, double hours, const Call& call) {
  if (hours == 0) return call();
  const std::vector<LaneMask> before = who_does_what(work);
  call();
  redraw_lines(work, hours, before);
}

}  // namespace needsim::detail
