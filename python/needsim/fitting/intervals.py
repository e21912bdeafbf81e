"""How far each fitted number may be from the true one, with the model taken as linear nearby.

A path is measured by its own effect: the part of its slopes that no mix of the other paths' slopes
can give. Noise moves the fitted number as far as it looks like that effect.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from needsim.experiments.points import Floats
from needsim.experiments.space import Space

if TYPE_CHECKING:
    import pandas as pd

# An effect is real if its square is at least so many times what chance alone would give.
_ABOVE_NOISE = 2
# An own effect whose square is below this share of the whole is within a wide difference's error.
_LEAST_OWN_SHARE = 1e-3
# As shares of the bounds.
_WIDEST_IDENTIFIED, _NEAR_BOUND = 0.5, 0.01
# The correlations from one slot to the next among which that of the residuals is sought.
_CORRELATIONS = (0, 0.2, 0.4, 0.6, 0.75, 0.85, 0.92, 0.97)
_DRAWS = 200
# Residuals that only a smaller sample could leave have some other cause.
_FEWEST_PEOPLE = 5


@dataclass(frozen=True, eq=False)
class Evidence:
    """What is known at the fitted point, from worlds that the search never saw.

    Attributes:
        people: The agents in one world.
        is_observed: (groups, slots, columns): true at the cells, which are in this order.
        residuals: (cells,), pooled over the worlds.
        deviations: (worlds, cells): each world's residuals less the pooled ones.
        slopes: (paths, cells), for the whole width of the bounds, pooled over other worlds.
        slope_deviations: (those worlds, paths, cells).
        stairs: (paths,): the share of its bounds within which a path may change nothing at all.
    """

    people: int
    is_observed: NDArray[np.bool_]
    residuals: Floats
    deviations: Floats
    slopes: Floats
    slope_deviations: Floats
    stairs: Floats


def intervals(
    space: Space, numbers: Floats, evidence: Evidence, random: np.random.Generator
) -> pd.DataFrame:
    """The table of `Fit.intervals`."""
    import pandas as pd

    readers, notes = _readers(evidence, space.paths)
    is_read = np.array([not note for note in notes])
    reach = np.full(len(numbers), np.inf)
    if is_read.any():
        reach[is_read] = _reach(evidence, readers[is_read], random) + 2 * evidence.stairs[is_read]
    unit = space.to_unit(numbers)
    first, last = space.to_unit(np.array(list(space.bounds().values())).T)
    at_bound = np.minimum(unit - first, last - unit) <= np.minimum(_NEAR_BOUND, reach + 1e-9)
    for at in np.flatnonzero(is_read):
        if at_bound[at]:
            notes[at] = "lies on a bound"
        elif 2 * reach[at] > _WIDEST_IDENTIFIED:
            notes[at] = "is too uncertain"
    low, high = (space.from_unit(np.clip(unit + side * reach, 0, 1)) for side in (-1, 1))
    columns = {
        "value": numbers,
        "low": np.minimum(low, numbers),
        "high": np.maximum(high, numbers),
        "identified": [not note for note in notes],
        "at_bound": at_bound,
        "note": notes,
    }
    return pd.DataFrame(columns, index=pd.Index(space.paths, name="path"))


def _readers(evidence: Evidence, paths: list[str]) -> tuple[Floats, list[str]]:
    """For each path, the weights that read its error off the residuals, or else why none can."""
    slopes, worlds = evidence.slopes, len(evidence.slope_deviations)
    # Independent draws of the noise in the pooled slopes: (worlds - 1, paths, cells).
    first, rest = evidence.slope_deviations[0], evidence.slope_deviations[1:]
    noise = (rest - first / (np.sqrt(worlds) + 1)) / np.sqrt(worlds)
    shapes = _shapes(evidence.deviations)
    sizes = np.linalg.norm(slopes, axis=1)
    acts = np.array([_is_real(slopes[at], noise[:, at], shapes) for at in range(len(paths))])
    readers, notes = np.zeros_like(slopes), ["" if each else "has no clear effect" for each in acts]
    for at in np.flatnonzero(acts):
        others = np.flatnonzero(acts & (np.arange(len(paths)) != at))
        scaled = slopes[others] / sizes[others, None]
        stand_ins = np.linalg.lstsq(scaled.T, slopes[at], rcond=1e-8)[0]
        mix = np.eye(len(paths))[at]
        mix[others] = -stand_ins / sizes[others]
        own, by_chance = mix @ slopes, mix @ noise
        if _is_real(own, by_chance, shapes) and own @ own > _LEAST_OWN_SHARE * sizes[at] ** 2:
            # Noise in the slopes makes an effect look larger, and so an interval too narrow.
            readers[at] = own / (own @ own - np.sum(by_chance**2) / len(by_chance))
        else:
            notes[at] = f"trades off against {paths[others[np.abs(stand_ins).argmax()]]}"
    return readers, notes


def _is_real(effect: Floats, noise: Floats, shapes: float) -> bool:
    """Whether an effect, (cells,), stands above its noise, (draws, cells)."""
    from scipy.stats import f

    # Noise that has only a few shapes, as a trait's has, is more often large by chance.
    freedom = min(shapes, _shapes(noise))
    least = max(_ABOVE_NOISE, f.ppf(0.99, freedom, freedom * len(noise)))
    return bool(effect @ effect > least * np.sum(noise**2) / len(noise) + 1e-20)


def _shapes(noise: Floats) -> float:
    """About how many independent shapes there are in (three draws or more, cells)."""
    noise = noise[:_DRAWS]
    products = noise @ noise.T
    squares, pairs = np.diagonal(products), np.triu_indices(len(noise), 1)
    shapes = np.outer(squares, squares)[pairs].sum() / (np.sum(products[pairs] ** 2) + 1e-300)
    return float(np.clip(shapes, 1, noise.shape[1]))


def _reach(evidence: Evidence, readers: Floats, random: np.random.Generator) -> Floats:
    """Half the width of each reader's 95% interval, as a share of the bounds."""
    from scipy.linalg import orth
    from scipy.stats import t

    lengths = np.linalg.norm(evidence.slopes, axis=1, keepdims=True)
    noise = _Noise(evidence, orth((evidence.slopes / np.maximum(lengths, 1e-300)).T, 1e-6))
    if noise.freedom < 1:
        return np.full(len(readers), np.inf)
    # Where these worlds' best point lies from the fitted one, by the search's luck or its haste.
    shortfall = readers @ evidence.residuals
    worlds = len(evidence.deviations)
    its_noise = np.sum((evidence.deviations @ readers.T) ** 2, axis=0) / (worlds * (worlds - 1))
    reaches = [
        t.ppf(0.975, freedom) * np.sqrt(variance + shortfall**2 + its_noise)
        for variance, freedom in (noise.in_runs(readers, random), noise.of_a_sample(readers))
    ]
    reach: Floats = np.maximum(*reaches)
    return reach


