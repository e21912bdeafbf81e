#include "work/aggregates.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace needsim::detail {

namespace {

/// Fetches what lies that many bytes on, which need not exist, to be read once.
void prefetch_past(const void* address, std::uintptr_t bytes) {
  const std::uintptr_t past = reinterpret_cast<std::uintptr_t>(address) + bytes;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(past), 0, 0);
}

/// Calls `visit(the world's first lane, first place, end)` for each world that has some of the
/// lanes.
template <class Visit>
void for_each_world(const Population& population, int first, int end, const Visit& visit) {
  const auto agents = static_cast<int>(population.rows_per_world());
  for (int world = first - (first % agents); world < end; world += agents) {
    visit(world, std::max(first - world, 0), std::min(end - world, agents));
  }
}

}  // namespace

void Aggregates::fit(const std::vector<AggregateCode>& all, int lanes) {
  if (all.empty()) return;
  block_size_ = column_offset(all.back().column + 1);
  own_.resize(columns_size(lanes / kLanes));
  numbers_.assign((lanes + kLanes - 1) / kLanes * block_size_, 0);
}

void Aggregates::reduce(const AggregateCode& code, const BlockRun& blocks,
                        const Population& population, Crew* crew) {
  if (is_of_presence(code.aggregation)) {
    presence_.find(blocks, code.members, population, crew);
    return presence_.sum(code.aggregation, {own_.data(), kLanes}, column(code.column));
  }
  if (reach_of(code.aggregation) != Reach::kWorld) {
    return blocks.mortal ? reduce_households<true>(code, blocks)
                         : reduce_households<false>(code, blocks);
  }
  alive_.resize(blocks.mortal ? blocks.lanes : 0);
  lanes_.resize(population.households() > 1 ? blocks.lanes : 0);
  values_.resize(std::max(alive_.size(), lanes_.size()));
  if (!values_.empty()) {
    share_out(crew, blocks.lanes,
              [&](int first, int end) { list_by_agent(code, blocks, population, first, end); });
  }
  share_out(crew, blocks.lanes, [&](int first, int end) {
    blocks.mortal ? reduce_network<true>(code, population, first, end)
                  : reduce_network<false>(code, population, first, end);
  });
}

template <bool kMortal>
void Aggregates::reduce_households(const AggregateCode& code, const BlockRun& blocks) {
  const LaneColumn result = column(code.column);
  const LaneColumn alive = blocks.column(code.members);
  const bool is_mean = code.aggregation == Aggregation::kMean;
  const auto reduce_each = [&](const auto& into, const auto& lives) {
    int first = 0;
    for (const int end : blocks.household_starts.subspan(1)) {
      double sum = 0;
      double living = kMortal ? 0 : end - first;
      for (int lane = first; lane < end; ++lane) {
        sum += !kMortal || lives[lane] != 0 ? own_[lane] : 0;
        if (kMortal) living += lives[lane];
      }
      if (is_mean && living > 0) sum /= living;
      for (; first < end; ++first) into[first] = sum;
    }
  };
  // In one block, a lane is found with no arithmetic.
  if (blocks.lanes <= kLanes) return reduce_each(result.first, alive.first);
  reduce_each(result, alive);
}

void Aggregates::list_by_agent(const AggregateCode& code, const BlockRun& blocks,
                               const Population& population, int first, int end) {
  const LaneColumn alive = blocks.column(code.members);
  for_each_world(population, first, end, [&](int world, int from, int to) {
    for (int place = from; place < to; ++place) {
      const int lane = world + place;
      const std::int64_t index = world + population.agent_at(place);
      values_[index] = !blocks.mortal || alive[lane] != 0 ? own_[lane] : 0;
      if (blocks.mortal) alive_[index] = alive[lane];
      if (!lanes_.empty()) lanes_[index] = lane;
    }
  });
}

template <bool kMortal>
void Aggregates::reduce_network(const AggregateCode& code, const Population& population, int first,
                                int end) {
  const Links& links = population.links();
  constexpr int kRows = Links::kSheafRows;

  const LaneColumn result = column(code.column);
  const bool is_total = code.aggregation == Aggregation::kNetworkTotal;
  for_each_world(population, first, end, [&](int world, int from, int to) {
    const double* const values = values_.empty() ? &own_[world] : &values_[world];
    const auto put = [&](int agent, double sum, double weight) {
      const int lane = lanes_.empty() ? world + agent : lanes_[world + agent];
      result[lane] = is_total ? sum : weight > 0 ? sum / weight : own_[lane];
    };
    const double* const alive = kMortal ? &alive_[world] : nullptr;
    const auto linked = static_cast<int>(links.matrix->rows());
    // A newcomer has no links.
    for (int agent = std::max(from, linked); agent < to; ++agent) put(agent, 0, 0);
    const auto sheaf_at = [&](int place) { return (std::min(place, linked) + kRows - 1) / kRows; };
    if (sheaf_at(from) == sheaf_at(to)) return;
    const std::int32_t* other = links.others.data() + links.starts[sheaf_at(from)];
    const double* weight = links.weights.data() + links.starts[sheaf_at(from)];
    for (const Links::Sheaf& sheaf :
         std::span(links.sheaves).subspan(sheaf_at(from), sheaf_at(to) - sheaf_at(from))) {
      std::array<double, kRows> sums{};
      std::array<double, kRows> totals{};
      const auto take = [&](int row) {
        sums[row] += *weight * values[*other];
        totals[row] += kMortal ? *weight * alive[*other] : *weight;
        ++weight;
        ++other;
      };
      for (int link = 0; link < sheaf.lengths[0]; ++link) {
        prefetch_past(weight, 2048);
        prefetch_past(other, 1024);

        for (int row = 0; row < kRows; ++row) take(row);
      }
      for (int row = 1; sheaf.lengths[0] < sheaf.lengths.back() && row < kRows; ++row) {
        for (int link = sheaf.lengths[0]; link < sheaf.lengths[row]; ++link) take(row);
      }
      for (int row = 0; row < kRows; ++row) {
        if (sheaf.rows[row] == Links::kNoRow) continue;
        put(sheaf.rows[row], sums[row], totals[row]);
      }
    }
  });
}

void Aggregates::compute(const Query& query, const BlockRun& blocks, const Population& population,
                         Frame frame, Columns& scratch) {
  fit(query.aggregates, blocks.lanes);
  for (const AggregateCode& code : query.aggregates) {
    for (int first = 0; first < blocks.lanes; first += kLanes) {
      frame.spaces[static_cast<int>(Space::kBlock)] =
          blocks.columns + (first / kLanes * blocks.block_size);
      frame.spaces[static_cast<int>(Space::kWork)] =
          blocks.work + (first / kLanes * blocks.work_size);
      frame.spaces[static_cast<int>(Space::kAggregates)] = of_block(first);
      frame.spaces[static_cast<int>(Space::kOutput)] = own_of_block(first);
      run_with_scratch(code.operand, frame, scratch, std::min(kLanes, blocks.lanes - first));
    }
    reduce(code, blocks, population);
  }
}

}  // namespace needsim::detail
