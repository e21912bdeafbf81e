#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "inspect/witness.hpp"

namespace needsim::detail {

/// How often the decider had one reason about one action.
struct ReasonCount {
  /// The drive of the option, or kNone for the action by itself. That has an obstacle,
  /// kAlreadyDoing, kNoSeat or kShortage as its reason, or else kChosen: it could start.
  int drive = kNone;
  int action = 0;
  Reason reason = Reason::kChosen;
  /// The action that the agent was busy with, that came first, or that begins the plan; or kNone.
  int other = kNone;
  /// The store that the action could not pay from, whether or not a plan led round that; or kNone.
  int lacking = kNone;
  /// In agent-steps: all of them, and those in which the drive in question was pressing.
  std::int64_t steps = 0;
  std::int64_t pressing_steps = 0;
};

/// Counts the reasons in the next `steps` decisions of some rows, on a copy. `drive` is pressing at
/// `urgency` and above; if it is kNone, each option's own drive is in question.
std::vector<ReasonCount> count_reasons(const Scenario& scenario, const StoredState& state,
                                       std::span<const std::int64_t> rows, std::int64_t steps,
                                       int drive, double urgency, const Poll& poll);

}  // namespace needsim::detail
