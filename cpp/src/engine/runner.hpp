#pragma once

#include <cstdint>
#include <memory>

#include "engine/observer.hpp"
#include "engine/stepper.hpp"
#include "engine/timetable.hpp"

namespace needsim::detail {

/// Takes a state through whole steps, on as many threads as are worth it.
///
/// Time is cut into slices. Each tile runs a whole slice while it stays in cache, and writes to a
/// second state, which replaces the first only when all tiles are through. So whatever stops a
/// run, all worlds stand at one moment.
class Runner {
 public:
  /// `observer`, if any, must outlive it.
  Runner(std::shared_ptr<const Engine> engine, Observer* observer);

  /// Moves `state` to `target`. After a SimulationError it stands just before the faulty step.
  void run(State& state, GameTime target, const Poll& poll);

 private:
  class Slice;

  int slice_steps() const;
  int thread_count(int steps) const;

  std::shared_ptr<const Engine> engine_;
  Observer* observer_;
  const Blueprint& blueprint_;
  std::int64_t tile_rows_;
  std::int64_t tiles_;
  Timetable timetable_;
  /// The calling thread's.
  Stepper stepper_;
  State spare_;
};

}  // namespace needsim::detail
