#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "needsim/simulation.hpp"

namespace needsim::detail {

/// A network, with what makes sums along it quick.
struct Links {
  /// Throws std::invalid_argument for a weight that is out of range.
  explicit Links(std::shared_ptr<const Network> given);

  /// It is compressed, and holds no 0.
  std::shared_ptr<const Network> matrix;
  /// The sum of each row.
  std::vector<double> weights;
  /// The rows, with neighbouring ones in order of length, so that the processor can tell where
  /// each will end.
  std::vector<std::int32_t> order;
};

}  // namespace needsim::detail
