"""Bringing a labelled array into the order of the worlds and agents that it is for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from needsim.arguments.arrays import floats
from needsim.arguments.labels import Axis, axes_of, is_counting, warn
from needsim.arguments.layout import DIMENSIONS, Layout, Places


def numbers_for(
    given: Any, layout: Layout, place: str, rows: NDArray[np.intp] | None = None
) -> NDArray[np.float64]:
    """`given` as floats for those rows of `layout`, or for all. The caller broadcasts them."""
    numbers = floats(given, place)
    if axes_of(given):
        return matched(given, numbers, layout, layout.places(rows), place)
    if isinstance(given, list | tuple) and numbers.ndim == 2:
        for at, axes in enumerate(map(axes_of, given)):
            if axes and _axis_of_ids(axes, True, layout) is not None:
                wanted = np.atleast_2d(layout.places(rows)[layout.member])[0]
                numbers[at] = numbers[at, _by_ids(axes[0].labels, layout, wanted, place)]
            elif axes:
                _check_order(axes[0].labels, -1, layout, layout.places(rows), place)
    return numbers


def matched(
    given: Any, values: NDArray[Any], layout: Layout, places: Places, place: str
) -> NDArray[Any]:
    """The `values` of a Series, DataFrame or DataArray, arranged for `places`.

    Axes named "world" and "agent" go to those dimensions, and follow their labels if these cover
    the places. So does an axis of the layout's `ids`, which a Series' index must be. Without ids,
    a Series follows only a (world, agent) index. All else is taken in order, with a warning if the
    labels say otherwise.
    """
    axes = axes_of(given)
    is_series = len(axes) == 1 and hasattr(given, "iloc")
    if len(axes) == 1 and is_pairs(axes[0].labels):
        pairs = axes[0].labels
        varying = [name for name in DIMENSIONS if len(pairs.unique(name)) > 1] or ["agent"]
        if len(varying) == 2:
            return _by_pairs(values, pairs, places, place)
        axes, is_series = [Axis(varying[0], pairs.get_level_values(varying[0]))], False
    of_ids = _axis_of_ids(axes, is_series, layout)
    if of_ids is not None:
        order = _by_ids(axes[of_ids].labels, layout, places[layout.member], place)
        if len(axes) == 1:
            return np.asarray(values[order[0] if order.shape[:-1] == (1,) else order])
        axes[of_ids] = Axis(layout.member, None)
    is_series = is_series and not (layout.has_ids and axes[0].name == "agent")

    names = _dimensions(axes, places, layout.member)
    if not names:
        for at, axis in enumerate(axes, -len(axes)):
            _check_order(axis.labels, at, layout, places, place)
        return values
    is_grid = len(axes) == 2 or any(wanted.ndim == 2 for wanted in places.values())
    positions = []
    for name, (own, labels), size in zip(names, axes, values.shape, strict=True):
        found = None if is_series or own != name else _positions(labels, name, layout, places)
        if of_ids is not None and name == layout.member:
            found = order
        elif found is None:
            is_column = is_grid and name == "world"
            _check_order(labels, -2 if is_column else -1, layout, places, place)
            found = np.arange(size)[:, None] if is_column else np.arange(size)
        positions.append(found)
    try:
        return np.asarray(values[tuple(positions)])
    except IndexError:
        raise ValueError(
            f"{place}: {dict(zip(names, values.shape, strict=True))} does not cover the worlds and "
            "agents that it is for; select those with .sel(...) or .loc[...]"
        ) from None


def is_pairs(labels: Any) -> bool:
    """Whether this is a pandas index of (world, agent), as a summary has."""
    return hasattr(labels, "levels") and sorted(map(str, labels.names)) == sorted(DIMENSIONS)


def _axis_of_ids(axes: list[Axis], is_series: bool, layout: Layout) -> int | None:
    """The axis that has ids: a Series' index, one named as they are, or one that holds them."""
    for at, (name, labels) in enumerate(axes):
        if labels is None or len(axes) > 2 or not layout.is_of_ids(labels):
            continue
        if is_series or (name is not None and name in (layout.member, layout.ids.name)):
            return at
        known = layout.found(labels) >= 0
        if labels.dtype.kind not in "iuf" and known.any():
            return at
        # Numbers may as well be those of the worlds, which come first.
        may_be_ids = at == len(axes) - 1 or not is_counting(labels)
        if may_be_ids and len(labels) == len(layout.ids) and known.all():
            return at
    return None


