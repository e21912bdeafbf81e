"""How per-agent metrics become one number a world, and then one number in all.

NaN stands for an agent who was never alive, or for a world of only such agents.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from needsim.arguments.labels import warn
from needsim.base import weighted

_Floats = NDArray[np.float64]

#: What these statistics are for a condition that never held.
_NEVER = {"ever": 0.0, "first": np.inf}


def statistic(metric: str) -> str:
    """The last part of a metric's name, such as "mean" or "first"."""
    return metric.rpartition(".")[2]


def is_mean(metric: str) -> bool:
    """Whether a metric is reduced over agents by a mean, in which their weights count."""
    return statistic(metric) not in ("min", "first", "max", "ever")


def over_agents(summary: _Floats, names: Sequence[str], weights: _Floats | None = None) -> _Floats:
    """Reduces (worlds, agents, metrics) to (worlds, metrics), leaving NaN out.

    `.min` and `.first` reduce by minimum, `.max` and `.ever` by maximum, and the rest by a mean
    with the agents' `weights`. A world in which nobody counts gives NaN.
    """
    reduced = np.empty((len(summary), len(names)))
    for index, name in enumerate(names):
        # NumPy's order of summation follows the memory layout, and the result must not.
        numbers = np.ascontiguousarray(summary[:, :, index])
        if is_mean(name):
            reduced[:, index] = weighted.mean(numbers, weights)
        else:
            extreme = np.fmin if statistic(name) in ("min", "first") else np.fmax
            reduced[:, index] = extreme.reduce(numbers, axis=1, initial=np.nan)
    return reduced


def never_where_empty(by_world: _Floats, name: str) -> _Floats:
    """One metric of some worlds, in which nothing held where nobody lived."""
    never = _NEVER.get(statistic(name))
    return by_world if never is None else np.where(np.isnan(by_world), never, by_world)


def over_worlds(by_world: _Floats, names: Sequence[str]) -> _Floats:
    """Reduces (..., worlds, metrics) to (..., metrics), by the mean of those that have a number.

    `.ever` is the share of all worlds. `.first` is the mean of the worlds where it held, and
    infinity if it held in none.
    """
    reduced = np.empty((*by_world.shape[:-2], len(names)))
    for index, name in enumerate(names):
        numbers = never_where_empty(np.ascontiguousarray(by_world[..., index]), name)
        if statistic(name) == "first":
            mean = weighted.mean(np.where(np.isinf(numbers), np.nan, numbers))
            reduced[..., index] = np.where(np.isnan(mean), np.inf, mean)
        else:
            reduced[..., index] = weighted.mean(numbers)
    return reduced


def reduce_metrics(
    summary: _Floats, names: Sequence[str], weights: _Floats | None = None
) -> dict[str, float]:
    """One number for each metric of a (worlds, agents, metrics) array: over agents, then worlds."""
    reduced = over_worlds(over_agents(summary, names, weights), names)
    return dict(zip(names, reduced.tolist(), strict=True))


def warn_of_empty_worlds(by_world: _Floats, names: Sequence[str]) -> None:
    """Warns if some of a table of (..., worlds, metrics) has nobody to speak of."""
    empty = np.isnan(by_world[..., : len(names)]).reshape(-1, max(len(names), 1))
    if empty.any():
        warn(
            f"{names[int(empty.any(axis=0).argmax())]}: in {empty.any(axis=1).sum():,} of the "
            f"{len(empty):,} worlds that were run, nobody who counts was alive in the measured "
            "days. Means over worlds leave those out, and no condition holds in them; ask for "
            "alive.max to see where, or shorten warmup_days"
        )
