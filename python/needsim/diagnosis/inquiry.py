"""The few agents that are asked about one finding, and the names of their fields."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from needsim.base.wording import shortened
from needsim.diagnosis.cause import Advice
from needsim.diagnosis.evidence import Evidence, Floats
from needsim.diagnosis.gates import Tally
from needsim.diagnosis.replay import FELT, MOST_ASKED, PRESSING, STRONG, Question, Replay, Rows

#: Where a drive is seldom as urgent as one of these, the next is tried.
_URGENCIES = (PRESSING, STRONG, FELT, 0)
_TELLING_SHARE = 0.05
_MOST_ASKED_OF_ALL_TYPES = 16
#: A cause may lead to any housemate, so a household of this size is watched whole.
_LARGEST_WATCHED_WHOLE = 16
_LONGEST_QUOTE = 60
_TABLES = ("rates", "on_finish", "on_start")


@dataclass(frozen=True)
class Inquiry:
    """Some agents of one world in one run, and mostly of one household.

    Attributes
    ----------
    waiting
        The drives whose causes are being sought already, so that none leads to itself.
    """

    run: Evidence
    replay: Replay
    rows: Rows = ()
    waiting: tuple[str, ...] = ()
    _tallies: dict[Question, Tally] = dataclasses.field(default_factory=dict)

    def of(self, rows: Rows) -> Inquiry:
        """Those agents, whom the next replay will watch."""
        ask = replace(self, rows=rows)
        near = ask.neighbours().tolist()
        whole = near if len(near) <= _LARGEST_WATCHED_WHOLE else ()
        self.replay.expect(tuple(sorted({*rows, *whole})))
        return ask

    def of_worst(self, affected: NDArray[np.bool_], severity: Floats) -> Inquiry:
        """The worst off of the affected, with others of them that share its home and type."""
        setup, worst = self.run.setup, self.run.example(affected, severity)
        rows = self.run.rows(affected)
        rows = rows[self.run.homes(rows) == self.run.homes(worst)]
        alike = setup.types[rows % setup.agents] == setup.types[worst % setup.agents]
        # The first of them, so that few agents need watching for all the findings.
        return self.of(tuple(rows[alike][:MOST_ASKED].tolist()))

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
        each = min(MOST_ASKED, max(_MOST_ASKED_OF_ALL_TYPES // len(kinds), 1))
        rows = np.concatenate([near[types == kind][:each] for kind in kinds])
        return self.of(tuple(np.sort(rows).tolist()))

    def of_those_who_do(self, action: str) -> Inquiry:
        """Those in this household who do the action or, if nobody does, some of every type."""
        hours = self.run.usage(action).hours
        homes = self.run.homes(self.run.rows(np.ones(hours.shape, bool))).reshape(hours.shape)
        doers = (hours > 0) & (homes == self.run.homes(self.rows[0]))
        return self.of_worst(doers, hours) if doers.any() else self.of_each_type()

    def options(self) -> list[tuple[str, str]]:
        """Each drive with each action that could relieve it."""
        if self.run.actions and not self._steps_lived():  # None of them lives that early.
            raise self.replay.missed(self.rows)
        return self.replay.options(self.rows) if self.run.actions else []

    def tally(
        self, action: str, drive: str, urgency: float = PRESSING, is_without_chance: bool = False
    ) -> Tally:
        """The reasons of one option, while its drive had that urgency or more."""
        return self._answer(Question(self.rows, action, drive, drive, urgency, is_without_chance))

    def when_wanted(self, action: str, drive: str) -> Tally:
        """The reasons of one option, while its drive was at its most urgent."""
        return self._at_most_urgent(action, drive, drive)

    def by_itself(self, action: str, drive: str | None) -> Tally:
        """Whether it could start: ever or, for a supplier, while `drive` was most urgent."""
        if drive is None:
            return self._answer(Question(self.rows, action))
        return self._at_most_urgent(action, None, drive)

    def _at_most_urgent(self, action: str, served: str | None, urgent: str) -> Tally:
        for urgency in _URGENCIES:
            tally = self._answer(Question(self.rows, action, served, urgent, urgency))
            if tally.steps() >= _TELLING_SHARE * self._steps_lived():
                break
        return tally

    def _steps_lived(self) -> int:
        return self.by_itself(next(iter(self.run.actions)), None).steps()

    def _answer(self, question: Question) -> Tally:
        if question not in self._tallies:
            counts = self.replay.reasons(question)
            self._tallies[question] = Tally.of(
                counts, question.action, question.served, self.run.modes
            )
        return self._tallies[question]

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
