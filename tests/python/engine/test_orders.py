"""`start_action`: a player's or a script's order."""

import dataclasses

import numpy as np
import pytest
from engine.scenes import DRINK, HUNGER, THIRST, deeds, first_actions, meal, scene, story

import needsim as ns

WAVE = ns.Action("wave", minutes=20)
FULL = ns.Need("hunger")


def test_an_order_starts_at_once_serves_no_drive_and_counts_in_the_next_step():
    sim = scene(meal(on_start={"food": -1}), needs=[FULL], stocks={"food": 3})
    assert sim.start_action("eat").tolist() == [True]
    assert (sim.action.tolist(), sim["food"], sim.time) == (["eat"], 2, 0)
    result = sim.run(days=1)
    assert result.episodes.drive.isna().tolist() == [True]
    assert result.summary["eat.starts_per_day"].item() == 1
    assert result.summary["eat.hours_per_day"].item() == pytest.approx(10 / 60)
    assert sim.run(days=1).summary["eat.starts_per_day"].item() == 0


@pytest.mark.parametrize("fields", [{"preference": 0}, {"until": "hunger >= 1"}], ids=str)
def test_an_order_ignores_preference_and_until(fields):
    sim = scene(meal(**fields), needs=[FULL])
    sim.start_action("eat")
    assert first_actions(sim) == ["eat"]


def test_an_order_ignores_a_cooldown():
    sim = scene(meal(cooldown_minutes=600))
    assert deeds(sim, 20) == ["eat"]
    assert sim.start_action("eat").tolist() == [True]


def test_an_order_needs_when():
    sim = scene(meal(when="hunger < 0.4"), agents=2, overrides={"hunger.start": [0.3, 0.5]})
    assert sim.start_action("eat").tolist() == [True, False]


def test_an_order_needs_its_costs_makes_no_plan_and_leaves_the_agent_as_it_was():
    forage = ns.Action("forage", on_finish={"food": 1}, minutes=5)
    sim = scene(meal(on_start={"food": -1}), forage, WAVE, needs=[FULL], stocks={"food": 0.5})
    sim.start_action("wave")
    assert sim.start_action("eat").tolist() == [False]
    assert sim["food"] == 0.5
    assert story(sim, 30) == [("wave", 0, 20, "finished")]


def test_agents_pay_in_index_order_whatever_their_need_or_the_order_given():
    overrides = {"hunger.start": [0.1, 0.9, 0.5, 0.1]}
    sim = scene(meal(on_start={"food": -1}), stocks={"food": 2}, agents=4, overrides=overrides)
    assert sim.start_action("eat", [3, 2, 1, 1]).tolist() == [False, True, True, False]
    assert sim["food"] == 0


def test_an_order_interrupts_anything_with_on_interrupt_and_a_cooldown():
    eat = meal(interruptible=False, on_interrupt={"hunger": -0.25}, cooldown_minutes=30)
    sim = scene(eat, WAVE, needs=[dataclasses.replace(HUNGER, critical=0.5)])
    sim.run(hours=5 / 60)
    sim.start_action("wave")
    assert sim["hunger"][0] == 0.25
    assert story(sim, 45)[-2:] == [("wave", 5, 25, "finished"), ("eat", 35, 45, "finished")]


def test_an_episode_that_an_order_cuts_short_is_in_the_next_result():
    sim = scene(meal(), WAVE)
    sim.run(hours=5 / 60)
    sim.start_action("wave")
    assert story(sim, 20) == [("eat", 0, 5, "interrupted"), ("wave", 5, 25, "finished")]


def test_an_agent_that_is_doing_it_already_goes_on_without_paying_again():
    sim = scene(meal(on_start={"food": -1}, when="time == 0"), stocks={"food": 2})
    sim.run(hours=5 / 60)
    assert sim.start_action("eat").tolist() == [True]
    assert story(sim, 30) == [("eat", 0, 10, "finished")]
    assert sim["food"] == 1


def test_an_action_that_has_just_ended_starts_afresh():
    sim = scene(meal())
    sim.run(hours=10 / 60)
    sim.start_action("eat")
    assert story(sim, 30) == [("eat", 10, 20, "finished")]


def test_a_critical_drive_interrupts_an_ordered_action():
    sim = scene(dataclasses.replace(WAVE, minutes=60), DRINK, needs=[THIRST])
    sim.start_action("wave")
    assert story(sim, 40) == [("wave", 0, 30, "interrupted"), ("drink", 30, 40, "finished")]


def test_an_order_ends_the_run_of_a_continue_modifier():
    hunger = dataclasses.replace(HUNGER, continue_modifier=0.25)
    sim = scene(meal(on_finish={"hunger": 0.001}), WAVE, needs=[hunger])
    assert deeds(sim, 60) == ["eat"]
    sim.start_action("wave")
    assert deeds(sim, 60) == ["wave", "eat"]


def test_the_mask_has_the_per_agent_shape_and_shows_all_who_are_doing_it():
    sim = ns.Simulation(scene(meal(), WAVE).model, 3, worlds=2)
    assert np.argwhere(sim.start_action("wave", (1, 2))).tolist() == [[1, 2]]
    sim["hunger", 0, 1] = 0.1
    mask = sim.start_action("wave", sim.evaluate("hunger < 0.2"))
    assert np.argwhere(mask).tolist() == [[0, 1], [1, 2]]


def test_an_order_in_mid_step_acts_from_that_moment_and_gets_the_whole_steps_credit():
    eat = ns.Action("eat", rates={"hunger": 0.4}, minutes=60, preference=0)
    sim = scene(eat, needs=[dataclasses.replace(HUNGER, decay=0.2)], step_minutes=60)
    sim.run(hours=0.75)
    sim.start_action("eat")
    result = sim.run(hours=0.25)
    assert sim["hunger"][0] == pytest.approx(0.5 - 0.2 * 0.75 + 0.4 * 0.25)
    assert result.summary["eat.hours_per_day"].item() == 24
    assert story(sim, 120) == [("eat", 45, 120, "finished")]


def test_an_order_that_starts_nobody_leaves_the_future_bit_for_bit():
    hunger = ns.Need("hunger", decay="hunger ** 2")
    sim = scene(meal(when=False), needs=[hunger], step_minutes=60)
    sim.run(hours=0.5)
    untouched = sim.fork()
    assert not sim.start_action("eat").any()
    assert sim.run(hours=2).summary.equals(untouched.run(hours=2).summary)


def test_a_bad_order_says_what_is_wrong_and_changes_nothing():
    sim = scene(meal(), agents=2)
    with pytest.raises(KeyError, match="unknown action 'eta'; did you mean 'eat'"):
        sim.start_action("eta")
    with pytest.raises(IndexError, match=r"does not fit the shape \(2,\)"):
        sim.start_action("eat", [0, 2])
    with pytest.raises(TypeError, match="expected a name"):
        sim.start_action(0)
    assert sim.action.tolist() == ["idle", "idle"]
