"""Tuning: finds the numbers at which a model meets its targets, with CMA-ES."""

from __future__ import annotations

import dataclasses
import math
import warnings
from collections.abc import Generator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from needsim.experiments.evaluation import evaluate, part_of
from needsim.experiments.executors import Executor
from needsim.experiments.experiment import Experiment, Report
from needsim.experiments.points import Bounds, Floats, Points, blaming, checked_bounds
from needsim.experiments.reduce import over_worlds
from needsim.experiments.targets import Range, Target, checked_targets, loss
from needsim.model import Model
from needsim.progress import Progress, reporter
from needsim.simulation.arguments import Agents, whole

if TYPE_CHECKING:
    import pandas as pd

# The check has this many times the search's worlds, so it costs about one generation.
_CHECK_FACTOR = 16
# The first spread of the search, as a share of each path's bounds.
_SPREAD = 0.3


class Met(dict[str, bool]):
    """Whether each target is met, by metric. As a whole it is true only if all of them are."""

    def __bool__(self) -> bool:
        return all(self.values())


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Tuning:
    """What `tune` found.

    Attributes:
        model: The model with `values` in place.
        values: The best number found for each path.
        achieved: Each target's metric, for people whom the search never saw: those of
            `Simulation(model, agents, worlds=check_worlds, seed=check_seed)`.
        met: Whether `achieved` meets each target. `bool(met)` says whether it meets them all.
        history: One row for each point tried: its `generation`, its number at each path, each
            metric, and its `loss`, which is below 1 where every target was met.
        targets: The (low, high) in which each metric counts as met.
        bounds: The (low, high) in which each path was searched.
        check_seed: The seed of the check.
        check_worlds: The number of worlds in the check.
        attrs: The first `model` (as TOML), the search's `seed`, and the `needsim_version`.
    """

    model: Model
    values: dict[str, float]
    achieved: dict[str, float]
    met: Met
    history: pd.DataFrame
    targets: dict[str, tuple[float, float]]
    bounds: dict[str, tuple[float, float]]
    check_seed: int
    check_worlds: int
    attrs: dict[str, Any]

    def __repr__(self) -> str:
        lines = [
            f"Tuning: {sum(self.met.values())} of {len(self.met)} targets met, "
            f"after {len(self.history)} points"
        ]
        lines += [f"  {path} = {value:.4g}" for path, value in self.values.items()]
        lines += [
            f"  {name}: {self.achieved[name]:.4g}, {'met' if self.met[name] else 'NOT met'} "
            f"({Range(*target)})"
            for name, target in self.targets.items()
        ]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        from needsim.display.html import tuning_html

        return tuning_html(self)


def tune(
    model: Model,
    bounds: Bounds,
    targets: Mapping[str, Target],
    budget: int = 2000,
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
) -> Tuning:
    """Searches for numbers at which the model meets every target, and checks them on new people.

    The search starts from the model's own numbers, and ends when every target is safely met or the
    budget is spent. It is reproducible from `seed`. The other arguments are those of `sweep`, and
    metrics are reduced as in `sweep_points`.

    Args:
        model: The model.
        bounds: For each path to tune, the (low, high) to search.
        targets: For each metric, a value, which is met within 2%, or (low, high), where None or
            infinity leaves that end open.
        budget: The most points to try.

    Returns:
        The best point that was found, whether or not it meets the targets: see `Tuning.met`.
    """
    ranges = checked_targets(targets)
    experiment = Experiment.of(
        model, ranges, days, agents, worlds, seed, warmup_days, measures, threads
    )
    budget = whole(budget, "budget", least=1)
    space = _Space(*checked_bounds(model, bounds))
    start = space.start(model)
    experiment = experiment.with_checked_metrics(space.points(start[None])[0])
    experiment.refuse_clash(space.paths)
    space.check_ends(model)
    population = 12 + 2 * math.floor(3 * math.log(len(space.paths) + 1))
    experiment.require_memory(population + 1, len(space.paths), "tune fewer paths")

    def measure(trial: Experiment, numbers: Floats, report: Report) -> Floats:
        return over_worlds(evaluate(trial, space.points(numbers), executor, report), trial.metrics)

    random = np.random.default_rng(experiment.seed)
    check = dataclasses.replace(
        experiment,
        seed=(experiment.seed + int(random.integers(1, 2**31))) % 2**64,
        worlds=_CHECK_FACTOR * experiment.worlds,
    )
    search = _search(space.to_unit(start), population, random)
    tried: list[Floats] = []
    spent, work = 0, budget + _CHECK_FACTOR
    with reporter(progress, "tune") as report:
        # The model's own numbers come first, so the answer is never worse than they are.
        numbers = np.vstack([start, space.from_unit(next(search))])
        while True:
            numbers = numbers[: budget - spent]
            part = part_of(report, spent / work, (spent + len(numbers)) / work)
            measured = measure(experiment, numbers, part)
            losses = loss(ranges, measured)
            tried.append(np.column_stack([numbers, measured, losses]))
            spent += len(numbers)
            if spent == budget or losses.min() == 0:
                break
            numbers = space.from_unit(search.send(losses[-population:]))
        rows = np.vstack(tried)
        best = rows[[rows[:, -1].argmin()], : len(space.paths)]
        checked = measure(check, best, part_of(report, spent / work, 1))

    values = space.points(best)[0]
    achieved = dict(zip(ranges, checked[0].tolist(), strict=True))
    return Tuning(
        model=model.replace(values),
        values=values,
        achieved=achieved,
        met=Met({name: achieved[name] in target for name, target in ranges.items()}),
        history=_history(experiment, space.paths, tried),
        targets={name: (target.low, target.high) for name, target in ranges.items()},
        bounds=space.bounds(),
        check_seed=check.seed,
        check_worlds=check.worlds,
        attrs=experiment.attributes(),
    )


