#pragma once

#include <memory>
#include <span>

#include "state/store.hpp"

// Stores that are made from another, for the same population but perhaps another compilation. They
// take its identity and state, and the rest is left to be derived. Nothing else may hold its store.
namespace needsim::detail {

std::shared_ptr<Store> copy_into_tiles(const Scenario& scenario, const StoredState& state,
                                       Tiling tiling);
/// One tile of those positions alone.
std::unique_ptr<Store> copy_units(const Scenario& scenario, const StoredState& state,
                                  std::span<const Span> units);

}  // namespace needsim::detail
