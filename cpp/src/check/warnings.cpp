// Likely mistakes that show in a model's formulas, without running it.

#include <algorithm>
#include <bitset>
#include <utility>

#include "base/text.hpp"
#include "check/findings.hpp"
#include "check/patterns.hpp"
#include "lower/compiler.hpp"
#include "lower/formulas.hpp"
#include "lower/step_code.hpp"
#include "needsim/model.hpp"

namespace needsim {
namespace {

using namespace detail;  // NOLINT(google-build-using-namespace)

bool may_be_positive(Term term) { return term->range.high > 0; }

std::bitset<kMaxLevels> stores_changed_by_events(const Catalog& catalog, const Fields& fields) {
  std::bitset<kMaxLevels> stores;
  for (const Event& event : catalog.spec.events) {
    for (const int level : fields.entries(path_of(event.name, &Event::changes)))
      stores.set(catalog.levels[level].store);
  }
  return stores;
}

class Inspector {
 public:
  Inspector(const Model& model, const std::vector<Override>& overrides)
      : catalog_(*model.catalog()), compiler_(model, overrides, catalog_.all_types()) {}

  /// An external equation is not called, so any action with an effect might relieve it.
  bool relieves(int action, int drive) {
    if (catalog_.is_external(drive)) return true;
    if (!compiler_.fields().may_relieve(action, drive)) return false;
    return may_be_positive(
        compiler_.each([&](Lowerer& lowerer) { return formulas::relief(lowerer, action, drive); }));
  }

  /// Whether an action moves a level that the drive's rate reads, at however many removes.
  bool is_relieved_through_a_rate(int drive) {
    const auto own = compiler_.reads([&](Lowerer& lowerer) { return lowerer.level(drive); }).stores;
    auto upstream = own;
    for (decltype(upstream) followed; followed != upstream;) {
      const auto fresh = upstream & ~std::exchange(followed, upstream);
      for (int level = 0; std::cmp_less(level, catalog_.levels.size()); ++level) {
        const Level& named = catalog_.levels[level];
        if (named.equation != kNone || !fresh[named.store]) continue;
        upstream |=
            compiler_.reads([&](Lowerer& lowerer) { return formulas::own_rate(lowerer, level); })
                .stores;
      }
    }
    for (int store = 0; store < catalog_.store_count(); ++store) {
      if (!upstream[store] || own[store]) continue;
      for (int action = 0; action < catalog_.action_count(); ++action) {
        if (compiler_.fields().promises(action, store) &&
            !compiler_.each(formulas::promise, action, store).is(0))
          return true;
      }
    }
    return false;
  }

  std::vector<std::string> traps() {
    std::vector<std::string> found = traps_in_fields(compiler_);
    std::ranges::move(slips_in_fields(compiler_), std::back_inserter(found));
    std::ranges::move(actions_lost_on_mood(compiler_), std::back_inserter(found));
    std::ranges::move(unreachable_thresholds(compiler_), std::back_inserter(found));
    return found;
  }

  bool may_be_forced(int action) { return !compiler_.each(formulas::forced, action).is(0); }

  /// Whether some event changes a store.
  bool is_changed_by_events(int store) const { return store != kNone && changed_by_events_[store]; }

  bool watches_external(const EquationDrive& equation) {
    const std::string path =
        path_of(equation_path(catalog_.levels[equation.drive]), &ExpressionEquation::raw);
    return !equation.external && catalog_.traced(equation.drive) == nullptr &&
           compiler_.reads([&](Lowerer& lowerer) { return lowerer.field(path); }).external;
  }

  /// Whether it is a supplier of a store that another action pays from.
  bool supplies_a_cost(int action) const {
    for (int store = 0; store < catalog_.store_count(); ++store) {
      if (std::ranges::count(suppliers_[store], action) > 0 &&
          std::ranges::any_of(payers_[store], [&](int payer) { return payer != action; })) {
        return true;
      }
    }
    return false;
  }

  /// Whether the ranges of the levels rule out its `until`, and it has no `minutes` either.
  bool is_endless(int action) {
    return compiler_.each(formulas::minutes, action).is(kInfinity) &&
           never_holds(compiler_.each(formulas::until, action));
  }

  /// The level, if `until` waits for one that nothing but the action's own `on_finish` moves in
  /// the right direction.
  std::optional<int> awaits_own_finish(int action) {
    const auto until = [&](Lowerer& lowerer) { return formulas::until(lowerer, action); };
    const Reads read = compiler_.reads(until);
    if (catalog_.spec.actions[action].minutes || read.external) return std::nullopt;
    for (const int level : compiler_.fields().entries(action, kOnFinish)) {
      const Level& named = catalog_.levels[level];
      const Term reward = amount(action, kOnFinish, level) * named.scale;
      const double direction = may_be_positive(reward) ? 1 : -1;
      if (!read.stores[named.store] || drifts(action, named.store, direction)) continue;
      Lowerer::View view;
      view.store = [&](int store) {
        const Level& held = catalog_.stored(store);
        return store == named.store
                   ? compiler_.graph().constant(direction > 0 ? held.min : held.max)
                   : stored_term(catalog_, compiler_.graph(), store);
      };
      if (compiler_.each(compiler_.lowerers(view), until).is(0)) return level;
    }
    return std::nullopt;
  }

