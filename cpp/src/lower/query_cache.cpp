#include "lower/query_cache.hpp"

#include "lower/formulas.hpp"
#include "needsim/errors.hpp"

namespace needsim::detail {
namespace {

Formula formula_named(const std::string& name) {
  return [name](Lowerer& lowerer) {
    if (const auto term = lowerer.find(name, name)) return *term;
    throw UnknownName(lowerer.unknown(name));
  };
}

}  // namespace

std::shared_ptr<Query> QueryCache::compile(const Formula& formula) const {
  const auto owner = std::make_shared<std::pair<std::unique_ptr<Compiler>, Query>>();
  auto& [compiler, query] = *owner;
  compiler = compiled_->extend();
  query = Query({compiler->each(formula)});
  query.reads = compiler->reads(formula);
  return {owner, &query};
}

QueryCache::Kept QueryCache::named(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = by_name_.find(name); found != by_name_.end()) return found->second;
  const auto made = compile(formula_named(name));
  made->strict_place = name;
  return by_name_[name] = made;
}

QueryCache::Kept QueryCache::of_drives(const std::string& reading) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = by_reading_.find(reading); found != by_reading_.end())
    return found->second;
  const auto owner = std::make_shared<std::pair<std::unique_ptr<Compiler>, Query>>();
  auto& [compiler, query] = *owner;
  compiler = compiled_->extend();
  const Catalog& catalog = compiled_->catalog();
  std::vector<Term> terms;
  terms.reserve(catalog.drive_count);
  for (int drive = 0; drive < catalog.drive_count; ++drive)
    terms.push_back(compiler->each(formula_named(catalog.levels[drive].name + "." + reading)));
  query = Query(terms);
  query.strict_place = reading;
  return by_reading_[reading] = Kept(owner, &query);
}

QueryCache::Kept QueryCache::remembered(const Expr& expression, int level,
                                        const std::function<Kept()>& make) {
  constexpr std::size_t kMostKept = 256;
  const std::scoped_lock lock(mutex_);
  const std::pair key(expression.identity(), level);
  if (const auto found = by_expression_.find(key); found != by_expression_.end()) {
    return found->second.second;
  }
  Kept made = make();
  if (by_expression_.size() >= kMostKept) by_expression_.clear();
  by_expression_.emplace(key, std::pair(expression, made));
  return made;
}

QueryCache::Kept QueryCache::of(const Expr& expression) {
  return remembered(expression, kNone, [&] {
    const auto made =
        compile([&](Lowerer& lowerer) { return lowerer.expression(expression, "evaluate"); });
    // An override can make a number of what the model declares as a condition.
    made->is_condition = is_written_as_condition(compiled_->catalog(), expression) &&
                         (*made->graph)[made->outputs[0].node].boolean;
    if (made->is_condition || expression->kind == Expr::Kind::kName) {
      made->strict_place = "the result of evaluate";
    }
    return made;
  });
}

QueryCache::Kept QueryCache::shifted(const Expr& expression, int level) {
  return remembered(expression, level, [&] {
    return compile([&](Lowerer& lowerer) {
      const Term amount = lowerer.workshop().graph.column(kArgumentColumn, {}, kByState);
      const Term before = lowerer.expression(expression, "evaluate");
      return formulas::shifted(lowerer, level, amount).expression(expression, "evaluate") - before;
    });
  });
}

}  // namespace needsim::detail
