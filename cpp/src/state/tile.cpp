#include "state/tile.hpp"

#include "state/block_slots.hpp"

#include <algorithm>
#include <ranges>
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

void Tile::lay_out_blocks(int lanes) {
  const Layout& layout = blueprint_.layout;
  const std::ptrdiff_t count = (lanes + kLanes - 1) / kLanes;
  const std::ptrdiff_t words = layout.words + catalog.action_count();
  blocks_.assign(count, {});
  columns_.reserve(columns_size(count * layout.columns));
  words_.assign(count * words, 0);
  aggregates_.fit(blueprint_.aggregates, lanes);
  for (std::ptrdiff_t index = 0; index < count; ++index) {
    Block& block = blocks_[index];
    // A block at a time, with polls in between, since fresh memory is slow to touch.
    columns_.resize(std::max(columns_.size(), columns_size((index + 1) * layout.columns)));
    count_work(std::int64_t{4} * layout.columns);
    block.columns = &columns_[index * column_offset(layout.columns)];
    block.words = &words_[index * words];
    block.words[Flag::kAlways] = ~LaneMask{0};
    block.doing = block.words + layout.words;
    block.first = static_cast<int>(index) * kLanes;
    block.aggregates = aggregates_.of_block(block.first);
    block.lanes = std::min(kLanes, lanes - block.first);
    block.present = lanes_between(0, block.lanes);
  }
  constexpr std::ptrdiff_t kColumnsInCache = 4096;
  for (std::ptrdiff_t index = 1; count * layout.columns > kColumnsInCache && index < count; ++index)
    blocks_[index - 1].columns_ahead = blocks_[index].columns;
}

void Tile::place(std::span<const Span> spans, bool are_rows) {
  fresh = 0;
  std::int64_t count = 0;
  for (const Span& span : spans) count += span.count;
  rows_.resize(count);
  lay_out_blocks(static_cast<int>(count));
  // A step's finish and the next one's decision read the same.
  const bool read_twice = code.until.reads_daily || code.rewards.reads_daily;
  daily_.lay_out(blueprint_.layout, read_twice || crew != nullptr ? blocks_.size() : 1);

  const Population& population = *scenario.population;
  const std::int64_t per_world = population.rows_per_world();
  int next = 0;
  for (const Span& span : spans) {
    std::int64_t world = span.first / per_world;
    std::int64_t place = span.first % per_world;
    for (const int end = next + static_cast<int>(span.count); next < end; ++next) {
      const Lane lane = lane_at(next);
      const std::int64_t agent = are_rows ? place : population.agent_at(place);
      rows_[next] = (world * per_world) + agent;
#pragma GCC unroll 8
      for (int column = 0; column < kAliveColumn; ++column)
        lane.at(column) = static_cast<double>(population.identity(column, world, agent));
      if (++place == per_world) {
        place = 0;
        ++world;
      }
    }
  }
  if (!are_rows && scenario.reach() > Reach::kAgent) find_households();
  for (const Block& block : blocks_) run(blueprint_.traits, block);
}

void Tile::find_households() {
  const auto household_at = [&](int index) {
    const Lane lane = lane_at(index);
    return std::pair(lane.at(kWorldColumn), lane.at(kHouseholdColumn));
  };
  households_.resize(lanes());
  for (int first = 0, end = 1; first < lanes(); first = end++) {
    while (end < lanes() && household_at(end) == household_at(first)) ++end;
    std::fill(households_.begin() + first, households_.begin() + end, HouseholdLanes{first, end});
  }
}

void Tile::find_slots(const ColumnStore& columns, Scope scope, std::span<const Block> blocks) {
  const int column = scope == Scope::kAgent ? kAgentColumn : kHouseholdColumn;
  slots_.resize(lanes());
  for (const Block& block : blocks) {
    for (int lane = 0; lane < block.lanes; ++lane) {
      slots_[block.first + lane] =
          columns.slot(scope, static_cast<std::int64_t>(block.at(kWorldColumn, lane)),
                       static_cast<std::int64_t>(block.at(column, lane)));
    }
  }
}

