"""The Simulation: worlds of agents under one model and one clock."""

# A method that is only a docstring gets its body from needsim/lending.py.
# mypy: disable-error-code="empty-body"

from __future__ import annotations

import dataclasses
import math
import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from needsim.arguments.durations import Duration, duration
from needsim.arguments.orders import order_numbers
from needsim.base.progress import Progress, reporter
from needsim.equation import DriveTypeEquation
from needsim.model import Model
from needsim.population.network import Links
from needsim.simulation import arguments, diary_keeping, saving
from needsim.simulation.arguments import Agents, Record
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

    Args:
        model: The model.
        agents: The count in each world, a count for each agent type, as in {"adult": 2}, or a
            Population, which each world repeats.
        worlds: How many separate worlds to run side by side.
        seed: Fixes every draw: 0 <= seed < 2**64.
        overrides: For each path, a number, expression, curve, or array that broadcasts to the
            per-agent shape. One value a world has shape (worlds, 1). A stock's field also takes
            one value a household.
        network: Whom `network_mean` and `network_total` read, in every world: a SciPy sparse or
            NumPy matrix (agents, agents) whose row i holds the weights that i gives to others, a
            square DataFrame labelled by ids, or a NetworkX graph whose nodes are ids. Without a
            Population, an agent's id is its index. It is copied.
        map: The zones of a town, and the measures of a trip between them. Without it there is one
            zone.
        venues: A DataFrame with a row for each venue, indexed by its id, with the columns `place`
            and `zone` and any of the places' parameters; or a Venues, if it has labels too. A
            place with no row has one venue, in the first zone.
        threads: How many to run on. None uses the processors that this process may use, when the
            work is worth it. Results do not depend on it.
        notices: Whether to keep a Notice of each start, end and event, for `poll`.

    Each of the model's warnings is given as a ModelWarning.
    """

    _partial_result: Result | None = None

    def __init__(
        self,
        model: Model,
        agents: Agents = 1,
        *,
        worlds: int | None = None,
        seed: int = 0,
        overrides: Mapping[str, object] | None = None,
        network: Links = None,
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

    def tick(self, real_seconds: Duration) -> None:
        """Advances by one frame of `real_seconds`, or of a timedelta, at the clock's speed."""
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

        Args:
            actions: For each agent, an action's place in `model.action_names` or its name. -1, None
                and "idle" give no order. It broadcasts to the per-agent shape, or is a dict from
                an index to an action. They are given as by one `start_action`.
            steps: Which boundary from now to stop at. The orders are given only once.
            decide: With False, agents start only the actions that you pass.

        Returns:
            For each agent, whether its order was carried out, or it was doing that already. None
            without `actions`.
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

    def run(
        self,
        *,
        days: Duration = 0,
        hours: Duration = 0,
        metrics: str | Iterable[str] | None = None,
        measures: Mapping[str, str] | None = None,
        record: Record = 8,
        record_minutes: Duration | None = None,
        bin_minutes: Duration | None = None,
        by: str | None = None,
        diaries: bool = False,
        town: bool = True,
        progress: Progress = None,
    ) -> Result:
        """Advances by exactly that much game time, whatever the clock's speed.

        Args:
            days: Game days. This and every other length of time may be a timedelta.
            hours: Game hours, on top of `days`.
            metrics: Names such as "mood.mean"; None for all. Only these are computed.
            measures: Named expressions, which get metrics and a history as levels do.
            record: Whose history and episodes to keep: "all", that many agents of world 0, or
                {"worlds": [...], "agents": [...]}. The last also picks those whom `diary` and
                `transitions` cover.
            record_minutes: Game minutes between samples, a multiple of the step; None for every
                step.
            bin_minutes: Also keep `result.series`, the means over all agents in bins of this many
                game minutes: a multiple of the step that divides a day, or whole days.
            by: Keep that series apart for each "type", or each value of a population's column.
            diaries: Also keep `result.diaries`: every agent's, for each 24 hours from the start.
            town: In a model with a town, keep `result.trips` and, with `bin_minutes`,
                `result.visits`. False saves their time and memory.
            progress: True or False for a bar or none; None for one on a long run in a terminal or
                a notebook; or a function to call with the part done, 0..1.

        Returns:
            The Result for the steps that ended in that stretch. If the run is stopped on the way,
            `partial_result` has the steps before that.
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

    def advance(self, hours: Duration, report: Callable[[float], object] | None = None) -> None:
        """Advances by that many game hours as `run` does, but measures nothing, as for a warm-up.

        `report` is called now and then with the part done, 0..1.
        """
        if report is not None and not callable(report):
            raise TypeError(f"report must be a function of the part done, got {report!r}")
        self._core.advance(duration(hours, "hours"), report)

    def fork(self, overrides: Mapping[str, object] | None = None) -> Self:
        """An independent simulation with the same future or, with `overrides`, a what-if."""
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

        `equations` maps the name of each drive whose equation is written in Python to its
        instance. Notices are no part of a save, so say again if you want them. Raises ModelError
        for a truncated, altered or newer file.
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
