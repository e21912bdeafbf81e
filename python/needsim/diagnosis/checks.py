"""Makes the findings: each symptom of a run, with the cause that a replay gives for it."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, ParamSpec

import numpy as np

from needsim._core import Reason
from needsim.diagnosis import decisions, endings, likeness, obligations, supply, symptoms
from needsim.diagnosis.cause import Cause, UnknownCauseError
from needsim.diagnosis.evidence import Evidence, Floats, MissingEvidenceError
from needsim.diagnosis.finding import Finding, Kind
from needsim.diagnosis.inquiry import Inquiry
from needsim.diagnosis.replay import Replay
from needsim.diagnosis.symptoms import Symptom
from needsim.wording import listed

if TYPE_CHECKING:
    from needsim.model import Action
    from needsim.simulation import Result

_Arguments = ParamSpec("_Arguments")
_MOST_REPLAYED_HOUSEHOLDS = 8


def diagnose(result: Result) -> list[Finding]:
    """The findings of every check that the run kept evidence for. See `Result.diagnose`."""
    if result.steps == 0:
        raise ValueError("diagnose: no step ended in this run; run for longer")
    if result.setup.agents == 0:
        return []
    run = Evidence(result)
    if not run.has_record and not run.tells_of_everyone:
        raise ValueError(
            "diagnose: this run recorded no agent and has only some metrics; leave out `metrics`, "
            "or give `record` a count above 0"
        )
    checks = _Checks(run, Replay(result))
    findings: list[Finding] = []
    skipped = []
    for kind, check in _CHECKS.items():
        try:
            findings.extend(check(checks))
        except MissingEvidenceError:
            skipped.append(kind)
    if skipped:
        warnings.warn(
            f"diagnose could not look for {listed(skipped, 'or')} in what this run kept; leave "
            "out `metrics` and `record`",
            stacklevel=3,
        )
    return findings


class _Checks:
    """One method for each kind of finding."""

    def __init__(self, run: Evidence, replay: Replay) -> None:
        self._run = run
        self._anyone = Inquiry(run, replay)

    def dithering(self) -> Iterator[Finding]:
        for action in self._run.model.actions:
            if symptom := symptoms.dithers(self._run, action):
                cause = _or_unknown(endings.of_dithering, self._ask(symptom), action.name)
                yield cause.finding("dithering", action.name, symptom.evidence)

    def shortage(self) -> Iterator[Finding]:
        found = [each for action in self._run.model.actions if (each := self._refusals(action))]
        yield from found
        # A `when` or a plan can hide a shortage from the refusals, but not from the drives.
        named = {each.subject for each in found}
        for drive, (_, cause) in self._starved.items():
            if cause.shortage and cause.shortage[1] not in named:
                action, level = cause.shortage
                named.add(level)
                evidence = f"{level} is too low for {action}, and {drive} suffers"
                yield cause.finding("shortage", level, evidence)

    def stuck(self) -> Iterator[Finding]:
        for subject, (symptom, cause) in (*self._endless.items(), *self._starved.items()):
            yield cause.finding("stuck", subject, symptom.evidence)

    def unused(self) -> Iterator[Finding]:
        for action in self._run.model.action_names:
            if evidence := symptoms.never_starts(self._run, action):
                ask = self._anyone.of_each_type()
                cause = _or_unknown(decisions.of_unused, ask, action, self._endless_causes)
                if cause is not obligations.NOT_CALLED_FOR:
                    yield cause.finding("unused", action, evidence)

    def lock_step(self) -> Iterator[Finding]:
        for kind, evidence in likeness.in_lock_step(self._run):
            cause = likeness.of_lock_step(self._run.model, kind)
            yield cause.finding("lock_step", kind or "", evidence)

    @cached_property
    def _endless(self) -> dict[str, tuple[Symptom, Cause]]:
        return {
            action.name: (symptom, _or_unknown(endings.of_endless, self._ask(symptom), action.name))
            for action in self._run.model.actions
            if (symptom := symptoms.never_finishes(self._run, action))
        }

    @property
    def _endless_causes(self) -> dict[str, Cause]:
        return {action: cause for action, (_, cause) in self._endless.items()}

    @cached_property
    def _starved(self) -> dict[str, tuple[Symptom, Cause]]:
        endless = self._endless_causes
        return {
            drive: (symptom, _or_unknown(decisions.of_stuck, self._ask(symptom), drive, endless))
            for drive in self._run.model.drive_names
            if (symptom := symptoms.at_worst(self._run, drive))
        }

    def _ask(self, symptom: Symptom) -> Inquiry:
        return self._anyone.of_worst(symptom.affected, symptom.severity)

    def _refusals(self, action: Action) -> Finding | None:
        model, name = self._run.model, action.name
        payable = {level.name for level in (*model.stocks, *model.attributes)}
        levels = [level for level in action.on_start if level in payable]
        if not levels:
            return None
        hours = self._run.data.metric(f"{name}.refused_hours_per_day")
        hours = self._refused_in_replay(name) if hours is None else hours
        if (found := symptoms.refused(self._run, name, hours)) is None:
            return None
        symptom, where = found
        ask = self._ask(symptom)
        try:
            options = [ask.tally(name, drive, 0) for drive, each in ask.options() if each == name]
            tally = max(options, key=lambda each: each.steps(Reason.SHORTAGE), default=None)
            if self._run.may_have(f"{name}.forced") and not (
                tally and tally.steps(Reason.SHORTAGE)
            ):
                tally = ask.by_itself(name, None)
            tally = tally.only(Reason.SHORTAGE) if tally else None
            if tally is None or (level := tally.lacking()) is None:
                raise ask.replay.missed(ask.rows)
            levels = [level]
            cause = supply.of_shortage(ask, name, level, tally.drive)
        except UnknownCauseError as error:
            cause = error.as_cause()
        evidence = f"{symptom.evidence} for want of {listed(levels, 'or')}{where}"
        return cause.finding("shortage", levels[0], evidence)

    def _refused_in_replay(self, action: str) -> Floats:
        """Stands in for the metric, in the first few recorded households of one world."""
        lived = self._run.days_of_recorded > 0
        refused = np.where(lived, 0, np.nan)
        homes = self._run.homes(self._run.rows(np.ones_like(lived))).reshape(lived.shape)
        first = np.argmax(lived.any(axis=1)) if lived.size else slice(0)
        for home in np.unique(homes[first][lived[first]])[:_MOST_REPLAYED_HOUSEHOLDS]:
            members = lived & (homes == home)
            refused[members] = self._refused_hours(self._anyone.of_worst(members, refused), action)
        return refused

    def _refused_hours(self, ask: Inquiry, action: str) -> float:
        try:
            drives = [drive for drive, each in ask.options() if each == action]
            steps = max((ask.tally(action, d, 0).steps(Reason.SHORTAGE) for d in drives), default=0)
            return 24 * steps / ask.by_itself(action, None).steps()
        except UnknownCauseError:
            raise MissingEvidenceError from None


def _or_unknown(
    find: Callable[_Arguments, Cause], *args: _Arguments.args, **kwargs: _Arguments.kwargs
) -> Cause:
    try:
        return find(*args, **kwargs)
    except UnknownCauseError as error:
        return error.as_cause()


_CHECKS: dict[Kind, Callable[[_Checks], Iterator[Finding]]] = {
    "dithering": _Checks.dithering,
    "shortage": _Checks.shortage,
    "stuck": _Checks.stuck,
    "unused": _Checks.unused,
    "lock_step": _Checks.lock_step,
}
