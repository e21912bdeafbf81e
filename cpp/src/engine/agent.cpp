#include "needsim/agent.hpp"

#include <stdexcept>

#include "engine/snapshot.hpp"

namespace needsim {
namespace {

std::int64_t index_in(const Agent::Seat& seat, int detail::BaseColumns::* column) {
  return seat.first->index(seat.first->engine().catalog().columns.*column, seat.second);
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
  const auto action = static_cast<int>(index_in(now, &detail::BaseColumns::action));
  return action == kNone ? "idle" : now.first->engine().catalog().action_name(action);
}

std::optional<std::string> Agent::name() const {
  const Seat now = seat();
  const auto& names = now.first->engine().options.names;
  const auto found = names.find(index_in(now, &detail::BaseColumns::agent));
  return found == names.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::string> Agent::type() const {
  const Seat now = seat();
  return now.first->engine().catalog().type_name(
      static_cast<int>(index_in(now, &detail::BaseColumns::type)));
}

std::int64_t Agent::index() const { return index_in(seat(), &detail::BaseColumns::agent); }

std::int64_t Agent::world() const { return index_in(seat(), &detail::BaseColumns::world_id); }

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
