#pragma once

#include <cstddef>
#include <vector>

#include "lower/query.hpp"
#include "state/population.hpp"

// Sums over households and along the network. Each is taken in the order of the agents' indices, so
// it depends on neither tiles nor threads.
namespace needsim::detail {

/// Blocks that lie one after another, and hold all that the aggregates reach, whole.
struct BlockRun {
  double* columns;
  std::ptrdiff_t block_size;
  int lanes;
};

/// The columns of the aggregates of some blocks.
class Aggregates {
 public:
  /// Makes room for those of `all`.
  void fit(const std::vector<AggregateCode>& all, int lanes);
  double* of_block(int first_lane) { return numbers_.data() + (first_lane / kLanes * block_size_); }

  /// Turns the column that holds each agent's own value into the aggregate.
  void reduce(const AggregateCode& code, const BlockRun& blocks, const Population& population);
  /// Computes all of a query's. `frame` gives the moment and the seed.
  void compute(const Query& query, const BlockRun& blocks, const Population& population,
               Frame frame, Columns& scratch);

 private:
  double& at(int column, int lane) {
    return of_block(lane)[column_offset(column) + (lane % kLanes)];
  }
  void reduce_households(const AggregateCode& code, const BlockRun& blocks);
  void reduce_network(const AggregateCode& code, const BlockRun& blocks,
                      const Population& population);

  Columns numbers_;
  std::ptrdiff_t block_size_ = 0;
  /// By index, in one world: each agent's value and 1, or both 0 if it is not alive.
  std::vector<std::pair<double, double>> by_agent_;
};

}  // namespace needsim::detail
