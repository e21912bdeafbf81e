#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "api/parts.hpp"

// Work from outside a run on some rows, at a cost that grows with them and not with the simulation.
namespace needsim::detail {

/// Is given tiles in which those rows are `ordered`, and returns whether it changed anything.
using RowWork = std::function<bool(Worker&)>;

/// Works on `state`, which is not behind. If that throws, earlier tiles may have been changed.
bool work_on_rows(const Scenario& scenario, StoredState& state, std::span<const std::int64_t> rows,
                  const RowWork& work);

/// Works on a simulation wholly or not at all, with the partial advance kept. If the work changes
/// nothing, the state stays just as it was.
void work_on_rows(SimulationParts& parts, std::span<const std::int64_t> rows, const RowWork& work);

}  // namespace needsim::detail