@dataclass(frozen=True, eq=False)
class _Space:
    """The box that is searched. The search itself sees the unit cube."""

    paths: list[str]
    lows: Floats
    highs: Floats

    def bounds(self) -> dict[str, tuple[float, float]]:
        ends = zip(self.lows.tolist(), self.highs.tolist(), strict=True)
        return dict(zip(self.paths, ends, strict=True))

    def start(self, model: Model) -> Floats:
        """The model's own numbers, brought within bounds; the middle where it has none."""
        declared = [model.get(path) for path in self.paths]
        own = np.array([each if isinstance(each, int | float) else np.nan for each in declared])
        middle = (self.lows + self.highs) / 2
        return np.where(np.isnan(own), middle, np.clip(own, self.lows, self.highs))

    def check_ends(self, model: Model) -> None:
        """Refuses a bound that its field cannot take, before the search strays there."""
        middle = self.points((self.lows + self.highs)[None] / 2)[0]
        for path, ends in self.bounds().items():
            for end in ends:
                point = {**middle, path: end}
                with blaming(point):
                    model.replace(point)

    def points(self, numbers: Floats) -> Points:
        return Points.of(dict(zip(self.paths, numbers.T, strict=True)))

    def to_unit(self, numbers: Floats) -> Floats:
        return (numbers - self.lows) / (self.highs - self.lows)

    def from_unit(self, unit: Floats) -> Floats:
        return np.clip(self.lows + unit * (self.highs - self.lows), self.lows, self.highs)


def _search(
    start: Floats, population: int, random: np.random.Generator
) -> Generator[Floats, Floats, None]:
    """Yields generations in the unit cube, (population, paths), and is sent their losses.

    A search that has settled or stalled begins again somewhere else.
    """
    import cma

    size = len(start)
    options = {
        "bounds": [0, 1],
        "popsize": population,
        "randn": lambda *shape: random.standard_normal(shape),
        "seed": np.nan,  # Leaves NumPy's global state alone.
        "signals_filename": "",
        "tolfun": 1e-7,
        "tolx": 1e-4,
        "verbose": -9,
    }
    while True:
        with warnings.catch_warnings(action="ignore"):
            # cma needs two dimensions, so a lone path gets a second one that nothing reads.
            padded = np.append(start, 0.5) if size == 1 else start
            strategy = cma.CMAEvolutionStrategy(padded, _SPREAD, options)
        settled = False
        while not settled:
            with warnings.catch_warnings(action="ignore"):
                generation = strategy.ask()
            losses = yield np.array(generation)[:, :size]
            with warnings.catch_warnings(action="ignore"):
                strategy.tell(generation, losses.tolist())
                settled = bool(strategy.stop())
        start = random.random(size)


def _history(experiment: Experiment, paths: list[str], tried: list[Floats]) -> pd.DataFrame:
    import pandas as pd

    columns = [*paths, *experiment.metrics, "loss_" if "loss" in paths else "loss"]
    history = pd.DataFrame(np.vstack(tried), columns=columns).rename_axis("point")
    generations = np.repeat(np.arange(len(tried)), [len(rows) for rows in tried])
    history.insert(0, "generation_" if "generation" in paths else "generation", generations)
    history.attrs.update(experiment.attributes())
    return history
