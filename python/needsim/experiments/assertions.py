"""The assertions of `needsim.testing`."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from concurrent import futures
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from needsim.base.progress import Progress, reporter
from needsim.base.spelling import normalize, plain_characters, shown
from needsim.experiments.evaluation import evaluate
from needsim.experiments.executors import DaskClient, Executor
from needsim.experiments.experiment import Experiment
from needsim.experiments.keywords import takes_keywords
from needsim.experiments.points import Floats, Points
from needsim.experiments.replay import Replay
from needsim.experiments.targets import Range
from needsim.model import Model
from needsim.model.values import to_expr
from needsim.population import Population
from needsim.simulation.reduce import is_mean, statistic
from needsim.town import Map, Venues

if TYPE_CHECKING:
    import pandas as pd

__tracebackhide__ = True  # pytest then shows the test's own line, and not these.


@takes_keywords
def assert_never(
    model: Model,
    condition: str,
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
) -> None:
    """Fails if a condition holds for any agent after any step.

    Parameters
    ----------
    model : Model
        The model to test.
    condition : str
        An expression, such as "hunger <= 0", or the name of one of `measures`. It is tested for the
        living, after the warm-up.
    days : float or timedelta
        The game days that are tested.

    Other Parameters
    ----------------
    {shared}

    Raises
    ------
    AssertionError
        For the earliest failure. The message has its seed, world, agent and time, that agent's last
        actions, and the lines of code that replay it.
    ModelError
        For a mistake in the test itself, such as an unknown name.

    Examples
    --------
    >>> import needsim as ns
    >>> model = ns.example("household")
    >>> ns.testing.assert_never(model, "hunger <= 0", days=10, agents=4, worlds=5)
    >>> famine = model.replace({"food.rate": 0.2})
    >>> ns.testing.assert_never(famine, "hunger <= 0", days=10, agents=4, worlds=5)
    Traceback (most recent call last):
    AssertionError: 'hunger <= 0' should never hold, but did in 5 of 5 worlds...
    """
    experiment = Experiment.of(
        model, None, days, agents, worlds, seed, warmup_days, measures, threads, overrides
    )
    experiment = experiment.with_network(network).with_town(map, venues)
    _assert_condition(experiment, condition, False, executor, progress)


@takes_keywords
def assert_always(
    model: Model,
    condition: str,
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
) -> None:
    """Fails unless a condition holds for every agent after every step.

    Parameters
    ----------
    model : Model
        The model to test.
    condition : str
        An expression, such as "food >= 1", or the name of one of `measures`. It is tested for the
        living, after the warm-up.
    days : float or timedelta
        The game days that are tested.

    Other Parameters
    ----------------
    {shared}

    Raises
    ------
    AssertionError
        For the earliest failure, with the lines of code that replay it, as in `assert_never`.
    ModelError
        For a mistake in the test itself, such as an unknown name.

    Examples
    --------
    >>> import needsim as ns
    >>> ns.testing.assert_always(ns.example("household"), "food >= 1", days=10, agents=4)
    """
    experiment = Experiment.of(
        model, None, days, agents, worlds, seed, warmup_days, measures, threads, overrides
    )
    experiment = experiment.with_network(network).with_town(map, venues)
    _assert_condition(experiment, condition, True, executor, progress)


@takes_keywords
def assert_metric(
    model: Model,
    metric: str,
    low: float | None,
    high: float | None,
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
) -> None:
    """Fails unless `low <= metric <= high`.

    A ``.min`` or a ``.max`` must lie in that range in every world. Any other metric is reduced over
    agents and then worlds, as in `sweep_points`. A ``.first`` fails any `high` if there is a world
    in which it never held.

    Parameters
    ----------
    model : Model
        The model to test.
    metric : str
        A name such as "sleep.hours_per_day".
    low : float or None
        The least that passes, in the metric's own unit. None leaves this end open.
    high : float or None
        The most that passes. None leaves this end open.
    days : float or timedelta
        The game days that are measured.

    Other Parameters
    ----------------
    {shared}

    Raises
    ------
    AssertionError
        If the metric is out of range. The message names the agent that is furthest out, in the
        world that is furthest out, and has the lines of code that replay it.
    ModelError
        For a mistake in the test itself, such as an unknown metric.

    Examples
    --------
    >>> import needsim as ns
    >>> model = ns.example("household")
    >>> ns.testing.assert_metric(model, "sleep.hours_per_day", 7, 9, days=10, agents=4)
    """
    experiment = Experiment.of(
        model, [metric], days, agents, worlds, seed, warmup_days, measures, threads, overrides
    )
    experiment = experiment.with_network(network).with_town(map, venues)
    (name,) = experiment.metrics
    allowed = Range.of(low, high, name)
    by_world = _measure(experiment, executor, progress)
    is_extreme = statistic(name) in ("min", "max")
    tested = by_world if is_extreme else experiment.over_worlds(by_world[:, None])
    if statistic(name) == "first" and np.isfinite(allowed.high) and np.isinf(by_world).any():
        tested = np.array([np.inf])  # The run's end is only the earliest that it could be there.
    failures = int(np.count_nonzero(allowed.side(tested)))
    if failures == 0:
        return

    reduced = float(tested.min() if tested.min() < allowed.low else tested.max())
    often = f"; it is not in {failures} of {len(tested)} worlds" if len(tested) > 1 else ""
    furthest, side = (
        (np.nanargmin, "lowest") if reduced < allowed.low else (np.nanargmax, "highest")
    )
    replay = Replay(experiment, int(furthest(by_world)))
    by_agent = replay.measure(name)
    if is_mean(name) and (weights := experiment.setup().weights) is not None:
        by_agent = np.where(weights > 0, by_agent, np.nan)
    agent = int(furthest(by_agent))
    own = float(by_agent[agent])
    # All the digits, where fewer would seem to be in range.
    figure = repr(reduced) if float(f"{reduced:g}") in allowed else f"{reduced:g}"
    raise AssertionError(
        f"{name} is {figure}, but should be {allowed}{often}\n"
        f"The {side} agent of the {side} world has {own:g}: "
        + replay.story(agent, _moment(replay, name, agent, own))
    )


def _measure(experiment: Experiment, executor: Executor, progress: Progress) -> Floats:
    """The experiment's one metric: (worlds,). Fails if any has nobody to test."""
    experiment = experiment.with_checked_metrics({})
    experiment.check_points({})
    experiment.require_memory(1, 0, "split the test")
    with reporter(progress, "assert") as report:
        table: Floats = evaluate(experiment, Points.of({}), executor, report)[0]
    if np.isnan(table).all():
        raise AssertionError(
            "nobody who counts was alive in the measured days of any world, so nothing was tested"
        )
    if len(empty := np.flatnonzero(np.isnan(table))):
        raise AssertionError(
            f"nobody who counts was alive in the measured days of {len(empty)} of {len(table)} "
            f"worlds, such as world {empty[0]}, so nothing was tested there; if they died in the "
            "warm-up, shorten warmup_days to see why"
        )
    return table[:, 0]


