"""needsim on the house and the contagion, with the arguments and results of numba_social_peer."""

from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from workloads import live

import needsim as ns

HOUSE = ns.example("house")
CONTAGION = ns.Model.load(Path(__file__).with_name("contagion.toml"))
HOUSE_METRICS = ["mood.mean", "chat.hours_per_day", "shower.refused_hours_per_day", "money.last"]


def friends(agents, each=8):
    """Directed links between random agents, with random weights: `each` an agent on average."""
    draw, links = np.random.default_rng(0), agents * each
    ends = draw.integers(agents, size=(2, links), dtype=np.int32)
    return csr_array((draw.uniform(0.5, 2, links), tuple(ends)), (agents, agents))


def house_people(worlds):
    """The peer's arguments for the worlds of four of seed 0: their starts and chronotypes."""
    sim = ns.Simulation(HOUSE, 4, worlds=worlds)
    return np.array(sim.satisfaction), np.array(sim["chronotype"])


def contagion_people(network):
    """The same for a network: its agents' traits, and then its arrays."""
    sim = ns.Simulation(CONTAGION, network.shape[0], network=network)
    traits = (np.array(sim[name]) for name in ("baseline", "openness"))
    return *traits, network.indptr, network.indices, network.data


def house(worlds, days):
    summary = live(HOUSE, 4, days, worlds=worlds, metrics=HOUSE_METRICS, record=0)
    return summary[HOUSE_METRICS].to_numpy().T.reshape(4, worlds, 4)


def contagion(network, days, threads=1):
    sim = ns.Simulation(CONTAGION, network.shape[0], network=network, threads=threads)
    metrics = ["mood.mean", "mood.last"]
    return sim.run(days=days, metrics=metrics, record=0, progress=False).summary.to_numpy().T
