"""Advance and Finish."""

from reference.arithmetic import SLACK, clamp, compare
from reference.view import View


def hold(views):
    """Before Decide, and for one who came in mid-step, when first ordered, triggered or advanced.

    Such a newcomer's household events stay as the household holds them.
    """
    for view in views:
        agent, model = view.agent, view.model
        if not agent.held:
            agent.held = view.held()
            shared = agent.household.agents[0].held.get("active", {})
            agent.held["active"] |= {e: shared[e] for e in model.shared_events if e in shared}


def pin(world):
    """Holds the aggregates of those who have none held, once Decide's starts are applied."""
    if not all(agent.pinned for agent in world.agents):
        for agent, view in world.views(holding=True).items():
            agent.pinned = agent.pinned or view


def advanced(household):
    """Each agent's levels and the stocks now, by the midpoint rule from what is stored."""
    since, span = household.clock.kept_at, household.clock.now - household.clock.kept_at
    stored = [agent.levels for agent in household.agents], household.stocks
    if not span:
        return stored
    half = _moved(household, stored, since, span / 2)
    return _moved(household, half, since + span / 2, span)


def _moved(household, state, minute, span):
    """The stored levels after `span` minutes at the rates of `state` and `minute`."""
    own, stocks = state
    step, shared = household.clock.step, household.agents[0].pinned
    views = [
        View(agent, levels | stocks, minute, step, agent.held, pinned=(shared, agent.pinned))
        for agent, levels in zip(household.agents, own, strict=True)
    ]

    def move(view, levels):
        rates = _net_rates(view, levels)
        return {
            name: clamp(level + rates[name] * span / 60, *view.limits(name))
            for name, level in levels.items()
        }

    own = [move(view, view.agent.levels) if view.alive else view.agent.levels for view in views]
    return own, move(views[0], household.stocks)


def _net_rates(view, stores):
    model, running = view.model, view.agent.running
    replaced = view.table(running.action, "rates") if running else {}
    rates = dict.fromkeys(stores, 0)
    for level in model.levels:
        store, per_unit = model.store_of(level)
        if store not in stores:
            continue
        if level in replaced:
            rates[store] += replaced[level] * per_unit
        elif level in model.needs:
            rates[store] -= view.field(f"{level}.decay")
        else:
            rates[store] += view.field(f"{level}.rate") * per_unit
    return rates


def finish(household, views):
    gains = []
    for view in views:
        running = view.running
        if not running or running.party[0] is not view.agent:
            continue
        if compare(view.minute - running.start, running.minutes - SLACK) >= 0 or view.until_holds(
            running.action
        ):
            gains += household.end(view, "finished")
    household.apply_to_stocks(gains)
