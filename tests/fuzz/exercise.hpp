#pragma once

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>

#include "needsim/needsim.hpp"

/// Any other exception is a finding.
template <class Work>
void tolerating_refusals(const Work& work) {
  try {
    work();
  } catch (const needsim::ModelError&) {       // NOLINT(bugprone-empty-catch)
  } catch (const needsim::SimulationError&) {  // NOLINT(bugprone-empty-catch)
  }
}

inline std::int64_t last_zone(const needsim::Simulation& simulation) {
  const auto town = simulation.options(false).town;
  return town && !town->zones.empty() ? std::ssize(town->zones) - 1 : 0;
}

/// Sends the last agent to the first few actions that have a place, and then to a new home. Of
/// every two trips, one arrives and one fails.
inline void travel(needsim::Simulation& simulation) {
  constexpr int kMostOrders = 4;
  const needsim::Model model = simulation.model();
  const std::int64_t last = simulation.agents() - 1;
  for (int orders = 0; const needsim::Action& action : model.spec().actions) {
    if (!action.place || ++orders > kMostOrders) continue;
    simulation.start_action(action.name, {last});
    if (orders % 2 == 0) simulation.stop_action({last});
    simulation.finish_action({last});
    simulation.step();
  }
  const auto venues = simulation.venue_table();
  if (simulation.venues().maxCoeff() >= std::ssize(venues)) std::abort();
  if (simulation.goals().maxCoeff() >= std::ssize(model.spec().actions)) std::abort();
  if (venues.empty()) return;
  simulation.can_start();
  simulation.reload(model);
  simulation.move_agent({last}, simulation.households(), last_zone(simulation));
}

/// What a game would do next. What it saves must open again.
inline void exercise(needsim::Simulation& simulation) {
  tolerating_refusals([&] {
    simulation.set_notices(true);
    simulation.advance(2.5 * simulation.model().spec().step_minutes / 60);
    simulation.mood();
    if (simulation.agents() == 0) return;
    simulation.explain();
    travel(simulation);
    simulation.remove_agent({0});
    const auto room = simulation.worlds() == 1 ? std::optional<std::int64_t>(0) : std::nullopt;
    simulation.add_agent({}, {}, simulation.households(), {}, room, last_zone(simulation));
    simulation.step();
    simulation.poll();
  });
  needsim::Simulation::load(simulation.save());
}
