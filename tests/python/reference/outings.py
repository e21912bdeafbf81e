"""What a run counts in a town, from its samples by world, agent and step."""

import collections


def _by_agent(samples):
    for world, agents in enumerate(samples):
        for agent, own in enumerate(agents):
            yield world, agent, own


def ends(trip, layout):
    """The labels of a trip's origin, destination and goal in a result's tables."""
    return *(layout.zones[zone] if layout.zones else 0 for zone in trip.zones), trip.goal or "home"


def trips(model, samples, persons):
    """The weighted count and each measure, by world, origin, destination, goal and mode."""
    table = {}
    for world, agent, own in _by_agent(samples):
        counted = (sample for sample in own if sample.counts)
        for mode, trip in (each for sample in counted for each in sample.doings.trips):
            measures = {name: model.distance(name, *trip.zones) for name in model.measures}
            row = table.setdefault(
                (world, *ends(trip, model.layout), mode), {"trips": 0, **measures}
            )
            row["trips"] += persons[agent].weight
    return table


def visits(samples, steps):
    """One bin, whose samples are at the places `steps`, by name, world and venue's id."""
    counts = collections.Counter()
    for world, _, own in _by_agent(samples):
        for sample in (own[step] for step in steps if own[step].counts):
            if venue := sample.view.where.inside:
                counts["present", world, venue.id] += 1 / len(steps)
            counts.update(("entered", world, venue.id) for _, venue in sample.doings.entered)
            counts.update(
                ("turned_away", world, venue.id) for _, venue in sample.doings.turned_away
            )
    return counts
