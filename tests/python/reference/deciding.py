"""Decide: options, plans that are found by trying everything, and turns."""

import functools
import math
from typing import NamedTuple

from reference.arithmetic import SLACK, NearTie, compare, ranked


class Option(NamedTuple):
    drive: str | None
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
    mood_gain = functools.cache(view.mood_gain)
    by_mood = model.fields["decider.scoring"] == "mood"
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
            score = mood_gain(action) if by_mood else view.utility(drive)
            score *= view.field(f"{action}.preference")
            if drive == view.agent.last_served:
                score *= view.field(f"{drive}.continue_modifier")
            if critical or compare(score, view.field("decider.threshold")) > 0:
                options.append(Option(drive, action, critical, score, relief))
    forced = [
        Option(None, action, True, math.inf, 0)
        for action in model.actions
        if view.field(f"{action}.forced") and is_open(action)
    ]
    return forced + _rank(view, options)


def _rank(view, options):
    """They come listed by drive and then by action, and the sort is stable."""
    temperature = view.field("decider.temperature")

    def precedence(option):
        score = option.score
        if temperature:
            score += temperature * view.agent.drawer.gumbel(f"{option.action}.gumbel", view.step)
        return -option.critical, -score, -view.field(f"{option.drive}.priority"), -option.relief

    return ranked(options, precedence)


def first_shortfall(view, stocks, action):
    """The first level that cannot pay the action's cost, given what is left of the stocks."""
    for level, cost in view.costs(action).items():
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


def decide(household, views):
    turns = [(view, considered_options(view)) for view in views if view.alive]

    def precedence(turn):
        view, (top, *_) = turn
        return -top.critical, -top.score, view.agent.last_paid

    gains = []
    for view, options in ranked([turn for turn in turns if turn[1]], precedence):
        gains += _take_turn(household, view, options)
    household.apply_to_stocks(gains)
    for agent in household.agents:
        agent.doing = agent.running.action if agent.running else "idle"


def _take_turn(household, view, options):
    """Returns the changes to stocks other than costs."""
    agent, note = view.agent, household.note
    for option in options:
        chain = best_chain(view, household.stocks, option.action)
        if chain is None:
            agent.doings.refused.add(option.action)
            note("refusal")
            note("forced and refused", option.drive is None)
            note("lost turn", not first_shortfall(view, {}, option.action))
        elif agent.running and agent.running.action == chain[-1]:
            note("supplier kept" if len(chain) > 1 else "forced to what it was doing")
            return []
        else:
            _note_start(note, view, options, option, chain)
            return household.start(view, chain[-1], option.drive, option.critical)
    return []


def _note_start(note, view, options, chosen, chain):
    note(("start", "plan", "long plan")[min(len(chain), 3) - 1])
    note("interruption", view.agent.running)
    if chosen.drive is None:
        note("forced start" if len(chain) == 1 else "forced plan")
        note("forced interruption", view.agent.running)
        return
    later = options[options.index(chosen) :]
    note(
        "lower score by temperature",
        any(o.critical == chosen.critical and o.score > chosen.score for o in later),
    )
    if view.model.fields["decider.scoring"] == "mood":
        note("start by mood")
        moved = [drive for drive in view.model.equations if view.relief(chosen.action, drive)]
        note("start by mood with a Python equation", moved)


def can_obey(view, stocks, action):
    running = view.agent.running
    return (
        view.alive
        and not (running and running.action == action)
        and view.field(f"{action}.when")
        and not first_shortfall(view, stocks, action)
    )


def order(household, views, action):
    gains = []
    for view in views:
        if can_obey(view, household.stocks, action):
            household.hold_newcomer(view.agent)
            gains += household.start(view, action, None, False)
    household.apply_to_stocks(gains)
