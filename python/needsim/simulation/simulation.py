"""The Simulation: worlds of agents under one model and one clock."""

from __future__ import annotations

import dataclasses
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from needsim import _core
from needsim.arguments.durations import Duration, duration
from needsim.arguments.indices import take
from needsim.arguments.layout import Layout
from needsim.arguments.matching import numbers_for
from needsim.arguments.rows import picked_rows
from needsim.equation import DriveTypeEquation
from needsim.errors import UnknownNameError
from needsim.model import Model
from needsim.model.expressions import normalize
from needsim.model.spelling import suggestion
from needsim.model.values import to_expr
from needsim.progress import Progress, reporter
from needsim.simulation import arguments, migration, saving
from needsim.simulation.arguments import Agents, Record
from needsim.simulation.result import Result, action_names
from needsim.simulation.run_data import RunData, tells_of_everyone
from needsim.simulation.series import Binning
from needsim.simulation.setup import Setup, warn_of_absent_types

if TYPE_CHECKING:
    import pandas as pd

_Floats = NDArray[np.float64]
#: What the core's `tick` reads rightly. It would take a timedelta64's count for seconds.
_PLAIN_SECONDS = frozenset({float, int, bool, np.float64, np.float32, np.int64})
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


class _Named(Mapping[str, int]):
    """Agents' indices by name, as the core has them now."""

    def __init__(self, core: _core.Simulation) -> None:
        self._core = core

    def __getitem__(self, name: str) -> int:
        index = self._core.named(_name(name))
        if index is None:
            raise KeyError(name)
        return index

    def __iter__(self) -> Iterator[str]:
        return iter(self._core.people()[1].values())

    def __len__(self) -> int:
        return len(self._core.people()[1])


