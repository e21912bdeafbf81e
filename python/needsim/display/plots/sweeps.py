"""A sweep's metrics and series, as lines or as a heat map."""

import itertools
import math
from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from needsim.base import weighted
from needsim.base.spelling import shown
from needsim.base.wording import counted, listed, number, shortened
from needsim.display.palette import colour
from needsim.display.plots import canvas, time_axes
from needsim.display.plots.panels import chosen, panels
from needsim.display.plots.timeline import Floats
from needsim.display.samples import finite
from needsim.simulation.reduce import over_worlds, statistic

_MOST_LINES_UNASKED = 8
_MOST_BANDS = 6
_MOST_NAMED_LINES = 20
_MOST_MARKERS = 31
_MOST_TICKS = 12
_DASHES = ("-", "--", ":", "-.")
_MARKERS = "os^D"


def plot_sweep(dataset: xr.Dataset, metric: object, kind: str | None, ax: Axes | None) -> Figure:
    """See `needsim.plot_sweep`."""
    if not isinstance(dataset, xr.Dataset):
        raise TypeError(
            f"dataset must be the Dataset that sweep returns, got {type(dataset).__name__}; give "
            "all of it or a selection, and name the metric, as in plot_sweep(grid, 'mood.mean')"
        )
    if "ST" in dataset.data_vars and "parameter" in dataset.coords:
        raise ValueError("dataset is the result of sensitivity; draw it with plot_sensitivity")
    if kind not in (None, "lines", "heatmap"):
        raise ValueError(f"kind must be 'lines', 'heatmap' or None, got {shown(kind)}")
    known = [*map(str, dataset.data_vars)]
    metrics = [name for name in known if not any(map(_is_time, _axes(dataset[name])))]
    names = chosen(metric, known, metrics or known)
    kinds = [_kind(dataset[name], kind) for name in names]
    figure, axes = panels(len(names), ax, 6.5, 3 if "heatmap" in kinds else 2.5)
    legends: list[object] = []
    for each, name, its_kind in zip(axes, names, kinds, strict=True):
        means, spread = _over_worlds(dataset, name)
        canvas.title(each, name + ": no finite value" * bool(means.isnull().all()))
        worlds = dataset[name].sizes.get("world", 1)
        scale = f"mean of {counted(worlds, 'world')}" if worlds > 1 else ""
        if its_kind == "heatmap":
            _heat_map(each, means, dataset.attrs, scale)
            continue
        has_band = worlds > 1 and means[0].size <= _MOST_BANDS
        lines = _lines(each, means, spread if has_band else None, dataset.attrs)
        each.set_ylabel(scale + ",\n10th to 90th percentile" * has_band, fontsize="small")
        if (others := means.dims[1:]) not in legends:
            _legend(figure if ax is None and not legends else each, lines, _axes(means)[1:])
            legends.append(others)
    return figure


def _is_time(axis: xr.DataArray) -> bool:
    """A parameter may be called `time` too."""
    return str(axis.attrs.get("long_name")).startswith("game hours")


def _is_group(axis: xr.DataArray) -> bool:
    return "long_name" in axis.attrs and not _is_time(axis)


def _axes(array: xr.DataArray) -> list[xr.DataArray]:
    """The coordinates that vary, but for `world`, with time first. If none does, the first."""
    axes = [array[name] for name in array.dims if name != "world"]
    axes.sort(key=lambda axis: not _is_time(axis))
    return [axis for axis in axes if axis.size > 1] or axes[:1]


def _kind(array: xr.DataArray, kind: str | None) -> str:
    axes = _axes(array)
    if not axes or not array.size:
        raise ValueError(
            f"{array.name}: has no path, group or time to draw along; select fewer of them, or "
            "sweep one"
        )
    if kind == "heatmap" and len(axes) != 2:
        raise ValueError(
            f"{array.name}: a heat map needs two things that vary, but it has "
            f"{listed(str(axis.name) for axis in axes)}; "
            + ("pick values of the others with dataset.sel" if axes[1:] else "use kind='lines'")
        )
    return kind or ("heatmap" if len(axes) == 2 and axes[1].size > _MOST_LINES_UNASKED else "lines")


def _over_worlds(dataset: xr.Dataset, name: str) -> tuple[xr.DataArray, Floats]:
    """The means along `_axes`, and the worlds' values, with one more axis."""
    axes = _axes(dataset[name])

    def by_world(variable: Hashable) -> Floats:
        array = dataset[variable]
        array = array if "world" in array.dims else array.expand_dims("world")
        values = array.transpose(*(axis.name for axis in axes), ..., "world").values
        return np.asarray(values, float).reshape(*(axis.size for axis in axes), -1)

    values, weight = by_world(name), dataset[name].attrs.get("weight")
    if statistic(name) == "first" and "days" in dataset.attrs:
        end = 24 * (dataset.attrs["warmup_days"] + dataset.attrs["days"])
        means = over_worlds(values[..., None], [name], end)[..., 0]
        values = np.where(np.isfinite(means)[..., None], np.minimum(values, end), np.nan)
    else:
        means = weighted.mean(values, by_world(weight) if weight in dataset.data_vars else None)
    coordinates = {
        key: each.variable for axis in axes for key, each in axis.coords.items() if each.ndim
    }
    return xr.DataArray(finite(means), coordinates, [axis.name for axis in axes]), finite(values)


def _is_numeric(axis: xr.DataArray) -> bool:
    return axis.dtype.kind in "iuf" and not _is_group(axis) and bool(np.isfinite(axis).all())


