#pragma once

#include <cstddef>
#include <vector>

#include "vm/program.hpp"

namespace needsim::detail {

/// A finished Layout, with the means to fill what its programs left to be computed outside a step.
struct Blueprint {
  /// What one column becomes when an agent changes action: a number, or a trait's column. Both
  /// are given by their offsets.
  struct Write {
    std::ptrdiff_t to = 0;
    std::ptrdiff_t from = -1;
    double number = 0;
  };

  Blueprint() = default;
  Blueprint(Graph& nodes, Layout finished);

  const Graph* graph = nullptr;
  Layout layout;
  /// Each comes after those that it reads.
  std::vector<AggregateCode> aggregates;
  /// Fills a block's trait columns.
  Program traits;
  /// Fills a timetable's slots, for kLanes moments at once.
  Program times;
  /// The writes for idle, then those for each action; as many for each.
  std::vector<Write> on_action;
  int writes_per_action = 0;
};

}  // namespace needsim::detail
