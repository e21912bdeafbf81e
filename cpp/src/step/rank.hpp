#pragma once

#include <tuple>

#include "lower/step_code.hpp"

namespace needsim::detail {

/// All by which one agent ranks one of its options.
struct Rank {
  /// Options lie in the order of their drives, then of their actions.
  bool comes_before(const Rank& other) const {
    return std::tie(other.critical, other.score, other.option->priority, other.relief, option) <
           std::tie(critical, score, option->priority, relief, other.option);
  }

  const Option* option = nullptr;
  bool critical = false;
  double score = 0;
  double relief = 0;
};

}  // namespace needsim::detail
