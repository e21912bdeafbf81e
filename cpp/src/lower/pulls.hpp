#pragma once

#include <array>
#include <functional>

#include "graph/graph.hpp"

// A *pull* is a rate that fades as its own level moves, as `5 * (0.5 - fun)` does. If it would come
// to rest within half a step, the midpoint rule stalls or runs away.
namespace needsim::detail {

/// A rate has stopped if less than this share of it is left.
inline constexpr double kStopped = 1e-9;

/// These two are bare: a comparison fails for NaN, which is a fault of its own.
inline Term exceeds(Term a, Term b) { return a.graph->operation(Op::kGreater, a, b); }
inline Term size_of(Term a) { return a.graph->operation(Op::kAbs, a); }

/// Where a level goes to `half` by more than rounding.
Term moves(Term level, Term half);
/// Where no share of a rate is `left` after a `move` that matters in a range of that width.
Term stalls(Term left, Term move, double width);

/// A level's net rate at a step's start, and the stored level.
struct Pull {
  /// Whether the ranges leave open that it is too quick for the midpoint rule.
  bool may_be_quick() const;
  /// Where it is too quick, but linear in the level and otherwise of traits, so that it has an
  /// exact solution.
  Term is_solved() const;
  /// Where it `is_solved`, its mean over those game hours as a share of the rate now; elsewhere 1.
  Term share_over(Term hours) const;
  /// Where it `is_solved`, the rate that takes the level in half a step to its mean over the whole
  /// step, so that those who read it get just what it loses. Elsewhere the rate as it is.
  Term to_mean_level() const;
  /// Where it is too quick and has no such solution. `half` gives where a rate takes the level in
  /// half a step, and `width` is the size of the level's range.
  Term is_too_quick(const std::function<Term(Term)>& half, double width) const;

  Term rate;
  /// The same with what a step holds still following the level, as it does from step to step: mood
  /// and equation drives; and then means too, as if all were like this agent.
  std::array<Term, 2> with_feedback;
  Term level;
  double step_hours = 0;
};

}  // namespace needsim::detail
