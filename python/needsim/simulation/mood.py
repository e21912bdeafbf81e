"""Mood under any weights, from satisfaction that is already known."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from needsim import _core
from needsim.arguments.weights import paired


def weighted_mood(
    satisfaction: ArrayLike, weights: ArrayLike | Mapping[str, float]
) -> NDArray[np.float64]:
    """The weighted mean of each agent's satisfaction, under one weighting or many.

    Parameters
    ----------
    satisfaction : array_like
        0..1, of shape (agents, drives). More leading axes, or none, are kept.
    weights : array_like or dict
        0 or more and not all zero, of shape (drives,) or (k, drives). Those in a dict, a Series, a
        DataFrame or a DataArray meet the drives that `satisfaction` names.

    Returns
    -------
    numpy.ndarray
        Mood, 0..1, of shape (agents,) or (agents, k).

    Raises
    ------
    ValueError
        For shapes or labels that do not match, and for weights that are negative or all zero.

    Examples
    --------
    >>> import needsim as ns
    >>> satisfaction = [[1.0, 0.5], [0.2, 0.6]]  # Two agents, with two drives each.
    >>> ns.weighted_mood(satisfaction, [3, 1]).round(3)
    array([0.875, 0.3  ])
    """
    levels, shares = paired(satisfaction, weights)
    if levels.ndim == 0 or levels.shape[-1] == 0 or shares.ndim not in (1, 2):
        raise ValueError(
            "expected satisfaction of shape (agents, drives) and weights of shape (drives,) or "
            f"(k, drives), got {levels.shape} and {shares.shape}"
        )
    mood = _core.weighted_mood(levels.reshape(-1, levels.shape[-1]), np.atleast_2d(shares))
    return mood.reshape(levels.shape[:-1] + shares.shape[:-1])
