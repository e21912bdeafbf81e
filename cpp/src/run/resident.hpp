#pragma once

#include <cstdint>
#include <vector>

#include "run/policy.hpp"
#include "run/poller.hpp"
#include "run/timetable.hpp"
#include "step/step.hpp"

namespace needsim::detail {

/// All of a small simulation in one tile, which stays loaded from one call to the next.
///
/// Its steps move the state's time, but leave the columns as they were until `store`. It notes the
/// orders given since then, so a step that fails is undone by taking the earlier ones again.
class Resident {
 public:
  /// Whether the tile is small, and a step taken again is sure to do the same.
  static bool suits(const Scenario& scenario);

  /// Both must outlive it. Call `store` before the state's columns are read or anything in it but
  /// the part of a step changes, and `forget` after it has changed.
  Resident(const Scenario& scenario, StoredState& state);

  void forget() { is_current_ = false; }
  /// Whether it has taken steps that the columns lack.
  bool is_ahead() const { return taken_ > 0; }

  /// Ends the step under way, wholly or not at all.
  void step(const Policy& policy, Poller& poller);
  /// The state as of its last boundary or write.
  Worker& worker() {
    if (!is_current_) restore();
    return worker_;
  }
  void store();

 private:
  struct Taken {
    std::vector<int> orders;
    bool chooses = true;
  };

  void restore();
  void take(std::int64_t number, double from, const Policy& policy);

  const Scenario& scenario_;
  StoredState& state_;
  Worker worker_;
  Timetable timetable_;
  /// Whether the tile is between steps with all in their places, and whether it shows the state.
  bool is_sound_ = false;
  bool is_current_ = false;
  /// The first `taken_` are the steps since the columns, which include that part of the first.
  std::vector<Taken> steps_;
  int taken_ = 0;
  double settled_ = 0;
  /// Only during a step.
  Poller* poller_ = nullptr;
};

}  // namespace needsim::detail
