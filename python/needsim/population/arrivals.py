"""The ids, households and weights of those who join a population's simulation."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from needsim.base.spelling import shown
from needsim.population.cells import id_at, plain
from needsim.population.population import Population
from needsim.population.roster import NEWCOMERS, as_id, plain_values

if TYPE_CHECKING:
    import pandas as pd

#: A newcomer's id, its household's, and its weight.
Arrival = tuple[Hashable, Hashable, float]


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

    def announce(
        self, agents: int, id: Hashable, name: str | None, household: Hashable, weight: float | None
    ) -> int:
        """Notes the one who is to come after that many, and returns its household's number."""
        count = agents - len(self._population)
        if len(self._joined) > count:
            self._keep(count)
        household = self._checked_household(household)
        if id is None:
            id = self._new_id(name, household)
        elif self._is_taken(id := _checked(id, self._levels, "id")):
            raise ValueError(f"id: there is already an agent with the id {shown(id)}")
        number = self._number_of(household)
        self._joined.append((id, household, self._usual(number) if weight is None else weight))
        self._note(self._joined[-1], number)
        return number

    def _keep(self, count: int) -> None:
        self._ids: set[Hashable] = set()
        self._founded: dict[Hashable, int] = {}
        # For each household with newcomers, and for everybody as None: the mean weight and count.
        self._means: dict[int | None, tuple[float, int]] = {}
        for arrival in self._joined[:count]:
            self._note(arrival, self._number_of(arrival[1]))
        del self._joined[count:]

    def _note(self, arrival: Arrival, number: int) -> None:
        own, home, weight = arrival
        self._ids.add(own)
        known = self._population._households
        if known is not None and number >= len(known):
            self._founded[home] = number
        for group in (number, None) if self._population._weights is not None else ():
            mean, count = self._mean_of(group)
            self._means[group] = mean + (weight - mean) / (count + 1), count + 1

    def _usual(self, household: int) -> float:
        """The mean weight of that household or, if it is new, of everybody."""
        if self._population._weights is None:
            return 1.0
        mean, count = self._mean_of(household)
        return mean if count else self._mean_of(None)[0]

    def _mean_of(self, household: int | None) -> tuple[float, int]:
        if household in self._means:
            return self._means[household]
        sums, counts = self._table_weights
        if household is None:
            return float(sums.sum()) / len(self._population), len(self._population)
        if household >= len(counts):
            return 0.0, 0
        return float(sums[household] / counts[household]), int(counts[household])

    @cached_property
    def _table_weights(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """Each household's sum of weights and count of rows."""
        homes = self._population._household_numbers
        return np.bincount(homes, self._population._weights), np.bincount(homes)

    def _checked_household(self, household: Hashable) -> Hashable:
        known = self._population._households
        if known is not None and household is None:
            raise ValueError(
                "household: say which one the newcomer joins, as in "
                f"household={id_at(known, 0)}, or give a new id to found one"
            )
        return None if known is None else _checked(household, [known], "household")

    def _number_of(self, household: Hashable) -> int:
        known = self._population._households
        if known is None:
            return 0
        try:
            return int(known.get_loc(household))  # type: ignore[arg-type]
        except KeyError:
            return self._founded.get(household, len(known) + len(self._founded))

    def _is_taken(self, id: Hashable) -> bool:
        return id in self._ids or id in self._known

    @cached_property
    def _levels(self) -> list[pd.Index[Any]]:
        """The known ids, level by level."""
        return [plain_values(self._known.get_level_values(at)) for at in range(self._known.nlevels)]

    @cached_property
    def _highest(self) -> list[int | None]:
        """The highest id at each level that is of numbers."""
        for ids in self._levels:
            if ids.dtype.kind not in "iufO" or ids.inferred_type in ("period", "interval"):
                raise ValueError(
                    f"id: no new id can be made up like {id_at(self._known, 0)}; give one with id="
                )
        return list(map(_highest_of, self._levels))

    @cached_property
    def _household_level(self) -> int | None:
        """The level of the ids that holds the household, if they have several."""
        people, names = self._population, list(self._known.names)
        role = people._roles.get("household")
        is_level = role is not None and role in names and role not in people._frame.columns
        return names.index(role) if is_level and len(names) > 1 else None

    def _new_id(self, name: str | None, household: Hashable) -> Hashable:
        """The next whole number, or else the name, or "newcomer 1"; likewise at each level."""
        count, tops = len(self._ids) + 1, self._highest
        while True:
            text = name or f"{NEWCOMERS} {count}"
            parts = tuple(
                household
                if level == self._household_level
                else text
                if top is None
                else top + count
                for level, top in enumerate(tops)
            )
            id = parts if len(parts) > 1 else parts[0]
            if not self._is_taken(id):
                return id
            count, name = count + (name is None), None


def _highest_of(ids: pd.Index[Any]) -> int | None:
    """None unless they are numbers, with a next whole number."""
    kind = ids.inferred_type
    is_countable = kind == "integer" or (kind == "floating" and abs(ids.max()) < 2**52)
    return int(ids.max()) if is_countable else None


def _checked(given: Any, levels: list[pd.Index[Any]], place: str) -> Hashable:
    """An id that is like the known ones, since "7" beside 7 is surely a slip."""
    import pandas as pd

    parts: tuple[Any, ...] = given if isinstance(given, tuple) else (given,)
    if not all(isinstance(part, Hashable) for part in parts):
        raise TypeError(f"{place} must be one id, got {shown(given)}")
    if any(map(pd.isna, parts)) or "" in parts:
        raise ValueError(f"{place}: an id cannot be missing, got {shown(given)}")
    try:
        if len(levels) == 1:
            return as_id(plain(given), levels[0])
        return tuple(as_id(*pair) for pair in zip(plain(parts), levels, strict=True))
    except (TypeError, ValueError, OverflowError):
        known = tuple(plain(ids[0]) for ids in levels)
        like = shown(known if len(known) > 1 else known[0])
        raise TypeError(f"{place} must be an id like {like}, got {shown(plain(given))}") from None
