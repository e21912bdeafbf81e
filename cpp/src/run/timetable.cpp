#include "run/timetable.hpp"

#include <algorithm>

#include "lower/moment.hpp"

namespace needsim::detail {

Timetable::Timetable(const Catalog& catalog, const Blueprint& blueprint)
    : catalog_(catalog),
      blueprint_(blueprint),
      size_(blueprint.layout.moment_size),
      block_(columns_size(size_)),
      scratch_(columns_size(blueprint.times.scratch)) {}

void Timetable::fill_steps(std::int64_t step, double from, int steps, bool is_derived) {
  moments_.resize((steps + 1) * size_);
  for (int index = 0; index <= steps; ++index) {
    describe_moment(catalog_, step + index, index == 0 ? from : 0, &moments_[index * size_]);
  }
  if (is_derived) derive(steps + 1);
}

void Timetable::derive(int count) {
  if (blueprint_.times.empty()) return;
  for (int first = 0; first < count; first += kLanes) {
    const int lanes = std::min(kLanes, count - first);
    double* const moments = &moments_[first * size_];
    for (int lane = 0; lane < lanes; ++lane) {
      for (int slot = 0; slot < kBaseMomentSize; ++slot) {
        block_[column_offset(slot) + lane] = moments[(lane * size_) + slot];
      }
    }
    Frame frame{{block_.data(), scratch_.data(), nullptr, nullptr}, nullptr};
    blueprint_.times.run(frame, lanes);
    for (int lane = 0; lane < lanes; ++lane) {
      for (int slot = kBaseMomentSize; slot < size_; ++slot) {
        moments[(lane * size_) + slot] = block_[column_offset(slot) + lane];
      }
    }
  }
}

}  // namespace needsim::detail
