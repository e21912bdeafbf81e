"""Actions that are often refused: for a cost, a seat, an open venue, a way there, or partners."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from needsim._core import Reason
from needsim.base.wording import counted, listed, minutes_or_hours
from needsim.diagnosis import partners, supply
from needsim.diagnosis.cause import Cause, UnknownCauseError, or_unknown
from needsim.diagnosis.evidence import Evidence, Floats, MissingEvidenceError
from needsim.diagnosis.gates import Tally
from needsim.diagnosis.inquiry import Inquiry
from needsim.diagnosis.obstacles import closed, no_seat, no_way
from needsim.diagnosis.symptoms import ROUNDING
from needsim.model import Action
from needsim.population import cells
from needsim.simulation.finding import Finding, Kind

#: The hours a day that are too many. Some waiting is part of living together.
_LIMITS = {
    Reason.SHORTAGE: 0.25,
    Reason.NO_SEAT: 1.0,
    Reason.CLOSED: 1.0,
    Reason.NO_WAY: 1.0,
    Reason.NO_COMPANY: 1.0,
}
#: Nobody waits at a full venue, so there it is too much to be turned away daily, and this often.
_FEWEST_TURNED_AWAY = 3
#: For the reasons that lie in a place: the kind of finding, what is wanted, and its cause.
_OF_PLACES: dict[Reason, tuple[Kind, str, Callable[[Inquiry, str], Cause]]] = {
    Reason.NO_SEAT: ("crowded", "a seat in", no_seat),
    Reason.CLOSED: ("closed", "an open", closed),
    Reason.NO_WAY: ("stranded", "a way to", no_way),
}
_MOST_HOUSEHOLDS_ASKED = 64


class Suspect(NamedTuple):
    """An action that may be refused too often for one reason.

    Attributes
    ----------
    sample
        Where the metric does not tell the reason: for some households, the indices of the members
        in an array of agents, and those of them who are asked. Otherwise None.
    """

    action: Action
    reason: Reason
    sample: list[tuple[tuple[NDArray[np.intp], ...], Inquiry]] | None


def suspects(anyone: Inquiry) -> Iterator[Suspect]:
    """Those whose metric is high in some household. It chooses whom to ask, and asks nothing."""
    run = anyone.run
    for action in run.model.actions:
        possible = _possible(run, action)
        for reason in possible:
            metric = _metric(run, action)
            candidates = _too_often(run, metric, _limit(run, action, reason))[0]
            if not candidates.any():
                continue
            if possible == [reason]:
                anyone.of_worst(candidates & (metric > 0), metric)  # For the replay to expect.
                yield Suspect(action, reason, None)
                continue
            homes = run.homes(run.rows(np.ones_like(candidates))).reshape(candidates.shape)
            every = np.unique(homes[candidates])
            affordable = anyone.replay.affordable(anyone.of_worst(candidates, metric).rows)
            asked = every[:: -(-len(every) // min(affordable, _MOST_HOUSEHOLDS_ASKED))]
            members = (candidates & (homes == home) for home in asked)
            sample = [(np.nonzero(each), anyone.of_worst(each, metric)) for each in members]
            yield Suspect(action, reason, sample)


def findings(anyone: Inquiry, among: Iterable[Suspect], reason: Reason) -> Iterator[Finding]:
    """One for each action that some households are refused too often for that reason."""
    run = anyone.run
    for suspect in (each for each in among if each.reason is reason):
        action, hours = suspect.action, _hours(run, suspect)
        members, short = _too_often(run, hours, _limit(run, action, reason))
        if not members.any():
            continue
        affected = members & (hours > 0)
        ask = anyone.of_worst(affected, hours)
        time = minutes_or_hours(run.mean(hours, members))
        evidence = f"{action.name} is refused for {time} a day for want of"
        where = _where(ask, short, suspect.sample is not None)
        if reason is Reason.SHORTAGE:
            yield _shortage(ask, action, evidence, where)
        elif reason in _OF_PLACES:
            (kind, wanted, find), place = _OF_PLACES[reason], action.place or "home"
            cause = or_unknown(find, ask, action.name)
            yield cause.finding(kind, place, f"{evidence} {wanted} {place}{where}")
        else:
            cause = or_unknown(partners.of_missing_partners, ask, action.name)
            yield cause.finding("lonely", action.name, f"{evidence} company{where}")


def _limit(run: Evidence, action: Action, reason: Reason) -> float:
    if reason is Reason.NO_SEAT and action.place in run.world_places:
        return min(_LIMITS[reason], run.step_hours * max(1, _FEWEST_TURNED_AWAY / run.days))
    return _LIMITS[reason]


def _possible(run: Evidence, action: Action) -> list[Reason]:
    """The reasons for which the action may count as refused."""
    name, is_joint = action.name, action.participants > 1
    may_lack_a_way = bool(run.modes) and all(map(run.bars, run.modes))
    needs = {
        Reason.SHORTAGE: bool(run.costs(name)),
        Reason.NO_SEAT: run.has_seats(name),
        Reason.CLOSED: run.may_close(name),
        Reason.NO_WAY: may_lack_a_way and (is_joint or action.place is not None),
        Reason.NO_COMPANY: is_joint,
    }
    return [reason for reason, need in needs.items() if need and not action.travel]


def _metric(run: Evidence, action: Action) -> Floats:
    metric = run.data.metric(f"{action.name}.refused_hours_per_day")
    if metric is None:
        raise MissingEvidenceError
    return metric


def _hours(run: Evidence, suspect: Suspect) -> Floats:
    """Each agent's hours a day of refusals for that reason. NaN is not known."""
    action, reason, sample = suspect
    metric, possible = _metric(run, action), _possible(run, action)
    if sample is None:
        return metric
    hours = np.full(metric.shape, np.nan)
    for members, ask in sample:
        try:
            steps = {each: _tally(ask, action, each).steps(each) for each in possible}
        except UnknownCauseError:
            raise MissingEvidenceError from None
        if total := sum(steps.values()):
            hours[members] = metric[members] * steps[reason] / total
        else:  # The reasons do not tell of the partners that a forced action lacks.
            hours[members] = metric[members] * (reason is Reason.NO_COMPANY)
    return hours


