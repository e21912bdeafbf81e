// Starting and stopping actions, events and lives from outside.

#include "step/orders.hpp"

#include <utility>

#include "api/row_work.hpp"
#include "base/text.hpp"
#include "needsim/simulation.hpp"
#include "step/happen.hpp"

namespace needsim {
namespace detail {
namespace {

void check_agents(const Population& population, const std::vector<std::int64_t>& rows) {
  check_rows(rows, population.worlds() * population.agents());
}

/// All the rows of the households that `rows` touch.
std::vector<std::int64_t> with_housemates(const Population& population,
                                          const std::vector<std::int64_t>& rows) {
  std::vector<std::int64_t> all;
  for (const Span& span : population.select(rows, Reach::kHousehold).spans) {
    for (std::int64_t position = span.first; position < span.end(); ++position) {
      all.push_back(population.row_at(position));
    }
  }
  return all;
}

/// A step that an agent does not live to begin counts for nothing of it.
void drop_counts_of_the_gone(const Population& population, StoredState& state) {
  const ColumnStore& columns = *state.columns;
  std::erase_if(state.pending, [&](const PendingCount& count) {
    return columns.wholes("gone")(columns.slot(Scope::kAgent, population.row_of(count.row))) != 0;
  });
}

}  // namespace
}  // namespace detail

Eigen::Array<bool, Eigen::Dynamic, 1> Simulation::start_action(
    const std::string& action, const std::vector<std::int64_t>& rows) {
  const detail::SimulationParts::Use parts(*parts_);
  const detail::Catalog& catalog = parts->scenario.catalog();
  const detail::Population& population = parts->population();
  const auto found = catalog.find_action(action);
  if (!found) {
    throw UnknownName("unknown action " + detail::quote(action) +
                      detail::suggest(action, catalog.action_names()));
  }
  detail::check_agents(population, rows);
  // The answer needs everybody's decision, and a fault in that must come before the order.
  if (parts->select_for_backlog(rows)) parts->running();
  detail::work_on_rows(*parts, rows,
                       [&](detail::Worker& worker) { return give_order(worker, *found); });
  return parts->running().running(*found);
}

void Simulation::stop_action(const std::vector<std::int64_t>& rows) {
  const detail::SimulationParts::Use parts(*parts_);
  detail::check_agents(parts->population(), rows);
  detail::work_on_rows(*parts, rows, [](detail::Worker& worker) {
    // So that it is nothing to an idle newcomer, which holds nothing yet.
    for (detail::Block& block : worker.tile.blocks()) block.ordered &= block.flag("running");
    return stop_actions(worker, false);
  });
}

void Simulation::trigger(const std::string& event, const std::vector<std::int64_t>& rows) {
  const detail::SimulationParts::Use parts(*parts_);
  const detail::Catalog& catalog = parts->scenario.catalog();
  const auto found = catalog.find_event(event);
  if (!found) {
    throw UnknownName("unknown event " + detail::quote(event) +
                      detail::suggest(event, catalog.event_names()));
  }
  // A world without agents has a row too, for its household.
  detail::check_rows(rows, parts->population().rows());
  const bool is_shared = catalog.events[*found].scope == detail::Scope::kHousehold;
  detail::work_on_rows(*parts,
                       is_shared ? detail::with_housemates(parts->population(), rows) : rows,
                       [&](detail::Worker& worker) { return trigger_event(worker, *found); });
}

void Simulation::remove_agent(const std::vector<std::int64_t>& rows) {
  const detail::SimulationParts::Use parts(*parts_);
  detail::check_agents(parts->population(), rows);
  if (rows.empty()) return;
  const detail::Scenario before = parts->scenario;
  const bool was_mortal = before.compiled->step.mortal;
  if (!was_mortal) {
    detail::Scenario mortal = before;
    mortal.note_absence(true);
    parts->replace(std::move(mortal), parts->state());
  }
  try {
    detail::work_on_rows(*parts, rows, detail::end_lives);
  } catch (...) {
    if (!was_mortal) parts->replace(before, std::move(parts->state()));
    throw;
  }
  if (!parts->is_in_mid_step())
    detail::drop_counts_of_the_gone(parts->population(), parts->state());
}

}  // namespace needsim