void Tile::fill_initial(int id, const Block& block) const {
  const ColumnKind& kind = kColumns.at(id);
  const int first = code.columns.firsts.at(id);
  // The lane of a world without agents has no flag set, so it never acts.
  const bool is_agent = kind.scope != Scope::kAgent || scenario.population->agents() > 0;
  for (int at = first; at < first + code.columns.widths.at(id); ++at) {
    if (kind.is_flag()) {
      block.words[at] = kind.initial != 0 && is_agent ? block.present : 0;
    } else {
      const bool is_level = kind.holds == Holds::kLevel;
      std::fill_n(&block.at(at, 0), block.lanes,
                  is_level ? catalog.stored(at - store_column(0)).min : kind.initial);
    }
  }
}

void Tile::load_initial() {
  for (Block& block : blocks_) {
    for (int id = 0; id < kColumnKinds; ++id) fill_initial(id, block);
  }
}

void Tile::reload(const ColumnStore& columns, std::span<Block> blocks) {
  fresh = 0;
  for (Block& block : blocks) {
    std::fill_n(block.doing, catalog.action_count(), 0);
    block.yielding = block.together = block.following = block.lingering = 0;
  }
  load(columns, blocks);
}

void Tile::load(const ColumnStore& columns, std::span<Block> blocks) {
  for (const Scope scope : {Scope::kAgent, Scope::kHousehold}) {
    if (scope == Scope::kHousehold && !catalog.households_share()) continue;
    find_slots(columns, scope, blocks);
    for (const Block& block : blocks) {
      count_work(catalog.columns.count);
      const BlockSlots slots(slots_, block);
      for (int id = 0; id < kColumnKinds; ++id) {
        const ColumnKind& kind = kColumns.at(id);
        if (kind.scope != scope) continue;
        if (!columns.has(id) || columns.extent(scope).count == 0) {
          fill_initial(id, block);
          continue;
        }
        columns.visit(id, [&](const auto& matrix) {
          for (int column = 0; column < matrix.cols(); ++column) {
            const auto* const from = matrix.col(column).data();
            const int at = code.columns.firsts.at(id) + column;
            if (kind.is_flag()) {
              block.words[at] = slots.gather_flags(from);
            } else {
              slots.gather(from, &block.at(at, 0));
            }
          }
        });
      }
    }
  }
  for (Block& block : blocks) derive_masks(block);
  if (!code.joint_actions.empty()) find_parties();
}

void Tile::find_parties() {
  const int column = catalog.columns.first("host");
  next_together_.resize(lanes());
  for (const bool hosts : {true, false}) {
    for (int index = 0; index < lanes(); ++index) {
      const Lane lane = lane_at(index);
      if (lane.at(column) == kNone || (lane.at(column) == lane.at(kAgentColumn)) != hosts) continue;
      const auto members = std::views::iota(household(lane).first, household(lane).end);
      join(lane, lane_at(*std::ranges::lower_bound(members, lane.at(column), {}, [&](int member) {
             return lane_at(member).at(kAgentColumn);
           })));
    }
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

void Tile::derive_masks(Block& block) {
  for (int index = 0; index < block.lanes; ++index) {
    const Lane lane{block, index};
    const int action = lane.whole("action");
    write_action_columns(lane, action);
    lane.at(kAliveColumn) = lane.is("living") ? 1 : 0;
    if (lane.is("running")) {
      note_running(lane, action, lane.is("urgent"));
    } else if (action != kNone) {
      lane.put(block.lingering, true);
    }
  }
}

void Tile::store(ColumnStore& columns, Scope scope) {
  if (scope == Scope::kAgent ? scenario.population->agents() == 0 : !catalog.households_share())
    return;
  find_slots(columns, scope, blocks_);
  for (const Block& block : blocks_) {
    const BlockSlots slots(slots_, block);
    for (int id = 0; id < kColumnKinds; ++id) {
      const ColumnKind& kind = kColumns.at(id);
      if (kind.scope != scope || !columns.has(id)) continue;
      // Between phases a household's lanes are all alike, so it does not matter which comes last.
      columns.visit(id, [&]<class Matrix>(Matrix& matrix) {
        using Number = typename Matrix::Scalar;
        for (int column = 0; column < matrix.cols(); ++column) {
          Number* const to = matrix.col(column).data();
          const int at = code.columns.firsts.at(id) + column;
          if (kind.is_flag()) {
            slots.scatter_flags(block.words[at], to);
          } else {
            slots.scatter(&block.at(at, 0), to);
          }
        }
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
