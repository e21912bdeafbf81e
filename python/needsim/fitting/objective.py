"""How far the day that a point gives is from the observed one."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

import numpy as np

from needsim.experiments.evaluation import Evaluator
from needsim.experiments.experiment import Experiment, Report
from needsim.experiments.points import Floats
from needsim.experiments.space import Space
from needsim.fitting.observed import Observed


@dataclass(frozen=True, eq=False)
class Measured:
    """What a batch of points gave. A cell is one observed number, divided by its column's scale.

    Attributes:
        days: (points, groups, slots, columns), pooled over the worlds; NaN where nobody lived.
        residuals: (points, cells): simulated less observed.
        deviations: (points, worlds, cells): each world's own residuals less the pooled ones.
        metrics: (points, targets).
        by_world: (points, worlds, targets and then the hours lived); NaN where nobody lived.
    """

    days: Floats
    residuals: Floats
    deviations: Floats
    metrics: Floats
    by_world: Floats


@dataclass(frozen=True, eq=False)
class Objective:
    """Simulates points, all under the same draws, and compares their days with `observed`."""

    experiment: Experiment
    space: Space
    observed: Observed
    evaluate: Evaluator

    def __call__(self, numbers: Floats, crowd: int, report: Report | None) -> Measured:
        """Runs (points, paths) in `crowd` times the experiment's worlds."""
        experiment = dataclasses.replace(self.experiment, worlds=crowd * self.experiment.worlds)
        table = self.evaluate(experiment, self.space.points(numbers), report)
        metrics, flat = np.split(table, [len(experiment.metrics)], axis=-1)
        groups, _, columns = self.observed.values.shape
        bins = flat.reshape(*table.shape[:2], groups, -1, columns + 1)
        hours = bins[..., -1:]
        sums = np.concatenate([np.where(hours > 0, bins[..., :-1] * hours, 0), hours], axis=-1)
        sums = self.observed.slots.total(sums)
        days = _means(sums.sum(axis=1))
        pooled = self._residuals(days)
        # A world counts by its share of the hours, so that the deviations add up to nothing.
        shares = _ratio(sums[..., -1:], sums[..., -1:].mean(axis=1, keepdims=True))
        deviations = self._cells(shares * (_means(sums) - days[:, None]))
        lived = hours.sum(axis=(2, 3))
        by_world = np.concatenate([metrics, np.where(lived > 0, lived, np.nan)], axis=-1)
        achieved = experiment.over_worlds(metrics)
        return Measured(days, pooled, np.nan_to_num(deviations), achieved, by_world)

    def with_seed(self, seed: int) -> Objective:
        """The same for other people."""
        return dataclasses.replace(self, experiment=dataclasses.replace(self.experiment, seed=seed))

    def _residuals(self, days: Floats) -> Floats:
        """A slot in which nobody lives misses by the whole of the column's scale."""
        return np.nan_to_num(self._cells(days - self.observed.values), nan=1)

    def _cells(self, days: Floats) -> Floats:
        cells: Floats = (days / self.observed.scales)[..., ~np.isnan(self.observed.values)]
        return cells


def _means(sums: Floats) -> Floats:
    return _ratio(sums[..., :-1], sums[..., -1:])


def _ratio(above: Floats, below: Floats) -> Floats:
    ratio: Floats = np.divide(above, below, out=np.full(above.shape, np.nan), where=below > 0)
    return ratio
