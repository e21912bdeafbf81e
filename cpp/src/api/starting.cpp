#include "api/starting.hpp"

#include "step/intervention.hpp"
#include "step/life.hpp"
#include "step/orders.hpp"
#include "step/town.hpp"
#include "work/start.hpp"

namespace needsim::detail {
namespace {

void draw_newcomers(Worker& worker, double hours, bool founds) {
  Workspace& work = worker.work;
  const Catalog& catalog = work.catalog;
  const Population& population = *work.scenario.population;
  Tile& tile = work.tile();
  std::vector<int> lanes;
  for_each_ordered(work, [&](Lane lane) { lanes.push_back(lane.in_tile()); });
  for (const int lane : lanes) {
    tile.identify(population, {tile.first + lane, 1}, lane);
    tile.clear(catalog, population, Scope::kAgent, lane, 1);
    if (founds) tile.clear(catalog, population, Scope::kHousehold, lane, 1);
  }
  start_levels(work, founds);
  work.derive(lanes[0]);
  draw_first_venues(work);

  const Levels levels(work.scenario, tile, hours);
  std::vector<LaneMask> new_lines(hours > 0 ? tile.blocks() * catalog.store_count() : 0);
  for (int store = 0; hours > 0 && store < (founds ? catalog.store_count() : catalog.first_stock);
       ++store) {
    for (const int lane : lanes) {
      levels.set(store, lane, tile.at(store_column(store), lane));
      levels.slope(store, lane) = 0;
      new_lines[(lane / kLanes * catalog.store_count()) + store] |= bit(lane % kLanes);
    }
  }
  work.show_levels(hours);
  take_newcomers_sums(worker);
  if (work.scenario.compiled->has_life) {
    begin_new_lives(worker);
    take_newcomers_sums(worker);
  }
  take_present_rates(work, hours, new_lines);
}

}  // namespace

std::vector<std::int64_t> rows_in_all_worlds(const Population& population,
                                             std::span<const std::int64_t> agents) {
  std::vector<std::int64_t> rows;
  rows.reserve(population.worlds() * agents.size());
  for (std::int64_t world = 0; world < population.worlds(); ++world) {
    for (const std::int64_t agent : agents) rows.push_back(population.row(agent, world));
  }
  return rows;
}

void start_everybody(Worker& worker, bool begins) {
  Workspace& work = worker.work;
  for (Block& block : work.blocks()) block.ordered = block.present;
  start_levels(work, true);
  work.derive();
  if (!begins) return;
  draw_first_venues(work);
  take_sums_now(worker);
  if (!work.scenario.compiled->has_life || work.scenario.population->agents() == 0) return;
  begin_new_lives(worker);
  take_sums_now(worker);
}

void start_agents(SimulationParts& parts, std::span<const std::int64_t> rows, bool founds) {
  parts.look_at_rows(
      rows, [&](Worker& worker) { draw_newcomers(worker, parts.hours_into_step(), founds); });
  tell_of_births(parts, rows);
}

std::vector<LaneMask> start_stores(Workspace& work, double hours, std::span<const int> stores) {
  const Query& starts = work.scenario.compiled->starts;
  const Levels levels(work.scenario, work.tile(), hours);
  const std::size_t count = work.catalog.store_count();
  std::vector<LaneMask> lines(work.blocks().size() * count);
  for (const Block& block : work.blocks()) {
    if (block.ordered == 0 || stores.empty()) continue;
    const Frame frame = work.run(starts, block, block.ordered);
    for (const int store : stores) {
      lines[(block.index() * count) + store] = block.ordered;
      for_each_lane(block.ordered, [&](int lane) {
        levels.set(store, block.first + lane, starts.outputs[store].read(frame, lane));
      });
    }
  }
  return lines;
}

void fit_to_rules(SimulationParts& parts, int first_store) {
  Workspace work(parts.scenario);
  for (Tile& tile : parts.store().tiles()) {
    work.open(tile, nullptr);
    for (Block& block : work.blocks()) block.ordered = block.present;
    check_traits(work);
    const Levels levels(parts.scenario, tile, parts.hours_into_step());
    for (int store = first_store; store < work.catalog.store_count(); ++store) {
      const double least = work.catalog.stored(store).min;
      for (int lane = 0; lane < tile.lanes; ++lane) {
        const double most = levels.most(store, lane);
        const double level = clip(tile.at(store_column(store), lane), least, most);
        const double stored = levels.stored(store, lane);
        if (level != levels.get(store, lane) || stored > most || stored < least)
          levels.set(store, lane, level);
      }
    }
  }
}

}  // namespace needsim::detail
