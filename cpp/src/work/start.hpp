#pragma once

#include "work/workspace.hpp"

// Draws the `ordered` lanes of an open tile. Each of these throws ModelError for a trait that
// breaks a rule, or SimulationError for one that is not finite.
namespace needsim::detail {

void check_traits(Workspace& work);

/// Checks them, and gives them their start levels: their own and, `with_stocks`, their households'.
/// In a model with `life` they are then waiting.
void start_levels(Workspace& work, bool with_stocks);

}  // namespace needsim::detail
