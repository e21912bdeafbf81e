"""Works out a trace's nodes for many states at once, as the core would."""

from __future__ import annotations

import json
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from needsim.model.curves import CURVE
from needsim.tracing.arguments import Setting
from needsim.tracing.nodes import Node

Floats = NDArray[np.float64]
#: A column for each leaf that is read, and one for each of `Setting.names` with the name's place.
States = dict[Hashable, Floats]

#: Made-up meanings for the core's functions. The plain method is given the same, so any will do.
MADE_UP: dict[str, Callable[..., Any]] = {
    "as_read": lambda number: number,
    "evaluate": lambda expression: expression,
    "shift": lambda expression, level, amount: expression * amount,
    "default_level": lambda raw, low, high: high - raw + low / 2,
    "default_change": lambda change, raw=0, low=0, high=0: (high - raw + low / 2) / 8 - change,
}


def _passing_nan(function: Callable[..., Any]) -> Callable[..., Floats]:
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, function(a, b))


def _choice(condition: Floats, then: Any, otherwise: Any) -> Floats:
    return np.where(np.isnan(condition), np.nan, np.where(condition != 0, then, otherwise))


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": lambda a, b=None: -a if b is None else a - b,
    "*": np.multiply,
    "/": np.divide,
    "%": np.remainder,
    "**": _passing_nan(np.power),
    "<": _passing_nan(np.less),
    "<=": _passing_nan(np.less_equal),
    ">": _passing_nan(np.greater),
    ">=": _passing_nan(np.greater_equal),
    "==": _passing_nan(np.equal),
    "!=": _passing_nan(np.not_equal),
    "if": _choice,
    "and": lambda a, b: _choice(a, _choice(b, 1, 0), 0),
    "or": lambda a, b: _choice(a, 1, _choice(b, 1, 0)),
    "not": lambda a: _choice(a, 0, 1),
    "is_nan": lambda a: np.isnan(a).astype(float),
    "min": np.minimum,
    "max": np.maximum,
    **{name: getattr(np, name) for name in ("abs", "floor", "sqrt", "exp", "log", "sin", "cos")},
    **MADE_UP,
}
_ROUNDING = ("+", "-", "*", "/", "**", "exp", "log", "sin", "cos")


def evaluated(
    order: Sequence[Node],
    states: Mapping[Hashable, Floats],
    setting: Setting,
    noise: np.random.Generator | None = None,
) -> dict[Node, Floats]:
    """Each node of `order`, in which operands come first, in each state. A fault is NaN.

    With `noise`, the last digits of each rounded result are changed, unless it is nearly round.
    Nor is a whole number changed, as Python's ints are exact.
    """
    size = len(states["type"])
    values: dict[Node, Floats] = {}
    for node in order:
        operands = [values[operand] for operand in node.operands]
        if node.op == "curve":
            value = CURVE.check(json.loads(node.text), "curve")(*operands)
        elif operands:
            value = _OPERATIONS[node.op](*operands)
        elif node.op == "among":
            question, _, names = node.text.removesuffix(")").partition("(")
            fits = [name in names.split(", ") for name in setting.options.get(question, ())]
            value = np.array(fits, float)[states[question].astype(int)] if fits else np.ones(size)
        elif node in states:
            value = states[node]
        else:
            value = np.full(size, float(node.text) if node.op == "number" else np.nan)
        if noise is not None and node.op in _ROUNDING:
            is_long = (abs(value - value.astype(np.float32)) > 1e-12 * abs(value)) & (value % 1 > 0)
            value = value * (1 + is_long * noise.uniform(-1e-15, 1e-15, size))
        values[node] = value
    return values
