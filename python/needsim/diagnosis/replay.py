"""Replays a run on a copy, to hear the decider's reasons and see how episodes end."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from needsim import _core
from needsim.base.wording import duration, shortened
from needsim.diagnosis.cause import UnknownCauseError
from needsim.simulation.replay import at_start
from needsim.simulation.run_data import Episodes, RunData
from needsim.simulation.setup import Override

if TYPE_CHECKING:
    from needsim.simulation import Result

#: The core's rows, `world * agents + agent`, in order and all of one world.
Rows = tuple[int, ...]
#: A path, and the number that it is to have in a replay.
WhatIf = tuple[str, float]

# Work is counted in agent-steps. To watch an agent costs about as much as to step this many.
_WATCHING_WORK = 10
_WORK_OF_ONE = 10_000_000
_WORK_OF_ALL = 200_000_000
_FEWEST_REPLAYS = 6
_LONGEST_ERROR = 120


class Count(NamedTuple):
    """How often the decider had one reason about one action, in agent-steps.

    Attributes:
        drive: That of the option, or None for the action by itself.
        other: The action that the agent was busy with, that came first, or that begins the plan.
        lacking: The level that the action could not pay from, with or without a plan.
        pressing: Those of the `steps` in which the drive in question had the urgency asked for.
    """

    drive: str | None
    action: str
    reason: _core.Reason
    other: str | None
    lacking: str | None
    steps: int
    pressing: int


class Record(NamedTuple):
    """Some agents' episodes, and their `lives` as in RunData, over the run's first `steps`."""

    episodes: Episodes
    lives: NDArray[np.float64]
    steps: int


class Replay:
    """One run, from where it began. Nothing is built until a question is asked.

    A run that is too long or too crowded is lived only in part, but for a day at least. Every
    question raises UnknownCauseError if the model raises, or if the work allowed is used up.
    """

    def __init__(self, result: Result) -> None:
        self._result = result
        self._setup = result._setup
        self._data = result._data
        self._step_hours = result.model.step_minutes / 60
        self._counts: dict[tuple[Rows, str | None, float, WhatIf | None], list[Count]] = {}
        self._recorded = RunData.rows(self._setup, self._data.worlds, self._data.agents)
        self._records: dict[Rows, Record] = {}
        self._replays = self._work = 0

    def reasons(
        self, rows: Rows, urgency: float, drive: str | None = None, what_if: WhatIf | None = None
    ) -> list[Count]:
        """The decider's reasons. `drive` is in question, or else each option's own."""
        key = (rows, drive, urgency, what_if)
        if key not in self._counts:
            steps = self._spend(self._width(rows))
            with _guarded():
                core = self._core.fork([Override(*what_if).to_core()]) if what_if else self._core
                counts = core.reasons(np.array(rows, dtype=np.int64), steps, drive, urgency)
            self._counts[key] = [Count(*each) for each in counts]
        return self._counts[key]

    def episodes(self, rows: Rows) -> Episodes:
        """The episodes of those of `rows` that were recorded or, if none was, of them all."""
        recorded = tuple(np.intersect1d(self._recorded, rows).tolist())
        return self.record(recorded or rows).episodes

    def record(self, rows: Rows) -> Record:
        """What those agents did: from the run's own record if it has them all."""
        if rows not in self._records:
            data, recorded = self._data, self._recorded
            if not np.isin(rows, recorded).all():
                data, recorded = self._record(rows), np.array(rows)
            lives = data.lives.reshape(-1, 2)[np.searchsorted(recorded, rows)]
            episodes = data.episodes[np.isin(data.episodes.row, rows)]
            self._records[rows] = Record(episodes, lives, data.steps)
        return self._records[rows]

    def suppliers(self, level: str) -> list[str]:
        """The actions that a plan could use to raise `level`."""
        with _guarded():
            return self._suppliers.get(level, [])

    def first_value(self, expression: str, row: int) -> float:
        """An expression's value for one agent as the run began."""
        world, agent = divmod(row, self._setup.agents)
        with _guarded():
            return self._core.agent(agent, world).evaluate(expression)

    def hours(self, rows: Rows) -> float:
        """The game hours that `reasons` covers."""
        return self._steps(self._width(rows)) * self._step_hours

    def affordable(self, rows: Rows) -> int:
        """How many replays like that of these agents make the work of one large one."""
        width = self._width(rows)
        return max(_WORK_OF_ONE // (self._steps(width) * width), 1)

    def missed(self, rows: Rows) -> UnknownCauseError:
        """The error for something that the run showed and its replay does not."""
        if self._steps(self._width(rows)) == self._data.steps:
            return UnknownCauseError("it does not show when the run is replayed")
        return UnknownCauseError(
            f"it does not show in the first {duration(self.hours(rows))}, and a run of this size "
            "is replayed no further (diagnose a later stretch by itself)"
        )

    @cached_property
    def _core(self) -> _core.Simulation:
        self._setup, core = at_start(self._result)
        return core

    @cached_property
    def _suppliers(self) -> dict[str, list[str]]:
        return self._core.suppliers()

    def _record(self, rows: Rows) -> RunData:
        hours = self._spend(self._setup.everybody) * self._step_hours
        watched = np.array(rows, dtype=np.int64)
        with _guarded():
            raw = self._core.fork([]).run(hours, [], [], watched, 24 * 60, None)
        worlds, agents = np.divmod(watched, self._setup.agents)
        return RunData.from_core(raw, self._setup, (worlds[:1], agents), None)

    def _width(self, rows: Rows) -> int:
        """Only the households of those agents are replayed, unless a network joins them."""
        if self._setup.network is not None:
            return self._setup.agents + _WATCHING_WORK * len(rows)
        homes = np.unique(self._setup.households[np.array(rows) % self._setup.agents])
        return int(self._household_sizes[homes].sum()) + _WATCHING_WORK * len(rows)

    @cached_property
    def _household_sizes(self) -> NDArray[np.intp]:
        return np.bincount(self._setup.households)

    def _steps(self, width: int) -> int:
        return min(self._data.steps, max(round(24 / self._step_hours), _WORK_OF_ONE // width))

    def _spend(self, width: int) -> int:
        """The steps of one more replay, each of that much work."""
        if self._work >= _WORK_OF_ALL and self._replays >= _FEWEST_REPLAYS:
            raise UnknownCauseError("the run is too large to replay for every finding")
        steps = self._steps(width)
        self._replays += 1
        self._work += steps * width
        return steps


@contextmanager
def _guarded() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # A Python equation may raise anything.
        told = shortened(repr(error), _LONGEST_ERROR)
        raise UnknownCauseError(f"living the run again raised {told}") from error
