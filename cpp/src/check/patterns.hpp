#pragma once

#include <vector>

#include "graph/graph.hpp"
#include "needsim/expr.hpp"

// What the warnings look for in a formula.
namespace needsim::detail {

/// The calls that are written in an expression itself, each once.
std::vector<Expr> calls_in(const Expr& expression);

/// Whether `condition` is sure to be 0, by its range, or case by case in any one thing that it
/// compares with numbers, as in `hour > 22 and hour < 6`.
bool never_holds(Term condition);

}  // namespace needsim::detail
