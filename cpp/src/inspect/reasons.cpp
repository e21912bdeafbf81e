#include "inspect/reasons.hpp"

#include <array>
#include <map>

namespace needsim::detail {
namespace {

int other_action(const Account& account, const Account::OfAction& action, Reason reason) {
  if (reason >= Reason::kBusyObliged && reason <= Reason::kBusyWithIt) return account.running;
  if (reason == Reason::kJoinsOther) return account.joined;
  if (reason == Reason::kOutranked || reason == Reason::kForcedFirst) return account.winner->action;
  return action.shortage && !action.plan.empty() ? action.plan.front() : kNone;
}

}  // namespace

std::vector<ReasonCount> count_reasons(const Scenario& scenario, const StoredState& state,
                                       std::span<const std::int64_t> rows, std::int64_t steps,
                                       int drive, double urgency, const Poll& poll) {
  constexpr std::int64_t kStepsBetweenPolls = 64;
  const std::vector<Option>& options = scenario.compiled->step.options;
  std::map<std::array<int, 5>, ReasonCount> counts;
  const auto count = [&](const Account& account, int served, int index, Reason reason) {
    const Account::OfAction& action = account.actions[index];
    const int other = other_action(account, action, reason);
    const int lacking = action.shortage ? scenario.catalog().stores[action.shortage->store] : kNone;
    ReasonCount& entry = counts
                             .try_emplace({served, index, static_cast<int>(reason), other, lacking},
                                          ReasonCount{served, index, reason, other, lacking})
                             .first->second;
    const int in_question = drive == kNone ? served : drive;
    ++entry.steps;
    if (in_question != kNone && account.drives[in_question].urgency >= urgency)
      ++entry.pressing_steps;
  };

  Witness witness(scenario, state, rows);
  for (std::int64_t done = 0; done < steps; ++done) {
    if (poll && done % kStepsBetweenPolls == 0)
      poll(static_cast<double>(done) / static_cast<double>(steps));
    for (const Account& account : witness.next_decision()) {
      if (account.absence) continue;
      for (std::size_t index = 0; index < options.size() && !options[index].is_forced(); ++index) {
        const Option& option = options[index];
        count(account, option.drive, option.action, account.reason(option, account.options[index]));
      }
      for (int index = 0; index < std::ssize(account.actions); ++index) {
        const Account::OfAction& action = account.actions[index];
        const Reason unhindered = action.no_seat    ? Reason::kNoSeat
                                  : action.shortage ? Reason::kShortage
                                                    : Reason::kChosen;
        count(account, kNone, index,
              account.running == index ? Reason::kAlreadyDoing
                                       : action.obstacle.value_or(unhindered));
      }
    }
  }
  std::vector<ReasonCount> list;
  list.reserve(counts.size());
  for (const auto& [key, entry] : counts) list.push_back(entry);
  return list;
}

}  // namespace needsim::detail
