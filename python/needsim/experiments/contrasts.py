"""A paired what-if: the same people before and after a change, with an interval."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent import futures
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from needsim.arguments.arrays import value_list
from needsim.base import weighted
from needsim.base.progress import reporter
from needsim.base.spelling import shown
from needsim.base.weighted import ratio
from needsim.base.wording import listed as in_words
from needsim.errors import warn
from needsim.experiments.breakdown import Breakdown, Codes
from needsim.experiments.clusters import Clustered, Reach, clustered, reach_of
from needsim.experiments.evaluation import evaluating, part_of
from needsim.experiments.executors import DaskClient
from needsim.experiments.experiment import Experiment
from needsim.experiments.jackknife import Sample, interval, over_clusters
from needsim.experiments.keywords import takes_keywords
from needsim.experiments.points import Floats, Point, Points, alike, blaming, by_path, listed
from needsim.experiments.sweep_results import Layout, with_groups
from needsim.experiments.varied import check_varied
from needsim.model import Model
from needsim.population import Population
from needsim.simulation.reduce import is_mean, never_where_empty, statistic, warn_of_empty_worlds
from needsim.town import Map, Venues

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ["before", "after", "difference", "low", "high"]
_MOST_NAMED = 4


@takes_keywords
def contrast(
    model: Model,
    changes: Mapping[str, object],
    metrics: str | Iterable[str] | None,
    *,
    days: float | timedelta | np.timedelta64,
    by: str | None = None,
    draws: pd.DataFrame | Mapping[str, Iterable[Any]] | None = None,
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
    """What a change does to each metric, for the same people, with a 95% interval.

    Metrics are reduced as in `sweep_points`. A ``.first`` that never held counts as the run's end.

    Parameters
    ----------
    model : Model
        The model before the change.
    changes : dict
        The new value at each path, as `Model.replace` takes them.
    metrics : str, list of str or None
        Names such as "mood.mean"; None for all.
    days : float or timedelta
        The game days that are measured.
    by : str, optional
        "type", or a column of the population, for a row for each group.
    draws : pandas.DataFrame or dict, optional
        Joint draws of uncertain paths, a row for each, as `sweep_points` takes them. Both sides run
        at every draw. A path that is also in `changes` has its draws only before.

    Returns
    -------
    pandas.DataFrame
        A row for each metric, or with `by` for each (metric, group), and the columns `before`,
        `after`, `difference`, `low` and `high`. The first three are means over `draws`. The
        interval covers the sampling of people, by a jackknife over independent people, households
        or worlds, and the spread over `draws`. With only one such cluster it is NaN, with a
        warning.

    Other Parameters
    ----------------
    {shared}

    Raises
    ------
    ModelError
        For a bad path, metric or value, and for a path that cannot act.
    SimulationError
        For a fault that only a run can show, such as a NaN.

    Examples
    --------
    >>> import needsim as ns
    >>> model = ns.example("household")
    >>> ns.contrast(model, {"food.rate": 0.3}, "mood.mean", days=7, agents=4, worlds=30).round(3)
               before  after  difference    low   high
    metric
    mood.mean   0.675  0.645       -0.03 -0.031 -0.028
    """
    import pandas as pd

    experiment = Experiment.of(
        model, metrics, days, agents, worlds, seed, warmup_days, measures, threads, overrides
    )
    experiment = experiment.with_network(network).with_town(map, venues)
    changed, drawn = _changed(model, changes), _drawn(model, draws)
    sides = Points.of(drawn), _after(model, changed, drawn)
    experiment = experiment.with_checked_metrics(sides[0][0]).with_checked_metrics(sides[1][0])
    _check_paths(experiment, sides, changed)
    layout = Layout.of(experiment, by)
    reach = reach_of(experiment, _models(experiment, sides))
    breakdown = clustered(experiment, layout.breakdown, reach)
    experiment = dataclasses.replace(experiment, breakdown=breakdown)
    count = sum(side.count for side in sides)
    # The jackknife holds a few copies of one metric.
    extra_bytes = 32.0 * count * experiment.worlds * breakdown.parts
    fix = "give fewer `draws` or `agents`"
    experiment.require_memory(count, len(drawn) + len(changed), fix, extra_bytes)

    call = {"function": "contrast", "changes": changed, "draws": drawn, **layout.call}
    with (
        evaluating(experiment, executor, checkpoint, call) as evaluate,
        reporter(progress, "contrast") as report,
    ):
        # The changed side goes first, as it is the likelier to be refused.
        part = sides[1].count / count
        after = evaluate(experiment, sides[1], part_of(report, 0, part))
        before = evaluate(experiment, sides[0], part_of(report, part, 1))

    by_world = np.concatenate([breakdown.split(table)[0] for table in (before, after)])
    warn_of_empty_worlds(by_world.max(axis=-2), experiment.metrics)
    rows = [_compare(experiment, breakdown, before, after, at) for at in range(by_world.shape[-1])]
    index: pd.Index[Any] = pd.Index(experiment.metrics, name="metric")
    index = index if layout.groups is None else with_groups(index, layout.groups)
    frame = pd.DataFrame(np.concatenate(rows), index, _COLUMNS)
    _warn_of_missing_intervals(frame, experiment, breakdown, reach)
    frame.attrs.update(experiment.attributes())
    frame.attrs.update(
        changes=repr({path: value.item(0) for path, value in changed.items()}),
        draws=sides[0].count if drawn else 0,
        clusters=_unit(breakdown),
    )
    return frame


def _changed(model: Model, changes: object) -> dict[str, NDArray[Any]]:
    """Each path's new value, in an array of one."""
    given = by_path(model, changes, "changes", "value")
    if not given:
        raise ValueError("changes is empty; give a path's new value, as in {'hunger.decay': 0.1}")
    for path, value in given.items():
        is_many = getattr(value, "ndim", 0) or isinstance(value, list | tuple | range)
        if is_many and not isinstance(model.get(path), list | tuple):
            raise TypeError(
                f"{path}: changes takes one value for a path, got {shown(value)}; for several use "
                "sweep, and for one that differs by agent give an expression"
            )
    return {path: value_list([value], path) for path, value in given.items()}


