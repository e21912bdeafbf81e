"""Advance and Finish."""

from reference.arithmetic import SLACK, clamp, compare
from reference.view import View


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
    views = [
        View(agent, levels | stocks, minute, household.clock.step, agent.held)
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


def finish(household):
    gains = []
    for view in household.views():
        running = view.agent.running
        if running and (
            compare(view.minute - running.start, running.minutes - SLACK) >= 0
            or view.until_holds(running.action)
        ):
            gains += household.end(view, "finished")
    household.apply_to_stocks(gains)
