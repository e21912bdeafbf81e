"""The part of a Simulation that changes its state from outside: writes, orders and newcomers."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from needsim.arguments.layout import Layout
from needsim.arguments.matching import numbers_for
from needsim.arguments.picking import picked
from needsim.arguments.rows import picked_rows
from needsim.simulation import arguments
from needsim.simulation.arguments import checked_name, name_and_index
from needsim.simulation.whereabouts import Whereabouts

_Floats = NDArray[np.float64]


class Controls(Whereabouts):
    """What a simulation can be told. Each call changes one thing, in the core, or nothing.

    A call is for everybody, unless it says who: with `agent=` (places or names) or `id=`, and
    `world=`, each a value or a list; or with any NumPy `index=`. An index may also be given by
    position, but not a number that could be an agent or a world, or a place or another's id.
    """

    def __setitem__(self, key: str | tuple[Any, ...], level: ArrayLike) -> None:
        """Sets a level, for all agents or with `sim[name, index]`. It must lie in its range."""
        name, index = name_and_index(key)
        layout = self._layout_of(name)
        rows = picked_rows(index, layout)
        self._core.set(name, rows.ravel(), _written(name, level, layout, rows))

    def change(
        self,
        name: str,
        amount: ArrayLike,
        who: Any = ...,
        /,
        *,
        index: Any = None,
        agent: Any = ...,
        world: Any = None,
        id: Any = ...,
        household: Any = ...,
    ) -> Any:
        """Adds `amount` to a level and clamps it, for everybody or for those picked.

        A stock is picked by the ids in `household`. With `agent` or `id`, each of those agents adds
        the amount to its own household's.

        Returns the change that really happened, in the shape of what was picked.
        """
        layouts, is_stock = self._layouts, self._is_stock(checked_name(name))
        is_by_agent = agent is not ... or id is not ...
        if household is not ...:
            if is_by_agent or not is_stock:
                raise TypeError("household= picks a stock's households, without agent= or id=")
            id = household
        layout = layouts[is_stock and not is_by_agent]
        rows = picked(layout, who, index, agent, world, id)
        amounts = _written(name, amount, layout, rows)
        if is_stock and is_by_agent:
            worlds, agents = np.divmod(rows, max(layout.shape[-1], 1))
            homes = 0 if layout.homes is None else layout.homes()[agents]
            rows = np.asarray(worlds * layout.count("household") + homes)
        changes = self._core.change(name, rows.ravel(), amounts)
        return changes.reshape(rows.shape) if rows.ndim else float(changes[0])

    def start_action(
        self,
        action: str,
        who: Any = ...,
        /,
        *,
        index: Any = None,
        agent: Any = ...,
        world: Any = None,
        id: Any = ...,
    ) -> NDArray[np.bool_]:
        """Orders everybody, or those picked, to start an action now.

        It needs the action's `when` and its costs, at which agents take turns. It interrupts
        any other action and serves no drive. An agent that is doing it already just goes on.

        Returns a mask, in the per-agent shape, of all who are now doing it or on their way to it.
        """
        rows = picked(self._layout_for(agent), who, index, agent, world, id)
        return self._per_agent(self._core.start_action(checked_name(action), rows.ravel()))

    def stop_action(
        self,
        who: Any = ...,
        /,
        *,
        index: Any = None,
        agent: Any = ...,
        world: Any = None,
        id: Any = ...,
    ) -> None:
        """Interrupts what everybody, or those picked, are doing.

        They decide afresh at the next step, so they may well start it again.
        """
        self._core.stop_action(
            picked(self._layout_for(agent), who, index, agent, world, id).ravel()
        )

    def finish_action(
        self,
        who: Any = ...,
        /,
        *,
        index: Any = None,
        agent: Any = ...,
        world: Any = None,
        id: Any = ...,
    ) -> None:
        """Ends what everybody, or those picked, are doing, as if its time were up.

        Its `on_finish` applies, and a joint action finishes for all. They decide afresh at the next
        step.
        """
        self._core.finish_action(
            picked(self._layout_for(agent), who, index, agent, world, id).ravel()
        )

    def trigger(
        self,
        event: str,
        who: Any = ...,
        /,
        *,
        index: Any = None,
        agent: Any = ...,
        world: Any = None,
        id: Any = ...,
    ) -> None:
        """Fires an event now, whatever its conditions, for all the living or for those picked.

        A household's event fires once in each household of those agents.
        """
        layout = self._layout
        if layout.shape[-1] == 0 and who is agent is id is ... and (index is None or index is ...):
            layout = layout.only("world")  # Each world still has its household.
        rows = picked(layout, who, index, agent, world, id)
        self._core.trigger(checked_name(event), rows.ravel())

    def remove_agent(
        self,
        who: Any = None,
        /,
        *,
        index: Any = None,
        agent: Any = ...,
        world: Any = None,
        id: Any = ...,
    ) -> None:
        """Those picked are gone for good, as by `life.ends`.

        Their levels stand still, and they keep their places in every array until
        `add_agent(replace=...)` gives those to others.
        """
        if who is index is world is None and agent is id is ...:
            raise TypeError(
                "remove_agent needs a name, agent=, id= or an index; to remove everybody, give ..."
            )
        self._core.remove_agent(
            picked(self._layout_for(agent), who, index, agent, world, id).ravel()
        )

    def add_agent(
        self,
        name: str | None = None,
        type: str | None = None,
        *,
        household: Hashable = None,
        id: Hashable = None,
        traits: Mapping[str, float] | None = None,
        weight: float | None = None,
        replace: int | None = None,
        home: Hashable = None,
    ) -> int:
        """Adds an agent to every world, at its start levels, and returns its index.

        It has its type's traits, under every override that is a number, an expression, or an array
        for each world or household. A column or an array for each agent does not reach it, except
        that it shares a household's fields, and the parameters that those read, with its household.

        Args:
            name: A name that no other agent has.
            type: Its agent type.
            household: The id of the household that it joins, if the population has them. A new id
                founds one.
            id: Its id among a population's. By default the next whole number, if the ids are such,
                and otherwise its name, or "newcomer 1".
            traits: Its own number for each of those paths or parameters. Only one who founds a
                household can set what belongs to that.
            weight: Its weight, if the population has weights. By default the mean of its
                household's, or of everybody's if it founds one.
            replace: The place of an agent who is gone in every world. The newcomer takes that
                place and nothing else of it, so that the arrays do not grow.
            home: The map's zone in which a household that it founds lives; by default the first.
        """
        kind, name = arguments.type_name(type), None if name is None else checked_name(name)
        if household is not None:
            self._require_households()
        if replace is not None:
            replace = arguments.whole(replace, "replace")
        own = None if traits is None else arguments.trait_table(traits)
        if weight is not None:
            weight = arguments.newcomers_weight(weight, self.population)
        number = 0
        if self._arrivals is not None:
            number = self._arrivals.announce(id, name, household, weight, replace)
        elif id is not None:
            raise ValueError("id: only a Population's agents have ids; give a name instead")
        zone = self._zone_for(home, number)
        return self._core.add_agent(name, kind, number, own, replace, zone)

    def _require_households(self) -> None:
        if not self._by_household:
            raise ValueError(
                "household: everybody here is in one household; to have several, build the "
                "simulation from ns.Population(frame, household=...)"
            )


def _written(name: str, given: ArrayLike, layout: Layout, rows: NDArray[np.intp]) -> _Floats:
    """A flat array of a number for each of those rows."""
    numbers = numbers_for(given, layout, f"what is written to {name}", rows)
    if numbers.shape == rows.shape:
        return numbers.ravel()
    try:
        return np.broadcast_to(numbers, rows.shape).ravel()
    except ValueError:
        raise ValueError(
            f"{name}: numbers of shape {numbers.shape} do not broadcast to the shape {rows.shape}"
        ) from None
