"""Levels and mood over time, with the events and actions beneath."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter
from matplotlib.transforms import ScaledTranslation

from needsim.arguments.durations import Duration, duration
from needsim.base import weighted
from needsim.base.spelling import normalize, shown, suggestion
from needsim.base.wording import counted, shortened
from needsim.display.palette import NEUTRAL, colour
from needsim.display.plots import canvas, happenings, time_axes, timeline
from needsim.display.plots.timeline import Floats, Selection

if TYPE_CHECKING:
    from needsim.model import Model
    from needsim.simulation import Result

_MOST_PANELS = 16
_MOST_LANES = 12
_MOST_BAND_POINTS = 4000
_LEGEND_COLUMNS = 6


def plot_history(
    result: Result,
    levels: str | Iterable[str] | None,
    agent: int | str | None,
    id: Hashable,
    world: int | None,
    start: Duration | None,
    end: Duration | None,
) -> Figure:
    """See `Result.plot`."""
    agent = timeline.agent_meant(result, None, agent, id)
    model, view = result.model, _View(result, levels, agent, world, start, end)
    heights = [max(0.62, 2.4 / len(view.names))] * len(view.names)
    if view.event_rows:
        heights.append(max(0.3, 0.17 * len(view.event_rows)))
    if view.has_strip:
        heights.append(max(0.3, 0.17 * view.chosen.count) if view.has_lanes else 1.1)
    start_hour = result._data.start_hour(view.chosen.worlds, "a plot")
    midnights = (
        np.empty(0) if view.by_day else time_axes.midnights(start_hour, view.start, view.end)
    )
    actions = model.action_names if view.has_strip else []
    patches, keys = timeline.action_key(actions, with_night=len(midnights) > 0)
    if view.has_strip and view.has_lanes and result._is_mortal:
        patches, keys = [*patches, Patch(linewidth=0, **timeline.HATCHED)], [*keys, "not alive"]
    columns = max(min(_LEGEND_COLUMNS, 90 // (max(map(len, actions), default=0) + 6)), 3)
    margins = 0.85 + 0.1 * len(heights) + 0.2 * math.ceil(len(keys) / columns)
    figure = canvas.new_figure(9, sum(heights) + margins)
    axes = figure.subplots(len(heights), sharex=True, height_ratios=heights, squeeze=False)[:, 0]

    view.draw(list(axes))
    for ax, name in zip(axes, view.names, strict=False):
        _scale_level(ax, result, name)
    if view.event_rows:
        events = [model.event_names[index] for index in view.event_rows]
        _scale_rows(axes[len(view.names)], events)
        left_out = len(model.events) - len(events)
        _name_panel(axes[len(view.names)], "event", f"{left_out} more" if left_out else "")
    if view.has_strip and view.has_lanes:
        _scale_rows(axes[-1], [*map(view.chosen.label, range(view.chosen.count))])
        _name_panel(axes[-1], "action", "blank is idle")
    elif view.has_strip:
        _scale_shares(axes[-1], view.by_day)
    for ax in axes:
        canvas.tidy(ax)
        ax.tick_params(axis="x", bottom=ax is axes[-1])
        timeline.shade_nights(ax, midnights)
    time_axes.scale_time(axes[-1], start_hour, view.start, view.end)

    canvas.title(axes[0], _headline(result, view.chosen, view.by_day) + view.left_out)
    # The legend hangs beneath the axis's label, however low the last panel is.
    beneath = axes[-1].transAxes + ScaledTranslation(0, -0.42, figure.dpi_scale_trans)
    placement = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": beneath}
    canvas.legend(axes[-1], patches, keys, ncols=columns, **placement)
    return figure


def draw_history(
    axes: Sequence[Axes], result: Result, levels: str | Iterable[str] | None = None
) -> None:
    """Adds only the data to the panels that `plot(levels)` made for a run of the same shape."""
    _View(result, levels, None, None, None, None).draw(axes)


class _View:
    """What of a run is drawn, and in which way."""

    def __init__(
        self,
        result: Result,
        levels: str | Iterable[str] | None,
        agent: int | str | None,
        world: int | None,
        start: Duration | None,
        end: Duration | None,
    ) -> None:
        self._result = result
        self.chosen = Selection(result, agent, world)
        self.names, self.left_out = _panel_names(result, levels, self.chosen.count)
        self.start, self.end = _window(result, start, end)
        self.by_day = self.end - self.start > 24 * time_axes.MOST_DETAILED_DAYS
        self._events = self.chosen.events(self.start, self.end)
        self.event_rows = (
            happenings.shown_events(result.model, self._events) if self.chosen.count else []
        )
        self.has_strip = bool(self.chosen.count and result.model.actions)
        self.has_lanes = self.chosen.count <= _MOST_LANES and not self.by_day

    def draw(self, axes: Sequence[Axes]) -> None:
        """Adds the lines, bands and bars."""
        model, chosen, start, end = self._result.model, self.chosen, self.start, self.end
        times = self._result._data.times
        first = max(int(np.searchsorted(times, start, side="right")) - 1, 0)
        samples = slice(first, int(np.searchsorted(times, end)) + 1)
        colours = _colours(self._result)
        draw_level = _draw_days if self.by_day else _draw_steps
        for ax, name in zip(axes, self.names, strict=False):
            series, weights = chosen.series(name, samples)
            if name == "alive" and self._result._is_mortal:
                share = weighted.mean(series, weights)
                ax.plot(times[samples], share, color=NEUTRAL, lw=1.3, drawstyle="steps-post")
                continue
            draw_level(ax, times[samples], series, weights, colours.get(name, NEUTRAL))
            happenings.mark_death(ax, times[samples], series, chosen)
        if self.event_rows:
            happenings.draw_event_rows(axes[len(self.names)], model, self._events, self.event_rows)
        if self.has_strip and self.has_lanes:
            timeline.draw_episodes(axes[-1], model, chosen.episodes(start, end), thickness=0.8)
            happenings.draw_absences(axes[-1], chosen, start, end, thickness=0.8)
        elif self.has_strip:
            edges = _day_edges(start, end) if self.by_day else np.linspace(start, end, 901)
            _draw_shares(axes[-1], model, chosen, edges, self.by_day)


def _panel_names(
    result: Result, levels: str | Iterable[str] | None, agents: int
) -> tuple[list[str], str]:
    """The series to draw, and a note if some are left out."""
    known = list(result._data.series)
    if not result._setup.agents:
        known = [stock.name for stock in result.model.stocks]
        if not known:
            raise ValueError("this run has no agents and no stocks to draw; raise `agents`")
    if levels is None:
        ordered = sorted(known, key=lambda name: name == "mood")
        if agents == 1 and result._is_mortal:  # Its lines say as much.
            ordered.remove("alive")
        if len(ordered) <= _MOST_PANELS:
            return ordered, ""
        note = f"\n{_MOST_PANELS} of {len(ordered)} panels; choose others with levels=[...]"
        return [*ordered[: _MOST_PANELS - 1], ordered[-1]], note
    if not isinstance(levels, Iterable):
        raise TypeError(f"levels must be names, such as ['hunger', 'mood'], got {shown(levels)}")
    names = [normalize(str(name)) for name in ([levels] if isinstance(levels, str) else levels)]
    if not names:
        raise ValueError("levels is empty; name at least one, or leave it out for all")
    for name in names:
        if name not in known:
            raise ValueError(f"levels: unknown level {name!r}{suggestion(name, known)}")
    return names, ""


def _window(result: Result, start: Duration | None, end: Duration | None) -> tuple[float, float]:
    first = result.start if start is None else max(duration(start, "start", "hours"), result.start)
    last = result.end if end is None else min(duration(end, "end", "hours"), result.end)
    if first >= last:
        raise ValueError(
            f"start and end leave nothing of this run, which covers the game hours "
            f"{result.start:g} to {result.end:g}"
        )
    return first, last


def _day_edges(start: float, end: float) -> Floats:
    """Every 24 hours from `start`. A part of a day, whose mean would differ, joins the last."""
    return np.append(start + 24.0 * np.arange((end - start) // 24), end)


def _colours(result: Result) -> dict[str, str]:
    """A drive that just one action served is drawn in that action's colour. Trips do not count."""
    episodes = result._data.episodes
    if episodes.origin is not None:
        episodes = episodes[episodes.origin < 0]
    return {
        drive: colour(int(actions[0]))
        for index, drive in enumerate(result.model.drive_names)
        if len(actions := np.unique(episodes.action[episodes.drive == index])) == 1
    }


