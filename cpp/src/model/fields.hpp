#pragma once

#include <Eigen/Core>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/catalog.hpp"
#include "model/field_table.hpp"
#include "model/paths.hpp"
#include "needsim/simulation.hpp"

namespace needsim::detail {

using Numbers = std::shared_ptr<const Eigen::MatrixXd>;

/// One field of one type of agent. An agent has the first of `by_agent`, `by_world` and
/// `expression` that reaches it.
struct Field {
  bool is_given() const { return expression || by_agent; }

  FieldKind kind;
  /// Absent for an optional field that is left out.
  std::optional<Expr> expression;
  /// (1 or worlds, the agents that it reaches), or the households if it is equal within each.
  Numbers by_agent;
  Scope array_scope = Scope::kAgent;
  /// (worlds, 1). It reaches the worlds in which `by_world_reaches` is 1, or all if that is null.
  Numbers by_world;
  Numbers by_world_reaches;
  /// The paths of the fields inside `expression`, which go when that is replaced.
  std::vector<std::string> parts;

  /// Which of a simulation's overrides gave those three, or kNone; for `by_world`, in each world.
  int expression_source = kNone;
  int by_agent_source = kNone;
  std::shared_ptr<const std::vector<int>> by_world_sources;
};

/// Every field of one type of agent, by path.
using FieldsByPath = std::map<std::string, Field>;

enum Timing : std::uint8_t { kRates, kOnStart, kOnFinish, kOnInterrupt };
inline constexpr std::array kTimings = {kRates, kOnStart, kOnFinish, kOnInterrupt};
inline constexpr std::array<FieldName, 4> kTimingFields = {
    &Action::rates, &Action::on_start, &Action::on_finish, &Action::on_interrupt};

/// The fields of a model with all overrides applied.
class Fields {
 public:
  /// `households` has each agent's, or is empty if there is only one. Throws ModelError for a path
  /// that is unknown or cannot be overridden.
  Fields(const Catalog& catalog, const std::vector<Override>& overrides,
         std::span<const std::int32_t> households = {});

  const FieldsByPath& of_type(int type) const { return *by_type_[type]; }
  /// The levels in a table, in order, for any type of agent.
  const std::vector<int>& entries(const std::string& table) const {
    return tables_.at(table).levels;
  }
  const std::vector<int>& entries(int action, Timing timing) const {
    return *action_entries_[action].at(timing);
  }
  std::string entry_path(int action, Timing timing, int level) const;

  /// Whether `life` is other than its default for anybody.
  bool has_life() const;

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
  void declare_table(const Table& table, const std::string& path, const FieldKind& kind);
  /// Makes room for an entry such as `eat.rates.hunger`. Returns whether no type had it before.
  bool declare_entry(FieldsByPath& fields, const std::string& table, int level);
  /// Sets a field, and gives the parts inside it their own paths.
  static void install(FieldsByPath& fields, const std::string& path, FieldKind kind,
                      const std::optional<Expr>& expression, int source = kNone);

  // In overrides.cpp.
  void apply_all(const std::vector<Override>& overrides);
  void apply(const Override& given, int source);
  bool apply_to(FieldsByPath& fields, const Location& location, const Override& given,
                const Field& numbers, int source);

  const Catalog& catalog_;
  /// Only while it is being made.
  std::span<const std::int32_t> households_;
  /// Types without overrides of their own share one.
  std::vector<std::shared_ptr<FieldsByPath>> by_type_;
  std::map<std::string, LevelTable> tables_;
  std::vector<std::array<const std::vector<int>*, kTimings.size()>> action_entries_;
  /// The overrides that added an entry to a table, and so fixed its place there.
  std::vector<int> entry_sources_;
};

/// The paths of some fields, for suggestions.
std::vector<std::string> paths_of(const FieldsByPath& fields);

}  // namespace needsim::detail
