"""How per-agent metrics become one number a world, and then one number in all."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]


def statistic(metric: str) -> str:
    """The last part of a metric's name, such as "mean" or "first"."""
    return metric.rpartition(".")[2]


def over_agents(summary: _Floats, names: Sequence[str]) -> _Floats:
    """Reduces (worlds, agents, metrics) to (worlds, metrics).

    `.min` and `.first` reduce by minimum, `.max` and `.ever` by maximum, and the rest by mean. A
    world without agents gives NaN.
    """
    worlds, agents, _ = summary.shape
    reduced = np.full((worlds, len(names)), np.nan)
    for index, name in enumerate(names if agents else ()):
        # NumPy's order of summation follows the memory layout, and the result must not.
        numbers = np.ascontiguousarray(summary[:, :, index])
        match statistic(name):
            case "min" | "first":
                reduced[:, index] = numbers.min(axis=1)
            case "max" | "ever":
                reduced[:, index] = numbers.max(axis=1)
            case _:
                reduced[:, index] = numbers.mean(axis=1)
    return reduced


def over_worlds(by_world: _Floats, names: Sequence[str]) -> _Floats:
    """Reduces (..., worlds, metrics) to (..., metrics), by mean.

    `.first` is the mean of the worlds where it held, and infinity if it held in none.
    """
    reduced = np.empty((*by_world.shape[:-2], len(names)))
    for index, name in enumerate(names):
        numbers = np.ascontiguousarray(by_world[..., index])
        if statistic(name) == "first":
            held = ~np.isinf(numbers)
            total, count = np.where(held, numbers, 0).sum(axis=-1), held.sum(axis=-1)
            reduced[..., index] = np.where(count > 0, total / np.maximum(count, 1), np.inf)
        else:
            reduced[..., index] = numbers.mean(axis=-1)
    return reduced


def reduce_metrics(summary: _Floats, names: Sequence[str]) -> dict[str, float]:
    """One number for each metric of a (worlds, agents, metrics) array: over agents, then worlds."""
    reduced = over_worlds(over_agents(summary, names), names)
    return dict(zip(names, reduced.tolist(), strict=True))
