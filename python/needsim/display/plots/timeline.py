"""The recorded agents that a plot is about, and their actions in time."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch
from numpy.typing import NDArray

from needsim.arguments.picking import check_not_an_id
from needsim.arguments.scalars import lone, whole
from needsim.base import weighted
from needsim.base.wording import shortened
from needsim.display.overview import agent_label
from needsim.display.palette import NEUTRAL, colour
from needsim.display.plots.canvas import LONGEST_NAME, ink
from needsim.simulation.run_data import Events

if TYPE_CHECKING:
    from needsim.model import Model
    from needsim.simulation import Result

Floats = NDArray[np.float64]

#: The hours of the day between which plots are shaded.
DUSK, DAWN = 22, 6
HATCHED: dict[str, Any] = {"facecolor": "none", "edgecolor": NEUTRAL, "hatch": "////", "alpha": 0.5}


class Episodes(NamedTuple):
    """Columns of episodes. A `lane` counts the chosen agents, and times are game hours."""

    lane: NDArray[np.int64]
    action: NDArray[np.int16]
    start: Floats
    end: Floats

    def hours_before(self, action: int, times: Floats, weights: Floats) -> Floats:
        """The hours spent on one action up to each of `times`, summed by each lane's weight."""
        own = self.action == action
        held = weights[self.lane[own]]

        def since(moments: Floats) -> Floats:
            places = np.searchsorted(times, moments)
            passed, sums = (
                np.bincount(places, each, len(times) + 1)[:-1].cumsum()
                for each in (held, held * moments)
            )
            return np.asarray(passed * times - sums)

        return since(self.start[own]) - since(self.end[own])


def agent_meant(
    result: Result, who: int | str | None, agent: int | str | None, id: Hashable
) -> int | str | None:
    """The place or name of the agent that a plot is given by position, as `agent` or as `id`."""
    if sum(each is not None for each in (who, agent, id)) > 1:
        raise TypeError("say who in one way: by position, with agent= or with id=")
    if id is not None:
        return int(result._setup.layout().with_ids([id])[0])
    if isinstance(number := lone(who), int | np.integer):
        check_not_an_id(int(number), result._setup.layout())
    return agent if who is None else who


class Selection:
    """Some of a run's recorded agents: one or all, in one world or in all."""

    def __init__(self, result: Result, agent: int | str | None, world: int | None) -> None:
        self._setup, self._data = result._setup, result._data
        if not len(self._data.worlds) or (self._setup.agents and not len(self._data.agents)):
            raise ValueError(
                "this run recorded no agent, so there is nothing to draw; run it with `record` "
                "above 0, as in run(days=7, record=8)"
            )
        if agent is not None:
            agent = self._setup.layout().one("agent", agent)
        self._worlds_at = _places("world", world, self._data.worlds, self._setup.worlds or 1)
        self._agents_at = _places("agent", agent, self._data.agents, self._setup.agents)
        self.worlds = self._data.worlds[self._worlds_at]
        self.agents = self._data.agents[self._agents_at]
        self.count = len(self.worlds) * len(self.agents)
        #: (lanes, 2): when each one's life began and ended, as in `RunData.lives`.
        self.lives = self._data.lives[self._worlds_at, self._agents_at].reshape(-1, 2)
        self._rows = np.add.outer(self.worlds * self._setup.agents, self.agents).ravel()
        weights = self._setup.weights
        self.weights = None if weights is None else np.tile(weights[self.agents], len(self.worlds))
        if self.weights is not None and not self.weights.any():
            self.weights = None  # Those who count for nothing can still be looked at.

    def series(self, name: str, samples: slice) -> tuple[Floats, Floats | None]:
        """A level as (samples, agents), and the columns' weights.

        What a household has counts once for each household. Without households, a stock is
        (samples, worlds).
        """
        places: Any = self._agents_at
        weights, homes = self.weights, self._setup.households[self.agents]
        if any(stock.name == name for stock in self._setup.model.stocks):
            if self._setup.household_ids is None:
                places, weights = slice(1), None
            else:
                places = np.searchsorted(self._data.households, homes)
        chosen = self._data.series[name][samples, self._worlds_at, places]
        chosen = chosen.reshape(len(chosen), -1)
        if name in self._data.of_households and self._setup.household_ids is not None:
            units = np.add.outer(self.worlds * self._setup.agents, homes).ravel()
            weights = weighted.shared(chosen, weights, units)
        return chosen, weights

    def episodes(self, start: float, end: float) -> Episodes:
        """Their episodes, cut to that stretch of game hours."""
        every, rows = self._data.episodes, self._rows
        kept = every[np.isin(every.row, rows) & (every.end > start) & (every.start < end)]
        return Episodes(
            np.searchsorted(rows, kept.row),
            kept.action,
            np.maximum(kept.start, start),
            np.minimum(kept.end, end),
        )

    def living(self, start: float, end: float) -> Episodes:
        """Their lives within that stretch, as episodes of action 0. Some may have no length."""
        begins, ends = np.clip(self.lives, start, end).T
        return Episodes(np.arange(self.count), np.zeros(self.count, np.int16), begins, ends)

    def events(self, start: float, end: float) -> Events:
        """What befell them in that stretch."""
        every = self._data.events
        kept = np.isin(every.row, self._rows) & (every.time >= start) & (every.time <= end)
        return Events(every.row[kept], every.event[kept], every.time[kept])

    def label(self, lane: int) -> str:
        """What to call one of them: "Ann", "child 2" or "world 1, agent 0"."""
        world, seat = divmod(lane, len(self.agents))
        agent = int(self.agents[seat])
        name = agent_label(self._setup, agent)
        return f"world {self.worlds[world]}, {name}" if (self._setup.worlds or 1) > 1 else name


