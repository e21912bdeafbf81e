"""Cuts an experiment into batches: simulations in which each world stands for one point's world."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from needsim.equation import runs_in_python
from needsim.errors import ModelError, SimulationError
from needsim.experiments.experiment import BATCH_BYTES, Experiment, Report
from needsim.experiments.points import Floats, Indices, Points, alike, blame, blaming
from needsim.experiments.sizes import Cost, Pace
from needsim.model import Model, questions
from needsim.model.traced import TracedEquation
from needsim.simulation import Simulation
from needsim.simulation.setup import Override


@dataclass(frozen=True, eq=False)
class Batch:
    """`size` worlds that follow one another, from world `first_world` of the first of `points`.

    Attributes
    ----------
    points
        They differ only in the numbers at the `varied` paths.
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
            model = experiment.model._at_point(self.points[0])
        varied = tuple(
            Override(path, self.points.numbers(path)[point, None], beneath_types=True)
            for path in self.varied
        )
        setup = experiment.setup(world)
        setup = dataclasses.replace(setup, model=model, overrides=varied + setup.overrides)
        try:
            return Simulation._from_setup(setup)
        except (ModelError, SimulationError) as error:
            self._blame(error)
            raise

    def __call__(self, report: Report) -> Floats:
        """Runs it, and gives what it measured as (size, the experiment's `width`)."""
        simulation = self.build()
        try:
            result = self.experiment.run(simulation, report)
        except (ModelError, SimulationError) as error:
            self._blame(error)
            raise
        return self.experiment.reduced(result)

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

    Each comes after the rows that it fills in a table of (points * worlds) rows.

    Parameters
    ----------
    finished
        For each of those rows, whether it needs no batch.
    """

    def __init__(self, experiment: Experiment, points: Points, finished: NDArray[np.bool_]) -> None:
        self._experiment = experiment
        self._points = points
        with blaming(points[0]):
            model = experiment.model._at_point(points[0])
        self._free = free_paths(model, points)
        self._order, starts = alike(points.count, structures(points, self._free))
        left = ~finished.reshape(points.count, -1)[self._order].ravel()
        self._spans = _spans(left, starts * experiment.worlds)
        self._cost = Cost.of(experiment, model, points)
        self._most = math.ceil(BATCH_BYTES / experiment.world_bytes)

    @property
    def is_one_batch(self) -> bool:
        """Whether one simulation can hold all that is left."""
        (start, end), *others = self._spans
        return not others and end - start <= self._most

    def largest(self) -> Iterator[tuple[Indices, Batch]]:
        """As few batches as memory allows."""
        return self._batches(self._experiment, lambda _last: self._most)

    def brief(self) -> Iterator[tuple[Indices, Batch]]:
        """Batches that take a moment each, if each is run before the next is asked for."""
        return self._batches(self._experiment, Pace(self._cost, self._experiment.threads))

    def shared(self, workers: int) -> Iterator[tuple[Indices, Batch]]:
        """Batches for so many workers."""
        size = self._cost.task_size(sum(end - start for start, end in self._spans), workers)
        threads = self._experiment.threads or 1
        return self._batches(dataclasses.replace(self._experiment, threads=threads), lambda _: size)

    def _batches(
        self, experiment: Experiment, size_after: Callable[[int], int]
    ) -> Iterator[tuple[Indices, Batch]]:
        worlds = experiment.worlds
        for first, end in self._spans:
            size = 0
            while first < end:
                size = min(size_after(size), self._most, end - first)
                indices = self._order[first // worlds : (first + size - 1) // worlds + 1]
                points = self._points.take(indices)
                varied = tuple(path for path in self._free if len(points.columns[path].values) > 1)
                batch = Batch(experiment, points, varied, first % worlds, size)
                point, world = batch._places()
                yield indices[point] * worlds + world, batch
                first += size


def structures(points: Points, free: Sequence[str]) -> Iterator[Indices]:
    """Keys in which two points agree if one model can serve both, given the `free_paths`."""
    for path, column in points.columns.items():
        own_model = np.isnan(column.numbers) | (path not in free)
        if own_model.any():
            yield np.where(own_model[column.codes], column.codes + 1, 0)


def free_paths(model: Model, points: Points) -> list[str]:
    """The paths whose numbers differ, and can do so between the worlds of one simulation."""
    nested = questions.overlapping(model, points.columns)
    differing = [
        path
        for path, column in points.columns.items()
        if len(column.values) > 1 and path not in nested and not np.isnan(column.numbers).all()
    ]
    return [
        path
        for path in questions.taking_arrays(model, differing)
        if not needs_own_model(model, path)
    ]


def needs_own_model(model: Model, path: str) -> bool:
    """Whether an equation takes it from the model, where no override reaches, or runs in Python."""
    owner, _, rest = path.rpartition(":")[2].partition(".")
    return any(
        runs_in_python(equation := drive.equation)
        or (isinstance(equation, TracedEquation) and rest.partition(".")[0] in equation.drive)
        for drive in model._as_traced().drive_types
        if drive.name == owner
    )


def _spans(left: NDArray[np.bool_], cuts: Indices) -> list[tuple[int, int]]:
    """The (start, end) of each run of true values, cut at `cuts`, which has both ends."""
    edges = np.union1d(cuts, np.flatnonzero(left[1:] != left[:-1]) + 1)
    return [(start, end) for start, end in pairwise(edges.tolist()) if left[start]]
