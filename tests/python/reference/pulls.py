"""Rates that would bring their own level to rest within half a step."""

import ast
import math

from reference.arithmetic import parsed

_STOPPED = 1e-9
#: How a formula depends on a level: not at all, being a trait; linearly; or in any other way.
_TRAIT, _LINEAR, _OTHER = range(3)


class TooQuick(Exception):
    """The run must stop, and name `step_minutes`."""


def exact_share(strength, hours):
    """The mean of exp(-strength * t) over those hours."""
    return -math.expm1(-strength * hours) / (strength * hours)


def is_quick(strength, hours):
    return strength * hours >= 2 * (1 - _STOPPED)


def refuse_if_too_quick(level, half, left, width):
    """`left` is the share of its rate that remains once the level alone has moved to `half`."""
    move = abs(half - level)
    reverses = left < -_STOPPED and is_moving(level, half)
    if reverses or (left < _STOPPED and move > width / 1000):
        raise TooQuick


def is_moving(level, half):
    return abs(half - level) > _STOPPED * (1 + abs(level))


def refuse_if_loop_too_quick(store, slopes, through_totals, move, width):
    """`slopes[a, b]` is what a's rate gains by b's half step, over b's rate."""
    left = 1 + slopes[store, store] + through_totals
    for other in {a for a, _ in slopes} - {store}:
        if (others_left := 1 + slopes[other, other]) > _STOPPED:
            left -= abs(slopes[store, other] * slopes[other, store]) / others_left
    if left < _STOPPED and abs(move) > width / 1000:
        raise TooQuick


def is_linear(view, paths, store):
    """Whether those fields are linear in a stored level, and read only traits besides."""
    return all(_degree_of(view, path, store, _TRAIT) <= _LINEAR for path in paths)


def _degree_of(view, path, store, x):
    given = view.given(path)
    if isinstance(given, dict):
        return x if given.get("kind") == "linear" or ("kind" in given and not x) else _OTHER

    def degree(node):
        match node:
            case ast.Name("x"):
                return x
            case ast.Name(name) if name in view.model.levels:
                return _LINEAR if view.model.store_of(name)[0] == store else _OTHER
            case ast.Name("mood"):
                return _OTHER
            case ast.Attribute(ast.Name(place), name) if place in view.model.venues:
                # A parameter that no venue has a cell for is just its default.
                is_parameter = name not in ("size", "seats", "open", "pull", *view.model.measures)
                has_cells = any(name in venue.cells for venue in view.model.venues[place])
                return _TRAIT if is_parameter and not has_cells else _OTHER
            case ast.Name("pi" | "household_size"):
                return _TRAIT
            case ast.Name() | ast.Attribute():
                name = ast.unparse(node)
                return _degree_of(view, name, store, x) if view.has(name) else _OTHER
            case ast.BinOp(left, ast.Add() | ast.Sub(), right):
                return max(degree(left), degree(right))
            case ast.BinOp(left, ast.Mult(), right):
                return degree(left) + degree(right)
            case ast.BinOp(left, ast.Div(), right):
                return degree(left) + 2 * degree(right)
            # The generator clips only what lies within the bounds already.
            case ast.UnaryOp(ast.USub(), inner) | ast.Call(ast.Name("clip"), [inner, *_]):
                return degree(inner)
            case ast.Call(ast.Name(curve), [inner]) if view.has(curve):
                return _degree_of(view, curve, store, degree(inner))
            case ast.Call(ast.Name("uniform" | "normal" | "exp" | "abs"), parts):
                return 2 * max(map(degree, parts))
            case ast.Call():
                return _OTHER
        parts = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
        return 2 * max(map(degree, parts), default=_TRAIT)

    return degree(parsed(given)) if isinstance(given, str) else _TRAIT
