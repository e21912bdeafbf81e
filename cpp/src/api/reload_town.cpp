#include "api/reload_town.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "step/town.hpp"

namespace needsim::detail {
namespace {

/// The places in a list of `count` to which nothing is matched.
std::vector<int> unmatched(const std::vector<int>& matched, std::size_t count) {
  std::vector<int> added;
  for (int place = 0; std::cmp_less(place, count); ++place) {
    if (std::ranges::count(matched, place) == 0) added.push_back(place);
  }
  return added;
}

/// By world and venue: the rows of those who came after its seats were full.
std::map<std::pair<std::int64_t, int>, std::vector<std::int64_t>> crowds_beyond_seats(
    SimulationParts& parts) {
  std::vector<std::tuple<std::int64_t, int, double, std::int64_t>> inside;
  for (const Tile& tile : parts.store().tiles()) {
    for (int lane = 0; lane < tile.lanes; ++lane) {
      const Standing own(parts.catalog(), tile, lane);
      if (own.inside == kNone || !parts.scenario.venue_tables->has_limits(own.inside)) continue;
      inside.emplace_back(tile.whole(kWorldColumn, lane), own.spot,
                          tile.at("started_minutes", lane), tile.row(parts.population(), lane));
    }
  }
  std::ranges::sort(inside);
  std::map<std::pair<std::int64_t, int>, std::vector<std::int64_t>> beyond;
  std::pair<std::int64_t, int> last(kNone, kNone);
  for (int count = 0; const auto& [world, venue, started, row] : inside) {
    count = std::exchange(last, {world, venue}) == std::pair(world, venue) ? count + 1 : 1;
    if (count > parts.scenario.venue_tables->seats(world, venue)) beyond[last].push_back(row);
  }
  return beyond;
}

}  // namespace

bool may_go_on_there(const Standing& old, const Catalog& after, const Matches& matches,
                     int action) {
  const auto is_gone = [&](int spot) { return spot >= 0 && matches.venues[spot] == kNone; };
  if (after.is_travel(action) != old.is_travelling()) return false;
  if (old.is_travelling()) return !is_gone(old.spot) && !is_gone(old.destination);
  const Site& site = after.sites[action];
  if (site.is_home) return Matches::in(matches.venues, old.spot) == kHome;
  return site.is_anywhere() || Matches::in(matches.world_places, old.inside) == site.world_place;
}

void translate_standing(const Catalog& after, const Matches& matches, const Tile& tile, int lane) {
  if (!after.has_town()) return;
  const auto translate = [&](ColumnId kind, const std::vector<int>& places, int offset = 0) {
    double& index = tile.at(after.columns.first(kind) + offset, lane);
    index = Matches::in(places, static_cast<int>(index));
  };
  const bool is_cut = Standing(after, tile, lane).is_travelling() && !tile.is("running", lane);
  translate("spot", matches.venues);
  translate("inside", matches.world_places);
  translate("destination", matches.venues);
  translate("goal", matches.actions);
  for (int place = 0; place < after.world_place_count(); ++place)
    translate("in_mind", matches.venues, place);
  if (is_cut) tile.at(after.columns.first("destination"), lane) = kNoTrip;
  if (const int goal = Standing(after, tile, lane).goal;
      is_cut || goal == kNone || after.is_travel(goal)) {
    tile.at(after.columns.first("goal"), lane) = kNone;
    tile.at(after.columns.first("goal_score"), lane) = 0;
    tile.put(after.columns.first("goal_ordered"), lane, false);
  }
}

void start_new_town_parts(Worker& worker, const Matches& matches) {
  const Catalog& catalog = worker.work.catalog;
  for (const int place : unmatched(matches.world_places, catalog.world_places.size()))
    draw_first_venues(worker.work, place);
  const std::vector<int> sums = unmatched(matches.sums, catalog.sums.size());
  if (!sums.empty()) take_sums_now(worker, sums);
}

void put_out_of_full_venues(SimulationParts& before, SimulationParts& after,
                            const Matches& matches) {
  if (after.catalog().world_places.empty()) return;
  auto beyond = crowds_beyond_seats(after);
  if (beyond.empty()) return;
  for (const auto& [cell, rows] : crowds_beyond_seats(before)) {
    const auto found = beyond.find({cell.first, matches.venues[cell.second]});
    if (found != beyond.end() && found->second.size() <= rows.size()) beyond.erase(found);
  }
  std::vector<std::int64_t> rows;
  for (const auto& [cell, last] : beyond) rows.insert(rows.end(), last.begin(), last.end());
  after.change_rows(rows, [](Worker& worker) { put_outside(worker, false); });
}

}  // namespace needsim::detail
