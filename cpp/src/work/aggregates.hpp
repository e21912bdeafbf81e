#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/crew.hpp"
#include "lower/query.hpp"
#include "state/population.hpp"
#include "work/presence.hpp"

// Sums over households and along the network. Each is taken in the order of the agents' indices, so
// it depends on neither tiles nor threads.
namespace needsim::detail {

/// The columns of the aggregates of some blocks.
class Aggregates {
 public:
  /// Makes room for those of `all`, each 0.
  void fit(const std::vector<AggregateCode>& all, int lanes);
  double* of_block(int first_lane) { return numbers_.data() + (first_lane / kLanes * block_size_); }

  double* own_of_block(int first_lane) { return own_.data() + first_lane; }

  /// Computes one from each agent's own value. `crew` may be null.
  void reduce(const AggregateCode& code, const BlockRun& blocks, const Population& population,
              Crew* crew = nullptr);
  /// Computes all of a query's. `frame` gives the moment and the seed.
  void compute(const Query& query, const BlockRun& blocks, const Population& population,
               Frame frame, Columns& scratch);

 private:
  LaneColumn column(int index) { return {numbers_.data() + column_offset(index), block_size_}; }
  template <bool kMortal>
  void reduce_households(const AggregateCode& code, const BlockRun& blocks);
  void list_by_agent(const AggregateCode& code, const BlockRun& blocks,
                     const Population& population, int first, int end);
  template <bool kMortal>
  void reduce_network(const AggregateCode& code, const Population& population, int first, int end);

  Columns numbers_;
  /// By lane.
  Columns own_;
  std::ptrdiff_t block_size_ = 0;
  /// By world and then index: each agent's value and 1, or both 0 if it is not alive; and its lane.
  /// Each is empty where `own_` or the order of the lanes says the same.
  std::vector<double> values_;
  std::vector<double> alive_;
  std::vector<std::int32_t> lanes_;
  Presence presence_;
};

}  // namespace needsim::detail
