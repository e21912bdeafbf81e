#pragma once

#include <cstdint>

#include "kernel/kernel.hpp"
#include "kernel/lookahead.hpp"
#include "kernel/philox.hpp"

// What the step needs in bulk besides its programs. Like kernel.hpp, it is shared with each
// instruction set's build.
namespace needsim::detail {

/// Whose draws are wanted, and in which step. Each array has whole packets up to the last lane.
struct DrawCounters {
  const double* worlds;
  const double* agents;
  const double* steps;
  /// At least one.
  Word lanes;
  const philox::Keys& seed;
  Lookahead* ahead = nullptr;
};

/// An option of some of those lanes.
struct Contender {
  const philox::Keys* path;
  Word lanes;
  const double* scores;
  /// Takes each score plus the temperature times a rough Gumbel draw.
  double* ranks;
};

/// Rough ranks are in the order of the exact ones if they differ by more than this part of the
/// temperature, and this part of the greater's size.
inline constexpr double kRankDoubt = 1.4e-3;
inline constexpr double kRankRounding = 1e-14;

struct Bulk {
  /// The first two uniform numbers of each lane's draw. `second` may be null. The other lanes of
  /// their packets may get 0.
  void (*draw)(const DrawCounters& counters, const philox::Keys& path, std::uint64_t position,
               double* first, double* second);
  /// Standard draws for the first lanes, each with a path and a position of its own. Those that are
  /// `normal` have the kernel's `log` and `cos`, so they serve only where a last bit cannot show.
  void (*draw_lengths)(const DrawCounters& counters, const std::uint64_t* path_hashes,
                       const std::uint64_t* positions, Word normal, double* drawn);
  /// The lanes that would draw as the one before them does.
  Word (*repeats)(const DrawCounters& counters);
  /// Gives each lane the place of its best contender, and returns those for whom that is sure.
  Word (*contest)(const DrawCounters& counters, const double* temperatures,
                  const Contender* contenders, int count, double* winners);
  /// The bits that a word has in `lanes`, moved together.
  Word (*squeeze)(Word word, Word lanes);
  /// The way back, for each of the words `which`, from its bit `first` on.
  void (*spread)(const Word* packed, int first, const int* which, int count, Word lanes,
                 Word* words);
};

/// That of the same instruction set as `kernel()`.
const Bulk& bulk();

namespace baseline {
Bulk make_bulk();
}
namespace avx2 {
Bulk make_bulk();
}
namespace avx512 {
Bulk make_bulk();
}

}  // namespace needsim::detail