class _Noise:
    """Two accounts of what is left in the residuals, each with the errors that it implies.

    A fit absorbs the noise that looks like its paths' effects (`basis`). So an account is tested by
    taking the same part out of its own draws, and comparing what is left of the two.
    """

    def __init__(self, evidence: Evidence, basis: Floats) -> None:
        self._evidence = evidence
        self._basis = basis
        self.freedom = basis.shape[0] - basis.shape[1]
        self._square, self._lagged = self._moments(evidence.residuals[None])

    def in_runs(self, readers: Floats, random: np.random.Generator) -> tuple[Floats, float]:
        """The variances and their degrees of freedom, if each column's errors run on over slots."""
        is_observed = self._evidence.is_observed
        sizes = self._local_sizes()
        white = np.fft.rfft(random.standard_normal((_DRAWS, *is_observed.shape)), axis=2)
        slots = is_observed.shape[1]
        correlations, variances = [], []
        for correlation in _CORRELATIONS:
            # An autoregression round the clock.
            gain = 1 / np.abs(1 - correlation * np.exp(2j * np.pi * np.fft.rfftfreq(slots)))
            draws = sizes * np.fft.irfft(white * gain[:, None], slots, axis=2)[:, is_observed]
            square, lagged = self._moments(draws)
            correlations.append(lagged / square)
            variances.append(np.mean((draws @ readers.T) ** 2, axis=0) * self._square / square)
        found, rising = self._lagged / self._square, np.maximum.accumulate(correlations)
        variance = [np.interp(found, rising, each) for each in np.transpose(variances)]
        squared = float(np.interp(found, rising, _CORRELATIONS)) ** 2
        return np.array(variance), max(self.freedom * (1 - squared) / (1 + squared), 1)

    def of_a_sample(self, readers: Floats) -> tuple[Floats, float]:
        """The same, if the observed day is that of the fewest people that the residuals allow.

        Such noise is what the worlds differ by. Much of it mimics a path, and leaves no residual.
        """
        deviations = self._evidence.deviations
        worlds = len(deviations)
        draws = deviations * np.sqrt(worlds / (worlds - 1))
        room = self._square / self._moments(draws)[0]
        if self._evidence.people < _FEWEST_PEOPLE * room or not self._looks_like(draws):
            room = 0
        # That much of it is these worlds' own noise.
        variance = max(room - 1 / worlds, 0) * np.mean((draws @ readers.T) ** 2, axis=0)
        return variance, min(worlds - 1, self.freedom)

    def _looks_like(self, draws: Floats) -> bool:
        """False if the draws plainly run on over slots or gather in cells, unlike the residuals."""
        square, lagged = self._moments(draws)
        if lagged / square > 0.4 and self._lagged / self._square < lagged / square / 3:
            return False
        theirs, ours = (
            np.mean(self._left(each)[:, self._evidence.is_observed] ** 2, axis=0)
            for each in (draws, self._evidence.residuals[None])
        )
        quiet, *_, loud = np.array_split(np.argsort(theirs), min(3, len(theirs)))
        gathers = theirs[loud].mean() > 8 * theirs[quiet].mean()
        return not gathers or bool(ours[loud].mean() > 2.5 * ours[quiet].mean())

    def _left(self, draws: Floats) -> Floats:
        """What a fit leaves of (draws, cells), as (draws, groups, slots, columns)."""
        is_observed = self._evidence.is_observed
        left = np.zeros((len(draws), *is_observed.shape))
        left[:, is_observed] = draws - draws @ self._basis @ self._basis.T
        return left

    def _moments(self, draws: Floats) -> tuple[float, float]:
        """The mean square of what a fit leaves, and its mean product with the next slot's."""
        left = self._left(draws)
        return float(np.mean(left**2)) + 1e-30, float(np.mean(left * np.roll(left, 1, axis=2)))

    def _local_sizes(self) -> Floats:
        """Each cell's size of error: between its column's, and that of the three hours around."""
        from scipy.ndimage import uniform_filter1d

        is_observed = self._evidence.is_observed
        squares, slots = self._left(self._evidence.residuals[None])[0] ** 2, is_observed.shape[1]
        variances = [
            uniform_filter1d(squares, window, axis=1, mode="wrap")[is_observed]
            / uniform_filter1d(1.0 * is_observed, window, axis=1, mode="wrap")[is_observed]
            for window in (slots, slots // 8 | 1)
        ]
        sizes: Floats = np.sqrt(np.abs(np.mean(variances, axis=0)))
        return sizes
