#pragma once

#include <bit>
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
    static constexpr unsigned kWhenAlone = 1;
    static constexpr unsigned kUntilAlone = 2;
    static constexpr unsigned kAllClosed = 16;

    /// Why it is not available. It must have an obstacle.
    Reason obstacle() const {
      return static_cast<Reason>(static_cast<int>(Reason::kWhen) + std::countr_zero(obstacles));
    }

    /// A bit for each test of availability that it fails, from kWhen to kClosed.
    unsigned obstacles = 0;
    double preference = 0;
    double cooldown_left = 0;
    /// In the agent's turn, and only if it has no obstacle but its `when`: what it cannot pay, and
    /// the chain that leads to it if there is one.
    std::optional<Shortage> shortage;
    std::vector<int> plan;
    /// Whether it has no seat, which comes before all that, and too few partners, which comes
    /// after.
    bool no_seat = false;
    bool no_company = false;
    /// Whether its venue in mind is closed, which comes first of all; and whether there is no way
    /// to where its plan begins. If there is, `mode` is the travel action.
    bool is_closed = false;
    bool no_way = false;
    int mode = kNone;
    /// The action whose place was closed, full or out of reach: itself, or a supplier.
    int stopped_at = kNone;
    /// Without a plan: a supplier that was passed over as its venue was closed, or kNone.
    int closed_supplier = kNone;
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
  /// Whether it is for the goal's drive, and is the goal or is on offer with a plan that begins so.
  bool leads_to_goal(const Option& option) const {
    const OfAction& action = actions[option.action];
    return goal != kNone && option.drive == goal_drive &&
           (option.action == goal ||
            (action.obstacles == 0 && !action.plan.empty() && action.plan.front() == goal));
  }

  std::int64_t row = 0;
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
  /// The action to which it is on its way or has just come, with the drive that this serves.
  int goal = kNone;
  int goal_drive = kNone;
  bool is_travelling = false;
  /// Whether that ended its turn, in the place of a `winner`; and the option that then stands for
  /// it.
  bool goal_won = false;
  const Option* goal_option = nullptr;
  /// Its venues in mind, before any new draw.
  std::vector<int> in_mind;
};

[[gnu::always_inline]] inline Reason Account::reason(const Option& option,
                                                     const OfOption& found) const {
  const OfAction& action = actions[option.action];
  if (absence) return *absence;
  if (running == option.action) return Reason::kAlreadyDoing;
  if (is_travelling && leads_to_goal(option)) return Reason::kUnderWay;
  if (&option == goal_option) return actions[goal].no_seat ? Reason::kNoSeat : Reason::kChosen;
  if (option.is_forced() && !found.critical) return Reason::kNotForced;
  if (action.obstacles != 0) return action.obstacle();
  if (!option.is_forced() && !(found.relief > 0)) return Reason::kNoRelief;
  if (joined != kNone && &option == winner) return Reason::kChosen;
  if (!found.considered) {
    if (running == kNone) return Reason::kThreshold;
    if (obliged) return Reason::kBusyObliged;
    if (!found.critical) return Reason::kBusy;
    if (urgent) return Reason::kBusyUrgently;
    return yielding ? Reason::kBusyWithIt : Reason::kBusyUninterruptibly;
  }
  if (action.is_closed) return Reason::kClosed;
  if (action.no_seat) return Reason::kNoSeat;
  if (action.no_way) return Reason::kNoWay;
  if (action.plan.empty() && action.shortage) return Reason::kShortage;
  if (action.no_company && joined != option.action) return Reason::kNoCompany;
  if (joined != kNone) return Reason::kJoinsOther;
  if (goal_won) return Reason::kGoalFirst;
  if (&option != winner) {
    return winner != nullptr && winner->is_forced() ? Reason::kForcedFirst : Reason::kOutranked;
  }
  return running == action.plan.front() ? Reason::kUnderWay : Reason::kChosen;
}

/// Lives on from a state, on a copy of only the households of some agents, and takes down those
/// agents' decisions from the very stages that make them.
class Witness final : private Watcher {
 public:
  /// Only a full account has the temperature, preferences, cooldowns, utilities and mood gains,
  /// which no reason depends on.
  enum class Detail : std::uint8_t { kReasons, kFull };

  /// `scenario` must outlive it.
  Witness(const Scenario& scenario, const StoredState& state, std::span<const std::int64_t> rows,
          Detail detail);

  /// Goes on to the next decision that is not yet made, and gives an account for each row. They
  /// are always in the same order.
  const std::vector<Account>& next_decision();

 private:
  /// A test of availability that an agent may fail.
  struct Test {
    int action;
    unsigned obstacle;
  };
  /// With the moment at their end, they fill one block of the kernel.
  static constexpr int kStepsAtATime = kLanes - 1;

  std::vector<Term> list_terms();
  void read_terms(Lane lane, const Frame& frame);
  void see_options(Lane lane) override;
  void see_turn(Lane lane, const Option* winner) override;
  void see_joining(Lane lane, int action, const Option* best) override;
  void see_turned_away(Lane lane, int action) override;
  void find_plans(Lane lane, bool in_turn);
  int closed_supplier(Lane lane, int store);
  void find_plan(Lane lane, int index, bool in_turn);
  Account& account_of(Lane lane) { return accounts_[places_[lane.in_tile()]]; }

  Detail detail_;
  std::vector<Test> tests_;
  /// The actions that may lack a cost, a seat, partners or a way there.
  std::vector<int> refusable_;
  std::unique_ptr<Compiler> compiler_;
  Query terms_;
  std::unique_ptr<Store> copy_;
  Worker worker_;
  Timetable timetable_;
  std::int64_t step_;
  /// That step's place in the timetable.
  int moment_ = 0;
  /// Whether it has made the decision of the step under way.
  bool has_decided_ = false;
  std::vector<int> lanes_;
  /// For each lane, its account.
  std::vector<std::size_t> places_;
  std::vector<Account> accounts_;
};

}  // namespace needsim::detail
