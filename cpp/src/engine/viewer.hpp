#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "engine/stepper.hpp"
#include "engine/timetable.hpp"

namespace needsim::detail {

/// Shows a state as it is now. Between step boundaries that is with the decision made and the
/// advance part done, on a copy. The last tile shown is kept, so that a frame costs one advance.
class Viewer {
 public:
  explicit Viewer(const std::shared_ptr<const Engine>& engine);

  std::int64_t tile_count() const { return (engine_.rows() + tile_rows_ - 1) / tile_rows_; }
  std::int64_t tile_of(std::int64_t row) const { return row / tile_rows_; }

  /// One tile at the state's time. `state` must be as at the last call, but for a later time in the
  /// same step, unless `forget` has been called.
  Tile& look(const State& state, std::int64_t index);
  void forget() { loaded_ = kNone; }

  /// A query's first output for every row.
  void read(const State& state, const Query& query, double* out);

  /// The state with its partial advance kept, and then `change` made to each tile.
  State settle(const State& state, const std::function<void(Stepper&)>& change = {});

 private:
  void copy_levels(bool restore);

  const Engine& engine_;
  std::int64_t tile_rows_;
  Stepper stepper_;
  Timetable timetable_;
  std::int64_t loaded_ = kNone;
  /// The part of the step that the tile shows.
  double shown_ = 0;
  /// The levels before the partial advance.
  std::vector<double> before_;
  std::vector<PendingCount> pending_;
  std::vector<Episode> interrupted_;
};

/// Gives `state` room for the engine's rows, keeping none of its numbers.
void make_room(const Engine& engine, State& state);

/// Every agent at its start levels, at time 0. Throws if a trait breaks a rule.
State initial_state(const std::shared_ptr<const Engine>& engine);

}  // namespace needsim::detail
