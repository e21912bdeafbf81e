"""Lives that begin and end: known answers, and the same bits however a colony is run."""

import functools
import math

import numpy as np
import pandas as pd
import pytest
from comparing import FAMILY, assert_same_results, farm, readings

import needsim as ns


def starving(step):
    return ns.Model(
        needs=[ns.Need("hunger", decay=0.005)],
        attributes=[ns.Attribute("malnutrition", max=1, rate=0.2 / 24)],
        life=ns.Life(ends="malnutrition >= 1"),
        step_minutes=step,
    )


@pytest.mark.parametrize("step", [1, 3.6, 5, 10])
def test_rounding_never_makes_a_death_a_step_late(step):
    history = ns.Simulation(starving(step)).run(days=6).history.sel(agent=0)
    assert history.time[history["alive"] == 0][0] == pytest.approx(120, abs=1e-9)
    assert np.array_equal(history["mood"].isnull(), history["alive"] == 0)
    assert np.array_equal(history["action"] == "", history["alive"] == 0)


def test_a_hazard_gives_the_survival_of_makehams_law():
    life = ns.Life(ends="chance(0.00022 + 2.7e-6 * 1.124**(20 + time))")
    # The hazard is read at a step's end, which at 1 minute loses 0.0004 of those alive at 70.
    model, agents = ns.Model(needs=[ns.Need("unused")], life=life, step_minutes=1), 20_000
    sim = ns.Simulation(model, agents)
    for hours, share in [(45, 0.945797), (70, 0.418411)]:
        sim.run(hours=hours - sim.time, metrics=[], record=0)
        error = math.sqrt(share * (1 - share) / agents)
        assert sim.alive.mean() == pytest.approx(share, abs=4 * error)


def test_a_colony_that_starves_sooner_has_no_higher_mood_for_it():
    """Hunger falls from 1 to 0 and life ends, so each life's mean is that of its own steps."""
    hours = np.array([[200], [100], [50], [10]])
    model = starving(60).replace({"life.ends": "hunger <= 0"})
    sim = ns.Simulation(model, 3, worlds=4, overrides={"hunger.decay": 1 / hours})
    summary = sim.run(hours=240).summary.groupby("world").mean()
    lived = hours.ravel()
    assert summary["mood.mean"].tolist() == pytest.approx((lived - 1) / (2 * lived))
    assert summary["alive.mean"].tolist() == pytest.approx((lived - 1) / 240)
    assert summary["idle.hours_per_day"].tolist() == pytest.approx([24] * 4)


def test_the_waiting_stand_still_and_are_in_no_metric():
    overrides = {"life.begins": "time >= 24 * day_of_arrival", "day_of_arrival": [0, 1, 9]}
    model = ns.Model(needs=[ns.Need("fun", decay=0.01)], parameters={"day_of_arrival": 0})
    sim = ns.Simulation(model, 3, overrides=overrides)
    summary = sim.run(days=2).summary
    assert sim.alive.tolist() == [True, True, False]
    assert sim["fun"].tolist() == pytest.approx([0.52, 0.76, 1])
    assert summary["fun.last"].tolist() == pytest.approx([0.52, 0.76, math.nan], nan_ok=True)


def _eventful():
    """The farm, with events, late beginnings, deaths, company and the other ways to choose."""
    model = farm().to_dict()
    model["events"] = {
        "insulted": {"per_hour": 0.4, "mood": -0.05, "hours": 5.1, "stacks": 3},
        "starved": {"when": "hunger <= 0.3", "changes": {"health": -20}, "hours": 2},
        "blight": {
            "scope": "household",
            "per_hour": 0.2,
            "changes": {"food": "-0.5 * food", "fun": "-0.1 * random()"},
            "mood": -0.1,
            "hours": 3.3,
        },
    }
    model["life"] = {
        "begins": "appetite < 1.35 or chance(0.1)",
        "ends": "chance(0.01 + 0.01 * active(insulted))",
    }
    model["decider"] = {"scoring": "mood", "temperature": 0.02, "threshold": 0.01}
    model["places"] = {"porch": {"seats": 3}}
    model["actions"]["chat"] = {
        "participants": 2,
        "place": "porch",
        "rates": {"fun": "0.2 + 0.3 * network_mean(mood)"},
        "minutes": 100,
        "preference": 2,
    }
    changes = {
        "food.rate": "0.3 - 0.2 * active(blight) + 0.1 * count(doing(work))",
        "play.place": "porch",
        "play.preference": "0.5 + mean(mood)",
        "work.forced": "weekday < 5 and between(hour, 9, 10)",
        "play.minutes": "60 * exp(0.3 * random_normal())",
    }
    return ns.Model.from_dict(model).replace(changes)