 private:
  Term amount(int action, Timing timing, int level) {
    return compiler_.each(
        [&](Lowerer& lowerer) { return formulas::amount(lowerer, action, timing, level); });
  }

  /// Whether anything can move a store in `direction` while the action runs.
  bool drifts(int action, int store, double direction) {
    if (is_changed_by_events(store)) return true;
    const std::vector<int>& replaced = compiler_.fields().entries(action, kRates);
    for (int level = 0; std::cmp_less(level, catalog_.levels.size()); ++level) {
      const Level& named = catalog_.levels[level];
      if (named.store != store) continue;
      const auto helps = [&](Term change) {
        return may_be_positive(change * (named.scale * direction));
      };
      const Term own =
          compiler_.each([&](Lowerer& lowerer) { return formulas::own_rate(lowerer, level); });
      const bool is_replaced = std::ranges::find(replaced, level) != replaced.end();
      if (helps(is_replaced ? amount(action, kRates, level) : own)) return true;
      if (helps(amount(action, kOnStart, level))) return true;
      for (int other = 0; named.is_stock() && other < catalog_.action_count(); ++other) {
        for (const Timing timing : kTimings) {
          if (other != action && helps(amount(other, timing, level))) return true;
        }
      }
    }
    return false;
  }

  const Catalog& catalog_;
  Compiler compiler_;
  std::bitset<kMaxLevels> changed_by_events_ =
      stores_changed_by_events(catalog_, compiler_.fields());
  std::vector<std::vector<int>> payers_ = payers_by_store(compiler_);
  std::vector<std::vector<int>> suppliers_ = suppliers_by_store(compiler_);
};

}  // namespace

std::vector<std::string> Model::warnings() const { return warnings_under(*this, {}); }

std::vector<std::string> detail::warnings_under(const Model& model,
                                                const std::vector<Override>& overrides) {
  const Catalog& catalog = *model.catalog();
  Inspector inspector(model, overrides);

  std::vector<std::string> found;
  for (const EquationDrive& equation : catalog.equations) {
    if (!inspector.watches_external(equation)) continue;
    found.push_back(catalog.levels[equation.drive].name +
                    ".equation.raw: reads a drive whose equation is a subclass, and actions are "
                    "weighed as if that drive did not move; read what that drive reads instead, or "
                    "give the subclass compiled = True");
  }
  std::vector<bool> relieves_something(catalog.action_count());
  // A model without actions only follows its levels, or has them changed from outside.
  for (int drive = 0; drive < catalog.drive_count && catalog.action_count() > 0; ++drive) {
    bool relieved = false;
    for (int action = 0; action < catalog.action_count(); ++action) {
      if (inspector.relieves(action, drive)) relieved = relieves_something[action] = true;
    }
    const Level& level = catalog.levels[drive];
    if (relieved || inspector.is_relieved_through_a_rate(drive) ||
        inspector.is_changed_by_events(level.store))
      continue;
    const char* remedy = level.equation != kNone            ? "raises what its equation reads"
                         : level.kind == Level::Kind::kNeed ? "raises it"
                                                            : "lowers it";
    found.push_back(level.name + ": no action can relieve this drive; add one whose rates, " +
                    "on_start or on_finish " + remedy);
  }
  for (int action = 0; action < catalog.action_count(); ++action) {
    const std::string& name = catalog.action_name(action);
    const Action& declared = catalog.spec.actions[action];
    // A game ends such a trip itself.
    if (declared.travel && declared.until && (*declared.until)->kind == Expr::Kind::kNumber)
      continue;
    if (!declared.travel && !relieves_something[action] && !inspector.supplies_a_cost(action) &&
        !inspector.may_be_forced(action) && declared.forced->kind == Expr::Kind::kNumber) {
      found.push_back(name + ": this action relieves nothing and supplies nothing, so no agent " +
                      "will choose it; check the signs in its rates, on_start and on_finish or, if "
                      "it is a duty, give it `forced`");
    }
    if (inspector.is_endless(action)) {
      found.push_back(name +
                      ": this action would never end, because its until cannot hold within the " +
                      "levels' ranges; a need lies in 0..1, so wait for one that is `>= 1`; the " +
                      "hour is never 24, so write an end at midnight as not between(hour, 16, 24)");
    } else if (const auto level = inspector.awaits_own_finish(action)) {
      found.push_back(name + ": this action would never end, because its until waits for " +
                      quote(catalog.levels[*level].name) + ", which only its own on_finish " +
                      "moves that way; give it minutes, or move that amount to its rates");
    }
  }
  for (std::string& trap : inspector.traps()) found.push_back(std::move(trap));
  return found;
}

}  // namespace needsim
