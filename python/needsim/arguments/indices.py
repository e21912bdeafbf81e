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
from needsim.arguments.layout import Layout
from needsim.arguments.matching import matched
from needsim.arguments.scalars import lone
from needsim.errors import BadIndexError

_PLAIN = frozenset({int, bool, EllipsisType, type(None)})


def take(values: NDArray[Any], index: Any, layout: Layout, place: str = "index") -> Any:
    """What `index` picks of an array that has that layout. Raises BadIndexError."""
    return indexed(values, numpy_index(index, layout, place)[0], layout, place)


def numpy_index(index: Any, layout: Layout, place: str) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """`index` as a tuple of what NumPy takes, and the dimension that each part says it is for.

    Names, ids or labels alone pick those agents in every world.
    """
    if isinstance(index, tuple):
        given = index
    elif type(index) in _PLAIN:
        return (index,), (None,)
    elif (pairs := _pairs(index, layout, place)) is not None:
        given = pairs
    else:
        given = (index,)
    if _PLAIN.issuperset(map(type, given)):
        return given, (None,) * len(given)
    parts, meanings = zip(*[_part(part, layout, place) for part in given], strict=True)
    if not any(meanings):
        return parts, meanings
    dimensions = tuple(layout.sizes)
    if len(parts) == 1 and dimensions == ("world", *meanings):
        return (slice(None), *parts), dimensions
    for meant, axis in zip(meanings, first_axes(parts, len(dimensions)), strict=True):
        if meant and dimensions[axis : axis + 1] != (meant,):
            raise BadIndexError(
                f"{place}: the axes here are ({', '.join(dimensions)}), so axis {axis} cannot pick "
                f"by {meant}; follow that order, and put several names in one list"
            )
    return parts, meanings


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


def _pairs(index: Any, layout: Layout, place: str) -> tuple[Any, ...] | None:
    """The levels of a (world, agent) index, or a mask over one as an array."""
    if len(axes := axes_of(index)) == 1 and layout.pairs(axes[0].labels):
        mask = _whole_or_boolean(index, array(index, place), place)
        if mask.dtype == bool:
            return (np.broadcast_to(matched(index, mask, layout, place), layout.shape),)
    if not (levels := layout.pairs(index)):
        return None
    for name, labels in levels.items():
        if name not in layout.sizes and (name != "world" or len(labels.unique()) > 1):
            raise BadIndexError(
                f"{place}: picks by {name}, but there is no {name} axis here; select one with "
                f".xs(0, level={name!r})"
            )
    return tuple(levels[name] for name in layout.sizes)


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
    meant = layout.dimension_of(getattr(given, "name", None))
    if layout.has_ids and (labels := _ids_in(given, meant, layout)) is not None:
        return _from_ids(labels, meant or layout.member, layout, place), meant or layout.member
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
    if values.dtype != bool:
        return (values if values.ndim else int(values)), meant
    if len(axes := axes_of(given)) != 1 or axes[0].labels is None:
        own = layout.dimension_of(axes[0].name) if len(axes) == 1 else None
        return values if len(axes) == 1 else matched(given, values, layout, place), own
    along = "world" if layout.dimension_of(axes[0].name) == "world" else layout.last
    return matched(given, values, layout.only(along), place), along


def _ids_in(given: Any, meant: str | None, layout: Layout) -> Any:
    """The ids that a pandas Index holds, or a column that is named for them. Otherwise None."""
    import pandas as pd

    if meant and len(axes_of(given)) == 1:
        given = pd.Index(np.asarray(given).tolist(), name=given.name)
    if not isinstance(given, pd.Index) or given.dtype.kind == "b":
        return None
    return None if layout.ids_for(meant or layout.member, given) is None else given


def _from_ids(labels: Any, dimension: str, layout: Layout, place: str) -> NDArray[np.intp]:
    indices = layout.indices(dimension, labels)
    if (indices < 0).any():
        raise BadIndexError(
            f"{place}: this picks by id, and no {dimension} has the id "
            f"{labels[indices < 0].tolist()[0]!r}; use .to_numpy() to pick by place"
        )
    layout.check_not_people(dimension, labels, indices, place)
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
