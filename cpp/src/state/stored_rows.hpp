#pragma once

#include <array>
#include <cstdint>

#include "lower/moment.hpp"
#include "state/scenario.hpp"

namespace needsim::detail {

/// Runs a query straight on stored columns, a block of rows at a time. It fetches only what the
/// query reads, and so costs a small part of loading a Tile.
class StoredRows {
 public:
  /// Whether the query reads only each agent's own identity and stored numbers.
  static bool can_run(const Scenario& scenario, const Query& query);

  /// All must outlive it, and the state must not be behind.
  StoredRows(const Scenario& scenario, const StoredState& state, const Query& query);

  /// Returns the frame that holds the outputs for up to kLanes rows from `first` on.
  Frame run(std::int64_t first, int lanes);

 private:
  /// Calls `number(world, agent)` for each lane.
  template <class Number>
  void fill(int column, std::int64_t first, int lanes, const Number& number);
  void fetch(int column, std::int64_t first, int lanes);

  const Scenario& scenario_;
  const ColumnStore& stored_;
  const Query& query_;
  Columns block_;
  Columns scratch_;
  std::array<double, kBaseMomentSize> moment_{};
};

}  // namespace needsim::detail
