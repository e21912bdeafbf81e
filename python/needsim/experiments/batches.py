"""Cuts an experiment into batches: simulations in which each world stands for one point's world."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from needsim.equation import ExpressionEquation
from needsim.errors import ModelError, SimulationError
from needsim.experiments.experiment import BATCH_BYTES, Experiment, Report
from needsim.experiments.points import Floats, Indices, Points, alike, blame, blaming, overlap
from needsim.experiments.reduce import over_agents
from needsim.model import Model
from needsim.simulation import Simulation
from needsim.simulation.setup import Override, Setup

# A task that has started cannot be cancelled, so each is kept to a second or so.
_TASK_AGENT_STEPS = 50_000_000
_TASK_AGENT_STEPS_IN_PYTHON = 200_000
_TASKS_A_WORKER = 4
# With fewer, the core's vector lanes stand empty.
_FEWEST_AGENTS = 64


@dataclass(frozen=True, eq=False)
class Batch:
    """`size` worlds that follow one another, from world `first_world` of the first of `points`.

    Attributes:
        points: They differ only in the numbers at the `varied` paths.
    """

    experiment: Experiment
    points: Points
    varied: tuple[str, ...]
    first_world: int
    size: int

    def build(self) -> Simulation:
        """The simulation at its start. An error names the point at fault."""
        experiment = self.experiment
        point, world = self._places()
        with blaming(self.points[0]):
            model = experiment.model.replace(self.points[0])
        overrides = tuple(
            Override(path, self.points.numbers(path)[point, None], beneath_types=True)
            for path in self.varied
        )
        setup = Setup(
            model,
            experiment.groups,
            self.size,
            experiment.seed,
            overrides,
            experiment.threads,
            world_ids=world,
        )
        try:
            return Simulation._of(setup)
        except (ModelError, SimulationError) as error:
            self._blame(error)
            raise

    def __call__(self, report: Report) -> Floats:
        """Runs it, and gives its metrics as (size, metrics)."""
        simulation = self.build()
        try:
            summary = self.experiment.run(simulation, report)._data.summary
        except (ModelError, SimulationError) as error:
            self._blame(error)
            raise
        return over_agents(summary, self.experiment.metrics)

    def _places(self) -> tuple[Indices, Indices]:
        return np.divmod(self.first_world + np.arange(self.size), self.experiment.worlds)

    def _blame(self, error: ModelError | SimulationError) -> None:
        if error.world is not None:
            point, error.world = divmod(self.first_world + error.world, self.experiment.worlds)
            blame(error, self.points[point])
        elif self.points.count == 1 or isinstance(error, ModelError):
            blame(error, self.points[0])  # It is as true of this point as of any other.


class Plan:
    """The batches of an experiment, which are made only as they are asked for.

    Args:
        workers: How many batches can run at once, or None if they run here, one by one.
    """

    def __init__(self, experiment: Experiment, points: Points, workers: int | None) -> None:
        if workers is not None and experiment.threads == 0:
            experiment = dataclasses.replace(experiment, threads=1)
        self._experiment = experiment
        self._points = points
        with blaming(points[0]):
            model = experiment.model.replace(points[0])
        self._free = [path for path in points.columns if _takes_array(model, path, points)]
        self._order, self._starts = alike(points.count, self._structures())
        self._size = _batch_size(experiment, model, points.count, workers)

    @property
    def is_one_batch(self) -> bool:
        """Whether one simulation holds every world of every point."""
        return len(self._starts) == 2 and self._points.count * self._experiment.worlds <= self._size

    def __iter__(self) -> Iterator[tuple[Indices, Batch]]:
        """Each batch, after the rows that it fills in a table of (points * worlds) rows."""
        worlds = self._experiment.worlds
        for start, end in pairwise(self._starts.tolist()):
            for first in range(start * worlds, end * worlds, self._size):
                size = min(self._size, end * worlds - first)
                indices = self._order[first // worlds : (first + size - 1) // worlds + 1]
                points = self._points.take(indices)
                varied = tuple(path for path in self._free if len(points.columns[path].values) > 1)
                batch = Batch(self._experiment, points, varied, first % worlds, size)
                point, world = batch._places()
                yield indices[point] * worlds + world, batch

    def _structures(self) -> Iterator[Indices]:
        """Keys in which two points agree if one model can serve both."""
        for path, column in self._points.columns.items():
            own_model = np.isnan(column.numbers) | (path not in self._free)
            if own_model.any():
                yield np.where(own_model[column.codes], column.codes + 1, 0)


def has_python_equation(model: Model) -> bool:
    """Whether running the model calls Python, which may read anything."""
    equations = (drive.equation for drive in model.drive_types if drive.equation is not None)
    return any(type(equation) is not ExpressionEquation for equation in equations)


def _takes_array(model: Model, path: str, points: Points) -> bool:
    """Whether the numbers at `path` can differ between the worlds of one simulation."""
    numbers = points.columns[path].numbers
    if np.isnan(numbers).all() or any(overlap(path, other) for other in points.columns):
        return False
    # The core knows which fields are fixed or are curves, and refuses even an empty array there.
    try:
        Setup(model, (), overrides=(Override(path, np.empty((1, 0)), beneath_types=True),)).build()
    except ModelError:
        return False
    return True


def _batch_size(experiment: Experiment, model: Model, points: int, workers: int | None) -> int:
    """The most worlds in one batch. No result depends on it."""
    agents = BATCH_BYTES / experiment.agent_bytes
    if workers is not None:
        in_python = has_python_equation(model)
        steps = (experiment.warmup_days + experiment.days) * 1440 / model.step_minutes
        brief = (_TASK_AGENT_STEPS_IN_PYTHON if in_python else _TASK_AGENT_STEPS) / steps
        share = points * experiment.worlds * experiment.agents / (_TASKS_A_WORKER * workers)
        agents = min(agents, max(min(brief, share), 1 if in_python else _FEWEST_AGENTS))
    return math.ceil(agents / experiment.agents)
