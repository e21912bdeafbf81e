"""Calls on a few agents, where a household or a party lies across the edge of a block."""

import numpy as np
import pandas as pd
import pytest

import needsim as ns


def test_a_newcomer_of_a_new_type_founds_a_household_behind_a_full_tile_of_partners():
    chat = ns.Action("chat", rates={"company": 0.4}, minutes=90, participants=2)
    kinds = [ns.AgentType("adult"), ns.AgentType("child")]
    model = ns.Model(needs=[ns.Need("company", start=0.2)], actions=[chat], agent_types=kinds)
    frame = pd.DataFrame({"home": np.arange(128) // 2, "kind": "adult"})
    sim = ns.Simulation(model, ns.Population(frame, household="home", type="kind"))
    sim.step()
    assert sim.add_agent(type="child", household=999) == 128
    sim.step()
    assert sim.action.tolist() == ["chat"] * 128 + ["idle"]


def test_a_cost_paid_far_from_the_first_member_reaches_all_who_read_the_stock():
    model = ns.Model(
        needs=[ns.Need("fun", decay=0.1)],
        stocks=[ns.Stock("food", start=10, rate=2)],
        actions=[ns.Action("eat", on_start={"food": -3}, rates={"fun": -0.5}, minutes=600)],
        step_minutes=60,
    )
    sim = ns.Simulation(model, 300)
    sim.advance(0.25)
    sim.start_action("eat", 200)
    sim.advance(0.25)
    sim.start_action("eat", 100)
    assert sim.evaluate("food") == pytest.approx(10 + 2 * 0.5 - 6)
    sim.step()
    assert sim.evaluate("food") == pytest.approx(10 + 2 - 6)
    fun = np.full(300, 0.9)
    fun[[200, 100]] = 1 - 0.025 - 0.375, 1 - 0.05 - 0.25
    assert sim["fun"] == pytest.approx(fun)


def test_a_second_read_at_one_moment_sees_what_was_written_between():
    model = ns.Model(needs=[ns.Need("fun", decay=0.1)], step_minutes=60)
    sim = ns.Simulation(model, 200)
    sim.advance(0.5)
    assert sim["fun"] == pytest.approx(0.95)
    sim["fun", 150] = 0.5
    assert sim["fun"][149:151] == pytest.approx([0.95, 0.5])
    sim.advance(1)  # The same part of the next step.
    assert sim["fun"][149:151] == pytest.approx([0.85, 0.4])