def _drawn(model: Model, draws: object) -> dict[str, NDArray[Any]]:
    if draws is None:
        return {}
    given = by_path(model, draws, "draws", "values")
    drawn = {path: value_list(listed(values, path), path) for path, values in given.items()}
    lengths = {path: len(values) for path, values in drawn.items()}
    if len(set(lengths.values())) != 1:
        raise ValueError(
            f"draws needs one or more paths with equally many values, got the lengths {lengths}; "
            "give a DataFrame with a row for each draw, or None"
        )
    if set(lengths.values()) == {1}:
        raise ValueError(
            "draws has one row, which shows no spread; give more, such as 50, or put those values "
            "in the model with model.replace"
        )
    return drawn


def _after(
    model: Model, changed: Mapping[str, NDArray[Any]], drawn: Mapping[str, NDArray[Any]]
) -> Points:
    """The draws of the paths that are not changed, and then the changes."""
    routes = {model._core.route(path) for path in changed}
    kept = {path: each for path, each in drawn.items() if model._core.route(path) not in routes}
    count = max(map(len, kept.values()), default=1)
    return Points.of({**kept, **{path: value.repeat(count) for path, value in changed.items()}})


def _check_paths(
    experiment: Experiment, sides: tuple[Points, Points], changed: Iterable[str]
) -> None:
    before, after = sides
    columns = (*before.columns.values(), *after.columns.values())
    has_expressions = any(each.values.dtype == object for each in columns)
    change: Point = {path: after[0][path] for path in changed}
    experiment.check_points(change, before[0], has_expressions=has_expressions)
    # A fit may have a path that nothing reads.
    check_varied(experiment.setup(), before.columns, None, has_expressions)


def _models(experiment: Experiment, sides: Iterable[Points]) -> Iterator[Model]:
    """Those of the points that may differ in what agents share."""
    for points in sides:
        keys = (
            column.codes
            for path, column in points.columns.items()
            if column.values.dtype == object or path.endswith((".participants", ".seats"))
        )
        order, starts = alike(points.count, keys)
        for point in (points[at] for at in order[starts[:-1]]):
            with blaming(point):
                model = experiment.model._at_point(point) if point else experiment.model
            yield model


