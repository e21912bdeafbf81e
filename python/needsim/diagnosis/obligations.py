"""Causes that lie in a forced action: it takes the time, or it never comes about."""

from needsim._core import Reason
from needsim.diagnosis import partners, supply, trips
from needsim.diagnosis.cause import Cause
from needsim.diagnosis.gates import OBLIGED, Tally
from needsim.diagnosis.inquiry import Inquiry
from needsim.diagnosis.obstacles import closed, no_seat, no_way, obstacle
from needsim.diagnosis.symptoms import ROUNDING
from needsim.model import questions

#: Stands for no fault: a breakdown that nobody had, or a job in a run of a weekend.
NOT_CALLED_FOR = Cause("forced", "", ())
_DAYS_A_WEEK = 7


def of_obliged(ask: Inquiry, tally: Tally) -> Cause:
    """The cause where a forced action leaves no time for that option."""
    ((duty, _),) = tally.others(*OBLIGED).most_common(1)
    if duty in ask.run.modes:
        return trips.of_travel(ask)
    why, sooner = f"the agent is busy with {duty}", ask.shorten(duty)
    if not ask.run.may_have(f"{duty}.forced"):
        return Cause("forced", f"{why}, which supplies a forced action", (sooner,))
    narrower = ask.advise("narrow", f"{duty}.forced")
    # After its minutes it would only be forced again, while an `until` keeps it from starting.
    advice = (narrower, sooner) if sooner.path.endswith(".minutes") else (sooner, narrower)
    return Cause("forced", f"{why}, which is forced", advice)


def of_unforced(ask: Inquiry, action: str) -> Cause:
    """Why an action that relieves nothing is never forced to start."""
    own = ask.by_itself(action, None)
    gate, passed = own.narrowest()
    path, setup = f"{action}.forced", ask.run.setup
    kinds = {setup.types[row % setup.agents] for row in ask.rows}
    conditions = [path, f"{action}.when"]
    is_timetabled = any(
        questions.reading_the_hour(ask.run.model, conditions, kind) for kind in kinds
    )
    is_due = is_timetabled and ask.run.days >= _DAYS_A_WEEK - ROUNDING
    was_refused = ask.run.was_refused(action)
    is_shut_out = own.but_for(Reason.CLOSED).steps(Reason.CLOSED) < own.steps(Reason.CLOSED)
    if not (is_due or was_refused or is_shut_out) and (gate, passed) != (Reason.PREFERENCE, 0):
        return NOT_CALLED_FOR
    if not passed and (cause := obstacle(ask, action, gate)):
        return cause
    if (was_refused or not passed) and (level := own.lacking()):
        return supply.of_shortage(ask, action, level, None).after(f"it lacks {level}, as ")
    if was_refused and ask.run.action(action).participants > 1:
        return partners.of_missing_partners(ask, action)
    if was_refused and own.steps(Reason.NO_SEAT):
        return no_seat(ask, action)
    if was_refused and own.steps(Reason.NO_WAY):
        return no_way(ask, action)
    if is_shut_out:
        return closed(ask, action, "when it is forced")
    for reason in (Reason.UNTIL, Reason.WHEN):  # Either may shut out just the hours of `forced`.
        is_in_the_way = own.but_for(reason).steps(reason) < own.steps(reason)
        if is_in_the_way and (cause := obstacle(ask, action, reason)):
            return cause
    why = f"{ask.quoted(path)} does not hold at any time when it could start"
    return Cause("forced", why, (ask.advise("loosen", path),))
