#include "format/model_json.hpp"

#include <algorithm>
#include <climits>
#include <type_traits>

#include "base/text.hpp"
#include "format/equations.hpp"
#include "format/values.hpp"
#include "model/field_table.hpp"

namespace needsim::detail {
namespace {

using SharedEquation = decltype(DriveType::equation);

std::vector<std::string> words_of(Direction /*kind*/) { return {"same", "opposite"}; }
std::vector<std::string> words_of(EventScope /*kind*/) { return {"agent", "household"}; }
std::vector<std::string> words_of(PlaceScope /*kind*/) { return {"household", "world"}; }
std::vector<std::string> words_of(Scoring /*kind*/) { return {"drive", "mood"}; }

/// A parameter or a curve is known by its bare name, and an override by `type:path`.
std::string entry_place(const std::string& table, const std::string& key) {
  std::string name = shortened(key, 200);
  if (table == "parameters" || table == "curves") return name;
  if (table.ends_with(".parameters")) return table.substr(0, table.rfind('.') + 1) + name;
  return table.ends_with(".overrides") ? table.substr(0, table.rfind('.')) + ":" + name
                                       : table + "." + name;
}

Also allowed_in(const FieldKind& kind) {
  using enum FieldKind::Role;
  if (kind.role == kCurve) return Also::kCurve;
  if (kind.role == kFixed) return Also::kEither;  // An agent type's overrides.
  const bool is_plain =
      kind.role == kTrait || kind.is(FieldKind::kCondition) || kind.is(FieldKind::kNoTimeOfDay);
  return is_plain ? Also::kNothing : Also::kTimeOfDay;
}

class ModelReader {
 public:
  explicit ModelReader(const Equations& equations) : equations_(equations) {}

  template <class Item>
  void read_fields(const Given& given, Item& item, std::vector<std::string> known = {}) {
    for_each_field(item, [&](auto& /*field*/, const char* name, const FieldKind& /*kind*/) {
      known.emplace_back(name);
    });
    given.with_only(known);
    for_each_field(item, [&](auto& field, const char* name, const FieldKind& kind) {
      if (given.json.find(name) != nullptr) read(given[name], field, allowed_in(kind));
    });
  }

 private:
  template <class Value>
  void read(const Given& given, Value& value, Also also) {
    if constexpr (std::is_same_v<Value, Expr>) {
      value = read_value(given, also);
    } else if constexpr (std::is_same_v<Value, double>) {
      value = given.number();
    } else if constexpr (std::is_same_v<Value, bool>) {
      value = given.flag();
    } else if constexpr (std::is_same_v<Value, int>) {
      value = static_cast<int>(given.whole(INT_MIN, INT_MAX));
    } else if constexpr (std::is_same_v<Value, std::string>) {
      value = given.text();
    } else if constexpr (std::is_enum_v<Value>) {
      value = static_cast<Value>(given.choice(words_of(value)));
    } else if constexpr (std::is_same_v<Value, Table>) {
      for (const auto& [key, entry] : given.entries())
        value.emplace_back(key, read_value({entry, entry_place(given.place, key)}, also));
    } else if constexpr (std::is_same_v<Value, std::vector<MapMeasure>>) {
      for (const auto& [key, entry] : given.entries())
        value.push_back({key, Given(entry, entry_place(given.place, key)).number()});
    } else if constexpr (std::is_same_v<Value, SharedEquation>) {
      if (!given.is_null()) value = equation(given);
    } else if constexpr (requires { value.has_value(); }) {
      if (!given.is_null()) read(given, value.emplace(), also);
    } else if constexpr (std::ranges::range<Value>) {
      check_count(given);
      for (const auto& [name, fields] : given.entries()) {
        value.emplace_back().name = name;
        read_fields(Given(fields, shortened(name, 200)), value.back());
      }
    } else {
      read_fields(given, value);
    }
  }

  /// Before they are made, as each takes far more memory than text.
  static void check_count(const Given& section) {
    if (const std::size_t count = section.entries().size(); count > 10'000) {
      section.refuse("there are " + std::to_string(count) + ", and the limit is " +
                     std::to_string(kMaxLevels) + "; remove or merge some");
    }
  }

