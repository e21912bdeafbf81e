"""Frozen records whose checking, saving and conversion follow from their fields' annotations."""

import dataclasses
import inspect
import math
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import Any, Generic, Self, TypeVar

from needsim.base.docstrings import WithoutAnnotations
from needsim.base.spelling import fold, shown, suggestion
from needsim.errors import field_error

_Entry = TypeVar("_Entry")

_TOP_LEVEL_VALUES = ("format", "step_minutes", "start_hour")


class Table(Mapping[str, _Entry], Generic[_Entry]):
    """A read-only mapping. Order counts between two tables, since effects apply in order."""

    __slots__ = ("_entries",)

    def __init__(self, entries: Mapping[str, _Entry] | Iterable[tuple[str, _Entry]] = ()) -> None:
        self._entries = dict(entries)

    def __getitem__(self, key: str) -> _Entry:
        return self._entries[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Table):
            return list(self.items()) == list(other.items())
        return super().__eq__(other)

    def __hash__(self) -> int:
        return hash(tuple(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._entries,)

    def __repr__(self) -> str:
        return repr(self._entries)


EMPTY: Table[Any] = Table()


def plain(value: object) -> Any:
    """The JSON-safe form of a checked value."""
    if isinstance(value, Record):
        return value._to_plain()
    if isinstance(value, Mapping):
        return {key: plain(entry) for key, entry in value.items()}
    if isinstance(value, tuple):
        return [plain(entry) for entry in value]
    if isinstance(value, float) and math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return value


@dataclasses.dataclass(frozen=True, eq=False)
class Kind:
    """What a field holds. It is the metadata of the field's `Annotated` type.

    `check(value, place)` takes the value as given in Python or in a file, and returns its one
    immutable form. `to_plain(value)` gives that as a file holds it, which is how the core takes it.
    """

    check: Callable[[Any, str], Any]
    to_plain: Callable[[Any], Any] = plain


class Field(typing.NamedTuple):
    """One field of a record. A default of None means that the field may be left out."""

    kind: Kind
    default: Any

    def check(self, value: object, place: str) -> Any:
        """The checked form of `value`."""
        return None if value is None and self.default is None else self.kind.check(value, place)


def fields_of(record_type: type[Any]) -> Mapping[str, Field]:
    """The fields of a record type that carry a `Kind`, in their declared order."""
    return _read_annotations(typing.cast(type, record_type))


@cache
def _read_annotations(record_type: Any) -> Mapping[str, Field]:
    hints = typing.get_type_hints(record_type, include_extras=True)
    fields = {}
    for field in dataclasses.fields(record_type):
        hint = hints[field.name]
        for choice in (hint, *typing.get_args(hint)):
            for kind in getattr(choice, "__metadata__", ()):
                fields[field.name] = Field(kind, field.default)
    return Table(fields)


def join(place: str, name: str) -> str:
    """The path of `name` inside `place`, which is empty at the top of a model."""
    return f"{place}.{name}" if place else name


def match_fields(data: object, defaults: Mapping[str, object], place: str) -> dict[str, Any]:
    """The entries of the table `data` under the names in `defaults`, whatever their letter case.

    Raises ModelError for an entry that is unknown or repeated, or missing and without a default.
    """
    where = place or "model"
    if not isinstance(data, Mapping):
        raise field_error(where, f"expected a table of {', '.join(defaults)}; got {shown(data)}")
    names = {fold(name): name for name in defaults}
    matched = {}
    for key, value in data.items():
        name = names.get(fold(key)) if isinstance(key, str) else None
        is_mood = key == "mood" and isinstance(value, str) and "mood_curve" not in defaults
        if name is None and place and (is_mood or key in _TOP_LEVEL_VALUES):
            raise field_error(
                place,
                f"{key!r} is a field of the model itself; in a TOML file, move it above "
                "the first [section]",
            )
        if name is None:
            raise field_error(where, f"unknown field {shown(key)}{suggestion(str(key), defaults)}")
        if name in matched:
            raise field_error(join(place, name), f"duplicate key {shown(key)}; keep only one")
        matched[name] = value
    for name, default in defaults.items():
        if default is dataclasses.MISSING and name not in matched:
            raise field_error(where, f"the field {name!r} is missing")
    return matched


@cache
def _keywords(constructor: Callable[..., None]) -> tuple[str, ...] | None:
    """The names that it takes after `self`, or None if it takes any."""
    taken = inspect.getfullargspec(constructor)
    return None if taken.varkw else (*taken.args[1:], *taken.kwonlyargs)


@dataclasses.dataclass(frozen=True, repr=False)
class Record:
    """A frozen dataclass whose fields are annotated with their `Kind`."""

    __signature__ = WithoutAnnotations()

    def __new__(cls, *_: Any, **given: Any) -> Self:
        """Refuses an unknown keyword with the fix, which Python's own message lacks."""
        known = _keywords(cls.__init__)
        if known is not None and (unknown := [name for name in given if name not in known]):
            fix = suggestion(unknown[0], known)
            raise TypeError(f"{cls.__name__} has no field {unknown[0]!r}{fix}")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        place = self._place()
        for name, field in fields_of(type(self)).items():
            object.__setattr__(self, name, field.check(getattr(self, name), join(place, name)))

    def __repr__(self) -> str:
        given = [f"{name}={value!r}" for name, value in self._given().items()]
        return f"{type(self).__name__}({', '.join([*self._leading_arguments(), *given])})"

    def _place(self) -> str:
        """What messages call this record while it stands alone."""
        return type(self).__name__

    def _leading_arguments(self) -> list[str]:
        return []

    def _given(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        return {
            name: value
            for name, field in fields_of(type(self)).items()
            if (value := getattr(self, name)) is not field.default
            and (field.default is None or value != field.default)
        }

    def _to_plain(self) -> dict[str, Any]:
        fields = fields_of(type(self))
        return {name: fields[name].kind.to_plain(value) for name, value in self._given().items()}

    @classmethod
    def _arguments(cls, data: object, place: str) -> dict[str, Any]:
        """The checked constructor arguments in a table."""
        fields = fields_of(cls)
        matched = match_fields(data, {name: field.default for name, field in fields.items()}, place)
        return {
            name: fields[name].check(value, join(place, name)) for name, value in matched.items()
        }

    @classmethod
    def _from_plain(cls, data: object, place: str) -> Self:
        return cls(**cls._arguments(data, place))
