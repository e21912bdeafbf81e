// What an expression reads of a town: where the agent is, distances, and its venues in mind.

#include <algorithm>

#include "base/text.hpp"
#include "lower/lowerer.hpp"
#include "lower/town_functions.hpp"

namespace needsim::detail {
namespace {

/// No number in a town's tables is thought to be greater, where they are not known.
constexpr double kGreatestUnknown = 1e9;

/// From one spot to another, as the map has it.
Term distance_between(Workshop& workshop, int measure, Term from, Term to, bool is_kept) {
  const auto& venues = workshop.venues;
  Graph& graph = workshop.graph;
  if (venues && !venues->has_map()) return graph.constant(venues->distance(measure, 0, 0));
  const std::string key = (is_kept ? "kept distance " : "distance ") + std::to_string(measure);
  const LaneFunction* const function = graph.function(key, [&] {
    return venues ? distance_function(venues, measure, is_kept)
                  : unknown_function(Range::between(0, kGreatestUnknown));
  });
  return graph.operation(Op::kCall, from, to,
                         index_column(graph, workshop.catalog.columns.home_zone, kByAgent),
                         function);
}

}  // namespace

Term town_column(const Catalog& catalog, Graph& graph, ColumnId kind, int offset) {
  if (!catalog.has_town()) return graph.constant(kColumns.at(kind.id).initial);
  return graph.column(catalog.columns.first(kind) + offset, Range::between(kNoTrip, 0x1p31),
                      kByState);
}

[[gnu::noinline]] Term Lowerer::at(const Expr& expression, const Context& scope) {
  const std::string& name = named_argument(expression, scope, "a place's name, as in at(home)");
  reads_.changing = reads_.per_agent = "at(" + name + ")";
  const auto column = [&](ColumnId kind) { return town_column(catalog_, graph_, kind); };
  if (const auto world_place = catalog_.find_world_place(name))
    return compare(Op::kEqual, column("inside"), *world_place);
  if (name == kHomeName) {
    if (!catalog_.has_town()) return graph_.constant(1);
    // Not the node that `trip.km` reads, which in a travel action is a trip that is only tried.
    const Term tried = column("destination");
    const Term real = graph_.column(tried->index, tried->range, tried->varies, 1);
    return compare(Op::kLess, max(column("spot"), real), 0.0);
  }
  std::vector<std::string> names = catalog_.world_place_names();
  names.emplace_back(kHomeName);
  throw unknown_error(place(scope.path),
                      std::ranges::count(catalog_.spec.places, name, &Place::name) > 0
                          ? quote(name) +
                                " is a household's place; write at(home), or test an "
                                "action with doing()"
                          : "unknown place " + quote(name) + suggest(name, names));
}

void Lowerer::note_venue_read(const std::string& name, int place) {
  reads_.changing = reads_.per_agent = name;
  reads_.venues.set(place);
}

std::optional<Term> Lowerer::distance(const std::string& name) {
  const std::size_t dot = name.find('.');
  if (dot == std::string::npos) return std::nullopt;
  const auto measure = catalog_.find_measure(name.substr(dot + 1));
  const std::string head = name.substr(0, dot);
  const bool is_place = std::ranges::count(catalog_.spec.places, head, &Place::name) > 0;
  if (!measure || !(is_place || head == kHomeName || head == "trip")) return std::nullopt;

  const auto column = [&](ColumnId kind, int offset = 0) {
    return town_column(catalog_, graph_, kind, offset);
  };
  const Term home = graph_.constant(kHome);
  if (!is_place && head == "trip" && view_.venue != kNone) {
    reads_.trip_to_venue = name;
    return distance_between(workshop_, *measure, home, column("in_mind", view_.venue), false);
  }
  reads_.changing = reads_.per_agent = name;
  if (!catalog_.has_town()) return graph_.constant(0);
  const Term spot = column("spot");
  const auto unless = [&](Term is_there, Term to) {
    return select(is_there, graph_.constant(0),
                  distance_between(workshop_, *measure, spot, to, true));
  };
  if (const auto world_place = catalog_.find_world_place(head)) {
    note_venue_read(name, *world_place);
    const Term in_mind = column("in_mind", *world_place);
    return unless(compare(Op::kEqual, spot, in_mind), in_mind);
  }
  if (is_place || head == kHomeName) return unless(compare(Op::kEqual, spot, home), home);
  reads_.trip = name;
  return unless(compare(Op::kEqual, column("destination"), kNoTrip), column("destination"));
}

Term Lowerer::venue_parameter(const std::string& path, int place) {
  const Term usual = field(path);
  if (view_.venue == place) {
    reads_.venue_parameter = path;
  } else {
    note_venue_read(path, place);
  }
  const LaneFunction* const function = graph_.function("parameter " + path, [&] {
    if (!workshop_.venues)
      return unknown_function(Range::between(-kGreatestUnknown, kGreatestUnknown));
    return parameter_function(workshop_.venues, place, path.substr(path.find('.') + 1));
  });
  if (function == nullptr) return usual;
  return graph_.operation(Op::kCall, town_column(catalog_, graph_, "in_mind", place), usual, {},
                          function);
}

/// It is lowered as the venue sees things, where its own parameters do not change.
Term Lowerer::venue_field(const std::string& path, int place) {
  if (view_.venue != kNone) {
    // Another place's venue is the agent's affair, so whatever reads it is about to be refused.
    note_venue_read(path, place);
    return town_column(catalog_, graph_, "in_mind", place);
  }
  View view = view_;
  view.venue = place;
  Lowerer own = seeing(std::move(view));
  const Term term = own.field(path);
  Reads read = std::move(own.reads_);
  const bool is_of_venue = !read.venue_parameter.empty() || !read.trip_to_venue.empty();
  read.venue_parameter = read.trip_to_venue = "";
  reads_.include(read);
  if (is_of_venue) note_venue_read(path, place);
  return term;
}

void Lowerer::check_world_reads(const FieldKind& kind, const std::string& path) const {
  const auto refuse = [&](const std::string& problem) { throw field_error(place(path), problem); };
  const std::string& local = reads_.per_agent.empty() ? reads_.per_household : reads_.per_agent;
  const std::string measure = local.substr(local.find('.') + 1);
  if (!local.empty()) {
    refuse("belongs to venues, which all share, but reads " + quote(local) +
           ", which can differ between agents or households; " +
           (kind.is(FieldKind::kPull) && catalog_.find_measure(measure)
                ? "for the way from the home's zone, write trip." + measure
            : kind.role == FieldKind::Role::kLive
                ? "give that one value for the whole world, or read it through world_mean()"
                : "give that one value for the whole world"));
  }
  if (kind.is(FieldKind::kPull) && !reads_.venue_parameter.empty()) {
    refuse("is the same for all of a zone's venues, but reads " + quote(reads_.venue_parameter) +
           "; what differs between them belongs in `size`");
  }
  if (!kind.is(FieldKind::kPull) && !reads_.trip_to_venue.empty()) {
    refuse("is the same from every home, but reads " + quote(reads_.trip_to_venue) +
           "; what depends on the trip belongs in `pull`");
  }
}

}  // namespace needsim::detail
