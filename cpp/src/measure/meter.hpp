#pragma once

#include <memory>

#include "measure/recorder.hpp"
#include "measure/totals.hpp"

namespace needsim::detail {

/// All that one run measures. Any thread may call `open`, `add_step` and `close`, for its own tile.
class Meter {
 public:
  /// Throws ModelError, std::invalid_argument, or std::length_error if it would not fit in memory.
  /// `options` must outlive it.
  Meter(const Scenario& scenario, const RunOptions& options, const StoredState& state, GameTime end,
        int threads);

  void open(Tile& tile) {
    totals.open(tile);
    recorder.open(tile);
    if (series) series->open(tile);
  }
  void add_step(Tile& tile) {
    totals.add_step(tile);
    recorder.add_step(tile);
    if (series) series->add_step(tile);
  }
  void close(Tile& tile) {
    totals.close(tile);
    recorder.take_episodes(tile);
    if (series) series->close(tile);
  }
  Result finish(const StoredState& state);

  /// Null without `bin_minutes`.
  std::unique_ptr<SeriesTotals> series;
  MetricTotals totals;
  Recorder recorder;

 private:
  std::vector<PendingCount> pending_;
};

}  // namespace needsim::detail
