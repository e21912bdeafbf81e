#include "work/workspace.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "needsim/errors.hpp"
#include "work/visitor.hpp"

namespace needsim::detail {

namespace {

/// Into the second cache, which can wait for many more lines at once than the first. The memory
/// need not exist.
[[gnu::always_inline]] inline void fetch(const void* first, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += 64)
    __builtin_prefetch(static_cast<const char*>(first) + at, 0, 1);
}

}  // namespace

Workspace::Workspace(const Scenario& setting, const Blueprint& blueprint)
    : scenario(setting),
      catalog(setting.catalog()),
      code(setting.compiled->step),
      blueprint_(blueprint),
      scratch_(columns_size(blueprint.layout.scratch)),
      side_scratch_(scratch_) {
  frame_.spaces[static_cast<int>(Space::kScratch)] = scratch_.data();
  frame_.seed = setting.population->seed();
}

Workspace::Workspace(Workspace& leader, int crew_member)
    : scenario(leader.scenario),
      catalog(leader.catalog),
      code(leader.code),
      place_in_crew(crew_member),
      blueprint_(leader.blueprint_),
      shared_(leader.shared_),
      scratch_(leader.scratch_.size()),
      side_scratch_(scratch_) {
  frame_.spaces[static_cast<int>(Space::kScratch)] = scratch_.data();
  frame_.seed = leader.frame_.seed;
}

void Workspace::open(Tile& tile, const double* moment, const Tile* next) {
  const Layout& layout = blueprint_.layout;
  const int count = tile.blocks();
  blocks_.resize(count);
  work_columns_.resize(
      std::max(work_columns_.size(), columns_size(std::ptrdiff_t{count} * layout.work_columns())));
  aggregates_.fit(blueprint_.aggregates, tile.lanes);
  constexpr int kFewBlocks = 16;
  // A step's finish and the next one's decision read the same.
  const bool read_twice = code.until.reads_daily || code.rewards.reads_daily;
  if (!code.daily.empty())
    daily_.lay_out(layout.daily_columns, layout.daily_words,
                   read_twice || crew != nullptr || count <= kFewBlocks ? count : 1);
  if (!code.score_daily.empty())
    shared_.score_daily.lay_out(layout.score_daily_columns, 0, crew != nullptr ? count : 1);

  shared_.is_vast =
      catalog.households_meet() && count > kFewBlocks && std::ssize(tile.household_starts) > count;
  const auto ahead_of = [&](int index) -> const double* {
    if (shared_.is_vast) return tile.columns.block(std::min(index + 1, count - 1));
    return next != nullptr && index < next->blocks() ? next->columns.block(index) : nullptr;
  };
  for (int index = 0; index < count; ++index) {
    const LaneMask present = lanes_between(0, tile.lanes_in(index));
    const Block& block =
        blocks_[index] = {.columns = tile.columns.block(index),
                          .words = tile.words.block(index),
                          .doing = tile.words.block(index) + catalog.columns.doing,
                          .work = &work_columns_[index * column_offset(layout.work_columns())],
                          .aggregates = aggregates_.of_block(index * kLanes),
                          .columns_ahead = ahead_of(index),
                          .first = index * kLanes,
                          .lanes = tile.lanes_in(index),
                          .present = present,
                          .concerned = present};
    for (const AggregateCode& aggregate : blueprint_.aggregates) {
      if (aggregate.counts_word != kNone) block.words[aggregate.counted_word] = 0;
    }
  }
  if (next != nullptr) {
    fetch(next + 1, sizeof(Tile));
    fetch(next->words.block(0),
          std::min(next->blocks(), 4) * next->words.block_size() * sizeof(Word));
  }
  take_on(blocks_);
  shared_.tile = &tile;
  shared_.world_lanes = scenario.population->rows_per_world();
  shared_.doorways.minutes = kNaN;
  shared_.doorways.follows_leavers = false;
  set_moment(moment);
  fresh = 0;
  renewed_.fill(kNaN);
  ledger.counters = nullptr;
  ledger.keeps_pending = false;
}

