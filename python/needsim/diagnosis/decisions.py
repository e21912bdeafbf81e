"""Why the decider does not relieve a drive, or never starts an action."""

from collections.abc import Mapping
from dataclasses import replace

from needsim._core import Reason
from needsim.base.wording import listed
from needsim.diagnosis import obligations, partners, supply, trips
from needsim.diagnosis.cause import Advice, Cause
from needsim.diagnosis.endings import interruption
from needsim.diagnosis.gates import BUSY, GATES, OBLIGED, Tally
from needsim.diagnosis.inquiry import Inquiry
from needsim.diagnosis.obstacles import obstacle
from needsim.diagnosis.replay import PRESSING

#: The cause of each action that never finishes.
Endless = Mapping[str, Cause]

#: A gate that lets this part through holds nothing back.
_OPEN = 0.5
_MOSTLY, _SELDOM = 0.5, 0.05
#: An action that takes this part of the time is not kept from running.
_REGULAR = 0.1


def of_stuck(ask: Inquiry, drive: str, endless: Endless) -> Cause:
    """Why nothing lifts the drive from its worst."""
    tallies = [ask.tally(action, drive) for each, action in ask.options() if each == drive]
    if not tallies:
        return _unrelieved(ask, drive)
    if not tallies[0].steps():
        raise ask.replay.missed(ask.rows)
    tally = max(tallies, key=_progress)
    action = tally.action
    gate, passed = tally.narrowest()
    if passed > 0 and action in endless and endless[action].name == "weak":
        return endless[action].after(f"{action} runs, but ")
    if cause := _lost_on_the_way(ask, tally, drive, endless):
        return cause
    if passed > 0 and (cause := interruption(ask, action)):
        return cause
    is_obliged = tally.steps(*OBLIGED) > _MOSTLY * tally.steps()
    if is_obliged and passed > 0 and _lifts(ask, tally, drive):
        return obligations.of_obliged(ask, tally).otherwise(_slower(ask, drive))
    if cause := _left_to_chance(ask, tally, drive):
        return cause
    stronger = (ask.strengthen(action, drive), _slower(ask, drive))
    if passed >= _OPEN or (gate is Reason.BUSY and _has_its_turns(ask, tally, drive)):
        if _lifts(ask, tally, drive):
            return Cause("drain", f"{action} relieves it, but it is soon back", stronger[::-1])
        return Cause("weak", f"{action} runs, but relieves it too little", stronger)
    cause = _held_back(ask, tally, drive, endless)
    return cause.otherwise(*stronger) if passed > 0 and gate is Reason.COOLDOWN else cause


def of_unused(ask: Inquiry, action: str, endless: Endless) -> Cause:
    """Why no agent starts the action."""
    if action in ask.run.modes:
        return trips.of_untaken(ask, action) or obligations.NOT_CALLED_FOR
    if cause := trips.in_vain(ask, action):
        return cause
    tallies = [ask.when_wanted(action, drive) for drive, each in ask.options() if each == action]
    tally = max(tallies, key=_progress, default=None)
    levels = ask.replay.supplied_by(action)
    relieves_nothing = tally is None or tally.narrowest()[0] is Reason.NO_RELIEF
    if relieves_nothing and ask.run.may_have(f"{action}.forced"):
        return obligations.of_unforced(ask, action)
    if levels and relieves_nothing:
        return _of_idle_supplier(ask, action, levels, endless)
    if tally is None or tally.drive is None:
        return _promises_nothing(ask, action)
    if tally.narrowest()[0] is Reason.NO_RELIEF and not ask.effect(action, tally.drive):
        return _promises_nothing(ask, action)
    if tally.narrowest()[1] > 0:
        raise ask.replay.missed(ask.rows)
    return _held_back(ask, tally, tally.drive, endless)


def _progress(tally: Tally) -> tuple[int, float]:
    """Higher for the option that gets further. Of two at one gate, the more hindered."""
    gate, passed = tally.narrowest()
    # Every action is an option of a drive with an equation, though most do nothing for it. Such a
    # one passes that gate only while it runs for another drive.
    up_to_relief = GATES[: GATES.index(Reason.NO_RELIEF) + 1]
    is_stopped = tally.steps(*up_to_relief, Reason.ALREADY_DOING) == tally.steps()
    if is_stopped and tally.steps(Reason.NO_RELIEF):
        return -1, 0
    return (len(GATES), passed) if passed >= _OPEN else (GATES.index(gate), -passed)


