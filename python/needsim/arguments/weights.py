"""Pairing weights with the drives that they are for."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from needsim.arguments.arrays import floats
from needsim.arguments.labels import Axis, axes_of

_Floats = NDArray[np.float64]


def paired(satisfaction: Any, weights: Any) -> tuple[_Floats, _Floats]:
    """Both as floats, with the drives on their last axes in one order: by name, if both say."""
    if isinstance(weights, list | tuple) and any(
        isinstance(row, Mapping) or axes_of(row) for row in weights
    ):
        pairs = [paired(satisfaction, row) for row in weights]
        return pairs[0][0], floats([shares for _, shares in pairs], "weights")
    if isinstance(satisfaction, list | tuple) and any(map(axes_of, satisfaction)):
        if len({tuple(tuple(_names(axis)) for axis in axes_of(row)) for row in satisfaction}) > 1:
            raise ValueError("satisfaction: its rows differ in their labels; give one DataFrame")
        pairs = [paired(row, weights) for row in satisfaction]
        return np.array([levels for levels, _ in pairs]), pairs[0][1]
    levels, level_axes = _labelled(satisfaction, "satisfaction")
    shares, share_axes = _labelled(weights, "weights")
    if not share_axes or not levels.ndim:
        return levels, shares

    first, second = _drive_axes(level_axes, share_axes, hasattr(weights, "dims"))
    levels, shares = np.moveaxis(levels, first, -1), np.moveaxis(shares, second, -1)
    names, places = _names(share_axes[second]), list(range(levels.shape[-1]))
    drives = _names(level_axes[first]) if level_axes else []
    if not names or names == drives:
        return levels, shares
    for known in (drives, places):
        if len(names) == len(set(names)) == len(known) and set(names) == set(known):
            return levels, shares[..., [names.index(drive) for drive in known]]
    raise ValueError(
        f"weights are for {names}, but satisfaction has {drives or places}; name the drives, as in "
        "pd.DataFrame(satisfaction, columns=model.drive_names), and give one weight to each, or "
        "use .to_numpy() or a list to take the weights in order"
    )


def _labelled(given: Any, place: str) -> tuple[_Floats, list[Axis]]:
    if isinstance(given, Mapping) and place == "weights":
        return floats(given.values(), place).T, [Axis(None, list(given))]
    return floats(given, place, text=True), axes_of(given)


def _names(axis: Axis) -> list[Any]:
    return [] if axis.labels is None else list(axis.labels)


def _drive_axes(levels: list[Axis], shares: list[Axis], by_dimension: bool) -> tuple[int, int]:
    """The last axes that share a drive's name or else a dimension; failing that, the very last."""
    pairs = list(
        itertools.product(range(-1, -len(levels) - 1, -1), range(-1, -len(shares) - 1, -1))
    )
    for first, second in pairs:
        names = {name for name in _names(shares[second]) if isinstance(name, str)}
        if names and not names.isdisjoint(_names(levels[first])):
            return first, second
    for first, second in pairs:
        if by_dimension and levels[first].name == shares[second].name:
            return (-1, -1) if str(levels[first].name).startswith("dim_") else (first, second)
    return -1, -1
