"""The few agents that are asked about one finding, and the names of their fields."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from needsim.base.wording import shortened
from needsim.diagnosis.cause import Advice
from needsim.diagnosis.evidence import Evidence, Floats
from needsim.diagnosis.gates import Tally
from needsim.diagnosis.replay import Replay, Rows, WhatIf

#: The urgency from which a drive counts as pressing.
PRESSING = 0.8
#: Where a drive is seldom as urgent as one of these, the next is tried.
_URGENCIES = (PRESSING, 0.5, 0.25, 0.0)
_TELLING_SHARE = 0.05
_MOST_WATCHED = 8
_MOST_WATCHED_OF_ALL_TYPES = 16
_LONGEST_QUOTE = 60
_TABLES = ("rates", "on_finish", "on_start")


@dataclass(frozen=True)
class Inquiry:
    """Some agents of one world in one run, and mostly of one household.

    Attributes:
        waiting: The drives whose causes are being sought already, so that none leads to itself.
    """

    run: Evidence
    replay: Replay
    rows: Rows = ()
    waiting: tuple[str, ...] = ()

    def of_worst(self, affected: NDArray[np.bool_], severity: Floats) -> Inquiry:
        """The worst off of the affected, with others of them that share its home and type."""
        setup, worst = self.run.setup, self.run.example(affected, severity)
        rows = self.run.rows(affected)
        rows = rows[self.run.homes(rows) == self.run.homes(worst)]
        alike = setup.types[rows % setup.agents] == setup.types[worst % setup.agents]
        # The first of them, so that findings about the same agents share one replay.
        return replace(self, rows=tuple(rows[alike][:_MOST_WATCHED].tolist()))

    def neighbours(self) -> NDArray[np.int64]:
        """The rows of those who lived in this household, or else in the first world with any."""
        agents, days = self.run.setup.agents, self.run.days_of_everyone
        world = self.rows[0] // agents if self.rows else 0
        if days is not None and not self.rows:
            world = int(np.argmax(days.any(axis=1)))
        rows = world * agents + np.arange(agents)
        if days is not None and days[world].any():
            rows = rows[(days[world] > 0) | np.isin(rows, self.rows)]
        return rows[self.run.homes(rows) == self.run.homes(self.rows[0])] if self.rows else rows

    def of_each_type(self) -> Inquiry:
        """Some of every type among the `neighbours`."""
        setup, near = self.run.setup, self.neighbours()
        types = setup.types[near % setup.agents]
        kinds = list(dict.fromkeys(types.tolist()))
        each = min(_MOST_WATCHED, max(_MOST_WATCHED_OF_ALL_TYPES // len(kinds), 1))
        rows = np.concatenate([near[types == kind][:each] for kind in kinds])
        return replace(self, rows=tuple(np.sort(rows).tolist()))

    def of_those_who_do(self, action: str) -> Inquiry:
        """Those in this household who do the action or, if nobody does, some of every type."""
        hours = self.run.usage(action).hours
        homes = self.run.homes(self.run.rows(np.ones(hours.shape, bool))).reshape(hours.shape)
        doers = (hours > 0) & (homes == self.run.homes(self.rows[0]))
        return self.of_worst(doers, hours) if doers.any() else self.of_each_type()

    def options(self) -> list[tuple[str, str]]:
        """Each drive with each action that could relieve it."""
        counts = self.replay.reasons(self.rows, PRESSING)
        if self.run.model.actions and not counts:  # None of them lives that early.
            raise self.replay.missed(self.rows)
        return list(dict.fromkeys((each.drive, each.action) for each in counts if each.drive))

    def tally(
        self, action: str, drive: str, urgency: float = PRESSING, what_if: WhatIf | None = None
    ) -> Tally:
        """The reasons of one option, while its drive had that urgency or more."""
        return Tally.of(self.replay.reasons(self.rows, urgency, None, what_if), action, drive)

    def when_wanted(self, action: str, drive: str, what_if: WhatIf | None = None) -> Tally:
        """The reasons of one option, while its drive was at its most urgent."""
        return self._at_most_urgent(action, drive, None, what_if)

    def by_itself(self, action: str, drive: str | None, what_if: WhatIf | None = None) -> Tally:
        """Whether the action could have started while `drive` was at its most urgent, or ever."""
        if drive is not None:
            return self._at_most_urgent(action, None, drive, what_if)
        counts = self.replay.reasons(self.rows, PRESSING, None, what_if)
        return Tally.of((each._replace(pressing=each.steps) for each in counts), action, None)

    def _at_most_urgent(
        self, action: str, served: str | None, drive: str | None, what_if: WhatIf | None
    ) -> Tally:
        for urgency in _URGENCIES:
            counts = self.replay.reasons(self.rows, urgency, drive, what_if)
            tally = Tally.of(counts, action, served)
            steps = sum(
                each.steps for each in counts if (each.action, each.drive) == (action, served)
            )
            if tally.steps() >= _TELLING_SHARE * steps:
                break
        return tally

    def field(self, path: str) -> str:
        """The path by which these agents' field is changed: with their type, if it has its own."""
        setup = self.run.setup
        kinds = {setup.types[row % setup.agents] for row in self.rows}
        if any(
            each.path == path and not each.beneath_types
            for each in (*setup.columns, *setup.overrides)
        ):
            return path
        for kind in self.run.model.agent_types:
            if kinds == {kind.name} and path in kind.overrides:
                return f"{kind.name}:{path}"
        return path

    def quoted(self, path: str) -> str:
        """The field's path, with its value if these agents are sure to share one."""
        field = self.field(path)
        for each in self.run.setup.overrides:
            if isinstance(each.value, np.ndarray) and each.path.rpartition(":")[2] == path:
                return field
        if field in self.run.setup.column_paths:
            return f"{field} (a column of the population)"
        if field == path and any(path in kind.overrides for kind in self.run.model.agent_types):
            return field
        value = self.run.model.get(field)
        written = f"{value:g}" if isinstance(value, float) else str(value)
        return f"{field} ({shortened(written, _LONGEST_QUOTE)})"

    def advise(self, verb: str, path: str, rest: str = "") -> Advice:
        """Such as "raise eat.preference above 0"."""
        field = self.field(path)
        return Advice(f"{verb} {field} {rest}".rstrip(), field)

    def effect(self, action: str, level: str | None) -> str | None:
        """The path of the action's change to a level, or to the one that stores it."""
        model = self.run.model
        declared = self.run.action(action)
        synced = [each.sync for each in model.drive_types if each.name == level]
        synced += [each.name for each in model.drive_types if level and each.sync == level]
        paths = (
            f"{action}.{table}.{name}"
            for name in (level, *synced)
            for table in _TABLES
            if name in getattr(declared, table)
        )
        return next(paths, None)

    def event_change(self, level: str, sign: float) -> str | None:
        """The path of the largest change that an event makes to a level in that direction."""
        events = (each for each in self.run.model.events if level in each.changes)
        paths = (f"{event.name}.changes.{level}" for event in events)
        sizes = {path: sign * self.replay.first_value(path, self.rows[0]) for path in paths}
        return max((path for path in sizes if sizes[path] > 0), key=sizes.__getitem__, default=None)

    def shorten(self, action: str) -> Advice:
        """The advice to end an action sooner."""
        if self.run.model.get(self.field(f"{action}.minutes")) is None:
            return self.advise("make", f"{action}.until", "hold sooner")
        return self.advise("lower", f"{action}.minutes")

    def strengthen(self, action: str, level: str | None) -> Advice:
        """The advice to make the action do more for a level."""
        path = self.effect(action, level)
        return self.advise("strengthen", path) if path else Advice(f"make {action} give more")
