"""Within a step a level follows a clamped line, and all else is read from the levels and now."""

import numpy as np
import pytest
from comparing import FAMILY, assert_same_future, farm, readings
from engine.scenes import hourly

import needsim as ns


@pytest.mark.parametrize("agents", [1, 200])
def test_a_level_moves_in_a_straight_line_to_where_the_step_ends(agents):
    sim = ns.Simulation(hourly(ns.Need("n", decay="n")), agents)
    for minutes in range(5, 65, 5):
        sim.tick(5)
        assert sim["n"] == pytest.approx(1 - 0.5 * minutes / 60)
        assert sim.agent(agents - 1)["n"] == sim["n"][-1]


def test_the_line_stops_at_the_ends_of_the_range():
    model = hourly(
        ns.Need("n", start=0.25, decay=1),
        attributes=[ns.Attribute("a", min=-2, max=3, start=2, rate=2)],
        stocks=[ns.Stock("s", start=1, capacity=2, rate=1.5)],
    )
    sim = ns.Simulation(model)
    for hours in np.arange(1, 7) / 6:
        sim.tick(10)
        expected = [max(0.25 - hours, 0), min(2 + 2 * hours, 3), min(1 + 1.5 * hours, 2)]
        assert [sim["n"][0], sim["a"][0], sim["s"]] == pytest.approx(expected)


def test_all_else_is_a_function_of_the_levels_now():
    model = hourly(
        ns.Need("n", decay=0.4, mood_curve="x**2", utility="sqrt(x)"),
        drive_types=[
            ns.DriveType("worry", equation=ns.ExpressionEquation(raw="s", max=10), weight=0),
            ns.DriveType("injury", sync="health", direction="opposite", weight=0),
        ],
        attributes=[ns.Attribute("health", max=200, start=100, rate=40)],
        stocks=[ns.Stock("s", rate=8)],
        actions=[ns.Action("buy", on_start={"s": -3}, when="n < 0.9", minutes=5, preference=0)],
        events=[ns.Event("news", hours=0.4, mood=-0.25)],
    )
    sim = ns.Simulation(model, 2, network=np.array([[0, 3], [0, 0]]))
    sim.trigger("news")
    for hours, active in [(0.25, 1), (0.5, 0)]:
        sim.tick(15)
        level = 1 - 0.4 * hours
        expected = {
            "mood": level**2 - 0.25 * active,
            "n.utility": (1 - level) ** 0.5,
            "worry": 100 - 80 * hours,
            "injury": 50 - 20 * hours,
            "total(n)": 2 * level,
            "network_total(n)": 3 * level,
            "hour": 8 + hours,
        }
        assert {text: sim.evaluate(text)[0] for text in expected} == pytest.approx(expected)
        assert sim.mood[0] == sim.agent(0).mood == pytest.approx(expected["mood"])
        assert sim.can_start.tolist() == [[hours == 0.5]] * 2


def test_a_history_begins_and_ends_on_the_line():
    sim = ns.Simulation(hourly(ns.Need("n", decay="n")))
    sim.tick(15)
    history = sim.run(hours=1.25).history
    assert history["time"].values.tolist() == [0.25, 1, 1.5]
    assert history["n"].values[:, 0] == pytest.approx([1 - 0.5 / 4, 0.5, 0.5 - 0.25 / 2])


def test_no_read_moves_the_time_or_a_bit_of_the_future():
    read, unread = (ns.Simulation(farm(), FAMILY, worlds=2) for _ in range(2))
    for _ in range(20):
        for sim in (read, unread):
            sim.tick(4)
        readings(read)
        read.explain(1, world=1)
        read.evaluate("mean(mood)")
        assert read.can_start.any()
        assert read.time == unread.time
    assert_same_future(read, unread, hours=3)


@pytest.mark.parametrize("agents", [4, 300])
def test_a_measure_counts_a_household_that_shares_nothing(agents):
    sim = ns.Simulation(ns.example("basic"), agents)
    sim.tick(0.5)
    summary = sim.run(hours=1, measures={"n": "count(alive)"}).summary
    assert (summary["n.mean"] == agents).all()
