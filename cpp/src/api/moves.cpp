// Who lives with whom, and moving house.

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "api/starting.hpp"
#include "api/traits.hpp"
#include "needsim/simulation.hpp"
#include "state/carry.hpp"
#include "step/intervention.hpp"
#include "step/orders.hpp"
#include "work/start.hpp"

namespace needsim {

using Use = detail::SimulationParts::Use;

namespace detail {
namespace {

/// Those of `rows` who are on a trip, or whose action has a place or partners.
std::vector<std::int64_t> tied_to_home(SimulationParts& parts, std::vector<std::int64_t> rows) {
  std::erase_if(rows, [&](std::int64_t row) {
    const auto [tile, lane] = parts.store().locate(parts.population().position_of(row));
    if (!tile->is("running", lane)) return true;
    const Action& action = parts.catalog().spec.actions[static_cast<int>(tile->at("action", lane))];
    return !action.travel && !action.place && action.participants == 1;
  });
  return rows;
}

std::shared_ptr<SimulationParts> with_move(SimulationParts& parts,
                                           std::span<const std::int64_t> movers,
                                           std::int64_t household, std::int64_t home) {
  Scenario after = parts.scenario;
  after.population = std::make_shared<Population>(parts.population());
  const auto earlier = after.population->rehouse(movers, household, home);
  auto carried = carried_overrides(parts.scenario, earlier, kNone);
  if (carried || !after.compiled->serves(after.population->types(), after.census()))
    after.compile(after.compiled->model, std::move(carried).value_or(after.compiled->overrides));
  auto store = carry_to_households(parts.scenario, parts.state, after, earlier);
  auto copy = parts.copy_with(std::move(after), std::move(store));

  const Catalog& catalog = parts.catalog();
  const bool founds = household == parts.population().households();
  std::vector<int> stocks(founds ? catalog.store_count() - catalog.first_stock : 0);
  std::iota(stocks.begin(), stocks.end(), catalog.first_stock);
  const double hours = copy->hours_into_step();
  copy->look_at_rows(rows_in_all_worlds(copy->population(), movers), [&](Worker& worker) {
    check_traits(worker.work);
    for_each_ordered(worker.work, [&](Lane lane) {
      if (!catalog.has_town()) return;
      const Visitor visitor(worker.work, lane);
      visitor.step_outside();
      visitor.put_at(kHome);
      visitor.drop_goal();
    });
    const std::vector<LaneMask> lines = start_stores(worker.work, hours, stocks);
    worker.work.show_levels(hours);
    if (hours > 0) take_present_rates(worker.work, hours, lines);
  });
  return copy;
}

}  // namespace
}  // namespace detail

void Simulation::move_agent(const std::vector<std::int64_t>& agents, std::int64_t household,
                            std::int64_t home) {
  const Use parts(*parts_);
  const detail::Population& population = parts->population();
  for (const std::int64_t agent : agents) population.row(agent, 0);
  population.check_destination(household);
  if (household == population.households()) parts->scenario.check_home(home);
  std::vector<std::int64_t> movers = agents;
  std::ranges::sort(movers);
  movers.erase(std::unique(movers.begin(), movers.end()), movers.end());
  std::erase_if(movers,
                [&](std::int64_t agent) { return population.household_of(agent) == household; });
  if (movers.empty()) return;

  std::shared_ptr<detail::SimulationParts> stopped;
  if (const auto tied = detail::tied_to_home(*parts, rows_in_all_worlds(population, movers));
      !tied.empty()) {
    stopped = parts->copy_under(parts->scenario);
    stopped->change_rows(tied, [](detail::Worker& worker) { stop_actions(worker, false); });
  }
  parts->take(*detail::with_move(stopped ? *stopped : *parts, movers, household, home));
  ++parts->revision;
}

std::vector<std::int64_t> Simulation::numbers() const {
  const Use parts(*parts_);
  std::vector<std::int64_t> numbers(agents());
  for (std::int64_t agent = 0; std::int64_t& number : numbers)
    number = parts->population().number_of(agent++);
  return numbers;
}

std::int64_t Simulation::agents_made() const { return Use(*parts_)->population().agents_made(); }

std::int64_t Simulation::households_made() const {
  return Use(*parts_)->population().households_made();
}

std::optional<std::int64_t> Simulation::household_numbered(std::int64_t number) const {
  return Use(*parts_)->population().household_numbered(number);
}

std::vector<std::int64_t> Simulation::members(std::int64_t household) const {
  const Use parts(*parts_);
  const detail::Population& population = parts->population();
  if (household < 0 || household >= population.households()) {
    throw std::out_of_range("there is no household " + std::to_string(household) + "; there are " +
                            std::to_string(population.households()) + ", counted from 0");
  }
  const detail::Span span = population.household_span(household);
  std::vector<std::int64_t> members;
  for (std::int64_t place = span.first; agents() > 0 && place < span.end(); ++place)
    members.push_back(population.agent_at(place));
  return members;
}

bool Simulation::has_newcomers_or_moves() const {
  const Use parts(*parts_);
  const detail::Population& population = parts->population();
  return population.newcomers() > 0 || population.has_replaced() || population.has_moved();
}

}  // namespace needsim
