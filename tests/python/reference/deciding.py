"""Options and plans, found by trying everything."""

import functools
import math
from typing import NamedTuple

from reference.arithmetic import SLACK, NearTie, compare, ranked


class Option(NamedTuple):
    drive: str
    action: str
    critical: bool
    score: float
    relief: float


def is_available(view, action):
    rested = view.minute - view.agent.ended.get(action, -math.inf)
    return (
        bool(view.field(f"{action}.when"))
        and not view.until_holds(action)
        and compare(view.field(f"{action}.preference"), 0) > 0
        and compare(rested, view.field(f"{action}.cooldown_minutes")) >= 0
    )


def is_critical(view, drive):
    if not view.has(f"{drive}.critical"):
        return False
    side = compare(view[drive], view.field(f"{drive}.critical"))
    return side <= 0 if drive in view.model.needs else side >= 0


def considered_options(view):
    """The options that the agent considers, best first."""
    model, running = view.model, view.agent.running
    if running and (running.for_emergency or not view.field(f"{running.action}.interruptible")):
        return []
    options = []
    is_open = functools.cache(functools.partial(is_available, view))
    for drive in model.drives:
        critical = is_critical(view, drive)
        if running and (
            not critical
            or drive == running.drive
            or compare(view.relief(running.action, drive), 0) > 0
        ):
            continue
        for action in model.actions:
            if not is_open(action):
                continue
            relief = view.relief(action, drive)
            if compare(relief, 0) <= 0:
                continue
            score = view.utility(drive) * view.field(f"{action}.preference")
            if drive == view.agent.last_served:
                score *= view.field(f"{drive}.continue_modifier")
            if critical or compare(score, view.field("decider.threshold")) > 0:
                options.append(Option(drive, action, critical, score, relief))
    # They were listed by drive and then by action, and the sort is stable.
    return ranked(
        options, lambda o: (-o.critical, -o.score, -view.field(f"{o.drive}.priority"), -o.relief)
    )


def costs(view, action):
    payable_from = view.model.attributes + view.model.stocks
    table = view.table(action, "on_start")
    return {name: -n for name, n in table.items() if name in payable_from and compare(n, 0) < 0}


def first_shortfall(view, stocks, action):
    """The first level that cannot pay the action's cost, given what is left of the stocks."""
    for level, cost in costs(view, action).items():
        there = stocks[level] if level in stocks else view[level]
        if compare(there - cost, view.limits(level)[0] - SLACK) < 0:
            return level
    return None


def best_chain(view, stocks, goal):
    """The actions from `goal` back to one that can start now, or None."""
    actions = view.model.actions
    running = view.agent.running and view.agent.running.action

    def completions(chain):
        short = None if chain[-1] == running else first_shortfall(view, stocks, chain[-1])
        if short is None:
            yield chain
        elif len(chain) < view.field("decider.plan_depth"):
            for action in actions:
                usable = action not in chain and (action == running or is_available(view, action))
                if usable and compare(view.gain(action, short), 0) > 0:
                    yield from completions([*chain, action])

    def hours(chain):
        return [view.hours(action) for action in chain[1:]]

    chains = ranked(completions([goal]), lambda c: (len(c), sum(hours(c)), *map(actions.index, c)))
    if not chains:
        return None
    best = hours(chains[0])
    for rival in map(hours, chains[1:]):
        # Such sums are equal or not according to the order in which they are added.
        inexact = any(t * 64 % 1 for t in best + rival)
        if inexact and len(rival) == len(best) and rival != best and sum(rival) == sum(best):
            raise NearTie(f"{best} against {rival}")
    return chains[0]