def _dimensions(axes: list[Axis], places: Places, member: str) -> list[str]:
    """The dimension of each axis, or nothing if their names do not tell. Of two, one name does."""
    names = [axis.name for axis in axes]
    if len(names) == 1:
        return names if names[0] in places else []
    if len(names) == 2 and (names[0] == member or names[1] == "world"):
        return [member, "world"]
    if len(names) == 2 and (names[0] == "world" or names[1] == member):
        return ["world", member]
    return []


def _indices(labels: Any, layout: Layout) -> NDArray[Any] | None:
    """The labels as indices, if they are whole numbers or agents' names."""
    if labels is None:
        return None
    plain = np.asarray(labels)
    if plain.dtype.kind == "O":
        items = (layout.named.get(item) if isinstance(item, str) else item for item in plain)
        plain = np.array([item if isinstance(item, int | np.integer) else None for item in items])
    if plain.dtype.kind == "f" and np.all((abs(plain) < 2**53) & (plain == np.floor(plain))):
        plain = plain.astype(np.intp)
    return plain if plain.dtype.kind in "iu" else None


def _positions(labels: Any, name: str, layout: Layout, places: Places) -> NDArray[np.intp] | None:
    """Where each place lies among the labels; None unless they are of this layout and cover all."""
    indices = _indices(labels, layout)
    if indices is None or name not in places or not len(indices):
        return None
    known, order = np.unique(indices, return_index=True)
    if len(known) < len(indices) or known[0] < 0 or known[-1] >= layout.sizes[name]:
        return None
    found = np.searchsorted(known, places[name]).clip(max=len(known) - 1)
    return order[found] if np.array_equal(known[found], places[name]) else None


def _check_order(labels: Any, axis: int, layout: Layout, places: Places, place: str) -> None:
    """Warns if labels that are taken in order are 0..n-1, or the places' own, in another order."""
    indices = _indices(labels, layout)
    if indices is None:
        return
    lines = [
        np.moveaxis(wanted, axis, -1).reshape(-1, len(indices))[0]
        for wanted in places.values()
        if wanted.ndim >= -axis and wanted.size and wanted.shape[axis] == len(indices)
    ]
    if is_counting(labels) or any(np.array_equal(indices, line) for line in lines):
        return
    ascending = np.sort(indices)
    if is_counting(ascending) or any(np.array_equal(ascending, np.sort(line)) for line in lines):
        warn(
            f"{place}: its index is in another order, and is ignored, as the values are taken in "
            "the order given; use .sort_index() or .loc[...] to follow the index, or .to_numpy() "
            "to keep this order"
        )


def _by_pairs(values: NDArray[Any], pairs: Any, places: Places, place: str) -> NDArray[Any]:
    shape = np.broadcast_shapes(*(wanted.shape for wanted in places.values()))
    if set(places) == set(DIMENSIONS) and pairs.is_unique:
        wanted = [np.broadcast_to(places[name], shape).ravel() for name in pairs.names]
        found = pairs.get_indexer(type(pairs).from_arrays(wanted))
        if (found >= 0).all():
            return np.asarray(values[found.reshape(shape)])
    if values.shape != shape:
        raise ValueError(
            f"{place}: its (world, agent) index does not hold each place that it is for just "
            "once; select with .loc[...], reduce with .groupby(...), or fill with .reindex(...)"
        )
    return values


def _by_ids(labels: Any, layout: Layout, wanted: NDArray[np.intp], place: str) -> NDArray[np.intp]:
    """Where each wanted agent or household lies among the labels."""
    indices, member = layout.found(labels), layout.member
    if not labels.is_unique:
        problem = f"repeats {labels[labels.duplicated()].tolist()[0]!r}"
    elif (indices < 0).any():
        problem = f"has {labels[indices < 0].tolist()[0]!r}, which is no {member}'s id"
    else:
        order = np.full(len(layout.ids), -1)
        order[indices] = np.arange(len(indices))
        found = np.asarray(order[wanted])
        if (found >= 0).all():
            return found
        problem = f"lacks {layout.ids[wanted[found < 0][:1]].tolist()[0]!r}"
    ids = "the population's index" if member == "agent" else "sim.households as its index"
    raise ValueError(
        f"{place}: it is matched to the {member}s by its index, which {problem}; give it {ids}, or "
        "use .to_numpy() to take it in order"
    )
