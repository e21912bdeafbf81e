#include "state/arrange.hpp"

#include <algorithm>

#include "state/levels.hpp"

namespace needsim::detail {
namespace {

void copy_positions(const Scenario& scenario, const StoredState& state, Span span, const Tile& to,
                    int lane) {
  const Catalog& catalog = scenario.catalog();
  for (int count = 0; span.count > 0; span = {span.first + count, span.count - count}) {
    const auto [tile, first] = state.store->locate(span.first);
    if (state.in_mid_step()) anchor(catalog, *tile);
    count = static_cast<int>(std::min<std::int64_t>(span.count, tile->lanes - first));
    to.copy_lanes(catalog, *tile, first, std::exchange(lane, lane + count), count,
                  state.in_mid_step());
  }
}

}  // namespace

std::shared_ptr<Store> copy_into_tiles(const Scenario& scenario, const StoredState& state,
                                       Tiling tiling) {
  auto made = std::make_shared<Store>(scenario, tiling, state.in_mid_step());
  for (const Tile& tile : made->tiles())
    copy_positions(scenario, state, {tile.first, tile.lanes}, tile, 0);
  return made;
}

std::unique_ptr<Store> copy_units(const Scenario& scenario, const StoredState& state,
                                  std::span<const Span> units) {
  std::int64_t lanes = 0;
  for (const Span& unit : units) lanes += unit.count;
  auto made =
      std::make_unique<Store>(scenario, std::vector<std::int64_t>{0, lanes}, state.in_mid_step());
  for (int lane = 0; const Span& unit : units) {
    copy_positions(scenario, state, unit, made->tiles()[0], lane);
    lane += static_cast<int>(unit.count);
  }
  return made;
}

}  // namespace needsim::detail
