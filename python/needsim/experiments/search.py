"""The search behind `tune`: CMA-ES, with each generation run as one batch."""

from __future__ import annotations

import math
import warnings
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field

import numpy as np

from needsim.experiments.evaluation import evaluate, part_of
from needsim.experiments.executors import Executor
from needsim.experiments.experiment import Experiment, Report
from needsim.experiments.points import Floats, Points, blaming
from needsim.experiments.reduce import over_worlds
from needsim.experiments.targets import Range, loss
from needsim.model import Model

_RESTART_SPREAD = 0.3


@dataclass(frozen=True, eq=False)
class Space:
    """The box that is searched. The search itself sees the unit cube."""

    paths: list[str]
    lows: Floats
    highs: Floats

    @property
    def population(self) -> int:
        """The points in a generation: about twice CMA's usual, since a batch makes them cheap."""
        return 12 + 2 * math.floor(3 * math.log(len(self.paths) + 1))

    def bounds(self) -> dict[str, tuple[float, float]]:
        """The (low, high) of each path."""
        ends = zip(self.lows.tolist(), self.highs.tolist(), strict=True)
        return dict(zip(self.paths, ends, strict=True))

    def start(self, model: Model) -> Floats:
        """The model's own numbers, brought within bounds; the middle where it has none."""
        declared = [model.get(path) for path in self.paths]
        own = np.array([each if isinstance(each, int | float) else np.nan for each in declared])
        middle = (self.lows + self.highs) / 2
        return np.where(np.isnan(own), middle, np.clip(own, self.lows, self.highs))

    def check_ends(self, model: Model) -> None:
        """Refuses a bound that its field cannot take, before the search strays there."""
        middle = self.points((self.lows + self.highs)[None] / 2)[0]
        for path, ends in self.bounds().items():
            for end in ends:
                point = {**middle, path: end}
                with blaming(point):
                    model.replace(point)

    def points(self, numbers: Floats) -> Points:
        """The points of an array of shape (points, paths)."""
        return Points.of(dict(zip(self.paths, numbers.T, strict=True)))

    def to_unit(self, numbers: Floats) -> Floats:
        """From the box to the unit cube."""
        return (numbers - self.lows) / (self.highs - self.lows)

    def from_unit(self, unit: Floats) -> Floats:
        """From the unit cube to the box."""
        return np.clip(self.lows + unit * (self.highs - self.lows), self.lows, self.highs)


@dataclass(eq=False)
class Search:
    """Spends a budget of points, and keeps what it tried.

    Attributes:
        tried: For each generation, a row a point: generation, worlds, numbers, metrics and loss.
    """

    space: Space
    ranges: Mapping[str, Range]
    budget: int
    random: np.random.Generator
    executor: Executor
    report: Report | None
    tried: list[Floats] = field(default_factory=list)
    spent: int = 0

    @property
    def left(self) -> int:
        """The points that remain of the budget."""
        return self.budget - self.spent

    def run(self, experiment: Experiment, start: Floats, spread: float) -> Floats:
        """The best numbers, (paths,), once every target is safely met or the budget is spent.

        `start` is tried first, so the answer is never worse. `spread` is a share of the bounds.
        """
        space = self.space
        generations = _generations(space.to_unit(start), spread, space.population, self.random)
        numbers = np.vstack([start, space.from_unit(next(generations))])
        best, least = start, math.inf
        while True:
            numbers = numbers[: self.left]
            measured = self._measure(experiment, numbers, self.spent + len(numbers))
            losses = loss(self.ranges, measured)
            labels = np.tile([len(self.tried), experiment.worlds], (len(numbers), 1))
            self.tried.append(np.column_stack([labels, numbers, measured, losses]))
            self.spent += len(numbers)
            if losses.min() < least:
                best, least = numbers[losses.argmin()], losses.min()
            if least == 0 or not self.left:
                return best
            numbers = space.from_unit(generations.send(losses[-space.population :]))

    def check(self, experiment: Experiment, numbers: Floats) -> Floats:
        """The metrics, (targets,), at one point. It is no part of the budget."""
        return self._measure(experiment, numbers[None], self.spent).ravel()

    def holds(self, experiment: Experiment, numbers: Floats) -> bool:
        """Whether one point meets every target, with half of the safe margin to spare."""
        pairs = zip(self.check(experiment, numbers), self.ranges.values(), strict=True)
        return all(measured in target.inner(0.5) for measured, target in pairs)

    def _measure(self, experiment: Experiment, numbers: Floats, spent_after: int) -> Floats:
        report = part_of(self.report, self.spent / self.budget, spent_after / self.budget)
        by_world = evaluate(experiment, self.space.points(numbers), self.executor, report)
        return over_worlds(by_world, experiment.metrics)


def _generations(
    start: Floats, spread: float, population: int, random: np.random.Generator
) -> Generator[Floats, Floats, None]:
    """Yields generations in the unit cube, (population, paths), and is sent their losses.

    A search that has settled or stalled begins again somewhere else.
    """
    import cma

    size = len(start)
    options = {
        "bounds": [0, 1],
        "popsize": population,
        "randn": lambda *shape: random.standard_normal(shape),
        "seed": np.nan,  # Leaves NumPy's global state alone.
        "signals_filename": "",
        "tolfun": 1e-7,
        "tolx": 1e-4,
        "verbose": -9,
    }
    while True:
        with warnings.catch_warnings(action="ignore"):
            # cma needs two dimensions, so a lone path gets a second one that nothing reads.
            padded = np.append(start, 0.5) if size == 1 else start
            strategy = cma.CMAEvolutionStrategy(padded, spread, options)
        settled = False
        while not settled:
            with warnings.catch_warnings(action="ignore"):
                generation = strategy.ask()
            losses = yield np.array(generation)[:, :size]
            with warnings.catch_warnings(action="ignore"):
                strategy.tell(generation, losses.tolist())
                settled = bool(strategy.stop())
        start, spread = random.random(size), _RESTART_SPREAD
