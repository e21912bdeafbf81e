"""NumPy's elementwise functions, in terms of the operations that the core has."""

from __future__ import annotations

import copy
import functools
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from needsim.tracing.branches import current_way
from needsim.tracing.symbols import (
    Form,
    Symbol,
    added,
    apply,
    ceiling,
    rounded,
    settled,
    symbol_of,
    truncated,
    truth,
    where,
)

_exp, _log, _sqrt, _sin, _cos, _floor, _min, _max, _not, _is_nan = (
    functools.partial(apply, op)
    for op in ("exp", "log", "sqrt", "sin", "cos", "floor", "min", "max", "not", "is_nan")
)
_HUGE = 1e150


def _signed(size: Any, like: Symbol) -> Symbol:
    return where(like < 0, -size, size)


def _expm1(x: Symbol) -> Symbol:
    # Kahan's form, which keeps the digits of a small x.
    grown = _exp(x)
    return where(abs(x) > 0.5, grown - 1, where(grown == 1, x, (grown - 1) * x / _log(grown)))


def _log1p(x: Symbol) -> Symbol:
    more = 1 + x
    return where(abs(x) > 0.5, _log(more), where(more == 1, x, _log(more) * x / (more - 1)))


def _logarithm(base: int, x: Symbol) -> Symbol:
    """It is exact at whole powers, so that its floor counts digits."""
    near = _log(x) / math.log(base)
    whole = _floor(_max(_min(near, 1100), -1100) + 0.5)
    power = base ** abs(whole)
    return where((x > 0) & (x == where(whole < 0, 1 / power, power)), whole, near)


def _cbrt(x: Symbol) -> Symbol:
    """It is exact at whole cubes, so that its floor is right."""
    near = _signed(abs(x) ** (1 / 3), x)
    whole = _floor(near + 0.5)
    return where(whole * whole * whole == x, whole, near)


def _sinh(x: Symbol) -> Symbol:
    return (_expm1(x) - _expm1(-x)) / 2


def _tanh(x: Symbol) -> Symbol:
    fallen = _expm1(-2 * abs(x))
    return _signed(-fallen / (fallen + 2), x)


def _arcsinh(x: Symbol) -> Symbol:
    return _signed(_log1p(abs(x) + x * x / (1 + _sqrt(1 + x * x))), x)


def _arctan(x: Symbol) -> Symbol:
    """Halves the angle three times, after which twelve terms of the series give every digit."""
    x = _max(_min(x, _HUGE), -_HUGE)
    for _ in range(3):
        x = x / (1 + _sqrt(1 + x * x))
    series: Any = 0.0
    for odd in range(23, 0, -2):
        series = 1 / odd - x * x * series
    return 8 * x * series  # type: ignore[no-any-return]


def _arctan2(y: Symbol, x: Symbol) -> Symbol:
    beside = where(x == 0, _signed(math.pi / 2, y) * (y != 0), _arctan(y / x))
    return where(x < 0, beside + _signed(math.pi, y), beside)


def _arcsin(x: Symbol) -> Symbol:
    return 2 * _arctan(x / (1 + _sqrt((1 - x) * (1 + x))))


def _ignoring_nan(extreme: Callable[..., Symbol], a: Symbol, b: Symbol) -> Symbol:
    return where(_is_nan(a), b, where(_is_nan(b), a, extreme(a, b)))


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    for limit, extreme in ((a_min, _max), (min, _max), (a_max, _min), (max, _min)):
        if limit is not None:
            a = _elementwise(extreme, a, limit)
    return a


