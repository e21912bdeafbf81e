#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "lower/moment.hpp"
#include "state/levels.hpp"
#include "work/aggregates.hpp"
#include "work/block.hpp"
#include "work/daily.hpp"
#include "work/doorways.hpp"
#include "work/foresight.hpp"
#include "work/ledger.hpp"

namespace needsim::detail {

/// What one thread needs to work on a tile, which it changes in place. Nothing in it outlasts that
/// work, but for the ledger.
class Workspace {
 public:
  /// Both must outlive it, unchanged.
  Workspace(const Scenario& setting, const Blueprint& blueprint);
  explicit Workspace(const Scenario& setting)
      : Workspace(setting, setting.compiled->step.blueprint) {}
  /// A mate, through which one member of the leader's crew works on the leader's blocks.
  Workspace(Workspace& leader, int crew_member);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() = default;

  /// Turns to a tile, which stands at `moment`; that may be null if it is only derived. If the tile
  /// that comes `next` is given, its columns are fetched into the cache meanwhile.
  void open(Tile& tile, const double* moment, const Tile* next = nullptr);
  /// Computes all that follows from the identity and the state, where the lanes before `lane` have
  /// not changed.
  void derive(int lane = 0);
  /// Puts the levels, that many game hours into the step, into the columns of the blocks that are
  /// concerned, and of those in which their households begin.
  void show_levels(double hours);
  /// Fills the work columns that its blueprint adds to the step's traits.
  void compute_added_traits() {
    for (const Block& block : blocks_) run(blueprint_.traits, block);
    renewed_.fill(kNaN);
  }
  /// Makes the columns that follow from daily draws those of the tile's moment.
  void renew_day_traits();
  /// Notes all starts, refusals and interruptions in the ledger, as they belong to a later step.
  void note_everything();

  Tile& tile() const { return *shared_.tile; }
  std::span<Block> blocks() { return blocks_; }
  BlockRun all_blocks() {
    const Sheet<double>& columns = tile().columns;
    return {columns.block(0),
            columns.block_size(),
            work_columns_.data(),
            column_offset(blueprint_.layout.work_columns()),
            tile().words.block(0),
            tile().words.block_size(),
            &code.town,
            lanes(),
            tile().household_starts,
            code.mortal || scenario.population->agents() == 0};
  }
  /// Whether the tile is a town's, of many households, and too large for the cache.
  bool is_vast() const { return shared_.is_vast; }
  Doorways& doorways() const { return shared_.doorways; }
  /// That of a venue in an agent's world.
  std::size_t cell_of(Lane lane, int venue) const {
    if (shared_.world_lanes == lanes()) return venue;
    return (static_cast<std::size_t>(lane.in_tile() / shared_.world_lanes) *
            scenario.venues().count()) +
           venue;
  }
  /// Whether a venue of that place was open in an agent's world, when the doors were last looked
  /// at.
  bool is_open(Lane lane, int place, int venue) const {
    return doorways().has_closed[place] == 0 ||
           doorways().is_open[code.town.places[place].open.is_by_world ? cell_of(lane, venue)
                                                                       : venue] != 0;
  }
  int lanes() const { return tile().lanes; }
  Lane lane_at(int lane) {
    const auto at = static_cast<unsigned>(lane);
    return {blocks_[at / kLanes], static_cast<int>(at % kLanes)};
  }
  std::int64_t row(int lane) const { return tile().row(*scenario.population, lane); }
  /// Calls `visit(lane of the block, row)`.
  template <class Visit>
  void for_each_row(const Block& block, const Visit& visit) const {
    tile().for_each_row(*scenario.population, block.index(), visit);
  }
  [[gnu::always_inline]] HouseholdLanes household(Lane lane) const {
    // In a tile of one household, agents are visited in no order, and its table would miss the
    // cache.
    return tile().household_starts.size() == 2 ? HouseholdLanes{0, lanes()}
                                               : tile().household(lane.in_tile());
  }

  void set_moment(const double* moment) {
    frame_.spaces[static_cast<int>(Space::kMoment)] = const_cast<double*>(moment);
  }
  const double* moment() const { return frame_.spaces[static_cast<int>(Space::kMoment)]; }
  double minutes() const { return moment()[kMinutes]; }
  /// The step under which an agent draws, on its world's clock.
  double draw_step(Lane lane) const {
    return moment()[kStep] - (code.reset_column != kNone ? lane.at(code.reset_column) : 0);
  }
  auto draw_words(const DrawSite& site, Lane lane, double step) const {
    return site.words(lane.at(kWorldIdColumn), lane.at(kDrawNumberColumn), step, frame_.seed);
  }
  int moment_size() const { return blueprint_.layout.moment_size; }

