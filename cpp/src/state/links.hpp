#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "needsim/simulation.hpp"

namespace needsim::detail {

/// A network, and a copy of it laid out for quick sums.
///
/// Neighbouring rows of about one length form a sheaf, whose sums run side by side. That spares the
/// processor most of its guesses at where a row ends.
struct Links {
  static constexpr int kSheafRows = 4;

  struct Sheaf {
    /// Shortest first. Up to three in all are kNoRow, to make up the number.
    std::array<std::int32_t, kSheafRows> rows;
    std::array<std::int32_t, kSheafRows> lengths;
  };
  static constexpr std::int32_t kNoRow = -1;

  /// Throws std::invalid_argument for a weight that is out of range.
  explicit Links(std::shared_ptr<const Network> given);

  /// It holds no 0.
  std::shared_ptr<const Network> matrix;
  std::vector<Sheaf> sheaves;
  /// Where each sheaf's links begin. They take turns by row as far as the shortest goes, and then
  /// comes the rest of each row.
  std::vector<std::int32_t> starts;
  std::vector<std::int32_t> others;
  std::vector<double> weights;
};

}  // namespace needsim::detail
