"""What experiments and displays ask the core about a model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from needsim import _core
from needsim.model.model import Model
from needsim.model.values import typed_path

#: Named expressions, parsed.
Measures = Sequence[tuple[str, _core.Expr]]


def check_types(model: Model, names: Iterable[str | None]) -> None:
    """Raises ModelError for one that is no agent type of the model."""
    for name in names:
        model._core.check_type(name)


def metric_names(model: Model, metrics: Sequence[str] | None, measures: Measures) -> list[str]:
    """The metrics that a run would give, each once. Raises ModelError as the run would."""
    return model._core.metric_names(metrics, measures)


def reads_network(model: Model, measures: Measures) -> bool:
    """Whether a field or one of `measures` calls `network_mean` or `network_total`."""
    return model._core.reads_network(measures)


def words(model: Model, measures: Measures, overrides: _core._Overrides) -> set[str]:
    """The names that any expression reads, and the built-in functions it calls, as "total()"."""
    return set(model._core.words(measures, overrides))


def taking_arrays(model: Model, paths: Sequence[str]) -> list[str]:
    """Those of `paths` whose fields can have a number for each world of a simulation."""
    return model._core.taking_arrays(paths)


def overlapping(model: Model, paths: Iterable[str]) -> set[str]:
    """Those of `paths` that are a part of another, or hold another, for whatever agent type."""
    routes = {path: model._core.route(typed_path(path))[1] for path in paths}
    wholes = {route[:end] for route in routes.values() for end in range(1, len(route))}
    given = set(routes.values())
    return {
        path
        for path, route in routes.items()
        if route in wholes or any(route[:end] in given for end in range(1, len(route)))
    }


def hidden(
    model: Model, paths: Iterable[str], overridden: Iterable[str]
) -> Iterator[tuple[str, str]]:
    """Each of `paths` that one of `overridden` replaces for all whom it reaches, with that one."""
    routes = {path: model._core.route(path) for path in overridden}
    for path in paths:
        kind, route = model._core.route(path)
        for other, (its_kind, whole) in routes.items():
            if its_kind in (None, kind) and route[: len(whole)] == whole:
                yield path, other


def reading_the_hour(model: Model, paths: Sequence[str], agent_type: str | None) -> list[str]:
    """Those of `paths` whose fields depend on the time of day, directly or not."""
    return model._core.reading_the_hour(paths, agent_type)


def best_and_worst(model: Model, drive: str) -> tuple[float, float]:
    """A drive's level when it is satisfied, and when it is at its worst."""
    return model._core.best_and_worst(drive)


def weights_only_average(
    model: Model, drives: Sequence[str], measures: Measures, overrides: _core._Overrides
) -> bool:
    """Whether those drives' weights do nothing but weigh the mean that is everybody's mood."""
    return model._core.weights_only_average(drives, measures, overrides)


class CurveSampler:
    """Samples any number of a model's curves, for which it compiles the model once."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._sample, self._types_changing = model._core.curve_sampler()

    def sample(self, path: str, x: NDArray[np.float64], kind: str | None) -> NDArray[np.float64]:
        """The curve at `path` at each `x`, unclamped, with the traits of agent 0 of seed 0."""
        return self._sample(path, x, kind)

    def types_changing(self, path: str) -> list[str]:
        """The agent types that override the field or curve at `path`, or anything that it reads."""
        return self._types_changing(path)
