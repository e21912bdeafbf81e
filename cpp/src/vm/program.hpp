#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <new>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "graph/graph.hpp"
#include "kernel/kernel.hpp"
#include "model/columns.hpp"

namespace needsim::detail {

/// Makes one of a block's words without looking at its lanes.
struct WordStep {
  enum class Kind : std::uint8_t {
    /// Of the words a and b.
    kBoth,
    kEither,
    kOnlyFirst,
    /// The daily word a.
    kDaily,
    /// All or none, by the moment's slot a.
    kMoment,
  };

  Word result(const Frame& frame) const {
    if (kind == Kind::kDaily) return frame.daily_words[a];
    if (kind == Kind::kMoment)
      return frame.spaces[static_cast<int>(Space::kMoment)][a] != 0 ? ~Word{0} : 0;
    if (kind == Kind::kEither) return frame.words[a] | frame.words[b];
    return frame.words[a] & (kind == Kind::kBoth ? frame.words[b] : ~frame.words[b]);
  }

  Kind kind;
  int out;
  int a;
  int b;
};

/// What goes in and out of a program that runs on lanes away from their blocks.
struct Traffic {
  int columns() const { return read_count + static_cast<int>(kept.size()); }

  /// The offsets of the columns that it is the first in its chain to read, by space.
  std::vector<std::pair<Space, std::vector<std::int32_t>>> reads;
  int read_count = 0;
  /// Those of the work columns that it writes, and the words that its instructions make.
  std::vector<std::int32_t> kept;
  std::vector<int> words;
};

/// Instructions for the kernel, with their constants, and then steps on the words.
struct Program {
  std::vector<Instruction> code;
  std::vector<WordStep> logic;
  /// The first is 0, for operands that are not used.
  std::vector<double> constants = {0};
  /// The scratch columns that it needs.
  int scratch = 0;
  /// What must be refreshed before it runs, or before its outputs are read.
  Inputs inputs = 0;
  /// Whether it reads the common daily columns or any daily word, and whether those for scores.
  bool reads_daily = false;
  bool reads_score_daily = false;
  Runner runner = nullptr;
  /// Roughly how many plain instructions it is worth.
  int cost = 0;
  /// The offsets of the block's columns that it reads or writes.
  std::vector<std::int32_t> columns;
  Traffic traffic;

  bool empty() const { return cost == 0; }

  /// Points the frame's constants at its own.
  [[gnu::always_inline]] void run(Frame& frame, int lanes) const {
    run_code(frame, lanes);
    run_logic(frame);
  }
  [[gnu::always_inline]] void run_code(Frame& frame, int lanes) const {
    // The kernel never writes to this space.
    frame.spaces[static_cast<int>(Space::kConstant)] = const_cast<double*>(constants.data());
    for (const Instruction* next = code.data(); next != std::to_address(code.end());) {
      next = runner(next, &frame, lanes);
    }
  }
  [[gnu::always_inline]] void run_logic(const Frame& frame) const {
    for (const WordStep& step : logic) frame.words[step.out] = step.result(frame);
  }
};

struct AggregateCode {
  Aggregation aggregation;
  /// In Space::kAggregates.
  int column;
  Inputs bit;
  /// The stored column that has 1 for those whom it covers.
  int members = kAliveColumn;
  /// Puts each agent's own value in Space::kOutput or, for a count, in `counts_word`.
  Program operand = {};
  /// Only for a household's count: who is to be counted, and who was when that was last done.
  int counts_word = -1;
  int counted_word = -1;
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
  static constexpr int kNever = kNoLanesWord;
  static constexpr int kAlways = kAllLanesWord;

  /// Set also where the condition is NaN.
  int word = kNever;
  /// Set only there.
  int nan_word = kNever;
  NodeId node = kNoNode;
};

/// The memory that a family of programs shares, and what is computed outside their steps.
struct Layout {
  int new_work_column() { return work_columns_end++; }
  /// For a number that changes with the agent or its action alone.
  int new_trait_column() { return is_stored ? new_work_column() : columns++; }
  int work_columns() const { return work_columns_end - kFirstWorkColumn; }

  /// In each block.
  int columns = 0;
  int work_columns_end = kArgumentColumn + 1;
  int words = kFirstWords;
  /// Whether blocks are already stored by it, and so cannot take more columns.
  bool is_stored = false;
  /// Whether a number that scalar code reads might not be finite, or a condition might be NaN.
  bool may_fault = false;
  /// The numbers that describe one moment.
  int moment_size = 0;
  int scratch = 0;
  int daily_columns = 0;
  int daily_words = 0;
  int score_daily_columns = 0;

  /// Nodes that depend only on traits, each computed once into a column.
  std::map<NodeId, int> traits;
  /// Nodes that depend only on traits and daily draws, each a column that a Renewal fills.
  std::map<NodeId, int> day_traits;
  /// Nodes that depend only on time, each computed once a step for all agents.
  std::map<NodeId, int> times;
  /// Nodes that depend only on traits and the time of day, which a tile can keep from day to day.
  std::map<NodeId, int> daily;
  /// Those that scores read are apart, as a Pack computes its own.
  std::map<NodeId, int> score_daily;
  /// Conditions that are traits, and that are daily, each as a word.
  std::map<NodeId, int> trait_conditions;
  std::map<NodeId, int> daily_conditions;
  /// Nodes that depend on the action, each a column that changes only when that does.
  std::map<NodeId, int> by_action;
  /// Distances from an agent's spot, each a column that changes only when one of its ends does.
  std::map<NodeId, int> distances;
  /// Nodes that read other agents, which are refreshed before a program that reads them.
  std::set<NodeId> aggregates;
};

template <class Element>
struct AlignedAllocator {
  using value_type = Element;  // NOLINT(readability-identifier-naming)
  static constexpr std::align_val_t kAlignment{128};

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

/// Where a stored column or a work column lies.
inline Operand column_operand(int column) {
  return column < kFirstWorkColumn ? Operand{Space::kBlock, column * kLanes}
                                   : Operand{Space::kWork, (column - kFirstWorkColumn) * kLanes};
}

}  // namespace needsim::detail
