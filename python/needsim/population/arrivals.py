"""The ids and households of those who join a population's simulation."""

from __future__ import annotations

import numbers
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from needsim.base.spelling import shown
from needsim.population.cells import id_at, plain
from needsim.population.population import Population
from needsim.population.roster import NEWCOMERS

if TYPE_CHECKING:
    import pandas as pd

#: A newcomer's id, and its household's.
Arrival = tuple[Hashable, Hashable]
#: What a new id must be, by what pandas makes of the known ones.
_KINDS: dict[str, type] = {"string": str, "integer": numbers.Real, "floating": numbers.Real}


class Arrivals:
    """Each is noted here before the core adds it, and counts only if the core then has it.

    So a call that is refused or interrupted leaves nothing that shows.
    """

    def __init__(self, population: Population, joined: Iterable[Arrival]) -> None:
        self._population = population
        self._known = population.ids
        self._joined = list(joined)
        self._keep(len(self._joined))

    def among(self, agents: int) -> tuple[Arrival, ...]:
        """The newcomers of a simulation that has that many agents."""
        return tuple(self._joined[: agents - len(self._population)])

    def announce(self, agents: int, id: Hashable, name: str | None, household: Hashable) -> int:
        """Notes the one who is to come after that many, and returns its household's number."""
        count = agents - len(self._population)
        if len(self._joined) > count:
            self._keep(count)
        number = self._number_of(household)
        if id is None:
            id = self._new_id(name)
        elif self._is_taken(_checked(id, self._known, "id")):
            raise ValueError(f"id: there is already an agent with the id {shown(plain(id))}")
        self._joined.append((plain(id), plain(household)))
        self._note(self._joined[-1])
        return number

    def _keep(self, count: int) -> None:
        self._ids: set[Hashable] = set()
        self._founded: dict[Hashable, int] = {}
        for arrival in self._joined[:count]:
            self._note(arrival)
        del self._joined[count:]

    def _note(self, arrival: Arrival) -> None:
        own, home = arrival
        self._ids.add(own)
        known = self._population._households
        if known is not None and home not in known:
            self._founded.setdefault(home, len(known) + len(self._founded))

    def _number_of(self, household: Hashable) -> int:
        known = self._population._households
        if known is None:
            return 0
        if household is None:
            raise ValueError(
                "household: say which one the newcomer joins, as in "
                f"household={id_at(known, 0)}, or give a new id to found one"
            )
        if _checked(household, known, "household") in known:
            return int(known.get_loc(household))  # type: ignore[arg-type]
        return self._founded.get(household, len(known) + len(self._founded))

    def _is_taken(self, id: Hashable) -> bool:
        return id in self._ids or id in self._known

    @cached_property
    def _highest(self) -> list[int | None]:
        """The highest id at each level that is of whole numbers."""
        levels = map(self._known.get_level_values, range(self._known.nlevels))
        return [int(ids.max()) if ids.inferred_type == "integer" else None for ids in levels]

    def _new_id(self, name: str | None) -> Hashable:
        """The next whole number, or else the name, or "newcomer 1"; likewise at each level."""
        count, tops = len(self._ids) + 1, self._highest
        while True:
            text = name or f"{NEWCOMERS} {count}"
            parts = tuple(text if top is None else top + count for top in tops)
            id = parts if len(parts) > 1 else parts[0]
            if not self._is_taken(id):
                return id
            count, name = count + (name is None), None


def _checked(given: Any, known: pd.Index[Any], place: str) -> Hashable:
    """An id that is like the known ones, since "7" beside 7 is surely a slip."""
    import pandas as pd

    parts: tuple[Any, ...] = given if isinstance(given, tuple) else (given,)
    if not all(isinstance(part, Hashable) for part in parts):
        raise TypeError(f"{place} must be one id, got {shown(given)}")
    if pd.isna(list(parts)).any() or "" in parts:
        raise ValueError(f"{place}: an id cannot be missing, got {shown(given)}")
    kind = _KINDS.get(known.inferred_type, object)
    if not isinstance(given, kind) or (known.nlevels > 1 and len(parts) != known.nlevels):
        raise TypeError(f"{place} must be an id like {id_at(known, 0)}, got {shown(plain(given))}")
    checked: Hashable = given
    return checked
