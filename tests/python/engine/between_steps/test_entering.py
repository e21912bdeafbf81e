"""When time enters a step, the agents decide and each level gets its slope. Both are final."""

import numpy as np
import pytest
from engine.scenes import copied, hourly

import needsim as ns

PLAY = ns.Action("play", rates={"n": 0.2}, minutes=120)


def test_the_slope_is_the_rate_at_the_middle_of_the_step():
    need = ns.Need("n", start=0.8, decay="0.5 * n")
    stock = ns.Stock("s", start=4, rate="hour - s")
    sim = ns.Simulation(hourly(need, stocks=[stock], start_hour=8))
    sim.tick(6)
    assert sim["n"] == pytest.approx(0.8 - 0.5 * (0.8 - 0.5 * 0.8 / 2) / 10)
    assert sim["s"] == pytest.approx(4 + (8.5 - (4 + (8 - 4) / 2)) / 10)


def test_the_middle_of_the_step_is_clamped():
    need = ns.Need("n", start=0.1, decay=1)
    sim = ns.Simulation(hourly(need, attributes=[ns.Attribute("a", rate="1 + n")]))
    sim.tick(30)
    assert sim["a"] == pytest.approx(0.5)


def test_a_slope_reads_mood_and_equations_before_the_starts_and_aggregates_after_them():
    rates = {"a": "mood", "b": "worry / 100", "c": "active(news)", "d": "total(n)"}
    model = hourly(
        ns.Need("n", start=0.25, decay=0.1),
        drive_types=[
            ns.DriveType("worry", equation=ns.ExpressionEquation(raw="n", max=1), weight=0)
        ],
        attributes=[ns.Attribute(name, rate=rate) for name, rate in rates.items()],
        actions=[ns.Action("treat", on_start={"n": 0.5}, minutes=60)],
        events=[ns.Event("news", hours=0.25)],
    )
    sim = ns.Simulation(model, 2)
    sim.trigger("news")
    sim.tick(30)
    assert [2 * sim[name][0] for name in rates] == pytest.approx([0.25, 0.75, 1, 2 * 0.75])


@pytest.mark.parametrize(("minutes", "action"), [(0, "idle"), (1e-9, "idle"), (1e-6, "play")])
def test_a_step_is_entered_once_time_is_past_its_boundary_by_more_than_rounding(minutes, action):
    sim = ns.Simulation(hourly(ns.Need("n", start=0.5), actions=[PLAY]))
    sim.tick(minutes)
    assert sim.action.item() == action


def test_reaching_a_boundary_does_not_enter_the_next_step():
    sim = ns.Simulation(hourly(actions=[PLAY]))
    for _ in range(7):
        sim.tick(60 / 7)
    sim["n"] = 0.5
    sim.tick(30)
    assert (sim.action.item(), sim["n"].item()) == ("play", pytest.approx(0.6))


@pytest.mark.parametrize("copy", [lambda sim: sim, ns.Simulation.fork, copied])
def test_a_write_does_not_reopen_the_decision(copy):
    sim = ns.Simulation(hourly(actions=[PLAY]), 2, overrides={"n.start": [0.5, 1]})
    sim.tick(1)
    sim["n"] = [1, 0.5]
    sim = copy(sim)
    sim.tick(59)
    assert sim.action.tolist() == ["play", "idle"]


def test_the_waiting_and_the_gone_stand_still():
    model = hourly(ns.Need("n", decay="0.1 * sqrt(2 * alive - 1)"), parameters={"born": 0})
    overrides = {"life.begins": "time >= born", "born": [0, 9, 0]}
    sim = ns.Simulation(model, 3, overrides=overrides)
    sim.remove_agent(2)
    for hours in (0.5, 1, 1.5):
        sim.tick(30)
        assert sim["n"] == pytest.approx([1 - 0.1 * hours, 1, 1])


def test_a_slope_has_its_steps_own_draw():
    model = hourly(ns.Need("n", decay="0.5 * luck"), parameters={"luck": "random()"})
    sim = ns.Simulation(model, 5)
    for _ in range(2):
        start, luck = sim["n"], sim["luck"]
        sim.tick(15)
        np.testing.assert_allclose(sim["n"], start - 0.5 * luck / 4)
        sim.tick(45)
