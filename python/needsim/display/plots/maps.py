"""The map of a town: its venues by their visits, and the largest flows."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.patheffects import withStroke

from needsim.arguments.scalars import whole
from needsim.base.spelling import normalize, shown, suggestion
from needsim.base.wording import counted, number, shortened
from needsim.display.palette import NEUTRAL, colour
from needsim.display.plots import canvas
from needsim.display.town import Traffic, reaches, traffic
from needsim.errors import UnknownNameError
from needsim.simulation import Result
from needsim.town.town import world_places

if TYPE_CHECKING:
    import pandas as pd

_MOST_NAMED_ZONES = 40
_MOST_AS_VECTORS = 2000
#: In points. The largest circle shrinks as there are more, so that they share about this much.
_AREA_OF_ALL, _AREA_OF_LARGEST = 45_000, (14, 420)
_WIDEST_ARROW = 4.0
_ARROW_ALPHA = 0.45

_Key = list[tuple[Line2D, str]]


def plot_map(
    result: Result,
    places: object,
    flows: int,
    world: int | None,
    scale_of: Result | None,
    ax: Axes | None,
) -> Figure:
    """See `Result.plot_map`."""
    most_flows, worlds = whole(flows, "flows"), result._setup.worlds or 1
    chosen = slice(None)
    if world is not None:
        world = whole(world, "world", -worlds, worlds - 1) % worlds
        chosen = slice(world, world + 1)
    names = _places(result, places)
    own = traffic(result, names, chosen)
    scale = own if scale_of is None else _scale(scale_of, names, own)

    figure, ax = canvas.panel(ax, 8.2, 6.4)
    key = _draw_sites(ax, own, scale, names, world_places(result.model))
    if result.map is not None and (points := result.map.points) is not None:
        _draw_zones(ax, points)
        key += _draw_flows(ax, points, own.flows[:most_flows], scale.flows["count"].max())
    ax.set_aspect("equal", adjustable="datalim")
    ax.margins(0.05)
    ax.autoscale_view()
    canvas.title(ax, _title(result, own, most_flows, world))
    handles, labels = zip(*key, strict=True)
    placement = {"loc": "upper left", "bbox_to_anchor": (1, 1), "labelspacing": 1.3}
    canvas.legend(ax, handles, labels, **placement)
    return figure


def _places(result: Result, given: Any) -> list[str]:
    known = world_places(result.model)
    if not known:
        raise ValueError('this model has no venues to draw, as no place has scope = "world"')
    if given is None:
        return known
    is_list = isinstance(given, Iterable) and not isinstance(given, str)
    names = list(given) if is_list else [given]
    if not names or not all(isinstance(name, str) for name in names):
        raise TypeError(f"places must be a name or a list of names, got {shown(given)}")
    for name in names:
        if normalize(name) not in known:
            raise UnknownNameError(
                f'the model has no place {name!r} with scope = "world"{suggestion(name, known)}'
            )
    return list(dict.fromkeys(map(normalize, names)))


def _scale(other: object, places: list[str], own: Traffic) -> Traffic:
    if not isinstance(other, Result):
        raise TypeError(f"scale_of must be the Result of another run, got {type(other).__name__}")
    scale = traffic(other, _places(other, places), slice(None))
    if scale.is_by_venue != own.is_by_venue:
        raise ValueError(
            "scale_of: only one of the two runs counted visits; give both `bin_minutes`, or neither"
        )
    return scale


def _draw_sites(ax: Axes, own: Traffic, scale: Traffic, names: list[str], every: list[str]) -> _Key:
    """Small circles lie on top of large ones. A venue to which nobody came is a cross."""
    sites = own.sites.sort_values("count", ascending=False, kind="stable")
    shades = {name: colour(every.index(name)) for name in names}
    largest = scale.sites["count"].max() or sites["count"].max()
    area = float(np.clip(_AREA_OF_ALL / len(scale.sites), *_AREA_OF_LARGEST))
    shared: dict[str, Any] = {"rasterized": len(sites) > _MOST_AS_VECTORS, "zorder": 2}
    key = [(_mark("o", 8, shades[name]), shortened(name, canvas.LONGEST_NAME)) for name in names]
    unit = "visit" if own.is_by_venue else "trip"

    busy, empty = sites[sites["count"] > 0], sites[sites["count"] == 0]
    if len(empty):
        fills, size = empty["place"].map(shades).tolist(), area / 18
        crosses = ax.scatter(empty["x"], empty["y"], size, fills, marker="x", **shared)
        crosses.set(label="empty", linewidth=math.sqrt(size) / 4)
    if len(busy):
        fills, sizes = busy["place"].map(shades).tolist(), area * busy["count"] / largest
        circles = ax.scatter(busy["x"], busy["y"], sizes, fills, alpha=0.85, **shared)
        circles.set(label="venues", edgecolor=ax.get_facecolor(), linewidth=math.sqrt(area) / 40)
        for count in _round_numbers(largest):
            mark = _mark("o", math.sqrt(area * count / largest), NEUTRAL)
            key.append((mark, f"{counted(count, unit)} a day"))
    if len(empty):
        key.append((Line2D([], [], marker="x", ms=5, color=NEUTRAL, ls=""), f"no {unit}s"))
    return key


def _draw_zones(ax: Axes, points: pd.DataFrame) -> None:
    ax.update_datalim(points.to_numpy())
    if len(points) > _MOST_NAMED_ZONES:
        return
    halo = [withStroke(linewidth=2, foreground=ax.get_facecolor(), alpha=0.8)]
    for (zone, x, y), radius in zip(points.itertuples(), reaches(points.to_numpy()), strict=True):
        ax.add_patch(Circle((x, y), radius, color=canvas.ink(), alpha=0.06, linewidth=0, zorder=0))
        name = ax.text(x, y, shortened(str(zone), 16), ha="center", va="center", zorder=4)
        name.set(fontsize="x-small", path_effects=halo, in_layout=False)
        canvas.literal(name)


def _draw_flows(ax: Axes, points: pd.DataFrame, flows: pd.DataFrame, largest: float) -> _Key:
    """Arrows bend to one side, so that those of opposite ways lie apart."""
    if not len(flows):
        return []
    largest = largest if largest > 0 else flows["count"].max()
    at, look = points.to_numpy(), {"color": canvas.ink(), "alpha": _ARROW_ALPHA}
    # Among many zones the arrows are short, and the venues would hide them.
    gap, layer = (8, 1) if len(points) <= _MOST_NAMED_ZONES else (0, 3)
    for origin, destination, count in flows.itertuples(index=False):
        width = _WIDEST_ARROW * count / largest
        head = 2 + 1.6 * width
        shape = f"simple,tail_width={width:f},head_width={head:f},head_length={head:f}"
        arrow = FancyArrowPatch(at[origin], at[destination], shrinkA=gap, shrinkB=gap, **look)
        arrow.set(arrowstyle=shape, connectionstyle="arc3,rad=0.15", linewidth=0, zorder=layer)
        arrow.set(label="flow", in_layout=False)
        ax.add_artist(arrow)
    return [
        (
            Line2D([], [], lw=_WIDEST_ARROW * count / largest, solid_capstyle="butt", **look),
            f"{counted(count, 'trip')} a day",
        )
        for count in _round_numbers(largest)[:2]
    ]


def _mark(marker: str, size: float, fill: str) -> Line2D:
    return Line2D([], [], marker=marker, markersize=size, color=fill, linestyle="", mew=0)


def _round_numbers(largest: float) -> list[float]:
    """Every other one of 1, 2, 5, 10 and so on, down from the last that is not above it."""
    power = math.floor(math.log10(largest))
    ladder = [first * 10.0**each for each in range(power, power - 3, -1) for first in (5, 2, 1)]
    return [each for each in ladder if each <= largest * (1 + 1e-9)][:5:2]


def _title(result: Result, own: Traffic, most_flows: int, world: int | None) -> str:
    words = "Visits to each venue" if own.is_by_venue else "Trips to each zone's venues"
    worlds = result._setup.worlds or 1
    if worlds > 1:
        words += f", mean of {number(worlds)} worlds" if world is None else f", in world {world}"
    if drawn := min(most_flows, len(own.flows)):
        which = "" if drawn == len(own.flows) else f" (the {drawn:,} largest of {len(own.flows):,})"
        words += f"\nand the flows to them between zones{which}"
    return words