  SharedEquation equation(const Given& given) const {
    if (given.json != kCodeEquation) return read_equation(given);
    const auto found = equations_.find(given.place.substr(0, given.place.rfind('.')));
    if (found != equations_.end() && found->second) return found->second;
    given.refuse(
        "this equation is written in Python, so it is not in the file; give its class "
        "compiled = True, and save the model again");
  }

  const Equations& equations_;  // NOLINT(cppcoreguidelines-avoid-const-or-ref-data-members)
};

template <class Item>
Json changed_fields(const Item& item, const std::string& place);

template <class Value>
Json field_json(const Value& value, const std::string& place) {
  if constexpr (std::is_same_v<Value, Expr>) {
    return value_json(value, place);
  } else if constexpr (std::is_same_v<Value, std::string> || std::is_same_v<Value, bool>) {
    return value;
  } else if constexpr (std::is_arithmetic_v<Value>) {
    return Json::for_file(value);
  } else if constexpr (std::is_enum_v<Value>) {
    return words_of(value).at(static_cast<std::size_t>(value));
  } else if constexpr (std::is_same_v<Value, SharedEquation>) {
    return value ? equation_json(*value, place) : Json();
  } else if constexpr (requires { value.has_value(); }) {
    return value ? field_json(*value, place) : Json();
  } else if constexpr (std::ranges::range<Value>) {
    Json table = Json::Entries();
    for (const auto& item : value) {
      if constexpr (std::is_same_v<Value, Table>) {
        table.add(item.first, value_json(item.second, entry_place(place, item.first)));
      } else if constexpr (std::is_same_v<Value, std::vector<MapMeasure>>) {
        table.add(item.name, Json::for_file(item.usual));
      } else {
        table.add(item.name, changed_fields(item, item.name));
      }
    }
    return table;
  } else {
    return changed_fields(value, place);
  }
}

template <class Item>
Json::Entries every_field(const Item& item, const std::string& place) {
  Json::Entries fields;
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): nothing is changed.
  for_each_field(const_cast<Item&>(item), [&](auto& field, const char* name, const FieldKind&) {
    fields.push_back({name, field_json(field, place.empty() ? name : place + "." + name)});
  });
  return fields;
}

Json without(Json::Entries fields, const Json::Entries& defaults) {
  std::erase_if(fields,
                [&](const Json::Entry& field) { return std::ranges::count(defaults, field) > 0; });
  return fields;
}

template <class Item>
Json changed_fields(const Item& item, const std::string& place) {
  return without(every_field(item, place), every_field(Item(), place));
}

}  // namespace

void check_format(std::int64_t version) {
  const std::string known = std::to_string(kModelFormat);
  if (version > kModelFormat) {
    throw ModelError("format: this model has format " + std::to_string(version) +
                     ", which is newer than the " + known +
                     " that this release reads; upgrade needsim");
  }
  if (version < 1) {
    throw ModelError("format: there is no format " + std::to_string(version) +
                     "; write format = " + known);
  }
}

ModelSpec read_model(const Json& json, const Equations& equations) {
  const Given model(json, "");
  if (const std::optional<Given> format = model.find("format")) check_format(format->whole());
  ModelSpec spec;
  ModelReader(equations).read_fields(model, spec, {"format"});
  for (const DriveType& drive : spec.drive_types) check_worked_in(drive);
  return spec;
}

Json model_json(const ModelSpec& spec) {
  Json::Entries fields = every_field(spec, "");
  fields.insert(fields.begin(), {"format", kModelFormat});
  Json::Entries defaults = every_field(ModelSpec(), "");
  std::erase_if(defaults, [](const Json::Entry& field) {
    return field.key == "step_minutes" || field.key == "start_hour";
  });
  return without(std::move(fields), defaults);
}

Json all_fields_json(const DriveType& drive) {
  return Json(every_field(drive, drive.name)).add("name", drive.name);
}

}  // namespace needsim::detail
