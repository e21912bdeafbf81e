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

from needsim.base.clock_text import CLOCK, clock_hour
from needsim.base.spelling import number_in, plain_characters, shown
from needsim.base.wording import clock_time, counted

_DAY_SECONDS = 86_400
_SPAN = re.compile(r"(?:from\s+)?(.+?)(?:-|\bto\b)(.+)", re.IGNORECASE)
#: As pandas writes a timedelta or a timestamp to a file.
_DATED = re.compile(r"(?:(\d) days? |\d{4}-\d\d-\d\d[ T])(\d\d:\d\d:\d\d)")
# Hours rounded to two decimals, such as 7.33, are within so many minutes of a whole minute.
_ROUNDING_MINUTES = 0.31
#: Rows that leave out more than this at midnight are merely in another order.
_LONGEST_GAP_HOURS = 3


@dataclass(frozen=True)
class Slots:
    """A day cut into slots of `seconds`, of which the first begins `offset` after midnight.

    Attributes
    ----------
    overnight
        The slots that begin on the day after the diary's own, as hour 25 does.
    """

    seconds: int
    offset: int
    overnight: tuple[int, ...]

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
        if _may_be_clock_times(hours, gaps):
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
        _check_spans(times, width)
        slots = starts // width
        overnight = _overnight(hours, slots, _DAY_SECONDS // width)
        return cls(width, int(distinct[0]) % width, overnight), slots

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

    def days_later(self, hours: NDArray[np.float64]) -> tuple[int, ...]:
        """For each of those times of day, the midnights since the diary's own day."""
        seconds = np.rint(3600 * hours).astype(np.int64) - self.offset
        is_overnight = np.isin(seconds // self.seconds % self.count, self.overnight)
        return tuple((is_overnight.astype(int) + (seconds < 0)).tolist())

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
    """A number, a time by the clock, or the start of a span."""
    if dated := _DATED.fullmatch(text.strip()):
        return 24 * int(dated[1] or 0) + _hour(dated[2])
    if span := _span(text):
        return clock_hour(span[0])
    clock = CLOCK.fullmatch(plain_characters(text).strip())
    return clock_hour(clock) if clock else number_in(text)


def _span(text: str) -> tuple[re.Match[str], re.Match[str]] | None:
    """The ends of "07:00-07:30" or "From 07:00 to 07:29". "7-8 pm" does not say which seven."""
    span = _SPAN.fullmatch(plain_characters(text).strip())
    start, end = (span and CLOCK.fullmatch(span[part].strip()) for part in (1, 2))
    return (start, end) if start and end and bool(start[4]) == bool(end[4]) else None


def _check_spans(times: Sequence[object], width: int) -> None:
    """A span ends where the next slot begins, or one of its own last units before that."""
    for time in times:
        if isinstance(time, str) and (span := _span(time)):
            start, end = span
            unit = 1 if end[3] else 60 if end[2] else 3600
            short = round(width - 3600 * (clock_hour(end) - clock_hour(start))) % _DAY_SECONDS
            if short not in (0, unit):
                raise ValueError(
                    f"observed: {shown(time)} is not as long as the least gap between two rows, "
                    f"{counted(width / 60, 'minute')}; give slots of one length, with a row of "
                    "empty cells for one that was not observed"
                )


def _overnight(hours: NDArray[np.float64], slots: NDArray[np.int64], count: int) -> tuple[int, ...]:
    """The slots at hour 24 or later, and those to which the rows run on through midnight."""
    late = set(slots[hours >= 24].tolist())
    if both := late & set(slots[hours < 24].tolist()):
        alike = hours[slots == min(both)]
        raise ValueError(
            f"observed has {len(alike)} rows for {clock_time(alike.min())}, as hour "
            f"{alike.min():g} and as hour {alike.max():g}; keep one, or write them alike"
        )
    order = list(dict.fromkeys(slots.tolist()))
    midnight = order.index(min(order))
    evening, night = order[:midnight], order[midnight:]
    runs_on = evening and count + night[0] - evening[-1] <= max(1, count * _LONGEST_GAP_HOURS / 24)
    if runs_on and night + evening == sorted(order):
        late |= set(night)
    return tuple(sorted(late))


def _seconds(hours: NDArray[np.float64]) -> NDArray[np.int64]:
    minutes = 60 * hours
    if np.abs(minutes - minutes.round()).max() < _ROUNDING_MINUTES:
        minutes = minutes.round()
    return (60 * minutes).round().astype(np.int64) % _DAY_SECONDS


def _gaps(starts: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The distinct starts, and the seconds from each to the next, round the clock."""
    distinct = np.unique(starts)
    return distinct, np.diff(distinct, append=distinct[0] + _DAY_SECONDS)


def _uneven(gaps: NDArray[np.int64]) -> int:
    """How many are not the least, but for one that may be a part of the day left out."""
    return max(int(np.count_nonzero(gaps != gaps.min())) - 1, 0)


def _may_be_clock_times(hours: NDArray[np.float64], gaps: NDArray[np.int64]) -> bool:
    fractions = hours % 1
    as_clock = _seconds(hours - fractions + fractions / 0.6)
    return bool(fractions.max() < 0.595) and _uneven(_gaps(as_clock)[1]) < _uneven(gaps)
