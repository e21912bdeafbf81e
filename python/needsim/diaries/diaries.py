"""Diaries: days of real people or of agents, as episodes."""

# A method that is only a docstring gets its body from needsim/lending.py.
# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Callable, Hashable
from datetime import timedelta
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from needsim import _core
from needsim.arguments.durations import Duration, duration
from needsim.base.spelling import shown
from needsim.base.wording import clock_time
from needsim.diaries import picking, reading
from needsim.diaries.episodes import DAY, HOUR, Episodes
from needsim.diaries.tally import STATISTICS, Tally
from needsim.errors import ModelError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_Wholes = NDArray[np.int64]


class Diaries:
    """People's days, from a table with a row for each episode. Immutable.

    A diary is one person's 24 hours, from the time at which most diaries begin. It runs through
    midnight. An episode that runs past its end goes on at the beginning of the next day's diary or
    else of its own, until the first episode there. A gap is time that was not observed. Other
    columns that are constant within each diary are its labels.

    Parameters
    ----------
    frame : pandas.DataFrame
        A row for each episode, in any order.
    person : str, default "person"
        The column that says whose diary it is.
    activity : str, default "activity"
        The column of what they did.
    start : str, default "start"
        The column of when they began: "04:00", "4:00 AM", hours, a time or a datetime.
    end : str, default "end"
        The column of when they stopped.
    day : str, optional
        The column that tells one person's diaries apart. Times with dates do that by themselves.
    weight : str, optional
        The column of the diaries' survey weights.
    weekday : str, optional
        The column of the day on which a diary begins: 0 for Monday, the day's name, or a date.
    start_hour : float, optional
        The time of day at which diaries begin, if not when most do.

    Raises
    ------
    ModelError
        For an overlap, or a cell that cannot be read. The message names the person and the row.

    Examples
    --------
    >>> import needsim as ns, pandas as pd
    >>> rows = [
    ...     ("Ana", "sleep", "00:00", "07:00"),
    ...     ("Ana", "work", "07:00", "24:00"),
    ...     ("Ben", "sleep", "00:00", "09:00"),
    ...     ("Ben", "leisure", "09:00", "24:00"),
    ... ]
    >>> diaries = ns.Diaries(pd.DataFrame(rows, columns=["person", "activity", "start", "end"]))
    >>> diaries.statistics()[["hours_per_day", "share_doing"]]
              hours_per_day  share_doing
    activity
    leisure             7.5          0.5
    sleep               8.0          1.0
    work                8.5          0.5
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        person: Hashable = "person",
        activity: Hashable = "activity",
        start: Hashable = "start",
        end: Hashable = "end",
        day: Hashable | None = None,
        weight: Hashable | None = None,
        weekday: Hashable | None = None,
        *,
        start_hour: float | None = None,
    ) -> None:
        if start_hour is not None and not (isinstance(start_hour, Real) and 0 <= start_hour < 24):
            raise ValueError(f"start_hour must be a number from 0 to 24, got {shown(start_hour)}")
        first_tick = None if start_hour is None else round(3600 * start_hour) * (HOUR // 3600)
        roles = reading.Roles(person, activity, start, end, day, weight, weekday)
        self._keep(*reading.read(frame, roles, first_tick), keys=(person, day))

    def _keep(
        self,
        episodes: Episodes,
        activities: list[str],
        first_tick: int,
        people: _Wholes,
        weights: NDArray[np.float64],
        weekdays: _Wholes | None,
        labels: pd.DataFrame | Callable[[], pd.DataFrame],
        keys: tuple[Hashable, Hashable | None],
    ) -> Self:
        """`labels` may be made when first asked for. `keys` name the person's and the day's."""
        self._episodes, self._activities, self._first_tick = episodes, activities, first_tick
        self._people, self._weights, self._weekdays = people, weights, weekdays
        self._labels, self._keys = labels, keys
        return self

    @property
    def activities(self) -> list[str]:
        """In a categorical's order, or sorted. A run's are its actions, and then "idle"."""
        return list(self._activities)

    @property
    def start_hour(self) -> float:
        """The time of day at which each diary begins."""
        return self._first_tick / HOUR

    @property
    def labels(self) -> pd.DataFrame:
        """A row for each diary."""
        if callable(self._labels):
            self._labels = self._labels()
        return self._labels.copy()

    @property
    def weights(self) -> NDArray[np.float64]:
        """Each diary's; 1 if none were given."""
        return self._weights.copy()

    @property
    def weekdays(self) -> NDArray[np.int64] | None:
        """The day on which each begins, with 0 for Monday. None if that is not known."""
        return None if self._weekdays is None else self._weekdays.copy()

    @property
    def episodes(self) -> pd.DataFrame:
        """A row for each: its `diary` and `activity`, and its `start` and `end` in hours.

        Those count from the midnight before the diary began, so 25 is 01:00 on the next day.
        """
        import pandas as pd

        own = self._episodes
        activity = pd.Categorical.from_codes(own.states, pd.Index(self._activities))
        start, end = (
            (ticks + np.int64(self._first_tick)) / HOUR for ticks in (own.starts, own.ends)
        )
        return pd.DataFrame(
            {"diary": own.diaries, "activity": activity, "start": start, "end": end}
        )

    def query(self, text: str) -> Self:
        """The diaries whose labels meet a condition.

        Parameters
        ----------
        text : str
            Such as "status == 'fulltime' and weekday < 5". It may hold comparisons, `in`, `and`,
            `or` and `not`. It is never executed.

        Returns
        -------
        Diaries

        Raises
        ------
        ModelError
            If no diary meets it.

        Examples
        --------
        >>> import needsim as ns
        >>> diaries = ns.Simulation(ns.example("time_use"), 10).run(days=7, diaries=True).diaries
        >>> len(diaries), len(diaries.query("weekday >= 5"))
        (70, 20)
        """
        if not len(chosen := np.flatnonzero(picking.holds(self.labels, text))):
            raise ModelError(f"none of the {len(self):,} diaries meets {shown(text)}")
        return self._take(chosen)

    def tempogram(self, minutes: float | timedelta | np.timedelta64 = 30) -> pd.DataFrame:
        """The weighted share of the time in each activity, by time of day.

        Parameters
        ----------
        minutes : float or timedelta, default 30
            The length of a slot, which must divide a day.

        Returns
        -------
        pandas.DataFrame
            A row for each slot, by the `hour` at which it begins, and a column for each activity.
            Each row adds to 1. A slot in which nobody was observed has no row.

        Examples
        --------
        >>> import needsim as ns, pandas as pd
        >>> day = {"activity": ["sleep", "work"], "start": [0, 6], "end": [6, 24]}
        >>> ns.Diaries(pd.DataFrame(day).assign(person="Ana")).tempogram(minutes=720)
              sleep  work
        hour
        0.0     0.5   0.5
        12.0    0.0   1.0
        """
        import pandas as pd

        (shares,) = self._tally(minutes=minutes).shares
        hours = pd.Index(np.arange(len(shares)) * (DAY // len(shares)) / HOUR, name="hour")
        return pd.DataFrame(shares, hours, self._activities).dropna()

    def statistics(self) -> pd.DataFrame:
        """Weighted figures for each activity.

        A bout merges repeats, and one that both ends and begins a diary counts once.

        Returns
        -------
        pandas.DataFrame
            A row for each activity, with its `hours_per_day`, their `sd_hours` between diaries, the
            `share_doing` it at all, `bouts_per_day` and `minutes_per_bout`.
        """
        import pandas as pd

        (figures,) = self._tally(minutes=24 * 60).statistics
        return pd.DataFrame(figures, pd.Index(self._activities, name="activity"), list(STATISTICS))

    def transitions(self) -> pd.DataFrame:
        """How often people changed from one activity to another, within a diary.

        Each change counts by its diary's weight, with the weights scaled to a mean of 1.

        Returns
        -------
        pandas.DataFrame
            The changes from the row's activity to the column's.
        """
        import pandas as pd

        own, names = self._episodes, self._activities
        diaries, before, after = own.diaries, own.states[:-1].astype(np.int64), own.states[1:]
        changes = (np.diff(diaries) == 0) & (own.ends[:-1] == own.starts[1:]) & (before != after)
        weights = (self._weights / self._weights.mean())[diaries[1:]]
        counts = np.bincount(before * len(names) + after, changes * weights, len(names) ** 2)
        return pd.DataFrame(
            counts.reshape(len(names), -1), pd.Index(names, name="from"), pd.Index(names, name="to")
        )

    def plot(self) -> Figure:
        """Draws the tempogram above some single days.

        Returns
        -------
        matplotlib.figure.Figure
        """

    def _take(self, chosen: _Wholes) -> Self:
        return object.__new__(type(self))._keep(
            self._episodes.take(chosen),
            self._activities,
            self._first_tick,
            self._people[chosen],
            self._weights[chosen],
            None if self._weekdays is None else self._weekdays[chosen],
            self.labels.iloc[chosen].reset_index(drop=True).rename_axis("diary"),
            self._keys,
        )

    def _tally(
        self,
        groups: NDArray[np.integer[Any]] | None = None,
        count: int = 1,
        minutes: Duration = 30,
        weights: NDArray[np.float64] | None = None,
    ) -> Tally:
        """By each diary's place among `count` groups, or -1. `weights` replace their own."""
        length = duration(minutes, "minutes")
        slot = round(length * HOUR / 60)
        if not 1 / 60 <= length <= 24 * 60 or DAY % slot:
            raise ValueError(f"minutes must divide a day, as 10, 15 and 60 do, got {length:g}")
        sums = _core.tally(
            *self._episodes,
            self._weights if weights is None else weights,
            np.zeros(len(self), np.int64) if groups is None else groups,
            (count, len(self._activities), self._first_tick, slot),
        )
        return Tally(sums.T, self._activities)

    def __len__(self) -> int:
        return len(self._people)

    def __repr__(self) -> str:
        return (
            f"<Diaries: {len(self):,} from {clock_time(self.start_hour)}, with "
            f"{len(self._episodes.states):,} episodes of {len(self._activities)} activities>"
        )
