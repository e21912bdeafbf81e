// What the methods of a compiled equation may hold. See docs/reference/file-formats.md.

#include "lower/traced.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "base/text.hpp"
#include "lower/formulas.hpp"
#include "needsim/errors.hpp"

namespace needsim::detail {
namespace {

/// Where `Agent::evaluate` lowers, so that a draw is the same whether it is compiled or not.
constexpr const char* kEvaluated = "evaluate";

std::vector<std::string> names_in(const Expr& call) {
  std::vector<std::string> names;
  for (const Expr& argument : call->arguments) names.push_back(argument->text);
  return names;
}

/// Whether it can be infinite other than by a sum or product that overflows. That would take a
/// stock near 1e308, and is clipped as an ExpressionEquation's is, rather than tested each step.
bool may_be_endless(Term value) {
  std::vector<Term> open = {value};
  std::unordered_set<NodeId> seen;
  while (!open.empty()) {
    const Term term = open.back();
    open.pop_back();
    if (term->range.bounded() || !seen.insert(term.id).second) continue;
    if (term->kind != Node::Kind::kOperation || term->op == Op::kCall || term->op == Op::kExp ||
        (term->op == Op::kDivide && term.operand(1)->range.holds_zero())) {
      return true;
    }
    for (const NodeId operand : term->operands) {
      if (operand != kNoNode) open.push_back({term.graph, operand});
    }
  }
  return false;
}

}  // namespace

TracedLowerer::TracedLowerer(Lowerer& lowerer, int drive, int action)
    : lowerer_(lowerer),
      catalog_(lowerer.catalog_),
      graph_(lowerer.graph_),
      drive_(drive),
      equation_(*catalog_.traced(drive)),
      action_(action) {}

Term TracedLowerer::level() {
  return has(Method::kLevel) ? method_without_action(Method::kLevel) : gauge({}).level();
}

Term TracedLowerer::level_change() {
  return has(Method::kLevelChange)
             ? method(Method::kLevelChange)
             : default_level_change(total_change(), [&] { return gauge({}); });
}

std::string TracedLowerer::place(Method method) const {
  return equation_path(catalog_.levels[drive_]) + ": " + equation_.name + "." +
         TracedEquation::kMethodNames.at(method);
}

bool TracedLowerer::has(Method method) const {
  return equation_.expressions.contains(TracedEquation::kMethodNames.at(method));
}

Term TracedLowerer::method(Method method) {
  if (!has(method)) {
    if (method == Method::kMin) return graph_.constant(0);
    throw field_error(place(method), "is missing");
  }
  Lowerer::Context scope{place(method), {.marks = FieldKind::kOfEquation, .level = drive_}};
  scope.traced = this;
  Term value;
  lowerer_.reads_of([&] {
    value =
        lowerer_.lower(equation_.expressions.at(TracedEquation::kMethodNames.at(method)), scope);
    lowerer_.check_reads(scope.kind, scope.path);
  });
  if (const Requirement* rule = graph_.requirement_of(value.id); rule && rule->checked == kNoNode) {
    refuse(*rule);
  }
  if (!value.is_constant() && value->range.nan) graph_.note_path(value.id, scope.path);
  if (!may_be_endless(value)) return value;
  // A NaN is let through, so that it is traced to where it arose.
  const Term is_not_infinite = graph_.operation(Op::kNotEqual, graph_.operation(Op::kAbs, value),
                                                graph_.constant(kInfinity));
  return guarded(value, value.is_constant() ? graph_.constant(0) : is_not_infinite, method,
                 "must be finite");
}

void TracedLowerer::refuse(const Requirement& fault) const {
  const std::string action =
      action_ == kNone ? "" : ", for the action " + quote(catalog_.action_name(action_));
  throw field_error(fault.path + action, fault.rule);
}

Term TracedLowerer::method_without_action(Method wanted) {
  return lowerer_.remembered(
      {place(wanted), kNoNode, false},
      [&] { return TracedLowerer(lowerer_, drive_).method(wanted); }, false);
}

/// `given` are the raw level, the minimum and the maximum, unless they are this equation's own.
Gauge<Term> TracedLowerer::gauge(const std::vector<Term>& given) {
  const auto read = [&](Method which) {
    return given.empty() ? method_without_action(which) : given[which];
  };
  const Term raw = read(Method::kRaw);
  const Term low = read(Method::kMin);
  const Term high = read(Method::kMax);
  return {raw, low,
          guarded(high, compare(Op::kGreater, high, low), Method::kMax, "must be above the min")};
}

Term TracedLowerer::total_change() {
  return total_raw_change(graph_.constant(0), entries({place(Method::kLevelChange)}),
                          [&](Promised each) {
                            TracedLowerer one(lowerer_, drive_, action_);
                            one.entry_ = each;
                            return one.method(Method::kChange);
                          });
}

/// Unlike a field's rule, this one binds only where the value is used.
Term TracedLowerer::guarded(Term checked, Term holds, Method method, const std::string& rule) {
  if (holds.is(1)) return checked;
  const Requirement requirement{place(method), rule, checked.id};
  if (holds.is_constant() && checked.is_constant()) {
    throw field_error(requirement.path, rule + ", but is " + show(checked->number));
  }
  const Term guard = graph_.operation(Op::kSelect, holds, checked, graph_.constant(kNaN));
  graph_.note_requirement(guard.id, requirement);
  return guard;
}

std::optional<Term> TracedLowerer::lower(const Expr& expression, Lowerer::Context& scope) {
  const std::string& text = expression->text;
  if (expression->kind == Expr::Kind::kName) return name(text);
  if (expression->kind != Expr::Kind::kCall) return std::nullopt;
  const std::vector<Expr>& arguments = expression->arguments;
  const auto takes = [&](std::size_t count) {
    lowerer_.require_arguments(expression, scope, count, count);
  };
  if (text == "if" && arguments.size() == 3) {
    // Most branches are for other actions and levels.
    const Term condition = lowerer_.lower(arguments[0], scope);
    if (!condition.is(0) && !condition.is(1)) return std::nullopt;
    return lowerer_.lower(arguments[condition.is(1) ? 1 : 2], scope);
  }
  if (text == "default_level" || text == "default_change") {
    const std::size_t changes = text == "default_change" ? 1 : 0;
    if (arguments.size() != changes + 3) takes(changes);
    std::vector<Term> gauges;
    for (std::size_t at = changes; at < arguments.size(); ++at) {
      gauges.push_back(lowerer_.lower(arguments[at], scope));
    }
    if (changes == 0) return gauge(gauges).level();
    return default_level_change(lowerer_.lower(arguments[0], scope), [&] { return gauge(gauges); });
  }
  if (text == "evaluate") {
    takes(1);
    return evaluate(lowerer_, arguments[0], scope);
  }
  if (text == "term") return lowerer_.lower(term(expression, scope), scope);
  if (text.starts_with("curves.") && equation_.curves.contains(text.substr(text.find('.') + 1))) {
    takes(1);
    return lowerer_.curve(equation_path(catalog_.levels[drive_]) + "." + text,
                          lowerer_.lower(arguments[0], scope));
  }
  if (text == "is_nan") {
    takes(1);
    const Term tested = lowerer_.lower(arguments[0], scope);
    return tested->range.nan ? graph_.operation(Op::kNotEqual, tested, tested) : graph_.constant(0);
  }
  if (text == "total_change") {
    takes(0);
    if (entry_) throw field_error(scope.path, "total_change() is the sum of this very method");
    entries(scope);
    return total_change();
  }
  if (text == "amount") return amount(expression, scope);
  if (text == "shift") return shift(expression, scope);
  if (text == "fault" || text == "refuse") return fault(expression, scope);
  return test(expression, scope);
}

std::optional<Term> TracedLowerer::name(const std::string& text) {
  if (text == "agent.index") return own_index(graph_, Scope::kAgent);
  if (text == "agent.world") return index_column(graph_, kWorldIdColumn, kByAgent);
  const auto is_named = [&](const auto& field) { return text == "self." + field.first; };
  if (std::ranges::none_of(equation_.fields, is_named)) return std::nullopt;
  return lowerer_.field(equation_path(catalog_.levels[drive_]) + text.substr(text.find('.')));
}

/// Whether something that is known by now is one of those named.
std::optional<Term> TracedLowerer::test(const Expr& call, const Lowerer::Context& scope) {
  const std::string& text = call->text;
  std::string actual;
  if (text == "target") {
    actual = catalog_.levels[entry(scope).level].name;
  } else if (text == "timing") {
    actual = kTimingFields.at(entry(scope).timing).text;
  } else if (text == "type") {
    actual = catalog_.type_name(lowerer_.type()).value_or("");
    if (call->arguments.empty()) return graph_.constant(actual.empty() ? 1 : 0);
  } else if (text == "action" || text == "changes") {
    std::vector<std::string> promised;
    for (const Promised& each : entries(scope)) promised.push_back(name_of(each));
    if (text == "changes") return graph_.constant(promised == names_in(call) ? 1 : 0);
    actual = catalog_.action_name(action_);
  } else {
    return std::nullopt;
  }
  return graph_.constant(std::ranges::count(names_in(call), actual) > 0 ? 1 : 0);
}

Term TracedLowerer::amount(const Expr& call, const Lowerer::Context& scope) {
  std::optional<Promised> wanted;
  if (call->arguments.empty()) {
    wanted = entry(scope);
  } else {
    const std::string& named =
        lowerer_.named_argument(call, scope, "a change, as in amount(on_finish.food)");
    for (const Promised& each : entries(scope)) {
      if (name_of(each) == named) wanted = each;
    }
  }
  if (!wanted) return graph_.constant(0);
  // An amount may read what an equation may not.
  Reads outer = std::exchange(lowerer_.reads_, {});
  const Term value = formulas::output_change(lowerer_, action_, wanted->timing, wanted->level);
  lowerer_.reads_ = std::move(outer);
  return value;
}

/// `shift(expression, level, amount)`, in which `target()` is the level of the change at hand.
Term TracedLowerer::shift(const Expr& call, Lowerer::Context& scope) {
  lowerer_.require_arguments(call, scope, 3, 3);
  const Expr& named = call->arguments[1];
  const int level = named->kind == Expr::Kind::kCall && named->text == "target"
                        ? entry(scope).level
                        : catalog_.level_index(named->text, scope.path);
  return formulas::shift(
      lowerer_, [&](Lowerer& seeing) { return evaluate(seeing, call->arguments[0], scope); }, level,
      [&] { return lowerer_.lower(call->arguments[2], scope); });
}

/// An ordinary expression, written out or kept as a term.
Term TracedLowerer::evaluate(Lowerer& lowerer, const Expr& written,
                             const Lowerer::Context& scope) const {
  const bool is_kept = written->kind == Expr::Kind::kCall && written->text == "term";
  const Expr& expression = is_kept ? term(written, scope) : written;
  try {
    return lowerer.expression(expression, kEvaluated);
  } catch (const ModelError& error) {
    throw field_error(scope.path, error.what());
  }
}

const Expr& TracedLowerer::term(const Expr& call, const Lowerer::Context& scope) const {
  return equation_.terms[numbered(call, scope, "terms", equation_.terms.size())];
}

/// The place, from 0, of the one that a call's argument counts from 1.
std::size_t TracedLowerer::numbered(const Expr& call, const Lowerer::Context& scope,
                                    const std::string& list, std::size_t count) const {
  lowerer_.require_arguments(call, scope, 1, 1);
  const double number = call->arguments[0]->number;
  if (!(number >= 1 && number <= static_cast<double>(count)) || number != std::floor(number)) {
    throw field_error(scope.path, call->text + "() takes the number, from 1, of one of " +
                                      "the equation's " + list + ", of which there are " +
                                      std::to_string(count));
  }
  return static_cast<std::size_t>(number) - 1;
}

/// `fault` is a NaN that says why. `refuse` says so now, whether or not an agent would get there.
Term TracedLowerer::fault(const Expr& call, const Lowerer::Context& scope) {
  const Requirement requirement{
      scope.path, equation_.faults[numbered(call, scope, "faults", equation_.faults.size())]};
  if (call->text == "refuse") refuse(requirement);
  // No index has a fraction, so this never holds; yet it is not folded into the one plain NaN.
  const std::size_t key = std::hash<std::string>{}(requirement.path + requirement.rule) >> 16U;
  const Term never =
      compare(Op::kEqual, own_index(graph_, Scope::kAgent), static_cast<double>(key) + 0.5);
  const Term failed =
      graph_.operation(Op::kSelect, never, graph_.constant(0), graph_.constant(kNaN));
  graph_.note_requirement(failed.id, requirement);
  return failed;
}

std::vector<Promised> TracedLowerer::entries(const Lowerer::Context& scope) const {
  if (action_ == kNone) throw field_error(scope.path, "is given no action, so it cannot read one");
  return lowerer_.workshop().fields.promised(action_);
}

const Promised& TracedLowerer::entry(const Lowerer::Context& scope) const {
  if (!entry_) throw field_error(scope.path, "is given no output change, so it cannot read one");
  return *entry_;
}

std::string TracedLowerer::name_of(const Promised& entry) const {
  return kTimingFields.at(entry.timing).text + ("." + catalog_.levels[entry.level].name);
}

}  // namespace needsim::detail
