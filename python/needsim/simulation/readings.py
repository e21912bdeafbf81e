"""The part of a Simulation that reads its state, and knows who is in it."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from needsim import _core
from needsim._core import GameClock
from needsim.arguments.indices import take
from needsim.arguments.layout import Layout
from needsim.arguments.picking import check_not_an_id, picked
from needsim.arguments.scalars import lone
from needsim.base.spelling import normalize, suggestion
from needsim.errors import SimulationError, UnknownNameError
from needsim.model import Model
from needsim.model.values import to_expr
from needsim.population import Population
from needsim.simulation.arguments import checked_name, name_and_index
from needsim.simulation.people_table import people_table
from needsim.simulation.result import action_names
from needsim.simulation.setup import Setup
from needsim.simulation.standing import as_steered, with_newcomers

if TYPE_CHECKING:
    import pandas as pd

_Floats = NDArray[np.float64]
_EXPLAINED = (
    "drive",
    "action",
    "utility",
    "preference",
    "relief",
    "score",
    "plan",
    "chosen",
    "reason",
)
#: These follow, and are None in a model that has no use for them.
_EXPLAINED_IF_USED = ("mood_gain", "probability")


class _Named(Mapping[str, int]):
    """Agents' indices by name, as the core has them now."""

    def __init__(self, core: _core.Simulation) -> None:
        self._core = core

    def __getitem__(self, name: str) -> int:
        index = self._core.named(checked_name(name))
        if index is None:
            raise KeyError(name)
        return index

    def __iter__(self) -> Iterator[str]:
        return iter(self._core.names().values())

    def __len__(self) -> int:
        return len(self._core.names())


