#include "graph/calculus.hpp"

#include <map>
#include <utility>

#include "base/stack.hpp"
#include "graph/term.hpp"

namespace needsim::detail {
namespace {

/// A node comes after all that it reads.
bool may_read(Term term, Term variable) {
  return term.id > variable.id && term->kind == Node::Kind::kOperation &&
         (term->varies & kByState) != 0;
}

bool is_switch(Term term) {
  if (term->op == Op::kCall) return term->function->has_steps();
  return facts(term->op).compares || term->op == Op::kFloor;
}

class Substitution {
 public:
  enum class Within : std::uint8_t { kNothing, kSwitch, kGuard };

  Substitution(Term variable, Term in_switches, Term elsewhere)
      : variable_(variable), in_switches_(in_switches), elsewhere_(elsewhere) {}

  Term of(Term term, Within within) {
    if (term.id == variable_.id) return within == Within::kSwitch ? in_switches_ : elsewhere_;
    if (!may_read(term, variable_)) return term;
    if (const auto found = done_.find({term.id, within}); found != done_.end())
      return found->second;
    std::array<Term, 3> operands;
    for (std::size_t position = 0; position < 3; ++position) {
      if (term->operands.at(position) == kNoNode) continue;
      const Within inner = within == Within::kNothing ? around(term, position) : within;
      operands.at(position) = with_enough_stack([&] { return of(term.operand(position), inner); });
    }
    return done_[{term.id, within}] = with_operands(term, operands);
  }

 private:
  /// The test of a field's rule is no switch, as it must see the value that it guards.
  static Within around(Term term, std::size_t position) {
    if (term->op == Op::kSelect && position == 0)
      return term.graph->requirement_of(term.id) != nullptr ? Within::kGuard : Within::kSwitch;
    return is_switch(term) ? Within::kSwitch : Within::kNothing;
  }

  Term variable_;
  Term in_switches_;
  Term elsewhere_;
  std::map<std::pair<NodeId, Within>, Term> done_;
};

class Differentiation {
 public:
  explicit Differentiation(Term variable) : graph_(*variable.graph), variable_(variable) {}

  Term of(Term term) {
    if (term.id == variable_.id) return graph_.constant(1);
    if (!may_read(term, variable_) || is_switch(term)) return graph_.constant(0);
    if (const auto found = done_.find(term.id); found != done_.end()) return found->second;
    std::array<Term, 3> slopes;
    for (std::size_t position = 0; position < 3; ++position) {
      slopes.at(position) = term->operands.at(position) == kNoNode
                                ? graph_.constant(0)
                                : with_enough_stack([&] { return of(term.operand(position)); });
    }
    const bool is_flat = slopes[0].is(0) && slopes[1].is(0) && slopes[2].is(0);
    return done_[term.id] = is_flat ? slopes[0] : by_chain_rule(term, slopes);
  }

 private:
  Term by_chain_rule(Term term, const std::array<Term, 3>& slopes) {
    const auto [da, db, dc] = slopes;
    const Term a = term.operand(0);
    const Term b = term.operand(1);
    switch (term->op) {
      case Op::kNegate:
        return -da;
      case Op::kAbs:
        return one_of(da, -da);
      case Op::kSqrt:
        return da / (2 * term);
      case Op::kSquare:
        return 2 * a * da;
      case Op::kExp:
        return term * da;
      case Op::kAdd:
        return da + db;
      case Op::kSubtract:
        return da - db;
      case Op::kMultiply:
        return times(da, b) + times(db, a);
      case Op::kDivide:
        return (da - times(db, term)) / b;
      case Op::kMin:
      case Op::kMax:
        return one_of(da, db);
      case Op::kClamp:
        return one_of(da, one_of(db, dc));
      case Op::kTaint:
        return da;
      case Op::kSelect:
        return select(a, db, dc);
      case Op::kCall:
        return db.is(0) ? slope_of_call(term) * da : within(kInfinity);
      default:
        return within(kInfinity);
    }
  }

  Term slope_of_call(Term term) {
    const LaneFunction* const function = term->function;
    const Term a = term.operand(0);
    if (function == &library::log()) return 1.0 / a;
    if (function == &library::power()) return term.operand(1) * power(a, term.operand(1) - 1);
    const bool is_wave = function == &library::sin() || function == &library::cos();
    return within(is_wave ? 1 : function->steepest());
  }

  static Term times(Term slope, Term factor) { return slope.is(0) ? slope : slope * factor; }
  /// These two stand only for their ranges.
  Term one_of(Term a, Term b) { return graph_.operation(Op::kSelect, variable_, a, b); }
  Term within(double most) { return one_of(graph_.constant(-most), graph_.constant(most)); }

  Graph& graph_;
  Term variable_;
  std::map<NodeId, Term> done_;
};

}  // namespace

Term with_operands(Term term, const std::array<Term, 3>& operands) {
  Graph& graph = *term.graph;
  const Term made =
      graph.operation(term->op, operands[0], operands[1], operands[2], term->function);
  if (made.id == term.id) return made;
  if (const std::string* path = graph.path_of(term.id)) graph.note_path(made.id, *path);
  if (const Requirement* rule = graph.requirement_of(term.id))
    graph.note_requirement(made.id, {rule->path, rule->rule, operands[1].id});
  return made;
}

Term substitute(Term term, Term variable, Term in_switches, Term elsewhere) {
  return Substitution(variable, in_switches, elsewhere).of(term, Substitution::Within::kNothing);
}

Term derivative(Term term, Term variable) { return Differentiation(variable).of(term); }

}  // namespace needsim::detail
