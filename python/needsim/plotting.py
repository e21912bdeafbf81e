"""The plots of what experiments return. Matplotlib is loaded at the first call."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def plot_sweep(
    dataset: xr.Dataset,
    metric: str | Iterable[str] | None = None,
    *,
    kind: Literal["lines", "heatmap"] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draws a metric or a series of `sweep`, as its mean over worlds.

    Parameters
    ----------
    dataset : xarray.Dataset
        What `sweep` returned, or a selection from it.
    metric : str or list of str, optional
        A variable's name, or several for a panel each; None for all the metrics.
    kind : {"lines", "heatmap"}, optional
        "lines" go along the first path, or along time for a series, with a line for each value of
        the other paths and each group. A "heatmap" needs just two things to vary. None takes it
        where two do, and there would be more than 8 lines.
    ax : matplotlib.axes.Axes, optional
        Where to draw one metric.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import needsim as ns
    >>> grid = {"food.rate": [0.2, 0.4, 0.6]}
    >>> found = ns.sweep(ns.example("household"), grid, "mood.mean", days=7, agents=4, worlds=5)
    >>> ns.plot_sweep(found).savefig("harvests.png")
    """
    from needsim.display.plots import sweeps

    return sweeps.plot_sweep(dataset, metric, kind, ax)


def plot_sensitivity(
    dataset: xr.Dataset, metric: str | Iterable[str] | None = None, *, ax: Axes | None = None
) -> Figure:
    """Draws each path's Sobol indices as bars with their 95% intervals, the largest first.

    Parameters
    ----------
    dataset : xarray.Dataset
        What `sensitivity` returned, or a selection from it.
    metric : str or list of str, optional
        A metric's name, or several for a panel each; None for all.
    ax : matplotlib.axes.Axes, optional
        Where to draw one metric.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import needsim as ns
    >>> bounds = {"hunger.decay": (0.03, 0.1), "fun.decay": (0.02, 0.1)}
    >>> found = ns.sensitivity(ns.example("household"), bounds, "mood.mean", 64, days=2)
    >>> ns.plot_sensitivity(found).savefig("indices.png")
    """
    from needsim.display.plots import sensitivity

    return sensitivity.plot_sensitivity(dataset, metric, ax)