  Frame frame(const Block& block) const {
    Frame made = frame_;
    made.spaces[static_cast<int>(Space::kBlock)] = block.columns;
    made.spaces[static_cast<int>(Space::kWork)] = block.work;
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
  /// Only a program's steps on the words.
  void run_logic(const Program& program, const Block& block) {
    point_at(block);
    if (program.reads_daily) find_daily(block);
    program.run_logic(frame_);
  }
  /// The same as `run` for one whose results go to `output`.
  void run_into(const Program& program, const Block& block, double* output) {
    frame_.spaces[static_cast<int>(Space::kOutput)] = output;
    run(program, block);
  }
  /// The same for a program that stands alone, in the middle of any chain.
  void run_aside(const Program& program, const Block& block, LaneMask wanted);
  /// Keeps the daily columns of the open tile for `steps` steps, if that is worth it.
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
  Frame run(const Query& query, const Block& block, LaneMask wanted = kEveryLane);
  [[gnu::always_inline]] double read(const Slot& slot, Lane lane) const {
    if (slot.at.space == Space::kConstant) return slot.number;
    if (slot.at.space == Space::kBlock) return lane.block.columns[slot.at.offset + lane.index];
    if (slot.at.space == Space::kWork) return lane.block.work[slot.at.offset + lane.index];
    if (slot.on_demand) [[unlikely]]
      return compute_on_demand(slot, lane);
    return slot.read(frame_, lane.block.places[lane.index]);
  }
  double* scratch() { return scratch_.data(); }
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
  /// The same for a field that has a `problem` with the length of the step.
  [[noreturn]] void refuse(const Block& block, LaneMask lanes, const std::string& path,
                           const std::string& problem, const std::string& fix) const;

  /// Makes `action` the one that `doing` sees and whose rates apply.
  void show_action(Lane lane, int action);
  void note_running(Lane lane, int action, bool urgent) const;
  /// Makes the agent one of those who run a joint action with `host`, which must join first.
  void join(Lane lane, Lane host);
  void leave(Lane lane);
  /// They form a ring, in which this is the next.
  int next_together(int lane) const { return tile().next_together[lane]; }
  /// The agent begins to live, or else is gone.
  void set_life(Lane lane, bool begins);
  /// Makes those the lanes of the block for whom the next step to end counts.
  void set_counted(const Block& block, LaneMask lanes) const;
  /// Calls `job(hand, blocks)` on runs of its blocks, each with a workspace of its own:
  /// itself or a mate. It then takes over what the mates noted, in the order of the blocks.
  template <class Job>
  void share_blocks(const Job& job) {
    if (crew == nullptr) [[likely]]
      return job(*this, blocks());
    brief_mates();
    crew->share(static_cast<int>(blocks_.size()), [&](int part, int first, int end) {
      Workspace& hand = part == 0 ? *this : *mates[part - 1];
      hand.take_on(blocks().subspan(first, end - first));
      job(hand, blocks().subspan(first, end - first));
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
  const philox::Keys seed_keys = philox::tabulate(philox::SeedKeys{scenario.population->seed()});
  Ledger ledger;
  Foresight ahead{code.blueprint.layout.words};
  /// May throw, to stop the work.
  std::function<void()> poll;
  /// The inputs whose columns match the state. Whatever changes the state clears it.
  Inputs fresh = 0;
  /// Null, or the threads that share its blocks, with a mate for each but the first. They must be
  /// set before a tile is opened.
  Crew* crew = nullptr;
  std::vector<Workspace*> mates;
  const int place_in_crew = 0;

 private:
  /// What it shares with its mates.
  struct Shared {
    Tile* tile = nullptr;
    std::vector<Block> blocks;
    DailyColumns daily;
    DailyColumns score_daily;
    Doorways doorways;
    std::int64_t world_lanes = 0;
    bool is_vast = false;
  };

  static constexpr LaneMask kEveryLane = ~LaneMask{0};

  [[gnu::always_inline]] void point_at(const Block& block) {
    // In place, since the processor stalls on a wide copy of what was just written in parts.
    frame_.spaces[static_cast<int>(Space::kBlock)] = block.columns;
    frame_.spaces[static_cast<int>(Space::kWork)] = block.work;
    frame_.spaces[static_cast<int>(Space::kAggregates)] = block.aggregates;
    frame_.words = block.words;
  }
  [[gnu::always_inline]] void enter(const Program& program, const Block& block, LaneMask wanted) {
    point_at(block);
    if (block.columns_ahead != nullptr) [[unlikely]]
      prefetch(program, block.columns_ahead);
    if (program.reads_daily) find_daily(block);
    if (program.reads_score_daily) find_score_daily(block);
    frame_.wanted = wanted;
  }
  void prefetch(const Program& program, const double* columns);
  /// Makes the frame's daily columns those of its block at the tile's moment.
  [[gnu::always_inline]] void find_daily(const Block& block) {
    const auto [columns, words, is_new] = daily_.find(block.index(), moment()[kHour]);
    frame_.spaces[static_cast<int>(Space::kDaily)] = columns;
    frame_.daily_words = words;
    if (is_new) [[unlikely]]
      fill_daily(code.daily, block);
  }
  void find_score_daily(const Block& block) {
    const auto [columns, words, is_new] = shared_.score_daily.find(block.index(), moment()[kHour]);
    frame_.spaces[static_cast<int>(Space::kDaily)] = columns;
    if (is_new) [[unlikely]]
      fill_daily(code.score_daily, block);
  }
  void fill_daily(const Program& program, const Block& block);
  void renew(const Blueprint::Renewal& renewal, const Block& block);
  double compute_on_demand(const Slot& slot, Lane lane) const;
  void recount(const AggregateCode& aggregate);
  /// Says which of the tile's blocks this thread is to pass over.
  void take_on(std::span<const Block> own) {
    ahead.cover(is_vast() ? own : own.first(0));
    frame_.ahead = is_vast() ? &ahead.columns : nullptr;
  }
  void brief_mates();
  void debrief_mates();
  void derive_masks(Block& block, int first);
  void find_parties();
  void apply(Lane lane, const Blueprint::Settings& settings) const;

  const Blueprint& blueprint_;

  Shared own_;
  Shared& shared_ = own_;
  std::vector<Block>& blocks_ = shared_.blocks;
  DailyColumns& daily_ = shared_.daily;
  Aggregates aggregates_;
  Aggregates query_aggregates_;
  Columns work_columns_;
  Columns scratch_;
  /// For what runs in the middle of a chain, and leaves nothing there.
  mutable Columns side_scratch_;
  Columns query_scratch_;
  Columns renewal_output_;
  /// For the step's Renewal and its blueprint's: the shared stamp, or else the minutes, at which
  /// the open tile was last renewed.
  std::array<double, 2> renewed_{};
  Frame frame_{};
  std::int64_t work_until_poll_ = 0;
};

/// Calls `visit(block, members)` for each block in which a household has lanes.
template <class Visit>
void for_each_block(Workspace& work, const HouseholdLanes& household, const Visit& visit) {
  for (int index = household.first; index < household.end;) {
    const Lane lane = work.lane_at(index);
    const int count = std::min(household.end - index, kLanes - lane.index);
    visit(lane.block, lanes_between(lane.index, lane.index + count));
    index += count;
  }
}

[[gnu::always_inline]] inline void Workspace::apply(Lane lane,
                                                    const Blueprint::Settings& settings) const {
  double* const own = &lane.at(0);
  const Blueprint::Settings::Pair* pair = settings.pairs.data();
  do {
    own[pair->to[0]] = pair->numbers[0];
    own[pair->to[1]] = pair->numbers[1];
  } while (++pair != std::to_address(settings.pairs.end()));
  if (!blueprint_.settings_have_traits) return;
  for (const auto& [to, from] : settings.copies) own[to] = own[from];
}

[[gnu::always_inline]] inline void Workspace::show_action(Lane lane, int action) {
  const int before = lane.whole("action");
  lane.put(lane.block.lingering(), false);
  fresh = 0;
  if (const Ledger::Counters* counters = ledger.counters) {
    // An action's steps are the sum of its ends, less the sum of its beginnings.
    lane.count(counters[before + 1].steps, moment()[kStep]);
    lane.count(counters[action + 1].steps, -moment()[kStep]);
  }
  lane.at("action") = action;
  if (blueprint_.action_settings.empty()) return;
  if (!blueprint_.sets_all) apply(lane, blueprint_.action_settings[before + 1].leaving);
  apply(lane, blueprint_.action_settings[action + 1].entering);
}

[[gnu::always_inline]] inline void Workspace::note_running(Lane lane, int action,
                                                           bool urgent) const {
  lane.put(lane.block.doing[action], true);
  lane.put(lane.block.yielding(), !urgent && read(code.actions[action].interruptible, lane) != 0);
}

}  // namespace needsim::detail
