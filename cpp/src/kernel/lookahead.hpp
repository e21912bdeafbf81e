#pragma once

#include <cstdint>

// All is inlined, so each build of the kernel may include it.
namespace needsim::detail {

/// The columns that a later block will need, in a tile that is too large for the cache. Slow work
/// fetches them one at a time as it goes. A processor waits for a longer burst of fetches just as
/// it would for the numbers themselves.
struct Lookahead {
  [[gnu::always_inline]] void fetch_one() {
    if (next == end) return;
    const double* const column = columns + *next++;
    for (int line = 0; line < 8; ++line) __builtin_prefetch(column + (8 * line), 0, 1);
  }

  /// The block's first number, and the offsets that are still to fetch.
  const double* columns = nullptr;
  const std::int32_t* next = nullptr;
  const std::int32_t* end = nullptr;
};

}  // namespace needsim::detail
