#include "readings.hpp"

#include <algorithm>
#include <utility>

namespace needsim::c {
namespace {

std::vector<ns_whereabouts> whereabouts_of_all(const World& world) {
  const Simulation& simulation = world.simulation;
  const Eigen::ArrayXi spots = simulation.spots();
  const Eigen::ArrayXi destinations = simulation.destinations();
  const Eigen::ArrayXi venues = simulation.venues();
  const Eigen::ArrayXi goals = simulation.goals();
  std::vector<ns_whereabouts> all(simulation.agents());
  for (std::int64_t place = 0; place < std::ssize(all); ++place) {
    all[place] = {spots[place], venues[place] == kNone ? 0 : 1, destinations[place], goals[place],
                  world.listed(world.zone_at(place))};
  }
  return all;
}

}  // namespace

std::span<const std::int64_t> Readings::places_of(const World& world, Agents agents) {
  if (agents.size() == 1) return {&(lone_place_ = world.place_of(agents[0])), 1};
  if (agents_made_ != world.agents_made() ||
      !std::equal(agents.begin(), agents.end(), listed_.begin(), listed_.end())) {
    places_ = world.places_of(agents);
    listed_.assign(agents.begin(), agents.end());
    agents_made_ = world.agents_made();
  }
  return places_;
}

void Readings::read(Game& game, std::string_view expression, Agents agents,
                    std::span<double> values) {
  constexpr std::size_t kMostKept = 256;
  auto found = answers_.find(expression);
  if (found == answers_.end()) {
    if (answers_.size() >= kMostKept) answers_.clear();
    found = answers_.emplace(expression, Answer{Expr::parse(expression)}).first;
  }
  const World& world = game.world();
  const std::span places = places_of(world, agents);
  auto& [tree, everybody, changes] = found->second;
  if (changes != game.changes()) {
    everybody.resize(world.simulation.rows());
    // A condition may be NaN for one who is not alive, and then does not hold.
    if (world.simulation.evaluate_into(tree, everybody))
      everybody = (everybody == 1).cast<double>();
    changes = game.changes();
  }
  const double* const all = everybody.data();
  std::ranges::transform(places, values.begin(), [all](std::int64_t place) { return all[place]; });
}

void Readings::actions(Game& game, Agents agents, std::span<std::int32_t> places) {
  const World& world = game.world();
  if (actions_changes_ != game.changes()) actions_ = world.simulation.actions();
  actions_changes_ = game.changes();
  std::ranges::transform(places_of(world, agents), places.begin(),
                         [&](std::int64_t place) { return actions_[place]; });
}

void Readings::locate(Game& game, Agents agents, std::span<ns_whereabouts> found) {
  const World& world = game.world();
  if (whereabouts_changes_ != game.changes()) whereabouts_ = whereabouts_of_all(world);
  whereabouts_changes_ = game.changes();
  std::ranges::transform(places_of(world, agents), found.begin(),
                         [&](std::int64_t place) { return whereabouts_[place]; });
}

}  // namespace needsim::c
