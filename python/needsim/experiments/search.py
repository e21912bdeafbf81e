"""The search behind `tune`: it runs each generation as one batch, until it has cause to stop."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from needsim.experiments.evaluation import Evaluator, part_of
from needsim.experiments.experiment import Experiment, Report
from needsim.experiments.points import Floats
from needsim.experiments.proposals import Outcome, Proposer
from needsim.experiments.space import Space
from needsim.experiments.targets import Range, loss

#: Why a search ended.
Stop = Literal["met", "budget", "exhausted"]


@dataclass(eq=False)
class Search:
    """Spends a budget of points, and keeps what it tried.

    What it does follows from `random` and from what it measures. So a checkpoint need hold only the
    measurements: a search that is given them again retraces its steps.

    Attributes
    ----------
    tried
        For each generation, a row a point: generation, worlds, numbers, metrics and loss.
    stopped
        Why the last `run` ended.
    """

    space: Space
    ranges: Mapping[str, Range]
    budget: int
    random: np.random.Generator
    evaluate: Evaluator
    report: Report | None
    tried: list[Floats] = field(default_factory=list)
    spent: int = 0
    stopped: Stop | None = None
    _is_narrow: bool = False

    @property
    def left(self) -> int:
        """The points that remain of the budget."""
        return self.budget - self.spent

    def run(self, experiment: Experiment, start: Floats, spread: float) -> Floats:
        """The best numbers, (paths,), once every target is safely met or no point is left.

        `start` is tried first, so the answer is never worse. `spread` is a share of the bounds.
        """
        space = self.space
        proposer = Proposer(space, self.random, self._is_narrow)
        generations = proposer.generations(space.to_unit(start), spread)
        unit = np.vstack([space.to_unit(start), next(generations)])
        numbers = np.vstack([start, space.from_unit(unit[1:])])
        best, seen = start, set[bytes]()
        while True:
            numbers = numbers[: self.left]
            by_world = self._measure(experiment, numbers, self.spent + len(numbers))
            measured = experiment.over_worlds(by_world)
            losses = loss(self.ranges, measured)
            labels = np.tile([len(self.tried), experiment.worlds], (len(numbers), 1))
            self.tried.append(np.column_stack([labels, numbers, measured, losses]))
            self.spent += len(numbers)
            if proposer.note(unit, losses):
                best, self._is_narrow = numbers[losses.argmin()], proposer.is_narrow
            if space.count <= self.budget:
                seen.update(row.tobytes() for row in numbers)
            if losses.min() == 0:
                self.stopped = "met"
            elif len(seen) == space.count:
                self.stopped = "exhausted"
            elif not self.left:
                self.stopped = "budget"
            else:
                unit = generations.send(Outcome(losses, self._sides(measured)))
                numbers = space.from_unit(unit)
                continue
            return best

    def check(self, experiment: Experiment, numbers: Floats) -> Floats:
        """The metrics, (worlds, targets), at one point. It is no part of the budget."""
        by_world: Floats = self._measure(experiment, numbers[None], self.spent)[0]
        return by_world

    def holds(self, experiment: Experiment, numbers: Floats) -> bool:
        """Whether one point meets every target, with half of the safe margin to spare."""
        checked = experiment.over_worlds(self.check(experiment, numbers))
        pairs = zip(checked, self.ranges.values(), strict=True)
        return all(measured in target.inner(0.5) for measured, target in pairs)

    def _sides(self, measured: Floats) -> Floats:
        pairs = zip(self.ranges.values(), measured.T, strict=True)
        return np.column_stack([target.inner().side(column) for target, column in pairs])

    def _measure(self, experiment: Experiment, numbers: Floats, spent_after: int) -> Floats:
        report = part_of(self.report, self.spent / self.budget, spent_after / self.budget)
        return self.evaluate(experiment, self.space.points(numbers), report)
