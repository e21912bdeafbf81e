// Starting and stopping actions, events and lives from outside.

#include "step/orders.hpp"

#include <algorithm>
#include <utility>

#include "api/parts.hpp"
#include "needsim/simulation.hpp"
#include "step/events.hpp"
#include "step/life.hpp"

namespace needsim {

using Use = detail::SimulationParts::Use;

namespace detail {
namespace {

/// All the rows of the households that `rows` touch.
std::vector<std::int64_t> with_housemates(const Population& population,
                                          const std::vector<std::int64_t>& rows) {
  std::vector<std::int64_t> all;
  for (const Span& span : population.units_at(population.positions_of(rows), Reach::kHousehold)) {
    for (std::int64_t position = span.first; position < span.end(); ++position) {
      all.push_back(population.row_at(position));
    }
  }
  return all;
}

void remove_from_mortals(SimulationParts& parts, const std::vector<std::int64_t>& rows) {
  const bool mid_step = parts.state.in_mid_step();
  parts.change_rows(rows, [&](Worker& worker) { end_lives(worker, mid_step); });
  // A step that an agent does not live to begin counts for nothing of it.
  if (mid_step) return;
  const auto is_of_the_gone = [&](const auto& count) {
    const Population& population = parts.population();
    const auto [tile, lane] =
        parts.state.store->locate(population.position_of(population.row_of(count.row)));
    return tile->is("gone", lane);
  };
  std::erase_if(parts.state.pending, is_of_the_gone);
  std::erase_if(parts.state.passages, is_of_the_gone);
}

}  // namespace
}  // namespace detail

Eigen::Array<bool, Eigen::Dynamic, 1> Simulation::start_action(
    const std::string& action, const std::vector<std::int64_t>& rows) {
  const Use parts(*parts_);
  const int index = parts->scenario.action_index(action);
  detail::check_rows(rows, worlds() * agents());
  if (parts->catalog().is_travel(index)) {
    throw std::invalid_argument(action +
                                " is a travel action, which starts only on the way to "
                                "another; order that one, and the agent sets out");
  }
  parts->change_rows(rows, [&](detail::Worker& worker) { give_order(worker, index); });
  auto doing = read_word(*parts, parts->catalog().columns.doing + index);
  if (parts->catalog().travel_actions.empty()) return doing;
  const int travelling = parts->scenario.compiled->step.town.travelling_word;
  return doing || (read_word(*parts, travelling) && detail::read_goals(*parts) == index);
}

void Simulation::stop_action(const std::vector<std::int64_t>& rows) {
  const Use parts(*parts_);
  detail::check_rows(rows, worlds() * agents());
  parts->change_rows(rows, [](detail::Worker& worker) { stop_actions(worker, false); });
}

void Simulation::finish_action(const std::vector<std::int64_t>& rows) {
  const Use parts(*parts_);
  detail::check_rows(rows, worlds() * agents());
  parts->change_rows(rows, &detail::finish_actions);
}

void Simulation::trigger(const std::string& event, const std::vector<std::int64_t>& rows) {
  const Use parts(*parts_);
  const int index = parts->scenario.event_index(event);
  // A world without agents has a row too, for its household.
  detail::check_rows(rows, parts->population().rows());
  const bool is_shared = parts->catalog().events[index].scope == detail::Scope::kHousehold;
  parts->change_rows(is_shared ? detail::with_housemates(parts->population(), rows) : rows,
                     [&](detail::Worker& worker) { trigger_event(worker, index); });
}

void Simulation::remove_agent(const std::vector<std::int64_t>& rows) {
  const Use parts(*parts_);
  detail::check_rows(rows, worlds() * agents());
  if (rows.empty()) return;
  if (parts->scenario.compiled->step.mortal) return detail::remove_from_mortals(*parts, rows);

  // A model without `life` is compiled as if all were alive.
  detail::Scenario mortal = parts->scenario;
  mortal.note_absence(true);
  const auto copy = parts->copy_under(std::move(mortal));
  detail::remove_from_mortals(*copy, rows);
  parts->take(*copy);
}

}  // namespace needsim
