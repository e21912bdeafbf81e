#include "state/scenario.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "needsim/errors.hpp"
#include "needsim/machine.hpp"

namespace needsim::detail {

void Scenario::compile(const Model& model, std::vector<Override> overrides) {
  for (const Override& given : overrides) {
    if (!given.numbers) continue;
    const Eigen::MatrixXd& numbers = *given.numbers;
    const Override::Each each = each_of(given);
    const auto [columns, most] = each == Override::Each::kWorld ? std::pair("1", std::int64_t{1})
                                 : each == Override::Each::kHousehold
                                     ? std::pair("households", population->households())
                                     : std::pair("agents", population->agents());
    if ((numbers.rows() != 1 && numbers.rows() != population->worlds()) || numbers.cols() > most) {
      throw field_error(given.path, "an array of shape (" + std::to_string(numbers.rows()) + ", " +
                                        std::to_string(numbers.cols()) +
                                        ") does not fit (worlds, " + columns + ") = (" +
                                        std::to_string(population->worlds()) + ", " +
                                        std::to_string(most) + ")");
    }
  }
  auto made = std::make_shared<const CompiledModel>(model, std::move(overrides),
                                                    population->types(), census());
  if (made->aggregate_reach() == Reach::kWorld) population->network();
  venue_tables = made->step.town.places.empty()
                     ? nullptr
                     : std::make_shared<const VenueTables>(*made, *population);
  queries = std::make_shared<QueryCache>(made);
  compiled = std::move(made);
}

Census Scenario::census() const {
  // Where the gone are replaced, the next death is not to bring another compilation.
  return {{population->agents(), population->households()},
          population->each_household(),
          has_absent || population->has_replaced(),
          population->has_resets(),
          population->venues()};
}

void Scenario::check_home(std::int64_t zone) const {
  population->check_zone(zone);
  if (venue_tables) venue_tables->check_home(static_cast<int>(zone));
}

void Scenario::note_absence(bool any) {
  has_absent = any;
  if (!compiled->serves(population->types(), census()))
    compile(compiled->model, compiled->overrides);
}

std::vector<std::int64_t> Scenario::cut_into_tiles(Reach together, bool worlds_alike) const {
  // An equation written for arrays is to be called seldom.
  const int lanes = catalog().has_external     ? 4096
                    : has_wide_tiles(together) ? 4 * kTileLanes
                                               : kTileLanes;
  return population->cut_into_tiles(lanes, together, worlds_alike);
}

bool Scenario::has_wide_tiles(Reach together) const {
  const StepCode& code = compiled->step;
  return together == Reach::kAgent && !catalog().has_external &&
         (code.tempered || !code.lengths.empty());
}

double Scenario::stored_columns() const {
  constexpr double kForHouseholdsAndParties = 2;
  const Layout& layout = compiled->step.blueprint.layout;
  return layout.columns + (static_cast<double>(layout.words) / kLanes) + kForHouseholdsAndParties;
}

double Scenario::working_bytes(const Blueprint& blueprint, int threads) const {
  // A household that shares anything is worked on whole, and all its agents may be waiting for
  // their turns at once.
  constexpr double kTurnBytes = 256;
  const Reach widest = reach(blueprint.graph->reach());
  const std::int64_t units =
      population->worlds() * (widest == Reach::kWorld ? 1 : population->households());
  const int columns = blueprint.layout.work_columns() + blueprint.layout.daily_columns +
                      blueprint.layout.score_daily_columns +
                      (blueprint.aggregates.empty() ? 0 : blueprint.aggregates.back().column + 5);
  const double tile =
      static_cast<double>(std::max<std::int64_t>(population->largest_unit(widest), kLanes)) *
      ((8.0 * columns) + kTurnBytes);
  if (units == 1 || tile < 1e6) threads = 1;
  if (threads == 0) threads = usable_processors();
  return tile * static_cast<double>(std::min<std::int64_t>(threads, units));
}

int Scenario::level_index(const std::string& name) const {
  if (const auto level = catalog().find_level(name)) return *level;
  throw UnknownName("unknown level " + quote(name) + suggest(name, catalog().level_names()));
}

int Scenario::action_index(const std::string& name) const {
  if (const auto action = catalog().find_action(name)) return *action;
  throw UnknownName("unknown action " + quote(name) + suggest(name, catalog().action_names()));
}

int Scenario::event_index(const std::string& name) const {
  if (const auto event = catalog().find_event(name)) return *event;
  throw UnknownName("unknown event " + quote(name) + suggest(name, catalog().event_names()));
}

}  // namespace needsim::detail