def _villagers(count):
    random = np.random.default_rng(1)
    homes, kinds = random.integers(count // 3, size=count), random.choice(list(FAMILY), count)
    frame = pd.DataFrame({"home": homes, "kind": kinds, "weight": random.uniform(1, 3, count)})
    return ns.Population(frame, household="home", type="kind", weight="weight")


@pytest.fixture(scope="module", params=["family", "population"])
def colony(request):
    model, agents = _eventful(), FAMILY if request.param == "family" else _villagers(40)
    size, random = ns.Simulation(farm(), agents).shape[0], np.random.default_rng(2)
    network = random.random((size, size)) * (random.random((size, size)) < 3 / size)
    return functools.partial(ns.Simulation, model, agents, worlds=8, network=network)


def run(sim, hours=24):
    return sim.run(hours=hours, record="all", bin_minutes=60, by="type")


def assert_same_lives(one, other):
    """Runs both on, from a moment with active events, chats, and some gone or waiting."""
    assert one.evaluate("alive and active(insulted) > 1").any()
    assert not one.alive.all()
    assert (one.action == "chat").any()
    assert readings(one) == readings(other)
    was_alive, first, second = one.alive, run(one), run(other)
    assert (was_alive & ~one.alive).any()
    assert (~was_alive & one.alive).any()
    assert_same_results(first, second)
    pd.testing.assert_frame_equal(first.events, second.events, check_exact=True)
    assert first.series.equals(second.series)


@pytest.mark.parametrize("frames", [7, 450, 1999])
def test_lives_are_the_same_at_any_frame_rate(colony, frames):
    framed, direct = colony(), colony()
    for _ in range(frames):
        framed.tick(6 * 60 / frames)
        if frames < 500:
            framed.evaluate("mood + active(blight)")
    direct.run(hours=6)
    assert_same_lives(framed, direct)


def test_lives_are_the_same_on_any_number_of_threads(colony):
    one, many = (colony(worlds=150, threads=threads) for threads in (1, 3))
    for sim in (one, many):
        sim.run(hours=6)
    assert_same_lives(one, many)


@pytest.mark.parametrize("worlds", [1, 3])
def test_a_world_lives_the_same_whatever_runs_beside_it(colony, worlds):
    few, many = run(colony(worlds=worlds), hours=48), run(colony(worlds=70), hours=48)
    assert few.summary["alive.last"].min() == 0
    pd.testing.assert_frame_equal(few.summary, many.summary.loc[: worlds - 1], check_exact=True)
    assert few.history.equals(many.history.isel(world=slice(worlds)))
    assert few.series.equals(many.series.isel(world=slice(worlds)))
    assert (
        few.events.to_numpy().tolist() == many.events.query("world < @worlds").to_numpy().tolist()
    )


WRITES = {
    "nothing": lambda sim: None,
    "trigger": lambda sim: [sim.trigger("insulted"), sim.trigger("blight", index=(0, 1))],
    "removal": lambda sim: sim.remove_agent((slice(None), 2)),
    "stop": lambda sim: sim.stop_action(index=(slice(None), 1)),
    "order": lambda sim: sim.start_action("chat"),
}


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("hours", [6, 6.1])
def test_a_save_at_any_moment_has_the_same_future(colony, hours, write, tmp_path):
    sim = colony()
    sim.run(hours=hours)
    WRITES[write](sim)
    sim.save(tmp_path / "colony.needsim")
    assert_same_lives(sim, ns.Simulation.load(tmp_path / "colony.needsim"))


def test_a_condition_that_is_nan_for_the_gone_does_not_pick_them():
    sim = ns.Simulation(ns.Model(needs=[ns.Need("hunger")]), 2)
    sim.remove_agent(...)
    assert np.isnan(sim.evaluate("total(hunger) / count(true)")).all()
    assert sim.evaluate("total(hunger) / count(true) > 5").tolist() == [False, False]
