#include "api/parts.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "state/arrange.hpp"
#include "state/levels.hpp"
#include "step/intervention.hpp"

namespace needsim::detail {
namespace {

/// Sets a mask of each block to the lanes that have those ascending positions.
void mark(Workspace& work, LaneMask Block::* mask, std::span<const Span> spans) {
  const Tile& tile = work.tile();
  for (Block& block : work.blocks()) block.*mask = 0;
  for (auto span = std::ranges::lower_bound(spans, tile.first, {}, &Span::first);
       span != spans.end() && span->first < tile.first + tile.lanes; ++span) {
    const auto first = static_cast<int>(span->first - tile.first);
    for_each_block(work, {first, first + static_cast<int>(span->count)},
                   [&](Block& block, LaneMask lanes) { block.*mask |= lanes; });
  }
}

}  // namespace

SimulationParts::Use::Use(SimulationParts& parts) : parts_(parts) {
  if (parts.busy_.exchange(true, std::memory_order_acquire)) {
    throw SimulationError(
        "this simulation is in the middle of another call. An equation must read its `agent` "
        "and change nothing, and threads must take turns or each use a fork");
  }
  if (!parts.state.is_torn) return;
  parts.busy_ = false;
  throw SimulationError(
      "this simulation ran out of memory in the middle of a step, and cannot go on; load a save, "
      "or start again with fewer agents");
}

Store& SimulationParts::store() {
  if (was_handed_out && !is_sole_owner(state.store)) {
    state.store = std::make_shared<Store>(scenario, *state.store, state.in_mid_step());
    seated_ = {};
  }
  was_handed_out = false;
  return *state.store;
}

void SimulationParts::will_change() {
  store();
  seated_ = {};
  is_as_built = false;
}

std::shared_ptr<SimulationParts> SimulationParts::copy_under(Scenario other) {
  store();
  auto made = copy_into_tiles(other, state, {other.reach()});
  return copy_with(std::move(other), std::move(made));
}

std::shared_ptr<SimulationParts> SimulationParts::copy_with(Scenario other,
                                                            std::shared_ptr<Store> made) const {
  derive_all(other, *made);
  auto copy = std::make_shared<SimulationParts>(std::move(other), state);
  copy->state.store = std::move(made);
  return copy;
}

void SimulationParts::take(SimulationParts& other) noexcept {
  scheduler_.reset();
  seated_ = {};
  scenario = std::move(other.scenario);
  state = std::move(other.state);
  is_as_built = false;
  agents = population().agents();
  worlds = population().worlds();
}

void SimulationParts::retile(Tiling tiling) {
  Store& old = store();
  if (old.tiling == tiling && !old.has_grown) return;
  if (scenario.cut_into_tiles(tiling.reach, tiling.worlds_alike) == old.cuts())
    return old.note_tiling(scenario, tiling);
  auto made = copy_into_tiles(scenario, state, tiling);
  derive_all(scenario, *made);
  state.store = std::move(made);
  seated_ = {};
}

void SimulationParts::work_on_rows(std::span<const std::int64_t> rows, bool changes,
                                   const RowWork& work) {
  if (rows.empty()) return;
  if (changes) will_change();
  const std::vector<std::int64_t> positions = population().positions_of(rows);
  const std::vector<Span> ordered = population().units_at(positions, Reach::kAgent);
  const std::vector<Span> concerned = population().units_at(
      positions, std::max(scenario.compiled->aggregate_reach(),
                          catalog().meets() ? Reach::kHousehold : Reach::kAgent));
  std::vector<Tile*> tiles;
  for (Store& all = store(); const std::int64_t position : positions) {
    Tile* const tile = all.locate(position).tile;
    if (tiles.empty() || tile != tiles.back()) tiles.push_back(tile);
  }

  const double* const now = scheduler().now(state);
  const double hours = hours_into_step();
  const auto job = [&](Worker& worker, Tile& tile, const Tile* next, int /*step*/) {
    worker.work.open(tile, now, next);
    mark(worker.work, &Block::ordered, ordered);
    mark(worker.work, &Block::concerned, concerned);
    if (changes) worker.work.show_levels(hours);
    if (!changes) return work(worker);
    worker.work.note_everything();
    intervene(worker.work, hours, [&] { work(worker); });
  };
  Team& team = scheduler().team;
  if (changes) {
    const bool is_sure = !scenario.compiled->step.may_fault();
    const std::vector<Span> households =
        is_sure ? std::vector<Span>() : population().units_at(positions, Reach::kHousehold);
    team.run(state, {.tiles = tiles,
                     .job = std::ref(job),
                     .is_sure = is_sure,
                     .redraws_lines = hours > 0,
                     .changes_only = households})
        .raise();
  } else {
    for (Tile* tile : tiles) job(team.worker(), *tile, nullptr, 0);
  }
}

Agent::Seat SimulationParts::seat(std::int64_t row) {
  const Reach reach = scenario.compiled->aggregate_reach();
  const auto [tile, lane] = store().locate(population().position_of(row));
  // The whole tile serves many views, but in a town it is far more than one needs.
  const bool takes_tile =
      reach == Reach::kWorld || (reach == Reach::kHousehold && !catalog().households_meet());
  if (takes_tile && seated_.first == tile) return {seated_.second, lane};

  Workspace& work = scheduler().team.worker().work;
  work.open(*tile, scheduler().now(state, false));
  const auto [first, end] = takes_tile               ? HouseholdLanes{0, tile->lanes}
                            : reach == Reach::kAgent ? HouseholdLanes{lane, lane + 1}
                                                     : tile->household(lane);
  const std::span<Block> blocks = work.blocks().first(blocks_for(end)).subspan(first / kLanes);
  const Levels levels(scenario, *tile, hours_into_step());
  for (const Block& block : blocks) levels.show(block.index());
  if (catalog().has_external) {
    mark(work, &Block::concerned, std::array{Span{tile->first + first, end - first}});
    make_ready(work, kByEquations, work.moment());
  }
  auto snapshot = std::make_shared<Snapshot>(work, blocks);
  if (takes_tile) seated_ = {tile, snapshot};
  return {snapshot, lane - blocks.front().first};
}

void SimulationParts::advance(GameTime target, Meter* meter, const Poll& poll,
                              const Policy& policy) {
  if (target.step != state.time.step || target.into_step() != state.time.into_step())
    state.notices.require_room();
  will_change();
  const std::int64_t steps = target.step - state.time.step;
  if (meter != nullptr || steps > Scheduler::kFewSteps) {
    // The memory of short calls and that of long ones are not held at once.
    scheduler().team.release_backup();
    if (catalog().households_meet()) scheduler_.reset();
    if (meter == nullptr) retile({scenario.reach()});
    if (!state.in_mid_step()) state.store->drop_lines();
    Scheduler(scenario, pacing, meter).run(state, target.step, poll, policy);
  } else if (steps > 0) {
    scheduler().run(state, target.step, poll, policy);
  }
  if (meter != nullptr) meter->recorder.note_running(state);
  if (target.in_mid_step() && !state.in_mid_step()) scheduler().enter(state, poll);
  state.time = target;
}

void check_rows(std::span<const std::int64_t> rows, std::int64_t count) {
  for (const std::int64_t row : rows) {
    if (row < 0 || row >= count) {
      throw std::out_of_range("there is no row " + std::to_string(row) + "; there are " +
                              std::to_string(count));
    }
  }
}

void derive_all(const Scenario& scenario, Store& store) {
  Workspace work(scenario);
  for (Tile& tile : store.tiles()) {
    work.open(tile, nullptr);
    work.derive();
  }
}

}  // namespace needsim::detail