def _tally(ask: Inquiry, action: Action, reason: Reason) -> Tally:
    """The counts of that reason, for the action's option that has it most."""
    name = action.name
    if reason is Reason.NO_SEAT and action.place in ask.run.world_places:
        return ask.by_itself(name, None).only(reason)  # A supplier comes to a door too.
    options = [ask.tally(name, drive, 0) for drive, each in ask.options() if each == name]
    # While all venues are closed, the action is not even tried.
    refusals = (each.only(reason, if_decisive=reason is Reason.CLOSED) for each in options)
    tally = max(refusals, key=Tally.steps, default=Tally(name, None, ()))
    if ask.run.may_have(f"{name}.forced") and not tally.steps():
        return ask.by_itself(name, None).only(reason, if_decisive=True)
    return tally


def _too_often(
    run: Evidence, hours_a_day: Floats, limit: float
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Whether a household's mean reaches the limit: for each agent, and for each that is known."""
    days = run.days_like(hours_a_day)
    known = ~np.isnan(hours_a_day) & (days > 0)
    _, home = np.unique(run.homes(run.rows(known)), return_inverse=True)
    hours = np.bincount(home, (hours_a_day * days)[known])
    short = hours >= limit * np.bincount(home, days[known]) - ROUNDING
    members = np.zeros_like(known)
    members[known] = short[home]
    return members, short


def _where(ask: Inquiry, short: NDArray[np.bool_], is_sample: bool) -> str:
    setup, ids = ask.run.setup, ask.run.setup.household_ids
    is_everywhere = short.size == (1 if ids is None else len(ids)) * (setup.worlds or 1)
    if is_everywhere and short.all():
        return ""
    world, agent = divmod(ask.rows[0], setup.agents)
    home = "world" if ids is None else "household"
    example = world if ids is None else cells.id_at(ids, int(setup.households[agent]))
    if short.size == 1:
        return f", in {home} {example}"
    asked = " that were asked" if is_sample and not is_everywhere else ""
    instance = "" if ids is None else f", such as {example}"
    return f", in {short.sum():,} of {counted(short.size, home)}{asked}{instance}"


def _shortage(ask: Inquiry, action: Action, evidence: str, where: str) -> Finding:
    levels = ask.run.costs(action.name)
    try:
        tally = _tally(ask, action, Reason.SHORTAGE)
        if (level := tally.lacking()) is None:
            raise ask.replay.missed(ask.rows)
        levels = [level]
        cause = supply.of_shortage(ask, action.name, level, tally.drive, is_refused=True)
    except UnknownCauseError as error:
        cause = error.as_cause()
    return cause.finding("shortage", levels[0], f"{evidence} {listed(levels, 'or')}{where}")
