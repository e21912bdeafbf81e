#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <new>
#include <set>
#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "kernel/kernel.hpp"

namespace needsim::detail {

/// Instructions for the kernel, with their constants.
struct Program {
  std::vector<Instruction> code;
  /// The first is 0, for operands that are not used.
  std::vector<double> constants = {0};
  /// The scratch columns that it needs.
  int scratch = 0;
  /// What must be refreshed before it runs, or before its outputs are read.
  Inputs inputs = 0;
  bool reads_daily = false;

  bool empty() const { return code.empty(); }

  /// Points the frame's constants at its own.
  void run(const Kernel& kernel, Frame& frame, int lanes, bool sparse = false) const {
    // The kernel never writes to this space.
    frame.spaces[static_cast<int>(Space::kConstant)] = const_cast<double*>(constants.data());
    if (empty()) return;
    (sparse ? kernel.run_sparse : kernel.run)(code.data(), code.data() + code.size(), frame, lanes);
  }
};

/// The column in Space::kAggregates of the aggregate with that number. The next column holds what
/// each agent brings to it.
inline int aggregate_column(int number) { return 2 * number; }

struct AggregateCode {
  Aggregation aggregation;
  int column;
  Inputs bit;
  /// Puts each agent's own value in the column after it.
  Program operand = {};
};

/// Where scalar code finds a number that a program has computed for each lane.
struct Slot {
  Operand at;
  /// The number itself, in Space::kConstant.
  double number = 0;
  NodeId node = kNoNode;
  /// If set, this computes the number when it is read, in scratch of its own.
  std::shared_ptr<const Program> on_demand = {};

  double read(const Frame& frame, int lane) const {
    if (at.space == Space::kConstant) return number;
    return frame
        .spaces[static_cast<int>(at.space)][at.offset + (at.space == Space::kMoment ? 0 : lane)];
  }
};

/// Where scalar code finds a condition: a word of a block, with one bit a lane.
struct Flag {
  static constexpr int kNever = 0;
  static constexpr int kAlways = 1;

  /// Set also where the condition is NaN.
  int word = kNever;
  /// Set only there.
  int nan_word = kNever;
  NodeId node = kNoNode;
};

/// The memory that a family of programs shares, and what is computed outside their steps.
struct Layout {
  /// In each block.
  int columns = 0;
  int words = Flag::kAlways + 1;
  /// The numbers that describe one moment.
  int moment_size = 0;
  int scratch = 0;
  int daily_columns = 0;

  /// Nodes that depend only on traits, each computed once into a column.
  std::map<NodeId, int> traits;
  /// Nodes that depend only on time, each computed once a step for all agents.
  std::map<NodeId, int> times;
  /// Nodes that depend only on traits and the time of day, which a tile can keep from day to day.
  std::map<NodeId, int> daily;
  /// Nodes that depend on the action, each a column that changes only when that does.
  std::map<NodeId, int> by_action;
  /// Nodes that read other agents, which are refreshed before a program that reads them.
  std::set<NodeId> aggregates;
};

template <class Element>
struct AlignedAllocator {
  using value_type = Element;  // NOLINT(readability-identifier-naming)
  static constexpr std::align_val_t kAlignment{64};

  Element* allocate(std::size_t count) {
    return static_cast<Element*>(::operator new(count * sizeof(Element), kAlignment));
  }
  void deallocate(Element* memory, std::size_t /*count*/) { ::operator delete(memory, kAlignment); }
  bool operator==(const AlignedAllocator&) const = default;
};

/// Columns of kLanes numbers, one after another.
using Columns = std::vector<double, AlignedAllocator<double>>;

/// The size of that many columns, in numbers. There is always one, for programs to point at.
inline std::size_t columns_size(std::ptrdiff_t count) {
  return static_cast<std::size_t>(count + 1) * kLanes;
}

inline std::ptrdiff_t column_offset(int column) { return std::ptrdiff_t{column} * kLanes; }

}  // namespace needsim::detail
