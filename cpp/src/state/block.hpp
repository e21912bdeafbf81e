#pragma once

#include <Eigen/Core>
#include <bit>
#include <cstdint>

#include "model/columns.hpp"
#include "vm/program.hpp"

namespace needsim::detail {

/// One bit for each lane of a block.
using LaneMask = Word;

inline LaneMask bit(int lane) { return LaneMask{1} << static_cast<unsigned>(lane); }

/// From `first` up to `end`, which is greater.
inline LaneMask lanes_between(int first, int end) {
  return ~LaneMask{0} >> static_cast<unsigned>(kLanes - (end - first))
                             << static_cast<unsigned>(first);
}

/// Calls `visit(lane)` for each bit of `lanes`, in order.
template <class Visit>
[[gnu::always_inline]] inline void for_each_lane(LaneMask lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

/// Up to kLanes agents: their columns, and their conditions as one bit each.
struct Block {
  double& at(int column, int lane) const { return columns[column_offset(column) + lane]; }
  Eigen::Map<Eigen::ArrayXd> column(int index) const { return {&at(index, 0), lanes}; }
  LaneMask& flag(SingleFlag kind) const { return words[kind.place]; }
  LaneMask idle() const { return flag("living") & ~flag("running"); }
  LaneMask waiting() const { return present & ~flag("living") & ~flag("gone"); }

  double* columns = nullptr;
  LaneMask* words = nullptr;
  double* aggregates = nullptr;
  /// In a tile too large for the cache, the columns of a block that comes soon after it.
  const double* columns_ahead = nullptr;
  /// Its first lane in the tile, and how many it uses.
  int first = 0;
  int lanes = 0;
  LaneMask present = 0;

  // These follow from the state, and are kept up with it.
  /// For each action, who is running it.
  LaneMask* doing = nullptr;
  /// Running something that a critical drive may interrupt.
  LaneMask yielding = 0;
  /// Running a joint action, and doing so as other than its host.
  LaneMask together = 0;
  LaneMask following = 0;
  /// Finished in the step just ended, and not yet idle.
  LaneMask lingering = 0;

  /// May start something in this step.
  LaneMask deciding = 0;
  /// Picked out for what is done without a decision: an order, a stop, an event or a change of
  /// life.
  LaneMask ordered = 0;
  /// Whose episodes are kept, and whose decisions are explained.
  LaneMask recorded = 0;
  LaneMask watched = 0;
};

/// One agent of a tile.
struct Lane {
  double& at(int column) const { return block.at(column, index); }
  double& at(SingleColumn kind) const { return at(kind.place); }
  /// A column that holds an index.
  template <class Index = int>
  Index whole(int column) const {
    return static_cast<Index>(at(column));
  }
  int whole(SingleColumn kind) const { return whole(kind.place); }

  /// Adds to a counter, unless that is column 0, which stands for none.
  void count(int counter, double amount) const {
    if (counter != 0) at(counter) += amount;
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
