// Adding an agent.

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "api/parts.hpp"
#include "needsim/simulation.hpp"
#include "step/intervention.hpp"
#include "step/life.hpp"
#include "work/start.hpp"

namespace needsim {
namespace detail {
namespace {

/// Gives the `ordered` lanes to the population's last agent, with nothing but their households'
/// state unless it `founds` one. It changes no other lane's state.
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
  if (work.scenario.compiled->has_life) begin_new_lives(worker);
  take_present_rates(work, hours, new_lines);
}

using Traits = std::map<std::string, double>;

/// Where the newcomers' traits begin that end a list of overrides.
template <class Overrides>
auto last_traits(Overrides& overrides) {
  return std::find_if(overrides.rbegin(), overrides.rend(),
                      [](const Override& given) {
                        return !given.numbers || given.each != Override::Each::kNewcomer ||
                               given.beneath_types;
                      })
      .base();
}

/// The overrides with the traits of the last of `agents`. Many newcomers share one for a path.
std::vector<Override> with_traits(std::vector<Override> overrides, const Traits& traits,
                                  std::int64_t agents) {
  constexpr double kGap = std::numeric_limits<double>::quiet_NaN();
  for (const auto& [path, number] : traits) {
    if (std::isnan(number)) throw field_error(path, "must be a number, but is NaN");
    if (path.find(':') != std::string::npos) {
      throw field_error(path, "a trait is for one agent, so leave the agent type out of its path");
    }
    auto own = std::ranges::find(last_traits(overrides), overrides.end(), path, &Override::path);
    if (own == overrides.end()) {
      own = overrides.insert(own,
                             {path, {}, Eigen::MatrixXd(1, 0), false, Override::Each::kNewcomer});
    }
    Eigen::MatrixXd& numbers = *own->numbers;  // NOLINT(bugprone-unchecked-optional-access)
    numbers.conservativeResizeLike(Eigen::MatrixXd::Constant(numbers.rows(), agents, kGap));
    numbers.col(agents - 1).setConstant(number);
  }
  return overrides;
}

/// Compiles for the population's last agent, who has those traits.
void compile_with_traits(Scenario& scenario, const Traits& traits) {
  const std::int64_t agents = scenario.population->agents();
  try {
    scenario.compile(scenario.compiled->model,
                     with_traits(scenario.compiled->overrides, traits, agents));
  } catch (const ModelError& error) {
    if (!error.unequal_path || !traits.contains(*error.unequal_path)) throw;
    throw field_error(*error.unequal_path,
                      "has one value a household, so only a newcomer who founds one can have it "
                      "as a trait; to change it for a household, override it in a fork");
  }
  const FieldsByPath& fields =
      scenario.compiled->fields().of_type(scenario.population->type_of(agents - 1));
  for (const auto& [path, number] : traits) {
    if (fields.contains(path)) continue;
    throw field_error(path, "only agents of another type have this path; leave it out of traits");
  }
}

/// The store has lanes for those rows.
void welcome(SimulationParts& parts, std::span<const std::int64_t> rows, bool founds,
             const Traits& traits) {
  const auto draw = [&](SimulationParts& into) {
    into.look_at_rows(
        rows, [&](Worker& worker) { draw_newcomers(worker, into.hours_into_step(), founds); });
  };
  // Only traits, the first agent of a type and the first beyond an array bring new formulas.
  // A world's first agent takes over the lane that its stocks had, so that needs a copy too.
  Scenario scenario = parts.scenario;
  if (!traits.empty() ||
      !scenario.compiled->serves(parts.population().types(), scenario.census())) {
    compile_with_traits(scenario, traits);
  } else if (parts.population().agents() > 1) {
    return draw(parts);
  }
  const auto copy = parts.copy_under(std::move(scenario));
  draw(*copy);
  parts.take(*copy);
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
                                   const std::map<std::string, double>& traits) {
  const detail::SimulationParts::Use parts(*parts_);
  parts->will_change();
  std::shared_ptr<detail::Population>& population = parts->scenario.population;
  if (!is_sole_owner(population)) population = std::make_shared<detail::Population>(*population);
  const bool founds = household == population->households();
  const std::int64_t agent = population->agents();
  std::vector<std::int64_t> rows(worlds());
  std::vector<std::int64_t> inserted;
  population->add(name, type, household);
  try {
    for (std::int64_t world = 0; world < worlds(); ++world)
      rows[world] = population->row(agent, world);
    std::vector<std::int64_t> positions =
        population->positions_of(std::span(rows).first(agent > 0 ? rows.size() : 0));
    parts->store().insert(parts->scenario, positions, parts->state.in_mid_step());
    inserted = std::move(positions);
    detail::welcome(*parts, rows, founds, traits);
  } catch (...) {
    population->remove_last();
    parts->store().erase(parts->catalog(), inserted, parts->state.in_mid_step());
    derive_all(parts->scenario, parts->store());
    throw;
  }
  parts->agents = agent + 1;
  return agent;
}

}  // namespace needsim
