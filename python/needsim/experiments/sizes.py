"""How many worlds go into one batch. No result depends on it."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from typing import Any

from needsim import _core
from needsim.equation import runs_in_python
from needsim.experiments.experiment import Experiment
from needsim.experiments.points import Points
from needsim.model import Model

# A task that has started cannot be cancelled, so each is kept to a second or so.
_TASK_AGENT_STEPS = 50_000_000
_TASK_AGENT_STEPS_IN_PYTHON = 200_000
_TASKS_A_WORKER = 4
# So many links take about as long to follow as an agent takes to step.
_LINKS_AN_AGENT = 10
# With fewer, the core's vector lanes stand empty.
_FEWEST_AGENTS = 64
# What a kill may lose. The first batch is a small share of a task, as its speed is not yet known.
_BRIEF_SECONDS = 0.5
_FIRST_SHARE = 0.05
_MOST_GROWTH = 4


@dataclass(frozen=True)
class Cost:
    """What one world of the dearest point takes to run.

    Attributes
    ----------
    in_python
        Whether it calls an equation written in Python.
    vectorized
        Whether it does so only for many agents at once.
    """

    agents: int
    steps: float
    in_python: bool
    vectorized: bool
    links: int = 0
    zone_pairs: int = 0

    @classmethod
    def of(cls, experiment: Experiment, model: Model, points: Points) -> Cost:
        """The cost of `points`, of which `model` is the first."""
        step_minutes = model.step_minutes
        parts: list[Any] = [drive.equation for drive in model.drive_types]
        for path, column in points.columns.items():
            if path == "step_minutes":
                step_minutes = column.numbers.min(where=column.numbers > 0, initial=step_minutes)
            if column.values.dtype == object:
                parts += column.values.tolist()
        equations = [part for part in parts if runs_in_python(part)]
        return cls(
            experiment.agents,
            (experiment.warmup_days + experiment.days) * 1440 / step_minutes,
            bool(equations),
            bool(equations) and all(equation.vectorized for equation in equations),
            experiment.links,
            experiment.zone_pairs,
        )

    @property
    def task_worlds(self) -> float:
        """About how many worlds one thread runs in a second."""
        agent_steps = _TASK_AGENT_STEPS_IN_PYTHON if self.in_python else _TASK_AGENT_STEPS
        links_seconds = self.links / _LINKS_AN_AGENT / _TASK_AGENT_STEPS
        step_seconds = self.agents / agent_steps + links_seconds
        return 1 / (self.steps * step_seconds + self.zone_pairs / _TASK_AGENT_STEPS)

    def fewest_worlds(self, threads: int) -> int:
        """With fewer worlds than this, a batch on so many threads ends no sooner."""
        if self.in_python:
            return 1
        # Threads share a world with a network only if it is large, and then not all of its step.
        return max(math.ceil(threads * _FEWEST_AGENTS / self.agents), threads if self.links else 1)

    def task_size(self, worlds: int, workers: int) -> int:
        """The worlds in each task, when `workers` share so many."""
        share = worlds / (_TASKS_A_WORKER * workers)
        return max(math.ceil(min(self.task_worlds, share)), self.fewest_worlds(1))


class Pace:
    """Sizes the batches of one model by the clock, so that each is soon finished and kept.

    Parameters
    ----------
    threads
        As in an `Experiment`.
    """

    def __init__(self, cost: Cost, threads: int) -> None:
        self._fewest = cost.fewest_worlds(threads or _core.usable_processors())
        self._first = max(math.ceil(_FIRST_SHARE * cost.task_worlds), self._fewest)
        self._vectorized = cost.vectorized
        self._quickest_seconds = math.inf
        self._began = 0.0

    def __call__(self, last: int) -> int:
        """The size of the next batch, just after one of `last` worlds has run, or none if 0."""
        now = time.perf_counter()
        seconds, self._began = max(now - self._began, 1e-9), now
        if not last:
            return self._first
        self._quickest_seconds = min(self._quickest_seconds, seconds)
        # Vectorized Python takes about as long for few agents as for many, so it must be let grow.
        aim = max(_BRIEF_SECONDS, _MOST_GROWTH * self._quickest_seconds * self._vectorized)
        return max(int(last * min(aim / seconds, _MOST_GROWTH)), self._fewest)
