#include "state/population.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "base/growth.hpp"
#include "base/text.hpp"
#include "kernel/kernel.hpp"
#include "needsim/errors.hpp"
#include "needsim/machine.hpp"

namespace needsim::detail {
namespace {

void check_agent_count(double agents) {
  if (agents > std::numeric_limits<int>::max() - kLanes) {
    throw std::length_error("a world holds at most 2 billion agents; lower `agents`");
  }
}

void check_size(const Catalog& catalog, const SimulationOptions& options) {
  if (options.worlds < 1) {
    throw std::invalid_argument("worlds must be 1 or more, not " + std::to_string(options.worlds));
  }
  const auto agents = static_cast<double>(options.types.size());
  const auto worlds = static_cast<double>(options.worlds);
  require_memory(std::max(agents, 1.0) * worlds * catalog.columns.count * sizeof(double),
                 "a simulation of " + show(agents * worlds, 15) + " agents",
                 "lower `agents` or `worlds`");
  check_agent_count(agents);
}

void check_household(std::int64_t household, std::int64_t known) {
  if (household < 0 || household > known) {
    throw std::invalid_argument(
        "households are numbered from 0 in the order in which they first "
        "appear, so the next is at most " +
        std::to_string(known) + ", not " + std::to_string(household));
  }
}

}  // namespace

Population::Population(const Catalog& catalog, const SimulationOptions& options)
    : catalog_(&catalog),
      seed_(options.seed),
      worlds_(options.worlds),
      world_ids_(options.world_ids),
      types_(options.types),
      type_counts_(catalog.type_count()) {
  check_size(catalog, options);
  if (!world_ids_.empty() &&
      (std::ssize(world_ids_) != worlds_ || std::ranges::min(world_ids_) < 0 ||
       std::ranges::max(world_ids_) > std::int64_t{1} << 53U)) {
    throw std::invalid_argument("world_ids needs one index, in 0..2**53, for each world");
  }
  for (const std::int16_t type : options.types) {
    if (type < 0 || type >= catalog.type_count()) {
      throw std::invalid_argument("types holds " + std::to_string(type) +
                                  ", which is no type's number");
    }
    ++type_counts_[type];
  }
  if (options.newcomers < 0 || options.newcomers > agents()) {
    throw std::invalid_argument("newcomers must lie between 0 and the number of agents");
  }
  founders_ = agents() - options.newcomers;
  for (const auto& [agent, name] : options.names) {
    if (agent < 0 || agent >= agents()) {
      throw std::invalid_argument("the name " + quote(name) + " is for no agent of the world");
    }
    add_name(agent, name);
  }
  place_households(options.households);
  take_turnover(options.turnover);
  if (options.network) take_network(options.network);
  take_town(options);
}

void Population::take_town(const SimulationOptions& options) {
  venues_ = std::make_shared<const Venues>(*catalog_, options.town);
  if (!options.to_restore) venues_->require_all_used(*catalog_);
  if (!options.homes.empty() && std::ssize(options.homes) != households())
    throw std::invalid_argument("homes needs one zone for each household");
  for (const std::int64_t zone : options.homes) check_zone(zone);
  if (!venues_->has_map()) return;
  homes_.assign(options.homes.begin(), options.homes.end());
  homes_.resize(households());
}

void Population::check_zone(std::int64_t zone) const {
  if (zone >= 0 && zone < venues_->zone_count()) return;
  throw std::invalid_argument("home: there is no zone " + std::to_string(zone) + "; there are " +
                              std::to_string(venues_->zone_count()) + ", counted from 0");
}

void Population::take_network(std::shared_ptr<const Network> network) {
  if (network->rows() != founders_ || network->cols() != founders_) {
    throw std::invalid_argument("network has the shape (" + std::to_string(network->rows()) + ", " +
                                std::to_string(network->cols()) +
                                "), but needs a row and a column for each of the " +
                                std::to_string(founders_) + " agents of a world");
  }
  links_ = std::make_shared<const Links>(std::move(network));
}

const Links& Population::links() const {
  if (links_) return *links_;
  throw ModelError(
      "network: network_mean() or network_total() is read, but there is no network; give the "
      "simulation or the experiment network=, a matrix of (agents, agents) or a graph");
}

void Population::place_households(const std::vector<std::int64_t>& households) {
  starts_ = {0, static_cast<std::int32_t>(agents())};
  households_.clear();
  order_.clear();
  places_.clear();
  is_in_order_ = true;
  if (households.empty()) return;
  if (std::ssize(households) != agents()) {
    throw std::invalid_argument("households needs one number for each agent");
  }
  starts_ = {0};
  for (const std::int64_t household : households) {
    check_household(household, this->households());
    if (household == this->households()) starts_.push_back(0);
    ++starts_[household + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  if (this->households() == 1) return;
  households_.assign(households.begin(), households.end());
  is_in_order_ = std::ranges::is_sorted(households_);
  order_.resize(agents());
  std::vector<std::int32_t> next = starts_;
  for (std::int32_t agent = 0; agent < agents(); ++agent) order_[next[households[agent]]++] = agent;
  note_places(0);
}

void Population::add_name(std::int64_t agent, const std::string& name) {
  std::map<std::int64_t, std::string> entry = {{agent, name}};
  if (!by_name_.emplace(name, agent).second) {
    throw std::invalid_argument("there is already an agent named " + quote(name));
  }
  names_.merge(entry);
}

std::optional<std::int64_t> Population::common_reset_step() const {
  const bool differ =
      std::ranges::adjacent_find(resets_.steps, std::not_equal_to{}) != resets_.steps.end();
  return differ ? std::nullopt : std::optional(reset_step(0));
}

void Population::describe(SimulationOptions& options) const {
  options.types = types_;
  options.worlds = worlds_;
  options.seed = seed_;
  options.world_ids = world_ids_;
  options.names = names_;
  options.households.assign(households_.begin(), households_.end());
  options.newcomers = newcomers();
  options.turnover = turnover_;
  if (links_) options.network = links_->matrix;
  options.town = venues_->town();
  options.homes.assign(homes_.begin(), homes_.end());
}

std::int64_t Population::household_size(std::int64_t household) const {
  if (has_moved()) return turnover_.household_sizes[household];
  if (order_.empty()) return founders_;
  if (newcomers() == 0) return starts_[household + 1] - starts_[household];
  const auto first = order_.begin() + starts_[household];
  const std::int64_t founders =
      std::lower_bound(first, order_.begin() + starts_[household + 1], founders_) - first;
  // Any but the first, which every world has, was otherwise founded by one newcomer.
  return household == 0 ? founders : std::max<std::int64_t>(founders, 1);
}

std::vector<int> Population::types() const {
  std::vector<int> present;
  for (int type = 0; type < catalog_->type_count(); ++type) {
    if (type_counts_[type] > 0) present.push_back(type);
  }
  return present.empty() ? std::vector{0} : present;
}

std::optional<std::string> Population::name_of(std::int64_t agent) const {
  const auto found = names_.find(agent);
  return found == names_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::int64_t> Population::named(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

std::int64_t Population::row(std::int64_t agent, std::int64_t world) const {
  const auto check = [](const char* kind, std::int64_t index, std::int64_t count) {
    if (index >= 0 && index < count) return;
    throw std::out_of_range("there is no " + std::string(kind) + " " + std::to_string(index) +
                            "; there are " + std::to_string(count) + ", counted from 0");
  };
  check("world", world, worlds_);
  check("agent", agent, agents());
  return (world * agents()) + agent;
}

void Population::note_places(std::size_t first) {
  places_.resize(order_.size());
  for (; first < order_.size(); ++first) places_[order_[first]] = static_cast<std::int32_t>(first);
}

Span Population::household_span(std::int64_t household) const {
  const std::int64_t own = household % households();
  return {(household / households() * rows_per_world()) + starts_[own],
          std::max(starts_[own + 1] - starts_[own], 1)};
}

Span Population::unit_at(std::int64_t position, Reach reach) const {
  if (reach == Reach::kAgent) return {position, 1};
  if (reach == Reach::kWorld) return {position - (position % rows_per_world()), rows_per_world()};
  return household_span((position / rows_per_world() * households()) +
                        household_of(agent_at(position % rows_per_world())));
}

std::int64_t Population::largest_unit(Reach reach) const {
  if (reach == Reach::kWorld) return rows_per_world();
  std::int32_t largest = 1;
  for (std::int64_t at = 0; at < households() && reach == Reach::kHousehold; ++at) {
    largest = std::max(largest, starts_[at + 1] - starts_[at]);
  }
  return largest;
}

std::vector<std::int64_t> Population::positions_of(std::span<const std::int64_t> rows) const {
  std::vector<std::int64_t> positions;
  positions.reserve(rows.size());
  for (const std::int64_t row : rows) positions.push_back(position_of(row));
  if (!std::ranges::is_sorted(positions)) std::ranges::sort(positions);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  return positions;
}

std::vector<Span> Population::units_at(std::span<const std::int64_t> positions, Reach reach) const {
  std::vector<Span> units;
  for (const std::int64_t position : positions) {
    if (units.empty() || position >= units.back().end()) units.push_back(unit_at(position, reach));
  }
  return units;
}

std::vector<std::int64_t> Population::cut_into_tiles(int lanes, Reach reach,
                                                     bool worlds_alike) const {
  const auto fill = [](std::int64_t count) {
    const std::int64_t blocks = (count + kLanes - 1) / kLanes;
    return static_cast<double>(count) / static_cast<double>(blocks * kLanes);
  };
  const std::int64_t world = rows_per_world();
  const bool whole_worlds = worlds_alike && world <= lanes;
  std::vector<std::int64_t> cuts = {0};
  while (cuts.back() < rows()) {
    const std::int64_t first = cuts.back();
    const std::int64_t end = worlds_alike && !whole_worlds ? ((first / world) + 1) * world : rows();
    const auto whole_units = [&](std::int64_t most) {
      if (first + most >= end) return end - first;
      return whole_worlds ? most / world * world : unit_at(first + most, reach).first - first;
    };
    std::int64_t best = whole_units(lanes);
    if (best == 0) best = unit_at(first, reach).count;
    // Up to three blocks more, where that leaves fewer lanes empty.
    for (int more = 1; more <= 3 && fill(best) < 0.9; ++more) {
      const std::int64_t count = whole_units(lanes + (more * kLanes));
      if (count > 0 && fill(count) > fill(best)) best = count;
    }
    cuts.push_back(first + best);
  }
  return cuts;
}

void Population::check_destination(std::int64_t household) const {
  check_household(household, agents() == 0 ? 0 : households());
}

void Population::add(const std::optional<std::string>& name, const std::optional<std::string>& type,
                     std::int64_t household, std::int64_t home) {
  const int type_index = catalog_->type_index(type, "agents");
  const auto agent = static_cast<std::int32_t>(agents());
  check_agent_count(agent + 1.0);
  check_destination(household);
  check_zone(home);
  const bool has_several = household > 0 || households() > 1;
  if (has_several && order_.empty()) {
    std::vector<std::int32_t> order(agent);
    std::iota(order.begin(), order.end(), 0);
    places_ = order;
    households_.assign(agent, 0);
    order_ = std::move(order);
  }
  make_room_for(types_, 1);
  make_room_for(starts_, 1);
  make_room_for(households_, 1);
  make_room_for(order_, 1);
  make_room_for(places_, 1);
  make_room_for(homes_, 1);
  make_room_for(turnover_.numbers, 1);
  make_room_for(turnover_.household_numbers, 1);
  make_room_for(turnover_.household_sizes, 1);
  if (name) add_name(agent, *name);

  // Nothing from here on throws.
  if (!turnover_.numbers.empty()) turnover_.numbers.push_back(agents_made());
  if (has_moved() && household == households()) {
    turnover_.household_numbers.push_back(households_made());
    turnover_.household_sizes.push_back(1);
  }
  if (!homes_.empty() && (household == households() || agent == 0)) {
    homes_.resize(household + 1);
    homes_.back() = static_cast<std::int32_t>(home);
  }
  types_.push_back(static_cast<std::int16_t>(type_index));
  ++type_counts_[type_index];
  is_in_order_ = is_in_order_ && household + 1 >= households();
  if (household == households()) starts_.push_back(agent);
  if (!order_.empty()) {
    households_.push_back(static_cast<std::int32_t>(household));
    order_.insert(order_.begin() + starts_[household + 1], agent);
    note_places(starts_[household + 1]);
  }
  for (std::int64_t later = household + 1; later <= households(); ++later) ++starts_[later];
}

void Population::remove_last() noexcept {
  const std::int64_t agent = agents() - 1;
  const std::int64_t household = household_of(agent);
  for (std::int64_t later = household + 1; later <= households(); ++later) --starts_[later];
  if (!order_.empty()) {
    order_.erase(order_.begin() + starts_[household + 1]);
    households_.pop_back();
    note_places(starts_[household + 1]);
  }
  if (household > 0 && starts_[household] == starts_[household + 1]) starts_.pop_back();
  if (std::ssize(homes_) > households()) homes_.pop_back();
  if (!turnover_.numbers.empty()) turnover_.numbers.pop_back();
  if (std::ssize(turnover_.household_numbers) > households()) {
    turnover_.household_numbers.pop_back();
    turnover_.household_sizes.pop_back();
  }
  if (const auto name = names_.find(agent); name != names_.end()) {
    by_name_.erase(name->second);
    names_.erase(name);
  }
  --type_counts_[types_.back()];
  types_.pop_back();
}

}  // namespace needsim::detail
