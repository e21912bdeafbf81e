// Compiles the advance of a step: the programs that move every store along its slope.

#include <algorithm>
#include <utility>

#include "lower/formulas.hpp"
#include "lower/moment.hpp"
#include "lower/slopes.hpp"
#include "lower/step_code.hpp"
#include "vm/assembler.hpp"

namespace needsim::detail {
namespace {

class AdvanceCompiler {
 public:
  AdvanceCompiler(Compiler& compiler, Layout& layout, StepCode& code)
      : compiler_(compiler),
        catalog_(compiler.catalog()),
        graph_(compiler.graph()),
        layout_(layout),
        code_(code),
        slopes_(compiler, layout, code.rate_checks) {}

  void compile() {
    for (int store = 0; store < catalog_.store_count(); ++store)
      rates_.push_back(slopes_.slope(store));
    slopes_.check_loops();
    for (int action = 0; action < catalog_.action_count(); ++action)
      untils_.push_back(compiler_.each(formulas::until, action));
    compile_move();
    compile_slopes();
    compile_present_rates();

    Assembler holder(layout_, Assembler::Mode::kHoist);
    for (const auto& [name, held] : slopes_.held()) holder.assign(held.kept->index, held.fresh);
    holder.cut(code_.hold);
    holder.finish();
  }

 private:
  void compile_move() {
    Assembler assembler(layout_, Assembler::Mode::kHoist);
    // A town waits for memory, and not for arithmetic.
    if (catalog_.households_meet()) assembler.pick_by_action();
    call_only_where_rates_apply(assembler);
    for (RateCheck& check : code_.rate_checks) {
      const Term checked{&graph_, check.rate};
      check.broken = assembler.flag(check.is_of_pull ? checked : is_not_finite(checked));
      layout_.may_fault = true;
    }
    // Every rate is known before any level moves.
    for (int store = 0; store < catalog_.store_count(); ++store) {
      if ((rates_[store]->varies & kByState) != 0 && !slopes_.stands_alone(store) &&
          !is_table_of_numbers(rates_[store]))
        assembler.prepare(rates_[store]);
    }
    if (!code_.rate_checks.empty()) assembler.cut(code_.rates);
    for (int store = 0; store < catalog_.store_count(); ++store) {
      if (rates_[store].is(0)) continue;
      const Term moved = slopes_.changed(store, change_in_a_step(rates_[store]));
      assembler.assign(store_column(store),
                       while_alive(store, moved, stored_term(catalog_, graph_, store)));
      test_level(assembler, store);
    }
    assembler.cut(code_.move);
    assembler.finish();
  }

  void compile_slopes() {
    Assembler assembler(layout_, Assembler::Mode::kHoist);
    assembler.pick_by_action();
    call_only_where_rates_apply(assembler);
    for (int store = 0; store < catalog_.store_count(); ++store)
      assembler.assign(store, while_alive(store, rates_[store], graph_.constant(0)),
                       Space::kOutput);
    assembler.cut(code_.slopes);
    assembler.finish();

    Assembler tests(layout_, Assembler::Mode::kHoist);
    for (const Flag& test : code_.level_tests) tests.assign_word(test.word, {&graph_, test.node});
    tests.cut(code_.test_levels);
    tests.finish();
  }

  void compile_present_rates() {
    Assembler assembler(layout_, Assembler::Mode::kHoist);
    assembler.pick_by_action();
    code_.present_rates.resize(catalog_.store_count());
    for (int store = 0; store < catalog_.store_count(); ++store) {
      assembler.output(slopes_.present_rate(store), code_.present_rates[store],
                       Assembler::Lifetime::kBrief);
    }
    for (int action = 0; action < catalog_.action_count(); ++action) {
      for (const int level : compiler_.fields().entries(action, kRates)) {
        const std::string path = compiler_.fields().entry_path(action, kRates, level);
        const Term is_named = compiler_.each([&](Lowerer& lowerer) {
          return graph_.constant(lowerer.optional_field(path) ? 1 : 0);
        });
        code_.actions[action].rated_stores.emplace_back(catalog_.levels[level].store,
                                                        assembler.flag(is_named));
      }
    }
    assembler.cut(code_.present);
    assembler.finish();
  }

  bool is_table_of_numbers(Term rate) const {
    return rate->kind == Node::Kind::kByAction &&
           std::ranges::all_of(graph_.by_action_table(rate->index),
                               [&](NodeId entry) { return Term{&graph_, entry}.is_constant(); });
  }

  /// Where each action's rate is a number, the products are made here, once.
  Term change_in_a_step(Term rate) {
    if (!is_table_of_numbers(rate)) return rate * moment_term(graph_, kSpan);
    std::vector<Term> changes;
    for (const NodeId entry : graph_.by_action_table(rate->index))
      changes.push_back(Term{&graph_, entry} * (catalog_.minutes_at(1) / 60));
    return graph_.by_action(changes);
  }

  Term while_alive(int store, Term value, Term otherwise) {
    return catalog_.stored(store).is_stock()
               ? value
               : select(compiler_.each(&Lowerer::alive), value, otherwise);
  }

  void call_only_where_rates_apply(Assembler& assembler) {
    std::vector<std::pair<Term, Term>> needs;
    needs.reserve(rates_.size() + code_.rate_checks.size());
    for (const Term rate : rates_) needs.emplace_back(rate, graph_.constant(1));
    for (const RateCheck& check : code_.rate_checks) {
      const Term rate{&graph_, check.rate};
      if (!rate->costly) continue;
      std::vector<Term> applies(catalog_.action_count() + 1, graph_.constant(check.own ? 1 : 0));
      for (const int action : check.actions)
        applies[action + 1] = graph_.constant(check.own ? 0 : 1);
      needs.emplace_back(rate, graph_.by_action(applies));
    }
    assembler.call_where_needed(needs);
  }

  /// Many actions end when a level passes a number, which is cheapest to see as it moves.
  void test_level(Assembler& assembler, int store) {
    const NodeId level = stored_term(catalog_, graph_, store).id;
    for (const Term until : untils_) {
      if (until->operands[0] == level &&
          (until->op == Op::kGreaterEqual || until->op == Op::kLessEqual) &&
          until.operand(1).is_constant() &&
          std::ranges::count(code_.level_tests, until.id, &Flag::node) == 0) {
        code_.level_tests.push_back(assembler.compare_anew(until));
      }
    }
  }

  Compiler& compiler_;
  const Catalog& catalog_;
  Graph& graph_;
  Layout& layout_;
  StepCode& code_;
  Slopes slopes_;
  /// By store.
  std::vector<Term> rates_;
  /// By action.
  std::vector<Term> untils_;
};

}  // namespace

void compile_advance(Compiler& compiler, Layout& layout, StepCode& code) {
  AdvanceCompiler(compiler, layout, code).compile();
}

}  // namespace needsim::detail