#: By name, so that SciPy's need not be imported.
_UFUNCS: dict[str, Callable[..., Any]] = {
    "add": added,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
    "fmod": lambda a, b: _signed(abs(a) % abs(b), a),
    "power": operator.pow,
    "float_power": operator.pow,
    "negative": operator.neg,
    "positive": operator.pos,
    "conjugate": operator.pos,
    "absolute": abs,
    "fabs": abs,
    "sign": lambda x: where(x > 0, 1.0, where(x < 0, -1.0, 0.0)),
    "copysign": lambda a, b: _signed(abs(a), b),
    "heaviside": lambda x, at_zero: where(x == 0, at_zero, where(x > 0, 1.0, 0.0)),
    "reciprocal": lambda x: 1 / x,
    "square": lambda x: x * x,
    "sqrt": _sqrt,
    "cbrt": _cbrt,
    "hypot": lambda a, b: _sqrt(a * a + b * b),
    "exp": _exp,
    "exp2": lambda x: 2**x,
    "expm1": _expm1,
    "log": _log,
    "log2": functools.partial(_logarithm, 2),
    "log10": functools.partial(_logarithm, 10),
    "log1p": _log1p,
    "logaddexp": lambda a, b: _max(a, b) + _log1p(_exp(-abs(a - b))),
    "logaddexp2": lambda a, b: _max(a, b) + _log1p(2 ** -abs(a - b)) / math.log(2),
    "expit": lambda x: 1 / (1 + _exp(-x)),
    "logit": lambda x: _log(x / (1 - x)),
    "sin": _sin,
    "cos": _cos,
    "tan": lambda x: _sin(x) / _cos(x),
    "arcsin": _arcsin,
    "arccos": lambda x: 2 * _arctan(_sqrt((1 - x) / (1 + x))),
    "arctan": _arctan,
    "arctan2": _arctan2,
    "sinh": _sinh,
    "cosh": lambda x: (_exp(x) + _exp(-x)) / 2,
    "tanh": _tanh,
    "arcsinh": _arcsinh,
    "arccosh": lambda x: _log1p(x - 1 + _sqrt(x - 1) * _sqrt(x + 1)),
    "arctanh": lambda x: (_log1p(x) - _log1p(-x)) / 2,
    **dict.fromkeys(["deg2rad", "radians"], lambda x: x * (math.pi / 180)),
    **dict.fromkeys(["rad2deg", "degrees"], lambda x: x * (180 / math.pi)),
    "floor": _floor,
    "ceil": ceiling,
    "trunc": truncated,
    "rint": rounded,
    "minimum": _min,
    "maximum": _max,
    "fmin": functools.partial(_ignoring_nan, _min),
    "fmax": functools.partial(_ignoring_nan, _max),
    "clip": _clip,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "equal": operator.eq,
    "not_equal": operator.ne,
    "logical_and": lambda a, b: truth(a) & truth(b),
    "logical_or": lambda a, b: truth(a) | truth(b),
    "logical_xor": lambda a, b: truth(a) ^ truth(b),
    "logical_not": lambda x: _not(truth(x)),
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "invert": operator.invert,
    "isnan": _is_nan,
    "isinf": lambda x: ~_is_nan(x) & (abs(x) == math.inf),
    "isfinite": lambda x: ~_is_nan(x) & (abs(x) < math.inf),
}


def _elementwise(function: Callable[..., Any], *arguments: Any) -> Any:
    """Applies a function of Symbols, to each element where an argument is an array."""

    def on_scalars(*scalars: Any) -> Any:
        symbols = [symbol_of(scalar) for scalar in scalars]
        if any(symbol is None for symbol in symbols):
            raise TypeError("a NumPy function is given what is no number")
        operands = [
            Symbol(s.node, s.kind, max(s.form, Form.NUMPY)) for s in symbols if s is not None
        ]
        way = current_way()
        plain_truths, way.plain_truths = way.plain_truths, False  # Ours are never branches.
        try:
            result = function(*operands)
        finally:
            way.plain_truths = plain_truths
        return settled(result)

    if all(type(argument) in (Symbol, float, int) for argument in arguments):
        return on_scalars(*arguments)
    arrays = [np.asarray(argument, dtype=object) for argument in arguments]
    with np.errstate(all="ignore"):  # Bounds are worked out with infinities.
        results = np.frompyfunc(on_scalars, len(arrays), 1)(*arrays)
    is_plain = type(results) is np.ndarray and Symbol not in map(type, results.flat)
    return np.array(results.tolist()) if is_plain else results


