// Compiles what actions and events add to levels, and finds who pays from and supplies each.

#include "lower/formulas.hpp"
#include "lower/step_code.hpp"

namespace needsim::detail {
namespace {

Term change_in_store(Compiler& compiler, const std::string& table, const Level& level) {
  return compiler.each([&](Lowerer& lowerer) {
    return lowerer.optional_field(table + "." + level.name).value_or(compiler.graph().constant(0)) *
           level.scale;
  });
}

bool may_be_a_cost(const Level& level, Term on_start) {
  return level.takes_costs() && on_start->range.low < 0;
}

}  // namespace

std::vector<Term> effect_amounts(Compiler& compiler, const std::string& table) {
  std::vector<Term> amounts;
  for (const int level : compiler.fields().entries(table))
    amounts.push_back(change_in_store(compiler, table, compiler.catalog().levels[level]));
  return amounts;
}

void compile_effects(Compiler& compiler, Assembler& assembler, const std::string& table,
                     bool takes_costs, std::vector<Effect>& list, Assembler::Lifetime lifetime,
                     bool starts_trip) {
  const std::vector<int>& levels = compiler.fields().entries(table);
  list.reserve(levels.size());
  for (const int level : levels) {
    const Level& named = compiler.catalog().levels[level];
    const Term amount = change_in_store(compiler, table, named);
    list.push_back({named.store,
                    compiler.catalog().stored(named.store).min,
                    named.is_stock(),
                    takes_costs && may_be_a_cost(named, amount),
                    {},
                    table + "." + named.name});
    if (starts_trip) {
      output_for_trip(compiler, assembler, amount, list.back().amount);
    } else {
      assembler.output(amount, list.back().amount, lifetime);
    }
  }
}

std::vector<std::vector<int>> payers_by_store(Compiler& compiler) {
  const Catalog& catalog = compiler.catalog();
  std::vector<std::vector<int>> payers(catalog.store_count());
  for (int action = 0; action < catalog.action_count(); ++action) {
    const std::string table = path_of(catalog.action_name(action), &Action::on_start);
    for (const int level : compiler.fields().entries(action, kOnStart)) {
      const Level& named = catalog.levels[level];
      if (may_be_a_cost(named, change_in_store(compiler, table, named)))
        payers[named.store].push_back(action);
    }
  }
  return payers;
}

std::vector<std::vector<int>> suppliers_by_store(Compiler& compiler) {
  const Catalog& catalog = compiler.catalog();
  const std::vector<std::vector<int>> payers = payers_by_store(compiler);
  std::vector<std::vector<int>> suppliers(catalog.store_count());
  for (int store = 0; store < catalog.store_count(); ++store) {
    for (int action = 0; !payers[store].empty() && action < catalog.action_count(); ++action) {
      if (catalog.spec.actions[action].participants == 1 &&
          compiler.fields().promises(action, store) &&
          may_be_nan_or_positive(compiler.each(formulas::promise, action, store))) {
        suppliers[store].push_back(action);
      }
    }
  }
  return suppliers;
}

}  // namespace needsim::detail
