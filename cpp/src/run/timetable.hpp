#pragma once

#include <cstdint>
#include <vector>

#include "model/catalog.hpp"
#include "vm/blueprint.hpp"

namespace needsim::detail {

/// What depends only on time, for consecutive moments: computed once, for all agents.
class Timetable {
 public:
  Timetable(const Catalog& catalog, const Blueprint& blueprint);

  /// The `steps` + 1 moments from `from` of the way through `step` to the end of the last step.
  void fill_steps(std::int64_t step, double from, int steps, bool is_derived = true);
  const double* moment(int index) const { return moments_.data() + (index * size_); }

 private:
  void derive(int count);

  const Catalog& catalog_;
  const Blueprint& blueprint_;
  std::ptrdiff_t size_;
  std::vector<double> moments_;
  Columns block_;
  Columns scratch_;
};

}  // namespace needsim::detail
