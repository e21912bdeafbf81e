"""Finds which of the decider's tests holds an action back, from the counts of its reasons.

The tests are gates in a row, and the cause is the gate that lets through the least part of what
reaches it. So a `when` that holds only by day is not blamed for a larder that is always empty.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from needsim._core import Reason
from needsim.diagnosis.replay import Count

#: In the order that the core tests them. BUSY stands for every way of losing to another action.
GATES = (
    Reason.WHEN,
    Reason.UNTIL,
    Reason.PREFERENCE,
    Reason.COOLDOWN,
    Reason.NO_RELIEF,
    Reason.THRESHOLD,
    Reason.NO_SEAT,
    Reason.SHORTAGE,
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
    *OBLIGED,
)
_LOSING = (Reason.OUTRANKED, Reason.FORCED_FIRST, Reason.JOINS_OTHER)


@dataclass(frozen=True)
class Tally:
    """The counts of one option, or of one action by itself, while a drive was pressing."""

    action: str
    drive: str | None
    counts: tuple[Count, ...]

    @classmethod
    def of(cls, counts: Iterable[Count], action: str, drive: str | None) -> Tally:
        """Picks them out of all the counts of a replay."""
        own = (each for each in counts if (each.action, each.drive) == (action, drive))
        # An action that is chosen for another of its drives relieves this one just the same.
        merged = (
            each._replace(reason=Reason.CHOSEN, other=None)
            if each.reason in _LOSING and each.other == action
            else each
            for each in own
        )
        return cls(action, drive, tuple(each for each in merged if each.pressing))

    def only(self, reason: Reason) -> Tally:
        """The counts of one reason."""
        counts = tuple(each for each in self.counts if each.reason is reason)
        return Tally(self.action, self.drive, counts)

    def steps(self, *reasons: Reason) -> int:
        """The agent-steps with any of those reasons, or with any at all."""
        return sum(each.pressing for each in self.counts if not reasons or each.reason in reasons)

    def others(self, *reasons: Reason) -> Counter[str]:
        """The agent-steps with any of those reasons, by the other action that had a part in it."""
        found = Counter[str]()
        for each in self.counts:
            if each.other and each.reason in reasons:
                found[each.other] += each.pressing
        return found

    def lacking(self) -> str | None:
        """The level that it most often could not pay from."""
        found = Counter[str]()
        for each in self.counts:
            if each.lacking:
                found[each.lacking] += each.pressing
        return max(found, key=found.__getitem__, default=None)

    def narrowest(self) -> tuple[Reason, float]:
        """The gate that lets the least part through, and that part, 0..1. It needs some steps."""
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
                stopped[Reason.SHORTAGE] += each.pressing
            elif each.reason in BUSY:
                busy += each.pressing
            else:
                stopped[gate] += each.pressing
        # A busy agent is asked nothing more, so its time goes to what it says when it is free.
        refusing = (Reason.THRESHOLD, Reason.NO_SEAT, Reason.SHORTAGE, Reason.NO_COMPANY)
        trying = (Reason.CHOSEN, Reason.OUTRANKED)
        free = self.steps(*refusing, *trying)
        for gate in refusing if free else ():
            stopped[gate] += busy * self.steps(gate) / free
        stopped[Reason.BUSY] += busy * self.steps(*trying) / free if free else busy
        return stopped


def _gate(count: Count) -> Reason | None:
    if count.reason in (*BUSY, Reason.OUTRANKED):
        return Reason.BUSY
    if count.reason is Reason.UNDER_WAY or (count.reason is Reason.CHOSEN and count.lacking):
        return Reason.SHORTAGE  # It is a plan that runs, and not the action.
    return count.reason if count.reason in GATES else None
