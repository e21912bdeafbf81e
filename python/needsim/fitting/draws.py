"""Joint draws of the fitted paths."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from needsim.base.weighted import ratio
from needsim.experiments.points import Floats
from needsim.experiments.space import Space
from needsim.fitting.sandwich import Sandwich

_NORMAL_95 = 1.96
# A stretch may be undone by about this share of its interval, to keep to the data.
_GIVE = 1 / 8


@dataclass(frozen=True, eq=False)
class Draws:
    """Each draw refits the linear model to new errors, and then stretches to the real intervals.

    Where the data say nothing, the refit keeps a point drawn evenly from the bounds.

    Attributes
    ----------
    unit
        The fitted point, in the unit cube.
    from_errors
        (any, paths): turns standard normal draws into moves of the paths.
    from_bounds
        (paths, paths): what a refit keeps of a move to a point in the bounds.
    stretches
        (2, paths): the real reach over the linear one, below and above.
    from_stretch
        (paths, paths): what is kept of a stretch, which is all but the part that moves against a
        mix of paths that the data pin down.
    """

    space: Space
    unit: Floats
    from_errors: Floats
    from_bounds: Floats
    stretches: Floats
    from_stretch: Floats

    @classmethod
    def of(cls, space: Space, unit: Floats, sandwich: Sandwich, reaches: Floats) -> Draws:
        """`reaches` are (2, paths), and are infinite where an interval ends at a bound."""
        moves = sandwich.errors @ sandwich.slopes.T @ sandwich.inverse
        squares = np.sum(sandwich.owns**2, axis=1)
        errors = np.linalg.norm(sandwich.errors @ sandwich.owns.T, axis=0)
        linear = ratio(errors, squares, np.inf)
        rooms = np.array([unit, 1 - unit])
        real, linear = np.minimum(reaches, rooms), np.minimum(_NORMAL_95 * linear, rooms)
        stretches = ratio(real, linear, 1)
        kept = sandwich.ridge[:, None] * sandwich.inverse
        covariance = moves.T @ moves + kept.T @ kept / 12
        widening = np.maximum(stretches.max(axis=0) ** 2 - 1, 0) * np.diagonal(covariance)
        covariance += sandwich.directions.T * widening @ sandwich.directions
        give = np.diag((_GIVE * real.sum(axis=0)) ** 2)
        from_stretch = np.linalg.solve(covariance + give, covariance)
        return cls(space, unit, np.linalg.qr(moves)[1], kept, stretches, from_stretch)

    def __call__(self, count: int, random: np.random.Generator) -> Floats:
        """(count, paths), within the bounds."""
        errors = random.standard_normal((count, len(self.from_errors)))
        anywhere = random.random((count, len(self.unit))) - self.unit
        moves = errors @ self.from_errors + anywhere @ self.from_bounds
        stretched = np.clip(self.unit + moves * np.where(moves < 0, *self.stretches), 0, 1)
        moves += (stretched - self.unit - moves) @ self.from_stretch
        return self.space.from_unit(np.clip(self.unit + moves, 0, 1))
