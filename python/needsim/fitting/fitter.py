"""`fit`: checks its arguments, searches, and then judges the answer on new people."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent import futures
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from needsim.base.progress import reporter
from needsim.diaries import Diaries
from needsim.experiments.day import Day
from needsim.experiments.evaluation import evaluating, part_of
from needsim.experiments.executors import DaskClient
from needsim.experiments.experiment import Experiment
from needsim.experiments.found import found_fields
from needsim.experiments.keywords import takes_keywords
from needsim.experiments.space import LogBounds, Space
from needsim.experiments.targets import checked_targets
from needsim.experiments.tuning import CHECK_FACTOR, plan_check
from needsim.fitting import diary_reports
from needsim.fitting.coverage import require_every_slot, require_whole_steps
from needsim.fitting.diary_moments import DiaryMoments
from needsim.fitting.differences import Differences
from needsim.fitting.intervals import intervals
from needsim.fitting.objective import Objective
from needsim.fitting.observed import Observed
from needsim.fitting.probe import Probe
from needsim.fitting.result import Fit
from needsim.fitting.scoring import Check
from needsim.fitting.solver import Solver
from needsim.fitting.strata import Strata
from needsim.fitting.table_moments import TableMoments
from needsim.model import Model
from needsim.population import Population
from needsim.simulation.arguments import whole
from needsim.simulation.people_table import grouping
from needsim.simulation.reduce import warn_of_empty_worlds
from needsim.simulation.series import checked_weekdays, slot_hours
from needsim.town import Map, Venues

if TYPE_CHECKING:
    import pandas as pd

# The intervals' points have at least this many times the first worlds, to show their own noise.
_PROBE_FACTOR = 4
# The parts of the progress bar at which the search and then the check end.
_SEARCHED, _CHECKED = 0.7, 0.73


@takes_keywords
def fit(
    model: Model,
    bounds: Mapping[str, tuple[float, float] | LogBounds],
    observed: pd.DataFrame | Diaries,
    *,
    days: float | timedelta | np.timedelta64,
    warmup_days: float | timedelta | np.timedelta64 = 0,
    agents: int | Mapping[str, int] | Population = 1,
    by: str | None = None,
    weekdays: Iterable[int] | None = None,
    weights: Mapping[str, float] | None = None,
    targets: Mapping[str, float | tuple[float | None, float | None]] | None = None,
    budget: int = 4000,
    worlds: int = 1,
    seed: int = 0,
    measures: Mapping[str, str] | None = None,
    overrides: Mapping[str, object] | None = None,
    network: Any = None,
    map: Map | None = None,
    venues: pd.DataFrame | Venues | None = None,
    executor: futures.Executor | DaskClient | None = None,
    threads: int | None = None,
    progress: bool | Callable[[float], object] | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> Fit:
    """Searches for the numbers at which the model's days are most like the observed ones.

    It minimises a weighted mean of squared differences: the method of simulated moments. It starts
    from the model's own numbers, and goes on in 4 and then 16 times the `worlds` while chance
    matters. It is reproducible from `seed`.

    Parameters
    ----------
    model : Model
        The model to start from.
    bounds : dict
        For each path to fit, the (low, high) to search, or `log(low, high)`.
    observed : pandas.DataFrame or Diaries
        `Diaries`, whose tempogram and statistics are matched. Or an average day: a table with an
        `hour` column or index, which holds the starts of equal slots, and a column for each action,
        `idle`, level, measure or `mood` that was observed. An action's column is its share of the
        slot, 0..1. An empty cell is left out.
    days : float or timedelta
        The game days that are measured at each point: enough to reach every observed slot.
    by : str, optional
        "type", or a column of the population. `observed` then has a label or a column of that name,
        and each group is compared with its own.
    weekdays : list of int, optional
        The days of the week to compare, with 0 for Monday; by default, all. Hour 25 of a Friday is
        on Saturday.
    weights : dict, optional
        How much a table's column counts, if not 1. For diaries: an activity, "tempogram",
        "hours_per_day", "sd_hours", "share_doing" or "bouts_per_day". 0 leaves it out.
    targets : dict, optional
        Metrics that are to be met too, as in `tune`.
    budget : int, default 4000
        The most points that the search may try. The check and the intervals take about 50 more, and
        eight for each path.

    Returns
    -------
    Fit
        The fitted `model`, its `values` with their `intervals`, and how well it fits.

    Other Parameters
    ----------------
    {shared}

    Raises
    ------
    ModelError
        For a bad path or bound, and for a table or diaries that cannot be matched to the model.
    SimulationError
        For a fault that only a run can show, such as a NaN.

    See Also
    --------
    tune, Diaries

    Examples
    --------
    This day is simulated with work from 8:00, and the fit finds that hour again.

    >>> import needsim as ns
    >>> truth = ns.example("time_use").replace({"work_start": 8})
    >>> day = ns.Simulation(truth, 200, seed=1).run(days=2, bin_minutes=60).tempogram()
    >>> guess = truth.replace({"work_start": 10})
    >>> fit = ns.fit(guess, {"work_start": (6, 11)}, day, days=2, agents=100, budget=15)
    >>> round(fit.values["work_start"])
    8
    """
    ranges = {} if targets is None or targets == {} else checked_targets(targets)
    experiment = Experiment.of(
        model, ranges or None, days, agents, worlds, seed, warmup_days, measures, threads, overrides
    )
    experiment = experiment.with_network(network).with_town(map, venues)
    budget = whole(budget, "budget", least=1)
    space = Space.of(model, bounds)
    start = space.start(model)
    if "step_minutes" in space.paths:
        raise ValueError(
            "step_minutes: cannot be fitted, as every observed slot must hold whole steps; set it "
            "with model.replace"
        )
    kept_days = checked_weekdays(weekdays)
    moments: DiaryMoments | TableMoments
    if isinstance(observed, Diaries):
        moments = DiaryMoments(Strata.of(observed, experiment, by, kept_days), weights)
        experiment, identity = moments.strata.experiment, moments.sums
    else:
        experiment, table = _for_table(experiment, observed, by, kept_days)
        moments, identity = TableMoments(table, weights), table.values
    experiment = experiment.with_checked_metrics(space.point(start))
    experiment.check_points(space.point(start), space.point(space.middle), allows_unread=True)
    if isinstance(moments, TableMoments):
        require_every_slot(experiment, moments.observed)
    # At its largest, a batch is held about four times over while its days are pooled.
    planned, random = plan_check(experiment, space, 2 * max(2 * len(start), CHECK_FACTOR), "fit")
    check_seed = planned.seed
    call = {
        "function": "fit",
        "bounds": space,
        "observed": identity,
        "weights": None if weights is None else dict(weights),
        "targets": ranges,
        "budget": budget,
    }
    differences = Differences(space)
    with (
        evaluating(experiment, executor, checkpoint, call) as evaluate,
        reporter(progress, "fit") as report,
    ):
        objective = Objective(experiment, space, moments, evaluate)
        searching = part_of(report, 0, _SEARCHED)
        solver = Solver(space, ranges, budget, random, objective, differences, searching)
        best = solver.run(start)
        fresh = objective.with_seed(check_seed)
        check_crowd = CHECK_FACTOR * best.crowd
        check = fresh(best.numbers[None], check_crowd, part_of(report, _SEARCHED, _CHECKED))
        # Other people again, or the probe's noise would go with that of the residuals.
        others = objective.with_seed((check_seed + 1) % 2**64)
        crowd = max(best.crowd, _PROBE_FACTOR)
        probe = Probe(others, best.numbers, crowd, part_of(report, _CHECKED, 1))
        was_cut_short = solver.stopped == "budget"
        found, draws = intervals(
            objective, best.numbers, check.compared, probe, differences, was_cut_short, random
        )
        part_of(report, 0, 1)(1)

    warn_of_empty_worlds(check.by_world, [*experiment.metrics, "observed"])
    checked = dataclasses.replace(planned, worlds=check_crowd * experiment.worlds)
    day, statistics = check.compared.pooled[0], None
    if isinstance(moments, DiaryMoments):
        table, day, statistics = diary_reports.tables(moments, day)
    return Fit(
        **found_fields(
            model, experiment, space, ranges, solver.tried, best.numbers, checked, check.metrics[0]
        ),
        intervals=found,
        check_points=1 + probe.points,
        stopped=solver.stopped,
        _observed=table,
        _day=day,
        _statistics=statistics,
        _check=Check(checked, space.points(best.numbers[None]), by, kept_days),
        _draws=draws,
    )


def _for_table(
    experiment: Experiment, frame: pd.DataFrame, by: str | None, weekdays: tuple[int, ...] | None
) -> tuple[Experiment, Observed]:
    """The experiment that measures a day like the table's, and the checked table."""
    groups = None if by is None else grouping(experiment.setup(), by)[1]
    table = Observed.read(frame, experiment.model, experiment.measures, by, groups)
    require_whole_steps(experiment.model, table)
    minutes = table.slots.bin_minutes
    later = table.slots.days_later(slot_hours(minutes))
    day = Day(minutes, by, weekdays, tuple(table.series_names), later)
    return dataclasses.replace(experiment, day=day), table
