#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "lower/town_code.hpp"
#include "vm/program.hpp"

namespace needsim::detail {

/// One column of blocks that lie one after another.
struct LaneColumn {
  double& operator[](int lane) const {
    const auto at = static_cast<unsigned>(lane);
    return first[(at / kLanes * block_size) + (at % kLanes)];
  }
  /// Where a lane's number is. It fetches those of a later block meanwhile, which need not exist.
  double* fetching_ahead(int lane) const {
    double* const own = &(*this)[lane];
    const auto ahead = reinterpret_cast<std::uintptr_t>(own) + (2 * block_size * sizeof(double));
    for (std::size_t at = 0; at < kLanes * sizeof(double); at += 64)
      __builtin_prefetch(
          reinterpret_cast<const void*>(ahead + at));  // NOLINT(performance-no-int-to-ptr)
    return own;
  }

  double* first;
  std::ptrdiff_t block_size;
};

/// Blocks that lie one after another, and hold all that the aggregates reach, whole.
struct BlockRun {
  LaneColumn column(int index) const { return {columns + column_offset(index), block_size}; }

  double* columns;
  std::ptrdiff_t block_size;
  double* work;
  std::ptrdiff_t work_size;
  const Word* words;
  std::ptrdiff_t words_size;
  /// It knows the words that say where each agent is.
  const TownCode* town;
  int lanes;
  /// Where each household begins, and then the end.
  std::span<const int> household_starts;
  /// Whether anybody in them may be other than alive.
  bool mortal = true;
};

}  // namespace needsim::detail
