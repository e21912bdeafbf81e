"""Reads the times of day in an observed table, and finds the equal slots that they begin."""

from __future__ import annotations

import datetime
import math
import numbers
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from needsim.base.spelling import number_in, plain_characters, shown
from needsim.base.wording import clock_time, counted

_DAY_SECONDS = 86_400
_CLOCK = re.compile(r"(\d\d?)(?::([0-5]\d)(?::([0-5]\d))?)?\s*(?:([ap])\.?m\.?)?", re.IGNORECASE)
# Hours rounded to two decimals, such as 7.33, are within so many minutes of a whole minute.
_ROUNDING_MINUTES = 0.31


@dataclass(frozen=True)
class Slots:
    """A day cut into slots of `seconds`, of which the first begins `offset` after midnight."""

    seconds: int
    offset: int

    @classmethod
    def of(cls, times: Sequence[object]) -> tuple[Slots, NDArray[np.int64]]:
        """The slots that begin at `times`, as long as the least gap, and each time's slot."""
        hours = np.array([_hour(time) for time in times])
        if 0 < hours.max() < 1 and all(isinstance(time, numbers.Real) for time in times):
            raise ValueError(
                "observed: every hour is below 1, as when a spreadsheet keeps times as parts of a "
                "day; multiply them by 24 or, if they are all before 01:00, write them as '00:30'"
            )
        starts = _seconds(hours)
        distinct, gaps = _gaps(starts)
        if not _are_equal(gaps) and _may_be_clock_times(hours):
            raise ValueError(
                "observed: the hours look like clock times with a point for the colon; write half "
                "past seven as 7.5 or '07:30', not 7.30"
            )
        width = int(gaps.min())
        if len(odd := np.flatnonzero(gaps % width)):
            first, second = (clock_time(distinct[at] / 3600) for at in (gaps.argmin(), odd[0]))
            raise ValueError(
                f"observed: the hours must begin equal slots that divide a day, but the slot at "
                f"{first} lasts {counted(width / 60, 'minute')}, and the next row after {second} "
                f"comes {counted(gaps[odd[0]] / 60, 'minute')} later"
            )
        return cls(width, int(distinct[0]) % width), starts // width

    @property
    def count(self) -> int:
        """The slots in a day."""
        return _DAY_SECONDS // self.seconds

    @property
    def hours(self) -> NDArray[np.float64]:
        """The hour at which each begins, ascending."""
        return np.arange(self.offset, _DAY_SECONDS, self.seconds).astype(np.float64) / 3600

    @property
    def bin_minutes(self) -> float:
        """The widest bins from midnight of which every slot is a whole number."""
        return math.gcd(self.seconds, self.offset) / 60

    def total(self, bins: NDArray[np.float64]) -> NDArray[np.float64]:
        """Adds (..., bins from midnight, columns) up into (..., slots, columns)."""
        before = round(self.offset / 60 / self.bin_minutes)
        grouped = np.roll(bins, -before, -2).reshape(
            *bins.shape[:-2], self.count, -1, bins.shape[-1]
        )
        totals: NDArray[np.float64] = grouped.sum(axis=-2)
        return totals


def _hour(time: object) -> float:
    """Hours after midnight. A diary's small hours may be 24 or more."""
    if isinstance(time, datetime.time | datetime.datetime):
        return time.hour + time.minute / 60 + time.second / 3600
    hour = _typed_hour(time) if isinstance(time, str) else time
    if isinstance(hour, datetime.timedelta):
        hour = hour.total_seconds() / 3600
    if not isinstance(hour, numbers.Real) or not 0 <= float(hour) < 48:
        raise ValueError(
            f"observed: {shown(time)} is not an hour of the day; give each slot's start in hours "
            "after midnight, such as 7.5, or as a time, such as '07:30'"
        )
    return float(hour)


def _typed_hour(text: str) -> float | None:
    """Of a span such as "07:00-07:30" it is the start; "7-8 pm" would not say which seven."""
    start, _, end = plain_characters(text).partition("-")
    is_span = _CLOCK.fullmatch(end.strip()) and not end.strip().lower().endswith(("m", "m."))
    clock = _CLOCK.fullmatch((start if is_span else plain_characters(text)).strip())
    if not clock:
        return number_in(text)
    hour, minute, second = (int(part or 0) for part in clock.groups()[:3])
    if clock[4]:
        hour = hour % 12 + 12 * (clock[4] in "pP")
    return hour + minute / 60 + second / 3600


def _seconds(hours: NDArray[np.float64]) -> NDArray[np.int64]:
    minutes = 60 * hours
    if np.abs(minutes - minutes.round()).max() < _ROUNDING_MINUTES:
        minutes = minutes.round()
    return (60 * minutes).round().astype(np.int64) % _DAY_SECONDS


def _gaps(starts: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The distinct starts, and the seconds from each to the next, round the clock."""
    distinct = np.unique(starts)
    return distinct, np.diff(distinct, append=distinct[0] + _DAY_SECONDS)


def _are_equal(gaps: NDArray[np.int64]) -> bool:
    """Whether they are, but for one that may be a part of the day left out."""
    return bool(np.count_nonzero(gaps != gaps.min()) <= 1)


def _may_be_clock_times(hours: NDArray[np.float64]) -> bool:
    fractions = hours % 1
    as_clock = _seconds(hours - fractions + fractions / 0.6)
    return bool(fractions.max() < 0.595) and _are_equal(_gaps(as_clock)[1])
