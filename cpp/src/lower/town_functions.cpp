#include "lower/town_functions.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>

#include "base/bits.hpp"

namespace needsim::detail {
namespace {

/// The whole number that a lane holds, from `least` up to `end`. One that holds no agent may hold
/// anything. Branches would be mispredicted here, so the number is read from the bits of a sum.
int index_within(double index, int least, int end) {
  const auto whole = static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(index + 0x1.8p52));
  return least + static_cast<int>(std::min<std::uint32_t>(whole - least, end - least - 1));
}

class VenueParameter final : public LaneFunction {
 public:
  VenueParameter(std::shared_ptr<const Venues> venues, const std::vector<double>& numbers,
                 Range range, bool has_gaps)
      : venues_(std::move(venues)), numbers_(numbers), range_(range), has_gaps_(has_gaps) {}

  void apply(const double* venues, const double* defaults, const double* /*c*/, double* out,
             int lanes, std::uint64_t /*seed*/) const override {
    const auto count = static_cast<int>(numbers_.size());
    for (int lane = 0; lane < lanes; ++lane) {
      const double own = numbers_[index_within(venues[lane], 0, count)];
      out[lane] = pick_bits(std::isnan(own), defaults[lane], own);
    }
  }

  Range range(const Range& /*venues*/, const Range& defaults) const override {
    return has_gaps_ ? range_.joined(defaults) : range_;
  }

 private:
  std::shared_ptr<const Venues> venues_;
  std::span<const double> numbers_;
  Range range_;
  bool has_gaps_;
};

class Distance final : public LaneFunction {
 public:
  Distance(std::shared_ptr<const Venues> venues, int measure, bool is_kept)
      : venues_(std::move(venues)), measure_(measure), is_kept_(is_kept) {}

  void apply(const double* from, const double* to, const double* home_zones, double* out, int lanes,
             std::uint64_t /*seed*/) const override {
    const Venues& venues = *venues_;
    for (int lane = 0; lane < lanes; ++lane) {
      const int home = index_within(home_zones[lane], 0, venues.zone_count());
      out[lane] = venues.distance(
          measure_, venues.zone_of(index_within(from[lane], kHome, venues.count()), home),
          venues.zone_of(index_within(to[lane], kHome, venues.count()), home));
    }
  }

  Range range(const Range& /*a*/, const Range& /*b*/) const override {
    return venues_->range_of_measure(measure_);
  }
  bool is_kept() const override { return is_kept_; }

 private:
  std::shared_ptr<const Venues> venues_;
  int measure_;
  bool is_kept_;
};

class UnknownNumber final : public LaneFunction {
 public:
  explicit UnknownNumber(Range range) : range_(range) {}

  void apply(const double* /*a*/, const double* /*b*/, const double* /*c*/, double* out, int lanes,
             std::uint64_t /*seed*/) const override {
    std::fill_n(out, lanes, 0);
  }

  Range range(const Range& /*a*/, const Range& /*b*/) const override { return range_; }

 private:
  Range range_;
};

}  // namespace

Function parameter_function(std::shared_ptr<const Venues> venues, int place,
                            const std::string& name) {
  const std::vector<double>* const numbers = venues->parameter(name);
  if (numbers == nullptr) return nullptr;
  std::optional<Range> range;
  bool has_gaps = false;
  for (const int venue : venues->of_place(place)) {
    if (venue >= venues->listed() || std::isnan((*numbers)[venue])) {
      has_gaps = true;
    } else {
      const Range own = Range::exactly((*numbers)[venue]);
      range = range.value_or(own).joined(own);
    }
  }
  if (!range) return nullptr;
  return std::make_shared<VenueParameter>(std::move(venues), *numbers, *range, has_gaps);
}

Function distance_function(std::shared_ptr<const Venues> venues, int measure, bool is_kept) {
  return std::make_shared<Distance>(std::move(venues), measure, is_kept);
}

Function unknown_function(Range range) { return std::make_shared<UnknownNumber>(range); }

}  // namespace needsim::detail
