"""The ids, households and weights of those who join a population's simulation."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from needsim import _core
from needsim.base.spelling import shown
from needsim.population.cells import id_at, plain
from needsim.population.population import Population
from needsim.population.roster import NEWCOMERS, as_id, plain_values

if TYPE_CHECKING:
    import pandas as pd

#: A newcomer's id, its household's, and its weight.
Arrival = tuple[Hashable, Hashable, float]


class Arrivals:
    """Each is announced here before the core is asked, and counts only if the core then has it.

    So a call that is refused or interrupted leaves nothing that shows.

    Parameters
    ----------
    population
        The table that the first agents came from.
    core
        The simulation.
    joined
        The newcomers that it has, by place.
    founded
        The number of each of its households that is not the table's, by id.
    """

    def __init__(
        self,
        population: Population,
        core: _core.Simulation,
        joined: Mapping[int, Arrival],
        founded: Mapping[Hashable, int],
    ) -> None:
        self._population, self._core, self._known = population, core, population.ids
        self._joined: dict[int, Arrival] = {}
        self._places: dict[Hashable, int] = {}
        self._founded = dict(founded)
        self._weights = population._weights  # By place, and with room to spare.
        # The number that the announced agent or household is to get, and what it is.
        self._coming: tuple[int, int, Arrival] | None = None
        self._founding: tuple[int, Hashable] | None = None
        for place, arrival in joined.items():
            self._note(place, arrival)

    def joined(self) -> tuple[Arrival, ...]:
        """The newcomers that the simulation has, in the order of their places."""
        self._settle()
        return tuple(self._joined[place] for place in sorted(self._joined))

    def founded(self, numbers: Iterable[int]) -> tuple[Hashable, ...]:
        """The ids of the households with those numbers, none of which is the table's."""
        self._settle()
        ids = {number: id for id, number in self._founded.items()}
        return tuple(ids[number] for number in numbers)

    def announce(
        self,
        id: Hashable,
        name: str | None,
        household: Hashable,
        weight: float | None,
        replace: int | None,
    ) -> int:
        """Notes the one who is to come next, and returns its household's index."""
        household = self._checked_household(household)
        index = self.announce_household(household)
        if id is None:
            self._check_new_ids()
            id = self._new_id(self._core.agents_made, name, household, replace)
        elif self._is_taken(id := _checked(id, self._levels, "id"), replace):
            raise ValueError(f"id: there is already an agent with the id {shown(id)}")
        arrival = id, household, self._usual(index) if weight is None else weight
        place = self._core.agents if replace is None else replace
        self._coming = self._core.agents_made, place, arrival
        return index

    def adopt(self, place: int, number: int, household: Hashable) -> None:
        """Notes one whom a game added, with a new id and the mean weight of the table."""
        self._note(place, (self._new_id(number, None, household, None), household, self._mean))

    def announce_household(self, household: Hashable) -> int:
        """The index of the household with that id. One that is new is noted, and has the next."""
        self._settle()
        self._coming = self._founding = None
        known = self._population._households
        if known is None:
            return 0
        household = _checked(household, [known], "household")
        number = self._founded.get(household)
        if number is None:
            number = _place_in(known, household)
        index = None if number is None else self._core.household_numbered(number)
        if index is not None:
            return index
        self._founding = self._core.households_made, household
        return self._core.households

    def _settle(self) -> None:
        """Keeps what was announced, if the core has it. Doing this twice does no harm."""
        core = self._core
        if self._coming and core.agents_made > self._coming[0]:
            self._note(*self._coming[1:])
            self._coming = None
        if self._founding and core.households_made > self._founding[0]:
            self._founded[self._founding[1]] = self._founding[0]
            self._founding = None
            if len(self._founded) > 2 * core.households:
                present = set(core.members()[3][1].tolist())
                self._founded = {id: at for id, at in self._founded.items() if at in present}

    def _note(self, place: int, arrival: Arrival) -> None:
        if place in self._joined:
            self._places.pop(self._joined[place][0], None)
        self._places[arrival[0]], self._joined[place] = place, arrival
        if (weights := self._weights) is not None:
            if place >= len(weights) or weights is self._population._weights:
                self._weights = weights = np.pad(weights, (0, place + 1))
            weights[place] = arrival[2]

    def _usual(self, household: int) -> float:
        """The mean weight of that household or, if it is new, of everybody."""
        if self._weights is None:
            return 1.0
        is_new = household == self._core.households
        among = slice(self._core.agents) if is_new else self._core.household_members(household)
        weights = self._weights[among]
        return float(weights[0] + (weights - weights[0]).mean())

    def _checked_household(self, household: Hashable) -> Hashable:
        known = self._population._households
        if known is not None and household is None:
            raise ValueError(
                "household: say which one the newcomer joins, as in "
                f"household={id_at(known, 0)}, or give a new id to found one"
            )
        return None if known is None else _checked(household, [known], "household")

    def _is_taken(self, id: Hashable, replace: int | None) -> bool:
        place = self._places.get(id)
        if place is None and (place := _place_in(self._known, id)) in self._joined:
            return False
        return place not in (None, replace)

    @cached_property
    def _mean(self) -> float:
        weights = self._population._weights
        return 1.0 if weights is None else float(weights.mean())

    @cached_property
    def _levels(self) -> list[pd.Index[Any]]:
        """The known ids, level by level."""
        return [plain_values(self._known.get_level_values(at)) for at in range(self._known.nlevels)]

    def _check_new_ids(self) -> None:
        for ids in self._levels:
            if ids.dtype.kind not in "iufO" or ids.inferred_type in ("period", "interval"):
                raise ValueError(
                    f"id: no new id can be made up like {id_at(self._known, 0)}; give one with id="
                )

    @cached_property
    def _highest(self) -> list[int | None]:
        """The highest id at each level that is of numbers."""
        return list(map(_highest_of, self._levels))

    @cached_property
    def _household_level(self) -> int | None:
        """The level of the ids that holds the household, if they have several."""
        people, names = self._population, list(self._known.names)
        role = people._roles.get("household")
        is_level = role is not None and role in names and role not in people._frame.columns
        return names.index(role) if is_level and len(names) > 1 else None

    def _new_id(
        self, number: int, name: str | None, household: Hashable, replace: int | None
    ) -> Hashable:
        """The next whole number, or else the name, or "newcomer 1"; likewise at each level."""
        count, tops = number - len(self._known) + 1, self._highest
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
            if not self._is_taken(id, replace if name else None):
                return id
            count, name = count + (name is None), None


def _place_in(ids: pd.Index[Any], id: Hashable) -> int | None:
    return int(ids.get_loc(id)) if id in ids else None  # type: ignore[arg-type]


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
