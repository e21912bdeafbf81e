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
from needsim.base.docstrings import sharing
from needsim.simulation import arguments
from needsim.simulation.arguments import checked_name, name_and_index
from needsim.simulation.whereabouts import Whereabouts

_Floats = NDArray[np.float64]

says_who = sharing("""
who : str, mask or NumPy index, optional
    A name, a mask, or anything else that `index` takes. A number is refused if it could be an
    agent or a world, or an index or another agent's id: give it with its keyword.
index : NumPy index, optional
    Whatever this NumPy index picks from a per-agent array. It goes with no other keyword.
agent : int, str, list, mask or slice, optional
    Only these agents, by index or by name.
world : int or list of int, optional
    Only in these worlds. By default in all.
id : label or list, optional
    Only these agents, by a Population's ids. Without a Population, an id is the index.
""")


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

    @says_who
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
        """Adds to a level and clamps it, for everybody or for those picked.

        Parameters
        ----------
        name : str
            The level's name. If it is a stock, each agent picked by `agent` or `id` adds the amount
            to its own household's.
        amount : array_like
            A signed amount in the level's own scale: one for all, or one for each who is picked.
        {shared}
        household : label or list, optional
            For a stock, the ids of the households to change.

        Returns
        -------
        float or numpy.ndarray
            The change that really happened, in the shape of what was picked.

        Raises
        ------
        KeyError
            For an unknown name.
        IndexError
            For an agent or a world that is not there.

        Examples
        --------
        >>> import needsim as ns
        >>> sim = ns.Simulation(ns.Model(needs=[ns.Need("fun", start=0.75)]), agents=3)
        >>> sim.change("fun", 0.5, agent=0)
        0.25
        >>> sim["fun"]
        array([1.  , 0.75, 0.75])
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

    @says_who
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

        It needs the action's `when` and its costs, at which agents take turns. It interrupts any
        other action and serves no drive. An agent that is doing it already just goes on.

        Parameters
        ----------
        action : str
            The action's name.
        {shared}

        Returns
        -------
        numpy.ndarray
            A mask, in the per-agent shape, of all who are now doing it or on their way to it.

        Raises
        ------
        ValueError
            For an unknown action.
        IndexError
            For an agent or a world that is not there.

        Examples
        --------
        >>> import needsim as ns
        >>> sim = ns.Simulation(ns.example("household"), agents=3)
        >>> sim.start_action("play", agent=[0, 2])
        array([ True, False,  True])
        """
        rows = picked(self._layout_for(agent), who, index, agent, world, id)
        return self._per_agent(self._core.start_action(checked_name(action), rows.ravel()))

    @says_who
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

        Parameters
        ----------
        {shared}

        Raises
        ------
        IndexError
            For an agent or a world that is not there.

        Examples
        --------
        >>> import needsim as ns
        >>> sim = ns.Simulation(ns.example("household"), agents=2)
        >>> sim.start_action("play")
        array([ True,  True])
        >>> sim.stop_action(agent=0)
        >>> sim.busy
        array([False,  True])
        """
        self._core.stop_action(
            picked(self._layout_for(agent), who, index, agent, world, id).ravel()
        )

    @says_who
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

        Parameters
        ----------
        {shared}

        Raises
        ------
        IndexError
            For an agent or a world that is not there.

        Examples
        --------
        >>> import needsim as ns
        >>> read = ns.Action("read", on_finish={"fun": 0.5}, minutes=90)
        >>> sim = ns.Simulation(ns.Model(needs=[ns.Need("fun", start=0.25)], actions=[read]))
        >>> sim.step()
        >>> sim.finish_action()
        >>> sim["fun"]
        array([0.75])
        """
        self._core.finish_action(
            picked(self._layout_for(agent), who, index, agent, world, id).ravel()
        )

    @says_who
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

        Parameters
        ----------
        event : str
            The event's name.
        {shared}

        Raises
        ------
        ValueError
            For an unknown event.
        IndexError
            For an agent or a world that is not there.

        Examples
        --------
        >>> import needsim as ns
        >>> gift = ns.Event("gift", changes={"fun": 0.25})
        >>> sim = ns.Simulation(ns.Model(needs=[ns.Need("fun", start=0.5)], events=[gift]), 2)
        >>> sim.trigger("gift", agent=1)
        >>> sim["fun"]
        array([0.5 , 0.75])
        """
        layout = self._layout
        if layout.shape[-1] == 0 and who is agent is id is ... and (index is None or index is ...):
            layout = layout.only("world")  # Each world still has its household.
        rows = picked(layout, who, index, agent, world, id)
        self._core.trigger(checked_name(event), rows.ravel())

    @says_who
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
        """Ends the lives of those picked, as `life.ends` would.

        Their levels stand still, and they keep their indices in every array until
        `add_agent(replace=...)` gives those to others.

        Parameters
        ----------
        {shared}

        Raises
        ------
        TypeError
            If you do not say who. To remove everybody, give ``...``.
        IndexError
            For an agent or a world that is not there.

        Examples
        --------
        >>> import needsim as ns
        >>> sim = ns.Simulation(ns.example("household"), agents=3)
        >>> sim.remove_agent(agent=1)
        >>> sim.alive
        array([ True, False,  True])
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

        Parameters
        ----------
        name : str, optional
            A name that no other agent has.
        type : str, optional
            Its agent type.
        household : label, optional
            The id of the household that it joins, if the population has them. A new id founds one.
        id : label, optional
            Its id among a population's. By default the next whole number, if the ids are such, and
            otherwise its name, or "newcomer 1".
        traits : dict, optional
            Its own number for each of those paths or parameters. Only one who founds a household
            can set what belongs to that.
        weight : float, optional
            Its weight, if the population has weights. By default the mean of its household's, or of
            everybody's if it founds one.
        replace : int, optional
            The index of an agent who is gone in every world. The newcomer takes that index and
            nothing else of it, so that the arrays do not grow.
        home : label, optional
            The map's zone in which a household that it founds lives; by default the first.

        Returns
        -------
        int
            Its index within each world.

        Raises
        ------
        ValueError
            For a name or an id that is taken, or an unknown type.

        Examples
        --------
        >>> import needsim as ns
        >>> sim = ns.Simulation(ns.example("household"), agents=2)
        >>> sim.add_agent("Ann", traits={"hunger.decay": 0.2})
        2
        >>> sim.agent("Ann")["hunger.decay"]
        0.2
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
