#include "model/venues.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "base/text.hpp"

namespace needsim::detail {
namespace {

void require_of_town(bool holds, const std::string& problem) {
  if (!holds) throw std::invalid_argument("town: " + problem);
}

bool are_all_below(const std::vector<std::int32_t>& indices, int least, std::size_t end) {
  return std::ranges::all_of(
      indices, [&](std::int32_t index) { return index >= least && std::cmp_less(index, end); });
}

void check_shapes(const Town& town) {
  // So that a trip's two zones, its goal and its mode make one number.
  constexpr std::size_t kMostZones = std::size_t{1} << 20U;
  const std::size_t count = town.venues.size();
  require_of_town(town.zones.size() <= kMostZones && count <= kMostZones << 10U,
                  "it may have up to 1,048,576 zones and a billion venues");
  require_of_town(
      town.venue_places.size() == count && town.venue_zones.size() == count &&
          are_all_below(town.venue_places, 0, town.places.size()) &&
          are_all_below(town.venue_zones, 0, std::max<std::size_t>(town.zones.size(), 1)),
      "each venue needs one of its places and one of its zones");
  for (const auto& [name, matrix] : town.measures) {
    require_of_town(!town.zones.empty() && matrix.rows() == std::ssize(town.zones) &&
                        matrix.cols() == matrix.rows(),
                    quote(name) + " needs a row and a column for each zone");
  }
  for (const auto& [name, numbers] : town.parameters) {
    require_of_town(numbers.size() == count, quote(name) + " needs a number for each venue");
    const auto bad = std::ranges::find_if(numbers, [](double each) { return std::isinf(each); });
    if (bad == numbers.end()) continue;
    throw field_error("venues", quote(name) + " must be finite, but is " + show(*bad) +
                                    " for the venue " +
                                    excerpt(town.venues[bad - numbers.begin()]));
  }
  for (const auto& [place, venues] : town.first_venues) {
    require_of_town(are_all_below(venues, kNone, count),
                    "the first venues of " + quote(place) + " must be among its venues, or -1");
  }
}

std::string unknown_world_place(const Catalog& catalog, const std::string& name) {
  if (std::ranges::count(catalog.spec.places, name, &Place::name) > 0)
    return quote(name) + R"( is a household's place, which has no venues; give it scope = "world")";
  return "unknown place " + quote(name) +
         (catalog.world_places.empty() ? R"(; declare it in the model, with scope = "world")"
                                       : suggest(name, catalog.world_place_names()));
}

}  // namespace

Venues::Venues(const Catalog& catalog, std::shared_ptr<const Town> town)
    : town_(std::move(town)),
      place_names_(catalog.world_place_names()),
      by_place_(catalog.world_places.size()),
      first_venues_(catalog.world_places.size()) {
  if (town_) {
    check_shapes(*town_);
    zone_count_ = std::max(static_cast<int>(town_->zones.size()), 1);
    zones_.insert(zones_.end(), town_->venue_zones.begin(), town_->venue_zones.end());
    std::vector<int> known;
    for (const std::string& name : town_->places)
      known.push_back(catalog.find_world_place(name).value_or(kNone));
    for (const int place : town_->venue_places) places_.push_back(known[place]);
  }
  for (int venue = 0; venue < count(); ++venue) {
    if (places_[venue] != kNone) by_place_[places_[venue]].push_back(venue);
  }
  for (int place = 0; place < catalog.world_place_count(); ++place) {
    if (!by_place_[place].empty()) continue;
    by_place_[place] = {count()};
    zones_.push_back(0);
    places_.push_back(place);
  }
  take_measures(catalog);
  if (town_) take_first_venues(catalog);
}

void Venues::take_measures(const Catalog& catalog) {
  for (const auto& [name, usual] : catalog.spec.map) {
    if (!has_map()) {
      measures_.push_back({nullptr, Range::exactly(usual)});
      continue;
    }
    const auto found = town_->measures.find(name);
    if (found == town_->measures.end()) {
      throw field_error("map." + name,
                        "the model has this measure, but the map does not; give the map a "
                        "matrix called " +
                            quote(name));
    }
    const Town::Distances& matrix = found->second;
    Range range = Range::exactly(matrix(0, 0));
    for (Eigen::Index at = 0; at < matrix.size(); ++at) {
      const double number = matrix.data()[at];
      if (!(number >= 0 && number < kInfinity)) {
        throw field_error("map." + name, "must be finite and 0 or more, but is " + show(number) +
                                             " from zone " + zone_name(at / zone_count_) + " to " +
                                             zone_name(at % zone_count_));
      }
      range = {std::min(range.low, number), std::max(range.high, number), false};
    }
    measures_.push_back({&matrix, range});
  }
}

void Venues::take_first_venues(const Catalog& catalog) {
  for (const auto& [name, venues] : town_->first_venues) {
    const auto place = catalog.find_world_place(name);
    if (!place) continue;
    first_venues_[*place] = &venues;
    const auto stray = std::ranges::find_if(
        venues, [&](int venue) { return venue != kNone && places_[venue] != *place; });
    if (stray == venues.end()) continue;
    throw field_error("venues", "agent " + std::to_string(stray - venues.begin()) + " is given " +
                                    venue_name(*stray) + " as its " + name +
                                    ", but that is a venue of " + quote(describe(*stray).place));
  }
}

void Venues::require_all_used(const Catalog& catalog) const {
  if (!town_) return;
  std::vector<std::string> named = town_->places;
  for (const auto& given : town_->first_venues) named.push_back(given.first);
  for (const std::string& name : named) {
    if (!catalog.find_world_place(name))
      throw unknown_error("venues", unknown_world_place(catalog, name));
  }
  std::vector<std::string> known;
  for (int place = 0; place < catalog.world_place_count(); ++place) {
    for (const auto& each : catalog.world_place(place).parameters) known.push_back(each.first);
  }
  for (const auto& [name, numbers] : town_->parameters) {
    if (std::ranges::count(known, name) == 0) {
      throw unknown_error("venues", "the column " + quote(name) + " is no parameter of any place" +
                                        suggest(name, known));
    }
    for (int place = 0; place < catalog.world_place_count(); ++place) {
      const Place& own = catalog.world_place(place);
      if (std::ranges::count(own.parameters, name, &Table::value_type::first) > 0) continue;
      for (const int venue : by_place_[place]) {
        if (venue >= listed() || std::isnan(numbers[venue])) continue;
        throw field_error("venues", "the venue " + venue_name(venue) + " has a number for " +
                                        quote(name) + ", but its place " + quote(own.name) +
                                        " has no such parameter; leave that cell empty");
      }
    }
  }
}

const std::vector<double>* Venues::parameter(const std::string& name) const {
  if (!town_) return nullptr;
  const auto found = town_->parameters.find(name);
  return found == town_->parameters.end() ? nullptr : &found->second;
}

Venue Venues::describe(int venue) const {
  if (venue >= listed()) return {place_names_[places_[venue]], place_names_[places_[venue]], 0};
  return {town_->venues[venue], town_->places[town_->venue_places[venue]], zone_of(venue)};
}

std::string Venues::venue_name(std::int64_t venue) const {
  return excerpt(describe(static_cast<int>(venue)).name);
}

std::string Venues::zone_name(std::int64_t zone) const {
  return has_map() ? excerpt(town_->zones[zone]) : "0";
}

}  // namespace needsim::detail
