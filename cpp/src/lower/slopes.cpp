#include "lower/slopes.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <set>
#include <utility>

#include "graph/analysis.hpp"
#include "graph/calculus.hpp"
#include "lower/formulas.hpp"
#include "lower/loops.hpp"
#include "lower/moment.hpp"
#include "lower/relaxation.hpp"

namespace needsim::detail {

Slopes::Slopes(Compiler& compiler, Layout& layout, std::vector<RateCheck>& checks)
    : compiler_(compiler),
      catalog_(compiler.catalog()),
      graph_(compiler.graph()),
      layout_(layout),
      checks_(checks),
      at_start_(compiler.lowerers(view(false))),
      at_middle_(compiler.lowerers(view(true))) {}

Term Slopes::present_rate(int store) {
  std::vector<Term> rates = net_rates(compiler_.as_things_stand(), store, false);
  for (const auto& [action, solved] : solutions_[store])
    rates[action + 1] = rates[action + 1] * solved.share;
  return by_action(rates);
}

/// Mood, equation drives and `active` stand as the decision saw them, and aggregates as they are
/// once its starts are applied.
Lowerer::View Slopes::view(bool midpoint) {
  Lowerer::View made{{},
                     midpoint ? Lowerer::Clock::kMidpoint : Lowerer::Clock::kNow,
                     std::bind_front(&Slopes::hold, this),
                     [this](Aggregation aggregation, const Formula& operand) {
                       return graph_.aggregate(aggregation, compiler_.each(at_start_, operand));
                     }};
  if (midpoint) made.store = std::bind_front(&Slopes::half, this);
  return made;
}

Term Slopes::hold(const std::string& name, const Formula& formula) {
  const Term fresh = compiler_.each(formula);
  if (held_.contains(name)) return held_.at(name).kept;
  const Term kept = graph_.column(layout_.new_work_column(), fresh->range, kByState);
  held_.emplace(name, Held{kept, fresh});
  graph_.note_path(kept.id, name);
  return kept;
}

Term Slopes::changed(int store, Term amount) {
  const Term low = graph_.constant(catalog_.stored(store).min);
  const Term high = compiler_.each(formulas::upper_bound, store);
  const Term sum = stored_term(catalog_, graph_, store) + amount;
  return sum->range.nan ? graph_.operation(Op::kClamp, sum, low, high) : clip(sum, low, high);
}

Term Slopes::slope(int store) {
  std::vector<Term> slopes = net_rates(at_middle_, store, true);
  // One that does not read its level may still pull on it through what is held.
  const auto reads_state = [](Term rate) { return (rate->varies & kByState) != 0; };
  if (std::ranges::any_of(slopes, reads_state)) {
    live_stores_.push_back(store);
    if (!halves_.contains(store)) tame_pulls(store, net_rates(at_start_, store, false));
  }
  if (solutions_[store].empty() && std::ranges::any_of(slopes, reads_state)) {
    const auto relaxing =
        relaxing_slope(net_rates(at_start_, store, false), stored_term(catalog_, graph_, store),
                       compiler_.each(formulas::upper_bound, store),
                       moment_term(graph_, kSpan) * 0.5, catalog_.minutes_at(1) / 60);
    if (relaxing) {
      relaxing_.insert(store);
      return *relaxing;
    }
  }
  for (const auto& [action, solved] : solutions_[store])
    slopes[action + 1] = select(solved.applies, solved.slope, slopes[action + 1]);
  return by_action(slopes);
}

void Slopes::check_loops() {
  const double hours = catalog_.minutes_at(1) / 60;
  std::map<NodeId, Flow> flows;
  for (const int store : live_stores_) {
    const Term level = stored_term(catalog_, graph_, store);
    const Term rate = by_action(net_rates(at_start_, store, false));
    flows[level.id] = {level, rate, moved(store, rate, graph_.constant(hours / 2)),
                       width_of(store)};
  }
  for (const int store : live_stores_) {
    const Term is_too_quick =
        is_loop_too_quick(flows[stored_term(catalog_, graph_, store).id], flows, hours);
    for (int action = kNone; !is_too_quick.is(0) && action < catalog_.action_count(); ++action) {
      const auto solved = solutions_[store].find(action);
      add_check(store, action,
                solved == solutions_[store].end()
                    ? is_too_quick
                    : both(negation(solved->second.applies), is_too_quick));
    }
  }
}

/// Computed only for the stores that some rate reads.
Term Slopes::half(int store) {
  if (const auto found = halves_.find(store); found != halves_.end()) return found->second;
  const Term rate = by_action(tame_pulls(store, net_rates(at_start_, store, true)));
  return halves_[store] = rate.is(0) ? stored_term(catalog_, graph_, store)
                                     : moved(store, rate, moment_term(graph_, kSpan) * 0.5);
}

/// Solves or checks those of a store's rates at the step's start that may be quick pulls. Returns
/// the rates up to the midpoint.
std::vector<Term> Slopes::tame_pulls(int store, std::vector<Term> rates) {
  const Term level = stored_term(catalog_, graph_, store);
  // Most actions leave the rate as it is for the idle.
  std::map<NodeId, bool> is_quick;
  for (int action = kNone; action < catalog_.action_count(); ++action) {
    Term& rate = rates[action + 1];
    if (!is_quick.contains(rate.id)) is_quick[rate.id] = pull_of(rate, level).may_be_quick();
    if (is_quick[rate.id]) rate = tame_pull(store, action);
  }
  return rates;
}

Term Slopes::tame_pull(int store, int action) {
  const auto each = [&](const std::function<Term(const Pull&)>& formula) {
    return compiler_.each(at_start_, [&](Lowerer& lowerer) {
      std::optional<Term> sum;
      for (const int level : levels_in(store)) {
        const Term part = level_rate(lowerer, level, action);
        sum = sum ? *sum + part : part;
      }
      return formula(pull_of(sum.value_or(Term{}), stored_term(catalog_, graph_, store)));
    });
  };
  const Term span = moment_term(graph_, kSpan);
  solutions_[store][action] = {each(&Pull::is_solved), each([&](const Pull& pull) {
                                 return pull.rate *
                                        pull.share_over(graph_.constant(pull.step_hours));
                               }),
                               each([&](const Pull& pull) { return pull.share_over(span); })};
  add_check(store, action, each([&](const Pull& pull) {
              return pull.is_too_quick([&](Term rate) { return moved(store, rate, span * 0.5); },
                                       width_of(store));
            }));
  return each(&Pull::to_mean_level);
}

double Slopes::width_of(int store) const {
  const Level& owner = catalog_.stored(store);
  return owner.is_stock() || !std::isfinite(owner.max - owner.min) ? 1 : owner.max - owner.min;
}

/// That of kNone serves all the actions that leave the store's rate alone.
void Slopes::add_check(int store, int action, Term is_too_quick) {
  const std::vector<int> replacing = actions_replacing(levels_in(store));
  const bool own = action == kNone;
  if (!is_too_quick.is(0) && (own || std::ranges::count(replacing, action) > 0)) {
    checks_.push_back({{},
                       is_too_quick.id,
                       pulling_path(store, action),
                       own ? replacing : std::vector{action},
                       own,
                       catalog_.stored(store).is_stock(),
                       true});
  }
}

/// The first of a store's rates under an action that reads it.
std::string Slopes::pulling_path(int store, int action) {
  const std::vector<int> levels = levels_in(store);
  const auto found = std::ranges::find_if(levels, [&](int level) {
    const Term rate = compiler_.each(
        at_start_, [&](Lowerer& lowerer) { return level_rate(lowerer, level, action); });
    return !derivative(rate, stored_term(catalog_, graph_, store)).is(0);
  });
  return rate_path(found != levels.end() ? *found : levels[0], action);
}

Pull Slopes::pull_of(Term rate, Term level) {
  return {rate,
          {with_feedback(rate, level, false), with_feedback(rate, level, true)},
          level,
          catalog_.minutes_at(1) / 60};
}

/// `term`, with formulas in the place of what is held and depends on the level.
Term Slopes::with_feedback(Term term, Term level, bool of_means) {
  const std::tuple key(term.id, level.id, of_means);
  if (const auto found = with_feedback_.find(key); found != with_feedback_.end())
    return found->second;
  for (const NodeId id : nodes_of(term)) {
    const Term read{&graph_, id};
    const auto held =
        std::ranges::find(held_, id, [](const auto& one) { return one.second.kept.id; });
    const bool is_mean =
        of_means && read->kind == Node::Kind::kAggregate &&
        (read->aggregation == Aggregation::kMean || read->aggregation == Aggregation::kNetworkMean);
    if (held == held_.end() && !is_mean) continue;
    const Term own = is_mean ? with_feedback(read.operand(0), level, true) : held->second.fresh;
    if (!derivative(own, level).is(0)) term = substitute(term, read, read, own);
  }
  return with_feedback_[key] = term;
}

/// An attribute and the drives synced to it, or else one level.
std::vector<int> Slopes::levels_in(int store) const {
  std::vector<int> levels;
  for (int level = 0; std::cmp_less(level, catalog_.levels.size()); ++level) {
    if (catalog_.levels[level].store == store) levels.push_back(level);
  }
  return levels;
}

bool Slopes::replaces(int action, int level) const {
  return action != kNone &&
         std::ranges::count(compiler_.fields().entries(action, kRates), level) > 0;
}

std::vector<int> Slopes::actions_replacing(const std::vector<int>& levels) const {
  std::vector<int> actions;
  for (int action = 0; action < catalog_.action_count(); ++action) {
    if (std::ranges::any_of(levels, [&](int level) { return replaces(action, level); }))
      actions.push_back(action);
  }
  return actions;
}

std::string Slopes::rate_path(int level, int action) const {
  return replaces(action, level) ? compiler_.fields().entry_path(action, kRates, level)
                                 : formulas::own_rate_path(catalog_.levels[level]);
}

/// One level's part in its store's rate under an action, or kNone.
Term Slopes::level_rate(Lowerer& lowerer, int level, int action) const {
  const auto given =
      replaces(action, level) ? lowerer.optional_field(rate_path(level, action)) : std::nullopt;
  return (given ? *given : formulas::own_rate(lowerer, level)) * catalog_.levels[level].scale;
}

/// For idle and then for each action.
std::vector<Term> Slopes::net_rates(const Compiler::Lowerers& lowerers, int store,
                                    bool is_checked) {
  std::vector<Term> rates;
  for (const int level : levels_in(store)) {
    const std::vector<Term> parts = level_rates(lowerers, level, is_checked);
    if (rates.empty()) {
      rates = parts;
    } else {
      std::ranges::transform(rates, parts, rates.begin(), [](Term a, Term b) { return a + b; });
    }
  }
  return rates;
}

/// The same for one level. If it `is_checked`, those that might not be finite join the checks.
std::vector<Term> Slopes::level_rates(const Compiler::Lowerers& lowerers, int level,
                                      bool is_checked) {
  const Level& named = catalog_.levels[level];
  const std::vector<int> replacing = actions_replacing({level});
  const auto lower = [&](int action) {
    Term rate = compiler_.each(
        lowerers, [&](Lowerer& lowerer) { return level_rate(lowerer, level, action); });
    // A switch at the midpoint could stop its own level short of itself for ever.
    if (const auto half = halves_.find(named.store);
        &lowerers == &at_middle_ && half != halves_.end()) {
      rate =
          substitute(rate, half->second, stored_term(catalog_, graph_, named.store), half->second);
    }
    if (const bool own = action == kNone; is_checked && !rate->range.finite()) {
      checks_.push_back({{},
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
Term Slopes::by_action(const std::vector<Term>& rates) {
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

}  // namespace needsim::detail
