"""An experiment's metrics by group, and their series, in place of one number for each world."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from needsim.experiments.points import Floats
from needsim.model import Model
from needsim.simulation import Result
from needsim.simulation.reduce import over_agents
from needsim.simulation.series import HOUSEHOLD_WEIGHT, WEIGHT

Codes = NDArray[np.int64]


@dataclass(frozen=True, eq=False, kw_only=True)
class Breakdown:
    """Cuts each metric of a world into `parts`: its value for each group, and then any series.

    A series takes a layer of (bins, groups) for its values, and one for each of `weights`.

    Attributes
    ----------
    codes
        Each agent's group, or None without `by`.
    groups
        How many there are.
    weights
        The names in `Result.series` of the hours that weigh the series.
    """

    by: str | None = None
    codes: Codes | None = None
    groups: int = 1
    bin_minutes: float | None = None
    bins: int = 0
    weights: tuple[str, ...] = ()

    @property
    def parts(self) -> int:
        """How many numbers a world gives for each metric."""
        return self.groups * (1 + self.bins * (1 + len(self.weights)))

    def of(self, result: Result) -> Floats:
        """What a run measured: (worlds, `parts` * metrics)."""
        parts = np.concatenate([*self._parts(result)], axis=1)
        return parts.reshape(len(parts), -1)

    def split(self, table: Floats) -> tuple[Floats, Floats]:
        """From (..., worlds, width), the metrics (..., worlds, groups, metrics) and the rest."""
        parts = table.reshape(*table.shape[:-1], self.parts, -1)
        return parts[..., : self.groups, :], parts[..., self.groups :, :]

    def _parts(self, result: Result) -> Iterator[Floats]:
        """Each of shape (worlds, some parts, metrics)."""
        data = result._data
        yield over_agents(data, result._setup, self.codes).swapaxes(0, 1)
        if (binned := data.binned) is None:
            return
        worlds, _, metrics = data.summary.shape
        layers = np.full((1 + len(self.weights), self.bins, worlds, self.groups, metrics), np.nan)
        for at, metric in enumerate(data.metrics):
            if (name := series_of(metric, result.model)) is None:
                continue
            # The core leaves out `alive` where everybody always is.
            layers[0, ..., at] = 1 if name == "alive" and name not in binned.names else binned[name]
            layers[1, ..., at] = binned[WEIGHT]
            if name in binned.of_households and HOUSEHOLD_WEIGHT in self.weights:
                layers[2, ..., at] = binned[HOUSEHOLD_WEIGHT]
        yield np.moveaxis(layers, 2, 0).reshape(worlds, -1, metrics)


def series_of(metric: str, model: Model) -> str | None:
    """The name in `Result.series` of what a metric measures. A stock or an event has none."""
    subject, _, statistic = metric.rpartition(".")
    if statistic.endswith("_per_day"):
        return None if statistic == "times_per_day" else f"{subject}.share"
    return None if any(stock.name == subject for stock in model.stocks) else subject
