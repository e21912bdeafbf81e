#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "measure/bins.hpp"
#include "measure/trip_table.hpp"
#include "needsim/result.hpp"
#include "work/workspace.hpp"

namespace needsim::detail {

/// Counts everybody's trips in one run and, if it has bins, the visits to each venue.
class TownTotals {
 public:
  /// Throws std::invalid_argument or std::length_error. `bins` may be null, and all must outlive
  /// it. `waiting` are the passages, by row, for the run's first step.
  TownTotals(const Scenario& scenario, const RunOptions& options, const Bins* bins,
             std::int64_t first_step, std::vector<Passage> waiting);

  /// Any thread may call these two, for its own tile.
  static void open(Workspace& work) { work.ledger.keeps_pending = true; }
  void add_step(Workspace& work);

  void keep_slice(std::int64_t end_step);
  /// Forgets what was counted since the last slice that was kept.
  void cut();
  void finish(Result& result);

 private:
  std::int64_t bin_of(std::int64_t step) const { return bins_->bin_of(bins_->stretch_of(step)); }
  Eigen::Index cell_of(std::int64_t bin, std::int64_t world, int venue) const;
  void take(std::vector<Passage>& passages, std::int64_t step);
  Trips list_trips();

  const Scenario& scenario_;
  const RunOptions& options_;
  const Bins* bins_;
  std::int64_t first_step_;
  std::int64_t kept_step_;
  /// Until the first slice is kept.
  std::vector<Passage> waiting_;
  std::mutex mutex_;
  TripTable trips_;
  std::vector<std::pair<TripTable::Key, double>> batch_;
  /// `present` has sums until the end.
  Visits visits_;
  /// Those of the bin of `kept_step_`, as they then were.
  Visits kept_visits_;
};

}  // namespace needsim::detail