def _draw_steps(
    ax: Axes, times: Floats, series: Floats, weights: Floats | None, shade: str
) -> None:
    """The median of (samples, agents), within a band from the 10th to the 90th percentile."""
    if series.shape[1] == 1:
        ax.plot(times, series[:, 0], color=shade, linewidth=1.3)
        return
    low, median, high = weighted.percentiles(series, weights, [10, 50, 90])
    ax.plot(times, median, color=shade, linewidth=1.3)
    firsts = np.arange(0, len(times), math.ceil(len(times) / _MOST_BAND_POINTS))
    low, high = np.fmin.reduceat(low, firsts), np.fmax.reduceat(high, firsts)
    ax.fill_between(times[firsts], low, high, color=shade, alpha=0.3, linewidth=0)


def _draw_days(ax: Axes, times: Floats, series: Floats, weights: Floats | None, shade: str) -> None:
    """Each day's mean, within a band from that day's lowest to its highest."""
    firsts = np.unique(np.searchsorted(times, _day_edges(times[0], times[-1])[:-1]))
    sizes = np.diff(firsts, append=len(times))
    middles = np.add.reduceat(times, firsts) / sizes
    totals = np.add.reduceat(np.nan_to_num(series), firsts)
    counts = np.add.reduceat(~np.isnan(series), firsts, dtype=float)
    means = weighted.mean(
        totals / np.maximum(counts, 1), counts * (1 if weights is None else weights)
    )
    low = np.fmin.reduceat(np.fmin.reduce(series, axis=1), firsts)
    high = np.fmax.reduceat(np.fmax.reduce(series, axis=1), firsts)
    ax.plot(middles, means, color=shade, linewidth=1.3)
    ax.fill_between(middles, low, high, color=shade, alpha=0.3, linewidth=0)


