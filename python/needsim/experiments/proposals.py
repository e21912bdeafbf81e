"""Which points a search tries next. All are in the unit cube, as (points, paths).

CMA-ES does the work wherever the loss has a slope. Wide bounds are mostly plateau, where a need is
always empty or always full, so when it stalls, scans along lines look for the slope.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from needsim.experiments.points import Floats
from needsim.experiments.space import Space

_RESTART_SPREAD = 0.3
# CMA-ES has stalled after so many generations, and one more for each path, without a real gain.
_PATIENCE = 8
_REAL_GAIN = 0.01
# A scan looks down to this many factors of ten below the width of the bounds, and then closes in.
_DECADES = 8
_MOST_ZOOMS = 5
_MOST_SCANNED_PATHS = 12


class Outcome(NamedTuple):
    """What a generation gave.

    Attributes
    ----------
    losses
        (points,).
    sides
        (points, targets): -1 below a target, 1 above it, and 0 safely within it.
    """

    losses: Floats
    sides: Floats


#: Yields generations, and is sent the outcome of each.
Generations = Generator[Floats, Outcome, None]


def population(space: Space) -> int:
    """The points in a generation: about twice CMA's usual, since a batch makes them cheap."""
    return 12 + 2 * math.floor(3 * math.log(len(space.axes) + 1))


class Proposer:
    """Proposes generations without end.

    Attributes
    ----------
    is_narrow
        Whether it now works at a scale far below that of the bounds.
    """

    def __init__(self, space: Space, random: np.random.Generator, is_narrow: bool) -> None:
        self.is_narrow = is_narrow
        self._space = space
        self._random = random
        self._size = len(space.axes)
        self._population = population(space)
        # Slopes are mostly near 0, or else near the bound that is nearest to it.
        self._zero = space.to_unit(np.zeros(self._size))
        self._best, self._least = self._zero, math.inf

    def note(self, unit: Floats, losses: Floats) -> bool:
        """Takes note of the points that were tried, and says whether one is the best so far."""
        is_better = bool(losses.min() < self._least)
        if is_better:
            self._best, self._least = unit[losses.argmin()], losses.min()
        return is_better

    def generations(self, start: Floats, spread: float) -> Generations:
        """Begins around `start`. `spread` is a share of the bounds."""
        yield from self.evolve(start, spread, self.is_narrow)
        scanned_at = math.inf
        while True:
            if _gains(self._least, scanned_at) or self._random.random() < 1 / 4:
                scanned_at = self._least
                yield from self._scan_all()
                if _gains(self._least, scanned_at):
                    yield from self.evolve(self._best, _RESTART_SPREAD, narrow=True)
                    continue
            yield from self.evolve(self._random.random(self._size), _RESTART_SPREAD, narrow=False)

    def evolve(self, start: Floats, spread: float, narrow: bool) -> Generations:
        """CMA-ES, until it settles or stalls. If `narrow`, `spread` is a share of each value."""
        import cma

        self.is_narrow = narrow
        origin, scale = np.zeros(self._size), np.ones(self._size)
        if narrow:
            reach = np.minimum(np.abs(start - self._zero), 1 - start)
            origin, scale = start, np.where(reach > 1e-12, reach, 1)
        # cma needs two dimensions, so a lone path gets a second one that nothing reads.
        padding = [(0, int(self._size == 1))]
        first, lows, highs = (
            np.pad((unit - origin) / scale, padding, constant_values=spare)
            for unit, spare in ((start, 0.5), (0, 0), (1, 1))
        )
        options = {
            "bounds": [lows, highs],
            "popsize": self._population,
            "randn": lambda *shape: self._random.standard_normal(shape),
            "seed": np.nan,  # Leaves NumPy's global state alone.
            "signals_filename": "",
            "tolfun": 1e-7,
            "tolx": 1e-4,
            "verbose": -9,
        }
        with warnings.catch_warnings(action="ignore"):
            strategy = cma.CMAEvolutionStrategy(first, spread, options)
        least, idle, settled = math.inf, 0, False
        while not settled and idle < _PATIENCE + self._size:
            with warnings.catch_warnings(action="ignore"):
                generation = strategy.ask()
            outcome = yield np.clip(origin + scale * np.array(generation)[:, : self._size], 0, 1)
            losses = outcome.losses[-self._population :]
            with warnings.catch_warnings(action="ignore"):
                strategy.tell(generation, losses.tolist())
                settled = bool(strategy.stop())
            least, idle = (losses.min(), 0) if _gains(losses.min(), least) else (least, idle + 1)

    def _scan_all(self) -> Generations:
        """Scans from the best point towards 0 in all paths at once, and then along each alone."""
        self.is_narrow = True
        if self._size > 1:
            yield from self._scan(self._zero, self._best - self._zero, self._ladder(0, 1))
        for at in self._random.permutation(self._size)[:_MOST_SCANNED_PATHS]:
            direction = np.eye(1, self._size, at)[0]
            origin, count = self._best * (1 - direction), self._space.axes[at].count
            if count <= 2 * self._population:
                yield origin + np.outer((np.arange(count) + 0.5) / count, direction)
            else:
                yield from self._scan(
                    origin, direction, self._ladder(self._zero[at], self._best[at])
                )

    def _ladder(self, zero: float, own: float) -> Floats:
        """Places in 0..1: its ends, some all over, and some at each scale near `zero` and `own`."""
        random = self._random
        rungs = 10 ** -((np.arange(2 * _DECADES) + random.random()) / 2)
        near = [zero - rungs, zero + rungs, own - rungs[1:8:2], own + rungs[1:8:2]]
        places = np.concatenate([[0, 1, zero, own], (np.arange(6) + random.random()) / 6, *near])
        return np.unique(places[(places >= 0) & (places <= 1)])

    def _scan(self, origin: Floats, direction: Floats, places: Floats) -> Generations:
        """Tries `origin + place * direction`, and closes in on where a target may be met."""
        before = self._least
        losses, sides = yield origin + np.outer(places, direction)
        for _ in range(_MOST_ZOOMS):
            best = losses.argmin()
            # However narrow it is, a target lies between a point below it and a point above it.
            crossed = np.flatnonzero(((sides[:-1] * sides[1:] < 0) & (sides[best] != 0)).any(1))
            if len(crossed):
                first = crossed[np.minimum(losses[crossed], losses[crossed + 1]).argmin()]
                ends = [first, first + 1]
            elif _gains(losses[best], before):
                ends = [max(best - 1, 0), min(best + 1, len(places) - 1)]
            else:
                return
            before = min(before, losses[best])
            inner = np.linspace(places[ends[0]], places[ends[1]], self._population + 2)[1:-1]
            found = yield origin + np.outer(inner, direction)
            places = np.insert(places[ends], 1, inner)
            losses = np.insert(losses[ends], 1, found.losses)
            sides = np.insert(sides[ends], 1, found.sides, axis=0)


def _gains(loss: float, before: float) -> bool:
    """Whether `loss` is really below `before`. Above 1, only the part that is a miss counts."""
    floor = 1 if before > 1 else 0
    return loss - floor < (1 - _REAL_GAIN) * (before - floor)
