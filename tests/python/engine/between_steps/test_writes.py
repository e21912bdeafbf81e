"""A write, a change, an effect or a trigger moves a level, and leaves every slope as it was."""

import dataclasses

import numpy as np
import pytest
from comparing import assert_same_future, readings
from engine.scenes import copied, hourly

import needsim as ns

#: In the first step `n` falls by 0.5 an hour, `a` rises by 0.5 and `s` by 1.
MODEL = hourly(
    ns.Need("n", decay="n"),
    drive_types=[ns.DriveType("share", sync="a", weight=0)],
    attributes=[ns.Attribute("a", max=10, rate="n")],
    stocks=[ns.Stock("s", start=2, capacity=9, rate="mean(mood)")],
    actions=[
        ns.Action("pay", on_start={"n": -0.25}, minutes=300, preference=0),
        ns.Action("wait", on_interrupt={"n": -0.25}, minutes=300, preference=0),
    ],
    events=[
        ns.Event("slight", changes={"n": -0.25}, mood=-0.5, hours=0.1),
        ns.Event("storm", scope="household", changes={"n": -0.25}),
    ],
)
#: Each takes `n` from 0.875 to 0.625.
CALLS = {
    "write": lambda sim: sim.__setitem__("n", 0.625),
    "change": lambda sim: sim.change("n", -0.25),
    "on_start": lambda sim: sim.start_action("pay"),
    "on_interrupt": lambda sim: (sim.start_action("wait"), sim.stop_action()),
    "trigger": lambda sim: sim.trigger("slight"),
    "household's trigger": lambda sim: sim.trigger("storm"),
}


@pytest.mark.parametrize("copy", [lambda sim: sim, copied])
@pytest.mark.parametrize("call", CALLS)
def test_rates_read_a_new_level_from_the_next_step_on(call, copy):
    sim = ns.Simulation(MODEL)
    sim.tick(15)
    CALLS[call](sim)
    sim = copy(sim)
    for minutes, expected in [
        (0, [0.625, 0.125, 2.25]),
        (15, [0.5, 0.25, 2.5]),
        (30, [0.25, 0.5, 3]),
        (60, [0.125, 0.625, 3.25]),
    ]:
        sim.tick(minutes)
        assert [sim["n"][0], sim["a"][0], sim["s"]] == pytest.approx(expected)


def test_a_stock_and_a_synced_drive_go_on_from_what_was_written():
    sim = ns.Simulation(MODEL, 2)
    sim.tick(30)
    sim["s"], sim["share", 1] = 7, 40
    assert (sim["s"], sim["a"][1]) == (7, 4)
    sim.tick(30)
    assert (sim["s"], *sim["a"]) == pytest.approx((7.5, 0.5, 4.25))


def test_a_change_adds_to_the_clamped_level_and_the_slope_goes_on():
    sim = ns.Simulation(hourly(ns.Need("n", start=0.1, decay=1)))
    sim.tick(30)
    assert sim.change("n", 0.75) == 0.75
    assert sim.change("n", 0.75) == 0.25
    sim.tick(15)
    assert sim["n"] == pytest.approx(0.75)


@pytest.mark.parametrize("minutes", [1 / 7, 59.999, 60 + 1e-9, 60 * 10**4 + 1 / 3])
def test_a_write_reads_back_exactly_at_any_moment(minutes):
    sim = ns.Simulation(MODEL)
    sim.tick(minutes)
    sim["n"], sim["s"] = 0.1, 1 / 3
    assert [(each["n"].item(), each["s"]) for each in (sim, copied(sim))] == [(0.1, 1 / 3)] * 2


def test_a_write_moves_no_bit_of_any_other_level_agent_or_world():
    written, left = (ns.Simulation(MODEL, 70, worlds=2) for _ in range(2))
    for _ in range(6):
        for sim in (written, left):
            sim.tick(60 / 7)
        written["n", 0, 3] = 0.3
    for sim in (written, left):
        sim.tick(60 / 7)
    assert np.argwhere(written["n"] != left["n"]).tolist() == [[0, 3]]
    assert (written["a"] == left["a"]).all()
    assert (written["s"] == left["s"]).all()


def village():
    model = ns.example("village")
    model = dataclasses.replace(model, attributes=[*model.attributes, ns.Attribute("distance")])
    return model.replace({"chat.preference": "0.25 + distance / 100"})


def test_feeding_a_value_at_every_frame_leaves_the_frame_rate_out():
    def day(frames):
        sim = ns.Simulation(village(), {"adult": 3, "child": 2})
        for _ in range(frames):
            sim["distance"] = 7
            sim.tick(1440 / frames)
        return sim

    once = readings(day(1))
    assert readings(day(1000)) == readings(day(2300)) == once


@pytest.mark.parametrize("example", ["village", "house", "colony"])
def test_calls_at_equal_times_give_equal_bits_at_any_frame_rate(example):
    model = ns.example(example)

    def played(frames):
        sim, rng = ns.Simulation(model, 5, worlds=2), np.random.default_rng(0)
        for _ in range(60):
            minutes = rng.integers(1, 80) / 8
            for _ in range(frames):
                sim.tick(minutes / frames)
            sim.change(model.needs[0].name, rng.uniform(-0.2, 0.2), (0, rng.integers(5)))
            sim.start_action(str(rng.choice(model.action_names)), rng.random(sim.shape) < 0.3)
            sim.stop_action(rng.random(sim.shape) < 0.1)
        return sim

    slow = played(1)
    for frames in (3, 29):
        assert_same_future(played(frames), slow.fork(), hours=2)
