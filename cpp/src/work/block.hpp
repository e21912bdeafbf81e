#pragma once

#include <array>
#include <cstdint>
#include <numeric>

#include "state/tile.hpp"

namespace needsim::detail {

inline constexpr auto kOwnPlaces = [] {
  std::array<std::uint8_t, kLanes> places{};
  std::iota(places.begin(), places.end(), 0);
  return places;
}();

/// A worker's view of up to kLanes agents: their columns, and their conditions as one bit each.
struct Block {
  double& at(int column, int lane) const { return columns[column_offset(column) + lane]; }
  double& work_at(int column, int lane) const {
    return work[column_offset(column - kFirstWorkColumn) + lane];
  }
  LaneMask& flag(SingleFlag kind) const { return words[kind.place]; }
  LaneMask& yielding() const { return words[kYieldingWord]; }
  LaneMask& together() const { return words[kTogetherWord]; }
  LaneMask& following() const { return words[kFollowingWord]; }
  LaneMask& lingering() const { return words[kLingeringWord]; }
  LaneMask idle() const { return flag("living") & ~flag("running"); }
  LaneMask waiting() const { return present & ~flag("living") & ~flag("gone"); }

  int index() const { return first / kLanes; }

  /// The tile's own. `doing` has, for each action, who is running it.
  double* columns = nullptr;
  LaneMask* words = nullptr;
  LaneMask* doing = nullptr;
  /// The worker's.
  double* work = nullptr;
  double* aggregates = nullptr;
  /// Where the cache is too small, the columns of a block that comes soon after it.
  const double* columns_ahead = nullptr;
  /// Its first lane in the tile, and how many it uses.
  int first = 0;
  int lanes = 0;
  LaneMask present = 0;

  /// Those whose levels and equations may be read: all, unless a call concerns only some.
  LaneMask concerned = 0;
  /// In mid-step, whether its columns show its levels.
  bool is_shown = false;
  /// May start something in this step.
  LaneMask deciding = 0;
  /// Have a drive that is critical or an action that is forced, and are free to heed it.
  LaneMask critical = 0;
  /// Picked out for what is done without a decision: an order, a stop, an event or a change of
  /// life.
  LaneMask ordered = 0;
  /// Whose episodes are kept, and whose decisions are explained.
  LaneMask recorded = 0;
  LaneMask watched = 0;
  /// Have started an action whose `minutes` are yet to be drawn.
  LaneMask untimed = 0;
  /// Have set out since the tile was opened, perhaps by the travel action that they were running.
  LaneMask set_out = 0;
  /// Where each lane's brief results are, which is elsewhere while it is in a Pack.
  const std::uint8_t* places = kOwnPlaces.data();
};

/// One agent of a tile.
struct Lane {
  double& at(int column) const { return block.at(column, index); }
  double& at(SingleColumn kind) const { return at(kind.place); }
  double& work_at(int column) const { return block.work_at(column, index); }
  /// A column that holds an index.
  template <class Index = int>
  Index whole(int column) const {
    return static_cast<Index>(at(column));
  }
  int whole(SingleColumn kind) const { return whole(kind.place); }

  /// Adds to the work column at that offset, unless it is 0, which stands for none.
  void count(std::ptrdiff_t counter, double amount) const {
    if (counter != 0) block.work[counter + index] += amount;
  }

  bool in(LaneMask lanes) const { return (lanes & bit(index)) != 0; }
  bool is(SingleFlag kind) const { return in(block.flag(kind)); }
  void put(LaneMask& lanes, bool member) const {
    lanes = (lanes & ~bit(index)) | (member ? bit(index) : 0);
  }
  void put(SingleFlag kind, bool holds) const { put(block.flag(kind), holds); }
  int in_tile() const { return block.first + index; }

  Block& block;
  int index;
};

}  // namespace needsim::detail
