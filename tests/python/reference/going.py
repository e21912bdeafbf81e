"""Going there: whether an action is elsewhere, and how an agent gets to it."""

from reference.arithmetic import ranked
from reference.deciding import first_shortfall, is_available
from reference.town import trip_to


def venue_for(view, action):
    """The venue in mind for an action of a world place, or None."""
    return view.where.in_mind.get(view.model.place_of(action))


def is_closed(view, action):
    venue = venue_for(view, action)
    return bool(venue) and not view.field(f"{venue.place}.open")


def has_approach(model, action):
    return bool(model.modes and model.fields.get(f"{model.place_of(action)}.approach"))


def is_elsewhere(view, action):
    """For one who does not join as a partner."""
    if venue := venue_for(view, action):
        return view.where.venue != venue
    if view.where.venue:
        return view.model.belongs_at_home(action)
    return has_approach(view.model, action) and not (view.goal and view.goal.action == action)


def must_travel(view, action):
    return bool(view.model.modes) and is_elsewhere(view, action)


def needs_a_seat_now(view, action):
    return not must_travel(view, action) or has_approach(view.model, action)


def must_ask(view, action):
    """Whether one who has no trip to make would start it from outside its venue."""
    return venue_for(view, action) not in (None, view.where.inside)


def best_way(view, left, action):
    """The travel action towards an action, or home for None, and the view that has its trip."""
    destination = venue_for(view, action)
    planning = view.supposing(prospect=trip_to(view, destination, action))
    modes = [
        mode
        for mode in view.model.modes
        if is_available(planning, mode) and not first_shortfall(planning, left, mode)
    ]
    modes = ranked(modes, lambda mode: (-planning.field(f"{mode}.preference"),))
    return (modes[0], planning) if modes else None


def be_refused(view, action):
    """By its venue in mind, if it has one, or for want of a way there."""
    if venue := venue_for(view, action):
        view.agent.due.add(venue.place)


def _leave(agent):
    if (venue := agent.where.venue) in agent.where.in_mind.values():
        agent.due.add(venue.place)
    agent.relocate(is_inside=False)


def set_out(mode, planning, goal):
    """Returns the changes to stocks other than costs. `goal` is an option, or None for home."""
    agent, trip = planning.agent, planning.where.prospect
    household = agent.household
    gains = household.start(planning, mode, goal and goal.drive, False, [planning], trip)
    _leave(agent)
    agent.relocate(trip=trip)
    agent.goal, agent.is_under_orders = goal, False
    agent.doings.trips.append((mode, trip))
    household.note("trip" if goal else "trip home")
    household.note("trip between venues", trip.origin and trip.destination)
    household.note("approach", not trip.origin and not trip.destination)
    household.note("trip that costs", planning.costs(mode))
    household.note("trip by a later mode", mode != planning.model.modes[0])
    return gains


def be_there(view, action):
    """At once, and outside, if the action is elsewhere. None stands for the home."""
    agent, venue = view.agent, venue_for(view, action)
    if agent.where.venue != venue and (not action or is_elsewhere(view, action)):
        _leave(agent)
        agent.relocate(venue=venue)
        agent.household.note("there at once" if action else "home at once")


def is_on_its_way(view, action):
    return bool(view.where.trip and view.goal and view.goal.action == action)
