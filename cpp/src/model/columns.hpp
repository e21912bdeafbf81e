#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string_view>

#include "needsim/state.hpp"

// The one table of all that changes as a simulation runs. Allocation, tiles, growth, checks,
// bindings, saves and memory estimates loop over it.
namespace needsim::detail {

enum class Scope : std::uint8_t { kAgent, kHousehold };

/// How many numbers each agent or household has. Only the events of its own scope count.
enum class Width : std::uint8_t {
  kOne,
  kPerAgentStore,
  kPerStock,
  kPerAction,
  kPerHeld,
  kPerEvent,
  kPerStack,
  /// One in a model with joint actions, and else none.
  kIfJoint,
  /// This alone depends on overrides, so the catalog has none, and a StepCode has the right number.
  kPerHeldAggregate,
};

/// What the numbers are, which says how they are stored and which of them are valid.
enum class Holds : std::uint8_t {
  kLevel,
  /// Game minutes since the start that are not in the future, and any such minutes.
  kPastMinutes,
  kMinutes,
  /// Those at which an occurrence of an event stops being active.
  kExpiry,
  /// An equation drive or mood, and a small count; each NaN where nothing reads it. They are kept
  /// only in mid-step.
  kHeld,
  kHeldCount,
  kHeldAggregate,
  /// An index within the world, or kNone.
  kAgent,
  // These are whole numbers. An index may be kNone.
  kAction,
  kDrive,
  kFlag,
};

struct ColumnKind {
  constexpr bool is_whole() const { return holds >= Holds::kAction; }
  /// In a tile a flag is one bit of a word, and anything else a number of a column.
  constexpr bool is_flag() const { return holds == Holds::kFlag; }
  constexpr bool only_in_mid_step() const {
    return holds >= Holds::kHeld && holds <= Holds::kHeldAggregate;
  }
  /// Whether an expression can read it, so that what an equation is shown must hold it.
  constexpr bool is_readable() const {
    return holds == Holds::kLevel || holds == Holds::kExpiry || (is_whole() && !is_flag());
  }

