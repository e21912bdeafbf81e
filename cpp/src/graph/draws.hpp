#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "graph/functions.hpp"

namespace needsim::detail {

/// Philox4x64-10 (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3", 2011).
std::array<std::uint64_t, 4> philox(std::array<std::uint64_t, 4> counter,
                                    std::array<std::uint64_t, 2> key);

enum class Distribution : std::uint8_t { kUniform, kNormal, kGumbel };

/// A standard draw as a pure function of (world id, agent, step) and the seed, for one place in one
/// field. What a seed draws is promised never to change.
Function draw_function(Distribution distribution, const std::string& path, int position);

}  // namespace needsim::detail
