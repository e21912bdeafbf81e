#pragma once

#include <optional>
#include <vector>

#include "state/venue_lanes.hpp"
#include "step/effects.hpp"

namespace needsim::detail {

class Watcher;

/// The venues of the open tile's worlds: which are open, and whom they let in.
class Doors {
 public:
  Doors(Workspace& work, Effects& effects) : work_(work), effects_(effects) {}

  /// Finds which venues are open at the tile's moment.
  void look();
  /// Counts who is inside each venue that can be full.
  void count_all();
  /// Whether the agent's venue in mind has a seat, by that count; and how it is counted as taken.
  bool has_seat(Lane lane, int place) const;
  void take_seat(Lane lane, int place);
  /// The agent is due a draw, and counts as turned away by its venue in mind.
  void note_full(Lane lane, int action);

  /// Lets in those who ask, as far as there are seats. `watcher` may be null.
  void admit(Watcher* watcher);
  /// Once venues have been drawn again, the cooldowns of those who were turned away and still have
  /// that venue in mind.
  void begin_cooldowns();

  void reset() { turned_away_.clear(); }

 private:
  struct Rival {
    std::size_t cell;
    double draw;
    double agent;
    const Effects::Paid* paid;
  };

  std::size_t cells() const;
  void look_at(int place);
  /// Adds those inside its venues to the counts.
  void count(int place);

  Workspace& work_;
  Effects& effects_;
  std::optional<VenueLanes> lanes_;
  std::vector<Rival> rivals_;
  std::vector<Effects::Paid> turned_away_;
};

}  // namespace needsim::detail
