#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <span>

#include "run/poller.hpp"
#include "state/backup.hpp"
#include "state/store.hpp"
#include "step/worker.hpp"

namespace needsim::detail {

/// Work on some tiles, each of which goes through all the steps while it stays in cache.
struct Task {
  /// It must open the tile in step 0. `next` is the tile that this worker will then turn to, or
  /// null.
  using Job = std::function<void(Worker& worker, Tile& tile, const Tile* next, int step)>;

  std::span<Tile* const> tiles;
  Job job;
  int steps = 1;
  int threads = 1;
  /// Whether nothing in it throws, and it is too short to need stopping. It then takes no backup.
  bool is_sure = false;
  /// Whether it changes the levels' lines.
  bool redraws_lines = false;
  /// May be null.
  Poller* poller = nullptr;
  /// If not empty, the only positions whose state it changes, of which each tile has some.
  std::span<const Span> changes_only = {};
};

/// What stopped a task.
struct Failure {
  explicit operator bool() const { return error != nullptr; }
  void raise() const {
    if (error) std::rethrow_exception(error);
  }

  std::exception_ptr error;
  /// The step that raised a SimulationError; kNone for any other error.
  int step = kNone;
};

/// Does tasks wholly or not at all, so that whatever stops one, all worlds stand at one moment.
///
/// A Crew is the one way in which it shares work. Its members each take the next tiles or, of a
/// tile that is more than one member's share, a run of its blocks through each stage.
class Team {
 public:
  /// The fewest that repay a thread's waits within a step.
  static constexpr int kLanesOfAMember = 4096;

  /// Both must outlive it.
  Team(const Scenario& scenario, const Blueprint& blueprint)
      : scenario_(scenario), blueprint_(blueprint), worker_(scenario, blueprint) {}

  /// What the workers' ledgers note is added to the state's. Of several faults it gives the
  /// earliest, so that does not depend on the threads.
  Failure run(StoredState& state, const Task& task);
  /// The calling thread's.
  Worker& worker() { return worker_; }
  void release_backup() { backup_.release(); }

 private:
  class Pass;

  const Scenario& scenario_;
  const Blueprint& blueprint_;
  Worker worker_;
  Backup backup_;
};

}  // namespace needsim::detail
