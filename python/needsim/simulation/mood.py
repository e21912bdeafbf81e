"""Mood under any weights, from satisfaction that is already known."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from needsim import _core
from needsim.arguments.weights import paired


def weighted_mood(
    satisfaction: ArrayLike, weights: ArrayLike | Mapping[str, float]
) -> NDArray[np.float64]:
    """The weighted mean of each agent's satisfaction, under one weighting or many.

    Args:
        satisfaction: 0..1, of shape (agents, drives). More leading axes, or none, are kept.
        weights: 0 or more and not all zero, of shape (drives,) or (k, drives). Those in a dict, a
            Series, a DataFrame or a DataArray meet the drives that `satisfaction` names.

    Returns:
        Mood, 0..1, of shape (agents,) or (agents, k).
    """
    levels, shares = paired(satisfaction, weights)
    if levels.ndim == 0 or levels.shape[-1] == 0 or shares.ndim not in (1, 2):
        raise ValueError(
            "expected satisfaction of shape (agents, drives) and weights of shape (drives,) or "
            f"(k, drives), got {levels.shape} and {shares.shape}"
        )
    mood = _core.weighted_mood(levels.reshape(-1, levels.shape[-1]), np.atleast_2d(shares))
    return mood.reshape(levels.shape[:-1] + shares.shape[:-1])
