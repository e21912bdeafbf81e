"""Simulates points near the fitted one, to see how its day changes, and with how much noise."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from needsim.experiments.evaluation import part_of
from needsim.experiments.experiment import Report
from needsim.experiments.points import Floats
from needsim.fitting.differences import Differences
from needsim.fitting.objective import Objective

# An effect is real if its square is at least so many times what chance alone would give.
_ABOVE_NOISE = 2
_MOST_DRAWS = 200
# About what a path takes, for the progress bar.
_USUAL_POINTS = 8


@dataclass(frozen=True, eq=False)
class Change:
    """A change in the cells, measured in several worlds.

    Attributes
    ----------
    mean
        (cells,).
    noise
        (worlds - 1, cells): independent draws of the error in `mean`.
    """

    mean: Floats
    noise: Floats

    @classmethod
    def of(cls, by_world: Floats) -> Change:
        """From (worlds, cells)."""
        mean, root = by_world.mean(axis=0), np.sqrt(len(by_world))
        first, rest = by_world[0] - mean, by_world[1:] - mean
        return cls(mean, (rest - first / (root + 1)) / root)

    @property
    def chance(self) -> float:
        """How much of the square of `mean` its noise makes, on average."""
        return float(np.sum(self.noise**2) / len(self.noise))

    @property
    def overlap(self) -> float:
        """The mean squared product of two draws of the noise."""
        draws = self.noise[:_MOST_DRAWS]
        return float(np.mean((draws @ draws.T)[np.triu_indices(len(draws), 1)] ** 2))

    @property
    def shapes(self) -> float:
        """About how many independent shapes the noise has."""
        return float(np.clip(self.chance**2 / (self.overlap + 1e-300), 1, len(self.mean)))

    def is_real(self, most_shapes: float) -> bool:
        """Whether it stands above its noise, by an F test."""
        from scipy.special import fdtri

        # Noise that has only a few shapes, as a trait's has, is more often large by chance.
        freedom = min(most_shapes, self.shapes)
        least = max(_ABOVE_NOISE, fdtri(freedom, freedom * len(self.noise), 0.99))
        return bool(self.mean @ self.mean > least * self.chance + 1e-20)


class Probe:
    """Runs points in `crowd` times the objective's worlds, which are to be 4 or more.

    Attributes
    ----------
    unit
        The fitted point, in the unit cube.
    points
        How many it has run.
    """

    def __init__(self, objective: Objective, numbers: Floats, crowd: int, report: Report) -> None:
        self.space = objective.space
        self.unit = self.space.to_unit(numbers)
        self.points = 0
        self._objective, self._crowd, self._report = objective, crowd, report
        (self._centre,) = self._run(numbers[None])

    def changes(self, units: Floats) -> list[Change]:
        """From the fitted point to each of (points, paths)."""
        return [Change.of(each - self._centre) for each in self._run(self.space.from_unit(units))]

    def slopes(
        self, differences: Differences, most_shapes: float
    ) -> tuple[list[Change], NDArray[np.bool_]]:
        """Each path's, for the whole width of its bounds, and whether it stands above its noise.

        A difference is widened until it does, so it finds the edge of a plateau or of a step.
        """
        size = len(self.unit)
        slopes: dict[int, Change] = {}
        asked, acts = np.ones(size, dtype=bool), np.zeros(size, dtype=bool)
        while asked.any():
            around = differences.around(self.unit)
            spans = differences.spans(around[:size], around[size:])
            above, below = np.split(self._run(around[np.tile(asked, 2)]), 2)
            for at, rise in zip(np.flatnonzero(asked).tolist(), above - below, strict=True):
                slopes[at] = Change.of(rise / spans[at])
                acts[at] = slopes[at].is_real(most_shapes)
            asked = differences.widen(~acts)
        return list(slopes.values()), acts

    def _run(self, numbers: Floats) -> Floats:
        """Each world's residuals: (points, worlds, cells)."""
        counts = np.array([self.points, self.points + len(numbers)])
        start, end = np.minimum(counts / (_USUAL_POINTS * len(self.unit)), 0.99).tolist()
        compared = self._objective(numbers, self._crowd, part_of(self._report, start, end)).compared
        self.points += len(numbers)
        return compared.residuals[:, None] + compared.deviations