def _bin_edges(time: xr.DataArray, attrs: dict[Any, Any]) -> tuple[Floats, Floats]:
    """The start and the end of each bin, within the measured days."""
    starts, first = time.values, 24 * attrs.get("warmup_days", -math.inf)
    last = first + 24 * attrs["days"] if "days" in attrs else math.inf
    hours = attrs["bin_minutes"] / 60 if "bin_minutes" in attrs else np.diff(starts).min(initial=24)
    return starts.clip(first, last), (starts + hours).clip(first, last)


def _scale_time(ax: Axes, time: xr.DataArray, starts: Floats, ends: Floats) -> None:
    clock = {str(name).rstrip("_"): each for name, each in time.coords.items()}
    if {"day", "hour"} <= clock.keys():
        start_hour = float(24 * clock["day"][0] + clock["hour"][0] - time[0])
        time_axes.scale_time(ax, start_hour, starts.min(), ends.max())
    else:
        ax.set_xlabel(time.attrs["long_name"])


def _lines(
    ax: Axes, means: xr.DataArray, spread: Floats | None, attrs: dict[Any, Any]
) -> list[Line2D]:
    along, *others = (means[name] for name in means.dims)
    is_numeric = _is_numeric(along)
    x = np.array(along.values if is_numeric else range(along.size), dtype=float)
    if _is_time(along):
        starts, ends = _bin_edges(along, attrs)
        x = (starts + ends) / 2
    order = np.argsort(x)
    x, ys = x[order], means.values.reshape(len(x), -1)[order].T
    # Beside other paths, a few groups share each colour and differ in their dashes.
    is_dashed = len(others) > 1 and _is_group(others[-1]) and others[-1].size <= len(_DASHES)
    if spread is not None:
        bands = weighted.percentiles(spread.reshape(len(x), len(ys), -1)[order], None, [10, 90])
    lines = []
    for at, y in enumerate(ys):
        hue, style = divmod(at, others[-1].size if is_dashed else 1)
        look: dict[str, Any] = {"color": colour(hue), "markersize": 4}
        look["marker"] = _MARKERS[style] if len(x) <= _MOST_MARKERS or not is_numeric else ""
        beside = x if is_numeric else x + min(0.1, 0.6 / len(ys)) * (at - (len(ys) - 1) / 2)
        lines += ax.plot(beside, y, linestyle=_DASHES[style] if is_numeric else "", **look)
        if spread is not None and is_numeric and len(x) > 1:
            ax.fill_between(x, *bands[..., at], color=colour(hue), alpha=0.2, linewidth=0)
        elif spread is not None:
            ax.vlines(beside, *bands[..., at], color=colour(hue), alpha=0.3, linewidth=6)

    if _is_time(along):
        _scale_time(ax, along, starts, ends)
        return lines
    canvas.literal(ax.set_xlabel(_name(along)))
    ax.update_datalim(np.column_stack([x, x]), updatey=False)  # Points without a value too.
    if not is_numeric:
        _name_ticks(ax.xaxis, along.values, 3 * _MOST_TICKS)
        ax.set_xlim(-0.5, len(x) - 0.5)
    elif (
        len(x) > 3
        and 0 < x[0] < x[-1] / 4
        and np.allclose(x, np.geomspace(x[0], x[-1], len(x)), 1e-3, 0)
    ):
        ax.set_xscale("log")
        ticks = x[:: math.ceil(len(x) / _MOST_TICKS)]
        ax.set_xticks(ticks, [number(each) for each in ticks.tolist()])
        ax.set_xticks([], minor=True)
    return lines


def _legend(where: Figure | Axes, lines: list[Line2D], others: list[xr.DataArray]) -> None:
    if others and len(lines) <= _MOST_NAMED_LINES:
        choices = itertools.product(*(axis.values.tolist() for axis in others))
        names = [", ".join(map(_label, choice)) for choice in choices]
        place = "outside right upper" if isinstance(where, Figure) else "best"
        heading = ",\n".join(map(_name, others))
        canvas.legend(where, lines, names, loc=place, title=heading, title_fontsize="small")


def _heat_map(ax: Axes, means: xr.DataArray, attrs: dict[Any, Any], scale: str) -> None:
    """Cells are equally large, however the values are spaced."""
    means = means.sortby([name for name in means.dims if _is_numeric(means[name])])
    across, up = (means[name] for name in means.dims)
    x, y = (np.arange(axis.size + 1) - 0.5 for axis in (across, up))
    if _is_time(across):
        starts, ends = _bin_edges(across, attrs)
        x = np.append(starts, ends[-1])
        _scale_time(ax, across, starts, ends)
    else:
        _name_ticks(ax.xaxis, across.values, _MOST_TICKS)
        canvas.literal(ax.set_xlabel(_name(across)))
    mesh = ax.pcolormesh(x, y, means.values.T, cmap="viridis", rasterized=True)
    bar = ax.figure.colorbar(mesh, ax=ax, pad=0.02)
    bar.set_label(scale, fontsize="small")
    bar.ax.tick_params(labelsize="small")
    _name_ticks(ax.yaxis, up.values, _MOST_TICKS)
    canvas.literal(ax.set_ylabel(_name(up)))


def _name_ticks(axis: Axis, values: Any, most: int) -> None:
    """Labels the places 0, 1, 2 and so on with those values, or with some of them."""
    places = range(0, len(values), math.ceil(len(values) / most))
    labels = [_label(value) for value in values[places].tolist()]
    is_crowded = axis is axis.axes.xaxis and len(labels) * max(map(len, labels)) > 70
    slant: dict[str, Any] = {"rotation": 20, "ha": "right"} if is_crowded else {}
    axis.set_ticks(places, labels, **slant)
    canvas.literal(axis.get_ticklabels())


def _name(axis: xr.DataArray) -> str:
    return str(axis.attrs.get("long_name", axis.name))


def _label(value: object) -> str:
    return shortened(f"{value:.4g}" if isinstance(value, float) else str(value), 40)
