"""The points of an experiment: one value for each path, at each point."""

from __future__ import annotations

import math
import numbers
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from needsim.base.spelling import shown
from needsim.errors import ModelError, SimulationError, field_error
from needsim.model import Model, questions
from needsim.model.values import typed_path

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
#: The value at each path, as `Model.replace` takes it.
Point = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Column:
    """One path's values.

    Attributes
    ----------
    values
        (values,): numbers, or else any objects.
    numbers
        (values,): those that are finite numbers, and NaN for the rest.
    codes
        (points,): the index of each point's value.
    """

    values: NDArray[Any]
    numbers: Floats
    codes: Indices

    @classmethod
    def of(cls, values: NDArray[Any]) -> Column:
        """The column of one point for each of `values`, in which equal values share a code."""
        if values.dtype != object:
            distinct, codes = np.unique(values, return_inverse=True)
            known = np.where(np.isfinite(distinct), distinct.astype(float), np.nan)
            return cls(distinct, known, codes)
        firsts: dict[object, int] = {}
        kept, codes = np.unique(
            [firsts.setdefault(_identity(value), at) for at, value in enumerate(values)],
            return_inverse=True,
        )
        return cls(values[kept], np.array([finite(value) for value in values[kept]]), codes)

    def labels(self) -> NDArray[Any]:
        """(points,): the numbers, or else each value's text, which no other value shares."""
        if self.values.dtype != object:
            return self.values[self.codes]
        seen: Counter[str] = Counter()
        labels = []
        for text in map(_text, self.values):
            seen[text] += 1
            labels.append(text if seen[text] == 1 else f"{text} #{seen[text]}")
        return np.array(labels)[self.codes]


@dataclass(frozen=True, eq=False)
class Points:
    """`count` points, held as a column for each path, in the order that they are replaced."""

    columns: Mapping[str, Column]
    count: int

    @classmethod
    def of(cls, table: Mapping[str, NDArray[Any]]) -> Points:
        """The rows of a table of equally long arrays. A table without columns has one row."""
        columns = {path: Column.of(values) for path, values in table.items()}
        return cls(columns, len(next(iter(table.values()), [()])))

    @classmethod
    def grid(cls, axes: Mapping[str, Column]) -> Points:
        """Every combination of the axes' values, with the last changing fastest."""
        codes = np.meshgrid(*(axis.codes for axis in axes.values()), indexing="ij", copy=False)
        columns = {
            path: replace(axis, codes=spread.ravel())
            for (path, axis), spread in zip(axes.items(), codes, strict=True)
        }
        return cls(columns, math.prod(len(axis.codes) for axis in axes.values()))

    def __getitem__(self, index: int) -> Point:
        return {path: each.values.item(each.codes[index]) for path, each in self.columns.items()}

    def take(self, indices: Indices) -> Points:
        """The points at `indices`, holding no value that they do not use."""
        columns = {}
        for path, column in self.columns.items():
            used, codes = np.unique(column.codes[indices], return_inverse=True)
            columns[path] = Column(column.values[used], column.numbers[used], codes)
        return Points(columns, len(indices))

    def numbers(self, path: str) -> Floats:
        """(points,): the finite numbers at `path`, and NaN for any other value."""
        column = self.columns[path]
        return column.numbers[column.codes]


def alike(count: int, keys: Iterable[Indices]) -> tuple[Indices, Indices]:
    """Sorts `count` points into groups that agree in every key, each of shape (points,) and >= 0.

    Returns an order of the points, and where in it each group starts, with `count` at the end.
    """
    group = np.zeros(count, dtype=np.intp)
    for key in keys:
        group = np.unique(group * (key.max() + 1) + key, return_inverse=True)[1]
    return np.argsort(group, kind="stable"), np.concatenate([[0], np.bincount(group).cumsum()])


def by_path(model: Model, given: Any, name: str, each: str) -> dict[str, Any]:
    """The entries of the argument `name`, a dict or a DataFrame, under their checked paths."""
    if not hasattr(given, "items"):
        raise TypeError(f"{name} must be a dict of path: {each}, got {shown(given)}")
    entries: dict[str, Any] = {}
    for written, entry in given.items():
        path = typed_path(written, "path")
        if path in entries:
            raise field_error(path, f"is given twice in {name}; keep only one")
        entries[path] = entry
    # One path may bring the curve that another is a part of.
    nested = questions.overlapping(model, entries)
    for path in entries:
        if path not in nested:
            model.get(path)
    return entries


def listed(values: Any, path: str) -> Any:
    """`values` as something with a length above 0, which is not yet copied."""
    is_one = isinstance(values, str | bytes | Mapping) or getattr(values, "ndim", 1) == 0
    if is_one or not isinstance(values, Iterable):
        raise TypeError(
            f"{path}: expected a list of values, got {shown(values)}; put a lone value in a list"
        )
    if isinstance(values, set | frozenset):
        raise TypeError(f"{path}: a set has no order; give a list, such as sorted(values)")
    sized = values if isinstance(values, Sized) else list(values)
    if len(sized) == 0:
        raise ValueError(f"{path}: has no values; give at least one")
    return sized


def is_pair(given: object) -> bool:
    """Whether `given` is a tuple, list or array of two things."""
    if isinstance(given, np.ndarray):
        return bool(given.shape == (2,))
    return isinstance(given, Sequence) and not isinstance(given, str) and len(given) == 2


def blame(error: ModelError | SimulationError, point: Point) -> None:
    """Adds the values of the point at fault to the error's message."""
    if point:
        values = ", ".join(f"{path!r}: {shown(value)}" for path, value in point.items())
        error.args = (f"{error}; at the point {{{values}}}",)


@contextmanager
def blaming(point: Point) -> Iterator[None]:
    """Names `point` in any ModelError raised inside."""
    try:
        yield
    except ModelError as error:
        blame(error, point)
        raise


def finite(value: object) -> float:
    """`value` if it is a finite number, and otherwise NaN."""
    is_finite = isinstance(value, numbers.Real) and abs(value) < 1e308  # type: ignore[operator]
    return float(value) if is_finite else math.nan  # type: ignore[arg-type]


def _identity(value: object) -> Hashable:
    try:
        hash(value)
    except TypeError:
        return id(value)
    return type(value), value


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    return type(value).__name__ if type(value).__repr__ is object.__repr__ else repr(value)
