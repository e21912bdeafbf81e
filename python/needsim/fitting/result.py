"""What `fit` returns."""

# A method that is only a docstring gets its body from needsim/lending.py.
# mypy: disable-error-code="empty-body"

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from needsim.base.wording import counted
from needsim.diaries import Diaries
from needsim.experiments.found import Found
from needsim.experiments.points import Floats
from needsim.fitting.draws import Draws
from needsim.fitting.observed import Observed
from needsim.fitting.scoring import Check
from needsim.fitting.solver import Stop
from needsim.simulation.arguments import whole

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_STOPS = {
    "settled": "Stopped because nothing gained any more.",
    "budget": "Stopped because the budget was spent; a larger one may fit better.",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Found):
    """What `fit` found. You do not make one yourself.

    `predicted`, `rmse`, `errors` and `achieved` are for people whom the search never saw: those of
    `Simulation(model, agents, worlds=check_worlds, seed=check_seed)`.

    Attributes
    ----------
    model : Model
        The model with `values` in place, and without the call's `overrides`.
    values : dict
        The best number found for each path.
    intervals : pandas.DataFrame
        By path: its `value`; the `low` and `high` of a 95% interval; `identified`, which is false
        if the data cannot pin it down; `at_bound`; and a `note` that says why not.
    achieved : dict
        Each target's metric.
    met : dict
        Whether `achieved` meets each target. `bool(met)` says whether it meets them all.
    history : pandas.DataFrame
        A row for each point that the search tried, with its `loss`.
    targets : dict
        The (low, high) in which each metric counts as met.
    bounds : dict
        The (low, high) in which each path was searched.
    check_seed : int
        The seed of the final check.
    check_worlds : int
        The number of worlds in that check.
    check_points : int
        The points that the check and the intervals took, beyond `history`.
    stopped : str
        Why the search ended: "settled" or "budget".
    attrs : dict
        The first `model` (as TOML), the search's `seed`, and the `needsim_version`.
    """

    intervals: pd.DataFrame
    check_points: int
    stopped: Stop
    _observed: Observed
    _day: Floats
    _statistics: pd.DataFrame | None
    _check: Check
    _draws: Draws

    @property
    def predicted(self) -> pd.DataFrame:
        """The fitted model's day, in the form of `observed`, or as a tempogram for diaries."""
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
    def statistics(self) -> pd.DataFrame:
        """By activity and statistic: `observed`, `fitted` and the survey's `standard_error`.

        It has no rows after a fit to a table.
        """
        import pandas as pd

        if self._statistics is None:
            return pd.DataFrame(columns=["observed", "fitted", "standard_error"], dtype=float)
        return self._statistics.copy()

    @property
    def why_stopped(self) -> str:
        """`stopped` as a sentence."""
        return _STOPS[self.stopped]

    def score(self, other: Diaries) -> pd.Series:
        """How far the fitted model is from some diaries. It runs the check's people again.

        Parameters
        ----------
        other : Diaries
            Any diaries, such as another year's, which the fit never saw.

        Returns
        -------
        pandas.Series
            The tempogram's `rmse` and, as means over the activities, the relative `sd_error`, the
            absolute `share_error` and the relative `bouts_error`.
        """
        return self._check.score(other)

    def sample(self, n: int, seed: int = 0) -> pd.DataFrame:
        """Joint draws of the fitted paths, to carry their uncertainty into an experiment.

        They spread as the intervals do, and paths that trade off move together.

        Parameters
        ----------
        n : int
            How many draws.
        seed : int, default 0
            The same seed gives the same draws.

        Returns
        -------
        pandas.DataFrame
            A row for each draw and a column for each path: the `points` of `sweep_points`, or the
            `draws` of `contrast`.
        """
        import pandas as pd

        space, random = self._draws.space, np.random.default_rng(whole(seed, "seed"))
        draws = pd.DataFrame(self._draws(whole(n, "n", least=1), random), columns=space.paths)
        whole_paths = [axis.path for axis in space.axes if axis.is_whole]
        return draws.astype(dict.fromkeys(whole_paths, int)).rename_axis("draw")

    def plot(self) -> Figure:
        """Draws observed against fitted through the day, with a panel for each column.

        After a fit to diaries, their statistics are drawn below.

        Returns
        -------
        matplotlib.figure.Figure
        """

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
        return "\n".join([*lines, *self._target_lines(), f"  {self.why_stopped}"])

    def _repr_html_(self) -> str:
        """The display in a notebook."""


def _root_mean_square(predicted: Floats, observed: Floats) -> float:
    differences = (predicted - observed)[~np.isnan(observed)]
    return float(np.sqrt(np.mean(differences**2))) if len(differences) else np.nan
