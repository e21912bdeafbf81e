#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "measure/metrics.hpp"
#include "needsim/result.hpp"
#include "state/tile.hpp"

namespace needsim::detail {

/// Keeps the history and the episodes of some rows during one run.
class Recorder {
 public:
  /// Throws std::invalid_argument for bad options, and
  /// std::length_error if the history would not fit in memory beside the run's `other_bytes`.
  Recorder(const Scenario& scenario, const RunOptions& options, const std::vector<Sampled>& sampled,
           const StoredState& state, GameTime end, double other_bytes);

  /// Marks the recorded lanes of a tile that has just been loaded.
  void open(Tile& tile);
  /// Samples the tile, which stands on a boundary, if a sample is due.
  void add_step(Tile& tile) {
    if (tile.ledger.sampled.empty()) return;
    constexpr std::size_t kMostUntaken = 4096;
    if (tile.ledger.episodes.size() > kMostUntaken) take_episodes(tile);
    const std::int64_t steps = static_cast<std::int64_t>(tile.moment()[kStep]) - start_.step;
    if (steps % every_ == 0) write(tile, steps / every_);
  }
  /// Throws std::length_error if the episodes outgrow memory.
  void take_episodes(Tile& tile);

  /// The rows whose first or last sample no step takes, as it lies between boundaries or off the
  /// regular ones. Their tiles are to be shown to `sample_start` or `sample_end`.
  std::span<const std::int64_t> unsampled_at_start() const { return rows_if(!starts_on_tiles_); }
  std::span<const std::int64_t> unsampled_at_end() const { return rows_if(samples_end_); }
  /// Who must be shown together for that.
  Reach reach() const { return series_.reach; }
  void sample_start(Tile& tile) { write_shown(tile, 0); }
  void sample_end(Tile& tile) { write_shown(tile, std::ssize(history_.times) - 1); }

  /// Completes the episodes, and moves them and the history into `result`.
  void finish(const StoredState& state, Result& result);

 private:
  std::span<const std::int64_t> rows_if(bool wanted) const {
    return std::span(rows_).first(wanted ? rows_.size() : 0);
  }
  void note_lives(const ColumnStore& columns);
  void find_lanes(Tile& tile) const;
  void write(Tile& tile, std::int64_t sample);
  void write_shown(Tile& tile, std::int64_t sample);

  const Scenario& scenario_;
  std::vector<std::int64_t> rows_;
  Query series_;
  GameTime start_;
  std::int64_t every_ = 1;
  bool samples_end_ = false;
  bool starts_on_tiles_ = false;
  History history_;
  std::mutex mutex_;
  std::vector<Episode> episodes_;
};

/// Game hours since the start.
inline double hours_at(const Catalog& catalog, const GameTime& time) {
  return catalog.minutes_at(static_cast<double>(time.step) + time.into_step()) / 60;
}

}  // namespace needsim::detail