def _compare(
    experiment: Experiment, breakdown: Breakdown, before: Floats, after: Floats, metric: int
) -> Floats:
    """One metric's rows, from each side's (draws, worlds, width): (groups, columns)."""
    name = experiment.metrics[metric]
    means, samples = [], []
    for table in (before, after):
        by_world, cells = (each[..., metric] for each in breakdown.split(table))
        by_world = never_where_empty(by_world, name).swapaxes(1, 2)
        by_world = np.ascontiguousarray(np.where(np.isposinf(by_world), experiment.end, by_world))
        means.append(weighted.mean(by_world))
        if isinstance(breakdown, Clustered) and is_mean(name):
            sample, groups = _cells(breakdown, cells)
        else:
            sample, groups = _worlds(by_world)
        samples.append(sample)
    variance = over_clusters(samples[0], samples[1], groups)
    is_chance = statistic(name) == "ever"
    if is_chance:
        # Bonett and Price's two made-up worlds, one that changes each way.
        variance = variance._replace(size=variance.size + 2 / (experiment.worlds + 2) ** 2)
    differences = means[1] - means[0]
    ends = np.array(interval(differences, variance))
    columns = [each.mean(axis=0) for each in (*means, differences)]
    return np.column_stack([*columns, *(ends.clip(-1, 1) if is_chance else ends)])


def _worlds(by_world: Floats) -> tuple[Sample, Codes]:
    """Worlds as clusters, from (draws, groups, worlds), and each cluster's group."""
    draws, groups, worlds = by_world.shape
    counts = ~np.isnan(by_world)
    shares = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    sample = Sample(np.nan_to_num(by_world).reshape(draws, -1), shares.reshape(draws, -1))
    return sample, np.arange(groups).repeat(worlds)


def _cells(breakdown: Clustered, cells: Floats) -> tuple[Sample, Codes]:
    """People or households as clusters, from (draws, worlds, their means and then weights)."""
    groups = breakdown.cell_groups
    means, weights = np.split(np.nan_to_num(cells), 2, axis=-1)
    totals = np.add.reduceat(weights, np.flatnonzero(np.diff(groups, prepend=-1)), axis=-1)
    # Every world that has anybody counts alike.
    totals *= (totals > 0).sum(axis=1, keepdims=True)
    shares = ratio(weights, totals[..., groups], 0)
    if breakdown.spans_worlds:
        whole = shares.sum(axis=1)
        return Sample(ratio((shares * means).sum(axis=1), whole, 0), whole), groups
    sample = Sample(*(each.swapaxes(1, 2).reshape(len(each), -1) for each in (means, shares)))
    return sample, groups.repeat(cells.shape[1])


def _unit(breakdown: Breakdown) -> str:
    return breakdown.unit if isinstance(breakdown, Clustered) else "world"


def _warn_of_missing_intervals(
    frame: pd.DataFrame, experiment: Experiment, breakdown: Breakdown, reach: Reach
) -> None:
    missing = frame.index[frame["low"].isna() & frame["difference"].notna()]
    names = missing.get_level_values("metric")
    of_means = names.isin([name for name in experiment.metrics if is_mean(name)])
    if isinstance(breakdown, Clustered):
        fix = "give more people" + (", or larger groups" if breakdown.by is not None else "")
        cause = f"only one {breakdown.unit} counts"
    elif experiment.worlds > 1:
        cause, fix = "only one world has anybody who counts", "raise worlds"
    else:
        cause, fix = (
            "there is one world, whose people are not independent",
            "give worlds=20 or more",
        )
        if experiment.agents == 1:
            cause = "there is one person"
        elif reach is not Reach.WORLD:
            fix += ", or a Population with many households"
    for rows, why in (
        (missing[of_means], f"{cause}, so low and high are NaN; {fix}"),
        (
            missing[~of_means],
            "this is one number for each world, and only one world counts, so low and high are "
            "NaN; give worlds=20 or more",
        ),
    ):
        if len(rows):
            words = [
                f"{row[0]} of {shown(row[1])}" if isinstance(row, tuple) else row
                for row in rows[:_MOST_NAMED]
            ]
            more = [f"{len(rows) - _MOST_NAMED:,} more"] * (len(rows) > _MOST_NAMED)
            warn(f"{in_words([*words, *more])}: {why}")
