"""The graph that tracing builds, in which equal expressions are one node."""

from __future__ import annotations

import math
import weakref
from collections.abc import Iterable
from dataclasses import dataclass

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
CONDITIONS = (*COMPARISONS, "and", "or", "not", "is_nan")
_DEEPEST_MERGE = 64


@dataclass(eq=False, slots=True, weakref_slot=True, repr=False)
class Node:
    """An operator or a function with its operands, or else a leaf with its text.

    A leaf's `op` is "number", "word" for a name or a call that takes only names, "among" for a
    test of a name, "written" for the user's own expression, or "fault" or "refuse" for a message.
    "drive" only notes that a field of the drive type was read.
    """

    op: str
    text: str
    operands: tuple[Node, ...]


_LIVING: weakref.WeakValueDictionary[object, Node] = weakref.WeakValueDictionary()


def _interned(op: str, text: str, operands: tuple[Node, ...]) -> Node:
    key = op, text, operands
    return _LIVING.get(key) or _LIVING.setdefault(key, Node(*key))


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
    """A call whose arguments are names, such as `amount(on_finish.food)`."""
    return leaf("word", f"{function}({', '.join(names)})")


def among(question: str, *names: str) -> Node:
    """Whether a name is one of those, such as `target(food, money)`."""
    return leaf("among", naming(question, *names).text)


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


def operands_first(roots: Iterable[Node]) -> list[Node]:
    """All that they are made of. Without recursion, since a long sum is a deep tree."""
    done: dict[Node, None] = {}
    pending = list(roots)[::-1]
    while pending:
        if waiting := [operand for operand in pending[-1].operands if operand not in done]:
            pending += reversed(waiting)
        else:
            done[pending.pop()] = None
    return list(done)


#: How many of a function's operands the core must see as they were written.
_LEADING_OPERANDS = {"if": 1, "evaluate": 1, "shift": 2}
