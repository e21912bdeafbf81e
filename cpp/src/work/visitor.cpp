#include "work/visitor.hpp"

#include <array>

namespace needsim::detail {

void Visitor::arrive(Workspace& work, Block& block, LaneMask lanes) {
  const TownCode& town = work.code.town;
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init)
  std::array<double, kLanes> spots, homes, ends, lengths;
  int count = 0;
  block.words[town.travelling_word] &= ~lanes;
  for_each_lane(lanes, [&](int index) {
    const Lane lane{block, index};
    const double spot = std::exchange(lane.at(town.destination_column), kNoTrip);
    lane.put(block.words[town.away_word], spot != kHome);
    spots[count] = lane.at(town.spot_column) = spot;
    homes[count++] = lane.at(town.home_zone_column);
  });
  for (const KeptDistance& each : town.distances) {
    if (each.to_column == town.destination_column) continue;
    count = 0;
    for_each_lane(lanes, [&](int lane) {
      ends[count++] = each.to_column == kNone ? kHome : block.at(each.to_column, lane);
    });
    each.function->apply(spots.data(), ends.data(), homes.data(), lengths.data(), count, 0);
    count = 0;
    for_each_lane(lanes, [&](int lane) { block.at(each.column, lane) = lengths[count++]; });
  }
  work.fresh = 0;
}

}  // namespace needsim::detail