class Readings:
    """What a simulation can be asked. None of it changes anything."""

    def _adopt(self, setup: Setup, core: _core.Simulation) -> Self:
        # The core alone knows what has changed since, so no call has two things to change. A model
        # that it is about to be given is only offered here, and counts once the core has it.
        self._known = core.revision, setup
        self._offered_model: Model | None = None
        self._take_model(setup.model)
        self._arrivals = setup.arrivals(core)
        self._core = core
        self._tick = core.tick
        self._by_world = setup.worlds is not None
        self._by_household = setup.household_ids is not None
        self._worlds = {} if setup.worlds is None else {"world": setup.worlds}
        self._last_layouts = core.revision, self._new_layouts()
        return self

    def _take_model(self, model: Model) -> None:
        self._stocks = frozenset(stock.name for stock in model.stocks)
        self._model = model

    def _settle_model(self) -> None:
        if self._offered_model is not None and self._core.has_model(self._offered_model._core):
            self._take_model(self._offered_model)
        self._offered_model = None

    def _id_of(self, agent: int) -> str | None:
        """For `errors.id_note`."""
        try:
            return self._standing_setup()._id_of(agent) if self._arrivals else None
        except SimulationError:  # The core is in the middle of a call.
            return None

    @property
    def _setup(self) -> Setup:
        """The setup as it was last asked for, which will do for what never changes."""
        return self._known[1]

    def _standing_setup(self) -> Setup:
        """The setup, with all that has changed since it was last asked for."""
        (known, setup), core = self._known, self._core
        if (revision := core.revision) != known:
            if setup.steered or revision - known != core.agents - setup.agents:
                setup = as_steered(setup, core, self._arrivals, self.model, setup.label_places)
            else:
                setup = with_newcomers(setup, core, self._arrivals)
            self._known = revision, setup
        return setup

    def _new_layouts(self) -> tuple[Layout, Layout]:
        """Those of a per-agent array and of a stock."""
        # Without a population nothing but the count is needed, which is quicker to ask for.
        setup, named = self._standing_setup() if self._arrivals else self._setup, _Named(self._core)
        sizes = {**self._worlds, "agent": self._core.agents}
        agents = dataclasses.replace(setup.layout(named), sizes=sizes)
        return agents, agents.other or Layout(self._worlds, named)

    @property
    def _layouts(self) -> tuple[Layout, Layout]:
        if self._last_layouts[0] != self._core.revision:
            self._last_layouts = self._core.revision, self._new_layouts()
        return self._last_layouts[1]

    def _layout_for(self, agent: Any) -> Layout:
        """One for a call with that `agent=`. A place needs no ids, which are slow to list anew."""
        known, layouts = self._last_layouts
        if known == self._core.revision:
            return layouts[0]
        if type(agent) is int and 0 <= agent < self._core.agents:
            return Layout({**self._worlds, "agent": self._core.agents})
        return self._layout

    @property
    def _layout(self) -> Layout:
        return self._layouts[0]

    @property
    def model(self) -> Model:
        """The model, without this simulation's overrides."""
        if self._offered_model is not None:
            self._settle_model()
        return self._model

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of a per-agent array: (agents,) or (worlds, agents)."""
        return (*self._worlds.values(), self._core.agents)

    @property
    def population(self) -> Population | None:
        """The Population that it was built from, if any. Those added since are not in it."""
        return self._setup.population

    @property
    def ids(self) -> pd.Index[Any]:
        """Each agent's id: its population's index, or else its own."""
        import pandas as pd

        ids = self._layout.ids
        return pd.RangeIndex(self.shape[-1], name="agent") if ids is None else ids.copy(deep=True)

    @property
    def numbers(self) -> NDArray[np.int64]:
        """Each agent's number, (agents,): the n-th ever made has n, counted from 0.

        It is the agent's place unless that was another's before. No other agent ever gets it, and
        it holds across moves, reloads and saves. Only a reset uses the numbers again.
        """
        numbers = self._core.numbers()
        numbers.flags.writeable = False
        return numbers

    @property
    def people(self) -> pd.DataFrame:
        """Who has each place now: `id`, `type`, `name`, `household`, `weight` and labels.

        With a map, `home` has the zone in which each lives.
        """
        return people_table(self._standing_setup())

    @property
    def households(self) -> pd.Index[Any]:
        """The households' ids, by first appearance: the order of a stock's last axis.

        Without a Population's `household`, there is the one household 0, and no such axis.
        """
        import pandas as pd

        ids = self._layouts[1].ids
        return pd.RangeIndex(1, name="household") if ids is None else ids.copy(deep=True)

    @property
    def seed(self) -> int:
        """The seed of every draw."""
        return self._setup.seed

    @property
    def clock(self) -> GameClock:
        """The clock that turns the real seconds of `tick` into game time."""
        return self._core.clock

    @property
    def time(self) -> float:
        """Game hours since the start."""
        return self._core.time

    @property
    def hour(self) -> float:
        """The time of day, 0 <= hour < 24. After a `reset`, this and `day` are world 0's."""
        return self._core.hour

    @property
    def day(self) -> int:
        """How many midnights have passed."""
        return self._core.day

    @property
    def mood(self) -> NDArray[np.float64]:
        """Each agent's mood, 0..1."""
        return self._core.read("mood", self._by_world)

    @property
    def satisfaction(self) -> NDArray[np.float64]:
        """Each drive's satisfaction, 0..1, with a last axis in `model.drive_names` order."""
        return self._core.read_drives("satisfaction", self._by_world)

    @property
    def utilities(self) -> NDArray[np.float64]:
        """Each drive's utility, 0..1, with a last axis in `model.drive_names` order."""
        return self._core.read_drives("utility", self._by_world)

    @property
    def action(self) -> NDArray[np.str_]:
        """Each agent's action name, as `doing` sees it, or "idle"."""
        return self._per_agent(action_names(self.model, self._core.actions()))

    @property
    def alive(self) -> NDArray[np.bool_]:
        """Whether each agent is living, rather than waiting for its life to begin or gone."""
        return self._per_agent(self._core.alive())

    @property
    def busy(self) -> NDArray[np.bool_]:
        """Whether each agent is running an action. `action` also shows one that has just ended."""
        return self._per_agent(self._core.busy())

    @property
    def can_start(self) -> NDArray[np.bool_]:
        """Whether an order to each agent alone would be carried out, partners aside.

        Its last axis is in `model.action_names` order. It holds for the action that the agent is
        running, which goes on, and for none of an agent that is not alive.
        """
        able, shape = self._core.can_start(), self.shape
        able = able[: math.prod(shape)].reshape(*shape, able.shape[1])
        able.flags.writeable = False
        return able

    def utility(self, drive: str) -> NDArray[np.float64]:
        """One drive's utility: how much each agent wishes to act on it.

        Parameters
        ----------
        drive : str
            The name of a need or a drive type.

        Returns
        -------
        numpy.ndarray
            0..1, in the per-agent shape.

        Raises
        ------
        KeyError
            For an unknown drive.

        Examples
        --------
        >>> import needsim as ns
        >>> fun = ns.Need("fun", start=0.5, utility=ns.curves.Power(2))
        >>> ns.Simulation(ns.Model(needs=[fun])).utility("fun")
        array([0.25])
        """
        names = self.model.drive_names
        if normalize(checked_name(drive)) not in names:
            raise UnknownNameError(f"unknown drive {drive!r}{suggestion(drive, names)}")
        utility: _Floats = self[f"{drive}.utility"]
        return utility

    def evaluate(self, expression: str) -> NDArray[Any]:
        """An expression's value for each agent.

        Parameters
        ----------
        expression : str
            Any expression of the model's names, such as "hunger < 0.2".

        Returns
        -------
        numpy.ndarray
            In the per-agent shape. A condition gives booleans, to index with.

        Raises
        ------
        ModelError
            If the expression cannot be read, or has an unknown name.

        Examples
        --------
        >>> import needsim as ns
        >>> sim = ns.Simulation(ns.example("household"), agents=3)
        >>> sim["hunger"] = [0.1, 0.5, 0.9]
        >>> sim.evaluate("hunger < 0.2")
        array([ True, False, False])
        """
        numbers, is_condition = self._core.evaluate(to_expr(expression, "evaluate"), self._by_world)
        # A condition may be NaN for one who is not alive, and then does not hold.
        return self._per_agent(numbers == 1) if is_condition else numbers

    def __getitem__(self, key: str | tuple[Any, ...]) -> Any:
        """A level in its own scale, or a parameter or numeric path; `sim[name, index]` for some."""
        if not isinstance(key, str):
            name, index = name_and_index(key)
            return take(np.asarray(self[name]), index, self._layout_of(name))
        name = key if key.isascii() else checked_name(key)
        if not self._is_stock(name):
            return self._core.read(name, self._by_world)
        levels = self._core.read_stock(name, self._by_world)
        if self._by_household:
            return levels
        return levels[:, 0] if self._by_world else float(levels[0])

    __iter__ = None  # Else `in` and `for` would call __getitem__ with numbers.

    def agent(
        self, index_or_name: Any = None, world: Any = 0, *, agent: Any = ..., id: Any = ...
    ) -> Any:
        """A read-only view of one agent, which follows the simulation.

        Parameters
        ----------
        index_or_name : int, str or list, optional
            Who, by name or by index. An index that is another agent's id is refused: give it as
            `agent` or `id`.
        world : int or list of int, default 0
            In which world.
        agent : int, str or list, optional
            Who, by index or by name.
        id : label or list, optional
            Who, by a Population's id.

        Returns
        -------
        Agent or list of Agent
            A list of agents or of worlds gives a list of views, world by world.

        Raises
        ------
        IndexError
            For an index that is not there.
        KeyError
            For an unknown name.

        Examples
        --------
        >>> import needsim as ns
        >>> sim = ns.Simulation(ns.Model(needs=[ns.Need("fun", decay=0.1)]), agents=3)
        >>> last = sim.agent(agent=2)
        >>> sim.advance(hours=5)
        >>> round(last["fun"], 2), last.action
        (0.5, 'idle')
        """
        if index_or_name is None and agent is ... and id is ...:
            raise TypeError("say which agent: by name, or with agent= or id=")
        who = self._locate(index_or_name, agent, world, id)
        return self._view(*who) if isinstance(who, tuple) else [self._view(*each) for each in who]

    def explain(
        self, index_or_name: Any = None, world: Any = 0, *, agent: Any = ..., id: Any = ...
    ) -> pd.DataFrame:
        """An agent's next decision, as the decider makes it. It changes nothing.

        There is a row for each drive and each action that could relieve it. An action that can be
        forced has a row without a drive.

        Parameters
        ----------
        index_or_name : int, str or list, optional
            Who, by name or by index, as for `Simulation.agent`. By default it is the first agent.
        world : int or list of int, default 0
            In which world.
        agent : int, str or list, optional
            Who, by index or by name.
        id : label or list, optional
            Who, by a Population's id.

        Returns
        -------
        pandas.DataFrame
            The columns are `drive`, `action`, `utility`, `preference`, `relief` (satisfaction an
            hour), `score`, `plan`, `chosen` and `reason`. `plan` is the tuple of actions that leads
            to the row's action, in the order they would run, or empty. In the row that is `chosen`,
            the first of these starts in the next step. Every other row has a `reason`. Under
            `scoring="mood"` there is also `mood_gain`, and under a temperature each row's
            `probability` of being chosen. With a list of agents or of worlds, the table begins with
            `world` and `agent`.

        Raises
        ------
        IndexError
            For an index that is not there.
        KeyError
            For an unknown name.

        Examples
        --------
        >>> import needsim as ns
        >>> eat = ns.Action("eat", rates={"hunger": 1}, minutes=30)
        >>> play = ns.Action("play", rates={"fun": 1}, minutes=30)
        >>> needs = [ns.Need("hunger", start=0.3), ns.Need("fun", start=0.6)]
        >>> sim = ns.Simulation(ns.Model(needs=needs, actions=[eat, play]))
        >>> sim.explain()[["drive", "action", "score", "chosen"]]
            drive action  score  chosen
        0  hunger    eat    0.7    True
        1     fun   play    0.4   False
        """
        import pandas as pd

        if index_or_name is None and agent is ... and id is ...:
            agent = 0
        who = self._locate(index_or_name, agent, world, id)
        columns: dict[str, list[Any]] = {}
        if isinstance(who, tuple):
            rows = self._core.explain(*who)
        else:
            told = [(each, row) for each in who for row in self._core.explain(*each)]
            rows = [row for _, row in told]
            columns = {"world": [at[1] for at, _ in told], "agent": [at[0] for at, _ in told]}
        columns |= {name: [row[at] for row in rows] for at, name in enumerate(_EXPLAINED)}
        columns["drive"] = [drive or None for drive in columns["drive"]]
        for at, name in enumerate(_EXPLAINED_IF_USED, len(_EXPLAINED)):
            if rows and rows[0][at] is not None:
                columns[name] = [row[at] for row in rows]
        return pd.DataFrame(columns).astype({"chosen": bool})

    def _per_agent(self, rows: NDArray[Any]) -> NDArray[Any]:
        shape = self.shape
        array = rows[: math.prod(shape)].reshape(shape)
        array.flags.writeable = False
        return array

    def _is_stock(self, name: str) -> bool:
        if self._offered_model is not None:
            self._settle_model()
        return (name if name.isascii() else normalize(name)) in self._stocks

    def _layout_of(self, name: str) -> Layout:
        return self._layouts[self._is_stock(name)]

    def _view(self, agent: int, world: int) -> _core.Agent:
        view = self._core.agent(agent, world)
        view._owner = self  # The core only borrows the model's Python equations.
        return view

    def _locate(
        self, who: Any, agent: Any, world: Any, id: Any
    ) -> tuple[int, int] | list[tuple[int, int]]:
        """One agent's index and world, or a list of those if a list was given."""
        layout, one = self._layout, lone(agent if who is None else who)
        is_one = type(one) is int or isinstance(one, str | np.integer) or type(who) is tuple
        is_one_world = type(world) is int or not isinstance(lone(world), Iterable | slice | None)
        if is_one and is_one_world and id is ... and (who is None or agent is ...):
            is_number = layout.ids is not None and not isinstance(one, (str, tuple))
            if is_number and who is not None and one >= layout.least_id:
                check_not_an_id(int(one), layout)
            return layout.one("agent", one), layout.one("world", world)
        if who is not None and not isinstance(one, str | Iterable | slice):
            layout.one("agent", one)  # It refuses what is no whole number.
        rows = picked(layout, who, None, agent, ... if world is None else world, id)
        found = [divmod(row, layout.shape[-1])[::-1] for row in rows.ravel().tolist()]
        return found if rows.ndim else found[0]
