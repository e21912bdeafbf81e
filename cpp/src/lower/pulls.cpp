#include "lower/pulls.hpp"

#include <algorithm>
#include <optional>

#include "graph/calculus.hpp"
#include "graph/term.hpp"

namespace needsim::detail {
namespace {

/// A rate that only stops, as `sqrt(fun)` does at 0 whatever the step, may leave its level short by
/// this share of its range.
constexpr double kMostShortfall = 1e-3;

/// The k of `k * (rest - level)` that stops it in half a step.
double quickest(const Pull& pull) { return 2 * (1 - kStopped) / pull.step_hours; }

/// The k, if the rate has that form and both numbers are traits.
std::optional<Term> strength(const Pull& pull) {
  const Term zero = pull.rate.graph->constant(0);
  const Term slope = derivative(pull.rate, pull.level);
  if (!slope.is_trait() || !substitute(pull.rate, pull.level, zero, zero).is_trait()) return {};
  return -slope;
}

bool may_stop(const Pull& pull, Term rate) {
  return -derivative(rate, pull.level)->range.low >= quickest(pull);
}

/// Where moving the level to `half` reverses the rate, or stops it.
Term stops(Term rate, Term level, Term half, double width) {
  const Term left = substitute(rate, level, level, half) / rate;
  const Term reverses = both(exceeds(rate.graph->constant(-kStopped), left), moves(level, half));
  return either(reverses, stalls(left, half - level, width));
}

}  // namespace

Term moves(Term level, Term half) {
  return exceeds(size_of(half - level), (size_of(level) + 1) * kStopped);
}

Term stalls(Term left, Term move, double width) {
  Graph& graph = *left.graph;
  return both(exceeds(graph.constant(kStopped), left),
              exceeds(size_of(move), graph.constant(kMostShortfall * width)));
}

bool Pull::may_be_quick() const {
  return std::ranges::any_of(with_feedback, [&](Term felt) { return may_stop(*this, felt); });
}

Term Pull::is_solved() const {
  const std::optional<Term> k = strength(*this);
  return k ? rate.graph->operation(Op::kGreaterEqual, *k, rate.graph->constant(quickest(*this)))
           : rate.graph->constant(0);
}

Term Pull::share_over(Term hours) const {
  const std::optional<Term> k = strength(*this);
  Graph& graph = *rate.graph;
  if (!k) return graph.constant(1);
  const Term fading = max(*k, graph.constant(quickest(*this))) * hours;
  const Term share = (1.0 - graph.operation(Op::kExp, -fading)) / fading;
  return select(is_solved(), share, graph.constant(1));
}

Term Pull::to_mean_level() const {
  const std::optional<Term> k = strength(*this);
  if (!k) return rate;
  Graph& graph = *rate.graph;
  const Term share = (1.0 - share_over(graph.constant(step_hours))) /
                     (max(*k, graph.constant(quickest(*this))) * (step_hours / 2));
  return rate * select(is_solved(), share, graph.constant(1));
}

Term Pull::is_too_quick(const std::function<Term(Term)>& half, double width) const {
  Term found = rate.graph->constant(0);
  if (strength(*this)) return found;
  for (const Term felt : with_feedback) {
    if (may_stop(*this, felt)) found = either(found, stops(felt, level, half(felt), width));
  }
  return found;
}

}  // namespace needsim::detail
