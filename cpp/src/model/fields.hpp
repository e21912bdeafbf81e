#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/array_layers.hpp"
#include "model/catalog.hpp"
#include "model/field_table.hpp"
#include "model/fields_by_path.hpp"
#include "model/paths.hpp"
#include "model/shared_paths.hpp"
#include "needsim/simulation.hpp"

namespace needsim::detail {

/// A set of agent types, by their numbers.
using Types = std::bitset<kMaxAgentTypes + 1>;

enum Timing : std::uint8_t { kRates, kOnStart, kOnFinish, kOnInterrupt };
inline constexpr std::array kTimings = {kRates, kOnStart, kOnFinish, kOnInterrupt};
/// Those by which an action is weighed.
inline constexpr std::array kPromisedTimings = {kRates, kOnStart, kOnFinish};
inline constexpr std::array<FieldName, 4> kTimingFields = {
    &Action::rates, &Action::on_start, &Action::on_finish, &Action::on_interrupt};

/// One of the changes by which an action is weighed.
struct Promised {
  Timing timing;
  int level;
};

/// The fields of a model with all overrides applied.
class Fields {
 public:
  /// Throws ModelError for a path that is unknown or cannot be overridden.
  Fields(const Catalog& catalog, const std::vector<Override>& overrides,
         Households households = {});
  Fields(const Fields&) = delete;
  Fields& operator=(const Fields&) = delete;
  ~Fields() = default;

  const FieldsByPath& of_type(int type) const { return by_type_[type]; }
  /// The types that may have at a path something other than an agent without a type has.
  Types overriding(const std::string& path) const;
  /// The paths that any type has, in order.
  std::vector<const std::string*> all_paths() const;
  /// The levels in a table, in order, for any type of agent.
  const std::vector<int>& entries(const std::string& table) const {
    return tables_.at(table).levels;
  }
  const std::vector<int>& entries(int action, Timing timing) const {
    return *action_entries_[action].at(timing);
  }
  /// The entries of an action's tables for kPromisedTimings, in order. Travel promises nothing.
  std::vector<Promised> promised(int action) const;
  /// Whether any of those is for a level in a store.
  bool promises(int action, int store) const { return promised_stores_[action][store]; }
  /// False if an action is sure to leave a drive alone. An equation may read anything.
  bool may_relieve(int action, int drive) const {
    const Level& named = catalog_.levels[drive];
    return named.equation != kNone ? !catalog_.is_travel(action) : promises(action, named.store);
  }
  std::string entry_path(int action, Timing timing, int level) const;

  /// Whether the field that a path is or lies in has one value a household.
  bool is_of_household(const Location& location) const;
  /// Whether it has that, or such a field reads it. It must have been given some override.
  bool is_shared(const Location& location) const {
    return is_of_household(location) || shared_.contains(location.path);
  }
  /// Whether `life` is other than its default for anybody.
  bool has_life() const;

  /// The name and the path of each of an equation's numeric fields that is overridden for anybody.
  std::vector<std::pair<std::string, std::string>> overridden_in(
      const EquationDrive& equation) const;

  /// The places, ascending, of the overrides that no later ones have wholly replaced.
  std::vector<int> standing_overrides() const;

 private:
  struct LevelTable {
    FieldKind kind;
    std::vector<int> levels;
  };

  // In fields.cpp: what the model declares.
  template <class Item>
  void declare(const Item& item, const std::string& prefix, int level);
  void declare_parameters(int world_place);
  void check_distances() const;
  void declare_within(const EquationDrive& equation);
  std::string path_within(const EquationDrive& equation, const std::string& name) const;
  void declare_table(const Table& table, const std::string& path, const FieldKind& kind);
  /// Makes room for an entry such as `eat.rates.hunger`. Returns whether no type had it before.
  bool declare_entry(FieldsByPath& fields, const std::string& table, int level);

  // In overrides.cpp.
  void apply_all(const std::vector<Override>& overrides);
  void apply(const Override& given, int source);
  bool apply_to(FieldsByPath& fields, const Location& location, const Override& given, int source);
  void lay_all_arrays(const std::vector<Override>& overrides);
  void list_overriding();

  const Catalog& catalog_;
  /// Only while it is being made.
  Households households_;
  SharedPaths shared_;
  std::vector<FieldsByPath> by_type_;
  std::unordered_map<std::string, Types> overriding_;
  std::map<std::string, LevelTable> tables_;
  std::vector<std::array<const std::vector<int>*, kTimings.size()>> action_entries_;
  std::vector<std::bitset<kMaxLevels>> promised_stores_;
  /// The overrides that matter even when later ones replace them: they added an entry to a table,
  /// and so fixed its place there, or made a household's field read another.
  std::vector<int> lasting_sources_;
};

}  // namespace needsim::detail
