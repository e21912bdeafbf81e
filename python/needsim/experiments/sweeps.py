"""Sweeps: the metrics of a model at each of many points."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent import futures
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from needsim.arguments.arrays import value_list
from needsim.base.advice import for_reader
from needsim.base.progress import reporter
from needsim.experiments.evaluation import evaluating
from needsim.experiments.executors import DaskClient
from needsim.experiments.experiment import Experiment
from needsim.experiments.keywords import takes_keywords
from needsim.experiments.points import Column, Point, Points, by_path, listed
from needsim.experiments.sweep_results import Layout
from needsim.model import Model
from needsim.population import Population
from needsim.town import Map, Venues

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr


@takes_keywords
def sweep(
    model: Model,
    grid: Mapping[str, Iterable[Any]],
    metrics: str | Iterable[str] | None,
    *,
    days: float | timedelta | np.timedelta64,
    by: str | None = None,
    bin_minutes: float | timedelta | np.timedelta64 | None = None,
    agents: int | Mapping[str, int] | Population = 1,
    worlds: int = 1,
    seed: int = 0,
    warmup_days: float | timedelta | np.timedelta64 = 0,
    measures: Mapping[str, str] | None = None,
    overrides: Mapping[str, object] | None = None,
    network: Any = None,
    map: Map | None = None,
    venues: pd.DataFrame | Venues | None = None,
    executor: futures.Executor | DaskClient | None = None,
    threads: int | None = None,
    progress: bool | Callable[[float], object] | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> xr.Dataset:
    """Measures the model at every combination of the values in `grid`.

    A point's world `w` gives exactly what world `w` of a `Simulation` of `model.replace(point)`
    with that seed and those overrides gives, so every point meets the same people. Over a world's
    agents, ``.min`` and ``.first`` reduce by minimum, ``.max`` and ``.ever`` by maximum, and the
    rest by a mean with a population's weights, which is over households for what a household has.
    Agents who were never alive are left out.

    Parameters
    ----------
    model : Model
        The model whose paths are varied.
    grid : dict
        For each path, its values: numbers, expressions, curves, or whatever else `Model.replace`
        takes. Those that are not numbers are labelled by their text.
    metrics : str, list of str or None
        Names such as "mood.mean"; None for all.
    days : float or timedelta
        The game days that are measured.
    by : str, optional
        "type", or a column of the population, for results by group.
    bin_minutes : float or timedelta, optional
        Adds the series of what each metric measures, in bins of this many game minutes, as in
        `Result.series`: "mood" for "mood.mean", and "sleep.share" for "sleep.hours_per_day".

    Returns
    -------
    xarray.Dataset
        A variable for each metric, with a dimension for each path and then `world`, and with `by`
        then `group`. A series has `time` before `world`. Its `attrs` hold the `model` (as TOML),
        the `seed` and the `needsim_version`.

    Other Parameters
    ----------------
    {shared}

    Raises
    ------
    ModelError
        For a bad path, metric or point, and for a path that cannot act. A point is named by its
        values.
    SimulationError
        For a fault that only a run can show, such as a NaN.
    ValueError
        If the result would not fit in memory, or `checkpoint` holds anything but the work of this
        same call.

    See Also
    --------
    sweep_points, plot_sweep

    Examples
    --------
    >>> import needsim as ns
    >>> grid = {"food.rate": [0.2, 0.4, 0.6]}
    >>> found = ns.sweep(ns.example("household"), grid, "mood.mean", days=7, agents=4, worlds=5)
    >>> found["mood.mean"].mean("world").round(2).to_series().to_dict()
    {0.2: 0.6, 0.4: 0.67, 0.6: 0.67}
    """
    experiment = Experiment.of(
        model, metrics, days, agents, worlds, seed, warmup_days, measures, threads, overrides
    )
    experiment = experiment.with_network(network).with_town(map, venues)
    given = _value_lists(model, grid, "grid")
    experiment = experiment.with_checked_metrics(_first_point(given))
    experiment.refuse_clash(given)
    shape = [len(values) for values in given.values()]
    fix = f"give {for_reader('`grid`', command='--vary')} fewer values"
    experiment.require_memory(math.prod(shape), len(given), fix)
    axes = {path: Column.of(value_list(values, path)) for path, values in given.items()}
    layout = Layout.of(experiment, by, bin_minutes, axes)
    experiment = layout.given_to(experiment)
    if experiment.breakdown:
        fix += ", raise `bin_minutes`" if layout.bins else ", group by a column with fewer values"
        experiment.require_memory(math.prod(shape), len(given), fix)
    points = Points.grid(axes)
    _check_points(experiment, points)
    call = {"function": "sweep", "grid": axes, **layout.call}
    with (
        evaluating(experiment, executor, checkpoint, call) as evaluate,
        reporter(progress, "sweep") as report,
    ):
        table = evaluate(experiment, points, report)
    return layout.dataset(experiment, axes, table)


@takes_keywords
def sweep_points(
    model: Model,
    points: pd.DataFrame | Mapping[str, Iterable[Any]],
    metrics: str | Iterable[str] | None,
    *,
    days: float | timedelta | np.timedelta64,
    by: str | None = None,
    agents: int | Mapping[str, int] | Population = 1,
    worlds: int = 1,
    seed: int = 0,
    warmup_days: float | timedelta | np.timedelta64 = 0,
    measures: Mapping[str, str] | None = None,
    overrides: Mapping[str, object] | None = None,
    network: Any = None,
    map: Map | None = None,
    venues: pd.DataFrame | Venues | None = None,
    executor: futures.Executor | DaskClient | None = None,
    threads: int | None = None,
    progress: bool | Callable[[float], object] | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """Measures the model at each of the points that you give.

    Each metric is reduced over a world's agents as in `sweep`, and then averaged over worlds, so
    ``.ever`` is a probability. For ``.first``, a world in which it never held counts as the run's
    end, and it is infinity if it held in none.

    Parameters
    ----------
    model : Model
        The model whose paths are varied.
    points : pandas.DataFrame or dict
        A row for each point and a column for each path, or a dict of equally long arrays by path. A
        value is whatever `Model.replace` takes.
    metrics : str, list of str or None
        Names such as "mood.mean"; None for all.
    days : float or timedelta
        The game days that are measured.
    by : str, optional
        "type", or a column of the population, for results by group.

    Returns
    -------
    pandas.DataFrame
        One row for each point, under the index of `points` if that is a DataFrame, and one column
        for each metric. With `by` there is a row for each point and group, and the index gains the
        level `group`. Its `attrs` are those of `sweep`.

    Other Parameters
    ----------------
    {shared}

    Raises
    ------
    ModelError
        For a bad path, metric or point, and for a path that cannot act.
    SimulationError
        For a fault that only a run can show, such as a NaN.
    ValueError
        If the paths have unequally many values, the result would not fit in memory, or `checkpoint`
        holds anything but the work of this same call.

    Examples
    --------
    >>> import needsim as ns
    >>> points = {"food.rate": [0.2, 0.6], "hunger.decay": [0.08, 0.05]}
    >>> ns.sweep_points(ns.example("household"), points, "mood.mean", days=7, agents=4).round(2)
       mood.mean
    0       0.60
    1       0.71
    """
    import pandas as pd

    experiment = Experiment.of(
        model, metrics, days, agents, worlds, seed, warmup_days, measures, threads, overrides
    )
    experiment = experiment.with_network(network).with_town(map, venues)
    given = _value_lists(model, points, "points")
    lengths = {path: len(values) for path, values in given.items()}
    if len(set(lengths.values())) != 1:
        raise ValueError(
            f"points needs one or more paths with equally many values, got the lengths {lengths}; "
            "for every combination of the values, use sweep"
        )
    experiment = experiment.with_checked_metrics(_first_point(given))
    layout = Layout.of(experiment, by)
    experiment = layout.given_to(experiment)
    experiment.require_memory(max(lengths.values()), len(given), "give fewer `points`")
    rows = Points.of({path: value_list(values, path) for path, values in given.items()})
    _check_points(experiment, rows)
    call = {"function": "sweep_points", "points": rows, **layout.call}
    with (
        evaluating(experiment, executor, checkpoint, call) as evaluate,
        reporter(progress, "sweep") as report,
    ):
        table = evaluate(experiment, rows, report)
    return layout.frame(
        experiment, points.index if isinstance(points, pd.DataFrame) else None, table
    )


def _value_lists(model: Model, given: object, name: str) -> dict[str, Any]:
    entries = by_path(model, given, name, "values")
    return {path: listed(values, path) for path, values in entries.items()}


def _first_point(given: Mapping[str, Any]) -> Point:
    return {path: value_list([next(iter(values))], path).item(0) for path, values in given.items()}


def _check_points(experiment: Experiment, points: Points) -> None:
    """The first and the last stand for all."""
    has_expressions = any(each.values.dtype == object for each in points.columns.values())
    ends = points[0], points[points.count - 1]
    ranging = [path for path, each in points.columns.items() if len(each.values) > 1]
    experiment.check_points(
        *ends, has_expressions=has_expressions, allows_unread=points.count == 1, ranging=ranging
    )