def _lost_on_the_way(ask: Inquiry, tally: Tally, drive: str, endless: Endless) -> Cause | None:
    """Trips take the time, or they end at a door."""
    gate, passed = tally.narrowest()
    is_tried = passed > 0 or tally.on_the_way > 0 or gate is Reason.BUSY
    if not is_tried or gate is Reason.SHORTAGE:
        return None
    for mode in (each for each in ask.run.modes if each in endless):
        if ask.by_itself(mode, None).steps(Reason.ALREADY_DOING):
            return _crowded_out(ask, tally, drive, mode, endless)
    if tally.steps(Reason.NO_SEAT) >= tally.steps(Reason.ALREADY_DOING):
        return trips.in_vain(ask, tally.action) or trips.too_far(ask)
    return trips.too_far(ask)


def _left_to_chance(ask: Inquiry, tally: Tally, drive: str) -> Cause | None:
    """The action loses the draw, and the drive would press far less without one."""
    path = "decider.temperature"
    if not ask.run.may_have(path) or tally.steps(Reason.OUTRANKED) <= tally.steps(Reason.CHOSEN):
        return None
    if ask.tally(tally.action, drive, is_without_chance=True).steps() >= _MOSTLY * tally.steps():
        return None
    why = f"at {ask.quoted(path)}, {tally.action} mostly loses the draw to actions that score less"
    advice = (ask.advise("lower", path), ask.advise("raise", f"{tally.action}.preference"))
    return Cause("temperature", why, advice)


def _has_its_turns(ask: Inquiry, tally: Tally, drive: str) -> bool:
    """Whether the action mostly wins when the agent is free, and no other takes the day."""
    whole = ask.tally(tally.action, drive, 0)
    wins = tally.steps(Reason.CHOSEN) >= tally.steps(Reason.OUTRANKED) and tally.narrowest()[1] > 0
    is_regular = whole.steps(Reason.ALREADY_DOING, Reason.CHOSEN) >= _REGULAR * whole.steps()
    return (wins or is_regular) and not _hog(ask, tally, drive)


def _lifts(ask: Inquiry, tally: Tally, drive: str) -> bool:
    """Whether the drive is no longer pressing for most of the time that the action runs."""
    running = ask.tally(tally.action, drive, 0).steps(Reason.ALREADY_DOING)
    return tally.steps(Reason.ALREADY_DOING) < _MOSTLY * running


def _held_back(ask: Inquiry, tally: Tally, drive: str, endless: Endless) -> Cause:
    action = tally.action
    gate, _ = tally.narrowest()
    # An agent that is hardly ever free is asked at too few hours for its answers to tell.
    is_moot = gate is Reason.THRESHOLD or (gate is Reason.SHORTAGE and not tally.steps(gate))
    hog = _hog(ask, tally, drive)
    is_moot = is_moot and tally.steps(gate) < _SELDOM * tally.steps()
    is_moot |= gate is Reason.CLOSED and hog in tally.others(*BUSY)
    if hog and (gate is Reason.BUSY or is_moot):
        return _crowded_out(ask, tally, drive, hog, endless)
    if gate is Reason.WHEN and (cause := _guarded_shortage(ask, action, drive)):
        return cause
    if cause := obstacle(ask, action, gate):
        return cause
    if gate is Reason.NO_COMPANY:
        return partners.of_missing_partners(ask, action)
    if gate is Reason.NO_RELIEF:
        return _no_relief(ask, action, drive)
    if gate is Reason.THRESHOLD:
        return _under_threshold(ask, action, drive)
    if gate is Reason.SHORTAGE and (level := tally.lacking()):
        return supply.of_shortage(ask, action, level, drive).after(f"{action} lacks {level}, as ")
    busy = tally.others(*BUSY)
    if tally.steps(Reason.OUTRANKED) > (tally.steps(Reason.CHOSEN) if busy else 0):
        rival = tally.others(Reason.OUTRANKED).most_common(1)[0][0]
        return _outranked(ask, action, drive, rival, endless)
    if not busy:
        raise ask.replay.missed(ask.rows)
    return _crowded_out(ask, tally, drive, busy.most_common(1)[0][0], endless)


def _hog(ask: Inquiry, tally: Tally, drive: str) -> str | None:
    """The other action that takes most of the time, if there is one."""
    whole = ask.tally(tally.action, drive, 0)
    plans = whole.others(Reason.CHOSEN, Reason.UNDER_WAY)
    for name, steps in whole.others(*BUSY).items():
        if name not in plans and steps > _MOSTLY * whole.steps():
            return name
    return None


def _guarded_shortage(ask: Inquiry, action: str, drive: str) -> Cause | None:
    """A `when` may only stand guard over a cost. Then the action is refused without it too."""
    if not ask.run.action(action).on_start:
        return None
    opened = ask.when_wanted(action, drive).but_for(Reason.WHEN)
    level = opened.lacking()
    if level is None or opened.steps(Reason.SHORTAGE) < _MOSTLY * opened.steps(
        Reason.SHORTAGE, Reason.CHOSEN, Reason.UNDER_WAY, Reason.ALREADY_DOING
    ):
        return None
    return supply.of_shortage(ask, action, level, drive).after(
        f"{ask.quoted(f'{action}.when')} does not hold, and without it {action} would still lack "
        f"{level}, as "
    )


