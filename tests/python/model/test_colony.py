"""The colony example does what its comments say."""

import numpy as np
import pytest

import needsim as ns

COLONY = ns.example("colony")
PEOPLE = {"settler": 6, "newcomer": 4}
PEACE = {"blight.per_hour": 0, "insulted.per_hour": 0, "breakdown.per_hour": 0}


def test_six_settlers_at_peace_harvest_every_five_days_and_sleep_eight_hours():
    result = ns.Simulation(COLONY.replace(PEACE | {"harvest_size": 120}), 6).run(days=20)
    harvests = result.events.query("event == 'harvest'")["time"].unique()
    # 240 hours are five days of 6 x 8, which end at 17:00. The run starts at 06:00.
    assert harvests.tolist() == [24 * day + 17 - 6 for day in (4, 9, 14, 19)]
    assert result.summary["sleep.hours_per_day"].mean() == pytest.approx(8, abs=0.3)
    assert (result.summary["malnutrition.max"] == 0).all()
    assert result.diagnose() == []


def test_a_blight_takes_the_crop_and_saddens_everybody():
    sim = ns.Simulation(COLONY.replace(PEACE), 6)
    sim.run(days=2)
    mood = sim.mood
    assert sim["crop"] == 2 * 6 * 8
    sim.trigger("blight")
    assert sim["crop"] == 0
    assert sim.mood == pytest.approx(mood - 0.08)


def test_insults_stack_to_three_and_each_hurts_less():
    sim = ns.Simulation(COLONY, 1)
    moods = [sim.mood[0]]
    for _ in range(4):
        sim.trigger("insulted")
        moods.append(sim.mood[0])
    assert -np.diff(moods) == pytest.approx([0.05, 0.05 * 0.75, 0.05 * 0.75**2, 0])


def test_a_breakdown_needs_a_low_mood_and_costs_a_days_work():
    sim = ns.Simulation(COLONY.replace(PEACE | {"breakdown.per_hour": 100}), 2)
    sim["hunger", 0] = sim["fun", 0] = 0
    sim["energy", 0] = 0.3
    summary = sim.run(hours=12).summary
    assert summary["sulk.starts_per_day"].tolist() == [2, 0]
    assert summary["farm.hours_per_day"].tolist() == [0, 16]


def test_without_food_people_break_down_and_then_starve_in_five_days():
    famine = COLONY.replace({"food.start": 0, "harvest_size": 0, "hunger.start": 0})
    sim = ns.Simulation(famine, PEOPLE)
    result = sim.run(days=8)
    settlers = result.summary.iloc[:6]
    lived = settlers["alive.mean"].to_numpy() * 8 * 24
    assert lived == pytest.approx(120 / sim["frailty"][:6], abs=0.5)
    assert settlers["breakdown.times_per_day"].sum() > 0
    assert not sim.alive.any()
    assert (result.summary["alive.max"].iloc[6:] == 0).all()  # No newcomer comes to a famine.


def test_newcomers_come_to_a_full_store_at_their_rate_and_only_for_three_weeks():
    sim = ns.Simulation(COLONY.replace({"food.start": 1e5}), {"newcomer": 1000})
    sim.run(hours=120, record=0, metrics=[])
    assert sim.alive.mean() == pytest.approx(1 - np.exp(-1), abs=0.05)
    sim["food"] = 1e6
    sim.run(days=16, record=0, metrics=[])
    come = sim.alive
    sim.run(days=5, record=0, metrics=[])
    assert not come.all()
    assert not (sim.alive & ~come).any()


def test_a_larger_harvest_keeps_more_people_alive_and_happier():
    sizes = {"harvest_size": [40, 60, 100]}
    metrics = ["alive.last", "mood.mean"]
    found = ns.sweep_points(COLONY, sizes, metrics, days=30, agents=PEOPLE, worlds=30)
    assert (found.diff().iloc[1:] > 0).all(axis=None)
