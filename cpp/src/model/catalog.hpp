#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "model/columns.hpp"
#include "model/sums.hpp"
#include "model/traced_equation.hpp"
#include "needsim/model.hpp"
#include "needsim/state.hpp"

namespace needsim::detail {

/// The rounding allowed in `until`, `minutes`, cooldowns and costs.
inline constexpr double kSlack = 1e-9;

struct Level {
  enum class Kind : std::uint8_t { kNeed, kDriveType, kAttribute, kStock };

  std::string name;
  Kind kind = Kind::kNeed;
  /// Its range. A stock's capacity is a field, so its `max` is only the largest double.
  double min = 0;
  double max = 1;
  /// Its place among the stores, which a synced drive shares with its attribute. An equation drive
  /// has none.
  int store = kNone;
  /// The change in the store for a change of 1 in this level.
  double scale = 1;
  bool synced = false;
  /// Its place among the equation drives.
  int equation = kNone;
  double priority = 0;

  bool is_drive() const { return kind <= Kind::kDriveType; }
  bool is_stock() const { return kind == Kind::kStock; }
  /// Whether a negative `on_start` amount on it is a cost.
  bool takes_costs() const { return !is_drive(); }
};

struct EquationDrive {
  int drive = 0;
  /// Its place in ModelSpec::drive_types.
  int declared = 0;
  /// Whether it is called during a run, rather than compiled.
  bool external = false;
  /// Its numeric fields, as they were when the model was built.
  EquationFields fields;
};

/// Where an event's state lies in a block.
struct EventPlace {
  Scope scope = Scope::kAgent;
  int stacks = 1;
  int first_expiry = 0;
  int last_test_word = 0;
};

/// Where an action is done.
struct Site {
  bool is_anywhere() const { return world_place == kNone && !is_home; }

  /// The household's place in which it takes a seat, among all the model's places.
  int place = kNone;
  /// Its place among the world places.
  int world_place = kNone;
  /// Whether it must be done at home, in a town.
  bool is_home = false;
};

/// The place that needs no declaring.
inline constexpr const char* kHomeName = "home";

/// A model's names, resolved to indices and ranges. Its expressions are checked by compiling them.
struct Catalog {
  /// Throws ModelError for a bad name, a bad fixed field or a limit exceeded.
  explicit Catalog(ModelSpec description);

  std::optional<int> find_level(const std::string& name) const;
  std::optional<int> find_action(const std::string& name) const;
  std::optional<int> find_event(const std::string& name) const;
  /// Among the world places.
  std::optional<int> find_world_place(const std::string& name) const;
  std::optional<int> find_measure(const std::string& name) const;
  bool has_curve(const std::string& name) const { return curve_names.contains(name); }
  /// Throws ModelError, which begins with `place`.
  int level_index(const std::string& name, const std::string& place) const;
  /// Types are numbered from 1; 0 is an agent without a type. Throws ModelError.
  int type_index(const std::optional<std::string>& name, const std::string& place) const;
  std::optional<std::string> type_name(int type) const;

  std::vector<int> all_types() const;
  std::vector<std::string> level_names() const;
  std::vector<std::string> action_names() const;
  std::vector<std::string> event_names() const;
  std::vector<std::string> world_place_names() const;
  const Place& world_place(int index) const { return spec.places[world_places[index]]; }
  bool is_travel(int action) const { return action != kNone && spec.actions[action].travel; }
  const std::string& action_name(int action) const { return spec.actions[action].name; }
  const DriveType& drive_type(const EquationDrive& equation) const {
    return spec.drive_types[equation.declared];
  }
  int action_count() const { return static_cast<int>(spec.actions.size()); }
  int event_count() const { return static_cast<int>(spec.events.size()); }
  int world_place_count() const { return static_cast<int>(world_places.size()); }
  int store_count() const { return static_cast<int>(stores.size()); }
  int equation_count() const { return static_cast<int>(equations.size()); }
  int type_count() const { return static_cast<int>(spec.agent_types.size()) + 1; }
  /// Whether the agents of a household share anything, and so must be stepped together.
  bool households_share() const {
    return !spec.stocks.empty() || columns.width("shared_tests") > 0 || meets();
  }
  /// Whether what one agent can start depends on what others are doing.
  bool meets() const {
    return spec.places.size() > world_places.size() || columns.width("host") > 0;
  }
  /// Whether an agent can be anywhere but at home.
  bool has_town() const { return !world_places.empty() || !travel_actions.empty(); }
  /// Whether households meet at venues or in sums, so that a world must be stepped together.
  bool households_meet() const { return !world_places.empty() || !sums.empty(); }
  /// Whether a drive's equation is called during a run.
  bool is_external(int drive) const {
    return levels[drive].equation != kNone && equations[levels[drive].equation].external;
  }
  /// A drive's equation if that is a traced one, and else null.
  const TracedEquation* traced(int drive) const;
  /// The level that a store holds in its own scale.
  const Level& stored(int store) const { return levels[stores[store]]; }

  /// Game minutes at a number of steps, exact where they are whole.
  double minutes_at(double steps) const { return steps * 1440 / steps_per_day; }

  ModelSpec spec;
  /// Drives, then attributes, then stocks.
  std::vector<Level> levels;
  int drive_count = 0;
  std::vector<int> stores;
  int first_stock = 0;
  std::vector<EquationDrive> equations;
  std::vector<EventPlace> events;
  /// By action.
  std::vector<Site> sites;
  /// Their places in the model's lists.
  std::vector<int> world_places;
  std::vector<int> travel_actions;
  std::vector<Sum> sums;
  std::unordered_set<std::string> curve_names;
  bool has_external = false;
  double steps_per_day = 0;
  BlockColumns columns;

 private:
  void check_settings();
  void check_names() const;
  void list_levels();
  void link_drive_types();
  void list_actions();
  // In catalog_of_town.cpp.
  void check_map() const;
  void list_places();
  void list_sites();
  void list_events();
  int width_of(const ColumnKind& kind) const;
  void place_columns();
  void place_events();

  std::unordered_map<std::string, int> level_indices_;
  std::unordered_map<std::string, int> action_indices_;
  std::unordered_map<std::string, int> event_indices_;
};

/// Throws ModelError unless `name` is an identifier that is not reserved.
void check_name(const std::string& name, const std::string& kind);

}  // namespace needsim::detail
