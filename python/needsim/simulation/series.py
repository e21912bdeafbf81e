"""Weighted means over all agents, by bin of time and by group, as the core sums them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from needsim.arguments.durations import Duration, duration
from needsim.arguments.scalars import lone, whole
from needsim.simulation.people_table import grouping

if TYPE_CHECKING:
    import pandas as pd

    from needsim.simulation.setup import Setup

_Floats = NDArray[np.float64]

MINUTES_A_DAY = 24 * 60
#: The name of the weight of every mean: the weighted game hours that agents lived.
WEIGHT = "agent.hours"
#: The same for households, which weighs the means that are over them.
HOUSEHOLD_WEIGHT = "household.hours"
#: Some days of the week, or one. 0 is Monday, as is the simulation's day 0.
Weekdays = int | Iterable[int] | None


@dataclass(frozen=True, eq=False)
class Binning:
    """The arguments `bin_minutes` and `by`. The core checks that the minutes suit the step.

    Attributes
    ----------
    groups
        The labels of the groups, or None without `by`.
    codes
        Each agent's place in `groups`, or None without `by`.
    weights
        Each agent's weight, or None if they are all 1.
    """

    minutes: float
    by: str | None
    groups: pd.Index[Any] | None
    codes: NDArray[np.int64] | None
    weights: _Floats | None

    @classmethod
    def of(cls, setup: Setup, bin_minutes: Duration | None, by: str | None) -> Binning | None:
        """None without `bin_minutes`."""
        if bin_minutes is None:
            if by is not None:
                raise ValueError(
                    "`by` groups the result's series, which needs `bin_minutes`; add "
                    "bin_minutes=30 for half hours, or bin_minutes=1440 for days"
                )
            return None
        minutes = duration(bin_minutes, "bin_minutes")
        codes, groups = (None, None) if by is None else grouping(setup, by)
        return cls(minutes, by, groups, codes, setup.weights)

    def to_core(self) -> tuple[float, _Floats | None, NDArray[np.int64] | None]:
        """The last arguments of the core's `run`."""
        return self.minutes, self.weights, self.codes


@dataclass(frozen=True, eq=False)
class Binned:
    """One run's series.

    Attributes
    ----------
    names
        Agents' levels, "mood", measures, each "<action>.share", "idle.share" and WEIGHT.
    times
        Each bin's start, in game hours since the simulation's. The first may precede the run.
        `days` and `hours` say the same by the clock.
    groups
        The labels of the groups, or None for one group of everybody.
    values
        (bins, worlds, groups, names). A mean is NaN where WEIGHT is 0.
    of_households
        The measures whose weight is HOUSEHOLD_WEIGHT, which is then among `names`.
    """

    minutes: float
    by: str | None
    names: list[str]
    times: _Floats
    days: NDArray[np.int64]
    hours: _Floats
    groups: pd.Index[Any] | None
    values: _Floats
    of_households: frozenset[str]

    @classmethod
    def from_core(cls, raw: Mapping[str, Any], binning: Binning, worlds: int) -> Binned:
        """Views of what the core's `run` gave for that binning."""
        names, times, groups = list(raw["bin_names"]), raw["bin_times"], binning.groups
        shape = (len(times), worlds, 1 if groups is None else len(groups), len(names))
        values = raw["bin_values"][: np.prod(shape[:3])].reshape(shape)
        days = np.asarray(raw["bin_days"], dtype=np.int64)
        shared = frozenset(raw["of_households"] if HOUSEHOLD_WEIGHT in names else ())
        return cls(
            binning.minutes,
            binning.by,
            names,
            times,
            days,
            raw["bin_hours"],
            groups,
            values,
            shared,
        )

    def weight_of(self, name: str) -> str:
        """The name of the hours by which the means of `name` are joined."""
        return HOUSEHOLD_WEIGHT if name in self.of_households else WEIGHT

    def __getitem__(self, name: str) -> _Floats:
        """One of `names`, as (bins, worlds, groups)."""
        return self.values[..., self.names.index(name)]

    def fold(
        self,
        names: Sequence[str],
        weekdays: Weekdays = None,
        pooled: bool = False,
        days_later: Sequence[int] = (),
    ) -> _Floats:
        """The means for each time of day, in which a bin counts by its weight.

        Returns (worlds, groups, slots from midnight, `names` and then WEIGHT), with one world for
        all if `pooled`. A mean is NaN in a slot that no step began in. `days_later` has, for each
        slot, the days by which it follows the one of `weekdays` that it belongs to.
        """
        if self.minutes > MINUTES_A_DAY:
            raise ValueError(
                f"bins of {self.minutes:g} minutes are longer than a day, so they have no time of "
                "day; run with shorter ones, such as bin_minutes=30"
            )
        chosen = checked_weekdays(weekdays)
        slots = np.rint(self.hours * 60 / self.minutes).astype(np.int64)
        days = self.days - np.take(days_later, slots) if days_later else self.days
        kept = slice(None) if chosen is None else np.isin(days % 7, chosen)
        weights = list(dict.fromkeys([WEIGHT, *map(self.weight_of, names)]))
        divisors = [len(names) + weights.index(self.weight_of(name)) for name in names]
        terms = self.values[kept][..., [self.names.index(name) for name in (*names, *weights)]]
        means, weight = terms[..., : len(names)], terms[..., divisors]
        means[...] = np.where(weight > 0, means, 0) * weight
        # Bin by bin, so that a world's sums do not depend on those beside it.
        sums = np.zeros((len(slot_hours(self.minutes)), *terms.shape[1:]))
        np.add.at(sums, slots[kept], terms)
        if pooled:
            sums = sums.sum(axis=1, keepdims=True)
        with np.errstate(invalid="ignore"):
            sums[..., : len(names)] /= sums[..., divisors]
        return np.moveaxis(sums[..., : len(names) + 1], 0, 2)


def checked_weekdays(weekdays: Weekdays) -> tuple[int, ...] | None:
    """The days that a `weekdays` argument picks, ascending; None for all."""
    if weekdays is None:
        return None
    given = lone(weekdays)
    days = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not days:
        raise ValueError("weekdays is empty; give some, such as range(5), or None for every day")
    place = "each of weekdays (0 for Monday to 6 for Sunday)"
    return tuple(sorted({whole(day, place, most=6) for day in days}))


def slot_hours(minutes: float) -> _Floats:
    """The hours at which a day's slots of that many minutes begin."""
    return np.arange(round(MINUTES_A_DAY / minutes)) * minutes / 60
