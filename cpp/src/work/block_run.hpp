#pragma once

#include <cstddef>
#include <span>

#include "vm/program.hpp"

namespace needsim::detail {

/// One column of blocks that lie one after another.
struct LaneColumn {
  double& operator[](int lane) const {
    const auto at = static_cast<unsigned>(lane);
    return first[(at / kLanes * block_size) + (at % kLanes)];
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
  int lanes;
  /// Where each household begins, and then the end.
  std::span<const int> household_starts;
  /// Whether anybody in them may be other than alive.
  bool mortal = true;
};

}  // namespace needsim::detail
