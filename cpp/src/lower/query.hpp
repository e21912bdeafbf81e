#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "lower/compiler.hpp"
#include "lower/fault.hpp"
#include "vm/program.hpp"

namespace needsim::detail {

/// Runs a program on `frame`, whose scratch space it points at `scratch`.
void run_with_scratch(const Program& program, Frame& frame, Columns& scratch, int lanes);

/// Numbers computed from a block's identity and state alone, for reads outside the step.
struct Query {
  Query() = default;
  /// `terms` must be of one graph, which must outlive it.
  explicit Query(const std::vector<Term>& terms);

  /// The first output in one lane. Throws SimulationError if it is NaN for a living agent and
  /// `strict_place` is set.
  double first_output(const Frame& frame, int lane) const {
    const double number = outputs[0].read(frame, lane);
    if (std::isnan(number) && !strict_place.empty() &&
        frame.spaces[static_cast<int>(Space::kBlock)][column_offset(kAliveColumn) + lane] != 0) {
      raise_fault(*graph, outputs[0].node, frame, lane, strict_place);
    }
    return number;
  }

  const Graph* graph = nullptr;
  /// These must be computed first, for all the blocks at once.
  std::vector<AggregateCode> aggregates;
  Reach reach = Reach::kAgent;
  Program program;
  std::vector<Slot> outputs;
  Reads reads;
  /// What a NaN in the first output would reach; empty if it is simply returned.
  std::string strict_place;
  /// Whether the first output is true or false, rather than a number.
  bool is_condition = false;
};

}  // namespace needsim::detail
