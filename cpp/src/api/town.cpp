// Where the agents of a simulation are.

#include <functional>

#include "api/parts.hpp"
#include "base/text.hpp"
#include "needsim/simulation.hpp"
#include "state/standing.hpp"

namespace needsim {
namespace detail {
namespace {

/// What `read(tile, lane)` gives, by row.
template <class Read>
Eigen::ArrayXi read_indices(const SimulationParts& parts, const Read& read) {
  Eigen::ArrayXi indices(parts.population().rows());
  for (const Tile& tile : parts.state.store->tiles()) {
    for (int lane = 0; lane < tile.lanes; ++lane)
      indices[tile.row(parts.population(), lane)] = read(tile, lane);
  }
  return indices;
}

/// A member of each agent's Standing.
template <class Member>
Eigen::ArrayXi read_standings(const SimulationParts& parts, Member member) {
  return read_indices(parts, [&](const Tile& tile, int lane) {
    return std::invoke(member, Standing(parts.catalog(), tile, lane));
  });
}

}  // namespace

Eigen::ArrayXi read_goals(const SimulationParts& parts) {
  return read_standings(parts, &Standing::goal);
}

}  // namespace detail

std::vector<Venue> Simulation::venue_table() const {
  const detail::SimulationParts::Use parts(*parts_);
  const detail::Venues& venues = parts->scenario.venues();
  std::vector<Venue> table;
  table.reserve(venues.count());
  for (int venue = 0; venue < venues.count(); ++venue) table.push_back(venues.describe(venue));
  return table;
}

Eigen::ArrayXi Simulation::venues() const {
  return detail::read_standings(*detail::SimulationParts::Use(*parts_), &detail::Standing::venue);
}

Eigen::ArrayXi Simulation::venues_in_mind(const std::string& place) const {
  const detail::SimulationParts::Use parts(*parts_);
  const detail::Catalog& catalog = parts->catalog();
  const auto index = catalog.find_world_place(place);
  if (!index) {
    throw UnknownName("unknown world place " + detail::quote(place) +
                      detail::suggest(place, catalog.world_place_names()));
  }
  const int column = catalog.columns.first("in_mind") + *index;
  return detail::read_indices(*parts, [&](const detail::Tile& tile, int lane) {
    return static_cast<int>(tile.at(column, lane));
  });
}

Eigen::ArrayXi Simulation::spots() const {
  return detail::read_standings(*detail::SimulationParts::Use(*parts_), &detail::Standing::spot);
}

Eigen::ArrayXi Simulation::destinations() const {
  return detail::read_standings(*detail::SimulationParts::Use(*parts_),
                                &detail::Standing::destination);
}

Eigen::ArrayXi Simulation::goals() const {
  return detail::read_goals(*detail::SimulationParts::Use(*parts_));
}

}  // namespace needsim
