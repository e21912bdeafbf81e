// Lowers fields, once each, and holds them to their rules.

#include "lower/lowerer.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "needsim/errors.hpp"

namespace needsim::detail {
namespace {

using enum FieldKind::Role;
using enum FieldKind::Rule;

/// Fields that read fields, one inside another.
constexpr std::size_t kLongestChain = 500;

std::string range_rule(const Level& level) {
  if (level.is_stock()) return "must lie between 0 and " + level.name + ".capacity";
  const std::string rule = "must lie in " + show(level.min) + ".." + show(level.max);
  return level.kind == Level::Kind::kNeed ? rule + " (a need is a fraction: write 80% as 0.8)"
                                          : rule;
}

}  // namespace

void Reads::include(const Reads& other) {
  for (const auto example :
       {&Reads::changing, &Reads::per_agent, &Reads::per_household, &Reads::venue_parameter,
        &Reads::trip_to_venue, &Reads::trip, &Reads::sum}) {
    if ((this->*example).empty()) this->*example = other.*example;
  }
  random = random || other.random;
  mood = mood || other.mood;
  external = external || other.external;
  last_equation = std::max(last_equation, other.last_equation);
  stores |= other.stores;
  weights |= other.weights;
  venues |= other.venues;
}

std::string broken(const Requirement& requirement, double number) {
  return requirement.path + ": " + requirement.rule +
         (requirement.checked == kNoNode ? "" : ", but is " + show(number));
}

Lowerer::Lowerer(Workshop& workshop, int type, View view, std::shared_ptr<Memos> common,
                 const Lowerer* base)
    : workshop_(workshop),
      catalog_(workshop.catalog),
      graph_(workshop.graph),
      table_(workshop.fields.of_type(type)),
      type_(type),
      view_(std::move(view)),
      base_(base),
      common_(std::move(common)) {}

std::size_t Lowerer::MemoHash::operator()(const MemoKey& key) const {
  return std::hash<std::string>{}(std::get<0>(key)) + static_cast<std::size_t>(std::get<1>(key));
}

const Field* Lowerer::field_at(const std::string& path) const {
  workshop_.apart |= workshop_.fields.overriding(path);
  return table_.find(path);
}

void Lowerer::lower_if_given(const std::string& path) {
  const Field* entry = field_at(path);
  if (entry == nullptr) return;
  if (entry->kind.role == kCurve) {
    curve(path, graph_.column(kArgumentColumn, {}, kByState));
  } else if (entry->is_given()) {
    field(path);
  }
}

Term Lowerer::field(const std::string& path) { return resolve(path, std::nullopt, false); }

std::optional<Term> Lowerer::optional_field(const std::string& path) {
  const Field* entry = field_at(path);
  if (entry == nullptr || !entry->is_given()) return {};
  return field(path);
}

Term Lowerer::curve(const std::string& path, Term x) { return resolve(path, x, false); }

Term Lowerer::expression(const Expr& expression, const std::string& place) {
  Context scope;
  scope.path = place;
  return lower(expression, scope);
}

Reads Lowerer::reads_of(const std::function<void()>& lower) {
  Reads outer = std::exchange(reads_, {});
  lower();
  Reads inner = std::exchange(reads_, std::move(outer));
  reads_.include(inner);
  return inner;
}

const Lowerer::Memo* Lowerer::recall(const MemoKey& key) const {
  const auto shared = common_->find(key);
  if (shared != common_->end() && !shared->second.apart[type_]) return &shared->second;
  if (const auto found = own_.find(key); found != own_.end()) return &found->second;
  return base_ != nullptr ? base_->recall(key) : nullptr;
}

Term Lowerer::remembered(const MemoKey& key, const std::function<Term()>& lower, bool is_named) {
  const std::string& path = std::get<0>(key);
  if (const Memo* known = recall(key)) {
    reads_.include(known->reads);
    workshop_.apart |= known->apart;
    return {&graph_, known->node};
  }
  const auto lower_and_keep = [&] {
    Memo memo;
    memo.apart =
        workshop_.types_apart([&] { memo.reads = reads_of([&] { memo.node = lower().id; }); });
    workshop_.apart |= memo.apart;
    const Term term{&graph_, memo.node};
    Memos& memos = memo.apart[type_] ? own_ : *common_;
    memos.emplace(key, std::move(memo));
    return term;
  };
  if (!is_named) return lower_and_keep();
  if (const auto first = std::ranges::find(open_, path); first != open_.end()) {
    std::string circle;
    std::for_each(first, open_.end(), [&](const std::string& link) { circle += link + " -> "; });
    throw field_error(place(*first),
                      "depends on itself, in the cycle " + circle + path +
                          "; give one of these a value that does not read the others");
  }
  if (open_.size() >= kLongestChain) {
    throw field_error(place(open_.front()),
                      "reads through a chain of more than " + std::to_string(kLongestChain) +
                          " other fields; declare parameters before those that read them");
  }
  open_.push_back(path);
  Term term;
  try {
    term = lower_and_keep();
  } catch (...) {
    open_.pop_back();
    throw;
  }
  open_.pop_back();
  if (term->kind == Node::Kind::kOperation || !term->range.finite()) {
    graph_.note_path(term.id, path);
  }
  return term;
}

Term Lowerer::resolve(const std::string& path, std::optional<Term> x, bool slack) {
  return remembered({path, x ? x->id : kNoNode, slack}, [&] {
    workshop_.apart |= workshop_.fields.overriding(path);
    const Field& entry = table_.at(path);
    if (entry.kind.is(FieldKind::kOfVenue) && view_.venue != entry.kind.world_place)
      return venue_field(path, entry.kind.world_place);
    Context scope{path, entry.kind, x, slack || entry.kind.is(FieldKind::kWithSlack), 0, {}};
    const Term value = overridden(entry, scope);
    check_reads(entry.kind, path);
    return apply_rules(entry, path, value);
  });
}

Term Lowerer::overridden(const Field& field, Context& scope, std::span<const Axis> axes) {
  const auto as_written = [&] {
    if (!field.expression) {
      throw field_error(scope.path,
                        "only an array or a trait gives this field, and that does not reach an "
                        "added agent or the others; give the field a value in the model too");
    }
    const Expr& written = *field.expression;
    if (written->kind == Expr::Kind::kNumber && !std::isfinite(written->number) &&
        (std::isnan(written->number) || !field.kind.is(FieldKind::kMayBeInfinite))) {
      throw field_error(place(scope.path), "must be finite");
    }
    return lower(written, scope);
  };
  if (axes.empty()) return as_written();
  const Axis axis = axes.front();
  const ArrayLayer& layer = field.arrays.at(axis);
  if (!layer.numbers) return overridden(field, scope, axes.subspan(1));
  if (axis == kEachAgent) reads_.per_agent = scope.path;
  if (axis == kEachHousehold) reads_.per_household = scope.path;
  const Term given = look_up(layer.numbers, axis);
  const Term reached = is_reached(layer, axis);
  if (reached.is(1)) return given;
  // The numbers are checked at once, though the expression beneath can be only as it runs.
  if (field.kind.role == kLive)
    apply_rules(field, scope.path, select(reached, given, graph_.constant(1)));
  return select(reached, given, overridden(field, scope, axes.subspan(1)));
}

Term Lowerer::look_up(const Numbers& numbers, Axis axis) {
  if ((numbers->array() == (*numbers)(0, 0)).all()) return graph_.constant((*numbers)(0, 0));
  const std::string key = "lookup " + std::to_string(std::hash<Numbers>{}(numbers));
  return graph_.operation(
      Op::kCall, index_column(graph_, kWorldColumn, kByAgent),
      own_index(graph_, axis == kEachHousehold ? Scope::kHousehold : Scope::kAgent), {},
      graph_.function(key, [&] { return lookup_function(numbers); }));
}

Term Lowerer::is_reached(const ArrayLayer& layer, Axis axis) {
  if (!layer.numbers) return graph_.constant(0);
  const Term in_world = layer.reaches ? look_up(layer.reaches, axis) : graph_.constant(1);
  if (axis == kEachWorld) return in_world;
  const std::int64_t count = layer.numbers->cols();
  if (count >= workshop_.counts.at(axis)) {
    workshop_.most.at(axis) = std::min(workshop_.most.at(axis), count);
    return in_world;
  }
  const Term index = own_index(graph_, axis == kEachAgent ? Scope::kAgent : Scope::kHousehold);
  return both(in_world, compare(Op::kLess, index, static_cast<double>(count)));
}

/// Whether an agent has its value from one of the field's arrays, and not from its expression.
Term Lowerer::is_from_array(const Field& field) {
  Term any = graph_.constant(0);
  for (const Axis axis : kAxes) any = either(any, is_reached(field.arrays.at(axis), axis));
  return any;
}

void Lowerer::check_reads(const FieldKind& kind, const std::string& path) const {
  const auto refuse = [&](const std::string& problem) { throw field_error(place(path), problem); };
  if (kind.is(FieldKind::kOfWorld)) check_world_reads(kind, path);
  if ((kind.role == kTrait || kind.role == kCurve) && !reads_.changing.empty()) {
    refuse(std::string(kind.role == kCurve ? "a curve may read x, and otherwise" : "may read") +
           " only what does not change in a run, but reads " + quote(reads_.changing));
  }
  if (kind.is(FieldKind::kOfHousehold) && !reads_.per_agent.empty()) {
    ModelError error = field_error(
        place(path),
        "belongs to a household, so it may read only time, stocks and what is equal across a "
        "household's agents, but it reads " +
            quote(reads_.per_agent) + "; read that through mean(), total() or count()");
    error.unequal_path = reads_.per_agent;
    throw error;
  }
  if (!kind.is(FieldKind::kOfEquation) || kind.role != kLive) return;
  const int equation = catalog_.levels[kind.level].equation;
  if (reads_.mood) refuse("an equation cannot read mood or `weighted`, which depend on it");
  if (reads_.random) refuse("an equation cannot read random(); use uniform() for a trait");
  if (reads_.last_equation >= equation) {
    refuse("an equation may read only earlier equation drives, but it reads " +
           quote(catalog_.levels[catalog_.equations[reads_.last_equation].drive].name) +
           "; declare that one first");
  }
}

Term Lowerer::apply_rules(const Field& field, const std::string& path, Term value) {
  const FieldKind& kind = field.kind;
  // What differs between venues is checked for each, by VenueTables.
  if (kind.is(FieldKind::kOfVenue) && !value.is_constant()) return value;
  if (kind.role == kTrait) {
    const bool may_be_infinite = kind.is(FieldKind::kMayBeInfinite);
    const Term usable = may_be_infinite ? graph_.operation(Op::kEqual, value, value)
                                        : negation(is_not_finite(value));
    if (value->range.nan || (!may_be_infinite && !value->range.finite())) {
      require(value, usable, path, "must be finite");
    }
  }
  if (kind.rule == kNonNegative) {
    return require(value, compare(Op::kGreaterEqual, value, 0.0), path, "must be 0 or more");
  }
  if (kind.rule == kPositive) {
    return require(value, compare(Op::kGreater, value, 0.0), path, "must be above 0");
  }
  if (kind.rule == kWhole) {
    const Term is_whole =
        compare(Op::kEqual, value, max(graph_.operation(Op::kFloor, value), graph_.constant(0)));
    return require(value, is_whole, path, "must be a whole number of 0 or more");
  }
  if (kind.rule != kInRange) return value;

  const Level& owner = catalog_.levels[kind.level];
  const auto [low, high] = owner.is_stock()
                               ? bounds(owner.store)
                               : std::pair(graph_.constant(owner.min), graph_.constant(owner.max));
  const bool written_as_number =
      field.expression && (*field.expression)->kind == Expr::Kind::kNumber;
  const Term is_number = written_as_number ? graph_.constant(1) : is_from_array(field);
  if (!is_number.is(0)) {
    const Term within =
        both(compare(Op::kGreaterEqual, value, low), compare(Op::kLessEqual, value, high));
    require(value, written_as_number ? within : either(negation(is_number), within), path,
            range_rule(owner));
  }
  return kind.is(FieldKind::kClamped) ? clip(value, low, high) : value;
}

Term Lowerer::require(Term checked, Term holds, const std::string& path, const std::string& rule) {
  if (holds.is(1)) return checked;
  const Requirement requirement{place(path), rule, checked.id};
  if (holds.is_constant() && checked.is_constant()) {
    throw field_error(requirement.path, rule + ", but is " + show(checked->number));
  }
  if (holds.is_trait() && checked.is_trait()) {
    // Each type has its own test, which names it.
    workshop_.apart |= workshop_.checked;
    if (workshop_.checked[type_]) workshop_.checks.push_back({requirement, holds.id, type_});
    return checked;
  }
  const Term guarded = graph_.operation(Op::kSelect, holds, checked, graph_.constant(kNaN));
  graph_.note_requirement(guarded.id, requirement);
  return guarded;
}

std::string Lowerer::place(const std::string& path) const {
  const auto type = catalog_.type_name(type_);
  return type && table_.contains(path) ? *type + ":" + path : path;
}

}  // namespace needsim::detail
