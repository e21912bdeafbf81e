"""The expressions of the rules, read one float at a time from Python's own syntax tree."""

import ast
import functools
import itertools
import math
import operator

from reference.town import is_at

SLACK = 1e-9
_ROUNDING = 1e-12

_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.Mod: operator.mod,
}
_COMPARISONS = {
    ast.Lt: lambda order: order < 0,
    ast.LtE: lambda order: order <= 0,
    ast.Gt: lambda order: order > 0,
    ast.GtE: lambda order: order >= 0,
    ast.Eq: lambda order: order == 0,
    ast.NotEq: lambda order: order != 0,
}


class NearTie(Exception):
    """Two numbers differ by rounding alone, so the rules no longer fix what happens next."""


def compare(a, b):
    """-1, 0 or 1. Equal numbers are a true tie, which the rules do settle."""
    if a != b and math.isclose(a, b, rel_tol=_ROUNDING, abs_tol=_ROUNDING):
        raise NearTie(f"{a!r} against {b!r}")
    return (a > b) - (a < b)


def compare_in_turn(first, second):
    """Compares two tuples by their first places that differ."""
    return next(filter(None, map(compare, first, second)), 0)


def ranked(entries, key):
    """`entries` from the least `key`, a tuple, to the greatest."""
    return sorted(entries, key=functools.cmp_to_key(lambda a, b: compare_in_turn(key(a), key(b))))


def clamp(number, low, high):
    return min(max(number, low), high)


def between(hour, first, last):
    if compare(last - first, 24) >= 0:
        return 1.0
    first, last = (bound if 0 <= bound <= 24 else bound % 24 for bound in (first, last))
    after, before = compare(hour % 24, first) >= 0, compare(hour % 24, last) < 0
    return float(after or before if first > last else after and before)


def through_points(points, x):
    if x <= points[0][0]:
        return points[0][1]
    for (x0, y0), (x1, y1) in itertools.pairwise(points):
        if x < x1:
            return y0 + (y1 - y0) * (x - x0) / (x1 - x0)
    return points[-1][1]


def through_keys(keys, pre, post, x):
    """Unity's AnimationCurve, of two or more keys that are in order."""
    first, last = keys[0]["time"], keys[-1]["time"]
    mode = pre if compare(x, first) < 0 else post if compare(x, last) >= 0 else None
    if mode in ("loop", "ping_pong"):
        laps, rest = divmod(x - first, last - first)
        x = last - rest if mode == "ping_pong" and laps % 2 else first + rest
    if compare(x, first) <= 0:
        return keys[0]["value"]
    for left, right in itertools.pairwise(keys):
        if compare(x, right["time"]) < 0:
            return _between_keys(left, right, x)
    return keys[-1]["value"]


def has_steps(keys):
    return any(
        left["value"] != right["value"] and math.inf in (left["out_slope"], right["in_slope"])
        for left, right in itertools.pairwise(keys)
    )


def _between_keys(left, right, x):
    if x == left["time"] or math.isinf(left["out_slope"]) or math.isinf(right["in_slope"]):
        return left["value"]
    width = right["time"] - left["time"]
    out, into = width * left.get("out_weight", 1 / 3), width * right.get("in_weight", 1 / 3)
    xs = left["time"], left["time"] + out, right["time"] - into, right["time"]
    start, end = left["value"], right["value"]
    ys = start, start + out * left["out_slope"], end - into * right["in_slope"], end
    low, high = 0, 1
    for _ in range(54):
        middle = (low + high) / 2
        low, high = (middle, high) if _bezier(*xs, middle) < x else (low, middle)
    return _bezier(*ys, low)


def _bezier(a, b, c, d, t):
    return (1 - t) ** 3 * a + 3 * (1 - t) * t * ((1 - t) * b + t * c) + t**3 * d


def logistic(steepness, midpoint, x):
    low, here, high = (1 / (1 + math.exp(-steepness * (at - midpoint))) for at in (0, x, 1))
    return (here - low) / (high - low)


FUNCTIONS = {
    "min": min,
    "max": max,
    "abs": abs,
    "clip": clamp,
    "between": between,
    **{name: getattr(math, name) for name in ("sqrt", "exp", "log", "sin", "cos", "floor")},
}
_AGGREGATES = ("count", "total", "mean", "network_total", "network_mean")
SUMS = ("here_total", "here_mean", "world_mean")
_FRESH_DRAWS = ("random", "random_normal", "chance")
_DRAWS = ("uniform", "normal", "daily_random", "daily_normal", *_FRESH_DRAWS)


