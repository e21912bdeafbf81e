// Compiles the advance of a step: the midpoint rule on every store.

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "lower/formulas.hpp"
#include "lower/moment.hpp"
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
        at_start_(compiler.lowerers(view(false))),
        at_middle_(compiler.lowerers(view(true))) {}

  void compile() {
    for (int store = 0; store < catalog_.store_count(); ++store)
      rates_.push_back(net_rate(at_middle_, store, true));
    compile_move();
    compile_slopes();
    compile_present_rates();

    Assembler holder(layout_, Assembler::Mode::kHoist);
    for (const auto& [name, held] : held_) holder.assign(held.column, held.fresh);
    holder.cut(code_.hold);
    holder.finish();
  }

 private:
  struct Held {
    int column;
    Term fresh;
  };

  /// Mood, equation drives and `active` stand as the decision saw them, and aggregates as they are
  /// once its starts are applied.
  Lowerer::View view(bool midpoint) {
    Lowerer::View made{{},
                       midpoint,
                       std::bind_front(&AdvanceCompiler::held, this),
                       [this](Aggregation aggregation, const Formula& operand) {
                         return graph_.aggregate(aggregation, compiler_.each(at_start_, operand));
                       }};
    if (midpoint) made.store = std::bind_front(&AdvanceCompiler::half, this);
    return made;
  }

  void compile_move() {
    Assembler assembler(layout_, Assembler::Mode::kHoist);
    call_only_where_rates_apply(assembler);
    for (RateCheck& check : code_.rate_checks) {
      check.broken = assembler.flag(is_not_finite({&graph_, check.rate}));
      layout_.may_fault = true;
    }
    // Every rate is known before any level moves.
    for (const Term rate : rates_) {
      if ((rate->varies & kByState) != 0) assembler.prepare(rate);
    }
    if (!code_.rate_checks.empty()) assembler.cut(code_.rates);
    for (int store = 0; store < catalog_.store_count(); ++store) {
      if (rates_[store].is(0)) continue;
      assembler.assign(store_column(store), while_alive(store, moved(store, rates_[store], span()),
                                                        stored_term(catalog_, graph_, store)));
      test_level(assembler, store);
    }
    assembler.cut(code_.move);
    assembler.finish();
  }

  void compile_slopes() {
    Assembler assembler(layout_, Assembler::Mode::kHoist);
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
    code_.present_rates.resize(catalog_.store_count());
    for (int store = 0; store < catalog_.store_count(); ++store) {
      assembler.output(net_rate(compiler_.as_things_stand(), store, false),
                       code_.present_rates[store], Assembler::Lifetime::kBrief);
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
    for (int action = 0; action < catalog_.action_count(); ++action) {
      const Term until = compiler_.each(formulas::until, action);
      if (until->operands[0] == level &&
          (until->op == Op::kGreaterEqual || until->op == Op::kLessEqual) &&
          until.operand(1).is_constant() &&
          std::ranges::count(code_.level_tests, until.id, &Flag::node) == 0) {
        code_.level_tests.push_back(assembler.compare_anew(until));
      }
    }
  }

  Term span() { return moment_term(graph_, kSpan); }

  Term held(const std::string& name, const Formula& formula) {
    const Term fresh = compiler_.each(formula);
    if (!held_.contains(name)) held_.emplace(name, Held{layout_.new_work_column(), fresh});
    const Term kept = graph_.column(held_.at(name).column, fresh->range, kByState);
    graph_.note_path(kept.id, name);
    return kept;
  }

  /// Clamped after the sum, so that a gain and a loss in one step net out. A rate that is not
  /// finite stops the step before the result is used.
  Term moved(int store, Term rate, Term game_hours) {
    const Term low = graph_.constant(catalog_.stored(store).min);
    const Term high = compiler_.each(formulas::upper_bound, store);
    const Term sum = stored_term(catalog_, graph_, store) + rate * game_hours;
    return sum->range.nan ? graph_.operation(Op::kClamp, sum, low, high) : clip(sum, low, high);
  }

  /// Computed only for the stores that some rate reads.
  Term half(int store) {
    if (const auto found = halves_.find(store); found != halves_.end()) return found->second;
    const Term rate = net_rate(at_start_, store, true);
    const Term result =
        rate.is(0) ? stored_term(catalog_, graph_, store) : moved(store, rate, span() * 0.5);
    return halves_[store] = result;
  }

  /// If it `is_checked`, its parts that might not be finite join the `rate_checks`.
  Term net_rate(const Compiler::Lowerers& lowerers, int store, bool is_checked) {
    // For idle, then for each action.
    std::vector<Term> rates;
    for (int level = 0; std::cmp_less(level, catalog_.levels.size()); ++level) {
      if (catalog_.levels[level].store != store) continue;
      const std::vector<Term> parts = level_rates(lowerers, level, is_checked);
      if (rates.empty()) {
        rates = parts;
      } else {
        std::ranges::transform(rates, parts, rates.begin(), [](Term a, Term b) { return a + b; });
      }
    }
    return by_action(rates);
  }

  /// One level's part in its store's rate, for idle and then for each action.
  std::vector<Term> level_rates(const Compiler::Lowerers& lowerers, int level, bool is_checked) {
    const auto watch = [&](RateCheck check) {
      if (is_checked && !graph_[check.rate].range.finite())
        code_.rate_checks.push_back(std::move(check));
    };
    const Level& named = catalog_.levels[level];
    const Term own = compiler_.each(lowerers, [&](Lowerer& lowerer) {
      return formulas::own_rate(lowerer, level) * named.scale;
    });
    std::vector<Term> rates = {own};
    std::vector<int> replacing;
    for (int action = 0; action < catalog_.action_count(); ++action) {
      const std::vector<int>& levels = compiler_.fields().entries(action, kRates);
      if (std::ranges::find(levels, level) == levels.end()) {
        rates.push_back(own);
        continue;
      }
      const std::string path = compiler_.fields().entry_path(action, kRates, level);
      rates.push_back(compiler_.each(lowerers, [&](Lowerer& lowerer) {
        const auto given = lowerer.optional_field(path);
        return (given ? *given : formulas::own_rate(lowerer, level)) * named.scale;
      }));
      replacing.push_back(action);
      watch({{}, rates.back().id, path, {action}, false, false});
    }
    watch({{}, own.id, formulas::own_rate_path(named), replacing, true, named.is_stock()});
    return rates;
  }

  /// Rates that are traits share one column, which changes only when the action does.
  Term by_action(const std::vector<Term>& rates) {
    const auto first_trait = std::ranges::find_if(rates, &Term::is_trait);
    Term result = rates[0];
    if (first_trait != rates.end()) {
      std::vector<Term> traits = rates;
      std::ranges::replace_if(traits, [](Term rate) { return !rate.is_trait(); }, *first_trait);
      result = graph_.by_action(traits);
    }
    std::set<NodeId> done = {result.id};
    for (const Term live : rates) {
      if (live.is_trait() || !done.insert(live.id).second) continue;
      std::vector<Term> applies;
      applies.reserve(rates.size());
      for (const Term rate : rates) applies.push_back(graph_.constant(rate.id == live.id ? 1 : 0));
      result = select(graph_.by_action(applies), live, result);
    }
    return result;
  }

  Compiler& compiler_;
  const Catalog& catalog_;
  Graph& graph_;
  Layout& layout_;
  StepCode& code_;
  Compiler::Lowerers at_start_;
  Compiler::Lowerers at_middle_;
  /// By store.
  std::vector<Term> rates_;
  std::map<std::string, Held> held_;
  std::map<int, Term> halves_;
};

}  // namespace

void compile_advance(Compiler& compiler, Layout& layout, StepCode& code) {
  AdvanceCompiler(compiler, layout, code).compile();
}

}  // namespace needsim::detail
