"""A reload: a world's state is matched to another model by name."""

from reference import advancing, presence, venues
from reference.arithmetic import clamp
from reference.view import View, unexpired


def carry_over(world, model, tables):
    """The agents live by their new fields already. `tables` has each one's old ones."""
    old, clock, renewed = world.households[0].model, world.clock, {}
    for household in world.households:
        household.model = model
    for agent in world.agents:
        renewed[agent] = _carry_action(agent, old, model, tables[agent])
        _carry_doings(agent, old, model)
        _carry_whereabouts(agent, model)
    for owner in (*world.agents, *world.households):
        names = model.stored if owner is owner.reader else model.stocks
        added = [name for name in names if _kind(old, name) != _kind(model, name)]
        limits = View(owner.reader, {}, 0, 0).limits
        kept = {n: clamp(owner.levels[n], *limits(n)) for n in names if n not in added}
        owner.reader.household.note(
            "level clamped by a reload", any(kept[n] != owner.levels[n] for n in kept)
        )
        owner.reader.household.note("level started by a reload", added)
        owner.levels = kept | owner.reader.start_levels(added)
        renewed[owner] = {*added, *(name for name in renewed.get(owner, ()) if name in kept)}
        events = [event for event in model.events if _stays(old, model, event)]
        owner.tested = {event: held for event, held in owner.tested.items() if event in events}
        owner.expiries = {
            event: tuple(unexpired(expiries, clock.now))[-model.fields[f"{event}.stacks"] :]
            for event, expiries in owner.expiries.items()
            if event in events
        }
    presence.take(world, world.views(), model.sums - old.sums)
    world.households[0].note("sum added by a reload", model.sums - old.sums)
    views = world.views()
    for owner, stores in renewed.items() if clock.in_mid_step else ():
        advancing.set_slopes(owner, stores, views)


def _kind(model, level):
    if level not in (*model.stored, *model.stocks):
        return None
    return [level in each for each in (model.needs, model.attributes, model.stocks)]


def _stays(old, model, event):
    return old.fields.get(f"{event}.scope") == model.fields.get(f"{event}.scope")


def _carry_action(agent, old, model, tables):
    """Interrupts one that cannot go on, and returns the stores in its `rates`."""
    if not agent.running:
        return ()
    action = agent.running.action

    def kind(each):
        return each.participants(action), f"{action}.minutes" in each.fields, action in each.modes

    if action in model.actions and kind(old) == kind(model):
        if _is_where_it_belongs(agent, model):
            return ()
        agent.household.note("action out of place after a reload")
    agent.household.note("action cut short by a reload")
    agent.household.note("trip cut short by a reload", agent.where.trip)
    agent.goal = None
    agent.household.close(agent, "interrupted")
    agent.doing = "idle"
    return [old.store_of(level)[0] for level in tables.get(f"{action}.rates", ())]


def _exists(venue, model):
    return venue is None or venue.place in model.venues


def _is_where_it_belongs(agent, model):
    action, where = agent.running.action, agent.where
    if where.trip:
        return _exists(where.trip.origin, model) and _exists(where.trip.destination, model)
    if (place := model.place_of(action)) in model.venues:
        return where.is_inside and where.venue.place == place
    return not (model.belongs_at_home(action) and where.venue and _exists(where.venue, model))


def _carry_whereabouts(agent, model):
    note = agent.household.note
    if not _exists(agent.where.venue, model):
        note("venue gone in a reload")
        agent.relocate(venue=None, is_inside=False)
    agent.due &= set(model.venues)
    venues.draw_first(agent, {})
    if agent.goal and not _can_be_a_goal(agent.goal.action, model):
        note("goal dropped by a reload")
        agent.goal = None
    if agent.goal and agent.goal.drive not in (None, *model.drives):
        agent.goal = agent.goal._replace(drive=None, critical=False)


def _can_be_a_goal(action, model):
    return action in model.actions and action not in model.modes


def _carry_trip(trip, model):
    return trip if _can_be_a_goal(trip.goal, model) else trip._replace(goal=None)


def _carry_doings(agent, old, model):
    doings, actions = agent.doings, model.actions
    agent.doing = agent.doing if agent.doing in actions else "idle"
    agent.ended = {action: end for action, end in agent.ended.items() if action in actions}
    agent.last_served = agent.last_served if agent.last_served in model.drives else None
    doings.starts = [action for action in doings.starts if action in actions]
    doings.refused &= set(actions)
    doings.closed = [episode for episode in doings.closed if episode.action in actions]
    doings.fired = [each for each in doings.fired if _stays(old, model, each[0])]
    doings.entered, doings.turned_away = (
        [(action, venue) for action, venue in each if action in actions and _exists(venue, model)]
        for each in (doings.entered, doings.turned_away)
    )
    doings.trips = [(m, _carry_trip(trip, model)) for m, trip in doings.trips if m in model.modes]
    for episode in filter(None, (*doings.closed, agent.running)):
        episode.trip = episode.trip and _carry_trip(episode.trip, model)
        episode.venue = episode.venue if _exists(episode.venue, model) else None
        if episode.drive and episode.drive not in model.drives:
            episode.drive, episode.for_emergency = None, False
        if all(model.participants(action) == 1 for action in actions):
            episode.party = [agent]


def overflow(world):
    """By household and place, those who came after its seats were full."""
    found = {}
    for household, views in world.by_household():
        for place in household.model.places:
            users = sorted(
                (
                    v.agent
                    for v in views
                    if v.running and v.model.place_of(v.running.action) == place
                ),
                key=lambda agent: (agent.running.start, agent.running.party[0].index),
            )
            seats = views[0].field(f"{place}.seats")
            found[household.home, place] = [a for at, a in enumerate(users) if at >= seats]
    return found
