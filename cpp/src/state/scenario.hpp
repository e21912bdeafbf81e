#pragma once

#include <algorithm>
#include <memory>

#include "lower/compiled_model.hpp"
#include "lower/query_cache.hpp"
#include "state/population.hpp"
#include "state/venue_tables.hpp"

namespace needsim::detail {

/// Two blocks share a step's fixed costs, and their busy columns still fit the first cache.
inline constexpr int kTileLanes = 2 * kLanes;

/// What stays the same while a simulation runs: its rules and its people. Copies share both.
struct Scenario {
  const Catalog& catalog() const { return compiled->catalog(); }

  const Venues& venues() const { return *population->venues(); }
  /// Compiles the model for the population. Throws ModelError.
  void compile(const Model& model, std::vector<Override> overrides);

  Census census() const;
  /// Throws std::invalid_argument unless there is such a zone, and ModelError if one who lived
  /// there could draw no venue.
  void check_home(std::int64_t zone) const;
  /// Compiles again, if that is needed for what `has_absent` now is.
  void note_absence(bool any);

  /// Who must be stepped together, if these aggregates are read besides the model's own.
  Reach reach(Reach also = Reach::kAgent) const {
    if (catalog().households_meet()) return Reach::kWorld;
    return std::max({also, compiled->aggregate_reach(),
                     catalog().households_share() ? Reach::kHousehold : Reach::kAgent});
  }
  /// The first position of each tile, and then the end.
  std::vector<std::int64_t> cut_into_tiles(Reach together, bool worlds_alike) const;
  /// Whether a tile is to hold enough agents that those who draw fill a Pack.
  bool has_wide_tiles(Reach together) const;
  /// The numbers that are stored for each agent.
  double stored_columns() const;
  /// The memory that running on up to `threads` takes on top of the state and its backup.
  double working_bytes(const Blueprint& blueprint, int threads) const;
  /// These throw UnknownName.
  int level_index(const std::string& name) const;
  int action_index(const std::string& name) const;
  int event_index(const std::string& name) const;

  std::shared_ptr<const CompiledModel> compiled;
  std::shared_ptr<QueryCache> queries;
  std::shared_ptr<Population> population;
  /// Null in a model with no world place.
  std::shared_ptr<const VenueTables> venue_tables;
  /// Whether some agent is not alive. It need not be kept up in a model with `life`.
  bool has_absent = false;
};

}  // namespace needsim::detail
