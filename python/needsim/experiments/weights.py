"""The shortcut for sweeps of mood weights.

By default, mood is a weighted mean of one term for each drive. Where it is that for everybody, no
event adds to it, everybody is alive, and nothing reads mood or the swept weights, every weighting
lives the same life. One run that measures the terms then serves them all.
"""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from needsim.errors import ModelError
from needsim.experiments.batches import free_paths, needs_own_model
from needsim.experiments.experiment import Experiment
from needsim.experiments.points import Floats, Indices, Points, alike
from needsim.model.questions import weights_only_average
from needsim.simulation.arguments import measure_table
from needsim.simulation.mood import weighted_mood
from needsim.simulation.reduce import statistic
from needsim.simulation.setup import Override

_LINEAR = ("mood.mean", "mood.last")


@dataclass(frozen=True, eq=False)
class Shortcut:
    """A smaller experiment, from whose results those of the whole follow.

    Attributes
    ----------
    experiment
        Measures each drive's term of mood, in place of mood.
    points
        One of each group of points that differ only in their weights.
    """

    experiment: Experiment
    points: Points
    _metrics: tuple[str, ...]
    _terms: list[str]
    _weights: Floats
    _order: Indices
    _starts: Indices

    @classmethod
    def find(cls, experiment: Experiment, points: Points) -> Shortcut | None:
        """The shortcut, or None where it could be wrong or would save little."""
        drives = experiment.model.drive_names
        swept = {f"{drive}.weight" for drive in drives} & points.columns.keys()
        if not swept or experiment.day:
            return None
        others = (column.codes for path, column in points.columns.items() if path not in swept)
        order, starts = alike(points.count, others)
        lives = len(starts) - 1
        if 2 * lives > points.count or _steers(experiment, points, swept):
            return None
        # The weights and their product, with the core's copies, and the terms of each life.
        numbers = 3 * points.count * (len(drives) + experiment.worlds)
        numbers += lives * experiment.worlds * len(_LINEAR) * len(drives)
        experiment.require_memory(
            points.count, len(points.columns), "sweep fewer weights", 8 * numbers
        )
        weights = _weights(experiment, points)
        if weights is None:
            return None

        terms = [experiment.unused_name(f"mood_term_{index}") for index in range(len(drives))]
        measures = {term: f"{drive}.mood_curve" for term, drive in zip(terms, drives, strict=True)}
        smaller = dataclasses.replace(
            experiment,
            metrics=tuple(part for name in experiment.metrics for part in _parts(name, terms)),
            measures={**experiment.measures, **measures},
        )
        chosen = points.take(order[starts[:-1]])
        return cls(smaller, chosen, experiment.metrics, terms, weights, order, starts)

    def expand(self, measured: Floats) -> Floats:
        """The (points, worlds, width) of the whole experiment, from those of the smaller."""
        # Each part of a breakdown is expanded as if it were a world.
        measured = measured.reshape(len(measured), -1, len(self.experiment.metrics))
        table = np.empty((len(self._order), measured.shape[1], len(self._metrics)))
        for index, name in enumerate(self._metrics):
            columns = [self.experiment.metrics.index(part) for part in _parts(name, self._terms)]
            for parts, (start, end) in zip(measured, pairwise(self._starts), strict=True):
                group = self._order[start:end]
                if name in _LINEAR:
                    moods = _moods(parts[:, columns], self._weights[group])
                    table[group, :, index] = moods.T
                else:
                    table[group, :, index] = parts[:, columns[0]]
        return table.reshape(len(table), self.experiment.worlds, -1)


def _moods(terms: Floats, weights: Floats) -> Floats:
    """(rows, weightings). A breakdown also has rows of NaN or of weights, alike for every drive."""
    is_alike = ((terms == terms[:, :1]) | np.isnan(terms)).all(axis=1, keepdims=True)
    return np.where(is_alike, terms[:, :1], weighted_mood(np.nan_to_num(terms).clip(0, 1), weights))


def _parts(metric: str, terms: list[str]) -> list[str]:
    """What is measured in place of `metric`."""
    return [f"{term}.{statistic(metric)}" for term in terms] if metric in _LINEAR else [metric]


def _steers(experiment: Experiment, points: Points, swept: set[str]) -> bool:
    """Whether the swept weights could reach a metric, other than as the weights of a mean."""
    if any(name.startswith("mood.") and name not in _LINEAR for name in experiment.metrics):
        return True
    if any(needs_own_model(experiment.model, path) for path in swept):
        return True
    asked = {name.partition(".")[0] for name in experiment.metrics}
    measures = measure_table({n: text for n, text in experiment.measures.items() if n in asked})
    drives = [path.partition(".")[0] for path in swept]
    numeric = [path for path, column in points.columns.items() if column.values.dtype != object]
    try:
        # One question covers all the numbers that can be worlds of one simulation.
        free = free_paths(experiment.model._at_point(points[0]), points)
        covered = [path for path in numeric if path in free]
        varied = [Override(path, points.numbers(path), beneath_types=True) for path in covered]
        given = [*experiment.setup().columns, *varied, *experiment.overrides]
        overrides = [override.as_unknown().to_core() for override in given]
        keys = (column.codes for path, column in points.columns.items() if path not in covered)
        order, starts = alike(points.count, keys)
        models = (experiment.model._at_point(points[index]) for index in order[starts[:-1]])
        return not all(weights_only_average(model, drives, measures, overrides) for model in models)
    except ModelError:
        return True  # The full run will name the point that is at fault.


def _weights(experiment: Experiment, points: Points) -> Floats | None:
    """(points, drives), if they are all allowed, and are numbers that every agent shares."""
    model = experiment.model
    paths = [f"{drive}.weight" for drive in model.drive_names]
    present = {kind for kind, count in experiment.groups if count}
    personal = [
        path for kind in model.agent_types if kind.name in present for path in kind.overrides
    ]
    personal += [path.partition(":")[2] for path in points.columns if ":" in path]
    for_all = {o.path: o.value for o in experiment.overrides if isinstance(o.value, int | float)}
    personal += [
        p.rpartition(":")[2] for p in experiment.overridden if ":" in p or p not in for_all
    ]
    if not set(personal).isdisjoint(paths):
        return None
    weights = np.empty((points.count, len(paths)))
    for index, path in enumerate(paths):
        declared = for_all.get(path, model.get(path))
        if path in points.columns:
            weights[:, index] = points.numbers(path)
        else:
            weights[:, index] = declared if isinstance(declared, int | float) else np.nan
    with np.errstate(over="ignore"):
        totals = weights.sum(axis=1)
    allowed = (weights >= 0).all() and (totals > 0).all() and np.isfinite(totals).all()
    return weights if allowed else None
