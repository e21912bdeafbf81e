#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "lower/moment.hpp"
#include "state/aggregates.hpp"
#include "state/block.hpp"
#include "state/column_store.hpp"
#include "state/daily.hpp"
#include "state/ledger.hpp"
#include "state/scenario.hpp"

namespace needsim::detail {

/// The lanes of one household in a tile. Each of them shows the household's columns to the kernel,
/// and the first is the one that is paid from.
struct HouseholdLanes {
  int first = 0;
  int end = 0;
};

/// A working copy of some agents' state, laid out for the kernel. It is small enough to stay in
/// cache for many steps, unless it holds one large household.
class Tile {
 public:
  /// Both must outlive it, unchanged.
  Tile(const Scenario& setting, const Blueprint& blueprint);
  explicit Tile(const Scenario& setting) : Tile(setting, setting.compiled->step.blueprint) {}
  /// A mate, through which one member of the leader's crew works on the leader's blocks.
  Tile(Tile& leader, int crew_member);
  Tile(const Tile&) = delete;
  Tile& operator=(const Tile&) = delete;
  ~Tile() = default;

  /// Takes on these positions, with who is there and their traits, but no state. With `are_rows`
  /// they are rows instead, so the lanes of a household need not lie together.
  void place(std::span<const Span> spans, bool are_rows = false);
  /// Gives the lanes their state, or each column its initial value.
  void load(const ColumnStore& columns);
  void load_initial();
  /// Replaces the state, and all that follows from it.
  void reload(const ColumnStore& columns);
  /// Stores the kinds of one scope, or all.
  void store(ColumnStore& columns, Scope scope);
  void store(ColumnStore& columns) {
    store(columns, Scope::kAgent);
    store(columns, Scope::kHousehold);
  }

  std::span<Block> blocks() { return blocks_; }
  int lanes() const { return static_cast<int>(rows_.size()); }
  Lane lane_at(int lane) {
    const auto at = static_cast<unsigned>(lane);
    return {blocks_[at / kLanes], static_cast<int>(at % kLanes)};
  }
  /// The Population's row for each lane.
  std::int64_t row(int lane) const { return rows_[lane]; }
  const std::int64_t* rows(const Block& block) const { return &rows_[block.first]; }
  /// Only in a model whose agents do not live each by itself.
  const HouseholdLanes& household(Lane lane) const { return households_[lane.in_tile()]; }

  void set_moment(const double* moment) {
    frame_.spaces[static_cast<int>(Space::kMoment)] = const_cast<double*>(moment);
  }
  const double* moment() const { return frame_.spaces[static_cast<int>(Space::kMoment)]; }
  double minutes() const { return moment()[kMinutes]; }

