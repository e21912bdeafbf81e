#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "lower/compiled_model.hpp"
#include "state/population.hpp"

namespace needsim::detail {

/// What the world places' `seats`, `size` and `pull` come to, for each venue and home.
class VenueTables {
 public:
  /// Throws ModelError for a number that breaks its rule, and std::length_error if they would not
  /// fit in memory.
  VenueTables(const CompiledModel& compiled, const Population& population);

  /// Throws ModelError unless a venue of each place can be drawn from a home in that zone.
  void check_home(int zone) const;

  /// Whether any venue of the place has so few seats that it could be full.
  bool has_limits(int place) const { return places_[place].has_limits; }
  double seats(std::int64_t world, int venue) const {
    return seats_[(seats_by_world_ ? world * venues_->count() : 0) + venue];
  }
  /// The venue that two uniform numbers pick.
  int draw(int place, std::int64_t world, int home_zone, double for_zone, double for_venue) const;

 private:
  static constexpr int kShares = 32;

  /// One place's venues in one world, or in all.
  struct Weights {
    /// Cumulative sums: of the sizes within each zone, in the order of `venues`; and for each
    /// home's zone, of the weights of `zones`, with the last of those.
    std::vector<double> sizes;
    std::vector<double> of_zones;
    std::vector<double> totals;
    /// For each home's zone, what the shares 0, 1 / kShares and so on up to 1 pick. A draw then
    /// looks only between two of those, and misses the cache less often.
    std::vector<std::int32_t> picks;
    /// By a home's zone, why no venue can be drawn from there.
    std::map<int, std::string> problems;
  };
  struct OfPlace {
    std::string pull_path;
    /// The zones that have any of its venues, where each zone's begin in `venues`, and then the
    /// end.
    std::vector<std::int32_t> zones;
    std::vector<std::int32_t> starts;
    std::vector<std::int32_t> venues;
    std::vector<Weights> by_world;
    bool has_limits = false;
  };
  class Builder;

  std::shared_ptr<const Venues> venues_;
  std::vector<OfPlace> places_;
  std::vector<double> seats_;
  bool seats_by_world_ = false;
};

}  // namespace needsim::detail
