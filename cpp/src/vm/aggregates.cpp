#include "vm/aggregates.hpp"

#include <algorithm>

namespace needsim::detail {

std::vector<AggregateCode> compile_aggregates(Graph& graph, Layout& layout, Assembler::Mode mode) {
  std::vector<AggregateCode> all;
  // From the last back, since compiling one lists the earlier ones that are inside it.
  for (auto next = layout.aggregates.end(); next != layout.aggregates.begin();) {
    const Term term{&graph, *--next};
    AggregateCode& code = all.emplace_back(term->aggregation, term->index, term->aggregates);
    if (term->operands[1] != kNoNode) code.members = term.operand(1)->index;
    Assembler assembler(layout, mode);
    const Term own = term.operand(0);
    if (mode == Assembler::Mode::kHoist && code.aggregation == Aggregation::kTotal &&
        code.members == kAliveColumn && own->boolean && !own->range.nan) {
      code.counts_word = assembler.flag(own).word;
      code.counted_word = layout.words++;
    } else {
      assembler.assign(0, own, Space::kOutput);
    }
    assembler.cut(code.operand);
    assembler.finish();
  }
  std::ranges::reverse(all);
  return all;
}

}  // namespace needsim::detail
