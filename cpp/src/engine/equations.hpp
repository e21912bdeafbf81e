#pragma once

#include "engine/tile.hpp"

// Calls into DriveTypeEquation subclasses, for a whole tile at a time.
namespace needsim::detail {

void recompute_equations(Tile& tile);

/// Brings the levels of external equation drives up to date with the tile's state.
inline void refresh_equations(Tile& tile) {
  if (tile.catalog.has_external && !tile.equations_fresh) recompute_equations(tile);
}

/// Asks how far each action would move each external drive, for the agents that could choose it or
/// are running it, and in any case for the lane `also`.
void ask_equations(Tile& tile, int also);

}  // namespace needsim::detail
