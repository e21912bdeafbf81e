#pragma once

#include <Eigen/Core>

namespace needsim {

/// Mood under many weightings at once: (agents, drives) and (k, drives) give (agents, k).
///
/// Throws std::invalid_argument unless the shapes agree, satisfaction is in 0..1, and each row of
/// weights is finite, 0 or more, and not all zero.
Eigen::MatrixXd weighted_mood(const Eigen::MatrixXd& satisfaction, const Eigen::MatrixXd& weights);

}  // namespace needsim
