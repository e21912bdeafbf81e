"""Curve objects. They only describe a shape: the core evaluates it. See `needsim.curves`."""

# A method that is only a docstring gets its body from needsim/lending.py.
# mypy: disable-error-code="empty-body"

from __future__ import annotations

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from needsim import _core
from needsim.arguments.arrays import array, floats
from needsim.arguments.labels import axes_of
from needsim.base.spelling import fold, shown
from needsim.errors import ModelError, field_error
from needsim.model.records import Kind, Record, Table, fields_of
from needsim.model.scalars import (
    Fixed,
    Number,
    as_number,
    check_fixed,
    check_list,
    check_number,
    check_word,
    one_of,
    wrong_type,
)
from needsim.model.trees import tree_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LONGEST_LABEL = 70


@dataclass(frozen=True, repr=False)
class Curve(Record):
    """A function of one number, `x`. The base of the curves in `needsim.curves`.

    Curves are immutable and compare by value. For a shape of your own, write an expression in `x`
    wherever a curve is wanted, rather than a subclass.
    """

    @overload
    def __call__(self, x: float) -> float: ...
    @overload
    def __call__(self, x: ArrayLike) -> NDArray[np.float64]: ...
    def __call__(self, x: ArrayLike) -> float | NDArray[np.float64]:
        """The curve at `x`, not clamped: a float for a number, else an array of the same shape.

        A masked array keeps its mask, and any other missing `x` is taken as NaN.
        """
        if traced := getattr(type(x), "through_curve", None):  # In a compiled equation.
            return traced(x, self)  # type: ignore[no-any-return]
        xs = floats(x, f"{self._place()}'s x", gaps=True, text=True)
        ys = _core.sample_curve(
            tree_of(check_curve(self, self._place()), self._place()), xs.flatten()
        )
        if isinstance(x, np.ma.MaskedArray) and x.mask.any():
            return np.ma.array(ys.reshape(xs.shape), mask=x.mask, copy=True)
        return float(ys[0]) if xs.ndim == 0 else ys.reshape(xs.shape)

    def __repr__(self) -> str:
        arguments = [repr(getattr(self, name)) for name in fields_of(type(self))]
        return f"{type(self).__name__}({', '.join(arguments)})"

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draws the curve.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default in a new figure.

        Returns
        -------
        matplotlib.figure.Figure
        """

    def _repr_html_(self) -> str:
        """The display in a notebook."""

    def _to_plain(self) -> dict[str, Any]:
        kind = next(kind for kind, curve_type in _KINDS.items() if isinstance(self, curve_type))
        return {"kind": kind, **super()._to_plain()}

    def _summary(self, contents: str) -> str:
        """A label for a long curve. Its checksum tells the curves of one sweep apart."""
        checksum = zlib.crc32(repr(self._to_plain()).encode())
        return f"{type(self).__name__}(<{contents}, {checksum:08x}>)"


@dataclass(frozen=True, repr=False)
class Linear(Curve):
    """The straight line `x`.

    Examples
    --------
    >>> import needsim as ns
    >>> ns.curves.Linear()(0.25)
    0.25
    """


@dataclass(frozen=True, repr=False)
class Power(Curve):
    """`x ** exponent`: slow to start for an exponent above 1, and quick below.

    Parameters
    ----------
    exponent : float or str
        A number, or an expression that does not change in a run.

    Examples
    --------
    >>> import needsim as ns
    >>> ns.curves.Power(2)([0, 0.5, 1]).round(2)
    array([0.  , 0.25, 1.  ])
    """

    exponent: Number


@dataclass(frozen=True, repr=False)
class Logistic(Curve):
    """An S-shaped curve, rescaled to be exactly 0 at x = 0 and exactly 1 at x = 1.

    Each argument is a number, or an expression that does not change in a run.

    Parameters
    ----------
    steepness : float or str
        Per unit of x. 10 gives a clear S.
    midpoint : float or str
        The x at which it is steepest.

    Examples
    --------
    >>> import needsim as ns
    >>> ns.curves.Logistic(10, 0.5)([0, 0.25, 0.5, 0.75, 1]).round(2)
    array([0.  , 0.07, 0.5 , 0.93, 1.  ])
    """

    steepness: Number
    midpoint: Number


def _point_rows(table: object, place: str) -> NDArray[Any]:
    """The rows of an array or a table. An axis labelled x and y holds the coordinates."""
    try:
        rows = array(table, place)
    except (TypeError, ValueError) as error:
        refusal = ModelError(str(error))  # Which begins with the place.
        refusal.path = place
        raise refusal from None
    for axis, (_, labels) in enumerate(axes_of(table)):
        if labels is not None and list(labels) in (["x", "y"], ["y", "x"]):
            return np.moveaxis(rows, axis, -1)[..., np.argsort(list(labels))]
    return rows


def _check_whole_curve(kind: str, items: list[Any], place: str) -> None:
    """The core has the rules for the list at `place`."""
    curve, _, field = place.rpartition(".")
    tree_of({"kind": kind, field: tuple(items)}, curve)


def _check_points(value: object, place: str) -> tuple[tuple[float, float], ...]:
    if getattr(value, "ndim", 0) == 2:
        value = _point_rows(value, place)
    points = []
    for index, point in enumerate(check_list(value, place, "a list of (x, y) points")):
        where = f"{place}[{index}]"
        pair = check_list(point, where, "a point (x, y)")
        if len(pair) != 2:
            advice = "; is a decimal comma splitting a number?" if len(pair) > 2 else ""
            raise field_error(where, f"expected a point (x, y), got {shown(pair)}{advice}")
        points.append((check_fixed(pair[0], where), check_fixed(pair[1], where)))
    _check_whole_curve("points", points, place)
    return tuple(points)


@dataclass(frozen=True, repr=False)
class Points(Curve):
    """Straight lines through some points, and flat before the first and after the last.

    Parameters
    ----------
    points : list of tuple, array or DataFrame
        (x, y) pairs of plain numbers, in order of x, or a table of shape (n, 2).

    Examples
    --------
    >>> import needsim as ns
    >>> ns.curves.Points([(0.2, 0), (0.6, 1)])([0, 0.4, 1]).round(2)
    array([0. , 0.5, 1. ])
    """

    points: Annotated[Sequence[tuple[float, float]], Kind(_check_points)]

    def __repr__(self) -> str:
        label = f"Points({list(self.points)})"
        return (
            label if len(label) <= _LONGEST_LABEL else self._summary(f"{len(self.points)} points")
        )


@dataclass(frozen=True, repr=False, kw_only=True)
class _Key(Record):
    time: Fixed
    value: Fixed
    in_slope: Fixed = 0
    out_slope: Fixed = 0
    in_weight: Fixed | None = None
    out_weight: Fixed | None = None


def _check_keys(value: object, place: str) -> tuple[Table[float], ...]:
    keys = []
    for index, entry in enumerate(check_list(value, place, "a list of keys")):
        given = _Key._arguments(entry, f"{place}[{index}]")
        whole = {name: given.get(name, field.default) for name, field in fields_of(_Key).items()}
        keys.append(Table({name: number for name, number in whole.items() if number is not None}))
    _check_whole_curve("keyframes", keys, place)
    return tuple(keys)


_WrapMode = Annotated[str, one_of("clamp", "loop", "ping_pong")]


@dataclass(frozen=True, repr=False)
class Keyframes(Curve):
    """Unity's AnimationCurve: a cubic piece between each two keys.

    Parameters
    ----------
    keys : list of dict
        Each has `time` (its x) and `value`. `in_slope` and `out_slope` are in value per unit of
        time: 0 if left out, and infinite for a step. A weighted key also has `in_weight` and
        `out_weight`, as 0..1 of the neighbouring piece.
    pre : {"clamp", "loop", "ping_pong"}, default "clamp"
        What happens before the first key.
    post : {"clamp", "loop", "ping_pong"}, default "clamp"
        What happens after the last key.

    Examples
    --------
    >>> import needsim as ns
    >>> ease = ns.curves.Keyframes([{"time": 0, "value": 0}, {"time": 1, "value": 1}])
    >>> ease([0.25, 0.5, 2]).round(2)
    array([0.16, 0.5 , 1.  ])
    """

    keys: Annotated[Sequence[Mapping[str, float]], Kind(_check_keys)]
    pre: _WrapMode = "clamp"
    post: _WrapMode = "clamp"

    def __repr__(self) -> str:
        return self._summary(f"{len(self.keys)} key{'' if len(self.keys) == 1 else 's'}")


_KINDS: dict[str, type[Curve]] = {
    "linear": Linear,
    "power": Power,
    "logistic": Logistic,
    "points": Points,
    "keyframes": Keyframes,
}


def is_curve_table(data: Mapping[Any, Any]) -> bool:
    """Whether `data` has the `kind` that marks the file form of a curve."""
    return any(isinstance(key, str) and fold(key) == "kind" for key in data)


def check_curve(value: object, place: str) -> Curve | float | str:
    """A curve object, from itself or its table; or an expression in `x`; or a constant."""
    if isinstance(value, Curve):
        if not isinstance(value, tuple(_KINDS.values())):
            raise field_error(
                place,
                f"{type(value).__name__} is not a curve that can be compiled; use one from "
                "needsim.curves, or an expression in x",
            )
        return value
    if isinstance(value, Mapping):
        kinds = [key for key in value if is_curve_table({key: None})]
        if not kinds:
            raise field_error(place, f"a curve needs a 'kind': one of {', '.join(_KINDS)}")
        curve_type = _KINDS[check_word(value[kinds[0]], f"{place}.kind", _KINDS)]
        return curve_type._from_plain({k: v for k, v in value.items() if k != kinds[0]}, place)
    if isinstance(value, str) or as_number(value, place) is not None:
        return check_number(value, place)
    raise wrong_type(value, place, "a curve or an expression in x")


CURVE = Kind(check_curve)
#: A curve object, an expression in `x`, or a constant.
CurveLike = Annotated[Curve | str | float, CURVE]
