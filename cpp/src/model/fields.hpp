#pragma once

#include <Eigen/Core>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/catalog.hpp"
#include "needsim/simulation.hpp"

namespace needsim::detail {

/// What a field is, whatever its value.
struct FieldKind {
  /// What it may read.
  enum class Role : std::uint8_t { kFixed, kTrait, kCurve, kLive, kParameter };
  /// What its value must be. kInRange binds only a plain number.
  enum class Rule : std::uint8_t { kAny, kNonNegative, kPositive, kInRange };

  Role role = Role::kLive;
  Rule rule = Rule::kAny;
  /// The level that it belongs to, for a start, a threshold or a stock's field.
  int level = kNone;
  bool is_start = false;
  bool is_until = false;
  bool may_be_infinite = false;
  /// Whether it is inside another field, and goes when that is replaced.
  bool is_part = false;
};

struct Field {
  FieldKind kind;
  /// Absent for an optional field that is not given.
  std::optional<Expr> expression;
  /// An override's numbers, which win over `expression` for the agents that they reach.
  std::shared_ptr<const Eigen::MatrixXd> numbers;
};

/// Every field of one type of agent, by path.
using FieldTable = std::map<std::string, Field>;

enum Timing : std::uint8_t { kRates, kOnStart, kOnFinish, kOnInterrupt };
inline constexpr std::array kTimings = {kRates, kOnStart, kOnFinish, kOnInterrupt};
inline constexpr std::array kTimingNames = {"rates", "on_start", "on_finish", "on_interrupt"};

/// The fields of a model with all overrides applied.
class Fields {
 public:
  /// Throws ModelError for a path that is unknown or cannot be overridden.
  Fields(const Catalog& catalog, const std::vector<Override>& overrides);

  const FieldTable& of_type(int type) const { return *tables_[type]; }
  /// The levels in one of an action's tables, in order, for any type of agent.
  const std::vector<int>& entries(int action, Timing timing) const {
    return entries_[action].at(timing);
  }
  std::string entry_path(int action, Timing timing, int level) const;

 private:
  void declare_levels(FieldTable& table) const;
  void declare_actions(FieldTable& table);
  bool declare_entry(FieldTable& table, const std::string& path);
  void apply(std::vector<Override> layer, int only_type, bool by_type);
  bool apply_to(FieldTable& table, const std::string& path, const Override& given,
                const std::shared_ptr<const Eigen::MatrixXd>& numbers, bool by_type);

  const Catalog& catalog_;
  /// Types without overrides of their own share one table.
  std::vector<std::shared_ptr<FieldTable>> tables_;
  std::vector<std::array<std::vector<int>, kTimings.size()>> entries_;
};

/// The paths in a table, for suggestions.
std::vector<std::string> paths_of(const FieldTable& table);

}  // namespace needsim::detail
