#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include "needsim/errors.hpp"
#include "run/preview.hpp"
#include "run/scheduler.hpp"

namespace needsim::detail {

/// What a Simulation is made of.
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
  /// One that shows together at least those whom `also` reaches.
  Preview& preview(Reach also = Reach::kAgent) {
    if (!preview_ || preview_->reach < also)
      preview_ = std::make_unique<Preview>(scenario, state, also);
    return *preview_;
  }
  /// To be called whenever `state` changes, other than by a later time in the same step.
  void changed() noexcept {
    if (preview_ && preview_->reach > scenario.reach()) preview_.reset();
    if (preview_) preview_->forget();
    is_as_built = false;
  }
  /// To be called whenever `scenario` or the shape of the state does.
  void reshaped() noexcept;
  void replace(Scenario given, StoredState next) noexcept;
  /// Checks a state from outside and takes it. Throws ModelError.
  void restore(StoredState next);
  /// The columns, to be changed, with the partial advance kept as a write keeps it.
  ColumnStore& writable();

  GameTime after(double game_hours) const {
    return state.time.after(game_hours * scenario.catalog().steps_per_day / 24);
  }
  void advance(GameTime target, Meter* meter, const Poll& poll, bool chooses = true);
  /// A query's first output for every row.
  void read(const Query& query, double* out);
  /// A stock in every household, world after world.
  void read_stock(int store, double* out);

  Scenario scenario;
  StoredState state;
  GameClock clock;
  Pacing pacing;
  /// Whether the columns are still just those that the scenario starts with.
  bool is_as_built = false;
  /// The population's counts, which may be read during another call.
  std::atomic<std::int64_t> agents = 0;
  std::atomic<std::int64_t> worlds = 0;

 private:
  void run_steps(GameTime target, Meter* meter, const Poll& poll, bool chooses);

  std::unique_ptr<Preview> preview_;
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
