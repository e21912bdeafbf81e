"""A call does the same whatever the size of the simulation, and whatever calls came before."""

import pickle

import numpy as np
import pandas as pd
import pytest
from comparing import FAMILY, assert_same_future, farm, readings
from engine.test_stepping import MARKET, SCENARIOS, order_in_turn, tick_steps, without_contests

import needsim as ns

STREET = ns.Population(pd.DataFrame({"home": np.arange(400) % 130}), household="home")
ALONE = ns.Model(
    needs=[ns.Need("fun", decay="0.3 * fun * mood + 0.01 * hour", start="uniform(0, 1)")],
    actions=[ns.Action("play", rates={"fun": "1 - fun"}, minutes="10 + 30 * random()")],
    events=[ns.Event("joke", per_hour=0.5, mood=0.1, hours=1)],
    step_minutes=10,
)
LARGE = {
    "household": lambda: ns.Simulation(ns.example("household"), 4, worlds=150),
    "house": lambda: ns.Simulation(ns.example("house"), STREET, worlds=2),
    "market": lambda: ns.Simulation(MARKET, STREET, worlds=1),
    "farm": lambda: ns.Simulation(farm(), FAMILY, worlds=90),
    "alone": lambda: ns.Simulation(ALONE, 300, worlds=2),
}


def intervene(sim, draw, times):
    """One random call on a few agents, each of whom it names that many times."""
    rng, model = np.random.default_rng(draw), sim.model
    index = tuple(np.tile(axis, times) for axis in rng.integers(sim.shape, size=(3, 2)).T)
    need, kind = model.needs[0].name, rng.integers(8)
    if kind == 0:
        sim[need, *index] = rng.random()
    elif kind == 1:
        amounts = np.pad(rng.normal(size=3) / 4, (0, 3 * times - 3))
        return sim.change(need, amounts, index)[:3].tolist()
    elif kind == 2 and model.stocks:
        sim[model.stocks[0].name, *index[:1], *[index[1] % 9][: sim.population is not None]] = 1.5
    elif kind == 3:
        sim.stop_action(index)
    elif kind == 4 and model.events:
        sim.trigger(model.events[rng.integers(len(model.events))].name, index)
    elif kind == 5 and rng.random() < 0.2:
        sim.remove_agent(index)
    elif kind == 6:
        agent = sim.agent(int(index[1][0]), int(index[0][0]))
        return agent.mood, agent.action
    else:
        return sim.start_action(str(rng.choice(model.action_names)), index).tolist()
    return None


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("scenario", LARGE)
def test_a_call_on_a_few_agents_does_what_one_as_long_as_the_population_does(scenario, seed):
    few, long = LARGE[scenario](), LARGE[scenario]()
    rng = np.random.default_rng(seed)
    for _ in range(250):
        passed, draw, then = rng.choice([0, 0.02, 0.07]), rng.integers(2**32), rng.integers(60)
        for sim in (few, long):
            tick_steps(sim, passed)
        assert intervene(few, draw, 1) == intervene(long, draw, 300)
        if then == 0:
            assert readings(few) == readings(long)
        elif then == 1:
            few = few.fork() if seed else pickle.loads(pickle.dumps(few))
        elif then == 2:
            home = {} if few.population is None else {"household": 3}
            assert few.add_agent(**home) == long.add_agent(**home)
        elif then == 3:
            assert few.busy.tolist() == long.fork().busy.tolist()
    assert_same_future(few, long, hours=2)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_steps_with_reads_and_writes_between_them_do_what_fresh_copies_do(scenario):
    kept, fresh = SCENARIOS[scenario](), SCENARIOS[scenario]()
    rng, need = np.random.default_rng(2), kept.model.needs[0].name
    for number in range(120):
        orders = without_contests(rng.integers(len(kept.model.actions), size=kept.shape), scenario)
        orders[rng.random(kept.shape) < 0.7] = -1
        kept.step(orders)
        fresh = fresh.fork()
        order_in_turn(fresh, orders)
        fresh.run(hours=fresh.model.step_minutes / 60, record=0, metrics=[])
        for name in ("mood", "satisfaction", "utilities", "can_start", "busy", "action"):
            assert np.array_equal(getattr(kept, name), getattr(fresh, name), name != "action")
        assert kept.agent(2)[need] == fresh.agent(2)[need]
        if number > 70 and number % 7 == 0:
            for sim in (kept, fresh):
                sim[need, ..., 1] = 0.125
    assert_same_future(kept, fresh, hours=2)


