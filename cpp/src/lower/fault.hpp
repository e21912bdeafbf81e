#pragma once

#include <string>

#include "base/text.hpp"
#include "graph/graph.hpp"

namespace needsim::detail {

/// Who is in that lane, and when.
Whereabouts whereabouts(const Frame& frame, int lane);

/// Throws SimulationError for a node that is not finite in that lane, traced to the field that made
/// it so. `place` names what the node would have reached.
[[noreturn]] void raise_fault(const Graph& graph, NodeId node, const Frame& frame, int lane,
                              const std::string& place);

}  // namespace needsim::detail
