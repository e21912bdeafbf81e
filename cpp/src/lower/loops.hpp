#pragma once

#include <map>

#include "graph/graph.hpp"

// A *loop* is a pull that goes through others: through a total of the level, or through another
// level that follows this one and that this one follows. Each part may be slow, and the whole
// quick.
namespace needsim::detail {

/// A stored level and its net rate at a step's start.
struct Flow {
  Term level;
  Term rate;
  /// Where that rate takes it in half a step.
  Term half;
  /// The size of its range.
  double width = 1;
};

/// Where the loops of `own` would stop it within half a step. It is among `flows`, which are by
/// their levels' nodes.
Term is_loop_too_quick(const Flow& own, const std::map<NodeId, Flow>& flows, double step_hours);

}  // namespace needsim::detail
