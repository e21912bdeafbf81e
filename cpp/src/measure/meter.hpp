#pragma once

#include <memory>

#include "measure/recorder.hpp"
#include "measure/totals.hpp"
#include "measure/town_totals.hpp"

namespace needsim::detail {

/// All that one run measures. Any thread may call `open`, `add_step` and `close`, for its own tile.
class Meter {
 public:
  /// Throws ModelError, std::invalid_argument, or std::length_error if it would not fit in memory.
  /// `options` must outlive it.
  Meter(const Scenario& scenario, const RunOptions& options, const StoredState& state, GameTime end,
        int threads);

  void open(Workspace& work) {
    totals.open(work);
    recorder.open(work);
    if (series) series->open(work);
    if (town_) TownTotals::open(work);
  }
  void add_step(Workspace& work) {
    totals.add_step(work);
    recorder.add_step(work);
    if (series) series->add_step(work);
    if (town_) town_->add_step(work);
  }
  void close(Workspace& work) {
    totals.close(work);
    recorder.take_episodes(work);
    if (series) series->close(work);
  }
  /// Makes what the slice measured count.
  void keep_slice() {
    totals.keep_slice();
    recorder.keep_slice();
    if (town_) town_->keep_slice(totals.kept_step());
  }
  /// Forgets what was measured since the last slice that was kept, and moves the run's end.
  void cut(GameTime end) {
    recorder.cut(end);
    if (town_) town_->cut();
    if (series) series->cut(totals.kept_step(), end.step);
  }
  Result finish();

  /// Null without `bin_minutes`.
  std::unique_ptr<SeriesTotals> series;
  MetricTotals totals;
  Recorder recorder;

 private:
  std::vector<PendingCount> pending_;
  std::vector<double> reset_times_;
  std::unique_ptr<TownTotals> town_;
};

}  // namespace needsim::detail
