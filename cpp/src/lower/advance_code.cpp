// Compiles the advance of a step: the midpoint rule on every store.

#include <algorithm>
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
        after_starts_(compiler.lowerers(view(&AdvanceCompiler::aggregate_after_starts))),
        at_start_(compiler.lowerers(view(&AdvanceCompiler::held_aggregate))),
        at_middle_(compiler.lowerers(view(&AdvanceCompiler::held_aggregate, true))) {}

  void compile() {
    constexpr int kHeldAggregates = ColumnId("held_aggregates").id;
    code_.columns.firsts[kHeldAggregates] = layout_.columns;
    std::vector<std::pair<int, Term>> moving;
    for (int store = 0; store < catalog_.store_count(); ++store) {
      const Term rate = net_rate(at_middle_, store);
      if (!rate.is(0)) moving.emplace_back(store, rate);
    }
    code_.columns.widths[kHeldAggregates] = static_cast<int>(aggregates_.size());
    Assembler assembler(layout_, Assembler::Mode::kHoist);
    call_only_where_rates_apply(assembler, moving);
    for (RateCheck& check : code_.rate_checks) {
      check.broken = assembler.flag(is_not_finite({&graph_, check.rate}));
    }
    // Every rate is known before any level moves.
    for (const auto& [store, rate] : moving) {
      if ((rate->varies & kByState) != 0) assembler.prepare(rate);
    }
    if (!code_.rate_checks.empty()) assembler.cut(code_.rates);
    const Term alive = compiler_.each(&Lowerer::alive);
    for (const auto& [store, rate] : moving) {
      const Term next = moved(store, rate, span());
      assembler.assign(store_column(store),
                       catalog_.stored(store).is_stock()
                           ? next
                           : select(alive, next, stored_term(catalog_, graph_, store)));
      test_level(assembler, store);
    }
    assembler.cut(code_.move);
    assembler.finish();

    if (code_.mortal) held_.emplace(SingleColumn("counted").place, alive);
    compile_hold(held_, code_.hold);
    compile_hold(aggregates_, code_.hold_aggregates);
  }

 private:
  Lowerer::View view(Term (AdvanceCompiler::*aggregate)(const Lowerer::Aggregate&),
                     bool midpoint = false) {
    Lowerer::View made{
        {},
        midpoint,
        [this](const Lowerer::Held& what) { return held(what); },
        [this, aggregate](const Lowerer::Aggregate& what) { return (this->*aggregate)(what); }};
    if (midpoint) made.store = [this](int store) { return half(store); };
    return made;
  }
  void call_only_where_rates_apply(Assembler& assembler,
                                   const std::vector<std::pair<int, Term>>& moving) {
    std::vector<std::pair<Term, Term>> needs;
    needs.reserve(moving.size() + code_.rate_checks.size());
    for (const auto& [store, rate] : moving) needs.emplace_back(rate, graph_.constant(1));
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

  void compile_hold(const std::map<int, Term>& by_column, Program& program) {
    Assembler holder(layout_, Assembler::Mode::kHoist);
    for (const auto& [column, fresh] : by_column) holder.assign(column, fresh);
    holder.cut(program);
    holder.finish();
  }

  Term aggregate_after_starts(const Lowerer::Aggregate& what) {
    return graph_.aggregate(what.aggregation, compiler_.each(after_starts_, what.operand));
  }

  /// Each that is written has a column, so that which there are does not depend on what folds. Its
  /// range is wide, as a fork keeps what was held under other rules.
  Term held_aggregate(const Lowerer::Aggregate& what) {
    std::vector<HeldAggregate>& all = code_.held_aggregates;
    const auto place =
        static_cast<int>(std::ranges::find(all, what.key, &HeldAggregate::key) - all.begin());
    // Lowered even if it is known, for the draws and reads that it notes.
    const Term fresh = aggregate_after_starts(what);
    const bool is_modest =
        !fresh->range.nan && std::max(-fresh->range.low, fresh->range.high) <= kModest;
    if (std::cmp_equal(place, all.size())) {
      all.push_back({what.key, reach_of(what.aggregation)});
      if (is_modest) code_.modest_columns.push_back(layout_.columns);
      aggregates_.emplace(layout_.columns++, fresh);
    }
    return graph_.column(code_.columns.first("held_aggregates") + place,
                         is_modest ? Range::between(-kModest, kModest) : Range{}, kByState);
  }

  Term span() { return moment_term(graph_, kSpan); }

  Term held(const Lowerer::Held& what) {
    const Term fresh = compiler_.each(what.fresh);
    held_.emplace(what.column, fresh);
    const Term kept =
        graph_.column(what.column, fresh->range.joined(Range::between(0, what.most)), kByState);
    graph_.note_path(kept.id, what.name);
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
    const Term rate = net_rate(at_start_, store);
    const Term result =
        rate.is(0) ? stored_term(catalog_, graph_, store) : moved(store, rate, span() * 0.5);
    return halves_[store] = result;
  }

  Term net_rate(const Compiler::Lowerers& lowerers, int store) {
    // For idle, then for each action.
    std::vector<Term> rates;
    for (int level = 0; std::cmp_less(level, catalog_.levels.size()); ++level) {
      if (catalog_.levels[level].store != store) continue;
      const std::vector<Term> parts = level_rates(lowerers, level);
      if (rates.empty()) {
        rates = parts;
      } else {
        std::ranges::transform(rates, parts, rates.begin(), [](Term a, Term b) { return a + b; });
      }
    }
    return by_action(rates);
  }

  /// One level's part in its store's rate, for idle and then for each action.
  std::vector<Term> level_rates(const Compiler::Lowerers& lowerers, int level) {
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

  void watch(RateCheck check) {
    if (!graph_[check.rate].range.finite()) code_.rate_checks.push_back(std::move(check));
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
  Compiler::Lowerers after_starts_;
  Compiler::Lowerers at_start_;
  Compiler::Lowerers at_middle_;
  /// By column.
  std::map<int, Term> held_;
  std::map<int, Term> aggregates_;
  std::map<int, Term> halves_;
};

}  // namespace

void compile_advance(Compiler& compiler, Layout& layout, StepCode& code) {
  AdvanceCompiler(compiler, layout, code).compile();
}

}  // namespace needsim::detail
