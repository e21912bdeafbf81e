// The functions of an expression that read other agents.

#include <bit>
#include <utility>

#include "base/stack.hpp"
#include "lower/lowerer.hpp"

namespace needsim::detail {
namespace {

/// The same for expressions that are written alike.
std::uint64_t digest(const Expr& expression,
                     std::unordered_map<const Expr::Node*, std::uint64_t>& known) {
  if (const auto found = known.find(expression.identity()); found != known.end())
    return found->second;
  std::uint64_t sum =
      std::hash<std::string>{}(expression->text) ^ std::bit_cast<std::uint64_t>(expression->number);
  for (const Expr& argument : expression->arguments) {
    sum = std::rotl(sum * 0x9E3779B97F4A7C15, 29) ^
          with_enough_stack([&] { return digest(argument, known); });
  }
  return known[expression.identity()] = sum;
}

}  // namespace

const std::map<std::string, Aggregation>& aggregations() {
  using enum Aggregation;
  static const std::map<std::string, Aggregation> table = {
      {"count", kTotal},
      {"total", kTotal},
      {"mean", kMean},
      {"network_total", kNetworkTotal},
      {"network_mean", kNetworkMean},
  };
  return table;
}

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
  std::unordered_map<const Expr::Node*, std::uint64_t> digests;
  const Aggregate wanted{aggregations().at(name), operand,
                         scope.path + " " + std::to_string(scope.draws) + " " +
                             std::to_string(digest(expression, digests))};
  const Term result = view_.aggregate
                          ? view_.aggregate(wanted)
                          : graph_.aggregate(wanted.aggregation, workshop_.everyone(operand));
  scope.draws = draws;
  graph_.note_path(result.id, name + "() in " + scope.path);

  inside.changing = name + "()";
  inside.per_agent = reach_of(wanted.aggregation) == Reach::kWorld ? inside.changing : "";
  inside.stores.reset();  // No action of one agent is weighed as moving it.
  reads_.include(inside);
  return result;
}

}  // namespace needsim::detail
