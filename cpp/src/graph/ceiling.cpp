#include "graph/ceiling.hpp"

#include <algorithm>
#include <numbers>
#include <optional>
#include <unordered_map>

#include "base/stack.hpp"
#include "graph/analysis.hpp"
#include "graph/term.hpp"

namespace needsim::detail {
namespace {

/// Coefficients, from the constant up.
using Polynomial = std::vector<double>;

/// The most that a function is on each of the equal pieces of its variable's range.
class Staircase {
 public:
  Staircase(const std::vector<NodeId>& nodes, Term variable) : domain_(variable->range) {
    for (int piece = 0; piece < kPieces; ++piece) {
      const Range within = Range::between(edge(piece), edge(piece + 1));
      tops_.at(piece) = range_assuming(*variable.graph, nodes, variable.id, within).high;
    }
  }

  /// The polynomial of least degree that lies close above it, or else the closest.
  std::optional<Polynomial> cover() const {
    constexpr int kMostDegree = 7;
    const auto [lowest, highest] = std::ranges::minmax(tops_);
    std::optional<Polynomial> best;
    double least_gap = highest - lowest;
    for (int degree = 1; degree <= kMostDegree && least_gap > 0.004 * (highest - lowest);
         ++degree) {
      Polynomial tried = through_chebyshev_nodes(degree);
      const Range above = height_above(tried);
      if (!above.finite() || above.high - above.low >= least_gap) continue;
      least_gap = above.high - above.low;
      tried[0] -= above.low;
      best = tried;
    }
    return best;
  }

 private:
  static constexpr int kPieces = 256;

  double edge(int index) const {
    if (index == kPieces) return domain_.high;
    return std::min(domain_.low + ((domain_.high - domain_.low) / kPieces * index), domain_.high);
  }

  Polynomial through_chebyshev_nodes(int degree) const {
    std::vector<double> places;
    Polynomial differences;
    for (int node = 0; node <= degree; ++node) {
      const double along = (1 - std::cos(std::numbers::pi * (node + 0.5) / (degree + 1))) / 2;
      const int index = std::clamp(static_cast<int>(std::lround(along * kPieces)), 1, kPieces - 1);
      places.push_back(edge(index));
      differences.push_back(std::max(tops_.at(index - 1), tops_.at(index)));
    }
    // Newton's divided differences, and then his form multiplied out.
    for (int order = 1; order <= degree; ++order) {
      for (int at = degree; at >= order; --at) {
        differences[at] =
            (differences[at] - differences[at - 1]) / (places[at] - places[at - order]);
      }
    }
    for (int from = degree - 1; from >= 0; --from) {
      for (int at = from; at < degree; ++at) differences[at] -= places[from] * differences[at + 1];
    }
    return differences;
  }

  /// The range, over the pieces, of the least by which the polynomial is above each, as rounded.
  Range height_above(const Polynomial& polynomial) const {
    const double farthest = std::max(-domain_.low, domain_.high);
    double rounding = 0;
    for (auto next = polynomial.rbegin(); next != polynomial.rend(); ++next) {
      rounding = (rounding * farthest) + (1e-12 * std::abs(*next));
    }
    const int degree = static_cast<int>(polynomial.size()) - 1;
    Range heights = Range::between(kInfinity, -kInfinity);
    Polynomial local;
    for (int piece = 0; piece < kPieces; ++piece) {
      // About the middle of the piece, the terms after the constant bound how far it moves.
      const double radius = (edge(piece + 1) - edge(piece)) / 2;
      const double middle = edge(piece) + radius;
      local = polynomial;
      for (int from = 0; from < degree; ++from) {
        for (int at = degree - 1; at >= from; --at) local[at] += middle * local[at + 1];
      }
      double moves = 0;
      for (int at = degree; at > 0; --at) moves = (moves + std::abs(local[at])) * radius;
      const double top = tops_.at(piece);
      heights = heights.joined(
          Range::exactly(local[0] - moves - rounding - top - (1e-12 * std::abs(top))));
    }
    return heights;
  }

  Range domain_;
  std::array<double, kPieces> tops_{};
};

class CeilingMaker {
 public:
  Term of(Term term) {
    if (!term->costly) return term;
    if (const auto found = made_.find(term.id); found != made_.end()) return found->second;
    const Term ceiling = with_enough_stack([&] { return make(term); });
    return made_[term.id] = ceiling;
  }

 private:
  Term make(Term term) {
    Graph& graph = *term.graph;
    const std::vector<NodeId> nodes = nodes_of(term);
    std::vector<NodeId> of_state;
    bool reads_more = false;
    for (const NodeId id : nodes) {
      const Node& node = graph[id];
      if (node.kind == Node::Kind::kOperation || node.varies == 0) continue;
      if ((node.varies & kByState) != 0) of_state.push_back(id);
      reads_more = reads_more || (node.varies & kByState) == 0;
    }
    // Whatever else a staircase reads counts as anywhere in its range, so that is taken off first.
    if (reads_more || of_state.size() != 1) {
      if (const auto by_parts = from_operands(term)) return *by_parts;
    }
    constexpr std::size_t kMostNodes = 200;
    if (of_state.size() == 1 && graph[of_state[0]].range.finite() && nodes.size() <= kMostNodes) {
      const Term variable{&graph, of_state[0]};
      if (const auto polynomial = Staircase(nodes, variable).cover()) {
        Term sum = graph.constant(polynomial->back());
        for (auto next = polynomial->rbegin() + 1; next != polynomial->rend(); ++next) {
          sum = sum * variable + *next;
        }
        return sum;
      }
    }
    return graph.constant(term->range.high);
  }

  /// The same operation on ceilings, if it never falls as a costly operand rises.
  std::optional<Term> from_operands(Term term) {
    if (term->op == Op::kCall || term->op == Op::kExp) return std::nullopt;
    std::array<Term, 3> operands;
    for (std::size_t position = 0; position < 3; ++position) {
      if (term->operands.at(position) == kNoNode) continue;
      operands.at(position) = term.operand(position);
      if (operands.at(position)->costly && !rises_with(term, position)) return std::nullopt;
    }
    for (Term& operand : operands) {
      if (operand.id != kNoNode) operand = of(operand);
    }
    return term.graph->operation(term->op, operands[0], operands[1], operands[2]);
  }

  static bool rises_with(Term term, std::size_t position) {
    if (!term.operand(position)->range.finite()) return false;
    switch (term->op) {
      case Op::kAdd:
      case Op::kMin:
      case Op::kMax:
      case Op::kClamp:
        return true;
      case Op::kSubtract:
        return position == 0;
      case Op::kMultiply:
        return term.operand(1 - position)->range.low >= 0;
      case Op::kDivide:
        return position == 0 && term.operand(1)->range.low > 0;
      case Op::kSelect:
        return position > 0;
      default:
        return false;
    }
  }

  std::unordered_map<NodeId, Term> made_;
};

}  // namespace

Term ceiling_of(Term term) {
  const Term ceiling = CeilingMaker().of(term);
  return ceiling->range.nan ? term.graph->constant(term->range.high) : ceiling;
}

}  // namespace needsim::detail
