"""Which venue an agent has in mind, who is let in, and who is put outside."""

import itertools
from typing import NamedTuple

from reference import going
from reference.arithmetic import compare
from reference.deciding import Option
from reference.town import of_venue
from reference.view import View


def _first_above(weights, unit):
    """The first key whose cumulative weight is above that share of the total."""
    totals = list(itertools.accumulate(weights.values()))
    pairs = zip(weights, totals, strict=True)
    return next(key for key, total in pairs if compare(total, unit * totals[-1]) > 0)


def _drawn(view, place, units):
    zones = {}
    for venue in sorted(view.model.venues[place], key=lambda venue: venue.zone):
        zones.setdefault(venue.zone, {})[venue] = of_venue(view, venue, "size")
    weights = {
        zone: of_venue(view, next(iter(sizes)), "pull") * sum(sizes.values())
        for zone, sizes in zones.items()
    }
    return _first_above(zones[_first_above(weights, units[0])], units[1])


def draw_first(agent, given):
    """For each place that it has no venue of in mind. `given` has the ids of its columns."""
    view, in_mind = View(agent, {}, 0, 0), {}
    for place, venues in view.model.venues.items():
        named = [venue for venue in venues if venue.id == given.get(place)]
        agent.household.note("first venue from a column", named)
        units = agent.drawer.units(f"{place}.venue", 0, 1)
        in_mind[place] = agent.where.in_mind.get(place) or (*named, _drawn(view, place, units))[0]
    agent.relocate(in_mind=in_mind)


def draw_again(world):
    for agent, view in world.views().items():
        for place in agent.due if agent.alive else ():
            units = agent.drawer.units(f"{place}.venue", view.step, 0)
            is_kept = compare(units[2], view.field(f"{place}.keep")) < 0
            venue = view.where.in_mind[place] if is_kept else _drawn(view, place, units)
            agent.relocate(in_mind=agent.where.in_mind | {place: venue})
            agent.household.note("venue kept", is_kept)
            agent.household.note("another venue drawn", venue != view.where.in_mind[place])
        agent.due = set()


class Request(NamedTuple):
    """One who asks to enter, to start the action of that option."""

    view: View
    option: Option

    @property
    def venue(self):
        return going.venue_for(self.view, self.option.action)


def guests(world, venue):
    return [agent for agent in world.agents if agent.where.inside == venue]


def has_room(view, venue):
    return len(guests(view.agent.household.world, venue)) + 1 <= of_venue(view, venue, "seats")


def ask(request):
    """This, `admit` and `turn_away` return the changes to stocks other than costs."""
    view, action, household = request.view, request.option.action, request.view.agent.household
    household.note("action interrupted at a door", view.agent.running)
    gains = household.send_idle(view)
    household.pay(view, action, [view])
    costs = view.costs(action)
    household.apply(view, {level: -cost for level, cost in costs.items()})
    going.be_there(view, action)
    return gains


def admit(request):
    (view, option), agent = request, request.view.agent
    agent.relocate(is_inside=True)
    agent.due.discard(request.venue.place)
    agent.doings.entered.append((option.action, request.venue))
    agent.household.note("admission")
    taken = view.costs(option.action)
    return agent.household.begin(view, option.action, option.drive, option.critical, [view], taken)


def find_no_seat(request):
    going.be_refused(request.view, request.option.action)
    request.view.agent.doings.turned_away.append((request.option.action, request.venue))


def turn_away(request):
    (view, option), household = request, request.view.agent.household
    find_no_seat(request)
    view.agent.doings.refused.add(option.action)
    household.note("full door")
    household.note("refund", view.costs(option.action))
    return household.apply(view, view.costs(option.action))


def open_doors(requests, gains):
    """Adds to `gains`, which is by household, and returns the requests that found no seat."""

    def draw(request):
        return request.view.agent.drawer.unit(f"{request.venue.place}.door", request.view.step)

    refused, admitted = [], set()
    for request in sorted(requests, key=draw):
        household = request.view.agent.household
        if has_room(request.view, request.venue):
            gains[household] += admit(request)
            admitted.add(request.venue)
        else:
            gains[household] += turn_away(request)
            refused.append(request)
            household.note("door decided by its draw", request.venue in admitted)
    return refused


def begin_cooldowns(refused):
    """Once they have drawn again."""
    for request in refused:
        agent = request.view.agent
        if request.venue in agent.where.in_mind.values():
            agent.begin_cooldown(request.option.action)
            agent.household.note("cooldown at a door")


def is_at_its_place(agent):
    """Whether it runs an action of the place at whose venue it is."""
    model = agent.household.model
    return agent.running and model.place_of(agent.running.action) == agent.where.venue.place


def put_out_of_closed(world):
    for household, views in world.by_household():
        gains = []
        for view in views:
            if (venue := view.where.inside) and not of_venue(view, venue, "open"):
                household.note("put out at closing")
                if is_at_its_place(view.agent):
                    household.note("interrupted at closing")
                    gains += household.end(view, "interrupted")
                view.agent.relocate(is_inside=False)
        household.apply_to_stocks(gains)


def overflow(world):
    """By venue, those who are inside beyond its seats."""
    found, view = {}, View(world.agents[0], {}, 0, 0)
    for venue in itertools.chain(*view.model.venues.values()):
        inside = sorted(guests(world, venue), key=lambda agent: agent.last_start)
        seats = of_venue(view, venue, "seats")
        found[venue] = [agent for count, agent in enumerate(inside, 1) if count > seats]
    return found
