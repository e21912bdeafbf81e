"""What `tune` aims for, and how far a point is from it."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from needsim.base.spelling import shown
from needsim.experiments.points import Floats, is_pair
from needsim.simulation.arguments import metric_names

#: A number, which is met within 2%, or (low, high), where None leaves that end open.
Target = float | tuple[float | None, float | None]

_TOLERANCE = 0.02
# The search goes on until it is this far inside an end of a range, so that other people meet the
# target too: a share of that end's size, or of the way to the middle if that is less.
_MARGIN_OF_END = 0.05
_MARGIN_OF_HALF = 0.9
# How many times its own size a target is missed by a `.first` that never held, or by NaN.
_FURTHEST = 1e6


@dataclass(frozen=True)
class Range:
    """The numbers from `low` to `high`, both included. Either may be infinite."""

    low: float
    high: float

    @classmethod
    def of(cls, low: object, high: object, place: str) -> Range:
        """Checks two ends, of which None is an open one."""
        ends: list[Any] = [-math.inf if low is None else low, math.inf if high is None else high]
        if not all(isinstance(end, numbers.Real) for end in ends):
            raise TypeError(f"{place}: low and high must be numbers, got {shown((low, high))}")
        if not ends[0] <= ends[1]:
            raise ValueError(f"{place}: low must be at most high, got {low} and {high}")
        return cls(float(ends[0]), float(ends[1]))

    def __contains__(self, number: float) -> bool:
        return self.low <= number <= self.high

    def __str__(self) -> str:
        if self.low == self.high:
            return f"{self.low:g}"
        if math.isinf(self.low) != math.isinf(self.high):
            return f"at most {self.high:g}" if math.isinf(self.low) else f"at least {self.low:g}"
        return f"{self.low:g} to {self.high:g}"

    def inner(self, share: float = 1) -> Range:
        """The part that is safely inside; with a `share` below 1, by that much of the margin."""
        half = (self.high - self.low) / 2

        def margin(end: float) -> float:
            return 0 if math.isinf(end) else min(_MARGIN_OF_END * abs(end), _MARGIN_OF_HALF * half)

        return Range(self.low + share * margin(self.low), self.high - share * margin(self.high))

    def side(self, measured: Floats) -> Floats:
        """For each number, -1 if it is below, 1 if it is above, and 0 if it is inside."""
        return np.select([measured < self.low, measured > self.high], [-1.0, 1.0])

    def miss(self, measured: Floats) -> Floats:
        """How far each number lies outside, as a share of the size of the ends; 0 if inside."""
        size = max((abs(end) for end in (self.low, self.high) if math.isfinite(end)), default=0)
        nearest = np.clip(measured, self.low, self.high)
        outside: NDArray[np.bool_] = measured != nearest
        gap = np.subtract(measured, nearest, out=np.zeros_like(measured), where=outside)
        return np.fmin(np.abs(gap) / (size or 1), _FURTHEST)


def checked_targets(targets: Mapping[str, Target]) -> dict[str, Range]:
    """The range in which each metric of a `targets` argument is met."""
    if not isinstance(targets, Mapping):
        raise TypeError(
            f"targets must be a dict of metric: value or (low, high), got {shown(targets)}"
        )
    if not targets:
        raise ValueError("targets is empty; give a metric, as in {'sleep.hours_per_day': 8}")
    ranges = {}
    target: Any
    for name, target in zip(metric_names(targets), targets.values(), strict=True):
        place = f"targets[{name!r}]"
        if is_pair(target):
            ranges[name] = Range.of(target[0], target[1], place)
        elif not isinstance(target, numbers.Real):
            raise TypeError(f"{place}: expected a number or (low, high), got {shown(target)}")
        elif math.isnan(value := float(target)):
            raise ValueError(f"{place}: NaN cannot be met; give a number")
        else:
            ranges[name] = Range(*sorted([value * (1 - _TOLERANCE), value * (1 + _TOLERANCE)]))
    return ranges


def loss(ranges: Mapping[str, Range], measured: Floats) -> Floats:
    """(points,) from (points, targets): 0 if all are safely met, and 1 or more if any is missed."""
    misses, nearness = np.zeros(len(measured)), np.zeros(len(measured))
    missed = np.zeros(len(measured), dtype=bool)
    for target, column in zip(ranges.values(), measured.T, strict=True):
        miss = target.miss(column)
        missed |= miss > 0
        misses += miss**2
        nearness += target.inner().miss(column) ** 2
    return np.where(missed, 1 + np.sqrt(misses), np.sqrt(nearness / len(ranges)))
