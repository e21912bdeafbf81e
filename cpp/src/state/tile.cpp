#include "state/tile.hpp"

#include <algorithm>
#include <utility>

namespace needsim::detail {

Tile::Tile(const Scenario& setting, const Blueprint& blueprint)
    : scenario(setting),
      catalog(setting.catalog()),
      code(setting.compiled->step),
      blueprint_(blueprint),
      scratch_(columns_size(blueprint.layout.scratch)),
      side_scratch_(scratch_) {
  frame_.spaces[static_cast<int>(Space::kScratch)] = scratch_.data();
  frame_.seed = setting.population->seed();
}

Tile::Tile(Tile& leader, int crew_member)
    : scenario(leader.scenario),
      catalog(leader.catalog),
      code(leader.code),
      place_in_crew(crew_member),
      blueprint_(leader.blueprint_),
      roster_(leader.roster_),
      scratch_(leader.scratch_.size()),
      side_scratch_(scratch_) {
  frame_.spaces[static_cast<int>(Space::kScratch)] = scratch_.data();
  frame_.seed = leader.frame_.seed;
}

void Tile::brief_mates() {
  for (Tile* mate : mates) {
    mate->set_moment(moment());
    mate->fresh = fresh;
    mate->ledger.counters = ledger.counters;
    mate->ledger.keeps_pending = ledger.keeps_pending;
    mate->ledger.episodes.clear();
    mate->ledger.pending.clear();
  }
}

void Tile::debrief_mates() {
  for (const Tile* mate : mates) {
    fresh &= mate->fresh;
    std::ranges::copy(mate->ledger.episodes, std::back_inserter(ledger.episodes));
    std::ranges::copy(mate->ledger.pending, std::back_inserter(ledger.pending));
  }
}

void Tile::join(Lane lane, Lane host) {
  const bool follows = lane.in_tile() != host.in_tile();
  lane.at(catalog.columns.first("host")) = host.at(kAgentColumn);
  lane.put(lane.block.together, true);
  lane.put(lane.block.following, follows);
  next_together_[lane.in_tile()] =
      follows ? std::exchange(next_together_[host.in_tile()], lane.in_tile()) : lane.in_tile();
}

void Tile::leave(Lane lane) {
  lane.at(catalog.columns.first("host")) = kNone;
  lane.put(lane.block.together, false);
  lane.put(lane.block.following, false);
}

void Tile::compute(const AggregateCode& aggregate) {
  share_blocks([&](Tile& hand, std::span<Block> blocks) {
    for (const Block& block : blocks) {
      hand.frame_.spaces[static_cast<int>(Space::kOwn)] = aggregates_.own_of_block(block.first);
      hand.run(aggregate.operand, block);
    }
  });
  if (aggregate.counts_word != kNone) return recount(aggregate);
  aggregates_.reduce(aggregate, all_blocks(), *scenario.population, crew);
  count_work(lanes() / 4);
}

/// Only the households in which somebody has come or ceased to count are counted again.
void Tile::recount(const AggregateCode& aggregate) {
  const auto counting = [&](const Block& block) {
    return block.words[aggregate.counts_word] &
           (code.mortal ? block.flag("living") : block.present);
  };
  for (Block& block : blocks_) {
    while (const LaneMask changed = counting(block) ^ block.words[aggregate.counted_word]) {
      const HouseholdLanes& lanes = household({block, std::countr_zero(changed)});
      int count = 0;
      for_each_block(*this, lanes, [&](const Block& part, LaneMask members) {
        LaneMask& counted = part.words[aggregate.counted_word];
        counted = (counted & ~members) | (counting(part) & members);
        count += std::popcount(counted & members);
      });
      for_each_block(*this, lanes, [&](const Block& part, LaneMask members) {
        std::fill(part.aggregates + column_offset(aggregate.column) + std::countr_zero(members),
                  part.aggregates + column_offset(aggregate.column) + std::bit_width(members),
                  count);
      });
    }
  }
}

void Tile::set_life(Lane lane, bool begins) {
  lane.put("living", begins);
  lane.put("gone", !begins);
  lane.at(kAliveColumn) = begins ? 1 : 0;
  fresh = 0;
}

void Tile::keep_days(int steps) {
  if (code.daily.empty() || steps < 2 * catalog.steps_per_day) return;
  daily_.keep_day(blueprint_.layout, blocks_.size(),
                  static_cast<std::size_t>(catalog.steps_per_day));
}

void Tile::run_aside(const Program& program, const Block& block, LaneMask wanted) {
  enter(program, block, wanted);
  frame_.spaces[static_cast<int>(Space::kScratch)] = side_scratch_.data();
  program.run(frame_, block.lanes);
  frame_.spaces[static_cast<int>(Space::kScratch)] = scratch_.data();
  count_work(program.cost);
}

void Tile::fill_daily(const Block& block) {
  frame_.spaces[static_cast<int>(Space::kScratch)] = side_scratch_.data();
  frame_.wanted = kEveryLane;
  frame_.words = frame_.daily_words;
  code.daily.run(frame_, block.lanes);
  frame_.words = block.words;
  frame_.spaces[static_cast<int>(Space::kScratch)] = scratch_.data();
}

[[gnu::noinline]] void Tile::prefetch(const Program& program, const double* columns) {
  for (const std::int32_t offset : program.columns) {
    for (int lane = 0; lane < kLanes; lane += 8) __builtin_prefetch(columns + offset + lane);
  }
  asm volatile("");  // GCC drops a call that only prefetches.
}

double Tile::compute_on_demand(const Slot& slot, Lane lane) const {
  Frame aside = frame(lane.block);
  aside.spaces[static_cast<int>(Space::kScratch)] = side_scratch_.data();
  aside.wanted = bit(lane.index);
  slot.on_demand->run(aside, kLanes);
  return slot.read(aside, lane.index);
}

Frame Tile::run(const Query& query, const Block& block) {
  Frame made = frame(block);
  made.spaces[static_cast<int>(Space::kAggregates)] = query_aggregates_.of_block(block.first);
  run_with_scratch(query.program, made, query_scratch_, block.lanes);
  return made;
}

void Tile::poll_now() {
  constexpr std::int64_t kWorkBetweenPolls = 50'000;  // About a third of a millisecond.
  work_until_poll_ = kWorkBetweenPolls;
  if (poll) poll();
}

}  // namespace needsim::detail
