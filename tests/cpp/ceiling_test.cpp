#include "graph/ceiling.hpp"

#include <functional>
#include <random>

#include "graph/functions.hpp"
#include "graph/term.hpp"
#include "models.hpp"

namespace needsim::test {
namespace {

using detail::Term;

/// The term's value, folded by the kernel, when its columns are these numbers.
double value_at(Term term, const std::vector<double>& columns) {
  const std::function<Term(Term)> fold = [&](Term part) {
    if (part->kind == detail::Node::Kind::kColumn)
      return part.graph->constant(columns[part->index]);
    if (part->kind != detail::Node::Kind::kOperation) return part;
    std::array<Term, 3> operands;
    for (std::size_t at = 0; at < 3; ++at) {
      if (part->operands.at(at) != detail::kNoNode) operands.at(at) = fold(part.operand(at));
    }
    return part.graph->operation(part->op, operands[0], operands[1], operands[2], part->function);
  };
  return fold(term)->number;
}

class Ceiling : public ::testing::Test {
 protected:
  /// The most by which the ceiling is above the term, having checked that it is never below.
  static double widest_gap(Term term) {
    const Term ceiling = ceiling_of(term);
    EXPECT_TRUE(term->costly && !ceiling->costly);
    std::mt19937 random(term.id);
    std::uniform_real_distribution<double> unit;
    double widest = 0;
    for (int step = 0; step <= 300; ++step) {
      const std::vector columns = {step / 300.0, unit(random), unit(random)};
      const double gap = value_at(ceiling, columns) - value_at(term, columns);
      EXPECT_GE(gap, 0) << "at " << columns[0];
      widest = std::max(widest, gap);
    }
    return widest;
  }
  Term raised(Term base, double exponent) { return power(base, graph.constant(exponent)); }
  Term exponential(Term a) { return graph.operation(detail::Op::kExp, a); }

  detail::Graph graph;
  Term x = graph.column(0, detail::Range::between(0, 1), detail::kByState);
  Term y = graph.column(1, detail::Range::between(0, 1), detail::kByState);
  Term trait = graph.column(2, detail::Range::between(0, 1), detail::kByAgent);
};

TEST_F(Ceiling, LiesCloseAboveASmoothCurve) {
  EXPECT_LT(widest_gap(raised(1.0 - x, 1.93)), 0.03);
  EXPECT_LT(widest_gap(trait * raised(x, 3.3)), 0.03);
  EXPECT_LT(widest_gap(1.0 / (exponential(8 * (0.6 - x)) + 1)), 0.03);
  EXPECT_LT(widest_gap(raised(x, 1.7) + raised(y, 2.2)), 0.06);
}

TEST_F(Ceiling, IsNeverBelowARoughOne) {
  widest_gap(raised(x, 0.1));
  widest_gap(power(x, trait + 1) + exponential(x * y));
  widest_gap(call(detail::library::sin(), 40 * x));
  widest_gap(call(detail::library::cos(), x + trait) - raised(y, 1.3));
  widest_gap(modulo(7 * x, graph.constant(0.9)));
  widest_gap(power(x, trait + 1) * (y - 0.5));
  widest_gap(select(compare(detail::Op::kLess, raised(x, 1.1), 0.3), y, -exponential(x)));
  widest_gap(exponential(-1e6 * (x - 0.5) * (x - 0.5)));
}

}  // namespace
}  // namespace needsim::test
