#pragma once

#include <optional>
#include <span>
#include <vector>

#include "step/seats.hpp"

namespace needsim::detail {

/// A cost that cannot be paid.
struct Shortage {
  int store = 0;
  double needed = 0;
  /// What there is above the level's minimum.
  double left = 0;
};

/// Starts and ends actions, fires events, and applies their effects.
class Effects {
 public:
  /// A start that has been paid for, and is yet to begin.
  struct Paid {
    int lane;
    int action;
    int drive;
    bool urgent;
    double minutes;
  };

  explicit Effects(Workspace& work) : seats(work), work_(work) {}

  /// The first of the action's costs that the agent cannot pay, given what others have taken, and
  /// what is `promised` of each store if that is not empty.
  [[gnu::always_inline]] std::optional<Shortage> shortage(
      Lane lane, int action, std::span<const double> promised = {}) const {
    for (const Effect& effect : work_.code.actions[action].on_start) {
      if (!effect.may_cost) continue;
      const auto lacking = shortage(lane, effect, -amount(lane, effect),
                                    promised.empty() ? 0 : promised[effect.store]);
      if (lacking) return lacking;
    }
    return std::nullopt;
  }
  /// The same for one cost, of any size.
  std::optional<Shortage> shortage(Lane lane, const Effect& effect, double cost,
                                   double promised) const {
    const Lane holder = effect.on_stock ? work_.lane_at(work_.household(lane).first) : lane;
    const double level = holder.at(store_column(effect.store)) - promised;
    if (cost > 0 && level - cost < effect.floor - kSlack)
      return Shortage{effect.store, cost, level - effect.floor};
    return std::nullopt;
  }
  double cost(Lane lane, const Effect& effect) const {
    return std::max(-amount(lane, effect), 0.0);
  }

  /// Interrupts what the agent is running, pays, takes a seat, and starts. The block's `detail`
  /// must have run, as must that of any partner whom it leaves.
  void start(Lane lane, int action, int drive, bool urgent);
  /// The same in parts, at a door: the costs, and then either the rest or a refund.
  Paid pay_at_door(Lane lane, int action, int drive, bool urgent);
  void let_in(const Paid& paid);
  void turn_away(const Paid& paid);
  /// Interrupts what the agent is running, if anything, as a start would.
  void give_up(Lane lane) {
    if (lane.is("running")) interrupt(lane, &ActionCode::on_interrupt, false);
  }
  /// Notes a trip that starts, or that the agent enters its venue or is `turned_away` by `venue`.
  void note_passage(Lane lane, int action, int turned_away_by = kNone);
  /// Begins those of the starts that lie in the blocks.
  void begin(std::span<const Paid> starts, std::span<const Block> blocks);
  /// Ends the running actions of those lanes with their `on_finish`, once the block's `rewards`
  /// have run. A host's joint action waits for `settle_finishes`, as its partners' may not have.
  void finish(Block& block, LaneMask lanes);
  void settle_finishes() {
    if (!finishing_.empty()) finish_waiting_parties();
    settle_stocks();
  }
  /// Ends an action with its `on_interrupt`, for any partners too. Their blocks' `stops` must have
  /// run. Unless it `lingers`, they show as idle at once.
  void stop(Lane lane, bool lingers);
  void refuse(Lane lane, int action);
  /// In a step: one who is waiting begins to live, and one who is living goes.
  void turn_life(Lane lane);
  /// The block's `changes` must have run. A household's event must fire in all its lanes.
  void fire(Lane lane, int event);

  /// Applies each household's summed changes to its stocks, with one clamp.
  void settle_stocks() {
    if (!stock_changes_.empty()) apply_stock_changes();
  }
  /// Takes what a mate has left unsettled, which comes after its own.
  void take_over(Effects& mate);
  /// Drops what a phase that threw left behind.
  void reset() {
    stock_changes_.clear();
    finishing_.clear();
    postponed.clear();
    asking.clear();
    postpones = false;
  }

  Seats seats;
  /// Whether `start` only pays, and leaves the rest in `postponed`.
  bool postpones = false;
  std::vector<Paid> postponed;
  /// Those who wait at doors.
  std::vector<Paid> asking;

 private:
  struct StockChange {
    /// The household's first lane.
    int household;
    int store;
    int lane;
    int order;
    double amount;
  };

  double amount(Lane lane, const Effect& effect) const {
    return work_.read_finite(effect.amount, lane, [&] { return effect.path; });
  }
  void apply(Lane lane, const std::vector<Effect>& effects) {
    for (const Effect& effect : effects) apply(lane, effect);
  }
  void apply(Lane lane, const Effect& effect) { apply(lane, effect, amount(lane, effect)); }
  void apply(Lane lane, const Effect& effect, double change);
  void pay_from_stock(Lane lane, const Effect& effect, double change);
  double add(Lane lane, int store, double floor, double amount) const;
  void begin(Lane lane, int action, int drive, bool urgent, double minutes);
  void pay_and_start(Lane lane, int action, int drive, bool urgent);
  double minutes_of(Lane lane, const ActionCode& code) const;
  double prepare_start(Lane lane, int action);
  void end(Lane lane, const std::vector<Effect> ActionCode::* effects, Outcome outcome);
  void interrupt(Lane lane, const std::vector<Effect> ActionCode::* effects, bool lingers);
  void end_any(Lane lane, const std::vector<Effect> ActionCode::* effects, Outcome outcome);
  void cut_trip(Lane lane);
  void finish_in_place(Block& block, LaneMask lanes);
  void release(Block& block, LaneMask lanes) const;
  void finish_later(const Block& block, LaneMask hosts);
  void finish_waiting_parties();
  void count(Lane lane, int action, bool refused);
  void count_later(Lane lane, int action, bool refused);
  void note_episode(Lane lane, double start_minutes, int action, int drive, Outcome outcome);
  void pass_on(Lane holder, int store);
  void apply_stock_changes();

  Workspace& work_;
  std::vector<StockChange> stock_changes_;
  std::vector<int> finishing_;
};

}  // namespace needsim::detail
