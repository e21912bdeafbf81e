#pragma once

#include <memory>
#include <string>

#include "graph/functions.hpp"
#include "model/venues.hpp"

// The lookups by which formulas read a town's tables.
namespace needsim::detail {

/// Of (a venue of that place, the default). It is null if no such venue has a number of its own.
Function parameter_function(std::shared_ptr<const Venues> venues, int place,
                            const std::string& name);

/// Of (from, to, the home's zone), where the first two are venues or kHome. It `is_kept` if they
/// are the agent's spot, and its home, its destination or a venue in mind.
Function distance_function(std::shared_ptr<const Venues> venues, int measure, bool is_kept);

/// Stands for either where the town is not known. It has only a range.
Function unknown_function(Range range);

}  // namespace needsim::detail
