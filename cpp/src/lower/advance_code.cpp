// Compiles the advance of a step: the midpoint rule on every store.

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "graph/calculus.hpp"
#include "lower/formulas.hpp"
#include "lower/moment.hpp"
#include "lower/pulls.hpp"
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
    for (int store = 0; store < catalog_.store_count(); ++store) rates_.push_back(slope(store));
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

  /// The exact slope of a quick pull.
  struct Solution {
    Term applies;
    Term slope;
  };

  /// Mood, equation drives and `active` stand as the decision saw them, and aggregates as they are
  /// once its starts are applied.
  Lowerer::View view(bool midpoint) {
    Lowerer::View made{{},
                       midpoint ? Lowerer::Clock::kMidpoint : Lowerer::Clock::kNow,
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
      const Term checked{&graph_, check.rate};
      check.broken = assembler.flag(check.is_of_pull ? checked : is_not_finite(checked));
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
      assembler.output(by_action(net_rates(compiler_.as_things_stand(), store)),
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

  Term slope(int store) {
    std::vector<Term> slopes = net_rates(at_middle_, store);
    for (const auto& [action, solved] : solutions_[store])
      slopes[action + 1] = select(solved.applies, solved.slope, slopes[action + 1]);
    return by_action(slopes);
  }

  /// Computed only for the stores that some rate reads.
  Term half(int store) {
    if (const auto found = halves_.find(store); found != halves_.end()) return found->second;
    std::vector<Term> rates = net_rates(at_start_, store);
    const Term level = stored_term(catalog_, graph_, store);
    // Most actions leave the rate as it is for the idle.
    std::map<NodeId, bool> is_quick;
    for (int action = kNone; action < catalog_.action_count(); ++action) {
      Term& rate = rates[action + 1];
      if (!is_quick.contains(rate.id))
        is_quick[rate.id] = Pull{rate, level, step_hours()}.may_be_quick();
      if (is_quick[rate.id]) rate = tame_pull(store, action);
    }
    const Term rate = by_action(rates);
    return halves_[store] = rate.is(0) ? level : moved(store, rate, span() * 0.5);
  }

  /// Solves or checks a store's pull under an action. Returns its rate up to the midpoint.
  Term tame_pull(int store, int action) {
    const auto each = [&](const std::function<Term(const Pull&)>& formula) {
      return compiler_.each(at_start_, [&](Lowerer& lowerer) {
        std::optional<Term> sum;
        for (const int level : levels_in(store)) {
          const Term part = level_rate(lowerer, level, action);
          sum = sum ? *sum + part : part;
        }
        return formula({sum.value_or(Term{}), stored_term(catalog_, graph_, store), step_hours()});
      });
    };
    solutions_[store][action] = {each(&Pull::is_solved),
                                 each([](const Pull& pull) { return pull.mean_over(1); })};
    const Level& owner = catalog_.stored(store);
    const double width = owner.is_stock() ? 1 : owner.max - owner.min;
    const Term is_too_quick = each([&](const Pull& pull) {
      return pull.is_too_quick(moved(store, pull.rate, span() * 0.5),
                               std::isfinite(width) ? width : 1);
    });
    const std::vector<int> replacing = actions_replacing(levels_in(store));
    const bool own = action == kNone;
    if (!is_too_quick.is(0) && (own || std::ranges::count(replacing, action) > 0)) {
      code_.rate_checks.push_back({{},
                                   is_too_quick.id,
                                   pulling_path(store, action),
                                   own ? replacing : std::vector{action},
                                   own,
                                   owner.is_stock(),
                                   true});
    }
    return each([](const Pull& pull) { return pull.mean_over(0.5); });
  }

  /// The first of a store's rates under an action that reads it.
  std::string pulling_path(int store, int action) {
    const std::vector<int> levels = levels_in(store);
    const auto found = std::ranges::find_if(levels, [&](int level) {
      const Term rate = compiler_.each(
          at_start_, [&](Lowerer& lowerer) { return level_rate(lowerer, level, action); });
      return !derivative(rate, stored_term(catalog_, graph_, store)).is(0);
    });
    return rate_path(found != levels.end() ? *found : levels[0], action);
  }

  double step_hours() const { return catalog_.minutes_at(1) / 60; }

  /// An attribute and the drives synced to it, or else one level.
  std::vector<int> levels_in(int store) const {
    std::vector<int> levels;
    for (int level = 0; std::cmp_less(level, catalog_.levels.size()); ++level) {
      if (catalog_.levels[level].store == store) levels.push_back(level);
    }
    return levels;
  }

  bool replaces(int action, int level) const {
    return action != kNone &&
           std::ranges::count(compiler_.fields().entries(action, kRates), level) > 0;
  }

  std::vector<int> actions_replacing(const std::vector<int>& levels) const {
    std::vector<int> actions;
    for (int action = 0; action < catalog_.action_count(); ++action) {
      if (std::ranges::any_of(levels, [&](int level) { return replaces(action, level); }))
        actions.push_back(action);
    }
    return actions;
  }

  std::string rate_path(int level, int action) const {
    return replaces(action, level) ? compiler_.fields().entry_path(action, kRates, level)
                                   : formulas::own_rate_path(catalog_.levels[level]);
  }

  /// One level's part in its store's rate under an action, or kNone.
  Term level_rate(Lowerer& lowerer, int level, int action) const {
    const auto given =
        replaces(action, level) ? lowerer.optional_field(rate_path(level, action)) : std::nullopt;
    return (given ? *given : formulas::own_rate(lowerer, level)) * catalog_.levels[level].scale;
  }

  /// For idle and then for each action.
  std::vector<Term> net_rates(const Compiler::Lowerers& lowerers, int store) {
    std::vector<Term> rates;
    for (const int level : levels_in(store)) {
      const std::vector<Term> parts = level_rates(lowerers, level);
      if (rates.empty()) {
        rates = parts;
      } else {
        std::ranges::transform(rates, parts, rates.begin(), [](Term a, Term b) { return a + b; });
      }
    }
    return rates;
  }

  /// The same for one level. In a step, those that might not be finite join the `rate_checks`.
  std::vector<Term> level_rates(const Compiler::Lowerers& lowerers, int level) {
    const Level& named = catalog_.levels[level];
    const std::vector<int> replacing = actions_replacing({level});
    const auto lower = [&](int action) {
      Term rate = compiler_.each(
          lowerers, [&](Lowerer& lowerer) { return level_rate(lowerer, level, action); });
      // A switch at the midpoint could stop its own level short of itself for ever.
      if (const auto half = halves_.find(named.store);
          &lowerers == &at_middle_ && half != halves_.end()) {
        rate = substitute(rate, half->second, stored_term(catalog_, graph_, named.store),
                          half->second);
      }
      if (const bool own = action == kNone;
          &lowerers != &compiler_.as_things_stand() && !rate->range.finite()) {
        code_.rate_checks.push_back({{},
                                     rate.id,
                                     rate_path(level, action),
                                     own ? replacing : std::vector{action},
                                     own,
                                     named.is_stock()});
      }
      return rate;
    };
    std::vector<Term> rates(catalog_.action_count() + 1, lower(kNone));
    for (const int action : replacing) rates[action + 1] = lower(action);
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
  /// By store, and then by action or kNone.
  std::map<int, std::map<int, Solution>> solutions_;
};

}  // namespace

void compile_advance(Compiler& compiler, Layout& layout, StepCode& code) {
  AdvanceCompiler(compiler, layout, code).compile();
}

}  // namespace needsim::detail
