#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "needsim/model.hpp"
#include "needsim/state.hpp"

namespace needsim::detail {

/// What a field is, whatever its value.
struct FieldKind {
  /// What it may read.
  enum class Role : std::uint8_t { kFixed, kTrait, kCurve, kLive, kParameter };
  /// What its value must be. kInRange binds only a plain number.
  enum class Rule : std::uint8_t { kAny, kNonNegative, kPositive, kWhole, kInRange };
  enum Mark : std::uint16_t {
    kMayBeInfinite = 1U << 0U,
    /// A computed value is clamped to its level's range.
    kClamped = 1U << 1U,
    /// Its `>=` and `<=` allow kSlack.
    kWithSlack = 1U << 2U,
    /// Without a value it has no path, so that no override can give it one.
    kOnlyIfGiven = 1U << 3U,
    /// For a table: no entry may name a stock.
    kNoStocks = 1U << 4U,
    kMoodWeight = 1U << 5U,
    /// It may read only what an equation may.
    kOfEquation = 1U << 6U,
    /// It has one value a household, and may read only what is equal across that.
    kOfHousehold = 1U << 7U,
    /// Only whether it is 0 counts.
    kCondition = 1U << 8U,
    /// It is read when something happens, so a `uniform` or `normal` written in it is fresh.
    kDrawsAnew = 1U << 9U,
    /// Its parts, such as `mood.min`, would have the names of metrics.
    kNoTimeOfDay = 1U << 10U,
    /// It has one value a world or a venue, and may read only what is equal across the world.
    kOfWorld = 1U << 11U,
    /// Besides that, it may read its venue's parameters or else, if it is the pull, the trip there.
    kOfVenue = 1U << 12U,
    kPull = 1U << 13U,
  };

  bool is(Mark mark) const { return (marks & mark) != 0; }

