// How a Population changes by replacements, moves and reloads.

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "base/text.hpp"
#include "needsim/errors.hpp"
#include "state/population.hpp"

namespace needsim::detail {
namespace {

constexpr std::int64_t kMostEverMade = std::int64_t{1} << 50U;

bool are_distinct_below(std::vector<std::int64_t> numbers, std::int64_t end) {
  std::ranges::sort(numbers);
  return numbers.empty() || (numbers.front() >= 0 && numbers.back() < end &&
                             std::ranges::adjacent_find(numbers) == numbers.end());
}

}  // namespace

void Population::take_turnover(const Turnover& turnover) {
  const auto& [numbers, homes, sizes, dissolved] = turnover;
  const auto is_size = [](std::int64_t size) { return size >= 0 && size < 0x7FFFFFFF; };
  bool fits = (numbers.empty() || std::ssize(numbers) == agents()) &&
              are_distinct_below(numbers, kMostEverMade) && sizes.size() == homes.size() &&
              (homes.empty() ? dissolved == 0 : std::ssize(homes) == households()) &&
              dissolved >= 0 && dissolved < kMostEverMade &&
              are_distinct_below(homes, households() + dissolved) &&
              std::ranges::all_of(sizes, is_size);
  for (std::int64_t agent = 0; fits && agent < std::ssize(numbers); ++agent)
    fits = numbers[agent] == agent || numbers[agent] >= std::max(founders_, agent);
  if (!fits) {
    throw std::invalid_argument(
        "turnover needs a number of its own for each agent, and one with a size for each "
        "household, as Simulation::options gives them");
  }
  turnover_ = turnover;
  if (!numbers.empty()) replaced_ = std::ranges::max(numbers) + 1 - agents();
}

std::optional<std::int64_t> Population::household_numbered(std::int64_t number) const {
  if (number >= 0 && number < households() && household_number(number) == number) return number;
  const std::vector<std::int64_t>& numbers = turnover_.household_numbers;
  const auto found = std::ranges::find(numbers, number);
  return found == numbers.end() ? std::nullopt : std::optional(found - numbers.begin());
}

Population::Occupant Population::successor(std::int64_t agent,
                                           const std::optional<std::string>& name,
                                           const std::optional<std::string>& type) const {
  if (name && named(*name).value_or(agent) != agent)
    throw std::invalid_argument("there is already an agent named " + quote(*name));
  Occupant made{catalog_->type_index(type, "agents"), agents_made(), name, links_, replaced_ + 1};
  if (links_ && number_of(agent) < founders_) {
    auto rest = std::make_shared<Network>(*links_->matrix);
    rest->prune([&](Eigen::Index from, Eigen::Index to, double /*weight*/) {
      return from != agent && to != agent;
    });
    made.links = std::make_shared<const Links>(std::move(rest));
  }
  return made;
}

Population::Occupant Population::exchange(std::int64_t agent, Occupant occupant) {
  std::vector<std::int64_t>& numbers = turnover_.numbers;
  if (numbers.empty()) {
    numbers.resize(agents());
    std::iota(numbers.begin(), numbers.end(), 0);
  }
  std::optional<std::string> name = name_of(agent);
  if (name != occupant.name) {
    if (occupant.name) add_name(agent, *occupant.name);
    // Nothing from here on throws.
    if (name) by_name_.erase(*name);
    if (occupant.name) {
      names_[agent] = std::move(*occupant.name);
    } else {
      names_.erase(agent);
    }
  }
  --type_counts_[types_[agent]];
  ++type_counts_[occupant.type];
  return {std::exchange(types_[agent], static_cast<std::int16_t>(occupant.type)),
          std::exchange(numbers[agent], occupant.number), std::move(name),
          std::exchange(links_, std::move(occupant.links)),
          std::exchange(replaced_, occupant.replaced)};
}

std::vector<std::int64_t> Population::rehouse(std::span<const std::int64_t> movers,
                                              std::int64_t household, std::int64_t zone) {
  check_zone(zone);
  std::vector<std::int64_t> homes(households_.begin(), households_.end());
  homes.resize(agents());
  for (const std::int64_t agent : movers) homes[agent] = household;
  std::vector<std::int64_t> earlier;
  std::vector<std::int64_t> later(households() + 1, kNone);
  for (std::int64_t& home : homes) {
    if (later[home] == kNone) {
      later[home] = std::ssize(earlier);
      earlier.push_back(home);
    }
    home = later[home];
  }

  Turnover made{std::move(turnover_.numbers), {}, {}, households_made() - std::ssize(earlier)};
  if (household == households()) ++made.dissolved;
  std::vector<std::int32_t> zones;
  for (const std::int64_t home : earlier) {
    const bool is_new = home == households();
    if (!homes_.empty()) zones.push_back(is_new ? static_cast<std::int32_t>(zone) : homes_[home]);
    made.household_numbers.push_back(is_new ? households_made() : household_number(home));
    made.household_sizes.push_back(is_new ? std::ssize(movers) : household_size(home));
  }
  turnover_ = std::move(made);
  homes_ = std::move(zones);
  place_households(homes);
  return earlier;
}

void Population::adopt(const Catalog& catalog) {
  std::vector<std::int64_t> counts(catalog.type_count());
  std::vector<std::int16_t> later(type_counts_.size());
  for (const int type : types()) {
    const std::optional<std::string> name = catalog_->type_name(type);
    const auto& kinds = catalog.spec.agent_types;
    if (name && std::ranges::find(kinds, *name, &AgentType::name) == kinds.end()) {
      throw field_error("agent_types", "the new model lacks " + quote(*name) +
                                           ", which some agents have; keep that type, if only "
                                           "with no overrides");
    }
    later[type] = static_cast<std::int16_t>(catalog.type_index(name, "agent_types"));
    counts[later[type]] = type_counts_[type];
  }
  venues_ = std::make_shared<const Venues>(catalog, venues_->town());
  for (std::int16_t& type : types_) type = later[type];
  type_counts_ = std::move(counts);
  catalog_ = &catalog;
}

}  // namespace needsim::detail
