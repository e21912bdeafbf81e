"""The picture of a run, as a PNG that is made again quickly for the next run.

Laying out axes and text takes nearly all of Matplotlib's time. So the frame is drawn once and kept
as pixels, and only the data are drawn on it.
"""

from __future__ import annotations

import io
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import matplotlib as mpl
from matplotlib import image, pyplot
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from needsim.display.plots import canvas
from needsim.display.plots.happenings import shown_events
from needsim.display.plots.history import draw_history
from needsim.display.plots.tempogram import draw_day, simulated_shares
from needsim.display.plots.timeline import Selection
from needsim.simulation import Result, time_use
from needsim.simulation.series import checked_weekdays

if TYPE_CHECKING:
    import pandas as pd

#: The picture's pixels to an inch, and the page's. More than the page's keep text sharp.
_DPI, _PAGE_DPI = 144, 96
#: The share of its range by which an axis grows beyond what it must hold.
_ROOM = 0.25


class Png(NamedTuple):
    """A picture, and how wide to show it."""

    content: bytes
    page_pixels: int


#: Draws each run that it is given.
Picture = Callable[[Result], Png]


def picture_for(
    has_bins: bool,
    levels: str | Iterable[str] | None,
    observed: pd.DataFrame | None,
    weekdays: Iterable[int] | None,
    plot: Callable[[Result], Figure] | None,
) -> Picture:
    """The kind of picture that those arguments of `explore` ask for."""
    is_day = observed is not None or weekdays is not None
    if (levels is not None) + is_day + (plot is not None) > 1:
        raise ValueError("levels, plot and observed or weekdays ask for different plots; give one")
    if is_day and not has_bins:
        raise ValueError("observed and weekdays are for the tempogram; give bin_minutes=30 too")
    if plot is not None:
        return lambda result: _whole(plot, result)
    if has_bins and levels is None:
        return _Day(observed, weekdays)
    return _History(levels)


def _whole(plot: Callable[[Result], Figure], result: Result) -> Png:
    figure = _detached(plot, result)
    figure.canvas.draw()
    return _png(figure)


def _detached(plot: Callable[[Result], Any], result: Result) -> Figure:
    """The figure that `plot` makes, taken from pyplot so that no notebook shows it again."""
    before = set(pyplot.get_fignums())
    try:
        with pyplot.ioff():
            made = plot(result)
    finally:
        for number in set(pyplot.get_fignums()) - before:
            pyplot.close(number)
    figure = getattr(made, "figure", made)
    if not isinstance(figure, Figure):
        raise TypeError(f"plot must return a Matplotlib figure, got {type(made).__name__}")
    FigureCanvasAgg(figure)
    figure.set_dpi(_DPI)
    return figure


def _png(figure: Figure) -> Png:
    drawn: Any = figure.canvas
    file = io.BytesIO()
    image.imsave(file, drawn.buffer_rgba(), format="png", pil_kwargs={"compress_level": 1})
    return Png(file.getvalue(), round(figure.get_figwidth() * _PAGE_DPI))


