#pragma once

#include <cstdint>
#include <span>

#include "kernel/lookahead.hpp"
#include "work/block.hpp"

namespace needsim::detail {

/// Fetches a town's blocks into the cache before one thread's pass comes to them. It changes no
/// result. GCC drops a call that only prefetches, which an empty `asm` prevents.
class Foresight {
 public:
  using Offsets = std::span<const std::int32_t>;

  explicit Foresight(int words) : words_(words) {}

  /// The blocks that are this thread's, or none in a tile that stays in the cache.
  void cover(std::span<const Block> blocks) {
    end_ = blocks.empty() ? 0 : blocks.back().first + kLanes;
    columns = {};
  }

  /// The block to fetch while working on this one, or null.
  const Block* beyond(const Block& block) const {
    constexpr int kLead = 2;
    constexpr int kFirstLines = 4;
    if (block.first + (2 * kLead * kLanes) >= end_) [[likely]]
      return nullptr;
    // Its words say which of its lanes to fetch, so they come earlier still.
    for (int word = 0; word < kFirstLines * kInALine; word += kInALine)
      __builtin_prefetch((&block)[2 * kLead].words + word, 0, 1);
    return &block + kLead;
  }

  /// Has the slow work on a block fetch those columns of the one beyond it, which is returned.
  const Block* aim_beyond(const Block& block, Offsets offsets) {
    const Block* const later = beyond(block);
    if (later == nullptr) [[likely]]
      return nullptr;
    columns = {later->columns, offsets.data(), std::to_address(offsets.end())};
    fetch_words(*later);
    return later;
  }

  void fetch_words(const Block& block) const {
    for (int word = 0; word < words_; word += kInALine)
      __builtin_prefetch(block.words + word, 0, 1);
    asm volatile("");
  }

  /// Fetches some lanes' numbers in those columns, all at once.
  static void fetch(const Block& block, LaneMask lanes, Offsets offsets) {
    while (lanes != 0) {
      const int first = std::countr_zero(lanes) & -kInALine;
      lanes &= ~lanes_between(first, first + kInALine);
      for (const std::int32_t offset : offsets)
        __builtin_prefetch(block.columns + offset + first, 1, 2);
    }
    asm volatile("");
  }

  Lookahead columns;

 private:
  static constexpr int kInALine = 8;

  /// How many a block has.
  int words_;
  /// The lane after its last.
  int end_ = 0;
};

}  // namespace needsim::detail
