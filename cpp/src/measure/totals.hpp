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
  void allocate() {
    summary_.resize(scenario_.population->rows(), std::ssize(metrics_) + (mortal_ ? 1 : 0));
  }

  /// Any thread may call these three, each for its own tile.
  void open(Workspace& work) const;
  void add_step(Workspace& work) const;
  void close(Workspace& work);

  /// `pending` are the counts, by row, that were waiting for the run's first step.
  void finish(const std::vector<PendingCount>& pending, Result& result);

 private:
  /// A series that might not be finite.
  struct Check {
    Flag broken;
    NodeId node;
    std::string name;
  };

  void compile_totals(Layout& layout, SeriesTotals* series);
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
  std::int64_t steps_;
  int first_column_;
  /// What each `.last` is of, unless it must be kept step by step.
  Query last_;
  Program totals_;
  std::vector<Check> checks_;
  std::vector<Ledger::Counters> counters_;
  Blueprint blueprint_;
  Eigen::MatrixXd summary_;
};

}  // namespace needsim::detail
