#pragma once

#include <cstdint>
#include <vector>

#include "model/catalog.hpp"

namespace needsim::detail {

struct StepCode;

/// The offsets of the stored columns that parts of a step touch, so that a town can fetch them in
/// good time. No result depends on them.
struct Touched {
  using Offsets = std::vector<std::int32_t>;

  Touched() = default;
  Touched(const Catalog& catalog, const StepCode& code);

  /// A change of action, and the loss of a goal.
  Offsets action;
  Offsets goal;
  /// The end of a trip, passing a door, and the draw of a venue.
  Offsets arrival;
  Offsets entry;
  Offsets draw;
  /// A whole decision, in the order in which it comes to them.
  Offsets decision;
};

}  // namespace needsim::detail
