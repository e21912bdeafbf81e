#include "model/catalog.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string_view>
#include <utility>

#include "base/text.hpp"
#include "graph/range.hpp"
#include "needsim/errors.hpp"

namespace needsim::detail {
namespace {

// This list is closed: a built-in added later gives way to a model's own name.
constexpr std::string_view kReserved =
    " False None True and as assert async await break class continue def del elif else except"
    " finally for from global if import in is lambda nonlocal not or pass raise return try while"
    " with yield true false mood pi time hour day min max abs sqrt exp log sin cos floor clip"
    " between doing uniform normal random x idle decider world agent action metric parameter ";

void check_count(std::size_t count, int limit, const std::string& things) {
  if (std::cmp_greater(count, limit)) {
    throw ModelError("the model has " + std::to_string(count) + " " + things +
                     ", and the limit is " + std::to_string(limit) + "; remove or merge some");
  }
}

/// One namespace, which remembers what kind of thing took each name.
class Names {
 public:
  void add(const std::string& name, const std::string& kind) {
    check_name(name, kind);
    if (const auto [entry, added] = kinds_.try_emplace(name, kind); !added) {
      throw ModelError(kind + " " + quote(name) +
                       ": the name is used twice, as there is also the " + entry->second + " " +
                       quote(name) + "; rename one of them");
    }
  }

  template <class Item>
  void add_all(const std::vector<Item>& items, const std::string& kind) {
    for (const Item& item : items) add(item.name, kind);
  }

