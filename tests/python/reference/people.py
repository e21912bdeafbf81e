"""Who the agents are, and the fields that each one lives by."""

from typing import NamedTuple

import numpy as np
from reference.declared import put

#: The columns of a scenario's table that override nothing.
ROLES = ("kind", "home", "weight", "side")


class Person(NamedTuple):
    kind: str | None = None
    home: str | None = None
    weight: float = 1
    side: str | None = None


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
            self.override({path: table[path] for path in table if path not in ROLES})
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

    def add(self, kind, home):
        self.persons.append(Person(kind, home))
        return len(self.persons) - 1

    def override(self, overrides):
        """Within one call, a path for one type wins over that for all."""
        shape = self._scenario.worlds, len(self.persons)
        for path in sorted(overrides, key=lambda path: ":" in path):
            given = overrides[path]
            self._overrides.append(
                (path, np.broadcast_to(given, shape).tolist() if isinstance(given, list) else given)
            )

    def is_overridden(self, owner):
        """Whether any type or override has named a field of `owner`."""
        types = self._scenario.model["agent_types"].values()
        paths = [path for kind in types for path in kind["overrides"]]
        paths += [path for path, _ in self._overrides]
        return any(path.rpartition(":")[2].startswith(f"{owner}.") for path in paths)

    def fields(self, world, index):
        fields, kind = dict(self._model.fields), self.persons[index].kind
        own = self._scenario.model["agent_types"].get(kind, {}).get("overrides", {})
        for typed_path, given in [*own.items(), *self._overrides]:
            only_for, _, path = typed_path.rpartition(":")
            if isinstance(given, list):
                given = self._entry(given[world], index)
            if only_for in ("", kind) and given is not None:
                put(fields, path, given)
        return fields

    def _entry(self, row, index):
        """An array reaches a newcomer where it is equal across all, or within every household."""
        if index < len(row):
            return row[index]
        if len(set(row)) == 1:
            return row[0]
        pairs = {(person.home, number) for person, number in zip(self.persons, row, strict=False)}
        by_home = dict(pairs)
        return by_home.get(self.persons[index].home) if len(by_home) == len(pairs) else None
