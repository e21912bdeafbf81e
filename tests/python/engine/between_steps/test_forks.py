"""A fork's overrides reach the slopes at the next boundary."""

import numpy as np
import pytest
from comparing import FAMILY, farm, readings
from engine.scenes import copied, hourly

import needsim as ns


@pytest.mark.parametrize("copy", [lambda sim: sim, copied])
@pytest.mark.parametrize(
    ("what_if", "decay"),
    [({"n.decay": 0.3}, 0.3), ({"k": [0.1, 0.5]}, 0.3), ({"n.decay": "mood / 2"}, 0.4)],
)
def test_the_step_under_way_keeps_its_slopes(what_if, decay, copy):
    sim = ns.Simulation(hourly(ns.Need("n", decay="mean(k)"), parameters={"k": 0.2}), 2)
    sim.tick(15)
    fork = copy(sim.fork(what_if))
    fork.tick(45)
    assert fork["n"] == pytest.approx(0.8)
    fork.tick(60)
    assert fork["n"] == pytest.approx(0.8 - decay)


def test_what_is_read_follows_the_overrides_at_once():
    sim = ns.Simulation(hourly(ns.Need("n", decay=0.4)))
    sim.tick(30)
    assert sim.fork({"n.mood_curve": "x**2"}).mood == pytest.approx(0.8**2)


def test_a_level_stays_in_range_on_a_slope_that_the_new_rules_could_not_give():
    sim = ns.Simulation(hourly(ns.Need("n", start=0.9, decay=-1), ns.Need("m", start=0.1, decay=1)))
    sim.tick(1)
    fork = sim.fork({"n.decay": 0.1, "m.decay": 0})
    for minutes in (29, 30):
        fork.tick(minutes)
        assert [(each["n"][0], each["m"][0]) for each in (fork, copied(fork))] == [(1, 0)] * 2


@pytest.mark.parametrize(
    ("rate", "capacity", "now", "at_the_end"),
    [(-4, 3, 3, 1), (-4, 20, 6, 4), (8, 20, 10, 14), (8, 9, 9, 9)],
)
def test_a_stock_goes_on_from_its_present_level_within_the_new_capacity(
    rate, capacity, now, at_the_end
):
    sim = ns.Simulation(hourly(stocks=[ns.Stock("s", start=8, capacity=10, rate=rate)]))
    sim.tick(30)
    fork = sim.fork({"s.capacity": capacity, "s.start": 0, "s.rate": 0})
    assert fork["s"] == now
    fork.tick(30)
    assert fork["s"] == at_the_end


def test_an_order_after_the_fork_takes_the_new_rates():
    play = ns.Action("play", rates={"n": 0.1}, minutes=600, preference=0)
    sim = ns.Simulation(hourly(ns.Need("n", start=0.5), actions=[play]), 2)
    sim.start_action("play", 0)
    sim.tick(30)
    fork = sim.fork({"play.rates.n": 0.6})
    fork.start_action("play")
    fork.tick(30)
    assert fork["n"] == pytest.approx([0.5 + 0.1, 0.5 + 0.6 / 2])


def test_overrides_of_rates_move_no_bit_of_an_agent_before_the_boundary():
    sim = ns.Simulation(farm(), FAMILY, worlds=2)
    sim.tick(97)
    fork = sim.fork({"hunger.decay": np.linspace(0, 1, 5), "health.rate": "mean(mood)"})
    assert readings(fork) == readings(sim)
    for each in (sim, fork):
        each.tick(8)
    assert all((fork[name] == sim[name]).all() for name in ("hunger", "fun", "health", "money"))