@pytest.mark.parametrize("sound_steps", [1, 40])
def test_a_fault_takes_back_only_its_own_step_however_many_came_before(sound_steps):
    def build():
        bad = ns.Action("bad", on_finish={"fun": "sqrt(fun - 2)"}, minutes=1, preference=0)
        model = ns.Model(needs=ALONE.needs, actions=[*ALONE.actions, bad], step_minutes=10)
        sim, rng = ns.Simulation(model, 200), np.random.default_rng(3)
        sim.tick(4)
        sim["fun"] = 0.5
        for number in range(sound_steps):
            sim.step(rng.integers(-1, 1, size=200), decide=number % 3 == 0)
        return sim

    sim = build()
    with pytest.raises(ns.SimulationError, match="NaN for agent 150"):
        sim.step({0: "play", 150: "bad"})
    assert_same_future(sim, build(), hours=1)


def test_a_large_simulation_takes_its_orders_as_its_worlds_would_in_a_small_one():
    model = ns.example("household")
    large, small = (ns.Simulation(model, 4, worlds=count, threads=2) for count in (12_000, 50))
    rng = np.random.default_rng(4)
    for steps in (1, 1, 30, 1):
        orders = rng.integers(-1, 4, size=large.shape)
        large.step(orders, steps=steps, decide=False)
        small.step(orders[:50], steps=steps, decide=False)
    assert np.array_equal(large.satisfaction[:50], small.satisfaction)
    assert np.array_equal(large.busy[:50], small.busy)


@pytest.mark.parametrize("grown", [False, True])
@pytest.mark.parametrize("model", [farm(), ns.example("house"), MARKET])
def test_a_large_simulation_reads_as_its_first_worlds_do_in_a_small_one(model, grown):
    agents = FAMILY if "worry" in model.drive_names else STREET
    worlds = 3000 if agents is FAMILY else 40
    large, small = (ns.Simulation(model, agents, worlds=count) for count in (worlds, 2))
    need = model.needs[0].name
    expressions = ["random() + hour", "household_size", "alive", f"mean({need})", f"{need}.decay"]
    expressions += [f"doing({model.action_names[0]})", *model.level_names]
    for passed in (20, 0.5):
        for sim in (large, small):
            tick_steps(sim, passed)
            sim.remove_agent((1, 1))
            sim.change(need, -0.125, (0, 0))
            if grown:
                sim.add_agent(**({} if agents is FAMILY else {"household": 3}))
        for name in ("mood", "satisfaction", "utilities"):
            assert np.array_equal(getattr(large, name)[:2], getattr(small, name))
        for text in expressions:
            assert np.array_equal(large.evaluate(text)[:2], small.evaluate(text)), text
        assert np.array_equal(large[model.stocks[0].name][:2], small[model.stocks[0].name])


def test_a_nan_in_a_large_simulations_reading_is_a_fault_only_for_the_living():
    model = ns.Model(parameters={"ease": "sqrt(fun - 0.5)"}, needs=[ns.Need("fun")])
    sim = ns.Simulation(model, 5000)
    sim["fun", 4500] = 0
    with pytest.raises(ns.SimulationError, match="NaN for agent 4500"):
        sim["ease"]
    sim.remove_agent(4500)
    assert np.flatnonzero(np.isnan(sim["ease"])).tolist() == [4500]
