#pragma once

#include <span>

#include "api/parts.hpp"

// Gives state to the agents, households and levels that come into a running simulation.
namespace needsim::detail {

/// The row of an agent in each world.
std::vector<std::int64_t> rows_in_all_worlds(const Population& population,
                                             std::span<const std::int64_t> agents);

/// Starts everybody in the open tile, which holds whole worlds if those matter. Unless it `begins`,
/// lives and sums are left for a state that is to be restored.
void start_everybody(Worker& worker, bool begins);

/// Starts the agents that the population now has at those rows. Their lanes must hold their
/// households' state, unless each `founds` one. It changes no other lane's state.
void start_agents(SimulationParts& parts, std::span<const std::int64_t> rows, bool founds);

/// Gives the `ordered` lanes the start levels of those stores. Returns the masks with which
/// `take_present_rates` gives them their slopes.
std::vector<LaneMask> start_stores(Workspace& work, double hours, std::span<const int> stores);

/// Checks everybody's traits, and lets each level from that store on go on from what its column
/// shows, within its present range.
void fit_to_rules(SimulationParts& parts, int first_store);

}  // namespace needsim::detail
