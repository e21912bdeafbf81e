#include "lower/query.hpp"

#include <algorithm>

#include "vm/aggregates.hpp"

namespace needsim::detail {

Query::Query(const std::vector<Term>& terms) : outputs(terms.size()) {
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