def _no_relief(ask: Inquiry, action: str, drive: str) -> Cause:
    path = ask.effect(action, drive)
    if path is None:
        advice = Advice(f"give {action} an effect that relieves {drive}")
        return Cause("no_relief", f"{action} promises {drive} no relief", (advice,))
    why = f"{ask.quoted(path)} promises no relief"
    return Cause("no_relief", why, (ask.advise("make", path, f"relieve {drive}"),))


def _under_threshold(ask: Inquiry, action: str, drive: str) -> Cause:
    why = f"the score of {action} is not above {ask.quoted('decider.threshold')}"
    by_mood = ask.run.model.decider.scoring == "mood"
    utility = ask.advise("raise", f"{drive}.weight" if by_mood else f"{drive}.utility")
    has_own_mood = by_mood and _has_own_mood(ask)
    if has_own_mood:
        utility = ask.advise("make", "mood", f"gain more from what {action} does")
    if _irresistible(ask, action, drive).narrowest() == (Reason.THRESHOLD, 0):
        if has_own_mood:
            why += f", as all that it promises adds nothing to {ask.quoted('mood')}"
            return Cause("threshold", why, (utility,))
        if by_mood:
            return _no_mood_gain(ask, action, drive).after(f"{why}, as ")
        return Cause("threshold", f"{why}, as the utility of {drive} is 0", (utility,))
    own = (ask.advise("raise", f"{action}.preference"), utility)
    shared = ask.advise("lower", "decider.threshold")
    others = (ask.tally(each, other) for other, each in ask.options() if other != drive)
    is_shared = any(
        each.action != action and each.narrowest() == (Reason.THRESHOLD, 0) for each in others
    )
    why += ", and under mood scoring it is only a gain in mood" if by_mood else ""
    return Cause("threshold", why, (shared, *own) if is_shared else (*own, shared))


def _has_own_mood(ask: Inquiry) -> bool:
    """Whether the mood of any of these agents is other than the drives' weighted mean."""
    setup = ask.run.setup
    kinds = {setup.types[row % setup.agents] for row in ask.rows}
    return any(
        ask.run.model.get(f"{kind}:mood" if kind else "mood") != "weighted" for kind in kinds
    )


def _no_mood_gain(ask: Inquiry, action: str, drive: str) -> Cause:
    heavier = ask.advise("raise", f"{drive}.weight")
    if not ask.replay.first_value(f"{drive}.weight", ask.rows[0]):
        return Cause("threshold", f"{drive} has no weight in mood", (heavier,))
    others = (name for name in ask.run.model.drive_names if name != drive)
    harms = {
        name: path
        for name in others
        if (path := ask.effect(action, name))
        and ask.run.model.get(ask.field(path)) != 0
        and not ask.tally(action, name, 0).steps(Reason.THRESHOLD, Reason.CHOSEN, *BUSY)
    }
    if not harms:
        steeper = ask.advise("make", f"{drive}.mood_curve", "rise from its worst")
        why = f"what it does for {drive} adds nothing to mood"
        return Cause("threshold", why, (steeper, ask.strengthen(action, drive)))
    why = f"what it takes from {listed(harms)} outweighs, in mood, what it gives to {drive}"
    milder = (ask.advise("lessen", path) for path in harms.values())
    return Cause("threshold", why, (*milder, heavier))


def _irresistible(ask: Inquiry, action: str, drive: str) -> Tally:
    """The option's reasons in the same decisions, had its preference been as high as can be."""
    return ask.when_wanted(action, drive).but_for(Reason.THRESHOLD, Reason.OUTRANKED)


def _crowded_out(ask: Inquiry, tally: Tally, drive: str, rival: str, endless: Endless) -> Cause:
    action = tally.action
    why = f"the agent is busy with {rival}"
    if rival in endless:
        mend = Advice(f"mend {rival} first", endless[rival].advice[0].path)
        return Cause("busy", f"{why}, which does not finish", (mend,))
    if rival in ask.run.modes:  # Nothing cuts a trip short.
        return trips.of_travel(ask)
    shorter = ask.shorten(rival)
    reason = max(BUSY, key=lambda each: tally.others(each)[rival])
    if reason in OBLIGED:
        return obligations.of_obliged(ask, tally)
    if reason is Reason.BUSY_UNINTERRUPTIBLY:
        yielding = ask.advise("set", f"{rival}.interruptible", "to true")
        return Cause("busy", f"{why}, which is not interruptible", (yielding, shorter))
    if reason is Reason.BUSY_WITH_IT:
        advice = (ask.strengthen(rival, drive), shorter)
        return Cause("weak", f"{why}, which relieves {drive} too little", advice)
    if tally.others(Reason.OUTRANKED)[rival] > tally.steps(Reason.CHOSEN):
        return _outranked(ask, action, drive, rival, endless)
    if reason is Reason.BUSY_URGENTLY:
        return Cause("busy", f"{why}, which it started for a critical drive", (shorter,))
    critical = ask.advise("set", f"{drive}.critical", "so that it interrupts")
    return Cause("busy", f"{why}, and {drive} is not critical", (shorter, critical))


