// Changing who is in a simulation, and under which rules.

#include <algorithm>
#include <optional>
#include <utility>

#include "api/row_work.hpp"
#include "needsim/simulation.hpp"
#include "state/start.hpp"
#include "step/happen.hpp"
#include "step/orders.hpp"

namespace needsim {
namespace detail {
namespace {

/// Draws the population's last agent into `state`, which shows what it did before if that throws.
void draw_newcomers(const Scenario& scenario, StoredState& state) {
  const Population& population = *scenario.population;
  const Extent households = state.columns->extent(Scope::kHousehold);
  if (population.agents() > state.columns->extent(Scope::kAgent).room ||
      population.households() > households.room) {
    state.columns = state.columns->copy(population.agents(), population.households());
  }
  ColumnStore& columns = state.writable();
  start_newcomers(scenario, columns, population.households() > households.count);
  columns.set_count(Scope::kAgent, population.agents());
  columns.set_count(Scope::kHousehold, population.households());
  try {
    begin_new_lives(scenario, state, population.agents() - 1);
  } catch (...) {
    columns.set_count(Scope::kAgent, population.agents() - 1);
    columns.set_count(Scope::kHousehold, households.count);
    throw;
  }
}

/// The same, and gives the scenario that it lives under.
Scenario welcome(Scenario scenario, StoredState& state) {
  const Population& population = *scenario.population;
  const std::shared_ptr<const CompiledModel> earlier = scenario.compiled;
  // Only the first agent of a type, or the first beyond an override's array, brings new formulas.
  if (earlier->serves(population.types(), scenario.census())) {
    draw_newcomers(scenario, state);
    return scenario;
  }
  scenario.compile(earlier->model, earlier->overrides);
  StoredState next = state;
  scenario.adopt(next, *earlier);
  draw_newcomers(scenario, next);
  state = std::move(next);
  return scenario;
}

void keep_stocks_within_capacity(const Scenario& scenario, ColumnStore& columns) {
  constexpr int kStocks = ColumnId("stocks").id;
  for (int stock = 0; stock < columns.width(kStocks); ++stock) {
    const Eigen::ArrayXd most = capacities(scenario, scenario.catalog().first_stock + stock);
    columns.set(kStocks, stock, columns.get(kStocks, stock).min(most).eval());
  }
}

}  // namespace

void begin_new_lives(const Scenario& scenario, StoredState& state, std::int64_t first_agent) {
  if (!scenario.compiled->has_life) return;
  const Population& population = *scenario.population;
  std::vector<std::int64_t> rows;
  for (std::int64_t world = 0; world < population.worlds(); ++world) {
    for (std::int64_t agent = first_agent; agent < population.agents(); ++agent) {
      rows.push_back(population.row(agent, world));
    }
  }
  // No tile is stored, so that a newcomer in mid-step holds nothing yet.
  std::vector<std::int64_t> beginning;
  work_on_rows(scenario, state, rows, [&](Worker& worker) {
    keep_those_who_begin(worker);
    for_each_ordered(worker.tile,
                     [&](Lane lane) { beginning.push_back(worker.tile.row(lane.in_tile())); });
    return false;
  });
  ColumnStore& columns = state.writable();
  for (const std::int64_t row : beginning)
    columns.wholes("living")(columns.slot(Scope::kAgent, row)) = 1;
}

std::shared_ptr<SimulationParts> fork_parts(SimulationParts& source,
                                            const std::vector<Override>& added) {
  Scenario scenario = source.scenario;
  if (!added.empty()) {
    const CompiledModel& compiled = *source.scenario.compiled;
    std::vector<Override> overrides = compiled.overrides;
    overrides.insert(overrides.end(), added.begin(), added.end());
    scenario.has_absent = compiled.step.mortal && source.state().columns->has_absent();
    scenario.compile(compiled.model, std::move(overrides));
    check_traits(scenario);
  }
  StoredState state =
      !added.empty() && source.state().is_behind() ? source.preview().kept() : source.state();
  scenario.adopt(state, *source.scenario.compiled);
  ColumnStore& columns = state.writable();
  if (!added.empty()) keep_stocks_within_capacity(scenario, columns);
  auto parts = std::make_shared<SimulationParts>(std::move(scenario), std::move(state));
  parts->clock = source.clock;
  parts->pacing = source.pacing;
  parts->is_as_built = source.is_as_built && added.empty();
  return parts;
}

}  // namespace detail

std::int64_t Simulation::add_agent(const std::optional<std::string>& name,
                                   const std::optional<std::string>& type) {
  return add_agent_to(0, name, type);
}

std::int64_t Simulation::add_agent_to(std::int64_t household,
                                      const std::optional<std::string>& name,
                                      const std::optional<std::string>& type) {
  const detail::SimulationParts::Use parts(*parts_);
  std::optional<detail::StoredState> kept;
  if (parts->state().is_behind()) kept = parts->preview().kept();
  std::shared_ptr<detail::Population>& population = parts->scenario.population;
  if (!is_sole_owner(population)) population = std::make_shared<detail::Population>(*population);
  population->add(name, type, household);
  try {
    parts->scenario = detail::welcome(parts->scenario, kept ? *kept : parts->state());
  } catch (...) {
    population->remove_last();
    parts->reshaped();
    throw;
  }
  if (kept) parts->state() = std::move(*kept);
  parts->reshaped();
  return population->agents() - 1;
}

}  // namespace needsim
