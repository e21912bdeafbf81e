#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "world.hpp"

namespace needsim::c {

/// A World whose first agents live as the rows of a population would, though they come one by one.
///
/// A start may depend on who else is there, as through `household_size`. So until the time moves,
/// an added agent makes the world stale. It is then built anew with everybody when it is next
/// needed, and told again all that it has been told.
class Game {
 public:
  using Order = std::function<void(World&)>;

  Game(const Model& model, std::uint64_t seed);
  explicit Game(std::string_view saved);

  /// With everybody in it.
  World& world();
  /// For what no other agent bears on, such as who is there and the clock.
  // NOLINTBEGIN(bugprone-unchecked-optional-access)
  const World& world_as_it_is() const { return *world_; }
  GameClock& clock() { return world_->simulation.clock(); }
  // NOLINTEND(bugprone-unchecked-optional-access)
  /// It grows whenever what can be read may have changed.
  std::int64_t changes() const { return changes_; }

  ns_agent add(Newcomer newcomer);
  void move(ns_agent agent, Home home);
  void write(const std::string& level, Agents agents, Numbers numbers, bool is_change);
  void override(const std::string& path, Agents agents, Numbers numbers);
  bool start_action(ns_agent agent, const std::string& action);
  /// Any other order. It must own what it reads, as it may be called again.
  void tell(Order order);
  void advance(double game_hours);
  void reload(const Model& model);
  void set_notices(bool on);
  std::vector<Notice> poll(std::size_t most);

 private:
  /// A notice's number, kind, name and goal.
  using Told = std::tuple<std::int64_t, Notice::Kind, std::string, int>;

  using Overridden = std::pair<std::vector<ns_agent>, std::vector<double>>;

  struct Founding {
    /// Those of the empty world.
    SimulationOptions options;
    std::vector<Newcomer> founders = {};
    std::vector<Order> orders = {};
    /// What they hold, in numbers.
    std::size_t bulk = 0;
    /// The orders that override each path, which later ones may join. Each compiles the model.
    std::map<std::string, std::shared_ptr<Overridden>> open_overrides = {};
    /// The notices that the game has had or has dropped, which a new world would give again.
    std::multiset<Told> told = {};
    bool is_stale = false;
  };

  void found_anew();
  /// A town outlasts a reload that drops one of its places, but no new world can be built with it.
  void end_founding_unless_town_fits();
  /// For an order that has been carried out, with the count of its numbers.
  void remember(Order order, std::size_t numbers, bool bears_on_others);

  /// Never empty. It is built anew in its place.
  std::optional<World> world_;
  std::optional<Founding> founding_;
  /// The unpolled notices from when the world was last built anew.
  std::deque<Notice> early_;
  std::int64_t changes_ = 0;
};

}  // namespace needsim::c
