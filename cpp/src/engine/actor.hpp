#pragma once

#include <optional>
#include <vector>

#include "engine/tile.hpp"

namespace needsim::detail {

/// A cost that cannot be paid.
struct Shortage {
  int store = 0;
  double needed = 0;
  /// What there is above the level's minimum.
  double left = 0;
};

/// Starts and ends actions, and applies their effects.
class Actor {
 public:
  explicit Actor(Tile& tile) : tile_(tile) {}

  /// The first of the action's costs that the agent cannot pay, given what others have taken.
  std::optional<Shortage> shortage(Seat seat, int action);

  /// Interrupts what the agent is running, pays, and starts. The block's `detail` must have run.
  void start(Seat seat, int action, int drive, bool urgent);
  /// Ends the running action with its `on_finish`. The block's `rewards` must have run.
  void finish(Seat seat);
  void refuse(Seat seat, int action);

  /// Applies each world's summed changes to its stocks, with one clamp.
  void settle_stocks() {
    if (!stock_changes_.empty()) apply_stock_changes();
  }
  /// Drops what a phase that threw left behind.
  void reset() { stock_changes_.clear(); }

  /// The first lane of the agent's world, which holds its stocks while they are being paid from.
  int world_lane(Seat seat) const {
    return seat.in_tile() - static_cast<int>(seat.at(tile_.catalog.columns.agent));
  }

 private:
  struct StockChange {
    int world_lane;
    int store;
    int lane;
    int order;
    double amount;
  };

  double amount(Seat seat, const Effect& effect) const {
    return tile_.read_finite(effect.amount, seat, [&] { return effect.path; });
  }
  void apply(Seat seat, const std::vector<Effect>& effects) {
    for (const Effect& effect : effects) apply(seat, effect);
  }
  void apply(Seat seat, const Effect& effect);
  void add(Seat seat, int store, double amount) const;
  void end(Seat seat, Outcome outcome);
  void count(Seat seat, int action, bool refused);
  void apply_stock_changes();

  Tile& tile_;
  std::vector<StockChange> stock_changes_;
};

}  // namespace needsim::detail
