#include "model/paths.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/text.hpp"
#include "needsim/errors.hpp"

namespace needsim::detail {
namespace {

/// Something that a path can begin with.
struct Head {
  std::string name;
  const char* section;
  int item = kNone;
  /// Whether the name is a key of the section, and whether it is a path by itself.
  bool is_key = false;
  bool is_value = true;
  /// Its fields, if it has such rather than parts, and those of them that are tables of levels.
  std::vector<std::string> fields;
  std::vector<std::string> tables;
  /// Those of its fields that are a place's parameters.
  std::vector<std::string> parameters;
};

template <class Item>
void list_fields(const Item& item, Head& head) {
  for_each_field(item, [&]<class Value>(const Value& value, const char* name, const FieldKind&) {
    head.fields.emplace_back(name);
    if constexpr (std::is_same_v<Value, Table> && std::is_same_v<Item, Place>) {
      for (const auto& parameter : value) {
        head.fields.push_back(parameter.first);
        head.parameters.push_back(parameter.first);
      }
    } else if constexpr (std::is_same_v<Value, Table>) {
      head.tables.emplace_back(name);
    }
  });
}

/// The heads called `name` or, if that is null, all of them. An action may share its name with a
/// level or a parameter, but none of its fields' names.
std::vector<Head> heads_of(const ModelSpec& spec, const std::string* name) {
  std::vector<Head> heads;
  const auto wanted = [&](const std::string& own) { return name == nullptr || own == *name; };
  for_each_field(spec, [&]<class Value>(const Value& value, const char* section, const FieldKind&) {
    if constexpr (std::is_same_v<Value, Table>) {
      // A model's own name wins over that of a setting.
      for (const auto& entry : value) {
        if (wanted(entry.first)) heads.insert(heads.begin(), {entry.first, section, kNone, true});
      }
    } else if constexpr (std::is_same_v<Value, std::vector<AgentType>>) {
      return;
    } else if constexpr (std::is_same_v<Value, std::vector<MapMeasure>>) {
      if (wanted(section)) heads.push_back({section, section});
    } else if constexpr (std::ranges::range<Value>) {
      for (int item = 0; std::cmp_less(item, value.size()); ++item) {
        if (!wanted(value[item].name)) continue;
        heads.push_back({value[item].name, section, item, false, false});
        list_fields(value[item], heads.back());
      }
    } else if (wanted(section)) {
      heads.push_back({section, section});
      if constexpr (std::is_class_v<Value>) list_fields(value, heads.back());
    }
  });
  return heads;
}

std::vector<std::string> split_at_dots(const std::string& path) {
  std::vector<std::string> names(1);
  for (const char letter : path) {
    if (letter == '.') {
      names.emplace_back();
    } else {
      names.back().push_back(letter);
    }
  }
  return names;
}

bool is_among(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

/// The head that `names` begin with. Throws ModelError.
Head find_head(const ModelSpec& spec, const std::vector<std::string>& names,
               const std::string& place) {
  const std::vector<Head> heads = heads_of(spec, &names[0]);
  std::vector<std::string> known;
  if (heads.empty()) {
    for (const Head& head : heads_of(spec, nullptr)) known.push_back(head.name);
    const std::string hint = suggest(names[0], known);
    throw unknown_error(
        place, "unknown name " + quote(names[0]) +
                   (hint.empty() ? "; a path is a parameter's name, or a field such as hunger.decay"
                                 : hint));
  }
  for (const Head& head : heads) {
    if (names.size() == 1 ? head.is_value : is_among(head.fields, names[1])) return head;
    known.insert(known.end(), head.fields.begin(), head.fields.end());
  }
  if (names.size() == 1) {
    throw field_error(place,
                      "a path names one field, such as " + quote(names[0] + "." + known.back()));
  }
  if (heads[0].fields.empty()) return heads[0];
  for (const DriveType& drive : spec.drive_types) {
    if (drive.name != names[0] || !drive.equation) continue;
    if (std::ranges::count(drive.equation->numeric_fields(), names[1],
                           &EquationFields::value_type::first) > 0)
      known.push_back("equation." + names[1]);
  }
  const auto meant = known.back() == "equation." + names[1] ? std::optional(known.back())
                                                            : closest(names[1], known);
  throw unknown_error(place, names[0] + " has no field " + quote(names[1]) +
                                 (meant ? "; did you mean " + quote(*meant) + ", as in " +
                                              quote(names[0] + "." + *meant) + "?"
                                        : suggest(names[1], known)));
}

}  // namespace

Location locate(const Catalog& catalog, const std::string& typed_path) {
  Location location{.path = typed_path};
  if (const std::size_t colon = typed_path.find(':'); colon != std::string::npos) {
    location.type = catalog.type_index(typed_path.substr(0, colon), typed_path);
    location.path.erase(0, colon + 1);
  }
  const std::vector<std::string> names = split_at_dots(location.path);
  const Head head = find_head(catalog.spec, names, typed_path);
  location.section = head.section;
  location.item = head.item;
  location.names.assign(names.begin() + (head.is_key ? 0 : 1), names.end());
  if (names.size() > 1 && is_among(head.parameters, names[1]))
    location.names.insert(location.names.begin(), FieldName(&Place::parameters).text);
  if (names.size() > 2 && is_among(head.tables, names[1])) {
    location.table = names[0] + "." + names[1];
    location.entry_level = catalog.level_index(names[2], typed_path);
  }
  return location;
}

std::vector<std::size_t> override_order(const std::vector<std::string>& typed_paths) {
  std::vector<std::size_t> order(typed_paths.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  const auto particularity = [&](std::size_t index) {
    const std::string& path = typed_paths[index];
    return std::tuple(std::ranges::count(path, ':'), std::ranges::count(path, '.'), index);
  };
  std::ranges::sort(order, {}, particularity);
  return order;
}

}  // namespace needsim::detail
