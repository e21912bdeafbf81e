#include "vm/aggregates.hpp"

#include <algorithm>

namespace needsim::detail {

std::vector<AggregateCode> compile_aggregates(Graph& graph, Layout& layout, Assembler::Mode mode) {
  std::vector<AggregateCode> all;
  // From the last back, since compiling one lists the earlier ones that are inside it.
  for (auto next = layout.aggregates.end(); next != layout.aggregates.begin();) {
    const Term term{&graph, *--next};
    AggregateCode& code =
        all.emplace_back(term->aggregation, aggregate_column(term->index), term->aggregates);
    Assembler assembler(layout, mode);
    assembler.assign(code.column + 1, term.operand(0), Space::kAggregates);
    assembler.cut(code.operand);
    assembler.finish();
  }
  std::ranges::reverse(all);
  return all;
}

}  // namespace needsim::detail
