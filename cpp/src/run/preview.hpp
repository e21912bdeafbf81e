#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "run/timetable.hpp"
#include "state/snapshot.hpp"
#include "step/step.hpp"

namespace needsim::detail {

inline constexpr int kPreviewLanes = 4096;

/// Shows a state as it is now. Between step boundaries that is with the decision made and the
/// advance part done, on a copy. The last tile shown is kept, so that a frame costs one advance.
///
/// If that part of a step meets a fault, the state's time goes back to where its columns stand, as
/// it would have stopped there had the frame been longer. A write or a fork can then mend it.
class Preview {
 public:
  /// Both must outlive it. Call `forget` whenever `state` changes, other than by a later time in
  /// the same step.
  Preview(const Scenario& scenario, StoredState& state, Reach also);

  void forget() { loaded_ = kNone; }

  /// Calls `visit(tile)` for all tiles, or for those that hold one of `rows`.
  template <class Visit>
  void for_each_tile(const Visit& visit) {
    for (std::int64_t index = 0; index + 1 < std::ssize(cuts_); ++index) visit(show(index));
  }
  template <class Visit>
  void for_each_tile(std::span<const std::int64_t> rows, const Visit& visit) {
    for (const std::int64_t index : tiles_with(rows)) visit(show(index));
  }
  /// The lane of a row, in a tile that `for_each_tile` is showing.
  int lane_of(std::int64_t row) const {
    return static_cast<int>(scenario_.population->position_of(row) - cuts_[loaded_]);
  }

  Worker& worker() { return worker_; }
  /// All of the tile that `for_each_tile` is showing, kept until that changes.
  std::shared_ptr<Snapshot> snapshot();

  /// The state with its partial advance kept, as a write keeps it.
  StoredState kept();

  /// Who is shown together: those whom the model needs, and those whom `also` does.
  const Reach reach;

 private:
  std::vector<std::int64_t> tiles_with(std::span<const std::int64_t> rows) const;
  Tile& show(std::int64_t index);
  void bring_forward(std::int64_t index, double now);
  void copy_levels(bool restore);

  const Scenario& scenario_;
  StoredState& state_;
  std::vector<std::int64_t> cuts_;
  Worker worker_;
  Timetable timetable_;
  std::int64_t loaded_ = kNone;
  /// The part of the step that the tile shows.
  double shown_ = 0;
  /// The levels before the partial advance.
  std::vector<double> before_;
  std::shared_ptr<Snapshot> snapshot_;
};

/// Makes a tile note all the starts, refusals and interruptions that belong to the next step.
void note_everything(Tile& tile);
/// Adds those notes to a state's. If that throws, it has added none.
void keep_notes(const Tile& tile, StoredState& state);

}  // namespace needsim::detail
