#pragma once

#include <Eigen/Core>
#include <memory>
#include <vector>

#include "measure/metrics.hpp"
#include "measure/series.hpp"
#include "work/workspace.hpp"

namespace needsim::detail {

/// Computes the metrics that one run asks for, and no others.
///
/// Each metric is a work column while a tile runs, and of the summary in between.
class MetricTotals {
 public:
  /// Compiles them, and allocates nothing for the agents. Throws ModelError. The sums of
  /// `series`, unless that is null, become part of the same program.
  MetricTotals(const Scenario& scenario, const RunOptions& options, std::int64_t first_step,
               std::int64_t steps, SeriesTotals* series);

  /// The step's, with the metrics' columns added.
  const Blueprint& blueprint() const { return blueprint_; }
  const std::vector<Sampled>& sampled() const { return sampled_; }
  std::size_t count() const { return metrics_.size(); }
  /// What the totals take for each agent. A run of several slices holds them twice.
  double row_bytes() const {
    return (steps_ > kUsualSlice ? 16 : 8) * static_cast<double>(columns());
  }
  void allocate() { next_.resize(scenario_.population->rows(), columns()); }

  /// A slice's totals count only once it is kept.
  void begin_slice(std::int64_t end_step) {
    allocate();
    slice_end_ = end_step;
  }
  void keep_slice() {
    summary_.swap(next_);
    kept_step_ = slice_end_;
  }
  /// The step at which the last slice that was kept ended.
  std::int64_t kept_step() const { return kept_step_; }

  /// Any thread may call these three, each for its own tile.
  void open(Workspace& work) const;
  void add_step(Workspace& work) const;
  void close(Workspace& work);

  /// `pending` are the counts, by row, that were waiting for the run's first step.
  void finish(const std::vector<PendingCount>& pending, Result& result);

 private:
  static constexpr int kUsualSlice = 1024;

  /// A series that might not be finite.
  struct Check {
    Flag broken;
    NodeId node;
    std::string name;
  };

  void compile_totals(Layout& layout, SeriesTotals* series);
  Eigen::Index columns() const { return std::ssize(metrics_) + (mortal_ ? 1 : 0); }
  int column(std::size_t metric) const { return first_column_ + static_cast<int>(metric); }
  /// Where agents may not be alive, the summary has this column more: the steps that count.
  int counted_column() const { return column(metrics_.size()); }

  void count_open_steps(Workspace& work, double sign) const;
  bool needs_life(const Metric& metric) const;
  void take_last(Workspace& work) const;

  const Scenario& scenario_;
  std::unique_ptr<Compiler> compiler_;
  std::vector<Sampled> sampled_;
  std::vector<Metric> metrics_;
  bool mortal_;
  std::int64_t first_step_;
  /// Those that the run is to have.
  std::int64_t steps_;
  std::int64_t kept_step_ = first_step_;
  std::int64_t slice_end_ = first_step_;
  int first_column_;
  /// What each `.last` is of, unless it must be kept step by step.
  Query last_;
  Program totals_;
  std::vector<Check> checks_;
  std::vector<Ledger::Counters> counters_;
  Blueprint blueprint_;
  /// The totals at `kept_step_`, and at the end of the slice that is under way.
  Eigen::MatrixXd summary_;
  Eigen::MatrixXd next_;
};

}  // namespace needsim::detail
