"""The picture of `needsim sweep --plot`."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from needsim.base.wording import shortened
from needsim.display.palette import colour
from needsim.display.plots import canvas
from needsim.display.samples import finite

_MOST_NAMED_LINES = 20


def plot_sweep(
    grid: Mapping[str, Sequence[Any]], metrics: Sequence[str], measured: NDArray[np.float64]
) -> Figure:
    """A panel for each metric against the first path, with a line for each value of the others.

    `measured` has an axis for each path, and then one for the metrics.
    """
    (path, values), *others = grid.items()
    is_numeric = all(not isinstance(value, str) and math.isfinite(value) for value in values)
    x = np.array(values if is_numeric else range(len(values)), dtype=float)
    order = np.argsort(x)
    lines = finite(measured).reshape(len(values), -1, len(metrics))[order]

    figure = canvas.new_figure(8, max(0.8 + 2.2 * len(metrics), 4.5))
    axes = figure.subplots(len(metrics), sharex=True, squeeze=False)[:, 0]
    for index, (ax, metric) in enumerate(zip(axes, metrics, strict=True)):
        ax.set_prop_cycle(color=[colour(line) for line in range(lines.shape[1])])
        ax.plot(x[order], lines[..., index], "o-" if is_numeric else "o", markersize=4)
        canvas.tidy(ax)
        canvas.title(ax, metric + ": no finite value" * bool(np.isnan(lines[..., index]).all()))
    canvas.literal(axes[-1].set_xlabel(path))
    if not is_numeric:
        axes[-1].set_xticks(x, map(_label, values), rotation=20, ha="right")
        axes[-1].set_xlim(-0.5, len(x) - 0.5)
        canvas.literal(axes[-1].get_xticklabels())
    elif len(x) > 3 and x[0] > 0 and np.allclose(x, np.geomspace(x[0], x[-1], len(x)), atol=0):
        axes[-1].set_xscale("log")
    if others and lines.shape[1] <= _MOST_NAMED_LINES:
        choices = itertools.product(*(each for _, each in others))
        names = [", ".join(map(_label, choice)) for choice in choices]
        heading = {"title": ",\n".join(other for other, _ in others), "title_fontsize": "small"}
        canvas.legend(figure, axes[0].lines, names, loc="outside right upper", **heading)
    return figure


def _label(value: object) -> str:
    return shortened(f"{value:g}" if isinstance(value, float) else str(value), 40)
