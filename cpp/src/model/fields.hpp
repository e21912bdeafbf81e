#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/array_layers.hpp"
#include "model/catalog.hpp"
#include "model/field_table.hpp"
#include "model/paths.hpp"
#include "model/shared_paths.hpp"
#include "needsim/simulation.hpp"

namespace needsim::detail {

/// One field of one type of agent. An agent has the first of `arrays` that reaches it, or else
/// `expression`.
struct Field {
  bool has_arrays() const {
    return std::ranges::any_of(arrays,
                               [](const ArrayLayer& layer) { return layer.numbers != nullptr; });
  }
  bool is_given() const { return expression || has_arrays(); }

  FieldKind kind;
  /// Absent for an optional field that is left out.
  std::optional<Expr> expression;
  ArrayLayers arrays = {};
  /// The paths of the fields inside `expression`, which go when that is replaced.
  std::vector<std::string> parts;
  /// Which of a simulation's overrides gave `expression`, or kNone.
  int expression_source = kNone;
  /// Those that have given it arrays since, in order.
  std::vector<int> array_sources = {};
};

/// Every field of one type of agent, by path.
using FieldsByPath = std::map<std::string, Field>;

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

  const FieldsByPath& of_type(int type) const { return *by_type_[type]; }
  /// The levels in a table, in order, for any type of agent.
  const std::vector<int>& entries(const std::string& table) const {
    return tables_.at(table).levels;
  }
  const std::vector<int>& entries(int action, Timing timing) const {
    return *action_entries_[action].at(timing);
  }
  /// The entries of an action's tables for kPromisedTimings, in order.
  std::vector<Promised> promised(int action) const;
  std::string entry_path(int action, Timing timing, int level) const;

  /// Whether the field that a path is or lies in has one value a household.
  bool is_of_household(const Location& location) const;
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
  void declare_within(const EquationDrive& equation);
  std::string path_within(const EquationDrive& equation, const std::string& name) const;
  void declare_table(const Table& table, const std::string& path, const FieldKind& kind);
  /// Makes room for an entry such as `eat.rates.hunger`. Returns whether no type had it before.
  bool declare_entry(FieldsByPath& fields, const std::string& table, int level);
  /// Sets a field, and gives the parts inside it their own paths.
  static void install(FieldsByPath& fields, const std::string& path, FieldKind kind,
                      const std::optional<Expr>& expression, int source = kNone);

  // In overrides.cpp.
  void apply_all(const std::vector<Override>& overrides);
  void apply(const Override& given, int source);
  bool apply_to(FieldsByPath& fields, const Location& location, const Override& given, int source);
  void lay_all_arrays(const std::vector<Override>& overrides);

  const Catalog& catalog_;
  /// These two only while it is being made.
  Households households_;
  SharedPaths shared_;
  /// Types without overrides of their own share one.
  std::vector<std::shared_ptr<FieldsByPath>> by_type_;
  std::map<std::string, LevelTable> tables_;
  std::vector<std::array<const std::vector<int>*, kTimings.size()>> action_entries_;
  /// The overrides that matter even when later ones replace them: they added an entry to a table,
  /// and so fixed its place there, or made a household's field read another.
  std::vector<int> lasting_sources_;
};

/// The paths of some fields, for suggestions.
std::vector<std::string> paths_of(const FieldsByPath& fields);

}  // namespace needsim::detail
