"""The part of a Simulation that a game steers by: notices, moves, resets, overrides and reloads."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from needsim.arguments.layout import Layout
from needsim.arguments.picking import picked
from needsim.arguments.rows import picked_rows
from needsim.errors import warn
from needsim.model import Model
from needsim.simulation import arguments
from needsim.simulation.controls import Controls, says_who
from needsim.simulation.doubts import warn_of_model
from needsim.simulation.notice import Notice
from needsim.simulation.setup import Override, Setup, warn_of_absent_types


class Steering(Controls):
    """What changes a simulation's households or rules in place, and what it tells of itself."""

    @property
    def notices(self) -> bool:
        """Whether it keeps notices for `poll`. Setting it to False drops those that are waiting."""
        return self._core.notices

    @notices.setter
    def notices(self, on: bool) -> None:
        self._core.notices = arguments.flag(on, "notices")

    def poll(self) -> list[Notice]:
        """The notices since the last poll. It needs `notices=True`.

        While a million are waiting, a call that would move the time raises SimulationError.

        Returns
        -------
        list of Notice
            The oldest is first.

        Raises
        ------
        ValueError
            If the simulation keeps no notices.

        Examples
        --------
        >>> import needsim as ns
        >>> read = ns.Action("read", on_finish={"fun": 0.5}, minutes=30)
        >>> model = ns.Model(needs=[ns.Need("fun", start=0.5)], actions=[read])
        >>> sim = ns.Simulation(model, notices=True)
        >>> sim.advance(hours=1)
        >>> [(notice.time, notice.kind, notice.name) for notice in sim.poll()]
        [(0.0, 'began', None), (0.0, 'started', 'read'), (0.5, 'finished', 'read')]
        """
        return self._core.poll(Notice)

    @says_who
    def move_agent(
        self,
        household: Hashable,
        who: Any = None,
        *,
        index: Any = None,
        agent: Any = ...,
        world: Any = None,
        id: Any = ...,
        home: Hashable = None,
    ) -> None:
        """Moves those picked to another household, in every world.

        They keep their levels, traits, draws and cooldowns, and have that household's stocks,
        events and `household_size`. What they did with a seat or partners is interrupted. In a town
        they are then at their new home.

        A household that nobody is left in ceases to be, so read `households` again.

        Parameters
        ----------
        household : label
            The household's id. A new id founds one.
        world : int or list of int, optional
            An agent moves in every world, so leave this out.
        home : label, optional
            The map's zone for a household that is founded; by default the first.
        {shared}

        Raises
        ------
        TypeError
            If you do not say who. To move everybody, give ``...``.
        ValueError
            Unless the simulation was built from a Population with a `household` column.

        Examples
        --------
        >>> import needsim as ns, pandas as pd
        >>> people = ns.Population(pd.DataFrame({"family": ["a", "a", "b"]}), household="family")
        >>> sim = ns.Simulation(ns.example("household"), people)
        >>> sim.move_agent("b", agent=0)
        >>> sim.people["household"].tolist()
        ['b', 'a', 'b']
        """
        if who is index is world is None and agent is id is ...:
            raise TypeError(
                "move_agent needs a name, agent=, id= or an index after the household; to move "
                "everybody, give ..."
            )
        self._require_households()
        assert self._arrivals is not None
        layout = self._layout_for(agent)
        rows = np.unique(picked(layout, who, index, agent, world, id))
        agents = np.unique(rows % layout.shape[-1])
        if len(rows) != len(agents) * layout.count("world"):
            raise ValueError(
                "world: every world has the same households, so an agent moves in all of them; "
                "say who with agent= or id= alone"
            )
        number = self._arrivals.announce_household(household)
        zone = self._zone_for(home, number)
        self._core.move_agent(agents, number, zone)

    def reset(self, world: Any = None) -> None:
        """Starts some worlds afresh, with new people under their own overrides.

        After its k-th reset, world w lives as world `w + k * worlds` of a larger simulation would.
        Its `time`, `hour` and `day` begin again, while `sim.time` goes on.

        Parameters
        ----------
        world : int, list of int or mask, optional
            Which worlds; by default all.

        Raises
        ------
        SimulationError
            In mid-step, or once an agent has been added or has moved.

        Examples
        --------
        >>> import needsim as ns
        >>> sim = ns.Simulation(ns.Model(needs=[ns.Need("fun", decay=0.1)]), worlds=2)
        >>> sim.advance(hours=5)
        >>> sim.reset(world=1)
        >>> sim["fun"].round(2).tolist()
        [[0.5], [1.0]]
        """
        worlds = Layout({"world": self._setup.worlds or 1}, {})
        self._core.reset(np.ravel(picked_rows(... if world is None else world, worlds, "world")))

    def override(
        self,
        overrides: Mapping[str, Any],
        *,
        agent: Any = ...,
        id: Any = ...,
        household: Any = ...,
    ) -> None:
        """Puts overrides on top of its own from now on, as `fork(overrides)` does in a copy.

        With `agent`, `id` or `household`, each override is one number, for those agents alone and
        in every world. What a household shares is set for their households.

        Parameters
        ----------
        overrides : dict
            For each path, a number, expression, curve or array, as a Simulation takes them.
        agent : int, str or list, optional
            Only these agents, by index or by name.
        id : label or list, optional
            Only these agents, by a Population's ids.
        household : label or list, optional
            Only the members of the households with these ids.

        Raises
        ------
        ModelError
            For an override that the model cannot take.

        Examples
        --------
        >>> import needsim as ns
        >>> sim = ns.Simulation(ns.Model(needs=[ns.Need("fun", decay=0.1)]), agents=3)
        >>> sim.override({"fun.decay": 0.3}, agent=2)
        >>> sim["fun.decay"]
        array([0.1, 0.1, 0.3])
        """
        if agent is id is household is ...:
            added = self._checked_overrides(overrides)
            warn_of_absent_types((override.path for override in added), self._setup.groups)
            self._core.override([override.to_core() for override in added])
            return
        traits = arguments.trait_table(overrides, "overrides")
        self.model._check_overridden(traits)
        layout = self._layout_for(agent)
        if household is ...:
            agents = picked(layout, ..., None, agent, 0, id)
        elif agent is id is ...:
            self._require_households()
            homes = picked(self._layouts[1], ..., None, ..., 0, household)
            agents = np.flatnonzero(np.isin(self._standing_setup().households, homes))
        else:
            raise TypeError("say who in one way: with agent=, with id= or with household=")
        self._core.give_traits(np.ravel(agents), traits)

    def reload(self, model: Model) -> None:
        """Puts the same people under another model, from now on. Their state is matched by name.

        Levels that stay are clamped, and new ones start. An action that is gone is interrupted
        without effects. The time, overrides, cooldowns and events' occurrences stay.

        Parameters
        ----------
        model : Model
            The new model.

        Raises
        ------
        ModelError
            If `step_minutes` or `start_hour` differ, or if the model lacks an agent's type. Nothing
            is then changed.

        Warns
        -----
        ModelWarning
            For an override of something that is gone, which is dropped.

        Examples
        --------
        >>> import needsim as ns
        >>> sim = ns.Simulation(ns.Model(needs=[ns.Need("fun", decay=0.1)]))
        >>> sim.advance(hours=2)
        >>> sim.reload(ns.Model(needs=[ns.Need("fun"), ns.Need("hunger", start=0.5)]))
        >>> sim["fun"].round(2), sim["hunger"]
        (array([0.8]), array([0.5]))
        """
        setup = self._standing_setup()
        model = Setup.of(model, 0, None, 0, None).model
        lost = self._core.overrides_lost_in(model._core)
        kept = tuple(each for each in (*setup.columns, *setup.overrides) if each.path not in lost)
        model._check_overridden(each.path for each in kept)
        for path in lost:
            warn(f"{path}: the new model has no such path, so what overrides it is dropped")
        if model.warnings != self.model.warnings:
            warn_of_model(Setup(model, (), overrides=kept))
        self._offered_model = model
        self._core.reload(model._core, model.drive_types)
        self._settle_model()

    def _checked_overrides(self, overrides: Mapping[str, object] | None) -> tuple[Override, ...]:
        setup = self._standing_setup()
        added = setup.check_overrides(overrides)
        if added:
            setup.model._check_overridden(override.path for override in added)
        return added
