#include "vm/blueprint.hpp"

#include <algorithm>
#include <utility>

#include "vm/aggregates.hpp"

namespace needsim::detail {

Blueprint::Blueprint(Graph& nodes, Layout finished, const Layout& stored)
    : graph(&nodes),
      layout(std::move(finished)),
      aggregates(compile_aggregates(nodes, layout, Assembler::Mode::kHoist)) {
  Assembler of_traits(layout, Assembler::Mode::kInline);
  for (const auto& [node, column] : layout.traits) {
    if (!stored.traits.contains(node)) of_traits.assign(column, {&nodes, node});
  }
  for (const auto& [node, word] : layout.trait_conditions) {
    if (!stored.trait_conditions.contains(node)) of_traits.assign_word(word, {&nodes, node});
  }
  of_traits.cut(traits);
  of_traits.finish();
  Assembler of_times(layout, Assembler::Mode::kMoments);
  for (const auto& [node, slot] : layout.times) of_times.assign(slot, {&nodes, node});
  of_times.cut(times);
  of_times.finish();

  constexpr std::size_t kGroup = ActionColumns().size();
  action_columns.resize((layout.by_action.size() + kGroup - 1) / kGroup);
  std::size_t position = 0;
  for (const auto& [node, column] : layout.by_action) {
    const std::size_t group = position / kGroup;
    const auto fill_from_here = [&](auto& four, auto value) {
      std::fill(four.begin() + (position % kGroup), four.end(), value);
    };
    const std::vector<NodeId>& table = nodes.by_action_table(nodes[node].index);
    action_numbers.resize(table.size() * action_columns.size());
    for (std::size_t action = 0; action < table.size(); ++action) {
      const Node& trait = nodes[table[action]];
      fill_from_here(action_numbers[(action * action_columns.size()) + group], trait.number);
      if (trait.kind == Node::Kind::kConstant) continue;
      const int from =
          trait.kind == Node::Kind::kColumn ? trait.index : layout.traits.at(table[action]);
      action_traits.resize(table.size());
      action_traits[action].push_back({column_offset(column), column_offset(from)});
    }
    fill_from_here(action_columns[group], column_offset(column));
    ++position;
  }
}

}  // namespace needsim::detail
