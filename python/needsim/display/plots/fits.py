"""An observed day against the fitted one, with a panel for each column."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from needsim.base.wording import shortened
from needsim.display.palette import NEUTRAL, colour
from needsim.display.plots import canvas, time_axes
from needsim.fitting import Fit

_MOST_ACROSS = 4


def plot_fit(fit: Fit) -> Figure:
    """See `Fit.plot`."""
    model, observed, fitted, headline = fit.model, fit._observed, fit._day, f"RMSE {fit.rmse:.3g}"
    is_known = ~np.isnan(observed.values)
    groups, columns = (np.flatnonzero(is_known.any(axis=axes)) for axes in ((1, 2), (0, 1)))
    rows = math.ceil(len(columns) / _MOST_ACROSS)
    across = math.ceil(len(columns) / rows)
    figure = canvas.new_figure(max(2.5 * across + 0.4, 6), max(2 * rows + 0.6, 3.2))
    middles = (observed.hours + observed.slot_minutes / 120) % 24
    order = np.argsort(middles)
    dots: dict[str, Any] = {"linestyle": "", "marker": "o", "markersize": 2.6}
    for index, column in enumerate(columns):
        ax = figure.add_subplot(rows, across, index + 1)
        name, is_share = observed.names[column], observed.is_share[column]
        is_action = is_share and name in model.action_names
        own = colour(model.action_names.index(name)) if is_action else NEUTRAL
        for place, group in enumerate(groups):
            line, dot = (own, canvas.ink()) if len(groups) == 1 else (colour(place),) * 2
            ax.plot(middles[order], fitted[group, order, column], color=line, linewidth=2)
            ax.plot(middles[order], observed.values[group, order, column], color=dot, **dots)
        canvas.tidy(ax)
        time_axes.scale_day(ax, 6)
        canvas.title(ax, shortened(str(observed.columns[column]), canvas.LONGEST_NAME))
        if is_share:
            ax.update_datalim([(0, 0)])
            ax.yaxis.set_major_formatter(PercentFormatter(1, 0 if ax.dataLim.ymax > 0.05 else None))

    handles = [Line2D([], [], color=canvas.ink(), **dots), Line2D([], [], color=NEUTRAL, lw=2)]
    labels = ["observed", "fitted"]
    if observed.groups is not None and len(groups) > 1:
        handles += [Line2D([], [], color=colour(place), lw=6) for place in range(len(groups))]
        labels += [shortened(str(group), canvas.LONGEST_NAME) for group in observed.groups[groups]]
    canvas.legend(figure, handles, labels, loc="outside lower center", ncols=min(len(labels), 6))
    figure.suptitle(headline, x=0.01, ha="left", fontsize="medium")
    return figure
