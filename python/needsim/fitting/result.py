"""What `fit` returns."""

# A method that is only a docstring gets its body from needsim/lending.py.
# mypy: disable-error-code="empty-body"

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from needsim.base.wording import counted
from needsim.experiments.points import Floats
from needsim.experiments.targets import Range
from needsim.experiments.tuning import Met
from needsim.fitting.observed import Observed
from needsim.fitting.solver import Stop
from needsim.model import Model

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_STOPS = {
    "settled": "Stopped because nothing gained any more.",
    "budget": "Stopped because the budget was spent; a larger one may fit better.",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit:
    """What `fit` found.

    `predicted`, `rmse`, `errors` and `achieved` are for people whom the search never saw: those of
    `Simulation(model, agents, worlds=check_worlds, seed=check_seed)`.

    Attributes:
        model: The model with `values` in place.
        values: The best number found for each path.
        intervals: By path: its `value`; the `low` and `high` of a 95% interval; `identified`, which
            is false if the data cannot pin it down; `at_bound`; and a `note` that says why not.
        achieved: Each target's metric.
        met: Whether `achieved` meets each target. `bool(met)` says whether it meets them all.
        history: One row for each point tried: its batch's `generation`, the `worlds` that it ran,
            its number at each path, each target's metric, and its `loss`. That is the RMSE with
            each column divided by its scale, and more if a target is missed.
        targets: The (low, high) in which each metric counts as met.
        bounds: The (low, high) in which each path was searched.
        check_seed: The seed of the check.
        check_worlds: The number of worlds in the check.
        check_points: The points that the check and the intervals took, beyond `history`.
        attrs: The first `model` (as TOML), the search's `seed`, and the `needsim_version`.
        stopped: Why the search ended: "settled" or "budget".
    """

    model: Model
    values: dict[str, float]
    intervals: pd.DataFrame
    achieved: dict[str, float]
    met: Met
    history: pd.DataFrame
    targets: dict[str, tuple[float, float]]
    bounds: dict[str, tuple[float, float]]
    check_seed: int
    check_worlds: int
    check_points: int
    attrs: dict[str, Any]
    stopped: Stop
    _observed: Observed
    _day: Floats

    @property
    def predicted(self) -> pd.DataFrame:
        """The fitted model's day, with the rows and columns of `observed`, and no cell left out."""
        return self._observed.in_its_form(self._day)

    @property
    def rmse(self) -> float:
        """The root mean square of `predicted` less `observed`, over all the observed cells."""
        return _root_mean_square(self._day, self._observed.values)

    @property
    def errors(self) -> pd.Series:
        """The same for each column alone."""
        import pandas as pd

        pairs = zip(self._day.T, self._observed.values.T, strict=True)
        errors = [_root_mean_square(*pair) for pair in pairs]
        return pd.Series(errors, list(self._observed.columns), name="rmse")

    @property
    def why_stopped(self) -> str:
        """`stopped` as a sentence."""
        return _STOPS[self.stopped]

    def plot(self) -> Figure:
        """Draws observed against fitted through the day, with a panel for each column."""

    def _headline(self) -> str:
        identified = self.intervals["identified"].sum()
        return (
            f"RMSE {self.rmse:.3g} after {counted(len(self.history), 'point')}, "
            f"{identified} of {counted(len(self.values), 'path')} identified"
        )

    def __repr__(self) -> str:
        lines = [f"Fit: {self._headline()}"]
        lines += [
            f"  {path} = {row['value']:.4g} ({row['low']:.4g} to {row['high']:.4g})"
            + (f", which {row['note']}" if row["note"] else "")
            for path, row in self.intervals.iterrows()
        ]
        lines += [
            f"  {name}: {self.achieved[name]:.4g}, {'met' if self.met[name] else 'NOT met'} "
            f"({Range(*target)})"
            for name, target in self.targets.items()
        ]
        return "\n".join([*lines, f"  {self.why_stopped}"])

    def _repr_html_(self) -> str:
        """The display in a notebook."""


def _root_mean_square(predicted: Floats, observed: Floats) -> float:
    differences = (predicted - observed)[~np.isnan(observed)]
    return float(np.sqrt(np.mean(differences**2))) if len(differences) else np.nan
