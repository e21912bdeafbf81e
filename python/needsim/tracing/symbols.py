"""A number that notes what is done with it, and otherwise behaves as Python's own do."""

from __future__ import annotations

import enum
import functools
import json
import math
import numbers
import re
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from needsim.model.curves import Curve
from needsim.model.records import plain
from needsim.tracing import nodes
from needsim.tracing.branches import MOST_VALUES, NeedsPlainTruths, current_way, is_tracing
from needsim.tracing.nodes import Node

_NUMPY_NAMES = {
    **{f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
    **{"pow": "power", "fsum": "sum"},
}
_KEEPING_INT = ("+", "-", "*", "%", "abs", "min", "max")
#: Up to here, a power of ten times half a float's digits is exact.
_MOST_EXACT_DIGITS = 11

_Binary = Callable[["Symbol", "Symbol"], "Symbol"]


class Form(enum.IntEnum):
    """What a number would be in a plain call. A result has the highest form of its operands."""

    PYTHON = 0
    #: NumPy's conditions add and invert logically, and its arithmetic raises nothing.
    NUMPY = 1
    #: An array also changes in place.
    ARRAY = 2


def symbol_of(value: Any) -> Symbol | None:
    """`value` as a Symbol, or None if it is no number."""
    if type(value) is Symbol:
        return value
    if type(value) in (float, int):
        return Symbol(nodes.number(value), type(value))
    if not isinstance(value, numbers.Real | np.bool_):
        return None
    kind: type = int if isinstance(value, numbers.Integral) else float
    kind = bool if isinstance(value, bool | np.bool_) else kind
    return Symbol(nodes.number(float(value)), kind, Form(isinstance(value, np.generic)))


def apply(op: str, *operands: Any) -> Symbol:
    """One of the core's operators or functions, of Symbols and numbers."""
    symbols = [_required(operand) for operand in operands]
    kinds = {symbol.kind for symbol in symbols[op == "if" :]}
    kind: type = float
    if op in nodes.CONDITIONS or (kinds == {bool} and op in ("if", "min", "max")):
        kind = bool
    elif float not in kinds and op in ("if", *_KEEPING_INT):
        kind = int
    node = nodes.apply(op, *(symbol.node for symbol in symbols))
    return Symbol(node, kind, max(symbol.form for symbol in symbols))


def where(condition: Any, then: Any, otherwise: Any) -> Symbol:
    """A choice that is no branch."""
    return apply("if", truth(condition), then, otherwise)


def truth(value: Any) -> Symbol:
    """Whether a number is other than 0."""
    symbol = _required(value)
    return symbol if symbol.kind is bool else apply("!=", symbol, 0)


def ceiling(value: Symbol) -> Symbol:
    """The whole number at or above."""
    return 0 - apply("floor", -value)


def truncated(value: Symbol) -> Symbol:
    """The whole number toward 0."""
    if value.kind is bool or current_way().facts.span(value.node)[0] >= 0:
        return apply("floor", value)
    return where(value < 0, ceiling(value), apply("floor", value))


def rounded(value: Symbol, excess: Any = 0) -> Symbol:
    """The nearest whole number. A tie goes by the sign of `excess`, and else to the even one."""
    below = apply("floor", value)
    wins_tie = below % 2 == 1
    if type(excess) is Symbol:
        wins_tie = where(excess == 0, wins_tie, excess > 0)
    return below + where(value - below == 0.5, wins_tie, value - below > 0.5)


def settled(value: Any) -> Any:
    """`value`, but for a condition its answer on this way, if comparisons are to be branches."""
    if type(value) is Symbol and value.kind is bool and current_way().plain_truths:
        return np.bool_(bool(value)) if value.form else bool(value)
    return value


def _without_branches(builtin: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    if options or not arguments:
        return builtin(*arguments, **options)
    items = list(arguments[0] if len(arguments) == 1 else arguments)
    if Symbol in map(type, items) and all(symbol_of(item) is not None for item in items):
        return functools.reduce(functools.partial(apply, builtin.__name__), items)
    return builtin(items)


#: Python's own, which a Symbol cannot overload, but as one operation rather than a branch for each.
STAND_INS = {each.__name__: functools.partial(_without_branches, each) for each in (min, max)}


def _required(value: object) -> Symbol:
    symbol = symbol_of(value)
    if symbol is None:
        raise TypeError(f"expected a number, got {type(value).__name__}")
    return symbol


def _operator(combine: _Binary, *, reflected: bool = False) -> Callable[[Symbol, Any], Symbol]:
    def method(self: Symbol, other: Any) -> Any:
        if (symbol := symbol_of(other)) is None:
            return NotImplemented
        return combine(symbol, self) if reflected else combine(self, symbol)

    return method


def _all_ways(combine: _Binary) -> tuple[Callable[[Symbol, Any], Symbol], ...]:
    """An operator, its reflection, and its form in place."""
    forward = _operator(combine)

    def in_place(self: Symbol, other: Any) -> Symbol:
        result = forward(self, other)
        if self.form is not Form.ARRAY or result is NotImplemented:
            return result
        self.node = result.node
        return self

    return forward, _operator(combine, reflected=True), in_place


def _compared(op: str, left: Symbol, right: Symbol) -> Any:
    return settled(apply(op, left, right))


def added(left: Symbol, right: Symbol) -> Symbol:
    """What np.add gives, which for two of NumPy's conditions is whether either holds."""
    return apply("or" if _are_logical(left, right) else "+", left, right)


def _are_logical(left: Symbol, right: Symbol) -> bool:
    return left.kind is right.kind is bool and bool(left.form or right.form)


def _sum(left: Symbol, right: Symbol) -> Symbol:
    """NumPy also sums an array of Symbols through `+`, and then conditions are to be counted."""
    if _are_logical(left, right):
        current_way().refuse(
            "adds conditions, and may mean how many hold or whether any does; write `|`, or add "
            "np.where(condition, 1, 0)",
            kind=NeedsPlainTruths,
        )
    return apply("+", left, right)


def _product(left: Symbol, right: Symbol) -> Symbol:
    return apply("and" if _are_logical(left, right) else "*", left, right)


def _dividing(op: str, left: Symbol, right: Symbol) -> Symbol:
    if right.node.op != "number" or right.node.text == "0":
        _may_raise(ZeroDivisionError("float division by zero"), lambda: right == 0, left, right)
    return apply(op, left, right)


def _power(base: Symbol, exponent: Symbol) -> Symbol:
    power = apply("**", base, exponent)
    pole = ZeroDivisionError("0.0 cannot be raised to a negative power")
    _may_raise(pole, lambda: exponent < 0 and base == 0, base, exponent)
    _may_raise(OverflowError("the power is too large"), lambda: abs(power) == math.inf, power)
    return power


def _may_raise(error: ArithmeticError, happens: Callable[[], object], *operands: Symbol) -> None:
    """An error of arithmetic is a branch if it would be caught, since the handler may answer."""
    if not any(each.form for each in operands) and current_way().is_caught(error) and happens():
        raise error


def _floor_quotient(left: Symbol, right: Symbol) -> Symbol:
    # As Python has it. The floor of the quotient would make 1 // 0.1 ten.
    if right.node.op == "number" and float(right.node.text) in (1, 2, 4, 8):
        return apply("floor", left / right).typed(apply("%", left, right).kind)
    rest = _dividing("%", left, right)
    quotient = apply("floor", apply("/", left - rest, right) + 0.5)
    facts = current_way().facts
    facts.narrow(quotient.node, facts.span(apply("floor", apply("/", left, right)).node))
    return quotient.typed(rest.kind)


def _logical(op: str, left: Symbol, right: Symbol) -> Symbol:
    if not (left.kind is right.kind is bool):
        current_way().refuse(
            "uses &, | or ^ on what is no condition; put each comparison in brackets, as in "
            "(a > 0) & (b > 0)"
        )
    return apply(op, left, right)


class Symbol:
    """A number that depends on the state, or on a field that may be overridden.

    Attributes
    ----------
    kind
        bool, int or float: what it would be in a plain call.
    """

    __slots__ = ("form", "kind", "node")

    def __init__(self, node: Node, kind: type = float, form: Form = Form.PYTHON) -> None:
        current_way().computed[node] = None
        self.node = node
        self.kind = kind
        self.form = form

    def typed(self, kind: type) -> Symbol:
        """The same value, as another type would hold it."""
        return Symbol(self.node, kind, self.form)

    def through_curve(self, curve: Curve) -> Symbol:
        """What a curve object gives for it."""
        form = Form.ARRAY if self.form is Form.ARRAY else Form.PYTHON
        return Symbol(nodes.curve(json.dumps(plain(curve)), self.node), float, form)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that `isinstance` takes the branch that it would for a plain number."""
        return self.kind

    __add__, __radd__, __iadd__ = _all_ways(_sum)
    __sub__, __rsub__, __isub__ = _all_ways(functools.partial(apply, "-"))
    __mul__, __rmul__, __imul__ = _all_ways(_product)
    __truediv__, __rtruediv__, __itruediv__ = _all_ways(functools.partial(_dividing, "/"))
    __floordiv__, __rfloordiv__, __ifloordiv__ = _all_ways(_floor_quotient)
    __mod__, __rmod__, __imod__ = _all_ways(functools.partial(_dividing, "%"))
    __pow__, __rpow__, __ipow__ = _all_ways(_power)
    __and__, __rand__, __iand__ = _all_ways(functools.partial(_logical, "and"))
    __or__, __ror__, __ior__ = _all_ways(functools.partial(_logical, "or"))
    __xor__, __rxor__, __ixor__ = _all_ways(functools.partial(_logical, "!="))
    __lt__ = _operator(functools.partial(_compared, "<"))
    __le__ = _operator(functools.partial(_compared, "<="))
    __gt__ = _operator(functools.partial(_compared, ">"))
    __ge__ = _operator(functools.partial(_compared, ">="))
    __eq__ = _operator(functools.partial(_compared, "=="))  # type: ignore[assignment]
    __ne__ = _operator(functools.partial(_compared, "!="))  # type: ignore[assignment]

    def __divmod__(self, other: Any) -> tuple[Symbol, Symbol]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Symbol, Symbol]:
        return other // self, other % self

    def __neg__(self) -> Symbol:
        return apply("-", self)

    def __pos__(self) -> Symbol:
        return self.typed(float if self.kind is float else int)

    def __abs__(self) -> Symbol:
        return apply("abs", self)

    def __invert__(self) -> Symbol:
        if not (self.kind is bool and self.form):
            current_way().refuse(
                "uses ~, which makes a plain True -2 and not False; write `not` or np.logical_not"
            )
        return apply("not", self)

    def __floor__(self) -> Symbol:
        return Symbol(apply("floor", self).node, int)

    def __ceil__(self) -> Symbol:
        return Symbol(ceiling(self).node, int)

    def __trunc__(self) -> Symbol:
        return Symbol(truncated(self).node, int)

    def __round__(self, digits: int | None = None) -> Symbol:
        if digits is None:
            return Symbol(rounded(self).node, int)
        places = range(-400, 400)[400 + digits]
        scale = 10.0 ** abs(places)
        if places <= 0:
            return rounded(self / scale) * scale
        if self.form or places > _MOST_EXACT_DIGITS:
            return rounded(self * scale) / scale
        # Python rounds the exact product, so 0.15 goes down. This is Dekker's error of a product.
        spread = self * (2.0**27 + 1)
        upper = spread - (spread - self)
        return rounded(self * scale, upper * scale - self * scale + (self - upper) * scale) / scale

    def __bool__(self) -> bool:
        return current_way().test(truth(self).node)

    def __int__(self) -> int:
        return self._whole_number(truncated(self))

    def __index__(self) -> int:
        if self.kind is bool and self.form:
            current_way().refuse("indexes by a mask; write np.where(condition, a, b)")
        if self.kind is float:
            self._refuse_plain()
        return self._whole_number(self)

    def __hash__(self) -> int:
        if self.kind is float and self.node.op != "floor" and self.node.text != "weekday":
            current_way().refuse(
                "uses a number that changes as the key of a dict, a set or a cache; compare it "
                "with == or <, and compute without a cache"
            )
        return hash(self._whole_number(self))

    def __float__(self) -> float:
        whole = None if self.kind is float else current_way().whole_number(self.node)
        return self._refuse_plain() if whole is None else float(whole)

    def __repr__(self) -> str:
        if is_tracing():
            way = current_way()
            way.formatted = way.formatted or way.users_code.current_line()
        return f"<{'a number' if self.node.operands else self.node.text}>"

    def __format__(self, specification: str) -> str:
        return repr(self)

    def __deepcopy__(self, memo: object = None) -> Symbol:
        return self.typed(self.kind)

    __copy__ = __deepcopy__

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        from needsim.tracing.numpy_functions import call_ufunc

        return call_ufunc(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        from needsim.tracing.numpy_functions import call_function

        return call_function(function, arguments, options)

    def __getattr__(self, name: str) -> Any:
        from needsim.tracing.numpy_functions import METHODS

        if name in METHODS:
            return functools.partial(METHODS[name], self)
        if name in ("real", "imag"):
            return self if name == "real" else 0
        is_numpys = self.form and callable(getattr(np.ndarray, name, None))
        if not name.startswith("_") and (is_numpys or hasattr(self.kind, name)):
            current_way().refuse(
                f"asks a number for its .{name}, which only a plain one has; use arithmetic and "
                "NumPy's elementwise functions"
            )
        raise AttributeError(f"a traced number has no attribute {name!r}")

    def _whole_number(self, whole: Symbol) -> int:
        value = current_way().whole_number(whole.node)
        if value is None:
            current_way().refuse(
                "needs a plain int, as int(), range(), an index and a key do, of a number that "
                f"may take more than {MOST_VALUES} values; round it with np.trunc or np.floor, "
                "or first bound it with min and max"
            )
        return value

    def _refuse_plain(self) -> NoReturn:
        line = current_way().users_code.current_line()
        called = re.findall(r"\bmath\.(\w+)\(", line.source if line else "")
        called = [name for name in called if name not in ("floor", "ceil", "trunc", "prod")]
        if called and hasattr(np, twin := _NUMPY_NAMES.get(called[0], called[0])):
            current_way().refuse(f"math.{called[0]} takes only a plain number; write np.{twin}")
        current_way().refuse(
            "needs a plain number, as float(), an array of floats and the math module do; leave "
            "out float(), and use NumPy's functions, such as np.exp for math.exp"
        )
