#pragma once

#include <Eigen/Core>
#include <memory>
#include <optional>
#include <vector>

#include "engine/metrics.hpp"
#include "engine/recorder.hpp"

namespace needsim::detail {

/// Phase 4 of a step, for one run: it computes the metrics asked for, and no others.
///
/// Each metric is a column of the tile while that runs, and of the summary in between.
class Observer {
 public:
  Observer(const Engine& engine, const RunOptions& options, const State& state, GameTime end);

  /// The engine's, with the metrics' columns added.
  const Blueprint& blueprint() const { return blueprint_; }
  Recorder& recorder() { return *recorder_; }

  /// Any thread may call these three, each for its own tile.
  void open(Tile& tile, std::vector<Episode>& episodes);
  void measure(Tile& tile, std::int64_t step);
  void close(Tile& tile);

  Result finish(Viewer& viewer, const State& state);

 private:
  /// A series that might not be finite.
  struct Check {
    Flag broken;
    NodeId node;
    std::string name;
  };

  std::shared_ptr<const Query> compile(Compiler& compiler, const RunOptions& options);
  void compile_totals(Graph& graph, const std::vector<Term>& series, Layout& layout);
  int column(std::size_t metric) const { return first_column_ + static_cast<int>(metric); }
  int spare_column() const { return column(metrics_.size()); }
  void count_open_steps(Tile& tile, double sign) const;
  void take_last(Tile& tile) const;

  const Engine& engine_;
  std::vector<Metric> metrics_;
  std::int64_t first_step_;
  std::int64_t steps_;
  int first_column_;
  std::shared_ptr<const Query> series_;
  Program totals_;
  bool reads_external_ = false;
  std::vector<Check> checks_;
  std::vector<PendingCount> pending_;
  std::vector<Ledger::Counters> counters_;
  Blueprint blueprint_;
  Eigen::MatrixXd summary_;
  std::unique_ptr<Recorder> recorder_;
};

}  // namespace needsim::detail
