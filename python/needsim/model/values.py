"""What a field or override can hold: a number, an expression, a curve or a TimeOfDay."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from needsim import _core
from needsim.base.spelling import check_name, fold, shown
from needsim.errors import field_error
from needsim.model.curves import Curve, CurveLike, check_curve, is_curve_table
from needsim.model.records import Kind, Record, Table, fields_of, plain
from needsim.model.scalars import Number, check_fixed, check_number, wrong_type
from needsim.model.trees import tree_of

#: The fields of an action whose keys are the names of levels.
EFFECT_TABLES = ("rates", "on_start", "on_finish", "on_interrupt")

_LONGEST_PATH = 8


@dataclass(frozen=True, repr=False)
class TimeOfDay(Record):
    """A rate that follows the day: `min + (max - min) * curve(hour / 24)`.

    Parameters
    ----------
    curve : Curve or str
        A curve object or an expression in `x`, where midnight is x = 0 and noon is x = 0.5.
    min : float or str
        The rate where the curve is 0, as a number or an expression. It is in the unit of the field
        that holds it, usually levels per game hour.
    max : float or str
        The rate where the curve is 1.

    Examples
    --------
    >>> import needsim as ns
    >>> tiring = ns.TimeOfDay(ns.curves.Linear(), min=0.02, max=0.1)
    >>> model = ns.Model(needs=[ns.Need("energy", decay=tiring)], start_hour=12)
    >>> ns.Simulation(model)["energy.decay"].round(2)
    array([0.06])
    """

    curve: CurveLike
    min: Number
    max: Number


Value = float | str | Curve | TimeOfDay


def from_plain(data: object, place: str) -> Value:
    """The checked value that `data` is, or that it stands for in a model file.

    Raises ModelError, naming `place`, if it is no number, expression, curve or TimeOfDay.
    """
    return check_curve(data, place) if _is_curve(data) else _check_live(data, place)


def to_plain(value: object) -> Any:
    """The JSON-safe form of a value, which `from_plain` turns back exactly."""
    return plain(from_plain(value, "value"))


def to_expr(value: object, place: str) -> _core.Expr:
    """The core's tree for a number, bool, NumPy scalar, expression, curve, TimeOfDay or table."""
    return tree_of(from_plain(value, place), place)


def check_path(path: object, place: str) -> str:
    """`path` as normalised names joined by dots. Raises ModelError if it is not such."""
    if not isinstance(path, str) or "" in path.split("."):
        raise field_error(place, f"expected a path such as 'hunger.decay', got {shown(path)}")
    return ".".join(check_name(part, place) for part in path.split("."))


def typed_path(path: object, place: str = "overrides") -> str:
    """The same for a path that may begin with an agent type."""
    if isinstance(path, str) and ":" in path:
        agent_type, _, rest = path.partition(":")
        return f"{check_name(agent_type, place)}:{check_path(rest, place)}"
    return check_path(path, place)


def table_of(kind: Kind) -> Kind:
    """The kind of a field that maps names to values of `kind`, in order."""

    def check(data: object, place: str) -> Table[Any]:
        if not isinstance(data, Mapping):
            raise wrong_type(data, place, "a table of name = value")
        return _table(((check_name(key, place), data[key]) for key in data), kind.check, place)

    return Kind(check)


def _is_curve(value: object) -> bool:
    return isinstance(value, Curve) or (isinstance(value, Mapping) and is_curve_table(value))


def _check_live(value: object, place: str) -> float | str | TimeOfDay:
    if isinstance(value, TimeOfDay):
        return value
    if _is_curve(value):
        raise field_error(
            place,
            "expected a number or an expression, got a curve; wrap it in "
            "TimeOfDay(curve, min, max), or name it under 'curves' and call it in an expression",
        )
    if isinstance(value, Mapping):
        return TimeOfDay._from_plain(value, place)
    return check_number(value, place)


def _table(
    entries: Iterable[tuple[str, object]], check: Callable[[Any, str], Any], place: str
) -> Table[Any]:
    table = {}
    for key, value in entries:
        if key in table:
            raise field_error(place, f"duplicate key {shown(key)}; keep only one")
        table[key] = check(value, _entry_path(place, key))
    return Table(table)


def _entry_path(place: str, key: str) -> str:
    """A parameter or curve is known by its bare name, and an override by `type:path`.

    A place's parameter is known as its fields are: `pub.price`.
    """
    if place in ("parameters", "curves"):
        return key
    owner, _, field = place.partition(".")
    if field == "overrides":
        return f"{owner}:{key}"
    return f"{owner if field == 'parameters' else place}.{key}"


def _check_overrides(data: object, place: str) -> Table[Value]:
    if not isinstance(data, Mapping):
        raise wrong_type(data, place, "a table of path = value")
    return _table(_flattened(data, [], place), from_plain, place)


def _flattened(
    data: Mapping[Any, Any], prefix: list[str], place: str
) -> Iterator[tuple[str, object]]:
    """Joins the nested tables that TOML makes of an unquoted path back into that path."""
    for key, value in data.items():
        parts = [*prefix]
        for part in check_path(key, place).split("."):
            is_name = not parts or (len(parts) == 2 and parts[1] in EFFECT_TABLES)
            if parts[1:] == ["equation"]:  # A dataclass's fields are spelt as it spells them.
                is_name = part.lower() not in ("raw", "min", "max")
            parts.append(part if is_name else part.lower())
        if len(parts) > _LONGEST_PATH:
            raise field_error(place, f"{shown('.'.join(parts))} is longer than any path")
        holds_levels = len(parts) == 2 and parts[1] in EFFECT_TABLES
        if isinstance(value, Mapping) and value and (holds_levels or not _is_whole_value(value)):
            yield from _flattened(value, parts, place)
        else:
            yield ".".join(parts), value


def _is_whole_value(data: Mapping[Any, Any]) -> bool:
    return is_curve_table(data) or {fold(str(key)) for key in data} >= set(fields_of(TimeOfDay))


LIVE = Kind(_check_live)
#: A number, an expression or a TimeOfDay.
Live = Annotated[float | str | TimeOfDay, LIVE]
#: Names, each with a number, an expression or a TimeOfDay.
LiveTable = Annotated[Mapping[str, float | str | TimeOfDay], table_of(LIVE)]
#: Names, each with a number or an expression.
NumberTable = Annotated[Mapping[str, float | str], table_of(Kind(check_number))]
#: Names, each with a plain number.
FixedTable = Annotated[Mapping[str, float], table_of(Kind(check_fixed))]
#: Paths, each with any value.
Overrides = Annotated[Mapping[str, Value], Kind(_check_overrides)]
