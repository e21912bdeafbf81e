"""Sensitivity analysis: Sobol indices, sampled and estimated by SALib."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from concurrent import futures
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from needsim.base.progress import reporter
from needsim.errors import warn
from needsim.experiments.evaluation import evaluating
from needsim.experiments.executors import DaskClient
from needsim.experiments.experiment import Experiment
from needsim.experiments.keywords import takes_keywords
from needsim.experiments.points import Floats
from needsim.experiments.space import LogBounds, Space
from needsim.model import Model
from needsim.population import Population
from needsim.simulation.arguments import whole
from needsim.simulation.reduce import warn_of_empty_worlds
from needsim.town import Map, Venues

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

_INDICES = ("S1", "ST", "S1_conf", "ST_conf")
# A metric that moves by less than this share of its size moves only by rounding.
_ROUNDING = 1e-12
# A metric that leaves its usual value at fewer of the independent samples is too rare to estimate.
_FEWEST_UNUSUAL = 10
# A difference below this share of a metric's whole range is lost in its variance.
_NEGLIGIBLE = 1e-7
# SALib holds several arrays of 100 bootstrap draws for each sample.
_BOOTSTRAP_BYTES = 8 * 100 * 8


@takes_keywords
def sensitivity(
    model: Model,
    bounds: Mapping[str, tuple[float, float] | LogBounds],
    metrics: str | Iterable[str] | None,
    samples: int = 1024,
    *,
    days: float | timedelta | np.timedelta64,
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
    """The share of each metric's variance that each path causes, when all vary within bounds.

    These are Sobol indices. Metrics are reduced as in `sweep_points`.

    Parameters
    ----------
    model : Model
        The model whose paths are varied.
    bounds : dict
        For each path, the (low, high) over which it is uniform, or `log(low, high)`.
    metrics : str, list of str or None
        Names such as "mood.mean"; None for all.
    samples : int, default 1024
        Best a power of 2. The model runs at `samples * (paths + 2)` points.
    days : float or timedelta
        The game days that are measured at each point.

    Returns
    -------
    xarray.Dataset
        Over (metric, parameter): `S1`, the share that a path causes alone; `ST`, its share with all
        its interactions; and `S1_conf` and `ST_conf`, half the width of their 95% confidence
        intervals. The coordinate `varies` is false for a metric that never moved, whose indices are
        0. They are NaN, with a warning, where they cannot be estimated: for a metric that moved too
        rarely, and if at some point nobody was alive. A ``.first`` that never held counts as the
        run's end.

    Other Parameters
    ----------------
    {shared}

    Raises
    ------
    ModelError
        For a bad path or metric, and a bound that its field cannot take.
    SimulationError
        For a fault that only a run can show, such as a NaN.

    See Also
    --------
    plot_sensitivity, log

    Examples
    --------
    The range of `hunger.decay` is twice as wide, so it causes four times the variance.

    >>> import needsim as ns
    >>> model = ns.Model(needs=[ns.Need("hunger"), ns.Need("fun")], step_minutes=60)
    >>> bounds = {"hunger.decay": (0, 0.04), "fun.decay": (0, 0.02)}
    >>> found = ns.sensitivity(model, bounds, "mood.mean", days=1)
    >>> found["ST"].sel(metric="mood.mean").round(1).to_series().to_dict()
    {'hunger.decay': 0.8, 'fun.decay': 0.2}
    """
    import xarray as xr
    from SALib.sample import sobol

    experiment = Experiment.of(
        model, metrics, days, agents, worlds, seed, warmup_days, measures, threads, overrides
    )
    experiment = experiment.with_network(network).with_town(map, venues)
    samples = whole(samples, "samples", least=2)
    space = Space.of(model, bounds)
    paths = space.paths
    experiment = experiment.with_checked_metrics(space.point(space.middle))
    experiment.check_points(space.point(space.middle), allows_unread=True)
    count = samples * (len(paths) + 2)
    extra_bytes = samples * _BOOTSTRAP_BYTES + 24 * count * len(paths)
    experiment.require_memory(count, len(paths), "lower `samples`", extra_bytes)

    problem = {"num_vars": len(paths), "names": paths, "bounds": [[0, 1]] * len(paths)}
    random = np.random.default_rng(experiment.seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The balance properties of Sobol")
        unit = sobol.sample(problem, samples, calc_second_order=False, seed=random)
    points = space.points(space.from_unit(unit))
    call = {"function": "sensitivity", "bounds": space, "samples": samples}
    with (
        evaluating(experiment, executor, checkpoint, call) as evaluate,
        reporter(progress, "sensitivity") as report,
    ):
        table = evaluate(experiment, points, report)
    warn_of_empty_worlds(table, experiment.metrics)
    measured = experiment.over_worlds(table)
    measured[np.isposinf(measured)] = experiment.end  # A `.first` that held in no world.

    # Never 0, which SALib takes to mean NumPy's global generator.
    bootstrap_seed = int(random.integers(1, 2**31))
    varies = [_varies(column) for column in measured.T]
    indices = np.zeros((len(_INDICES), len(varies), len(paths)))
    doubted: dict[str, list[str]] = {}
    for at in np.flatnonzero(varies):
        indices[:, at], doubt = _analyse(problem, measured[:, at], bootstrap_seed)
        if doubt:
            doubted.setdefault(doubt, []).append(experiment.metrics[at])
    for doubt, names in doubted.items():
        warn(f"{', '.join(names)}: {doubt}")
    return xr.Dataset(
        {name: (("metric", "parameter"), indices[at]) for at, name in enumerate(_INDICES)},
        {
            "metric": list(experiment.metrics),
            "parameter": paths,
            "varies": ("metric", varies),
            "low": ("parameter", [axis.low for axis in space.axes]),
            "high": ("parameter", [axis.high for axis in space.axes]),
            "log": ("parameter", [axis.is_log for axis in space.axes]),
        },
        {**experiment.attributes(), "samples": samples},
    )


def _varies(measured: Floats) -> bool:
    return not np.isclose(measured.min(), measured.max(), rtol=_ROUNDING, atol=0)


def _analyse(problem: dict[str, Any], measured: Floats, seed: int) -> tuple[Floats, str]:
    """(indices, paths) for one metric that varies, and the reason if they are NaN."""
    from SALib.analyze import sobol

    unknown = np.full((len(_INDICES), problem["num_vars"]), np.nan)
    if np.isnan(measured).any():
        return unknown, (
            "has no value at the points where nobody was alive, so the indices are NaN; ask for "
            "alive.mean, or move the bounds"
        )
    # The squares of a huge or tiny metric would leave the floats. A power of 2 rounds nothing.
    measured = np.ldexp(measured, -np.frexp(np.abs(measured).max())[1])
    # A sample's first and last points are independent, and only they give the variance. The points
    # between are the first with one path changed.
    by_sample = measured.reshape(-1, problem["num_vars"] + 2)
    independent = by_sample[:, [0, -1]]
    least = max(_NEGLIGIBLE * np.ptp(measured), _ROUNDING)
    unusual = np.count_nonzero(np.abs(independent - np.median(independent)) > least / 2)
    fix = "raise samples or worlds, or move the bounds to where it varies"
    if unusual < min(_FEWEST_UNUSUAL, len(by_sample)):
        return unknown, f"moved too rarely for an estimate, so the indices are NaN; {fix}"
    # A metric that moved at very few points leaves some of the bootstrap's draws constant.
    with warnings.catch_warnings(action="ignore"):
        found = sobol.analyze(problem, measured, calc_second_order=False, seed=seed)

    # The bootstrap is certain of a path that changed nothing in n samples. By the rule of three it
    # may yet do so in 3 of n, and ST is half the mean squared change, over the variance.
    unseen = (np.abs(by_sample[:, 1:-1] - by_sample[:, :1]) <= least / 2).all(axis=0)
    hidden = min(1.5 * np.ptp(measured) ** 2 / (len(by_sample) * independent.var()), 1)
    found["S1_conf"][unseen] = found["ST_conf"][unseen] = hidden
    return np.array([found[name] for name in _INDICES]), ""
