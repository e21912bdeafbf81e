"""What is held within a step, and those who are not alive, through forks, saves and `explain`.

At the clock's default speed a real second is a game minute, so a tick of 30 is half of a step.
"""

import pickle

import numpy as np
import pytest
from isolation import capped

import needsim as ns


def hourly(*needs, **sections):
    return ns.Model(needs=needs or [ns.Need("n")], step_minutes=60, **sections)


def copied(sim):
    return pickle.loads(pickle.dumps(sim))


@pytest.mark.parametrize("written", [False, True])
def test_the_first_removal_in_mid_step_leaves_every_aggregate_as_it_was_held(written):
    stocks = [ns.Stock("a", rate="count(true)"), ns.Stock("b", rate="count(alive)")]
    sim = ns.Simulation(hourly(stocks=stocks), 3)
    sim.tick(30)
    if written:
        sim["n"] = 0.5
    sim.remove_agent(0)
    for each in (copied(sim), sim):
        each.tick(30)
        assert (each["a"], each["b"]) == (3, 3)


@pytest.mark.parametrize(
    ("decay", "what_if"),
    [("mean(k)", {"k": 1}), ("0.5 - mood", {"n.mood_curve": "0.1 * x"})],
)
def test_a_level_stays_in_range_under_what_was_held_before_a_fork(decay, what_if):
    need = ns.Need("n", start=0.9, decay=decay, mood_curve="1")
    sim = ns.Simulation(hourly(need, parameters={"k": -1}), 2)
    sim.tick(1)
    fork = sim.fork(what_if)
    fork.tick(59)
    assert copied(fork)["n"].tolist() == [1, 1]


def test_a_fork_keeps_apart_two_aggregates_that_differ_only_in_their_draws():
    gap = ns.Attribute("gap", min=-9, start=0, rate="total(uniform(0, 1)) - total(uniform(0, 1))")
    sim = ns.Simulation(hourly(attributes=[gap]), 2)
    sim.tick(30)
    fork = sim.fork({"n.decay": "mean(n)"})
    fork.tick(30)
    assert np.allclose(fork["gap"], sim["gap.rate"])


@pytest.mark.parametrize("places", [[], [ns.Place("unused")]])
def test_an_order_to_another_does_not_fix_what_a_newcomer_holds(places):
    need = ns.Need("n", start=0.2, decay="0.1 * mood")
    sim = ns.Simulation(hourly(need, places=places, actions=[ns.Action("rest", minutes=60)]))
    sim.tick(30)
    sim.add_agent()
    sim.start_action("rest", 0)
    sim["n", 1] = 0.9
    sim.tick(30)
    assert sim["n", 1] == pytest.approx(0.9 - 0.1 * 0.9 / 2)


def test_loading_does_not_test_who_begins_again():
    baby = ns.AgentType("baby", overrides={"life.begins": "total(n) / count(true) > 0.5"})
    sim = ns.Simulation(hourly(agent_types=[baby]), 2)
    sim.add_agent(type="baby")
    assert copied(sim).alive.tolist() == [True, True, True]


def test_an_equation_that_fails_for_the_dead_stops_nothing():
    class Share(ns.DriveTypeEquation):
        def get_equation_raw_level(self, agent):
            return agent["food"] / agent["people"]

        def get_equation_max(self, agent):
            return 10

        def change_in_output_change(self, agent, drive_type, output_change, mapping):
            return 0

    model = hourly(
        drive_types=[ns.DriveType("worry", equation=Share())],
        stocks=[ns.Stock("food", start=5)],
        parameters={"people": "count(true)"},
        life=ns.Life(ends="time >= 2 + k"),
        attributes=[ns.Attribute("k")],
    )
    sim = ns.Simulation(model, 2, overrides={"k.start": [0, 1]})
    result = sim.run(hours=5, metrics="alive.mean")
    assert result.summary["alive.mean"].tolist() == [1 / 5, 2 / 5]
    assert np.isnan(sim["worry"]).all()


@capped
def test_explain_returns_though_a_possible_partners_relief_is_nan():
    actions = [
        ns.Action("solo", rates={"n": 1}, minutes=5),
        ns.Action("chat", participants=2, on_start={"fun": "0.1 * sqrt(k)"}, minutes=5),
    ]
    model = hourly(ns.Need("fun"), ns.Need("n"), parameters={"k": 1}, actions=actions)
    overrides = {"n.start": [0, 1, 1], "fun.start": [1, 0.3, 1], "k": [1, 1, -1]}
    with pytest.raises(ns.SimulationError, match="chat.on_start.fun"):
        ns.Simulation(model, 3, overrides=overrides).explain(0)


def test_a_curve_is_sampled_for_somebody_who_lives_alone():
    model = hourly(ns.Need("n", utility="x**household_size"))
    assert model._core.sample_curve("n.utility", np.array([0.5]), None).tolist() == [0.5]
