#pragma once

#include <vector>

#include "work/workspace.hpp"

namespace needsim::detail {

/// Who has a seat of each place, through one decision or order. A seat that is given up meanwhile
/// still counts as in use.
class Seats {
 public:
  explicit Seats(Workspace& work) : work_(work), in_use_(work.code.places.size()) {}

  /// Takes down who holds a seat now.
  void open();
  /// All that a mate needs of that.
  void forget() { std::ranges::fill(in_use_, Count{}); }
  /// Whether the agent would need a seat for the action, and has none.
  bool needs_one(Lane lane, int action) const {
    const int place = work_.code.actions[action].place;
    return place != kNone && !lane.in(lane.block.words[work_.code.places[place].seated_word]);
  }
  /// Whether it can start the action as far as seats go, once others have taken `promised` more.
  bool has_room(Lane lane, int action, int promised = 0) {
    return !needs_one(lane, action) || free(lane, work_.code.actions[action].place) > promised;
  }
  void take(Lane lane, int action);

 private:
  double free(Lane lane, int place);

  /// How many are in use, in the household that was last asked about.
  struct Count {
    int household = kNone;
    int seats = 0;
  };

  Workspace& work_;
  std::vector<Count> in_use_;
};

}  // namespace needsim::detail
