"""An event's rate, and a draw where something happens, mean the same at any step."""

import math

import numpy as np
import pytest
from reference.draws import Drawer
from scipy import stats

import needsim as ns


def knocking(step=60, **event):
    return ns.Model(
        needs=[ns.Need("fun")],
        attributes=[ns.Attribute("knocks", max=1e9), ns.Attribute("tally", max=1e9)],
        stocks=[ns.Stock("cake", start=3)],
        events=[ns.Event("knock", **{"changes": {"knocks": 1}} | event)],
        step_minutes=step,
    )


def after(model, hours, agents=1, **more):
    sim = ns.Simulation(model, agents, **more)
    return sim, sim.run(hours=hours)


@pytest.mark.parametrize("rate", [0.3, 2, 40, 850])
def test_the_count_in_a_step_is_the_poisson_quantile_of_its_draw(rate):
    sim, result = after(knocking(per_hour=rate), 1, 200, seed=5)
    draws = np.array([Drawer(5, 0, agent).unit("knock.fires", 1) for agent in range(200)])
    expected = stats.poisson.isf(draws, rate)
    assert sim["knocks"].tolist() == expected.tolist()
    assert result.summary["knock.times_per_day"].tolist() == (24 * expected).tolist()


@pytest.mark.parametrize("step", [1, 60, 480])
@pytest.mark.parametrize(("when", "share"), [(None, 1), ("random() < 0.25", 0.25)])
def test_the_rate_is_the_same_at_any_step(step, when, share):
    sim, _ = after(knocking(step, per_hour=2, when=when), 24, 2000)
    mean = 48 * share
    assert sim["knocks"].mean() == pytest.approx(mean, abs=4 * math.sqrt(mean / 2000))
    assert sim["knocks"].var() == pytest.approx(mean, rel=4 * math.sqrt(2 / 2000))


@pytest.mark.parametrize("step", [1, 60, 120])
def test_a_rate_that_its_own_occurrences_lower_is_the_same_at_any_step(step):
    sim, _ = after(knocking(step, per_hour="0.5 * (10 - knocks)"), 2, 4000)
    share = 1 - math.exp(-0.5 * 2)  # Of ten who knock once each.
    error = math.sqrt(10 * share * (1 - share) / 4000)
    assert sim["knocks"].mean() == pytest.approx(10 * share, abs=4 * error)
    assert sim["knocks"].max() <= 10


def test_a_chance_in_the_place_of_a_rate_is_warned_of():
    (warning,) = knocking(when="chance(2) and hour > 8").warnings
    assert warning.startswith("knock.when: ")
    assert "per_hour" in warning


def test_each_occurrence_sees_the_changes_of_the_earlier_ones():
    sim, _ = after(knocking(per_hour=20, changes={"knocks": 1, "tally": "knocks"}), 1, 50)
    assert sim["tally"].tolist() == (sim["knocks"] * (sim["knocks"] - 1) / 2).tolist()


@pytest.mark.parametrize("scope", ["agent", "household"])
def test_each_occurrence_tests_when_again(scope):
    eaten = {"cake": -1, "knocks": 1}
    sim, result = after(knocking(per_hour=1e9, when="cake > 0", changes=eaten, scope=scope), 2)
    assert (sim["cake"], sim["knocks"].item()) == (0, 3)
    assert result.events["time"].tolist() == [1, 1, 1]


@pytest.mark.parametrize("amount", ["random()", "uniform(0, 1)"])
def test_each_occurrence_has_draws_of_its_own(amount):
    sim, _ = after(knocking(per_hour=30, changes={"knocks": 1, "tally": amount}), 1, 2000)
    spread = (sim["tally"] - sim["knocks"] / 2) / np.sqrt(sim["knocks"] / 12)
    assert spread.std() == pytest.approx(1, abs=4 / math.sqrt(2 * 2000))


def test_occurrences_in_one_step_stack():
    sim, _ = after(knocking(per_hour=3, hours=5, stacks=4), 1, 100)
    assert sim.evaluate("active(knock)").tolist() == np.minimum(sim["knocks"], 4).tolist()


def test_more_than_a_thousand_in_a_step_stop_the_run():
    after(knocking(per_hour=1e6, when="knocks < 1000"), 1)
    sim = ns.Simulation(knocking(per_hour=1e6, when="knocks < 1001"))
    with pytest.raises(ns.SimulationError, match=r"knock\.per_hour: .*1000 times.*step_minutes"):
        sim.tick(60)
    assert (sim.time, sim["knocks"].item()) == (0, 0)


def test_threads_that_share_a_household_fire_the_same():
    model = knocking(per_hour=3, when="mean(knocks) < 20", changes={"knocks": "uniform(0, 2)"})
    one, two = (after(model, 12, 20_000, threads=threads)[0] for threads in (1, 2))
    assert one["knocks"].tolist() == two["knocks"].tolist()


def playing(minutes="uniform(20, 120)", **tables):
    return ns.Model(
        parameters={"own": "uniform(20, 120)"},
        needs=[ns.Need("fun")],
        attributes=[ns.Attribute("score", max=1e9)],
        actions=[ns.Action("play", forced=True, minutes=minutes, **tables)],
    )


def test_a_length_written_as_a_draw_is_fresh_and_one_through_a_parameter_is_a_trait():
    def lengths(minutes):
        episodes = ns.Simulation(playing(minutes)).run(days=20).episodes
        return 60 * (episodes["end"] - episodes["start"])[:-1]

    assert lengths("uniform(20, 120)").std() == pytest.approx(100 / math.sqrt(12), rel=0.1)
    assert lengths("normal(70, 9 + fun)").std() == pytest.approx(10, rel=0.15)
    assert lengths("own").std() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("timing", ["on_start", "on_finish", "on_interrupt"])
def test_a_draw_in_an_effect_is_that_of_its_step(timing):
    sim = ns.Simulation(playing(1, **{timing: {"score": "uniform(2, 5)"}}), seed=3)
    sim.run(hours=5 / 60)
    sim["score"] = 0
    if timing == "on_interrupt":
        sim.start_action("play")
        sim.stop_action()
    else:
        sim.run(hours=1 / 60)
    draw = Drawer(3, 0, 0).unit(f"play.{timing}.score", 6 if timing == "on_finish" else 5)
    assert sim["score"].item() == pytest.approx(2 + 3 * draw)
