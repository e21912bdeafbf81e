"""Who the agents are, and the fields that each one lives by."""

import ast
from statistics import fmean
from typing import NamedTuple

import numpy as np
from reference.arithmetic import SUMS
from reference.declared import put
from reference.scenario import ByHome

#: The columns of a scenario's table that override nothing.
ROLES = ("kind", "home", "weight", "side", "zone")
AGGREGATES = ("count", "total", "mean", "network_total", "network_mean", *SUMS)


class Person(NamedTuple):
    kind: str | None = None
    home: str | None = None
    weight: float = 1
    side: str | None = None
    zone: str | int | None = None


class Given(NamedTuple):
    """For each world, the numbers of some agents by index, or of some households by id."""

    each: str
    rows: list[dict]


def _names(node):
    """Those that an expression reads outside aggregates."""
    if isinstance(node, ast.Call) and node.func.id in AGGREGATES:
        return set()
    own = {ast.unparse(node)} if isinstance(node, ast.Name | ast.Attribute) else set()
    return own.union(*map(_names, ast.iter_child_nodes(node)))


class People:
    """The agents of any world, and every override so far with the agents that it was given for."""

    def __init__(self, scenario, model):
        self._scenario, self._model, self._overrides = scenario, model, []
        if table := scenario.table:
            roles = [role for role in ROLES if role in table]
            self.persons = [
                Person(**{role: table[role][row] for role in roles})
                for row in range(scenario.agents)
            ]
            self.override(
                {path: table[path] for path in table if path not in (*ROLES, *model.venues)}
            )
        else:
            groups = (
                scenario.agents if isinstance(scenario.agents, dict) else {None: scenario.agents}
            )
            self.persons = [Person(kind) for kind, count in groups.items() for _ in range(count)]
        self.override(scenario.overrides)

    @property
    def homes(self):
        """The households' ids, in order of first appearance."""
        return list(dict.fromkeys(person.home for person in self.persons))

    @property
    def household_numbers(self):
        """Each agent's, or None if the households have no ids."""
        if "home" not in self._scenario.table:
            return None
        return [self.household_of(index) for index in range(len(self.persons))]

    def household_of(self, index):
        return self.homes.index(self.persons[index].home)

    def first_venues(self, index):
        """The ids that the columns give to one of the first people, by place."""
        table = self._scenario.table
        return {place: table[place][index] for place in self._model.venues if place in table}

    def add(self, kind, home, traits=None, weight=None, replace=None, zone=None):
        mates = [person for person in self.persons if person.home == home] or self.persons
        weight = fmean(person.weight for person in mates) if weight is None else weight
        index = len(self.persons) if replace is None else replace
        if replace is None:
            self.persons.append(Person(kind, home, weight, zone=zone))
        else:
            self.rehouse({index: Person(kind, home, weight, zone=zone)})
            self._forget("agent", index)
        for path, number in (traits or {}).items():
            self._overrides.append((path, Given("agent", [{index: number}])))
        return index

    def rehouse(self, persons):
        """Gives some indices those persons. What a household shares stays with it."""
        for at, (path, given) in enumerate(self._overrides):
            if isinstance(given, Given) and given.each == "agent" and self._is_shared(path):
                rows = [{self.persons[i].home: n for i, n in row.items()} for row in given.rows]
                self._overrides[at] = path, Given("household", rows)
        before = self.homes
        self.persons = [persons.get(index, old) for index, old in enumerate(self.persons)]
        for home in set(before) - set(self.homes):
            self._forget("household", home)

    def _forget(self, each, key):
        for _, given in self._overrides:
            for row in given.rows if isinstance(given, Given) and given.each == each else ():
                row.pop(key, None)

    def reload(self, model, gone):
        """Returns whether that dropped an override, as its path has one of the names `gone`."""
        self._model, count = model, len(self._overrides)
        self._overrides = [each for each in self._overrides if not gone & {*each[0].split(".")}]
        return len(self._overrides) < count

    def override(self, overrides):
        """Within one call, a path for one type wins over that for all."""
        for path in sorted(overrides, key=lambda path: ":" in path):
            given = overrides[path]
            if isinstance(given, ByHome):
                given = Given("household", [dict(given.numbers)])
            elif isinstance(given, list):
                each = "world" if np.shape(given)[1:] == (1,) else "agent"
                given = Given(each, [dict(enumerate(row)) for row in np.atleast_2d(given).tolist()])
            self._overrides.append((path, given))

    def is_overridden(self, owner):
        """Whether any type or override has named a field of `owner`."""
        types = self._scenario.model["agent_types"].values()
        paths = [path for kind in types for path in kind["overrides"]]
        paths += [path for path, _ in self._overrides]
        return any(path.rpartition(":")[2].startswith(f"{owner}.") for path in paths)

    def fields(self, world, index):
        fields, kind = dict(self._model.fields), self.persons[index].kind
        own = self._scenario.model["agent_types"].get(kind, {}).get("overrides", {})
        # An array for each household replaces the earlier ones for each agent, for good.
        applying = []
        for typed_path, given in [*own.items(), *self._overrides]:
            only_for, _, path = typed_path.rpartition(":")
            each = given.each if isinstance(given, Given) else None
            if only_for not in ("", kind):
                continue
            if each == "household" and not self._is_shared(path):
                applying = [entry for entry in applying if entry[:2] != (path, "agent")]
            applying.append((path, each, given))
        for path, each, given in applying:
            if each:
                given = self._entry(path, given, world, index)
            if given is not None:
                put(fields, path, given)
        return fields

    def _entry(self, path, given, world, index):
        """What reaches a newcomer goes by how it was given, and never by its values."""
        row, home = given.rows[world % len(given.rows)], self.persons[index].home
        if given.each != "agent":
            return row[0] if given.each == "world" else row.get(home)
        if index not in row and self._is_shared(path):
            return {self.persons[other].home: number for other, number in row.items()}.get(home)
        return row.get(index)

    def _is_shared(self, path, readers=()):
        """Whether it is a household's field, or one that such a field has ever read."""
        return self._model.is_shared(path) or any(
            isinstance(text, str)
            and path in text
            and reader not in readers
            and path in _names(ast.parse(text))
            and self._is_shared(reader, (*readers, path))
            for reader, text in [*self._model.fields.items(), *self._overrides]
        )
