"""Reads and changes a description by path, such as `hunger.utility.exponent`."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from needsim.errors import ModelError
from needsim.model.records import Field, Record, Table, fields_of
from needsim.model.spelling import check_name, shown, suggestion
from needsim.model.values import check_path

_LEVEL_SECTIONS = ("needs", "drive_types", "attributes", "stocks")
_SETTINGS = ("step_minutes", "start_hour")

# A step from a thing to one of its parts: a field's name, a table's key or a section's index.
_Route = list[str | int]


class Draft:
    """A model's fields while they are being changed. Only types are checked until it is built."""

    def __init__(self, sections: Mapping[str, Any], fields: Mapping[str, Field]) -> None:
        self.sections = dict(sections)
        self._fields = fields

    def get(self, path: object) -> Any:
        """The value at `path`, or None for an optional field or table entry that is absent."""
        agent_type, path = self._split(path)
        if agent_type is not None:
            typed = Draft(self.sections, self._fields)
            for overridden, value in self.sections["agent_types"][agent_type].overrides.items():
                typed.set(overridden, value)
            return typed.get(path)
        section, *route = self._route(path)
        thing = self.sections[str(section)]
        for step in route:
            thing = _part(thing, step)
        return thing

    def set(self, path: object, value: object) -> None:
        """Puts `value` at `path`. None removes an optional field, table entry or override."""
        agent_type, path = self._split(path)
        if agent_type is None:
            section, *route = self._route(path)
        else:
            section, route = "agent_types", [agent_type, "overrides"]
            value = self._overrides_with(agent_type, path, value)
        name = str(section)
        if value is None and name in ("parameters", "curves") and len(route) == 1:
            raise ModelError(f"{path}: expected a value, got None")
        changed = _with(self.sections[name], route, value, path)
        self.sections[name] = self._fields[name].check(changed, name)

    def _split(self, path: object) -> tuple[int | None, str]:
        """The index of the agent type that `path` begins with, if any, and the rest of it."""
        if not isinstance(path, str) or ":" not in path:
            return None, check_path(path, "path")
        prefix, _, rest = path.partition(":")
        name = check_name(prefix, path)
        names = [agent_type.name for agent_type in self.sections["agent_types"]]
        if name not in names:
            raise ModelError(f"{path}: unknown agent type {name!r}{suggestion(name, names)}")
        return names.index(name), check_path(rest, path)

    def _overrides_with(self, index: int, path: str, value: object) -> dict[str, Any]:
        agent_type = self.sections["agent_types"][index]
        self.get(f"{agent_type.name}:{path}")  # Refuses an unknown path.
        # A whole field replaces the overrides of the numbers inside it.
        overrides = {k: v for k, v in agent_type.overrides.items() if not k.startswith(f"{path}.")}
        if value is None:
            overrides.pop(path, None)
            return overrides
        if any(path.startswith(f"{whole}.") for whole in overrides):
            overrides.pop(path, None)  # It must follow the whole field, since the later wins.
        return {**overrides, path: value}

    def _route(self, path: str) -> _Route:
        head, *rest = path.split(".")
        owners = self._owners(head)
        if not owners:
            raise ModelError(f"{path}: unknown name {head!r}{suggestion(head, self._heads())}")
        # An action may share its name with a level or parameter, but none of its fields' names.
        fitting = [
            (route, thing)
            for route, thing in owners
            if (rest[0] in _field_names(thing) if rest else _is_value(route))
        ]
        if not fitting and not rest:
            example = _field_names(owners[0][1])[-1]
            raise ModelError(f"{path}: a path names one field, such as '{head}.{example}'")
        if not fitting:
            raise _no_such_field(path, head, rest[0], [thing for _, thing in owners])
        route, thing = fitting[0]
        for depth, step in enumerate(rest):
            if isinstance(thing, Table):
                levels = [item.name for name in _LEVEL_SECTIONS for item in self.sections[name]]
                if step not in levels:
                    raise ModelError(f"{path}: unknown level {step!r}{suggestion(step, levels)}")
            elif step not in _field_names(thing):
                raise _no_such_field(path, ".".join([head, *rest[:depth]]), step, [thing])
            thing = _part(thing, step)
        return [*route, *rest]

    def _owners(self, head: str) -> list[tuple[_Route, Any]]:
        """Everything that a path beginning with `head` could be about."""
        owners: list[tuple[_Route, Any]] = [
            ([section, head], self.sections[section][head])
            for section in ("parameters", "curves")
            if head in self.sections[section]
        ]
        for section in (*_LEVEL_SECTIONS, "actions"):
            items = enumerate(self.sections[section])
            owners += [([section, index], item) for index, item in items if item.name == head]
        if head in ("decider", *_SETTINGS):
            owners.append(([head], self.sections[head]))
        return owners

    def _heads(self) -> list[str]:
        declared = [item.name for s in (*_LEVEL_SECTIONS, "actions") for item in self.sections[s]]
        named = [*self.sections["parameters"], *self.sections["curves"]]
        return [*declared, *named, "decider", *_SETTINGS]


def _is_value(route: _Route) -> bool:
    return route[0] in ("parameters", "curves", "decider", *_SETTINGS)


def _field_names(thing: object) -> list[str]:
    if isinstance(thing, Record):
        return list(fields_of(type(thing)))
    if dataclasses.is_dataclass(thing):  # An equation.
        return [field.name for field in dataclasses.fields(thing) if field.init]
    return []


def _no_such_field(path: str, owner: str, name: str, things: list[Any]) -> ModelError:
    names = [field for thing in things for field in _field_names(thing)]
    if names:
        return ModelError(f"{path}: {owner} has no field {name!r}{suggestion(name, names)}")
    return ModelError(
        f"{path}: {owner} is {shown(things[0])}, which has no {name!r}; replace {owner} as a whole"
    )


def _part(thing: Any, step: str | int) -> Any:
    if isinstance(step, int):
        return thing[step]
    return thing.get(step) if isinstance(thing, Table) else getattr(thing, step)


def _with(thing: Any, route: _Route, value: object, path: str) -> Any:
    """A copy of `thing` that has `value` at the end of `route`."""
    if not route:
        return value
    step, *rest = route
    part = _with(_part(thing, step), rest, value, path)
    if isinstance(step, int):
        return (*thing[:step], part, *thing[step + 1 :])
    if isinstance(thing, Table):
        return {key: entry for key, entry in {**thing, step: part}.items() if entry is not None}
    if isinstance(thing, Record) and not rest and step != "overrides":
        part = fields_of(type(thing))[step].check(part, path)  # So that a message has the path.
    return dataclasses.replace(thing, **{step: part})
