#pragma once

#include "state/tile.hpp"

namespace needsim::detail {

/// Where an agent is and is going, as its columns say. Without a town, that is at home.
struct Standing {
  Standing() = default;
  Standing(const Catalog& catalog, const Tile& tile, int lane) {
    if (!catalog.has_town()) return;
    const auto read = [&](ColumnId kind) {
      return static_cast<int>(tile.at(catalog.columns.first(kind), lane));
    };
    spot = read("spot");
    inside = read("inside");
    destination = read("destination");
    goal = read("goal");
  }

  bool is_travelling() const { return destination != kNoTrip; }
  /// The venue that it is inside, or kNone.
  int venue() const { return inside != kNone ? spot : kNone; }

  int spot = kHome;
  /// A world place, or kNone.
  int inside = kNone;
  int destination = kNoTrip;
  int goal = kNone;
};

/// Gives an Episode or a Passage the venue or the trip of the agent in a lane.
template <class Record>
void locate(Record& record, const Population& population, const Tile& tile, int lane) {
  const Standing standing(population.catalog(), tile, lane);
  record.venue = standing.venue();
  if (!standing.is_travelling()) return;
  const int home = population.home_zone(tile.whole(kHouseholdColumn, lane));
  record.goal = static_cast<std::int16_t>(standing.goal);
  record.origin = population.venues()->zone_of(standing.spot, home);
  record.destination = population.venues()->zone_of(standing.destination, home);
}

}  // namespace needsim::detail
