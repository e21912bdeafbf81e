"""The stacked day: each action's share of the time, from midnight to midnight."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from needsim.base.wording import counted, listed, shortened
from needsim.display.palette import NEUTRAL, colour
from needsim.display.plots import canvas, time_axes, timeline
from needsim.display.plots.timeline import Floats
from needsim.fitting.observed import Observed
from needsim.simulation import time_use
from needsim.simulation.series import Weekdays, checked_weekdays, slot_hours

if TYPE_CHECKING:
    import pandas as pd

    from needsim.simulation import Result

_MOST_GROUPS = 24
_IDLE = to_rgba(NEUTRAL, 0.3)
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class _Panel(NamedTuple):
    title: str
    shares: Floats
    first_hour: float


def plot_tempogram(result: Result, observed: pd.DataFrame | None, weekdays: Weekdays) -> Figure:
    """See `Result.plot_tempogram`."""
    binned, days = result._data.require_binned(), checked_weekdays(weekdays)
    sources = {"": (simulated_shares(result, observed, days), 0.0)}
    if observed is not None:
        sources = {"simulated": sources[""], "observed": _observed_shares(result, observed)}
    if result.steps == 0 or not result._setup.agents:
        raise ValueError("nobody lived a step in this run, so there is no day to draw")
    groups = [""] if binned.groups is None else [f"{binned.by} = {each}" for each in binned.groups]
    panels = [
        _Panel(", ".join(filter(None, (shortened(group, 36), source))), shares[index], first_hour)
        for index, group in enumerate(groups[:_MOST_GROUPS])
        for source, (shares, first_hour) in sources.items()
    ]
    columns = 2 if observed is not None or len(panels) == 4 else min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    names = time_use.states(result)
    keys = math.ceil(len(names) / 14)
    height = max(0.7 + 2.3 * rows, 3.4)
    figure = canvas.new_figure({1: 7, 2: 9, 3: 10.5}[columns] + 1.2 * keys, height)
    for index, (title, shares, first_hour) in enumerate(panels):
        ax = figure.add_subplot(rows, columns, index + 1)
        draw_day(ax, shares, names, first_hour)
        _frame(ax, hours_apart=3 if columns == 1 else 6)
        canvas.title(ax, title + ": no data" * bool(np.isnan(shares).all()))
        if index % columns == 0:
            ax.set_ylabel("share of time")
        if index >= len(panels) - columns:
            ax.set_xlabel("time of day")

    patches, labels = timeline.action_key(result.model.action_names, with_night=False)
    handles, labels = [Patch(facecolor=_IDLE), *patches[::-1]], ["idle", *labels[::-1]]
    canvas.legend(figure, handles, labels, loc="outside right center", ncols=keys)
    figure.suptitle(_headline(result, days, len(groups)), x=0.01, ha="left", fontsize="medium")
    return figure


def simulated_shares(result: Result, observed: pd.DataFrame | None, weekdays: Weekdays) -> Floats:
    """(groups, slots, actions and idle), in which the small hours are of `observed`'s night."""
    binned = result._data.require_binned()
    later: tuple[int, ...] = ()
    if observed is not None and weekdays is not None:
        later = _read(result, observed).slots.days_later(slot_hours(binned.minutes))
    return time_use.shares_by_slot(result, binned, weekdays, later)


def draw_day(ax: Axes, shares: Floats, names: list[str], first_hour: float = 0) -> None:
    """Stacks (the day's slots, actions and then idle), and adds nothing else. NaN is blank."""
    edges = np.linspace(0, 24, len(shares) + 1) + first_hour
    if first_hour:  # The last slot runs over midnight.
        edges, shares = np.append(0, np.minimum(edges, 24)), np.vstack([shares[-1], shares])
    known = np.nan_to_num(shares)
    tops = np.cumsum(known, axis=1)
    for index, name in enumerate(names):
        below, above = (
            np.append(each, each[-1]) for each in ((tops - known)[:, index], tops[:, index])
        )
        shade = _IDLE if index == len(names) - 1 else colour(index)
        ax.fill_between(edges, below, above, step="post", color=shade, linewidth=0, label=name)


def _frame(ax: Axes, hours_apart: int) -> None:
    canvas.tidy(ax)
    time_axes.scale_day(ax, hours_apart)
    ax.set_ylim(0, 1)
    ax.yaxis.set_major_formatter(PercentFormatter(1))


def _read(result: Result, table: pd.DataFrame) -> Observed:
    binned = result._data.require_binned()
    return Observed.read(table, result.model, result._data.measures, binned.by, binned.groups)


def _observed_shares(result: Result, table: pd.DataFrame) -> tuple[Floats, float]:
    """(groups, its own slots, actions and idle) with NaN for gaps, and the first slot's hour."""
    observed, names = _read(result, table), time_use.states(result)
    if not any(observed.is_share):
        raise ValueError(
            f"observed has no action's share to draw; name its columns {listed(names, 'or')}"
        )
    shares = np.full((*observed.values.shape[:2], len(names)), np.nan)
    for place in np.flatnonzero(observed.is_share):
        shares[:, :, names.index(observed.names[place])] = observed.values[:, :, place]
    return shares, float(observed.hours[0])


def _headline(result: Result, days: tuple[int, ...] | None, groups: int) -> str:
    words = counted(result._setup.agents, "agent")
    if result._setup.weights is not None:
        words += ", weighted"
    if (worlds := result._setup.worlds or 1) > 1:
        words += f", over {counted(worlds, 'world')}"
    if days is not None and len(days) > 2 and days[-1] - days[0] == len(days) - 1:
        words += f", {_DAYS[days[0]]} to {_DAYS[days[-1]]}"
    elif days is not None:
        words += f", {listed(_DAYS[day] for day in days)}"
    if groups > _MOST_GROUPS:
        words += f"\nThe first {_MOST_GROUPS} of {groups:,} groups; tempogram() has them all"
    return words