def _draws(node):
    """From the left, but a call comes before its arguments and a condition before its branches."""
    if isinstance(node, ast.Call) and node.func.id in _DRAWS:
        yield node
    for child in ast.iter_child_nodes(node):
        yield from _draws(child)


@functools.lru_cache(maxsize=4096)
def parsed(text):
    tree = ast.parse(f"({text}\n)", mode="eval").body
    for position, draw in enumerate(_draws(tree)):
        draw.position = position
    return tree


def sums_in(text):
    """Those of its calls that are sums, each in one spelling."""
    calls = [node for node in ast.walk(parsed(text)) if isinstance(node, ast.Call)]
    return [ast.unparse(call) for call in calls if call.func.id in SUMS]


def value_in_sum(call, view):
    return _value(call.args[0], view, "sum", 0.0, (None, None), False)


def reads_a_fresh_draw(view, path):
    """Whether a field does, as it is written or through others."""
    text = view.given(path) if view.has(path) else None
    names = ast.walk(parsed(text)) if isinstance(text, str) else []
    names = {ast.unparse(node) for node in names if isinstance(node, ast.Name | ast.Attribute)}
    return any(name in _FRESH_DRAWS or reads_a_fresh_draw(view, name) for name in names)


def evaluate(text, view, path, slack=0.0, x=(None, None)):
    """The value of `text`, which stands at `path`, and whose names are looked up in `view`.

    `x` is a curve's argument, and the same as switches see it.
    """
    return _value(parsed(text), view, path, slack, x, view.model.is_shared(path))


def _value(tree, view, path, slack, x, is_shared):
    """Where `is_shared`, the draws are the household's."""

    def in_switch(node):
        if view.switches is view:
            return walk(node)
        return _value(node, view.switches, path, slack, (x[1], x[1]), is_shared)

    def holds(left, relation, right):
        give = {ast.GtE: -slack, ast.LtE: slack}.get(type(relation), 0)
        return _COMPARISONS[type(relation)](compare(in_switch(left), in_switch(right) + give))

    def walk(node):
        match node:
            case ast.BinOp(left, operation, right):
                return _OPERATORS[type(operation)](walk(left), walk(right))
            case ast.Constant(number):
                return float(number)
            case ast.Name("x"):
                return x[0]
            case ast.Name(name):
                return view.read(name, slack)
            case ast.Attribute():
                return view.field(ast.unparse(node))
            case ast.UnaryOp(ast.USub(), operand):
                return -walk(operand)
            case ast.UnaryOp(ast.Not(), operand):
                return float(not in_switch(operand))
            case ast.BoolOp(operation, operands):
                combine = all if isinstance(operation, ast.And) else any
                return float(combine(map(in_switch, operands)))
            case ast.Compare(first, relations, rest):
                return float(all(map(holds, [first, *rest], relations, rest)))
            case ast.IfExp(test, then, otherwise):
                return walk(then if in_switch(test) else otherwise)
            case ast.Call(ast.Name("doing"), [ast.Name(action)]):
                return float(view.doing == action)
            case ast.Call(ast.Name("at"), [ast.Name(place)]):
                return float(is_at(view, place))
            case ast.Call(ast.Name(name)) if name in SUMS:
                return view.sum(ast.unparse(node))
            case ast.Call(ast.Name("active"), [ast.Name(event)]):
                return view.active(event)
            case ast.Call(ast.Name(name), arguments) if name in _DRAWS:
                read = in_switch if name == "chance" else walk
                return view.draw(is_shared, path, node.position, name, *map(read, arguments))
            case ast.Call(ast.Name(name), [inner]) if name in _AGGREGATES:
                return view.aggregate(
                    name, (path, node, slack), lambda own: _value(inner, own, path, slack, x, False)
                )
            case ast.Call(ast.Name(name), arguments) if name in FUNCTIONS:
                read = in_switch if name in ("between", "floor") else walk
                return float(FUNCTIONS[name](*map(read, arguments)))
            case ast.Call(ast.Name(curve), [argument]):
                return view.curve(curve, walk(argument), in_switch(argument))
        raise NotImplementedError(ast.unparse(node))

    return walk(tree)
