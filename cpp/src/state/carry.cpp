#include "state/carry.hpp"

#include <algorithm>

#include "state/levels.hpp"

namespace needsim::detail {
namespace {

/// Which columns, words and stores' lines of a block go where in another.
struct Routes {
  struct Route {
    int from;
    int to;
  };

  /// Lanes that lie in one block on both sides.
  void follow(const Tile& source, int from, const Tile& target, int to, int count,
              bool mid_step) const {
    const auto copy = [&](Sheet<double> Tile::* sheet, int column, int into) {
      std::copy_n(&Tile::at(source.*sheet, column, from), count,
                  &Tile::at(target.*sheet, into, to));
    };
    for (const Route& route : columns) copy(&Tile::columns, route.from, route.to);
    for (const Route& route : stores) {
      copy(&Tile::columns, store_column(route.from), store_column(route.to));
      if (!mid_step) continue;
      copy(&Tile::slopes, route.from, route.to);
      copy(&Tile::anchors, route.from, route.to);
      copy(&Tile::anchors, store_counts.from + route.from, store_counts.to + route.to);
    }
    const LaneMask own = lanes_between(to % kLanes, (to % kLanes) + count);
    for (const Route& route : words) {
      LaneMask& mask = target.words.block(to / kLanes)[route.to];
      mask = (mask & ~own) |
             (std::rotl(source.words.block(from / kLanes)[route.from], to - from) & own);
    }
  }

