#include "run/preview.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "base/growth.hpp"
#include "base/interruption.hpp"
#include "state/exchange.hpp"

namespace needsim::detail {

Preview::Preview(const Scenario& scenario, StoredState& state, Reach also)
    : reach(scenario.reach(also)),
      scenario_(scenario),
      state_(state),
      cuts_(scenario.population->cut_into_tiles(kPreviewLanes, reach)),
      worker_(scenario),
      timetable_(scenario.catalog(), scenario.compiled->step.blueprint) {}

std::vector<std::int64_t> Preview::tiles_with(std::span<const std::int64_t> rows) const {
  std::vector<bool> wanted(cuts_.size());
  for (const std::int64_t row : rows) {
    wanted[std::ranges::upper_bound(cuts_, scenario_.population->position_of(row)) - cuts_.begin() -
           1] = true;
  }
  std::vector<std::int64_t> tiles;
  for (std::int64_t index = 0; index < std::ssize(wanted); ++index) {
    if (wanted[index]) tiles.push_back(index);
  }
  return tiles;
}

Tile& Preview::show(std::int64_t index) {
  const double now = state_.passed();
  if (index == loaded_ && now == shown_) return worker_.tile;
  try {
    bring_forward(index, now);
  } catch (const Interruption&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (...) {
    if (state_.is_behind()) state_.time = {state_.time.step, state_.settled};
    throw;
  }
  return worker_.tile;
}

void Preview::bring_forward(std::int64_t index, double now) {
  snapshot_.reset();
  // Until this succeeds, the tile is in no state to be used again.
  const bool is_loaded = std::exchange(loaded_, kNone) == index;
  timetable_.fill_part(state_.time.step, state_.settled, now);
  if (!is_loaded) {
    const Span span{cuts_[index], cuts_[index + 1] - cuts_[index]};
    load(worker_, state_, {&span, 1}, timetable_.moment(0));
    note_everything(worker_.tile);
    shown_ = state_.settled;
  }
  worker_.tile.set_moment(timetable_.moment(0));
  if (now > state_.settled) {
    decide(worker_);
    copy_levels(shown_ > state_.settled);
    advance(worker_, timetable_.moment(1));
  }
  shown_ = now;
  loaded_ = index;
}

void Preview::copy_levels(bool restore) {
  Tile& tile = worker_.tile;
  before_.resize(static_cast<std::size_t>(tile.lanes()) * tile.catalog.store_count());
  double* kept = before_.data();
  for (const Block& block : tile.blocks()) {
    for (int store = 0; store < tile.catalog.store_count(); ++store, kept += block.lanes) {
      Eigen::Map<Eigen::ArrayXd> copy(kept, block.lanes);
      if (restore) {
        block.column(store_column(store)) = copy;
      } else {
        copy = block.column(store_column(store));
      }
    }
  }
}

std::shared_ptr<Snapshot> Preview::snapshot() {
  if (!snapshot_) snapshot_ = std::make_shared<Snapshot>(worker_.tile, worker_.tile.blocks());
  return snapshot_;
}

StoredState Preview::kept() {
  StoredState next = state_;
  next.settled = state_.passed();
  next.columns = scenario_.blank(*state_.columns, next.settled > 0);
  for_each_tile([&](Tile& tile) {
    tile.store(*next.columns);
    keep_notes(tile, next);
  });
  return next;
}

void note_everything(Tile& tile) {
  tile.ledger.keeps_pending = true;
  for (Block& block : tile.blocks()) block.recorded = block.present;
}

void keep_notes(const Tile& tile, StoredState& state) {
  const std::vector<PendingCount> pending = by_key(*tile.scenario.population, tile.ledger.pending);
  const std::vector<Episode> episodes = by_key(*tile.scenario.population, tile.ledger.episodes);
  make_room_for(state.pending, pending.size());
  make_room_for(state.interrupted, episodes.size());
  state.pending.insert(state.pending.end(), pending.begin(), pending.end());
  state.interrupted.insert(state.interrupted.end(), episodes.begin(), episodes.end());
}

}  // namespace needsim::detail
