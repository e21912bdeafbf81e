#include "state/named_columns.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "needsim/errors.hpp"
#include "state/standing.hpp"

namespace needsim::detail {
namespace {

std::int64_t rows_of(const Population& population, const ColumnKind& kind) {
  return population.worlds() *
         (kind.scope == Scope::kAgent ? population.agents() : population.households());
}

bool holds_anything(const Scenario& scenario, int id, bool mid_step) {
  return (mid_step || !kColumns.at(id).only_in_mid_step()) &&
         rows_of(*scenario.population, kColumns.at(id)) * scenario.catalog().columns.widths.at(id) >
             0;
}

/// The positions that hold one row of a kind.
Span holders(const Population& population, const ColumnKind& kind, std::int64_t row) {
  return kind.scope == Scope::kAgent ? Span{population.position_of(row), 1}
                                     : population.household_span(row);
}

/// The sheet and the first column of a kind that is no flag, in a tile that is anchored or not.
std::pair<Sheet<double> Tile::*, int> home_of(const Catalog& catalog, int id, bool is_anchored) {
  const Holds holds = kColumns.at(id).holds;
  const int store = catalog.columns.firsts.at(id) - store_column(0);
  if (holds == Holds::kSlope) return {&Tile::slopes, store};
  if (holds == Holds::kSince) return {&Tile::anchors, catalog.store_count() + store};
  if (holds == Holds::kLevel && is_anchored) return {&Tile::anchors, store};
  return {&Tile::columns, store_column(store)};
}

void read_column(const Scenario& scenario, Store& store, int id, bool mid_step, Eigen::Index first,
                 StateColumn::Numbers& numbers) {
  const ColumnKind& kind = kColumns.at(id);
  const std::array homes = {home_of(scenario.catalog(), id, false),
                            home_of(scenario.catalog(), id, mid_step)};
  for (Eigen::Index row = 0; row < numbers.rows(); ++row) {
    const auto [tile, lane] = store.locate(holders(*scenario.population, kind, first + row).first);
    const auto [sheet, place] = homes[tile->is_anchored ? 1 : 0];
    for (int column = 0; column < numbers.cols(); ++column) {
      numbers(row, column) = kind.is_flag() ? tile->is(place + column, lane)
                             : kind.holds == Holds::kSince && !tile->is_anchored
                                 ? 0
                                 : Tile::at(tile->*sheet, place + column, lane);
    }
  }
}

/// What one column of a kind may hold, besides its initial value unless it is a level.
Range valid_range(const Scenario& scenario, int id, int column, const StoredState& state) {
  const Catalog& catalog = scenario.catalog();
  switch (kColumns.at(id).holds) {
    case Holds::kLevel: {
      const Level& level = catalog.stored(catalog.columns.firsts.at(id) + column - store_column(0));
      return Range::between(level.min, level.max);
    }
    case Holds::kSlope:
      return Range::between(-kLargest, kLargest);
    case Holds::kSince:
      return Range::between(0, state.hours_into_step(catalog));
    case Holds::kPastMinutes:
      return Range::between(0, catalog.minutes_at(static_cast<double>(state.time.step + 1)));
    case Holds::kMinutes:
    case Holds::kExpiry:
      return Range::between(0, kInfinity);
    case Holds::kScore:
      return Range::between(-kInfinity, kInfinity);
    case Holds::kSum:
      return Range::between(-kGreatestSum, kGreatestSum);
    case Holds::kVenue:
      return Range::between(kNone, scenario.venues().count() - 1);
    case Holds::kWorldPlace:
      return Range::between(kNone, catalog.world_place_count() - 1);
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

void take_column(const Scenario& scenario, int id, const StateColumn& given,
                 const StoredState& state, bool has_lines) {
  const Catalog& catalog = scenario.catalog();
  const ColumnKind& kind = kColumns.at(id);
  const int first = catalog.columns.firsts.at(id);
  const int width = catalog.columns.widths.at(id);
  const bool is_level = kind.holds == Holds::kLevel;
  require_of_state(given.rows() == rows_of(*scenario.population, kind) && given.width() == width,
                   "it has other agents, levels or actions in " + std::string(kind.name));
  for (Eigen::Index from = 0; from < given.rows(); from += given.rows_in_a_piece()) {
    const StateColumn::Numbers numbers = given.read(from, given.rows_in_a_piece());
    for (int column = 0; column < width; ++column) {
      const Range valid = valid_range(scenario, id, column, state);
      const auto is_valid = [&](double number) {
        return (number >= valid.low && number <= valid.high &&
                (kind.holds < Holds::kAgent || number == std::floor(number))) ||
               (!is_level && number == kind.initial);
      };
      require_of_state(numbers.col(column).unaryExpr(is_valid).all(),
                       (is_level ? catalog.stored(first + column - store_column(0)).name
                                 : std::string(kind.name)) +
                           " is out of range");
    }
    const auto [sheet, place] = home_of(catalog, id, has_lines);
    for (Eigen::Index row = 0; row < numbers.rows(); ++row) {
      const Span span = holders(*scenario.population, kind, from + row);
      const auto [tile, holder] = state.store->locate(span.first);
      for (int lane = holder; lane < holder + span.count; ++lane) {
        for (int column = 0; column < width; ++column) {
          if (kind.is_flag()) {
            tile->put(place + column, lane, numbers(row, column) != 0);
          } else {
            Tile::at(tile->*sheet, place + column, lane) = numbers(row, column);
          }
        }
      }
    }
  }
}

void check_agents(const Tile& tile) {
  for (int lane = 0; lane < tile.lanes; ++lane) {
    const bool is_running = tile.is("running", lane);
    const bool is_living = tile.is("living", lane);
    const auto refuse_if = [](bool is_wrong, const char* problem) {
      if (is_wrong) require_of_state(false, problem);
    };
    refuse_if(is_running && tile.at("action", lane) == kNone, "an agent is running no action");
    refuse_if(is_running && !is_living, "an agent that is not alive is running an action");
    refuse_if(is_living && tile.is("gone", lane), "an agent is both living and gone");
    refuse_if(is_living && !tile.is("counted", lane), "a living agent is not counted");
  }
}

/// Each joint action that is running must have its host and all its participants, in one household.
void check_parties(const Catalog& catalog, const Tile& tile) {
  const int column = catalog.columns.first("host");
  const auto action = [&](int lane) {
    return tile.is("running", lane) ? static_cast<int>(tile.at("action", lane)) : kNone;
  };
  const auto participants = [&](int lane) {
    return action(lane) == kNone ? 1 : catalog.spec.actions[action(lane)].participants;
  };
  const std::string problem = "a joint action does not have its participants";
  std::vector<int> sizes(tile.lanes);
  for (int lane = 0; lane < tile.lanes; ++lane) {
    require_of_state((participants(lane) > 1) == (tile.at(column, lane) != kNone), problem);
    if (participants(lane) == 1) continue;
    const int host = tile.housemate(lane, tile.at(column, lane));
    require_of_state(host != kNone && tile.at(column, host) == tile.at(column, lane) &&
                         action(host) == action(lane),
                     problem);
    ++sizes[host];
  }
  for (int lane = 0; lane < tile.lanes; ++lane)
    require_of_state(sizes[lane] == 0 || sizes[lane] == participants(lane), problem);
}

/// Each agent must be in one place, which fits what it is doing.
void check_standings(const Scenario& scenario, const Tile& tile) {
  const Catalog& catalog = scenario.catalog();
  const auto place_of = [&](int spot) {
    return spot < 0 ? kNone : scenario.venues().place_of(spot);
  };
  for (int lane = 0; lane < tile.lanes; ++lane) {
    const auto require = [](bool holds, const char* problem) {
      if (!holds) require_of_state(false, problem);
    };
    const Standing own(catalog, tile, lane);
    for (int place = 0; place < catalog.world_place_count(); ++place) {
      const auto venue = static_cast<int>(tile.at(catalog.columns.first("in_mind") + place, lane));
      require(place_of(venue) == place, "an agent has a venue of another place in mind");
    }
    for (const int spot : {own.spot, own.destination})
      require(spot < 0 || place_of(spot) != kNone, "an agent has a venue of no place");
    require(own.inside == kNone || (own.inside == place_of(own.spot) && !own.is_travelling() &&
                                    tile.is("living", lane)),
            "an agent is inside a venue at which it is not");
    const int action = tile.is("running", lane) ? static_cast<int>(tile.at("action", lane)) : kNone;
    require(catalog.is_travel(action) == own.is_travelling() && !catalog.is_travel(own.goal),
            "an agent's trip does not fit its action");
    require(own.goal == kNone ? !tile.is(catalog.columns.first("goal_ordered"), lane)
                              : tile.is("living", lane) && (action == kNone || own.is_travelling()),
            "an agent's goal does not fit its action");
    const Site site = action == kNone ? Site() : catalog.sites[action];
    require(
        site.is_anywhere() || (site.is_home ? own.spot == kHome : own.inside == site.world_place),
        "an agent is not where its action is done");
  }
}

void take_notes(const Scenario& scenario, const State& given, StoredState& state) {
  const Catalog& catalog = scenario.catalog();
  const Population& population = *scenario.population;
  const auto is_of_run = [&](std::int64_t row, int action) {
    return row >= 0 && row < population.worlds() * population.agents() && action >= 0 &&
           action < catalog.action_count() + catalog.event_count();
  };
  const auto is_in_town = [&](const auto& record) {
    const auto is_below = [](int index, int end) { return index >= kNone && index < end; };
    const int zones = scenario.venues().zone_count();
    return is_below(record.goal, catalog.action_count()) &&
           is_below(record.venue, scenario.venues().count()) && is_below(record.origin, zones) &&
           is_below(record.destination, zones) &&
           (record.origin == kNone) == (record.destination == kNone) &&
           (record.origin == kNone || record.action < catalog.action_count());
  };
  const double latest = catalog.minutes_at(static_cast<double>(given.time.step + 1)) / 60;
  for (const Episode& episode : given.interrupted) {
    require_of_state(is_of_run(episode.row, episode.action) && episode.drive >= kForced &&
                         episode.drive < catalog.drive_count && episode.host >= kNone &&
                         episode.host < population.agents() &&
                         episode.outcome < Outcome::kRunning && episode.start >= 0 &&
                         episode.end >= episode.start && episode.end <= latest &&
                         is_in_town(episode),
                     "an interrupted episode is not one of the run");
    state.interrupted.emplace_back(episode).row = population.key_of(episode.row);
  }
  for (const PendingCount& count : given.pending) {
    require_of_state(is_of_run(count.row, count.action),
                     "a pending count is for no agent or action");
    state.pending.emplace_back(count).row = population.key_of(count.row);
  }
  for (const Passage& passage : given.passages) {
    require_of_state(is_of_run(passage.row, passage.action) && is_in_town(passage) &&
                         (passage.is_trip() || passage.venue != kNone),
                     "a pending trip or visit is not one of this town");
    state.passages.emplace_back(passage).row = population.key_of(passage.row);
  }
}

}  // namespace

void require_of_state(bool holds, const std::string& problem) {
  if (!holds) throw ModelError("the state does not fit this simulation: " + problem);
}

State to_named_columns(const Scenario& scenario, const StoredState& state) {
  const Population& population = *scenario.population;
  State made{
      state.time, {}, by_row(population, state.pending), by_row(population, state.interrupted)};
  made.resets = population.resets();
  made.passages = by_row(population, state.passages);
  for (int id = 0; id < kColumnKinds; ++id) {
    if (!holds_anything(scenario, id, state.in_mid_step())) continue;
    const auto read = [scenario, store = state.store, id, mid_step = state.in_mid_step()](
                          Eigen::Index first, StateColumn::Numbers& numbers) {
      read_column(scenario, *store, id, mid_step, first, numbers);
    };
    const ColumnKind& kind = kColumns.at(id);
    made.columns.try_emplace(std::string(kind.name), rows_of(population, kind),
                             scenario.catalog().columns.widths.at(id), read, kind.is_whole());
  }
  return made;
}

void take_resets(Scenario& scenario, const State& state) {
  const auto& [counts, steps] = state.resets;
  if (counts.empty() && steps.empty() && !scenario.population->has_resets()) return;
  const std::int64_t worlds = scenario.population->worlds();
  const auto are_within = [&](const std::vector<std::int64_t>& numbers, std::int64_t most) {
    return std::ssize(numbers) == (counts.empty() ? 0 : worlds) &&
           std::ranges::all_of(numbers,
                               [&](std::int64_t number) { return number >= 0 && number <= most; });
  };
  require_of_state(
      are_within(counts, (std::int64_t{1} << 52U) / worlds) && are_within(steps, state.time.step),
      "its resets are not those of these worlds");
  scenario.population = std::make_shared<Population>(*scenario.population);
  scenario.population->take_resets(state.resets);
}

bool has_absent(const State& state) {
  const auto living = state.columns.find("living");
  return living != state.columns.end() && (living->second.read().array() == 0).any();
}

StoredState from_named_columns(const Scenario& scenario, const State& state) {
  const Catalog& catalog = scenario.catalog();
  const Population& population = *scenario.population;
  const GameTime& time = state.time;
  require_of_state(time.step >= 0 && time.step < 1'000'000'000'000'000 && time.fraction > -1e-8 &&
                       time.fraction < 1 && std::abs(time.carry) < 1e-12,
                   "its time is not a moment of a run");
  require_of_state(
      !state.settled || (*state.settled >= 0 && *state.settled <= time.into_step() + kSlack),
      "its levels are ahead of its time");

  StoredState made{.time = time};
  const bool has_lines = made.in_mid_step() && !state.settled;
  made.store = std::make_shared<Store>(scenario, Tiling{scenario.reach()}, has_lines);
  for (Tile& tile : made.store->tiles()) {
    tile.start_afresh(catalog, population);
    if (!has_lines || population.agents() > 0) continue;
    tile.slopes.matrix(tile.blocks()).setZero();
    tile.anchors.matrix(tile.blocks()).setZero();
  }
  std::map<std::string, StateColumn> left = state.columns;
  for (int id = 0; id < kColumnKinds; ++id) {
    if (!holds_anything(scenario, id, has_lines)) continue;
    const std::string name(kColumns.at(id).name);
    const auto given = left.extract(name);
    require_of_state(!given.empty(), "it lacks " + name);
    take_column(scenario, id, given.mapped(), made, has_lines);
  }
  if (!left.empty())
    require_of_state(false, "it has " + left.begin()->first + ", which this model does not");
  for (Tile& tile : made.store->tiles()) {
    check_agents(tile);
    tile.find_households(0);
    if (catalog.columns.width("host") > 0) check_parties(catalog, tile);
    if (catalog.has_town() && population.agents() > 0) check_standings(scenario, tile);
  }
  take_notes(scenario, state, made);
  return made;
}

}  // namespace needsim::detail
