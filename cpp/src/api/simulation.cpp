// Building, running and reading a simulation.

#include "needsim/simulation.hpp"

#include <cmath>
#include <stdexcept>
#include <utility>

#include "api/parts.hpp"
#include "api/reading.hpp"
#include "base/text.hpp"
#include "inspect/explain.hpp"
#include "needsim/machine.hpp"
#include "state/exchange.hpp"
#include "state/start.hpp"

namespace needsim {
namespace {

using Use = detail::SimulationParts::Use;

double base_moment(const Use& parts, detail::MomentSlot slot) {
  std::array<double, detail::kBaseMomentSize> moment{};
  const GameTime& time = parts->time();
  detail::describe_moment(parts->scenario.catalog(), time.step, time.into_step(), 1, moment.data());
  return moment.at(slot);
}

}  // namespace

Simulation::Simulation(const Model& model, SimulationOptions options) {
  detail::Scenario scenario;
  scenario.population = std::make_shared<detail::Population>(*model.catalog(), options);
  if (options.threads < 0) throw std::invalid_argument("threads must be 1 or more");
  scenario.compile(model, std::move(options.overrides));
  require_memory(scenario.state_bytes() +
                     scenario.working_bytes(scenario.compiled->step.blueprint, options.threads),
                 "a simulation of " + std::to_string(scenario.population->rows()) + " agents",
                 "lower `agents` or `worlds`");
  parts_ = std::make_shared<detail::SimulationParts>(
      scenario, detail::StoredState{.columns = detail::initial_columns(scenario)});
  if (!options.to_restore) begin_new_lives(parts_->scenario, parts_->state(), 0);
  parts_->pacing.threads = options.threads;
  parts_->is_as_built = true;
}

Simulation::Simulation(std::shared_ptr<detail::SimulationParts> parts) : parts_(std::move(parts)) {}

Simulation::Simulation(const Simulation& other) : Simulation(other.fork({}).parts_) {}

Simulation& Simulation::operator=(const Simulation& other) {
  if (this == &other) return *this;
  const Simulation copy = other.fork({});
  const Use parts(*parts_);
  parts->replace(copy.parts_->scenario, std::move(copy.parts_->state()));
  parts->clock = copy.parts_->clock;
  parts->pacing = copy.parts_->pacing;
  return *this;
}

Simulation::~Simulation() = default;

Simulation Simulation::fork(const std::vector<Override>& overrides) const {
  return Simulation(detail::fork_parts(*Use(*parts_), overrides));
}

Model Simulation::model() const { return Use(*parts_)->scenario.compiled->model; }

SimulationOptions Simulation::options() const {
  const Use parts(*parts_);
  SimulationOptions options;
  parts->population().describe(options);
  options.overrides = parts->scenario.compiled->overrides;
  options.threads = parts->pacing.threads;
  return options;
}

std::int64_t Simulation::agents() const { return parts_->agents; }

std::int64_t Simulation::worlds() const { return parts_->worlds; }

GameClock& Simulation::clock() { return parts_->clock; }

double Simulation::time() const { return base_moment(Use(*parts_), detail::kTime); }

double Simulation::hour() const { return base_moment(Use(*parts_), detail::kHour); }

std::int64_t Simulation::day() const {
  return static_cast<std::int64_t>(base_moment(Use(*parts_), detail::kDay));
}

void Simulation::tick(double real_seconds, const Poll& poll) {
  advance(parts_->clock.game_hours(real_seconds), poll);
}

void Simulation::advance(double game_hours, const Poll& poll) {
  const Use parts(*parts_);
  parts->advance(parts->after(game_hours), nullptr, poll);
}

Result Simulation::run(double game_hours, const RunOptions& options, const Poll& poll) {
  if (!(std::isfinite(game_hours) && game_hours > 0)) {
    throw std::invalid_argument("a run must last a finite time above 0, not " +
                                detail::show(game_hours) + " hours");
  }
  const Use parts(*parts_);
  const GameTime target = parts->after(game_hours);
  detail::Meter meter(parts->scenario, options, parts->state(poll), target, parts->pacing.threads);
  detail::Recorder& recorder = meter.recorder;
  if (const auto rows = recorder.unsampled_at_start(); !rows.empty()) {
    parts->preview(recorder.reach()).for_each_tile(rows, [&](detail::Tile& tile) {
      recorder.sample_start(tile);
    });
  }
  parts->advance(target, &meter, poll);
  if (const auto rows = recorder.unsampled_at_end(); !rows.empty()) {
    parts->preview(recorder.reach()).for_each_tile(rows, [&](detail::Tile& tile) {
      recorder.sample_end(tile);
    });
  }
  return meter.finish(parts->state());
}

Eigen::ArrayXd Simulation::read(const std::string& name) const {
  Eigen::ArrayXd numbers(Use(*parts_)->population().rows());
  read_into(name, numbers);
  return numbers;
}

void Simulation::read_into(const std::string& name, Eigen::Ref<Eigen::ArrayXd> out) const {
  const Use parts(*parts_);
  if (out.size() != parts->population().rows()) {
    throw std::invalid_argument("a read needs room for one number a row");
  }
  read_rows(*parts, *parts->scenario.queries->named(name), out.data());
}

Eigen::ArrayXd Simulation::evaluate(const Expr& expression) const {
  const Use parts(*parts_);
  Eigen::ArrayXd numbers(parts->population().rows());
  read_rows(*parts, *parts->scenario.queries->of(expression), numbers.data());
  return numbers;
}

Eigen::ArrayXi Simulation::actions() const {
  const Use parts(*parts_);
  Eigen::ArrayXi actions(parts->population().rows());
  parts->show_all(detail::Reach::kAgent, [&](detail::Worker& worker) {
    detail::Tile& tile = worker.tile;
    for (int lane = 0; lane < tile.lanes(); ++lane) {
      actions[tile.row(lane)] = tile.lane_at(lane).whole("action");
    }
  });
  return actions;
}

Eigen::Array<bool, Eigen::Dynamic, 1> Simulation::alive() const {
  const Use parts(*parts_);
  // Life changes only on boundaries and by writes, so the columns are never behind in it.
  Eigen::Array<bool, Eigen::Dynamic, 1> living(parts->population().rows());
  if (parts->population().agents() == 0) return living.setConstant(false);
  return parts->state().columns->get(detail::ColumnId("living").id, 0) != 0;
}

Agent Simulation::agent(std::int64_t index, std::int64_t world) const {
  Use(*parts_)->population().row(index, world);
  return Agent([shared = parts_, index, world] {
    const Use parts(*shared);
    return parts->seat(parts->population().row(index, world));
  });
}

std::vector<Consideration> Simulation::explain(std::int64_t agent, std::int64_t world) const {
  const Use parts(*parts_);
  const std::int64_t row = parts->population().row(agent, world);
  // A fault in the part of the step that has passed must take the time back, as in any read.
  if (parts->state().is_behind()) parts->preview().for_each_tile({&row, 1}, [](detail::Tile&) {});
  return explain_decision(parts->scenario, parts->state(), row);
}

State Simulation::state() const {
  const Use parts(*parts_);
  return to_public(parts->scenario, parts->state());
}

void Simulation::restore(
    State state) {  // NOLINT(performance-unnecessary-value-param): as released.
  const Use parts(*parts_);
  parts->restore(from_public(parts->scenario, state, *parts->state().columns));
}

}  // namespace needsim
