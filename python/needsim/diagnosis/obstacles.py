"""The causes for which an action is not available: one of its own fields, or a full place."""

import numpy as np

from needsim._core import Reason
from needsim.diagnosis.cause import Cause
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
    if declared.place is None or ask.replay.first_value(path, ask.rows[0]) >= declared.participants:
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
    return Cause(
        "seats", f"{seats} is too few, and mostly taken for {user}", (more, ask.shorten(user))
    )
