#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "needsim/state.hpp"

namespace needsim {
namespace detail {
struct ReasonTables;
}  // namespace detail

/// Why an option does or does not start anything, as the decider found.
enum class Reason : std::uint8_t {
  /// Its action starts, or the first of a plan for it.
  kChosen,
  kAlreadyDoing,
  /// The agent is doing the first action of a plan for it, or is on its way there.
  kUnderWay,
  kWhen,
  kUntil,
  kPreference,
  kCooldown,
  /// Every venue of its place is closed, or the one that the agent has in mind is.
  kClosed,
  kNoRelief,
  kThreshold,
  /// The agent is busy with what it was forced to start.
  kBusyObliged,
  /// The agent is busy and the drive is not critical. In the next three it is critical.
  kBusy,
  kBusyUrgently,
  kBusyUninterruptibly,
  kBusyWithIt,
  kNoSeat,
  kShortage,
  /// No travel action is available and payable.
  kNoWay,
  /// Too few would join it.
  kNoCompany,
  /// The agent joins another in some action.
  kJoinsOther,
  kOutranked,
  /// It is outranked by a forced action.
  kForcedFirst,
  /// It is outranked by the action for which the agent has come.
  kGoalFirst,
  /// The option is a forced one, and its `forced` does not hold.
  kNotForced,
  kWaiting,
  kGone,
};

/// What reasons are counted for.
struct ReasonSubject {
  auto operator<=>(const ReasonSubject&) const = default;

  int action = 0;
  /// The drive of the option, or kNone for the action by itself. That has an obstacle,
  /// kAlreadyDoing, kClosed, kNoSeat, kShortage or kNoWay as its reason, or else kChosen: it could
  /// start.
  int served = kNone;
  /// The drive by whose urgency the steps are picked: an option's own. For an action by itself it
  /// is kNone or, if the action is a supplier, any drive.
  int urgent = kNone;
};

/// How often the decider had one reason about one subject.
struct ReasonCount {
  Reason reason = Reason::kChosen;
  /// The action that the agent was busy with, that came first, or that begins the plan; or kNone.
  /// With kThreshold, one that would have come first as its drive was critical.
  int other = kNone;
  /// The level that the action could not pay from, whether or not a plan led round that; or kNone.
  /// With kWhen, it is given only if that is decisive and there would have been no plan.
  int lacking = kNone;
  /// Whether one field alone decided it. An option would have been tried but for its `when`, or
  /// would have passed the threshold or won with a high enough `preference`, or was tried and found
  /// its own venue closed. An action by itself would have been forced to start but for its `when`,
  /// its `until`, or what refused it.
  bool is_decisive = false;
  /// In agent-steps.
  std::int64_t steps = 0;
};

/// The reasons that some agents had over some steps, for every subject.
class ReasonCounts {
 public:
  explicit ReasonCounts(std::shared_ptr<const detail::ReasonTables> tables)
      : tables_(std::move(tables)) {}

  /// The subjects that are options, by drive and then by action.
  std::vector<ReasonSubject> options() const;
  /// The sums over `rows` for the steps in which the subject's drive had `urgency` or more, in the
  /// order of the reasons. It is empty if there is no such subject. Throws std::out_of_range for a
  /// row or an urgency that was not counted.
  std::vector<ReasonCount> sum(std::span<const std::int64_t> rows, ReasonSubject subject,
                               double urgency) const;

 private:
  std::shared_ptr<const detail::ReasonTables> tables_;
};

}  // namespace needsim
