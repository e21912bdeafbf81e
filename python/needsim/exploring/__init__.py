"""Sliders over a plot that follows them, in a notebook.

`widget` has the sliders, `trial` runs the model at their values, and `picture` keeps the figure.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from needsim.arguments.durations import Duration
from needsim.experiments.space import Bounds
from needsim.model import Model
from needsim.population.network import Links
from needsim.simulation import Result
from needsim.simulation.arguments import Agents
from needsim.town import Map, Venues

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from needsim.exploring.widget import Explorer

__all__ = ["explore"]


def explore(
    model: Model,
    bounds: Bounds,
    *,
    agents: Agents = 1,
    worlds: int | None = None,
    seed: int = 0,
    overrides: Mapping[str, object] | None = None,
    network: Links = None,
    map: Map | None = None,
    venues: pd.DataFrame | Venues | None = None,
    warmup_days: Duration = 0,
    levels: str | Iterable[str] | None = None,
    observed: pd.DataFrame | None = None,
    weekdays: Iterable[int] | None = None,
    plot: Callable[[Result], Figure] | None = None,
    **run_arguments: Any,
) -> Explorer:
    """A notebook widget with a slider for each path, above a plot that follows them.

    Each move runs the model anew with the same seed, and so with the same people. The plot is
    `Result.plot` or, with `bin_minutes`, `Result.plot_tempogram`.

    Args:
        model: The model. Each slider starts at its number, or else in the middle.
        bounds: For each path, the (low, high) of its slider, or `log(low, high)`.
        agents: As in a `Simulation`, and so are `worlds`, `seed`, `overrides`, `network`, `map`
            and `venues`.
        warmup_days: Game days that run first, unseen.
        levels: The levels, measures or "mood" to draw; None for all.
        observed: With `bin_minutes`, a day to draw beside the simulated one.
        weekdays: With `bin_minutes`, the days to keep, of which Monday is 0.
        plot: A function from a Result to a Matplotlib figure, to draw instead.
        **run_arguments: Those of `Simulation.run`, and any other of a `Simulation`. The run is 3
            days long unless `days` or `hours` is given. `metrics` are shown beneath the plot.

    Returns:
        An ipywidgets widget. Its `model` is the model at the sliders' `values`, its `result` is
        the run that is drawn, and its `sliders` maps each path to its slider.

    Raises:
        ImportError: If ipywidgets is not installed.
        ModelError: For a bad path, or a model that is not valid where the sliders start.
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
