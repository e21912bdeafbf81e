"""Events, against answers that are known beforehand."""

import math

import numpy as np
import pytest

import needsim as ns

INSULT = ns.Event("insulted", mood=-0.05, hours=10, stacks=3, stack_multiplier=0.75)


def steady(*events, **fields):
    """A model in which mood stays at 0.5, and food at 100, unless an event moves them."""
    needs, stocks = [ns.Need("calm", start=0.5)], [ns.Stock("food", start=100)]
    return ns.Model(needs=needs, stocks=stocks, events=events, **fields)


@pytest.mark.parametrize("step", [1, 3.6, 10, 60, 480])
@pytest.mark.parametrize("agents", [1, 10])
def test_a_household_event_changes_a_stock_once_for_all(agents, step):
    blight = ns.Event("blight", scope="household", when="day >= 1", changes={"food": "-0.5 * food"})
    sim = ns.Simulation(steady(blight, step_minutes=step), agents)
    summary = sim.run(days=4).summary
    assert sim["food"] == 50
    assert summary["blight.times_per_day"].tolist() == pytest.approx([1 / 4] * agents)


@pytest.mark.parametrize("step", [10, 60, 1440])
@pytest.mark.parametrize("scope", ["agent", "household"])
def test_an_event_at_a_rate_has_fired_as_often_as_poisson_says_at_any_step(scope, step):
    worlds, fire = 3000, ns.Event("fire", scope=scope, per_hour=1 / 360)
    sim = ns.Simulation(steady(fire, step_minutes=step), worlds=worlds, seed=step)
    times = sim.run(days=60, metrics="fire.times_per_day", record=0).summary["fire.times_per_day"]
    share = 1 - math.exp(-4)
    error = math.sqrt(share * (1 - share) / worlds)
    assert np.mean(times > 0) == pytest.approx(share, abs=4 * error)


def insulted_hourly(times):
    """Mood at each whole hour, when an insult comes at each of the first `times`."""
    sim, moods = ns.Simulation(steady(INSULT, step_minutes=20)), []
    for hour in range(15):
        if hour < times:
            sim.trigger("insulted")
        moods.append(sim.mood.item())
        sim.run(hours=1)
    return moods


def test_stacked_occurrences_each_count_for_less_and_a_fourth_only_prolongs_them():
    one, two, three = 0.5 - 0.05, 0.5 - 0.0875, 0.5 - 0.115625
    assert insulted_hourly(3) == pytest.approx([one, two, *[three] * 8, two, one, 0.5, 0.5, 0.5])
    assert insulted_hourly(4) == pytest.approx([one, two, *[three] * 9, two, one, 0.5, 0.5])


def test_a_condition_fires_its_event_each_time_that_it_becomes_true():
    dusk = ns.Event("dusk", when="hour >= 20")
    events = ns.Simulation(steady(dusk, step_minutes=5)).run(days=3).events
    assert events.time.tolist() == pytest.approx([12, 36, 60])


def test_an_event_that_undoes_its_cause_can_fire_at_the_very_next_test():
    tithe = ns.Event("tithe", scope="household", when="food > 100", changes={"food": "100 - food"})
    sim = ns.Simulation(steady(tithe, step_minutes=30), overrides={"food.rate": 1})
    assert sim.run(days=1).summary["tithe.times_per_day"].item() == pytest.approx(48)


def test_events_cannot_take_mood_out_of_its_range():
    news = ns.Event("news", hours=1)
    sim = ns.Simulation(steady(news), 2, overrides={"news.mood": [-0.7, 0.7]})
    sim.trigger("news")
    assert sim.mood.tolist() == [0, 1]
