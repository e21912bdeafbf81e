#pragma once

#include "step/effects.hpp"
#include "work/visitor.hpp"

namespace needsim::detail {

/// Takes agents to where their actions are done. In a model without a town, that is where they are.
class Travel {
 public:
  /// What an agent would start, and for what.
  struct Errand {
    int action = kNone;
    int drive = kNone;
    bool urgent = false;
    double score = 0;
    bool is_ordered = false;
  };

  Travel(Workspace& work, Effects& effects) : work_(work), effects_(effects) {}

  /// Whether its venue in mind for the action is closed. The Doors must have looked.
  bool is_closed(Lane lane, int action) const {
    const int place = work_.code.actions[action].world_place;
    return place != kNone && !work_.is_open(lane, place, Visitor(work_, lane).in_mind(place));
  }
  /// Whether it has a seat in the action's household's place, or needs none yet.
  bool has_seat(Lane lane, int action) const {
    return effects_.seats.has_room(lane, action) ||
           (must_travel(lane, action) && !approaches(lane, action));
  }
  /// Whether the action is elsewhere, in a model with a travel action.
  bool must_travel(Lane lane, int action) const {
    return work_.code.actions[action].is_sited() && has_modes_ && is_elsewhere(lane, action);
  }
  /// Whether it can start the action here, and takes nothing of its household's by that.
  bool starts_freely(Lane lane, int action) const {
    const ActionCode& code = work_.code.actions[action];
    return !code.may_cost && !code.meets() && !must_travel(lane, action) &&
           !is_closed(lane, action);
  }
  /// The travel action by which it would go to an action, or home for kNone; or kNone.
  int way_to(Lane lane, int action) const;
  /// Begins to fetch the distances by which those lanes would pick a way to an action, or home.
  void fetch_ways(Block& block, LaneMask lanes, int action) const;
  /// The agent is due a draw, if the action has a world place.
  void rebuff(Lane lane, int action) const {
    const int place = work_.code.actions[action].world_place;
    if (place != kNone) Visitor(work_, lane).owe_draw(place);
  }

  void set_out(Lane lane, int mode, const Errand& errand);
  /// Starts an action to which the agent need not travel, or asks at the door. With `has_seat`, it
  /// is let in at once.
  void start(Lane lane, const Errand& errand, bool has_seat = false);
  /// Puts the agent where an action is done, or at home for kNone.
  void be_there(Lane lane, int action) const;
  void go_home(Lane lane);

 private:
  bool approaches(Lane lane, int action) const;
  bool is_elsewhere(Lane lane, int action) const;
  int spot_of(Lane lane, int action) const;

  Workspace& work_;
  Effects& effects_;
  bool has_modes_ = !work_.code.town.modes.empty();
};

/// Those who have a goal, and are on no trip.
inline LaneMask with_spent_goals(const Workspace& work, const Block& block) {
  return block.words[work.code.town.goal_word] & ~block.words[work.code.town.travelling_word];
}

inline void drop_goals(Workspace& work, Block& block, LaneMask lanes) {
  for_each_lane(lanes & with_spent_goals(work, block),
                [&](int lane) { Visitor(work, {block, lane}).drop_goal(); });
}

}  // namespace needsim::detail
