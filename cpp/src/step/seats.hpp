#pragma once

#include <vector>

#include "state/tile.hpp"

namespace needsim::detail {

/// Who has a seat of each place, through one decision or order. A seat that is given up meanwhile
/// still counts as in use.
class Seats {
 public:
  explicit Seats(Tile& tile) : tile_(tile), in_use_(tile.code.places.size()) {}

  /// Takes down who holds a seat now.
  void open();
  /// Whether the agent would need a seat for the action, and has none.
  bool needs_one(Lane lane, int action) const {
    const int place = tile_.code.actions[action].place;
    return place != kNone && !lane.in(lane.block.words[tile_.code.places[place].seated_word]);
  }
  /// Whether it can start the action as far as seats go, once others have taken `promised` more.
  bool has_room(Lane lane, int action, int promised = 0) {
    return !needs_one(lane, action) || free(lane, tile_.code.actions[action].place) > promised;
  }
  void take(Lane lane, int action);

 private:
  double free(Lane lane, int place);

  /// How many are in use, in the household that was last asked about.
  struct Count {
    int household = kNone;
    int seats = 0;
  };

  Tile& tile_;
  std::vector<Count> in_use_;
};

}  // namespace needsim::detail
