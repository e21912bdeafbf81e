#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/viewer.hpp"

namespace needsim::detail {

/// Keeps the history and the episodes of some rows during one run.
class Recorder {
 public:
  /// `series` computes what is sampled. Throws std::invalid_argument for bad options, and
  /// std::length_error if the history would not fit in memory beside the run's `other_bytes`.
  Recorder(const Engine& engine, const RunOptions& options, std::shared_ptr<const Query> series,
           const State& state, GameTime end, double other_bytes);

  /// Marks the recorded lanes of a tile that has just been loaded. Their episodes go to `episodes`.
  void open(Tile& tile, std::vector<Episode>& episodes);
  /// Samples the tile, if a sample is due at the boundary `step`.
  void sample(Tile& tile, std::int64_t step) {
    if (tile.ledger.episodes == nullptr) return;
    constexpr std::size_t kMostUntaken = 4096;
    if (tile.ledger.episodes->size() > kMostUntaken) take(*tile.ledger.episodes);
    if ((step - start_.step) % every_ == 0) write(tile, (step - start_.step) / every_);
  }
  /// Takes the episodes that a thread has collected. Throws std::length_error if they outgrow
  /// memory.
  void take(std::vector<Episode>& episodes);

  /// Takes the first sample if the run starts between boundaries or ends no step. Otherwise `open`
  /// does, which spares a large world from being loaded twice.
  void sample_start(Viewer& viewer, const State& state) {
    if (!starts_on_tiles_) look(viewer, state, 0);
  }
  /// Completes the history and the episodes, and moves them into `result`.
  void finish(Viewer& viewer, const State& state, Result& result);

 private:
  void write(Tile& tile, std::int64_t sample);
  void look(Viewer& viewer, const State& state, std::int64_t sample);

  const Engine& engine_;
  std::vector<std::int64_t> rows_;
  std::shared_ptr<const Query> series_;
  GameTime start_;
  std::int64_t every_ = 1;
  /// Whether the run's end is a sample of its own, off the regular ones.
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
