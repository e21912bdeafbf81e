#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <vector>

#include "run/policy.hpp"
#include "run/timetable.hpp"
#include "step/step.hpp"

namespace needsim::detail {

/// How a simulation's work is done, on which no result depends.
struct Pacing {
  /// 0 for as many as are worth it.
  int threads = 0;
  /// The least time between two calls of a Poll.
  std::chrono::milliseconds poll_interval{25};
};

/// Takes a state through whole steps, on as many threads as are worth it.
///
/// Time is cut into slices. Each tile runs a whole slice while it stays in cache, and writes to a
/// second state, which replaces the first only when all tiles are through. So whatever stops a
/// run, all worlds stand at one moment.
class Scheduler {
 public:
  /// All must outlive it. `meter` may be null.
  Scheduler(const Scenario& scenario, const Pacing& pacing, Meter* meter);

  /// Moves `state` to `target`. After a SimulationError it stands just before the faulty step.
  void run(StoredState& state, GameTime target, const Poll& poll, const Policy& policy = {});

 private:
  class Slice;

  std::int64_t tiles() const { return std::ssize(cuts_) - 1; }
  int slice_steps() const;
  int thread_count(int steps) const;

  const Scenario& scenario_;
  const Pacing& pacing_;
  Meter* meter_;
  const Blueprint& blueprint_;
  std::vector<std::int64_t> cuts_;
  Timetable timetable_;
  /// The calling thread's.
  Worker worker_;
  std::shared_ptr<ColumnStore> spare_;
  Policy policy_;
};

}  // namespace needsim::detail
