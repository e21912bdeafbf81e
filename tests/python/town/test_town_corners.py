"""Corners of a town that small generated ones do not reach: faults, crowds and many worlds."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from comparing import readings

import needsim as ns

#: Each is NaN from 2.6 hours on.
FAULTS = {
    "shop.keep": "0.3 * sqrt(2.6 - time)",
    "pub.open": "sqrt(2.6 - time) > 0.7",
    "walk.preference": "0.1 * sqrt(2.6 - time) * trip.km",
}


def town(size, **arguments):
    """The example in the afternoon."""
    given = ns.examples.made_up_town(size, zones=6) | {"threads": 1} | arguments
    return ns.Simulation(ns.example("town").replace({"start_hour": 16}), **given)


def town_readings(sim):
    own = {text: sim.evaluate(text).tolist() for text in ("pub.km", "shop.km", "trip.km")}
    return readings(sim) | own | {"venue": sim.venue.tolist(), "goal": sim.goal.tolist()}


@pytest.mark.parametrize("path", FAULTS)
@pytest.mark.parametrize(("size", "worlds"), [(60, 5), (8300, 1)])
def test_a_fault_leaves_the_state_trips_and_visits_of_the_steps_before_it(path, size, worlds):
    stopped, whole = (
        town(size, worlds=worlds, threads=threads, overrides={path: FAULTS[path]})
        for threads in (2, 1)
    )
    for sim in (stopped, whole):
        sim.run(hours=0.6)
        sim.start_action("drink", agent=3)
    with pytest.raises(ns.SimulationError, match=f"{path}: is NaN"):
        stopped.run(hours=9, bin_minutes=120)
    assert stopped.time >= 2.5
    expected = whole.run(hours=stopped.time - whole.time, bin_minutes=120)
    pd.testing.assert_frame_equal(stopped.partial_result.trips, expected.trips, check_exact=True)
    xr.testing.assert_equal(stopped.partial_result.visits, expected.visits)
    assert len(expected.trips) > 5
    assert town_readings(stopped) == town_readings(whole)


@pytest.mark.parametrize("size", [12, 45])
def test_worlds_that_share_a_tile_are_steered_as_if_alone(size):
    few, many = town(size, worlds=2), town(size, worlds=41)
    for sim in (few, many):
        for turn in range(5):
            sim.add_agent(household=100 + turn, home=turn)
            sim.run(hours=0.6)
            sim.move_agent(100 + turn, agent=[turn])
            sim.start_action("drink", agent=turn + 1)
            sim.run(hours=0.3)
            sim.remove_agent(agent=turn + 2)
            sim.add_agent(household=100, replace=turn + 2)
            sim.override({"pub.seats": 1 + turn % 3})
            sim.run(hours=0.5, measures={"far": "here_total(pub.km + shop.km)"}, bin_minutes=60)
    among_many = town_readings(many)
    for name, own in town_readings(few).items():
        assert own == (among_many[name] if name == "time" else among_many[name][:2]), name


def test_explain_foresees_the_turns_of_a_large_town():
    sim, foreseen = town(1500), []
    for first in range(6):
        sim.run(hours=1)
        later = sim.fork()
        later.tick(1e-3)
        for agent in range(first, 1500, 97):
            table = sim.explain(agent=agent)
            foreseen += [(plan[0], later.action[agent]) for plan in table.plan[table.chosen]]
    assert len(foreseen) > 10
    assert all(told == started for told, started in foreseen)


def outing(*actions, **arguments):
    """One who sets out for the pub at once, on foot unless `actions` have a better way."""
    model = ns.Model(
        step_minutes=60,
        needs=[ns.Need("fun", start=0.2)],
        stocks=[ns.Stock("money", start=100)],
        places=[ns.Place("pub", scope="world")],
        actions=[
            ns.Action("walk", travel=True, minutes=60),
            ns.Action("drink", place="pub", minutes=60, on_start={"fun": 0.5}),
            *actions,
        ],
        **arguments,
    )
    return ns.Simulation(model, 1)


@pytest.mark.parametrize("when", ["at(home)", "at(home) and trip.km > 0"])
def test_a_travel_action_sees_that_the_trip_would_be_from_home(when):
    drive = ns.Action(
        "drive",
        travel=True,
        when=when,
        preference=5,
        minutes="60 + 120 * at(home)",
        on_start={"money": "-5 * at(home)"},
    )
    sim = outing(drive, map={"km": 1})
    first = sim.run(hours=4, record="all").episodes.iloc[0]
    assert (first.action, first.start, first.end) == ("drive", 0, 3)
    assert sim["money"] == 95


@pytest.mark.parametrize("name", ["pub", "home"])
def test_a_distance_whose_name_is_also_a_field_is_refused(name):
    namesake = ns.Action(name, place=name, minutes=90, on_start={"fun": 0.1})
    with pytest.raises(ns.ModelError, match=f"{name}.minutes.*rename"):
        outing(namesake, map={"minutes": 7})


def test_an_agents_view_sums_over_those_who_are_here():
    """A model that reads the network has the whole world at hand, for any sum."""
    model = ns.example("town").replace({"hunger.decay": "0.05 + 0.01 * network_mean(hunger)"})
    sim = ns.Simulation(model, **ns.examples.made_up_town(60), network=np.ones((60, 60)))
    sim.run(hours=8)
    assert sim.evaluate("at(office)").any()
    for text in ("here_total(hunger)", "here_mean(hunger)"):
        assert [sim.agent(row).evaluate(text) for row in range(60)] == sim.evaluate(text).tolist()
    assert sim.agent(0).evaluate("world_mean(hunger)") == pytest.approx(sim["hunger"].mean())
