"""Finds which of the decider's tests holds an action back, from the counts of its reasons.

The tests are gates in a row, and the cause is the gate that lets through the least part of what
reaches it. So a `when` that holds only by day is not blamed for a larder that is always empty.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from needsim._core import Reason
from needsim.diagnosis.replay import Count

#: In the order that the core tests them. BUSY stands for every way of losing to another action.
GATES = (
    Reason.WHEN,
    Reason.UNTIL,
    Reason.PREFERENCE,
    Reason.COOLDOWN,
    Reason.CLOSED,
    Reason.NO_RELIEF,
    Reason.THRESHOLD,
    Reason.NO_SEAT,
    Reason.SHORTAGE,
    Reason.NO_WAY,
    Reason.NO_COMPANY,
    Reason.BUSY,
)
OBLIGED = (Reason.BUSY_OBLIGED, Reason.FORCED_FIRST)
BUSY = (
    Reason.BUSY,
    Reason.BUSY_URGENTLY,
    Reason.BUSY_UNINTERRUPTIBLY,
    Reason.BUSY_WITH_IT,
    Reason.JOINS_OTHER,
    Reason.GOAL_FIRST,
    *OBLIGED,
)
_LOSING = (Reason.OUTRANKED, Reason.FORCED_FIRST, Reason.JOINS_OTHER, Reason.GOAL_FIRST)
#: What an agent that is free may be told, in place of starting or being outranked.
_REFUSING = (
    Reason.CLOSED,
    Reason.THRESHOLD,
    Reason.NO_SEAT,
    Reason.SHORTAGE,
    Reason.NO_WAY,
    Reason.NO_COMPANY,
)
_GATE_OF = {
    **{gate: gate for gate in GATES},
    **dict.fromkeys((*BUSY, Reason.OUTRANKED), Reason.BUSY),
    Reason.UNDER_WAY: Reason.SHORTAGE,  # It is a plan that runs, and not the action.
}


@dataclass(frozen=True)
class Tally:
    """The counts of one option, or of one action by itself, while a drive was pressing.

    Attributes
    ----------
    on_the_way
        The agent-steps of trips for it. They pass no gate and end at none.
    """

    action: str
    drive: str | None
    counts: tuple[Count, ...]
    on_the_way: int = 0

    @classmethod
    def of(
        cls, counts: Iterable[Count], action: str, drive: str | None, modes: Collection[str]
    ) -> Tally:
        """From the counts of a replay. `modes` are the travel actions."""
        kept, on_the_way = [], 0
        for each in counts:
            if each.reason is Reason.UNDER_WAY and each.other in modes:
                on_the_way += each.steps
            else:
                kept.append(_as_its_own(each, action))
        return cls(action, drive, tuple(kept), on_the_way)

    def only(self, reason: Reason, if_decisive: bool = False) -> Tally:
        """The counts of one reason."""
        counts = [each for each in self.counts if each.reason is reason]
        counts = [each for each in counts if each.is_decisive or not if_decisive]
        return Tally(self.action, self.drive, tuple(counts))

    def but_for(self, *reasons: Reason) -> Tally:
        """The same decisions, had the field behind those reasons been as favourable as can be."""

        def freed(count: Count) -> Count:
            if count.reason is Reason.THRESHOLD and count.other not in (None, self.action):
                return Count(Reason.OUTRANKED, *count[1:])
            is_refused = count.reason is Reason.WHEN and count.lacking
            return Count(Reason.SHORTAGE if is_refused else Reason.CHOSEN, None, *count[2:])

        counts = [
            freed(each) if each.is_decisive and each.reason in reasons else each
            for each in self.counts
        ]
        return replace(self, counts=tuple(counts))

    def steps(self, *reasons: Reason) -> int:
        """The agent-steps with any of those reasons, or with any at all."""
        if not reasons:
            return sum(self._steps.values()) + self.on_the_way
        return sum([self._steps.get(each, 0) for each in reasons])

    def others(self, *reasons: Reason) -> Counter[str]:
        """The agent-steps with any of those reasons, by the other action that had a part in it."""
        found: dict[str, int] = {}
        for reason, other, _, _, steps in self.counts:
            if other and reason in reasons:
                found[other] = found.get(other, 0) + steps
        return Counter(found)

    def lacking(self) -> str | None:
        """The level that it most often could not pay from."""
        found = Counter[str]()
        for each in self.counts:
            if each.lacking and each.reason is not Reason.WHEN:
                found[each.lacking] += each.steps
        return max(found, key=found.__getitem__, default=None)

    def narrowest(self) -> tuple[Reason, float]:
        """The gate that lets the least part through, and that part, 0..1. It needs some steps."""
        return self._narrowest

    @cached_property
    def _steps(self) -> dict[Reason, int]:
        steps: dict[Reason, int] = {}
        for each in self.counts:
            steps[each.reason] = steps.get(each.reason, 0) + each.steps
        return steps

    @cached_property
    def _narrowest(self) -> tuple[Reason, float]:
        stopped = self._stopped()
        passed = stopped[None]
        parts = []
        for gate in reversed(GATES):
            reached = passed + stopped[gate]
            parts.append((gate, passed / reached if reached else 1))
            passed = reached
        # Every action waits for others, and for longer than a brief one lasts.
        if stopped[None] and stopped[Reason.BUSY] < max(stopped[gate] for gate in GATES):
            parts = [part for part in parts if part[0] is not Reason.BUSY]
        return min(parts, key=lambda part: part[1])

    def _stopped(self) -> dict[Reason | None, float]:
        """The agent-steps that end at each gate, and under None those that pass them all."""
        stopped: dict[Reason | None, float] = dict.fromkeys((*GATES, None), 0)
        plans = self.others(Reason.CHOSEN, Reason.UNDER_WAY)
        # Where it can never pay, though it tries, it does not matter who else won.
        is_never_paid = all(
            each.lacking for each in self.counts if _gate(each) in (Reason.BUSY, None)
        ) and any(_gate(each) is Reason.SHORTAGE for each in self.counts)
        busy = 0
        for each in self.counts:
            gate = _gate(each)
            if gate is Reason.BUSY and each.lacking and (is_never_paid or each.other in plans):
                stopped[Reason.SHORTAGE] += each.steps
            elif each.reason in BUSY:
                busy += each.steps
            else:
                stopped[gate] += each.steps
        # A busy agent is asked nothing more, so its time goes to what it says when it is free.
        trying = (Reason.CHOSEN, Reason.OUTRANKED)
        free = self.steps(*_REFUSING, *trying)
        for gate in _REFUSING if free else ():
            stopped[gate] += busy * self.steps(gate) / free
        stopped[Reason.BUSY] += busy * self.steps(*trying) / free if free else busy
        return stopped


def _as_its_own(count: Count, action: str) -> Count:
    """The reason as it bears on that action, where the core gives that of another option."""
    # An action that is chosen for another of its drives relieves this one just the same.
    if count.other == action and count.reason in _LOSING:
        return count._replace(reason=Reason.CHOSEN, other=None)
    # It is a supplier that is turned away at a door, or that is out of reach.
    if count.lacking and count.reason is Reason.NO_SEAT:
        return count._replace(reason=Reason.UNDER_WAY)
    if count.lacking and count.reason is Reason.NO_WAY:
        return count._replace(reason=Reason.SHORTAGE, other=None)
    return count


def _gate(count: Count) -> Reason | None:
    if count.lacking and count.reason is Reason.CHOSEN:
        return Reason.SHORTAGE  # It is a plan that runs, as with UNDER_WAY.
    return _GATE_OF.get(count.reason)
