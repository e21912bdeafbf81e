"""`fit_mood`: the weights at which a model's mood follows people's own ratings."""

# A method that is only a docstring gets its body from needsim/lending.py.
# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from needsim.base.docstrings import NO_ARGUMENTS
from needsim.base.spelling import shown
from needsim.base.weighted import ratio
from needsim.diaries import Diaries
from needsim.errors import ModelError
from needsim.experiments.points import finite, is_pair
from needsim.model import Model
from needsim.moods import moments
from needsim.moods.following import means_at

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_Floats = NDArray[np.float64]
_RESAMPLES, _FOLDS = 1000, 10
#: How far mood may be from linear in the weights, as a part of its own spread.
_MOST_BEND = 0.05
#: Fewer would make resampling them say little. More are gathered at random into so many parties.
_FEWEST_PEOPLE, _MOST_PARTIES = 20, 1000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MoodFit:
    """What `fit_mood` found. You do not make one yourself.

    Attributes
    ----------
    model : Model
        The model with those weights. It keeps its own if no drive follows the ratings.
    weights : pandas.DataFrame
        By drive: the `value`, and the `low` and `high` of a 95% interval.
    slope : float
        How far the rating moves, as a part of its scale, as mood goes from 0 to 1.
    r2 : float
        The share of the ratings' variance within persons that mood explains, for people who were
        left out of the fit. It may be below 0.
    """

    __signature__ = NO_ARGUMENTS

    model: Model
    weights: pd.DataFrame
    slope: float
    r2: float
    #: The rating's name, the people, and each mood and rating less its person's mean.
    _rating: str
    _people: int
    _moods: _Floats
    _ratings: _Floats

    def plot(self) -> Figure:
        """Draws the weights, and the ratings against mood.

        Returns
        -------
        matplotlib.figure.Figure
        """

    def __repr__(self) -> str:
        head = (
            f"MoodFit: r2 {self.r2:.3f} within persons, slope {self.slope:.3g}, from "
            f"{len(self._ratings):,} ratings of {self._rating} by {self._people:,} people"
        )
        rows = self.weights.itertuples()
        return "\n".join([head, *(f"  {n} = {v:.3f} ({a:.3f} to {b:.3f})" for n, v, a, b in rows)])


def fit_mood(
    model: Model,
    diaries: Diaries,
    ratings: pd.DataFrame,
    rating: Hashable = "happy",
    scale: tuple[float, float] = (0, 6),
    *,
    seed: int = 0,
) -> MoodFit:
    """The weights, each 0 or more and adding to 1, at which mood best follows some ratings.

    Each person has a baseline of their own, so only the differences among their ratings count.

    Parameters
    ----------
    model : Model
        Its needs are found for each rating as `follow` does. Its `mood` must be `weighted`, alone
        or plus other terms.
    diaries : Diaries
        Those people's days.
    ratings : pandas.DataFrame
        A table like the `at` of `follow`. Rows without a rating or a diary are left out.
    rating : str, default "happy"
        Its column of ratings.
    scale : tuple of float, default (0, 6)
        The worst rating and the best: (6, 0) for tiredness that is rated from 0 to 6.
    seed : int, default 0
        Fixes the agents' draws, and the resampling.

    Returns
    -------
    MoodFit
        The `weights` with their intervals, the `model` that has them, and `r2`. If `r2` is near 0
        or below, the weights mean nothing.

    Raises
    ------
    ModelError
        If fewer than 20 people have two ratings, or if mood is not linear in the weights.

    Examples
    --------
    These ratings are made from known weights, which the fit finds again.

    >>> import needsim as ns, pandas as pd
    >>> model = ns.example("household").replace({"step_minutes": 15})
    >>> diaries = ns.Simulation(model, worlds=50).run(days=1, diaries=True).diaries
    >>> truth = {"hunger.weight": 4, "energy.weight": 3, "social.weight": 2, "fun.weight": 1}
    >>> ratings = pd.DataFrame({"person": sorted([*range(50)] * 4), "time": [7, 12, 17, 22] * 50})
    >>> ratings["happy"] = 6 * ns.follow(model.replace(truth), diaries, ratings)["mood"]
    >>> ns.fit_mood(model, diaries, ratings).weights["value"].round(2).to_dict()
    {'hunger': 0.4, 'energy': 0.3, 'social': 0.2, 'fun': 0.1}
    """
    import pandas as pd

    found = moments.find(ratings, diaries)
    felt = _parts_of_scale(found, rating, scale)
    people = np.where((found.diaries < 0) | np.isnan(felt), -1, diaries._people[found.diaries])
    people = np.where(np.bincount(people + 1)[people + 1] > 1, people, -1)
    kept = people >= 0
    distinct, people = np.unique(people[kept], return_inverse=True)
    if len(distinct) < _FEWEST_PEOPLE:
        raise ModelError(
            f"ratings: {len(distinct)} of these diaries' people gave two or more ratings of "
            f"{shown(rating)}, and it takes {_FEWEST_PEOPLE} to learn weights from"
        )

    paths = [f"{name}.weight" for name in model.drive_names]
    found = found._replace(diaries=np.where(kept, found.diaries, -1))
    moods = _moods_by_drive(model, paths, diaries, found, seed)
    table = np.column_stack([moods, felt])[kept]
    table -= _sums(table, people)[people] / np.bincount(people)[people, None]
    is_still = np.abs(table).max(axis=0) < 1e-9
    table[:, is_still] = 0
    if is_still[-1]:
        raise ModelError(
            f"ratings: nobody's {shown(rating)} ever changes, so nothing can follow it"
        )

    random = np.random.default_rng(seed)
    parties = (random.permutation(len(distinct)) % _MOST_PARTIES)[people]
    products = np.stack([_sums(table * column[:, None], parties) for column in table.T], axis=1)
    slopes = _slopes(products.sum(axis=0))
    slope = float(slopes.sum())
    values = slopes / slope if slope else np.full(len(paths), np.nan)
    if slope:
        model = model.replace(dict(zip(paths, values.tolist(), strict=True)))
        _require_alike(means_at(model, diaries, found, seed)[:, -1], moods @ values)
    low, high = _intervals(products, random)
    low[is_still[:-1]], high[is_still[:-1]] = 0, 1
    weights = {"value": values, "low": np.fmin(low, values), "high": np.fmax(high, values)}
    return MoodFit(
        model=model,
        weights=pd.DataFrame(weights, pd.Index(model.drive_names, name="drive")),
        slope=slope,
        r2=_left_out_r2(products),
        _rating=str(rating),
        _people=len(distinct),
        _moods=table[:, :-1] @ np.nan_to_num(values, nan=1 / len(paths)),
        _ratings=table[:, -1],
    )


