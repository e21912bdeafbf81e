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

/// Of two housemates with equal claims, the one who last paid longest ago comes first, and then the
/// one with the lower index.
inline bool is_next_of_equals(double paid_minutes, int lane, double other_paid_minutes,
                              int other_lane) {
  return paid_minutes != other_paid_minutes ? paid_minutes < other_paid_minutes : lane < other_lane;
}

}  // namespace needsim::detail
