"""A newcomer in mid-step moves at the rates of that moment, and one who is removed stands still."""

import pandas as pd
import pytest
from engine.scenes import copied, hourly

import needsim as ns

COPIES = pytest.mark.parametrize("copy", [lambda sim: sim, copied])
ONE_HOME = ns.Population(pd.DataFrame({"home": ["old"]}), household="home")


@COPIES
@pytest.mark.parametrize(
    ("decay", "slope"),
    [("n", 0.5), ("mood", 0.5), ("time", 0.5), ("count(alive) / 4", 0.5), ("mean(k)", 0.375)],
)
def test_a_newcomer_has_the_rates_of_its_arrival_whatever_is_then_written(decay, slope, copy):
    guest = ns.AgentType("guest", overrides={"n.decay": decay, "k": 0.75})
    model = hourly(ns.Need("n", start=0.5), parameters={"k": 0}, agent_types=[guest])
    sim = ns.Simulation(model)
    sim.tick(30)
    sim["n", sim.add_agent(type="guest")] = 0.9
    sim = copy(sim)
    sim.tick(30)
    assert sim["n"] == pytest.approx([0.5, 0.9 - slope / 2])


def test_a_newcomer_who_waits_stands_still_and_the_step_does_not_count_for_it():
    late = ns.AgentType("late", overrides={"life.begins": "time >= 1"})
    sim = ns.Simulation(hourly(ns.Need("n", decay=0.2), agent_types=[late]))
    sim.tick(30)
    sim.add_agent(type="late")
    sim.add_agent()
    summary = sim.run(hours=0.5).summary
    assert sim["n"] == pytest.approx([0.8, 1, 0.9])
    assert summary["n.mean"].isna().tolist() == [False, True, False]


@COPIES
def test_a_founders_stocks_get_their_present_rates_and_a_lodgers_keep_their_line(copy):
    model = hourly(stocks=[ns.Stock("s", start=2, rate="s * count(alive)")])
    sim = ns.Simulation(model, ONE_HOME)
    sim.tick(30)
    for home in ("old", "new", "new"):
        sim.add_agent(household=home)
    sim = copy(sim)
    sim.tick(30)
    assert sim["s"] == pytest.approx([2 + 3, 2 + 2 / 2])


def test_the_first_agent_of_an_empty_world_leaves_its_stocks_on_their_line():
    sim = ns.Simulation(hourly(stocks=[ns.Stock("s", start=2, rate="s + count(alive)")]), 0)
    sim.tick(30)
    sim.add_agent()
    assert sim["s"] == pytest.approx(2 + 3 / 2)
    sim.tick(30)
    assert sim["s"] == pytest.approx(2 + 3)


@COPIES
@pytest.mark.parametrize("life", [{}, {"life": ns.Life(ends="time > 99")}])
def test_one_who_is_removed_stands_still_and_the_rest_keep_their_slopes(life, copy):
    model = hourly(
        ns.Need("n", decay="0.1 * count(alive) * sqrt(2 * alive - 1)"),
        attributes=[ns.Attribute("a")],
        stocks=[ns.Stock("s", rate="count(alive)")],
        actions=[ns.Action("work", rates={"a": 2}, on_interrupt={"a": 3}, minutes=600)],
        **life,
    )
    sim = ns.Simulation(model, 3)
    sim.start_action("work", 0)
    sim.tick(30)
    sim.remove_agent(0)
    sim = copy(sim)
    summary = sim.run(hours=0.5).summary
    assert sim["n"] == pytest.approx([0.85, 0.7, 0.7])
    assert (sim["a", 0], sim["s"]) == (1 + 3, 3)
    assert summary["n.mean"].to_numpy() == pytest.approx([0.85, 0.7, 0.7])
    assert sim.run(hours=1).summary["n.mean"].isna().tolist() == [True, False, False]
