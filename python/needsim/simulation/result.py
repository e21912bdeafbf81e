"""What a run measured and recorded, as pandas and xarray objects built on first use."""

# A method that is only a docstring gets its body from needsim/lending.py.
# mypy: disable-error-code="empty-body"

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from needsim.base.docstrings import NO_ARGUMENTS
from needsim.base.version import __version__
from needsim.diaries import Diaries
from needsim.diaries.episodes import Episodes
from needsim.model import Model
from needsim.simulation import diary_keeping, reduce
from needsim.simulation.finding import Finding
from needsim.simulation.outings import Outings
from needsim.simulation.people_table import grouping, people_table
from needsim.simulation.run_data import RunData
from needsim.simulation.setup import Setup
from needsim.town import Map, has_town
from needsim.town.listing import venue_listing

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def action_names(model: Model, indices: NDArray[np.integer[Any]]) -> NDArray[np.str_]:
    """The names of the core's action indices, of which -1 is idle."""
    names: NDArray[np.str_] = np.array([*model.action_names, "idle"])[indices]
    return names


class Result:
    """What one `Simulation.run` measured and recorded, over the steps that ended in it.

    `summary` and `means` cover every agent. `history`, `episodes` and `events` cover those who were
    recorded. You do not make a Result yourself.

    Attributes
    ----------
    start : float
        The game hours, as `Simulation.time`, at which the run began.
    end : float
        The game hours at which it ended.

    Examples
    --------
    >>> import needsim as ns
    >>> result = ns.Simulation(ns.example("household"), agents=4).run(days=7)
    >>> result.summary["eat.starts_per_day"].round(1).tolist()
    [3.0, 3.1, 3.0, 3.1]
    >>> result.history["hunger"].dims
    ('time', 'agent')
    """

    __signature__ = NO_ARGUMENTS
    _diary_episodes: Episodes | None = None

    def __init__(self, setup: Setup, data: RunData, start: float, end: float) -> None:
        self._setup = setup
        self._data = data
        self.start = start
        self.end = end

    @property
    def model(self) -> Model:
        """The model that was run, without the simulation's overrides."""
        return self._setup.model

    @property
    def steps(self) -> int:
        """How many steps ended. If none did, every metric is NaN."""
        return self._data.steps

    @property
    def span(self) -> tuple[float, float]:
        """The game hours at which the first of those steps began, and the last ended."""
        step_minutes = self.model.step_minutes
        first = math.floor(self.start * 60 / step_minutes + 1e-9)
        return first * step_minutes / 60, (first + self.steps) * step_minutes / 60

    @property
    def _lived(self) -> NDArray[np.float64]:
        """The hours at which each recorded life began and ended, cut to `span`."""
        return np.clip(self._data.lives, *self.span)

    @property
    def _is_mortal(self) -> bool:
        """Whether the run has the built-in `alive`."""
        taken = (*self.model.level_names, *self._data.measures)
        return "alive" in self._data.series and "alive" not in taken

    @cached_property
    def _index(self) -> pd.MultiIndex:
        import pandas as pd

        worlds, agents, _ = self._data.summary.shape
        return pd.MultiIndex.from_product([range(worlds), range(agents)], names=["world", "agent"])

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row for each (world, agent), and one column for each metric.

        Levels are in their own scales, times in game hours, and per-day figures divide by the
        steps that ended. An agent's metrics cover its life, and are NaN if it never lived.
        """
        import pandas as pd

        worlds, agents, metrics = self._data.summary.shape
        numbers = self._data.summary.reshape(worlds * agents, metrics)
        frame = pd.DataFrame(numbers, index=self._index, columns=self._data.metrics, copy=False)
        frame.attrs.update(seed=self._setup.seed, needsim_version=__version__)
        return frame

    @overload
    def means(self, by: None = None) -> pd.Series[float]: ...
    @overload
    def means(self, by: str) -> pd.DataFrame: ...
    def means(self, by: str | None = None) -> pd.Series[float] | pd.DataFrame:
        """Each metric as one number, reduced over agents and then worlds as in `sweep_points`.

        Means are weighted, and leave out agents who never lived. That of a stock, or of a measure
        that is equal across each household, is over households.

        Parameters
        ----------
        by : str, optional
            "type", or a column of the population, for a DataFrame with a row for each group.

        Returns
        -------
        pandas.Series or pandas.DataFrame
            A number for each metric. With `by`, a column for each metric and a row for each group.

        Examples
        --------
        >>> import needsim as ns
        >>> sim = ns.Simulation(ns.example("village"), {"adult": 4, "child": 2})
        >>> sim.run(days=7, metrics="sleep.hours_per_day").means(by="type").round()
               sleep.hours_per_day
        type
        adult                  8.0
        child                  9.0
        """
        import pandas as pd

        if by is None:
            return pd.Series(self._means(None)[0], self._data.metrics, dtype=float)
        codes, groups = grouping(self._setup, by)
        return pd.DataFrame(self._means(codes), groups, self._data.metrics)

    def _means(self, groups: NDArray[np.int64] | None) -> NDArray[np.float64]:
        """(groups, metrics)."""
        by_world = reduce.over_agents(self._data, self._setup, groups)
        if self.steps == 0:
            return by_world[:, 0]
        return reduce.over_worlds(by_world, self._data.metrics, self.end)

    @cached_property
    def agents(self) -> pd.DataFrame:
        """Who each row of `summary` is: `id`, `type`, `name`, `household`, `weight` and labels.

        With a map, `home` has the zone in which each lives.
        """
        worlds, agents, _ = self._data.summary.shape
        rows = np.tile(np.arange(agents), worlds)
        return people_table(self._setup).take(rows).set_axis(self._index)

    @cached_property
    def history(self) -> xr.Dataset:
        """Each level, measure, `mood` and `action` of the recorded agents, over time.

        The dimensions are (time, world, agent), with no `world` if the simulation was given no
        `worlds`. A stock has no `agent`, and has a `household` if the population has households.
        `time` is in game hours since the start. `action` is that of the step that ended then.
        While an agent is not alive, its levels, measures and mood are NaN, and its action is "".
        """
        from needsim.simulation import datasets

        return datasets.history(self)

    @cached_property
    def series(self) -> xr.Dataset:
        """Weighted means over all agents, in the run's bins of `bin_minutes`.

        It has each agent level, measure and `mood`, each `<action>.share` and `idle.share`, and
        their weight `agent.hours`. A measure that is equal across each household is a mean over
        households, with the weight `household.hours`.

        The dimensions are `time` (the bin's start, with coordinates
        `day` and `hour`), then `world` if there are `worlds`, then `group` if there is `by`.
        """
        from needsim.simulation import datasets

        return datasets.series(self, self._data.require_binned())

    @cached_property
    def episodes(self) -> pd.DataFrame:
        """One row for each stretch of an action, of the recorded agents.

        The columns are `world`, `agent`, `action`, `drive` (missing for an order or a forced
        action), `start` and `end` (game hours, as `time`) and `outcome`: "finished",
        "interrupted", or "running", whose `end` is that of the run's last step. One that began
        before the run keeps its true `start`. A model with joint actions adds `host`: the agent
        that began one, and missing for any other action. Last come the agent's `id`, and the `day`
        and the `hour` of the start. Names are categories, as are ids that are text or tuples.

        A model with a town adds `venue`, the id of the one inside which it was done, and a trip's
        `origin` and `destination` (zones) and `goal`: the action that it was for, or "home". A trip
        serves its goal's drive, and a trip home has none.
        """
        from needsim.simulation import listings

        return listings.episodes(self)

    @cached_property
    def events(self) -> pd.DataFrame:
        """One row for each event that befell a recorded agent.

        The columns are `world`, `agent`, `event` and `time`, and then `id`, `day` and `hour` as in
        `episodes`. A household's event has a row for each of its recorded members who was alive.
        """
        from needsim.simulation import listings

        return listings.events(self)

    @property
    def map(self) -> Map | None:
        """The simulation's Map, if it had one."""
        return self._setup.whole_town.map

    @cached_property
    def venues(self) -> pd.DataFrame:
        """A row for each venue, by id: its `place`, its `zone` and its table's other columns."""
        return venue_listing(self._setup.whole_town, self.model)

    @cached_property
    def visits(self) -> xr.Dataset:
        """Who came to each venue, in the run's bins of `bin_minutes`. Weights do not count.

        `present` is the mean number inside over the bin's steps, `entered` counts admissions, and
        `turned_away` those who found no seat. The dimensions are `time` as in `series`, then
        `world` if there are `worlds`, then `venue`, with the coordinates `place` and `zone`.
        netCDF takes ids that are all numbers or all text; turn any others into text first.

        Examples
        --------
        >>> import needsim as ns
        >>> pub = ns.Place("pub", scope="world", seats=3)
        >>> drink = ns.Action("drink", place="pub", rates={"fun": 1}, minutes=60)
        >>> model = ns.Model(needs=[ns.Need("fun", start=0)], places=[pub], actions=[drink])
        >>> visits = ns.Simulation(model, 5).run(hours=1, bin_minutes=60).visits
        >>> visits.present.sel(venue="pub").item()
        3.0
        """
        from needsim.simulation import datasets

        return datasets.visits(self, self._outings("visits"), self._data.require_binned("visits"))

    @cached_property
    def trips(self) -> pd.DataFrame:
        """The trips that all agents started, with a row for each kind that any had.

        The columns are `world` if there are `worlds`, `origin` and `destination` (zones), `goal`
        (the action that they were for), `mode` (the travel action), `trips` (the sum of the
        travellers' weights), and the mean of each of the map's measures. The goal is "home" for
        those who go home with nothing to do there.

        Examples
        --------
        >>> import needsim as ns
        >>> work = ns.Action(
        ...     "work", place="office", forced="hour < 16", until="hour >= 17", rates={"fun": 0.1}
        ... )
        >>> walk = ns.Action("walk", travel=True, minutes="12 * trip.km")
        >>> office = ns.Place("office", scope="world")
        >>> model = ns.Model(
        ...     map={"km": 1.5}, needs=[ns.Need("fun")], places=[office], actions=[work, walk]
        ... )
        >>> ns.Simulation(model, 4).run(hours=12).trips
          origin destination  goal  mode  trips   km
        0      0           0  home  walk    4.0  1.5
        1      0           0  work  walk    4.0  1.5
        """
        from needsim.simulation import listings

        return listings.trips(self, self._outings("trips").trips)

    def _outings(self, wanted: str) -> Outings:
        if not has_town(self.model):
            raise ValueError(
                f'this model has no {wanted}, as it has no place with scope = "world" and no '
                "action with travel = true"
            )
        if self._data.outings is None:
            raise ValueError(f"this run kept no {wanted}; leave out town=False")
        return self._data.outings

    @cached_property
    def diaries(self) -> Diaries:
        """Every agent's, for each whole 24 hours from the run's start. It needs `diaries=True`."""
        if self._diary_episodes is None:
            raise ValueError(
                "only a run that ends keeps diaries, and only if asked: run(days=7, diaries=True)"
            )
        return diary_keeping.diaries_of(self, self._diary_episodes)

    def tempogram(self, weekdays: int | Iterable[int] | None = None) -> pd.DataFrame:
        """The share of time spent on each action and `idle`, by time of day.

        It is `series` folded onto one day and pooled over worlds, so it needs `bin_minutes`.

        Parameters
        ----------
        weekdays : int or list of int, optional
            Only these days, where 0 is Monday: `range(5)` keeps Monday to Friday.

        Returns
        -------
        pandas.DataFrame
            It is indexed by `hour`, or by (`group`, `hour`), and each row adds to 1. A slot in
            which nobody lived has no row.

        Raises
        ------
        ValueError
            If the run had no `bin_minutes`.

        Examples
        --------
        >>> import needsim as ns
        >>> result = ns.Simulation(ns.example("time_use"), 200).run(days=3, bin_minutes=360)
        >>> result.tempogram()[["sleep", "work"]].round(1)
              sleep  work
        hour
        0.0     0.8   0.0
        6.0     0.1   0.6
        12.0    0.0   0.6
        18.0    0.3   0.1
        """
        from needsim.simulation import time_use

        return time_use.tempogram(self, self._data.require_binned(), weekdays)

    def diary(self, minutes: float | timedelta | np.timedelta64 = 10) -> pd.DataFrame:
        """Everybody's days, as a table of what each did in each slot.

        Unless everybody was recorded, the run is replayed on a copy. If the run's `record` was a
        dict, the diary has just the agents that it picked.

        Parameters
        ----------
        minutes : float or timedelta, default 10
            The length of a slot, which must divide a day.

        Returns
        -------
        pandas.DataFrame
            A row for each (world, agent, day), and a column for each slot. A cell has the action,
            or "idle", that fills most of the slot; on a tie, the one that came first in it. It is
            missing outside the run, and outside the agent's life.

        Examples
        --------
        >>> import needsim as ns
        >>> result = ns.Simulation(ns.example("time_use")).run(days=3)
        >>> result.diary(minutes=240).loc[0, 0, 1].tolist()  # World 0, agent 0, day 1.
        ['sleep', 'sleep', 'leisure', 'leisure', 'work', 'leisure']
        """
        from needsim.simulation import time_use

        return time_use.diary(self, minutes)

    def transitions(self) -> pd.DataFrame:
        """How often agents changed from one action to another.

        It covers everybody, as `diary` does. To start the same action again at once is no change.

        Returns
        -------
        pandas.DataFrame
            The changes from the row's action to the column's. `idle` is among the actions.
        """
        from needsim.simulation import time_use

        return time_use.transitions(self)

    def diagnose(self) -> list[Finding]:
        """What looks wrong in this run, each with its evidence, its cause and the field to change.

        It reads the metrics and the record. It replays the run on a copy for any default metrics
        that were left out, and to count the decider's reasons.

        Returns
        -------
        list of Finding
            It is empty if nothing looks wrong. The kinds are "dithering", "shortage", "crowded",
            "closed", "stranded", "lonely", "stuck", "unused" and "lock_step". Print one for its
            message.

        Examples
        --------
        >>> import needsim as ns
        >>> famine = ns.example("household").replace({"food.rate": 0.1})
        >>> finding = ns.Simulation(famine, agents=4).run(days=7).diagnose()[0]
        >>> finding.kind, finding.subject, finding.path
        ('shortage', 'food', 'food.rate')
        """

    def plot(
        self,
        levels: str | Iterable[str] | None = None,
        *,
        agent: int | str | None = None,
        id: Hashable = None,
        world: int | None = None,
        start: float | timedelta | np.timedelta64 | None = None,
        end: float | timedelta | np.timedelta64 | None = None,
    ) -> Figure:
        """Draws the recorded levels and mood over time, with the events and actions beneath.

        Several agents are drawn as a median and a band.

        Parameters
        ----------
        levels : str or list of str, optional
            The names of the levels, measures or "mood" to draw, a panel each.
        agent : int or str, optional
            Only this recorded agent, by index or name.
        id : label, optional
            Only this recorded agent, by a Population's id.
        world : int, optional
            Only this recorded world.
        start : float or timedelta, optional
            The game hours, as `time`, at which to begin.
        end : float or timedelta, optional
            The game hours at which to stop.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import needsim as ns
        >>> result = ns.Simulation(ns.example("household"), agents=4).run(days=2)
        >>> figure = result.plot(["hunger", "mood"], agent=0)
        >>> figure.savefig("two_days.png")
        """

    def plot_actogram(
        self,
        index_or_name: int | str | None = None,
        world: int | None = None,
        *,
        agent: int | str | None = None,
        id: Hashable = None,
        ax: Axes | None = None,
    ) -> Figure:
        """Draws one agent's actions, with a row for each day.

        Parameters
        ----------
        index_or_name : int or str, optional
            Who, as for `Simulation.agent`. By default it is the first agent that was recorded.
        world : int, optional
            In which world; by default the first that was recorded.
        agent : int or str, optional
            Who, by index or by name.
        id : label, optional
            Who, by a Population's id.
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default in a new figure.

        Returns
        -------
        matplotlib.figure.Figure
        """

    def plot_budget(self, ax: Axes | None = None) -> Figure:
        """Draws the game hours a day spent on each action.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default in a new figure.

        Returns
        -------
        matplotlib.figure.Figure
        """

    def plot_map(
        self,
        places: str | Iterable[str] | None = None,
        *,
        flows: int = 20,
        world: int | None = None,
        scale_of: Result | None = None,
        ax: Axes | None = None,
    ) -> Figure:
        """Draws the venues by their visits, and the largest flows of trips to them.

        A circle's area is a venue's visits a day. Without `bin_minutes` a run counts no visits, and
        a circle is then the trips a day to one place in one zone. A venue lies at its own `x` and
        `y`, or else near its zone's point. Flows need the map's points.

        Parameters
        ----------
        places : str or list of str, optional
            Only the venues of these places, and the trips to them.
        flows : int
            The most arrows to draw. Trips home, and those within a zone, have none.
        world : int, optional
            Only this world. By default it is the mean over worlds.
        scale_of : Result, optional
            Another run, whose scales to use, so that the two maps can be compared.
        ax : matplotlib.axes.Axes, optional
            Where to draw.

        Returns
        -------
        matplotlib.figure.Figure

        Raises
        ------
        ValueError
            If neither the map nor the venues have points.

        See Also
        --------
        visits, trips
        """

    def plot_tempogram(
        self, observed: pd.DataFrame | None = None, *, weekdays: int | Iterable[int] | None = None
    ) -> Figure:
        """Draws the `tempogram` as a stacked day, with a panel for each group.

        Parameters
        ----------
        observed : pandas.DataFrame, optional
            A table of real shares to draw beside it: an `hour` column or index, a column for each
            action that was observed and, after `by`, one of that name for the group.
        weekdays : int or list of int, optional
            Only these days of the run, where 0 is Monday.

        Returns
        -------
        matplotlib.figure.Figure

        Raises
        ------
        ValueError
            If the run had no `bin_minutes`.
        """

    def plot_series(self, name: str, *, ax: Axes | None = None) -> Figure:
        """Draws one of `series`: a line for each group, with a band over worlds.

        Parameters
        ----------
        name : str
            A level, a measure or "mood". An action's name stands for its share.
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default in a new figure.

        Returns
        -------
        matplotlib.figure.Figure

        Raises
        ------
        ValueError
            If the run had no `bin_minutes`.
        """

    def _repr_html_(self) -> str:
        """The display in a notebook."""

    def __repr__(self) -> str:
        worlds, agents, metrics = self._data.summary.shape
        return (
            f"<Result: hours {self.start:g} to {self.end:g}, {worlds} x {agents} agents, "
            f"{metrics} metrics>"
        )