 private:
  std::unordered_map<std::string, std::string> kinds_;
};

template <class Item>
std::vector<std::string> names_of(const std::vector<Item>& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const Item& item : items) names.push_back(item.name);
  return names;
}

std::optional<int> find(const std::unordered_map<std::string, int>& indices,
                        const std::string& name) {
  const auto found = indices.find(name);
  return found == indices.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

void check_name(const std::string& name, const std::string& kind) {
  const auto digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  const auto allowed = [&](char letter) {
    return digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') ||
           (letter >= 'A' && letter <= 'Z') || static_cast<unsigned char>(letter) >= 0x80;
  };
  if (name.empty() || digit(name[0]) || !std::ranges::all_of(name, allowed)) {
    throw ModelError(kind + " " + quote(name) +
                     ": a name is letters, digits and underscores, and starts with no digit");
  }
  if (kReserved.find(" " + name + " ") != std::string_view::npos) {
    throw ModelError(kind + " " + quote(name) +
                     ": that name is reserved; choose another, such as " + quote(name + "_"));
  }
}

Catalog::Catalog(ModelSpec description) : spec(std::move(description)) {
  check_settings();
  check_names();
  list_levels();
  link_drive_types();
  list_actions();
  check_map();
  list_places();
  list_sites();
  sums = sums_in(spec);
  for (const auto& [name, curve] : spec.curves) curve_names.insert(name);
  list_events();
  place_columns();
  place_events();
}

void Catalog::list_actions() {
  for (int index = 0; const Action& action : spec.actions) {
    action_indices_[action.name] = index++;
    if (!action.until && !action.minutes) {
      throw field_error(action.name,
                        "an action needs `until`, `minutes` or both, or it never ends");
    }
    if (action.participants < 1 || action.participants > kMaxParticipants) {
      throw field_error(action.name + ".participants", "must lie in 1.." +
                                                           std::to_string(kMaxParticipants) +
                                                           ", the agent itself included, but is " +
                                                           std::to_string(action.participants));
    }
  }
}

void Catalog::list_events() {
  for (const Event& event : spec.events) {
    if (event.stacks < 1 || event.stacks > kMaxStacks) {
      throw field_error(event.name + ".stacks", "must lie in 1.." + std::to_string(kMaxStacks) +
                                                    ", but is " + std::to_string(event.stacks));
    }
    event_indices_[event.name] = static_cast<int>(events.size());
    events.push_back(
        {event.scope == EventScope::kAgent ? Scope::kAgent : Scope::kHousehold, event.stacks});
  }
}

void Catalog::place_events() {
  // The next free places, by Scope.
  std::array<EventPlace, 2> next = {{
      {Scope::kAgent, 0, columns.first("expiries"), columns.first("last_tests")},
      {Scope::kHousehold, 0, columns.first("shared_expiries"), columns.first("shared_tests")},
  }};
  for (EventPlace& event : events) {
    EventPlace& free = next.at(static_cast<int>(event.scope));
    event.first_expiry = std::exchange(free.first_expiry, free.first_expiry + event.stacks);
    event.last_test_word = free.last_test_word++;
  }
}

int Catalog::width_of(const ColumnKind& kind) const {
  switch (kind.width) {
    case Width::kOne:
      return 1;
    case Width::kPerAgentStore:
      return first_stock;
    case Width::kPerStock:
      return store_count() - first_stock;
    case Width::kPerAction:
      return action_count();
    case Width::kIfJoint:
      return std::ranges::any_of(spec.actions,
                                 [](const Action& action) { return action.participants > 1; })
                 ? 1
                 : 0;
    case Width::kIfTown:
      return has_town() ? 1 : 0;
    case Width::kPerWorldPlace:
      return world_place_count();
    case Width::kPerSum:
      return static_cast<int>(sums.size());
    case Width::kPerEvent:
      return static_cast<int>(std::ranges::count(events, kind.scope, &EventPlace::scope));
    case Width::kPerStack:
      return std::accumulate(events.begin(), events.end(), 0,
                             [&](int sum, const EventPlace& event) {
                               return sum + (event.scope == kind.scope ? event.stacks : 0);
                             });
  }
  return 0;
}

void Catalog::place_columns() {
  columns.count = single_place(kColumnKinds, false);
  columns.words = single_place(kColumnKinds, true);
  for (int id = 0; id < kColumnKinds; ++id) {
    const ColumnKind& kind = kColumns.at(id);
    const int width = columns.widths.at(id) = width_of(kind);
    if (kind.only_in_mid_step()) {
      columns.firsts.at(id) = store_column(kind.scope == Scope::kAgent ? 0 : first_stock);
      continue;
    }
    int& next = kind.is_flag() ? columns.words : columns.count;
    columns.firsts.at(id) = kind.width == Width::kOne ? single_place(id, kind.is_flag())
                                                      : std::exchange(next, next + width);
  }
  columns.equations = std::exchange(columns.count, columns.count + equation_count());
  if (has_town()) columns.home_zone = columns.count++;
  columns.doing = std::exchange(columns.words, columns.words + action_count());
}

void Catalog::check_settings() {
  const std::size_t drives = spec.needs.size() + spec.drive_types.size();
  if (drives == 0) throw ModelError("the model has no drives; add a Need or a DriveType");
  check_count(drives + spec.attributes.size() + spec.stocks.size(), kMaxLevels,
              "levels (needs, drive types, attributes and stocks)");
  check_count(spec.actions.size(), kMaxActions, "actions");
  check_count(spec.events.size(), kMaxEvents, "events");
  check_count(spec.places.size(), kMaxPlaces, "places");
  check_count(spec.map.size(), kMaxMeasures, "measures in its map");
  check_count(spec.agent_types.size(), kMaxAgentTypes, "agent types");
  if (spec.decider.plan_depth < 1 || spec.decider.plan_depth > kMaxPlanDepth) {
    throw field_error("decider.plan_depth",
                      "must lie in 1.." + std::to_string(kMaxPlanDepth) + ", but is " +
                          std::to_string(spec.decider.plan_depth) + "; 1 turns planning off");
  }
  steps_per_day = std::round(1440 / spec.step_minutes);
  if (!(steps_per_day >= 1 && steps_per_day <= 1e9 &&
        std::abs((steps_per_day * spec.step_minutes) - 1440) <= 1440 * kSlack)) {
    throw field_error("step_minutes", "must be above 0 and divide a day of 1440 minutes, but is " +
                                          show(spec.step_minutes) + "; try 0.5, 1, 5, 10 or 15");
  }
  if (!(spec.start_hour >= 0 && spec.start_hour < 24)) {
    throw field_error("start_hour",
                      "must be 0 or more and below 24, but is " + show(spec.start_hour));
  }
}

void Catalog::check_names() const {
  Names shared;
  shared.add_all(spec.needs, "need");
  shared.add_all(spec.drive_types, "drive type");
  shared.add_all(spec.attributes, "attribute");
  shared.add_all(spec.stocks, "stock");
  for (const auto& [name, expression] : spec.parameters) shared.add(name, "parameter");
  for (const auto& [name, expression] : spec.curves) shared.add(name, "curve");
  Names().add_all(spec.places, "place");
  for (const Place& place : spec.places) {
    Names own;
    own.add_all(spec.map, "map's measure");
    for (const auto& parameter : place.parameters) own.add(parameter.first, "place's parameter");
  }
  Names().add_all(spec.map, "map's measure");
  Names doings;
  doings.add_all(spec.actions, "action");
  doings.add_all(spec.events, "event");
  Names().add_all(spec.agent_types, "agent type");
}

void Catalog::list_levels() {
  const auto add = [&](Level level, bool is_stored) {
    if (!std::isfinite(level.priority))
      throw field_error(level.name + ".priority", "must be finite");
    const auto index = static_cast<int>(levels.size());
    if (is_stored) {
      level.store = store_count();
      stores.push_back(index);
    }
    level_indices_[level.name] = index;
    levels.push_back(std::move(level));
  };
  using enum Level::Kind;
  for (const Need& need : spec.needs) add({.name = need.name, .priority = need.priority}, true);
  for (const DriveType& drive : spec.drive_types) {
    add({.name = drive.name, .kind = kDriveType, .max = 100, .priority = drive.priority},
        !drive.sync && !drive.equation);
  }
  drive_count = static_cast<int>(levels.size());
  for (const Attribute& attribute : spec.attributes) {
    if (!(attribute.max > attribute.min && std::isfinite(attribute.max - attribute.min))) {
      throw field_error(attribute.name + ".max", "must be finite and above " + attribute.name +
                                                     ".min, but they are " + show(attribute.max) +
                                                     " and " + show(attribute.min));
    }
    add({attribute.name, kAttribute, attribute.min, attribute.max}, true);
  }
  first_stock = store_count();
  for (const Stock& stock : spec.stocks) add({stock.name, kStock, 0, kLargest}, true);
}

void Catalog::link_drive_types() {
  for (int declared = 0; std::cmp_less(declared, spec.drive_types.size()); ++declared) {
    const DriveType& drive = spec.drive_types[declared];
    const int index = level_indices_.at(drive.name);
    Level& level = levels[index];
    if (drive.direction != Direction::kSame && !drive.sync) {
      throw field_error(drive.name + ".direction",
                        "only a synced drive has one; give " + drive.name + ".sync, or remove it");
    }
    if (drive.equation) {
      if (drive.sync || drive.rate || drive.start) {
        const char* field = drive.sync ? "sync" : drive.rate ? "rate" : "start";
        throw field_error(drive.name + "." + field,
                          std::string("an equation drive takes no ") + field +
                              ", as its equation gives its level; remove one of them");
      }
      const bool external =
          dynamic_cast<const ExpressionEquation*>(drive.equation.get()) == nullptr &&
          dynamic_cast<const TracedEquation*>(drive.equation.get()) == nullptr;
      level.equation = equation_count();
      equations.push_back({index, declared, external, drive.equation->numeric_fields()});
      has_external = has_external || external;
    } else if (drive.sync) {
      const auto attribute = find_level(*drive.sync);
      if (!attribute || levels[*attribute].kind != Level::Kind::kAttribute) {
        throw field_error(drive.name + ".sync",
                          quote(*drive.sync) + " is not an attribute" +
                              suggest(*drive.sync, names_of(spec.attributes)));
      }
      if (drive.start) {
        throw field_error(drive.name + ".start",
                          "a synced drive takes no start; set " + *drive.sync + ".start instead");
      }
      const Level& holder = levels[*attribute];
      level.synced = true;
      level.store = holder.store;
      level.scale = (holder.max - holder.min) / (drive.direction == Direction::kSame ? 100 : -100);
    }
  }
}

const TracedEquation* Catalog::traced(int drive) const {
  const int equation = levels[drive].equation;
  if (equation == kNone) return nullptr;
  return dynamic_cast<const TracedEquation*>(drive_type(equations[equation]).equation.get());
}

std::optional<int> Catalog::find_level(const std::string& name) const {
  return find(level_indices_, name);
}

std::optional<int> Catalog::find_action(const std::string& name) const {
  return find(action_indices_, name);
}

std::optional<int> Catalog::find_event(const std::string& name) const {
  return find(event_indices_, name);
}

int Catalog::level_index(const std::string& name, const std::string& place) const {
  if (const auto level = find_level(name)) return *level;
  if (name == "mood") {
    throw field_error(place,
                      "mood is no level, but follows from the drives; change one of those, or "
                      "give an event its own `mood` and `hours`");
  }
  throw unknown_error(place, "unknown level " + quote(name) + suggest(name, level_names()));
}

int Catalog::type_index(const std::optional<std::string>& name, const std::string& place) const {
  if (!name) return 0;
  const auto found = std::ranges::find(spec.agent_types, *name, &AgentType::name);
  if (found == spec.agent_types.end()) {
    throw unknown_error(
        place, "unknown agent type " + quote(*name) + suggest(*name, names_of(spec.agent_types)));
  }
  return static_cast<int>(found - spec.agent_types.begin()) + 1;
}

std::optional<std::string> Catalog::type_name(int type) const {
  return type == 0 ? std::nullopt : std::optional(spec.agent_types[type - 1].name);
}

std::vector<int> Catalog::all_types() const {
  std::vector<int> types(type_count());
  std::iota(types.begin(), types.end(), 0);
  return types;
}

std::vector<std::string> Catalog::level_names() const { return names_of(levels); }

std::vector<std::string> Catalog::action_names() const { return names_of(spec.actions); }

std::vector<std::string> Catalog::event_names() const { return names_of(spec.events); }

}  // namespace needsim::detail
