#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "needsim/clock.hpp"

namespace needsim {

/// The index that stands for no action or no drive.
inline constexpr int kNone = -1;
/// An episode's drive, if it was begun for a forced action.
inline constexpr int kForced = -2;

/// What one agent is doing. Times are game minutes since the start.
struct Activity {
  double started_minutes = 0;
  /// When the action's `minutes` run out.
  double due_minutes = std::numeric_limits<double>::infinity();
  /// When the agent last paid a cost from a stock.
  double paid_minutes = -std::numeric_limits<double>::infinity();
  /// The action as `doing` sees it: running, or finished in the step just ended.
  std::int16_t action = kNone;
  /// The drive served by the last action started.
  std::int16_t drive = kNone;
  bool running = false;
  /// Whether that drive was critical at the start.
  bool urgent = false;
};

enum class Outcome : std::uint8_t { kFinished, kInterrupted, kRunning };

/// One stretch of one action. Times are game hours since the start.
struct Episode {
  std::int64_t row = 0;
  double start = 0;
  /// For one that is still running, the end of the last step of the run.
  double end = 0;
  std::int16_t action = 0;
  /// The index of the drive that it served, -1 for an order, or kForced.
  std::int16_t drive = 0;
  Outcome outcome = Outcome::kFinished;
  /// For a joint action, the host's index within the world; else -1.
  std::int32_t host = kNone;
};

/// A start, a refusal or an event that counts in the next step to end. Events are numbered after
/// the actions.
struct PendingCount {
  std::int64_t row = 0;
  std::int16_t action = 0;
  bool refused = false;
};

/// All that changes as a simulation runs.
///
/// A row is one agent, world after world. A world without agents has one row, for its stocks.
struct State {
  GameTime time;
  /// How much of the current step these rows include: 0, unless a write kept a partial advance.
  double settled = 0;
  /// (rows, stored levels): needs, plain drive types, attributes, then stocks. Each row holds its
  /// household's stocks.
  Eigen::MatrixXd levels;
  /// (rows, actions): when each action last ended, in game minutes; minus infinity for never.
  Eigen::MatrixXd ended_minutes;
  /// (rows, equation drives + 1): those drives and mood as the current step's decision saw them,
  /// NaN where no rate reads them. Empty unless `settled` is above 0.
  Eigen::MatrixXd held;
  std::vector<Activity> activities;
  std::vector<PendingCount> pending;
  /// Episodes cut short since the last step ended, which belong to the next step to end. An
  /// event triggered since then is one of no length, numbered after the actions.
  std::vector<Episode> interrupted;
  /// Every other kind of state by name, with a row for each agent or household. One that is left
  /// out is restored as it starts.
  std::map<std::string, Eigen::MatrixXd> others;
};

}  // namespace needsim