def _moods_by_drive(
    model: Model, paths: list[str], diaries: Diaries, found: moments.Moments, seed: int
) -> _Floats:
    """(rows, drives): mood if that drive had all the weight. Any weights give a mix of those."""
    even = model.replace(dict.fromkeys(paths, 1))
    read = means_at(even, diaries, found, seed)
    curves, mood = read[:, -len(paths) - 1 : -1], read[:, -1:]
    shifts: _Floats = curves - curves.mean(axis=1, keepdims=True)
    if model.mood != "weighted":  # It may not read the weights at all.
        at = int(np.nanvar(shifts, axis=0).argmax())
        some = model.replace(dict.fromkeys(paths, 1) | {paths[at]: 1 + len(paths)})
        _require_alike(means_at(some, diaries, found, seed)[:, -1] - mood[:, 0], shifts[:, at] / 2)
    return mood + shifts


def _require_alike(lived: _Floats, mixed: _Floats) -> None:
    """Refuses a model whose mood, under other weights, is not what a mix of the drives gives."""
    if np.nanstd(lived - mixed) > _MOST_BEND * np.nanstd(mixed) + 1e-9:
        raise ModelError(
            "mood: weights can be learned only for `weighted`, alone or plus other terms, where "
            "the sum seldom leaves 0..1 and no rate reads it much; learn them on a plainer model, "
            "such as model.replace({'mood': 'weighted'})"
        )


def _parts_of_scale(
    found: moments.Moments, rating: Hashable, scale: tuple[float, float]
) -> _Floats:
    worst, best = map(finite, scale) if is_pair(scale) else (np.nan, np.nan)
    if not abs(best - worst) > 0:
        raise ValueError(
            f"scale must be the worst rating and the best, such as (0, 6), got {shown(scale)}"
        )
    parts = (found.columns.numbers(rating) - worst) / (best - worst)
    found.columns.refuse_if(
        (parts < 0) | (parts > 1),
        f"{shown(rating)} lies outside the scale from {worst:g} to {best:g}; give the right "
        "`scale` or, if it stands for no answer, leave the cell empty",
    )
    return parts


def _sums(table: _Floats, groups: NDArray[np.int64]) -> _Floats:
    return np.column_stack([np.bincount(groups, column) for column in table.T])


def _slopes(products: _Floats) -> _Floats:
    """Least squares with no slope below 0, from the products of the drives and the rating."""
    from scipy.optimize import nnls

    own = products[:-1, :-1]
    # A faint ridge shares a slope evenly among drives that always move together.
    root = np.linalg.cholesky(own + (1e-9 * own.trace() + 1e-100) * np.eye(len(own)))
    slopes: _Floats = nnls(root.T, np.linalg.solve(root, products[:-1, -1]))[0]
    return slopes


def _intervals(products: _Floats, random: np.random.Generator) -> tuple[_Floats, _Floats]:
    """Over resampled parties."""
    from scipy.stats import norm, t

    count = len(products)
    times = random.multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    resampled = np.tensordot(times, products, 1)
    # Widened as for a mean, since few parties make a bootstrap too narrow.
    tail = norm.sf(np.sqrt(count / (count - 1)) * t.ppf(0.975, count - 1))
    low, high = _percentiles(resampled, tail)
    # A weight of 0 can err only upwards, which pulls the others down. So try those at 0 too.
    if 0 < (is_clear := np.append(low > 0, True)).sum() - 1 < len(low):
        lower, higher = _percentiles(resampled * np.outer(is_clear, is_clear), tail)
        low, high = np.minimum(low, lower), np.maximum(high, higher)
    return low, high


def _percentiles(resampled: _Floats, tail: float) -> tuple[_Floats, _Floats]:
    """Of the weights. Without any slope, all are possible."""
    slopes = np.array([_slopes(each) for each in resampled])
    totals = slopes.sum(axis=1, keepdims=True)
    low, high = (
        np.quantile(ratio(slopes, totals, end), at, 0) for end, at in ((0, tail), (1, 1 - tail))
    )
    return low, high


def _left_out_r2(products: _Floats) -> float:
    whole, errors = products.sum(axis=0), 0.0
    for fold in range(_FOLDS):
        unseen = products[fold::_FOLDS].sum(axis=0)
        residual = np.append(-_slopes(whole - unseen), 1)
        errors += residual @ unseen @ residual
    return float(1 - errors / whole[-1, -1])