  std::string_view name;
  Scope scope;
  Width width;
  Holds holds;
  /// What it starts as, and is if a save has a format before `since_format`.
  double initial;
  int since_format;
};

inline constexpr double kNever = -std::numeric_limits<double>::infinity();
inline constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

// clang-format off
inline constexpr std::array kColumns = std::to_array<ColumnKind>({
  // The stores come first, in the catalog's order. They start as their `start` fields say.
  {"levels",          Scope::kAgent,     Width::kPerAgentStore, Holds::kLevel,       0,        1},
  {"stocks",          Scope::kHousehold, Width::kPerStock,      Holds::kLevel,       0,        1},
  // The action as `doing` sees it: running, or finished in the step just ended.
  {"action",          Scope::kAgent,     Width::kOne,           Holds::kAction,      kNone,    1},
  {"running",         Scope::kAgent,     Width::kOne,           Holds::kFlag,        0,        1},
  // The drive served by the last action started, and whether it was then critical.
  {"drive",           Scope::kAgent,     Width::kOne,           Holds::kDrive,       kNone,    1},
  {"urgent",          Scope::kAgent,     Width::kOne,           Holds::kFlag,        0,        1},
  {"started_minutes", Scope::kAgent,     Width::kOne,           Holds::kPastMinutes, 0,        1},
  // When the action's `minutes` run out.
  {"due_minutes",     Scope::kAgent,     Width::kOne,           Holds::kMinutes,     -kNever,  1},
  // When the agent last paid a cost from a stock.
  {"paid_minutes",    Scope::kAgent,     Width::kOne,           Holds::kPastMinutes, kNever,   1},
  {"ended_minutes",   Scope::kAgent,     Width::kPerAction,     Holds::kPastMinutes, kNever,   1},
  // Each equation drive and then mood, as the decision of the step under way saw them.
  {"held",            Scope::kAgent,     Width::kPerHeld,       Holds::kHeld,        kUnknown, 1},
  // Only the living decide, and only their faults count. One who is neither is waiting.
  {"living",          Scope::kAgent,     Width::kOne,           Holds::kFlag,        1,        2},
  {"gone",            Scope::kAgent,     Width::kOne,           Holds::kFlag,        0,        2},
  // Whether the agent was alive at the start of the step under way.
  {"counted",         Scope::kAgent,     Width::kOne,           Holds::kHeldCount,   kUnknown, 2},
  // Each event's occurrences, newest first; whether its `when` held at the last test; and how many
  // were active as the decision of the step under way saw them.
  {"expiries",        Scope::kAgent,     Width::kPerStack,      Holds::kExpiry,      kNever,   2},
  {"last_tests",      Scope::kAgent,     Width::kPerEvent,      Holds::kFlag,        0,        2},
  {"held_active",     Scope::kAgent,     Width::kPerEvent,      Holds::kHeldCount,   kUnknown, 2},
  {"shared_expiries", Scope::kHousehold, Width::kPerStack,      Holds::kExpiry,      kNever,   2},
  {"shared_tests",    Scope::kHousehold, Width::kPerEvent,      Holds::kFlag,        0,        2},
  {"shared_active",   Scope::kHousehold, Width::kPerEvent,      Holds::kHeldCount,   kUnknown, 2},
  // The host of the joint action that the agent is running.
  {"host",            Scope::kAgent,     Width::kIfJoint,       Holds::kAgent,       kNone,    2},
  // The aggregates that rates read, as they were once the decision's starts were applied.
  {"held_aggregates", Scope::kAgent,  Width::kPerHeldAggregate, Holds::kHeldAggregate, kUnknown, 2},
});
// clang-format on
inline constexpr int kColumnKinds = kColumns.size();

/// The columns that a block begins with, which say who is in each lane.
enum IdentityColumn : std::uint8_t {
  /// The world's index in the simulation, and the index under which it draws.
  kWorldColumn,
  kWorldIdColumn,
  /// Within the world.
  kAgentColumn,
  kHouseholdColumn,
  kHouseholdSizeColumn,
  kTypeColumn,
  /// The flag "living" as a number, for expressions.
  kAliveColumn,
  /// The `x` of a sampled curve, or the amount of a shift.
  kArgumentColumn,
  kIdentityColumns,
};

/// The words that a block begins with: no lanes, and all.
inline constexpr int kConstantWords = 2;

/// Kinds of width one come next, so that their places are known when compiling. This gives the
/// column or word of the kind `id`, or with kColumnKinds the first one after them all.
constexpr int single_place(int id, bool is_flag) {
  int place = is_flag ? kConstantWords : int{kIdentityColumns};
  for (int earlier = 0; earlier < id; ++earlier) {
    const ColumnKind& kind = kColumns.at(earlier);
    if (kind.width == Width::kOne && kind.is_flag() == is_flag) ++place;
  }
  return place;
}

/// A block's column for a store.
constexpr int store_column(int store) {
  constexpr int kFirst = single_place(kColumnKinds, false);
  return kFirst + store;
}

/// A row of the table, by its name. One that is misspelt does not compile.
struct ColumnId {
  consteval ColumnId(const char* name) {  // NOLINT(google-explicit-constructor)
    while (kColumns.at(id).name != name) ++id;
  }
  int id = 0;
};

/// The place in a block of a kind of width one: a column, or for a flag a word.
template <bool kIsFlag>
struct SinglePlace {
  consteval SinglePlace(const char* name) {  // NOLINT(google-explicit-constructor)
    const int id = ColumnId(name).id;
    if (kColumns.at(id).width != Width::kOne || kColumns.at(id).is_flag() != kIsFlag) {
      throw std::logic_error("this kind of state is not of that sort");
    }
    place = single_place(id, kIsFlag);
  }
  int place = 0;
};
using SingleColumn = SinglePlace<false>;
using SingleFlag = SinglePlace<true>;

/// Where one model's state lies in a block.
struct BlockColumns {
  /// The first column of a kind or, for a flag, its first word.
  int first(ColumnId kind) const { return firsts[kind.id]; }
  int width(ColumnId kind) const { return widths[kind.id]; }

  std::array<int, kColumnKinds> firsts{};
  std::array<int, kColumnKinds> widths{};
  /// One column for each equation drive, in which an external one's level is put.
  int equations = 0;
  /// How many columns and words all this takes.
  int count = 0;
  int words = 0;
};

}  // namespace needsim::detail
