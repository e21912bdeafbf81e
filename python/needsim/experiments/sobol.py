"""Sensitivity analysis: Sobol indices, sampled and estimated by SALib."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from needsim.experiments.evaluation import evaluate
from needsim.experiments.executors import Executor
from needsim.experiments.experiment import Experiment, Metrics
from needsim.experiments.points import Bounds, Floats, Points, checked_bounds
from needsim.experiments.reduce import over_worlds
from needsim.model import Model
from needsim.progress import Progress, reporter
from needsim.simulation.arguments import Agents, whole

if TYPE_CHECKING:
    import xarray as xr

_INDICES = ("S1", "ST", "S1_conf", "ST_conf")
# A metric that moves by less than this share of its size moves only by rounding.
_ROUNDING = 1e-12
# SALib holds several arrays of 100 bootstrap draws for each sample.
_BOOTSTRAP_BYTES = 8 * 100 * 8


def sensitivity(
    model: Model,
    bounds: Bounds,
    metrics: Metrics,
    samples: int = 1024,
    *,
    days: float,
    agents: Agents = 1,
    worlds: int = 1,
    seed: int = 0,
    warmup_days: float = 0,
    measures: Mapping[str, str] | None = None,
    executor: Executor = None,
    threads: int | None = None,
    progress: Progress = None,
) -> xr.Dataset:
    """The share of each metric's variance that each path causes, when all vary within bounds.

    The other arguments are those of `sweep`, and metrics are reduced as in `sweep_points`.

    Args:
        model: The model.
        bounds: For each path, the (low, high) over which it is uniform.
        metrics: Names such as "mood.mean"; None for all.
        samples: Best a power of 2. The model runs at `samples * (paths + 2)` points.

    Returns:
        Over (metric, parameter): `S1`, the share that a path causes alone; `ST`, its share with
        all its interactions; and `S1_conf` and `ST_conf`, half the width of their 95% confidence
        intervals. The coordinate `varies` is false for a metric that never moved, whose indices
        are 0. They are NaN for a `.first` that held at only some points.
    """
    import xarray as xr
    from SALib.sample import sobol

    experiment = Experiment.of(
        model, metrics, days, agents, worlds, seed, warmup_days, measures, threads
    )
    samples = whole(samples, "samples", least=2)
    paths, lows, highs = checked_bounds(model, bounds)
    middle = dict(zip(paths, ((lows + highs) / 2).tolist(), strict=True))
    experiment = experiment.with_checked_metrics(middle)
    count = samples * (len(paths) + 2)
    extra_bytes = samples * _BOOTSTRAP_BYTES + 24 * count * len(paths)
    experiment.require_memory(count, len(paths), "lower `samples`", extra_bytes)

    problem = {"num_vars": len(paths), "names": paths, "bounds": np.column_stack([lows, highs])}
    random = np.random.default_rng(experiment.seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The balance properties of Sobol")
        numbers = sobol.sample(problem, samples, calc_second_order=False, seed=random)
    points = Points.of(dict(zip(paths, numbers.T, strict=True)))
    with reporter(progress, "sensitivity") as report:
        measured = over_worlds(evaluate(experiment, points, executor, report), experiment.metrics)

    # Never 0, which SALib takes to mean NumPy's global generator.
    bootstrap_seed = int(random.integers(1, 2**31))
    varies = [_varies(column) for column in measured.T]
    indices = np.zeros((len(_INDICES), len(varies), len(paths)))
    for at in np.flatnonzero(varies):
        indices[:, at] = _analyse(problem, measured[:, at], bootstrap_seed)
    if undefined := [experiment.metrics[at] for at in np.flatnonzero(np.isnan(indices[0, :, 0]))]:
        warnings.warn(
            f"{', '.join(undefined)}: infinite at the points where the measure never held, so the "
            "indices are NaN; ask for its .ever, or raise days",
            stacklevel=2,
        )
    return xr.Dataset(
        {name: (("metric", "parameter"), indices[at]) for at, name in enumerate(_INDICES)},
        {
            "metric": list(experiment.metrics),
            "parameter": paths,
            "varies": ("metric", varies),
            "low": ("parameter", lows),
            "high": ("parameter", highs),
        },
        {**experiment.attributes(), "samples": samples},
    )


def _varies(measured: Floats) -> bool:
    return not np.isclose(measured.min(), measured.max(), rtol=_ROUNDING, atol=0)


def _analyse(problem: dict[str, Any], measured: Floats, seed: int) -> Floats:
    """(indices, paths) for one metric that varies."""
    from SALib.analyze import sobol

    if not np.isfinite(measured).all():
        return np.full((len(_INDICES), problem["num_vars"]), np.nan)
    # A metric that moved at very few points leaves some of the bootstrap's draws constant.
    with warnings.catch_warnings(action="ignore"):
        found = sobol.analyze(problem, measured, calc_second_order=False, seed=seed)
    return np.array([found[name] for name in _INDICES])
