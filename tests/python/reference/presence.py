"""Who is here: `here_total`, `here_mean` and `world_mean`."""

from reference.arithmetic import parsed, value_in_sum


def _are_together(agent, other, where_of):
    own, theirs = where_of(agent), where_of(other)
    if own.is_at_home:
        return theirs.is_at_home and agent.household is other.household
    return agent is other or (own.is_inside and own.inside == theirs.inside)


def _own(call, view):
    try:
        return value_in_sum(call, view)
    except ValueError:
        if view.is_covered:
            raise
        return 0.0


def value(text, agent, views, where_of):
    """One sum for one agent, with each `e` from `views`."""
    call, is_here = parsed(text), text.startswith("here")
    if is_here and not views[agent].is_covered:
        return _own(call, views[agent])
    values = [
        _own(call, views[other])
        for other in agent.household.world.agents
        if views[other].is_covered and (not is_here or _are_together(agent, other, where_of))
    ]
    agent.household.note("company at a venue", is_here and values[1:] and where_of(agent).is_inside)
    return sum(values) / (1 if call.func.id == "here_total" else max(len(values), 1))


def take(world, views, texts):
    """Over the agents where they are now."""
    for agent in world.agents if texts else ():
        taken = {text: value(text, agent, views, lambda each: each.where) for text in texts}
        agent.relocate(sums=agent.where.sums | taken)


def take_alone(newcomer):
    world, sums = newcomer.household.world, {}
    others = [agent for agent in world.agents if agent is not newcomer]
    for text in newcomer.household.model.sums:
        if others and text.startswith("world_mean"):
            sums[text] = others[0].where.sums[text]
        else:
            sums[text] = _own(parsed(text), world.views()[newcomer])
    newcomer.relocate(sums=sums)
