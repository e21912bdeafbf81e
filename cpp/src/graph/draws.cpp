#include "graph/draws.hpp"

#include <algorithm>
#include <bit>

#include "kernel/bulk.hpp"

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
  Draw(const DrawSite& site, bool is_shared) : site_(site), is_shared_(is_shared) {}

  void apply(const double* worlds, const double* agents, const double* steps, double* out,
             int lanes, std::uint64_t seed) const override {
    for (int lane = 0; lane < lanes; ++lane) {
      const auto words = site_.words(worlds[lane], agents[lane], steps[lane], seed);
      const double first = philox::unit(words.a);
      out[lane] = is_normal() ? DrawSite::radius(first) * DrawSite::direction(philox::unit(words.b))
                              : first;
    }
  }

  void apply(DrawCounters counters, double* out) const {
    const int end = std::bit_width(counters.lanes);
    const Word repeats = is_shared_ ? bulk().repeats(counters) : 0;
    counters.lanes &= ~repeats;
    std::array<double, kLanes> second;
    bulk().draw(counters, site_.path, site_.position, out, is_normal() ? second.data() : nullptr);
    for (Word rest = is_normal() ? counters.lanes : 0; rest != 0; rest &= rest - 1) {
      const int lane = std::countr_zero(rest);
      out[lane] = DrawSite::radius(out[lane]) * DrawSite::direction(second[lane]);
    }
    for (Word rest = repeats != 0 ? counters.lanes : 0; rest != 0;) {
      double* const own = out + std::countr_zero(rest);
      const double number = *own;
      rest &= rest - 1;
      std::fill(own + 1, out + (rest != 0 ? std::countr_zero(rest) : end), number);
    }
  }

  Range range(const Range& /*a*/, const Range& /*b*/) const override {
    return is_normal() ? Range::between(-kGreatestDraw, kGreatestDraw) : Range::between(0, 1);
  }
  const DrawSite* draw_site() const override { return &site_; }
  Op prepare(Instruction& /*instruction*/) const override { return Op::kDraw; }

 private:
  bool is_normal() const { return site_.distribution == Distribution::kNormal; }

  DrawSite site_;
  bool is_shared_;
};

}  // namespace

DrawSite::DrawSite(const std::string& name, int place, Distribution kind)
    : path(philox::tabulate(philox::PathKeys{fnv_hash(name)})),
      position(place),
      distribution(kind) {}

Function draw_function(const DrawSite& site, bool is_shared) {
  return std::make_shared<Draw>(site, is_shared);
}

void apply_draw(const LaneFunction& function, const double* worlds, const double* agents,
                const double* steps, double* out, Word wanted, const Frame& frame) {
  static_cast<const Draw&>(function).apply(
      {worlds, agents, steps, wanted, philox::tabulate(philox::SeedKeys{frame.seed}), frame.ahead},
      out);
}

}  // namespace needsim::detail
