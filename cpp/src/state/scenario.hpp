#pragma once

#include <memory>

#include "lower/compiled_model.hpp"
#include "lower/query_cache.hpp"
#include "state/population.hpp"

namespace needsim::detail {

/// What stays the same while a simulation runs: its rules and its people. Copies share both.
struct Scenario {
  const Catalog& catalog() const { return compiled->catalog(); }

  /// Compiles the model for the population. Throws ModelError.
  void compile(const Model& model, std::vector<Override> overrides);

  Census census() const;
  /// Compiles again, if that is needed for what `has_absent` now is.
  void note_absence(bool any);

  double state_bytes() const;
  /// The memory that running on up to `threads` takes on top of the state, if a block has that
  /// many columns.
  double working_bytes(int columns, int threads) const;

  /// The index of a level. Throws UnknownName.
  int level_index(const std::string& name) const;

  std::shared_ptr<const CompiledModel> compiled;
  std::shared_ptr<QueryCache> queries;
  std::shared_ptr<Population> population;
  /// Whether some agent is not alive. It need not be kept up in a model with `life`.
  bool has_absent = false;
};

}  // namespace needsim::detail
