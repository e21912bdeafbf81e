"""The tables of time-use research: the tempogram, the diary and the transitions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from needsim import _core
from needsim.arguments.durations import Duration, duration
from needsim.simulation.replay import replayed
from needsim.simulation.run_data import Episodes, RunData
from needsim.simulation.series import MINUTES_A_DAY, Binned, Weekdays, checked_weekdays, slot_hours

if TYPE_CHECKING:
    from needsim.simulation.result import Result

_Wholes = NDArray[np.int64]

#: Times are whole milliseconds here, so that rounding makes no gap and breaks no tie.
_TICKS_AN_HOUR = 3_600_000
_TICKS_A_DAY = 24 * _TICKS_AN_HOUR
#: About what one slot of a diary takes in the table, and while its part of that is worked out.
_SLOT_BYTES = 5
_WORKING_SLOT_BYTES = 64
#: About how many slots or episodes are worked on at once.
_PART = 250_000


class _Stretches(NamedTuple):
    """What some agents did while they lived, with no gap or overlap, by agent and time.

    Attributes:
        lane: The agent's place among them.
        state: The index in `model.action_names`, or one more than the last for idle.
        start: Ticks since the midnight that began day 0, as is `end`.
    """

    lane: _Wholes
    state: _Wholes
    start: _Wholes
    end: _Wholes


def states(result: Result) -> list[str]:
    """What an agent can be doing."""
    return [*result.model.action_names, "idle"]


def shares_by_slot(
    result: Result, binned: Binned, weekdays: Weekdays, days_later: tuple[int, ...] = ()
) -> NDArray[np.float64]:
    """Each state's share of the time, as (groups, slots of the day, states)."""
    chosen = checked_weekdays(weekdays)
    if chosen is not None and len(binned.days) and not np.isin(binned.days % 7, chosen).any():
        raise ValueError(
            f"weekdays {list(chosen)} are not in this run, which covers the days {binned.days[0]} "
            f"to {binned.days[-1]}, and day 0 is a Monday; run for longer"
        )
    shares = [f"{name}.share" for name in states(result)]
    return binned.fold(shares, chosen, pooled=True, days_later=days_later)[0, :, :, :-1]


def tempogram(result: Result, binned: Binned, weekdays: Weekdays) -> pd.DataFrame:
    """See `Result.tempogram`."""
    shares = shares_by_slot(result, binned, weekdays)
    index: pd.Index = pd.Index(slot_hours(binned.minutes), name="hour")
    if binned.groups is not None:
        index = pd.MultiIndex.from_product([binned.groups, index], names=["group", "hour"])
    table = pd.DataFrame(shares.reshape(-1, shares.shape[-1]), index, states(result))
    return table.dropna()


