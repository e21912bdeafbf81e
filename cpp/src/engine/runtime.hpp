#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include "engine/runner.hpp"
#include "engine/viewer.hpp"
#include "needsim/errors.hpp"

namespace needsim::detail {

/// What a Simulation is made of.
struct Runtime {
  /// Holds the runtime for one call.
  class Use {
   public:
    explicit Use(Runtime& runtime) : runtime_(runtime) {
      if (runtime.busy_.exchange(true, std::memory_order_acquire)) {
        throw SimulationError(
            "this simulation is in the middle of another call. An equation must read its `agent` "
            "and change nothing, and threads must take turns or each use a fork");
      }
    }
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() { runtime_.busy_.store(false, std::memory_order_release); }

    Runtime* operator->() const { return &runtime_; }
    Runtime& operator*() const { return runtime_; }

   private:
    Runtime& runtime_;
  };

  Runtime(std::shared_ptr<const Engine> compiled, State initial, GameClock game_clock)
      : engine(std::move(compiled)), state(std::move(initial)), clock(game_clock) {}

  Viewer& viewer() {
    if (!viewer_) viewer_ = std::make_unique<Viewer>(engine);
    return *viewer_;
  }
  /// To be called whenever `state` changes, other than by a later time in the same step.
  void changed() {
    if (viewer_) viewer_->forget();
  }
  /// Keeps the partial advance, as a write does.
  void settle() {
    if (state.time.into_step() > state.settled) state = viewer().settle(state);
    changed();
  }
  void replace(std::shared_ptr<const Engine> compiled, State next) {
    viewer_.reset();
    runner_.reset();
    engine = std::move(compiled);
    state = std::move(next);
  }

  GameTime after(double game_hours) const {
    return state.time.after(game_hours * engine->catalog().steps_per_day / 24);
  }
  void advance(GameTime target, Observer* observer, const Poll& poll);
  /// Throws std::out_of_range unless there is such an agent.
  std::int64_t row(std::int64_t agent, std::int64_t world) const;
  /// A stock's capacity in each world.
  Eigen::ArrayXd capacities(int store) const;

  std::shared_ptr<const Engine> engine;
  State state;
  GameClock clock;

 private:
  std::unique_ptr<Viewer> viewer_;
  /// Kept between the frames of a small simulation.
  std::unique_ptr<Runner> runner_;
  std::atomic<bool> busy_ = false;
};

}  // namespace needsim::detail