def _places(what: str, index: int | None, recorded: NDArray[np.int64], count: int) -> slice:
    """Where an agent or a world lies among the recorded ones; all of them for None."""
    if index is None:
        return slice(None)
    checked = whole(index, what, least=-count, most=count - 1) % count
    if checked not in recorded:
        raise ValueError(
            f"{what} {checked} was not recorded; run with record={{'{what}s': [{checked}]}} or "
            "record='all'"
        )
    place = int(np.searchsorted(recorded, checked))
    return slice(place, place + 1)


def boxes(left: Any, right: Any, bottom: Any, top: Any, **style: Any) -> PolyCollection:
    """Many rectangles as one artist. The four edges broadcast together."""
    left, right, bottom, top = np.broadcast_arrays(left, right, bottom, top)
    corners = np.array([[left, bottom], [left, top], [right, top], [right, bottom]], dtype=float)
    vertices: Any = corners.transpose(2, 0, 1)
    return PolyCollection(vertices, linewidths=0, **style)


def draw_episodes(ax: Axes, model: Model, episodes: Episodes, thickness: float) -> None:
    """Draws each episode as a bar along its lane, in its action's colour. A trip's is thin."""
    for index, action in enumerate(model.actions):
        lane, _, start, end = (column[episodes.action == index] for column in episodes)
        half, is_many = thickness / (5 if action.travel else 2), len(lane) > 2000
        edges = (start, end, lane - half, lane + half)
        bars = boxes(*edges, facecolors=colour(index), label=action.name, rasterized=is_many)
        ax.add_collection(bars, autolim=False)


def hatch(ax: Axes, lanes: Any, start: Any, end: Any, thickness: float, label: str) -> None:
    """Hatches stretches of lanes that would otherwise pass for idle time."""
    lanes, start, end = np.broadcast_arrays(lanes, start, end)
    lanes, start, end = (each[end > start] for each in (lanes, start, end))
    edges = (start, end, lanes - thickness / 2, lanes + thickness / 2)
    ax.add_collection(boxes(*edges, label=label, **HATCHED), autolim=False)


def shade_nights(ax: Axes, midnights: Floats) -> None:
    """Shades the night around each of `midnights`, which are places on the x axis."""
    edges = (midnights - (24 - DUSK), midnights + DAWN, 0, 1)
    shade = boxes(*edges, transform=ax.get_xaxis_transform(), zorder=0, **_night_style())
    ax.add_collection(shade, autolim=False)


def action_key(actions: list[str], with_night: bool) -> tuple[list[Patch], list[str]]:
    """The handles and the names of a legend of the actions."""
    names = [shortened(name, LONGEST_NAME) for name in actions]
    patches = [Patch(facecolor=colour(index)) for index in range(len(names))]
    if not with_night:
        return patches, names
    return [*patches, Patch(**_night_style())], [*names, f"night ({DUSK} to {DAWN} h)"]


def _night_style() -> dict[str, Any]:
    return {"facecolor": ink(), "alpha": 0.09, "label": "night"}
