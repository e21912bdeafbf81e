#include "lower/query.hpp"

#include <algorithm>
#include <unordered_set>

#include "vm/aggregates.hpp"

namespace needsim::detail {
namespace {

std::optional<std::vector<int>> plain_columns(std::vector<Term> unseen) {
  std::vector<int> columns;
  std::unordered_set<NodeId> seen;
  while (!unseen.empty()) {
    const Term term = unseen.back();
    unseen.pop_back();
    if (term.id == kNoNode || !seen.insert(term.id).second) continue;
    if (term->kind == Node::Kind::kByAction || term->kind == Node::Kind::kAggregate)
      return std::nullopt;
    if (term->kind == Node::Kind::kColumn) columns.push_back(term->index);
    for (const NodeId operand : term->operands) unseen.push_back({term.graph, operand});
  }
  return columns;
}

}  // namespace

Query::Query(const std::vector<Term>& terms)
    : outputs(terms.size()), columns(plain_columns(terms)) {
  Layout layout;
  Assembler assembler(layout, Assembler::Mode::kInline);
  for (std::size_t index = 0; index < terms.size(); ++index) {
    graph = terms[index].graph;
    assembler.output(terms[index], outputs[index], Assembler::Lifetime::kBrief);
  }
  assembler.cut(program);
  assembler.finish();
  if (layout.aggregates.empty()) return;
  aggregates = compile_aggregates(*terms[0].graph, layout, Assembler::Mode::kInline);
  for (const AggregateCode& aggregate : aggregates) {
    reach = std::max(reach, reach_of(aggregate.aggregation));
    program.inputs |= aggregate.operand.inputs;
  }
  program.inputs &= kFromEquations;
}

void run_with_scratch(const Program& program, Frame& frame, Columns& scratch, int lanes) {
  scratch.resize(std::max(scratch.size(), columns_size(program.scratch)));
  frame.spaces[static_cast<int>(Space::kScratch)] = scratch.data();
  program.run(frame, lanes);
}

}  // namespace needsim::detail