  Frame frame(const Block& block) const {
    Frame made = frame_;
    made.spaces[static_cast<int>(Space::kBlock)] = block.columns;
    made.spaces[static_cast<int>(Space::kAggregates)] = block.aggregates;
    made.words = block.words;
    made.wanted = kEveryLane;
    return made;
  }
  /// The results of lanes that are not `wanted` are worthless, also to the rest of its chain.
  [[gnu::always_inline]] void run(const Program& program, const Block& block,
                                  LaneMask wanted = kEveryLane) {
    if (program.empty()) return;
    enter(program, block, wanted);
    program.run(frame_, block.lanes);
    count_work(program.cost);
  }
  /// The same for a program that stands alone, in the middle of any chain.
  void run_aside(const Program& program, const Block& block, LaneMask wanted);
  /// Keeps the daily columns of the lanes now loaded for `steps` steps, if that is worth it.
  void keep_days(int steps);
  /// Those that its programs read, and how to bring one up to date once all inside it are.
  const std::vector<AggregateCode>& aggregates() const { return blueprint_.aggregates; }
  void compute(const AggregateCode& aggregate);
  /// Computes a query's aggregates, if it has any.
  void prepare(const Query& query) {
    if (query.aggregates.empty()) return;
    frame_.wanted = kEveryLane;
    query_aggregates_.compute(query, all_blocks(), *scenario.population, frame_, query_scratch_);
  }
  /// Returns the frame from which to read its outputs. It must have been prepared.
  Frame run(const Query& query, const Block& block);
  [[gnu::always_inline]] double read(const Slot& slot, Lane lane) const {
    if (slot.at.space == Space::kConstant) return slot.number;
    if (slot.at.space == Space::kBlock) return lane.block.columns[slot.at.offset + lane.index];
    if (slot.on_demand) [[unlikely]]
      return compute_on_demand(slot, lane);
    return slot.read(frame_, lane.index);
  }
  /// Throws SimulationError unless it is finite. `place` gives the name of what it is.
  template <class Place>
  [[gnu::always_inline]] double read_finite(const Slot& slot, Lane lane, const Place& place) const {
    const double number = read(slot, lane);
    if (!std::isfinite(number)) [[unlikely]]
      fault(slot.node, lane.block, bit(lane.index), place);
    return number;
  }
  /// Those of `among` for whom the flag holds. Throws SimulationError if it is NaN for one of them.
  template <class Place>
  LaneMask test(const Flag& flag, const Block& block, LaneMask among, const Place& place) const {
    if (const LaneMask broken = block.words[flag.nan_word] & among; broken != 0) [[unlikely]] {
      fault(flag.node, block, broken, place);
    }
    return block.words[flag.word] & among;
  }
  /// Throws SimulationError for the first of `lanes`.
  template <class Place>
  [[gnu::noinline, gnu::cold]] void fault(NodeId node, const Block& block, LaneMask lanes,
                                          const Place& place) const {
    raise_fault(*blueprint_.graph, node, frame(block), std::countr_zero(lanes), place());
  }

  /// Makes `action` the one that `doing` sees and whose rates apply.
  void show_action(Lane lane, int action);
  void note_running(Lane lane, int action, bool urgent);
  /// Makes the agent one of those who run a joint action with `host`, which must join first.
  void join(Lane lane, Lane host);
  void leave(Lane lane);
  /// They form a ring, in which this is the next.
  int next_together(int lane) const { return next_together_[lane]; }
  /// The agent begins to live, or else is gone.
  void set_life(Lane lane, bool begins);
  /// Calls `job(hand, blocks)` on runs of its blocks, each with a tile of its own to work through:
  /// itself or a mate. It then takes over what the mates noted, in the order of the blocks.
  template <class Job>
  void share_blocks(const Job& job) {
    if (crew == nullptr) [[likely]]
      return job(*this, blocks());
    brief_mates();
    crew->share(static_cast<int>(blocks_.size()), [&](int part, int first, int end) {
      job(part == 0 ? *this : *mates[part - 1], blocks().subspan(first, end - first));
    });
    debrief_mates();
  }

  /// Counts the work done, in instructions on a block, so that `poll` is called every so often.
  void count_work(std::int64_t work) {
    work_until_poll_ -= work;
    if (work_until_poll_ < 0) [[unlikely]]
      poll_now();
  }
  void poll_now();

  const Scenario& scenario;
  const Catalog& catalog;
  const StepCode& code;
  Ledger ledger;
  /// May throw, to stop the work.
  std::function<void()> poll;
  /// The inputs whose columns match the state. Whatever changes the state clears it.
  Inputs fresh = 0;
  /// Null, or the threads that share its blocks, with a mate for each but the first. They must be
  /// set before it is placed.
  Crew* crew = nullptr;
  std::vector<Tile*> mates;
  const int place_in_crew = 0;

 private:
  /// What a tile shares with its mates.
  struct Roster {
    std::vector<Block> blocks;
    /// For each lane.
    std::vector<std::int64_t> rows;
    std::vector<HouseholdLanes> households;
    std::vector<int> next_together;
    DailyColumns daily;
  };

  static constexpr LaneMask kEveryLane = ~LaneMask{0};

