#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "inspect/witness.hpp"

namespace needsim::detail {

/// As Simulation::count_reasons, with kNone for no drive.
std::vector<ReasonCount> count_reasons(const Scenario& scenario, const StoredState& state,
                                       std::span<const std::int64_t> rows, std::int64_t steps,
                                       int drive, double urgency, const Poll& poll);

}  // namespace needsim::detail
