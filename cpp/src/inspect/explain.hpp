#pragma once

#include <vector>

#include "needsim/result.hpp"
#include "state/scenario.hpp"
#include "state/store.hpp"

namespace needsim::detail {

/// The next decision of one row, in words.
std::vector<Consideration> explain_decision(const Scenario& scenario, const StoredState& state,
                                            std::int64_t row);

}  // namespace needsim::detail
