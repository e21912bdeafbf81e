// The functions of an expression that read other agents.

#include <utility>

#include "lower/lowerer.hpp"

namespace needsim::detail {

[[gnu::noinline]] Term Lowerer::aggregate(const Expr& expression, Context& scope) {
  require_arguments(expression, scope, 1, 1);
  const std::string& name = expression->text;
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
  const Aggregation aggregation = aggregations().at(name);
  const Term result = view_.aggregate ? view_.aggregate(aggregation, operand)
                                      : graph_.aggregate(aggregation, workshop_.everyone(operand));
  scope.draws = draws;
  graph_.note_path(result.id, name + "() in " + scope.path);

  inside.changing = name + "()";
  inside.per_agent = reach_of(aggregation) == Reach::kWorld ? inside.changing : "";
  inside.stores.reset();  // No action of one agent is weighed as moving it.
  reads_.include(inside);
  return result;
}

}  // namespace needsim::detail
