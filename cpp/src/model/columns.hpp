#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string_view>

#include "needsim/state.hpp"

// The one table of all that changes as a simulation runs. Blocks, growth, checks, saves and memory
// estimates follow it.
namespace needsim::detail {

enum class Scope : std::uint8_t { kAgent, kHousehold };

/// How many numbers each agent or household has. Only the events of its own scope count.
enum class Width : std::uint8_t {
  kOne,
  kPerAgentStore,
  kPerStock,
  kPerAction,
  kPerEvent,
  kPerStack,
  /// One in a model with joint actions, and else none.
  kIfJoint,
  /// The same for one with a world place or a travel action.
  kIfTown,
  kPerWorldPlace,
  kPerSum,
};

/// What the numbers are, which says how they are stored and which of them are valid.
enum class Holds : std::uint8_t {
  kLevel,
  /// These two exist only in mid-step: a level's change per game hour, and the game hours into the
  /// step at which it had the value that is stored for it.
  kSlope,
  kSince,
  /// Game minutes since the start that are not in the future, and any such minutes.
  kPastMinutes,
  kMinutes,
  /// Those at which an occurrence of an event stops being active.
  kExpiry,
  /// An option's score, and a sum over those who are here.
  kScore,
  kSum,
  /// An index within the world, or kNone.
  kAgent,
  /// A venue's index, or kNone.
  kVenue,
  // These are whole numbers. An index may be kNone.
  kAction,
  kDrive,
  kWorldPlace,
  kFlag,
};

struct ColumnKind {
  constexpr bool is_whole() const { return holds >= Holds::kAction; }
  /// In a block a flag is one bit of a word, and anything else a number of a column.
  constexpr bool is_flag() const { return holds == Holds::kFlag; }
  constexpr bool only_in_mid_step() const {
    return holds == Holds::kSlope || holds == Holds::kSince;
  }

