#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "api/running_actions.hpp"
#include "needsim/errors.hpp"
#include "run/backlog.hpp"
#include "run/preview.hpp"
#include "run/resident.hpp"
#include "run/scheduler.hpp"

namespace needsim::detail {

/// Work on no more than one in this many rows is done on them alone, in one tile.
inline constexpr std::int64_t kRowsForEachOfAFew = 8;

/// What a Simulation is made of.
///
/// Its stored state may lag: a Resident may hold later steps, or else a Backlog later writes.
/// `state` brings it up to date, and the other calls do so only where they must.
struct SimulationParts {
  /// Holds the parts for one call.
  class Use {
   public:
    explicit Use(SimulationParts& parts) : parts_(parts) {
      if (parts.busy_.exchange(true, std::memory_order_acquire)) {
        throw SimulationError(
            "this simulation is in the middle of another call. An equation must read its `agent` "
            "and change nothing, and threads must take turns or each use a fork");
      }
    }
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() { parts_.busy_.store(false, std::memory_order_release); }

    SimulationParts* operator->() const { return &parts_; }
    SimulationParts& operator*() const { return parts_; }

   private:
    SimulationParts& parts_;
  };

  SimulationParts(Scenario given, StoredState initial) {
    replace(std::move(given), std::move(initial));
  }

  const Population& population() const { return *scenario.population; }
  const GameTime& time() const { return state_.time; }
  /// Whether the step under way has had its decision, if only as it is shown.
  bool is_in_mid_step() const { return state_.passed() > 0; }
  /// Throws SimulationError for a fault that a Backlog had not yet met.
  StoredState& state(const Poll& poll = {});

  /// One that shows together at least those whom `also` reaches.
  Preview& preview(Reach also = Reach::kAgent);
  /// Calls `visit(worker)` with tiles that show everybody as they are now. It must change nothing.
  template <class Visit>
  void show_all(Reach also, const Visit& visit) {
    if (shows_resident(also)) return visit(resident_->worker());
    Preview& shown = preview(also);
    shown.for_each_tile([&](Tile& /*tile*/) { visit(shown.worker()); });
  }
  /// Whether `show_all` keeps everybody loaded for the next call.
  bool stays_loaded() const {
    return population().rows() <= kPreviewLanes || shows_resident(Reach::kAgent);
  }
  /// One row as it is now, to be read later.
  Agent::Seat seat(std::int64_t row);
  RunningActions& running();

  /// The units that hold those rows, if work on them is to go through the backlog.
  std::optional<Selection> select_for_backlog(std::span<const std::int64_t> rows) const;
  /// Calls `work(worker)` with a tile of those units as they are now. If that returns true, keeps
  /// the tile and the partial advance, and returns the columns that hold them.
  ColumnStore* work_in_backlog(std::span<const Span> units,
                               const std::function<bool(Worker&)>& work);
  /// Columns in which the levels of those agents or households are to be changed, with the partial
  /// advance kept as a write keeps it.
  ColumnStore& writable(std::span<const std::int64_t> indices, Scope scope);

  /// To be called whenever the state changes, other than by a later time in the same step.
  void changed() noexcept;
  /// The same, if nobody's action has changed but in that tile, which may be null.
  void changed_only(Tile* tile) noexcept;
  /// To be called whenever `scenario` or the shape of the state does.
  void reshaped() noexcept;
  void replace(Scenario given, StoredState next) noexcept;
  /// Checks a state from outside and takes it. Throws ModelError.
  void restore(StoredState next);

  GameTime after(double game_hours) const {
    return time().after(game_hours * scenario.catalog().steps_per_day / 24);
  }
  void advance(GameTime target, Meter* meter, const Poll& poll, const Policy& policy = {});

  Scenario scenario;
  GameClock clock;
  Pacing pacing;
  /// Whether the columns are still just those that the scenario starts with.
  bool is_as_built = false;
  /// The population's counts, which may be read during another call.
  std::atomic<std::int64_t> agents = 0;
  std::atomic<std::int64_t> worlds = 0;

 private:
  bool has_backlog() const { return backlog_ && !backlog_->empty(); }
  bool shows_resident(Reach also) const {
    return resident_ && !is_in_mid_step() && also <= scenario.reach();
  }
  void catch_up(const Poll& poll);
  /// Drops all that was worked out from the state, but for a Resident's tile.
  void forget_views() noexcept;
  void run_steps(GameTime target, Meter* meter, const Poll& poll, Policy policy);
  /// Takes as many of the steps as have no fault, and removes any orders that it gave.
  void step_resident(GameTime target, const Poll& poll, Policy& policy);

  StoredState state_;
  std::unique_ptr<Resident> resident_;
  std::unique_ptr<Backlog> backlog_;
  std::unique_ptr<Preview> preview_;
  /// And whether it is from after the decision of the step under way.
  std::optional<RunningActions> running_;
  bool running_in_mid_step_ = false;
  /// Kept between the frames of a small simulation.
  std::unique_ptr<Scheduler> scheduler_;
  std::atomic<bool> busy_ = false;
};

/// Throws std::out_of_range unless each of `rows` lies in 0..count - 1.
void check_rows(std::span<const std::int64_t> rows, std::int64_t count);

/// Tests `life.begins` for the agents from `first_agent` on, who have just been made.
void begin_new_lives(const Scenario& scenario, StoredState& state, std::int64_t first_agent);

/// A simulation that goes on from where `source` stands, with `added` on top of its overrides.
std::shared_ptr<SimulationParts> fork_parts(SimulationParts& source,
                                            const std::vector<Override>& added);

}  // namespace needsim::detail