class _Framed:
    """A picture whose frame stays while its data change."""

    def __init__(self) -> None:
        self._style = mpl.rcParams.copy()  # A slider moves long after a `with style` has ended.
        self._frame: object = None
        self._labelled: object = None

    def __call__(self, result: Result) -> Png:
        with mpl.rc_context({k: v for k, v in self._style.items() if k != "backend"}):
            if self._frame is None or self._labels(result) != self._labelled:
                self._lay_out(result)
            data = self._added(result)
            try:
                if self._made_room() or self._frame is None:
                    self._keep_frame(data)
                self._canvas.restore_region(self._frame)
                for artist in sorted(data, key=Artist.get_zorder):
                    self._figure.draw_artist(artist)
            finally:
                for artist in data:
                    artist.remove()
            return _png(self._figure)

    def _plot(self, result: Result) -> Figure:
        """The whole figure, data included."""
        raise NotImplementedError

    def _labels(self, result: Result) -> object:
        """What the frame says of a run that a slider can change. It is then made anew."""
        return None

    def _panels(self) -> list[Axes]:
        """The axes whose data follow the sliders."""
        return self._figure.axes

    def _draw(self, result: Result) -> None:
        """Adds the data to the panels."""
        raise NotImplementedError

    def _mark(self, result: Result) -> None:
        """Adds whatever else stays on the frame."""

    def _lay_out(self, result: Result) -> None:
        self._figure, self._frame = _detached(self._plot, result), None
        self._canvas: Any = self._figure.canvas
        self._labelled = self._labels(result)
        for ax in self._panels():
            ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
        for artist in self._artists():
            if artist.get_zorder() > 0:  # All but the shading of nights.
                artist.remove()
        self._mark(result)

    def _artists(self) -> list[Artist]:
        return [artist for ax in self._panels() for artist in (*ax.lines, *ax.collections)]

    def _added(self, result: Result) -> list[Artist]:
        before = set(self._artists())
        self._draw(result)
        return [artist for artist in self._artists() if artist not in before]

    def _made_room(self) -> bool:
        """Widens each axis that its data have left. None ever narrows, so that changes show."""
        has_grown = False
        for ax in self._panels():
            (low, high), (least, most) = ax.get_ylim(), ax.dataLim.intervaly
            slack = 1e-6 * (high - low)
            if low < high and (least < low - slack or most > high + slack):
                room = _ROOM * (max(high, most) - min(low, least))
                ax.set_ylim(
                    least - room if least < low else low, most + room if most > high else high
                )
                ax.yaxis.set_major_locator(MaxNLocator(3, min_n_ticks=2))
                has_grown = True
        return has_grown

    def _keep_frame(self, data: list[Artist]) -> None:
        for artist in data:
            artist.set_animated(True)  # Which leaves it out of the figure's own drawing.
        self._canvas.draw()
        self._figure.set_layout_engine("none")
        self._frame = self._canvas.copy_from_bbox(self._figure.bbox)


class _History(_Framed):
    """`Result.plot`, on which the first run's lines stay, dotted."""

    def __init__(self, levels: str | Iterable[str] | None) -> None:
        super().__init__()
        is_several = isinstance(levels, Iterable) and not isinstance(levels, str)
        self._levels = list(levels) if levels is not None and is_several else levels
        self._first: Result | None = None

    def _plot(self, result: Result) -> Figure:
        figure = result.plot(self._levels)
        figure.axes[0].set_title("dotted: at first", loc="right", fontsize="small", alpha=0.7)
        return figure

    def _labels(self, result: Result) -> object:
        events = Selection(result, None, None).events(result.start, result.end)
        return result.model.start_hour, [*result._data.series], shown_events(result.model, events)

    def _draw(self, result: Result) -> None:
        draw_history(self._panels(), result, self._levels)

    def _mark(self, result: Result) -> None:
        self._first = self._first or result
        if self._first._data.series.keys() != result._data.series.keys():  # It had other panels.
            return
        for artist in self._added(self._first):
            if isinstance(artist, Line2D):
                artist.set(color=canvas.ink(), alpha=0.55, linewidth=0.9, linestyle=":")
            else:
                artist.remove()


class _Day(_Framed):
    """`Result.plot_tempogram`."""

    def __init__(self, observed: pd.DataFrame | None, weekdays: Iterable[int] | None) -> None:
        super().__init__()
        self._observed, self._weekdays = observed, checked_weekdays(weekdays)

    def _plot(self, result: Result) -> Figure:
        return result.plot_tempogram(self._observed, weekdays=self._weekdays)

    def _panels(self) -> list[Axes]:
        return self._figure.axes[:: 1 if self._observed is None else 2]

    def _draw(self, result: Result) -> None:
        groups = simulated_shares(result, self._observed, self._weekdays)
        for ax, shares in zip(self._panels(), groups, strict=False):
            draw_day(ax, shares, time_use.states(result))