void Workspace::show_levels(double hours) {
  if (hours == 0) return;
  const Levels levels(scenario, tile(), hours);
  const auto show = [&](Block& block) {
    if (!std::exchange(block.is_shown, true) && tile().shown_hours != hours)
      levels.show(block.index());
  };
  bool shows_all = true;
  for (Block& block : blocks_) {
    shows_all = shows_all && block.concerned != 0;
    if (block.concerned == 0) continue;
    show(lane_at(household({block, std::countr_zero(block.concerned)}).first).block);
    show(block);
  }
  if (shows_all) tile().shown_hours = hours;
}

void Workspace::note_everything() {
  ledger.keeps_pending = true;
  for (Block& block : blocks_) block.recorded = block.present;
}

void Workspace::derive(int lane) {
  fresh = 0;
  renewed_.fill(kNaN);
  tile().shown_hours = 0;
  tile().find_households(lane);
  for (Block& block : blocks().subspan(lane / kLanes)) {
    block.words[kAllLanesWord] = ~LaneMask{0};
    run(code.blueprint.traits, block);
    derive_masks(block, std::max(lane - block.first, 0));
  }
  if (!code.joint_actions.empty()) find_parties();
}

void Workspace::derive_masks(Block& block, int first) {
  for (int word = kFirstWords; word < catalog.columns.doing; ++word)
    block.words[word] &= block.present;
  const LaneMask kept = bit(first) - 1;
  for (int word = kYieldingWord; word < kFirstWords; ++word) block.words[word] &= kept;
  for (int action = 0; action < catalog.action_count(); ++action) block.doing[action] &= kept;
  for (const int word : {code.town.away_word, code.town.travelling_word, code.town.goal_word})
    block.words[word] &= kept;
  for (const WorldPlaceCode& place : code.town.places) block.words[place.inside_word] &= kept;
  for (int index = first; index < block.lanes; ++index) {
    const Lane lane{block, index};
    if (code.town.exists) {
      lane.at(code.town.home_zone_column) =
          scenario.population->home_zone(lane.whole<std::int64_t>(kHouseholdColumn));
      Visitor(*this, lane).derive();
    }
    const int action = lane.whole("action");
    if (!blueprint_.action_settings.empty()) {
      apply(lane, blueprint_.idle_settings);
      apply(lane, blueprint_.action_settings[action + 1].entering);
    }
    lane.at(kAliveColumn) = lane.is("living") ? 1 : 0;
    if (code.reset_column != kNone) {
      lane.at(code.reset_column) = static_cast<double>(
          scenario.population->reset_step(lane.whole<std::int64_t>(kWorldColumn)));
    }
    if (code.mortal) lane.at(code.counted_column) = lane.is("counted") ? 1 : 0;
    if (lane.is("running")) {
      note_running(lane, action, lane.is("urgent"));
    } else if (action != kNone) {
      lane.put(block.lingering(), true);
    }
  }
}

void Workspace::find_parties() {
  const int column = catalog.columns.first("host");
  tile().next_together.resize(lanes());
  for (const bool hosts : {true, false}) {
    for (Block& block : blocks_) {
      LaneMask joint = 0;
      for (const int action : code.joint_actions) joint |= block.doing[action];
      for_each_lane(joint, [&](int index) {
        const Lane lane{block, index};
        if ((lane.at(column) == lane.at(kAgentColumn)) == hosts)
          join(lane, lane_at(tile().housemate(lane.in_tile(), lane.at(column))));
      });
    }
  }
}

void Workspace::brief_mates() {
  for (Workspace* mate : mates) {
    mate->set_moment(moment());
    mate->fresh = fresh;
    mate->ledger.counters = ledger.counters;
    mate->ledger.keeps_pending = ledger.keeps_pending;
    mate->ledger.keeps_notices = ledger.keeps_notices;
    mate->ledger.notices.clear();
    mate->ledger.episodes.clear();
    mate->ledger.pending.clear();
    mate->ledger.passages.clear();
  }
}

