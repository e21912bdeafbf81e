#include "graph/analysis.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_set>

namespace needsim::detail {
namespace {

bool is_comparison(const Node& node) {
  return node.kind == Node::Kind::kOperation && facts(node.op).compares;
}

/// For each node that is compared with numbers, those numbers.
std::map<NodeId, std::set<double>> thresholds(const Graph& graph,
                                              const std::vector<NodeId>& nodes) {
  std::map<NodeId, std::set<double>> found;
  const auto is_number = [&](NodeId id) { return graph[id].kind == Node::Kind::kConstant; };
  for (const NodeId id : nodes) {
    if (!is_comparison(graph[id])) continue;
    for (const NodeId variable : graph[id].operands) {
      for (const NodeId number : graph[id].operands) {
        if (variable != kNoNode && number != kNoNode && !is_number(variable) && is_number(number) &&
            std::isfinite(graph[number].number)) {
          found[variable].insert(graph[number].number);
        }
      }
    }
  }
  return found;
}

}  // namespace

std::vector<NodeId> nodes_of(Term term) {
  std::vector<NodeId> nodes = {term.id};
  std::unordered_set<NodeId> seen = {term.id, kNoNode};
  for (std::size_t next = 0; next < nodes.size(); ++next) {
    const NodeId id = nodes[next];
    const Requirement* guard = term.graph->requirement_of(id);
    for (const NodeId operand : guard != nullptr ? std::array{guard->checked, kNoNode, kNoNode}
                                                 : (*term.graph)[id].operands) {
      if (seen.insert(operand).second) nodes.push_back(operand);
    }
  }
  std::ranges::sort(nodes);
  return nodes;
}

std::vector<NodeId> draws_in(Term term) {
  std::vector<NodeId> nodes = term->draws ? nodes_of(term) : std::vector<NodeId>();
  std::erase_if(nodes, [&](NodeId id) {
    const Node& node = (*term.graph)[id];
    return !node.draws || node.function == nullptr || !node.function->is_draw();
  });
  return nodes;
}

Range range_assuming(const Graph& graph, const std::vector<NodeId>& nodes, NodeId variable,
                     const Range& assumed) {
  std::vector<Range> narrowed;
  narrowed.reserve(nodes.size());
  const auto range = [&](NodeId id) {
    if (id == kNoNode) return Range{};
    const auto found = std::ranges::lower_bound(nodes, id);
    return *found == id ? narrowed[found - nodes.begin()] : graph[id].range;
  };
  for (const NodeId id : nodes) {
    const Node& node = graph[id];
    const auto [a, b, c] = node.operands;
    narrowed.push_back(id == variable                                         ? assumed
                       : id < variable || node.kind != Node::Kind::kOperation ? node.range
                       : node.function != nullptr
                           ? node.function->range(range(a), range(b))
                           : range_of(node.op, range(a), range(b), range(c)));
  }
  return narrowed.back();
}

bool jumps_with(Term term, Term variable) {
  std::unordered_set<NodeId> dependent = {variable.id};
  for (const NodeId id : nodes_of(term)) {
    const Node& node = (*term.graph)[id];
    if (std::ranges::none_of(node.operands, [&](NodeId of) { return dependent.contains(of); })) {
      continue;
    }
    if (is_comparison(node) || node.op == Op::kFloor) return true;
    dependent.insert(id);
  }
  return false;
}

bool rules_out(Term premise, Term condition) {
  if (premise->op < Op::kLess || premise->op > Op::kGreaterEqual) return false;
  const Term compared = premise.operand(0);
  const Term bound = premise.operand(1);
  if (!bound.is_constant() || compared->range.nan || condition->range.nan) return false;
  const Range assumed = premise->op >= Op::kGreater
                            ? Range::between(bound->number, compared->range.high)
                            : Range::between(compared->range.low, bound->number);
  const Range range = range_assuming(*condition.graph, nodes_of(condition), compared.id, assumed);
  return !range.nan && range.low == 0 && range.high == 0;
}

bool never_holds(Term condition) {
  const auto is_zero = [](const Range& range) { return range.low == 0 && range.high == 0; };
  if (is_zero(condition->range)) return true;
  const Graph& graph = *condition.graph;
  const std::vector<NodeId> nodes = nodes_of(condition);
  // The work is the nodes times the cases, and a huge condition is not worth the square.
  constexpr std::size_t kMostNodes = 300;
  if (nodes.size() > kMostNodes) return false;
  return std::ranges::any_of(thresholds(graph, nodes), [&](const auto& compared) {
    const Range& whole = graph[compared.first].range;
    const auto fails_within = [&](double low, double high) {
      const Range part = Range::between(std::max(low, whole.low), std::min(high, whole.high));
      return part.low > part.high || is_zero(range_assuming(graph, nodes, compared.first, part));
    };
    double low = -kInfinity;
    for (const double at : compared.second) {
      if (!fails_within(low, std::nextafter(at, -kInfinity)) || !fails_within(at, at)) return false;
      low = std::nextafter(at, kInfinity);
    }
    return fails_within(low, kInfinity);
  });
}

}  // namespace needsim::detail
