"""What the results of `tune` and `fit` have in common."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from needsim.base.docstrings import NO_ARGUMENTS
from needsim.experiments.experiment import Experiment
from needsim.experiments.points import Floats
from needsim.experiments.space import Space
from needsim.experiments.targets import Range
from needsim.model import Model

if TYPE_CHECKING:
    import pandas as pd


class Met(dict[str, bool]):
    """Whether each target is met, by metric. As a whole it is true only if all of them are."""

    def __bool__(self) -> bool:
        return all(self.values())


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Found:
    """The best point of a search, checked on people whom the search never saw.

    `Tuning` and `Fit` explain its fields.
    """

    __signature__ = NO_ARGUMENTS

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

    def _target_lines(self) -> list[str]:
        return [
            f"  {name}: {self.achieved[name]:.4g}, {'met' if self.met[name] else 'NOT met'} "
            f"({Range(*target)})"
            for name, target in self.targets.items()
        ]


def found_fields(
    model: Model,
    experiment: Experiment,
    space: Space,
    ranges: Mapping[str, Range],
    tried: list[Floats],
    best: Floats,
    check: Experiment,
    metrics: Floats,
) -> dict[str, Any]:
    """The fields of a `Found`. `metrics` are what `check` measured at the point `best`."""
    values = space.point(best)
    achieved = dict(zip(ranges, metrics.tolist(), strict=True))
    return {
        "model": model.replace(values),
        "values": values,
        "achieved": achieved,
        "met": Met({name: achieved[name] in target for name, target in ranges.items()}),
        "history": _history(experiment, space, tried),
        "targets": {name: (target.low, target.high) for name, target in ranges.items()},
        "bounds": space.bounds(),
        "check_seed": check.seed,
        "check_worlds": check.worlds,
        "attrs": experiment.attributes(),
    }


def _history(experiment: Experiment, space: Space, tried: list[Floats]) -> pd.DataFrame:
    """A search's table, from rows of generation, worlds, numbers, metrics and loss."""
    import pandas as pd

    paths = space.paths
    # A parameter may have one of these names.
    generation, worlds, loss = (
        f"{name}_" if name in paths else name for name in ("generation", "worlds", "loss")
    )
    columns = [generation, worlds, *paths, *experiment.metrics, loss]
    history = pd.DataFrame(np.vstack(tried), columns=columns).rename_axis("point")
    counts = [generation, worlds, *(axis.path for axis in space.axes if axis.is_whole)]
    history = history.astype(dict.fromkeys(counts, int))
    history.attrs.update(experiment.attributes())
    return history
