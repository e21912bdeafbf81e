"""An order for each agent, as `Simulation.step` takes them."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from needsim.arguments.arrays import array
from needsim.arguments.layout import Layout
from needsim.arguments.matching import matched
from needsim.arguments.picking import by_position
from needsim.base.spelling import normalize, suggestion
from needsim.errors import UnknownNameError

NO_ORDER = -1


def order_numbers(given: Any, layout: Layout, names: list[str]) -> NDArray[np.int64]:
    """Each agent's order as its place in `names`, or -1 for none, in the layout's shape."""
    if type(given) is dict or isinstance(given, Mapping):
        orders = np.full(layout.shape, NO_ORDER, dtype=np.int64)
        for index, action in given.items():
            orders.flat[by_position(index, layout, is_key=True)] = _number(action, names)
        return orders
    numbers = matched(given, _numbers(given, names), layout, "actions")
    try:
        return np.broadcast_to(numbers, layout.shape)
    except ValueError:
        one_hot = numbers.shape == (*layout.shape, len(names))
        raise ValueError(
            f"actions: the shape {numbers.shape} does not broadcast to the agents' shape "
            f"{layout.shape}; give one order an agent, "
            + ("as scores.argmax(axis=-1) does" if one_hot else "with -1 for none")
        ) from None


def _numbers(given: Any, names: list[str]) -> NDArray[np.int64]:
    if isinstance(given, list | tuple):
        array(given, "actions")  # For its checks. It makes one type of names, numbers and booleans.
        values = np.array(given, dtype=object)
    elif hasattr(given, "isna") and given.ndim == 1 and given.dtype.kind == "O":
        values = given.to_numpy(dtype=object, na_value=None)  # pandas makes NaN of a None.
    else:
        values = array(given, "actions")
    if values.dtype.kind in "iu":
        for extreme in (values.min(), values.max()) if values.size else ():
            _number(extreme, names)
        return values.astype(np.int64)
    # With its type, since True and 1.0 are equal to 1.
    items = values.ravel().tolist() if values.dtype.kind in "bfUTO" else list(values.flat)
    keys = list(zip(map(type, items), items, strict=True))
    try:
        known = {key: _number(key[1], names) for key in dict.fromkeys(keys)}
    except TypeError:  # Name the item, even if it has no hash.
        known = {key: _number(key[1], names) for key in keys}
    return np.fromiter(map(known.__getitem__, keys), np.int64, len(keys)).reshape(values.shape)


def _number(action: Any, names: list[str]) -> int:
    if action is None:
        return NO_ORDER
    if isinstance(action, str):
        name = normalize(action)
        if name not in names and name != "idle":
            raise UnknownNameError(f"unknown action {str(action)!r}{suggestion(name, names)}")
        return names.index(name) if name in names else NO_ORDER
    if isinstance(action, bool | np.bool_):
        raise TypeError(
            "actions: booleans name no action; to order those in a mask, give "
            "np.where(mask, number, -1)"
        )
    if isinstance(action, np.timedelta64) or not isinstance(action, int | np.integer):
        is_float = isinstance(action, float | np.floating)
        raise TypeError(
            f"actions must be whole numbers or actions' names, got {reprlib.repr(action)}"
            + ("; fill any gaps with -1, and convert with .astype(int)" if is_float else "")
        )
    if not NO_ORDER <= action < len(names):
        raise ValueError(
            f"actions: {action} is no action's number; there are {len(names)}, counted from 0 as "
            "in model.action_names, and -1 gives no order"
        )
    return int(action)
