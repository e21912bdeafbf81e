#pragma once

#include "api/parts.hpp"
#include "state/carry.hpp"
#include "state/standing.hpp"

// A reload's part for a town.
namespace needsim::detail {

/// Whether an agent who stood so, in the old model, can go on with what is now `action`.
bool may_go_on_there(const Standing& old, const Catalog& after, const Matches& matches, int action);

/// Gives the town's columns of a lane that was just carried over the new model's indices. Its
/// action must have been translated, or interrupted.
void translate_standing(const Catalog& after, const Matches& matches, const Tile& tile, int lane);

/// Draws the `ordered` lanes' venues for the new places, and takes the new sums.
void start_new_town_parts(Worker& worker, const Matches& matches);

/// Where a venue has more people beyond its seats than before, puts all those outside.
void put_out_of_full_venues(SimulationParts& before, SimulationParts& after,
                            const Matches& matches);

}  // namespace needsim::detail
