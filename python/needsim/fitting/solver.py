"""The search behind `fit`: least squares, then more people, then CMA-ES for a better valley."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from needsim.experiments.evaluation import part_of
from needsim.experiments.experiment import Report
from needsim.experiments.points import Floats
from needsim.experiments.proposals import Outcome, Proposer
from needsim.experiments.space import Space
from needsim.experiments.targets import Range
from needsim.fitting.differences import Differences
from needsim.fitting.objective import Measured

#: Why a search ended.
Stop = Literal["settled", "budget"]

# Each is a multiple of the worlds, and the share of the loss that noise must be to call for it.
_CROWDS = ((4, 0.02), (16, 0.25))
# The first trust radius of a descent, as a share of the bounds.
_RADIUS = 0.3
# SciPy sizes its first step by the start's distance from a bound, so it starts this far inside.
_INSIDE = 1e-3
# A faint pull to the start. Without it, one idle path makes SciPy step as far as it may.
_PULL = 1e-5
_MOST_REFUSED_STEPS = 3
# Below these shares of the loss, a gain is none.
_STEP_GAIN, _DESCENT_GAIN, _ESCAPE_GAIN = 0.02, 0.02, 0.05
# The loss of a day that is right to four decimals.
_EXACT = 1e-9
_ESCAPES, _ESCAPE_GENERATIONS, _ESCAPE_SPREAD = 2, 10, 0.25
_HEAVIEST_TARGETS = 100


class _SpentError(Exception):
    """The budget holds no more."""


class _StalledError(Exception):
    """A descent gains no more."""


@dataclass(frozen=True, eq=False)
class Trial:
    """One point, in `crowd` times the worlds.

    Attributes
    ----------
    misses
        (targets,): how far each lies above, or below, the safe part of its range.
    noise
        The variance that these worlds' draws give a cell, on average; 0 for one world.
    """

    numbers: Floats
    crowd: int
    residuals: Floats
    misses: Floats
    meets_targets: bool
    noise: float


@dataclass(eq=False)
class Solver:
    """Spends a budget of points, and keeps what it tried.

    What it does follows from `random` and from what it measures, so a checkpoint retraces it.

    Attributes
    ----------
    measure
        Runs (points, paths) in so many times the worlds.
    tried
        For each batch, a row a point: batch, worlds, numbers, metrics and loss.
    """

    space: Space
    ranges: Mapping[str, Range]
    budget: int
    random: np.random.Generator
    measure: Callable[[Floats, int, Report | None], Measured]
    differences: Differences
    report: Report | None
    tried: list[Floats] = field(default_factory=list)
    spent: int = 0
    stopped: Stop = "budget"
    _weight: float = 1  # Of the targets' misses.
    _best: Trial = field(init=False)

    def run(self, start: Floats) -> Trial:
        """The best point that it finds from `start`, in the most worlds that it came to."""
        (self._best,) = self._try(start[None], 1)
        with suppress(_SpentError):
            noise, failures = self._refine(), 0
            while failures < _ESCAPES and self._loss(self._best) > 2 * noise + _EXACT:
                failures += 1
                if self._escape(anywhere=failures > 1):
                    noise, failures = self._refine(), 0
            self.stopped = "settled"
        return self._best

    def _refine(self) -> float:
        """Goes to the bottom of this valley. Gives the noise of the worlds that it ends in."""
        self._settle(is_central=False)
        noise = self._add_people()
        self._settle(is_central=True)
        return noise

    def _settle(self, is_central: bool) -> None:
        """Descends while that gains, with ever more weight on targets that are missed."""
        while True:
            before = math.inf
            while _EXACT < self._loss(self._best) < (1 - _DESCENT_GAIN) * before:
                before = self._loss(self._best)
                self._descend(self._best, is_central)
            if self._best.meets_targets or self._weight >= _HEAVIEST_TARGETS:
                return
            self._weight *= 10

    def _add_people(self) -> float:
        """Goes on in more worlds while chance matters. Gives the noise of those it ends in."""
        for crowd, share in _CROWDS:
            if crowd <= self._best.crowd:
                continue
            (wider,) = self._try(self._best.numbers[None], crowd, may_be_best=False)
            noise = wider.noise * crowd / self._best.crowd
            was_lucky = self._best.meets_targets and not wider.meets_targets
            if noise <= share * self._loss(wider) and not was_lucky:
                return noise
            self._best = wider
            self._settle(is_central=False)
        return self._best.noise

    def _escape(self, anywhere: bool) -> bool:
        """Looks for a better valley, in the fewest worlds, and says whether it found one."""
        before = self._loss(self._best)
        size = len(self.space.axes)
        start = self.random.random(size) if anywhere else self.space.to_unit(self._best.numbers)
        generations = Proposer(self.space, self.random, False).evolve(start, _ESCAPE_SPREAD, False)
        unit = next(generations)
        found: list[Trial] = []
        with suppress(StopIteration):
            for _ in range(_ESCAPE_GENERATIONS):
                trials = self._try(self.space.from_unit(unit), 1)
                found = [min([*found, *trials], key=self._loss)]
                losses = np.array([self._loss(trial) for trial in trials])
                unit = generations.send(Outcome(losses, np.empty((len(losses), 0))))
        bottom = self._descend(found[0], is_central=False)
        if self._best.crowd > 1:
            self._try(bottom.numbers[None], self._best.crowd)
        return self._loss(self._best) < (1 - _ESCAPE_GAIN) * before

    def _descend(self, start: Trial, is_central: bool) -> Trial:
        """SciPy's trust-region least squares, until its steps are refused or gain little."""
        from scipy.optimize import least_squares

        origin = self.space.to_unit(start.numbers).clip(_INSIDE, 1 - _INSIDE)
        best, before, refused = start, math.inf, 0

        def residuals(step: Floats) -> Floats:
            nonlocal best, refused
            if not step.any():
                return np.append(self._weighed(start), step)
            (trial,) = self._try(self.space.from_unit(origin + step)[None], start.crowd)
            refused += 1
            if self._loss(trial) < self._loss(best):
                best, refused = trial, 0
            if refused > _MOST_REFUSED_STEPS:
                raise _StalledError
            return np.append(self._weighed(trial), _PULL * step)

        def jacobian(_step: Floats) -> Floats:
            nonlocal before
            if not _EXACT < self._loss(best) < (1 - _STEP_GAIN) * before:
                raise _StalledError
            before = self._loss(best)
            slopes = self._slopes(best, is_central)
            if not (slopes @ self._weighed(best)).any():
                raise _StalledError
            return np.vstack([slopes.T, _PULL * np.eye(len(origin))])

        with suppress(_StalledError):
            bounds = (-origin, 1 - origin)
            least_squares(
                residuals, 0 * origin, jacobian, bounds, x_scale=_RADIUS, gtol=None, xtol=None
            )
        return best

    def _slopes(self, centre: Trial, is_central: bool) -> Floats:
        """(paths, cells and targets), from one batch."""
        unit, size = self.space.to_unit(centre.numbers), len(self.space.axes)
        if is_central and self.budget - self.spent > 2 * size:
            numbers = self.differences.around(unit)
            trials = self._try(numbers, centre.crowd)
        else:
            # The centre's own luck is in every one-sided slope, so no side may be the usual one.
            numbers = self.differences.beside(unit, self.random.choice([-1.0, 1.0], size))
            trials = [*self._try(numbers, centre.crowd), *[centre] * size]
        numbers = np.array([trial.numbers for trial in trials])
        weighed = np.array([self._weighed(trial) for trial in trials])
        spans = self.differences.spans(numbers[:size], numbers[size:])
        slopes: Floats = (weighed[:size] - weighed[size:]) / spans[:, None]
        cells = len(centre.residuals)
        self.differences.adapt(slopes[:, :cells] * math.sqrt(cells))
        slopes[:, cells:] *= centre.misses != 0  # A target that is safely met holds nothing back.
        return slopes

    def _try(self, numbers: Floats, crowd: int, may_be_best: bool = True) -> list[Trial]:
        """Runs a batch. If the budget ends within it, runs what fits and raises `_SpentError`."""
        fitting = numbers[: self.budget - self.spent]
        if not len(fitting):
            raise _SpentError
        after = self.spent + len(fitting)
        report = part_of(self.report, self.spent / self.budget, after / self.budget)
        measured = self.measure(fitting, crowd, report)
        compared = measured.compared
        worlds = compared.deviations.shape[1]
        noises = np.mean(compared.deviations**2, axis=(1, 2)) / max(worlds - 1, 1)
        rows = zip(fitting, compared.residuals, measured.metrics, noises, strict=True)
        trials = [
            Trial(point, crowd, residuals, *self._against_targets(metrics), noise)
            for point, residuals, metrics, noise in rows
        ]
        losses = np.array([self._loss(trial) for trial in trials])
        labels = np.tile([len(self.tried), worlds], (len(fitting), 1))
        self.tried.append(np.column_stack([labels, fitting, measured.metrics, np.sqrt(losses)]))
        if self.spent and may_be_best and crowd == self._best.crowd:
            self._best = min([self._best, *trials], key=self._loss)
        self.spent = after
        if len(fitting) < len(numbers):
            raise _SpentError
        return trials

    def _against_targets(self, metrics: Floats) -> tuple[Floats, bool]:
        pairs = list(zip(self.ranges.values(), metrics[:, None], strict=True))
        misses = [(t.inner().side(found)[0] or 1) * t.inner().miss(found)[0] for t, found in pairs]
        return np.array(misses), all(found[0] in target.inner(0.5) for target, found in pairs)

    def _weighed(self, trial: Trial) -> Floats:
        """The numbers whose squares add up to the loss."""
        residuals = trial.residuals / math.sqrt(len(trial.residuals))
        return np.concatenate([residuals, self._weight * trial.misses])

    def _loss(self, trial: Trial) -> float:
        return float(np.sum(self._weighed(trial) ** 2))
