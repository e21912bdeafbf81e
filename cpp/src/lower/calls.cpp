// The operators and functions of an expression.

#include <algorithm>
#include <numeric>

#include "base/stack.hpp"
#include "base/text.hpp"
#include "graph/draws.hpp"
#include "lower/clock_terms.hpp"
#include "lower/lowerer.hpp"
#include "lower/moment.hpp"
#include "lower/traced.hpp"
#include "needsim/errors.hpp"

namespace needsim::detail {
namespace {

/// Across all the fields that one field reads.
constexpr int kDeepestLowering = 2'500;
constexpr std::size_t kMany = 4'096;

using Terms = std::vector<Term>;

struct BuiltIn {
  std::size_t least;
  std::size_t most;
  Term (*make)(const Terms&);
  bool is_condition = false;
};

template <Term (*kCombine)(Term, Term)>
Term combine(const Terms& terms) {
  return std::accumulate(terms.begin() + 1, terms.end(), terms[0], kCombine);
}

template <Op kOp>
Term comparison(const Terms& terms) {
  return compare(kOp, terms[0], terms[1]);
}

template <Op kOp>
Term unary(const Terms& terms) {
  return terms[0].graph->operation(kOp, terms[0]);
}

template <const LaneFunction& (*kFunction)()>
Term from_library(const Terms& terms) {
  return detail::call(kFunction(), terms[0]);
}

const std::map<std::string, BuiltIn>& built_ins() {
  static const std::map<std::string, BuiltIn> table = {
      {"+", {2, 2, combine<operator+ >}},
      {"-", {1, 2, [](const Terms& t) { return t.size() == 1 ? -t[0] : t[0] - t[1]; }}},
      {"*", {2, 2, combine<operator*>}},
      {"/", {2, 2, combine<operator/ >}},
      {"**", {2, 2, combine<power>}},
      {"%", {2, 2, combine<modulo>}},
      {"<", {2, 2, comparison<Op::kLess>, true}},
      {"<=", {2, 2, comparison<Op::kLessEqual>, true}},
      {">", {2, 2, comparison<Op::kGreater>, true}},
      {">=", {2, 2, comparison<Op::kGreaterEqual>, true}},
      {"==", {2, 2, comparison<Op::kEqual>, true}},
      {"!=", {2, 2, comparison<Op::kNotEqual>, true}},
      {"and", {2, kMany, combine<both>, true}},
      {"or", {2, kMany, combine<either>, true}},
      {"not", {1, 1, [](const Terms& t) { return negation(t[0]); }, true}},
      {"if", {3, 3, [](const Terms& t) { return select(t[0], t[1], t[2]); }}},
      {"min", {2, kMany, combine<min>}},
      {"max", {2, kMany, combine<max>}},
      {"abs", {1, 1, unary<Op::kAbs>}},
      {"sqrt", {1, 1, unary<Op::kSqrt>}},
      {"exp", {1, 1, unary<Op::kExp>}},
      {"floor", {1, 1, unary<Op::kFloor>}},
      {"log", {1, 1, from_library<library::log>}},
      {"sin", {1, 1, from_library<library::sin>}},
      {"cos", {1, 1, from_library<library::cos>}},
      {"clip", {3, 3, [](const Terms& t) { return clip(t[0], t[1], t[2]); }}},
      {"between", {3, 3, [](const Terms& t) { return between(t[0], t[1], t[2]); }, true}},
  };
  return table;
}

struct DrawKind {
  std::size_t arguments;
  Distribution distribution;
  /// Whether it is drawn in each step in any field. The others are for life in most.
  bool anew;
};

const std::map<std::string, DrawKind>& draws() {
  using enum Distribution;
  static const std::map<std::string, DrawKind> table = {
      {"uniform", {2, kUniform, false}}, {"normal", {2, kNormal, false}},
      {"random", {0, kUniform, true}},   {"random_normal", {0, kNormal, true}},
      {"chance", {1, kUniform, true}},
  };
  return table;
}

const std::map<std::string, Distribution>& daily_draws() {
  static const std::map<std::string, Distribution> table = {
      {"daily_random", Distribution::kUniform}, {"daily_normal", Distribution::kNormal}};
  return table;
}

/// Kept out of the recursion, whose stack frames must stay small.
[[gnu::noinline]] Term apply_built_in(const BuiltIn& function, const std::string& name, Terms terms,
                                      bool slack) {
  if (slack && name == ">=") terms[1] = terms[1] - kSlack;
  if (slack && name == "<=") terms[1] = terms[1] + kSlack;
  return function.make(terms);
}

[[noreturn, gnu::noinline]] void refuse_depth(const std::string& path) {
  throw field_error(path, "with the fields that it reads, it is more than " +
                              std::to_string(kDeepestLowering) + " operations deep; simplify it");
}

class Deeper {
 public:
  explicit Deeper(int& depth) : depth_(depth) { ++depth_; }
  Deeper(const Deeper&) = delete;
  Deeper& operator=(const Deeper&) = delete;
  ~Deeper() { --depth_; }

