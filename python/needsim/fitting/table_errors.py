"""The errors that an observed table may have, judged by the residuals of its fit."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from needsim.experiments.points import Floats
from needsim.fitting.objective import Errors

# The correlations from one slot to the next among which that of the residuals is sought.
_CORRELATIONS = (0, 0.2, 0.4, 0.6, 0.75, 0.85, 0.92, 0.97)
_DRAWS = 200
# Residuals that only a smaller sample could leave have some other cause.
_FEWEST_PEOPLE = 5


class TableErrors:
    """Two accounts of the residuals, each as draws of the errors that it implies.

    A fit absorbs the errors that look like its paths' effects (`basis`). So an account is sized by
    taking the same part out of its own draws, and comparing what is left of the two.

    Parameters
    ----------
    is_cell
        (groups, slots, columns): true at the cells, which are in this order.
    """

    def __init__(self, is_cell: NDArray[np.bool_], residuals: Floats, basis: Floats) -> None:
        self._is_cell = is_cell
        self._residuals = residuals[None]
        self._basis = basis
        self._freedom = basis.shape[0] - basis.shape[1]
        self._square, self._lagged = self._moments(self._residuals)

    def in_runs(self, random: np.random.Generator) -> Errors:
        """If each column's errors are a first-order autoregression round the clock."""
        slots, sizes = self._is_cell.shape[1], self._local_sizes()
        white = np.fft.rfft(random.standard_normal((_DRAWS, *self._is_cell.shape)), axis=2)
        white /= np.abs(white)  # With only its phases left to chance, few draws are needed.

        def drawn(correlation: float) -> Floats:
            gain = 1 / np.abs(1 - correlation * np.exp(2j * np.pi * np.fft.rfftfreq(slots)))
            series: Floats = np.fft.irfft(white * gain[:, None], slots, axis=2)
            return sizes * series[:, self._is_cell]

        squares, lagged = np.transpose([self._moments(drawn(each)) for each in _CORRELATIONS])
        rising = np.maximum.accumulate(lagged / squares)
        correlation = float(np.interp(self._lagged / self._square, rising, _CORRELATIONS))
        draws = drawn(correlation)
        freedom = self._freedom * (1 - correlation) / (1 + correlation)  # The effective sample.
        return Errors(draws * np.sqrt(self._square / self._moments(draws)[0]), max(freedom, 1))

    def of_a_sample(self, deviations: Floats, people: int) -> Errors:
        """If they are sampling errors, like the `deviations` of worlds of so many `people`.

        Much of such an error mimics a path, and leaves no residual.
        """
        worlds = len(deviations)
        draws = deviations * np.sqrt(worlds / (worlds - 1))
        ratio = self._square / self._moments(draws)[0]
        if people < _FEWEST_PEOPLE * ratio or not self._looks_like(draws):
            ratio = 0
        # That much of the residuals is these worlds' own noise.
        return Errors(draws * np.sqrt(max(ratio - 1 / worlds, 0)), min(worlds - 1, self._freedom))

    def _looks_like(self, draws: Floats) -> bool:
        """False if the draws plainly run on over slots or gather in cells, unlike the residuals."""
        square, lagged = self._moments(draws)
        if lagged / square > 0.4 and self._lagged / self._square < lagged / square / 3:
            return False
        theirs, ours = (
            np.mean(self._left(each)[:, self._is_cell] ** 2, axis=0)
            for each in (draws, self._residuals)
        )
        quiet, *_, loud = np.array_split(np.argsort(theirs), min(3, len(theirs)))
        gathers = theirs[loud].mean() > 8 * theirs[quiet].mean()
        return not gathers or bool(ours[loud].mean() > 2.5 * ours[quiet].mean())

    def _left(self, draws: Floats) -> Floats:
        """What a fit leaves of (draws, cells), as (draws, groups, slots, columns)."""
        left = np.zeros((len(draws), *self._is_cell.shape))
        left[:, self._is_cell] = draws - draws @ self._basis @ self._basis.T
        return left

    def _moments(self, draws: Floats) -> tuple[float, float]:
        """The mean square of what a fit leaves, and its mean product with the next slot's."""
        left = self._left(draws)
        return float(np.mean(left**2)) + 1e-30, float(np.mean(left * np.roll(left, 1, axis=2)))

    def _local_sizes(self) -> Floats:
        """Each cell's size of error: between its column's, and that of the three hours around."""
        from scipy.ndimage import uniform_filter1d

        squares, slots = self._left(self._residuals)[0] ** 2, self._is_cell.shape[1]
        variances = [
            uniform_filter1d(squares, window, axis=1, mode="wrap")[self._is_cell]
            / uniform_filter1d(1.0 * self._is_cell, window, axis=1, mode="wrap")[self._is_cell]
            for window in (slots, slots // 8 | 1)
        ]
        sizes: Floats = np.sqrt(np.abs(np.mean(variances, axis=0)))
        return sizes
