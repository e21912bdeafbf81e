"""What the branches taken so far say, so that one which cannot be reached is not followed."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping

from needsim.tracing import nodes
from needsim.tracing.nodes import Node

#: The lowest and the highest that a number can be.
Span = tuple[float, float]

_ANY: Span = (-math.inf, math.inf)
_DEEPEST = 32
_MONOTONE: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "min": min,
    "max": max,
}


class Facts:
    """The conditions that hold on one way through a method, and the bounds that they set."""

    def __init__(self, bounded: Mapping[str, Span]) -> None:
        self._truths: dict[Node, bool] = {}
        self._spans = {nodes.reading(name): span for name, span in bounded.items()}

    def truth(self, condition: Node) -> bool | None:
        """Whether it holds, or None if that is open."""
        test, sign = _canonical(condition)
        holds = self._truths.get(test)
        if holds is None and test.op == "number":
            holds = float(test.text) != 0
        if holds is None and test.op in ("<", "=="):
            (low, high), (least, most) = map(self._stated, test.operands)
            if high < least:
                holds = test.op == "<"
            elif low > most or (low == most and test.op == "<"):
                holds = False
            elif low == high == least == most:
                holds = True
        return None if holds is None else holds == sign

    def assume(self, condition: Node, holds: bool) -> None:
        """Notes the branch that is taken."""
        test, sign = _canonical(condition)
        self._truths[test] = holds = holds == sign
        if test.op == "<":
            lower, upper = test.operands if holds else test.operands[::-1]
            floor, ceiling = self._stated(lower)[0], self._stated(upper)[1]
            if holds:
                floor, ceiling = math.nextafter(floor, math.inf), math.nextafter(ceiling, -math.inf)
            self.narrow(lower, (-math.inf, ceiling))
            self.narrow(upper, (floor, math.inf))
        elif test.op == "==" and holds:
            for one, other in (test.operands, test.operands[::-1]):
                self.narrow(one, self._stated(other))

    def narrow(self, node: Node, span: Span) -> None:
        """Notes that a number lies within those bounds."""
        if node.op != "number":
            self._spans[node] = _overlap(self._stated(node), span)

    def span(self, node: Node) -> Span:
        """Bounds for a number, from those of its operands too."""
        return self._span(node, {}, 0)

    def _span(self, node: Node, known: dict[Node, Span], depth: int) -> Span:
        if node not in known:
            derived = _ANY
            if node.operands and depth < _DEEPEST:
                derived = _derived(
                    node.op, [self._span(n, known, depth + 1) for n in node.operands]
                )
            known[node] = _overlap(self._stated(node), derived)
        return known[node]

    def _stated(self, node: Node) -> Span:
        if node.op == "number":
            return float(node.text), float(node.text)
        return self._spans.get(node, _ANY)


def _canonical(condition: Node) -> tuple[Node, bool]:
    """The one form of a test and of its opposite, and which of the two `condition` is."""
    match condition.op, condition.operands:
        case "not", [inner]:
            test, sign = _canonical(inner)
            return test, not sign
        case ">" | "<=" as op, [left, right]:
            return nodes.apply("<", right, left), op == ">"
        case ">=" | "!=" as op, [left, right]:
            return nodes.apply("<" if op == ">=" else "==", left, right), False
    return condition, True


def _overlap(one: Span, other: Span) -> Span:
    return max(one[0], other[0]), min(one[1], other[1])


def _derived(op: str, spans: list[Span]) -> Span:
    match op, spans:
        case _ if op in nodes.CONDITIONS:
            return 0, 1
        case "if", [_, then, otherwise]:
            return min(*then, *otherwise), max(*then, *otherwise)
        case "-", [(low, high)]:
            return -high, -low
        case "floor", [(low, high)] if math.isfinite(low + high):
            return math.floor(low), math.floor(high)
        case "%", [(low, _), (least, most)] if least > 0:
            return 0, math.nextafter(most, 0) if low >= 0 else most
        case "/", [left, right] if right[0] > 0:
            ends = [one / other for one in left for other in right]
        case _, [left, right] if op in _MONOTONE:
            ends = [_MONOTONE[op](one, other) for one in left for other in right]
        case _:
            return _ANY
    return _ANY if any(map(math.isnan, ends)) else (min(ends), max(ends))
