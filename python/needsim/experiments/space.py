"""The box of numbers that `bounds` allow. A search or a sample sees it as the unit cube."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from needsim import equation_fields
from needsim.base.spelling import shown
from needsim.experiments.points import Floats, Point, Points, blaming, by_path, finite, is_pair
from needsim.model import Model
from needsim.model.traced import TracedEquation

# Whole seconds that divide a minute, and whole minutes that divide a day.
_STEP_MINUTES = (
    *(seconds / 60 for seconds in range(1, 60) if 60 % seconds == 0),
    *(float(minutes) for minutes in range(1, 1441) if 1440 % minutes == 0),
)


@dataclass(frozen=True, repr=False)
class LogBounds:
    """What `log` returns."""

    low: float
    high: float

    def __repr__(self) -> str:
        return f"log({self.low!r}, {self.high!r})"


#: The lowest and the highest number that each path may take.
Bounds = Mapping[str, tuple[float, float] | LogBounds]


def log(low: float, high: float) -> LogBounds:
    """Bounds on a log scale, within which every factor of ten gets an equal share.

    Parameters
    ----------
    low : float
        The lowest value, above 0.
    high : float
        The highest value, above `low`.

    Returns
    -------
    LogBounds
        To give in place of (low, high) in the `bounds` of `tune`, `sensitivity`, `fit` or
        `explore`.

    Raises
    ------
    ValueError
        Unless both are finite numbers, with 0 < low < high.

    Examples
    --------
    >>> import needsim as ns
    >>> {"hunger.decay": ns.log(0.001, 1), "fun.decay": (0.02, 0.1)}
    {'hunger.decay': log(0.001, 1.0), 'fun.decay': (0.02, 0.1)}
    """
    if not 0 < finite(low) < finite(high):
        raise ValueError(
            f"log takes two finite numbers with 0 < low < high, got {shown(low)} and "
            f"{shown(high)}; for a range that reaches 0, give plain bounds (low, high)"
        )
    return LogBounds(float(low), float(high))


@dataclass(frozen=True)
class Axis:
    """One path's real numbers from `low` to `high`, laid over 0..1."""

    path: str
    low: float
    high: float
    is_log: bool

    @property
    def count(self) -> float:
        """How many values it has."""
        return math.inf

    @property
    def is_whole(self) -> bool:
        """Whether its values are integers."""
        return False

    def to_unit(self, numbers: Floats) -> Floats:
        """Where the numbers lie, 0..1."""
        low, high = self._scaled(np.array(self._edges()))
        unit: Floats = (self._scaled(np.clip(numbers, self.low, self.high)) - low) / (high - low)
        return unit

    def from_unit(self, unit: Floats) -> Floats:
        """The values at those places."""
        low, high = self._scaled(np.array(self._edges()))
        scaled = low + unit * (high - low)
        numbers: Floats = np.exp(scaled) if self.is_log else scaled
        return numbers.clip(self.low, self.high)

    def nearest(self, number: float) -> float:
        """The value that is nearest to `number`."""
        return min(max(number, self.low), self.high)

    def _edges(self) -> tuple[float, float]:
        return self.low, self.high

    def _scaled(self, numbers: Floats) -> Floats:
        return np.log(numbers) if self.is_log else numbers


class WholeAxis(Axis):
    """Whole numbers. Each has the stretch that rounds to it, the two at the ends too."""

    @property
    def count(self) -> float:
        """How many values it has."""
        return math.floor(self.high) - math.ceil(self.low) + 1

    @property
    def is_whole(self) -> bool:
        """Whether its values are integers."""
        return True

    def from_unit(self, unit: Floats) -> Floats:
        """The values at those places."""
        rounded = np.floor(super().from_unit(unit) + 0.5)
        return np.clip(rounded, float(math.ceil(self.low)), float(math.floor(self.high)))

    def nearest(self, number: float) -> float:
        """The value that is nearest to `number`."""
        return float(self.from_unit(self.to_unit(np.array(number))))

    def _edges(self) -> tuple[float, float]:
        return math.ceil(self.low) - 0.5, math.floor(self.high) + 0.5


class StepAxis(Axis):
    """Steps that divide a day. Each has an equal stretch, as they thin out like a log scale."""

    @property
    def count(self) -> float:
        """How many values it has."""
        return len(self._steps())

    def to_unit(self, numbers: Floats) -> Floats:
        """Where the numbers lie, 0..1."""
        indices = np.abs(np.subtract.outer(numbers, self._steps())).argmin(axis=-1)
        unit: Floats = (indices + 0.5) / self.count
        return unit

    def from_unit(self, unit: Floats) -> Floats:
        """The values at those places."""
        return np.take(self._steps(), (unit * self.count).astype(int), mode="clip")

    def nearest(self, number: float) -> float:
        """The value that is nearest to `number`."""
        return min(self._steps(), key=lambda step: abs(step - number))

    def _steps(self) -> list[float]:
        return [step for step in _STEP_MINUTES if self.low <= step <= self.high]


