#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "needsim/model.hpp"
#include "needsim/state.hpp"
#include "needsim/town.hpp"

namespace needsim {

class StretchCounter;

/// What a run measures and records.
struct RunOptions {
  /// Names such as `mood.mean` or `eat.starts_per_day`; all of them if absent.
  std::optional<std::vector<std::string>> metrics;
  /// Named expressions, which have metrics and a history as levels do.
  Table measures;
  /// The rows (world * agents + agent) whose history and episodes are kept, ascending.
  std::vector<std::int64_t> record;
  /// Game minutes between samples, a multiple of the step; every step if absent.
  std::optional<double> record_minutes;
  /// The game minutes in each bin of the series, which is left out without this: a multiple of the
  /// step that divides a day, or whole days.
  std::optional<double> bin_minutes = {};
  /// Each agent's weight (0 or more; 1 if empty) in the series and the trips, and its group in the
  /// series (counted from 0).
  std::vector<double> weights = {};
  std::vector<std::int64_t> groups = {};
  /// Is given everybody's stretches as they end, so that no episode need be kept for it. Its people
  /// are the rows, and its states the actions and then idleness. One thread at a time calls it. If
  /// the run throws, what it has counted is of no use.
  StretchCounter* counter = nullptr;
  /// Whether to count everybody's trips and, with `bin_minutes`, the visits to each venue.
  bool town = false;
};

/// Weighted means over all agents, in bins that begin at midnight. A step belongs to the bin in
/// which it begins.
struct Series {
  /// Each bin's start: in game hours since the start, which may be before it, and on the clock.
  std::vector<double> times;
  std::vector<std::int64_t> days;
  std::vector<double> hours;
  std::int64_t groups = 0;
  /// Those of a History but stocks, `<action>.share`, `idle.share`, and `agent.hours`, which is
  /// the weight of the others. They are NaN where that is 0. In a world of several households, the
  /// measures among `Result::of_households` are weighed by `household.hours`, which then follows.
  std::vector<std::string> names;
  /// (bins * worlds * groups, names), with the rows nested in that order.
  Eigen::MatrixXd values;
};

/// Samples of the recorded rows.
struct History {
  /// Game hours since the start, one a sample.
  std::vector<double> times;
  /// Levels, `mood`, `alive` if anybody can be otherwise, then measures. An agent's own are NaN
  /// while it is not alive.
  std::vector<std::string> names;
  /// (recorded rows * samples, names), where a sample's rows lie together.
  Eigen::MatrixXd series;
  /// (recorded rows * samples,): the action's index, or -1 for idle.
  std::vector<std::int16_t> actions;
  /// (recorded rows, 2): the game hours at which each life began and ended; minus infinity if that
  /// was before the run, and infinity if it is still to come.
  Eigen::MatrixXd lives = {};
};

/// Episodes as columns, by row and then by time. Each is a member of Episode.
struct Episodes {
  Eigen::Index size() const { return row.size(); }
  Episode operator[](Eigen::Index index) const {
    const auto or_none = [&]<class Number>(const Eigen::ArrayX<Number>& column) {
      return column.size() > 0 ? column[index] : Number{kNone};
    };
    return {row[index],      start[index],        end[index],
            action[index],   drive[index],        static_cast<Outcome>(outcome[index]),
            or_none(goal),   or_none(host),       or_none(venue),
            or_none(origin), or_none(destination)};
  }

  Eigen::ArrayX<std::int64_t> row;
  Eigen::ArrayXd start;
  Eigen::ArrayXd end;
  Eigen::ArrayX<std::int16_t> action;
  Eigen::ArrayX<std::int16_t> drive;
  Eigen::ArrayX<std::int8_t> outcome;
  /// Empty in a model without joint actions.
  Eigen::ArrayX<std::int32_t> host;
  /// Empty in a model with no world place and no travel action.
  Eigen::ArrayX<std::int16_t> goal;
  Eigen::ArrayX<std::int32_t> venue;
  Eigen::ArrayX<std::int32_t> origin;
  Eigen::ArrayX<std::int32_t> destination;
};

/// The firings of events, as each agent met them: columns, by row and then by time.
struct Occurrences {
  Eigen::Index size() const { return row.size(); }

  Eigen::ArrayX<std::int64_t> row;
  /// Game hours since the start.
  Eigen::ArrayXd time;
  Eigen::ArrayX<std::int16_t> event;
};

/// The steps that ended in one run. If none did, the metrics are NaN.
struct Result {
  std::int64_t steps = 0;
  std::vector<std::string> metrics;
  /// (rows, metrics).
  Eigen::MatrixXd summary;
  History history;
  /// Those that ended in the run or outlasted it, of the recorded rows.
  Episodes episodes;
  Series series = {};
  /// Of the recorded rows.
  Occurrences events = {};
  /// The stocks, and the measures that are equal across each household by what they read. A mean of
  /// one of these is over households.
  std::vector<std::string> of_households = {};
  /// For each world, the simulation's game hours at its last reset; empty if none was ever reset.
  std::vector<double> reset_times = {};
  /// Empty without `RunOptions::town`.
  Visits visits = {};
  Trips trips = {};

  /// One column of `summary`. Throws UnknownName.
  Eigen::VectorXd metric(const std::string& name) const;
};

/// One way to relieve one drive, or a forced action, as the decider weighs it.
struct Consideration {
  /// Empty for a forced action.
  std::string drive;
  std::string action;
  double utility = 0;
  double preference = 0;
  /// Satisfaction gained per hour.
  double relief = 0;
  double score = 0;
  /// The actions that lead to it, the first to run first and `action` last; empty if none do.
  std::vector<std::string> plan;
  /// Whether the first action of `plan` starts in the next step, for this drive.
  bool chosen = false;
  /// Why it does not, or "forced".
  std::string reason;
  /// What stands for `utility` in the score, under Scoring::kMood.
  std::optional<double> mood_gain = {};
  /// That of being chosen, in a model with a temperature.
  std::optional<double> probability = {};
};

/// A list with an object for each. What is absent or NaN is null, and infinity is "Infinity".
std::string to_json(const std::vector<Consideration>& table);

}  // namespace needsim
