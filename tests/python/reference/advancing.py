"""Advance and Finish. A level moves along its slope as time passes, so it is always current."""

from reference.arithmetic import SLACK, clamp, compare
from reference.view import View


def set_midpoint_slopes(world, held):
    """Once Decide's starts are applied. `held` has what each agent's Decide saw."""
    minutes, pinned = world.households[0].model.step_minutes / 2, world.views(held)

    def views_at(minute, levels):
        return {
            agent: View(
                agent,
                levels(agent) | levels(agent.household),
                minute,
                world.clock.step,
                held[agent],
                pinned=(pinned[agent.household.reader], pinned[agent]),
            )
            for agent in world.agents
        }

    _set_slopes(world, views_at(world.clock.now, lambda owner: owner.levels))
    _set_slopes(world, views_at(world.clock.now + minutes, lambda owner: _moved(owner, minutes)))


def _set_slopes(world, views):
    for owner in (*world.agents, *world.households):
        set_slopes(owner, owner.levels, views)


def set_slopes(owner, stores, views):
    """Gives some stores of an agent or a household their net rates in `views`."""
    view = views[owner.reader]
    moves = view.alive or owner is not view.agent
    owner.slopes |= _net_rates(view, stores) if moves else dict.fromkeys(owner.levels, 0)


def advance(world, minutes):
    for owner in (*world.agents, *world.households):
        owner.levels = _moved(owner, minutes)


def _moved(owner, minutes):
    limits = View(owner.reader, {}, 0, 0).limits
    return {
        name: clamp(level + owner.slopes[name] * minutes / 60, *limits(name))
        for name, level in owner.levels.items()
    }


def _net_rates(view, stores):
    model, running = view.model, view.agent.running
    own = [level for level in model.levels if model.store_of(level)[0] in stores]
    replaced = view.table(running.action, "rates", own) if running else {}
    rates = dict.fromkeys(stores, 0)
    for level in own:
        store, per_unit = model.store_of(level)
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
