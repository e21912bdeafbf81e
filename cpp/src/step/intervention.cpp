#include "step/intervention.hpp"

#include <algorithm>
#include <functional>

#include "state/levels.hpp"

namespace needsim::detail {

std::vector<LaneMask> who_does_what(Workspace& work) {
  std::vector<LaneMask> masks;
  masks.reserve(2 * (work.code.actions.size() + 1));
  for (const Block& block : work.blocks()) {
    if (!block.is_shown) continue;
    masks.push_back(block.flag("living"));
    masks.insert(masks.end(), block.doing, block.doing + work.catalog.action_count());
  }
  return masks;
}

void redraw_lines(Workspace& work, double hours, std::span<const LaneMask> before) {
  const Levels levels(work.scenario, work.tile(), hours);
  const int stores = work.catalog.store_count();
  std::vector<LaneMask> lanes(work.blocks().size() * stores);
  auto earlier = before.begin();
  for (const Block& block : work.blocks()) {
    if (!block.is_shown) continue;
    levels.keep_changes(block.index());
    LaneMask* const of_store = &lanes[static_cast<std::size_t>(block.index()) * stores];
    std::fill_n(of_store, work.catalog.first_stock, *earlier++ & ~block.flag("living"));
    for (const LaneMask* doing = block.doing; const ActionCode& action : work.code.actions) {
      const LaneMask changed = (*earlier++ ^ *doing) | (*doing & block.set_out);
      ++doing;
      for (const auto& [store, is_named] : action.rated_stores)
        of_store[store] |= changed & block.words[is_named.word];
    }
  }
  take_present_rates(work, hours, lanes);
}

void take_present_rates(Workspace& work, double hours, std::span<const LaneMask> lanes) {
  if (std::ranges::none_of(lanes, std::identity{})) return;
  const Levels levels(work.scenario, work.tile(), hours);
  const StepCode& code = work.code;
  const std::size_t stores = code.present_rates.size();
  const auto take_rates = [&](Block& block) {
    const auto of_store = lanes.subspan(block.index() * stores, stores);
    if (!block.is_shown || std::ranges::none_of(of_store, std::identity{})) return;
    work.run(code.present, block);
    for (int store = 0; store < std::ssize(of_store); ++store) {
      const Level& level = work.catalog.stored(store);
      for_each_lane(of_store[store], [&](int index) {
        const Lane lane{block, index};
        levels.set(store, lane.in_tile(), lane.at(store_column(store)));
        levels.slope(store, lane.in_tile()) =
            level.is_stock() || lane.is("living")
                ? work.read_finite(code.present_rates[store], lane,
                                   [&] { return "the rate of " + level.name; })
                : 0;
      });
    }
  };
  over_blocks(work, Stage{code.present.inputs, work.moment(), take_rates});
}

}  // namespace needsim::detail
