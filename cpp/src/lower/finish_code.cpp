// Compiles the finish of a step: whose action ends, and what that brings.

#include <algorithm>
#include <utility>

#include "lower/formulas.hpp"
#include "lower/moment.hpp"
#include "lower/step_code.hpp"

namespace needsim::detail {
namespace {

void call_only_for_those_running(Compiler& compiler, Assembler& assembler) {
  const Catalog& catalog = compiler.catalog();
  const Term shown = index_column(compiler.graph(), SingleColumn("action").place, kByState);
  std::vector<std::pair<Term, Term>> needs;
  for (int action = 0; action < catalog.action_count(); ++action) {
    const Term running = compare(Op::kEqual, shown, action);
    needs.emplace_back(compiler.each(formulas::until, action), running);
    const std::string table = path_of(catalog.action_name(action), &Action::on_finish);
    for (const Term amount : effect_amounts(compiler, table)) needs.emplace_back(amount, running);
  }
  assembler.call_where_needed(needs);
}

}  // namespace

void compile_finish(Compiler& compiler, Layout& layout, StepCode& code) {
  const Catalog& catalog = compiler.catalog();
  Assembler assembler(layout, Assembler::Mode::kHoistDaily);
  Graph& graph = compiler.graph();
  for (const Flag& test : code.level_tests) assembler.adopt(test);
  if (std::ranges::any_of(code.actions, &ActionCode::timed)) {
    const Term due =
        graph.column(SingleColumn("due_minutes").place, Range::between(0, kInfinity), kByState);
    code.due = assembler.flag(compare(Op::kLessEqual, due, moment_term(graph, kMinutes) + kSlack));
  }
  call_only_for_those_running(compiler, assembler);
  for (int action = 0; action < catalog.action_count(); ++action) {
    const Flag until = assembler.flag(compiler.each(formulas::until, action));
    code.actions[action].until = until;
    if (until.word != Flag::kNever) code.untils.emplace_back(action, until.word);
    code.suspect_until = code.suspect_until || until.nan_word != Flag::kNever;
  }
  assembler.cut(code.until);
  for (int action = 0; action < catalog.action_count(); ++action) {
    compile_effects(compiler, assembler, path_of(catalog.action_name(action), &Action::on_finish),
                    false, code.actions[action].on_finish);
    code.has_rewards = code.has_rewards || !code.actions[action].on_finish.empty();
  }
  code.upper_bounds.resize(catalog.store_count());
  for (int store = 0; store < catalog.store_count(); ++store) {
    assembler.output(compiler.each(formulas::upper_bound, store), code.upper_bounds[store],
                     Assembler::Lifetime::kKept);
  }
  assembler.cut(code.rewards);
  assembler.finish();
}

}  // namespace needsim::detail
