"""Reads and changes a description by path, such as `hunger.utility.exponent`.

The core says what a path means and which override wins. This only walks the Python objects.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from needsim import _core, equation_fields
from needsim.base.spelling import at, shown, suggestion
from needsim.equation import ExpressionEquation
from needsim.errors import field_error
from needsim.model.records import Field, Record, Table, fields_of
from needsim.model.traced import TracedEquation, check_equation_number
from needsim.model.values import typed_path

#: The steps from a model to a value: each a field's name, a table's key or a section's index.
Route = Sequence[str | int]


def is_inside(route: Route, whole: Route) -> bool:
    """Whether `route` leads to a part of what `whole` leads to."""
    return len(route) > len(whole) and route[: len(whole)] == whole


class Draft:
    """A model's fields while they are being changed. Only types are checked until it is built."""

    def __init__(
        self, sections: Mapping[str, Any], fields: Mapping[str, Field], core: _core.Model
    ) -> None:
        self.sections = dict(sections)
        self._fields = fields
        self._core = core  # No change adds or renames anything, so it still knows every path.

    def get(self, path: object) -> Any:
        """The value at `path`, or None for an optional field or table entry that is absent."""
        checked = typed_path(path, "path")
        agent_type, route = self._core.route(checked)
        if agent_type is None:
            return self._walk(route, checked)
        for other, value in self._overrides_of(agent_type)[1].items():
            if self._route(other) == route and self._is_beyond_its_equation(other, value):
                return value
        return self._as_for(agent_type, route)._walk(route, checked)

    def set(self, path: object, value: object) -> None:
        """Puts `value` at `path`. None removes an optional field, table entry or override."""
        checked = typed_path(path, "path")
        self.get(checked)  # Refuses a part that is not there.
        agent_type, route = self._core.route(checked)
        plain = checked.rpartition(":")[2]
        if agent_type is not None:
            index, overrides = self._overrides_of(agent_type)
            # A whole field replaces the overrides of the numbers inside it.
            kept = {p: v for p, v in overrides.items() if not is_inside(self._route(p), route)}
            value = {p: v for p, v in {**kept, plain: value}.items() if v is not None}
            route = ("agent_types", index, "overrides")
        name = str(route[0])
        if value is None and _is_declaration(route):
            raise field_error(plain, "expected a value, got None")
        changed = _with(self.sections[name], route[1:], value, plain)
        self.sections[name] = self._fields[name].check(changed, name)

    def _route(self, path: str) -> Route:
        return self._core.route(path)[1]

    def _overrides_of(self, agent_type: str) -> tuple[int, Mapping[str, Any]]:
        types = enumerate(self.sections["agent_types"])
        return next((index, each.overrides) for index, each in types if each.name == agent_type)

    def _as_for(self, agent_type: str, route: Route) -> "Draft":
        """A copy with those of the type's overrides in place that bear on `route`."""
        typed = Draft(self.sections, self._fields, self._core)
        overrides = self._overrides_of(agent_type)[1]
        paths = list(overrides)
        for path in (paths[index] for index in _core.override_order(paths)):
            other = self._route(path)
            bears = other == route or is_inside(other, route) or is_inside(route, other)
            if bears and not self._is_beyond_its_equation(path, overrides[path]):
                typed.set(path, overrides[path])
        return typed

    def _is_beyond_its_equation(self, path: str, value: object) -> bool:
        """Whether an override gives an expression for a number that an instance has to hold."""
        *owner, name = self._route(path)
        if not isinstance(value, str) or owner[:1] != ["drive_types"] or owner[2:] != ["equation"]:
            return False
        equation = self._walk(owner, path.rpartition(".")[0])
        return type(equation) is not ExpressionEquation and name in _field_names(equation)

    def _walk(self, route: Route, path: str) -> Any:
        thing = self.sections[str(route[0])]
        for depth, step in enumerate(route[1:], 1):
            if isinstance(step, str) and not isinstance(thing, Table):
                _require_field(thing, step, path, path.rsplit(".", len(route) - depth)[0])
            thing = _part(thing, step)
        return thing


def _is_declaration(route: Route) -> bool:
    """Whether it leads to an entry that expressions name, which None does not remove."""
    table = tuple(route[:-1])
    return table in (("parameters",), ("curves",), ("map",)) or table[::2] == (
        "places",
        "parameters",
    )


def _field_names(thing: object) -> list[str]:
    if isinstance(thing, TracedEquation):
        return list(thing.numbers)
    if isinstance(thing, Record):
        return list(fields_of(type(thing)))
    if dataclasses.is_dataclass(thing):  # An equation.
        return [field.name for field in dataclasses.fields(thing) if field.init]
    return []


def _require_field(thing: object, name: str, path: str, owner: str) -> None:
    names = _field_names(thing)
    if name in names:
        return
    if names:
        raise field_error(path, f"{owner} has no field {name!r}{suggestion(name, names)}")
    raise field_error(
        path, f"{owner} is {shown(thing)}, which has no {name!r}; replace {owner} as a whole"
    )


def _part(thing: Any, step: str | int) -> Any:
    if isinstance(step, int):
        return thing[step]
    if isinstance(thing, TracedEquation):
        return thing.numbers[step]
    return thing.get(step) if isinstance(thing, Table) else getattr(thing, step)


def _for_equation(equation: Any, name: str, value: object, path: str) -> object:
    """`value` as that field of a dataclass equation takes it."""
    if not equation_fields.is_annotated_as_number(equation, name):
        return value
    if value is None and equation_fields.is_optional(equation, name):
        return None
    number = check_equation_number(value, path)
    is_whole = equation_fields.is_int(equation, name) and float(number).is_integer()
    return int(number) if is_whole else number


def _with(thing: Any, route: Route, value: object, path: str) -> Any:
    """A copy of `thing` that has `value` at the end of `route`."""
    if not route:
        return value
    step, *rest = route
    part = _with(_part(thing, step), rest, value, path)
    if isinstance(step, int):
        return (*thing[:step], part, *thing[step + 1 :])
    if isinstance(thing, Table):
        return {key: entry for key, entry in {**thing, step: part}.items() if entry is not None}
    if isinstance(thing, TracedEquation):
        return thing.with_number(step, part, path)
    if not isinstance(thing, Record):
        changes = {step: _for_equation(thing, step, part, path)}
        with at(path, is_field=True):
            return equation_fields.replaced(thing, changes)
    if not rest and step != "overrides":
        part = fields_of(type(thing))[step].check(part, path)  # So that a message has the path.
    # One field's default may follow another, as a place's seats follow its scope.
    unset = {name: field.default for name, field in fields_of(type(thing)).items()}
    return dataclasses.replace(thing, **{**unset, **thing._given(), step: part})
