#pragma once

#include <cstdint>
#include <vector>

#include "graph/range.hpp"

namespace needsim::detail {

/// What is known of the venues of the open tile's worlds. A *cell* is one venue in one of those.
struct Doorways {
  /// The game minutes at which the next two were found, or NaN.
  double minutes = kNaN;
  /// By cell, but for a place that is the same in every world, which has only the first's.
  std::vector<std::uint8_t> is_open;
  /// By world place: whether any of its cells is closed.
  std::vector<std::uint8_t> has_closed;

  /// By cell: how many are inside. It is right only where they were just counted from 0.
  std::vector<std::uint32_t> inside;
  /// Whether it is kept up as they leave, which takes one thread.
  bool follows_leavers = false;
};

}  // namespace needsim::detail
