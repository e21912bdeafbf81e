// Forks, copies, and the state as it is handed out and taken back.

#include <algorithm>
#include <utility>

#include "api/parts.hpp"
#include "needsim/simulation.hpp"
#include "state/levels.hpp"
#include "state/named_columns.hpp"
#include "work/start.hpp"

namespace needsim {

using Use = detail::SimulationParts::Use;

namespace detail {
namespace {

std::shared_ptr<SimulationParts> with_overrides(SimulationParts& source,
                                                const std::vector<Override>& added) {
  Scenario scenario = source.scenario;
  std::vector<Override> overrides = scenario.compiled->overrides;
  overrides.insert(overrides.end(), added.begin(), added.end());
  scenario.has_absent = source.agents > 0 && !read_word(source, SingleFlag("living").place).all();
  scenario.compile(source.scenario.compiled->model, std::move(overrides));

  // The copy's columns show the stocks under the old capacities, and they go on from there.
  source.look(Reach::kAgent, [](Worker& /*worker*/) {});
  auto parts = source.copy_under(std::move(scenario));
  const double hours = parts->hours_into_step();
  Workspace work(parts->scenario);
  for (Tile& tile : parts->store().tiles()) {
    work.open(tile, nullptr);
    for (Block& block : work.blocks()) block.ordered = block.present;
    check_traits(work);
    const Levels levels(parts->scenario, tile, hours);
    for (int store = work.catalog.first_stock; store < work.catalog.store_count(); ++store) {
      for (int lane = 0; lane < tile.lanes; ++lane) {
        const double most = levels.most(store, lane);
        const double level = std::min(tile.at(store_column(store), lane), most);
        if (level != levels.get(store, lane) || levels.stored(store, lane) > most)
          levels.set(store, lane, level);
      }
    }
  }
  return parts;
}

void check_capacities(SimulationParts& parts) {
  const Catalog& catalog = parts.catalog();
  for (Tile& tile : parts.store().tiles()) {
    const Levels levels(parts.scenario, tile, parts.hours_into_step());
    for (int store = catalog.first_stock; store < catalog.store_count(); ++store) {
      for (int lane = 0; lane < tile.lanes; ++lane) {
        if (levels.stored(store, lane) > levels.most(store, lane))
          require_of_state(false, catalog.stored(store).name + " is above its capacity");
      }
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

Simulation& Simulation::operator=(const Simulation& other) {
  if (this == &other) return *this;
  const Simulation copy = other.fork({});
  if (!parts_) parts_ = copy.parts_;
  if (parts_ == copy.parts_) return *this;
  const Use parts(*parts_);
  parts->take(*copy.parts_);
  parts->clock = copy.parts_->clock;
  parts->pacing = copy.parts_->pacing;
  return *this;
}

Simulation Simulation::fork(const std::vector<Override>& overrides) const {
  const Use source(*parts_);
  std::shared_ptr<detail::SimulationParts> parts;
  if (overrides.empty()) {
    parts = std::make_shared<detail::SimulationParts>(source->scenario, source->state);
    parts->was_handed_out = true;
    parts->store();
  } else {
    parts = detail::with_overrides(*source, overrides);
  }
  parts->clock = source->clock;
  parts->pacing = source->pacing;
  parts->is_as_built = source->is_as_built && overrides.empty();
  return Simulation(parts);
}

State Simulation::state() const {
  const Use parts(*parts_);
  parts->was_handed_out = true;
  return to_named_columns(parts->scenario, parts->state);
}

void Simulation::restore(const State& state) {
  const Use parts(*parts_);
  detail::Scenario scenario = parts->scenario;
  scenario.note_absence(detail::has_absent(state));
  detail::SimulationParts next(scenario, from_named_columns(scenario, state));
  const bool lacks_slopes = state.settled && next.state.in_mid_step();
  if (lacks_slopes) next.state.time = {state.time.step};
  derive_all(scenario, next.store());
  detail::check_capacities(next);
  next.pacing = parts->pacing;
  if (lacks_slopes) detail::resume_step(next, state.settled.value_or(0), state.time);
  parts->take(next);
}

}  // namespace needsim
