// Adding an agent, at a new index or at that of one who is gone.

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "api/starting.hpp"
#include "api/traits.hpp"
#include "needsim/simulation.hpp"
#include "state/arrange.hpp"
#include "state/carry.hpp"

namespace needsim {
namespace detail {
namespace {

struct Newcomer {
  const std::optional<std::string>& name;
  const std::optional<std::string>& type;
  std::int64_t household;
  const Traits& traits;
  std::int64_t home;
};

/// The store has lanes for those rows.
void welcome(SimulationParts& parts, std::span<const std::int64_t> rows, bool founds,
             const Traits& traits) {
  // Only traits, the first agent of a type and the first beyond an array bring new formulas.
  // A world's first agent takes over the lane that its stocks had, so that needs a copy too.
  Scenario scenario = parts.scenario;
  const std::int64_t agent = parts.population().agents() - 1;
  if (!traits.empty() ||
      !scenario.compiled->serves(parts.population().types(), scenario.census())) {
    compile_with_traits(scenario, scenario.compiled->overrides, agent, traits,
                        Override::Each::kNewcomer);
  } else if (agent > 0) {
    return start_agents(parts, rows, founds);
  }
  const auto copy = parts.copy_under(std::move(scenario));
  start_agents(*copy, rows, founds);
  parts.take(*copy);
}

std::int64_t append_agent(SimulationParts& parts, const Newcomer& newcomer) {
  Population& population = *parts.scenario.population;
  const bool founds = newcomer.household == population.households();
  const std::int64_t agent = population.agents();
  std::vector<std::int64_t> inserted;
  population.add(newcomer.name, newcomer.type, newcomer.household, newcomer.home);
  try {
    const std::vector<std::int64_t> rows = rows_in_all_worlds(population, std::array{agent});
    std::vector<std::int64_t> positions =
        population.positions_of(std::span(rows).first(agent > 0 ? rows.size() : 0));
    parts.store().insert(parts.scenario, positions, parts.state.in_mid_step());
    inserted = std::move(positions);
    welcome(parts, rows, founds, newcomer.traits);
  } catch (...) {
    population.remove_last();
    parts.store().erase(parts.catalog(), inserted, parts.state.in_mid_step());
    derive_all(parts.scenario, parts.store());
    throw;
  }
  parts.agents = agent + 1;
  return agent;
}

/// For a successor in the same household, under the same compilation.
void succeed_in_place(SimulationParts& parts, std::span<const std::int64_t> rows) {
  const std::vector<Span> units =
      parts.population().units_at(parts.population().positions_of(rows), Reach::kAgent);
  const std::unique_ptr<Store> kept = copy_units(parts.scenario, parts.state, units);
  try {
    start_agents(parts, rows, false);
  } catch (...) {
    for (int from = 0; const Span& unit : units) {
      const auto [tile, lane] = parts.store().locate(unit.first);
      tile->copy_lanes(parts.catalog(), kept->tiles()[0], from++, lane, 1,
                       parts.state.in_mid_step());
    }
    derive_all(parts.scenario, parts.store());
    throw;
  }
}

void succeed_in_a_copy(SimulationParts& parts, std::span<const std::int64_t> rows,
                       const Newcomer& newcomer) {
  const std::int64_t agent = rows[0];
  const bool founds = newcomer.household == parts.population().households();
  Scenario after = parts.scenario;
  after.population = std::make_shared<Population>(parts.population());
  const auto earlier =
      after.population->rehouse(std::array{agent}, newcomer.household, newcomer.home);
  auto carried = carried_overrides(parts.scenario, earlier, agent);
  if (carried || !newcomer.traits.empty() ||
      !after.compiled->serves(after.population->types(), after.census())) {
    std::vector<Override> overrides = std::move(carried).value_or(after.compiled->overrides);
    Traits own = newcomer.traits;
    give_to_household(after, overrides, after.population->household_of(agent), founds, own);
    compile_with_traits(after, std::move(overrides), agent, own, Override::Each::kOwn);
  }
  auto store = carry_to_households(parts.scenario, parts.state, after, earlier);
  const auto copy = parts.copy_with(std::move(after), std::move(store));
  start_agents(*copy, rows, founds);
  parts.take(*copy);
}

std::int64_t replace_agent(SimulationParts& parts, const Newcomer& newcomer, std::int64_t agent) {
  // It outlives a copy that takes its place.
  const std::shared_ptr<Population> population = parts.scenario.population;
  const std::vector<std::int64_t> rows = rows_in_all_worlds(*population, std::array{agent});
  population->check_destination(newcomer.household);
  for (std::int64_t world = 0; world < population->worlds(); ++world) {
    const auto [tile, lane] = parts.store().locate(population->position_of(rows[world]));
    if (tile->is("gone", lane)) continue;
    throw std::invalid_argument(
        "replace: agent " + std::to_string(agent) + " is not gone" +
        (population->worlds() > 1 ? " in world " + std::to_string(world) : "") +
        "; remove it first, or leave out `replace`");
  }
  Population::Occupant old =
      population->exchange(agent, population->successor(agent, newcomer.name, newcomer.type));
  try {
    if (newcomer.household == population->household_of(agent) && newcomer.traits.empty() &&
        !has_own_numbers(parts.scenario, agent) &&
        parts.scenario.compiled->serves(population->types(), parts.scenario.census())) {
      succeed_in_place(parts, rows);
    } else {
      succeed_in_a_copy(parts, rows, newcomer);
    }
  } catch (...) {
    population->exchange(agent, std::move(old));
    throw;
  }
  const auto is_of_the_gone = [&](const auto& record) {
    return population->row_of(record.row) % population->agents() == agent;
  };
  parts.state.forget_waiting_if(is_of_the_gone);
  for (Episode& episode : parts.state.interrupted) {
    if (episode.host == agent) episode.host = kNone;
  }
  return agent;
}

}  // namespace
}  // namespace detail

std::vector<Override> Simulation::newcomers_traits() const {
  const detail::SimulationParts::Use parts(*parts_);
  const std::vector<Override>& overrides = parts->scenario.compiled->overrides;
  return {detail::last_traits(overrides), overrides.end()};
}

std::int64_t Simulation::add_agent(const std::optional<std::string>& name,
                                   const std::optional<std::string>& type, std::int64_t household,
                                   const std::map<std::string, double>& traits,
                                   std::optional<std::int64_t> replace, std::int64_t home) {
  const detail::SimulationParts::Use parts(*parts_);
  if (household == parts->population().households() || agents() == 0)
    parts->scenario.check_home(home);
  parts->will_change();
  std::shared_ptr<detail::Population>& population = parts->scenario.population;
  if (!is_sole_owner(population)) population = std::make_shared<detail::Population>(*population);
  const detail::Newcomer newcomer{name, type, household, traits, home};
  const std::int64_t agent =
      replace ? replace_agent(*parts, newcomer, *replace) : append_agent(*parts, newcomer);
  ++parts->revision;
  return agent;
}

}  // namespace needsim
