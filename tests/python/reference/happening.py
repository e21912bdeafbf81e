"""Happen: first events, then life."""

import itertools
import math

from reference.arithmetic import SLACK, compare, reads_a_fresh_draw
from reference.view import unexpired


def happen(world):
    counts, world.clock.phase = {}, "events"
    rates = {
        (event, view.agent): view.field(f"{event}.per_hour")
        for household, views in world.by_household()
        for event in household.model.events
        for view in subjects(event, views)
        if view.has(f"{event}.per_hour")
    }
    firings = [
        each for home, views in world.by_household() for each in _events(home, views, counts)
    ]
    for occurrence in range(2, max(counts.values(), default=0) + 1):
        for household, views in world.by_household(occurrence):
            _fire_again(household, views, counts, rates, occurrence)
    after = world.views()
    for event, view in firings:
        if not view.has(f"{event}.per_hour"):
            holds = _owner(view, event).tested[event] = _holds(after[view.agent], event)
            view.agent.household.note("event that undid its cause", not holds)
    world.clock.phase = "life"
    for household in world.households:
        _lives(household, [after[agent] for agent in household.agents])


def _owner(view, event):
    """Whose the event's occurrences are."""
    return view.agent.household if event in view.model.shared_events else view.agent


def subjects(event, views):
    """Those of `views` through which an event can fire: the living, or any one for a household."""
    if event in views[0].model.shared_events:
        return views[:1]
    return [view for view in views if view.alive]


def _holds(view, event):
    return bool(view.field(f"{event}.when", SLACK))


def _count(view, event):
    """How often an event with a rate comes: the most k for which the draw is below P(k or more)."""
    mean = view.field(f"{event}.per_hour") * view.model.step_minutes / 60
    draw = _owner(view, event).drawer.unit(f"{event}.fires", view.step)
    for count in itertools.count():
        at_most = sum(math.exp(-mean) * mean**k / math.factorial(k) for k in range(count + 1))
        if compare(draw, 1 - at_most) >= 0:
            return count


def _passes(view, event, counts):
    """Tests `when` for one occurrence. If that fails, no more come, unless it is drawn anew."""
    if not view.has(f"{event}.when") or _holds(view, event):
        return True
    if not reads_a_fresh_draw(view, f"{event}.when"):
        counts[event, view.agent] = 0
    return False


def _still_comes(view, event, rates):
    """With the chance that is left of its rate in the first round."""
    first, now = rates[event, view.agent], view.field(f"{event}.per_hour")
    if now >= first or reads_a_fresh_draw(view, f"{event}.per_hour"):
        return True
    return compare(_owner(view, event).drawer.unit(f"{event}.fires", view.step) * first, now) < 0


def _fire_again(household, views, counts, rates, occurrence):
    due = [
        (event, view)
        for event in household.model.events
        for view in subjects(event, views)
        if counts.get((event, view.agent), 0) >= occurrence
    ]
    passing = [(event, view) for event, view in due if _passes(view, event, counts)]
    firings = [(event, view) for event, view in passing if _still_comes(view, event, rates)]
    household.note("further occurrence thinned", len(firings) < len(passing))
    household.note("event again in one step", firings)
    household.note("further occurrence fails its test", len(passing) < len(due))
    fire(household, firings, views)


def _fires(view, event, counts):
    has_when, note = view.has(f"{event}.when"), view.agent.household.note
    if view.has(f"{event}.per_hour"):
        counts[event, view.agent] = _count(view, event)
        fires = _passes(view, event, counts) and counts[event, view.agent] > 0
        note("event at a rate", fires)
        return fires
    tested = _owner(view, event).tested
    before, tested[event] = tested.get(event), has_when and _holds(view, event)
    note("event by its condition", tested[event] and not before)
    return tested[event] and not before


def _events(household, views, counts):
    firings = [
        (event, view)
        for event in household.model.events
        for view in subjects(event, views)
        if _fires(view, event, counts)
    ]
    fire(household, firings, views)
    return firings


def fire(household, firings, views):
    """`firings` holds (event, subject) as declared, and `views` the whole household before them."""
    model, gains = household.model, []
    for event, subject in firings:
        reached = [subject]
        if event in model.shared_events:
            reached = [view for view in views if view.alive]
            household.note("household's event")
            household.note("household's event where nobody lives", not reached)
        for view in reached:
            household.apply(view, view.table(event, "changes", model.drives + model.attributes))
        gains += subject.table(event, "changes", model.stocks).items()
        _record(subject, event)
    household.apply_to_stocks(gains)


def _record(view, event):
    owner, note = _owner(view, event), view.agent.household.note
    active = unexpired(owner.expiries.get(event, ()), view.minute)
    stacks = view.model.fields[f"{event}.stacks"]
    expiry = view.minute + 60 * view.field(f"{event}.hours")
    owner.expiries[event] = (*active, expiry)[-stacks:]
    for agent in [owner] if owner is view.agent else owner.agents:
        if agent.step_counts:
            agent.doings.fired.append((event, view.minute))
            agent.household.clock.tell(agent, "event", event)
    note("stacked occurrences", active and stacks > 1)
    note("occurrence pushed out", len(active) == stacks)


def begins(view):
    return view.agent.stage == "waiting" and bool(view.field("life.begins", SLACK))


def _lives(household, views):
    beginning = [view for view in views if begins(view)]
    ending = [view for view in views if view.alive and view.field("life.ends", SLACK)]
    household.note("late beginning", beginning)
    household.note("death", ending)
    household.note("death in an action", any(view.agent.running for view in ending))
    household.note("death in company", any(len(v.running.party) > 1 for v in ending if v.running))
    household.apply_to_stocks([gain for v in ending for gain in household.end(v, "interrupted")])
    for view in beginning:
        view.agent.stage = "living"
        household.clock.tell(view.agent, "began")
    for view in ending:
        household.note("death on a trip", view.where.trip)
        view.agent.die()
