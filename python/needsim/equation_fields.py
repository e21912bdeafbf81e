"""The numbers of a dataclass equation, which have paths such as `worry.equation.plenty`."""

import dataclasses
import functools
import inspect
import math
import re
import reprlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from needsim.errors import ModelError

_MOST_VARIANTS = 4096
# As in "<class 'float'>", "int | None" and "typing.Optional[float]".
_NUMERIC_WORDS = {"class", "float", "int", "None", "NoneType", "typing", "Optional", "Union"}


def numbers_of(equation: Any) -> dict[str, float]:
    """The constructor's fields that hold a number: as an int where it is annotated so."""
    if not dataclasses.is_dataclass(equation):
        return {}
    numbers = {}
    for field in dataclasses.fields(equation):
        given: Any = getattr(equation, field.name, None) if field.init else None
        if type(given) is int or isinstance(given, np.integer):
            if abs(int(given)) <= 2**53:
                numbers[field.name] = int(given) if is_int(equation, field.name) else float(given)
        elif isinstance(given, float | np.floating) and not math.isnan(given):
            numbers[field.name] = float(given)
    return numbers


def is_int(equation: Any, name: str) -> bool:
    """Whether that field is annotated `int`."""
    fields = dataclasses.fields(equation)
    return any(field.name == name and field.type in (int, "int") for field in fields)


def is_annotated_as_number(equation: Any, name: str) -> bool:
    """Whether that field has a number, and its annotation allows at most None besides."""
    return name in numbers_of(equation) and _annotation(equation, name) <= _NUMERIC_WORDS


def is_optional(equation: Any, name: str) -> bool:
    """Whether that field's annotation allows None."""
    return not _annotation(equation, name).isdisjoint({"None", "NoneType", "Optional"})


def _annotation(equation: Any, name: str) -> set[str]:
    """Its words, since it may be a type or text."""
    (annotation,) = (field.type for field in dataclasses.fields(equation) if field.name == name)
    return set(re.findall(r"\w+", str(annotation)))


def replaced(equation: Any, changes: Mapping[str, object]) -> Any:
    """As `remade`. Raises ModelError if that would change a number that does not follow them."""
    again = remade(equation, {})
    for name, own in vars(equation).items():
        if name not in changes and _are_other_numbers(own, made := getattr(again, name)):
            raise ModelError(
                f"{type(equation).__name__} has {name} = {reprlib.repr(own)}, but its constructor, "
                f"through which a new {' and '.join(changes)} must go, makes that "
                f"{reprlib.repr(made)}; let __post_init__ change no field, and make a field of "
                "what you set afterwards"
            )
    return remade(equation, changes)


def _are_other_numbers(one: Any, other: Any) -> bool:
    with suppress(TypeError, ValueError):
        if one is not other and one is not None and other is not None:
            first, second = np.asarray(one, float), np.asarray(other, float)
            return first.shape == second.shape and not np.array_equal(first, second, True)
    return False


def remade(equation: Any, changes: Mapping[str, object]) -> Any:
    """A new instance with those fields, which keeps the attributes added since `__init__`."""
    fresh = dataclasses.replace(equation, **changes)
    for name, value in vars(equation).items():
        if not is_cached(equation, name):
            vars(fresh).setdefault(name, value)
    return fresh


def is_cached(equation: object, name: str) -> bool:
    """Whether `name` is a cached property."""
    declared = inspect.getattr_static(type(equation), name, None)
    return isinstance(declared, functools.cached_property)


def for_core(equation: object) -> list[tuple[str, float]]:
    """What the core's `numeric_fields` gives."""
    return list(numbers_of(equation).items())


def variant(equation: Any, changed: Sequence[tuple[str, float]], made: dict[Any, Any]) -> Any:
    """What the core's `with_fields` gives. `made` keeps them from one step to the next."""
    own = [getattr(equation, field.name, None) for field in dataclasses.fields(equation)]
    key = (*changed, *map(id, own))
    if key not in made:
        if len(made) >= _MOST_VARIANTS:
            made.popitem()
        numbers = {
            name: int(new) if type(getattr(equation, name)) is int and new.is_integer() else new
            for name, new in changed
        }
        made[key] = replaced(equation, numbers), own  # Held, so that no others take their ids.
    return made[key][0]
