"""The rows that an index picks, in time that grows with them and not with the simulation."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from needsim.arguments.indices import indexed, numpy_index, width
from needsim.arguments.layout import Layout

_ALL = slice(None)


def picked_rows(index: Any, layout: Layout, place: str = "index") -> NDArray[np.intp]:
    """`np.arange(size).reshape(shape)[index]`, where None picks all. Raises BadIndexError."""
    shape = layout.shape
    if (row := lone_row(index, shape)) is not None:
        return np.array(row)
    if index is ... or index is None:
        return np.arange(math.prod(shape)).reshape(shape)
    parts = numpy_index(index, layout, place)[0]
    indexed(layout.blank, parts, layout, place)  # For NumPy's own checks.
    if len(parts) == 1 and width(parts[0]) == 2:
        return np.flatnonzero(parts[0])
    if parts and parts[0] is ...:
        parts = (_ALL,) * (len(shape) - sum(map(width, parts))) + parts[1:]
    if not shape or any(width(part) != 1 for part in parts):
        places = [np.broadcast_to(each, shape)[parts] for each in layout.places().values()]
        return np.asarray(np.ravel_multi_index(places, shape) if shape else np.array(0)[parts])
    first, second = (*parts, _ALL, _ALL)[:2]
    if len(shape) == 1:
        return np.asarray(_along(first, shape[0]))
    is_grid = isinstance(first, slice) or isinstance(second, slice)
    add = np.add.outer if is_grid else np.add
    return np.asarray(add(_along(first, shape[0]) * shape[1], _along(second, shape[1])))


def lone_row(index: Any, shape: tuple[int, ...]) -> int | None:
    """The row, if the index is a whole number in range for each axis."""
    parts = index if type(index) is tuple else (index,)
    if len(parts) != len(shape):
        return None
    row = 0
    for axis, size in enumerate(shape):
        part = parts[axis]
        if (type(part) is not int and type(part) is not np.int64) or not -size <= part < size:
            return None
        row = row * size + int(part) % size
    return row


def _along(part: Any, size: int) -> Any:
    """The indices that one part of an index picks along its axis."""
    if isinstance(part, slice):
        return np.arange(*part.indices(size))
    if not isinstance(part, np.ndarray):
        return part % size
    return np.flatnonzero(part) if part.dtype == bool else part.astype(np.intp) % max(size, 1)