  Route store_counts;
  std::vector<Route> columns = {};
  std::vector<Route> words = {};
  std::vector<Route> stores = {};
};

Routes routes_between(const Catalog& before, const Catalog& after, const Matches& matches) {
  Routes routes{{before.store_count(), after.store_count()}};
  for (int column = kIdentityColumns; column < store_column(0); ++column)
    routes.columns.push_back({column, column});
  for (int word = kFirstWords; word < single_place(kColumnKinds, true); ++word)
    routes.words.push_back({word, word});
  const auto add_route = [&](int id, int from, int to) {
    (kColumns.at(id).is_flag() ? routes.words : routes.columns)
        .push_back({before.columns.firsts.at(id) + from, after.columns.firsts.at(id) + to});
  };
  const auto add_matched = [&](ColumnId kind, const std::vector<int>& places) {
    for (int from = 0; from < std::ssize(places); ++from) {
      if (places[from] != kNone) add_route(kind.id, from, places[from]);
    }
  };
  add_matched("ended_minutes", matches.actions);
  add_matched("in_mind", matches.world_places);
  add_matched("due_draws", matches.world_places);
  add_matched("sums", matches.sums);
  for (int id = 0; id < kColumnKinds; ++id) {
    const Width width = kColumns.at(id).width;
    if ((width == Width::kIfJoint || width == Width::kIfTown) && before.columns.widths.at(id) > 0 &&
        after.columns.widths.at(id) > 0) {
      add_route(id, 0, 0);
    }
  }
  for (int store = 0; store < before.store_count(); ++store) {
    if (matches.stores[store] != kNone) routes.stores.push_back({store, matches.stores[store]});
  }
  for (int event = 0; event < before.event_count(); ++event) {
    if (matches.events[event] == kNone) continue;
    const EventPlace& from = before.events[event];
    const EventPlace& to = after.events[matches.events[event]];
    routes.words.push_back({from.last_test_word, to.last_test_word});
    for (int stack = 0; stack < std::min(from.stacks, to.stacks); ++stack)
      routes.columns.push_back({from.first_expiry + stack, to.first_expiry + stack});
  }
  return routes;
}

Routes routes_of_household(const Catalog& catalog) {
  Routes routes{{catalog.store_count(), catalog.store_count()}};
  for (int id = 0; id < kColumnKinds; ++id) {
    const ColumnKind& kind = kColumns.at(id);
    if (kind.scope != Scope::kHousehold || kind.only_in_mid_step()) continue;
    const bool is_level = kind.holds == Holds::kLevel;
    auto& list = is_level ? routes.stores : kind.is_flag() ? routes.words : routes.columns;
    const int first = catalog.columns.firsts.at(id) - (is_level ? store_column(0) : 0);
    for (int place = first; place < first + catalog.columns.widths.at(id); ++place)
      list.push_back({place, place});
  }
  return routes;
}

/// An event with fewer stacks keeps its newest occurrences that are active.
void keep_newest(const EventPlace& from, const Tile& source, int lane, const EventPlace& to,
                 const Tile& target, int into, double minutes) {
  int kept = 0;
  for (int stack = 0; stack < from.stacks && kept < to.stacks; ++stack) {
    const double expiry = source.at(from.first_expiry + stack, lane);
    if (expiry > minutes + kSlack) target.at(to.first_expiry + kept++, into) = expiry;
  }
  for (; kept < to.stacks; ++kept) target.at(to.first_expiry + kept, into) = kNever;
}

Store::Place anchored_place(const Scenario& scenario, const StoredState& state,
                            std::int64_t position) {
  const Store::Place place = state.store->locate(position);
  if (state.in_mid_step()) anchor(scenario.catalog(), *place.tile);
  return place;
}

}  // namespace

Matches::Matches(const Scenario& earlier, const Scenario& next)
    : drives(earlier.catalog().drive_count, kNone), stores(earlier.catalog().store_count(), kNone) {
  const Catalog& before = earlier.catalog();
  const Catalog& after = next.catalog();
  for (const std::string& name : before.world_place_names())
    world_places.push_back(after.find_world_place(name).value_or(kNone));
  for (int venue = 0; venue < earlier.venues().count(); ++venue) {
    const int place = in(world_places, earlier.venues().place_of(venue));
    venues.push_back(place == kNone                      ? kNone
                     : venue < earlier.venues().listed() ? venue
                                                         : next.venues().of_place(place)[0]);
  }
  for (const Sum& sum : before.sums) sums.push_back(find_sum(after.sums, sum.call).value_or(kNone));
  for (int index = 0; index < std::ssize(before.levels); ++index) {
    const Level& old = before.levels[index];
    const std::optional<int> found = after.find_level(old.name);
    if (!found) continue;
    const Level& level = after.levels[*found];
    if (old.is_drive() && level.is_drive()) drives[index] = *found;
    const auto is_stored = [](const Level& each) { return each.store != kNone && !each.synced; };
    if (old.kind == level.kind && is_stored(old) && is_stored(level))
      stores[old.store] = level.store;
  }
  for (const Action& action : before.spec.actions)
    actions.push_back(after.find_action(action.name).value_or(kNone));
  for (int event = 0; event < before.event_count(); ++event) {
    const std::optional<int> found = after.find_event(before.spec.events[event].name);
    events.push_back(found && after.events[*found].scope == before.events[event].scope ? *found
                                                                                       : kNone);
  }
}

std::shared_ptr<Store> carry_to_model(const Scenario& before, const StoredState& state,
                                      const Scenario& after, const Matches& matches) {
  const Routes routes = routes_between(before.catalog(), after.catalog(), matches);
  const double minutes = state.minutes(before.catalog());
  auto made = std::make_shared<Store>(after, Tiling{after.reach()}, state.in_mid_step());
  for (const Tile& tile : made->tiles()) {
    tile.start_afresh(after.catalog(), *after.population);
    if (state.in_mid_step()) {
      tile.slopes.matrix(tile.blocks()).setZero();
      tile.anchors.matrix(tile.blocks()).setZero();
    }
    for (int lane = 0, count = 0; lane < tile.lanes; lane += count) {
      const auto [source, from] = anchored_place(before, state, tile.first + lane);
      count = std::min({tile.lanes - lane, source->lanes - from, kLanes - (lane % kLanes),
                        kLanes - (from % kLanes)});
      routes.follow(*source, from, tile, lane, count, state.in_mid_step());
      for (int event = 0; event < std::ssize(matches.events); ++event) {
        if (matches.events[event] == kNone) continue;
        const EventPlace& old = before.catalog().events[event];
        const EventPlace& place = after.catalog().events[matches.events[event]];
        for (int at = 0; place.stacks < old.stacks && at < count; ++at)
          keep_newest(old, *source, from + at, place, tile, lane + at, minutes);
      }
    }
  }
  return made;
}

std::shared_ptr<Store> carry_to_households(const Scenario& before, const StoredState& state,
                                           const Scenario& after,
                                           std::span<const std::int64_t> earlier) {
  const Catalog& catalog = after.catalog();
  const Population& old = *before.population;
  const Population& population = *after.population;
  const bool mid_step = state.in_mid_step();
  const Routes shared = routes_of_household(catalog);
  auto made = std::make_shared<Store>(after, Tiling{after.reach()}, mid_step);
  std::vector<std::int64_t> origins;
  for (const Tile& tile : made->tiles()) {
    origins.resize(tile.lanes);
    for (int lane = 0; lane < tile.lanes; ++lane)
      origins[lane] = old.position_of(population.row_at(tile.first + lane));
    for (int lane = 0, count = 0; lane < tile.lanes; lane += count) {
      const auto [source, from] = anchored_place(before, state, origins[lane]);
      const int most = std::min(tile.lanes - lane, source->lanes - from);
      for (count = 1; count < most && origins[lane + count] == origins[lane] + count;) ++count;
      tile.copy_lanes(catalog, *source, from, lane, count, mid_step);
    }
    tile.identify(population, {tile.first, tile.lanes}, 0);
    for (int lane = 0; lane < tile.lanes; ++lane) {
      const std::int64_t home = earlier[tile.whole(kHouseholdColumn, lane)];
      if (home == old.household_of(tile.whole(kAgentColumn, lane))) continue;
      if (home == old.households()) {
        tile.clear(catalog, population, Scope::kHousehold, lane, 1);
        continue;
      }
      const Span span =
          old.household_span((tile.whole(kWorldColumn, lane) * old.households()) + home);
      const auto [source, from] = anchored_place(before, state, span.first);
      shared.follow(*source, from, tile, lane, 1, mid_step);
    }
  }
  return made;
}

}  // namespace needsim::detail