@dataclass(frozen=True, eq=False)
class Space:
    """An axis for each path. The last dimension of every array here is the paths."""

    axes: tuple[Axis, ...]

    @classmethod
    def of(cls, model: Model, bounds: Bounds) -> Space:
        """Checks a `bounds` argument."""
        entries = by_path(model, bounds, "bounds", "(low, high)")
        if not entries:
            raise ValueError("bounds is empty; give a path, as in {'hunger.decay': (0.02, 0.2)}")
        ends = {path: _ends(path, given) for path, given in entries.items()}
        whole = _whole_paths(model, ends)
        axes = []
        for path, given in entries.items():
            kind = StepAxis if path == "step_minutes" else WholeAxis if path in whole else Axis
            axes.append(kind(path, *ends[path], isinstance(given, LogBounds)))
            if axes[-1].count < 2:
                takes = "whole numbers" if path in whole else "round steps that divide a day"
                raise ValueError(
                    f"{path}: takes only {takes}, and {shown(given)} holds fewer than two; widen "
                    "the bounds, or set it with model.replace"
                )
        return cls(tuple(axes))

    @property
    def paths(self) -> list[str]:
        """The axes' paths."""
        return [axis.path for axis in self.axes]

    @property
    def count(self) -> float:
        """How many points it has: infinity, unless every path has only some values."""
        return math.prod(float(axis.count) for axis in self.axes)

    @property
    def middle(self) -> Floats:
        """The numbers at the middle of the cube."""
        return self.from_unit(np.full(len(self.axes), 0.5))

    def bounds(self) -> dict[str, tuple[float, float]]:
        """The (low, high) of each path."""
        return {axis.path: (axis.low, axis.high) for axis in self.axes}

    def start(self, model: Model) -> Floats:
        """The model's own numbers, brought within bounds; the middle where it has none."""
        start = self.middle
        for at, axis in enumerate(self.axes):
            if isinstance(own := model.get(axis.path), int | float):
                start[at] = axis.nearest(own)
        return start

    def check_ends(self, model: Model) -> None:
        """Refuses a bound that its field cannot take, before a search strays there."""
        middle = self.point(self.middle)
        with blaming(middle):
            centred = model._at_point(middle)
        for axis in self.axes:
            for end in map(axis.nearest, (axis.low, axis.high)):
                change = {axis.path: int(end) if axis.is_whole else end}
                with blaming(middle | change):
                    centred._at_point(change)

    def point(self, numbers: Floats) -> Point:
        """The point of one row of numbers."""
        return self.points(numbers[None])[0]

    def points(self, numbers: Floats) -> Points:
        """The points of an array of shape (points, paths)."""
        pairs = zip(self.axes, numbers.T, strict=True)
        return Points.of({a.path: each.astype(int) if a.is_whole else each for a, each in pairs})

    def to_unit(self, numbers: Floats) -> Floats:
        """From the box to the unit cube. A number outside the box is brought within it."""
        return np.stack([a.to_unit(numbers[..., at]) for at, a in enumerate(self.axes)], axis=-1)

    def from_unit(self, unit: Floats) -> Floats:
        """From the unit cube to the box."""
        return np.stack([a.from_unit(unit[..., at]) for at, a in enumerate(self.axes)], axis=-1)


def _ends(path: str, given: Any) -> tuple[float, float]:
    if isinstance(given, LogBounds):
        return given.low, given.high
    low, high = map(finite, given) if is_pair(given) else (math.nan, math.nan)
    if not low < high:
        raise ValueError(
            f"{path}: bounds are two finite numbers (low, high) with low < high, got {shown(given)}"
        )
    return low, high


def _whole_paths(model: Model, ends: Mapping[str, tuple[float, float]]) -> set[str]:
    """The paths of fields that take only whole numbers."""
    whole, asked = {f"{place.name}.seats" for place in model.places} & ends.keys(), {}
    for path, (low, high) in ends.items():
        owner, _, name = path.rpartition(".")
        if owner.endswith(".equation"):
            if low.is_integer() and high.is_integer() and _is_int(model.get(owner), name):
                whole.add(path)
        elif type(own := model.get(path)) is int:
            asked[path] = float(own)
    # Only such a field turns 5.0 into 5.
    floated = model._at_point(asked)
    return whole | {path for path in asked if type(floated.get(path)) is int}


def _is_int(equation: Any, name: str) -> bool:
    if isinstance(equation, TracedEquation):
        return type(equation.numbers[name]) is int
    return equation_fields.is_int(equation, name)
