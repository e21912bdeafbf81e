#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "measure/bins.hpp"
#include "measure/metrics.hpp"
#include "vm/assembler.hpp"
#include "work/workspace.hpp"

namespace needsim::detail {

/// Throws std::invalid_argument unless `options.weights` are none, or fit the agents.
void check_weights(const RunOptions& options, const Population& population);

/// Sums one run's series over all agents, by bin, world and group.
///
/// Each lane sums its own steps until a stretch ends. A tile then adds up its lanes in order, and
/// the tiles' sums are added in their order, whichever threads made them. Tiles are cut alike in
/// every world, so a world's series does not depend on the others either.
class SeriesTotals {
 public:
  /// Throws std::invalid_argument. `options` must outlive it.
  SeriesTotals(const Scenario& scenario, const RunOptions& options, std::int64_t first_step,
               std::int64_t steps);

  /// Takes columns for the lanes' sums, and adds to them each step that is `counted`.
  void compile(Compiler& compiler, const std::vector<Sampled>& sampled, Term counted,
               Layout& layout, Assembler& assembler);
  double bytes() const;
  void allocate() { totals_.setZero(bins.stretches() * cells(), std::ssize(sums_)); }

  /// Any thread may call these three, each for its own tile. A slice must end with a stretch.
  void open(Workspace& work) const;
  void add_step(Workspace& work) const {
    // Who counts in a household can then differ from step to step.
    if (!of_households_.empty() && work.code.mortal) sum_households(work);
    if (work.moment()[kStep] == work.ledger.binned.stretch_end) end_stretch(work);
  }
  void close(Workspace& work);

  /// Forgets what was summed from step `kept` on, and moves the run's end to step `end`.
  void cut(std::int64_t kept, std::int64_t end);
  Series finish();
  /// Who must be in one tile.
  Reach reach() const { return of_households_.empty() ? Reach::kAgent : Reach::kHousehold; }

  Bins bins;

 private:
  /// Columns are added up this many at a time, in registers.
  static constexpr int kAbreast = 4;

  struct Sum {
    std::string name;
    /// The sum that it is divided by.
    int divisor;
  };

  std::int64_t cells() const { return scenario_.population->worlds() * groups_; }
  /// The sums, rounded up.
  int width() const {
    return (static_cast<int>(sums_.size()) + kAbreast - 1) / kAbreast * kAbreast;
  }
  void clear_lanes(Workspace& work) const;
  void end_stretch(Workspace& work) const;
  void sum_households(Workspace& work) const;
  void include(const BinnedSums& part);

  const Scenario& scenario_;
  const RunOptions& options_;
  std::int64_t groups_ = 1;
  /// The means' sums; at `hours_` the agents' steps that count, and then any of households; and
  /// all steps, if those can be more.
  std::vector<Sum> sums_;
  int hours_ = 0;
  /// The places of the sums that are over households, their steps last.
  std::vector<int> of_households_;
  int first_column_ = 0;
  /// (stretches * worlds * groups, sums).
  Eigen::MatrixXd totals_;

  std::mutex mutex_;
  /// The position of the next tile to be added, and the later ones that wait for it.
  std::int64_t next_position_ = 0;
  std::map<std::int64_t, BinnedSums> waiting_;
};

}  // namespace needsim::detail