 private:
  int& depth_;
};

}  // namespace

bool is_written_as_condition(const Catalog& catalog, const Expr& expression) {
  const Expr* written = &expression;
  const Table& parameters = catalog.spec.parameters;
  while ((*written)->kind == Expr::Kind::kName) {
    const auto found = std::ranges::find(parameters, (*written)->text, &Table::value_type::first);
    if (found == parameters.end()) return false;
    written = &found->second;
  }
  const std::string& name = (*written)->text;
  if ((*written)->kind == Expr::Kind::kNumber) return !name.empty();
  if ((*written)->kind != Expr::Kind::kCall || catalog.has_curve(name)) return false;
  const auto function = built_ins().find(name);
  return function != built_ins().end() ? function->second.is_condition
                                       : name == "doing" || name == "chance" || name == "at";
}

Term Lowerer::lower(const Expr& expression, Context& scope) {
  // A subexpression that is shared, as the middle of `a < b < c` is, draws once.
  const auto found = scope.lowered.find(expression.identity());
  if (found != scope.lowered.end()) return found->second;
  const Deeper deeper(workshop_.depth);
  if (workshop_.depth > kDeepestLowering) refuse_depth(scope.path);
  const Term term = with_enough_stack([&] {
    if (scope.traced != nullptr) {
      if (const auto own = scope.traced->lower(expression, scope)) return *own;
    }
    return expression->kind == Expr::Kind::kCall ? call(expression, scope)
                                                 : lower_other(expression, scope);
  });
  scope.lowered.emplace(expression.identity(), term);
  return term;
}

[[gnu::noinline]] Term Lowerer::lower_other(const Expr& expression, Context& scope) {
  const std::vector<Expr>& arguments = expression->arguments;
  switch (expression->kind) {
    case Expr::Kind::kName:
      if (const auto term = find(expression->text, scope)) return *term;
      throw unknown_error(place(scope.path), unknown(expression->text));
    case Expr::Kind::kPart: {
      const std::string path = scope.path + "." + expression->text;
      if (field_at(path) == nullptr) {
        throw field_error(scope.path, "a curve object can stand only in a field of the model");
      }
      return arguments.size() > 1 ? curve(path, lower(arguments[1], scope)) : field(path);
    }
    case Expr::Kind::kTable:
      return graph_.operation(Op::kCall, lower(arguments[0], scope), {}, {},
                              graph_.keep(expression->table));
    case Expr::Kind::kRequire: {
      const bool is_part = arguments[0]->kind == Expr::Kind::kPart;
      const Term checked = lower(arguments[0], scope);
      return require(checked, truth(lower(arguments[1], scope)),
                     is_part ? scope.path + "." + arguments[0]->text : scope.path,
                     expression->text);
    }
    default:
      return graph_.constant(expression->number);
  }
}

Term Lowerer::call(const Expr& expression, Context& scope) {
  const std::string& name = expression->text;
  // A model's own name wins, so that a later release can add a built-in.
  if (catalog_.has_curve(name)) return call_curve(expression, scope);
  const auto function = built_ins().find(name);
  if (function == built_ins().end()) {
    if (name == "doing") return doing(expression, scope);
    if (name == "active") return active(expression, scope);
    if (name == "at") return at(expression, scope);
    if (aggregations().contains(name)) return aggregate(expression, scope);
    if (draws().contains(name)) return draw(expression, scope);
    if (daily_draws().contains(name)) return daily_draw(expression, scope);
    return call_curve(expression, scope);
  }
  require_arguments(expression, scope, function->second.least, function->second.most);
  Terms terms;
  for (const Expr& argument : expression->arguments) terms.push_back(lower(argument, scope));
  return apply_built_in(function->second, name, std::move(terms), scope.slack);
}

[[gnu::noinline]] void Lowerer::require_arguments(const Expr& call, const Context& scope,
                                                  std::size_t least, std::size_t most) const {
  const std::size_t given = call->arguments.size();
  if (given >= least && given <= most) return;
  throw field_error(
      place(scope.path),
      call->text + "() takes " + std::to_string(least) + (most > least ? " or more" : "") +
          (least == 1 ? " argument" : " arguments") + ", but is given " + std::to_string(given) +
          (call->text == "between" ? "; write between(hour, 7, 21)"
           : call->text == "count" ? "; write count(doing(work)), or count(true) for all the living"
                                   : ""));
}

const std::string& Lowerer::named_argument(const Expr& expression, const Context& scope,
                                           const char* what) const {
  require_arguments(expression, scope, 1, 1);
  const Expr& argument = expression->arguments[0];
  if (argument->kind != Expr::Kind::kName) {
    throw field_error(place(scope.path), expression->text + "() takes " + what);
  }
  return argument->text;
}

[[gnu::noinline]] Term Lowerer::doing(const Expr& expression, const Context& scope) {
  const std::string& name =
      named_argument(expression, scope, "an action's name, as in doing(sleep)");
  const auto action = name == "idle" ? kNone : catalog_.find_action(name);
  if (!action) {
    throw unknown_error(
        place(scope.path),
        "unknown action " + quote(name) +
            (catalog_.find_event(name) ? "; to test an event, write active(" + name + ")"
                                       : suggest(name, catalog_.action_names())));
  }
  reads_.changing = reads_.per_agent = "doing(" + name + ")";
  return compare(Op::kEqual, index_column(graph_, SingleColumn("action").place, kByState), *action);
}

[[gnu::noinline]] Term Lowerer::active(const Expr& expression, const Context& scope) {
  const std::string& name =
      named_argument(expression, scope, "an event's name, as in active(blight)");
  if (const auto event = catalog_.find_event(name)) return active(*event);
  throw unknown_error(place(scope.path), "unknown event " + quote(name) +
                                             (catalog_.find_action(name)
                                                  ? "; to test an action, write doing(" + name + ")"
                                                  : suggest(name, catalog_.event_names())));
}

Term Lowerer::standard_draw(Distribution distribution, const std::string& path, int position,
                            Scope scope, bool anew) {
  return draw_under({path, position, distribution}, path, scope,
                    anew ? clock_term(workshop_, kStep) : graph_.constant(0));
}

Term Lowerer::draw_under(const DrawSite& site, const std::string& path, Scope scope, Term counter) {
  const std::string key = (site.is_daily ? "daily draw " : "draw ") +
                          std::to_string(static_cast<int>(site.distribution)) + " " + path + " " +
                          std::to_string(site.position);
  return graph_.operation(
      Op::kCall, index_column(graph_, kWorldIdColumn, kByAgent),
      index_column(graph_, scope == Scope::kAgent ? kDrawNumberColumn : kHouseholdNumberColumn,
                   kByAgent),
      counter,
      graph_.function(key, [&] { return draw_function(site, scope == Scope::kHousehold); }));
}

Term Lowerer::chance(Term rate, Term uniform) const {
  return compare(Op::kLess, uniform,
                 1.0 - graph_.operation(Op::kExp, -rate * (catalog_.minutes_at(1) / 60)));
}

[[gnu::noinline]] Term Lowerer::draw(const Expr& expression, Context& scope) {
  const std::string& name = expression->text;
  const DrawKind& kind = draws().at(name);
  require_arguments(expression, scope, kind.arguments, kind.arguments);
  const bool anew = kind.anew || scope.kind.is(FieldKind::kDrawsAnew);
  const int position = scope.draws++;
  Terms terms;
  const Reads read = reads_of([&] {
    for (const Expr& argument : expression->arguments) terms.push_back(lower(argument, scope));
  });
  if (!anew && !read.changing.empty()) {
    throw field_error(place(scope.path),
                      name + "() is drawn once, so its arguments may " +
                          "read only what does not change in a run, but they read " +
                          quote(read.changing));
  }

  const bool is_shared = scope.kind.is(FieldKind::kOfHousehold);
  (is_shared ? reads_.per_household : reads_.per_agent) = scope.path;
  if (anew) reads_.changing = name + "()";
  reads_.random = reads_.random || anew;
  const Term standard = standard_draw(kind.distribution, scope.path, position,
                                      is_shared ? Scope::kHousehold : Scope::kAgent, anew);
  if (kind.anew) return terms.empty() ? standard : chance(terms[0], standard);
  return terms[0] + (name == "normal" ? terms[1] : terms[1] - terms[0]) * standard;
}

[[gnu::noinline]] Term Lowerer::daily_draw(const Expr& expression, Context& scope) {
  const std::string name = expression->text + "()";
  if (expression->arguments.size() > 1) {
    throw field_error(
        place(scope.path),
        name + " takes at most 1 argument, the hour at which it is drawn, but is given " +
            std::to_string(expression->arguments.size()) + "; to scale it, write 7 + 0.5 * " +
            name);
  }
  const auto site =
      std::make_unique<DrawSite>(scope.path, scope.draws++, daily_draws().at(expression->text));
  site->is_daily = true;
  Term hour = graph_.constant(0);
  const Reads read = reads_of([&] {
    for (const Expr& argument : expression->arguments) hour = lower(argument, scope);
  });
  if (!read.changing.empty()) {
    throw field_error(place(scope.path),
                      "the hour of " + name +
                          " may read only what does not change in a run, but reads " +
                          quote(read.changing));
  }
  require(hour, both(compare(Op::kGreaterEqual, hour, -24.0), compare(Op::kLessEqual, hour, 48.0)),
          scope.path, "the hour of " + name + " must lie in -24..48");

  Term counter = clock("day") + 1;
  if (!hour.is(0)) counter = counter + graph_.operation(Op::kFloor, (clock("hour") - hour) / 24);
  // With an hour above 24, the count can begin at -1.
  if (hour->range.high > 24)
    counter = select(compare(Op::kLess, counter, 0.0), graph_.constant(0x1p32), counter);
  const bool is_shared = scope.kind.is(FieldKind::kOfHousehold);
  (is_shared ? reads_.per_household : reads_.per_agent) = scope.path;
  reads_.changing = name;
  return draw_under(*site, scope.path, is_shared ? Scope::kHousehold : Scope::kAgent, counter);
}

[[gnu::noinline]] Term Lowerer::call_curve(const Expr& expression, Context& scope) {
  const std::string& name = expression->text;
  const Field* entry = field_at(name);
  if (entry != nullptr && entry->kind.role == FieldKind::Role::kCurve) {
    require_arguments(expression, scope, 1, 1);
    return curve(name, lower(expression->arguments[0], scope));
  }
  if (entry != nullptr || catalog_.find_level(name)) {
    throw field_error(
        place(scope.path),
        quote(name) + " is a number, not a curve or a function; to multiply, write *");
  }
  const std::string hint =
      name == "sum" ? "; to add over the household, write total(...)"
      : name == "any" || name == "all"
          ? "; to test the household, write count(...) > 0, or count(not ...) == 0"
          : curve_object_hint(name);
  std::vector<std::string> names = {"doing", "active", "at"};
  for (const auto& [known, kind] : aggregations()) names.push_back(known);
  for (const auto& [known, kind] : draws()) names.push_back(known);
  for (const auto& [known, kind] : daily_draws()) names.push_back(known);
  for (const auto& [known, function] : built_ins()) names.push_back(known);
  for (const auto& [known, shape] : catalog_.spec.curves) names.push_back(known);
  throw unknown_error(place(scope.path), "unknown function " + quote(name) +
                                             (hint.empty() ? suggest(name, names) : hint));
}

}  // namespace needsim::detail