def _scale_level(ax: Axes, result: Result, name: str) -> None:
    """Gives a panel its level's whole range, and says what kind of level it is."""
    model = result.model
    scales = {
        "mood": ("1 is best", 0.0, 1.0),
        **({"alive": ("share of agents", 0, 1)} if result._is_mortal else {}),
        **{need.name: ("need, 1 is met", 0, 1) for need in model.needs},
        **{drive.name: ("drive, 0 is met", 0, 100) for drive in model.drive_types},
        **{each.name: ("attribute", each.min, each.max) for each in model.attributes},
        **{stock.name: ("stock", 0, math.inf) for stock in model.stocks},
    }
    kind, low, high = scales.get(name, ("measure", -math.inf, math.inf))
    # A range such as 0..1e6 for money only says that there is no real limit.
    if math.isfinite(high - low) and (kind != "attribute" or high - low <= 1000):
        ax.set_ylim(low - 0.05 * (high - low), high + 0.05 * (high - low))
        ax.set_yticks([low, (low + high) / 2, high])
    else:
        if kind == "stock":
            top = max(ax.dataLim.ymax, 0) or 1
            ax.set_ylim(-0.05 * top, 1.1 * top)
        ax.yaxis.set_major_locator(MaxNLocator(3, min_n_ticks=2))
    ax.yaxis.set_major_formatter("{x:.6g}")
    _name_panel(ax, name, kind)


def _name_panel(ax: Axes, name: str, unit: str) -> None:
    ax.yaxis.set_label_position("right")
    words = shortened(name, canvas.LONGEST_NAME)
    canvas.literal(ax.set_ylabel(words, rotation=0, ha="left", va="bottom", labelpad=6))
    coordinates = ("axes fraction", "offset points")
    ax.annotate(unit, (1, 0.5), (6, -1), *coordinates, va="top", fontsize="x-small", alpha=0.7)


def _scale_rows(ax: Axes, names: list[str]) -> None:
    ax.set_yticks(range(len(names)), [shortened(name, canvas.LONGEST_NAME) for name in names])
    canvas.literal(ax.get_yticklabels())
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


def _draw_shares(ax: Axes, model: Model, chosen: Selection, edges: Floats, by_day: bool) -> None:
    """Stacks each action's share of the agents' time, between each two of `edges`."""
    episodes = chosen.episodes(edges[0], edges[-1])
    weights = np.ones(chosen.count) if chosen.weights is None else chosen.weights
    lived = np.diff(chosen.living(edges[0], edges[-1]).hours_before(0, edges, weights))
    # Where nobody lives, the differences leave only rounding.
    lived[lived < 1e-9 * np.diff(edges) * weights.sum()] = 0
    below = np.zeros(len(edges))
    for index, name in enumerate(model.action_names):
        spent = np.diff(episodes.hours_before(index, edges, weights))
        share = np.divide(spent, lived, out=np.zeros_like(spent), where=lived > 0)
        above = below + np.append(share, share[-1]) * (24 if by_day else 1)
        ax.fill_between(edges, below, above, step="post", color=colour(index), lw=0, label=name)
        below = above


def _scale_shares(ax: Axes, by_day: bool) -> None:
    top = 24 if by_day else 1
    ax.set_ylim(0, top)
    ax.set_yticks([0, top / 2, top])
    if not by_day:
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    _name_panel(ax, "action", "hours a day" if by_day else "share of agents")


def _headline(result: Result, chosen: Selection, by_day: bool) -> str:
    everybody = result._setup.everybody
    if chosen.count == 1:
        who = shortened(chosen.label(0), 60)
    elif chosen.count == 0:
        who = counted(len(chosen.worlds), "world")
    else:
        who = counted(everybody, "agent")
        who = who if chosen.count == everybody else f"{chosen.count:,} of {who}"
    if chosen.count > 1 and chosen.weights is not None:
        who += ", weighted"
    if by_day:
        return f"{who}: daily mean, and each day's lowest to highest"
    is_single = (chosen.count or len(chosen.worlds)) == 1
    return who if is_single else f"{who}: median, and 10th to 90th percentile"
