"""A call that fails changes nothing, and a call on one world moves no bit of another."""

import numpy as np
import pandas as pd
import pytest
from engine.scenes import hourly

import needsim as ns

ROOT = "0.1 * sqrt(k)"


def ordered(name, **fields):
    return ns.Action(name, **{"minutes": 600, "preference": 0, **fields})


#: Much of it is NaN or infinite for an agent whose `k` is -1.
MODEL = hourly(
    ns.Need("n", start="uniform(0.4, 0.6)", decay="0.1 * n * sqrt(k)"),
    attributes=[ns.Attribute("k", min=-1, start=1), ns.Attribute("a", rate="mean(n)")],
    stocks=[ns.Stock("s", start=50_000, rate="0.1 * count(doing(rest))")],
    actions=[
        ordered("rest", rates={"n": "0.2 * (1 - n)"}, on_interrupt={"s": 1, "a": 1}),
        ordered("good", rates={"n": 0.1}, on_start={"s": -1}),
        ordered("nan_rate", rates={"n": ROOT}, on_start={"s": -1}),
        ordered("infinite_rate", rates={"n": "0.1 / (1 + k)"}, on_start={"a": 1}),
        ordered("nan_start", rates={"n": 0}, on_start={"s": -1, "a": ROOT}),
        ordered("nan_finish", rates={"n": 0}, on_finish={"a": ROOT}, minutes=1),
        ordered("nan_leave", rates={"n": 0}, on_interrupt={"a": ROOT}),
    ],
    events=[ns.Event("news", changes={"s": 1, "a": ROOT}, hours=5, mood=-0.1)],
    agent_types=[ns.AgentType("ill", overrides={"k.start": -1})],
)


def with_the_last(sim, others, last):
    orders = np.full(sim.shape, MODEL.action_names.index(others))
    orders[-1, -1] = MODEL.action_names.index(last)
    return orders


FAILING = {
    "a NaN rate": lambda sim: sim.start_action("nan_rate"),
    "an infinite rate": lambda sim: sim.start_action("infinite_rate"),
    "an effect": lambda sim: sim.start_action("nan_start"),
    "a stop": lambda sim: sim.stop_action(),
    "a removal": lambda sim: sim.remove_agent(...),
    "a trigger": lambda sim: sim.trigger("news"),
    "a newcomer": lambda sim: sim.add_agent("Ann", "ill", **home_of(sim)),
    "a step's later order": lambda sim: sim.step(with_the_last(sim, "good", "nan_rate")),
    "a step's end": lambda sim: sim.step(with_the_last(sim, "good", "nan_finish")),
}
STREET = ns.Population(pd.DataFrame({"home": np.arange(15_000) % 4001}), household="home")
SIZES = {"small": (3, 2), "many worlds": (4, 8000), "a street": (STREET, 2), "a crowd": (20_000, 1)}


def home_of(sim):
    return {} if sim.population is None else {"household": 0}


def state(sim):
    arrays = [*(sim[name] for name in MODEL.level_names), sim.mood, sim.busy, sim.alive]
    return sim.time, sim.shape, sim.action.tolist(), [array.tobytes() for array in arrays]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("call", FAILING)
def test_a_call_that_fails_for_the_last_agent_changes_nothing_for_any(call, size):
    agents, worlds = SIZES[size]
    sim = ns.Simulation(MODEL, agents, worlds=worlds, threads=3)
    sim.start_action("rest")
    if call == "a removal":
        sim.start_action("nan_leave", (-1, -1))
    sim.tick(20)
    sim["k", -1, -1] = -1
    sim.tick(10)
    untouched = sim.fork()
    with pytest.raises(ns.SimulationError, match="NaN|infinit"):
        FAILING[call](sim)
    assert state(sim) == state(untouched)

    for each in (sim, untouched):
        each["k"] = 1
    results = [each.run(hours=1.75) for each in (sim, untouched)]
    assert state(sim) == state(untouched)
    assert results[0].summary.equals(results[1].summary)
    assert results[0].episodes.equals(results[1].episodes)


@pytest.mark.parametrize("size", ["small", "many worlds", "a street"])
@pytest.mark.parametrize(
    "call",
    [
        lambda sim: sim.__setitem__(("n", 0), 0.5),
        lambda sim: sim.change("s", -1, world=0),
        lambda sim: sim.start_action("good", world=0),
        lambda sim: sim.stop_action(world=0),
        lambda sim: sim.trigger("news", world=0),
        lambda sim: sim.remove_agent((0, 1)),
    ],
    ids=["write", "change", "order", "stop", "trigger", "removal"],
)
def test_a_call_on_one_world_moves_no_bit_of_another(call, size):
    agents, worlds = SIZES[size]
    called, left = (ns.Simulation(MODEL, agents, worlds=worlds, threads=3) for _ in range(2))
    for sim in (called, left):
        sim.start_action("rest")
        sim.tick(60 / 7)
    call(called)
    for minutes in (0, 20, 100):
        for sim in (called, left):
            sim.tick(minutes)
        for name in MODEL.level_names:
            assert np.array_equal(called[name][1:], left[name][1:]), name
    assert state(called) != state(left)
