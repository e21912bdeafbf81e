"""The causes for which an action is not available: one of its own fields, or its place."""

import numpy as np

from needsim._core import Reason
from needsim.base.wording import listed
from needsim.diagnosis.cause import Advice, Cause
from needsim.diagnosis.inquiry import Inquiry
from needsim.simulation.finding import CauseName

#: For each, the cause, the field, what is wrong with it, and the words around it in the advice.
_OBSTACLES: dict[Reason, tuple[CauseName, str, str, str, str]] = {
    Reason.WHEN: ("when", "when", "does not hold", "loosen", ""),
    Reason.UNTIL: ("until", "until", "already holds", "make", "hold later"),
    Reason.PREFERENCE: ("preference", "preference", "is not above 0", "raise", ""),
    Reason.COOLDOWN: ("cooldown", "cooldown_minutes", "has not passed", "lower", ""),
}


def obstacle(ask: Inquiry, action: str, gate: Reason, purpose: str = "") -> Cause | None:
    """The cause, if that gate is about availability. `purpose` ends the advice."""
    if gate is Reason.NO_SEAT:
        return no_seat(ask, action)
    if gate is Reason.CLOSED:
        return closed(ask, action)
    if gate is Reason.NO_WAY:
        return no_way(ask, action)
    if gate not in _OBSTACLES:
        return None
    name, field, wrong, verb, rest = _OBSTACLES[gate]
    path = f"{action}.{field}"
    advice = ask.advise(verb, path, f"{rest} {purpose}".strip())
    return Cause(name, f"{ask.quoted(path)} {wrong} when it is wanted", (advice,))


def too_small(ask: Inquiry, action: str) -> Cause | None:
    """The cause, if the action's place could not hold it even when empty."""
    declared = ask.run.action(action)
    path = f"{declared.place}.seats"
    if (
        not ask.run.has_seats(action)
        or ask.replay.first_value(path, ask.rows[0]) >= declared.participants
    ):
        return None
    why = f"{ask.quoted(path)} is too few for {action}, which takes {declared.participants}"
    return Cause("seats", why, (ask.advise("raise", path),))


def no_seat(ask: Inquiry, action: str) -> Cause:
    """The cause where the action's place has no room."""
    if cause := too_small(ask, action):
        return cause
    place = ask.run.action(action).place
    users = (each.name for each in ask.run.model.actions if each.place == place)
    hours = {name: float(np.nansum(ask.run.usage(name).hours)) for name in users}
    seats, more = ask.quoted(f"{place}.seats"), ask.advise("raise", f"{place}.seats")
    user = max(hours, key=hours.__getitem__)
    others = [Advice(f"add venues of {place}")] * (place in ask.run.world_places)
    why = f"{seats} is too few, and mostly taken for {user}"
    return Cause("seats", why, (more, *others, ask.shorten(user)))


def closed(ask: Inquiry, action: str, when: str = "when it is wanted") -> Cause:
    """The cause where every venue of the action's place is closed, or the one in mind is."""
    place = ask.run.action(action).place
    advice = [ask.advise("loosen", f"{place}.open")]
    # It counts as refused only while another venue is open.
    if ask.run.may_have(f"{place}.keep") and ask.run.was_refused(action):
        advice.append(ask.advise("lower", f"{place}.keep", "so that the agent tries another"))
    why = f"{place} is closed {when}, as {ask.quoted(f'{place}.open')} does not hold"
    return Cause("closed", why, tuple(advice))


def no_way(ask: Inquiry, action: str) -> Cause:
    """The cause where no travel action can be taken to where the action belongs."""
    causes = [cause for mode in ask.run.modes if (cause := barred(ask, mode))]
    if not causes:
        raise ask.replay.missed(ask.rows)
    place = ask.run.action(action).place or "home"
    why = f"there is no way to get to {place}, as {listed(each.why for each in causes)}"
    surest = (each.advice[0] for each in causes)
    return Cause("no_way", why, (*surest, Advice("add a travel action that anybody can take")))


def barred(ask: Inquiry, mode: str) -> Cause | None:
    """Why a travel action cannot be taken, or None if it always can.

    The counts have its fields only for the trips that were made, and for none. So unless one of
    them never holds, this names each that may be at fault.
    """
    gate, passed = ask.by_itself(mode, None).narrowest()
    paths = ask.run.bars(mode)
    if not passed and gate in _OBSTACLES:
        paths = [f"{mode}.{_OBSTACLES[gate][1]}"]
    if not (causes := [_barred_by(ask, path) for path in paths]):
        return None
    why = listed((each.why for each in causes), "or")
    return Cause(causes[0].name, why, tuple(each.advice[0] for each in causes))


def _barred_by(ask: Inquiry, path: str) -> Cause:
    for name, field, wrong, verb, rest in _OBSTACLES.values():
        if path.partition(".")[2] == field:
            return Cause(name, f"{ask.quoted(path)} {wrong}", (ask.advise(verb, path, rest),))
    cheaper = ask.advise("lower the cost in", path)
    return Cause("supply", f"{ask.quoted(path)} cannot be paid", (cheaper,))