def _assert_condition(
    experiment: Experiment, condition: str, expected: bool, executor: Executor, progress: Progress
) -> None:
    if not isinstance(condition, str):
        raise TypeError(
            f"condition must be an expression in quotes, such as 'hunger <= 0', "
            f"got {shown(condition)}"
        )
    name = normalize(plain_characters(condition).strip())
    if name not in experiment.measures:
        name = experiment.unused_name("condition")
    text = experiment.measures.get(name, condition)
    to_expr(str(text), "condition")  # By itself, so that the brackets below mend nothing.
    metric = f"{name}.first"
    experiment = dataclasses.replace(
        experiment,
        metrics=(metric,),
        measures={**experiment.measures, name: f"not ({text}\n)" if expected else text},
    )
    firsts = _measure(experiment, executor, progress)
    failures = int(np.isfinite(firsts).sum())
    if failures == 0:
        return

    replay = Replay(experiment, int(np.nanargmin(firsts)))
    agent = int(np.nanargmin(replay.measure(metric)))
    raise AssertionError(
        f"{condition!r} should {'always' if expected else 'never'} hold, but "
        f"{'failed' if expected else 'did'} in {failures} of {len(firsts)} worlds\n"
        f"The first time: {replay.story(agent, float(np.nanmin(firsts)))}"
    )


def _moment(replay: Replay, metric: str, agent: int, own: float) -> float:
    """The `time` that gave `agent` its figure `own`; the end, for a figure of the whole run."""
    subject, _, kind = metric.partition(".")
    if kind in ("ever", "first"):
        return min(float(replay.measure(f"{subject}.first")[agent]), replay.experiment.end)
    if kind in ("min", "max"):
        text = replay.experiment.measures.get(subject, subject)
        return replay.first_time(f"({text}\n) == {own!r}", agent)
    return replay.experiment.end
