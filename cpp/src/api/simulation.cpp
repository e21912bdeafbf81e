// Building a simulation, moving its time, and what it says of itself.

#include "needsim/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "api/parts.hpp"
#include "api/starting.hpp"
#include "base/text.hpp"
#include "inspect/explain.hpp"
#include "inspect/reasons.hpp"
#include "needsim/machine.hpp"

namespace needsim {

using Use = detail::SimulationParts::Use;

namespace detail {
namespace {

std::array<double, kBaseMomentSize> base_moment(const Use& parts, std::int64_t first_step = 0) {
  std::array<double, kBaseMomentSize> moment{};
  const GameTime& time = parts->state.time;
  describe_moment(parts->catalog(), time.step - first_step, time.into_step(), moment.data());
  return moment;
}

double on_first_clock(const Use& parts, MomentSlot slot) {
  return base_moment(parts, parts->population().reset_step(0)).at(slot);
}

/// Everyone at the start.
void draw_everybody(SimulationParts& parts, bool begins_lives) {
  Worker& worker = parts.scheduler().team.worker();
  const double* const now = parts.scheduler().now(parts.state);
  for (Tile& tile : parts.store().tiles()) {
    tile.start_afresh(parts.catalog(), parts.population());
    worker.work.open(tile, now);
    start_everybody(worker, begins_lives);
  }
}

void check_orders(const SimulationParts& parts, const Eigen::ArrayXi& actions) {
  if (actions.size() == 0) return;
  const std::int64_t agents = parts.worlds * parts.agents;
  if (actions.size() != agents) {
    throw std::invalid_argument("actions: there are " + std::to_string(actions.size()) +
                                " orders for " + std::to_string(agents) + " agents");
  }
  const int count = parts.catalog().action_count();
  for (const int extreme : {actions.minCoeff(), actions.maxCoeff()}) {
    if (extreme >= kNone && extreme < count) continue;
    throw std::invalid_argument("actions: " + std::to_string(extreme) +
                                " is no action's number; there are " + std::to_string(count) +
                                ", counted from 0, and -1 gives no order");
  }
}

}  // namespace
}  // namespace detail

Simulation::Simulation(const Model& model, SimulationOptions options) {
  detail::Scenario scenario;
  scenario.population = std::make_shared<detail::Population>(*model.catalog(), options);
  if (options.threads < 0) throw std::invalid_argument("threads must be 1 or more");
  scenario.compile(model, std::move(options.overrides));
  const std::int64_t rows = scenario.population->rows();
  const double row_bytes =
      (scenario.stored_columns() * sizeof(double)) + detail::Backup::lane_bytes(scenario.catalog());
  require_memory((static_cast<double>(rows) * row_bytes) +
                     scenario.working_bytes(scenario.compiled->step.blueprint, options.threads),
                 "a simulation of " + std::to_string(rows) + " agents",
                 "lower `agents` or `worlds`");
  auto store = std::make_shared<detail::Store>(scenario, detail::Tiling{scenario.reach()}, false);
  parts_ = std::make_shared<detail::SimulationParts>(
      std::move(scenario), detail::StoredState{.store = std::move(store)});
  parts_->pacing.threads = options.threads;
  detail::draw_everybody(*parts_, !options.to_restore);
  parts_->state.notices.is_on = options.notices;
  std::vector<std::int64_t> told(options.notices && !options.to_restore ? rows : 0);
  std::iota(told.begin(), told.end(), 0);
  detail::tell_of_births(*parts_, told);
  parts_->is_as_built = true;
}

Model Simulation::model() const { return Use(*parts_)->scenario.compiled->model; }

SimulationOptions Simulation::options(bool with_overrides) const {
  const Use parts(*parts_);
  SimulationOptions options;
  parts->population().describe(options);
  if (with_overrides) options.overrides = parts->scenario.compiled->overrides;
  options.threads = parts->pacing.threads;
  options.notices = parts->state.notices.is_on;
  return options;
}

std::vector<int> Simulation::standing_overrides() const {
  return Use(*parts_)->scenario.compiled->standing;
}

std::int64_t Simulation::agents() const { return parts_->agents; }

std::int64_t Simulation::worlds() const { return parts_->worlds; }

std::int64_t Simulation::households() const { return Use(*parts_)->population().households(); }

std::int64_t Simulation::revision() const { return parts_->revision; }

std::map<std::int64_t, std::string> Simulation::names() const {
  return Use(*parts_)->population().names();
}

std::optional<std::int64_t> Simulation::named(const std::string& name) const {
  return Use(*parts_)->population().named(name);
}

bool Simulation::is_as_built() const { return Use(*parts_)->is_as_built; }

void Simulation::set_poll_interval(std::chrono::milliseconds interval) {
  Use(*parts_)->pacing.poll_interval = interval;
}

GameClock& Simulation::clock() { return parts_->clock; }

const GameClock& Simulation::clock() const { return parts_->clock; }

double Simulation::time() const { return detail::base_moment(Use(*parts_))[detail::kTime]; }

double Simulation::hour() const { return detail::on_first_clock(Use(*parts_), detail::kHour); }

std::int64_t Simulation::day() const {
  return static_cast<std::int64_t>(detail::on_first_clock(Use(*parts_), detail::kDay));
}

void Simulation::tick(double real_seconds, const Poll& poll) {
  advance(parts_->clock.game_hours(real_seconds), poll);
}

void Simulation::advance(double game_hours, const Poll& poll) {
  const Use parts(*parts_);
  parts->advance(parts->after(game_hours), nullptr, poll);
}

Eigen::ArrayX<bool> Simulation::step(const Eigen::ArrayXi& actions, std::int64_t steps, bool decide,
                                     const Poll& poll) {
  if (steps < 1)
    throw std::invalid_argument("steps must be 1 or more, not " + std::to_string(steps));
  const Use parts(*parts_);
  detail::check_orders(*parts, actions);
  const GameTime now = parts->state.time;
  const GameTime boundary = parts->state.in_mid_step() ? GameTime{now.step} : now;
  Eigen::ArrayX<bool> obeyed = Eigen::ArrayX<bool>::Zero(actions.size());
  parts->advance(boundary.after(static_cast<double>(steps)), nullptr, poll,
                 {std::span(actions.data(), actions.size()), decide, obeyed.data()});
  return obeyed;
}

Result Simulation::run(double game_hours, const RunOptions& options, const Poll& poll,
                       std::optional<Result>* partial) {
  if (!(std::isfinite(game_hours) && game_hours > 0)) {
    throw std::invalid_argument("a run must last a finite time above 0, not " +
                                detail::show(game_hours) + " hours");
  }
  const Use parts(*parts_);
  parts->state.notices.require_room();
  const GameTime target = parts->after(game_hours);
  detail::Meter meter(parts->scenario, options, parts->state, target, parts->pacing.threads);
  const detail::Blueprint& blueprint = meter.totals.blueprint();
  const detail::Reach summed = meter.series ? meter.series->reach() : detail::Reach::kAgent;
  parts->retile(
      {parts->scenario.reach(std::max(blueprint.graph->reach(), summed)), meter.series != nullptr});
  parts->store().widen_words(blueprint.layout.words);

  const auto sample = [&](bool at_end) {
    parts->look_at_rows(meter.recorder.rows_to_sample(at_end), [&](detail::Worker& worker) {
      // A measure may read others whom the model does not.
      for (detail::Block& block : worker.work.blocks()) block.concerned = block.present;
      worker.work.show_levels(parts->hours_into_step());
      meter.recorder.sample(worker.work, at_end);
    });
  };
  sample(false);
  try {
    parts->advance(target, &meter, poll);
  } catch (...) {
    if (partial == nullptr) throw;
    try {
      meter.cut(parts->state.time);
      meter.recorder.note_running(parts->state);
      sample(true);
      *partial = meter.finish();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the error that stopped the run comes first.
    }
    throw;
  }
  sample(true);
  return meter.finish();
}

std::vector<Consideration> Simulation::explain(std::int64_t agent, std::int64_t world) const {
  const Use parts(*parts_);
  const std::int64_t row = parts->population().row(agent, world);
  parts->store();
  return explain_decision(parts->scenario, parts->state, row);
}

ReasonCounts Simulation::count_reasons(const std::vector<std::int64_t>& rows, std::int64_t steps,
                                       const std::vector<double>& urgencies,
                                       const Poll& poll) const {
  const Use parts(*parts_);
  detail::check_rows(rows, worlds() * agents());
  parts->store();
  return detail::count_reasons(parts->scenario, parts->state, rows, steps, urgencies, poll);
}

std::map<std::string, std::vector<std::string>> Simulation::suppliers() const {
  const Use parts(*parts_);
  const detail::Catalog& catalog = parts->catalog();
  const auto by_store = suppliers_by_store(*parts->scenario.compiled->extend());
  std::map<std::string, std::vector<std::string>> found;
  for (int store = 0; store < catalog.store_count(); ++store) {
    std::vector<std::string>& names = found[catalog.stored(store).name];
    for (const int action : by_store[store]) names.push_back(catalog.action_name(action));
  }
  return found;
}

}  // namespace needsim
