#include "state/venue_tables.hpp"

#include <algorithm>
#include <cmath>

#include "base/pages.hpp"
#include "base/text.hpp"
#include "needsim/machine.hpp"
#include "state/venue_lanes.hpp"

namespace needsim::detail {
namespace {

bool is_weight(double number) { return number >= 0 && number < kInfinity; }

/// The place of the first of some cumulative sums that is above that share of `total`, or else
/// equal to it. It is known to lie in `first`..`last`.
int pick(const double* sums, int first, int last, double share, double total) {
  const double bound = share * total;
  // With no branch to foresee.
  for (int count = last - first + 1; count > 1; count -= count / 2) {
    const double sum = sums[first + (count / 2) - 1];
    first += (sum <= bound && sum < total ? 1 : 0) * (count / 2);
  }
  return first;
}

}  // namespace

/// Fills in one place's tables.
class VenueTables::Builder {
 public:
  Builder(VenueTables& tables, const CompiledModel& compiled, int index, std::int64_t worlds)
      : tables_(tables),
        venues_(*tables.venues_),
        town_(compiled.step.town),
        code_(town_.places[index]),
        place_(tables.places_[index]),
        lanes_(compiled.step.blueprint.layout.columns),
        worlds_(worlds) {
    place_.pull_path = code_.pull.path;
    group_by_zone(venues_.of_place(index));
  }

  void find_seats() {
    for (std::int64_t world = 0; world < (tables_.seats_by_world_ ? worlds_ : 1); ++world) {
      for_each_venue(code_.seats, world, [&](std::int64_t at, double seats) {
        if (!(seats >= 0 && seats == std::floor(seats)))
          refuse(code_.seats, "must be a whole number of 0 or more", seats, at, world);
        tables_.seats_[(world * venues_.count()) + place_.venues[at]] = seats;
        place_.has_limits = place_.has_limits || seats < kInfinity;
      });
    }
  }

  void find_weights() {
    const std::int64_t worlds = code_.size.is_by_world || code_.pull.is_by_world ? worlds_ : 1;
    const double numbers =
        (static_cast<double>(place_.zones.size() + kShares) * venues_.zone_count()) +
        static_cast<double>(place_.venues.size());
    require_memory(numbers * static_cast<double>(worlds) * sizeof(double),
                   code_.pull.path + " between " + std::to_string(venues_.zone_count()) + " zones",
                   worlds > 1 ? "merge zones, or lower `worlds`" : "merge zones");
    place_.by_world.resize(worlds);
    for (std::int64_t world = 0; world < worlds; ++world) {
      sum_sizes(world);
      sum_zones(world);
    }
  }

 private:
  void group_by_zone(std::vector<std::int32_t> venues) {
    std::ranges::stable_sort(venues, {}, [&](int venue) { return venues_.zone_of(venue); });
    for (int at = 0; at < std::ssize(venues); ++at) {
      if (at > 0 && venues_.zone_of(venues[at]) == place_.zones.back()) continue;
      place_.zones.push_back(venues_.zone_of(venues[at]));
      place_.starts.push_back(at);
    }
    place_.starts.push_back(static_cast<std::int32_t>(venues.size()));
    place_.venues = std::move(venues);
  }

  template <class Take>
  void for_each_venue(const VenueField& field, std::int64_t world, const Take& take) {
    const auto fill = [&](std::int64_t at, const auto& set) {
      set(kWorldColumn, static_cast<double>(world));
      set(code_.in_mind_column, place_.venues[at]);
    };
    lanes_.compute(field, std::ssize(place_.venues), nullptr, fill, take);
  }

  [[noreturn]] void refuse(const VenueField& field, const std::string& rule, double number,
                           std::int64_t at, std::int64_t world) const {
    ModelError error =
        field_error(field.path, rule + ", but is " + show(number) + " for the venue " +
                                    venues_.venue_name(place_.venues[at]));
    error.world = world;
    throw error;
  }

  void sum_sizes(std::int64_t world) {
    std::vector<double>& sizes = place_.by_world[world].sizes;
    sizes.reserve(place_.venues.size());
    auto next_zone = place_.starts.begin();
    for_each_venue(code_.size, world, [&](std::int64_t at, double size) {
      if (!is_weight(size)) refuse(code_.size, "must be finite and 0 or more", size, at, world);
      const bool is_first = at == *next_zone;
      next_zone += is_first ? 1 : 0;
      sizes.push_back(is_first ? size : sizes.back() + size);
    });
  }

