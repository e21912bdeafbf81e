"""Sliders over a plot that follows them, in a notebook.

`widget` has the sliders, `trial` runs the model at their values, and `picture` keeps the figure.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from needsim.experiments.space import LogBounds
from needsim.model import Model
from needsim.population import Population
from needsim.simulation import Result
from needsim.town import Map, Venues

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from needsim.exploring.widget import Explorer

__all__ = ["explore"]


def explore(
    model: Model,
    bounds: Mapping[str, tuple[float, float] | LogBounds],
    *,
    agents: int | Mapping[str, int] | Population = 1,
    worlds: int | None = None,
    seed: int = 0,
    overrides: Mapping[str, object] | None = None,
    network: Any = None,
    map: Map | None = None,
    venues: pd.DataFrame | Venues | None = None,
    warmup_days: float | timedelta | np.timedelta64 = 0,
    levels: str | Iterable[str] | None = None,
    observed: pd.DataFrame | None = None,
    weekdays: Iterable[int] | None = None,
    plot: Callable[[Result], Figure] | None = None,
    **run_arguments: Any,
) -> Explorer:
    """A notebook widget with a slider for each path, above a plot that follows them.

    Each move runs the model anew with the same seed, and so with the same people. The plot is
    `Result.plot` or, with `bin_minutes`, `Result.plot_tempogram`.

    Parameters
    ----------
    model : Model
        The model. Each slider starts at its number, or else in the middle.
    bounds : dict
        For each path, the (low, high) of its slider, or `log(low, high)`.
    agents : int, dict or Population, default 1
        The count in each world, a count for each agent type, or a Population.
    worlds : int, optional
        How many separate worlds to run side by side.
    seed : int, default 0
        Fixes every draw, in every run.
    overrides : dict, optional
        For each path, a number, expression, curve or array, as a `Simulation` takes them.
    network : matrix or graph, optional
        Who is linked to whom, as a `Simulation` takes it.
    map : Map, optional
        The zones of a town, as a `Simulation` takes them.
    venues : pandas.DataFrame or Venues, optional
        That town's venues.
    warmup_days : float or timedelta, default 0
        Game days that run first, unseen.
    levels : str or list of str, optional
        The levels, measures or "mood" to draw; None for all.
    observed : pandas.DataFrame, optional
        With `bin_minutes`, a day to draw beside the simulated one.
    weekdays : list of int, optional
        With `bin_minutes`, the days to keep, of which Monday is 0.
    plot : callable, optional
        A function from a Result to a Matplotlib figure, to draw instead.
    **run_arguments
        `days`, `hours`, `metrics`, `measures`, `record`, `record_minutes`, `bin_minutes`, `by`,
        `diaries`, `town` and `progress`, as `Simulation.run` takes them; and `threads` and
        `notices`, as a `Simulation` does. The run is 3 days long unless `days` or `hours` is given.
        `metrics` are shown beneath the plot.

    Returns
    -------
    ipywidgets.VBox
        Its `model` is the model at the sliders' `values`, its `result` is the run that is drawn,
        and its `sliders` maps each path to its slider.

    Raises
    ------
    ImportError
        If ipywidgets is not installed.
    ModelError
        For a bad path, or a model that is not valid where the sliders start.

    Examples
    --------
    To show the widget, end a notebook's cell with it.

    >>> import needsim as ns
    >>> widget = ns.explore(ns.example("household"), {"food.rate": (0, 1)}, levels="hunger")
    >>> widget.sliders["food.rate"].value = 0.25
    >>> widget.model.get("food.rate")
    0.25
    """
    if find_spec("ipywidgets") is None:
        raise ImportError(
            "explore needs ipywidgets; run `pip install ipywidgets`, and then restart JupyterLab",
            name="ipywidgets",
        )
    from needsim.exploring.picture import picture_for
    from needsim.exploring.trial import Trial
    from needsim.exploring.widget import Explorer

    people = {"agents": agents, "worlds": worlds, "seed": seed, "overrides": overrides}
    tables = {"network": network, "map": map, "venues": venues}
    trial = Trial(model, bounds, warmup_days, {**people, **tables, **run_arguments})
    has_bins = run_arguments.get("bin_minutes") is not None
    return Explorer(trial, picture_for(has_bins, levels, observed, weekdays, plot))
