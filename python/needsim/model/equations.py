"""The kind of a DriveType's `equation` field."""

import dataclasses
from collections.abc import Mapping
from typing import Annotated, Any

from needsim import _core, equation
from needsim.equation import DriveTypeEquation, ExpressionEquation
from needsim.errors import ModelError
from needsim.model.records import Kind, match_fields, plain
from needsim.model.scalars import check_number, wrong_type
from needsim.model.spelling import fold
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
    return value  # `equation.to_core` checks it, when the model is built.


def _to_core(value: Any, place: str) -> _core.Equation:
    if isinstance(value, str):
        drive = place.partition(".")[0]
        raise ModelError(
            f"{place}: this equation is written in Python, so it is not in the file; hand it back "
            f"with equations={{{drive!r}: instance}}"
        )
    if isinstance(value, TracedEquation):
        return value.to_core(place)
    return equation.to_core(value, place)


def _to_plain(value: object) -> Any:
    if isinstance(value, TracedEquation):
        return plain(value)
    return plain(_fields(value)) if type(value) is ExpressionEquation else PYTHON


#: An instance of a DriveTypeEquation.
Equation = Annotated[DriveTypeEquation, Kind(_check, _to_core, _to_plain)]
