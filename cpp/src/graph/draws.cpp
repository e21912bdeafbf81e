#include "graph/draws.hpp"

#include <numbers>

namespace needsim::detail {
namespace {

/// 64-bit FNV-1a.
std::uint64_t fnv_hash(const std::string& text) {
  std::uint64_t sum = 0xcbf29ce484222325;
  for (const char letter : text) sum = (sum ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  return sum;
}

class Draw final : public LaneFunction {
 public:
  Draw(Distribution distribution, const std::string& path, int position)
      : distribution_(distribution), path_hash_(fnv_hash(path)), position_(position) {}

  void apply(const double* world, const double* agent, const double* step, double* out, int lanes,
             std::uint64_t seed) const override {
    for (int lane = 0; lane < lanes; ++lane) {
      const auto bits = philox(
          {whole_index(world[lane]), whole_index(agent[lane]), whole_index(step[lane]), position_},
          {seed, path_hash_});
      out[lane] = standard(bits);
    }
  }

  Range range(const Range& /*a*/, const Range& /*b*/) const override {
    if (distribution_ == Distribution::kGumbel) return Range::between(-4, 37);
    // Box-Muller on 53 bits reaches sqrt(2 * 53 * log(2)) = 8.57.
    return distribution_ == Distribution::kUniform ? Range::between(0, 1)
                                                   : Range::between(-8.6, 8.6);
  }

 private:
  double standard(const std::array<std::uint64_t, 4>& bits) const {
    const auto unit = [&](int word) { return static_cast<double>(bits[word] >> 11U) * 0x1p-53; };
    if (distribution_ == Distribution::kUniform) return unit(0);
    if (distribution_ == Distribution::kNormal) {
      return std::sqrt(-2 * std::log(1 - unit(0))) * std::cos(2 * std::numbers::pi * unit(1));
    }
    // Strictly between 0 and 1.
    return -std::log(-std::log((static_cast<double>(bits[0] >> 12U) + 0.5) * 0x1p-52));
  }

  Distribution distribution_;
  std::uint64_t path_hash_;
  std::uint64_t position_;
};

}  // namespace

std::array<std::uint64_t, 4> philox(std::array<std::uint64_t, 4> counter,
                                    std::array<std::uint64_t, 2> key) {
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

Function draw_function(Distribution distribution, const std::string& path, int position) {
  return std::make_shared<Draw>(distribution, path, position);
}

}  // namespace needsim::detail
