#include "state/aggregates.hpp"

#include <algorithm>

namespace needsim::detail {

void Aggregates::fit(const std::vector<AggregateCode>& all, int lanes) {
  if (all.empty()) return;
  block_size_ = column_offset(all.back().column + 2);
  numbers_.resize((lanes + kLanes - 1) / kLanes * block_size_);
  household_ends_.clear();
}

void Aggregates::reduce(const AggregateCode& code, const BlockRun& blocks,
                        const Population& population, Crew* crew) {
  if (reach_of(code.aggregation) != Reach::kWorld) {
    if (household_ends_.empty()) find_households(blocks);
    return blocks.mortal ? reduce_households<true>(code, blocks)
                         : reduce_households<false>(code, blocks);
  }
  values_.resize(blocks.lanes);
  alive_.resize(blocks.mortal ? blocks.lanes : 0);
  lanes_.resize(population.households() > 1 ? blocks.lanes : 0);
  share_out(crew, blocks.lanes,
            [&](int first, int end) { list_by_agent(code, blocks, population, first, end); });
  share_out(crew, blocks.lanes, [&](int first, int end) {
    blocks.mortal ? reduce_network<true>(code, population, first, end)
                  : reduce_network<false>(code, population, first, end);
  });
}

void Aggregates::find_households(const BlockRun& blocks) {
  const Column household = column(blocks, kHouseholdColumn);
  const Column world = column(blocks, kWorldColumn);
  for (int end = 1; end <= blocks.lanes; ++end) {
    if (end == blocks.lanes || household[end] != household[end - 1] || world[end] != world[end - 1])
      household_ends_.push_back(end);
  }
}

template <bool kMortal>
void Aggregates::reduce_households(const AggregateCode& code, const BlockRun& blocks) {
  const Column result = column(code.column);
  const Column own = column(code.column + 1);
  const Column alive = column(blocks, kAliveColumn);
  const bool is_mean = code.aggregation == Aggregation::kMean;
  const auto reduce_each = [&](const auto& into, const auto& from, const auto& lives) {
    int first = 0;
    for (const int end : household_ends_) {
      double sum = 0;
      double living = kMortal ? 0 : end - first;
      for (int lane = first; lane < end; ++lane) {
        sum += !kMortal || lives[lane] != 0 ? from[lane] : 0;
        if (kMortal) living += lives[lane];
      }
      if (is_mean && living > 0) sum /= living;
      for (; first < end; ++first) into[first] = sum;
    }
  };
  // Most tiles are one block, in which a lane is found with no arithmetic.
  if (blocks.lanes <= kLanes) return reduce_each(result.first, own.first, alive.first);
  reduce_each(result, own, alive);
}

/// Calls `visit(the world's first lane, first place, end)` for each world that has some of the
/// lanes.
template <class Visit>
static void for_each_world(const Population& population, int first, int end, const Visit& visit) {
  const auto agents = static_cast<int>(population.rows_per_world());
  for (int world = first - (first % agents); world < end; world += agents) {
    visit(world, std::max(first - world, 0), std::min(end - world, agents));
  }
}

void Aggregates::list_by_agent(const AggregateCode& code, const BlockRun& blocks,
                               const Population& population, int first, int end) {
  const Column own = column(code.column + 1);
  if (!blocks.mortal && lanes_.empty()) {
    for (int count = 0; first < end; first += count) {
      count = std::min(end - first, kLanes - (first % kLanes));
      std::copy_n(&own[first], count, &values_[first]);
    }
    return;
  }
  const Column alive = column(blocks, kAliveColumn);
  for_each_world(population, first, end, [&](int world, int from, int to) {
    for (int place = from; place < to; ++place) {
      const int lane = world + place;
      const std::int64_t index = world + population.agent_at(place);
      values_[index] = !blocks.mortal || alive[lane] != 0 ? own[lane] : 0;
      if (blocks.mortal) alive_[index] = alive[lane];
      if (!lanes_.empty()) lanes_[index] = lane;
    }
  });
}

template <bool kMortal>
void Aggregates::reduce_network(const AggregateCode& code, const Population& population, int first,
                                int end) {
  const Links& links = population.links();
  const auto* const starts = links.matrix->outerIndexPtr();
  const auto* const others = links.matrix->innerIndexPtr();
  const double* const weights = links.matrix->valuePtr();
  const Column result = column(code.column);
  const Column own = column(code.column + 1);
  const bool is_total = code.aggregation == Aggregation::kNetworkTotal;
  for_each_world(population, first, end, [&](int world, int from, int to) {
    const double* const values = &values_[world];
    const auto put = [&](int agent, double sum, double weight) {
      const int lane = lanes_.empty() ? world + agent : lanes_[world + agent];
      result[lane] = is_total ? sum : weight > 0 ? sum / weight : own[lane];
    };
    const int linked = std::min(to, static_cast<int>(links.order.size()));
    auto ahead = starts[std::min(from, linked)];
    for (; from < linked; ++from) {
      // Rows are taken out of order, which the processor's own prefetching cannot follow.
      for (const auto until = starts[std::min(from + 256, linked)]; ahead < until; ahead += 8) {
        __builtin_prefetch(weights + ahead);
        __builtin_prefetch(others + ahead);
      }
      const int agent = links.order[from];
      double sum = 0;
      double weight = kMortal ? 0 : links.weights[agent];
      for (auto link = starts[agent]; link < starts[agent + 1]; ++link) {
        sum += weights[link] * values[others[link]];
        if (kMortal) weight += weights[link] * alive_[world + others[link]];
      }
      put(agent, sum, weight);
    }
    // A newcomer has no links.
    for (; from < to; ++from) put(from, 0, 0);
  });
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
