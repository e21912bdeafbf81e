"""Who a call is for: `agent=`, `world=` and `id=`, an `index=`, or what is given by position."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from needsim.arguments.indices import first_axes, numpy_index
from needsim.arguments.labels import axes_of
from needsim.arguments.layout import Layout
from needsim.arguments.rows import lone_row, picked_rows
from needsim.arguments.scalars import lone
from needsim.errors import BadIndexError

_Rows = NDArray[np.intp]


def picked(layout: Layout, who: Any, index: Any, agent: Any, world: Any, id: Any) -> _Rows:
    """The rows that a call's arguments pick. On a stock's layout, `id` is a household's."""
    if agent is id is ... and index is world is None:
        row = None if who is ... else lone_row(who, layout.shape)
        if row is not None and (
            layout.ids is None or (who[-1] if type(who) is tuple else who) < layout.least_id
        ):
            return np.array(row)
        return picked_rows(who, layout) if who is ... or who is None else by_position(who, layout)
    has_who, has_index = who is not ... and who is not None, index is not ... and index is not None
    if has_who + has_index + (agent is not ...) + (id is not ...) > 1 or (
        has_index and world is not None
    ):
        raise TypeError(
            "say who in one way: by position, with agent= or with id=, and world= if you like; or "
            "with index= alone"
        )
    if agent is id is ... and world is None:
        return by_position(who, layout) if has_who else picked_rows(index, layout)
    if agent is None or id is None:
        raise TypeError("agent= and id= cannot be None; leave them out to pick everybody")
    if any(_is_paired(each, world) for each in (who, agent, id)):
        raise TypeError(
            "a list of agents picks each of them in each world that is picked; give plain "
            "lists for that, or index=(table['world'], table['agent']) for pairs"
        )
    member = layout.member
    if id is not ...:
        members = layout.with_ids(id)
    elif has_who:
        members = by_position(who, layout.only(member))
    else:
        members = _along(member, agent, layout) if member in layout.sizes else np.array(0)
    if world is None:
        world = ... if "world" in layout.sizes else 0
    return np.asarray(np.add.outer(_along("world", world, layout) * layout.count(member), members))


def _is_paired(agents: Any, world: Any) -> bool:
    """Whether labelled agents seem to be one for each world."""
    if hasattr(agents, "iloc") and hasattr(world, "iloc"):
        return True
    if not hasattr(agents, "to_numpy") or np.ndim(agents) != 1 or agents.dtype == bool:
        return False
    is_by_world = [axis.name for axis in axes_of(agents)] == ["world"]
    return is_by_world or (hasattr(world, "to_numpy") and np.shape(world) == np.shape(agents))


def by_position(who: Any, layout: Layout, *, is_key: bool = False) -> _Rows:
    """The rows of an index that no keyword explains. Raises BadIndexError if it could mean two."""
    place, shape = "actions" if is_key else "index", layout.shape
    if isinstance(who, bool | np.bool_) or (type(who) is tuple and not who and shape):
        raise BadIndexError(
            f"{who!r} would pick everybody or nobody; give a list, or a mask of all"
        )
    # The usual cases first, which need no more than a look at the last axis.
    last = who[-1] if type(who) is tuple and len(who) == len(shape) > 0 else None
    last = who if len(shape) < 2 and last is None else last
    if last is not None and (layout.ids is None or (type(last) is int and not layout.is_id(last))):
        return picked_rows(who, layout, place)
    if type(who) is np.ndarray and who.dtype == bool and who.shape == shape:
        return np.flatnonzero(who)
    parts, meanings = numpy_index(who, layout, place)
    for part, meant, axis in zip(parts, meanings, first_axes(parts, len(shape)), strict=True):
        if meant and isinstance(who, list):  # Places among names.
            check_not_an_id(np.array([each for each in who if type(each) is int], int), layout)
        if meant or not (type(part) is int or isinstance(part, np.ndarray)):
            continue
        is_mask = isinstance(part, np.ndarray) and part.dtype == bool
        if len(parts) < len(shape):
            if np.shape(part) * 2 == shape if is_mask else np.size(part):
                raise _agent_or_world(part, layout, is_key)
        elif axis == len(shape) - 1 and not is_mask:
            check_not_an_id(part, layout, is_key=is_key)
    return picked_rows(parts, layout, place)


def check_not_an_id(given: int | NDArray[Any], layout: Layout, *, is_key: bool = False) -> None:
    """Raises BadIndexError if one of those places is also the id of somebody else."""
    if (number := layout.id_of_another(given)) is None:
        return
    member, count = layout.member, layout.count(layout.member)
    by_id, by_place = ("id=", "agent=") if member == "agent" else ("household=", "index=")
    by_id, by_place = f"{by_id}{number!r}", f"{by_place}{number}"
    if is_key:
        by_id, by_place = repr(str(number)), "an array of orders"
    if not -count <= int(number) < count:
        raise BadIndexError(
            f"there is no {member} {number} among {count}; write {by_id} for the one with that id"
        )
    raise BadIndexError(
        f"{number} could be the {member} at that place, or another who has that id; write {by_id} "
        f"for the id, or {by_place} for the place"
    )


def _agent_or_world(part: Any, layout: Layout, is_key: bool) -> BadIndexError:
    shown, member = part if type(part) is int else "[...]", layout.member
    fix = f"{member}={shown} or world={shown}"
    if member == "agent" and layout.id_of_another(part) is not None:
        fix += f", or write id={shown} for the one with that id"
    if is_key:
        fix = f"(..., {shown}) for the agent, or ({shown}, ...) for the world"
    return BadIndexError(f"{shown} could pick {member}s or whole worlds; write {fix}")


def _along(dimension: str, given: Any, layout: Layout) -> _Rows:
    """The indices that one keyword picks."""
    if type(given) is int and 0 <= given < layout.count(dimension):
        return np.array(given)
    if isinstance(lone(given), bool | np.bool_):
        raise TypeError(f"{dimension} must be a whole number or a list, got {given!r}")
    if isinstance(given, tuple):
        given = list(given)
    return picked_rows(given, layout.only(dimension), dimension)
