#pragma once

#include <Eigen/Core>
#include <memory>
#include <span>

#include "state/column_store.hpp"
#include "state/scenario.hpp"

// Draws the agents: their start levels, and the checks on their traits. Each of these throws
// ModelError for a trait that breaks a rule, or SimulationError for one that is not finite.
namespace needsim::detail {

/// Everyone at the start. In a model with `life` all are waiting, as newcomers are.
std::shared_ptr<ColumnStore> initial_columns(const Scenario& scenario);

/// Fills the slots of the last agent of each world and, if it `founds` one, of its household.
void start_newcomers(const Scenario& scenario, ColumnStore& columns, bool founds);

void check_traits(const Scenario& scenario);

/// A stock's capacity in those households, counted world after world, or in all if that is null.
Eigen::ArrayXd capacities(const Scenario& scenario, int store,
                          const std::vector<std::int64_t>* households = nullptr);

}  // namespace needsim::detail
