// Lays agent types' and simulations' overrides over a model's fields.

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "model/fields.hpp"
#include "needsim/errors.hpp"

namespace needsim::detail {
namespace {

void require_finite_array(const std::string& path, const Eigen::MatrixXd& numbers,
                          bool may_be_infinite, bool may_have_gaps) {
  const std::span entries(numbers.data(), numbers.size());
  const auto bad = std::ranges::find_if(entries, [&](double number) {
    return std::isnan(number) ? !may_have_gaps : std::isinf(number) && !may_be_infinite;
  });
  if (bad == entries.end()) return;
  ModelError error =
      field_error(path, may_have_gaps ? "must be finite"
                                      : "must be finite, but its array holds NaN or infinity");
  error.agent = (bad - entries.begin()) / numbers.rows();
  error.world = (bad - entries.begin()) % numbers.rows();
  throw error;
}

void require_equal_in_households(const std::string& path, const Eigen::MatrixXd& numbers,
                                 Households households) {
  const auto differing = difference_within(numbers, households);
  if (!differing) return;
  const auto [world, first, other] = *differing;
  const std::string to_first =
      path + ": has one value a household, but this array differs between agents " +
      std::to_string(first);
  const std::string to_other = to_first + " and " + std::to_string(other);
  ModelError error(
      to_other + (households.empty() ? "; give it the shape (worlds, 1)" : ", who live together"),
      world);
  error.path = error.unequal_path = path;
  error.agent = other;
  error.mentions = {{first, to_first.size()}, {other, to_other.size()}};
  throw error;
}

void check_override(const FieldKind& kind, const Location& location, const Override& given,
                    Households households) {
  const auto refuse = [&](const std::string& problem) { throw field_error(given.path, problem); };
  if (kind.role == FieldKind::Role::kFixed) {
    const bool is_of_equation = location.names.size() == 2 && location.names[0] == "equation";
    refuse(std::string("is fixed") +
           (is_of_equation ? " (its compiled equation needs a plain number there, as range() and "
                             "the math module do)"
                           : "") +
           ", so it cannot be overridden; change it with Model.replace");
  }
  if (location.type != 0 && kind.is(FieldKind::kOfHousehold)) {
    refuse(std::string(location.section == "stocks"   ? "a stock"
                       : location.section == "places" ? "a place"
                                                      : "this event") +
           " belongs to a household, so an agent type cannot override it; override it in the "
           "simulation");
  }
  const bool is_for_some =
      given.numbers && given.numbers->size() > 0 && each_of(given) != Override::Each::kWorld;
  if (kind.is(FieldKind::kOfWorld) && (location.type != 0 || is_for_some)) {
    refuse(
        "belongs to venues, which all share, so it cannot differ between agents or households; "
        "give one value for each world, or a column of the venues' table");
  }
  if (!given.numbers) return;
  if (kind.role == FieldKind::Role::kCurve) {
    refuse(
        "is a curve, so it takes no array; override a number inside it, such as its exponent, or "
        "a parameter that it reads");
  }
  const Override::Each each = each_of(given);
  require_finite_array(given.path, *given.numbers, kind.is(FieldKind::kMayBeInfinite),
                       may_have_gaps(given));
  if (kind.is(FieldKind::kOfHousehold) && each == Override::Each::kAgent)
    require_equal_in_households(given.path, *given.numbers, households);
}

}  // namespace

void Fields::apply_all(const std::vector<Override>& overrides) {
  const auto apply_layer = [&](bool beneath) {
    for (int source = 0; std::cmp_less(source, overrides.size()); ++source) {
      const Override& given = overrides[source];
      const bool names_type = given.path.find(':') != std::string::npos;
      if ((given.beneath_types && !names_type) == beneath) apply(given, source);
    }
  };
  if (!overrides.empty()) {
    for (const auto& [path, field] : of_type(0).own()) {
      if (field.expression)
        shared_.note(path, *field.expression, field.kind.is(FieldKind::kOfHousehold), kNone);
    }
  }
  apply_layer(true);
  for (const AgentType& type : catalog_.spec.agent_types) {
    std::vector<std::string> paths;
    paths.reserve(type.overrides.size());
    for (const auto& entry : type.overrides) paths.push_back(type.name + ":" + entry.first);
    for (const std::size_t index : override_order(paths)) {
      apply({paths[index], type.overrides[index].second, std::nullopt}, kNone);
    }
  }
  apply_layer(false);
  if (!overrides.empty()) lay_all_arrays(overrides);
  list_overriding();
}

void Fields::list_overriding() {
  for (int type = 1; type < catalog_.type_count(); ++type) {
    for (const auto& [path, field] : of_type(type).own()) overriding_[path].set(type);
  }
  // A type that replaces a field loses the parts of that.
  for (const auto& [path, field] : of_type(0).own()) {
    if (field.whole.empty()) continue;
    if (const Types types = overriding(field.whole); types.any()) overriding_[path] |= types;
  }
}

Types Fields::overriding(const std::string& path) const {
  const auto found = overriding_.find(path);
  return found == overriding_.end() ? Types() : found->second;
}

void Fields::lay_all_arrays(const std::vector<Override>& overrides) {
  const std::vector<int> sharing =
      shared_.follow([&](const std::string& name) { return of_type(0).contains(name); });
  lasting_sources_.insert(lasting_sources_.end(), sharing.begin(), sharing.end());
  // Types that were given the same arrays share their layers, and so their formulas.
  std::map<std::vector<int>, ArrayLayers> laid;
  for (FieldsByPath& fields : by_type_) {
    for (auto& [path, field] : fields.own()) {
      if (field.array_sources.empty()) continue;
      const auto [layers, is_new] = laid.try_emplace(field.array_sources);
      if (is_new) {
        layers->second =
            lay_arrays(overrides, field.array_sources, households_,
                       field.kind.is(FieldKind::kOfHousehold) || shared_.contains(path));
      }
      field.arrays = layers->second;
    }
  }
}

void Fields::apply(const Override& given, int source) {
  const Location location = locate(catalog_, given.path);
  FieldsByPath& own = by_type_[location.type];
  bool found = apply_to(own, location, given, source);
  for (int type = 1; location.type == 0 && type < catalog_.type_count(); ++type) {
    if (!by_type_[type].own().contains(location.path)) continue;
    found = apply_to(by_type_[type], location, given, source) || found;
  }
  if (found) return;
  const auto best = closest(location.path, own.paths());
  throw unknown_error(
      given.path,
      "unknown path" + (best ? "; did you mean " + quote(*best) + "?"
                             : "; an override is for one field, or for a number inside that"));
}

bool Fields::apply_to(FieldsByPath& fields, const Location& location, const Override& given,
                      int source) {
  if (location.entry_level != kNone && location.names.size() == 2 &&
      declare_entry(fields, location.table, location.entry_level)) {
    lasting_sources_.push_back(source);
  }
  Field* found = fields.adopt(location.path);
  if (found == nullptr) return false;
  Field& field = *found;
  check_override(field.kind, location, given, households_);
  if (!given.numbers) {
    if (&fields == by_type_.data()) {
      shared_.note(location.path, given.expression, field.kind.is(FieldKind::kOfHousehold), source);
    }
    fields.install(location.path, field.kind, given.expression, source);
  } else if (given.numbers->size() > 0) {
    if (each_of(given) == Override::Each::kWorld) {
      fields.install(location.path, field.kind, Expr((*given.numbers)(0, 0)), source);
      if (is_equal_across_worlds(*given.numbers)) return true;
    }
    field.array_sources.push_back(source);
  }
  return true;
}

std::vector<int> Fields::standing_overrides() const {
  std::set<int> sources(lasting_sources_.begin(), lasting_sources_.end());
  for (const FieldsByPath& fields : by_type_) {
    for (const auto& [path, field] : fields.own()) {
      sources.insert(field.expression_source);
      for (const ArrayLayer& layer : field.arrays) {
        sources.insert(layer.sources.begin(), layer.sources.end());
      }
    }
  }
  sources.erase(kNone);
  return {sources.begin(), sources.end()};
}

}  // namespace needsim::detail
