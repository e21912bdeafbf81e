"""The part of a Simulation that changes its state from outside: writes, orders and newcomers."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from needsim.arguments.matching import numbers_for
from needsim.arguments.rows import picked_rows
from needsim.simulation import arguments
from needsim.simulation.arguments import checked_name, name_and_index
from needsim.simulation.readings import Readings

_Floats = NDArray[np.float64]


class Controls(Readings):
    """What a simulation can be told. Each call changes one thing, in the core, or nothing."""

    def __setitem__(self, key: str | tuple[Any, ...], level: ArrayLike) -> None:
        """Sets a level, for all agents or with `sim[name, index]`. It must lie in its range."""
        name, index = name_and_index(key)
        rows, levels = self._written(name, level, index)
        self._core.set(name, rows.ravel(), levels)

    def change(self, name: str, amount: ArrayLike, index: Any = ...) -> Any:
        """Adds `amount` to a level and clamps it, for the agents at any NumPy `index`, or named.

        Returns the change that really happened, in the shape of what `index` picks.
        """
        rows, amounts = self._written(checked_name(name), amount, index)
        changes = self._core.change(name, rows.ravel(), amounts)
        return changes.reshape(rows.shape) if rows.ndim else float(changes[0])

    def start_action(self, action: str, index: Any = ...) -> NDArray[np.bool_]:
        """Orders the agents at any NumPy `index`, or named, to start an action now.

        It needs the action's `when` and its costs, which agents pay in index order. It interrupts
        any other action and serves no drive. An agent that is doing it already just goes on.

        Returns a mask, in the per-agent shape, of all who are now doing it.
        """
        rows = picked_rows(index, self._layout)
        return self._per_agent(self._core.start_action(checked_name(action), rows.ravel()))

    def stop_action(self, index: Any = ...) -> None:
        """Interrupts what the agents at any NumPy `index`, or named, are doing.

        They decide afresh at the next step, so they may well start it again.
        """
        self._core.stop_action(picked_rows(index, self._layout).ravel())

    def trigger(self, event: str, index: Any = ...) -> None:
        """Fires an event now, whatever its conditions, for the living agents at `index`.

        A household's event fires once in each household that `index` touches.
        """
        rows = picked_rows(index, self._layout).ravel()
        if index is ... and self.shape[-1] == 0:  # Each world still has its household.
            rows = np.arange(self._worlds.get("world", 1))
        self._core.trigger(checked_name(event), rows)

    def remove_agent(self, index: Any) -> None:
        """The agents at any NumPy `index`, or named, are gone for good, as by `life.ends`.

        They keep their places in every array, and their levels stand still.
        """
        if index is None:
            raise TypeError("remove_agent needs an index or a name; to remove everybody, give ...")
        self._core.remove_agent(picked_rows(index, self._layout).ravel())

    def add_agent(
        self,
        name: str | None = None,
        type: str | None = None,
        *,
        household: Hashable = None,
        id: Hashable = None,
    ) -> int:
        """Adds an agent to every world, at its start levels, and returns its index.

        An override's array or a population's column reaches it only where that is equal across the
        agents, or within each household. It has the weight 1.

        Args:
            name: A name that no other agent has.
            type: Its agent type.
            household: The id of the household that it joins, if the population has them. A new id
                founds one.
            id: Its id among a population's. By default the next whole number, if the ids are such,
                and otherwise its name, or "newcomer 1".
        """
        kind, name = arguments.type_name(type), None if name is None else checked_name(name)
        if household is not None and not self._by_household:
            raise ValueError(
                "household: everybody here is in one household; to have several, build the "
                "simulation from ns.Population(frame, household=...)"
            )
        if self._arrivals is not None:
            number = self._arrivals.announce(self._core.agents, id, name, household)
            return self._core.add_agent(name, kind, number)
        if id is not None:
            raise ValueError("id: only a Population's agents have ids; give a name instead")
        return self._core.add_agent(name, kind, 0)

    def _written(self, name: str, given: ArrayLike, index: Any) -> tuple[NDArray[np.intp], _Floats]:
        """The rows that `index` picks, in its shape, and a flat array of a number for each."""
        layout = self._layout_of(name)
        rows = picked_rows(index, layout)
        numbers = numbers_for(given, layout, f"what is written to {name}", rows)
        if numbers.shape == rows.shape:
            return rows, numbers.ravel()
        try:
            return rows, np.broadcast_to(numbers, rows.shape).ravel()
        except ValueError:
            raise ValueError(
                f"{name}: numbers of shape {numbers.shape} do not broadcast to the shape "
                f"{rows.shape}"
            ) from None
