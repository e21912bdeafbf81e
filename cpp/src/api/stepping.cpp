// Stepping under a policy from outside.

#include <span>
#include <stdexcept>
#include <string>
#include <utility>

#include "api/row_work.hpp"
#include "needsim/simulation.hpp"
#include "step/orders.hpp"

namespace needsim {
namespace detail {
namespace {

void check_orders(const Scenario& scenario, const Eigen::ArrayXi& actions) {
  if (actions.size() == 0) return;
  const std::int64_t agents = scenario.population->worlds() * scenario.population->agents();
  if (actions.size() != agents) {
    throw std::invalid_argument("actions: there are " + std::to_string(actions.size()) +
                                " orders for " + std::to_string(agents) + " agents");
  }
  const int count = scenario.catalog().action_count();
  for (const int extreme : {actions.minCoeff(), actions.maxCoeff()}) {
    if (extreme >= kNone && extreme < count) continue;
    throw std::invalid_argument("actions: " + std::to_string(extreme) +
                                " is no action's number; there are " + std::to_string(count) +
                                ", counted from 0, and -1 gives no order");
  }
}

/// Gives the orders in mid-step and ends that step, wholly or not at all.
void order_and_end_step(SimulationParts& parts, const Eigen::ArrayXi& actions, GameTime end,
                        const Poll& poll) {
  std::vector<std::vector<std::int64_t>> rows(parts.scenario.catalog().action_count());
  for (Eigen::Index row = 0; row < actions.size(); ++row) {
    if (actions[row] != kNone) rows[actions[row]].push_back(row);
  }
  if (actions.size() == 0 || actions.maxCoeff() == kNone) return parts.advance(end, nullptr, poll);
  const StoredState before = parts.state(poll);
  StoredState ordered = before.is_behind() ? parts.preview().kept() : before;
  bool changed = false;
  for (int action = 0; action < std::ssize(rows); ++action) {
    const auto order = [&](Worker& worker) { return give_order(worker, action); };
    if (work_on_rows(parts.scenario, ordered, rows[action], order)) changed = true;
  }
  if (!changed) return parts.advance(end, nullptr, poll);
  parts.state() = std::move(ordered);
  parts.changed();
  try {
    parts.advance(end, nullptr, poll);
  } catch (...) {
    parts.replace(parts.scenario, before);
    throw;
  }
}

}  // namespace
}  // namespace detail

void Simulation::step(const Eigen::ArrayXi& actions, std::int64_t steps, bool decide,
                      const Poll& poll) {
  if (steps < 1)
    throw std::invalid_argument("steps must be 1 or more, not " + std::to_string(steps));
  const detail::SimulationParts::Use parts(*parts_);
  detail::check_orders(parts->scenario, actions);
  const GameTime now = parts->time();
  // The decision of a step that is under way is in the past, and reads may have shown it.
  const bool is_under_way = now.into_step() > 0;
  const GameTime boundary = is_under_way ? GameTime{now.step} : now;
  const GameTime end = boundary.after(static_cast<double>(steps));
  if (is_under_way) detail::order_and_end_step(*parts, actions, boundary.after(1), poll);
  const std::span orders(actions.data(), is_under_way ? 0 : actions.size());
  parts->advance(end, nullptr, poll, {orders, decide});
}

Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> Simulation::can_start() const {
  const detail::SimulationParts::Use parts(*parts_);
  Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> able(
      parts->population().rows(), parts->scenario.catalog().action_count());
  if (able.size() == 0) return able;
  parts->show_all(detail::Reach::kAgent,
                  [&](detail::Worker& worker) { find_who_can_start(worker, able.data()); });
  return able;
}

Eigen::Array<bool, Eigen::Dynamic, 1> Simulation::busy() const {
  return detail::SimulationParts::Use(*parts_)->running().running_any();
}

}  // namespace needsim
