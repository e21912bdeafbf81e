"""One rule for values that have labels: the labels are followed, or the values are refused."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from needsim.arguments.arrays import floats
from needsim.arguments.labels import Axis, axes_of, is_counting
from needsim.arguments.layout import Layout, Places

_Rows = NDArray[np.intp]
_IDS = {"agent": "sim.ids", "household": "sim.households"}
_IN_ORDER = "or use .to_numpy() to take the values in order"


def numbers_for(
    given: Any, layout: Layout, place: str, rows: _Rows | None = None
) -> NDArray[np.float64]:
    """`given` as floats for those rows of `layout`, or for all. The caller broadcasts them."""
    return matched(given, floats(given, place), layout, place, rows)


def matched(
    given: Any, values: NDArray[Any], layout: Layout, place: str, rows: _Rows | None = None
) -> NDArray[Any]:
    """The `values` of `given`, each where its labels say. Raises ValueError if they do not fit."""
    if not values.ndim or type(given) is np.ndarray or (type(given) is list and values.ndim == 1):
        return values
    if values.ndim == 2 and isinstance(given, list | tuple) and any(map(axes_of, given)):
        line = layout.only(layout.last)
        wanted = np.atleast_2d(layout.places(rows).get(layout.last, 0))
        return np.array(
            [
                matched(row, values[at], line, place, wanted[at % len(wanted)])
                for at, row in enumerate(given)
            ]
        )
    if not (axes := axes_of(given)):
        return values
    places = layout.places(rows)
    is_grid = len(axes) == 2 or any(wanted.ndim == 2 for wanted in places.values())
    positions = []
    for at, dimension in enumerate(_dimensions(axes, layout, places, place)):
        if (labels := axes[at].labels) is not None:
            levels = layout.pairs(labels) or {dimension: labels}
            positions.append(_positions(levels, layout, places, place))
        else:
            in_order = np.arange(values.shape[at])
            positions.append(in_order[:, None] if is_grid and dimension == "world" else in_order)
    try:
        return np.asarray(values[tuple(positions)])
    except IndexError:
        raise ValueError(f"{place}: the shape {values.shape} does not fit those picked") from None


def _dimensions(axes: list[Axis], layout: Layout, places: Places, place: str) -> list[str]:
    """What each axis runs along: by its name, or else as in a per-agent array."""
    names, labels = [layout.dimension_of(axis.name) for axis in axes], axes[0].labels
    are_worlds = labels is None or (
        len(labels) <= layout.count("world") and (layout.indices("world", labels) >= 0).all()
    )
    if len(axes) == 1:
        if names[0] or labels is None or not (are_worlds and _is_across_worlds(places)):
            return [names[0] or layout.last]
        if layout.last == "world" or (layout.indices(layout.last, labels) < 0).any():
            return ["world"]
    elif names == [None, None]:
        is_tall = not are_worlds or (not is_counting(labels) and labels.equals(layout.ids))
        return [layout.member, "world"] if is_tall else ["world", layout.member]
    elif len(axes) == 2:
        unnamed = layout.member if "world" in names else "world"
        if (dimensions := [name or unnamed for name in names]).count("world") == 1:
            return dimensions
    raise ValueError(
        f"{place}: its labels do not say which are worlds and which are {layout.member}s; name "
        f"each axis 'world' or {layout.member!r}, as with .rename_axis('world'), {_IN_ORDER}"
    )


def _is_across_worlds(places: Places) -> bool:
    """Whether one agent or household is picked in several worlds, as by `[:, 3]`."""
    varying = [name for name, each in places.items() if each.ndim == 1 and (each != each[:1]).any()]
    return varying == ["world"]


def _positions(levels: dict[str, Any], layout: Layout, places: Places, place: str) -> _Rows:
    """Where each wanted place lies along an axis, which has labels for one dimension or two."""

    def refusal(problem: str) -> ValueError:
        return ValueError(
            f"{place}: it is matched to the {'s and '.join(levels)}s by its index, which "
            f"{problem}; select with .loc[...] or fill with .reindex(...), {_IN_ORDER}"
        )

    if "agent" in places and "household" in levels and layout.homes is not None:
        places = {**places, "household": layout.homes()[places["agent"]]}
    (name, labels), *others = levels.items()
    is_plain = name == "agent" and name in places and not others and labels.nlevels == 1
    if is_plain and labels.dtype != bool and labels.equals(layout.known(name, labels)):
        return places[name]
    found = {}
    for name, labels in levels.items():
        if name in places:
            found[name] = layout.indices(name, labels)
            if (lost := found[name] < 0).any():
                stranger = labels[lost].tolist()[0]
                among = f"while they are numbered from 0 to {layout.count(name) - 1}"
                if layout.ids_for(name, labels) is not None:
                    among = f"which is no {name}'s id in {_IDS[name]}"
                raise refusal(f"has {stranger!r}, {among}")
            layout.check_not_people(name, labels, found[name], place, are_all_needed=True)
        elif len(labels.unique()) != 1 or (name == "agent" and layout.other is not None):
            raise ValueError(
                f"{place}: its index labels {name}s, but there is no {name} axis here; reduce it "
                f"to a value for each {layout.last} with .groupby(...), or select with .xs(...)"
            )
    if not found:
        return np.zeros((), np.intp)
    order = np.full([layout.count(name) for name in found], -1)
    own = np.arange(len(labels))
    order[tuple(found.values())] = own
    if (repeats := order[tuple(found.values())] != own).any():
        raise refusal(f"repeats {_one([each[repeats][:1] for each in levels.values()])}")
    wanted = np.broadcast_arrays(*(places[name] for name in found))
    positions = np.asarray(order[tuple(wanted)])
    if (lacking := positions < 0).any():
        first = [
            layout.known(name, levels[name])[each[lacking][:1]]
            for name, each in zip(found, wanted, strict=True)
        ]
        raise refusal(f"lacks {_one(first)}")
    return positions


def _one(levels: list[Any]) -> str:
    """The first label of an index with those levels."""
    parts = tuple(each.tolist()[0] for each in levels)
    return repr(parts if len(parts) > 1 else parts[0])
