#include "world.hpp"

#include <algorithm>
#include <utility>

namespace needsim::c {

World::World(Simulation given, SaveExtras extras)
    : simulation(std::move(given)),
      agents_made_(simulation.agents_made()),
      attachments_(std::move(extras.attachments)) {
  const SimulationOptions options = simulation.options(false);
  const std::vector<AgentType> kinds = simulation.model().spec().agent_types;
  const std::vector<std::int64_t>& made = options.turnover.household_numbers;
  town_ = options.town;
  for (const std::int64_t number : simulation.numbers()) {
    const std::int64_t place = std::ssize(people_);
    const std::int64_t home = options.households.empty() ? 0 : options.households[place];
    const std::int64_t home_number = made.empty() ? home : made[home];
    Person& person = people_.emplace_back();
    person.agent = number + 1;
    person.home = {extras.household_ids.empty() ? home_number : extras.household_ids[home],
                   static_cast<std::int32_t>(options.homes.empty() ? 0 : options.homes[home])};
    if (options.types[place] > 0) person.type = kinds[options.types[place] - 1].name;
    places_[person.agent] = place;
    households_[person.home.household] = home_number;
  }
  free_the_gone();
}

std::int64_t World::place_of(ns_agent agent) const {
  if (const auto found = places_.find(agent); found != places_.end()) return found->second;
  const bool was_made = agent > 0 && std::cmp_less_equal(agent, agents_made_);
  throw NoSuchAgent("there is no agent " + std::to_string(agent) +
                    (was_made ? " any more: it is gone, so forget it once its end has been polled"
                              : "; use one that adding an agent, or listing them, gave"));
}

std::vector<std::int64_t> World::places_of(Agents agents) const {
  std::vector<std::int64_t> places;
  places.reserve(agents.size());
  for (const ns_agent agent : agents) places.push_back(place_of(agent));
  return places;
}

std::vector<ns_agent> World::present() const {
  const auto gone = simulation.gone();
  std::vector<ns_agent> agents;
  for (std::int64_t place = 0; place < std::ssize(people_); ++place) {
    if (!gone[place]) agents.push_back(people_[place].agent);
  }
  std::ranges::sort(agents);
  return agents;
}

bool World::is_stock(const std::string& level) const {
  return std::ranges::count(simulation.model().spec().stocks, level, &Stock::name) > 0;
}

std::span<const std::string> World::zones() const {
  if (!town_) return {};
  return town_->zones;
}

Home World::home(std::int64_t household, const std::optional<std::string>& zone) const {
  const std::span names = zones();
  const auto named = zone ? std::ranges::find(names, *zone) : names.begin();
  if (zone && named == names.end()) {
    throw UnknownName("zone: there is no zone '" + *zone + "'; " +
                      (names.empty() ? "leave it out, or load a save that has a map"
                                     : "use one of the map's, such as '" + names[0] + "'"));
  }
  const std::int64_t index = destination(household);
  if (names.empty() || people_.empty() || index == simulation.households())
    return {household, static_cast<std::int32_t>(named - names.begin())};
  const Home own = people_[simulation.members(index).front()].home;
  if (zone && *zone != names[own.zone]) {
    throw std::invalid_argument("zone: household " + std::to_string(household) + " lives in '" +
                                names[own.zone] + "', not '" + *zone +
                                "'; leave it out, or found a household with a new number");
  }
  return own;
}

std::int64_t World::destination(std::int64_t household) const {
  const auto found = households_.find(household);
  if (found == households_.end()) return people_.empty() ? 0 : simulation.households();
  return simulation.household_numbered(found->second).value_or(simulation.households());
}

void World::settle(std::int64_t place, Home home, std::int64_t made) {
  if (simulation.households_made() > made) households_[home.household] = made;
  households_.try_emplace(home.household, 0);  // The first, which an empty world has already.
  people_[place].home = home;
  if (std::cmp_greater(households_.size(), 2 * simulation.households())) {
    std::unordered_map<std::int64_t, std::int64_t> lasting;
    for (const Person& person : people_)
      lasting[person.home.household] = households_.at(person.home.household);
    households_ = std::move(lasting);
  }
}

ns_agent World::add(const Newcomer& newcomer, bool may_reuse_room) {
  if (may_reuse_room && !simulation.has_notices()) free_the_gone();
  const auto room = may_reuse_room && !free_.empty() ? std::optional(*free_.begin()) : std::nullopt;
  const std::int64_t made = simulation.households_made();
  const std::int64_t place =
      simulation.add_agent({}, newcomer.type, destination(newcomer.home.household), newcomer.traits,
                           room, newcomer.home.zone);
  const ns_agent agent = ++agents_made_;
  if (room) {
    free_.erase(place);
    places_.erase(people_[place].agent);
  } else {
    people_.emplace_back();
  }
  people_[place] = {agent, newcomer.home, newcomer.type};
  places_[agent] = place;
  settle(place, newcomer.home, made);
  return agent;
}

void World::move(ns_agent agent, Home home) {
  const std::int64_t place = place_of(agent);
  const std::int64_t made = simulation.households_made();
  simulation.move_agent({place}, destination(home.household), home.zone);
  settle(place, home, made);
}

void World::write(const std::string& level, Agents agents, Numbers numbers, bool is_change) {
  std::vector<std::int64_t> rows = places_of(agents);
  if (is_stock(level)) {
    for (std::int64_t& row : rows) row = destination(people_[row].home.household);
  }
  const Eigen::ArrayXd given = Eigen::ArrayXd::Map(numbers.data(), std::ssize(numbers));
  if (is_change) {
    simulation.change(level, rows, given);
  } else {
    simulation.set(level, rows, given);
  }
}

void World::set_notices(bool on) {
  if (!simulation.has_notices()) free_the_gone();
  simulation.set_notices(on);
}

void World::note_polled(const Notice& notice) {
  if (notice.kind == Notice::Kind::kEnded) free_.insert(notice.agent);
}

void World::free_the_gone() {
  const auto gone = simulation.gone();
  for (std::int64_t place = 0; place < std::ssize(people_); ++place) {
    if (gone[place]) free_.insert(place);
  }
}

SaveWriter World::writer() const {
  SaveExtras extras{{}, attachments_};
  const std::vector<std::int64_t> homes = simulation.options(false).households;
  extras.household_ids.resize(people_.empty() ? 0 : simulation.households());
  for (std::size_t place = 0; place < people_.size(); ++place)
    extras.household_ids[homes.empty() ? 0 : homes[place]] = people_[place].home.household;
  return SaveWriter(simulation, std::move(extras));
}

}  // namespace needsim::c
