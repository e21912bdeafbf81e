"""Causes that show in how an action's episodes end: too soon, never, or cut short."""

from collections import Counter

import numpy as np

from needsim._core import Outcome, Reason
from needsim.diagnosis.cause import Advice, Cause
from needsim.diagnosis.inquiry import Inquiry
from needsim.diagnosis.obstacles import closed
from needsim.diagnosis.replay import FELT, NEARLY_MET, UNMET
from needsim.simulation.run_data import FORCED, HOMEWARD

_MOSTLY = 0.5


def _served_by(ask: Inquiry, action: str) -> str | None:
    """The drive that the action most often served; None if it only had to run, or never did."""
    episodes = ask.replay.episodes(ask.rows)
    drives = episodes.drive[episodes.action == ask.run.action_indices[action]]
    drives = drives[drives >= 0]
    return ask.run.model.drive_names[np.bincount(drives).argmax()] if drives.size else None


def interruption(ask: Inquiry, action: str) -> Cause | None:
    """What cuts the action short, if most of its episodes end so."""
    model, episodes = ask.run.model, ask.replay.episodes(ask.rows)
    own = episodes.action == ask.run.action_indices[action]
    cut = own & (episodes.outcome == Outcome.INTERRUPTED)
    ended = np.sum(own & (episodes.outcome != Outcome.RUNNING))
    following = np.flatnonzero(cut[:-1] & (np.diff(episodes.row) == 0)) + 1
    # A trip stands for the action that it leads to.
    goals = episodes.action if episodes.goal is None else episodes.goal
    rivals = np.where(goals >= 0, goals, episodes.action)
    by = Counter(zip(rivals[following], episodes.drive[following], strict=True))
    if cut.sum() <= _MOSTLY * ended or not by:
        return None
    (rival, index), _ = by.most_common(1)[0]
    cut_short = f"{action} is interrupted in {cut.sum() / ended:.0%} of its episodes"
    why = f"{cut_short}, mostly by "
    firm = ask.advise("set", f"{action}.interruptible", "to false")
    if ask.run.action(action).participants > 1:
        why = f"{why}one of those who share it leaving, which ends it for all"
        return Cause("interrupted", why, (firm,))
    if _is_closing(ask, action, index):
        return closed(ask, action, "before it is done").after(f"{cut_short}, since ")
    if index == FORCED:
        name = model.action_names[rival]
        narrower = [ask.advise("narrow", f"{name}.forced")] * ask.run.may_have(f"{name}.forced")
        return Cause("interrupted", f"{why}{name}, which is forced", (firm, *narrower))
    if index < 0:
        return Cause("interrupted", f"{why}orders", (Advice("give fewer orders"),))
    drive = model.drive_names[index]
    return Cause(
        "interrupted",
        f"{why}{model.action_names[rival]} when {drive} is critical",
        (
            firm,
            ask.advise("move", f"{drive}.critical", "nearer its worst"),
        ),
    )


def _is_closing(ask: Inquiry, action: str, next_drive: int) -> bool:
    """Whether its venue closes, and what the agent does next could not have cut it short."""
    run = ask.run
    if not run.may_close(action) or not ask.by_itself(action, None).steps(Reason.CLOSED):
        return False
    if next_drive == HOMEWARD or not run.may_have(f"{action}.interruptible"):
        return True
    return next_drive >= 0 and not run.may_differ(
        f"{run.model.drive_names[next_drive]}.critical", None
    )


def of_dithering(ask: Inquiry, action: str) -> Cause:
    """Why the action is frequent and brief."""
    if cause := interruption(ask, action):
        return cause
    threshold = ask.advise("raise", "decider.threshold")
    drive = _served_by(ask, action)
    starts = ask.tally(action, drive, FELT).steps(Reason.CHOSEN) if drive else 0
    if drive and starts < _MOSTLY * ask.tally(action, drive, 0).steps(Reason.CHOSEN):
        return Cause(
            "eager",
            f"it is chosen while {drive} is hardly felt",
            (threshold, ask.advise("lower", f"{action}.preference")),
        )
    if _ends_on_time(ask, action):
        longer = ask.advise("raise", f"{action}.minutes", "(which ends it) and what it gives")
        return Cause("brief", "", (longer, ask.advise("set", f"{action}.cooldown_minutes")))
    return Cause(
        "brief",
        f"{ask.quoted(f'{action}.until')} holds soon after it starts",
        (ask.advise("make", f"{action}.until", "hold later"), *([threshold] if drive else [])),
    )


def of_endless(ask: Inquiry, action: str) -> Cause:
    """Why the action's `until` is not reached."""
    until = ask.quoted(f"{action}.until")
    advice = (
        ask.advise("change", f"{action}.until", "to what it can reach"),
        ask.advise("set", f"{action}.minutes"),
    )
    drive = _served_by(ask, action)
    if drive is None or (drive, action) not in ask.options():
        return Cause("endless", f"{until} is not reached", advice)
    running, felt, unmet = (
        ask.tally(action, drive, urgency).steps(Reason.ALREADY_DOING)
        for urgency in (0, NEARLY_MET, UNMET)
    )
    if unmet < running or felt < _MOSTLY * running:
        return Cause("endless", f"{until} does not hold even when {drive} is met", advice)
    why = f"it relieves {drive} too slowly to reach {until}"
    return Cause("weak", why, (ask.strengthen(action, drive), *advice))


def _ends_on_time(ask: Inquiry, action: str) -> bool:
    """Whether it is `minutes` that ends the action, and not `until`."""
    minutes, until = ask.field(f"{action}.minutes"), ask.field(f"{action}.until")
    if ask.run.model.get(minutes) is None or ask.run.model.get(until) is None:
        return ask.run.model.get(until) is None
    episodes = ask.replay.episodes(ask.rows)
    own = episodes[episodes.action == ask.run.action_indices[action]]
    if not own.row.size:
        raise ask.replay.missed(ask.rows)
    allowed = ask.replay.first_value(f"{action}.minutes", ask.rows[0]) / 60
    return bool(np.median(own.end - own.start) > allowed - ask.run.step_hours / 2)
