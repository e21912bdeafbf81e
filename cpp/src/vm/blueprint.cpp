#include "vm/blueprint.hpp"

#include <utility>

#include "vm/aggregates.hpp"

namespace needsim::detail {

Blueprint::Blueprint(Graph& nodes, Layout finished)
    : graph(&nodes),
      layout(std::move(finished)),
      aggregates(compile_aggregates(nodes, layout, Assembler::Mode::kHoist)),
      writes_per_action(static_cast<int>(layout.by_action.size())) {
  const auto assemble = [&](const std::map<NodeId, int>& list, Assembler::Mode mode,
                            Program& program) {
    Assembler assembler(layout, mode);
    for (const auto& [node, column] : list) assembler.assign(column, {&nodes, node});
    assembler.cut(program);
    assembler.finish();
  };
  assemble(layout.traits, Assembler::Mode::kInline, traits);
  assemble(layout.times, Assembler::Mode::kMoments, times);

  std::size_t position = 0;
  for (const auto& [node, column] : layout.by_action) {
    const std::vector<NodeId>& table = nodes.by_action_table(nodes[node].index);
    on_action.resize(table.size() * layout.by_action.size());
    for (std::size_t action = 0; action < table.size(); ++action) {
      const Node& trait = nodes[table[action]];
      const int from = trait.kind == Node::Kind::kConstant ? -1
                       : trait.kind == Node::Kind::kColumn ? trait.index
                                                           : layout.traits.at(table[action]);
      on_action[(action * layout.by_action.size()) + position] = {
          column_offset(column), column_offset(from), trait.number};
    }
    ++position;
  }
}

}  // namespace needsim::detail
