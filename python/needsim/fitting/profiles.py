"""Walks along each path's profile, with real simulations, to where the data reject it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from needsim.experiments.points import Floats
from needsim.fitting.probe import Change, Probe
from needsim.fitting.sandwich import Sandwich

# A walk aims a little beyond the limit of the test, and ends if it lands between that and this.
_AIM, _NEAR_ENOUGH = 1.12, 1.3
_MOST_ROUNDS = 8
# The far points that all paths share. They find a plateau, or another valley that is as good.
_SCANNED = 48
# As shares of the bounds.
_FAR, _TRIAL_STEP, _LEAST_STEP = 0.05, 0.05, 1e-4


@dataclass
class _Walk:
    """One side of one path. Distances are in the unit cube.

    Attributes
    ----------
    room
        To the bound.
    least
        The shortest step that changes the path.
    step
        The next distance to try.
    """

    at: int
    side: int
    room: float
    least: float
    step: float = 0
    passed: float = 0
    rejected: float = math.inf
    is_near: bool = False

    def scan(self, density: float) -> list[float]:
        """Even distances from the bound inward, about `density` of them in the whole bounds."""
        count = math.ceil(self.room * min(density, 1 / self.least) - 1e-9)
        return [self.room * place / count for place in range(count, 0, -1)]

    def note(self, step: float, excess: float) -> None:
        """Takes the test's result at a distance that is nearer than any rejected so far."""
        if excess > 1:
            self.rejected, self.is_near = step, excess <= _NEAR_ENOUGH
        else:
            self.passed = step

    def aim(self, step: float, excess: float) -> None:
        """Chooses the next step, as if the test's `excess` at this one grew with the distance."""
        step *= _AIM / max(excess, 1e-9)
        # The model may be far from linear, so keep well between what is known.
        ratio = self.rejected / max(self.passed, self.rejected / 4096)
        step = np.clip(step, self.rejected / ratio**0.67, self.rejected / min(ratio, 2) ** 0.33)
        self.step = max(step, self.passed + self.least)

    @property
    def is_done(self) -> bool:
        """Whether it knows the end of the interval nearly enough."""
        is_bracketed = self.rejected <= max(_AIM * self.passed, self.passed + self.least)
        return self.is_near or is_bracketed or self.rejected == math.inf


class Profiles(NamedTuple):
    """What the walks found.

    Attributes
    ----------
    reaches
        (2, paths): how far below and above each value its interval ends, in the cube. It is
        infinite where the bound was not rejected.
    found_better
        Whether some point, well away from the fitted one, fits much better.
    """

    reaches: Floats
    found_better: bool


def profile(probe: Probe, sandwich: Sandwich, slopes: list[Change], ends: Floats) -> Profiles:
    """Walks both ways along every path. `ends` are the bounds in the cube, as (2, paths)."""
    directions, found_better = sandwich.directions, False
    acts = np.count_nonzero(sandwich.slopes, axis=1) > 0  # Others only stir the draws.

    def tested(tries: list[tuple[_Walk, float]]) -> list[float]:
        nonlocal found_better
        moves = np.array([walk.side * step * directions[walk.at] for walk, step in tries])
        changes = probe.changes(np.clip(probe.unit + moves, 0, 1))
        pairs = list(zip(tries, changes, strict=True))
        far = (change for (walk, step), change in pairs if step >= _FAR and acts[walk.at])
        found_better = found_better or any(map(sandwich.is_much_better, far))
        return [sandwich.excess(sandwich.own_part(walk.at, change)) for (walk, _), change in pairs]

    walks = [
        _Walk(at, side, abs(end[at] - probe.unit[at]), max(_LEAST_STEP, 1 / axis.count))
        for side, end in zip((-1, 1), ends, strict=True)
        for at, axis in enumerate(probe.space.axes)
    ]
    scan = [(walk, step) for walk in walks for step in walk.scan(_SCANNED / len(slopes))]
    for (walk, step), excess in zip(scan, tested(scan), strict=True):
        if not walk.passed:
            walk.note(step, excess)

    going = [walk for walk in walks if not walk.is_done]
    for walk in going:
        slope, step = slopes[walk.at], walk.side * _TRIAL_STEP
        linear = sandwich.own_part(walk.at, Change(step * slope.mean, step * slope.noise))
        walk.aim(_TRIAL_STEP, sandwich.excess(linear))
    for _ in range(_MOST_ROUNDS):
        if not going:
            break
        for walk, excess in zip(going, tested([(walk, walk.step) for walk in going]), strict=True):
            walk.note(walk.step, excess)
            walk.aim(walk.step, excess)
        going = [walk for walk in going if not walk.is_done]
    return Profiles(np.reshape([walk.rejected for walk in walks], (2, -1)), found_better)