class Simulation:
    """Worlds of agents that live by one model, under one clock.

    Per-agent arrays have shape (agents,), or (worlds, agents) when `worlds` is given. A stock is a
    float, or has shape (worlds,). Arrays that are read never change later, and a refused call
    changes nothing.

    Args:
        model: The model.
        agents: The count in each world, or a count for each agent type: {"adult": 2, "child": 2}.
        worlds: How many separate worlds to run side by side.
        seed: Fixes every draw: 0 <= seed < 2**64.
        overrides: For each path, a number, expression, curve, or array that broadcasts to the
            per-agent shape. One value a world has shape (worlds, 1).
        threads: How many to run on. None uses the processors that this process may use, when the
            work is worth it. Results do not depend on it.
    """

    def __init__(
        self,
        model: Model,
        agents: Agents = 1,
        *,
        worlds: int | None = None,
        seed: int = 0,
        overrides: Mapping[str, object] | None = None,
        threads: int | None = None,
    ) -> None:
        setup = Setup.of(model, agents, worlds, seed, threads)
        given = setup.check_overrides(overrides)
        self._build(dataclasses.replace(setup, overrides=given))
        warn_of_absent_types((override.path for override in given), setup.groups)

    @classmethod
    def from_setup(cls, setup: Setup) -> Self:
        """A simulation at its start. It is for needsim's own tools."""
        return cls.__new__(cls)._build(setup)

    def _build(self, setup: Setup) -> Self:
        core = setup.build()
        return self._adopt(setup.standing_in(core), core)

    def _adopt(self, setup: Setup, core: _core.Simulation) -> Self:
        # The core alone knows who has been added since, so no call has two things to change.
        self._setup = setup
        self._core = core
        self._tick = core.tick
        self._stocks = frozenset(stock.name for stock in setup.model.stocks)
        self._by_world = setup.worlds is not None
        worlds, named = {} if setup.worlds is None else {"world": setup.worlds}, _Named(core)
        self._stock_layout = Layout(worlds, named)
        self._last_layout = Layout({**worlds, "agent": setup.agents}, named, setup.ids)
        return self

    @property
    def _layout(self) -> Layout:
        last, agents = self._last_layout, self._core.agents
        if last.sizes["agent"] != agents:
            self._last_layout = dataclasses.replace(last, sizes={**last.sizes, "agent": agents})
        return self._last_layout

    @property
    def model(self) -> Model:
        """The model, without this simulation's overrides."""
        return self._setup.model

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of a per-agent array: (agents,) or (worlds, agents)."""
        return self._layout.shape

    @property
    def seed(self) -> int:
        """The seed of every draw."""
        return self._setup.seed

    @property
    def clock(self) -> _core.GameClock:
        """The clock that turns the real seconds of `tick` into game time."""
        return self._core.clock

    @property
    def time(self) -> float:
        """Game hours since the start."""
        return self._core.time

    @property
    def hour(self) -> float:
        """The time of day, 0 <= hour < 24."""
        return self._core.hour

    @property
    def day(self) -> int:
        """How many midnights have passed."""
        return self._core.day

    @property
    def mood(self) -> _Floats:
        """Each agent's mood, 0..1."""
        return self._core.read("mood", self._by_world)

    @property
    def satisfaction(self) -> _Floats:
        """Each drive's satisfaction, 0..1, with a last axis in `model.drive_names` order."""
        return self._by_drive("satisfaction")

    @property
    def utilities(self) -> _Floats:
        """Each drive's utility, 0..1, with a last axis in `model.drive_names` order."""
        return self._by_drive("utility")

    @property
    def action(self) -> NDArray[np.str_]:
        """Each agent's action name, as `doing` sees it, or "idle"."""
        return self._per_agent(action_names(self.model, self._core.actions()))

    def utility(self, drive: str) -> _Floats:
        """One drive's utility for each agent, 0..1."""
        names = self.model.drive_names
        if normalize(_name(drive)) not in names:
            raise UnknownNameError(f"unknown drive {drive!r}{suggestion(drive, names)}")
        utility: _Floats = self[f"{drive}.utility"]
        return utility

    def evaluate(self, expression: str) -> NDArray[Any]:
        """An expression's value for each agent. A condition gives booleans, to index with."""
        numbers, is_condition = self._core.evaluate(to_expr(expression, "evaluate"), self._by_world)
        return self._per_agent(numbers != 0) if is_condition else numbers

    def __getitem__(self, key: str | tuple[Any, ...]) -> Any:
        """A level in its own scale, or a parameter or numeric path; `sim[name, index]` for some."""
        if not isinstance(key, str):
            name, index = _name_and_index(key)
            return take(np.asarray(self[name]), index, self._layout_of(name))
        name = key if key.isascii() else _name(key)
        if not self._is_stock(name):
            return self._core.read(name, self._by_world)
        levels = self._core.read_stock(name, self._by_world)
        return levels[:, 0] if self._by_world else float(levels[0])

    __iter__ = None  # Else `in` and `for` would call __getitem__ with numbers.

    def __setitem__(self, key: str | tuple[Any, ...], level: ArrayLike) -> None:
        """Sets a level, for all agents or with `sim[name, index]`. It must lie in its range."""
        name, index = _name_and_index(key)
        rows, levels = self._written(name, level, index)
        self._core.set(name, rows.ravel(), levels)

    def change(self, name: str, amount: ArrayLike, index: Any = ...) -> Any:
        """Adds `amount` to a level and clamps it, for the agents at any NumPy `index`, or named.

        Returns the change that really happened, in the shape of what `index` picks.
        """
        rows, amounts = self._written(_name(name), amount, index)
        changes = self._core.change(name, rows.ravel(), amounts)
        return changes.reshape(rows.shape) if rows.ndim else float(changes[0])

    def start_action(self, action: str, index: Any = ...) -> NDArray[np.bool_]:
        """Orders the agents at any NumPy `index`, or named, to start an action now.

        It needs the action's `when` and its costs, which agents pay in index order. It interrupts
        any other action and serves no drive. An agent that is doing it already just goes on.

        Returns a mask, in the per-agent shape, of all who are now doing it.
        """
        rows = picked_rows(index, self._layout)
        return self._per_agent(self._core.start_action(_name(action), rows.ravel()))

    def add_agent(self, name: str | None = None, type: str | None = None) -> int:
        """Adds an agent to every world, at its start levels, and returns its index.

        An override's array reaches it only in the worlds where that is equal across the agents.
        """
        kind = arguments.type_name(type)
        return self._core.add_agent(None if name is None else _name(name), kind)

    def agent(self, index_or_name: int | str, world: int = 0) -> _core.Agent:
        """A read-only view of one agent, which follows the simulation."""
        agent = self._core.agent(*self._locate(index_or_name, world))
        agent._owner = self  # The core only borrows the model's Python equations.
        return agent

    def explain(self, agent: int | str = 0, world: int = 0) -> pd.DataFrame:
        """One agent's next decision, as the decider makes it. It changes nothing.

        There is a row for each drive and each action that could relieve it, with its `utility`,
        `preference`, `relief` (satisfaction an hour) and `score`. `plan` is the tuple of actions
        that leads to it, in the order they would run, or empty. In the row that is `chosen`, the
        first of these starts in the next step. Every other row has a `reason`.
        """
        import pandas as pd

        rows = self._core.explain(*self._locate(agent, world))
        columns = {name: [row[at] for row in rows] for at, name in enumerate(_EXPLAINED)}
        return pd.DataFrame(columns).astype({"chosen": bool})

    def tick(self, real_seconds: Duration) -> None:
        """Advances by one frame of `real_seconds`, or of a timedelta, at the clock's speed."""
        if type(real_seconds) is not float and type(real_seconds) not in _PLAIN_SECONDS:
            real_seconds = duration(real_seconds, "real_seconds")
        try:
            self._tick(real_seconds)  # type: ignore[arg-type]
        except TypeError:
            duration(real_seconds, "real_seconds")
            raise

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
        progress: Progress = None,
    ) -> Result:
        """Advances by exactly that much game time, whatever the clock's speed.

        Args:
            days: Game days. This and every other length of time may be a timedelta.
            hours: Game hours, on top of `days`.
            metrics: Names such as "mood.mean"; None for all. Only these are computed.
            measures: Named expressions, which get metrics and a history as levels do.
            record: Whose history and episodes to keep: "all", that many agents of world 0, or
                {"worlds": [...], "agents": [...]}.
            record_minutes: Game minutes between samples, a multiple of the step; None for every
                step.
            bin_minutes: Also keep `result.series`, the means over all agents in bins of this many
                game minutes: a multiple of the step that divides a day, or whole days.
            by: Keep that series apart for each "type", or each value of a population's column.
            progress: True or False for a bar or none; None for one on a long run in a terminal or
                a notebook; or a function to call with the part done, 0..1.

        Returns:
            The Result for the steps that ended in that stretch.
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
        bins = () if binning is None else binning.to_core()
        can_diagnose = len(rows) > 0 or names is None or tells_of_everyone(self.model, names)
        origin = self._core.state() if can_diagnose and not self._core.is_as_built() else None
        start = self.time
        with reporter(progress, "run") as report:
            raw = self._core.run(length, names, table, rows, record_minutes, report, *bins)
        data = RunData.from_core(raw, setup, recorded, origin, binning)
        return Result(setup, data, start, self.time)

    def advance(self, hours: float, report: Callable[[float], object] | None = None) -> None:
        """Advances by that many game hours, and measures nothing. It is for needsim's own tools."""
        self._core.advance(hours, report)

    def fork(self, overrides: Mapping[str, object] | None = None) -> Self:
        """An independent simulation with the same future or, with `overrides`, a what-if."""
        setup = setup_of(self)
        added = setup.check_overrides(overrides)
        core = self._core.fork([override.to_core() for override in added])
        if added:
            warn_of_absent_types((override.path for override in added), setup.groups)
            columns = len(self._core.standing_overrides()) - len(setup.overrides)
            setup = dataclasses.replace(setup, overrides=setup.overrides + added)
            setup = setup.standing_in(core, columns)
        return type(self).__new__(type(self))._adopt(setup, core)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model, overrides, state, clock and names to one file, with no pickle in it.

        If that fails, an earlier file is left whole.
        """
        saving.write(path, self.__getstate__())

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], equations: Mapping[str, DriveTypeEquation] | None = None
    ) -> Self:
        """The simulation that `save` wrote, with the same future. Nothing in the file is executed.

        `equations` maps the name of each drive whose equation is written in Python to its
        instance. Raises ModelError for a truncated, altered or newer file.
        """
        simulation = cls.__new__(cls)
        with saving.blaming(path):
            simulation.__setstate__(saving.read(path, equations))
        return simulation

    def __copy__(self) -> Self:
        return self.fork()

    def __getstate__(self) -> dict[str, Any]:
        clock = self.clock
        return {
            "setup": setup_of(self),
            "format": saving.FORMAT,
            "state": self._core.state(),
            "clock": (clock.speed.name, clock.fast_multiplier, clock.seconds_per_hour),
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        if "format" not in saved:  # A pickle of the first release.
            state = migration.from_format_1(saved["state"], saved["setup"])
            saved = {**saved, "format": 1, "state": state}
        setup = saved["setup"]
        if saved["format"] == 1:
            setup = migration.setup_from_format_1(setup)
        core = setup.build()
        core.restore(saved["state"], saved["format"])
        speed, core.clock.fast_multiplier, core.clock.seconds_per_hour = saved["clock"]
        core.clock.speed = _core.GameSpeed[speed]
        self._adopt(setup.standing_in(core), core)

    def _repr_html_(self) -> str:
        from needsim.display.html import simulation_html

        return simulation_html(self)

    def __repr__(self) -> str:
        minutes = math.floor(self.hour * 60 + 1e-6)
        worlds = f"{self._setup.worlds} x " if self._by_world else ""
        agents = f"{self.shape[-1]} agent{'' if self.shape == (1,) else 's'}"
        return (
            f"<Simulation: {worlds}{agents}, day {self.day}, {minutes // 60:02}:{minutes % 60:02}>"
        )

    def _per_agent(self, rows: NDArray[Any]) -> NDArray[Any]:
        shape = self.shape
        array = rows[: math.prod(shape)].reshape(shape)
        array.flags.writeable = False
        return array

    def _by_drive(self, reading: str) -> _Floats:
        array = np.stack([self[f"{name}.{reading}"] for name in self.model.drive_names], axis=-1)
        array.flags.writeable = False
        return array

    def _is_stock(self, name: str) -> bool:
        return (name if name.isascii() else normalize(name)) in self._stocks

    def _layout_of(self, name: str) -> Layout:
        return self._stock_layout if self._is_stock(name) else self._layout

    def _written(self, name: str, given: ArrayLike, index: Any) -> tuple[NDArray[np.intp], _Floats]:
        """The rows that `index` picks, in its shape, and a flat array of a number for each."""
        layout = self._layout_of(name)
        rows = picked_rows(index, layout)
        numbers = numbers_for(given, layout, f"what is written to {name}", rows)
        try:
            return rows, np.broadcast_to(numbers, rows.shape).ravel()
        except ValueError:
            raise ValueError(
                f"{name}: numbers of shape {numbers.shape} do not broadcast to the shape "
                f"{rows.shape}"
            ) from None

    def _locate(self, agent: int | str, world: int) -> tuple[int, int]:
        return self._layout.one("agent", agent), self._layout.one("world", world)


def setup_of(simulation: Simulation) -> Setup:
    """All that a simulation is built from, as it stands now. It is for needsim's own tools."""
    if simulation._setup.agents != simulation._core.agents:
        groups, names = simulation._core.people()
        simulation._setup = dataclasses.replace(simulation._setup, groups=groups, names=names)
    return simulation._setup


def _name(name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"expected a name, such as 'hunger', got {name!r}")
    if not name.isascii() and name.encode(errors="replace").decode() != name:
        raise UnknownNameError(f"the name {name!r} is not valid Unicode: it holds a lone surrogate")
    return name


def _name_and_index(key: object) -> tuple[str, Any]:
    if isinstance(key, tuple) and key:
        return _name(key[0]), key[1] if len(key) == 2 else key[1:]
    return _name(key), ...
