"""The fit as if the day were linear in the paths, and a test of a change that was simulated.

A path's own effect is the part of a change that no mix of the other paths' slopes can give. Errors
move a fitted number as far as they look like its own effect.
"""

from __future__ import annotations

import math

import numpy as np

from needsim.base.weighted import ratio
from needsim.experiments.points import Floats
from needsim.fitting.objective import Errors
from needsim.fitting.probe import Change

# No cell is known better than this, which is as near as the search goes.
_LEAST_ERROR = 3e-5
# Slopes that differ by less than this share of their size are taken as alike.
_ALIKE = 1e-6
# As a share of the loss.
_MUCH_BETTER = 0.2
# Of a number that may lie anywhere in its bounds.
_UNIFORM_VARIANCE = 1 / 12


def basis_of(slopes: Floats) -> Floats:
    """(cells, any), orthonormal, that spans the slopes (paths, cells)."""
    vectors, sizes, _ = np.linalg.svd(_normalised(slopes).T, full_matrices=False)
    basis: Floats = vectors[:, sizes > _ALIKE]
    return basis


class Sandwich:
    """What is known at the fitted point.

    Parameters
    ----------
    residuals
        Those of the check, with their noise.

    Attributes
    ----------
    slopes
        (paths, cells), for the whole width of the bounds; 0 for a path with no effect.
    owns
        (paths, cells): their own effects; 0 for a path that others mimic exactly.
    errors
        (draws, cells) whose squares add up to the covariance of all the errors.
    inverse
        (paths, paths): the inverse of the loss's curvature, with the bounds as a prior.
    ridge
        (paths,): what that prior adds to the curvature.
    """

    def __init__(self, slopes: Floats, residuals: Change, accounts: list[Errors]) -> None:
        self.slopes, self._residuals, self._accounts = slopes, residuals, accounts
        self._basis = basis_of(slopes)
        self.owns = np.array([self._own(at) for at in range(len(slopes))])
        self._own_directions = _normalised(self.owns)
        parts = [residuals.noise, *(account.draws for account in accounts)]
        errors = np.vstack([part / np.sqrt(len(part)) for part in parts])
        self.errors = np.vstack([errors, _LEAST_ERROR * self._basis.T])
        along = np.where(
            self.owns.any(axis=1, keepdims=True), self._own_directions, _normalised(slopes)
        )
        variances = np.sum((self.errors @ along.T) ** 2, axis=0)
        self.ridge = np.maximum(variances, _LEAST_ERROR**2) / _UNIFORM_VARIANCE
        self.inverse = np.linalg.inv(slopes @ slopes.T + np.diag(self.ridge))

    @property
    def directions(self) -> Floats:
        """Row i is how all the paths move, to fit best, as path i moves by 1."""
        directions: Floats = self.inverse / np.diagonal(self.inverse)[:, None]
        return directions

    def own_part(self, at: int, change: Change) -> Change:
        """What is left of a change once the paths other than `at` have made up for it."""
        own, both = self._own_directions[at], np.vstack([change.mean, change.noise])
        left = both - both @ self._basis @ self._basis.T + np.outer(both @ own, own)
        return Change(left[0], left[1:])

    def excess(self, change: Change) -> float:
        """How many times too large a change is to pass the test at 5%.

        A change passes if it raises the loss by less than t squared times the variance of the
        errors along it. Any rise that comes from the fitted point's own residuals is not counted.
        """
        square = float(change.mean @ change.mean) - change.chance
        if square <= 0 or not self._accounts:
            return 0
        gain = max(-float(change.mean @ self._residuals.mean), 0)
        return square / (gain + math.hypot(gain, self._limit(change)))

    def is_much_better(self, change: Change) -> bool:
        """Whether a change lowers the loss by a good part, and by more than the errors explain."""
        step, residuals = change.mean, self._residuals.mean
        fall = change.chance - step @ (step + 2 * residuals)
        if not self._accounts or not step.any() or fall <= _MUCH_BETTER * (residuals @ residuals):
            return False
        return bool(fall * (step @ step) > self._limit(change) ** 2)

    def _limit(self, change: Change) -> float:
        """The 95% limit of the product of a change with the errors, by the widest account."""
        from scipy.special import stdtrit

        step, residuals = change.mean, self._residuals.mean
        square = float(step @ step)
        across = residuals - step * (step @ residuals) / square
        simulated = [
            (_mean_square(self._residuals.noise @ step), len(self._residuals.noise)),
            (_mean_square(change.noise @ (step + across)) + 2 * change.overlap, len(change.noise)),
            (_LEAST_ERROR**2 * square, np.inf),
        ]
        limits = []
        for draws, freedom in self._accounts:
            variances, freedoms = np.transpose([(_mean_square(draws @ step), freedom), *simulated])
            total = variances.sum()
            # Welch and Satterthwaite's degrees of freedom.
            pooled = 1 / max(np.sum((variances / total) ** 2 / freedoms), 1e-6)
            limits.append(float(stdtrit(pooled, 0.975) * np.sqrt(total)))
        return max(limits)

    def stand_in(self, at: int) -> int:
        """The other path that does most to mimic this one."""
        return int(np.abs(self._mix(at) * np.linalg.norm(self.slopes, axis=1)).argmax())

    def _own(self, at: int) -> Floats:
        own: Floats = self.slopes[at] - self._mix(at) @ self.slopes
        return own if np.linalg.norm(own) > _ALIKE * np.linalg.norm(self.slopes[at]) else 0 * own

    def _mix(self, at: int) -> Floats:
        """The mix of the other paths that comes nearest to this one's slopes."""
        others = self.slopes @ self._basis
        wanted, others[at] = others[at].copy(), 0
        sizes = np.linalg.norm(others, axis=1)
        if not sizes.any():
            return np.zeros(len(others))
        mix = np.linalg.lstsq(_normalised(others).T, wanted, rcond=_ALIKE)[0]
        return ratio(mix, sizes, 0)


def _normalised(rows: Floats) -> Floats:
    normalised: Floats = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
    return normalised


def _mean_square(numbers: Floats) -> float:
    return float(np.mean(numbers**2))