void Workspace::debrief_mates() {
  for (const Workspace* mate : mates) {
    fresh &= mate->fresh;
    std::ranges::copy(mate->ledger.episodes, std::back_inserter(ledger.episodes));
    std::ranges::copy(mate->ledger.pending, std::back_inserter(ledger.pending));
    std::ranges::copy(mate->ledger.passages, std::back_inserter(ledger.passages));
    std::ranges::copy(mate->ledger.notices, std::back_inserter(ledger.notices));
  }
}

void Workspace::join(Lane lane, Lane host) {
  const bool follows = lane.in_tile() != host.in_tile();
  lane.at(catalog.columns.first("host")) = host.at(kAgentColumn);
  lane.put(lane.block.together(), true);
  lane.put(lane.block.following(), follows);
  std::vector<int>& next = tile().next_together;
  next[lane.in_tile()] =
      follows ? std::exchange(next[host.in_tile()], lane.in_tile()) : lane.in_tile();
}

void Workspace::leave(Lane lane) {
  lane.at(catalog.columns.first("host")) = kNone;
  lane.put(lane.block.together(), false);
  lane.put(lane.block.following(), false);
}

void Workspace::compute(const AggregateCode& aggregate) {
  share_blocks([&](Workspace& hand, std::span<Block> blocks) {
    for (const Block& block : blocks)
      hand.run_into(aggregate.operand, block, aggregates_.own_of_block(block.first));
  });
  if (aggregate.counts_word != kNone) return recount(aggregate);
  aggregates_.reduce(aggregate, all_blocks(), *scenario.population, crew);
  count_work(lanes() / 4);
}

/// Only the households in which somebody has come or ceased to count are counted again.
void Workspace::recount(const AggregateCode& aggregate) {
  const auto counting = [&](const Block& block) {
    return block.words[aggregate.counts_word] & block.flag("living");
  };
  for (Block& block : blocks_) {
    while (const LaneMask changed = counting(block) ^ block.words[aggregate.counted_word]) {
      const HouseholdLanes lanes = household({block, std::countr_zero(changed)});
      int count = 0;
      for_each_block(*this, lanes, [&](const Block& part, LaneMask members) {
        LaneMask& counted = part.words[aggregate.counted_word];
        counted = (counted & ~members) | (counting(part) & members);
        count += count_lanes(counted & members);
      });
      for_each_block(*this, lanes, [&](const Block& part, LaneMask members) {
        std::fill(part.aggregates + column_offset(aggregate.column) + std::countr_zero(members),
                  part.aggregates + column_offset(aggregate.column) + std::bit_width(members),
                  count);
      });
    }
  }
}

void Workspace::set_life(Lane lane, bool begins) {
  lane.put("living", begins);
  lane.put("gone", !begins);
  lane.at(kAliveColumn) = begins ? 1 : 0;
  if (code.town.exists && !begins) {
    Visitor(*this, lane).step_outside();
    Visitor(*this, lane).drop_goal();
  }
  fresh = 0;
}

void Workspace::set_counted(const Block& block, LaneMask lanes) const {
  for_each_lane(std::exchange(block.flag("counted"), lanes) ^ lanes, [&](int lane) {
    block.at(code.counted_column, lane) = (lanes & bit(lane)) != 0 ? 1 : 0;
  });
}

void Workspace::renew_day_traits() {
  const auto renew_all = [&](const Blueprint::Renewal& renewal, double& last) {
    const double now = moment()[renewal.shared_slot.value_or(kMinutes)];
    if (renewal.columns.empty() || now == last) return;
    share_blocks([&](Workspace& hand, std::span<Block> blocks) {
      for (const Block& block : blocks) hand.renew(renewal, block);
    });
    last = now;
  };
  renew_all(code.blueprint.renewal, renewed_[0]);
  if (&blueprint_ != &code.blueprint) renew_all(blueprint_.renewal, renewed_[1]);
}

