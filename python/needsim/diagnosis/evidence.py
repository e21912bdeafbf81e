"""What a run shows, from its metrics where it has them and from its record where it does not."""

from __future__ import annotations

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from needsim.errors import ModelError
from needsim.model import Life, questions
from needsim.simulation.replay import replayed
from needsim.simulation.run_data import Episodes, RunData, tells_of_everyone
from needsim.simulation.setup import Setup
from needsim.town.town import world_places

if TYPE_CHECKING:
    from needsim.model import Action, Model
    from needsim.simulation import Result

Floats = NDArray[np.float64]

#: The part of a drive's range, from its worst, in which it counts as being there.
AT_WORST = 0.02


class MissingEvidenceError(Exception):
    """The run kept nothing that a check could use."""


class Usage(NamedTuple):
    """One action's game hours a day and starts a day, and the days lived, each (worlds, agents).

    The first two are NaN for an agent that did not live.
    """

    hours: Floats
    starts: Floats
    days: Floats


class Evidence:
    """One run, read for the checks.

    Attributes
    ----------
    model
        The model with those of the simulation's overrides that are not arrays.
    actions
        Its actions, by name.
    modes
        The names of its travel actions.
    days
        The game days of the steps that ended.
    lived
        The game hours between which each recorded agent lived in them.
    """

    def __init__(self, result: Result) -> None:
        self._result = result
        self.setup = result._setup
        self.data = result._data
        self.start = result.start
        self.model = _overridden(self.setup)
        self.actions = {each.name: each for each in self.model.actions}
        self.action_indices = {name: index for index, name in enumerate(self.actions)}
        self.modes = tuple(name for name, each in self.actions.items() if each.travel)
        self.world_places = world_places(self.model)
        self.step_hours = self.model.step_minutes / 60
        self.days = result.steps * self.step_hours / 24
        self.recorded = (len(self.data.worlds), len(self.data.agents))
        self.has_record = self.data.has_record
        self.tells_of_everyone = tells_of_everyone(self.model, self.data.metrics)
        self.span, self.lived = result.span, result._lived
        self._is_mortal = result._is_mortal
        paths = [each.path for each in self.setup.overrides] + [*self.setup.column_paths]
        paths += [path for kind in self.model.agent_types for path in kind.overrides]
        self._varied = {path.rpartition(":")[2] for path in paths}

    def action(self, name: str) -> Action:
        """An action's declaration."""
        return self.actions[name]

    def may_have(self, path: str) -> bool:
        """Whether a field that is off by default, such as `forced`, may be on for anybody."""
        return bool(self.model.get(path)) or path in self._varied

    def may_differ(self, path: str, usual: object) -> bool:
        """Whether a field may have another value than `usual` for anybody."""
        return self.model.get(path) != usual or path in self._varied

    def costs(self, action: str) -> list[str]:
        """The levels from which an action may have to pay."""
        payable = {level.name for level in (*self.model.stocks, *self.model.attributes)}
        return [level for level in self.actions[action].on_start if level in payable]

    def has_seats(self, action: str) -> bool:
        """Whether an action's place may be full."""
        place = self.actions[action].place
        if place in self.world_places:
            return self.may_differ(f"{place}.seats", math.inf)
        return any(each.name == place for each in self.model.places)

    def may_close(self, action: str) -> bool:
        """Whether an action's venue may be closed."""
        place = self.actions[action].place
        return place in self.world_places and self.may_differ(f"{place}.open", True)

    def was_refused(self, action: str) -> bool:
        """Whether the metrics show that anybody was refused an action."""
        refused = self.data.metric(f"{action}.refused_hours_per_day")
        return refused is not None and bool(np.any(refused > 0))

    def bars(self, mode: str) -> list[str]:
        """The paths of the fields that may keep an agent from taking a travel action."""
        usual = {"when": True, "until": None, "cooldown_minutes": 0}
        paths = [
            f"{mode}.{name}" for name in usual if self.may_differ(f"{mode}.{name}", usual[name])
        ]
        signs = {f"{mode}.on_start.{level}": 0 for level in self.costs(mode)}
        for path, least in (signs | {f"{mode}.preference": math.ulp(0)}).items():
            given = self.model.get(path)
            if path in self._varied or not isinstance(given, int | float) or given < least:
                paths.append(path)
        return paths

    @cached_property
    def days_of_recorded(self) -> Floats:
        """The game days that each recorded agent lived, as (worlds, agents)."""
        return np.diff(self.lived)[:, :, 0] / 24

    @cached_property
    def days_of_everyone(self) -> Floats | None:
        """The same for all agents, to within a step, or None if the metrics do not tell."""
        data = self.data
        if self._is_mortal and (share := data.metric("alive.mean")) is not None:
            return share * self.days
        if self.model.life != Life() or self._varied & {"life.begins", "life.ends"}:
            return None
        days = np.full(data.summary.shape[:2], self.days)
        if data.origin is not None and "gone" in data.origin["columns"]:  # By `remove_agent`.
            days.flat[np.flatnonzero(data.origin["columns"]["gone"])] = 0
        return days

    def days_like(self, array: NDArray[Any]) -> Floats:
        """The days lived, for an array of all agents or of the recorded ones."""
        if array.shape == self.recorded:
            return self.days_of_recorded
        everyone = self.days_of_everyone
        return np.full(array.shape, self.days) if everyone is None else everyone

    def episodes(self, action: str) -> Episodes:
        """The columns of one action's recorded episodes."""
        every = self.data.episodes
        return every[every.action == self.action_indices[action]]

    def usage(self, action: str) -> Usage:
        """For all agents if the metrics have it, and else for the recorded ones."""
        hours = self.data.metric(f"{action}.hours_per_day")
        starts = self.data.metric(f"{action}.starts_per_day")
        if hours is not None and starts is not None and self.days_of_everyone is not None:
            return Usage(hours, starts, self.days_of_everyone)
        if not self.has_record:
            raise MissingEvidenceError
        episodes = self.episodes(action)
        rows = RunData.rows(self.setup, self.data.worlds, self.data.agents)
        seats = np.searchsorted(rows, episodes.row)
        days = self.days_of_recorded

        def per_day(amounts: NDArray[Any]) -> Floats:
            totals = np.bincount(seats, amounts, len(rows)).reshape(self.recorded)
            return totals / np.where(days > 0, days, np.nan)

        lengths = episodes.end - np.maximum(episodes.start, self.start)
        return Usage(per_day(lengths), per_day(episodes.start >= self.start), days)

    def rows(self, chosen: NDArray[np.bool_]) -> NDArray[np.int64]:
        """The core's rows for a mask of all agents, or of the recorded ones."""
        if chosen.size == self.setup.everybody:
            return np.flatnonzero(chosen)
        return RunData.rows(self.setup, self.data.worlds, self.data.agents)[chosen.ravel()]

    def homes(self, rows: NDArray[np.int64] | int) -> NDArray[np.int64]:
        """For each of the core's rows, a number that only its world's household has."""
        worlds, agents = np.divmod(rows, self.setup.agents)
        return np.asarray(worlds * self.setup.agents + self.setup.households[agents])

    def mean(self, values: NDArray[Any], chosen: NDArray[np.bool_]) -> float:
        """The weighted mean of the chosen agents' values, or the plain one if they weigh 0."""
        weights = None
        if self.setup.weights is not None:
            weights = self.setup.weights[self.rows(chosen) % self.setup.agents]
        has_weight = weights is not None and weights.any()
        return float(np.average(values[chosen], weights=weights if has_weight else None))

    def example(self, affected: NDArray[np.bool_], severity: Floats) -> int:
        """The row of the worst off of the affected.

        Among households it is a recorded agent if it can be, as that spares a run of them all.
        """
        rows, severity = self.rows(affected), severity[affected]
        if self.setup.household_ids is not None:
            is_recorded = np.isin(
                rows, RunData.rows(self.setup, self.data.worlds, self.data.agents)
            )
            if is_recorded.any():
                rows, severity = rows[is_recorded], severity[is_recorded]
        return int(rows[np.argmax(severity)])

    def ends(self, drive: str) -> tuple[float, float]:
        """A drive's best level and its worst."""
        return questions.best_and_worst(self.model, drive)

    def share_at_worst(self, drive: str) -> Floats:
        """The part of each agent's life for which a drive was at its worst, from a replay."""
        return self._shares_at_worst[:, :, self.model.drive_names.index(drive)]

    @cached_property
    def _shares_at_worst(self) -> Floats:
        drives = self.model.drive_names
        measures: dict[str, str] = {}
        for drive in drives:
            name = f"{drive}_at_worst"
            while name in (*self.model.level_names, *measures):
                name += "_"
            measures[name] = f"{drive}.satisfaction <= {AT_WORST}"
        metrics = [f"{name}.mean" for name in measures]
        recorded = (self.data.worlds, self.data.agents)
        try:
            again = replayed(self._result, "diagnose", metrics, recorded, measures)
        except Exception:  # A Python equation may raise anything.
            raise MissingEvidenceError from None
        return again.summary[:, :, : len(drives)]

    def hours_in_which(self, holds: NDArray[np.bool_]) -> Floats:
        """The game hours for which something holds. Samples are the last axis."""
        return np.asarray(holds[..., 1:] @ self._hours_between_samples)

    @cached_property
    def _hours_between_samples(self) -> Floats:
        return np.diff(self.data.times)

    def longest_stretch(self, holds: NDArray[np.bool_]) -> Floats:
        """The most game hours for which it holds in every sample. Samples are the last axis."""
        times = self.data.times
        begins = holds & np.diff(holds, prepend=False)
        began = np.maximum.accumulate(np.where(begins, times, times[0]), axis=-1)
        return np.asarray(np.max(np.where(holds, times - began, 0), axis=-1))


def _overridden(setup: Setup) -> Model:
    changes = {
        each.path: each.value for each in setup.overrides if not isinstance(each.value, np.ndarray)
    }
    try:
        return setup.model._at_point(changes) if changes else setup.model
    except ModelError:  # They may be valid only together with the arrays.
        return setup.model
