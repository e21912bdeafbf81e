#include "needsim/agent.hpp"

#include <stdexcept>

#include "work/snapshot.hpp"

namespace needsim {
namespace {

std::int64_t index_in(const Agent::Seat& seat, int column) {
  return seat.first->index(column, seat.second);
}

}  // namespace

double Agent::operator[](const std::string& name) const {
  const auto [snapshot, lane] = seat();
  return snapshot->read(name)[lane];
}

double Agent::evaluate(const Expr& expression) const {
  const auto [snapshot, lane] = seat();
  return snapshot->evaluate(expression)[lane];
}

double Agent::shift(const Expr& expression, const std::string& target, double amount) const {
  const auto [snapshot, lane] = seat();
  return snapshot->shift(expression, target, std::array{lane},
                         Eigen::ArrayXd::Constant(1, amount))[0];
}

std::string Agent::action() const {
  const Seat now = seat();
  const auto action = static_cast<int>(index_in(now, detail::SingleColumn("action").place));
  return action == kNone ? "idle" : now.first->scenario().catalog().action_name(action);
}

std::optional<std::string> Agent::name() const {
  const Seat now = seat();
  return now.first->scenario().population->name_of(index_in(now, detail::kAgentColumn));
}

std::optional<std::string> Agent::type() const {
  const Seat now = seat();
  return now.first->scenario().catalog().type_name(
      static_cast<int>(index_in(now, detail::kTypeColumn)));
}

std::int64_t Agent::index() const { return index_in(seat(), detail::kAgentColumn); }

std::int64_t Agent::world_place() const { return index_in(seat(), detail::kWorldColumn); }

std::int64_t Agent::world() const { return index_in(seat(), detail::kWorldIdColumn); }

Agent AgentBatch::at(Eigen::Index position) const {
  return Agent(Agent::Seat(snapshot_, lanes_.at(position)));
}

Eigen::ArrayXd AgentBatch::operator[](const std::string& name) const {
  return snapshot_->read(name)(lanes_);
}

Eigen::ArrayXd AgentBatch::evaluate(const Expr& expression) const {
  return snapshot_->evaluate(expression)(lanes_);
}

Eigen::ArrayXd AgentBatch::shift(const Expr& expression, const std::string& target,
                                 const Eigen::ArrayXd& amounts) const {
  return snapshot_->shift(expression, target, lanes_, amounts);
}

}  // namespace needsim
