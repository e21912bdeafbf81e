#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "needsim/state.hpp"
#include "state/notices.hpp"

namespace needsim::detail {

/// One tile's part of a run's series, over one slice.
struct BinnedSums {
  struct Member {
    /// Its world and group.
    std::int64_t cell;
    int household;
    /// Which part of a wide tile it is in.
    int part;
    double weight;
    /// The first of its lane's sums.
    const double* columns;
  };

  int lanes = 0;
  /// By cell, and each cell and part with how many members it has.
  std::vector<Member> members;
  std::vector<std::pair<std::int64_t, int>> cells;
  /// The stretches that have ended, and the step at which the next does.
  std::int64_t first_stretch = 0;
  std::int64_t stretches = 0;
  double stretch_end = 0;
  /// By cell and sum: those over households, in the stretch that is under way.
  std::vector<double> of_households;
  /// By stretch, cell and sum.
  std::vector<double> sums;
};

/// What an episode shows for the drive that an action serves, given whether that was critical.
inline std::int16_t episode_drive(int drive, bool urgent) {
  return static_cast<std::int16_t>(drive == kNone && urgent ? kForced : drive);
}

/// Where a tile notes starts, refusals, endings and samples. Any of it may be left out.
struct Ledger {
  /// The offsets of the work columns that count, for idle, each action and then each event; 0 for
  /// what is not wanted.
  struct alignas(32) Counters {
    std::ptrdiff_t steps = 0;
    std::ptrdiff_t starts = 0;
    std::ptrdiff_t refusals = 0;
  };
  const Counters* counters = nullptr;
  /// The recorded lanes' episodes, among which are their events and, under no action, the moments
  /// at which their lives begin (kRunning) or end.
  std::vector<Episode> episodes;
  /// If it `keeps_pending`: the passages and, without counters, the starts and refusals.
  bool keeps_pending = false;
  bool keeps_notices = false;
  std::vector<PendingCount> pending;
  std::vector<Passage> passages;
  /// The lanes that have a history, each with its place among the recorded rows.
  std::vector<std::pair<int, std::int64_t>> sampled;
  BinnedSums binned;
  std::vector<KeptNotice> notices;
};

}  // namespace needsim::detail
