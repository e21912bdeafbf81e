"""The measures of a map as matrices: from square tables, from pairs of zones, and from points."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from needsim import _core
from needsim.base.advice import for_reader
from needsim.base.spelling import shown, suggestion
from needsim.errors import ModelError
from needsim.population import cells
from needsim.town import labels

if TYPE_CHECKING:
    import pandas as pd

Matrix = NDArray[np.float64]

#: The map's own, and the one that its simulations share.
_COPIES = 2
#: How many numbers are worked on at a time, so that no second matrix is made on the way.
_BLOCK = 2**18
_DEGREES = {"lon", "lng", "long", "longitude", "lat", "latitude"}


def require_room(zones: int, measures: int) -> None:
    """Refuses a map that would not fit in memory."""
    _core.require_memory(
        _COPIES * 8.0 * zones * zones * measures,
        f"a map of {zones:,} zones",
        "merge them into fewer, as each measure has a number for every pair; a zone can hold any "
        "number of homes and venues",
    )


def as_square(given: Any) -> Any:
    """A DataFrame, or else a NumPy array, with as many rows as columns. Nothing is copied."""
    import pandas as pd

    if hasattr(given, "to_pandas") and getattr(given, "ndim", 0) == 2:
        given = given.to_pandas()
    if not isinstance(given, pd.DataFrame):
        try:
            array = np.ma.filled(given.astype(float), np.nan) if np.ma.isMA(given) else given
            array = np.asarray(array)
        except ValueError:
            raise ModelError("its rows differ in length; give a number for every pair") from None
        if array.ndim != 2:
            raise TypeError(
                "a Map's measure is a square DataFrame or array, such as "
                f"pd.read_csv(path, index_col=0), got {shown(given)}"
            )
        given = array
    rows, columns = given.shape
    if rows != columns:
        raise ModelError(f"it has {rows:,} rows and {columns:,} columns; {_to_square(given)}")
    if not rows:
        raise ModelError("it has no zones; give a row and a column for each")
    return given


def from_square(given: Any, zones: pd.Index[Any]) -> Matrix:
    """What `as_square` gave, in the order of `zones`. A DataFrame is read by its labels."""
    import pandas as pd

    if isinstance(given, pd.DataFrame):
        rows, columns = _order(given.index, zones, "row"), _order(given.columns, zones, "column")
    elif len(given) != len(zones):
        raise ModelError(f"it has {len(given):,} rows, but the map has {len(zones):,} zones")
    else:
        rows = columns = np.arange(len(zones))
        given = pd.DataFrame(given, copy=False)
    matrix = np.empty((len(zones), len(zones)))
    width = max(_BLOCK // len(zones), 1)
    for first in range(0, len(zones), width):
        block = given.iloc[:, columns[first : first + width]]
        matrix[:, first : first + width] = _numbers(block, rows, zones, first)
    return matrix


def from_pairs(column: pd.Series[Any], pairs: NDArray[np.int64], zones: pd.Index[Any]) -> Matrix:
    """From a number for each pair, which is `origin * zones + destination`. NaN for the rest."""
    matrix = np.full((len(zones), len(zones)), np.nan)
    matrix.ravel()[pairs] = cells.as_numbers(column)
    return matrix


def from_points(points: Matrix) -> Matrix:
    """Straight lines between (zones, 2) points and, within a zone, half the way to the nearest."""
    x, y = points.T
    matrix = np.empty((len(points), len(points)))
    height = max(_BLOCK // len(points), 1)
    for first in range(0, len(points), height):
        rows = slice(first, first + height)
        # Not hypot, whose last bit differs between machines.
        np.sqrt((x[rows, None] - x) ** 2 + (y[rows, None] - y) ** 2, out=matrix[rows])
    np.fill_diagonal(matrix, np.inf)
    np.fill_diagonal(matrix, matrix.min(axis=1) / 2 if len(points) > 1 else 0)
    return matrix


def check(matrix: Matrix, zones: pd.Index[Any]) -> None:
    """Raises ModelError, naming the pair, for a number that is missing, negative or infinite."""
    if matrix.min() >= 0 and matrix.max() < np.inf:
        return
    wrong = ~((matrix >= 0) & (matrix < np.inf))
    origin, destination = divmod(int(wrong.argmax()), len(zones))
    number, others = matrix[origin, destination], int(wrong.sum()) - 1
    if not np.isnan(number):
        problem = f"expected a finite number of 0 or more, got {number:g}; "
        problem += "where there is no way, give a large one"
    elif origin == destination:
        problem = "the value is missing; give that of a trip within the zone, such as half the way "
        problem += "to the nearest"
    else:
        problem = "the value is missing; every pair of zones needs one, in both directions"
    more = f" (and {others:,} more)" if others else ""
    raise ModelError(f"{pair(zones, origin, destination)}{more}: {problem}")


def pair(zones: pd.Index[Any], origin: int, destination: int) -> str:
    """For a message: "from zone 'a' to zone 'b'"."""
    return f"from zone {cells.id_at(zones, origin)} to zone {cells.id_at(zones, destination)}"


def column_of(frame: pd.DataFrame, name: Hashable, argument: str) -> pd.Series[Any]:
    """The column that an argument names. Raises ModelError unless there is just one."""
    count = sum(each == name for each in frame.columns)
    if count > 1:
        raise ModelError(f"column {shown(name)} is in the table more than once; rename or drop one")
    if not count:
        hint = suggestion(str(name), map(str, frame.columns))
        raise ModelError(f"{argument}: the table has no column {shown(name)}{hint}")
    return frame[name]


def points_of(frame: pd.DataFrame, x: Hashable, y: Hashable, place: str) -> Matrix:
    """Those two columns, as (rows, 2) finite numbers."""
    columns = [column_of(frame, x, place), column_of(frame, y, place)]
    with labels.in_table(place):
        points = np.column_stack([cells.as_numbers(column) for column in columns])
        for column, numbers in zip(columns, points.T, strict=True):
            if np.isinf(numbers).any():
                cells.refuse(column, np.isinf(numbers), "must be finite")
    return points


def refuse_degrees(*names: Hashable) -> None:
    """A straight line between longitudes and latitudes is no distance."""
    for name in names:
        if str(name).strip().casefold() in _DEGREES:
            raise ModelError(
                f"column {shown(name)} seems to be in degrees, which are no distances; project the "
                "points first: over a town, x = 111.2 * cos(mean latitude) * longitude and "
                "y = 111.2 * latitude are in km"
            )


def _to_square(given: Any) -> str:
    """The likely fix for a table that is not square."""
    rows, columns = given.shape
    if hasattr(given, "columns") and columns == rows + 1:
        named = labels.positions(given.set_index(given.columns[0]).index, given.columns.unique())
        if (named >= 0).all():
            fix = "read it with pd.read_csv(path, index_col=0), or use .set_index(...)"
            return f"the column {shown(given.columns[0])} holds the rows' zones, so {fix}"
    if hasattr(given, "columns") and rows and columns:
        for side, (own, other) in {"column": given.axes, "row": given.axes[::-1]}.items():
            lost = labels.positions(own, other.to_flat_index().unique()) < 0
            if 0 < lost.sum() == len(own) - len(other):
                return f"add a {side} for each zone that has none: {labels.some_of(own[lost])}"
    return "each zone needs one of each" + for_reader(
        ". For a table with a row for each pair of zones, use Map.from_pairs", command=""
    )


def _order(given: pd.Index[Any], zones: pd.Index[Any], side: str) -> NDArray[np.int64]:
    """For each zone, its place among the rows or columns."""
    own = labels.own_labels(given, f"its {side}s", "zone")
    found = labels.positions(own, zones)
    order = np.full(len(zones), -1)
    order[found[found >= 0]] = np.flatnonzero(found >= 0)
    strangers = f"its {side}s {labels.some_of(own[found < 0])}" if (found < 0).any() else ""
    if (order < 0).any():
        raise ModelError(
            f"it has no {side} for the zones {labels.some_of(zones[order < 0])}"
            + (strangers and f", and {strangers} are not zones of the map")
            + "; label the rows and columns of every measure with the same zones"
        )
    if len(own) > len(zones):
        raise ModelError(f"{strangers or f'some {side}s'} are not zones of the map; drop them")
    return order


def _numbers(
    block: pd.DataFrame, rows: NDArray[np.int64], zones: pd.Index[Any], first: int
) -> Matrix:
    """Some columns, from that of zone `first` on, with NaN for an empty cell."""
    if all(dtype.kind in "iuf" for dtype in block.dtypes):
        return block.to_numpy(np.float64, na_value=np.nan)[rows]
    numbers = np.full((len(zones), block.shape[1]), np.nan)
    for place in range(block.shape[1]):
        column = block.iloc[rows, place].set_axis(zones).rename(zones[first + place])
        filled = ~labels.is_blank(column)
        numbers[filled, place] = cells.as_numbers(column[filled])
    return numbers
