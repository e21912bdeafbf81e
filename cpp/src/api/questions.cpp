#include "api/questions.hpp"

#include <bitset>
#include <set>
#include <unordered_set>

#include "lower/compiler.hpp"
#include "measure/metrics.hpp"
#include "model/traced_equation.hpp"
#include "needsim/errors.hpp"

namespace needsim::detail {
namespace {

/// Those that are no fields: the measures, and the methods of traced equations.
void add_other_expressions(const Catalog& catalog, const Table& measures, std::vector<Expr>& all) {
  for (const auto& measure : measures) all.push_back(measure.second);
  for (const EquationDrive& equation : catalog.equations) {
    const TracedEquation* traced = catalog.traced(equation.drive);
    if (traced == nullptr) continue;
    for (const auto& method : traced->expressions) all.push_back(method.second);
    all.insert(all.end(), traced->terms.begin(), traced->terms.end());
  }
}

}  // namespace

std::vector<std::string> metric_names(const Model& model, const RunOptions& options) {
  std::vector<std::string> names;
  const Catalog& catalog = *model.catalog();
  for (const Metric& metric : select_metrics(catalog, list_sampled(catalog, options), options,
                                             !options.metrics && model.fields()->has_life())) {
    names.push_back(metric.name);
  }
  if (!options.measures.empty()) {
    Compiler compiler(model, {}, {0});
    lower_sampled(compiler, options);
  }
  return names;
}

std::vector<std::string> taking_arrays(const Model& model, const std::vector<std::string>& paths) {
  const auto take_arrays = [&](const std::vector<std::string>& some) {
    std::vector<Override> arrays;
    arrays.reserve(some.size());
    for (const std::string& path : some) arrays.push_back({path, {}, Eigen::MatrixXd(1, 0), true});
    try {
      const Fields fields(*model.catalog(), arrays);
      return true;
    } catch (const ModelError&) {
      return false;
    }
  };
  if (take_arrays(paths)) return paths;
  std::vector<std::string> taking;
  for (const std::string& path : paths) {
    if (take_arrays({path})) taking.push_back(path);
  }
  return taking;
}

bool is_of_household(const Model& model, const std::string& path) {
  return model.fields()->is_of_household(locate(*model.catalog(), path));
}

std::vector<std::string> reading_the_hour(const Model& model, const std::vector<std::string>& paths,
                                          const std::optional<std::string>& type) {
  Compiler compiler(model, {}, {model.catalog()->type_index(type, "type")});
  std::vector<std::string> reading;
  for (const std::string& path : paths) {
    const Term field =
        compiler.each([&](Lowerer& lowerer) { return lowerer.expression(Expr::name(path), path); });
    if ((field->varies & kByHour) != 0) reading.push_back(path);
  }
  return reading;
}

std::vector<std::string> unread_parameters(const Model& model,
                                           const std::vector<std::optional<std::string>>& types,
                                           const Table& measures,
                                           const std::vector<Override>& overrides) {
  const Catalog& catalog = *model.catalog();
  if (catalog.has_external) return {};
  const Fields fields(catalog, overrides);
  std::set<std::string> unread;
  for (const auto& parameter : catalog.spec.parameters) unread.insert(parameter.first);
  for (const Place& place : catalog.spec.places) {
    for (const auto& parameter : place.parameters)
      unread.insert(place.name + "." + parameter.first);
  }

  Types present;
  for (const auto& type : types) present.set(catalog.type_index(type, "agents"));
  std::vector<Expr> open;
  const auto follow = [&](const std::string& path) {
    const auto follow_for = [&](int type) {
      const Field* field = fields.of_type(type).find(path);
      if (field != nullptr && field->expression) open.push_back(*field->expression);
    };
    const Types apart = fields.overriding(path) & present;
    if (apart != present) follow_for(0);
    for (int type = 1; apart.any() && type < catalog.type_count(); ++type) {
      if (apart[type]) follow_for(type);
    }
  };
  for (const std::string* path : fields.all_paths()) {
    if (!unread.contains(*path)) follow(*path);
  }
  add_other_expressions(catalog, measures, open);

  for (std::unordered_set<const Expr::Node*> seen; !open.empty() && !unread.empty();) {
    const Expr next = open.back();
    open.pop_back();
    if (!seen.insert(next.identity()).second) continue;
    open.insert(open.end(), next->arguments.begin(), next->arguments.end());
    if (next->kind != Expr::Kind::kName || unread.erase(next->text) == 0) continue;
    follow(next->text);
  }
  return {unread.begin(), unread.end()};
}

std::vector<std::string> words_in(const Model& model, const Table& measures,
                                  const std::vector<Override>& overrides) {
  const Catalog& catalog = *model.catalog();
  const Fields fields(catalog, overrides);
  std::vector<Expr> open;
  for (int type = 0; type < catalog.type_count(); ++type) {
    for (const auto& [path, field] : fields.of_type(type).own()) {
      if (field.expression) open.push_back(*field.expression);
    }
  }
  add_other_expressions(catalog, measures, open);
  std::set<std::string> words;
  for (std::unordered_set<const Expr::Node*> seen; !open.empty();) {
    const Expr next = open.back();
    open.pop_back();
    if (!seen.insert(next.identity()).second) continue;
    open.insert(open.end(), next->arguments.begin(), next->arguments.end());
    if (next->kind == Expr::Kind::kName) words.insert(next->text);
    if (next->kind == Expr::Kind::kCall && !catalog.has_curve(next->text))
      words.insert(next->text + "()");
  }
  return {words.begin(), words.end()};
}

std::pair<double, double> best_and_worst(const Model& model, const std::string& drive) {
  const Level& level = model.catalog()->levels[model.catalog()->level_index(drive, "drive")];
  return level.kind == Level::Kind::kNeed ? std::pair(level.max, level.min)
                                          : std::pair(level.min, level.max);
}

bool weights_only_average(const Model& model, const std::vector<std::string>& drives,
                          const Table& measures, const std::vector<Override>& overrides) {
  const Catalog& catalog = *model.catalog();
  if (catalog.has_external || catalog.spec.decider.scoring == Scoring::kMood) return false;
  std::bitset<kMaxLevels> weights;
  for (const std::string& drive : drives) weights.set(catalog.level_index(drive, "weights"));
  Compiler compiler(model, overrides, catalog.all_types());
  bool is_weighted = true;
  compiler.for_each_variant(
      [&](Lowerer& lowerer) { is_weighted = lowerer.is_mood_weighted() && is_weighted; });
  if (compiler.mortal() || !is_weighted) return false;
  for (int event = 0; event < catalog.event_count(); ++event) {
    if (!compiler.each([&](Lowerer& lowerer) { return lowerer.event_mood(event); }).is(0))
      return false;
  }
  std::vector<Piece> pieces = field_pieces(catalog, compiler.fields());
  for (const auto& measure : measures) {
    pieces.emplace_back([&measure](Lowerer& lowerer) {
      lowerer.expression(measure.second, "measures." + measure.first);
    });
  }
  Reads read;
  for (const Piece& piece : pieces) read.include(compiler.reads(piece));
  return !read.mood && (read.weights & weights).none();
}

std::vector<std::vector<std::pair<std::string, std::string>>> promised_changes(const Model& model) {
  const Catalog& catalog = *model.catalog();
  const Fields& fields = *model.fields();
  std::vector<std::vector<std::pair<std::string, std::string>>> changes(catalog.action_count());
  for (int action = 0; action < catalog.action_count(); ++action) {
    for (const Timing timing : kPromisedTimings) {
      for (const int level : fields.entries(action, timing)) {
        changes[action].emplace_back(kTimingFields.at(timing).text, catalog.levels[level].name);
      }
    }
  }
  return changes;
}

}  // namespace needsim::detail
