#include "measure/metrics.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "lower/measures.hpp"
#include "needsim/errors.hpp"

namespace needsim {

Eigen::VectorXd Result::metric(const std::string& name) const {
  const auto found = std::ranges::find(metrics, name);
  if (found == metrics.end()) {
    throw UnknownName("no metric " + detail::quote(name) + " was measured" +
                      detail::suggest(name, metrics));
  }
  return summary.col(found - metrics.begin());
}

namespace detail {
namespace {

constexpr std::array kSuffixes = {".mean",
                                  ".min",
                                  ".max",
                                  ".last",
                                  ".ever",
                                  ".first",
                                  ".hours_per_day",
                                  ".starts_per_day",
                                  ".refused_hours_per_day",
                                  ".times_per_day"};

/// By the rule for a household's own fields: it reads nothing of one agent's, or of one type's.
bool is_equal_in_households(Compiler& compiler, const Expr& measure, const std::string& place) {
  std::set<NodeId> by_type;
  const Reads read = compiler.reads([&](Lowerer& lowerer) {
    const Term term = lowerer.expression(measure, place);
    by_type.insert(term.id);
    return term;
  });
  return read.per_agent.empty() && by_type.size() == 1;
}

std::vector<Metric> all_metrics(const Catalog& catalog, const std::vector<Sampled>& sampled) {
  using enum Metric::Kind;
  std::vector<Metric> metrics;
  const auto add = [&](const std::string& name, int subject, Metric::Kind first,
                       Metric::Kind last) {
    for (auto kind = static_cast<int>(first); kind <= static_cast<int>(last); ++kind) {
      metrics.push_back({name + kSuffixes.at(kind), static_cast<Metric::Kind>(kind), subject});
    }
  };
  for (int index = 0; std::cmp_less(index, sampled.size()); ++index) {
    const Sampled& each = sampled[index];
    add(each.name, index, kMean, each.kind == Sampled::Kind::kMeasure ? kFirst : kLast);
  }
  for (int action = 0; action < catalog.action_count(); ++action) {
    add(catalog.action_name(action), action, kHours, kRefusedHours);
  }
  add("idle", kNone, kHours, kHours);
  for (int event = 0; event < catalog.event_count(); ++event) {
    add(catalog.spec.events[event].name, catalog.action_count() + event, kTimes, kTimes);
  }
  return metrics;
}

}  // namespace

std::vector<Sampled> list_sampled(const Catalog& catalog, const RunOptions& options) {
  using enum Sampled::Kind;
  std::vector<Sampled> sampled;
  sampled.reserve(catalog.levels.size() + options.measures.size() + 2);
  for (const Level& level : catalog.levels) {
    sampled.push_back({level.name, {}, level.is_stock() ? kStock : kOfAgent});
  }
  sampled.push_back({"mood", {}, kOfAgent});
  if (!catalog.find_level("alive") &&
      std::ranges::count(options.measures, "alive", &Table::value_type::first) == 0) {
    sampled.push_back({"alive", {}, kAlive});
  }
  for (const auto& [name, expression] : options.measures) {
    check_name(name, "measure");
    if (std::ranges::find(sampled, name, &Sampled::name) != sampled.end()) {
      throw ModelError("measure " + quote(name) +
                       ": a level or another measure has that name; choose another");
    }
    sampled.push_back({name, {}, kMeasure});
  }
  return sampled;
}

std::vector<Sampled> lower_sampled(Compiler& compiler, const RunOptions& options) {
  std::vector<Sampled> sampled = list_sampled(compiler.catalog(), options);
  auto measure = options.measures.begin();
  std::optional<MeasureLowerer> measures;
  for (Sampled& each : sampled) {
    const std::string place = "measures." + each.name;
    if (each.kind == Sampled::Kind::kMeasure) {
      const Expr& expression = (measure++)->second;
      if (!measures) measures.emplace(compiler);
      each.term = measures->lower(expression, place);
      each.of_household = is_equal_in_households(compiler, expression, place);
      continue;
    }
    each.term = compiler.each([&](Lowerer& lowerer) {
      return each.kind == Sampled::Kind::kAlive ? lowerer.alive()
                                                : lowerer.expression(Expr::name(each.name), place);
    });
    each.of_household = each.kind == Sampled::Kind::kStock;
  }
  return sampled;
}

std::vector<Metric> select_metrics(const Catalog& catalog, const std::vector<Sampled>& sampled,
                                   const RunOptions& options, bool has_life) {
  std::vector<Metric> all = all_metrics(catalog, sampled);
  if (!options.metrics) {
    std::erase_if(all, [&](const Metric& metric) {
      return !has_life && !metric.of_action() &&
             sampled[metric.subject].kind == Sampled::Kind::kAlive;
    });
    return all;
  }
  std::vector<Metric> chosen;
  for (const std::string& name : *options.metrics) {
    const auto found = std::ranges::find(all, name, &Metric::name);
    if (found == all.end()) {
      std::vector<std::string> names;
      std::vector<std::string> of_subject;
      for (const Metric& metric : all) {
        names.push_back(metric.name);
        if (metric.name.starts_with(name.substr(0, name.find('.')) + ".")) {
          of_subject.push_back(metric.name);
        }
      }
      const std::string hint = suggest(name, of_subject.empty() ? names : of_subject);
      throw ModelError(
          "metrics: unknown metric " + quote(name) +
          (hint.empty() ? "; write one such as mood.mean or idle.hours_per_day" : hint));
    }
    if (std::ranges::find(chosen, name, &Metric::name) == chosen.end()) chosen.push_back(*found);
  }
  return chosen;
}

}  // namespace detail
}  // namespace needsim
