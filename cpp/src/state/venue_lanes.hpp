#pragma once

#include <algorithm>
#include <cstdint>

#include "lower/town_code.hpp"

namespace needsim::detail {

/// Computes a world place's fields for venues and zones, in a block whose lanes stand for those.
class VenueLanes {
 public:
  /// For a model whose blocks have that many columns.
  explicit VenueLanes(int columns) : columns_(columns_size(columns)) {}

  /// Calls `fill(item, set)` for each of `count` items, where `set(column, number)` gives the
  /// item's lane a number; and later `take(item, the field's value)`.
  template <class Fill, class Take>
  void compute(const VenueField& field, std::int64_t count, const double* moment, const Fill& fill,
               const Take& take) {
    Frame frame{};
    frame.spaces[static_cast<int>(Space::kBlock)] = columns_.data();
    frame.spaces[static_cast<int>(Space::kMoment)] = const_cast<double*>(moment);
    for (std::int64_t first = 0; first < count; first += kLanes) {
      const auto lanes = static_cast<int>(std::min<std::int64_t>(count - first, kLanes));
      for (int lane = 0; lane < lanes; ++lane) {
        fill(first + lane,
             [&](int column, double number) { columns_[column_offset(column) + lane] = number; });
      }
      run_with_scratch(field.query.program, frame, scratch_, lanes);
      for (int lane = 0; lane < lanes; ++lane)
        take(first + lane, field.query.outputs[0].read(frame, lane));
    }
  }

 private:
  Columns columns_;
  Columns scratch_;
};

}  // namespace needsim::detail
