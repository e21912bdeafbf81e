#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "state/population.hpp"
#include "state/sheet.hpp"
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

/// Without an instruction for it, `std::popcount` is a call.
inline int count_lanes(LaneMask lanes) {
  lanes -= (lanes >> 1U) & 0x5555555555555555;
  lanes = (lanes & 0x3333333333333333) + ((lanes >> 2U) & 0x3333333333333333);
  return static_cast<int>((((lanes + (lanes >> 4U)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101) >>
                          56U);
}

/// Keeps GCC from vectorising a loop over a few words, which it would do at a loss.
[[gnu::always_inline]] inline LaneMask keep_scalar(LaneMask lanes) {
  asm("" : "+r"(lanes));
  return lanes;
}

/// Calls `visit(lane)` for each bit of `lanes`, in order.
template <class Visit>
[[gnu::always_inline]] inline void for_each_lane(LaneMask lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

inline std::int64_t blocks_for(std::int64_t lanes) { return (lanes + kLanes - 1) / kLanes; }

/// The lanes of one household in a tile. Each of them has the household's state, so that the kernel
/// can read it, and the first is the one that is paid from.
struct HouseholdLanes {
  int first = 0;
  int end = 0;
};

/// The data of agents who are stepped together, in the blocks that the kernel works on. It is small
/// enough to stay in cache for many steps, unless it holds one large household or world.
struct Tile {
  int blocks() const { return static_cast<int>(blocks_for(lanes)); }
  int lanes_in(int block) const { return std::min(kLanes, lanes - (block * kLanes)); }

  static double& at(const Sheet<double>& sheet, int column, unsigned lane) {
    return sheet.block(lane / kLanes)[column_offset(column) + (lane % kLanes)];
  }
  double& at(int column, int lane) const { return at(columns, column, lane); }
  double& at(SingleColumn kind, int lane) const { return at(kind.place, lane); }
  std::int64_t whole(int column, int lane) const {
    return static_cast<std::int64_t>(at(column, lane));
  }
  bool is(int word, unsigned lane) const {
    return (words.block(lane / kLanes)[word] & bit(static_cast<int>(lane % kLanes))) != 0;
  }
  bool is(SingleFlag kind, int lane) const { return is(kind.place, lane); }
  void put(int word, unsigned lane, bool holds) const {
    LaneMask& mask = words.block(lane / kLanes)[word];
    const LaneMask own = bit(static_cast<int>(lane % kLanes));
    mask = holds ? mask | own : mask & ~own;
  }

  std::int64_t row(const Population& population, int lane) const {
    if (population.is_in_order()) return first + lane;
    return (whole(kWorldColumn, lane) * population.rows_per_world()) + whole(kAgentColumn, lane);
  }
  /// Calls `visit(lane of the block, row)` for all of one block.
  template <class Visit>
  void for_each_row(const Population& population, int block, const Visit& visit) const {
    const int from = block * kLanes;
    const int count = lanes_in(block);
    if (const std::int64_t position = first + from; population.is_in_order()) {
      for (int lane = 0; lane < count; ++lane) visit(lane, position + lane);
    } else {
      for (int lane = 0; lane < count; ++lane) visit(lane, row(population, from + lane));
    }
  }

  HouseholdLanes household(int lane) const {
    const int* const start = &household_starts[households[lane]];
    return {start[0], start[1]};
  }
  /// The lane of the housemate with that index in the world, or kNone.
  int housemate(int lane, double agent) const;

  /// Fills in who is in `span.count` lanes from `lane` on.
  void identify(const Population& population, Span span, int lane) const;
  /// Gives lanes the initial value of each kind of state of one scope. Levels get their minimum.
  void clear(const Catalog& catalog, const Population& population, Scope scope, int lane,
             int count) const;
  /// Both of those, for all its lanes.
  void start_afresh(const Catalog& catalog, const Population& population) const;
  /// Takes the identity and the state of some lanes of a tile, which may be this one. In mid-step
  /// both must be anchored.
  void copy_lanes(const Catalog& catalog, const Tile& source, int from, int to, int count,
                  bool mid_step) const;
  /// Brings `households` up to date, where the lanes before `lane` have not changed.
  void find_households(int lane);

  /// The position of its first lane.
  std::int64_t first = 0;
  int lanes = 0;
  /// Whether it stands for several of the usual size, whose series are summed apart.
  bool is_wide = false;
  /// Identity, state, and then what follows from those; and the same for flags.
  Sheet<double> columns;
  Sheet<LaneMask> words;

  /// In mid-step, each store's slope. Until the tile `is_anchored`, the levels are those of the
  /// step's start. From then on they are in `anchors`, with their `since`: see levels.hpp.
  Sheet<double> slopes;
  Sheet<double> anchors;
  bool is_anchored = false;
  /// The game hours into the step at which the columns last showed all the levels.
  double shown_hours = 0;

  /// For each lane, its household's place in `household_starts`, which ends with `lanes`.
  std::vector<int> households;
  std::vector<int> household_starts;
  /// Those who run a joint action form a ring, in which this is each one's next.
  std::vector<int> next_together;
};

}  // namespace needsim::detail
