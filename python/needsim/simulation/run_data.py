"""The core's arrays for one run, as results, experiments, diagnosis and displays read them."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from needsim._core import Outcome
from needsim.model import Model
from needsim.simulation.outings import Outings
from needsim.simulation.series import Binned, Binning
from needsim.simulation.setup import Setup
from needsim.town import has_town

__all__ = ["FORCED", "HOMEWARD", "Episodes", "Events", "Outcome", "RunData", "tells_of_everyone"]

_Floats = NDArray[np.float64]
_Indices = NDArray[np.int64]

#: The `drive` of an episode that was begun for a forced action.
FORCED = -2
#: That of a trip home, which serves no drive and is no order.
HOMEWARD = -3


@dataclass(frozen=True, eq=False)
class Episodes:
    """Columns of episodes, by agent and then by time.

    Attributes
    ----------
    row
        `world * agents + agent`.
    action
        The index in `model.action_names`.
    drive
        The index in `model.drive_names`, -1 for an order, FORCED or HOMEWARD.
    start
        Game hours since the simulation's start, as is `end`.
    outcome
        An Outcome's value.
    host
        The index of the agent that began a joint action, or -1.
    venue
        Where it was done, as `venue_ids` lists them, or -1. None in a model without a town, as are
        the next three.
    origin
        A trip's, as an index in `Town.zones`, or -1. So is `destination`.
    goal
        The index of the action that a trip was for, or -1.
    """

    row: _Indices
    action: NDArray[np.int16]
    drive: NDArray[np.int16]
    start: _Floats
    end: _Floats
    outcome: NDArray[np.int8]
    host: NDArray[np.int32]
    venue: NDArray[np.int32] | None = None
    origin: NDArray[np.int32] | None = None
    destination: NDArray[np.int32] | None = None
    goal: NDArray[np.int16] | None = None

    @classmethod
    def from_core(cls, raw: Mapping[str, Any], model: Model) -> Episodes:
        """Views of what the core's `run` gave."""
        in_town = has_town(model)
        names = [
            each.name for each in dataclasses.fields(cls) if in_town or each.default is not None
        ]
        own = {name: raw[f"episode_{name}"] for name in names}
        if not len(own["host"]):  # The core has none for a model without joint actions.
            own["host"] = np.broadcast_to(np.int32(-1), len(own["row"]))
        if in_town:
            is_homeward = (own["origin"] >= 0) & (own["goal"] < 0) & (own["drive"] == -1)
            own["drive"] = np.where(is_homeward, HOMEWARD, own["drive"])
        return cls(**own)

    def __getitem__(self, chosen: NDArray[np.bool_] | slice) -> Episodes:
        columns = vars(self).items()
        return Episodes(**{name: each[chosen] for name, each in columns if each is not None})


class Events(NamedTuple):
    """Columns of occurrences, by agent and then by time. `event` is in `model.event_names`."""

    row: _Indices
    event: NDArray[np.int16]
    time: _Floats


