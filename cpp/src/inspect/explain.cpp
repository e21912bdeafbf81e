#include "inspect/explain.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "base/text.hpp"
#include "inspect/witness.hpp"

namespace needsim::detail {
namespace {

std::string brief(double number) { return show(number, std::abs(number) < 1000 ? 3 : 7); }

std::string cooling_down(double minutes_left) {
  if (minutes_left > 1e300) return "it has run once, and its cooldown never ends";
  const std::string minutes = brief(minutes_left);
  return "cooling down for " + minutes + (minutes == "1" ? " more minute" : " more minutes");
}

std::string short_of(const Catalog& catalog, const Shortage& shortage) {
  // More digits, where three would make it look like enough.
  const bool alike = brief(shortage.left) == brief(shortage.needed);
  const auto told = [&](double number) { return alike ? show(number, 12) : brief(number); };
  return "needs " + told(shortage.needed) + " " + catalog.stored(shortage.store).name +
         ", and there is " + told(shortage.left);
}

std::string outranked(const Catalog& catalog, const Account& account, const Account::OfOption& best,
                      const Account::OfOption& loser) {
  const Option& winner = *account.winner;
  const std::string& drive = catalog.levels[winner.drive].name;
  const std::string text = catalog.action_name(winner.action) + " for " + drive;
  if (best.critical && !loser.critical) return text + " comes first, as " + drive + " is critical";
  if (account.temperature > 0) return text + " wins the draw";
  return text +
         (best.score > loser.score ? " scores higher" : " scores the same, and wins the tie");
}

/// For each option, the probability that it ends the agent's turn. Only an action's best can.
std::vector<double> probabilities(const std::vector<Option>& options, const Account& account) {
  std::vector<double> shares(options.size());
  if (account.winner == nullptr) return shares;
  const std::size_t won = account.winner - options.data();
  shares[won] = 1;
  if (account.temperature == 0 || account.joined != kNone || account.winner->is_forced())
    return shares;
  const auto rank = [&](std::size_t index) {
    const Account::OfOption& found = account.options[index];
    return Rank{&options[index], found.critical, found.score, found.relief};
  };
  std::map<int, std::size_t> rivals = {{account.winner->action, won}};
  double best = account.options[won].score;
  for (std::size_t index = 0; index < options.size(); ++index) {
    const Account::OfOption& found = account.options[index];
    if (found.critical != account.options[won].critical ||
        account.reason(options[index], found) != Reason::kOutranked)
      continue;
    std::size_t& rival = rivals.try_emplace(options[index].action, index).first->second;
    if (rank(index).comes_before(rank(rival))) rival = index;
    best = std::max(best, found.score);
  }
  double sum = 0;
  shares[won] = 0;
  for (const auto& [action, index] : rivals) {
    sum += shares[index] = std::exp((account.options[index].score - best) / account.temperature);
  }
  for (double& share : shares) share /= sum;
  return shares;
}

std::string without_company(const Action& action) {
  return action.participants == 2 ? "found nobody to " + action.name + " with"
                                  : "found too few to " + action.name + " with, as it takes " +
                                        std::to_string(action.participants);
}

std::string drive_name(const Catalog& catalog, const Option& option) {
  return option.is_forced() ? "" : catalog.levels[option.drive].name;
}

/// The place of an action or, in a town, the agent's venue in mind for it.
using PlaceName = std::function<std::string(int action)>;

/// Why an option does not start anything; empty if it does.
std::string in_words(const Catalog& catalog, const std::vector<Option>& options,
                     const Account& account, std::size_t index, const PlaceName& place_name) {
  const Option& option = options[index];
  const Account::OfAction& action = account.actions[option.action];
  const std::string drive = drive_name(catalog, option);
  const std::string running = account.running == kNone ? "" : catalog.action_name(account.running);
  switch (account.reason(option, account.options[index])) {
    case Reason::kChosen:
      break;
    case Reason::kAlreadyDoing:
      return "already doing it";
    case Reason::kUnderWay:
      if (account.is_travelling)
        return "already on its way to " + catalog.action_name(account.goal) + ", by " + running;
      return "already doing " + running + ", which leads to it";
    case Reason::kClosed:
      if (action.is_closed && action.obstacles == 0)
        return place_name(option.action) + " is closed";
      return "no " + catalog.spec.actions[option.action].place.value_or("") + " is open";
    case Reason::kNoWay:
      return "there is no way to get to " + place_name(action.stopped_at) +
             ", as no travel action is available and payable";
    case Reason::kGoalFirst:
      return "it has come for " + catalog.action_name(account.goal) + ", which comes first";
    case Reason::kWhen:
      return "its `when` does not hold";
    case Reason::kUntil:
      return "its `until` already holds";
    case Reason::kPreference:
      return "its preference is " + brief(action.preference);
    case Reason::kCooldown:
      return cooling_down(action.cooldown_left);
    case Reason::kNoRelief:
      return "would not relieve " + drive + " now";
    case Reason::kThreshold:
      return "its score is not above the threshold of " + brief(account.threshold);
    case Reason::kBusy:
      return "busy with " + running + ", and " + drive + " is not critical";
    case Reason::kBusyUrgently:
      return "busy with " + running + ", which it started for a critical drive";
    case Reason::kBusyObliged:
      return "busy with " + running + ", which it was forced to start";
    case Reason::kForcedFirst:
      return catalog.action_name(account.winner->action) + " is forced, and comes first";
    case Reason::kBusyUninterruptibly:
      return "busy with " + running + ", which is not interruptible";
    case Reason::kBusyWithIt:
      return "busy with " + running + ", which already serves or relieves " + drive;
    case Reason::kNoSeat:
      return place_name(action.stopped_at) + " is full";
    case Reason::kNoCompany:
      return without_company(catalog.spec.actions[option.action]);
    case Reason::kJoinsOther:
      return "another agent asks it to " + catalog.action_name(account.joined) +
             (account.joined == option.action ? ", which it does for another drive"
                                              : ", and it joins");
    case Reason::kShortage:
      return short_of(catalog, action.shortage.value_or(Shortage{})) +
             (action.closed_supplier == kNone
                  ? ""
                  : "; " + catalog.action_name(action.closed_supplier) + " would supply it, but " +
                        place_name(action.closed_supplier) + " is closed");
    case Reason::kOutranked:
      return outranked(catalog, account, account.options[account.winner - options.data()],
                       account.options[index]);
    case Reason::kNotForced:
      return "its `forced` does not hold";
    case Reason::kWaiting:
      return "its life has not begun";
    case Reason::kGone:
      return "its life has ended";
  }
  return "";
}

}  // namespace

std::vector<Consideration> explain_decision(const Scenario& scenario, const StoredState& state,
                                            std::int64_t row) {
  const Catalog& catalog = scenario.catalog();
  const std::vector<Option>& options = scenario.compiled->step.options;
  Witness witness(scenario, state, {&row, 1}, Witness::Detail::kFull);
  const Account& account = witness.next_decision()[0];

  const std::vector<double> shares = probabilities(options, account);
  const auto place_name = [&](int action) {
    std::string name = catalog.spec.actions[action].place.value_or(kHomeName);
    const int place = catalog.sites[action].world_place;
    if (place == kNone || account.in_mind[place] >= scenario.venues().listed()) return name;
    return name + " " + scenario.venues().venue_name(account.in_mind[place]);
  };
  const auto plan_of = [&](const Account::OfAction& action) {
    std::vector<std::string> plan;
    if (action.mode != kNone) plan.push_back(catalog.action_name(action.mode));
    for (const int link : action.plan) plan.push_back(catalog.action_name(link));
    return action.no_way ? std::vector<std::string>() : plan;
  };

  std::vector<Consideration> table;
  for (std::size_t index = 0; index < options.size(); ++index) {
    const Option& option = options[index];
    const Account::OfOption& found = account.options[index];
    const Account::OfAction& action = account.actions[option.action];
    Consideration entry{drive_name(catalog, option),
                        catalog.action_name(option.action),
                        kNaN,
                        action.preference,
                        kNaN,
                        found.score};
    if (!option.is_forced()) {
      const Account::OfDrive& drive = account.drives[option.drive];
      // Which actions relieve an equation drive shows only in its answers.
      const bool unrelated = found.relief < 0 || (found.relief == 0 && drive.urgency > 0);
      if (catalog.levels[option.drive].equation != kNone && unrelated) continue;
      entry.utility = drive.utility;
      entry.relief = found.relief + 0.0;
    }
    entry.reason = in_words(catalog, options, account, index, place_name);
    entry.chosen = entry.reason.empty();
    const bool is_on_offer = action.obstacles == 0 && (option.is_forced() || found.relief > 0);
    if (!account.absence && (is_on_offer || entry.chosen)) entry.plan = plan_of(action);
    if (entry.chosen && option.is_forced()) entry.reason = "forced";
    if (catalog.spec.decider.scoring == Scoring::kMood)
      entry.mood_gain = option.is_forced() ? kNaN : found.mood_gain;
    if (scenario.compiled->step.tempered)
      entry.probability = account.goal_won && entry.chosen ? 1 : shares[index];
    table.push_back(std::move(entry));
  }
  // What it has come for may be no option's any more, as when it came for a supplier.
  if (account.goal_won && !account.actions[account.goal].no_seat &&
      std::ranges::none_of(table, &Consideration::chosen)) {
    table.push_back({account.goal_drive == kNone ? "" : catalog.levels[account.goal_drive].name,
                     catalog.action_name(account.goal), kNaN,
                     account.actions[account.goal].preference, kNaN, kNaN,
                     plan_of(account.actions[account.goal]), true});
    if (scenario.compiled->step.tempered) table.back().probability = 1;
  }
  return table;
}

}  // namespace needsim::detail
