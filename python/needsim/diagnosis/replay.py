"""Replays a run on a copy, to hear the decider's reasons and see how episodes end."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from needsim import _core
from needsim._core import Reason, ReasonCounts
from needsim.base.wording import duration, shortened
from needsim.diagnosis.cause import UnknownCauseError
from needsim.model import questions
from needsim.simulation.replay import at_start
from needsim.simulation.run_data import Episodes, RunData
from needsim.simulation.setup import Override
from needsim.town.town import world_places

if TYPE_CHECKING:
    from needsim.simulation import Result

#: The core's rows, `world * agents + agent`, in order and all of one world.
Rows = tuple[int, ...]
_Made = TypeVar("_Made")
#: The replays of one kind so far: the steps and the agents of each, and what came of it.
_Replays = list[tuple[int, frozenset[int], _Made | UnknownCauseError]]

#: The urgencies from which a drive is not met, is more than nearly met, is felt, and so on.
UNMET, NEARLY_MET, FELT, STRONG, PRESSING = math.ulp(0), 0.02, 0.25, 0.5, 0.8
_URGENCIES = (0, UNMET, NEARLY_MET, FELT, STRONG, PRESSING)
#: The agents of one type that are asked about one finding.
MOST_ASKED = 8

# Work is counted in agent-steps. To watch an agent costs about as much as to step this many.
_WATCHING_WORK = 10
_WORK_OF_ONE = 10_000_000
_WORK_FOR_OTHER_FINDINGS = 50_000_000
_WORK_OF_ALL = 200_000_000
_FEWEST_REPLAYS = 6
_REASONS = {each.value: each for each in Reason}
_LONGEST_ERROR = 120
_SUMS = ("here_total()", "here_mean()", "world_mean()")


class Count(NamedTuple):
    """How often the decider had one reason about one action, in agent-steps.

    Attributes
    ----------
    other
        The action that the agent was busy with, that came first, or that begins the plan. With
        THRESHOLD, one that would have come first as its drive was critical.
    lacking
        The level that the action could not pay from, with or without a plan. With WHEN, that for
        which it would have been refused if its `when` had held.
    is_decisive
        Whether one field alone decided it. An option would have been tried but for its `when`, or
        would have passed the threshold or won with a high enough `preference`, or found its own
        venue closed. An action by itself would have been forced to start but for its `when`, its
        `until`, or what refused it.
    """

    reason: Reason
    other: str | None
    lacking: str | None
    is_decisive: bool
    steps: int


class Question(NamedTuple):
    """Picks out some of the decider's reasons.

    Attributes
    ----------
    served
        The drive of the option, or None for the action by itself.
    urgent
        The drive that must have `urgency` or more. That is an option's own; for an action by itself
        it is None or, if the action is a supplier, any.
    is_without_chance
        Whether it is about the run as it would have been at a temperature of 0.
    """

    rows: Rows
    action: str
    served: str | None = None
    urgent: str | None = None
    urgency: float = 0
    is_without_chance: bool = False


class Record(NamedTuple):
    """Some agents' episodes, and their `lives` as in RunData, over the run's first `steps`."""

    episodes: Episodes
    lives: NDArray[np.float64]
    steps: int


class Replay:
    """One run, from where it began. Nothing is built until a question is asked.

    One replay watches the agents of every finding that it was told to `expect`, and answers every
    question about them.

    A run that is too long or too crowded is lived only in part, but for a day at least. Every
    question raises UnknownCauseError if the model raises, or if the work allowed is used up.
    """

    def __init__(self, result: Result) -> None:
        self._result = result
        self._setup = result._setup
        self._data = result._data
        self._step_hours = result.model.step_minutes / 60
        model = result.model
        # The core's index for none is -1.
        self._action_names, self._level_names = (
            [*names, None] for names in (model.action_names, model.level_names)
        )
        self._actions = {name: index for index, name in enumerate(model.action_names)}
        self._levels = {None: -1} | {name: index for index, name in enumerate(model.level_names)}
        self._recorded = RunData.rows(self._setup, self._data.worlds, self._data.agents)
        self._expected: dict[Rows, None] = {}
        self._watched: dict[bool, _Replays[ReasonCounts]] = {False: [], True: []}
        self._counts: dict[tuple[Rows, bool], ReasonCounts] = {}
        self._taken_down: _Replays[tuple[RunData, NDArray[np.int64]]] = []
        self._records: dict[Rows, Record] = {}
        self._options: list[tuple[str, str]] | None = None
        self._replays = self._work = 0

    def expect(self, rows: Rows) -> None:
        """Notes that those agents may be asked about, so that the next replay watches them too."""
        self._expected[rows] = None

    def reasons(self, question: Question) -> list[Count]:
        """The decider's reasons, in the order of their values."""
        rows, action, served, urgent, urgency, is_without_chance = question
        sums = self._counts_of(rows, is_without_chance).sum(
            rows, self._actions[action], self._levels[served], self._levels[urgent], urgency
        )
        actions, levels = self._action_names, self._level_names
        return [
            Count(_REASONS[reason], actions[other], levels[lacking], is_decisive, steps)
            for reason, other, lacking, is_decisive, steps in sums
        ]

    def options(self, rows: Rows) -> list[tuple[str, str]]:
        """Each drive with each action that could relieve it, from a replay of those agents."""
        counts = self._counts_of(rows, is_without_chance=False)
        if self._options is None:
            self._options = [
                (str(self._level_names[drive]), str(self._action_names[action]))
                for drive, action in counts.options()
            ]
        return self._options

    def episodes(self, rows: Rows) -> Episodes:
        """The episodes of those of `rows` that were recorded or, if none was, of them all."""
        recorded = tuple(np.intersect1d(self._recorded, rows).tolist())
        return self.record(recorded or rows).episodes

    def record(self, rows: Rows) -> Record:
        """What those agents did: from the run's own record if it has them all."""
        if rows not in self._records:
            data, recorded = self._data, self._recorded
            if not np.isin(rows, recorded).all():
                steps = self._steps(self._setup.everybody)
                data, recorded = self._shared(self._taken_down, rows, lambda _: steps, self._record)
            lives = data.lives.reshape(-1, 2)[np.searchsorted(recorded, rows)]
            episodes = data.episodes[np.isin(data.episodes.row, rows)]
            self._records[rows] = Record(episodes, lives, data.steps)
        return self._records[rows]

    def suppliers(self, level: str) -> list[str]:
        """The actions that a plan could use to raise `level`."""
        return self._suppliers.get(level, [])

    def supplied_by(self, action: str) -> list[str]:
        """The levels that a plan could use `action` to raise, as declared."""
        found = (level for level, actions in self._suppliers.items() if action in actions)
        return sorted(found, key=self._levels.__getitem__)

    def first_value(self, expression: str, row: int) -> float:
        """An expression's value for one agent as the run began."""
        world, agent = divmod(row, self._setup.agents)
        with _guarded():
            return self._core.agent(agent, world).evaluate(expression)

    def affordable(self, rows: Rows) -> int:
        """How many households like that of these agents make the work of one large one."""
        is_stepped_anyway = self._households_meet and (self._setup.worlds or 1) == 1
        each = _WATCHING_WORK * len(rows) if is_stepped_anyway else self._width(rows)
        return max(_WORK_OF_ONE // (self._watched_steps(rows) * each), 1)

    def missed(self, rows: Rows) -> UnknownCauseError:
        """The error for something that the run showed and its replay does not."""
        steps = self._watched_steps(rows)
        if steps == self._data.steps:
            return UnknownCauseError("it does not show when the run is replayed")
        return UnknownCauseError(
            f"it does not show in the first {duration(steps * self._step_hours)}, and a run of "
            "this size is replayed no further (diagnose a later stretch by itself)"
        )

    @cached_property
    def _core(self) -> _core.Simulation:
        self._setup, core = at_start(self._result)
        return core

    @cached_property
    def _suppliers(self) -> dict[str, list[str]]:
        with _guarded():
            return {level: each for level, each in self._core.suppliers().items() if each}

    def _counts_of(self, rows: Rows, is_without_chance: bool) -> ReasonCounts:
        def watch(watched: Rows, steps: int) -> ReasonCounts:
            self._spend(steps * self._width(watched))
            core = self._core
            if is_without_chance:
                core = core.fork([Override("decider.temperature", 0).to_core()])
            return core.reasons(np.array(watched, dtype=np.int64), steps, _URGENCIES)

        key = (rows, is_without_chance)
        if key not in self._counts:
            replays = self._watched[is_without_chance]
            self._counts[key] = self._shared(replays, rows, self._watched_steps, watch)
        return self._counts[key]

    def _record(self, rows: Rows, steps: int) -> tuple[RunData, NDArray[np.int64]]:
        self._spend(steps * self._setup.everybody)
        watched = np.array(rows, dtype=np.int64)
        raw = self._core.fork([]).run(steps * self._step_hours, [], [], watched, 24 * 60, None)
        worlds, agents = np.divmod(watched, self._setup.agents)
        return RunData.from_core(raw, self._setup, (worlds[:1], agents), None), watched

    def _shared(
        self,
        replays: _Replays[_Made],
        rows: Rows,
        steps_for: Callable[[Rows], int],
        replay: Callable[[Rows, int], _Made],
    ) -> _Made:
        """What came of a replay that has those agents. A new one takes in those expected too."""
        steps = steps_for(rows)

        def found(wanted: Rows) -> list[_Made | UnknownCauseError]:
            return [made for span, had, made in replays if span == steps and had.issuperset(wanted)]

        if not found(rows):
            batch, most = rows, steps * self._width(rows) + _WORK_FOR_OTHER_FINDINGS
            for other in self._expected:
                wider = tuple(sorted({*batch, *other}))
                is_due = wider != batch and not found(other) and steps_for(other) == steps
                if is_due and steps * self._width(wider) <= most:
                    batch = wider
            try:
                with _guarded():
                    replays.append((steps, frozenset(batch), replay(batch, steps)))
            except UnknownCauseError as error:
                replays.append((steps, frozenset(batch), error))
        made = found(rows)[0]
        if isinstance(made, UnknownCauseError):
            raise made
        return made

    def _stepped(self, rows: Rows) -> int:
        """Only the households of those agents are replayed, unless households meet."""
        worlds, agents = np.divmod(rows, self._setup.agents)
        if self._households_meet:
            return len(set(worlds.tolist())) * self._setup.agents
        homes = set(zip(worlds.tolist(), self._setup.households[agents].tolist(), strict=True))
        return int(self._household_sizes[[home for _, home in homes]].sum())

    @cached_property
    def _households_meet(self) -> bool:
        """In a network, at venues, or in sums over those who are here."""
        model = self._setup.model
        if self._setup.network is not None or world_places(model):
            return True
        return not questions.words(model, [], []).isdisjoint(_SUMS)

    @cached_property
    def _household_sizes(self) -> NDArray[np.intp]:
        return np.bincount(self._setup.households)

    def _width(self, rows: Rows) -> int:
        """The work of one step in which those agents are watched."""
        return self._stepped(rows) + _WATCHING_WORK * len(rows)

    def _watched_steps(self, rows: Rows) -> int:
        """It is the same for all who are asked in one household, so that they share a replay."""
        stepped = self._stepped(rows)
        return self._steps(stepped + _WATCHING_WORK * min(stepped, MOST_ASKED))

    def _steps(self, width: int) -> int:
        return min(self._data.steps, max(round(24 / self._step_hours), _WORK_OF_ONE // width))

    def _spend(self, work: int) -> None:
        if self._work >= _WORK_OF_ALL and self._replays >= _FEWEST_REPLAYS:
            raise UnknownCauseError("the run is too large to replay for every finding")
        self._replays += 1
        self._work += work


@contextmanager
def _guarded() -> Iterator[None]:
    try:
        yield
    except UnknownCauseError:
        raise
    except Exception as error:  # A Python equation may raise anything.
        told = shortened(repr(error), _LONGEST_ERROR)
        raise UnknownCauseError(f"living the run again raised {told}") from error
