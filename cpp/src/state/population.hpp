#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/graph.hpp"
#include "model/catalog.hpp"
#include "model/venues.hpp"
#include "needsim/simulation.hpp"
#include "state/links.hpp"

namespace needsim::detail {

/// Consecutive positions of a population.
struct Span {
  std::int64_t end() const { return first + count; }

  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// Who is in a simulation: worlds that each hold the same agents in the same households.
///
/// An agent's *index* within its world never changes, and its *number* keys its draws. Its *row* in
/// what is read and measured is `world * rows_per_world() + index`. Its *position* is the order in
/// which it is worked on, where each household is one span. A world without agents has one row and
/// one position, at which its stocks move and are read.
class Population {
 public:
  /// All that a replacement changes, but for the household.
  struct Occupant {
    int type = 0;
    std::int64_t number = 0;
    std::optional<std::string> name;
    std::shared_ptr<const Links> links;
    std::int64_t replaced = 0;
  };

  /// Throws ModelError for an unknown type, std::invalid_argument for other options, and
  /// std::length_error if their state would not fit in memory.
  Population(const Catalog& catalog, const SimulationOptions& options);

  /// Fills in those options that say who is there.
  void describe(SimulationOptions& options) const;

  const Catalog& catalog() const { return *catalog_; }
  const std::shared_ptr<const Venues>& venues() const { return venues_; }
  int home_zone(std::int64_t household) const { return homes_.empty() ? 0 : homes_[household]; }

  std::uint64_t seed() const { return seed_; }
  std::int64_t worlds() const { return worlds_; }
  /// In each world.
  std::int64_t agents() const { return std::ssize(types_); }
  std::int64_t households() const { return std::ssize(starts_) - 1; }
  std::int64_t rows_per_world() const { return std::max<std::int64_t>(agents(), 1); }
  std::int64_t rows() const { return worlds_ * rows_per_world(); }

  std::int64_t world_id(std::int64_t world) const {
    return (world_ids_.empty() ? world : world_ids_[world]) +
           (has_resets() ? resets_.counts[world] * worlds_ : 0);
  }
  const Resets& resets() const { return resets_; }
  bool has_resets() const { return !resets_.counts.empty(); }
  /// The step in which a world's own clock began.
  std::int64_t reset_step(std::int64_t world) const {
    return has_resets() ? resets_.steps[world] : 0;
  }
  /// That of all worlds, unless they differ.
  std::optional<std::int64_t> common_reset_step() const;
  int type_of(std::int64_t agent) const { return types_.empty() ? 0 : types_[agent]; }
  std::int64_t household_of(std::int64_t agent) const {
    return households_.empty() ? 0 : households_[agent];
  }
  std::int64_t number_of(std::int64_t agent) const {
    return turnover_.numbers.empty() ? agent : turnover_.numbers[agent];
  }
  std::int64_t household_number(std::int64_t household) const {
    return turnover_.household_numbers.empty() ? household : turnover_.household_numbers[household];
  }
  std::optional<std::int64_t> household_numbered(std::int64_t number) const;
  /// How many were ever made, which is the next one's number.
  std::int64_t agents_made() const { return agents() + replaced_; }
  std::int64_t households_made() const { return households() + turnover_.dissolved; }
  bool has_replaced() const { return replaced_ > 0; }
  bool has_moved() const { return !turnover_.household_numbers.empty(); }
  /// Each agent's household, or nothing while there is only one.
  std::span<const std::int32_t> each_household() const { return households_; }
  /// How many of the last agents were added later.
  std::int64_t newcomers() const { return agents() - founders_; }
  /// How many agents a household was created with.
  std::int64_t household_size(std::int64_t household) const;
  const std::map<std::int64_t, std::string>& names() const { return names_; }
  /// Throws ModelError if there is none.
  const Links& links() const;
  const Network& network() const { return *links().matrix; }
  /// The types that someone has, ascending; 0 alone if there is nobody.
  std::vector<int> types() const;
  std::optional<std::string> name_of(std::int64_t agent) const;
  std::optional<std::int64_t> named(const std::string& name) const;

  /// Throws std::out_of_range unless there is such an agent.
  std::int64_t row(std::int64_t agent, std::int64_t world) const;
  /// A number for a row that stays the same as agents are added, and back.
  std::int64_t key_of(std::int64_t row) const {
    return (row % rows_per_world() * worlds_) + (row / rows_per_world());
  }
  std::int64_t row_of(std::int64_t key) const {
    return (key % worlds_ * rows_per_world()) + (key / worlds_);
  }

