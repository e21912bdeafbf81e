#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "needsim/reasons.hpp"
#include "run/timetable.hpp"
#include "state/store.hpp"
#include "step/worker.hpp"

namespace needsim::detail {

/// One agent's decision in one step.
struct Account {
  struct OfAction {
    double preference = 0;
    double cooldown_left = 0;
    /// Why it is not available, if it is not.
    std::optional<Reason> obstacle;
    /// In the agent's turn, and only if it is available: what it cannot pay, and the chain that
    /// leads to it if there is one.
    std::optional<Shortage> shortage;
    std::vector<int> plan;
    /// Whether it has no seat, which comes before all that, and too few partners, which comes
    /// after.
    bool no_seat = false;
    bool no_company = false;
  };
  struct OfDrive {
    double utility = 0;
    double urgency = 0;
  };
  struct OfOption {
    bool considered = false;
    bool critical = false;
    double score = 0;
    double relief = 0;
    double mood_gain = 0;
  };

  Reason reason(const Option& option, const OfOption& found) const;

  /// What the agent was running, or kNone, and how firmly.
  int running = kNone;
  bool urgent = false;
  bool yielding = false;
  /// Whether that was begun because it, or what it leads to, was forced.
  bool obliged = false;
  /// Why it decides nothing, if it is not alive.
  std::optional<Reason> absence;
  double threshold = 0;
  double temperature = 0;
  std::vector<OfAction> actions;
  std::vector<OfDrive> drives;
  std::vector<OfOption> options;
  /// The option that ended the agent's turn.
  const Option* winner = nullptr;
  /// The action in which it joined another, for which `winner` is then its best option if it has
  /// one.
  int joined = kNone;
};

/// Lives on from a state, on a copy of only the households of some agents, and takes down those
/// agents' decisions from the very stages that make them.
class Witness final : private Watcher {
 public:
  /// `scenario` must outlive it.
  Witness(const Scenario& scenario, const StoredState& state, std::span<const std::int64_t> rows);

  /// Goes on to the next decision that is not yet made, and gives an account for each row.
  const std::vector<Account>& next_decision();

 private:
  void read_terms(Lane lane, const Frame& frame);
  void see_options(Lane lane) override;
  void see_turn(Lane lane, const Option* winner) override;
  void see_joining(Lane lane, int action, const Option* best) override;
  void find_plans(Lane lane, bool in_turn);
  Account& account_of(Lane lane) { return accounts_[places_[lane.in_tile()]]; }

  std::unique_ptr<Compiler> compiler_;
  Query terms_;
  std::unique_ptr<Store> copy_;
  Worker worker_;
  Timetable timetable_;
  std::int64_t step_;
  /// Whether it has made the decision of the step under way.
  bool has_decided_ = false;
  std::vector<int> lanes_;
  /// For each lane, its account.
  std::vector<std::size_t> places_;
  std::vector<Account> accounts_;
};

}  // namespace needsim::detail
