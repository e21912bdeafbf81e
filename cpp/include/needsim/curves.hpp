#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "needsim/expr.hpp"

/// Curves are expressions in `x`. A drive clamps what its curves give to 0..1.
namespace needsim::curves {

/// `x` itself.
Expr linear();

/// `x ** exponent`, for an exponent of 0 or more.
Expr power(const Expr& exponent);

/// An S-curve about `midpoint`, rescaled to give exactly 0 at 0 and 1 at 1.
Expr logistic(const Expr& steepness, const Expr& midpoint);

/// Straight lines through (x, y) pairs, flat outside them.
/// Throws ModelError unless there is a point, all are finite, and x never falls.
Expr points(const std::vector<std::pair<double, double>>& points);

/// A key of a Unity AnimationCurve. An infinite slope makes a step; no weight means 1/3.
struct Keyframe {
  double time = 0;
  double value = 0;
  double in_slope = 0;
  double out_slope = 0;
  std::optional<double> in_weight;
  std::optional<double> out_weight;
};

/// What a keyframed curve does outside its keys.
enum class Wrap : std::uint8_t { kClamp, kLoop, kPingPong };

/// Unity's AnimationCurve. Throws ModelError for a key that is not finite or a weight not in 0..1.
Expr keyframes(std::vector<Keyframe> keys, Wrap pre = Wrap::kClamp, Wrap post = Wrap::kClamp);

/// A rate per hour of `min + (max - min) * curve(hour / 24)`.
Expr time_of_day(const Expr& curve, const Expr& min, const Expr& max);

/// The curve at each `x`, unclamped. Throws ModelError if it reads a name other than `x`.
Eigen::ArrayXd sample(const Expr& curve, const Eigen::ArrayXd& x);

}  // namespace needsim::curves
