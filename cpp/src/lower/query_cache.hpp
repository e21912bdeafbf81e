#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>

#include "lower/compiled_model.hpp"

namespace needsim::detail {

/// Compiles the reads that are asked of one compiled model, and keeps the latest. Each owns the
/// nodes that it adds, so memory stays flat. Any thread may use it.
class QueryCache {
 public:
  using Kept = std::shared_ptr<const Query>;

  explicit QueryCache(std::shared_ptr<const CompiledModel> compiled)
      : compiled_(std::move(compiled)) {}

  /// Throws UnknownName.
  Kept named(const std::string& name);
  /// One output for each drive, in order: that path of it. Throws UnknownName.
  Kept of_drives(const std::string& reading);
  /// Throws ModelError.
  Kept of(const Expr& expression);
  /// How far `expression` moves when the argument column is added to `level`.
  Kept shifted(const Expr& expression, int level);

 private:
  std::shared_ptr<Query> compile(const Formula& formula) const;
  Kept remembered(const Expr& expression, int level, const std::function<Kept()>& make);

  std::shared_ptr<const CompiledModel> compiled_;
  std::mutex mutex_;
  std::unordered_map<std::string, Kept> by_name_;
  std::unordered_map<std::string, Kept> by_reading_;
  /// The expression is kept so that no other takes its address.
  std::map<std::pair<const Expr::Node*, int>, std::pair<Expr, Kept>> by_expression_;
};

}  // namespace needsim::detail
