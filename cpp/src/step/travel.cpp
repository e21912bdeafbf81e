#include "step/travel.hpp"

namespace needsim::detail {

inline int Travel::spot_of(Lane lane, int action) const {
  const int place = action == kNone ? kNone : work_.code.actions[action].world_place;
  return place == kNone ? kHome : Visitor(work_, lane).in_mind(place);
}

bool Travel::approaches(Lane lane, int action) const {
  const int place = work_.code.actions[action].place;
  return place != kNone && work_.read(work_.code.places[place].approach, lane) != 0;
}

bool Travel::is_elsewhere(Lane lane, int action) const {
  const Visitor visitor(work_, lane);
  if (visitor.spot() != spot_of(lane, action)) return true;
  return approaches(lane, action) && (visitor.goal() != action || visitor.is_travelling());
}

void Travel::fetch_ways(Block& block, LaneMask lanes, int action) const {
  const Venues& venues = work_.scenario.venues();
  for_each_lane(lanes, [&](int index) {
    const Lane lane{block, index};
    const int home = lane.whole(work_.code.town.home_zone_column);
    venues.fetch_distances(venues.zone_of(Visitor(work_, lane).spot(), home),
                           venues.zone_of(spot_of(lane, action), home));
  });
}

int Travel::way_to(Lane lane, int action) const {
  // The modes' fields read the trip from the agent's columns, which are put back whatever happens.
  struct Trial {
    Trial(const Trial&) = delete;
    Trial& operator=(const Trial&) = delete;
    Trial(const Visitor& agent, int destination) : visitor(agent), before(agent.destination()) {
      visitor.head_for(destination);
    }
    ~Trial() { visitor.head_for(before); }
    Visitor visitor;
    int before;
  };
  const Trial trial(Visitor(work_, lane), spot_of(lane, action));
  int best = kNone;
  double most = 0;
  for (const Mode& mode : work_.code.town.modes) {
    const double appeal = work_.read_finite(mode.appeal, lane, [&] {
      return "the availability of " + work_.catalog.action_name(mode.action);
    });
    if (appeal <= most || effects_.shortage(lane, mode.action)) continue;
    best = mode.action;
    most = appeal;
  }
  return best;
}

void Travel::set_out(Lane lane, int mode, const Errand& errand) {
  effects_.give_up(lane);
  const Visitor visitor(work_, lane);
  visitor.leave();
  visitor.head_for(spot_of(lane, errand.action));
  visitor.set_goal(errand.action, errand.score, errand.is_ordered);
  lane.put(lane.block.set_out, true);
  effects_.note_passage(lane, mode);
  effects_.start(lane, mode, errand.drive, errand.urgent);
}

void Travel::be_there(Lane lane, int action) const {
  const Visitor visitor(work_, lane);
  const int spot = spot_of(lane, action);
  if (visitor.spot() == spot) return;
  visitor.leave();
  visitor.put_at(spot);
}

void Travel::start(Lane lane, const Errand& errand, bool has_seat) {
  const ActionCode& code = work_.code.actions[errand.action];
  if (code.is_sited()) {
    // Its episode ends where it was.
    effects_.give_up(lane);
    be_there(lane, errand.action);
  }
  if (code.world_place == kNone || Visitor(work_, lane).is_inside(code.world_place))
    return effects_.start(lane, errand.action, errand.drive, errand.urgent);
  const Effects::Paid paid = effects_.pay_at_door(lane, errand.action, errand.drive, errand.urgent);
  if (has_seat || !work_.scenario.venue_tables->has_limits(code.world_place))
    return effects_.let_in(paid);
  effects_.asking.push_back(paid);
}

void Travel::go_home(Lane lane) {
  const int mode = way_to(lane, kNone);
  if (mode == kNone) return be_there(lane, kNone);
  set_out(lane, mode, {});
}

}  // namespace needsim::detail
