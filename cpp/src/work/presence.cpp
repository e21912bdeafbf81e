#include "work/presence.hpp"

#include <algorithm>

#include "base/bits.hpp"

namespace needsim::detail {

namespace {

/// Calls `visit(first lane, count)` for each part of some lanes that lies in one block.
template <class Visit>
void for_each_run(int first, int end, const Visit& visit) {
  for (int count = 0; first < end; first += count) {
    count = std::min(end - first, kLanes - (first % kLanes));
    visit(first, count);
  }
}

}  // namespace

void Presence::find(const BlockRun& blocks, int members, const Population& population, Crew* crew) {
  population_ = &population;
  crew_ = crew;
  venues_ = population.venues()->count();
  groups_.resize(blocks.lanes);
  share_out(crew, (blocks.lanes + kLanes - 1) / kLanes,
            [&](int first, int end) { find_groups(blocks, members, first, end); });
}

void Presence::find_groups(const BlockRun& blocks, int members, int first, int end) {
  for (int block = first; block < end; ++block) {
    const auto column = [&](int index) {
      return blocks.column(index).fetching_ahead(block * kLanes);
    };
    const int lanes = std::min(kLanes, blocks.lanes - (block * kLanes));
    std::int32_t* const groups = &groups_[static_cast<std::size_t>(block) * kLanes];
    const double* const households = column(kHouseholdColumn);
    for (int lane = 0; lane < lanes; ++lane)
      groups[lane] = venues_ + static_cast<std::int32_t>(households[lane]);
    const Word* const words = blocks.words + (block * blocks.words_size);
    const TownCode& town = *blocks.town;
    if (const LaneMask away = words[town.away_word]; away != 0) {
      LaneMask inside = 0;
      for (const WorldPlaceCode& place : town.places) inside |= words[place.inside_word];
      const double* const spots = column(town.spot_column);
      for_each_lane(inside,
                    [&](int lane) { groups[lane] = static_cast<std::int32_t>(spots[lane]); });
      for_each_lane(away & ~inside, [&](int lane) { groups[lane] = kAlone; });
    }
    // One who walks within its home is still there.
    if (const LaneMask leaving = words[town.travelling_word] & ~words[town.away_word];
        leaving != 0) {
      const double* const destinations = column(town.destination_column);
      for_each_lane(leaving, [&](int lane) {
        if (destinations[lane] != kHome) groups[lane] = kAlone;
      });
    }
    if (!blocks.mortal) continue;
    const double* const counted = column(members);
    for (int lane = 0; lane < lanes; ++lane)
      groups[lane] = counted[lane] != 0 ? groups[lane] : kAbsent;
  }
}

/// Calls `visit(lane, its own number)` for all of the world that begins at `first_lane`.
template <class Visit>
void Presence::in_order_of_indices(int first_lane, LaneColumn own, const Visit& visit) const {
  const auto agents = static_cast<int>(population_->agents());
  if (population_->is_in_order()) {
    return for_each_run(first_lane, first_lane + agents, [&](int first, int count) {
      const double* const numbers = own.fetching_ahead(first);
      for (int at = 0; at < count; ++at) visit(first + at, numbers[at]);
    });
  }
  for (int agent = 0; agent < agents; ++agent) {
    const int lane = first_lane + static_cast<int>(population_->position_of(agent));
    visit(lane, own[lane]);
  }
}

void Presence::sum(Aggregation aggregation, LaneColumn own, LaneColumn result) {
  if (aggregation == Aggregation::kWorldMean) return average_worlds(own, result);
  sum_here(aggregation == Aggregation::kHereMean, own, result);
}

void Presence::sum_here(bool is_mean, LaneColumn own, LaneColumn result) {
  const auto size = static_cast<int>(population_->rows_per_world());
  // Those who are in no group add to two more, which are never read.
  const std::size_t groups = venues_ + population_->households() - kAbsent;
  sums_.resize(groups);
  counts_.resize(groups);
  double* const sums = sums_.data() - kAbsent;
  std::int32_t* const counts = counts_.data() - kAbsent;
  const std::int32_t* const of_lane = groups_.data();
  for (int world = 0; world < std::ssize(groups_); world += size) {
    if (groups > 4 * static_cast<std::size_t>(size)) {
      // Among many venues, few have anybody.
      for (int lane = world; lane < world + size; ++lane)
        sums[of_lane[lane]] = counts[of_lane[lane]] = 0;
    } else {
      std::ranges::fill(sums_, 0);
      std::fill_n(counts_.begin(), is_mean ? groups : 0, 0);
    }
    in_order_of_indices(world, own,
                        [=](int lane, double number) { sums[of_lane[lane]] += number; });
    for (int lane = world; is_mean && lane < world + size; ++lane) ++counts[of_lane[lane]];
    share_out(crew_, size, [&](int first, int end) {
      for_each_run(world + first, world + end, [&](int lane, int count) {
        const double* const alone = own.fetching_ahead(lane);
        double* const out = result.fetching_ahead(lane);
        for (int at = 0; at < count; ++at) {
          const std::int32_t group = of_lane[lane + at];
          out[at] =
              pick_bits(group >= 0, is_mean ? sums[group] / counts[group] : sums[group], alone[at]);
        }
      });
    });
  }
}

void Presence::average_worlds(LaneColumn own, LaneColumn result) const {
  const auto size = static_cast<int>(population_->rows_per_world());
  for (int world = 0; world < std::ssize(groups_); world += size) {
    double sum = 0;
    int count = 0;
    in_order_of_indices(world, own, [&](int lane, double number) {
      sum += groups_[lane] != kAbsent ? number : 0;
      count += groups_[lane] != kAbsent ? 1 : 0;
    });
    const double mean = sum / std::max(count, 1);
    share_out(crew_, size, [&](int first, int end) {
      for_each_run(world + first, world + end, [&](int lane, int lanes) {
        std::fill_n(result.fetching_ahead(lane), lanes, mean);
      });
    });
  }
}

}  // namespace needsim::detail
