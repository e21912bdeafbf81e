#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/crew.hpp"
#include "lower/query.hpp"
#include "state/population.hpp"

// Sums over households and along the network. Each is taken in the order of the agents' indices, so
// it depends on neither tiles nor threads.
namespace needsim::detail {

/// Blocks that lie one after another, and hold all that the aggregates reach, whole.
struct BlockRun {
  double* columns;
  std::ptrdiff_t block_size;
  double* work;
  std::ptrdiff_t work_size;
  int lanes;
  /// Where each household begins, and then the end.
  std::span<const int> household_starts;
  /// Whether anybody in them may be other than alive.
  bool mortal = true;
};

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
  /// One column of all the blocks.
  struct Column {
    double& operator[](int lane) const {
      const auto at = static_cast<unsigned>(lane);
      return first[(at / kLanes * block_size) + (at % kLanes)];
    }

    double* first;
    std::ptrdiff_t block_size;
  };

  Column column(int index) { return {numbers_.data() + column_offset(index), block_size_}; }
  static Column column(const BlockRun& blocks, int index) {
    return {blocks.columns + column_offset(index), blocks.block_size};
  }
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
};

}  // namespace needsim::detail