  void sum_zones(std::int64_t world) {
    Weights& weights = place_.by_world[world];
    const std::int64_t count = std::ssize(place_.zones);
    weights.of_zones.reserve(count * venues_.zone_count());
    prefer_large_pages(weights.of_zones.data(), weights.of_zones.capacity() * sizeof(double));
    for (int home = 0; home < venues_.zone_count(); ++home) {
      const auto fill = [&](std::int64_t zone, const auto& set) {
        set(kWorldColumn, static_cast<double>(world));
        set(town_.home_zone_column, home);
        set(code_.in_mind_column, place_.venues[place_.starts[zone]]);
      };
      const auto from_home = [&] { return " from zone " + venues_.zone_name(home); };
      double total = 0;
      lanes_.compute(code_.pull, count, nullptr, fill, [&](std::int64_t zone, double pull) {
        const double size = weights.sizes[place_.starts[zone + 1] - 1];
        if (size > 0) total += pull * size;
        weights.of_zones.push_back(total);
        if (size == 0 || (is_weight(pull) && total < kInfinity) || weights.problems.contains(home))
          return;
        weights.problems[home] =
            "must be finite and 0 or more, as must its sum, but is " + show(pull) + from_home() +
            " to " + venues_.zone_name(place_.zones[zone]) +
            (pull > 0 ? "; where a distance is 0, add a little to it, as in (0.1 + trip.km) ** -2"
                      : "");
      });
      weights.totals.push_back(total);
      for (int share = 0; share <= kShares; ++share) {
        weights.picks.push_back(pick(&weights.of_zones[home * count], 0,
                                     static_cast<int>(count) - 1,
                                     static_cast<double>(share) / kShares, total));
      }
      if (total != 0) continue;
      weights.problems.try_emplace(home, "times `size` is 0 for every venue" + from_home() +
                                             ", so none can be drawn there; let it fade more "
                                             "slowly, and shut venues with `open`");
    }
  }

  // NOLINTBEGIN(cppcoreguidelines-avoid-const-or-ref-data-members)
  VenueTables& tables_;
  const Venues& venues_;
  const TownCode& town_;
  const WorldPlaceCode& code_;
  OfPlace& place_;
  // NOLINTEND(cppcoreguidelines-avoid-const-or-ref-data-members)
  VenueLanes lanes_;
  std::int64_t worlds_;
};

VenueTables::VenueTables(const CompiledModel& compiled, const Population& population)
    : venues_(population.venues()),
      places_(compiled.step.town.places.size()),
      seats_by_world_(std::ranges::any_of(
          compiled.step.town.places, [](const auto& place) { return place.seats.is_by_world; })) {
  const std::int64_t cells = (seats_by_world_ ? population.worlds() : 1) * venues_->count();
  require_memory(static_cast<double>(cells) * sizeof(double), "the venues' seats in every world",
                 "lower `worlds`");
  seats_.resize(cells);
  for (int place = 0; place < std::ssize(places_); ++place) {
    Builder builder(*this, compiled, place, population.worlds());
    builder.find_seats();
    builder.find_weights();
  }
  if (population.agents() == 0) return;
  std::vector<bool> is_checked(venues_->zone_count());
  for (std::int64_t household = 0; household < population.households(); ++household) {
    const int zone = population.home_zone(household);
    if (!is_checked[zone]) check_home(zone);
    is_checked[zone] = true;
  }
}

void VenueTables::check_home(int zone) const {
  for (const OfPlace& place : places_) {
    for (std::int64_t world = 0; world < std::ssize(place.by_world); ++world) {
      const auto& problems = place.by_world[world].problems;
      if (!problems.contains(zone)) continue;
      ModelError error = field_error(place.pull_path, problems.at(zone));
      error.world = world;
      throw error;
    }
  }
}

int VenueTables::draw(int place, std::int64_t world, int home_zone, double for_zone,
                      double for_venue) const {
  const OfPlace& own = places_[place];
  const Weights& weights = own.by_world[own.by_world.size() > 1 ? world : 0];
  const std::int32_t* const around =
      &weights.picks[(home_zone * (kShares + 1)) + static_cast<int>(for_zone * kShares)];
  const int zone = pick(&weights.of_zones[home_zone * own.zones.size()], around[0], around[1],
                        for_zone, weights.totals[home_zone]);
  const int last = own.starts[zone + 1] - 1;
  return own
      .venues[pick(weights.sizes.data(), own.starts[zone], last, for_venue, weights.sizes[last])];
}

}  // namespace needsim::detail
