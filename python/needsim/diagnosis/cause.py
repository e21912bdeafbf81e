"""The cause of a finding, with what to do about it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, ParamSpec

from needsim.simulation.finding import CauseName, Finding, Kind

_Arguments = ParamSpec("_Arguments")


class Advice(NamedTuple):
    """One thing to do, and the path of the field that it changes, if it has one."""

    text: str
    path: str = ""


@dataclass(frozen=True)
class Cause:
    """Why something went wrong.

    Attributes
    ----------
    why
        A clause; empty if the advice says it all.
    advice
        Each of them should do by itself. The surest comes first.
    shortage
        The action that cannot pay and the level that it lacks, if it began with that.
    """

    name: CauseName
    why: str
    advice: tuple[Advice, ...]
    shortage: tuple[str, str] | None = None

    def after(self, words: str) -> Cause:
        """The same, told after those words."""
        return replace(self, why=words + self.why)

    def otherwise(self, *advice: Advice) -> Cause:
        """The same, with more advice at the end."""
        return replace(self, advice=tuple(dict.fromkeys((*self.advice, *advice))))

    def finding(self, kind: Kind, subject: str, evidence: str) -> Finding:
        """The finding that this is the cause of."""
        advice = ", or ".join(each.text for each in self.advice)
        told = "; ".join(part for part in (self.why, advice) if part)
        path = self.advice[0].path if self.advice else ""
        return Finding(kind, f"{evidence}: {told}", subject, self.name, path)


class UnknownCauseError(Exception):
    """The run could not be replayed as far as the cause. The message is a clause on why."""

    def as_cause(self) -> Cause:
        """What a finding says in place of its cause."""
        ask = Advice("ask `explain` at a moment when it happens")
        return Cause("unknown", f"its cause is not known, as {self}", (ask,))


def or_unknown(
    find: Callable[_Arguments, Cause], *args: _Arguments.args, **kwargs: _Arguments.kwargs
) -> Cause:
    """What `find` gives, or the cause "unknown" if a replay fails it."""
    try:
        return find(*args, **kwargs)
    except UnknownCauseError as error:
        return error.as_cause()