  std::string_view name;
  Scope scope;
  Width width;
  Holds holds;
  /// What it starts as.
  double initial;
};

inline constexpr double kNever = -std::numeric_limits<double>::infinity();

/// In the place of a venue: the agent's home, and the destination of one who is on no trip.
inline constexpr int kHome = kNone;
inline constexpr int kNoTrip = -2;

/// No agent brings more to a sum over those who are here, so that none is beyond kGreatestSum.
inline constexpr double kGreatestSummand = 1e90;
inline constexpr double kGreatestSum = 1e100;

// clang-format off
inline constexpr std::array kColumns = std::to_array<ColumnKind>({
  // The stores come first, in the catalog's order. They start as their `start` fields say.
  {"levels",          Scope::kAgent,     Width::kPerAgentStore, Holds::kLevel,       0},
  {"stocks",          Scope::kHousehold, Width::kPerStock,      Holds::kLevel,       0},
  {"slopes",          Scope::kAgent,     Width::kPerAgentStore, Holds::kSlope,       0},
  {"stock_slopes",    Scope::kHousehold, Width::kPerStock,      Holds::kSlope,       0},
  {"since",           Scope::kAgent,     Width::kPerAgentStore, Holds::kSince,       0},
  {"stock_since",     Scope::kHousehold, Width::kPerStock,      Holds::kSince,       0},
  // The action as `doing` sees it: running, or finished in the step just ended.
  {"action",          Scope::kAgent,     Width::kOne,           Holds::kAction,      kNone},
  {"running",         Scope::kAgent,     Width::kOne,           Holds::kFlag,        0},
  // The drive served by the last action started, and whether it was then critical.
  {"drive",           Scope::kAgent,     Width::kOne,           Holds::kDrive,       kNone},
  {"urgent",          Scope::kAgent,     Width::kOne,           Holds::kFlag,        0},
  {"started_minutes", Scope::kAgent,     Width::kOne,           Holds::kPastMinutes, 0},
  // When the action's `minutes` run out.
  {"due_minutes",     Scope::kAgent,     Width::kOne,           Holds::kMinutes,     -kNever},
  // When the agent last paid a cost from a stock.
  {"paid_minutes",    Scope::kAgent,     Width::kOne,           Holds::kPastMinutes, kNever},
  {"ended_minutes",   Scope::kAgent,     Width::kPerAction,     Holds::kPastMinutes, kNever},
  // Only the living decide, and only their faults count. One who is neither is waiting.
  {"living",          Scope::kAgent,     Width::kOne,           Holds::kFlag,        1},
  {"gone",            Scope::kAgent,     Width::kOne,           Holds::kFlag,        0},
  // Whether the next step to end counts for the agent. It does for all who are living.
  {"counted",         Scope::kAgent,     Width::kOne,           Holds::kFlag,        1},
  // Each event's occurrences, newest first, and whether its `when` held at the last test.
  {"expiries",        Scope::kAgent,     Width::kPerStack,      Holds::kExpiry,      kNever},
  {"last_tests",      Scope::kAgent,     Width::kPerEvent,      Holds::kFlag,        0},
  {"shared_expiries", Scope::kHousehold, Width::kPerStack,      Holds::kExpiry,      kNever},
  {"shared_tests",    Scope::kHousehold, Width::kPerEvent,      Holds::kFlag,        0},
  // The host of the joint action that the agent is running.
  {"host",            Scope::kAgent,     Width::kIfJoint,       Holds::kAgent,       kNone},
  // Where the agent is, which on a trip is its origin; the place of the venue that it is inside;
  // and where it is going.
  {"spot",            Scope::kAgent,     Width::kIfTown,        Holds::kVenue,       kHome},
  {"inside",          Scope::kAgent,     Width::kIfTown,        Holds::kWorldPlace,  kNone},
  {"destination",     Scope::kAgent,     Width::kIfTown,        Holds::kVenue,       kNoTrip},
  // What it is going for or has just come for, with which score, and whether on an order.
  {"goal",            Scope::kAgent,     Width::kIfTown,        Holds::kAction,      kNone},
  {"goal_score",      Scope::kAgent,     Width::kIfTown,        Holds::kScore,       0},
  {"goal_ordered",    Scope::kAgent,     Width::kIfTown,        Holds::kFlag,        0},
  // The venue that it has in mind, and whether it is due to draw another.
  {"in_mind",         Scope::kAgent,     Width::kPerWorldPlace, Holds::kVenue,       kNone},
  {"due_draws",       Scope::kAgent,     Width::kPerWorldPlace, Holds::kFlag,        0},
  // `here_total`, `here_mean` and `world_mean`, as they were last taken.
  {"sums",            Scope::kAgent,     Width::kPerSum,        Holds::kSum,         0},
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
  /// The numbers under which the agent and its household draw. Draws read nothing else of them.
  kDrawNumberColumn,
  kHouseholdNumberColumn,
  kHouseholdSizeColumn,
  kTypeColumn,
  /// The flag "living" as a number, for expressions.
  kAliveColumn,
  kIdentityColumns,
};

/// Columns from here on are not stored. A worker has them for a block while it works on that.
inline constexpr int kFirstWorkColumn = 1 << 20;
/// The `x` of a sampled curve, or the amount of a shift.
inline constexpr int kArgumentColumn = kFirstWorkColumn;

/// The words that a block begins with. The last four follow from the state, and are kept up with
/// it.
enum FirstWord : std::uint8_t {
  kNoLanesWord,
  kAllLanesWord,
  /// Running something that a critical drive may interrupt.
  kYieldingWord,
  /// Running a joint action, and doing so as other than its host.
  kTogetherWord,
  kFollowingWord,
  /// Finished in the step just ended, and not yet idle.
  kLingeringWord,
  kFirstWords,
};

/// Kinds of width one come next, so that their places are known when compiling. This gives the
/// column or word of the kind `id`, or with kColumnKinds the first one after them all.
constexpr int single_place(int id, bool is_flag) {
  int place = is_flag ? int{kFirstWords} : int{kIdentityColumns};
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
  /// The first column of a kind or, for a flag, its first word. Slopes and `since` lie apart, and
  /// have the place of their levels here.
  int first(ColumnId kind) const { return firsts[kind.id]; }
  int width(ColumnId kind) const { return widths[kind.id]; }

  std::array<int, kColumnKinds> firsts{};
  std::array<int, kColumnKinds> widths{};
  /// The identity and the state lie before this. Then comes one column for each equation drive, in
  /// which an external one's level is put.
  int equations = 0;
  /// In a town, one more has the zone of the agent's home.
  int home_zone = kNone;
  /// Likewise for the words. Then comes one for each action, of those who are running it.
  int doing = 0;
  /// How many columns and words all this takes.
  int count = 0;
  int words = 0;
};

}  // namespace needsim::detail
