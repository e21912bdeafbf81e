"""Tuning: finds the numbers at which a model meets its targets."""

# A method that is only a docstring gets its body from needsim/lending.py.
# mypy: disable-error-code="empty-body"

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Mapping
from concurrent import futures
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from needsim.base.advice import for_reader
from needsim.base.progress import reporter
from needsim.base.wording import listed
from needsim.experiments.evaluation import evaluating
from needsim.experiments.executors import DaskClient
from needsim.experiments.experiment import Experiment
from needsim.experiments.found import Found, found_fields
from needsim.experiments.keywords import takes_keywords
from needsim.experiments.proposals import population
from needsim.experiments.search import Search, Stop
from needsim.experiments.space import LogBounds, Space
from needsim.experiments.targets import checked_targets
from needsim.model import Model
from needsim.population import Population
from needsim.simulation.arguments import whole
from needsim.simulation.reduce import warn_of_empty_worlds
from needsim.town import Map, Venues

if TYPE_CHECKING:
    import pandas as pd

#: A check has this many times its search's worlds, so it costs about one generation.
CHECK_FACTOR = 16
_GROWTH = 4
# How widely a search first looks, as a share of each path's bounds.
_FIRST_SPREAD = 0.3
_LATER_SPREAD = 0.05
_STOPS = {
    "met": "every target was met in the search's own worlds",
    "budget": "the budget was spent",
    "exhausted": "every point within the bounds was tried",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Tuning(Found):
    """What `tune` found. You do not make one yourself.

    Print it for a summary. Read `met` for the verdict, and not `stopped`.

    Attributes
    ----------
    model : Model
        The model with `values` in place, and without the call's `overrides`.
    values : dict
        The best number found for each path.
    achieved : dict
        Each target's metric, for people whom the search never saw: those of `Simulation(model,
        agents, worlds=check_worlds, seed=check_seed, overrides=overrides)`.
    met : dict
        Whether `achieved` meets each target. `bool(met)` says whether it meets them all.
    history : pandas.DataFrame
        A row for each point tried: its `generation`, the `worlds` that it ran, its number at each
        path, each target's metric, and its `loss`, which is below 1 where all were met.
    targets : dict
        The (low, high) in which each metric counts as met.
    bounds : dict
        The (low, high) in which each path was searched.
    check_seed : int
        The seed of the run that gave `achieved`.
    check_worlds : int
        The number of worlds in that run.
    attrs : dict
        The first `model` (as TOML), the search's `seed`, and the `needsim_version`.
    stopped : str
        Why the search ended: "met" if every target was safely met in its own worlds, "budget", or
        "exhausted" if the bounds hold few points and it tried them all.
    log_paths : tuple of str
        The paths that were searched on a log scale.
    """

    stopped: Stop | None = None
    log_paths: tuple[str, ...] = ()

    @property
    def why_stopped(self) -> str:
        """`stopped` as a sentence, with what to try next if a target is not met."""
        if self.stopped is None:
            return ""
        cause = f"Stopped because {_STOPS[self.stopped]}."
        if not self.met:
            return f"{cause} {self._advice()}"
        return cause if self.stopped == "met" else f"{cause} Every target is met all the same."

    def _advice(self) -> str:
        missed = [name for name, met in self.met.items() if not met]
        tried = self.history
        if lacking := [name for name in missed if np.isnan(self.achieved[name])]:
            return f"Nobody was alive to give {listed(lacking)}: change bounds or warmup_days."
        if self.stopped == "met" or tried.iloc[:, -1].min() < 1:
            more = for_reader("worlds or days", command="--worlds or --days")
            return f"Other people miss what some in the search met: raise {more}."
        # A metric also moves when the search goes on with more worlds.
        moved = tried.groupby(tried.columns[1])[missed].nunique().max() > 1
        if len(tried) > 1 and (still := [name for name in missed if not moved[name]]):
            return f"No point moved {listed(still)}: tune other paths, or change the bounds."
        if edge := [path for path in self.values if not 0.01 < self._place(path) < 0.99]:
            return f"The best point is at a bound of {listed(edge)}: widen it, or relax a target."
        if self.stopped == "exhausted":
            return "Tune other paths too, or relax a target."
        budget = for_reader("budget", command="--budget")
        return f"Raise {budget}, or relax a target if they conflict."

    def _place(self, path: str) -> float:
        """Where a path's value lies within its bounds, 0..1, on the scale of the search."""
        numbers = [*self.bounds[path], self.values[path]]
        low, high, value = np.log(numbers) if path in self.log_paths else numbers
        return float((value - low) / (high - low)) if high > low else 1

    def __repr__(self) -> str:
        lines = [
            f"Tuning: {sum(self.met.values())} of {len(self.met)} targets met, "
            f"after {len(self.history)} points"
        ]
        lines += [f"  {path} = {value:.4g}" for path, value in self.values.items()]
        lines += self._target_lines()
        if self.stopped:
            lines.append(f"  {self.why_stopped}")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        """The display in a notebook."""


@takes_keywords
def tune(
    model: Model,
    bounds: Mapping[str, tuple[float, float] | LogBounds],
    targets: Mapping[str, float | tuple[float | None, float | None]],
    budget: int = 2000,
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
) -> Tuning:
    """Searches for numbers at which the model meets every target, and checks them on new people.

    The search starts from the model's own numbers, and ends when every target is safely met or the
    budget is spent. If its answer suits only the people of its own `worlds`, it goes on with 4 and
    then 16 times as many. It is reproducible from `seed`. Metrics are reduced as in `sweep_points`.

    Parameters
    ----------
    model : Model
        The model to start from.
    bounds : dict
        For each path to tune, the (low, high) to search, or `log(low, high)`. A field that takes
        only whole numbers, or steps that divide a day, gets only those.
    targets : dict
        For each metric, a value, which is met within 2%, or (low, high), where None or infinity
        leaves that end open.
    budget : int, default 2000
        The most points to try.
    days : float or timedelta
        The game days that are measured at each point.

    Returns
    -------
    Tuning
        The best point that was found, whether or not it meets the targets: see `Tuning.met`.

    Other Parameters
    ----------------
    {shared}

    Raises
    ------
    ModelError
        For a bad path or metric, a bound that its field cannot take, and a path that cannot act.
    SimulationError
        For a fault that only a run can show, such as a NaN.

    See Also
    --------
    fit, log

    Examples
    --------
    >>> import needsim as ns
    >>> bounds = {"hunger.decay": (0.02, 0.2)}
    >>> targets = {"eat.starts_per_day": (3.5, 4.5)}
    >>> tuning = ns.tune(ns.example("household"), bounds, targets, days=7, worlds=4)
    >>> bool(tuning.met), round(tuning.achieved["eat.starts_per_day"])
    (True, 4)
    """
    ranges = checked_targets(targets)
    experiment = Experiment.of(
        model, ranges, days, agents, worlds, seed, warmup_days, measures, threads, overrides
    )
    experiment = experiment.with_network(network).with_town(map, venues)
    budget = whole(budget, "budget", least=1)
    space = Space.of(model, bounds)
    start = space.start(model)
    experiment = experiment.with_checked_metrics(space.point(start))
    experiment.check_points(space.point(start), space.point(space.middle), ranging=space.paths)
    check, random = plan_check(experiment, space, population(space) + 1, "tune")
    crowd = dataclasses.replace(check, seed=experiment.seed)
    call = {"function": "tune", "bounds": space, "targets": ranges, "budget": budget}
    with (
        evaluating(experiment, executor, checkpoint, call) as evaluate,
        reporter(progress, "tune") as report,
    ):
        search = Search(space, ranges, budget, random, evaluate, report)
        trial = experiment
        best = search.run(trial, start, _FIRST_SPREAD)
        # A few people can meet a target by luck. If more of them miss it, go on with more.
        while search.left and trial.worlds < crowd.worlds and not search.holds(crowd, best):
            trial = dataclasses.replace(trial, worlds=_GROWTH * trial.worlds)
            best = search.run(trial, best, _LATER_SPREAD)
        checked = search.check(check, best)

    warn_of_empty_worlds(checked, check.metrics)
    metrics = check.over_worlds(checked)
    return Tuning(
        **found_fields(model, experiment, space, ranges, search.tried, best, check, metrics),
        stopped=search.stopped,
        log_paths=tuple(axis.path for axis in space.axes if axis.is_log),
    )


def plan_check(
    experiment: Experiment, space: Space, batch: int, verb: str
) -> tuple[Experiment, np.random.Generator]:
    """The experiment on more and other people that checks a search, and the search's own draws.

    It first refuses a search that could not run: one whose bounds the
    model cannot take, or whose `batch` of points would not fit in memory in the check's worlds.
    """
    experiment.refuse_clash(space.paths)
    space.check_ends(experiment.model)
    random = np.random.default_rng(experiment.seed)
    seed = (experiment.seed + int(random.integers(1, 2**31))) % 2**64
    check = dataclasses.replace(experiment, worlds=CHECK_FACTOR * experiment.worlds, seed=seed)
    check.require_memory(batch, len(space.paths), f"{verb} fewer paths")
    return check, random
