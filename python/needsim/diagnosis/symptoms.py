"""What shows that a run went wrong. The manual's page on diagnosis states the limits."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from needsim._core import Outcome
from needsim.base.wording import counted, duration, minutes_or_hours, number
from needsim.diagnosis.evidence import AT_WORST, Evidence, Floats
from needsim.model import Action

#: For the rounding in the diagnosis's own sums of hours and starts.
ROUNDING = 1e-9

_DITHERING_STARTS_A_DAY = 12
# An action with `minutes` is meant to be brief, so it takes more.
_TIMED_DITHERING_STARTS_A_DAY = 24
_DITHERING_HOURS = 0.25
_DITHERING_STEPS = 2
_FEWEST_DITHERING_STARTS = 6

# A part of a drive's range, from its worst.
_MEAN_NEAR_WORST = 0.15
_STUCK_SHARE = 0.25
_SHORTEST_STUCK_HOURS = 6
_ENDLESS_HOURS = 24
_FEWEST_ENDLESS_STEPS = 6


class Symptom(NamedTuple):
    """The evidence in words, and for all agents or the recorded ones, who has it and how badly."""

    evidence: str
    affected: NDArray[np.bool_]
    severity: Floats


def _among(run: Evidence, affected: NDArray[np.bool_], severity: Floats | None = None) -> str:
    """Says whom a finding is about, unless that is everybody."""
    everybody = affected.size == run.setup.everybody
    lived = affected | (run.days_like(affected) > 0)
    if everybody and affected[lived].all():
        return ""
    among = counted(int(lived.sum()), "agent" if everybody else "recorded agent")
    words = f", for {affected.sum():,} of {among}"
    if everybody and run.setup.weights is not None:
        words += f" ({number(100 * run.mean(affected, lived))}% by weight)"
    if severity is not None and run.setup.ids is not None:
        words += f", such as {run.setup.who(run.example(affected, severity) % run.setup.agents)}"
    return words


def dithers(run: Evidence, action: Action) -> Symptom | None:
    """The action starts often, and is over at once."""
    if action.travel:  # A trip is as brief as the way is short.
        return None
    hours, starts, days = run.usage(action.name)
    often, brief = _TIMED_DITHERING_STARTS_A_DAY, _DITHERING_HOURS
    if action.minutes is None:
        often, brief = _DITHERING_STARTS_A_DAY, max(brief, _DITHERING_STEPS * run.step_hours)
    affected = (starts >= often) & (hours <= brief * starts + ROUNDING)
    affected &= starts * days >= _FEWEST_DITHERING_STARTS - ROUNDING
    if not affected.any():
        return None
    times = run.mean(starts, affected)
    evidence = (
        f"{action.name} starts {times:.0f} times a day and lasts "
        f"{duration(run.mean(hours, affected) / times)}{_among(run, affected, starts)}"
    )
    return Symptom(evidence, affected, starts)


def never_finishes(run: Evidence, action: Action) -> Symptom | None:
    """The action has no `minutes`, and does not reach its `until`."""
    if action.minutes is not None:
        return None
    hours, starts, days = run.usage(action.name)
    episodes = run.episodes(action.name)
    lengths = episodes.end - episodes.start
    longest = np.nan_to_num(hours * days / (starts * days + 1))  # One may have begun before.
    rows = run.rows(np.ones(hours.shape, bool))
    np.maximum.at(longest, np.unravel_index(rows.searchsorted(episodes.row), hours.shape), lengths)
    affected = longest >= max(_ENDLESS_HOURS, _FEWEST_ENDLESS_STEPS * run.step_hours)
    if affected.any():
        evidence = f"goes on for {duration(longest.max())} or more without finishing"
        return Symptom(f"{action.name} {evidence}", affected, longest)
    recorded_hours = lengths.sum() / max(np.count_nonzero(run.days_of_recorded), 1)
    if recorded_hours >= _ENDLESS_HOURS and not np.any(episodes.outcome == Outcome.FINISHED):
        taken = run.mean(hours, ~np.isnan(hours))
        evidence = f"takes {minutes_or_hours(taken)} a day, and ends only when interrupted"
        affected = np.isin(rows, episodes.row).reshape(hours.shape)
        return Symptom(f"{action.name} {evidence}", affected, hours)
    return None


def at_worst(run: Evidence, drive: str) -> Symptom | None:
    """The drive stays at its worst."""
    best, worst = run.ends(drive)
    span = abs(best - worst)
    if run.has_record:
        levels = np.ascontiguousarray(np.moveaxis(run.data.series[drive], 0, -1))
        pinned = np.abs(levels - worst) <= AT_WORST * span
        alive = ~np.isnan(levels)
        alive[..., 1:] &= alive[..., :-1]  # A sample stands for the time since the one before.
        hours, lived = map(run.hours_in_which, (pinned & alive, alive))
        share = hours / np.where(lived > 0, lived, np.nan)
        stuck = (share >= _STUCK_SHARE) & (hours >= _SHORTEST_STUCK_HOURS - ROUNDING)
        if (in_doubt := ~stuck & (hours >= _ENDLESS_HOURS - ROUNDING)).any():
            stuck[in_doubt] = run.longest_stretch(pinned[in_doubt]) >= _ENDLESS_HOURS
        if stuck.any():
            return _pinned(run, drive, stuck, share)
    means = run.data.metric(f"{drive}.mean")
    if means is not None and (days := run.days_of_everyone) is not None:
        distance = np.abs(means - worst)
        stuck = (distance <= _MEAN_NEAR_WORST * span) & (days * 24 >= _SHORTEST_STUCK_HOURS)
        if stuck.any():
            evidence = f"averages {number(run.mean(means, stuck))}, where {worst:g} is its worst"
            return Symptom(f"{drive} {evidence}{_among(run, stuck, -distance)}", stuck, -distance)
        if _may_be_stuck_unrecorded(run, drive, distance / span):
            share = run.share_at_worst(drive)
            stuck = (share >= _STUCK_SHARE) & (
                share * days * 24 >= _SHORTEST_STUCK_HOURS - ROUNDING
            )
            if stuck.any():
                return _pinned(run, drive, stuck, share)
    return None


def _pinned(run: Evidence, drive: str, stuck: NDArray[np.bool_], share: Floats) -> Symptom:
    evidence = (
        f"is at its worst ({run.ends(drive)[1]:g}) for {run.mean(share, stuck):.0%} of the time"
    )
    return Symptom(f"{drive} {evidence}{_among(run, stuck, share)}", stuck, share)


def _may_be_stuck_unrecorded(run: Evidence, drive: str, satisfaction: Floats) -> bool:
    """Whether the metrics leave that open for anybody, given each agent's mean satisfaction."""
    best, worst = run.ends(drive)
    suspects = satisfaction <= 1 - _STUCK_SHARE * (1 - AT_WORST)
    nearest = run.data.metric(f"{drive}.{'min' if worst < best else 'max'}")
    if nearest is not None:
        suspects &= np.abs(nearest - worst) <= AT_WORST * abs(best - worst)
    suspects[np.ix_(run.data.worlds, run.data.agents)] = False
    return bool(suspects.any())


def never_starts(run: Evidence, action: str) -> str | None:
    """The evidence that no agent does the action."""
    if run.days < 1 - ROUNDING:  # Part of a day need not call for every action.
        return None
    hours, starts, days = run.usage(action)
    if np.any((hours > 0) | (starts > 0)) or days.max() < 1 - run.step_hours / 24 - ROUNDING:
        return None
    return f"{action} never starts in {duration(run.days * 24)}{_among(run, hours == 0)}"
