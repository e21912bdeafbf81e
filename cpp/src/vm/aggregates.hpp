#pragma once

#include <vector>

#include "vm/assembler.hpp"

namespace needsim::detail {

/// Compiles all that `layout` lists, and those inside them, each after those that it reads.
std::vector<AggregateCode> compile_aggregates(Graph& graph, Layout& layout, Assembler::Mode mode);

}  // namespace needsim::detail
