"""All that a simulation is built from, besides its state."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from needsim import _core
from needsim.arguments.layout import Layout
from needsim.base.advice import for_reader
from needsim.errors import ModelError, warn
from needsim.model import Model, questions
from needsim.model.values import Value, from_plain, to_expr, typed_path
from needsim.population import Population, cells, roster
from needsim.population.arrivals import Arrival, Arrivals
from needsim.population.network import Links, Network
from needsim.population.reading import Reading
from needsim.population.slips import check_columns
from needsim.simulation.arguments import Agents, Groups, agent_groups, whole
from needsim.simulation.override_arrays import override_array
from needsim.simulation.steered import Steered, sources
from needsim.town import Map, Town, Venues, read_town, residents

if TYPE_CHECKING:
    import pandas as pd

#: Enough to refuse a simulation before an array of its agents is made.
_LEAST_AGENT_BYTES = 100


class Override(NamedTuple):
    """One checked override.

    Attributes
    ----------
    path
        The field's path, which may begin with an agent type.
    value
        A value of a model, or numbers with one row, or one for each world.
    beneath_types
        Whether agent types' own overrides still win, as after `Model.replace`.
    each
        What the columns of those numbers are for, which says what newcomers they reach.
    has_gaps
        Whether a NaN among them stands for an agent or a household that they miss.
    """

    path: str
    value: Value | NDArray[np.float64]
    beneath_types: bool = False
    each: _core.Each = _core.Each.WORLD
    has_gaps: bool = False

    def to_core(self) -> tuple[str, _core.Expr | NDArray[np.float64], bool, _core.Each, bool]:
        """The same for the core."""
        given = self.value if isinstance(self.value, np.ndarray) else to_expr(self.value, self.path)
        return self.path, given, self.beneath_types, self.each, self.has_gaps

    def as_unknown(self) -> Override:
        """With an array cut down to two worlds, so that the core assumes no number."""
        if not isinstance(self.value, np.ndarray) or not self.value.size:
            return self
        ends = np.array([[np.nanmin(self.value)], [np.nanmax(self.value)]])
        return Override(self.path, ends, self.beneath_types)


@dataclass(frozen=True, eq=False)
class Setup:
    """A simulation's model, agents and overrides, all checked for their types.

    Attributes
    ----------
    groups
        Runs of agents by type. With a population they begin with its counts by type, which are not
        in the agents' order.
    worlds
        None for a single world whose arrays have no world axis.
    threads
        0 for as many as are worth it.
    names
        Agents' names by index.
    world_ids
        The index under which each world draws; its own, if this is empty.
    population
        The table that the first agents come from, if any. Its columns lie beneath `overrides`.
    newcomers
        How many of the last agents were added after the start.
    joined
        With a population, the id, the first household's id and the weight of each agent who is not
        from its table.
    network
        The links among the other agents, if there are any.
    steered
        None until a replacement, a move, an override, a reload or a load. `groups` are then only
        counts by type.
    town
        The map, the venues and the population's first venues; None with neither table.
    standing_homes
        Each household's zone, once the population alone no longer tells.
    """

    model: Model
    groups: Groups
    worlds: int | None = None
    seed: int = 0
    overrides: tuple[Override, ...] = ()
    threads: int = 0
    names: Mapping[int, str] = field(default_factory=dict)
    world_ids: Sequence[int] | NDArray[np.int64] = ()
    population: Population | None = None
    newcomers: int = 0
    joined: tuple[Arrival, ...] = ()
    network: Network | None = None
    steered: Steered | None = None
    town: Town | None = None
    standing_homes: NDArray[np.int64] | None = None

    @classmethod
    def of(
        cls, model: Model, agents: Agents, worlds: int | None, seed: int, threads: int | None
    ) -> Setup:
        """Checks the types of the arguments that simulations and experiments share."""
        if not isinstance(model, Model):
            raise TypeError(
                f"model must be a Model, such as example('household') or Model.load(path), got "
                f"{type(model).__name__}"
            )
        model = model._traced_anew()
        setup = cls(
            model,
            () if isinstance(agents, Population) else agent_groups(agents),
            None if worlds is None else whole(worlds, "worlds", least=1),
            whole(seed, "seed", most=2**64 - 1),
            threads=0 if threads is None else whole(threads, "threads", least=1, most=2**20),
        )
        if not isinstance(agents, Population):
            return setup
        reading = Reading(agents, model)
        counts = np.bincount(reading.types).tolist()
        groups = tuple(each for each in zip(setup.kinds, counts, strict=False) if each[1])
        check_columns(reading)
        warn_of_absent_types(reading.paths, groups)
        return replace(
            setup, groups=groups, names=dict(enumerate(agents._names)), population=agents
        )

    def with_network(self, network: Links) -> Setup:
        """With a `network` argument, checked against these agents."""
        if network is None:
            return self
        return replace(self, network=Network.of(network, self.layout()))

    def with_town(self, map: Map | None, venues: pd.DataFrame | Venues | None) -> Setup:
        """With the `map` and `venues` arguments, checked against this model and these people."""
        town = read_town(self.model, map, venues, self.population)
        return self if town is None else replace(self, town=town)

    @cached_property
    def agents(self) -> int:
        """The agents in each world."""
        return sum(count for _, count in self.groups)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of a per-agent array."""
        return (self.agents,) if self.worlds is None else (self.worlds, self.agents)

    @property
    def everybody(self) -> int:
        """The agents in all worlds."""
        return self.agents * (self.worlds or 1)

    @cached_property
    def kinds(self) -> list[str | None]:
        """None and then the model's agent types: the order of the core's numbers for them."""
        return [None, *(kind.name for kind in self.model.agent_types)]

    @cached_property
    def rows(self) -> NDArray[np.int64] | slice:
        """Each agent's place among the population's rows and then `joined`."""
        if self.population is None or not self.steered or not len(self.steered.numbers):
            return slice(None)
        return sources(self.steered.numbers, len(self.population))

    @cached_property
    def type_numbers(self) -> NDArray[np.int16]:
        """Each agent's place in `kinds`: (agents,)."""
        if self.steered:
            return self.steered.types
        questions.check_types(self.model, {kind for kind, _ in self.groups})
        numbers = np.array([self.kinds.index(kind) for kind, _ in self.groups], dtype=np.int16)
        numbers = np.repeat(numbers, [count for _, count in self.groups])
        if self.population is not None:
            numbers[: len(self.population)] = self._reading.types
        return numbers

    @cached_property
    def types(self) -> NDArray[np.object_]:
        """Each agent's type, or None: (agents,)."""
        if self.population is not None or self.steered:
            return np.array(self.kinds, dtype=object)[self.type_numbers]
        kinds = np.array([kind for kind, _ in self.groups], dtype=object)
        return np.repeat(kinds, [count for _, count in self.groups])

    @cached_property
    def weights(self) -> NDArray[np.float64] | None:
        """Each agent's weight, (agents,), or None if all count alike."""
        weights = None if self.population is None else self.population._weights
        if weights is None or not self.joined:
            return weights
        return np.append(weights, [weight for _, _, weight in self.joined])[self.rows]

    @cached_property
    def ids(self) -> pd.Index[Any] | None:
        """Each agent's id, or None without a population."""
        if self.population is None:
            return None
        ids = roster.extended(self.population.ids, [own for own, _, _ in self.joined])
        return ids[self.rows] if self.steered else ids

    @cached_property
    def household_ids(self) -> pd.Index[Any] | None:
        """The id of each household, or None unless a population names them."""
        if self.population is None or (known := self.population._households) is None:
            return None
        if self.steered:
            ids = roster.extended(known, list(self.steered.founded))
            numbers = self.steered.household_numbers
            return ids[sources(numbers, len(known))] if len(numbers) else ids
        homes = dict.fromkeys(home for _, home, _ in self.joined)
        return roster.extended(known, [home for home in homes if home not in known])

    @cached_property
    def households(self) -> NDArray[np.int64]:
        """Each agent's household, as a place in `household_ids`, or else 0: (agents,)."""
        if self.steered:
            return self.steered.households
        if self.population is None or (ids := self.household_ids) is None:
            return np.zeros(self.agents, dtype=np.int64)
        numbers, added = self.population._household_numbers, self.joined
        return np.append(numbers, [ids.get_loc(home) for _, home, _ in added]) if added else numbers

    @property
    def homes(self) -> NDArray[np.int64] | None:
        """Each household's zone, or None if all are in the first."""
        if self.standing_homes is not None or self.population is None or self.town is None:
            return self.standing_homes
        return residents.homes(self.population, self.town)

    @property
    def whole_town(self) -> Town:
        """`town`, or else the one of a single zone and no table."""
        return self.town or Town()

    @property
    def column_paths(self) -> tuple[str, ...]:
        """The paths that the population's columns set."""
        return tuple(self._reading.paths) if self._has_columns else ()

    @property
    def labels(self) -> list[Hashable]:
        """The population's columns that have no role and set nothing."""
        if self.population is None or not self.steered:
            return [] if self.population is None else self._reading.labels
        return [self.population._frame.columns[at] for at in self.steered.labels]

    @property
    def label_places(self) -> tuple[int, ...]:
        """Their places among its columns."""
        columns: list[Hashable] = [] if self.population is None else [*self.population._frame]
        return tuple(map(columns.index, self.labels))

    def arrivals(self, core: _core.Simulation) -> Arrivals | None:
        """With a population, what keeps track of those who join `core`, which has these people."""
        if (people := self.population) is None:
            return None
        places = np.flatnonzero(np.arange(len(people) + len(self.joined))[self.rows] >= len(people))
        founded = {}
        if people._households is not None and (ids := self.household_ids) is not None:
            has_moved = self.steered and len(self.steered.household_numbers)
            numbers = core.members()[3][1] if has_moved else np.arange(len(ids))
            is_new = numbers >= len(people._households)
            founded = dict(
                zip(map(cells.plain, ids[is_new]), numbers[is_new].tolist(), strict=True)
            )
        return Arrivals(people, core, dict(zip(places.tolist(), self.joined, strict=True)), founded)

    @cached_property
    def columns(self) -> tuple[Override, ...]:
        """The population's columns that set a path, as the overrides that they amount to."""
        traits = self._reading.traits() if self._has_columns else []
        return tuple(
            Override(path, numbers[None], each=_core.Each.AGENT) for path, numbers in traits
        )

    def who(self, agent: int) -> str:
        """For a message: "agent 3" or, with a population, "id 'p17'"."""
        return f"agent {agent}" if self.ids is None else f"id {cells.id_at(self.ids, agent)}"

    def layout(self, named: Mapping[str, int] | None = None) -> Layout:
        """What a per-agent array or index is read against, with its own names or those."""
        columns = () if self.ids is None else ("id", self.ids.name)
        named = self._named if named is None else named
        agents = Layout({**self._worlds, "agent": self.agents}, named, self.ids, columns)
        if self.population is None or (ids := self.household_ids) is None:
            return agents
        sizes = {**self._worlds, "household": len(ids)}
        columns = ("household", self.population._roles["household"])
        households = Layout(sizes, {}, ids, columns, agents, lambda: self.households)
        return replace(agents, other=households, homes=households.homes)

    def household_layout(self) -> Layout | None:
        """The same for a per-household one, or None unless a population names the households."""
        return self.layout({}).other

    def build(self, *, to_restore: bool = False, notices: bool = False) -> _core.Simulation:
        """A new simulation at its start. It only borrows the model's Python equations."""
        _core.require_memory(
            _LEAST_AGENT_BYTES * float(self.everybody),
            f"a simulation of {self.everybody} agents",
            "lower `agents` or `worlds`",
        )
        if not to_restore:
            self.model._check_overridden(each.path for each in (*self.columns, *self.overrides))
        # Read first, so that only the core's refusals are traced to a cell below.
        types = self.type_numbers
        overrides = [override.to_core() for override in (*self.columns, *self.overrides)]
        try:
            return _core.Simulation(
                self.model._core,
                self.model.drive_types,
                types,
                self.worlds or 1,
                self.seed,
                overrides,
                self.threads,
                np.asarray(self.world_ids, dtype=np.int64),
                dict(self.names),
                np.empty(0, dtype=np.int64) if self.household_ids is None else self.households,
                self.newcomers,
                None if self.network is None else self.network.to_core(),
                to_restore,
                notices,
                self.steered.turnover() if self.steered else None,
                None if self.town is None else self.town.core,
                self.homes,
            )
        except ModelError as error:
            if self._has_columns:
                self._reading.blame_a_cell(error)
            raise

    def restored(
        self, state: dict[str, Any], clock: tuple[Any, ...]
    ) -> tuple[Setup, _core.Simulation]:
        """A simulation with that state, and the clock's speed by name, multiplier and seconds."""
        core = self.build(to_restore=True)
        standing = self.standing_in(core)  # Restoring may compile again, and then it cannot tell.
        core.restore(state)
        speed, core.clock.fast_multiplier, core.clock.seconds_per_hour = clock
        core.clock.speed = _core.GameSpeed[speed]
        return standing, core

    def _id_of(self, agent: int) -> str | None:
        """For `errors.id_note`."""
        return None if self.ids is None or agent >= self.agents else cells.id_at(self.ids, agent)

    def standing_in(self, core: _core.Simulation, columns: int | None = None) -> Setup:
        """Without the overrides that later ones hide, which `core`, just made, has dropped too.

        `columns` is how many of the population's it was given before them, if not all.
        """
        first = len(self.columns) if columns is None else columns
        places = [place - first for place in core.standing_overrides() if place >= first]
        if len(places) == len(self.overrides):
            return self
        return replace(self, overrides=tuple(self.overrides[place] for place in places))

    def overrides_in(self, core: _core.Simulation) -> tuple[Override, ...]:
        """Its overrides, with the traits of those who have been added to `core` since."""
        kept, each = list(self.overrides), _core.Each.NEWCOMER
        while kept and kept[-1].each is each and not kept[-1].beneath_types:
            kept.pop()
        return *kept, *(Override(*trait, each=each) for trait in core.newcomers_traits())

    def check_overrides(self, overrides: Mapping[str, object] | None) -> tuple[Override, ...]:
        """An `overrides` argument, with the general before the particular so that both hold."""
        if overrides is None:
            return ()
        if not isinstance(overrides, Mapping):
            raise TypeError(f"overrides must be a dict of path: value, got {overrides!r}")
        checked = [self._override(typed_path(path), value) for path, value in overrides.items()]
        order = _core.override_order([override.path for override in checked])
        return tuple(checked[index] for index in order)

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @property
    def _has_columns(self) -> bool:
        return self.population is not None and not self.steered

    @property
    def _worlds(self) -> dict[str, int]:
        return {} if self.worlds is None else {"world": self.worlds}

    @cached_property
    def _named(self) -> dict[str, int]:
        return {name: index for index, name in self.names.items()}

    @cached_property
    def _reading(self) -> Reading:
        assert self.population is not None
        return Reading(self.population, self.model)

    def _override(self, path: str, value: object) -> Override:
        is_array = isinstance(value, Iterable) or hasattr(value, "__len__")
        if isinstance(value, str | Mapping) or not is_array:
            return Override(path, from_plain(value, path))
        numbers, each = override_array(self, path, value)
        return Override(path, numbers, each=each)


def warn_of_absent_types(paths: Iterable[str], groups: Groups) -> None:
    """Warns of each path for a type that nobody has, unless all the agents are still to come."""
    present = {kind for kind, count in groups if count}
    for path in paths:
        kind = path.rpartition(":")[0]
        if kind and present and kind not in present:
            some = for_reader(f"agents={{{kind!r}: 2}}", command=f"--agents {kind}=2")
            warn(f"{path} changes nothing, as no agent is of the type {kind}; give {some}")
