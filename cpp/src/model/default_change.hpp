#pragma once

#include "needsim/equation.hpp"

// How far an action moves an equation's level by default. A `Number` is a double for one agent, an
// array for a batch, or a term for an equation that is compiled.
namespace needsim::detail {

inline bool is_zero(double number) { return number == 0; }
inline bool is_zero(const Eigen::ArrayXd& numbers) { return (numbers == 0).all(); }

/// An equation's raw level, and the range that is mapped onto 100..0.
template <class Number>
struct Gauge {
  Number raw;
  Number min;
  Number max;

  Number level() const { return equation_level(raw, min, max); }
};

/// Throws SimulationError unless all three are finite and the max is above the min.
Gauge<double> read_gauge(const DriveTypeEquation& equation, const Agent& agent);

/// How far the raw level moves: the sum of `raw_change(one)` over an action's `output_changes`.
template <class Number, class OutputChanges, class RawChange>
Number total_raw_change(const Number& zero, const OutputChanges& output_changes,
                        const RawChange& raw_change) {
  Number sum = zero;
  for (const auto& one : output_changes) {
    const Number part = raw_change(one);
    if (!is_zero(part)) sum = is_zero(sum) ? part : Number(sum + part);
  }
  return sum;
}

/// How far that moves the level. `gauge()` is called only if the raw level moves.
template <class Number, class ReadGauge>
Number default_level_change(const Number& raw_change, const ReadGauge& gauge) {
  if (is_zero(raw_change)) return raw_change;
  const auto [raw, min, max] = gauge();
  return equation_level_change(raw, raw_change, min, max);
}

}  // namespace needsim::detail