  Role role = Role::kLive;
  Rule rule = Rule::kAny;
  unsigned marks = 0;
  /// The level that it is a field of, if any.
  int level = kNone;
  /// Likewise its place among the world places.
  int world_place = kNone;
};

/// The one table of fields, which calls `field(member, name, kind)` for each. Paths, overrides and
/// model files all follow from it.
template <class Row>
constexpr void field_table(const Row& field) {
  using enum FieldKind::Role;
  using enum FieldKind::Rule;
  using enum FieldKind::Mark;
  field(&Drive::weight, "weight", {kLive, kNonNegative, kMoodWeight});
  field(&Drive::mood_curve, "mood_curve", {kCurve});
  field(&Drive::utility, "utility", {kCurve});
  field(&Drive::critical, "critical", {kTrait, kInRange});
  field(&Drive::priority, "priority", {kFixed});
  field(&Drive::continue_modifier, "continue_modifier", {kTrait, kNonNegative});

  field(&Need::decay, "decay", {kLive});
  field(&Need::start, "start", {kTrait, kInRange, kClamped});

  field(&DriveType::rate, "rate", {kLive, kAny, kOnlyIfGiven});
  field(&DriveType::start, "start", {kTrait, kInRange, kClamped | kOnlyIfGiven});
  field(&DriveType::sync, "sync", {kFixed});
  field(&DriveType::direction, "direction", {kFixed});
  field(&DriveType::equation, "equation", {kFixed});

  field(&ExpressionEquation::raw, "raw", {kLive, kAny, kOfEquation});
  field(&ExpressionEquation::min, "min", {kLive, kAny, kOfEquation});
  field(&ExpressionEquation::max, "max", {kLive, kAny, kOfEquation});

  field(&Attribute::min, "min", {kFixed});
  field(&Attribute::max, "max", {kFixed});
  field(&Attribute::rate, "rate", {kLive});
  field(&Attribute::start, "start", {kTrait, kInRange, kClamped});

  field(&Stock::capacity, "capacity", {kTrait, kNonNegative, kOfHousehold | kMayBeInfinite});
  field(&Stock::rate, "rate", {kLive, kAny, kOfHousehold});
  field(&Stock::start, "start", {kTrait, kInRange, kOfHousehold | kClamped});

  field(&Place::scope, "scope", {kFixed});
  field(&Place::parameters, "parameters", {kTrait, kAny, kOfWorld});
  field(&Place::size, "size", {kTrait, kNonNegative, kOfWorld | kOfVenue});
  field(&Place::seats, "seats", {kTrait, kWhole, kOfHousehold});
  field(&Place::pull, "pull", {kTrait, kNonNegative, kOfWorld | kOfVenue | kPull});
  field(&Place::open, "open", {kLive, kAny, kOfWorld | kOfVenue | kCondition});
  field(&Place::keep, "keep", {kLive});
  field(&Place::approach, "approach", {kTrait});

  field(&Action::rates, "rates", {kLive, kAny, kNoStocks});
  field(&Action::on_start, "on_start", {kLive, kAny, kDrawsAnew});
  field(&Action::on_finish, "on_finish", {kLive, kAny, kDrawsAnew});
  field(&Action::on_interrupt, "on_interrupt", {kLive, kAny, kDrawsAnew});
  field(&Action::when, "when", {kLive, kAny, kCondition});
  field(&Action::forced, "forced", {kLive, kAny, kCondition});
  field(&Action::until, "until", {kLive, kAny, kCondition | kWithSlack});
  field(&Action::minutes, "minutes", {kLive, kPositive, kDrawsAnew});
  field(&Action::preference, "preference", {kLive});
  field(&Action::place, "place", {kFixed});
  field(&Action::participants, "participants", {kFixed});
  field(&Action::travel, "travel", {kFixed});
  field(&Action::cooldown_minutes, "cooldown_minutes", {kTrait, kNonNegative, kMayBeInfinite});
  field(&Action::interruptible, "interruptible", {kTrait});

  field(&Event::when, "when", {kLive, kAny, kCondition | kWithSlack});
  field(&Event::changes, "changes", {kLive, kAny, kDrawsAnew});
  field(&Event::scope, "scope", {kFixed});
  field(&Event::hours, "hours", {kTrait, kNonNegative, kMayBeInfinite});
  field(&Event::stacks, "stacks", {kFixed});
  field(&Event::mood, "mood", {kTrait});
  field(&Event::stack_multiplier, "stack_multiplier", {kTrait});
  field(&Event::per_hour, "per_hour", {kLive, kNonNegative});

  field(&Life::begins, "begins", {kLive, kAny, kCondition | kWithSlack});
  field(&Life::ends, "ends", {kLive, kAny, kCondition | kWithSlack});

  field(&AgentType::overrides, "overrides", {kFixed});

  field(&Decider::threshold, "threshold", {kTrait});
  field(&Decider::scoring, "scoring", {kFixed});
  field(&Decider::temperature, "temperature", {kTrait, kNonNegative});
  field(&Decider::plan_depth, "plan_depth", {kFixed});

  field(&ModelSpec::step_minutes, "step_minutes", {kFixed});
  field(&ModelSpec::start_hour, "start_hour", {kFixed});
  field(&ModelSpec::mood, "mood", {kLive, kAny, kNoTimeOfDay});
  field(&ModelSpec::map, "map", {kFixed});
  field(&ModelSpec::parameters, "parameters", {kParameter, kAny, kMayBeInfinite});
  field(&ModelSpec::curves, "curves", {kCurve});
  field(&ModelSpec::decider, "decider", {kFixed});
  field(&ModelSpec::life, "life", {kFixed});
  field(&ModelSpec::needs, "needs", {kFixed});
  field(&ModelSpec::drive_types, "drive_types", {kFixed});
  field(&ModelSpec::attributes, "attributes", {kFixed});
  field(&ModelSpec::stocks, "stocks", {kFixed});
  field(&ModelSpec::places, "places", {kFixed});
  field(&ModelSpec::actions, "actions", {kFixed});
  field(&ModelSpec::events, "events", {kFixed});
  field(&ModelSpec::agent_types, "agent_types", {kFixed});
}

/// Calls `visit(value, name, kind)` for each field of `item`, in the table's order.
template <class Item, class Visit>
void for_each_field(Item& item, const Visit& visit) {
  field_table([&]<class Value, class Owner>(Value Owner::* member, const char* name,
                                            const FieldKind& kind) {
    if constexpr (std::is_base_of_v<Owner, Item>) visit(item.*member, name, kind);
  });
}

/// The name of a field, from its member. A member that has no row does not compile.
struct FieldName {
  template <class Value, class Owner>
  consteval FieldName(Value Owner::* wanted) {  // NOLINT(google-explicit-constructor)
    field_table([&](auto member, const char* name, const FieldKind& /*kind*/) {
      if constexpr (std::is_same_v<decltype(member), Value Owner::*>) {
        if (member == wanted) text = name;
      }
    });
    if (text == nullptr) throw std::logic_error("this member has no row in the table of fields");
  }

  const char* text = nullptr;
};

/// Such as "eat.until".
inline std::string path_of(const std::string& owner, FieldName field) {
  return owner + "." + field.text;
}

/// Such as "decider.threshold".
inline std::string path_of(FieldName owner, FieldName field) { return path_of(owner.text, field); }

}  // namespace needsim::detail
