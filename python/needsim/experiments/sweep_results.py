"""The axes that `by` and `bin_minutes` add to a sweep, and the labelled result."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from needsim.arguments.durations import Duration, duration
from needsim.base.spelling import free_name
from needsim.base.wording import listed
from needsim.experiments.breakdown import Breakdown, series_of
from needsim.experiments.experiment import Experiment
from needsim.experiments.points import Column, Floats, Points, blaming
from needsim.model import Model, Need
from needsim.simulation import Simulation
from needsim.simulation.people_table import grouping
from needsim.simulation.reduce import never_where_empty, warn_of_empty_worlds
from needsim.simulation.series import HOUSEHOLD_WEIGHT, WEIGHT, Binned

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

_CLOCK_PATHS = ("step_minutes", "start_hour")


@dataclass(frozen=True, eq=False)
class Layout:
    """What a sweep measures in each world.

    Attributes
    ----------
    groups
        Their labels, or None without `by`.
    bins
        Those of a run of nobody, or None without `bin_minutes`.
    """

    breakdown: Breakdown
    groups: pd.Index[Any] | None
    bins: Binned | None

    @classmethod
    def of(
        cls,
        experiment: Experiment,
        by: str | None,
        bin_minutes: Duration | None = None,
        grid: Mapping[str, Column] | None = None,
    ) -> Layout:
        """Checks `by`, and `bin_minutes` against every clock in `grid`."""
        setup = experiment.setup()
        codes, groups = (None, None) if by is None else grouping(setup, by)
        breakdown = Breakdown(by=by, codes=codes, groups=1 if groups is None else len(groups))
        if bin_minutes is None:
            return cls(breakdown, groups, None)
        if not any(series_of(name, experiment.model) for name in experiment.metrics):
            raise ValueError(
                f"bin_minutes: there is no series for {listed(experiment.metrics, 'or')}, as "
                "stocks and events have none; add a measure that reads one, and ask for its mean"
            )
        bins = _common_bins(experiment, duration(bin_minutes, "bin_minutes"), grid or {})
        may_share = setup.household_ids is not None and bool(experiment.measures)
        weights = (WEIGHT, HOUSEHOLD_WEIGHT) if may_share else (WEIGHT,)
        breakdown = dataclasses.replace(
            breakdown, bin_minutes=bins.minutes, bins=len(bins.times), weights=weights
        )
        return cls(breakdown, groups, bins)

    @property
    def call(self) -> dict[str, object]:
        """What identifies it in a checkpoint."""
        return {"by": self.breakdown.codes, "bin_minutes": self.breakdown.bin_minutes}

    def given_to(self, experiment: Experiment) -> Experiment:
        """The experiment that measures it."""
        is_plain = self.groups is None and self.bins is None
        return dataclasses.replace(experiment, breakdown=None if is_plain else self.breakdown)

    def dataset(
        self, experiment: Experiment, axes: Mapping[str, Column], table: Floats
    ) -> xr.Dataset:
        """The result of `sweep`, from the (points, worlds, width) that were measured."""
        import xarray as xr

        from needsim.simulation.datasets import plain_labels

        shape = [len(axis.codes) for axis in axes.values()]
        metrics, series = self.breakdown.split(table.reshape(*shape, *table.shape[1:]))
        warn_of_empty_worlds(metrics.max(axis=-2), experiment.metrics)
        named = [
            series_of(name, experiment.model) if self.bins else None for name in experiment.metrics
        ]
        time, day, hour, group = (
            free_name(name, {*axes, *named}) for name in ("time", "day", "hour", "group")
        )
        coordinates: dict[str, Any] = {
            path: _storable(axis.labels()) for path, axis in axes.items()
        }
        coordinates["world"] = np.arange(experiment.worlds)
        last, groups = ((), 0) if self.groups is None else ((group,), slice(None))
        if self.groups is not None:
            by = {"long_name": str(self.breakdown.by)}
            coordinates[group] = (group, plain_labels(self.groups), by)
        variables: dict[str, Any] = {
            name: ((*axes, "world", *last), never_where_empty(metrics[..., groups, at], name))
            for at, name in enumerate(experiment.metrics)
        }
        attributes = experiment.attributes()
        if (bins := self.bins) is None:
            return xr.Dataset(variables, coordinates, attributes)

        coordinates[time] = (time, bins.times, {"long_name": "game hours since the start"})
        coordinates |= {day: (time, bins.days), hour: (time, bins.hours)}
        # (layers, metrics, the paths..., bins, worlds, groups)
        layers = series.reshape(*shape, experiment.worlds, -1, len(bins.times), *metrics.shape[-2:])
        layers = np.moveaxis(layers, (-4, -1), (0, 1)).swapaxes(-3, -2)[..., groups]
        dimensions = (*axes, time, "world", *last)
        for name, at in {name: at for at, name in enumerate(named) if name}.items():
            values, *hours = layers[:, at].copy()
            weights = {
                weight: (dimensions, each)
                for weight, each in zip(self.breakdown.weights, hours, strict=True)
                if not np.isnan(each).all()
            }
            weighed = {} if name == "alive" else {"weight": [*weights][-1]}
            variables |= {free_name(name, axes): (dimensions, values, weighed), **weights}
        return xr.Dataset(variables, coordinates, {**attributes, "bin_minutes": bins.minutes})

    def frame(
        self, experiment: Experiment, index: pd.Index[Any] | None, table: Floats
    ) -> pd.DataFrame:
        """The result of `sweep_points`, whose points have that index."""
        import pandas as pd

        metrics, _ = self.breakdown.split(table)
        warn_of_empty_worlds(metrics.max(axis=-2), experiment.metrics)
        means = experiment.over_worlds(metrics.swapaxes(1, 2)).reshape(-1, metrics.shape[-1])
        if self.groups is not None:
            index = with_groups(pd.RangeIndex(len(table)) if index is None else index, self.groups)
        frame = pd.DataFrame(means, index=index, columns=list(experiment.metrics), copy=False)
        frame.attrs.update(experiment.attributes())
        return frame


def with_groups(index: pd.Index[Any], groups: pd.Index[Any]) -> pd.MultiIndex:
    """A row for each of `index` and each group. An index without a name becomes "point"."""
    import pandas as pd

    rows = index.repeat(len(groups))
    levels = [rows.get_level_values(level) for level in range(rows.nlevels)]
    names = ["point"] if index.names == [None] else list(index.names)
    levels.append(groups.to_flat_index()[np.tile(np.arange(len(groups)), len(index))])
    return pd.MultiIndex.from_arrays(levels, names=[*names, free_name("group", names)])


def _common_bins(experiment: Experiment, minutes: float, grid: Mapping[str, Column]) -> Binned:
    clocks = Points.grid({path: axis for path, axis in grid.items() if path in _CLOCK_PATHS})
    found = []
    for point in (clocks[at] for at in range(clocks.count)):
        with blaming(point):
            model = experiment.model._at_point(point) if point else experiment.model
        found.append(_bins(experiment, model, minutes))
    first = found[0]
    for bins in found[1:]:
        if bins.times.shape != first.times.shape or not np.allclose(bins.times, first.times):
            raise ValueError(
                f"bin_minutes: the points differ in {listed(clocks.columns)}, so their series have "
                "different bins; sweep each of those values by itself"
            )
    return first


def _bins(experiment: Experiment, model: Model, minutes: float) -> Binned:
    clock = Model(
        needs=[Need("need")], step_minutes=model.step_minutes, start_hour=model.start_hour
    )
    simulation = Simulation(clock, agents=0)
    simulation.advance(24 * experiment.warmup_days)
    result = simulation.run(days=experiment.days, record=0, bin_minutes=minutes, progress=False)
    return result._data.require_binned()


def _storable(labels: NDArray[Any]) -> NDArray[Any]:
    """netCDF 3 has no integers of more than 32 bits."""
    is_wide = labels.dtype.kind in "iu" and np.abs(labels).max() >= 2**31
    return labels.astype(float) if is_wide else labels