  /// Whether each row is its own position.
  bool is_in_order() const { return is_in_order_; }
  /// The agent that is `place`th in its world's positions.
  std::int64_t agent_at(std::int64_t place) const { return order_.empty() ? place : order_[place]; }
  std::int64_t position_of(std::int64_t row) const {
    if (is_in_order_) return row;
    const std::int64_t agent = row < agents() ? row : row % agents();
    return row - agent + places_[agent];
  }
  std::int64_t row_at(std::int64_t position) const {
    const std::int64_t place = position % rows_per_world();
    return position - place + agent_at(place);
  }
  /// Ascending, and each once.
  std::vector<std::int64_t> positions_of(std::span<const std::int64_t> rows) const;
  /// Of a household, counted world after world.
  Span household_span(std::int64_t household) const;
  /// The positions that must be worked on together with `position`.
  Span unit_at(std::int64_t position, Reach reach) const;
  std::int64_t largest_unit(Reach reach) const;
  /// The units that hold those ascending positions, each once.
  std::vector<Span> units_at(std::span<const std::int64_t> positions, Reach reach) const;
  /// The first position of each tile of about `lanes` lanes, and then the end. With
  /// `worlds_alike`, a tile holds whole worlds, or else every world is cut in the same places.
  std::vector<std::int64_t> cut_into_tiles(int lanes, Reach reach, bool worlds_alike) const;

  void take_resets(Resets resets) { resets_ = std::move(resets); }
  /// It must have resets.
  void set_reset(std::int64_t world, std::int64_t count, std::int64_t step) noexcept {
    resets_.counts[world] = count;
    resets_.steps[world] = step;
  }

  /// Adds an agent to every world, wholly or not at all. A household that it founds is in the zone
  /// `home`. Throws as the constructor does.
  void add(const std::optional<std::string>& name, const std::optional<std::string>& type,
           std::int64_t household, std::int64_t home = 0);
  /// Takes the last `add` back.
  void remove_last() noexcept;
  /// Throws std::invalid_argument unless that is a household's index, or the next.
  void check_destination(std::int64_t household) const;
  /// The same unless the town has that zone.
  void check_zone(std::int64_t zone) const;

  /// The newcomer who would take an agent's index. Throws as `add` does.
  Occupant successor(std::int64_t agent, const std::optional<std::string>& name,
                     const std::optional<std::string>& type) const;
  /// Gives it the index, and returns the one who had that.
  Occupant exchange(std::int64_t agent, Occupant occupant);
  /// Puts those agents, each given once, into a household. If it is the next, they found it in
  /// `zone`. Returns each household's earlier index, which for that one is the earlier count.
  std::vector<std::int64_t> rehouse(std::span<const std::int64_t> movers, std::int64_t household,
                                    std::int64_t zone = 0);
  /// Matches the types and the venues to another model's by name. Throws ModelError if it lacks
  /// somebody's type, or has a measure that the map does not.
  void adopt(const Catalog& catalog);

 private:
  void place_households(const std::vector<std::int64_t>& households);
  void take_town(const SimulationOptions& options);
  void take_turnover(const Turnover& turnover);
  void note_places(std::size_t first);
  void take_network(std::shared_ptr<const Network> network);
  void add_name(std::int64_t agent, const std::string& name);

  const Catalog* catalog_;
  std::uint64_t seed_;
  std::int64_t worlds_;
  std::vector<std::int64_t> world_ids_;
  std::vector<std::int16_t> types_;
  std::vector<std::int64_t> type_counts_;
  std::int64_t founders_ = 0;
  Turnover turnover_;
  Resets resets_;
  std::int64_t replaced_ = 0;
  std::shared_ptr<const Links> links_;
  std::shared_ptr<const Venues> venues_;
  /// Each household's zone, or nothing without a map.
  std::vector<std::int32_t> homes_;
  std::map<std::int64_t, std::string> names_;
  std::unordered_map<std::string, std::int64_t> by_name_;
  /// Where each household begins among a world's positions, and then the end.
  std::vector<std::int32_t> starts_;
  /// Each agent's household, the agents by household and then index, and each one's place among
  /// those. All are empty while
  /// there is only one household.
  std::vector<std::int32_t> households_;
  std::vector<std::int32_t> order_;
  std::vector<std::int32_t> places_;
  /// It may be false though they are.
  bool is_in_order_ = true;
};

}  // namespace needsim::detail