/// Only the lanes whose stamps have changed draw again.
void Workspace::renew(const Blueprint::Renewal& renewal, const Block& block) {
  const auto column = [&](int index) {
    return index < kFirstWorkColumn ? &block.at(index, 0) : &block.work_at(index, 0);
  };
  renewal_output_.resize(
      std::max(renewal_output_.size(), columns_size(std::ssize(renewal.columns))));
  double* output = renewal_output_.data();
  run_into(renewal.stamp, block, output);
  const double* const stamps = column(renewal.columns[0]);
  if (std::memcmp(stamps, output, block.lanes * sizeof(double)) == 0) return;
  LaneMask stale = 0;
  for (int lane = 0; lane < block.lanes; ++lane)
    stale |= stamps[lane] != output[lane] ? bit(lane) : 0;
  run(renewal.fill, block, stale);
  for (const int index : renewal.columns) {
    double* const kept = column(index);
    for_each_lane(stale, [&](int lane) { kept[lane] = output[lane]; });
    output += kLanes;
  }
}

void Workspace::keep_days(int steps) {
  if (steps < 2 * catalog.steps_per_day) return;
  const auto day = static_cast<std::size_t>(catalog.steps_per_day);
  if (!code.daily.empty()) daily_.keep_day(blocks_.size(), day);
  if (!code.score_daily.empty()) shared_.score_daily.keep_day(blocks_.size(), day);
}

void Workspace::run_aside(const Program& program, const Block& block, LaneMask wanted) {
  enter(program, block, wanted);
  frame_.spaces[static_cast<int>(Space::kScratch)] = side_scratch_.data();
  program.run(frame_, block.lanes);
  frame_.spaces[static_cast<int>(Space::kScratch)] = scratch_.data();
  count_work(program.cost);
}

void Workspace::fill_daily(const Program& program, const Block& block) {
  frame_.spaces[static_cast<int>(Space::kScratch)] = side_scratch_.data();
  if (block.columns_ahead != nullptr) prefetch(program, block.columns_ahead);
  frame_.wanted = kEveryLane;
  frame_.words = frame_.daily_words;
  program.run(frame_, block.lanes);
  frame_.words = block.words;
  frame_.spaces[static_cast<int>(Space::kScratch)] = scratch_.data();
}

[[gnu::noinline]] void Workspace::prefetch(const Program& program, const double* columns) {
  if (is_vast()) return ahead.columns.fetch_one();
  for (const std::int32_t offset : program.columns)
    fetch(columns + offset, kLanes * sizeof(double));
  asm volatile("");  // GCC drops a call that only prefetches.
}

double Workspace::compute_on_demand(const Slot& slot, Lane lane) const {
  Frame aside = frame(lane.block);
  aside.spaces[static_cast<int>(Space::kScratch)] = side_scratch_.data();
  aside.wanted = bit(lane.index);
  slot.on_demand->run(aside, kLanes);
  return slot.read(aside, lane.index);
}

Frame Workspace::run(const Query& query, const Block& block, LaneMask wanted) {
  if (block.columns_ahead != nullptr) prefetch(query.program, block.columns_ahead);
  Frame made = frame(block);
  made.wanted = wanted;
  made.spaces[static_cast<int>(Space::kAggregates)] = query_aggregates_.of_block(block.first);
  run_with_scratch(query.program, made, query_scratch_, block.lanes);
  return made;
}

void Workspace::refuse(const Block& block, LaneMask lanes, const std::string& path,
                       const std::string& problem, const std::string& fix) const {
  throw agent_error<SimulationError>(path, path + ": " + problem + " for ",
                                     whereabouts(frame(block), std::countr_zero(lanes)),
                                     "; " + fix);
}

void Workspace::poll_now() {
  constexpr std::int64_t kWorkBetweenPolls = 50'000;  // About a third of a millisecond.
  work_until_poll_ = kWorkBetweenPolls;
  if (poll) poll();
}

}  // namespace needsim::detail
