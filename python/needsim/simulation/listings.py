"""A run's episodes, its events and its trips, as DataFrames with compact columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from needsim import _core
from needsim.base.spelling import free_name
from needsim.population.roster import plain_values
from needsim.simulation.run_data import Outcome, RunData
from needsim.town.listing import venue_ids

if TYPE_CHECKING:
    from needsim.model import Model
    from needsim.simulation.outings import Trips
    from needsim.simulation.result import Result

#: The most that one row takes while its table is built.
_ROW_BYTES = 64
_RECORD_LESS = "run again with a lower `record`, or for less time at once"


def episodes(result: Result) -> pd.DataFrame:
    """See `Result.episodes`."""
    raw, model = result._data.episodes, result.model
    _require_room(len(raw.row), "episodes")
    # The columns are copies, so that a change to the table changes nothing else of the result.
    columns = {
        "action": _named(raw.action, model.action_names),
        "drive": _named(raw.drive, model.drive_names),
        "start": raw.start.copy(),
        "end": raw.end.copy(),
        "outcome": _named(raw.outcome, [each.name.lower() for each in sorted(Outcome)]),
    }
    if any(action.participants > 1 for action in model.actions):
        columns["host"] = pd.arrays.IntegerArray(raw.host.copy(), raw.host < 0)
    if raw.venue is not None and raw.origin is not None and raw.goal is not None:
        town = result._setup.whole_town
        columns["venue"] = _labelled(raw.venue, venue_ids(town, model))
        columns["origin"] = _labelled(raw.origin, town.zones)
        columns["destination"] = _labelled(raw.destination, town.zones)
        columns["goal"] = _goals(raw.goal, raw.origin >= 0, model)
    return _table(result, raw.row, raw.start, columns)


def trips(result: Result, raw: Trips) -> pd.DataFrame:
    """See `Result.trips`."""
    model, zones = result.model, result._setup.whole_town.zones
    _require_room(len(raw.counts), "kinds of trip", "merge the map's zones into fewer")
    columns: dict[str, Any] = {}
    if result._setup.worlds is not None:
        columns["world"] = raw.world.astype(np.int32)
    columns |= {
        "origin": _labelled(raw.origin, zones),
        "destination": _labelled(raw.destination, zones),
        "goal": _goals(raw.goal, True, model),
        "mode": _named(raw.mode, model.action_names).remove_categories(
            [action.name for action in model.actions if not action.travel]
        ),
        "trips": raw.counts.copy(),
    }
    measures = raw.measures.reshape(len(raw.counts), len(model.map))
    for at, name in enumerate(model.map):
        columns[free_name(name, columns)] = measures[:, at].copy()
    return pd.DataFrame(columns, copy=False)


def events(result: Result) -> pd.DataFrame:
    """See `Result.events`."""
    raw = result._data.events
    _require_room(len(raw.row), "events")
    columns = {"event": _named(raw.event, result.model.event_names), "time": raw.time.copy()}
    return _table(result, raw.row, raw.time, columns)


def _require_room(rows: int, things: str, fix: str = _RECORD_LESS) -> None:
    _core.require_memory(_ROW_BYTES * rows, f"a table of {rows:,} {things}", fix)


def _goals(goals: NDArray[np.int16], is_trip: NDArray[np.bool_] | bool, model: Model) -> Any:
    """A trip with no goal is for "home", so that grouping by goal does not drop it."""
    names = model.action_names
    codes = np.where(is_trip & (goals < 0), len(names), goals)
    return _named(codes, [*names, free_name("home", names)])


def _named(indices: NDArray[np.integer[Any]], names: Sequence[str]) -> Any:
    return _labelled(indices, pd.Index(names, dtype=str))


def _labelled(indices: Any, labels: pd.Index[Any]) -> Any:
    """The categories at those indices, of which any below 0 is missing."""
    kind = pd.CategoricalDtype(labels.rename(None))
    return pd.Categorical.from_codes(np.maximum(indices, -1), dtype=kind, validate=False)


def _table(
    result: Result, rows: NDArray[np.int64], times: NDArray[np.float64], columns: dict[str, Any]
) -> pd.DataFrame:
    """Those columns, with who each of the ascending `rows` is, and its time on the clock."""
    worlds, agents = result._data.worlds, result._data.agents
    recorded = RunData.rows(result._setup, worlds, agents)[: len(worlds) * len(agents)]
    counts = np.diff(rows.searchsorted(recorded), append=len(rows))

    def for_each_row(of_agents: Any) -> Any:
        return of_agents.take(np.tile(np.arange(len(agents)), len(worlds))).repeat(counts)

    start_hours = result._data.start_hours[worlds]
    if (start_hours == start_hours[:1]).all():
        day, hour = _core.on_the_clock(times, result._data.start_hour(worlds, "a table"))
    else:
        day, hour = _core.on_the_clock(times + start_hours.repeat(len(agents)).repeat(counts), 0)
    who = {
        "world": worlds.astype(np.int32).repeat(len(agents)).repeat(counts),
        "agent": for_each_row(agents.astype(np.int32)),
    }
    more = {"id": for_each_row(_recorded_ids(result)), "day": day, "hour": hour}
    return pd.DataFrame(who | columns | more, copy=False)


def _recorded_ids(result: Result) -> Any:
    """As in `Result.agents`, but as categories if they are text or other objects."""
    agents, ids = result._data.agents, result._setup.ids
    if ids is None:
        return agents
    ids = plain_values(ids[agents].to_flat_index()).rename(None)
    if ids.dtype.kind not in ("O", "U"):
        return ids.array
    return pd.Categorical.from_codes(np.arange(len(ids)), ids, validate=False)
