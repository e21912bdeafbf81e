// Building, running and reading a simulation.

#include "needsim/simulation.hpp"

#include <cmath>
#include <stdexcept>
#include <utility>

#include "engine/equations.hpp"
#include "engine/session.hpp"
#include "engine/snapshot.hpp"
#include "text.hpp"

namespace needsim {
namespace {

using detail::Session;

double base_moment(const Session& session, detail::MomentSlot slot) {
  std::array<double, detail::kBaseMomentSize> moment{};
  const GameTime& time = session.state.time;
  detail::describe_moment(session.engine->catalog(), time.step, time.into_step(), 1, moment.data());
  return moment.at(slot);
}

}  // namespace

Simulation::Simulation(const Model& model, SimulationOptions options) {
  auto engine = std::make_shared<const detail::Engine>(model, std::move(options));
  session_ = std::make_shared<Session>(engine, detail::initial_state(engine), GameClock());
}

Simulation::Simulation(const Simulation& other) {
  const Session::Use source(*other.session_);
  session_ = std::make_shared<Session>(source->engine, source->state, source->clock);
}

Simulation& Simulation::operator=(const Simulation& other) {
  if (this == &other) return *this;
  const Session::Use source(*other.session_);
  const Session::Use session(*session_);
  session->replace(source->engine, source->state);
  session->clock = source->clock;
  return *this;
}

Simulation::~Simulation() = default;

Model Simulation::model() const { return Session::Use(*session_)->engine->model; }

SimulationOptions Simulation::options() const { return Session::Use(*session_)->engine->options; }

std::int64_t Simulation::agents() const { return Session::Use(*session_)->engine->agents; }

std::int64_t Simulation::worlds() const { return Session::Use(*session_)->engine->options.worlds; }

GameClock& Simulation::clock() { return session_->clock; }

double Simulation::time() const { return base_moment(*Session::Use(*session_), detail::kTime); }

double Simulation::hour() const { return base_moment(*Session::Use(*session_), detail::kHour); }

std::int64_t Simulation::day() const {
  return static_cast<std::int64_t>(base_moment(*Session::Use(*session_), detail::kDay));
}

void Simulation::tick(double real_seconds, const Poll& poll) {
  advance(session_->clock.game_hours(real_seconds), poll);
}

void Simulation::advance(double game_hours, const Poll& poll) {
  const Session::Use session(*session_);
  session->advance(session->after(game_hours), nullptr, poll);
}

Result Simulation::run(double game_hours, const RunOptions& options, const Poll& poll) {
  if (!(std::isfinite(game_hours) && game_hours > 0)) {
    throw std::invalid_argument("a run must last a finite time above 0, not " +
                                detail::show(game_hours) + " hours");
  }
  const Session::Use session(*session_);
  const GameTime target = session->after(game_hours);
  detail::Observer observer(*session->engine, options, session->state, target);
  observer.recorder().sample_start(session->viewer(), session->state);
  session->advance(target, &observer, poll);
  return observer.finish(session->viewer(), session->state);
}

Eigen::ArrayXd Simulation::read(const std::string& name) const {
  Eigen::ArrayXd numbers(Session::Use(*session_)->engine->rows());
  read_into(name, numbers);
  return numbers;
}

void Simulation::read_into(const std::string& name, Eigen::Ref<Eigen::ArrayXd> out) const {
  const Session::Use session(*session_);
  if (out.size() != session->engine->rows()) {
    throw std::invalid_argument("a read needs room for one number a row");
  }
  session->viewer().read(session->state, *session->engine->query(name), out.data());
}

Eigen::ArrayXd Simulation::evaluate(const Expr& expression) const {
  const Session::Use session(*session_);
  Eigen::ArrayXd numbers(session->engine->rows());
  session->viewer().read(session->state, *session->engine->query(expression), numbers.data());
  return numbers;
}

Eigen::ArrayXi Simulation::actions() const {
  const Session::Use session(*session_);
  Eigen::ArrayXi actions(session->engine->rows());
  detail::Viewer& viewer = session->viewer();
  for (std::int64_t index = 0; index < viewer.tile_count(); ++index) {
    detail::Tile& tile = viewer.look(session->state, index);
    for (const detail::Block& block : tile.blocks()) {
      actions.segment(tile.row(block), block.lanes) =
          block.column(tile.catalog.columns.action).cast<int>();
    }
  }
  return actions;
}

Agent Simulation::agent(std::int64_t index, std::int64_t world) const {
  Session::Use(*session_)->row(index, world);
  return Agent([shared = session_, index, world] {
    const Session::Use session(*shared);
    const std::int64_t row = session->row(index, world);
    detail::Tile& tile = session->viewer().look(session->state, session->viewer().tile_of(row));
    detail::refresh_equations(tile);
    const detail::Seat seat = tile.seat_at(static_cast<int>(row - tile.first_row()));
    return Agent::Seat(std::make_shared<detail::Snapshot>(tile, std::span(&seat.block, 1)),
                       seat.lane);
  });
}

}  // namespace needsim
