#pragma once

#include <string>
#include <vector>

#include "lower/compiler.hpp"

namespace needsim::detail {

/// A warning for each field that is allowed, but does something other than it seems to.
std::vector<std::string> traps_in_fields(Compiler& compiler);

/// The same for what is almost always a slip of the pen.
std::vector<std::string> slips_in_fields(Compiler& compiler);

/// The calls that are written in an expression itself, each once.
std::vector<Expr> calls_in(const Expr& expression);

/// Under mood scoring, warnings of a threshold that an action's gain, or any, cannot pass.
std::vector<std::string> unreachable_thresholds(Compiler& compiler);

}  // namespace needsim::detail
