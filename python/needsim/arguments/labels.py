"""What the axes of a pandas or xarray object say."""

from typing import Any, NamedTuple

import numpy as np


class Axis(NamedTuple):
    """One axis: its name and its pandas Index, each None if it has none."""

    name: Any
    labels: Any


def axes_of(given: Any) -> list[Axis]:
    """The axes of a Series, a DataFrame or a DataArray. Anything else has none."""
    if hasattr(given, "dims") and hasattr(given, "indexes"):
        return [Axis(name, given.indexes.get(name)) for name in given.dims]
    if hasattr(given, "iloc"):
        return [Axis(labels.name, labels) for labels in given.axes]
    return []


def is_counting(labels: Any) -> bool:
    """Whether these labels say no more than the order does: there are none, or 0..n-1."""
    return labels is None or np.array_equal(labels, np.arange(len(labels)))
