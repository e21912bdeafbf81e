"""Indices: any of NumPy's, agents' names, ids, and labelled masks."""

import operator
import reprlib
from collections.abc import Iterable, Mapping
from types import EllipsisType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from needsim.arguments.arrays import array
from needsim.arguments.labels import axes_of
from needsim.arguments.layout import DIMENSIONS, Layout
from needsim.arguments.matching import is_pairs, matched
from needsim.arguments.scalars import lone
from needsim.errors import BadIndexError

_PLAIN = frozenset({int, bool, EllipsisType, type(None)})


def take(values: NDArray[Any], index: Any, layout: Layout, place: str = "index") -> Any:
    """What `index` picks of an array that has that layout. Raises BadIndexError."""
    return indexed(values, numpy_index(index, layout, place), layout, place)


def numpy_index(index: Any, layout: Layout, place: str) -> tuple[Any, ...]:
    """`index` as a tuple of what NumPy takes. Names or ids alone pick those in every world."""
    if isinstance(index, tuple):
        given = index
    elif type(index) in _PLAIN:
        return (index,)
    elif (pairs := _pairs(index, place)) is not None:
        return _from_pairs(pairs, layout, place)
    else:
        given = (index,)
    converted = [_part(part, layout, place) for part in given]
    parts = tuple(part for part, _ in converted)
    if not any(meant for _, meant in converted):
        return parts
    dimensions = tuple(layout.sizes)
    if len(parts) == 1 and dimensions == ("world", converted[0][1]):
        return (slice(None), *parts)
    for (_, meant), axis in zip(converted, first_axes(parts, len(dimensions)), strict=True):
        if meant and dimensions[axis : axis + 1] != (meant,):
            raise BadIndexError(
                f"{place}: the axes here are ({', '.join(dimensions)}), so axis {axis} cannot pick "
                f"by {meant}; follow that order, and put several names in one list"
            )
    return parts


def first_axes(parts: tuple[Any, ...], dimensions: int) -> list[int]:
    """The first axis that each part of a NumPy index applies to."""
    widths = [width(part) for part in parts]
    spare = max(dimensions - sum(widths), 0)
    spans = [spare if part is ... else each for part, each in zip(parts, widths, strict=True)]
    return [sum(spans[:at]) for at in range(len(parts))]


def width(part: Any) -> int:
    """How many axes a part of a NumPy index takes up. An Ellipsis counts for none."""
    if isinstance(part, np.ndarray) and part.dtype == bool:
        return int(part.ndim)
    return 0 if part is None or part is ... or isinstance(part, bool) else 1


def indexed(values: NDArray[Any], parts: tuple[Any, ...], layout: Layout, place: str) -> Any:
    """`values[parts]`, for parts that `numpy_index` gave. Raises BadIndexError."""
    try:
        return values[parts]
    except (IndexError, OverflowError) as error:
        last = np.ravel(parts[-1] if parts else [])
        beyond = last[last >= values.shape[-1]] if last.dtype.kind in "iu" and values.ndim else None
        hint = "" if beyond is None or not beyond.size else layout.hint_of_id(int(beyond[0]))
        raise BadIndexError(
            f"{place} does not fit the shape {values.shape}: {error}{hint}"
        ) from None


def _pairs(index: Any, place: str) -> Any:
    """The (world, agent) pairs that such an index holds, or that a mask over one picks."""
    if is_pairs(index):
        return index
    axes = axes_of(index)
    if len(axes) == 1 and is_pairs(axes[0].labels):
        mask = _whole_or_boolean(index, array(index, place), place)
        if mask.dtype == bool:
            return axes[0].labels[mask].reorder_levels(DIMENSIONS).sort_values()
    return None


def _from_pairs(pairs: Any, layout: Layout, place: str) -> tuple[Any, ...]:
    if layout.member != "agent":
        raise BadIndexError(f"{place}: picks agents, but a stock is indexed by household")
    for name in DIMENSIONS:
        if name not in layout.sizes and len(pairs.unique(name)) > 1:
            raise BadIndexError(
                f"{place}: picks from several {name}s, but there is no {name} axis here; select "
                f"one with .xs(0, level={name!r})"
            )
    return tuple(np.asarray(pairs.get_level_values(name)) for name in layout.sizes)


def _part(given: Any, layout: Layout, place: str) -> tuple[Any, str | None]:
    """One part of an index for NumPy, and the dimension that it says it is for, if it says."""
    if type(given) in _PLAIN:
        return given, None
    if isinstance(given, slice):
        if any(isinstance(end, str) for end in (given.start, given.stop)):
            raise TypeError(f"{place}: a slice takes no names; list them, as in ['Ann', 'Bob']")
        return slice(lone(given.start), lone(given.stop), lone(given.step)), None
    if isinstance(given, set | frozenset | Mapping):
        raise BadIndexError(f"{place}: an index needs an order; give a list, such as sorted(...)")
    if hasattr(given, "__index__") and not hasattr(given, "__array__"):
        return operator.index(given), None
    if layout.has_ids and (labels := _ids_in(given, layout)) is not None:
        return _from_ids(labels, layout, place), layout.member
    if isinstance(given, Iterable) and not (isinstance(given, str) or hasattr(given, "shape")):
        given = list(given)
    values = array(given, place)
    if values.dtype.kind in "UTO":
        items = np.array(given, dtype=object)  # Else NumPy makes text of the numbers among names.
        if any(isinstance(lone(item), str) for item in items.flat):
            member = layout.member
            indices = np.reshape([layout.one(member, item) for item in items.flat], items.shape)
            return (indices if indices.ndim else int(indices)), member
    values = _whole_or_boolean(given, values, place)
    if values.dtype == bool:
        return _mask(given, values, layout, place) if axes_of(given) else (values, None)
    name = getattr(given, "name", None)
    return (values if values.ndim else int(values)), name if name in DIMENSIONS else None


def _ids_in(given: Any, layout: Layout) -> Any:
    """The ids that a pandas Index holds, or a column that is named for them. Otherwise None."""
    import pandas as pd

    name = getattr(given, "name", None)
    if name is not None and name in layout.id_columns and len(axes_of(given)) == 1:
        given = pd.Index(np.asarray(given).tolist())
    is_ids = isinstance(given, pd.Index) and given.dtype.kind != "b" and layout.is_of_ids(given)
    return given if is_ids else None


def _from_ids(labels: Any, layout: Layout, place: str) -> NDArray[np.intp]:
    indices = layout.found(labels)
    if (indices < 0).any():
        raise BadIndexError(
            f"{place}: this picks by id, and no {layout.member} has the id "
            f"{labels[indices < 0].tolist()[0]!r}; use .to_numpy() to pick by place"
        )
    return indices


def _whole_or_boolean(given: Any, values: NDArray[Any], place: str) -> NDArray[Any]:
    if values.dtype == object:
        values = array(values.tolist(), place)
    if values.dtype.kind in "biu":
        return values
    if values.size == 0:
        return values.astype(np.intp)
    raise BadIndexError(
        f"{place} must be whole numbers, booleans, slices or agents' names, got "
        f"{reprlib.repr(given)}; fill any gaps, and convert with .astype(int) or .astype(bool)"
    )


def _mask(given: Any, mask: NDArray[Any], layout: Layout, place: str) -> tuple[Any, str | None]:
    if mask.ndim != 1:
        return matched(given, mask, layout, layout.places(), place), None
    name = axes_of(given)[0].name
    if name not in DIMENSIONS:
        name = layout.member if layout.has_ids else None
    line = layout.only(name or "agent")
    return matched(given, mask, line, line.places(), place), name
