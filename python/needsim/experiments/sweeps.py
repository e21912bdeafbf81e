"""Sweeps: the metrics of a model at each of many points."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from needsim.arguments.arrays import value_list
from needsim.arguments.durations import Duration
from needsim.base.advice import for_reader
from needsim.base.progress import Progress, reporter
from needsim.experiments.checkpoints import CheckpointPath
from needsim.experiments.evaluation import evaluating
from needsim.experiments.executors import Executor
from needsim.experiments.experiment import Experiment, Metrics
from needsim.experiments.points import Column, Point, Points, by_path, listed
from needsim.experiments.sweep_results import Layout
from needsim.model import Model
from needsim.population.network import Links
from needsim.simulation.arguments import Agents
from needsim.town import Map, Venues

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr


def sweep(
    model: Model,
    grid: Mapping[str, Iterable[Any]],
    metrics: Metrics,
    *,
    days: Duration,
    by: str | None = None,
    bin_minutes: Duration | None = None,
    agents: Agents = 1,
    worlds: int = 1,
    seed: int = 0,
    warmup_days: Duration = 0,
    measures: Mapping[str, str] | None = None,
    overrides: Mapping[str, object] | None = None,
    network: Links = None,
    map: Map | None = None,
    venues: pd.DataFrame | Venues | None = None,
    executor: Executor = None,
    threads: int | None = None,
    progress: Progress = None,
    checkpoint: CheckpointPath = None,
) -> xr.Dataset:
    """Measures the model at every combination of the values in `grid`.

    A point's world `w` gives exactly what world `w` of a `Simulation` of `model.replace(point)`
    with that seed and those overrides gives, so every point meets the same people. Over a world's
    agents, `.min` and `.first` reduce by minimum, `.max` and `.ever` by maximum, and the rest by
    a mean with a population's weights, which is over households for what a household has. Agents
    who were never alive are left out.

    Args:
        model: The model.
        grid: For each path, its values: numbers, expressions, curves, or whatever else
            `Model.replace` takes. Those that are not numbers are labelled by their text.
        metrics: Names such as "mood.mean"; None for all.
        days: The game days that are measured.
        by: "type", or a column of the population, for results by group.
        bin_minutes: Adds the series of what each metric measures, as in `Result.series`: "mood"
            for "mood.mean", and "sleep.share" for "sleep.hours_per_day".
        agents: The count in each world, a count for each agent type, or a `Population`.
        worlds: How many worlds each point runs.
        seed: Fixes every draw: 0 <= seed < 2**64.
        warmup_days: Game days that run first, unmeasured.
        measures: Named expressions, which get metrics as levels do.
        overrides: As for a `Simulation`, at every point. None may hide a path that is varied.
        network: As for a `Simulation`, in every world of every point.
        map: As for a `Simulation`: the zones of every world's town.
        venues: As for a `Simulation`: that town's venues.
        executor: A `concurrent.futures.Executor` or a Dask `Client`; None runs here. Results do
            not depend on it.
        threads: How many each batch runs on. None is 1 on an executor, and otherwise the
            processors that this process may use.
        progress: True or False for a bar or none; None for one on long work in a terminal or a
            notebook; or a function to call with the part done, 0..1.
        checkpoint: A file in which finished work is kept as it comes. The same call again does
            only the rest, and returns what an unbroken call would.

    Returns:
        A variable for each metric, with a dimension for each path and then `world`, and with
        `by` then `group`. A series has `time` before `world`. Its `attrs` hold the `model` (as
        TOML), the `seed` and the `needsim_version`.

    Raises:
        ModelError: For a bad path, metric or point, and for a path that cannot act.
            A point is named by its values.
        ValueError: If the result would not fit in memory, or `checkpoint` holds anything but the
            work of this same call.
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


def sweep_points(
    model: Model,
    points: pd.DataFrame | Mapping[str, Iterable[Any]],
    metrics: Metrics,
    *,
    days: Duration,
    by: str | None = None,
    agents: Agents = 1,
    worlds: int = 1,
    seed: int = 0,
    warmup_days: Duration = 0,
    measures: Mapping[str, str] | None = None,
    overrides: Mapping[str, object] | None = None,
    network: Links = None,
    map: Map | None = None,
    venues: pd.DataFrame | Venues | None = None,
    executor: Executor = None,
    threads: int | None = None,
    progress: Progress = None,
    checkpoint: CheckpointPath = None,
) -> pd.DataFrame:
    """Measures the model at each row of `points`: a DataFrame, or equally long arrays by path.

    The other arguments are those of `sweep`. Over worlds a metric is the mean, so `.ever` is a
    probability; for `.first`, a world in which it never held counts as the run's end, and it is
    infinity if it held in none.

    Returns:
        One row for each point, under the index of `points` if that is a DataFrame, and one column
        for each metric. With `by` there is a row for each point and group, and the index gains the
        level `group`. Its `attrs` are those of `sweep`.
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
