#pragma once

#include <cstdint>

#include "needsim/state.hpp"

namespace needsim {

/// Why an option does or does not start anything, as the decider found.
enum class Reason : std::uint8_t {
  /// Its action starts, or the first of a plan for it.
  kChosen,
  kAlreadyDoing,
  /// The agent is doing the first action of a plan for it.
  kUnderWay,
  kWhen,
  kUntil,
  kPreference,
  kCooldown,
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
  /// Too few would join it.
  kNoCompany,
  /// The agent joins another in some action.
  kJoinsOther,
  kOutranked,
  /// It is outranked by a forced action.
  kForcedFirst,
  /// The option is a forced one, and its `forced` does not hold.
  kNotForced,
  kWaiting,
  kGone,
};

/// How often the decider had one reason about one action.
struct ReasonCount {
  /// The drive of the option, or kNone for the action by itself. That has an obstacle,
  /// kAlreadyDoing, kNoSeat or kShortage as its reason, or else kChosen: it could start.
  int drive = kNone;
  int action = 0;
  Reason reason = Reason::kChosen;
  /// The action that the agent was busy with, that came first, or that begins the plan; or kNone.
  int other = kNone;
  /// The level that the action could not pay from, whether or not a plan led round that; or kNone.
  int lacking = kNone;
  /// In agent-steps: all of them, and those in which the drive in question was pressing.
  std::int64_t steps = 0;
  std::int64_t pressing_steps = 0;
};

}  // namespace needsim
