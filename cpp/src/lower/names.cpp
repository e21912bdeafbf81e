// What the names in an expression stand for: levels, mood, time and fields.

#include <numbers>

#include "base/text.hpp"
#include "lower/clock_terms.hpp"
#include "lower/lowerer.hpp"
#include "lower/moment.hpp"
#include "lower/traced.hpp"
#include "needsim/errors.hpp"

namespace needsim::detail {

Term index_column(Graph& graph, int column, Varies varies) {
  return graph.column(column, Range::between(-1, 0x1p53), varies);
}

Term own_index(Graph& graph, Scope scope) {
  return index_column(graph, scope == Scope::kAgent ? kAgentColumn : kHouseholdColumn, kByAgent);
}

Term alive_term(Graph& graph) { return graph.column(kAliveColumn, Range::between(0, 1), kByState); }

Term counted_term(const Catalog& catalog, Graph& graph) {
  return graph.column(catalog.columns.count, Range::between(0, 1), kByState);
}

Term stored_term(const Catalog& catalog, Graph& graph, int store) {
  const Level& level = catalog.stored(store);
  return graph.column(store_column(store), Range::between(level.min, level.max), kByState);
}

Term moment_term(Graph& graph, int slot) {
  const bool within_day = slot == kHour || slot == kMidHour || slot == kLastHour || slot == kSpan;
  return graph.moment(slot, Range::between(0, within_day ? 24 : 1e19),
                      slot == kHour ? kByHour : kByTime);
}

std::string curve_object_hint(const std::string& name) {
  for (const char* kind : {"linear", "Linear", "power", "Power", "logistic", "Logistic"}) {
    if (name == kind) {
      return R"(; write a curve as an expression in x, such as "x**2", or as a table such as )"
             R"({ kind = "power", exponent = 2 })";
    }
  }
  return "";
}

Term Lowerer::store(int store) {
  const Level& owner = catalog_.stored(store);
  reads_.stores.set(store);
  if (reads_.changing.empty()) reads_.changing = owner.name;
  std::string& whose = owner.is_stock() ? reads_.per_household : reads_.per_agent;
  if (whose.empty()) whose = owner.name;
  return view_.store ? view_.store(store) : stored_term(catalog_, graph_, store);
}

std::pair<Term, Term> Lowerer::bounds(int store) {
  const Level& owner = catalog_.stored(store);
  const Term high = graph_.constant(owner.max);
  return {graph_.constant(owner.min),
          owner.is_stock() ? min(field(owner.name, &Stock::capacity), high) : high};
}

Term Lowerer::level(int level) {
  const Level& named = catalog_.levels[level];
  if (named.equation != kNone) return equation_drive(level);
  const Term stored = store(named.store);
  if (!named.synced) return stored;
  const Level& attribute = catalog_.stored(named.store);
  const Term fraction = (stored - attribute.min) / (attribute.max - attribute.min);
  return 100.0 * (named.scale > 0 ? fraction : 1.0 - fraction);
}

Term Lowerer::equation_max(int drive) {
  const std::string equation = equation_path(catalog_.levels[drive]);
  const std::string min = path_of(equation, &ExpressionEquation::min);
  const std::string max = path_of(equation, &ExpressionEquation::max);
  const Term high = field(max);
  return require(high, compare(Op::kGreater, high, field(min)), max, "must be above " + min);
}

Term Lowerer::equation_drive(int drive) {
  const Level& named = catalog_.levels[drive];
  return remembered({named.name, kNoNode, false}, [&] {
    const bool external = catalog_.equations[named.equation].external;
    reads_.changing = reads_.per_agent = named.name;
    reads_.last_equation = named.equation;
    if (view_.equation_drive) return view_.equation_drive(drive);
    if (view_.held)
      return view_.held(named.name, [drive](Lowerer& now) { return now.level(drive); });
    if (external) {
      reads_.external = true;
      return graph_.column(catalog_.columns.equations + named.equation, Range::between(0, 100),
                           kByState | kByEquations);
    }
    if (catalog_.traced(drive) != nullptr) return clip(TracedLowerer(*this, drive).level(), 0, 100);
    const Term raw = field(equation_path(named), &ExpressionEquation::raw);
    const Term low = field(equation_path(named), &ExpressionEquation::min);
    return clip(equation_level(raw, low, equation_max(drive)), 0, 100);
  });
}

Term Lowerer::satisfaction(int drive) {
  const Term own = level(drive);
  return catalog_.levels[drive].kind == Level::Kind::kNeed ? own : 1.0 - own / 100;
}

Term Lowerer::utility(int drive) {
  return clip(curve(path_of(catalog_.levels[drive].name, &Drive::utility), urgency(drive)), 0, 1);
}

Term Lowerer::mood_term(int drive, Term satisfaction) {
  return clip(curve(path_of(catalog_.levels[drive].name, &Drive::mood_curve), satisfaction), 0, 1);
}

Term Lowerer::weight(int drive) {
  return remembered(
      {"a weight", drive, false},
      [&] {
        const std::string path = path_of(catalog_.levels[drive].name, &Drive::weight);
        const Term given = field(path);
        return require(given, compare(Op::kLess, given, kInfinity), path, "must be finite");
      },
      false);
}

Term Lowerer::total_weight() {
  const std::string name = "the sum of the drives' weights";
  return remembered(
      {name, kNoNode, false},
      [&] {
        Term total = weight(0);
        for (int drive = 1; drive < catalog_.drive_count; ++drive) total = total + weight(drive);
        const Term usable = both(compare(Op::kGreater, total, 0.0), negation(is_not_finite(total)));
        return require(total, usable, name,
                       "must be finite and above 0, so the weights cannot be all zero");
      },
      false);
}

Term Lowerer::weighted_mood_term(int drive) {
  return remembered(
      {"a term of mood", drive, false},
      [&] { return weight(drive) * mood_term(drive, satisfaction(drive)); }, false);
}

Term Lowerer::weighted_mean() {
  Term sum;
  for (int drive = 0; drive < catalog_.drive_count; ++drive) {
    const Term share = weighted_mood_term(drive);
    sum = drive == 0 ? share : sum + share;
  }
  return sum / total_weight();
}

Term Lowerer::weighted() {
  return remembered({"weighted", kNoNode, false}, [&] {
    reads_.changing = reads_.per_agent = "weighted";
    reads_.mood = true;
    return view_.held ? view_.held("weighted", &Lowerer::weighted) : weighted_mean();
  });
}

/// This holds even in a model that has a `weighted` of its own, which may be older than the name.
bool Lowerer::is_mood_weighted() const {
  const Field& entry = *field_at(kMoodPath);
  return !entry.has_arrays() && entry.expression &&
         (*entry.expression)->kind == Expr::Kind::kName && (*entry.expression)->text == "weighted";
}

Term Lowerer::own_mood() {
  if (is_mood_weighted()) return weighted_mean();
  const Field& entry = table_.at(kMoodPath);
  Context scope{kMoodPath, entry.kind, std::nullopt, false, 0, {}};
  Term value;
  if (reads_of([&] { value = overridden(entry, scope); }).random) {
    throw field_error(place(kMoodPath),
                      "cannot read a draw that is fresh in each step, such as random(); use "
                      "daily_random() for good and bad days, or uniform() for a trait");
  }
  if (!value->range.finite()) graph_.note_path(value.id, kMoodPath);
  return value;
}

Term Lowerer::mood() {
  return remembered({"mood", kNoNode, false}, [&] {
    reads_.changing = reads_.per_agent = "mood";
    reads_.mood = true;
    if (view_.held) return view_.held("mood", &Lowerer::mood);
    Term moved = own_mood();
    for (int event = 0; event < catalog_.event_count(); ++event) {
      Term part;
      const Reads read = reads_of([&] {
        part =
            remembered({"an event's mood", event, false}, [&] { return event_mood(event); }, false);
      });
      if (part.is(0)) continue;
      moved = moved + part;
      // Messages name the last event that moves it.
      reads_.changing = read.changing;
      if (!read.per_agent.empty()) reads_.per_agent = read.per_agent;
    }
    return catalog_.event_count() > 0 || !is_mood_weighted() ? clip(moved, 0, 1) : moved;
  });
}

Term Lowerer::active(int event) {
  const EventPlace& place = catalog_.events[event];
  const std::string name = "active(" + catalog_.spec.events[event].name + ")";
  reads_.changing = name;
  (place.scope == Scope::kAgent ? reads_.per_agent : reads_.per_household) = name;
  if (view_.held) return view_.held(name, [event](Lowerer& now) { return now.active(event); });
  Term count;
  for (int stack = 0; stack < place.stacks; ++stack) {
    const Term expiry =
        graph_.column(place.first_expiry + stack, Range::between(-kInfinity, kInfinity), kByState);
    const Term lasts = compare(Op::kGreater, expiry, moment_term(graph_, kMinutes) + kSlack);
    count = stack == 0 ? lasts : count + lasts;
  }
  return count;
}

Term Lowerer::event_mood(int event) {
  const std::string& name = catalog_.spec.events[event].name;
  Term next = field(name, &Event::mood);
  if (next.is(0)) return next;
  const Term count = active(event);
  Term sum;
  for (int stack = 0; stack < catalog_.events[event].stacks; ++stack) {
    const Term lasts = count->boolean ? count : compare(Op::kGreater, count, stack);
    const Term part = next->range.finite() ? lasts * next : select(lasts, next, graph_.constant(0));
    sum = stack == 0 ? part : sum + part;
    next = next * field(name, &Event::stack_multiplier);
  }
  return sum;
}

Term Lowerer::alive() {
  reads_.changing = reads_.per_agent = "alive";
  return workshop_.mortal && !view_.all_alive ? alive_term(graph_) : graph_.constant(1);
}

std::optional<Term> Lowerer::built_in(const std::string& name) {
  if (name == "pi") return graph_.constant(std::numbers::pi);
  if (name == "weighted") return weighted();
  if (name == "household_size") {
    reads_.per_household = name;
    return graph_.column(kHouseholdSizeColumn, Range::between(0, 0x1p31), kByAgent);
  }
  if (name == "alive") return alive();
  if (name != "time" && name != "hour" && name != "day" && name != "weekday") return distance(name);
  if (reads_.changing.empty()) reads_.changing = name;
  return name == "weekday" ? modulo(clock("day"), graph_.constant(7)) : clock(name);
}

Term Lowerer::clock(const std::string& name) {
  // By Clock.
  constexpr std::array<std::array<MomentSlot, 3>, 3> kSlots = {
      {{kTime, kHour, kDay}, {kMidTime, kMidHour, kMidDay}, {kTime, kLastHour, kLastDay}}};
  const auto [time, hour, day] = kSlots.at(static_cast<std::size_t>(view_.clock));
  return clock_term(workshop_, name == "day" ? day : name == "hour" ? hour : time);
}

std::optional<Term> Lowerer::drive_reading(const std::string& name) {
  const std::size_t dot = name.find('.');
  const auto drive = catalog_.find_level(name.substr(0, dot));
  if (dot == std::string::npos || !drive || *drive >= catalog_.drive_count) return std::nullopt;
  const std::string reading = name.substr(dot + 1);
  if (reading == "satisfaction") return satisfaction(*drive);
  if (reading == "urgency") return urgency(*drive);
  if (reading == "utility") return utility(*drive);
  if (reading == "mood_curve") return mood_term(*drive, satisfaction(*drive));
  return std::nullopt;
}

std::optional<Term> Lowerer::find(const std::string& name, const std::string& place) {
  Context scope;
  scope.path = place;
  return find(name, scope);
}

std::optional<Term> Lowerer::find(const std::string& name, const Context& scope) {
  if (name == "x") return scope.x;
  if (name == kMoodPath) return mood();
  if (const auto index = catalog_.find_level(name)) return level(*index);
  if (const auto reading = drive_reading(name)) return reading;
  const Field* found = field_at(name);
  if (found == nullptr) return built_in(name);
  const Field& entry = *found;
  if (entry.kind.role == FieldKind::Role::kCurve) {
    throw field_error(place(scope.path),
                      quote(name) + " is a curve; call it, as in " + name + "(0.5)");
  }
  if (!entry.is_given()) {
    throw field_error(
        place(scope.path),
        "reads " + quote(name) + ", which has no number; give that field one, or read another");
  }
  if (entry.kind.is(FieldKind::kOfWorld) && !entry.kind.is(FieldKind::kOfVenue))
    return venue_parameter(name, entry.kind.world_place);
  if (entry.kind.is(FieldKind::kMoodWeight)) reads_.weights.set(entry.kind.level);
  // A parameter stands for its text, so in `until` its comparisons have the same slack.
  return resolve(name, std::nullopt, scope.slack && entry.kind.role == FieldKind::Role::kParameter);
}

std::string Lowerer::unknown(const std::string& name) const {
  const std::string problem = "unknown name " + quote(name);
  if (name == "weekend") return problem + "; write weekday >= 5";
  if (name == "x") return problem + "; only a curve has an x";
  if (const std::string hint = curve_object_hint(name); !hint.empty()) return problem + hint;
  if (catalog_.find_action(name)) return problem + "; to test an action, write doing(" + name + ")";
  if (catalog_.find_event(name)) return problem + "; to test an event, write active(" + name + ")";
  if (name == kHomeName || catalog_.find_world_place(name))
    return problem + "; to test where an agent is, write at(" + name + ")";
  if (name.starts_with("trip.") && catalog_.spec.map.empty())
    return problem + "; declare that measure in the model's `map`, with its usual value";
  std::vector<std::string> names = catalog_.level_names();
  for (const MapMeasure& measure : catalog_.spec.map) {
    names.insert(names.end(), {"trip." + measure.name, "home." + measure.name});
    for (const Place& each : catalog_.spec.places) names.push_back(each.name + "." + measure.name);
  }
  for (const std::string& path : table_.paths()) names.push_back(path);
  names.insert(names.end(),
               {"weighted", "time", "hour", "day", "pi", "weekday", "alive", "household_size"});
  for (const std::string& path : names) {
    const Field* own = table_.find(path);
    if (own != nullptr && own->kind.world_place != kNone && path.ends_with("." + name))
      return problem + "; did you mean " + quote(path) + "?";
  }
  const auto best = closest(name, names);
  return problem + (best ? "; did you mean " + quote(*best) + "?"
                         : "; it is no level, parameter or path of this model (a population's "
                           "column sets the parameter of its name, so declare one)");
}

}  // namespace needsim::detail
