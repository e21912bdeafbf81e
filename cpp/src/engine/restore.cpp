// Handing a state out and taking one back, which may have come from a damaged file.

#include <algorithm>
#include <utility>

#include "engine/runtime.hpp"
#include "needsim/simulation.hpp"

namespace needsim {
namespace {

using namespace detail;  // NOLINT(google-build-using-namespace)

void require(bool holds, const std::string& problem) {
  if (!holds) throw ModelError("the state does not fit this simulation: " + problem);
}

bool has_shape(const Eigen::MatrixXd& matrix, std::int64_t rows, int columns) {
  return matrix.rows() == rows && matrix.cols() == columns;
}

void check_time(const State& state) {
  const GameTime& time = state.time;
  require(time.step >= 0 && time.step < 1'000'000'000'000'000 && time.fraction > -1e-8 &&
              time.fraction < 1 && std::abs(time.carry) < 1e-12,
          "its time is not a moment of a run");
  require(state.settled >= 0 && state.settled <= time.into_step() + 1e-12,
          "its levels are ahead of its time");
}

void check_levels(const Runtime& runtime, const State& state) {
  const Engine& engine = *runtime.engine;
  const Catalog& catalog = engine.catalog();
  for (int store = 0; store < catalog.store_count(); ++store) {
    const Level& level = catalog.stored(store);
    const auto column = state.levels.col(store).array();
    require((column >= level.min && column <= level.max).all(), level.name + " is out of range");
    if (!level.is_stock()) continue;
    const Eigen::ArrayXd capacities = runtime.capacities(store);
    for (Eigen::Index world = 0; world < capacities.size(); ++world) {
      const auto shared = column.segment(world * engine.seats, engine.seats);
      require((shared == shared[0]).all(), level.name + " differs within a world");
      require(shared[0] <= capacities[world], level.name + " is above its capacity");
    }
  }
  for (Eigen::Index place = 0; place < state.held.cols(); ++place) {
    const auto held = state.held.col(place).array();
    require(!(held < 0 || held > (place == catalog.equation_count() ? 1.000001 : 100)).any(),
            "a held level is out of range");
  }
}

void check_activities(const Engine& engine, const State& state) {
  const Catalog& catalog = engine.catalog();
  const double latest = catalog.minutes_at(static_cast<double>(state.time.step + 1));
  require((state.ended_minutes.array() <= latest).all(), "an action ended in the future");
  for (const Activity& activity : state.activities) {
    require(activity.action >= (activity.running ? 0 : kNone) &&
                activity.action < (engine.agents > 0 ? catalog.action_count() : 0) &&
                activity.drive >= kNone && activity.drive < catalog.drive_count,
            "an agent has an action or a drive that the model lacks");
    require(activity.started_minutes >= 0 && activity.started_minutes <= latest &&
                activity.due_minutes >= 0 && activity.paid_minutes <= latest,
            "an action's times are not moments of the run");
  }
  for (const Episode& episode : state.interrupted) {
    require(episode.row >= 0 && episode.row < engine.options.worlds * engine.agents &&
                episode.action >= 0 && episode.action < catalog.action_count() &&
                episode.drive >= kNone && episode.drive < catalog.drive_count &&
                episode.outcome == Outcome::kInterrupted && episode.start >= 0 &&
                episode.end >= episode.start && episode.end <= latest / 60,
            "an interrupted episode is not one of the run");
  }
  for (const PendingCount& count : state.pending) {
    require(count.row >= 0 && count.row < engine.options.worlds * engine.agents &&
                count.action >= 0 && count.action < catalog.action_count(),
            "a pending count is for no agent or action");
  }
}

}  // namespace

State Simulation::state() const { return Runtime::Use(*runtime_)->state; }

void Simulation::restore(State state) {
  const Runtime::Use runtime(*runtime_);
  const Engine& engine = *runtime->engine;
  const Catalog& catalog = engine.catalog();
  check_time(state);
  if (state.settled == 0) state.held.resize(0, 0);
  require(has_shape(state.levels, engine.rows(), catalog.store_count()) &&
              has_shape(state.ended_minutes, engine.rows(), catalog.action_count()) &&
              std::cmp_equal(state.activities.size(), engine.rows()) &&
              (state.settled == 0 ||
               has_shape(state.held, engine.rows(), catalog.equation_count() + 1)),
          "it has other agents, levels or actions");
  check_levels(*runtime, state);
  check_activities(engine, state);
  runtime->state = std::move(state);
  runtime->changed();
}

}  // namespace needsim
