"""Makes the findings: each symptom of a run, with the cause that a replay gives for it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from needsim._core import Reason
from needsim.base.wording import listed
from needsim.diagnosis import decisions, endings, likeness, obligations, refusals, symptoms
from needsim.diagnosis.cause import Cause, or_unknown
from needsim.diagnosis.evidence import Evidence, MissingEvidenceError
from needsim.diagnosis.inquiry import Inquiry
from needsim.diagnosis.replay import Replay
from needsim.diagnosis.symptoms import Symptom
from needsim.errors import warn
from needsim.simulation.finding import Finding, Kind
from needsim.simulation.replay import with_all_metrics

if TYPE_CHECKING:
    from needsim.simulation import Result


def diagnose(result: Result) -> list[Finding]:
    """The findings of every check that the run kept evidence for. See `Result.diagnose`."""
    if result.steps == 0:
        raise ValueError("diagnose: no step ended in this run; run for longer")
    if result._setup.agents == 0:
        return []
    run = Evidence(result)
    if not run.tells_of_everyone or run.days_of_everyone is None:
        result = with_all_metrics(result, "diagnose")
        run = Evidence(result)
    checks = _Checks(run, Replay(result))
    with suppress(MissingEvidenceError):  # The check that needs it says so.
        checks.choose_whom_to_ask()
    findings: list[Finding] = []
    skipped = []
    for kind, check in _CHECKS.items():
        try:
            findings.extend(check(checks))
        except MissingEvidenceError:
            skipped.append(kind)
    if skipped:
        warn(
            f"diagnose could not look for {listed(skipped, 'or')}, as it could not replay enough "
            "of this run; diagnose a shorter or smaller one"
        )
    return findings


#: By the name of the action or the drive that has it: a symptom, and those who are asked about it.
_Cases = dict[str, tuple[Symptom, Inquiry]]


class _Checks:
    """One method for each kind of finding."""

    def __init__(self, run: Evidence, replay: Replay) -> None:
        self._run = run
        self._anyone = Inquiry(run, replay)

    def choose_whom_to_ask(self) -> None:
        """Finds every symptom before any cause, so that one replay can watch them all."""
        _ = self._dithering, self._refused, self._unused, self._unfinished, self._at_worst

    def dithering(self) -> Iterator[Finding]:
        for action, (symptom, ask) in self._dithering.items():
            cause = or_unknown(endings.of_dithering, ask, action)
            yield cause.finding("dithering", action, symptom.evidence)

    def shortage(self) -> Iterator[Finding]:
        found = list(refusals.findings(self._anyone, self._refused, Reason.SHORTAGE))
        yield from found
        # A `when` or a plan can hide a shortage from the refusals, but not from the drives.
        named = {each.subject for each in found}
        for drive, (_, cause) in self._starved.items():
            if cause.shortage and cause.shortage[1] not in named:
                action, level = cause.shortage
                named.add(level)
                evidence = f"{level} is too low for {action}, and {drive} suffers"
                yield cause.finding("shortage", level, evidence)

    def crowded(self) -> Iterator[Finding]:
        return self._one_a_place(Reason.NO_SEAT)

    def closed(self) -> Iterator[Finding]:
        return self._one_a_place(Reason.CLOSED)

    def stranded(self) -> Iterator[Finding]:
        return self._one_a_place(Reason.NO_WAY)

    def lonely(self) -> Iterator[Finding]:
        return refusals.findings(self._anyone, self._refused, Reason.NO_COMPANY)

    def stuck(self) -> Iterator[Finding]:
        for subject, (symptom, cause) in (*self._endless.items(), *self._starved.items()):
            yield cause.finding("stuck", subject, symptom.evidence)

    def unused(self) -> Iterator[Finding]:
        for action, (evidence, ask) in self._unused.items():
            cause = or_unknown(decisions.of_unused, ask, action, self._endless_causes)
            if cause is not obligations.NOT_CALLED_FOR:
                yield cause.finding("unused", action, evidence)

    def lock_step(self) -> Iterator[Finding]:
        for kind, evidence in likeness.in_lock_step(self._run):
            cause = likeness.of_lock_step(self._run.model, kind)
            yield cause.finding("lock_step", kind or "", evidence)

    def _one_a_place(self, reason: Reason) -> Iterator[Finding]:
        found = list(refusals.findings(self._anyone, self._refused, reason))
        return iter({each.subject: each for each in found[::-1]}.values())

    @cached_property
    def _dithering(self) -> _Cases:
        actions = self._run.actions.items()
        return self._cases({name: symptoms.dithers(self._run, each) for name, each in actions})

    @cached_property
    def _refused(self) -> list[refusals.Suspect]:
        return list(refusals.suspects(self._anyone))

    @cached_property
    def _unused(self) -> dict[str, tuple[str, Inquiry]]:
        found = {
            action: evidence
            for action in self._run.actions
            if (evidence := symptoms.never_starts(self._run, action))
        }
        ask = self._anyone.of_each_type() if found else self._anyone
        return {action: (evidence, ask) for action, evidence in found.items()}

    @cached_property
    def _unfinished(self) -> _Cases:
        run = self._run
        return self._cases(
            {name: symptoms.never_finishes(run, each) for name, each in run.actions.items()}
        )

    @cached_property
    def _at_worst(self) -> _Cases:
        drives = self._run.model.drive_names
        return self._cases({drive: symptoms.at_worst(self._run, drive) for drive in drives})

    @cached_property
    def _endless(self) -> dict[str, tuple[Symptom, Cause]]:
        return {
            action: (symptom, or_unknown(endings.of_endless, ask, action))
            for action, (symptom, ask) in self._unfinished.items()
        }

    @cached_property
    def _endless_causes(self) -> dict[str, Cause]:
        return {action: cause for action, (_, cause) in self._endless.items()}

    @cached_property
    def _starved(self) -> dict[str, tuple[Symptom, Cause]]:
        return {
            drive: (symptom, or_unknown(decisions.of_stuck, ask, drive, self._endless_causes))
            for drive, (symptom, ask) in self._at_worst.items()
        }

    def _cases(self, found: dict[str, Symptom | None]) -> _Cases:
        return {
            name: (symptom, self._anyone.of_worst(symptom.affected, symptom.severity))
            for name, symptom in found.items()
            if symptom
        }


_CHECKS: dict[Kind, Callable[[_Checks], Iterator[Finding]]] = {
    "dithering": _Checks.dithering,
    "shortage": _Checks.shortage,
    "crowded": _Checks.crowded,
    "closed": _Checks.closed,
    "stranded": _Checks.stranded,
    "lonely": _Checks.lonely,
    "stuck": _Checks.stuck,
    "unused": _Checks.unused,
    "lock_step": _Checks.lock_step,
}
