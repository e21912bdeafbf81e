#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "run/poller.hpp"
#include "run/timetable.hpp"
#include "step/step.hpp"

namespace needsim::detail {

/// Keeps a partial advance for a few households now, and for the rest when they are next needed.
///
/// A write in mid-step splits the step for everybody. This notes each such *cut*, and takes the
/// households that are touched through the cuts that they have missed, into columns of its own. The
/// state's columns stay as they were until `catch_up`.
///
/// A fault before the last cut empties it, and takes the time back to the state's columns. A later
/// one takes the time back to that cut.
class Backlog {
 public:
  /// Both must outlive it, and only the time in `state` may change, within its step.
  Backlog(const Scenario& scenario, StoredState& state);

  bool empty() const { return cuts_.empty(); }
  /// Whether its notes have grown so large that it should catch up.
  bool is_full() const;

  /// Loads those units, as they are now. Each span is one unit of the scenario's reach, in order.
  Worker& show(std::span<const Span> units);
  /// Makes a cut now, and keeps the tile in which `show` gave those units. Returns the columns
  /// that hold them.
  ColumnStore& keep(std::span<const Span> units);
  /// Takes everybody through the last cut, and gives the state the result. It is then of no more
  /// use. What `poller` throws loses nothing.
  void catch_up(Poller& poller);

 private:
  struct Touched {
    std::int64_t lanes = 0;
    /// How many cuts it has been through.
    std::size_t cuts = 0;
  };

  double settled_after(std::size_t cuts) const {
    return cuts == 0 ? state_.settled : cuts_[cuts - 1];
  }
  bool is_behind() const;
  const double* moment(std::size_t index) const { return &moments_[index * moment_size_]; }
  void bring_up(std::span<const Span> units);
  void bring_up_the_untouched(StoredState& next);
  /// Loads those who have been through that many cuts, and takes them through the rest.
  void replay(std::span<const Span> spans, std::size_t passed);
  void load_after(std::span<const Span> spans, std::size_t cuts, const double* now);
  void store(std::span<const Span> units, std::size_t cuts);

  const Scenario& scenario_;
  StoredState& state_;
  /// The columns of the touched, and the notes made since the state's.
  StoredState ahead_;
  /// By first position.
  std::map<std::int64_t, Touched> touched_;
  /// The part of the step that had passed at each, and the two moments of the advance to it.
  std::vector<double> cuts_;
  std::vector<double> moments_;
  std::size_t moment_size_;
  Worker worker_;
  Timetable timetable_;
  /// Only while it catches up.
  Poller* poller_ = nullptr;
};

}  // namespace needsim::detail
