#include "measure/meter.hpp"

#include <string>

#include "needsim/machine.hpp"
#include "state/backup.hpp"

namespace needsim::detail {
namespace {

/// The memory that a run takes besides its history. Throws std::length_error if that is too much.
double checked_run_bytes(const Scenario& scenario, const MetricTotals& totals,
                         const SeriesTotals* series, int threads) {
  const std::int64_t rows = scenario.population->rows();
  double bytes =
      scenario.working_bytes(totals.blueprint(), threads) +
      static_cast<double>(rows) * (Backup::lane_bytes(scenario.catalog()) + totals.row_bytes());
  require_memory(bytes,
                 "a run with " + std::to_string(totals.count()) + " metrics of " +
                     std::to_string(rows) + " agents",
                 "ask for fewer `metrics`, or lower `agents` or `worlds`");
  if (series == nullptr) return bytes;
  bytes += series->bytes();
  require_memory(bytes, "a series of " + std::to_string(series->bins.count()) + " bins",
                 "raise `bin_minutes`, or lower `worlds` or the number of groups");
  return bytes;
}

}  // namespace

Meter::Meter(const Scenario& scenario, const RunOptions& options, const StoredState& state,
             GameTime end, int threads)
    : series(options.bin_minutes
                 ? std::make_unique<SeriesTotals>(scenario, options, state.time.step,
                                                  end.step - state.time.step)
                 : nullptr),
      totals(scenario, options, state.time.step, end.step - state.time.step, series.get()),
      recorder(scenario, options, totals.sampled(), state, end,
               checked_run_bytes(scenario, totals, series.get(), threads)),
      pending_(by_row(*scenario.population, state.pending)) {
  for (const std::int64_t step : scenario.population->resets().steps)
    reset_times_.push_back(hours_at(scenario.catalog(), {step}));
  if (totals.blueprint().graph->reads_network()) scenario.population->network();
  if (options.town && scenario.catalog().has_town()) {
    check_weights(options, *scenario.population);
    town_ =
        std::make_unique<TownTotals>(scenario, options, series ? &series->bins : nullptr,
                                     state.time.step, by_row(*scenario.population, state.passages));
  }
  totals.allocate();
  if (series) series->allocate();
}

Result Meter::finish() {
  Result result;
  recorder.finish(result);
  totals.finish(pending_, result);
  if (series) result.series = series->finish();
  if (town_) town_->finish(result);
  result.reset_times = reset_times_;
  return result;
}

}  // namespace needsim::detail
