"""The kind of a DriveType's `equation` field."""

import dataclasses
import inspect
from collections.abc import Mapping
from typing import Annotated, Any

from needsim import _core
from needsim.base.advice import for_reader
from needsim.base.spelling import fold
from needsim.equation import METHODS, DriveTypeEquation, ExpressionEquation
from needsim.errors import field_error
from needsim.model.records import Kind, match_fields, plain
from needsim.model.scalars import check_number, wrong_type
from needsim.model.traced import TracedEquation

#: Stands for an equation written in Python, which no file can hold.
PYTHON = "python"


def _defaults() -> dict[str, Any]:
    return {field.name: field.default for field in dataclasses.fields(ExpressionEquation)}


def _fields(native: object) -> dict[str, Any]:
    return {name: getattr(native, name) for name in _defaults()}


def _check(value: object, place: str) -> object:
    if type(value) is ExpressionEquation:
        value = _fields(value)
    if isinstance(value, Mapping):
        if any(fold(str(key)) == "compiled" for key in value):
            return TracedEquation._from_plain(value, place)
        given = match_fields(value, _defaults(), place)
        checked: dict[str, Any] = {n: check_number(v, f"{place}.{n}") for n, v in given.items()}
        return ExpressionEquation(**checked)
    if isinstance(value, str):
        if fold(value) == PYTHON:
            return PYTHON
        raise wrong_type(value, place, "a DriveTypeEquation, or a table of raw, min and max")
    return value  # `instance_for_core` checks it, when the model is built.


def instance_for_core(equation: object, place: str) -> _core.Equation | None:
    """None unless it is code. Raises ModelError if it is no equation, or lacks a method."""
    if equation is None or type(equation) in (TracedEquation, ExpressionEquation):
        return None
    if isinstance(equation, str):
        drive = place.partition(".")[0]
        fix = for_reader(
            f"hand it back with equations={{{drive!r}: instance}}",
            command="give its class compiled = True and save the model again, or run it from "
            "Python",
        )
        raise field_error(
            place, f"this equation is written in Python, so it is not in the file; {fix}"
        )
    if isinstance(equation, type) and issubclass(equation, _core.Equation):
        name = equation.__name__
        raise field_error(place, f"got the class {name}; give an instance, as in {name}()")
    if not isinstance(equation, _core.Equation):
        raise field_error(
            place,
            f"expected an instance of a DriveTypeEquation subclass, got {type(equation).__name__}",
        )
    if isinstance(equation, DriveTypeEquation):
        _check_methods(equation, place)
    return equation


def _check_methods(equation: DriveTypeEquation, place: str) -> None:
    owner = type(equation).__name__
    methods = {name: getattr(equation, name) for name in METHODS}
    missing = [name for name, one in methods.items() if getattr(one, "__isabstractmethod__", False)]
    if missing:
        calls = " and ".join(_signature(name) for name in missing)
        slip = _core.closest(missing[0], [name for name in dir(equation) if name not in METHODS])
        hint = f"; is {slip!r} a slip for {missing[0]!r}?" if slip else ""
        raise field_error(place, f"{owner} must define {calls}{hint}")
    for name, method in methods.items():
        if inspect.isbuiltin(getattr(method, "__func__", None)):
            continue  # A default, whose signature is slow to read.
        try:
            inspect.signature(method).bind(*METHODS[name])
        except TypeError:
            raise field_error(
                place, f"{owner}.{name} must be a method that can be called as {_signature(name)}"
            ) from None
        except ValueError:
            pass  # A built-in that has no signature to inspect.


def _signature(name: str) -> str:
    return f"{name}(self, {', '.join(METHODS[name])})"


def _to_plain(value: object) -> Any:
    if isinstance(value, TracedEquation):
        return plain(value)
    return plain(_fields(value)) if type(value) is ExpressionEquation else PYTHON


#: An instance of a DriveTypeEquation.
Equation = Annotated[DriveTypeEquation, Kind(_check, _to_plain)]
