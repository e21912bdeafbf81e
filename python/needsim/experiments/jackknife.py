"""The 95% interval of a paired difference of weighted means, over clusters and over draws."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from needsim.base.weighted import ratio
from needsim.experiments.breakdown import Codes
from needsim.experiments.points import Floats

_TAIL = 0.025


class Sample(NamedTuple):
    """One side of a difference, as (draws, clusters), with the clusters in the order of the groups.

    Attributes
    ----------
    means
        Each cluster's, and anything finite where it has no share.
    shares
        Each cluster's weight. Those of a group add to 1, or else to 0.
    """

    means: Floats
    shares: Floats


class Variance(NamedTuple):
    """An estimated variance and its degrees of freedom, for each group."""

    size: Floats
    freedom: Floats


def over_clusters(before: Sample, after: Sample, groups: Codes) -> Variance:
    """The delete-one-cluster jackknife of the difference's mean over draws.

    `groups` has each cluster's. It is NaN for a group with fewer than two that have a share.
    """
    firsts = np.flatnonzero(np.diff(groups, prepend=-1))

    def total(each: Floats) -> Floats:
        return np.add.reduceat(each, firsts, axis=-1)

    def shifts(sample: Sample) -> Floats:
        """How far the mean moves without each cluster."""
        means, shares = sample
        moved = shares * (total(shares * means)[:, groups] - means) / (1 - shares)
        is_enough = total(np.sign(shares)) >= 2
        return np.asarray(np.where(is_enough[:, groups], moved, np.nan).mean(axis=0))

    with np.errstate(divide="ignore", invalid="ignore"):
        squares = (shifts(after) - shifts(before)) ** 2
        shares = (before.shares.mean(axis=0) + after.shares.mean(axis=0)) / 2
        count, spread = total(np.sign(shares)), total(squares)

        # Satterthwaite's degrees of freedom, were the clusters' means independent, normal and alike
        # in variance. Their residuals then have the covariances I - pull[i] - pull[j].
        terms = (shares / (1 - shares)) ** 2
        pull = shares - total(shares**2)[groups] / 2
        of_weights = total(terms * (1 - 2 * pull)) ** 2 / (
            total(terms**2 * (1 - 4 * pull))
            + 2 * total(terms) * total(terms * pull**2)
            + 2 * total(terms * pull) ** 2
        )
        # And from the squares as they are, which gives fewer where a few clusters make up the sum.
        unevenness = total((squares / spread[groups]) ** 2) - 1 / count
        of_squares = np.where(unevenness > 0, 2 / unevenness, count)
        freedom = np.fmax(np.fmin(of_weights, of_squares), 1)
        return Variance(spread * (count - 1) / count, freedom)


def interval(differences: Floats, of_people: Variance) -> tuple[Floats, Floats]:
    """The ends for each group, from the difference at each draw: (draws, groups)."""
    from scipy.special import stdtrit

    size, freedom = of_people
    if (draws := len(differences)) > 1:
        between = (1 + 1 / draws) * differences.var(axis=0, ddof=1)
        size = size + between
        share = ratio(between, size, 0)
        freedom = 1 / ((1 - share) ** 2 / freedom + share**2 / (draws - 1))
    middle, half = differences.mean(axis=0), stdtrit(freedom, 1 - _TAIL) * np.sqrt(size)
    # Draws may have one long tail, as where the change matters only beyond a threshold.
    lowest, highest = np.quantile(differences, [_TAIL, 1 - _TAIL], axis=0)
    return np.minimum(middle - half, lowest), np.maximum(middle + half, highest)
