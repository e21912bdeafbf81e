"""Finds agents that move in lock step, and says how to part them."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from needsim.base.wording import listed
from needsim.diagnosis.cause import Advice, Cause
from needsim.diagnosis.evidence import Evidence, MissingEvidenceError
from needsim.diagnosis.symptoms import ROUNDING
from needsim.model import Model, questions
from needsim.simulation.run_data import FORCED

_MOST_NAMED = 3
_LOCK_STEP_SHARE = 0.6
_FEWEST_STARTS = 2
_MOST_COMPARED_HOUSEHOLDS = 1000

_Agents = NDArray[np.int64]


def in_lock_step(run: Evidence) -> Iterator[tuple[str | None, str]]:
    """Each agent type whose members in one world march together, with the evidence.

    Those who live together may well keep the same hours. So of a type that lives in several
    households, one member of each is compared.
    """
    kinds = dict.fromkeys(kind for kind, _ in run.setup.groups)
    for kind in kinds if run.model.actions else ():
        is_member = run.setup.types == kind
        members, recorded = np.flatnonzero(is_member), run.data.agents[is_member[run.data.agents]]
        if len(members) < 2:
            continue
        if is_spread := bool(np.ptp(run.setup.households[members])):
            members, recorded = _one_a_household(run, members), _one_a_household(run, recorded)
        if run.has_record and len(recorded) >= 2:
            share = _shared_starts(run, recorded)
            evidence = f"{share:.0%} of their actions start at the same moment"
        else:
            share = _shared_metrics(run, members, is_spread)
            evidence = f"{'most of ' if is_spread and share < 1 else ''}their metrics are identical"
        if share >= _LOCK_STEP_SHARE:
            who = "the agents" if kind is None else f"the agents of type {kind}"
            where = " from one household to the next" if is_spread else ""
            yield kind, f"{who} move in lock step{where}, as {evidence}"


def _one_a_household(run: Evidence, agents: _Agents) -> _Agents:
    return agents[np.unique(run.setup.households[agents], return_index=True)[1]]


def _shared_starts(run: Evidence, peers: _Agents) -> float:
    """The chance that a living peer starts the same action in the same step, of its own accord."""
    episodes = run.data.episodes
    world, agent = np.divmod(episodes.row, run.setup.agents)
    chosen = np.isin(agent, peers) & (episodes.drive >= 0) & (episodes.start >= run.start)
    chosen &= ~_after_obligation(run)
    lived = run.lived[:, np.searchsorted(run.data.agents, peers)]
    if chosen.sum() < _FEWEST_STARTS * max(int(np.count_nonzero(np.diff(lived))), 1):
        return 0.0
    step = np.rint((episodes.start[chosen] - run.start) / run.step_hours).astype(np.int64)
    events = (world[chosen], episodes.action[chosen], step)
    keys = np.ravel_multi_index(events, [int(column.max()) + 1 for column in events])
    _, together = np.unique(keys, return_counts=True)
    # The worlds' steps lie end to end, so that one search counts the living in them all.
    stride = run.data.steps + 2
    edges = np.rint((lived - run.start) / run.step_hours) + stride * run.data.worlds[:, None, None]
    begun, ended = (
        np.searchsorted(
            np.sort(edges[:, :, side], axis=None), step + stride * world[chosen], "right"
        )
        for side in (0, 1)
    )
    return float(np.sum(together * (together - 1)) / max(np.sum(begun - ended - 1), 1))


def _after_obligation(run: Evidence) -> NDArray[np.bool_]:
    """Which episodes are forced or joint, or follow those without a pause, as after work."""
    episodes = run.data.episodes
    places = np.arange(len(episodes.row))
    has_paused = np.diff(episodes.row, prepend=-1) != 0
    has_paused |= episodes.start > np.roll(episodes.end, 1) + ROUNDING
    is_bound = (episodes.drive == FORCED) | (episodes.host >= 0)
    last_bound = np.maximum.accumulate(np.where(is_bound, places, -1))
    return np.asarray(last_bound >= np.maximum.accumulate(np.where(has_paused, places, 0)))


def _shared_metrics(run: Evidence, peers: _Agents, is_spread: bool) -> float:
    """The part of the worlds, or of the households, whose peers act and have the same metrics."""
    if not run.tells_of_everyone or (days := run.days_of_everyone) is None:
        raise MissingEvidenceError
    if is_spread:
        peers = peers[:: -(-len(peers) // _MOST_COMPARED_HOUSEHOLDS)]
    stocks = {stock.name for stock in run.model.stocks}
    own = [name.partition(".")[0] not in stocks for name in run.data.metrics]
    summary = run.data.summary[:, peers][:, :, own]
    free = (
        each.name
        for each in run.model.actions
        if each.participants == 1 and not (each.travel or run.may_have(f"{each.name}.forced"))
    )
    starts = sum(run.usage(name).starts[:, peers] for name in free) * days[:, peers]
    has_lived = days[:, peers] > 0
    living = has_lived.sum(axis=1)
    # If most peers are the same, each of their metrics is the middle one. NaN sorts last.
    summary[~has_lived] = np.nan
    usual = np.take_along_axis(np.sort(summary, axis=1), living[:, None, None] // 2, axis=1)
    same = np.sum(np.all(summary == usual, axis=2) & (starts >= _FEWEST_STARTS - ROUNDING), axis=1)
    shares = (same / np.maximum(living, 1) if is_spread else same == living)[living >= 2]
    return float(shares.mean()) if shares.size else 0.0


def of_lock_step(model: Model, kind: str | None) -> Cause:
    """How to make the agents differ. Unequal rates do not part agents that one clock drives."""
    gates = [f"{name}.{field}" for name in model.action_names for field in ("when", "preference")]
    if clocked := questions.reading_the_hour(model, gates, kind):
        shift = (
            f"shift `hour` in {listed(clocked[:_MOST_NAMED])} by a parameter that differs between "
            'them, such as "uniform(-1, 1)"'
        )
        return Cause("alike", "they share one timetable", (Advice(shift, clocked[0]),))
    for need in model.needs:
        if isinstance(need.decay, int | float) and need.decay:
            path = f"{need.name}.decay"
            spread = f"uniform({need.decay * 0.8:.3g}, {need.decay * 1.2:.3g})"
            traits = f'give them traits, such as {path} = "{spread}"'
            return Cause("alike", "", (Advice(traits, path),))
    moving = [drive for drive in model.drive_types if drive.equation is None]
    paths = [f"{need.name}.decay" for need in model.needs] + [f"{d.name}.rate" for d in moving]
    path = paths[0] if paths else f"{model.drive_names[0]}.utility"
    traits = f"give them traits, such as a factor of uniform(0.8, 1.2) in {path}"
    return Cause("alike", "", (Advice(traits, path),))
