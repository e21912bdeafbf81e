// Stepping under a policy from outside.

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

/// Gives the orders and ends the step under way, wholly or not at all.
void order_and_step(SimulationParts& parts, const Eigen::ArrayXi& actions, GameTime end,
                    bool chooses, const Poll& poll) {
  std::vector<std::vector<std::int64_t>> rows(parts.scenario.catalog().action_count());
  for (Eigen::Index row = 0; row < actions.size(); ++row) {
    if (actions[row] != kNone) rows[actions[row]].push_back(row);
  }
  const StoredState before = parts.state;
  try {
    for (int action = 0; action < std::ssize(rows); ++action) {
      if (rows[action].empty()) continue;
      work_on_rows(parts, rows[action], [&](Worker& worker) { return give_order(worker, action); });
    }
    parts.advance(end, nullptr, poll, chooses);
  } catch (...) {
    // Unless a fault in the part of the step that had passed has taken the time back.
    if (parts.state.columns != before.columns) parts.replace(parts.scenario, before);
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
  const GameTime now = parts->state.time;
  // The decision of a step that is under way is in the past, and reads may have shown it.
  const bool is_under_way = now.into_step() > 0;
  const GameTime boundary = is_under_way ? GameTime{now.step} : now;
  const GameTime end = boundary.after(static_cast<double>(steps));
  if (actions.size() > 0 || is_under_way)
    detail::order_and_step(*parts, actions, boundary.after(1), decide || is_under_way, poll);
  parts->advance(end, nullptr, poll, decide);
}

Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> Simulation::can_start() const {
  const detail::SimulationParts::Use parts(*parts_);
  Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> able(
      parts->population().rows(), parts->scenario.catalog().action_count());
  if (able.size() == 0) return able;
  detail::Preview& preview = parts->preview();
  preview.for_each_tile([&](detail::Tile&) { find_who_can_start(preview.worker(), able.data()); });
  return able;
}

}  // namespace needsim
