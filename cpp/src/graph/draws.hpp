#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "graph/functions.hpp"

namespace needsim::detail {

/// Philox4x64-10 (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3", 2011).
[[gnu::always_inline]] inline std::array<std::uint64_t, 4> philox(
    std::array<std::uint64_t, 4> counter, std::array<std::uint64_t, 2> key) {
  __extension__ using Wide = unsigned __int128;
#pragma GCC unroll 10
  for (int round = 0; round < 10; ++round) {
    const Wide first = Wide{0xD2E7470EE14C6C93} * counter[0];
    const Wide second = Wide{0xCA5A826395121157} * counter[2];
    counter = {static_cast<std::uint64_t>(second >> 64U) ^ counter[1] ^ key[0],
               static_cast<std::uint64_t>(second),
               static_cast<std::uint64_t>(first >> 64U) ^ counter[3] ^ key[1],
               static_cast<std::uint64_t>(first)};
    key = {key[0] + 0x9E3779B97F4A7C15, key[1] + 0xBB67AE8584CAA73B};
  }
  return counter;
}

enum class Distribution : std::uint8_t { kUniform, kNormal };

/// A standard draw as a pure function of (world id, agent, step) and the seed, for one place in one
/// field. What a seed draws is promised never to change.
Function draw_function(Distribution distribution, const std::string& path, int position);

/// A standard Gumbel draw for one place, in two stages: its bits bound it, which mostly spares the
/// logarithms.
class GumbelDraw {
 public:
  struct Bounds {
    double low;
    double high;
  };
  static constexpr unsigned kBinShift = 56;
  static constexpr std::size_t kBins = std::size_t{1} << (64 - kBinShift);

  GumbelDraw() = default;
  explicit GumbelDraw(const std::string& path);

  std::uint64_t bits(std::uint64_t world_id, std::uint64_t agent, std::uint64_t step,
                     std::uint64_t seed) const {
    return philox({world_id, agent, step, 0}, {seed, path_hash_})[0];
  }
  static double value(std::uint64_t bits);
  /// Those of the value, by `bits >> kBinShift`.
  static const std::array<Bounds, kBins>& bounds();

 private:
  std::uint64_t path_hash_ = 0;
};

}  // namespace needsim::detail
