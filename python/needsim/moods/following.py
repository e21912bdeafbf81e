"""`follow`: agents that do just what diaries say."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from needsim import _core
from needsim.base.spelling import at as naming
from needsim.base.spelling import fold, shown, suggestion
from needsim.diaries import Diaries
from needsim.diaries.episodes import DAY
from needsim.errors import ModelError
from needsim.model import Action, AgentType, Life, Model, Place
from needsim.moods import moments
from needsim.simulation.setup import Override, Setup
from needsim.town.town import world_places

if TYPE_CHECKING:
    import pandas as pd

_Floats = NDArray[np.float64]
#: The parameter that holds each diary's weekday.
_FIRST_WEEKDAY = "weekday_of_the_diary"


def follow(model: Model, diaries: Diaries, at: pd.DataFrame, *, seed: int = 0) -> pd.DataFrame:
    """What people's needs and mood would be, if they lived by the model and did as they wrote.

    Each diary is lived twice by an agent of its own, first as a warm-up. The agent does the action
    that has the activity's name, whatever its conditions, and is idle in a gap.

    Diaries tell of no zones, so there is no map. The agent is inside a place's one venue as soon as
    it starts an action of that place, open or not. Travel is an action like any other, for which
    it leaves the venue, and in which `trip.km` is 0.

    Parameters
    ----------
    model : Model
        It needs an action for each activity but "idle".
    diaries : Diaries
        The days to live.
    at : pandas.DataFrame
        A table whose rows each have a `person`, and a `start` and an `end` or else a `time`. Where
        a person has several diaries, it needs their day's column or dated times too.
    seed : int, default 0
        Fixes the agents' draws.

    Returns
    -------
    pandas.DataFrame
        With the index of `at`: the mean over that time of each level, each drive's `mood_curve`,
        and `mood`. A row whose person has no diary is NaN.

    Raises
    ------
    ModelError
        If the model lacks an action for some activity.

    Examples
    --------
    >>> import needsim as ns, pandas as pd
    >>> eat = ns.Action("eat", on_start={"hunger": 1}, minutes=60)
    >>> model = ns.Model(needs=[ns.Need("hunger", decay=0.04)], actions=[eat])
    >>> day = {"activity": ["idle", "eat", "idle"], "start": [0, 8, 9], "end": [8, 9, 24]}
    >>> diaries = ns.Diaries(pd.DataFrame(day).assign(person="Ana"))
    >>> moments = pd.DataFrame({"person": "Ana", "time": ["13:00", "18:00"]})
    >>> ns.follow(model, diaries, moments)["hunger"].round(2).tolist()
    [0.8, 0.6]
    """
    import pandas as pd

    found = moments.find(at, diaries)
    return pd.DataFrame(means_at(model, diaries, found, seed), at.index, names_read(model))


def names_read(model: Model) -> list[str]:
    """The columns of `follow`."""
    return [*model.level_names, *(f"{name}.mood_curve" for name in model.drive_names), "mood"]


def means_at(model: Model, diaries: Diaries, found: moments.Moments, seed: int) -> _Floats:
    """(rows, `names_read`). Within a step, each is taken to move on a straight line."""
    rows = np.flatnonzero(found.diaries >= 0)
    lived, worlds = np.unique(found.diaries[rows], return_inverse=True)
    setup = _setup(model, diaries, lived, seed)
    core, names = setup.build(), names_read(model)
    steps = round(24 * 60 / model.step_minutes)
    middles = ((np.arange(steps) + 0.5) * (DAY / steps)).astype(np.int64)
    orders = _actions(model, diaries)[diaries._episodes.take(lived).states_at(middles)]

    # The starts and then the ends, in steps.
    edges = np.concatenate([found.starts[rows], found.ends[rows]]) / (DAY / steps)
    within = np.minimum(edges.astype(np.int64), steps - 1)
    by_step = np.split(np.argsort(within), np.bincount(within, minlength=steps).cumsum()[:-1])
    values, areas = np.empty((2, len(edges), len(names)))
    area = np.zeros((len(names), len(lived)))

    def read() -> _Floats:
        return np.array([core.read(name, True)[:, 0] for name in names])

    doing = np.full(len(lived), -1)
    for step in range(2 * steps):
        _switch(core, model, doing, doing := orders[step % steps])
        if step < steps:
            core.step(None, 1, False)
            continue
        before = read()
        core.step(None, 1, False)
        rise, due = read() - before, by_step[step - steps]
        part, own = edges[due] - (step - steps), worlds[due % len(rows)]
        values[due] = (before[:, own] + rise[:, own] * part).T
        areas[due] = (area[:, own] + (before[:, own] + rise[:, own] * part / 2) * part).T
        area += before + rise / 2

    spans = (edges[len(rows) :] - edges[: len(rows)])[:, None]
    means = np.full((len(found.diaries), len(names)), np.nan)
    gained = areas[len(rows) :] - areas[: len(rows)]
    means[rows] = np.divide(gained, spans, out=values[: len(rows)], where=spans > 0)
    return means


def _switch(core: _core.Simulation, model: Model, before: NDArray[Any], now: NDArray[Any]) -> None:
    changing = np.flatnonzero(before != now)
    core.finish_action(changing)
    for action in np.unique(now[changing]):
        if action >= 0:
            core.start_action(model.action_names[action], changing[now[changing] == action])


def _actions(model: Model, diaries: Diaries) -> NDArray[np.int16]:
    """Each activity's action, or -1 for idleness, and then that for a gap."""
    names = [*model.action_names, "idle"]
    folded = {fold(name): name for name in names}
    places = []
    for activity in diaries.activities:
        if (name := activity if activity in names else folded.get(fold(activity))) is None:
            raise ModelError(
                f"the model has no action for the activity {shown(activity)}; rename it in the "
                f"table, or add the action{suggestion(activity, names)}"
            )
        places.append(-1 if name == "idle" else names.index(name))
    return np.array([*places, -1], dtype=np.int16)


