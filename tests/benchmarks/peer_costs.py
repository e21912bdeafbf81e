"""needsim beside Numba, NumPy, Mesa and JAX, once they are seen to give the same answers."""

from functools import partial

import frame_peer
import jax_peer
import mesa_peer
import numba_peer
import numpy as np
import numpy_peer
import workloads
from workloads import best_seconds

import needsim as ns

PEERS = {"Numba": numba_peer, "NumPy": numpy_peer, "JAX": jax_peer, "Mesa": mesa_peer}
#: The part of the work that a slow peer is given. Its cost for an agent-step does not depend on it.
SHARE = {"Mesa": 0.002, "NumPy": 0.1}


def check_answers():
    """Raises AssertionError unless every peer computes what needsim does."""
    decayed, lived = workloads.decay(20, 1), workloads.household(50, 3)
    for name, peer in PEERS.items():
        theirs = peer.decay(*workloads.decay_people(20), 1440)
        np.testing.assert_allclose(theirs, decayed, atol=1e-9, rtol=0, err_msg=name)
        if hasattr(peer, "household"):
            theirs = peer.household(*workloads.household_people(50), 3 * 288)
            # A few agents meet a tie within rounding, and go their own way from there.
            assert (abs(theirs - lived) < 1e-9).all(axis=0).mean() >= 0.97, name
    ours, theirs = _households()
    np.testing.assert_allclose(_frames(theirs, 36_000), _frames(ours, 36_000), atol=1e-9, rtol=0)


def _households():
    start, chronotype = workloads.household_people(1)
    return ns.Simulation(workloads.HOUSEHOLD, 4), frame_peer.Household(start[0], chronotype[0])


def _frames(household, count):
    for _ in range(count):
        household.tick(1 / 60)
        mood = household.mood
    return mood


def _race(label, size, days, steps, agents, people, target, rounds):
    jobs = {"needsim": partial(getattr(workloads, label), size, days)}
    sizes = {"needsim": size}
    for name, peer in PEERS.items():
        if hasattr(peer, label):
            sizes[name] = max(round(size * SHARE.get(name, 1)), 1)
            jobs[name] = partial(getattr(peer, label), *people(sizes[name]), steps)
    cost = {
        name: seconds / (sizes[name] * agents * steps) * 1e9
        for name, seconds in best_seconds(jobs, rounds).items()
    }
    yield f"{label}: needsim, ns an agent-step", cost["needsim"], ""
    for name in list(cost)[1:]:
        wanted = target if name == "Numba" else ""
        yield (
            f"{label}: times as fast as {name} ({cost[name]:.3g} ns)",
            cost[name] / cost["needsim"],
            wanted,
        )


def measure(scale=1.0):
    check_answers()
    # The best of several rounds leaves out the first, in which Numba and JAX may compile.
    rounds = 5 if scale >= 1 else 2
    agents, worlds, days = (max(round(full * scale), 1) for full in (100_000, 2500, 30))
    rows = [
        *_race("decay", agents, 1, 1440, 1, workloads.decay_people, ">= 1.8", rounds),
        *_race(
            "household", worlds, days, 288 * days, 4, workloads.household_people, ">= 1.25", rounds
        ),
    ]
    count = max(round(86_400 * scale), 1)
    ours, theirs = (partial(_frames, household, count) for household in _households())
    frame = best_seconds({"needsim": ours, "Python": theirs}, rounds)
    return [
        *rows,
        ("a tick and a read of mood: needsim, microseconds", frame["needsim"] / count * 1e6, ""),
        (
            "a tick and a read of mood: against plain Python",
            frame["needsim"] / frame["Python"],
            "<= 2",
        ),
    ]
