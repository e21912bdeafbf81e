"""The moments of diaries: in each stratum, the tempogram and four statistics of each activity."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from needsim.diaries import STATISTICS, Tally
from needsim.errors import warn
from needsim.experiments.diary_days import SLOT_MINUTES
from needsim.experiments.points import Floats, Indices
from needsim.fitting.objective import Compared, Errors
from needsim.fitting.strata import Strata
from needsim.fitting.weights import Weights, factors, read_weights

SLOTS = 24 * 60 // SLOT_MINUTES
_RESAMPLES = 200
_FEWEST_FOR_A_SPREAD = 5
#: Of the half hour that was observed most.
_LEAST_SEEN = 0.8
#: A statistic's error is divided by its scale: so many times its observed value, or the least.
#: An error of 0.01 in the tempogram then counts like one of 10% in hours, spread or bouts.
_SCALES = {
    "hours_per_day": (10, 5),
    "sd_hours": (10, 2.5),
    "share_doing": (0, 3),
    "bouts_per_day": (10, 2.5),
}


class DiaryMoments:
    """Compares simulated diaries with observed ones.

    Attributes
    ----------
    sums
        (strata, sums) of the observed diaries.
    """

    def __init__(self, strata: Strata, weights: Weights) -> None:
        self.strata, self.sums = strata, strata.observed()
        self._figures = strata.observed_figures(self.sums)
        weighed = factors(self._weights(weights) * self._are_comparable())
        self._is_cell = weighed > 0
        self._factors = (weighed / self._scales())[self._is_cell]

    def compare(self, days: Floats) -> Compared:
        """See `Moments`. `pooled` is (points, strata, sums)."""
        sums = days.reshape(*days.shape[:2], len(self.sums), -1)
        pooled, worlds = sums.sum(axis=1), sums.shape[1]
        # Where nobody lives, each figure misses by 1.
        residuals = self._cells(self.strata.simulated_figures(pooled) - self._figures, missing=1)
        deviations = np.zeros((len(sums), worlds, len(self._factors)))
        # The jackknife, as one world may be too small to have a spread of its own.
        for point in range(len(sums) if worlds > 1 else 0):
            whole = self.strata.simulated_figures(pooled[point])
            without = self.strata.simulated_figures(pooled[point] - sums[point])
            own = (worlds - 1) * self._cells(whole - without, missing=0)
            deviations[point] = own - own.mean(axis=0)
        return Compared(pooled, residuals, deviations, sums[..., 0].sum(axis=-1))

    def errors(
        self, check: Compared, basis: Floats, people: int, random: np.random.Generator
    ) -> list[Errors]:
        """See `Moments`. They are the resamples' errors, and any misfit beyond those."""
        count = self._units.max() + 1
        if count < 2:
            return []
        draws = self._cells(self.strata.observed_figures(self.resampled) - self._figures, missing=0)
        draws = (draws - draws.mean(axis=0)) * np.sqrt(count / (count - 1))
        return [
            Errors(draws + self._misfits(check, draws, basis, random), min(count, _RESAMPLES) - 1)
        ]

    def _misfits(
        self, check: Compared, sampling: Floats, basis: Floats, random: np.random.Generator
    ) -> Floats:
        """A wild bootstrap, by activity, of the part of the residuals that chance does not explain.

        That part comes from a model that is wrong, or from a search in the wrong valley.
        """
        residuals, errors, deviations = (
            cells - cells @ basis @ basis.T
            for cells in (check.residuals, sampling, check.deviations[0])
        )
        worlds = len(deviations)
        chance = np.sum(errors**2) / len(errors) + np.sum(deviations**2) / (worlds * (worlds - 1))
        unexplained = 1 - chance / max(np.sum(residuals**2), chance, 1e-300)
        activities = np.nonzero(self._is_cell)[1]
        signs = random.choice([-1.0, 1.0], (len(sampling), activities.max() + 1))
        misfits: Floats = np.sqrt(unexplained) * signs[:, activities] * residuals
        return misfits

    @cached_property
    def resampled(self) -> Floats:
        """(resamples, strata, sums), by a bootstrap that keeps each person's diaries together."""
        random, units = np.random.default_rng([self.strata.experiment.seed, 1]), self._units
        count, weights = units.max() + 1, self.strata.diaries.weights
        times = (
            np.bincount(random.integers(count, size=count), minlength=count)
            for _ in range(_RESAMPLES)
        )
        return np.array([self.strata.observed(weights * each[units]) for each in times])

    @cached_property
    def _units(self) -> Indices:
        """What each diary is resampled with: its person or, if all are one person's, itself."""
        counts = self.strata.places >= 0
        people = np.unique(self.strata.diaries._people[counts], return_inverse=True)[1]
        units = np.zeros(len(counts), np.int64)
        units[counts] = people if people.any() else np.arange(len(people))
        return units

    def _are_comparable(self) -> NDArray[np.bool_]:
        """Which observed figures are of what the model's are."""
        are, strata = ~np.isnan(self._figures), self.strata
        sizes = np.bincount(strata.places[strata.places >= 0], minlength=len(are))
        are[sizes < _FEWEST_FOR_A_SPREAD, :, SLOTS + STATISTICS.index("sd_hours")] = False
        hours = Tally(self.sums.sum(axis=0), strata.diaries.activities).hours.sum(axis=-1)
        if hours.min() < _LEAST_SEEN * hours.max():
            are[..., SLOTS:] = False
            warn(
                "many diaries leave out the same part of the day, so their statistics are not of "
                "whole days, and only the tempogram is fitted; to fit them too, fill that part in"
            )
        return are

    def _weights(self, weights: Weights) -> Floats:
        """Groups count alike, as do the five kinds of figure. Days count by their diaries."""
        activities = self.strata.diaries.activities
        given = read_weights(weights, [*activities, "tempogram", *_SCALES])
        by_activity, (tempogram, *statistics) = np.split(given, [len(activities)])
        by_figure = np.zeros(SLOTS + len(STATISTICS))
        by_figure[:SLOTS] = tempogram / SLOTS
        by_figure[[SLOTS + STATISTICS.index(name) for name in _SCALES]] = statistics
        sizes = self.sums[:, 0].reshape(self.strata.shape)
        by_stratum = sizes / np.maximum(sizes.sum(axis=1, keepdims=True), 1e-300)
        weighed: Floats = by_stratum.reshape(-1, 1, 1) * by_activity[:, None] * by_figure
        return weighed

    def _scales(self) -> Floats:
        """From each group's figures over all its days, which are less noisy than one day's."""
        groups, kinds = self.strata.shape
        figures = self.strata.observed_figures(self.sums.reshape(groups, kinds, -1).sum(axis=1))
        scales = np.ones_like(figures)
        for name, (times, least) in _SCALES.items():
            at = SLOTS + STATISTICS.index(name)
            scales[..., at] = np.fmax(times * figures[..., at], least)
        return scales.repeat(kinds, axis=0)

    def _cells(self, figures: Floats, missing: float) -> Floats:
        cells: Floats = np.nan_to_num(figures[..., self._is_cell], nan=missing) * self._factors
        return cells
