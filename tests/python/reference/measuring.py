"""Measure: one sample a step for each agent, and the metrics and series that are made of them."""

import ast
import collections
import math
from dataclasses import replace
from typing import NamedTuple

from reference.arithmetic import FUNCTIONS, parsed
from reference.state import Doings, Episode
from reference.view import View


class Sample(NamedTuple):
    """One agent at a step's end. `running` is its episode so far."""

    view: View
    counts: bool
    doings: Doings
    running: Episode | None


def measure(views):
    """Each agent's sample, by agent. An episode that a closing has ended since is in it."""
    samples = {}
    for agent, view in views.items():
        samples[agent] = Sample(view, agent.step_counts, agent.doings, so_far(agent))
        agent.doings, agent.step_counts = Doings(), agent.alive
    return samples


def so_far(agent):
    """The running episode, if any, as it stands."""
    now, venue = agent.household.clock.now, agent.where.inside
    return agent.running and replace(agent.running, end=now, venue=venue)


def episodes(samples, at_first):
    """One agent's, from its samples. Without any, it has only what was running `at_first`."""
    closed = [episode for sample in samples for episode in sample.doings.closed]
    running = samples[-1].running if samples else at_first
    return [*closed, running] if running else closed


def firings(samples):
    """One agent's (event, minute) pairs."""
    return [firing for sample in samples for firing in sample.doings.fired]


def _ratio(total, count):
    return total / count if count else math.nan


def metrics(samples, measures):
    """Every metric of one agent. `measures` gives each measure's expression."""
    model = samples[0].view.model
    counted = [sample for sample in samples if sample.counts]
    table = {}
    for name in (*model.levels, "mood", "alive", *measures):
        covered = samples if name in (*model.stocks, "alive") else counted
        values = [sample.view.measure(measures.get(name, name)) for sample in covered] or [math.nan]
        table[f"{name}.mean"] = sum(values) / len(values)
        table[f"{name}.min"], table[f"{name}.max"] = min(values), max(values)
        table[f"{name}.last"] = values[-1]
        if name in measures:
            times = [s.view.minute / 60 for s in counted if s.view.measure(measures[name])]
            table[f"{name}.ever"] = float(bool(times)) if counted else math.nan
            table[f"{name}.first"] = min(times, default=math.inf) if counted else math.nan
    hours = model.step_minutes / 60

    def per_day(amounts):
        return _ratio(24 * sum(amounts), hours * len(counted))

    for action in (*model.actions, "idle"):
        table[f"{action}.hours_per_day"] = per_day(hours for s in counted if s.view.doing == action)
    for action in model.actions:
        table[f"{action}.starts_per_day"] = per_day(s.doings.starts.count(action) for s in counted)
        refusals = (hours for sample in counted if action in sample.doings.refused)
        table[f"{action}.refused_hours_per_day"] = per_day(refusals)
    for event in model.events:
        table[f"{event}.times_per_day"] = per_day(name == event for name, _ in firings(counted))
    return table


def bins(model, steps, bin_minutes):
    """The places in `steps`, which are step numbers, by their bin's minutes from day 0."""
    places = collections.defaultdict(list)
    for at, step in enumerate(steps):
        begun = model.start_hour * 60 + step * model.step_minutes
        places[begun // bin_minutes * bin_minutes].append(at)
    return places


def _weighted_mean(pairs, text):
    return _ratio(sum(w * view.measure(text) for w, view in pairs), sum(w for w, _ in pairs))


def _by_household(counted):
    """For each household and step, its members' mean weight and one member's view."""
    members = collections.defaultdict(list)
    for weight, view in counted:
        members[view.agent.household, view.step].append((weight, view))
    return [(sum(w for w, _ in own) / len(own), own[0][1]) for own in members.values()]


def is_of_household(model, text):
    """Whether an expression reads only what is equal across a household."""

    def is_shared(node):
        match node:
            case ast.Call(ast.Name("count" | "total" | "mean" | "world_mean")):
                return True
            case ast.Call(ast.Name("active"), [ast.Name(event)]):
                return event in model.shared_events
            case ast.Call(ast.Name(function), arguments):
                return function in FUNCTIONS and all(map(is_shared, arguments))
            case ast.Name(name) if isinstance(model.fields.get(name), str):
                return is_of_household(model, model.fields[name])
            case ast.Name(name):
                return name in (*model.stocks, "pi", "time", "hour", "day", "weekday")
        return all(map(is_shared, ast.iter_child_nodes(node)))

    return is_shared(parsed(text))


def series(model, weighted, measures, households):
    """One bin of one group, from its (weight, sample) pairs."""
    counted = [(weight, sample.view) for weight, sample in weighted if sample.counts]
    total = sum(weight for weight, _ in counted)
    table = {"agent.hours": total * model.step_minutes / 60}
    for name in (*model.drives, *model.attributes, "mood", *measures):
        text = measures.get(name, name)
        table[name] = _weighted_mean(counted, text)
        if name in measures and households > 1 and is_of_household(model, text):
            homes = _by_household(counted)
            table[name] = _weighted_mean(homes, text)
            table["household.hours"] = sum(weight for weight, _ in homes) * model.step_minutes / 60
            weighted[0][1].view.agent.household.note("series over households")
    for action in (*model.actions, "idle"):
        table[f"{action}.share"] = _ratio(sum(w for w, v in counted if v.doing == action), total)
    living = sum(weight for weight, sample in weighted if sample.view.alive)
    return table | {"alive": _ratio(living, sum(weight for weight, _ in weighted))}
