"""A compiled equation as a file holds it: its methods as expressions, without the class."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from needsim.base.advice import for_reader
from needsim.errors import ModelError, field_error
from needsim.model.curves import CURVE, Curve
from needsim.model.records import EMPTY, Kind, Record, plain
from needsim.model.scalars import (
    Number,
    check_fixed,
    check_list,
    check_number,
    wrong_type,
)
from needsim.model.values import table_of


def _check_text(value: object, place: str) -> str:
    if not isinstance(value, str):
        raise wrong_type(value, place, "text in quotes")
    return value.encode(errors="replace").decode()


def check_equation_number(value: object, path: str) -> float:
    """A new value for a number of an equation, whose methods could do nothing with text."""
    where = for_reader(
        "or a Simulation's overrides", command="overrides, as in --set TYPE:PATH=EXPRESSION"
    )
    return check_fixed(value, path, f"an expression for it goes in an agent type's {where}")


def fields_as_text(drive_type: object, names: Iterable[str]) -> dict[str, str]:
    """Those fields of a drive type, each in JSON."""
    return {name: json.dumps(plain(getattr(drive_type, name, None))) for name in names}


def _list_of(kind: Kind) -> Kind:
    def check(items: object, place: str) -> tuple[Any, ...]:
        return tuple(kind.check(item, place) for item in check_list(items, place, "a list"))

    return Kind(check)


_Text = Annotated[str, Kind(_check_text)]
_Numbers = Annotated[Mapping[str, float], table_of(Kind(check_fixed))]
_TextTable = Annotated[Mapping[str, str], table_of(Kind(_check_text))]
_Curves = Annotated[Mapping[str, Curve | str | float], table_of(CURVE)]
_Terms = Annotated[Sequence[float | str], _list_of(Kind(check_number))]
_Texts = Annotated[Sequence[str], _list_of(Kind(_check_text))]


@dataclass(frozen=True, repr=False, kw_only=True)
class TracedEquation(Record):
    """What tracing an equation gives. A method that is None has its default.

    Attributes
    ----------
    compiled
        The name of the class.
    fields
        Its numbers, which the expressions read as `self.NAME`.
    fixed
        Those of its numbers that were worked into the expressions instead.
    checksum
        Of `fixed`. The files of needsim 0.1 have none.
    drive
        The fields of its drive type that were worked in too, by `fields_as_text`.
    terms
        What `term(1)` stands for, and so on.
    curves
        The curve objects that it calls, as `curves.NAME(x)`.
    faults
        What `fault(1)` or `refuse(1)` says, and so on.
    """

    compiled: _Text
    fields: _Numbers = EMPTY
    fixed: _Numbers = EMPTY
    checksum: _Text | None = dataclasses.field(default=None, compare=False)
    drive: _TextTable = EMPTY
    get_equation_raw_level: Number
    get_equation_max: Number
    change_in_output_change: Number
    get_equation_min: Number | None = None
    get_equation_level: Number | None = None
    calculate_equation_drive_level_change: Number | None = None
    terms: _Terms = ()
    curves: _Curves = EMPTY
    faults: _Texts = dataclasses.field(default=(), compare=False, metadata={"incidental": True})

    @property
    def numbers(self) -> dict[str, float]:
        """All the numbers that have paths."""
        return {**self.fields, **self.fixed}

    def with_number(self, name: str, value: object, path: str) -> TracedEquation:
        """A copy with another value for one of `numbers`."""
        if name in self.fixed and value != self.fixed[name]:
            raise self._worked_in(path)
        number = check_equation_number(value, path)
        if name in self.fixed:
            return self
        is_whole = type(self.fields[name]) is int and float(number).is_integer()
        changed = {**self.fields, name: int(number) if is_whole else float(number)}
        return dataclasses.replace(self, fields=changed)

    def _worked_in(self, path: str) -> ModelError:
        """The refusal of a change to something that only tracing again could change."""
        fix = for_reader(
            "hand an instance back with load(path, equations=...)",
            command="do so in Python and save the model again",
        )
        problem = f"was worked into the expressions when {self.compiled} was traced"
        return field_error(path, f"{problem}; to change it, {fix}")

    def is_outdated_by(self, drive_type: object) -> bool:
        """Whether a field of the drive type is no longer what was worked into the expressions."""
        return fields_as_text(drive_type, self.drive) != dict(self.drive)

    def __repr__(self) -> str:
        numbers = ", ".join(f"{name}={number!r}" for name, number in self.numbers.items())
        return f"<compiled {self.compiled}({numbers})>"
