"""Options, and plans that are found by trying everything."""

import functools
import itertools
import math
from typing import NamedTuple

from reference.arithmetic import SLACK, NearTie, compare, ranked
from reference.town import of_venue


class Option(NamedTuple):
    drive: str | None
    action: str
    critical: bool
    score: float
    relief: float


def is_available(view, action):
    rested = view.minute - view.ended.get(action, -math.inf)
    return (
        bool(view.field(f"{action}.when"))
        and not view.until_holds(action)
        and compare(view.field(f"{action}.preference"), 0) > 0
        and compare(rested, view.field(f"{action}.cooldown_minutes")) >= 0
        and _is_open_somewhere(view, view.model.place_of(action))
    )


def _is_open_somewhere(view, place):
    if place not in view.model.venues:
        return True
    is_open = any(of_venue(view, venue, "open") for venue in view.model.venues[place])
    view.agent.household.note("every venue closed", not is_open)
    return is_open


def is_critical(view, drive):
    if not view.has(f"{drive}.critical"):
        return False
    side = compare(view[drive], view.field(f"{drive}.critical"))
    return side <= 0 if drive in view.model.needs else side >= 0


def all_options(view):
    """Whatever the threshold and the running action: the forced, then by drive and action."""
    model = view.model
    actions = [a for a in model.actions if a not in model.modes and is_available(view, a)]
    options = [Option(None, a, True, math.inf, 0) for a in actions if view.field(f"{a}.forced")]
    mood_gain = functools.cache(view.mood_gain)
    by_mood = model.fields["decider.scoring"] == "mood"
    for drive, action in itertools.product(model.drives, actions):
        relief = view.relief(action, drive)
        if compare(relief, 0) > 0:
            score = mood_gain(action) if by_mood else view.utility(drive)
            score *= view.field(f"{action}.preference")
            if drive == view.agent.last_served:
                score *= view.field(f"{drive}.continue_modifier")
            options.append(Option(drive, action, is_critical(view, drive), score, relief))
    return options


def considered_options(view):
    """The options that the agent considers, best first."""
    running = view.running
    if view.where.trip:
        return []
    if running and (running.for_emergency or not view.field(f"{running.action}.interruptible")):
        return []

    def is_pressing(drive):
        """Whether it may interrupt."""
        return (
            is_critical(view, drive)
            and drive != running.drive
            and compare(view.relief(running.action, drive), 0) <= 0
        )

    def is_considered(option):
        if running:
            return option.drive is None or is_pressing(option.drive)
        return option.critical or compare(option.score, view.field("decider.threshold")) > 0

    if running and not (
        any(map(is_pressing, view.model.drives))
        or any(view.field(f"{action}.forced") for action in view.model.actions)
    ):
        return []
    return rank(view, filter(is_considered, all_options(view)), view.field("decider.temperature"))


def rank(view, options, temperature=0):
    """Best first. They come as `all_options` lists them, and the sort is stable.

    The agent's goal, if any, is added.
    """

    def precedence(option):
        score = option.score
        if temperature:
            score += temperature * view.agent.drawer.gumbel(f"{option.action}.gumbel", view.step)
        priority = view.field(f"{option.drive}.priority") if option.drive else 0
        return -option.critical, -score, -priority, -option.relief

    options = ranked(options, precedence)
    if view.goal:
        ahead = sum(not each.drive or each.critical > view.goal.critical for each in options)
        options.insert(ahead, view.goal)
    return options


def first_shortfall(view, left, action):
    """The first level that cannot pay the action's cost. `left` has any that have changed."""
    for level, cost in view.costs(action).items():
        there = left[level] if level in left else view[level]
        if compare(there - cost, view.limits(level)[0] - SLACK) < 0:
            return level
    return None


def best_chain(view, left, goal, has_seat, is_closed):
    """The actions from `goal` back to one that can start now, or None.

    With it come the suppliers that the search looked at, and whose venues are closed.
    """
    actions, closed = [a for a in view.model.actions if a not in view.model.modes], []
    running = view.agent.running and view.agent.running.action

    def completions(chain):
        short = None if chain[-1] == running else first_shortfall(view, left, chain[-1])
        if short is None:
            yield chain
        elif len(chain) < view.field("decider.plan_depth"):
            for action in actions:
                usable = action not in chain and (action == running or is_available(view, action))
                usable = usable and view.model.participants(action) == 1 and has_seat(action)
                if usable and compare(view.gain(action, short), 0) > 0:
                    if is_closed(action):
                        closed.append((len(chain), action))
                    else:
                        yield from completions([*chain, action])

    def hours(chain):
        return [view.hours(action) for action in chain[1:]]

    if not has_seat(goal):
        return None, []
    chains = ranked(completions([goal]), lambda c: (len(c), sum(hours(c)), *map(actions.index, c)))
    if not chains:
        return None, [action for _, action in closed]
    best = hours(chains[0])
    for rival in map(hours, chains[1:]):
        # Such sums are equal or not according to the order in which they are added.
        inexact = any(t * 64 % 1 for t in best + rival)
        if inexact and len(rival) == len(best) and rival != best and sum(rival) == sum(best):
            raise NearTie(f"{best} against {rival}")
    return chains[0], [action for length, action in closed if length < len(chains[0])]
