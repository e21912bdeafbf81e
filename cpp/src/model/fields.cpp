#include "model/fields.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "needsim/errors.hpp"

namespace needsim::detail {
namespace {

/// A declaration with the values that stand for the fields that it leaves out.
template <class Item>
const Item& completed(const Item& item) {
  return item;  // NOLINT(bugprone-return-const-ref-from-parameter): it is the catalog's.
}

DriveType completed(DriveType drive) {
  if (!drive.equation) drive.rate = drive.rate.value_or(0);
  if (!drive.equation && !drive.sync) drive.start = drive.start.value_or(0);
  return drive;
}

Attribute completed(Attribute attribute) {
  attribute.start = attribute.start.value_or(attribute.min);
  return attribute;
}

Place completed(Place place) {
  const bool has_venues = place.scope == PlaceScope::kWorld;
  place.seats = place.seats.value_or(has_venues ? std::numeric_limits<double>::infinity() : 1);
  return place;
}

/// The table has each field of a place as it is for the scope that uses it.
FieldKind kind_in_place(FieldKind kind, std::string_view field, int world_place) {
  using enum FieldKind::Mark;
  kind.world_place = world_place;
  if (field == FieldName(&Place::seats).text) {
    if (world_place != kNone) kind.marks = kOfWorld | kOfVenue | kMayBeInfinite;
    return kind;
  }
  const bool is_for_households = field == FieldName(&Place::approach).text;
  return is_for_households == (world_place == kNone) ? kind : FieldKind{FieldKind::Role::kFixed};
}

/// What a household's event does to an agent's own level is that agent's affair.
FieldKind entry_kind(FieldKind of_table, const Level& level) {
  if (!level.is_stock()) of_table.marks &= ~unsigned{FieldKind::kOfHousehold};
  return of_table;
}

}  // namespace

Fields::Fields(const Catalog& catalog, const std::vector<Override>& overrides,
               Households households)
    : catalog_(catalog),
      households_(households),
      by_type_(catalog.type_count()),
      promised_stores_(catalog.action_count()) {
  std::fill(by_type_.begin() + 1, by_type_.end(), FieldsByPath(by_type_.data()));
  declare(catalog.spec, "", kNone);
  for (const EquationDrive& equation : catalog.equations) declare_within(equation);
  for (int place = 0; place < catalog.world_place_count(); ++place) declare_parameters(place);
  check_distances();
  for (const Action& action : catalog.spec.actions) {
    auto& lists = action_entries_.emplace_back();
    for (const Timing timing : kTimings) {
      lists.at(timing) = &entries(path_of(action.name, kTimingFields.at(timing)));
    }
  }
  apply_all(overrides);
  for (int action = 0; action < catalog.action_count(); ++action) {
    for (const Promised each : promised(action))
      promised_stores_[action].set(catalog.levels[each.level].store);
  }
  households_ = {};
}

template <class Item>
void Fields::declare(const Item& item, const std::string& prefix, int level) {
  FieldsByPath& fields = by_type_[0];
  for_each_field(item, [&]<class Value>(const Value& value, const char* name, FieldKind kind) {
    const std::string path = prefix + name;
    kind.level = level;
    if constexpr (std::is_same_v<Item, Event>) {
      if (item.scope == EventScope::kHousehold) kind.marks |= FieldKind::kOfHousehold;
    }
    if constexpr (std::is_same_v<Item, Place>) {
      kind = kind_in_place(kind, name, catalog_.find_world_place(item.name).value_or(kNone));
    }
    if constexpr (std::is_same_v<Item, Action>) {
      // A trip may be of no length.
      if (item.travel && kind.rule == FieldKind::Rule::kPositive)
        kind.rule = FieldKind::Rule::kNonNegative;
      if (item.travel && path == path_of(item.name, &Action::forced))
        kind.role = FieldKind::Role::kFixed;
    }
    if constexpr (std::is_convertible_v<Value, std::optional<Expr>>) {
      const std::optional<Expr>& given = value;
      if (given || !kind.is(FieldKind::kOnlyIfGiven)) fields.install(path, kind, given);
    } else if constexpr (std::is_same_v<Value, Table> && std::is_same_v<Item, ModelSpec>) {
      for (const auto& [key, expression] : value) fields.install(key, kind, expression);
    } else if constexpr (std::is_same_v<Value, std::vector<AgentType>> ||
                         (std::is_same_v<Value, Table> && std::is_same_v<Item, Place>)) {
      return;
    } else if constexpr (std::is_same_v<Value, Table>) {
      declare_table(value, path, kind);
    } else if constexpr (std::is_same_v<Value, std::vector<MapMeasure>>) {
      for (const auto& [key, usual] : value) fields.install(path + "." + key, kind, usual);
    } else if constexpr (std::ranges::range<Value>) {
      for (const auto& each : value) {
        declare(completed(each), each.name + ".", catalog_.find_level(each.name).value_or(kNone));
      }
    } else if constexpr (std::is_same_v<Item, ModelSpec>) {
      declare(value, path + ".", kNone);
    } else {
      fields.install(path, kind, std::nullopt);
      if constexpr (std::is_same_v<Value, decltype(DriveType::equation)>) {
        const auto* equation = dynamic_cast<const ExpressionEquation*>(value.get());
        if (equation != nullptr) declare(*equation, path + ".", level);
      }
    }
  });
}

void Fields::declare_parameters(int world_place) {
  const Place& place = catalog_.world_place(world_place);
  const FieldKind kind{
      .role = FieldKind::Role::kTrait, .marks = FieldKind::kOfWorld, .world_place = world_place};
  for (const auto& [name, value] : place.parameters) {
    const std::string path = place.name + "." + name;
    if (by_type_[0].contains(path)) {
      throw field_error(path,
                        "is a parameter of the place, but also a field of something else "
                        "called " +
                            quote(place.name) + "; rename one of them");
    }
    by_type_[0].install(path, kind, value);
  }
}

void Fields::check_distances() const {
  std::vector<std::string> heads = {"trip", kHomeName};
  for (const Place& place : catalog_.spec.places) heads.push_back(place.name);
  for (const MapMeasure& measure : catalog_.spec.map) {
    for (const std::string& head : heads) {
      if (!by_type_[0].contains(head + "." + measure.name)) continue;
      throw field_error(head + "." + measure.name,
                        "is a distance on the map, but also a field of something else called " +
                            quote(head) + "; rename that, or the map's measure");
    }
  }
}

void Fields::declare_within(const EquationDrive& equation) {
  const TracedEquation* traced = catalog_.traced(equation.drive);
  for (const auto& [name, number] : equation.fields) {
    const bool is_fixed = traced != nullptr && std::ranges::count(traced->fixed, name) > 0;
    const FieldKind kind{is_fixed ? FieldKind::Role::kFixed : FieldKind::Role::kTrait,
                         FieldKind::Rule::kAny, FieldKind::kMayBeInfinite};
    by_type_[0].install(path_within(equation, name), kind, number);
  }
  if (traced == nullptr) return;
  for (const auto& [name, curve] : traced->curves) {
    by_type_[0].install(path_within(equation, "curves." + name), {FieldKind::Role::kCurve}, curve);
  }
}

std::string Fields::path_within(const EquationDrive& equation, const std::string& name) const {
  return path_of(catalog_.levels[equation.drive].name, &DriveType::equation) + "." + name;
}

std::vector<std::pair<std::string, std::string>> Fields::overridden_in(
    const EquationDrive& equation) const {
  std::vector<std::pair<std::string, std::string>> overridden;
  for (const auto& declared : equation.fields) {
    const std::string path = path_within(equation, declared.first);
    const auto differs = [&](const auto& fields) {
      const Field& field = fields.at(path);
      return field.has_arrays() || !field.expression ||
             (*field.expression)->kind != Expr::Kind::kNumber ||
             (*field.expression)->number != declared.second;
    };
    if (std::ranges::any_of(by_type_, differs)) overridden.emplace_back(declared.first, path);
  }
  return overridden;
}

void Fields::declare_table(const Table& table, const std::string& path, const FieldKind& kind) {
  tables_[path].kind = kind;
  for (const auto& [name, amount] : table) {
    const std::string entry = path + "." + name;
    if (!declare_entry(by_type_[0], path, catalog_.level_index(name, entry))) {
      throw field_error(entry, "is given twice; keep one");
    }
    by_type_[0].install(entry, by_type_[0].at(entry).kind, amount);
  }
}

bool Fields::declare_entry(FieldsByPath& fields, const std::string& table, int level) {
  auto& [kind, levels] = tables_.at(table);
  const Level& named = catalog_.levels[level];
  const std::string path = table + "." + named.name;
  if (named.equation != kNone) {
    throw field_error(
        path, quote(named.name) +
                  " is an equation drive, which is read-only; change what its equation reads");
  }
  if (kind.is(FieldKind::kNoStocks) && named.is_stock()) {
    throw field_error(path, "an action's rates cannot name a stock; use on_start or on_finish");
  }
  if (!fields.contains(path)) fields.install(path, entry_kind(kind, named), std::nullopt);
  if (std::ranges::find(levels, level) != levels.end()) return false;
  levels.push_back(level);
  return true;
}

std::vector<const std::string*> Fields::all_paths() const {
  std::vector<const std::string*> paths;
  for (const auto& [path, field] : of_type(0).own()) paths.push_back(&path);
  const auto common = std::ssize(paths);
  for (const auto& [path, types] : overriding_) {
    if (!of_type(0).contains(path)) paths.push_back(&path);
  }
  const auto is_before = [](const std::string* a, const std::string* b) { return *a < *b; };
  std::sort(paths.begin() + common, paths.end(), is_before);
  std::inplace_merge(paths.begin(), paths.begin() + common, paths.end(), is_before);
  return paths;
}

std::vector<Promised> Fields::promised(int action) const {
  std::vector<Promised> changes;
  if (catalog_.is_travel(action)) return changes;
  for (const Timing timing : kPromisedTimings) {
    for (const int level : entries(action, timing)) changes.push_back({timing, level});
  }
  return changes;
}

std::string Fields::entry_path(int action, Timing timing, int level) const {
  return path_of(catalog_.action_name(action), kTimingFields.at(timing)) + "." +
         catalog_.levels[level].name;
}

bool Fields::is_of_household(const Location& location) const {
  if (location.entry_level != kNone) {
    return entry_kind(tables_.at(location.table).kind, catalog_.levels[location.entry_level])
        .is(FieldKind::kOfHousehold);
  }
  if (location.item == kNone || location.names.empty()) return false;
  const std::string owner = location.path.substr(0, location.path.find('.'));
  const Field* field = of_type(0).find(owner + "." + location.names[0]);
  return field != nullptr && field->kind.is(FieldKind::kOfHousehold);
}

bool Fields::has_life() const {
  return std::ranges::any_of(by_type_, [](const auto& fields) {
    const auto differs = [&](FieldName name, bool usual) {
      const Field& field = fields.at(path_of(&ModelSpec::life, name));
      return field.has_arrays() || !field.expression ||
             (*field.expression)->kind != Expr::Kind::kNumber ||
             ((*field.expression)->number != 0) != usual;
    };
    return differs(&Life::begins, true) || differs(&Life::ends, false);
  });
}

}  // namespace needsim::detail