def _setup(model: Model, diaries: Diaries, lived: NDArray[np.int64], seed: int) -> Setup:
    """A world of one agent for each of those diaries."""
    model = Setup.of(model, 1, None, seed, None).model
    parameters, overrides = dict(model.parameters), []
    is_free = not {"weekday", _FIRST_WEEKDAY} & {*parameters, *model.level_names, *model.curves}
    if (weekdays := diaries.weekdays) is not None and is_free:
        # The warm-up is day 0.
        parameters |= {_FIRST_WEEKDAY: 0, "weekday": f"({_FIRST_WEEKDAY} + day - 1) % 7"}
        overrides.append(Override(_FIRST_WEEKDAY, weekdays[lived, None].astype(np.float64)))
    floors = {each.name: each.min for each in model.attributes} | {
        each.name: 0 for each in model.stocks
    }
    changed: dict[str, Any] = {
        "start_hour": diaries.start_hour,
        "parameters": parameters,
        "life": Life(),
        "places": [_admitting(place) for place in model.places],
        "actions": [_obedient(action, floors, world_places(model)) for action in model.actions],
        "agent_types": [AgentType(kind.name) for kind in model.agent_types],
    }
    with naming("in following diaries, an action has no `minutes` or `until` of its own"):
        obedient = Model(**model._sections() | changed)
    return Setup(obedient, ((None, 1),), len(lived), seed, tuple(overrides), world_ids=lived)


def _admitting(place: Place) -> Place:
    """Its venue is always open, and has a seat."""
    if place.scope != "world":
        return place
    seats = f"max(({place.seats}\n), 1)" if isinstance(place.seats, str) else place.seats or 1
    return dataclasses.replace(place, open=True, seats=seats)


def _obedient(action: Action, floors: dict[str, float], with_venues: list[str]) -> Action:
    """It can always start, alone, costs at most what there is, and lasts until it is ended."""
    on_start = {
        level: f"max(({amount}\n), {floors[level]} - {level})"
        if level in floors and isinstance(amount, int | float | str)
        else amount
        for level, amount in action.on_start.items()
    }
    place = action.place
    if place not in with_venues:
        leaves_venue = place or action.travel or action.participants > 1
        place = "home" if with_venues and leaves_venue else None
    return dataclasses.replace(
        action,
        on_start=on_start,
        when=True,
        until=False,
        minutes=None,
        forced=False,
        place=place,
        participants=1,
        travel=False,
    )
