// The Catalog's part for places, travel and the map.

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "model/catalog.hpp"
#include "model/field_table.hpp"

namespace needsim::detail {
namespace {

bool is_just(const Expr& value, double number) {
  return value->kind == Expr::Kind::kNumber && value->number == number;
}

/// Whether `pub.NAME` would be ambiguous, or the name is that of a column that all venues have.
bool is_taken_in_places(const std::string& name) {
  bool is_taken = name == "place" || name == "zone";
  Place any;
  for_each_field(any, [&](const auto& /*value*/, const char* field, const FieldKind& /*kind*/) {
    is_taken = is_taken || name == field;
  });
  return is_taken;
}

void check_place(const Place& place) {
  const bool is_world = place.scope == PlaceScope::kWorld;
  const auto allow_if = [&](bool is_allowed, FieldName field) {
    if (is_allowed) return;
    throw field_error(path_of(place.name, field),
                      is_world ? "is for a household's place, and an agent travels to a venue "
                                 "anyway; remove it"
                               : R"(is for a place with venues; give it scope = "world")");
  };
  allow_if(!is_world || is_just(place.approach, 0), &Place::approach);
  allow_if(is_world || place.parameters.empty(), &Place::parameters);
  allow_if(is_world || is_just(place.size, 1), &Place::size);
  allow_if(is_world || is_just(place.pull, 1), &Place::pull);
  allow_if(is_world || is_just(place.open, 1), &Place::open);
  allow_if(is_world || is_just(place.keep, 0), &Place::keep);
  for (const auto& [name, value] : place.parameters) {
    if (!is_taken_in_places(name)) continue;
    throw field_error(path_of(place.name, &Place::parameters),
                      "every place or venue has a " + quote(name) +
                          " already; give the parameter another name, and let a field read it, as "
                          "in seats = \"" +
                          place.name + ".capacity\"");
  }
}

void check_travel(const Action& action) {
  const auto refuse_if = [&](bool is_given, FieldName field) {
    if (!is_given) return;
    throw field_error(path_of(action.name, field),
                      "a travel action starts only on the way to another, so it takes none; give "
                      "this to the action that the agent travels for");
  };
  refuse_if(action.place.has_value(), &Action::place);
  refuse_if(action.participants > 1, &Action::participants);
  refuse_if(!is_just(action.forced, 0), &Action::forced);
}

}  // namespace

void Catalog::check_map() const {
  for (const auto& [name, usual] : spec.map) {
    if (is_taken_in_places(name)) {
      throw field_error("map." + name, "every place or venue has a " + quote(name) +
                                           " already; give the measure another name");
    }
    if (!(usual >= 0 && std::isfinite(usual)))
      throw field_error("map." + name, "must be finite and 0 or more, but is " + show(usual));
  }
}

void Catalog::list_places() {
  for (int index = 0; const Place& place : spec.places) {
    check_place(place);
    if (place.scope == PlaceScope::kWorld) world_places.push_back(index);
    ++index;
  }
  for (int index = 0; index < action_count(); ++index) {
    if (!is_travel(index)) continue;
    check_travel(spec.actions[index]);
    travel_actions.push_back(index);
  }
}

void Catalog::list_sites() {
  for (const Action& action : spec.actions) {
    Site& site = sites.emplace_back();
    site.is_home = has_town() && (action.place || action.participants > 1);
    if (!action.place) continue;
    const std::string path = path_of(action.name, &Action::place);
    const std::string& name = *action.place;
    const auto place = std::ranges::find(spec.places, name, &Place::name);
    if (const auto world = find_world_place(name)) {
      site = {.world_place = *world};
      if (action.participants == 1) continue;
      throw field_error(path,
                        "a joint action is done at home, so it cannot have a world place; "
                        "for company at a venue, read here_total(1)");
    }
    if (place != spec.places.end()) {
      site.place = static_cast<int>(place - spec.places.begin());
    } else if (name != kHomeName) {
      std::vector<std::string> names;
      names.reserve(spec.places.size());
      for (const Place& each : spec.places) names.push_back(each.name);
      throw field_error(path, "unknown place " + quote(name) +
                                  (names.empty() ? "; declare it among the model's places"
                                                 : suggest(name, names)));
    }
  }
}

std::vector<std::string> Catalog::world_place_names() const {
  std::vector<std::string> names;
  names.reserve(world_places.size());
  for (const int place : world_places) names.push_back(spec.places[place].name);
  return names;
}

std::optional<int> Catalog::find_world_place(const std::string& name) const {
  for (int index = 0; index < world_place_count(); ++index) {
    if (world_place(index).name == name) return index;
  }
  return std::nullopt;
}

std::optional<int> Catalog::find_measure(const std::string& name) const {
  const auto found = std::ranges::find(spec.map, name, &MapMeasure::name);
  return found == spec.map.end() ? std::nullopt : std::optional<int>(found - spec.map.begin());
}

}  // namespace needsim::detail
