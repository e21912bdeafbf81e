#include "lower/loops.hpp"

#include <algorithm>
#include <vector>

#include "graph/analysis.hpp"
#include "graph/calculus.hpp"
#include "graph/term.hpp"
#include "lower/pulls.hpp"

namespace needsim::detail {
namespace {

/// The test grows with the square of this.
constexpr std::size_t kMostPartners = 8;

bool follows(Term term, Term variable) { return !derivative(term, variable).is(0); }

/// What `term` gains as `variable` goes to `moved`.
Term gain(Term term, Term variable, Term moved) {
  return substitute(term, variable, variable, moved) - term;
}

/// `value`, or 0 where that level stands still.
Term if_moving(const Flow& flow, Term value) {
  return select(moves(flow.level, flow.half), value, value.graph->constant(0));
}

/// What one rate gains as a level moves for half a step, as a share of that level's rate.
Term response(const Flow& of, const Flow& to) {
  return if_moving(to, gain(of.rate, to.level, to.half) / to.rate);
}

/// Whether the ranges leave open that those partners stop `own`.
bool may_stop(const Flow& own, const std::vector<const Flow*>& partners, double half_hours) {
  const auto least_left = [&](const Flow& flow) {
    return 1 + (half_hours * std::min(derivative(flow.rate, flow.level)->range.low, 0.0));
  };
  const auto steepest = [&](const Flow& of, const Flow& by) {
    const Range range = derivative(of.rate, by.level)->range;
    return half_hours * std::max(-range.low, range.high);
  };
  double left = least_left(own);
  for (const Flow* other : partners) {
    left -= steepest(own, *other) * steepest(*other, own) / std::max(least_left(*other), 0.0);
  }
  return !partners.empty() && !(left > kStopped);
}

}  // namespace

Term is_loop_too_quick(const Flow& own, const std::map<NodeId, Flow>& flows, double step_hours) {
  Graph& graph = *own.rate.graph;
  std::vector<Term> totals;
  std::vector<const Flow*> partners;
  for (const NodeId id : nodes_of(own.rate)) {
    const Term read{&graph, id};
    if (read->kind == Node::Kind::kAggregate) {
      const bool is_total = read->aggregation == Aggregation::kTotal ||
                            read->aggregation == Aggregation::kNetworkTotal;
      if (is_total && follows(read.operand(0), own.level) && follows(own.rate, read))
        totals.push_back(read);
    } else if (id != own.level.id && flows.contains(id) && partners.size() < kMostPartners &&
               follows(own.rate, read) && follows(flows.at(id).rate, own.level)) {
      partners.push_back(&flows.at(id));
    }
  }
  if (totals.empty() && !may_stop(own, partners, step_hours / 2)) return graph.constant(0);

  // The share of the rate that is left after half a step, as if everybody's level moved as far.
  const Term move = own.half - own.level;
  Term left = response(own, own) + 1;
  for (const Term total : totals) {
    const Term part = if_moving(own, gain(total.operand(0), own.level, own.half) / move);
    const Term moved = total + graph.aggregate(total->aggregation, part) * move;
    left = left + if_moving(own, gain(own.rate, total, moved) / own.rate);
  }
  // For linear rates, it reaches 0 just where a pair's quicker mode stops.
  for (const Flow* other : partners) {
    const Term around = size_of(response(own, *other) * response(*other, own));
    const Term others_left = response(*other, *other) + 1;
    left = left - select(exceeds(others_left, graph.constant(kStopped)), around / others_left,
                         graph.constant(0));
  }
  return stalls(left, move, own.width);
}

}  // namespace needsim::detail
