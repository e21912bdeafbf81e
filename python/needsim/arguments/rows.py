"""The rows that an index picks, in time that grows with them and not with the simulation."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from needsim.arguments.indices import first_axes, indexed, numpy_index, width
from needsim.arguments.layout import Layout

#: Up to this many rows, it is quicker to number them all.
_FEW = 16384


def picked_rows(index: Any, layout: Layout, place: str = "index") -> NDArray[np.intp]:
    """`np.arange(size).reshape(shape)[index]`, where None picks all. Raises BadIndexError."""
    parts = numpy_index(... if index is None else index, layout, place)
    shape, size = layout.shape, math.prod(layout.shape)
    if size <= _FEW or index is ... or index is None:
        return np.asarray(indexed(np.arange(size).reshape(shape), parts, layout, place))
    indexed(np.broadcast_to(False, shape), parts, layout, place)  # For NumPy's own checks.

    # Each axis shrinks to the indices that are picked along it, and the index follows suit.
    kept: dict[int, NDArray[np.intp]] = {}
    shrunk: list[Any] = []
    for part, first in zip(parts, first_axes(parts, len(shape)), strict=True):
        if not width(part):
            shrunk.append(part)
        elif isinstance(part, slice):
            kept[first] = np.arange(*part.indices(shape[first]))
            shrunk.append(slice(None))
        else:
            picks = np.asarray(part)
            for axis, each in enumerate(picks.nonzero() if picks.dtype == bool else [picks], first):
                kept[axis] = each.astype(np.intp).ravel() % shape[axis]
                shrunk.append(np.arange(each.size).reshape(each.shape))
    lines = [kept[axis] if axis in kept else np.arange(count) for axis, count in enumerate(shape)]
    grids = np.broadcast_arrays(*np.ix_(*lines))
    return np.asarray(
        sum(grid[tuple(shrunk)] * math.prod(shape[axis + 1 :]) for axis, grid in enumerate(grids))
    )
