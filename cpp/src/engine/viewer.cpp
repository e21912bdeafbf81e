#include "engine/viewer.hpp"

#include <algorithm>

#include "engine/equations.hpp"
#include "engine/snapshot.hpp"

namespace needsim::detail {
namespace {

constexpr int kViewLanes = 4096;

}  // namespace

Viewer::Viewer(const std::shared_ptr<const Engine>& engine)
    : engine_(*engine),
      tile_rows_(engine->tile_rows(kViewLanes)),
      stepper_(engine, engine->code().blueprint),
      timetable_(engine->catalog(), engine->code().blueprint) {
  stepper_.tile.ledger.pending = &pending_;
  stepper_.tile.ledger.episodes = &interrupted_;
}

Tile& Viewer::look(const State& state, std::int64_t index) {
  const double now = std::max(state.time.into_step(), state.settled);
  if (index == loaded_ && now == shown_) return stepper_.tile;

  // Until this succeeds, the tile is in no state to be used again.
  const bool is_loaded = std::exchange(loaded_, kNone) == index;
  timetable_.fill_part(state.time.step, state.settled, now);
  if (!is_loaded) {
    const std::int64_t first = index * tile_rows_;
    pending_.clear();
    interrupted_.clear();
    stepper_.load(state, first, std::min(tile_rows_, engine_.rows() - first), timetable_.moment(0));
    for (Block& block : stepper_.tile.blocks()) block.recorded = block.present;
    shown_ = state.settled;
  }
  stepper_.tile.set_moment(timetable_.moment(0));
  if (now > state.settled) {
    stepper_.decide();
    copy_levels(shown_ > state.settled);
    stepper_.advance(timetable_.moment(1));
  }
  shown_ = now;
  loaded_ = index;
  return stepper_.tile;
}

void Viewer::copy_levels(bool restore) {
  Tile& tile = stepper_.tile;
  before_.resize(static_cast<std::size_t>(tile.lanes()) * tile.catalog.store_count());
  double* kept = before_.data();
  for (const Block& block : tile.blocks()) {
    for (int store = 0; store < tile.catalog.store_count(); ++store, kept += block.lanes) {
      Eigen::Map<Eigen::ArrayXd> copy(kept, block.lanes);
      if (restore) {
        block.column(store) = copy;
      } else {
        copy = block.column(store);
      }
    }
  }
}

void Viewer::read(const State& state, const Query& query, double* out) {
  for (std::int64_t index = 0, count = tile_count(); index < count; ++index) {
    Tile& tile = look(state, index);
    if (query.reads.external) refresh_equations(tile);
    for (const Block& block : tile.blocks()) {
      take_output(engine_, query, tile.run(query, block), block.lanes, out + tile.row(block));
    }
  }
}

State Viewer::settle(const State& state, const std::function<void(Stepper&)>& change) {
  State next;
  make_room(engine_, next);
  next.time = state.time;
  next.settled = std::max(state.time.into_step(), state.settled);
  next.pending = state.pending;
  next.interrupted = state.interrupted;
  if (next.settled > 0) {
    next.held.setConstant(engine_.rows(), engine_.catalog().equation_count() + 1, kNaN);
  }
  for (std::int64_t index = 0; index < tile_count(); ++index) {
    look(state, index);
    forget();
    if (change) change(stepper_);
    stepper_.tile.store(next);
    if (next.settled > 0) stepper_.store_held(next);
    next.pending.insert(next.pending.end(), pending_.begin(), pending_.end());
    next.interrupted.insert(next.interrupted.end(), interrupted_.begin(), interrupted_.end());
  }
  return next;
}

void make_room(const Engine& engine, State& state) {
  state.levels.resize(engine.rows(), engine.catalog().store_count());
  state.ended_minutes.resize(engine.rows(), engine.catalog().action_count());
  state.activities.resize(engine.rows());
}

}  // namespace needsim::detail
