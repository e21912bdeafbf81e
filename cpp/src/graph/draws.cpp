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
    // Box-Muller on 53 bits reaches sqrt(2 * 53 * log(2)) = 8.57.
    return distribution_ == Distribution::kUniform ? Range::between(0, 1)
                                                   : Range::between(-8.6, 8.6);
  }
  bool is_draw() const override { return true; }

 private:
  double standard(const std::array<std::uint64_t, 4>& bits) const {
    const auto unit = [&](int word) { return static_cast<double>(bits[word] >> 11U) * 0x1p-53; };
    if (distribution_ == Distribution::kUniform) return unit(0);
    return std::sqrt(-2 * std::log(1 - unit(0))) * std::cos(2 * std::numbers::pi * unit(1));
  }

  Distribution distribution_;
  std::uint64_t path_hash_;
  std::uint64_t position_;
};

}  // namespace

GumbelDraw::GumbelDraw(const std::string& path) : path_hash_(fnv_hash(path)) {}

double GumbelDraw::value(std::uint64_t bits) {
  // Strictly between 0 and 1.
  return -std::log(-std::log((static_cast<double>(bits >> 12U) + 0.5) * 0x1p-52));
}

const std::array<GumbelDraw::Bounds, GumbelDraw::kBins>& GumbelDraw::bounds() {
  static const auto table = [] {
    std::array<Bounds, kBins> made{};
    for (std::uint64_t bin = 0; bin < kBins; ++bin) {
      made.at(bin) = {value(bin << kBinShift) - 1e-12, value(((bin + 1) << kBinShift) - 1) + 1e-12};
    }
    return made;
  }();
  return table;
}

Function draw_function(Distribution distribution, const std::string& path, int position) {
  return std::make_shared<Draw>(distribution, path, position);
}

}  // namespace needsim::detail
