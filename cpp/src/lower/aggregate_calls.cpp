// The functions of an expression that read other agents.

#include <utility>

#include "base/text.hpp"
#include "lower/lowerer.hpp"

namespace needsim::detail {

[[gnu::noinline]] Term Lowerer::aggregate(const Expr& expression, Context& scope) {
  require_arguments(expression, scope, 1, 1);
  const std::string& name = expression->text;
  const Aggregation aggregation = aggregations().at(name);
  if (const auto sum = find_sum(catalog_.sums, expression)) return standing_sum(*sum);
  if (is_of_presence(aggregation) && table_.contains(scope.path)) {
    throw field_error(place(scope.path),
                      "an override cannot add a call of " + name +
                          "(), as its value is part of the state; declare it among the model's "
                          "parameters and read that, or use Model.replace");
  }
  Reads inside;
  int draws = scope.draws;
  // Each agent brings its own value, by its own type's fields and its own draws.
  const auto operand = [&](Lowerer& other) {
    Context own{scope.path, scope.kind, scope.x, scope.slack, scope.draws, {}};
    own.kind.marks &= ~unsigned{FieldKind::kOfHousehold};
    Reads outer = std::exchange(other.reads_, {});
    const Term value = other.lower(expression->arguments[0], own);
    inside.include(std::exchange(other.reads_, std::move(outer)));
    draws = own.draws;
    return name == "count" ? truth(value) : value;
  };
  const Term result = view_.aggregate ? view_.aggregate(aggregation, operand)
                                      : graph_.aggregate(aggregation, workshop_.everyone(operand));
  scope.draws = draws;
  graph_.note_path(result.id, name + "() in " + scope.path);

  inside.changing = name + "()";
  const bool is_own =
      reach_of(aggregation) == Reach::kWorld && aggregation != Aggregation::kWorldMean;
  inside.per_agent = is_own ? inside.changing : "";
  inside.per_household = inside.changing;
  inside.stores.reset();  // No action of one agent is weighed as moving it.
  reads_.include(inside);
  return result;
}

Term Lowerer::standing_sum(int sum) {
  const std::string& name = catalog_.sums[sum].call->text;
  reads_.changing = reads_.sum = name + "()";
  if (aggregations().at(name) != Aggregation::kWorldMean) reads_.per_agent = reads_.sum;
  return graph_.column(catalog_.columns.first("sums") + sum,
                       Range::between(-kGreatestSum, kGreatestSum), kByState);
}

Term Lowerer::summand(int sum) {
  const auto& [call, path] = catalog_.sums[sum];
  const std::string name = call->text + "()";
  const auto lower_argument = [&, &call = call, &path = path] {
    Context scope;
    scope.path = path;
    Term value;
    const Reads read = reads_of([&] { value = lower(call->arguments[0], scope); });
    if (!read.sum.empty()) {
      throw field_error(path, name + " cannot go over " + read.sum +
                                  ", as both are taken at one moment; keep the inner one in an "
                                  "attribute, and go over that");
    }
    if (scope.draws > 0) {
      throw field_error(path, "a draw cannot be written inside " + name +
                                  "; declare it as a parameter, and read that");
    }
    const Term is_small =
        compare(Op::kLessEqual, graph_.operation(Op::kAbs, value), kGreatestSummand);
    return require(value, is_small, path, "what " + name + " goes over must lie within 1e90 of 0");
  };
  return remembered({"a summand", sum, false}, lower_argument, false);
}

}  // namespace needsim::detail
