"""The graph that tracing builds, in which equal expressions are one node."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass

_DEEPEST_MERGE = 64


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Node:
    """An operator or a function with its operands, or else a leaf with its text.

    A leaf's `op` is "number", "word" for a name or a call that takes only names, "written" for
    the user's own expression, or "fault" or "refuse" for a message.
    """

    op: str
    text: str
    operands: tuple[Node, ...]


@functools.cache
def _interned(op: str, text: str, operands: tuple[Node, ...]) -> Node:
    return Node(op, text, operands)


def forget_all() -> None:
    """Ends a trace, and frees its nodes."""
    _interned.cache_clear()


def is_current(node: Node) -> bool:
    """Whether it was made in this trace."""
    return _interned(node.op, node.text, node.operands) is node


def leaf(op: str, text: str) -> Node:
    """A node without operands."""
    return _interned(op, text, ())


def apply(op: str, *operands: Node) -> Node:
    """An operator or a function of expressions; "if" takes the condition first."""
    return _interned(op, "", operands)


def number(value: float) -> Node:
    """A constant."""
    if math.isnan(value):
        return apply("/", number(0), number(0))
    return leaf("number", repr(float(value)).removesuffix(".0").replace("inf", "1e999"))


def curve(described: str, x: Node) -> Node:
    """A curve object, described in JSON, of `x`."""
    return _interned("curve", described, (x,))


def naming(function: str, *names: str) -> Node:
    """A call whose arguments are names, such as `doing(sleep)`."""
    return leaf("word", f"{function}({', '.join(names)})")


def reading(path: str) -> Node:
    """A level, a parameter or a path."""
    return leaf("word", path)


def either(condition: Node, then: Node, otherwise: Node, depth: int = 0) -> Node:
    """`then if condition else otherwise`, with what the two have in common written once."""
    if then is otherwise:
        return then
    ours, theirs = then.operands, otherwise.operands
    is_alike = (then.op, then.text, len(ours)) == (otherwise.op, otherwise.text, len(theirs))
    if is_alike and depth < _DEEPEST_MERGE:
        differing = [at for at in range(len(ours)) if ours[at] is not theirs[at]]
        if len(differing) == 1 and differing[0] >= _LEADING_OPERANDS.get(then.op, 0):
            (at,) = differing
            chosen = either(condition, ours[at], theirs[at], depth + 1)
            return _interned(then.op, then.text, (*ours[:at], chosen, *ours[at + 1 :]))
    return apply("if", condition, then, otherwise)


#: How many of a function's operands the core must see as they were written.
_LEADING_OPERANDS = {"if": 1, "evaluate": 1, "shift": 2}
