"""Sorts observed diaries and simulated ones alike, by group and by day of the week."""

from __future__ import annotations

import dataclasses
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from needsim.base.spelling import fold, shown, suggestion
from needsim.base.wording import counted
from needsim.diaries import Diaries, Tally
from needsim.errors import ModelError, warn
from needsim.experiments.diary_days import SLOT_MINUTES, DiaryDays
from needsim.experiments.experiment import Experiment
from needsim.experiments.points import Floats, Indices
from needsim.fitting.observed import group_codes
from needsim.model import Model
from needsim.simulation.people_table import grouping

if TYPE_CHECKING:
    import pandas as pd

_WEEK, SATURDAY = range(7), 5
#: So many diaries make a stratum. With fewer, their spread is too small on average.
_ENOUGH = 10
_READS_THE_DAY = re.compile(r"\b(?:weekday|day|time)\b")


@dataclass(frozen=True, eq=False)
class Strata:
    """A stratum is a group on a kind of day, and has the place `group * kinds + kind`.

    Attributes
    ----------
    experiment
        Tallies its diaries by stratum. They begin when the observed ones do.
    groups
        The agents', or None without `by`.
    weekdays
        One of each kind of day; None if the run stands for days that it lacks.
    places
        Each observed diary's stratum, or -1.
    states
        Each observed activity's place among the model's actions and "idle".
    """

    diaries: Diaries
    experiment: Experiment
    groups: pd.Index | None
    weekdays: tuple[int, ...] | None
    places: Indices
    states: Indices

    @classmethod
    def of(
        cls,
        diaries: Diaries,
        experiment: Experiment,
        by: str | None,
        weekdays: tuple[int, ...] | None,
    ) -> Strata:
        """Checks the diaries against the model, the agents and the run."""
        states = _states(diaries.activities, [*experiment.model.action_names, "idle"])
        asked = set(_WEEK if weekdays is None else weekdays)
        own, counts = diaries.weekdays, diaries.weights > 0
        if own is not None:
            counts &= np.isin(own, list(asked))
        if not counts.any():
            raise ValueError(f"observed has no diary on the weekdays {sorted(asked)}")
        seen = set() if own is None else set(own[counts].tolist())
        experiment, lived = _beginning_at(experiment, diaries.start_hour, seen)
        if not lived & asked:
            raise ValueError(
                f"the {counted(experiment.days, 'day')} measured, on the weekdays {sorted(lived)}, "
                f"never reach the weekdays {sorted(asked)} (day 0 is a Monday); raise days"
            )
        _warn_of_a_short_week(experiment.model, seen, lived)

        places = np.full(len(diaries), -1)
        groups = None if by is None else grouping(experiment.setup(), by)[1]
        places[counts] = 0
        if by is not None and groups is not None:
            places[counts] = group_codes(_labels(diaries, by)[counts].tolist(), groups, by)
        matched, kinds = None, tuple(0 if day in (seen & lived or asked) else -1 for day in _WEEK)
        if own is not None and seen <= lived:
            matched, kinds = _kinds_of_day(own[counts], places[counts])
            places[counts] = len(matched) * places[counts] + np.array(kinds)[own[counts]]
        experiment = dataclasses.replace(experiment, day=DiaryDays(by, kinds))
        return cls(diaries, experiment, groups, matched, places, states)

    @property
    def shape(self) -> tuple[int, int]:
        """(groups, kinds of day)."""
        return 1 if self.groups is None else len(self.groups), len(self.weekdays or [0])

    def observed(self, weights: Floats | None = None) -> Floats:
        """The diaries' sums, as (strata, sums). `weights` replace their own."""
        return self.diaries._tally(self.places, math.prod(self.shape), SLOT_MINUTES, weights).sums

    def observed_figures(self, sums: Floats) -> Floats:
        """From (..., sums) to (..., observed activities, the slots' shares and then STATISTICS)."""
        return _figures(Tally(sums, self.diaries.activities))

    def simulated_figures(self, sums: Floats) -> Floats:
        """The same, from the sums of a run."""
        names = [*self.experiment.model.action_names, "idle"]
        return _figures(Tally(sums, names))[..., self.states, :]


def _figures(tally: Tally) -> Floats:
    return np.concatenate([tally.shares.swapaxes(-1, -2), tally.statistics], axis=-1)


def _kinds_of_day(days: Indices, groups: Indices) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """A weekday for each kind, and each weekday's kind: as many as have enough diaries."""
    for stands_for in np.array([_WEEK, [0] * SATURDAY + [SATURDAY] * 2, [0] * 7]):
        if np.unique(7 * groups + stands_for[days], return_counts=True)[1].min() >= _ENOUGH:
            break
    matched = np.unique(stands_for[days])
    kinds = np.where(np.isin(_WEEK, days), matched.searchsorted(stands_for), -1)
    return tuple(matched.tolist()), tuple(kinds.tolist())


def _warn_of_a_short_week(model: Model, seen: set[int], lived: set[int]) -> None:
    missed = {day >= SATURDAY for day in seen} - {day >= SATURDAY for day in lived}
    if missed and _READS_THE_DAY.search(str(model._described())):
        warn(
            "the diaries have weekdays and weekends, and the model may tell them apart, but the "
            "run has only one kind; give days=7, or pick one kind with weekdays="
        )


def _states(activities: list[str], names: list[str]) -> Indices:
    found: dict[str, str] = {}
    for activity in activities:
        alike = [activity] if activity in names else [n for n in names if fold(n) == fold(activity)]
        if len(alike) != 1:
            raise ModelError(
                f"observed: the activity {shown(activity)} is no action of the model (rename it, "
                f"or call it 'idle'){suggestion(activity, names)}"
            )
        if alike[0] in found:
            raise ValueError(
                f"observed: the activities {shown(found[alike[0]])} and {shown(activity)} are both "
                f"the model's {alike[0]}; spell them alike"
            )
        found[alike[0]] = activity
    return np.array([names.index(name) for name in found])


def _beginning_at(
    experiment: Experiment, hour: float, seen: set[int]
) -> tuple[Experiment, set[int]]:
    """With a warm-up that ends at that hour and leads to a day `seen`, and the weekdays lived."""
    days, model = math.floor(experiment.days + 1e-9), experiment.model
    if not days:
        raise ValueError(f"days must be 1 or more to give diaries, got {experiment.days:g}")
    hours = 24 * experiment.warmup_days
    hours += (hour - model.start_hour - hours + 1e-6) % 24
    hours = math.floor(hours * 60 / model.step_minutes) * model.step_minutes / 60
    first = math.floor((model.start_hour + hours) / 24 + 1e-9)
    later = max(min(((day - first) % 7 for day in seen), default=0) - days + 1, 0)
    lived = {(first + later + day) % 7 for day in range(min(days, 7))}
    return dataclasses.replace(experiment, warmup_days=hours / 24 + later), lived


def _labels(diaries: Diaries, by: str) -> pd.Series:
    labels = diaries.labels
    names: Iterable[str] = map(str, labels.columns)
    if by not in labels.columns:
        raise ValueError(
            f"by: the diaries have no label {shown(by)}, which is a column that is constant within "
            f"each diary{suggestion(by, names)}"
        )
    return labels[by]
