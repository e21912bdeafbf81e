"""The series of a run folded onto one day, which an experiment can measure beside its metrics."""

from __future__ import annotations

from dataclasses import dataclass

from needsim.experiments.points import Floats
from needsim.simulation import Result
from needsim.simulation.people_table import grouping
from needsim.simulation.series import slot_hours
from needsim.simulation.setup import Setup


@dataclass(frozen=True)
class Day:
    """What to fold. `bin_minutes` and `by` are those of `Simulation.run`.

    Attributes
    ----------
    weekdays
        Those that are kept, with 0 for Monday; None for all.
    names
        Names in `Result.series`, such as "sleep.share".
    days_later
        As in `Binned.fold`.
    """

    bin_minutes: float
    by: str | None
    weekdays: tuple[int, ...] | None
    names: tuple[str, ...]
    days_later: tuple[int, ...] = ()

    def shape(self, setup: Setup) -> tuple[int, int, int]:
        """One world's day: (groups, slots from midnight, `names` and then `agent.hours`)."""
        groups = 1 if self.by is None else len(grouping(setup, self.by)[1])
        return groups, len(slot_hours(self.bin_minutes)), len(self.names) + 1

    def of(self, result: Result) -> Floats:
        """Each world's day, flattened: (worlds, the product of `shape`)."""
        binned = result._data.binned
        assert binned is not None
        days: Floats = binned.fold(self.names, self.weekdays, days_later=self.days_later)
        return days.reshape(len(days), -1)
