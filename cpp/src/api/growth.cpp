// Adding an agent.

#include <utility>

#include "api/parts.hpp"
#include "needsim/simulation.hpp"
#include "state/arrange.hpp"
#include "state/levels.hpp"
#include "step/happen.hpp"
#include "step/intervention.hpp"
#include "work/start.hpp"

namespace needsim {
namespace detail {
namespace {

/// Gives the lanes at those positions to the population's last agent, with nothing but their
/// households' state unless that agent `founds` one.
void clear_lanes(SimulationParts& parts, std::span<const std::int64_t> positions, bool founds) {
  Store::Place place;
  for (const std::int64_t position : positions) {
    place = parts.state.store->locate(position, place.tile);
    place.tile->identify(parts.population(), {position, 1}, place.lane);
    place.tile->clear(parts.catalog(), parts.population(), Scope::kAgent, place.lane, 1);
    if (founds)
      place.tile->clear(parts.catalog(), parts.population(), Scope::kHousehold, place.lane, 1);
  }
}

/// Calls `visit(worker, first)` on each tile that has some of those positions, with their lanes
/// `ordered`, of which that is the first. Nobody else is concerned, unless an aggregate is read.
template <class Visit>
void for_each_host(SimulationParts& parts, std::span<const std::int64_t> positions,
                   const Visit& visit) {
  Worker& worker = parts.scheduler().team.worker();
  const double* const now = parts.scheduler().now(parts.state);
  for (auto next = positions.begin(); next != positions.end();) {
    const auto [tile, first] = parts.state.store->locate(*next);
    worker.work.open(*tile, now);
    for (; next != positions.end() && *next < tile->first + tile->lanes; ++next) {
      const Lane lane = worker.work.lane_at(static_cast<int>(*next - tile->first));
      lane.put(lane.block.ordered, true);
    }
    if (parts.scenario.compiled->aggregate_reach() == Reach::kAgent) {
      for (Block& block : worker.work.blocks()) block.concerned = block.ordered;
    }
    visit(worker, first);
  }
}

/// It changes no other lane's state.
void draw_newcomers(SimulationParts& parts, std::span<const std::int64_t> positions, bool founds) {
  const double hours = parts.hours_into_step();
  const int stores = founds ? parts.catalog().store_count() : parts.catalog().first_stock;
  for_each_host(parts, positions, [&](Worker& worker, int first) {
    Workspace& work = worker.work;
    start_levels(work, founds);
    work.derive(first);
    const Levels levels(parts.scenario, work.tile(), hours);
    std::vector<LaneMask> new_lines;
    if (hours > 0) new_lines.resize(work.blocks().size() * parts.catalog().store_count());
    for (const Block& block : work.blocks().first(hours > 0 ? work.blocks().size() : 0)) {
      for (int store = 0; store < stores; ++store) {
        new_lines[(block.index() * parts.catalog().store_count()) + store] = block.ordered;
        for_each_lane(block.ordered, [&](int lane) {
          levels.set(store, block.first + lane, block.at(store_column(store), lane));
          levels.slope(store, block.first + lane) = 0;
        });
      }
      if (block.concerned != 0) levels.show(block.index());
    }
    if (parts.scenario.compiled->has_life) begin_new_lives(worker);
    take_present_rates(work, hours, new_lines);
  });
}

/// Draws the population's last agent, whose lanes the store has. Only the first agent of a type, or
/// the first beyond an override's array, brings new formulas.
void welcome(SimulationParts& parts, std::span<const std::int64_t> positions, bool founds) {
  Scenario scenario = parts.scenario;
  const bool is_served = scenario.compiled->serves(parts.population().types(), scenario.census());
  if (is_served && parts.population().agents() > 1) {
    clear_lanes(parts, positions, founds);
    return draw_newcomers(parts, positions, founds);
  }
  // A world's first agent takes over the lane that its stocks had, so that is done on a copy too.
  if (!is_served) scenario.compile(scenario.compiled->model, scenario.compiled->overrides);
  SimulationParts next(scenario, parts.state);
  next.state.store = copy_into_tiles(scenario, parts.state, {scenario.reach()});
  clear_lanes(next, positions, founds);
  derive_all(scenario, *next.state.store);
  draw_newcomers(next, positions, founds);
  parts.replace(std::move(scenario), std::move(next.state));
}

void add_last_agent(SimulationParts& parts, bool founds, std::vector<std::int64_t>& inserted) {
  const Population& population = parts.population();
  std::vector<std::int64_t> positions(population.worlds());
  for (std::int64_t world = 0; world < population.worlds(); ++world)
    positions[world] = population.position_of(population.row(population.agents() - 1, world));
  if (population.agents() == 1) return welcome(parts, positions, founds);
  parts.state.store->insert(parts.catalog(), positions, parts.state.in_mid_step());
  inserted = std::move(positions);
  welcome(parts, inserted, founds);
}

}  // namespace
}  // namespace detail

std::int64_t Simulation::add_agent(const std::optional<std::string>& name,
                                   const std::optional<std::string>& type, std::int64_t household) {
  const detail::SimulationParts::Use parts(*parts_);
  parts->will_change();
  std::shared_ptr<detail::Population>& population = parts->scenario.population;
  if (!is_sole_owner(population)) population = std::make_shared<detail::Population>(*population);
  const bool founds = household == population->households();
  population->add(name, type, household);
  std::vector<std::int64_t> inserted;
  try {
    detail::add_last_agent(*parts, founds, inserted);
  } catch (...) {
    population->remove_last();
    parts->state.store->erase(parts->catalog(), inserted, parts->state.in_mid_step());
    if (!inserted.empty()) derive_all(parts->scenario, *parts->state.store);
    throw;
  }
  return (parts->agents = population->agents()) - 1;
}

}  // namespace needsim