@dataclass(frozen=True, eq=False)
class RunData:
    """What one run measured and recorded.

    Attributes
    ----------
    summary
        (worlds, agents, metrics).
    worlds
        The indices of the recorded worlds.
    agents
        The indices of the recorded agents.
    households
        The numbers of their households, ascending.
    measures
        The names of the run's measures.
    series
        For each level, `mood`, measure and perhaps `alive`, (samples, recorded worlds, recorded
        agents). For a stock the last axis is that of `households`.
    actions
        (samples, recorded worlds, recorded agents) of action indices; -1 is idle.
    lives
        (recorded worlds, recorded agents, 2): the game hours at which each life began and ended.
        They are -inf if that was before the run, and inf if it is still to come.
    origin
        The core's state as the run began, from which it is replayed. None if that is the state that
        the setup starts with, or unless `can_replay`.
    binned
        The means over all agents by bin of time, if they were asked for.
    of_households
        The stocks, and the measures that are equal across each household.
    is_picked
        Whether `record` named the recorded agents, and did not just count them.
    start_hours
        For each world, the hours from its clock's first midnight to time 0. That is the model's
        `start_hour`, less the time of the world's last reset.
    outings
        Everybody's trips and visits, if they were kept.
    """

    steps: int
    metrics: list[str]
    summary: _Floats
    worlds: _Indices
    agents: _Indices
    households: _Indices
    times: _Floats
    measures: tuple[str, ...]
    series: dict[str, _Floats]
    actions: NDArray[np.int16]
    episodes: Episodes
    events: Events
    lives: _Floats
    origin: dict[str, Any] | None
    binned: Binned | None
    of_households: frozenset[str]
    can_replay: bool
    is_picked: bool
    start_hours: _Floats
    outings: Outings | None = None

    @staticmethod
    def rows(setup: Setup, worlds: _Indices, agents: _Indices) -> _Indices:
        """The core's rows to record. It has one for the stocks of a world without agents."""
        return np.add.outer(worlds * setup.agents, agents).ravel() if setup.agents else worlds

    @classmethod
    def from_core(
        cls,
        raw: Mapping[str, Any],
        setup: Setup,
        recorded: tuple[_Indices, _Indices],
        origin: dict[str, Any] | None,
        binning: Binning | None = None,
        measures: tuple[str, ...] = (),
        can_replay: bool = True,
        is_picked: bool = False,
        has_outings: bool = False,
    ) -> RunData:
        """Views of `raw`, in which `rows` of those worlds and agents were recorded."""
        worlds, agents = recorded
        samples = (len(raw["times"]), len(worlds), len(agents) if setup.agents else 1)
        stocks = {stock.name for stock in setup.model.stocks}
        households, members = _households(setup, agents)
        series = {
            name: raw["series"][:, at].reshape(samples)[
                :, :, members if name in stocks else slice(len(agents))
            ]
            for at, name in enumerate(raw["series_names"])
        }
        shape = (setup.worlds or 1, setup.agents, len(raw["metrics"]))
        binned = None if binning is None else Binned.from_core(raw, binning, shape[0])
        return cls(
            raw["steps"],
            raw["metrics"],
            raw["summary"][: setup.everybody].reshape(shape),
            worlds,
            agents,
            households,
            raw["times"],
            measures,
            series,
            raw["actions"].reshape(samples)[:, :, : len(agents)],
            Episodes.from_core(raw, setup.model),
            Events(raw["event_row"], raw["event_index"], raw["event_time"]),
            raw["lives"].reshape(len(worlds), len(agents), 2),
            origin,
            binned,
            frozenset(raw["of_households"]),
            can_replay,
            is_picked,
            setup.model.start_hour - raw["reset_times"]
            if len(raw["reset_times"])
            else np.broadcast_to(float(setup.model.start_hour), shape[0]),
            Outings.from_core(raw, binned) if has_outings else None,
        )

    @property
    def has_record(self) -> bool:
        """Whether any agent was recorded."""
        return bool(len(self.worlds) and len(self.agents))

    def start_hour(self, worlds: _Indices | slice, purpose: str) -> float:
        """That of those worlds. Raises ValueError, which names `purpose`, if they differ."""
        hours = self.start_hours[worlds]
        if (hours != hours[:1]).any():
            raise ValueError(
                f"{purpose} needs one clock, but these worlds were reset at different times; "
                "record one of them, as in run(record={'worlds': [0]}), or reset them all"
            )
        return float(hours[0] if len(hours) else self.start_hours[0])

    def require_binned(self, wanted: str = "series") -> Binned:
        """`binned`. Raises ValueError if the run has none."""
        if self.binned is None:
            raise ValueError(
                f"this run kept no {wanted}; give it `bin_minutes`, as in "
                "run(days=7, bin_minutes=30)"
            )
        return self.binned

    def metric(self, name: str) -> _Floats | None:
        """One metric as (worlds, agents), or None if it was not computed."""
        return self.summary[:, :, self.metrics.index(name)] if name in self.metrics else None


def _households(setup: Setup, agents: _Indices) -> tuple[_Indices, _Indices | slice]:
    """Those agents' households, and the place among the agents of a member of each."""
    if setup.household_ids is None:
        return np.zeros(1, dtype=np.int64), slice(1)
    households, members = np.unique(setup.households[agents], return_index=True)
    return households, members


def tells_of_everyone(model: Model, metrics: Collection[str]) -> bool:
    """Whether those metrics are enough for a diagnosis, with no agent recorded."""
    uses = ("hours_per_day", "starts_per_day", "refused_hours_per_day")
    needed = [f"{action}.{use}" for action in model.action_names for use in uses]
    return {*needed, *(f"{drive}.mean" for drive in model.drive_names)} <= {*metrics}
