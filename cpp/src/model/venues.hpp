#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "graph/range.hpp"
#include "model/catalog.hpp"
#include "needsim/town.hpp"

namespace needsim::detail {

/// A Town as one model sees it: all its venues by place and zone, and its distances.
class Venues {
 public:
  /// `town` may be null. Throws std::invalid_argument if its parts do not fit one another, and
  /// ModelError if it lacks one of the model's measures.
  Venues(const Catalog& catalog, std::shared_ptr<const Town> town);

  /// Throws ModelError if the town has a place or a parameter that the model does not. Only a
  /// reload may leave those unused.
  void require_all_used(const Catalog& catalog) const;

  const std::shared_ptr<const Town>& town() const { return town_; }
  int count() const { return static_cast<int>(places_.size()); }
  /// How many of them are the town's own.
  int listed() const { return town_ ? static_cast<int>(town_->venues.size()) : 0; }
  int zone_count() const { return zone_count_; }
  bool has_map() const { return town_ && !town_->zones.empty(); }

  int zone_of(int venue) const { return zones_[venue + 1]; }
  /// That of a venue or of kHome.
  int zone_of(int spot, int home_zone) const {
    return zones_[spot + 1] + (home_zone & -static_cast<int>(spot == kHome));
  }
  /// Among the world places, or kNone if the model has lost it.
  int place_of(int venue) const { return places_[venue]; }
  /// In order. There is always one.
  const std::vector<std::int32_t>& of_place(int place) const { return by_place_[place]; }

  double distance(int measure, int from_zone, int to_zone) const {
    const Measure& own = measures_[measure];
    return own.matrix != nullptr ? (*own.matrix)(from_zone, to_zone) : own.range.low;
  }
  /// Begins to fetch what `distance` will read.
  void fetch_distances(int from_zone, int to_zone) const {
    for (const Measure& own : measures_) {
      if (own.matrix != nullptr) __builtin_prefetch(&own.matrix->coeffRef(from_zone, to_zone));
    }
    asm volatile("");  // GCC drops a call that only prefetches.
  }
  const Range& range_of_measure(int measure) const { return measures_[measure].range; }
  /// The numbers of the venues that are `listed`, or null if the town has no such column.
  const std::vector<double>* parameter(const std::string& name) const;
  /// The venue that the agent with that number is given at its start, or kNone.
  int first_venue(int place, std::int64_t number) const {
    const std::vector<std::int32_t>* given = first_venues_[place];
    return given != nullptr && number < std::ssize(*given) ? (*given)[number] : kNone;
  }

  Venue describe(int venue) const;
  /// For messages.
  std::string venue_name(std::int64_t venue) const;
  std::string zone_name(std::int64_t zone) const;

 private:
  struct Measure {
    const Town::Distances* matrix;
    Range range;
  };

  void take_measures(const Catalog& catalog);
  void take_first_venues(const Catalog& catalog);

  std::shared_ptr<const Town> town_;
  int zone_count_ = 1;
  std::vector<std::string> place_names_;
  /// Each venue's, after a 0 for kHome, so that finding one takes no branch.
  std::vector<std::int32_t> zones_ = {0};
  std::vector<std::int32_t> places_;
  std::vector<std::vector<std::int32_t>> by_place_;
  std::vector<Measure> measures_;
  std::vector<const std::vector<std::int32_t>*> first_venues_;
};

}  // namespace needsim::detail