def diary(result: Result, minutes: Duration) -> pd.DataFrame:
    """See `Result.diary`."""
    length = duration(minutes, "minutes")
    slot = round(length * _TICKS_AN_HOUR / 60)
    if not 0 < length <= MINUTES_A_DAY or slot == 0 or _TICKS_A_DAY % slot:
        raise ValueError(f"minutes must divide a day, as 10, 15 and 60 do, got {length:g}")
    hours = slot_hours(length)
    begin, finish = _ticks(result, np.array(result.span)).tolist()
    days = range(begin // _TICKS_A_DAY, -(-finish // _TICKS_A_DAY) if finish > begin else 0)
    worlds, agents = _covered(result)
    lanes, slots = len(worlds) * len(agents), len(days) * len(hours)
    _core.require_memory(
        float(slots) * (_SLOT_BYTES * lanes + _WORKING_SLOT_BYTES),
        f"a diary of {lanes * len(days):,} days in slots of {length:g} minutes",
        "raise `minutes`, or pick some agents for it, as in run(record={'agents': range(1000)})",
    )
    codes = np.empty((lanes * len(days), len(hours)), dtype=np.int16, order="F")
    for part, stretches in _in_parts(result, (worlds, agents), "a diary", slots):
        # These agents' days lie end to end on one line, so that a time on it tells the cell.
        shift = (stretches.lane * len(days) - days.start) * _TICKS_A_DAY
        line = stretches._replace(start=stretches.start + shift, end=stretches.end + shift)
        cells = _fullest(line, slot, len(part) * slots)
        codes[part.start * len(days) : part.stop * len(days)] = cells.reshape(-1, len(hours))
    kind = pd.CategoricalDtype(states(result))
    table = pd.DataFrame(
        dict(enumerate(pd.Categorical.from_codes(column, dtype=kind) for column in codes.T)),
        pd.MultiIndex.from_product([worlds, agents, days], names=["world", "agent", "day"]),
    )
    return table.set_axis(pd.Index(hours, name="hour"), axis="columns")


def _fullest(line: _Stretches, slot: int, cells: int) -> NDArray[np.int16]:
    """The state that fills most of each slot, the first to come of equals, or -1 for none."""
    first = line.start // slot
    pieces = -(-line.end // slot) - first
    source = np.repeat(np.arange(len(first)), pieces)
    cell = np.arange(len(source)) + (first - np.cumsum(pieces) + pieces)[source]
    codes = np.full(cells, -1, dtype=np.int16)
    codes[cell] = line.state[source]

    is_shared = np.bincount(cell)[cell] > 1
    source, cell = source[is_shared], cell[is_shared]
    state = line.state[source]
    ticks = np.minimum(line.end[source], (cell + 1) * slot)
    ticks -= np.maximum(line.start[source], cell * slot)
    _, pair = np.unique(cell * (state.max(initial=0) + 1) + state, return_inverse=True)
    order = np.lexsort((-np.bincount(pair, ticks)[pair], cell))  # Stable, so ties stay in time.
    winners = order[np.diff(cell[order], prepend=-1) > 0]
    codes[cell[winners]] = state[winners]
    return codes


def transitions(result: Result) -> pd.DataFrame:
    """See `Result.transitions`."""
    names = states(result)
    counts = np.zeros((len(names), len(names)), dtype=np.int64)
    for _, (lane, state, _, _) in _in_parts(result, _covered(result), "transitions"):
        changes = (np.diff(lane) == 0) & (np.diff(state) != 0)
        pairs = state[:-1][changes] * len(names) + state[1:][changes]
        counts += np.bincount(pairs, minlength=counts.size).reshape(counts.shape)
    return pd.DataFrame(counts, pd.Index(names, name="from"), pd.Index(names, name="to"))


def _ticks(result: Result, game_hours: NDArray[np.float64]) -> _Wholes:
    return np.rint((game_hours + result.model.start_hour) * _TICKS_AN_HOUR).astype(np.int64)


def _covered(result: Result) -> tuple[_Wholes, _Wholes]:
    """The worlds and the agents that a table is about."""
    if result._data.is_picked:
        return result._data.worlds, result._data.agents
    return np.arange(result._setup.worlds or 1), np.arange(result._setup.agents)


def _in_parts(
    result: Result, covered: tuple[_Wholes, _Wholes], purpose: str, slots: int = 0
) -> Iterator[tuple[range, _Stretches]]:
    """Those agents' stretches, a few agents at a time, so that little memory is needed at once.

    Each comes after its agents' places among them. `slots` are those of one agent's diary.
    """
    data, count = result._data, len(covered[0]) * len(covered[1])
    if not count or not result.steps:
        return
    if count > len(data.worlds) * len(data.agents):
        data = replayed(result, purpose, [], covered)
    rows = RunData.rows(result._setup, *covered)
    lives = np.clip(data.lives, *result.span).reshape(-1, 2)
    size = max(_PART // max(slots, len(data.episodes.row) // count, 1), 1)
    for first in range(0, count, size):
        part = range(first, min(first + size, count))
        own = rows[first : part.stop]
        episodes = data.episodes[slice(*np.searchsorted(data.episodes.row, [own[0], own[-1] + 1]))]
        yield part, _stretches(result, own, lives[first : part.stop], episodes)


def _stretches(
    result: Result, rows: _Wholes, lives: NDArray[np.float64], episodes: Episodes
) -> _Stretches:
    begins, ends = _ticks(result, lives).T
    lane = np.searchsorted(rows, episodes.row)
    # An agent's edges are its beginning, each episode's start and end, and its own end. Between
    # them, idleness and an action take turns.
    counts = 2 * np.bincount(lane, minlength=len(rows)) + 2
    lasts = np.cumsum(counts) - 1
    places = 2 * (np.arange(len(lane)) + lane) + 1
    edges = np.empty(counts.sum(), dtype=np.int64)
    edges[lasts - counts + 1], edges[lasts] = begins, ends
    for offset, times in enumerate((episodes.start, episodes.end)):
        edges[places + offset] = np.clip(_ticks(result, times), begins[lane], ends[lane])
    state = np.full(len(edges), len(result.model.actions))
    state[places] = episodes.action
    lanes = np.repeat(np.arange(len(rows)), counts)
    kept = np.flatnonzero((np.diff(edges) > 0) & (np.diff(lanes) == 0))
    return _Stretches(lanes[kept], state[kept], edges[kept], edges[kept + 1])