def _outranked(ask: Inquiry, action: str, drive: str, rival: str, endless: Endless) -> Cause:
    favoured = _irresistible(ask, action, drive)
    if favoured.others(Reason.OUTRANKED)[rival] > favoured.steps(Reason.CHOSEN):
        drives = [each for each, other in ask.options() if other == rival]
        served = max(
            drives,
            key=lambda each: [
                ask.tally(rival, each, urgency).steps(Reason.CHOSEN) for urgency in (0, PRESSING)
            ],
        )
        advice: tuple[Advice, ...] = (ask.strengthen(rival, served), _slower(ask, served))
        if served not in ask.waiting and ask.tally(rival, served).steps():
            advice = of_stuck(
                replace(ask, waiting=(*ask.waiting, drive, served)), served, endless
            ).advice
        return Cause("outranked", f"{rival} comes first, as {served} stays critical", advice)
    advice = (
        ask.advise("raise", f"{action}.preference"),
        ask.advise("lower", f"{rival}.preference"),
    )
    return Cause("outranked", f"{rival} outranks {action}", advice)


def _unrelieved(ask: Inquiry, drive: str) -> Cause:
    """An action that changes the drive and is good for nothing else was meant to relieve it."""
    useful = {
        action
        for other, action in ask.options()
        if ask.tally(action, other, 0).narrowest() != (Reason.NO_RELIEF, 0)
    }
    for action in ask.run.actions:
        if (
            action not in (*useful, *ask.run.modes)
            and ask.effect(action, drive)
            and not ask.replay.supplied_by(action)
        ):
            return _no_relief(ask, action, drive).otherwise(_slower(ask, drive))
    advice = (_slower(ask, drive), Advice("add an action that relieves it"))
    return Cause("no_relief", "no action relieves it", advice)


def _promises_nothing(ask: Inquiry, action: str) -> Cause:
    relieved = {drive for drive, _ in ask.options()}
    for drive in ask.run.model.drive_names:
        if drive not in relieved and ask.effect(action, drive):
            return _no_relief(ask, action, drive)
    advice = (
        Advice("give it an effect that relieves a drive"),
        ask.advise("say in", f"{action}.forced", "when it must be done, if it is a duty"),
    )
    return Cause("no_relief", "it relieves no drive and supplies no cost", advice)


def _of_idle_supplier(ask: Inquiry, action: str, levels: list[str], endless: Endless) -> Cause:
    """It relieves nothing itself, so only a plan can start it."""
    own = ask.by_itself(action, None)
    gate, passed = own.narrowest()
    if not passed and (cause := obstacle(ask, action, gate)):
        return cause
    if not passed and (level := own.lacking()):
        return supply.of_shortage(ask, action, level, None).after(f"it lacks {level}, as ")
    for drive, goal in ask.options():
        wanted = ask.when_wanted(goal, drive)
        gate, passed = wanted.narrowest()
        if gate is Reason.SHORTAGE or (not passed and wanted.lacking() in levels):
            cause = _held_back(ask, wanted, drive, endless)
            if cause.shortage or not passed:
                return cause.after("only a plan can start it, and ")
    why = f"only a plan can start it, and no action that is chosen lacks {levels[0]}"
    return Cause("not_needed", why, (Advice("run for longer"), Advice("remove it")))


def _slower(ask: Inquiry, drive: str) -> Advice:
    declared = next((each for each in ask.run.model.drive_types if each.name == drive), None)
    own = f"{drive}.decay" if declared is None else f"{drive}.rate"
    is_still = not ask.run.may_have(own) and not (declared and declared.sync)
    if is_still and (blow := ask.event_change(drive, -1 if declared is None else 1)):
        return ask.advise("lessen", blow)
    if declared is None:
        return ask.advise("lower", own)
    if declared.equation is not None:
        return ask.advise("widen the range of", f"{drive}.equation")
    if declared.sync is not None and declared.rate is None:
        return ask.advise("slow", f"{declared.sync}.rate")
    return ask.advise("lower", own)
