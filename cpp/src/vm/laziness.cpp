// How the Assembler leaves costly work undone for those who do not need it.

#include <functional>
#include <map>
#include <set>

#include "base/stack.hpp"
#include "graph/term.hpp"
#include "vm/assembler.hpp"

namespace needsim::detail {
namespace {

/// For whom an operand can matter, among those who need the operation.
Term need_of_operand(Term term, std::size_t position) {
  const Term always = term.graph->constant(1);
  const auto is_plain = [](Term condition) { return !condition->costly && !condition->range.nan; };
  if (term->op == Op::kSelect && position > 0 && is_plain(term.operand(0))) {
    return position == 1 ? truth(term.operand(0)) : negation(term.operand(0));
  }
  if ((term->op != Op::kMin && term->op != Op::kMax) || !term->boolean || term->range.nan) {
    return always;
  }
  // It is `and` or `or`.
  const Term other = term.operand(1 - position);
  if (!is_plain(other)) return always;
  return term->op == Op::kMin ? other : negation(other);
}

}  // namespace

void Assembler::call_where_needed(const std::vector<std::pair<Term, Term>>& terms_and_needs) {
  // From the last node back, so that each comes after all that read it.
  std::map<NodeId, Term, std::greater<>> needs;
  const auto add = [&](Term term, Term need) {
    const auto [entry, added] = needs.try_emplace(term.id, need);
    if (added || entry->second.id == need.id) return;
    // In a large formula the conditions could cost more than they save.
    constexpr int kDeepestNeed = 12;
    const Term joined = either(entry->second, need);
    entry->second = joined->depth > kDeepestNeed ? term.graph->constant(1) : joined;
  };
  for (const auto& [term, need] : terms_and_needs) {
    if (term->costly) add(term, need);
  }
  for (const auto& [id, need] : needs) {
    const Term term{need.graph, id};
    if (term->op == Op::kCall && !need.is_constant()) needs_[id] = word_from_lanes(need);
    for (std::size_t position = 0; position < 3; ++position) {
      if (term->operands.at(position) == kNoNode || !term.operand(position)->costly) continue;
      add(term.operand(position), both(need, need_of_operand(term, position)));
    }
  }
}

Term Assembler::freeze_state(Term term, std::unordered_map<NodeId, Term>& frozen,
                             const std::set<NodeId>& late) {
  if (const auto found = frozen.find(term.id); found != frozen.end()) return found->second;
  if ((term->varies & kByState) == 0 && !term->draws) {
    inputs_ |= inputs_of(term);
    return term;
  }
  Graph& graph = *term.graph;
  if (late.contains(term.id) && (term->kind == Node::Kind::kColumn || is_kept_distance(term)))
    return term;
  if (!term->draws && !late.contains(term.id)) {
    const int column = layout_.new_work_column();
    assign(column, term);
    return frozen[term.id] = graph.column(column, term->range, kByState);
  }
  std::array<Term, 3> operands;
  for (std::size_t position = 0; position < 3; ++position) {
    if (term->operands.at(position) == kNoNode) continue;
    operands.at(position) =
        with_enough_stack([&] { return freeze_state(term.operand(position), frozen, late); });
  }
  return frozen[term.id] =
             graph.operation(term->op, operands[0], operands[1], operands[2], term->function);
}

void Assembler::output_reading_late(Term term, Slot& slot, Term column) {
  const Graph& graph = *term.graph;
  // From the last node back, and then forward, so that each comes after its operands.
  std::set<NodeId, std::greater<>> nodes = {term.id};
  for (const NodeId id : nodes) {
    if (graph[id].kind != Node::Kind::kOperation) continue;
    for (const NodeId operand : graph[id].operands) {
      if (operand != kNoNode) nodes.insert(operand);
    }
  }
  std::set<NodeId> late = {column.id};
  for (auto id = nodes.rbegin(); id != nodes.rend(); ++id) {
    const auto is_late = [&](NodeId operand) { return late.contains(operand); };
    if (graph[*id].kind == Node::Kind::kOperation &&
        std::ranges::any_of(graph[*id].operands, is_late)) {
      late.insert(*id);
    }
  }
  if (!late.contains(term.id)) return output(term, slot, Lifetime::kOnDemand);
  layout_.may_fault = layout_.may_fault || !term->range.finite();
  output_on_demand(term, slot, late);
}

void Assembler::output_on_demand(Term term, Slot& slot, const std::set<NodeId>& late) {
  std::unordered_map<NodeId, Term> frozen;
  const auto program = std::make_shared<Program>();
  Assembler aside(layout_, Mode::kHoist);
  aside.output(freeze_state(term, frozen, late), slot, Lifetime::kBrief);
  aside.cut(*program);
  aside.finish();
  program->runner = kernel().run_sparse;
  slot.node = term.id;
  slot.on_demand = program;
}

}  // namespace needsim::detail
