"""The Simulation: worlds of agents under one model and one clock."""

# A method that is only a docstring gets its body from needsim/lending.py.
# mypy: disable-error-code="empty-body"

from __future__ import annotations

import dataclasses
import math
import os
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from needsim.arguments.durations import duration
from needsim.arguments.keywords import keywords_only
from needsim.arguments.orders import order_numbers
from needsim.base.progress import reporter
from needsim.equation import DriveTypeEquation
from needsim.model import Model
from needsim.population import Population
from needsim.simulation import arguments, diary_keeping, saving
from needsim.simulation.doubts import warn_of_model
from needsim.simulation.result import Result
from needsim.simulation.run_data import RunData, tells_of_everyone
from needsim.simulation.series import Binning
from needsim.simulation.setup import Setup, warn_of_absent_types
from needsim.simulation.steering import Steering
from needsim.town import Map, Venues, has_town

if TYPE_CHECKING:
    import pandas as pd

#: What the core's `tick` reads rightly. It would take a timedelta64's count for seconds.
_PLAIN_SECONDS = frozenset({float, int, bool, np.float64, np.float32, np.int64})


class Simulation(Steering):
    """Worlds of agents that live by one model, under one clock.

    Per-agent arrays have shape (agents,), or (worlds, agents) when `worlds` is given. A stock is a
    float, or has shape (worlds,); with a Population's households it is (households,) or (worlds,
    households). Arrays that are read never change later, and a refused call changes nothing.

    `sim["hunger"]` reads a level, a parameter or a path, and `sim["hunger", index]` reads some
    agents'. Arrays that are read cannot be written to: set a level with `sim["hunger"] = 0.5`, or
    add to it with `change`.

    Parameters
    ----------
    model : Model
        The model that the agents live by.
    agents : int, dict or Population, default 1
        The count in each world, a count for each agent type, as in {"adult": 2}, or a Population,
        which each world repeats.
    worlds : int, optional
        How many separate worlds to run side by side.
    seed : int, default 0
        Fixes every draw: 0 <= seed < 2**64.
    overrides : dict, optional
        For each path, a number, expression, curve, or array that broadcasts to the per-agent shape.
        One value a world has shape (worlds, 1). A stock's field also takes one value a household.
    network : matrix or graph, optional
        Whom `network_mean` and `network_total` read, in every world: a SciPy sparse or NumPy matrix
        (agents, agents) whose row i holds the weights that i gives to others, a square DataFrame
        labelled by ids, or a NetworkX graph whose nodes are ids. Without a Population, an agent's
        id is its index. It is copied.
    map : Map, optional
        The zones of a town, and the measures of a trip between them. Without it there is one zone.
    venues : pandas.DataFrame or Venues, optional
        A DataFrame with a row for each venue, indexed by its id, with the columns `place` and
        `zone` and any of the places' parameters; or a Venues, if it has labels too. A place with no
        row has one venue, in the first zone.
    threads : int, optional
        How many to run on. None uses the processors that this process may use, when the work is
        worth it. Results do not depend on it.
    notices : bool, default False
        Whether to keep a Notice of each start, end and event, for `poll`.

    Raises
    ------
    ModelError
        For an override or a population's column that the model cannot take.
    ValueError
        For a bad count or seed.

    Warns
    -----
    ModelWarning
        For each of the model's `warnings`.

    Examples
    --------
    >>> import needsim as ns
    >>> sim = ns.Simulation(ns.example("household"), agents=4, worlds=3, seed=1)
    >>> sim["hunger"] = 0.5
    >>> result = sim.run(days=2)
    >>> sim
    <Simulation: 3 x 4 agents, day 2, 08:00>
    >>> sim.mood.shape
    (3, 4)
    """

    _partial_result: Result | None = None

    def __init__(
        self,
        model: Model,
        agents: int | Mapping[str, int] | Population = 1,
        *,
        worlds: int | None = None,
        seed: int = 0,
        overrides: Mapping[str, object] | None = None,
        network: Any = None,
        map: Map | None = None,
        venues: pd.DataFrame | Venues | None = None,
        threads: int | None = None,
        notices: bool = False,
    ) -> None:
        setup = Setup.of(model, agents, worlds, seed, threads).with_network(network)
        setup = setup.with_town(map, venues)
        given = setup.check_overrides(overrides)
        self._build(dataclasses.replace(setup, overrides=given), arguments.flag(notices, "notices"))
        warn_of_absent_types((override.path for override in given), setup.groups)
        warn_of_model(self._setup)

    @classmethod
    def _from_setup(cls, setup: Setup) -> Self:
        """A simulation at its start."""
        return cls.__new__(cls)._build(setup)

    def _build(self, setup: Setup, notices: bool = False) -> Self:
        core = setup.build(notices=notices)
        return self._adopt(setup.standing_in(core), core)

    @property
    def network(self) -> Any:
        """A copy of the links as a SciPy `csr_array` (agents, agents), or None without any."""
        links = setup_of(self).network
        return None if links is None else links.matrix(self.shape[-1])

    @property
    def partial_result(self) -> Result | None:
        """If an error or Ctrl-C stopped the last `run`, the Result for the steps that it finished.

        It equals that of a run of that length. Otherwise it is None.
        """
        return self._partial_result

    def tick(self, real_seconds: float | timedelta | np.timedelta64) -> None:
        """Advances by one frame of a game, at the clock's speed.

        Frames of any size give the same results, if they add up to the same time.

        Parameters
        ----------
        real_seconds : float or timedelta
            The frame's length in real time. At normal speed, `clock.seconds_per_hour` of them (60
            at first) make a game hour.

        Raises
        ------
        SimulationError
            For a fault in a step, such as a NaN that would reach a level.

        Examples
        --------
        >>> import needsim as ns
        >>> sim = ns.Simulation(ns.example("household"))
        >>> for frame in range(1800):
        ...     sim.tick(1 / 60)
        >>> sim
        <Simulation: 1 agent, day 0, 08:30>
        """
        if type(real_seconds) is not float and type(real_seconds) not in _PLAIN_SECONDS:
            real_seconds = duration(real_seconds, "real_seconds")
        try:
            self._tick(real_seconds)  # type: ignore[arg-type]
        except TypeError:
            duration(real_seconds, "real_seconds")
            raise

    def step(
        self, actions: Any = None, *, steps: int = 1, decide: bool = True
    ) -> NDArray[np.bool_] | None:
        """Gives each agent an order, and advances to a step boundary, whatever the clock's speed.

        If it raises before the time has moved, no order was given.

        Parameters
        ----------
        actions : str, int, array_like or dict, optional
            For each agent, an action's name or its index in `model.action_names`. -1, None and
            "idle" give no order. It broadcasts to the per-agent shape, or is a dict from an agent's
            index or name to an action. The orders are given as by one `start_action`.
        steps : int, default 1
            Which boundary from now to stop at. The orders are given only once.
        decide : bool, default True
            With False, agents start only the actions that you pass.

        Returns
        -------
        numpy.ndarray or None
            For each agent, whether its order was carried out, or it was doing that already. None
            without `actions`.

        Raises
        ------
        ValueError
            For an unknown action, or a shape that does not broadcast.
        SimulationError
            For a fault in a step, such as a NaN that would reach a level.

        Examples
        --------
        >>> import needsim as ns
        >>> sim = ns.Simulation(ns.example("household"), agents=2)
        >>> sim.step(["play", None], decide=False)
        array([ True, False])
        >>> sim.action.tolist()
        ['play', 'idle']
        """
        if type(steps) is not int or not 0 < steps < 2**63:
            steps = arguments.whole(steps, "steps", least=1)
        if type(decide) is not bool:
            decide = arguments.flag(decide, "decide")
        is_plain = actions is None or (
            type(actions) is np.ndarray
            and actions.dtype.kind == "i"
            and actions.shape == self._layout.shape
        )
        orders = actions if is_plain else self._orders(actions)
        try:
            return self._core.step(orders, steps, decide)
        except ValueError:
            if actions is not None:
                self._orders(actions)  # It names a number that is out of range.
            raise

    def _orders(self, actions: Any) -> NDArray[np.int64]:
        return order_numbers(actions, self._layout, self.model.action_names)

    @keywords_only("run(days=7) or run(hours=7)")
    def run(
        self,
        *,
        days: float | timedelta | np.timedelta64 = 0,
        hours: float | timedelta | np.timedelta64 = 0,
        metrics: str | Iterable[str] | None = None,
        measures: Mapping[str, str] | None = None,
        record: int | str | Mapping[str, Any] = 8,
        record_minutes: float | timedelta | np.timedelta64 | None = None,
        bin_minutes: float | timedelta | np.timedelta64 | None = None,
        by: str | None = None,
        diaries: bool = False,
        town: bool = True,
        progress: bool | Callable[[float], object] | None = None,
    ) -> Result:
        """Advances by exactly that much game time, whatever the clock's speed, and measures it.

        Parameters
        ----------
        days : float or timedelta, default 0
            Game days. This and every other length of time may be a timedelta.
        hours : float or timedelta, default 0
            Game hours, on top of `days`.
        metrics : str or list of str, optional
            Names such as "mood.mean"; None for all. Only these are computed.
        measures : dict, optional
            Named expressions, such as {"weak": "hunger < 0.1"}, which get metrics and a history as
            levels do.
        record : int, "all" or dict, default 8
            Whose history and episodes to keep: that many agents of world 0, "all", or {"worlds":
            [...], "agents": [...]}. The last also picks those whom `Result.diary` and
            `Result.transitions` cover.
        record_minutes : float or timedelta, optional
            Game minutes between samples, a multiple of the step; None for every step.
        bin_minutes : float or timedelta, optional
            Also keep `result.series`, the means over all agents in bins of this many game minutes:
            a multiple of the step that divides a day, or whole days.
        by : str, optional
            Keep that series apart for each "type", or each value of a population's column.
        diaries : bool, default False
            Also keep `result.diaries`: every agent's, for each 24 hours from the start.
        town : bool, default True
            In a model with a town, keep `result.trips` and, with `bin_minutes`, `result.visits`.
            False saves their time and memory.
        progress : bool or callable, optional
            True or False for a bar or none; None for one on a long run in a terminal or a notebook;
            or a function to call with the part done, 0..1.

        Returns
        -------
        Result
            For the steps that ended in that stretch. If the run is stopped on the way,
            `partial_result` has the steps before that.

        Raises
        ------
        ValueError
            If neither `days` nor `hours` is above 0.
        ModelError
            For an unknown metric, or a bad measure.
        SimulationError
            For a fault in a step, such as a NaN that would reach a level.

        Examples
        --------
        >>> import needsim as ns
        >>> sim = ns.Simulation(ns.example("household"), agents=4)
        >>> result = sim.run(days=7, metrics=["mood.mean", "sleep.hours_per_day"])
        >>> result.summary.round(1)
                     mood.mean  sleep.hours_per_day
        world agent
        0     0            0.7                  8.0
              1            0.7                  8.0
              2            0.7                  8.1
              3            0.7                  8.0
        """
        length = 24 * duration(days, "days") + duration(hours, "hours")
        if length == 0:
            raise ValueError("a run needs a length above 0: give days or hours, as in run(days=7)")
        setup = setup_of(self)
        recorded = arguments.recorded(record, self._layout)
        rows = RunData.rows(setup, *recorded)
        if record_minutes is not None:
            record_minutes = duration(record_minutes, "record_minutes")
        names = None if metrics is None else arguments.metric_names(metrics)
        table = arguments.measure_table(measures)
        binning = Binning.of(setup, bin_minutes, by)
        town = arguments.flag(town, "town") and has_town(self.model)
        unbinned = (None, setup.weights if town else None, None)
        bins: tuple[Any, Any, Any] = unbinned if binning is None else binning.to_core()
        is_first = self._core.is_as_built()
        can_replay = (
            is_first or len(rows) > 0 or names is None or tells_of_everyone(self.model, names)
        )
        origin = self._core.state() if can_replay and not is_first else None
        start = self.time
        keeper = (
            diary_keeping.keeper(setup, self._core.read("time", True), length)
            if arguments.flag(diaries, "diaries")
            else None
        )
        raw: dict[str, Any] = {}

        def result() -> Result:
            kept = (origin, binning, tuple(dict(table)), can_replay, isinstance(record, Mapping))
            data = RunData.from_core(raw, setup, recorded, *kept, has_outings=town)
            return Result(setup, data, start, self.time)

        try:
            with reporter(progress, "run") as report:
                wanted = (length, names, table, rows, record_minutes, report, *bins)
                self._core.run(*wanted, into=raw, counter=keeper, town=town)
            self._partial_result = None
            whole = result()
            if keeper:
                whole._diary_episodes = diary_keeping.kept_by(keeper, whole)
            return whole
        except BaseException:
            if raw or self.time != start:  # A call that was refused changes nothing.
                self._partial_result = result() if raw else None
            raise

    def advance(
        self,
        hours: float | timedelta | np.timedelta64,
        report: Callable[[float], object] | None = None,
    ) -> None:
        """Advances as `run` does, but measures nothing, as for a warm-up.

        Parameters
        ----------
        hours : float or timedelta
            How much game time.
        report : callable, optional
            It is called now and then with the part done, 0..1.

        Raises
        ------
        SimulationError
            For a fault in a step, such as a NaN that would reach a level.

        Examples
        --------
        >>> import needsim as ns
        >>> sim = ns.Simulation(ns.example("household"))
        >>> sim.advance(hours=48)
        >>> sim.time, sim.day
        (48.0, 2)
        """
        if report is not None and not callable(report):
            raise TypeError(f"report must be a function of the part done, got {report!r}")
        self._core.advance(duration(hours, "hours"), report)

    def fork(self, overrides: Mapping[str, object] | None = None) -> Self:
        """An independent simulation with the same future or, with `overrides`, a what-if.

        Parameters
        ----------
        overrides : dict, optional
            As a Simulation takes them. They go on top of this one's, in the fork alone.

        Returns
        -------
        Simulation
            It shares the model, and so the instance of any equation that is written in Python.

        Raises
        ------
        ModelError
            For an override that the model cannot take.

        Examples
        --------
        >>> import needsim as ns
        >>> sim = ns.Simulation(ns.Model(needs=[ns.Need("fun", decay=0.1)]))
        >>> duller = sim.fork({"fun.decay": 0.3})
        >>> sim.advance(hours=2)
        >>> duller.advance(hours=2)
        >>> sim["fun"].round(2), duller["fun"].round(2)
        (array([0.8]), array([0.4]))
        """
        added, setup = self._checked_overrides(overrides), self._setup
        core = self._core.fork([override.to_core() for override in added])
        if added:
            warn_of_absent_types((override.path for override in added), setup.groups)
            columns = len(self._core.standing_overrides()) - len(setup.overrides)
            setup = dataclasses.replace(setup, overrides=setup.overrides + added)
            setup = setup.standing_in(core, columns)
        return type(self).__new__(type(self))._adopt(setup, core)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model, people, links, overrides, state and clock to one file, with no pickle.

        If that fails, an earlier file is left whole.

        Parameters
        ----------
        path : str or path-like
            The file to write, for `load`.

        Raises
        ------
        OSError
            If the file cannot be written.

        Examples
        --------
        >>> import needsim as ns
        >>> sim = ns.Simulation(ns.example("household"), agents=4)
        >>> sim.advance(hours=5)
        >>> sim.save("game.needsim")
        >>> ns.Simulation.load("game.needsim")
        <Simulation: 4 agents, day 0, 13:00>
        """
        saving.write(path, setup_of(self), self._core)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        equations: Mapping[str, DriveTypeEquation] | None = None,
        *,
        notices: bool = False,
    ) -> Self:
        """The simulation that `save` wrote, with the same future. Nothing in the file is executed.

        Parameters
        ----------
        path : str or path-like
            The file.
        equations : dict, optional
            For each drive whose equation is written in Python and not compiled, its name and its
            DriveTypeEquation.
        notices : bool, default False
            Whether to keep notices for `poll`. That is no part of a save.

        Returns
        -------
        Simulation

        Raises
        ------
        ModelError
            For a truncated, altered or newer file.
        OSError
            If it cannot be opened.

        See Also
        --------
        save
        """
        simulation = cls.__new__(cls)._adopt(*saving.read(path, equations))
        simulation.notices = notices
        return simulation

    def __copy__(self) -> Self:
        return self.fork()

    def __getstate__(self) -> dict[str, Any]:
        clock = self.clock
        return {
            "setup": setup_of(self),
            "state": self._core.state(),
            "clock": (clock.speed.name, clock.fast_multiplier, clock.seconds_per_hour),
            "notices": self.notices,
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        self._adopt(*saved["setup"].restored(saved["state"], saved["clock"]))
        self.notices = saved["notices"]

    def _repr_html_(self) -> str:
        """The display in a notebook."""

    def __repr__(self) -> str:
        minutes = math.floor(self.hour * 60 + 1e-6)
        worlds = f"{self._setup.worlds} x " if self._by_world else ""
        agents = f"{self.shape[-1]} agent{'' if self.shape == (1,) else 's'}"
        return (
            f"<Simulation: {worlds}{agents}, day {self.day}, {minutes // 60:02}:{minutes % 60:02}>"
        )


def setup_of(simulation: Simulation) -> Setup:
    """All that a simulation is built from, as it stands now. It is for needsim's own tools."""
    return simulation._standing_setup()
