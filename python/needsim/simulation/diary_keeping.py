"""A run's days as Diaries."""

from __future__ import annotations

import functools
import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from needsim import _core
from needsim.diaries import Diaries
from needsim.diaries.episodes import DAY, HOUR, Episodes
from needsim.simulation.people_table import people_table
from needsim.simulation.setup import Setup

if TYPE_CHECKING:
    import pandas as pd

    from needsim.simulation.result import Result

#: While a run goes on: about 25 episodes, each kept twice at the end.
DIARY_BYTES = 900


def keeper(setup: Setup, times: NDArray[np.float64], hours: float) -> _core.DiaryKeeper:
    """For a run of that many hours, from the worlds' own times."""
    if np.ptp(times) > 1e-9:
        raise ValueError(
            "diaries=True needs one clock, but these worlds were reset at different times; reset "
            "them all"
        )
    if hours < 24 - 1e-9:
        raise ValueError(f"diaries=True needs a run of a day or more, and this is {hours:g} hours")
    count = setup.everybody * math.ceil(hours / 24)
    _core.require_memory(DIARY_BYTES * count, f"{count:,} diaries", "lower `days` or `agents`")
    model = setup.model
    begin = math.floor(times.min() * 60 / model.step_minutes + 1e-9) * model.step_minutes / 60
    states = len(model.action_names) + 1
    return _core.diary_keeper(setup.everybody, states, round((begin + model.start_hour) * HOUR))


def kept_by(own: _core.DiaryKeeper, result: Result) -> Episodes:
    """Each agent's whole days, agent after agent."""
    begin, end = result.span
    return Episodes(*own.take(math.floor((end - begin) / 24 + 1e-9)))


def diaries_of(result: Result, episodes: Episodes) -> Diaries:
    """Without the days on which an agent did not live at all."""
    setup, lived = result._setup, np.flatnonzero(np.diff(episodes.firsts))
    if not len(lived):
        raise ValueError("this run has no diaries, as nobody lived in a whole day of it")
    start_hour = result._data.start_hour(slice(None), "diaries=True")
    first_day, first_tick = divmod(round((result.span[0] + start_hour) * HOUR), DAY)
    rows, days = np.divmod(lived, (len(episodes.firsts) - 1) // setup.everybody)
    days += first_day
    return object.__new__(Diaries)._keep(
        episodes._replace(firsts=np.append(episodes.firsts[lived], episodes.firsts[-1])),
        [*result.model.action_names, "idle"],
        first_tick,
        rows,
        np.ones(len(rows)) if setup.weights is None else setup.weights[rows % setup.agents],
        days % 7,
        functools.partial(_labels, setup, rows, days),
        ("person", "day"),
    )


def _labels(setup: Setup, rows: NDArray[Any], days: NDArray[Any]) -> pd.DataFrame:
    worlds, agents = np.divmod(rows, setup.agents)
    own = {"person": rows, "world": worlds, "agent": agents, "day": days, "weekday": days % 7}
    people = people_table(setup).take(agents).reset_index(drop=True).rename_axis("diary")
    people = people.rename(columns={name: f"{name}_label" for name in own})
    return people.assign(**own)[[*own, *people.columns]]