def _select(condlist: Sequence[Any], choicelist: Sequence[Any], default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        default = _elementwise(where, condition, choice, default)
    return default


def _interp(
    x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None
) -> Any:
    knots = list(zip(xp, fp, strict=True))
    if period is not None:
        period, left, right = abs(period), None, None
        x, knots = x % period, sorted(((at % period, y) for at, y in knots), key=lambda k: k[0])
        (first, first_y), (last, last_y) = knots[0], knots[-1]
        knots = [(last - period, last_y), *knots, (first + period, first_y)]
    below = knots[0][1] if left is None else left
    above = knots[-1][1] if right is None else right

    def between(x: Symbol, first: int, last: int) -> Any:
        if last - first > 1:
            middle = (first + last) // 2
            return where(x < knots[middle][0], between(x, first, middle), between(x, middle, last))
        (x0, y0), (x1, y1) = knots[first], knots[last]
        return apply("/", y1 - y0, x1 - x0) * (x - x0) + y0

    def at(x: Symbol) -> Symbol:
        beyond = where(x > knots[-1][0], above, knots[-1][1])
        inside = where(x < knots[-1][0], between(x, 0, len(knots) - 1), beyond)
        return where(x < knots[0][0], below, inside).typed(float)

    return _elementwise(at, x)


def _searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    passes = operator.gt if side == "left" else operator.ge
    return _elementwise(lambda x: sum(passes(x, edge).typed(int) for edge in a), v)


def _digitize(x: Any, bins: Any, right: bool = False) -> Any:
    side = "left" if right else "right"
    passed = _searchsorted(bins, x, side)
    return len(bins) - passed if bins[0] > bins[-1] else passed


def _nan_to_num(
    x: Any, copy: bool = True, nan: float = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    largest = float(np.finfo(float).max)
    high, low = largest if posinf is None else posinf, -largest if neginf is None else neginf
    return _select([np.isnan(x), x == math.inf, x == -math.inf], [nan, high, low], x)


def _astype(x: Symbol, dtype: Any, copy: bool = True) -> Symbol:
    kind = np.dtype(dtype)
    if kind.kind == "b":
        return truth(x).typed(bool)
    if kind != np.float64 and kind != np.int64 and x.kind is not bool:
        current_way().refuse(f"converts to {kind}, and the core has only 64-bit floats; use float")
    return x.typed(float) if kind.kind == "f" else truncated(x).typed(int)


def _full_like(a: Symbol, fill_value: Any, dtype: Any = None) -> Any:
    return _elementwise(lambda fill: _astype(fill, a.kind if dtype is None else dtype), fill_value)


def _round(a: Any, decimals: int = 0) -> Any:
    return _elementwise(lambda x: round(x, decimals), a)


def _isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    def is_close(x: Symbol, y: Symbol) -> Symbol:
        return where(abs(y) == math.inf, x == y, abs(x - y) <= atol + rtol * abs(y))

    return _elementwise(is_close, a, b)


def _isin(element: Any, test_elements: Any) -> Any:
    def is_among(x: Symbol) -> Any:
        return functools.reduce(operator.or_, (x == one for one in np.ravel(test_elements)), False)

    return _elementwise(is_among, element)


_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.where: lambda condition, x, y: _elementwise(where, condition, x, y),
    np.clip: _clip,
    np.select: _select,
    np.interp: _interp,
    np.searchsorted: _searchsorted,
    np.digitize: _digitize,
    np.round: _round,
    np.around: _round,
    np.fix: lambda x: _elementwise(truncated, x),
    np.nan_to_num: _nan_to_num,
    np.isin: _isin,
    np.isclose: _isclose,
    np.polyval: lambda p, x: functools.reduce(lambda y, coefficient: y * x + coefficient, p, 0.0),
    np.full_like: _full_like,
    np.zeros_like: lambda a, dtype=None: _full_like(a, 0, dtype),
    np.ones_like: lambda a, dtype=None: _full_like(a, 1, dtype),
    np.copy: copy.copy,
    np.stack: lambda arrays, axis=0: np.stack([np.asarray(a, dtype=object) for a in arrays], axis),
}

#: A Symbol's methods. For an array of objects, np.exp calls each element's `exp`, and so on.
METHODS: dict[str, Callable[..., Any]] = {
    **{name: functools.partial(_elementwise, function) for name, function in _UFUNCS.items()},
    "astype": _astype,
    "clip": _clip,
    "round": _round,
    "copy": copy.copy,
    "item": lambda x: Symbol(x.node, x.kind),
    "is_integer": lambda x: x == _floor(x),
}


def call_ufunc(ufunc: Any, method: str, inputs: Sequence[Any], options: Mapping[str, Any]) -> Any:
    """What a ufunc gives when one of its inputs is a Symbol."""
    name = ufunc.__name__
    if name not in _UFUNCS or method != "__call__":
        _refuse(name if method == "__call__" else f"{name}.{method}")
    if options:
        current_way().refuse(
            f"writes into an array, or gives {name} an option; write a = a + b for a += b, and "
            "np.where(condition, a, b) for where="
        )
    return _elementwise(_UFUNCS[name], *inputs)


def call_function(function: Any, arguments: Sequence[Any], options: Mapping[str, Any]) -> Any:
    """The same for NumPy's other functions."""
    if function not in _FUNCTIONS:
        _refuse(f"np.{function.__name__}")
    try:
        return _FUNCTIONS[function](*arguments, **options)
    except TypeError:
        _refuse(f"np.{function.__name__} with these arguments")


def _refuse(name: str) -> NoReturn:
    current_way().refuse(
        f"the core has no {name}; write it with arithmetic, np.where and NumPy's elementwise "
        "functions, or tabulate it with np.interp"
    )
