"""Scoring by mood, temperature and forced actions, against answers that are known beforehand."""

import math

import numpy as np
import pytest
from comparing import Pantry, VectorizedPantry
from engine.scenes import DRINK, HUNGER, THIRST, first_actions, meal, scene, story

import needsim as ns

NEEDS = [ns.Need(name, start=0.2) for name in ("fun", "comfort", "hygiene")]
PINBALL = ns.Action("pinball", on_finish={"fun": 0.31}, minutes=60)
HOT_TUB = ns.Action("hot_tub", on_finish={need.name: 0.30 for need in NEEDS}, minutes=60)
BY_MOOD = ns.Decider(scoring="mood", threshold=0.01)


def mood_gains(sim):
    table = sim.explain()
    return dict(zip(table.action, table.mood_gain, strict=True))


def test_by_drive_the_greatest_relief_of_one_need_wins():
    assert first_actions(scene(PINBALL, HOT_TUB, needs=NEEDS)) == ["pinball"]


def test_by_mood_the_relief_of_all_needs_together_wins():
    sim = scene(PINBALL, HOT_TUB, needs=NEEDS, decider=BY_MOOD)
    assert mood_gains(sim) == pytest.approx({"pinball": 0.31 / 3, "hot_tub": 0.30})
    assert first_actions(sim) == ["hot_tub"]


def test_what_an_action_takes_from_another_need_counts_against_its_gain():
    overrides = {"pinball.on_finish.comfort": -0.2}
    sim = scene(PINBALL, HOT_TUB, needs=NEEDS, decider=BY_MOOD, overrides=overrides)
    assert mood_gains(sim)["pinball"] == pytest.approx(0.11 / 3)


def test_by_mood_the_weights_decide():
    overrides = {"comfort.weight": [1, 0], "hygiene.weight": [1, 0]}
    sim = scene(PINBALL, HOT_TUB, needs=NEEDS, decider=BY_MOOD, agents=2, overrides=overrides)
    assert first_actions(sim) == ["hot_tub", "pinball"]


@pytest.mark.parametrize(
    "equation", [ns.ExpressionEquation(raw="food", min=2, max=20), Pantry(), VectorizedPantry()]
)
def test_an_equation_drive_counts_in_the_gain_of_an_action_that_harms_it(equation):
    worry = ns.DriveType("worry", equation=equation)
    feast = meal("feast", on_start={"food": -3})
    sim = scene(feast, stocks={"food": 11}, drive_types=[worry], decider=BY_MOOD)
    assert mood_gains(sim)["feast"] == pytest.approx((0.5 - 3 / 18) / 2)


def choosers(temperature, threshold, agents=40_000):
    """Agents with three options, which score 0.8, 0.6 and 0.3."""
    actions = [meal(name, preference=p) for name, p in {"a": 0.8, "b": 0.6, "c": 0.3}.items()]
    decider = ns.Decider(temperature=temperature, threshold=threshold)
    return scene(*actions, needs=[ns.Need("hunger", start=0)], agents=agents, decider=decider)


def assert_chosen(sim, probabilities):
    chosen = np.array(first_actions(sim))
    for action, probability in zip("abc", probabilities, strict=True):
        error = math.sqrt(probability * (1 - probability) / len(chosen))
        assert np.mean(chosen == action) == pytest.approx(probability, abs=4 * error)


@pytest.mark.parametrize(
    ("temperature", "softmax"),
    [(0.5, [0.490629, 0.328879, 0.180492]), (0.1, [0.875601, 0.118500, 0.005900])],
)
def test_under_a_temperature_actions_are_chosen_by_the_softmax_of_scores(temperature, softmax):
    table = choosers(temperature, threshold=0.2, agents=1).explain()
    assert table.probability.tolist() == pytest.approx(softmax, abs=1e-6)
    assert_chosen(choosers(temperature, threshold=0.2), softmax)


@pytest.mark.parametrize("temperature", [0.1, 0.5, 100])
def test_no_temperature_lifts_an_action_over_the_threshold(temperature):
    first = 1 / (1 + math.exp((0.6 - 0.8) / temperature))
    assert_chosen(choosers(temperature, threshold=0.5), [first, 1 - first, 0])


def test_a_critical_drive_comes_first_at_any_temperature():
    parched = ns.Need("thirst", start=0.1, critical=0.2, utility="0.01 * x")
    decider = ns.Decider(temperature=100)
    sim = scene(meal(), DRINK, needs=[HUNGER, parched], agents=200, decider=decider)
    assert set(first_actions(sim)) == {"drink"}


def test_work_that_is_forced_and_relieves_nothing_fills_exactly_its_hours():
    model = ns.Model(
        needs=[ns.Need("fun", decay="uniform(0.01, 0.03)")],
        actions=[
            ns.Action("play", rates={"fun": 0.2}, until="fun >= 1"),
            ns.Action("work", forced="weekday < 5 and between(hour, 9, 17)", until="hour >= 17"),
        ],
        step_minutes=5,
    )
    assert not model.warnings
    result = ns.Simulation(model, agents=4).run(days=14, bin_minutes=30)
    assert result.diagnose() == []
    assert (7 * result.summary["work.hours_per_day"]).tolist() == pytest.approx([40] * 4)
    share = result.series["work.share"]
    at_work = (share.day % 7 < 5) & (share.hour >= 9) & (share.hour < 17)
    assert share.to_numpy().tolist() == at_work.to_numpy().tolist()


def test_a_critical_drive_does_not_get_an_agent_out_of_a_forced_action():
    work = ns.Action("work", forced="time < 0.5", minutes=60)
    assert story(scene(work, DRINK, needs=[THIRST]), 70) == [
        ("work", 0, 60, "finished"),
        ("drink", 60, 70, "finished"),
    ]


@pytest.mark.parametrize(("interruptible", "start"), [(True, 6), (False, 10)])
def test_a_forced_action_waits_only_for_one_that_cannot_be_interrupted(interruptible, start):
    work = ns.Action("work", forced="time > 0.09", minutes=60)
    sim = scene(meal(interruptible=interruptible), work)
    assert story(sim, 20)[1] == ("work", start, 20, "running")
