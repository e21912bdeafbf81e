#include "model/fields.hpp"

#include <algorithm>
#include <unordered_set>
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

/// What a household's event does to an agent's own level is that agent's affair.
FieldKind entry_kind(FieldKind of_table, const Level& level) {
  if (!level.is_stock()) of_table.marks &= ~unsigned{FieldKind::kOfHousehold};
  return of_table;
}

void erase_parts(FieldsByPath& fields, const Field& field) {
  for (const std::string& part : field.parts) {
    erase_parts(fields, fields.at(part));
    fields.erase(part);
  }
}

}  // namespace

Fields::Fields(const Catalog& catalog, const std::vector<Override>& overrides,
               Households households)
    : catalog_(catalog),
      households_(households),
      by_type_(catalog.type_count(), std::make_shared<FieldsByPath>()) {
  declare(catalog.spec, "", kNone);
  for (const EquationDrive& equation : catalog.equations) declare_within(equation);
  for (const Action& action : catalog.spec.actions) {
    auto& lists = action_entries_.emplace_back();
    for (const Timing timing : kTimings) {
      lists.at(timing) = &entries(path_of(action.name, kTimingFields.at(timing)));
    }
  }
  apply_all(overrides);
  households_ = {};
  shared_ = {};
}

template <class Item>
void Fields::declare(const Item& item, const std::string& prefix, int level) {
  FieldsByPath& fields = *by_type_[0];
  for_each_field(item, [&]<class Value>(const Value& value, const char* name, FieldKind kind) {
    const std::string path = prefix + name;
    kind.level = level;
    if constexpr (std::is_same_v<Item, Event>) {
      if (item.scope == EventScope::kHousehold) kind.marks |= FieldKind::kOfHousehold;
    }
    if constexpr (std::is_convertible_v<Value, std::optional<Expr>>) {
      const std::optional<Expr>& given = value;
      if (given || !kind.is(FieldKind::kOnlyIfGiven)) install(fields, path, kind, given);
    } else if constexpr (std::is_same_v<Value, Table> && std::is_same_v<Item, ModelSpec>) {
      for (const auto& [key, expression] : value) install(fields, key, kind, expression);
    } else if constexpr (std::is_same_v<Value, Table>) {
      declare_table(value, path, kind);
    } else if constexpr (std::is_same_v<Value, std::vector<AgentType>>) {
      return;
    } else if constexpr (std::ranges::range<Value>) {
      for (const auto& each : value) {
        declare(completed(each), each.name + ".", catalog_.find_level(each.name).value_or(kNone));
      }
    } else if constexpr (std::is_same_v<Item, ModelSpec>) {
      declare(value, path + ".", kNone);
    } else {
      install(fields, path, kind, std::nullopt);
      if constexpr (std::is_same_v<Value, decltype(DriveType::equation)>) {
        const auto* equation = dynamic_cast<const ExpressionEquation*>(value.get());
        if (equation != nullptr) declare(*equation, path + ".", level);
      }
    }
  });
}

void Fields::declare_within(const EquationDrive& equation) {
  const TracedEquation* traced = catalog_.traced(equation.drive);
  for (const auto& [name, number] : equation.fields) {
    const bool is_fixed = traced != nullptr && std::ranges::count(traced->fixed, name) > 0;
    const FieldKind kind{is_fixed ? FieldKind::Role::kFixed : FieldKind::Role::kTrait,
                         FieldKind::Rule::kAny, FieldKind::kMayBeInfinite};
    install(*by_type_[0], path_within(equation, name), kind, number);
  }
  if (traced == nullptr) return;
  for (const auto& [name, curve] : traced->curves) {
    install(*by_type_[0], path_within(equation, "curves." + name), {FieldKind::Role::kCurve},
            curve);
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
      const Field& field = fields->at(path);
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
    if (!declare_entry(*by_type_[0], path, catalog_.level_index(name, entry))) {
      throw field_error(entry, "is given twice; keep one");
    }
    install(*by_type_[0], entry, by_type_[0]->at(entry).kind, amount);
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
  fields.try_emplace(path, Field{entry_kind(kind, named)});
  if (std::ranges::find(levels, level) != levels.end()) return false;
  levels.push_back(level);
  return true;
}

void Fields::install(FieldsByPath& fields, const std::string& path, FieldKind kind,
                     const std::optional<Expr>& expression, int source) {
  using enum FieldKind::Role;
  Field& field = fields[path];
  erase_parts(fields, field);
  field = {.kind = kind, .expression = expression, .expression_source = source};
  if (!expression) return;
  std::vector<Expr> unvisited = {*expression};
  std::unordered_set<const Expr::Node*> seen;
  while (!unvisited.empty()) {
    const Expr next = unvisited.back();
    unvisited.pop_back();
    if (!seen.insert(next.identity()).second) continue;
    const bool is_part = next->kind == Expr::Kind::kPart;
    unvisited.insert(unvisited.end(), next->arguments.begin() + (is_part ? 1 : 0),
                     next->arguments.end());
    if (!is_part) continue;
    const std::string inner = path + "." + next->text;
    if (fields.contains(inner)) {
      throw field_error(inner, "two fields have this path; give a part another name");
    }
    const auto role = next->arguments.size() > 1 ? kCurve
                      : kind.role == kCurve      ? kTrait
                                                 : kind.role;
    const unsigned inherited = kind.marks & (FieldKind::kOfEquation | FieldKind::kOfHousehold |
                                             (role == kLive ? FieldKind::kDrawsAnew : 0));
    install(fields, inner, {role, FieldKind::Rule::kAny, inherited, kind.level}, next->arguments[0],
            source);
    field.parts.push_back(inner);
  }
}

std::vector<Promised> Fields::promised(int action) const {
  std::vector<Promised> changes;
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
  const auto found = of_type(0).find(owner + "." + location.names[0]);
  return found != of_type(0).end() && found->second.kind.is(FieldKind::kOfHousehold);
}

bool Fields::has_life() const {
  return std::ranges::any_of(by_type_, [](const auto& fields) {
    const auto differs = [&](FieldName name, bool usual) {
      const Field& field = fields->at(path_of(&ModelSpec::life, name));
      return field.has_arrays() || !field.expression ||
             (*field.expression)->kind != Expr::Kind::kNumber ||
             ((*field.expression)->number != 0) != usual;
    };
    return differs(&Life::begins, true) || differs(&Life::ends, false);
  });
}

std::vector<std::string> paths_of(const FieldsByPath& fields) {
  std::vector<std::string> paths;
  paths.reserve(fields.size());
  for (const auto& [path, field] : fields) paths.push_back(path);
  return paths;
}

}  // namespace needsim::detail