  [[gnu::always_inline]] void enter(const Program& program, const Block& block, LaneMask wanted) {
    // In place, since the processor stalls on a wide copy of what was just written in parts.
    frame_.spaces[static_cast<int>(Space::kBlock)] = block.columns;
    frame_.spaces[static_cast<int>(Space::kAggregates)] = block.aggregates;
    frame_.words = block.words;
    if (block.columns_ahead != nullptr) [[unlikely]]
      prefetch(program, block.columns_ahead);
    if (program.reads_daily) find_daily(block);
    frame_.wanted = wanted;
  }
  static void prefetch(const Program& program, const double* columns);
  /// Makes the frame's daily columns those of its block at the tile's moment.
  void find_daily(const Block& block) {
    const auto [columns, words, is_new] = daily_.find(block.first / kLanes, moment()[kHour]);
    frame_.spaces[static_cast<int>(Space::kDaily)] = columns;
    frame_.daily_words = words;
    if (is_new) [[unlikely]]
      fill_daily(block);
  }
  void fill_daily(const Block& block);
  double compute_on_demand(const Slot& slot, Lane lane) const;
  void recount(const AggregateCode& aggregate);
  void brief_mates();
  void debrief_mates();
  void lay_out_blocks(int lanes);
  void find_households();
  void find_slots(const ColumnStore& columns, Scope scope);
  void fill_initial(int id, const Block& block) const;
  void derive_masks(Block& block);
  void find_parties();
  BlockRun all_blocks() {
    return {columns_.data(), column_offset(blueprint_.layout.columns), lanes(), code.mortal};
  }
  void write_action_columns(Lane lane, int action) const;

  const Blueprint& blueprint_;

  Roster own_roster_;
  Roster& roster_ = own_roster_;
  std::vector<Block>& blocks_ = roster_.blocks;
  std::vector<std::int64_t>& rows_ = roster_.rows;
  std::vector<HouseholdLanes>& households_ = roster_.households;
  std::vector<int>& next_together_ = roster_.next_together;
  DailyColumns& daily_ = roster_.daily;
  /// For each lane.
  std::vector<std::int64_t> slots_;
  Aggregates aggregates_;
  Aggregates query_aggregates_;
  Columns columns_;
  Columns scratch_;
  /// For what runs in the middle of a chain, and leaves nothing there.
  mutable Columns side_scratch_;
  Columns query_scratch_;
  std::vector<LaneMask> words_;
  Frame frame_{};
  std::int64_t work_until_poll_ = 0;
};

/// Calls `visit(block, members)` for each block in which a household has lanes.
template <class Visit>
void for_each_block(Tile& tile, const HouseholdLanes& household, const Visit& visit) {
  for (int index = household.first; index < household.end;) {
    const Lane lane = tile.lane_at(index);
    const int count = std::min(household.end - index, kLanes - lane.index);
    visit(lane.block, lanes_between(lane.index, lane.index + count));
    index += count;
  }
}

inline void Tile::write_action_columns(Lane lane, int action) const {
  double* const own = &lane.at(0);
  const std::span<const Blueprint::ActionColumns> groups = blueprint_.action_columns;
  const Blueprint::ActionNumbers* numbers =
      blueprint_.action_numbers.data() + ((action + 1) * groups.size());
  for (const Blueprint::ActionColumns& columns : groups) {
    for (std::size_t index = 0; index < columns.size(); ++index)
      own[columns[index]] = (*numbers)[index];
    ++numbers;
  }
  if (blueprint_.action_traits.empty()) return;
  for (const auto& [to, from] : blueprint_.action_traits[action + 1]) own[to] = own[from];
}

[[gnu::always_inline]] inline void Tile::show_action(Lane lane, int action) {
  if (const Ledger::Counters* counters = ledger.counters) {
    // An action's steps are the sum of its ends, less the sum of its beginnings.
    lane.count(counters[lane.whole("action") + 1].steps, moment()[kStep]);
    lane.count(counters[action + 1].steps, -moment()[kStep]);
  }
  lane.at("action") = action;
  fresh = 0;
  lane.put(lane.block.lingering, false);
  write_action_columns(lane, action);
}

inline void Tile::note_running(Lane lane, int action, bool urgent) {
  lane.put(lane.block.doing[action], true);
  lane.put(lane.block.yielding, !urgent && read(code.actions[action].interruptible, lane) != 0);
}

}  // namespace needsim::detail
