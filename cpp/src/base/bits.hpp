#pragma once

#include <bit>
#include <cstdint>

namespace needsim::detail {

/// `holds ? then : otherwise`, with no branch for a processor to mispredict.
inline double pick_bits(bool holds, double then, double otherwise) {
  const std::uint64_t mask = -static_cast<std::uint64_t>(holds);
  return std::bit_cast<double>((std::bit_cast<std::uint64_t>(then) & mask) |
                               (std::bit_cast<std::uint64_t>(otherwise) & ~mask));
}

}  // namespace needsim::detail
