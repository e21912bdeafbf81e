#pragma once

#include "graph/graph.hpp"

namespace needsim::detail {

/// A term that is never below `term`, whose range must be finite, and that is not costly. A costly
/// function of one level becomes a polynomial that lies just above it.
Term ceiling_of(Term term);

}  // namespace needsim::detail
