#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "vm/program.hpp"

namespace needsim::detail {

/// A finished Layout, with the means to fill what its programs left to be computed outside a step.
struct Blueprint {
  /// A trait that a column takes when an agent changes to some action. Both are offsets.
  struct Copy {
    std::ptrdiff_t to;
    std::ptrdiff_t from;
  };

  /// Columns are written four at a time, and the last is repeated to make up the number.
  using ActionColumns = std::array<std::ptrdiff_t, 4>;
  using ActionNumbers = std::array<double, 4>;

  Blueprint() = default;
  /// If it extends a `stored` layout, it leaves out the traits that blocks already have.
  Blueprint(Graph& nodes, Layout finished, const Layout& stored = {});

  const Graph* graph = nullptr;
  Layout layout;
  /// Each comes after those that it reads.
  std::vector<AggregateCode> aggregates;
  /// Fills a block's trait columns.
  Program traits;
  /// Fills a timetable's slots, for kLanes moments at once.
  Program times;
  /// The offsets of the columns that change with the action. For idle and then for each action,
  /// their numbers; and the traits that some of them take instead, unless none ever does.
  std::vector<ActionColumns> action_columns;
  std::vector<ActionNumbers> action_numbers;
  std::vector<std::vector<Copy>> action_traits;
};

}  // namespace needsim::detail
