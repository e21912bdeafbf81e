#pragma once

#include <array>

#include "graph/graph.hpp"

// How a formula depends on one variable of the state. A *switch* is a part that jumps: a
// comparison, a branch's condition, a `floor`, or a curve with a step in it. Aggregates are opaque.
namespace needsim::detail {

/// The operation of `term` on other operands. It stands for the same field, and guards the same
/// rule.
Term with_operands(Term term, const std::array<Term, 3>& operands);

/// `term`, with one replacement for `variable` within its switches and another outside them.
Term substitute(Term term, Term variable, Term in_switches, Term elsewhere);

/// The derivative while no switch moves. Where it is not known, this is a term of the state whose
/// range holds it. So it is exact if it is a trait.
Term derivative(Term term, Term variable);

}  // namespace needsim::detail
