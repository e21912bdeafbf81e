#include "state/checks.hpp"

#include <algorithm>
#include <cmath>

#include "needsim/errors.hpp"
#include "state/start.hpp"

namespace needsim::detail {
namespace {

void check_time(const StoredState& state) {
  const GameTime& time = state.time;
  require_of_state(time.step >= 0 && time.step < 1'000'000'000'000'000 && time.fraction > -1e-8 &&
                       time.fraction < 1 && std::abs(time.carry) < 1e-12,
                   "its time is not a moment of a run");
  require_of_state(state.settled >= 0 && state.settled <= time.into_step() + kSlack,
                   "its levels are ahead of its time");
}

/// What one column of a kind may hold, besides its initial value unless it is a level.
Range valid_range(const Catalog& catalog, int id, int column, double latest_minutes) {
  switch (kColumns.at(id).holds) {
    case Holds::kLevel: {
      const Level& level = catalog.stored(catalog.columns.firsts.at(id) + column - store_column(0));
      return Range::between(level.min, level.max);
    }
    case Holds::kPastMinutes:
      return Range::between(0, latest_minutes);
    case Holds::kMinutes:
    case Holds::kExpiry:
      return Range::between(0, kInfinity);
    case Holds::kHeld:
      return {0, column == catalog.equation_count() ? kMostMood : 100, true};
    case Holds::kHeldCount:
      return {0, id == ColumnId("counted").id ? 1.0 : kMaxStacks, true};
    case Holds::kHeldAggregate:
      return {};
    case Holds::kAgent:
      return Range::between(kNone, 0x1p31);
    case Holds::kAction:
      return Range::between(kNone, catalog.action_count() - 1);
    case Holds::kDrive:
      return Range::between(kNone, catalog.drive_count - 1);
    case Holds::kFlag:
      return Range::between(0, 1);
  }
  return {};
}

void check_columns(const Scenario& scenario, const ColumnStore& columns, double latest_minutes) {
  const Catalog& catalog = scenario.catalog();
  for (int id = 0; id < kColumnKinds; ++id) {
    const ColumnKind& kind = kColumns.at(id);
    const bool is_level = kind.holds == Holds::kLevel;
    for (int column = 0; columns.has(id) && column < columns.width(id); ++column) {
      const Range valid = valid_range(catalog, id, column, latest_minutes);
      const int store = catalog.columns.firsts.at(id) + column - store_column(0);
      const std::string name = is_level ? catalog.stored(store).name : std::string(kind.name);
      const Eigen::ArrayXd numbers = columns.get(id, column);
      const auto is_valid = [&](double number) {
        if (std::isnan(number)) return valid.nan;
        return (number >= valid.low && number <= valid.high) ||
               (!is_level && number == kind.initial);
      };
      require_of_state(std::all_of(numbers.data(), numbers.data() + numbers.size(), is_valid),
                       name + " is out of range");
      if (is_level && kind.scope == Scope::kHousehold) {
        require_of_state((numbers <= capacities(scenario, store)).all(),
                         name + " is above its capacity");
      }
    }
  }
  const auto column = [&](ColumnId kind) { return columns.get(kind.id, 0); };
  require_of_state((column("running") == 0 || column("action") != kNone).all(),
                   "an agent is running no action");
  require_of_state((column("running") <= column("living")).all(),
                   "an agent that is not alive is running an action");
  require_of_state((column("living") + column("gone") < 2).all(),
                   "an agent is both living and gone");
}

/// Each joint action that is running must have its host and all its participants, in one household.
void check_parties(const Scenario& scenario, const ColumnStore& columns) {
  if (columns.width(ColumnId("host").id) == 0) return;
  const Population& population = *scenario.population;
  const auto column = [&](ColumnId kind) { return columns.get(kind.id, 0); };
  const Eigen::ArrayXd hosts = column("host");
  const Eigen::ArrayXd actions = (column("running") != 0).select(column("action"), kNone);
  const auto participants = [&](Eigen::Index row) {
    return actions[row] == kNone
               ? 1
               : scenario.catalog().spec.actions[static_cast<int>(actions[row])].participants;
  };
  const std::string problem = "a joint action does not have its participants";
  std::vector<int> sizes(hosts.size());
  for (Eigen::Index row = 0; row < hosts.size(); ++row) {
    require_of_state((participants(row) > 1) == (hosts[row] != kNone), problem);
    if (hosts[row] == kNone) continue;
    const auto host = static_cast<std::int64_t>(hosts[row]);
    const std::int64_t agent = row % population.agents();
    const std::int64_t host_row = row - agent + host;
    require_of_state(static_cast<double>(host) == hosts[row] && host < population.agents() &&
                         hosts[host_row] == hosts[row] && actions[host_row] == actions[row] &&
                         population.household_of(host) == population.household_of(agent),
                     problem);
    ++sizes[host_row];
  }
  for (Eigen::Index row = 0; row < hosts.size(); ++row) {
    require_of_state(sizes[row] == 0 || sizes[row] == participants(row), problem);
  }
}

}  // namespace

void require_of_state(bool holds, const std::string& problem) {
  if (!holds) throw ModelError("the state does not fit this simulation: " + problem);
}

void check_state(const Scenario& scenario, const StoredState& state) {
  const Catalog& catalog = scenario.catalog();
  check_time(state);
  const double latest = catalog.minutes_at(static_cast<double>(state.time.step + 1));
  check_columns(scenario, *state.columns, latest);
  check_parties(scenario, *state.columns);
  const auto is_of_run = [&](std::int64_t key, int action) {
    return key >= 0 && key < scenario.population->worlds() * scenario.population->agents() &&
           action >= 0 && action < catalog.action_count() + catalog.event_count();
  };
  for (const Episode& episode : state.interrupted) {
    require_of_state(is_of_run(episode.row, episode.action) && episode.drive >= kForced &&
                         episode.drive < catalog.drive_count && episode.host >= kNone &&
                         episode.host < scenario.population->agents() &&
                         episode.outcome == Outcome::kInterrupted && episode.start >= 0 &&
                         episode.end >= episode.start && episode.end <= latest / 60,
                     "an interrupted episode is not one of the run");
  }
  for (const PendingCount& count : state.pending) {
    require_of_state(is_of_run(count.row, count.action),
                     "a pending count is for no agent or action");
  }
}

}  // namespace needsim::detail
