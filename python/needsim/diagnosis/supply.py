"""Why an action cannot pay: follows its suppliers back to the link that fails."""

from dataclasses import replace

from needsim._core import Reason
from needsim.diagnosis import trips
from needsim.diagnosis.cause import Advice, Cause
from needsim.diagnosis.endings import interruption
from needsim.diagnosis.gates import GATES, Tally
from needsim.diagnosis.inquiry import Inquiry
from needsim.diagnosis.obstacles import obstacle

#: A supplier that is free to start for less than this part of the time is held back.
_HELD_BACK = 0.25
_FAR_LONGER = 5


def of_shortage(
    ask: Inquiry, action: str, level: str, drive: str | None, is_refused: bool = False
) -> Cause:
    """Why there is too little of `level` for the action, when `drive` calls for it.

    With `is_refused`, it is about just the times at which there was no plan either.
    """
    cause = _trace(ask, (action,), level, drive, is_refused)
    return replace(cause.otherwise(_cheaper(ask, action, level)), shortage=(action, level))


def too_deep(ask: Inquiry, supplier: str) -> Cause:
    """The cause where a supplier is free to start, but lies beyond the longest plan."""
    deeper = ask.advise(f"get {supplier} to run, perhaps by a higher", "decider.plan_depth")
    why = f"no plan within {ask.quoted('decider.plan_depth')} reaches {supplier}"
    return Cause("plan_depth", why, (deeper,))


def _trace(
    ask: Inquiry, chain: tuple[str, ...], level: str, drive: str | None, is_refused: bool
) -> Cause:
    """`chain` leads from the goal to the action that lacks `level`."""
    if cause := _beyond_capacity(ask, chain[-1], level):
        return cause
    inflow = ask.advise("raise", f"{level}.rate")
    every = ask.replay.suppliers(level)
    suppliers = [each for each in every if each not in chain]
    if not every and (gift := ask.event_change(level, 1)):
        why = f"the event {gift.partition('.')[0]} supplies too little {level}"
        return Cause("supply", why, (ask.advise("raise", gift), inflow))
    if not suppliers:
        why = f"{every[0]} supplies {level}, but waits for it too" if every else ""
        return Cause("supply", why or f"no action supplies {level}", (inflow,))

    is_shared = any(stock.name == level for stock in ask.run.model.stocks)
    asks = [ask.of_those_who_do(each) if is_shared else ask for each in suppliers]
    tallies = [(who, who.by_itself(each, drive)) for who, each in zip(asks, suppliers, strict=True)]
    ask, tally = max(tallies, key=lambda pair: _promise(*pair))
    supplier = tally.action
    gate, passed = _without_plans(ask, tally).narrowest()
    is_shut_out = is_refused and passed < 1 and gate in (Reason.CLOSED, Reason.NO_WAY)
    if cause := trips.in_vain(ask, supplier):
        return cause.after(f"{supplier} supplies {level}, but ")
    if passed < _HELD_BACK or is_shut_out:
        if cause := obstacle(ask, supplier, gate, f"to get {supplier} to run"):
            return cause.after(f"{supplier} supplies {level}, but ")
        if lacking := tally.lacking():
            deeper = _trace(ask, (*chain, supplier), lacking, drive, is_refused)
            return deeper.after(f"{supplier} lacks {lacking}, and ")
    if len(chain) >= ask.run.model.decider.plan_depth:
        return too_deep(ask, supplier)
    more = ask.strengthen(supplier, level)
    if ".on_finish." in more.path and (cause := interruption(ask, supplier)):
        return cause
    if cause := trips.too_far(ask):
        return cause.after(f"{supplier} supplies {level}, but ")
    return Cause("supply", f"{supplier} supplies too little {level}", (more, inflow))


def _promise(ask: Inquiry, tally: Tally) -> tuple[float, int]:
    """Higher for the supplier that is nearer to running."""
    gate, passed = _without_plans(ask, tally).narrowest()
    return passed, GATES.index(gate)


def _without_plans(ask: Inquiry, tally: Tally) -> Tally:
    """A cost that a plan leads round is no hindrance, unless the plan takes far longer."""
    own = tally.steps(Reason.ALREADY_DOING)
    plans = (ask.by_itself(each, None) for each in tally.others(Reason.SHORTAGE))
    longest = max((each.steps(Reason.ALREADY_DOING) for each in plans), default=0)
    in_all = ask.by_itself(tally.action, None).steps(Reason.ALREADY_DOING)
    if not own or longest > _FAR_LONGER * in_all:
        return tally
    counts = (
        each._replace(reason=Reason.CHOSEN, lacking=None) if each.other else each
        for each in tally.counts
    )
    return replace(tally, counts=tuple(counts))


def _beyond_capacity(ask: Inquiry, action: str, level: str) -> Cause | None:
    attribute = next((each for each in ask.run.model.attributes if each.name == level), None)
    is_stock = any(stock.name == level for stock in ask.run.model.stocks)
    if not (attribute or is_stock) or ask.by_itself(action, None).steps(Reason.CHOSEN):
        return None
    if level not in ask.run.action(action).on_start:
        return None  # Only an override gives it that cost, and no expression can read such a one.
    row = ask.rows[0]
    limit = f"{level}.max" if attribute else f"{level}.capacity"
    room = attribute.max - attribute.min if attribute else ask.replay.first_value(limit, row)
    if -ask.replay.first_value(f"{action}.on_start.{level}", row) <= room:
        return None
    advice = (_cheaper(ask, action, level), ask.advise("raise", limit))
    return Cause("capacity", f"{action} costs more than {level} can hold", advice)


def _cheaper(ask: Inquiry, action: str, level: str) -> Advice:
    return ask.advise("lower the cost in", f"{action}.on_start.{level}")
