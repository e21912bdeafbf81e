#pragma once

#include <span>
#include <vector>

#include "state/tile.hpp"

namespace needsim::detail {

/// Copies of the state of some tiles, to be put back if work on any of them fails.
class Backup {
 public:
  /// The bytes that it takes for each lane.
  static double lane_bytes(const Catalog& catalog, bool with_lines = false);

  /// Makes room, and has no copy yet. Throws std::length_error if it would not fit in memory.
  void prepare(const Catalog& catalog, std::span<Tile* const> tiles, bool with_lines);
  /// Threads may each keep another tile. `with_lines`, it must be anchored. Unless `only` is empty,
  /// it keeps just the blocks from the first to the last that have those ascending positions.
  void keep(std::size_t index, const Tile& tile, std::span<const Span> only);
  /// Returns whether it had been kept. What follows from the state must then be derived again.
  bool put_back(std::size_t index, const Tile& tile);
  void release() { numbers_ = {}; }

 private:
  struct Copy {
    std::int64_t first_block = 0;
    bool is_kept = false;
    /// The tile's blocks that it has.
    int first = 0;
    int end = 0;
  };

  void copy(std::size_t index, const Tile& tile, bool keeps);

  const Catalog* catalog_ = nullptr;
  bool with_lines_ = false;
  Sheet<double> numbers_;
  std::vector<Copy> copies_;
  /// By block and column, or empty if all are kept as they are.
  std::vector<std::uint8_t> is_narrow_;
};

}  // namespace needsim::detail
