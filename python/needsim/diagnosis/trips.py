"""Causes that lie on the way: trips that take the time, are in vain, or are never made."""

import numpy as np

from needsim._core import Reason
from needsim.base.wording import minutes_or_hours
from needsim.diagnosis.cause import Advice, Cause
from needsim.diagnosis.inquiry import Inquiry
from needsim.diagnosis.obstacles import barred, closed, no_seat

#: The part of a life on the way that leaves too little for the rest.
_TOO_MUCH = 0.25


def of_travel(ask: Inquiry, why: str = "") -> Cause:
    """The cause where trips take the time. By default `why` says how much."""
    shares = _shares(ask)
    mode = max(shares, key=shares.__getitem__)
    time = minutes_or_hours(24 * sum(shares.values()))
    why = why or f"the agent is on the way for {time} a day, mostly by {mode}"
    return Cause("travel", why, (ask.shorten(mode), Advice("bring the venues nearer the homes")))


def too_far(ask: Inquiry) -> Cause | None:
    """The cause, if these agents spend much of their lives on trips."""
    return of_travel(ask) if sum(_shares(ask).values()) >= _TOO_MUCH else None


def in_vain(ask: Inquiry, action: str) -> Cause | None:
    """The cause, if they are turned away more often than let in, or set out and never start."""
    run, place = ask.run, ask.run.action(action).place
    if not run.modes and place not in run.world_places:
        return None
    starts, own = run.usage(action).starts, ask.by_itself(action, None)
    is_asked = np.isin(run.rows(np.ones(starts.shape, bool)), ask.rows)
    starts_a_step = np.nansum(starts.ravel()[is_asked]) / len(ask.rows) * run.step_hours / 24
    if place in run.world_places and own.steps(Reason.NO_SEAT) > starts_a_step * own.steps():
        return no_seat(ask, action)
    if starts_a_step or not np.any(
        ask.replay.episodes(ask.rows).goal == run.action_indices[action]
    ):
        return None
    late = of_travel(ask, f"the agent sets out for {action}, but never gets to start it")
    if own.steps(Reason.CLOSED) and too_far(ask) is None:
        return closed(ask, action, "by the time that the agent gets there").otherwise(*late.advice)
    return late


def of_untaken(ask: Inquiry, mode: str) -> Cause | None:
    """Why nobody takes a travel action; None if nobody had to go anywhere."""
    run = ask.run
    hours = {each: float(np.nansum(run.usage(each).hours)) for each in run.modes}
    rival = max(hours, key=hours.__getitem__)
    if not hours[rival]:
        refused = filter(run.was_refused, run.actions)
        is_wanted = any(ask.by_itself(name, None).steps(Reason.NO_WAY) for name in refused)
        return barred(ask, mode) if is_wanted else None

    def rank(name: str) -> tuple[float, int]:
        return ask.replay.first_value(f"{name}.preference", ask.rows[0]), -run.modes.index(name)

    is_ever_available = ask.by_itself(mode, None).narrowest()[1] > 0
    if not (is_ever_available and rank(rival) > rank(mode)) and (cause := barred(ask, mode)):
        return cause
    advice = (ask.advise("raise", f"{mode}.preference"), ask.advise("narrow", f"{rival}.when"))
    return Cause("outranked", f"{rival} is taken in its place", advice)


def _shares(ask: Inquiry) -> dict[str, float]:
    """The part of these agents' time that each travel action takes."""
    tallies = (ask.by_itself(mode, None) for mode in ask.run.modes)
    return {
        each.action: each.steps(Reason.ALREADY_DOING) / max(each.steps(), 1) for each in tallies
    }
