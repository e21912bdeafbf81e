#pragma once

#include <memory>
#include <span>

#include "engine/decider.hpp"
#include "engine/tile.hpp"

namespace needsim::detail {

/// The phases of a step, on one tile. Every way of moving time goes through these.
class Stepper {
 public:
  Stepper(std::shared_ptr<const Engine> engine, const Blueprint& blueprint)
      : tile(std::move(engine), blueprint), actor_(tile), decider_(tile, actor_) {}

  /// Loads rows of `state`, which stand at `moment`.
  void load(const State& state, std::int64_t first_row, std::int64_t rows, const double* moment);

  /// Runs the step under way to its end, at `next`.
  void step(const double* next);

  /// Phase 1, unless this step has had it.
  void decide(Trace* trace = nullptr);
  /// Phase 2, from the tile's moment to `next`.
  void advance(const double* next);

  /// Orders `action` for these lanes, ascending, as far as `when` and the costs allow.
  /// Returns whether anyone started.
  bool order(int action, std::span<const int> lanes);

  /// Writes what phase 2 holds, for a state that is kept in the middle of a step.
  void store_held(State& state);

  Tile tile;

 private:
  void hold();
  void advance(const Block& block);
  void check_rates(const Block& block) const;
  /// Phase 3, but for the stocks.
  void finish(Block& block);

  Actor actor_;
  Decider decider_;
  bool decided_ = false;
};

}  // namespace needsim::detail
