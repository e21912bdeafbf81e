#include "state/start.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "needsim/errors.hpp"
#include "state/tile.hpp"

namespace needsim::detail {
namespace {

/// Calls `work(tile, first)` with each tile of one block that holds `row_at(first)` and those
/// after it, up to `count` in all. In the order of rows, a shuffled population is read straight
/// through.
template <class Row, class Work>
void for_rows(const Scenario& scenario, std::int64_t count, const Row& row_at, const Work& work) {
  Tile tile(scenario);
  std::vector<Span> spans;
  for (std::int64_t first = 0; first < count; first += kLanes) {
    spans.clear();
    for (std::int64_t index = first; index < std::min(count, first + kLanes); ++index) {
      const std::int64_t row = row_at(index);
      if (spans.empty() || spans.back().end() != row) spans.push_back({row, 0});
      ++spans.back().count;
    }
    tile.place(spans, true);
    work(tile, first);
  }
}

void enforce_checks(Tile& tile) {
  const CompiledModel& compiled = *tile.scenario.compiled;
  Block& block = tile.blocks()[0];
  const Frame frame = tile.run(compiled.checks, block);
  const Slot* output = compiled.checks.outputs.data();
  for (const TraitCheck& check : compiled.trait_checks()) {
    const Slot& holds = *output++;
    const Slot& checked = *output++;
    for (int index = 0; index < block.lanes; ++index) {
      const Lane lane{block, index};
      if (lane.at(kTypeColumn) != check.type || holds.read(frame, index) == 1) continue;
      const double number = checked.read(frame, index);
      const std::string& path = check.requirement.path;
      const std::string message = broken(check.requirement, number) + " for ";
      const Whereabouts where{lane.whole(kAgentColumn), lane.whole<std::int64_t>(kWorldColumn),
                              lane.whole<std::int64_t>(kWorldIdColumn), 0};
      if (!std::isfinite(number)) throw agent_error<SimulationError>(path, message, where);
      throw agent_error<ModelError>(path, message, where);
    }
  }
}

void start_tile(Tile& tile) {
  enforce_checks(tile);
  tile.load_initial();
  const Query& starts = tile.scenario.compiled->starts;
  const Block& block = tile.blocks()[0];
  if (tile.scenario.compiled->has_life) block.flag("living") = 0;
  const Frame frame = tile.run(starts, block);
  for (int store = 0; store < tile.catalog.store_count(); ++store) {
    for (int lane = 0; lane < block.lanes; ++lane) {
      block.at(store_column(store), lane) = starts.outputs[store].read(frame, lane);
    }
  }
}

}  // namespace

std::shared_ptr<ColumnStore> initial_columns(const Scenario& scenario) {
  const Population& population = *scenario.population;
  const std::int64_t agents = population.agents();
  const std::int64_t households = population.households();
  auto columns = std::make_shared<ColumnStore>(
      scenario.compiled->step.columns.widths, population.worlds(),
      ColumnStore::Extents{{{agents, agents}, {households, households}}}, false);
  for_rows(scenario, population.rows(), std::identity{}, [&](Tile& tile, std::int64_t) {
    start_tile(tile);
    tile.store(*columns);
  });
  return columns;
}

void start_newcomers(const Scenario& scenario, ColumnStore& columns, bool founds) {
  const Population& population = *scenario.population;
  const auto newcomer = [&](std::int64_t world) {
    return population.row(population.agents() - 1, world);
  };
  for_rows(scenario, population.worlds(), newcomer, [&](Tile& tile, std::int64_t) {
    start_tile(tile);
    tile.store(columns, Scope::kAgent);
    if (founds) tile.store(columns, Scope::kHousehold);
  });
}

void check_traits(const Scenario& scenario) {
  if (scenario.compiled->trait_checks().empty()) return;
  for_rows(scenario, scenario.population->rows(), std::identity{},
           [](Tile& tile, std::int64_t) { enforce_checks(tile); });
}

Eigen::ArrayXd capacities(const Scenario& scenario, int store,
                          const std::vector<std::int64_t>* households) {
  const Population& population = *scenario.population;
  const Query& query = scenario.compiled->upper_bounds;
  const Slot& bound = query.outputs[store];
  Eigen::ArrayXd bounds = Eigen::ArrayXd::Constant(
      households != nullptr ? std::ssize(*households)
                            : population.worlds() * population.households(),
      bound.number);
  if (bound.at.space == Space::kConstant) return bounds;
  const auto first_member = [&](std::int64_t index) {
    return population.row_at(
        population.household_span(households != nullptr ? (*households)[index] : index).first);
  };
  for_rows(scenario, bounds.size(), first_member, [&](Tile& tile, std::int64_t first) {
    const Frame frame = tile.run(query, tile.blocks()[0]);
    for (int lane = 0; lane < tile.lanes(); ++lane) bounds[first + lane] = bound.read(frame, lane);
  });
  return bounds;
}

}  // namespace needsim::detail
