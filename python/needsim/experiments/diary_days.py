"""The sums over a run's diaries, which an experiment can measure in place of a `Day`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from needsim.diaries.tally import width_of
from needsim.experiments.points import Floats
from needsim.simulation import Result
from needsim.simulation.people_table import grouping
from needsim.simulation.setup import Setup

SLOT_MINUTES = 30


@dataclass(frozen=True)
class DiaryDays:
    """What to tally.

    Attributes
    ----------
    grouped_by
        As `by` in `Simulation.run`.
    kinds
        For each weekday from Monday, the kind of day that it counts as, or -1 for none.
    """

    grouped_by: str | None
    kinds: tuple[int, ...]
    # The run keeps no series.
    bin_minutes: ClassVar[None] = None
    by: ClassVar[None] = None

    def shape(self, setup: Setup) -> tuple[int, int, int]:
        """One world's: (groups, kinds of day, the sums of a `Tally`)."""
        groups = 1 if self.grouped_by is None else len(grouping(setup, self.grouped_by)[1])
        width = width_of(len(setup.model.action_names) + 1, 24 * 60 // SLOT_MINUTES)
        return groups, max(self.kinds) + 1, width

    def of(self, result: Result) -> Floats:
        """Each world's sums, flattened: (worlds, the product of `shape`)."""
        setup, episodes = result._setup, result._diary_episodes
        worlds, (groups, kinds, width) = setup.worlds or 1, self.shape(setup)
        assert episodes is not None
        if not len(episodes.states):
            return np.zeros((worlds, groups * kinds * width))
        diaries = result.diaries
        assert diaries.weekdays is not None
        world, agent = np.divmod(diaries._people, setup.agents)
        group = 0 if self.grouped_by is None else grouping(setup, self.grouped_by)[0][agent]
        kind = np.array(self.kinds)[diaries.weekdays]
        places = np.where(kind < 0, -1, (world * groups + group) * kinds + kind)
        tally = diaries._tally(places, worlds * groups * kinds, SLOT_MINUTES)
        return tally.sums.reshape(worlds, -1)
