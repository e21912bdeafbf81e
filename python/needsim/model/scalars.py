"""The kinds of field that hold one number, expression, name or word."""

import math
import numbers
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Annotated, Any

import numpy as np

from needsim import _core
from needsim.arguments import arrays
from needsim.arguments.scalars import lone
from needsim.base.spelling import (
    check_name,
    fold,
    number_in,
    plain_expression,
    shown,
    suggestion,
)
from needsim.errors import ModelError, field_error
from needsim.model.records import Kind

_EXACT_INTEGERS = 2**53
_INFINITIES = re.compile(r"([+-]?)(?:inf|infinity|infinite|\u221e)", re.IGNORECASE)


def as_number(value: object, place: str) -> float | None:
    """`value` as a Python bool, int or float, or None if it is no kind of number."""
    value = lone(value)
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, np.timedelta64) or not isinstance(value, numbers.Real | Decimal):
        return None
    try:
        number = float(value)
    except OverflowError:
        raise field_error(place, "the number is too large for a 64-bit float") from None
    if math.isnan(number):
        raise field_error(place, "NaN is not allowed; give a number")
    is_exact_integer = isinstance(value, numbers.Integral) and abs(number) < _EXACT_INTEGERS
    return int(number) if is_exact_integer else number


def wrong_type(value: object, place: str, expected: str) -> ModelError:
    """The error for a value of a type that its field cannot hold."""
    advice = arrays.advice(lone(value))
    if isinstance(value, type):
        advice = f"; did you mean {value.__name__}(...)?"
    elif callable(value) and not hasattr(value, "_to_plain"):
        advice = "; a Python function cannot be compiled, so write it as text, such as 'x**2'"
    elif hasattr(value, "__array__") and getattr(value, "ndim", 0) > 0:
        advice = "; one value an agent goes in a Simulation's overrides"
    return field_error(place, f"expected {expected}, got {shown(value)}{advice}")


def check_number(value: object, place: str) -> float | str:
    """A number, or the text of an expression. A number in quotes becomes that number."""
    if isinstance(value, str):
        if len(value) > _core.LONGEST_EXPRESSION:
            return str(value)  # The parser refuses it.
        number = number_in(value)
        return plain_expression(str(value)) if number is None else number
    number = as_number(value, place)
    if number is None:
        raise wrong_type(value, place, "a number or an expression")
    return number


def check_limit(value: object, place: str) -> float | str:
    """As `check_number`, and any usual spelling of infinity is infinity."""
    checked = check_number(value, place)
    if isinstance(checked, str) and (match := _INFINITIES.fullmatch(checked)):
        return -math.inf if match[1] == "-" else math.inf
    return checked


def check_fixed(
    value: object, place: str, advice: str = "this field is fixed, so it takes no expression"
) -> float:
    """A plain number, in quotes or not. `advice` is for one who gave an expression."""
    checked = check_limit(value, place) if isinstance(value, str) else as_number(value, place)
    if isinstance(checked, str):
        if re.search(r"\d,\d", checked) and "(" not in checked:
            advice = "a comma cannot stand in a number; write a decimal point, as in 0.5"
        elif re.search(r"\d:\d\d", checked):
            advice = "write a time such as 22:30 as 22.5"
        raise field_error(place, f"expected a plain number, got {shown(value)}; {advice}")
    if checked is None or isinstance(checked, bool):
        raise wrong_type(value, place, "a plain number")
    return checked


def check_whole(value: object, place: str) -> int:
    """A whole number that fits the core's `int`."""
    number = check_fixed(value, place)
    if abs(number) >= 2**31:
        raise field_error(place, f"{shown(number)} is far out of range")
    if number != int(number):
        raise field_error(place, f"expected a whole number, got {number}")
    return int(number)


def check_flag(value: object, place: str) -> bool:
    """True or false, in quotes or not."""
    flag = number_in(value) if isinstance(value, str) else as_number(value, place)
    if flag not in (0, 1):
        advice = "; this field is fixed, so it takes no expression" * isinstance(value, str)
        raise field_error(place, f"expected true or false, got {shown(value)}{advice}")
    return bool(flag)


def check_word(value: object, place: str, words: Iterable[str]) -> str:
    """The one of `words` that `value` spells, in any letter case."""
    for word in words:
        if isinstance(value, str) and fold(value) == fold(word):
            return word
    hint = suggestion(value if isinstance(value, str) else "", words)
    raise field_error(place, f"{shown(value)} is not one of its choices{hint}")


def check_list(value: object, place: str, expected: str) -> list[Any]:
    """The items of anything that is like a list and has an order."""
    unordered = isinstance(value, str | bytes | Mapping | set | frozenset)
    if unordered or not isinstance(value, Iterable) or getattr(value, "ndim", 1) == 0:
        raise wrong_type(value, place, expected)
    return list(value)


def one_of(*words: str) -> Kind:
    """The kind of a field that holds one of `words`."""
    return Kind(lambda value, place: check_word(value, place, words))


#: A number or an expression.
Number = Annotated[float | str, Kind(check_number)]
#: A number, which may be infinite, or an expression.
Limit = Annotated[float | str, Kind(check_limit)]
#: A plain number.
Fixed = Annotated[float, Kind(check_fixed)]
#: A plain whole number.
Whole = Annotated[int, Kind(check_whole)]
#: Plainly true or false.
Flag = Annotated[bool, Kind(check_flag)]
#: The name of something else in the model.
Name = Annotated[str, Kind(check_name)]
