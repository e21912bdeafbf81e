#include "state/aggregates.hpp"

#include <algorithm>

namespace needsim::detail {
namespace {

double identity_of(const BlockRun& blocks, int column, int lane) {
  const auto at = static_cast<unsigned>(lane);
  return blocks.columns[(at / kLanes * blocks.block_size) + column_offset(column) + (at % kLanes)];
}

}  // namespace

void Aggregates::fit(const std::vector<AggregateCode>& all, int lanes) {
  if (all.empty()) return;
  block_size_ = column_offset(all.back().column + 1);
  numbers_.resize((lanes + kLanes - 1) / kLanes * block_size_);
}

void Aggregates::reduce(const AggregateCode& code, const BlockRun& blocks,
                        const Population& population) {
  if (reach_of(code.aggregation) == Reach::kWorld) return reduce_network(code, blocks, population);
  reduce_households(code, blocks);
}

void Aggregates::reduce_households(const AggregateCode& code, const BlockRun& blocks) {
  const auto household_at = [&](int lane) {
    return std::pair(identity_of(blocks, kHouseholdColumn, lane),
                     identity_of(blocks, kWorldColumn, lane));
  };
  for (int first = 0, end = 0; first < blocks.lanes;) {
    double sum = 0;
    double living = 0;
    for (const auto household = household_at(first);
         end < blocks.lanes && household_at(end) == household; ++end) {
      const double alive = identity_of(blocks, kAliveColumn, end);
      sum += alive != 0 ? at(code.column, end) : 0;
      living += alive;
    }
    if (code.aggregation == Aggregation::kMean && living > 0) sum /= living;
    for (; first < end; ++first) at(code.column, first) = sum;
  }
}

void Aggregates::reduce_network(const AggregateCode& code, const BlockRun& blocks,
                                const Population& population) {
  const Network& network = population.network();
  const auto agents = static_cast<int>(population.rows_per_world());
  by_agent_.resize(agents);
  for (int first = 0; first < blocks.lanes; first += agents) {
    for (int place = 0; place < agents; ++place) {
      const double alive = identity_of(blocks, kAliveColumn, first + place);
      by_agent_[population.agent_at(place)] = {alive != 0 ? at(code.column, first + place) : 0,
                                               alive};
    }
    for (int place = 0; place < agents; ++place) {
      double sum = 0;
      double weights = 0;
      // A newcomer has no links.
      if (const std::int64_t agent = population.agent_at(place); agent < network.rows()) {
        for (Network::InnerIterator link(network, agent); link; ++link) {
          const auto [value, alive] = by_agent_[link.index()];
          sum += link.value() * value;
          weights += link.value() * alive;
        }
      }
      double& own = at(code.column, first + place);
      if (code.aggregation == Aggregation::kNetworkTotal) {
        own = sum;
      } else if (weights > 0) {
        own = sum / weights;
      }
    }
  }
}

void Aggregates::compute(const Query& query, const BlockRun& blocks, const Population& population,
                         Frame frame, Columns& scratch) {
  fit(query.aggregates, blocks.lanes);
  for (const AggregateCode& code : query.aggregates) {
    for (int first = 0; first < blocks.lanes; first += kLanes) {
      frame.spaces[static_cast<int>(Space::kBlock)] =
          blocks.columns + (first / kLanes * blocks.block_size);
      frame.spaces[static_cast<int>(Space::kAggregates)] = of_block(first);
      run_with_scratch(code.operand, frame, scratch, std::min(kLanes, blocks.lanes - first));
    }
    reduce(code, blocks, population);
  }
}

}  // namespace needsim::detail
