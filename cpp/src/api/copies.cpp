// Forks, copies, and the state as it is handed out and taken back.

#include <algorithm>
#include <utility>

#include "api/parts.hpp"
#include "needsim/simulation.hpp"
#include "state/arrange.hpp"
#include "state/levels.hpp"
#include "state/named_columns.hpp"
#include "work/start.hpp"

namespace needsim {

using Use = detail::SimulationParts::Use;

namespace detail {
namespace {

bool anybody_absent(Store& store) {
  return std::ranges::any_of(store.tiles(), [](const Tile& tile) {
    for (int lane = 0; lane < tile.lanes; ++lane) {
      if (!tile.is("living", lane)) return true;
    }
    return false;
  });
}

/// The stocks that the columns show go on from there, within their new capacities.
void fit_stocks(Workspace& work, double hours) {
  const Levels levels(work.scenario, work.tile(), hours);
  for (int store = work.catalog.first_stock; store < work.catalog.store_count(); ++store) {
    for (int lane = 0; lane < work.lanes(); ++lane) {
      const double most = levels.most(store, lane);
      const double level = std::min(work.tile().at(store_column(store), lane), most);
      if (level != levels.get(store, lane) || (hours > 0 && levels.anchor(store, lane) > most))
        levels.set(store, lane, level);
    }
  }
}

void check_capacities(Workspace& work, double hours) {
  const Levels levels(work.scenario, work.tile(), hours);
  for (int store = work.catalog.first_stock; store < work.catalog.store_count(); ++store) {
    for (int lane = 0; lane < work.lanes(); ++lane) {
      if ((hours > 0 ? levels.anchor(store, lane) : levels.get(store, lane)) >
          levels.most(store, lane))
        require_of_state(false, work.catalog.stored(store).name + " is above its capacity");
    }
  }
}

/// Brings a state without slopes, whose columns include the part `settled` of a step, to `time`.
void resume_step(SimulationParts& parts, double settled, GameTime time) {
  if (settled == 0) {
    try {
      parts.advance(time, nullptr, {});
    } catch (const SimulationError&) {  // NOLINT(bugprone-empty-catch)
      // It stays on the boundary, as it would have had the fault been met in time.
    }
    return;
  }
  parts.store().add_lines(parts.catalog());
  parts.state.time = {time.step, std::min(settled, time.into_step())};
  Worker& worker = parts.scheduler().team.worker();
  for (Tile& tile : parts.store().tiles()) {
    worker.work.open(tile, parts.scheduler().now(parts.state));
    find_missing_slopes(worker);
    anchor(parts.catalog(), tile, parts.hours_into_step());
  }
  parts.state.time = time;
}

}  // namespace
}  // namespace detail

Simulation::Simulation(std::shared_ptr<detail::SimulationParts> parts) : parts_(std::move(parts)) {}

Simulation::Simulation(const Simulation& other) : Simulation(other.fork({}).parts_) {}

Simulation& Simulation::operator=(const Simulation& other) {
  if (this == &other) return *this;
  const Simulation copy = other.fork({});
  const Use parts(*parts_);
  parts->replace(copy.parts_->scenario, std::move(copy.parts_->state));
  parts->clock = copy.parts_->clock;
  parts->pacing = copy.parts_->pacing;
  return *this;
}

Simulation Simulation::fork(const std::vector<Override>& overrides) const {
  const Use source(*parts_);
  detail::Scenario scenario = source->scenario;
  std::shared_ptr<detail::Store> store;
  if (overrides.empty()) {
    store = std::make_shared<detail::Store>(scenario, *source->state.store,
                                            source->state.in_mid_step());
  } else {
    const detail::CompiledModel& compiled = *source->scenario.compiled;
    std::vector<Override> all = compiled.overrides;
    all.insert(all.end(), overrides.begin(), overrides.end());
    scenario.has_absent =
        compiled.step.mortal && agents() > 0 && detail::anybody_absent(source->store());
    scenario.compile(compiled.model, std::move(all));
    // So that the copy's columns show the levels under the old capacities.
    source->look(detail::Reach::kAgent, [](detail::Worker& /*worker*/) {});
    store = copy_into_tiles(scenario, source->state, {scenario.reach()});
    derive_all(scenario, *store, [&](detail::Workspace& work) {
      for (detail::Block& block : work.blocks()) block.ordered = block.present;
      check_traits(work);
      detail::fit_stocks(work, source->hours_into_step());
    });
  }
  detail::StoredState state = source->state;
  state.store = std::move(store);
  auto parts = std::make_shared<detail::SimulationParts>(std::move(scenario), std::move(state));
  parts->clock = source->clock;
  parts->pacing = source->pacing;
  parts->is_as_built = source->is_as_built && overrides.empty();
  return Simulation(parts);
}

State Simulation::state() const {
  const Use parts(*parts_);
  return to_named_columns(parts->scenario, parts->state);
}

void Simulation::restore(const State& state) {
  const Use parts(*parts_);
  detail::Scenario scenario = parts->scenario;
  scenario.note_absence(detail::has_absent(state));
  detail::SimulationParts next(scenario, from_named_columns(scenario, state));
  const bool lacks_slopes = state.settled && next.state.in_mid_step();
  if (lacks_slopes) next.state.time = {state.time.step};
  derive_all(scenario, next.store(), [&](detail::Workspace& work) {
    detail::check_capacities(work, next.hours_into_step());
  });
  next.pacing = parts->pacing;
  if (lacks_slopes) detail::resume_step(next, state.settled.value_or(0), state.time);
  parts->replace(std::move(scenario), std::move(next.state));
}

}  // namespace needsim
