#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "needsim/clock.hpp"

namespace needsim {

/// The index that stands for no action or no drive.
inline constexpr int kNone = -1;
/// An episode's drive, if it was begun for a forced action.
inline constexpr int kForced = -2;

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
  /// For a trip, the action that it was for; else -1.
  std::int16_t goal = kNone;
  /// For a joint action, the host's index within the world; else -1.
  std::int32_t host = kNone;
  /// The venue that the agent was inside, and a trip's zones; else -1.
  std::int32_t venue = kNone;
  std::int32_t origin = kNone;
  std::int32_t destination = kNone;
};

/// A start, a refusal or an event that counts in the next step to end. Events are numbered after
/// the actions.
struct PendingCount {
  std::int64_t row = 0;
  std::int16_t action = 0;
  bool refused = false;
};

/// A trip that starts, or an entry or a refusal at a door, which counts in the next step to end.
struct Passage {
  bool is_trip() const { return origin != kNone; }

  std::int64_t row = 0;
  std::int16_t action = 0;
  bool refused = false;
  /// As in Episode.
  std::int16_t goal = kNone;
  std::int32_t venue = kNone;
  std::int32_t origin = kNone;
  std::int32_t destination = kNone;
};

/// One kind of state: a row for each agent or household, world after world.
///
/// One from a simulation copies nothing until it is read, and never changes. While it is kept, the
/// simulation goes on with a copy of its whole state.
class StateColumn {
 public:
  using Numbers = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  /// Fills in the rows from `first` on.
  using Reader = std::function<void(Eigen::Index first, Numbers& rows)>;

  StateColumn(Eigen::Index rows, Eigen::Index width, Reader reader, bool is_whole = false)
      : rows_(rows), width_(width), reader_(std::move(reader)), is_whole_(is_whole) {}
  explicit StateColumn(const Numbers& numbers)
      : StateColumn(numbers.rows(), numbers.cols(), [numbers](Eigen::Index first, Numbers& rows) {
          rows = numbers.middleRows(first, rows.rows());
        }) {}

  Eigen::Index rows() const { return rows_; }
  Eigen::Index width() const { return width_; }
  /// Whether it holds only flags or small indices.
  bool is_whole() const { return is_whole_; }

  Numbers read() const { return read(0, rows_); }
  /// Up to `count` rows from `first` on.
  Numbers read(Eigen::Index first, Eigen::Index count) const {
    Numbers numbers(first < 0 ? 0 : std::max<Eigen::Index>(std::min(count, rows_ - first), 0),
                    width_);
    if (numbers.size() > 0) reader_(first, numbers);
    return numbers;
  }
  /// A count of rows that takes little memory, and little more time than reading all at once.
  Eigen::Index rows_in_a_piece() const { return 1 + (32'768 / std::max<Eigen::Index>(width_, 1)); }

 private:
  Eigen::Index rows_;
  Eigen::Index width_;
  Reader reader_;
  bool is_whole_;
};

/// For each world: how often it has been reset, and the step in which that last was, or 0. Both are
/// empty until one is.
struct Resets {
  std::vector<std::int64_t> counts;
  std::vector<std::int64_t> steps;
};

/// All that changes as a simulation runs.
struct State {
  GameTime time;
  /// Each kind that the model has, by its name in the table of columns, src/model/columns.hpp.
  std::map<std::string, StateColumn> columns;
  std::vector<PendingCount> pending;
  /// Episodes ended since the last step ended, which belong to the next step to end. An
  /// event triggered since then is one of no length, numbered after the actions.
  std::vector<Episode> interrupted;
  /// Only for a save before format 3, which has no slopes: the part of the step that its columns
  /// include. At 0 that leaves out the decision too.
  std::optional<double> settled = {};
  Resets resets = {};
  std::vector<Passage> passages = {};
};

}  // namespace needsim
