#pragma once

#include <span>

namespace needsim::detail {

/// How the agents are steered through some steps.
struct Policy {
  /// An action or kNone for every row, or nothing. They are given before the first step, which must
  /// not have begun.
  std::span<const int> orders;
  /// Whether agents start anything of themselves.
  bool chooses = true;
};

}  // namespace needsim::detail
