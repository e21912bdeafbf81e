"""How far the days that a point gives are from the observed ones."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from needsim.experiments.evaluation import Evaluator
from needsim.experiments.experiment import Experiment, Report
from needsim.experiments.points import Floats
from needsim.experiments.space import Space


class Compared(NamedTuple):
    """Some points against the observations. A cell is one observed number, scaled and weighted.

    Attributes
    ----------
    pooled
        (points, ...): what the worlds measured together.
    residuals
        (points, cells): simulated less observed.
    deviations
        (points, worlds, cells): each world's own residuals less the pooled ones.
    lived
        (points, worlds): 0 where nobody lived.
    """

    pooled: Floats
    residuals: Floats
    deviations: Floats
    lived: Floats


class Errors(NamedTuple):
    """(draws, cells) of the observations' error, and the degrees of freedom of its size."""

    draws: Floats
    freedom: float


class Moments(Protocol):
    """The observed numbers that a fit matches."""

    def compare(self, days: Floats) -> Compared:
        """Takes what an experiment's `day` measured, as (points, worlds, numbers)."""

    def errors(
        self, check: Compared, basis: Floats, people: int, random: np.random.Generator
    ) -> list[Errors]:
        """Each account of the observations' error; none if nothing is known of it.

        Parameters
        ----------
        check
            Of the fitted point alone.
        basis
            (cells, any), orthonormal: the changes that the paths can make.
        people
            The agents in one world.
        random
            For the draws.
        """


@dataclass(frozen=True, eq=False)
class Measured:
    """What a batch of points gave.

    Attributes
    ----------
    metrics
        (points, targets).
    by_world
        (points, worlds, targets and then the time lived); NaN where nobody lived.
    """

    compared: Compared
    metrics: Floats
    by_world: Floats


@dataclass(frozen=True, eq=False)
class Objective:
    """Simulates points, all under the same draws, and compares their days with `moments`."""

    experiment: Experiment
    space: Space
    moments: Moments
    evaluate: Evaluator

    def __call__(self, numbers: Floats, crowd: int, report: Report | None) -> Measured:
        """Runs (points, paths) in `crowd` times the experiment's worlds."""
        experiment = dataclasses.replace(self.experiment, worlds=crowd * self.experiment.worlds)
        table = self.evaluate(experiment, self.space.points(numbers), report)
        metrics, days = np.split(table, [len(experiment.metrics)], axis=-1)
        compared = self.moments.compare(days)
        lived = np.where(compared.lived > 0, compared.lived, np.nan)[..., None]
        by_world = np.concatenate([metrics, lived], axis=-1)
        return Measured(compared, experiment.over_worlds(metrics), by_world)

    def with_seed(self, seed: int) -> Objective:
        """The same for other people."""
        return dataclasses.replace(self, experiment=dataclasses.replace(self.experiment, seed=seed))
