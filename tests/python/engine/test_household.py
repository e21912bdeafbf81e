import numpy as np
import pytest

import needsim as ns


@pytest.fixture(scope="module")
def month():
    sim = ns.Simulation(ns.example("household"), 4, worlds=100)
    sim.run(days=4, record=0)
    return sim.run(days=26, record="all", record_minutes=1440)


@pytest.mark.parametrize(
    ("metric", "expected", "within"),
    [
        ("sleep.hours_per_day", 8.0, 0.15),
        ("eat.hours_per_day", 1.35, 0.15),
        ("chat.hours_per_day", 1.38, 0.15),
        ("play.hours_per_day", 3.8, 0.15),
        ("eat.starts_per_day", 3.0, 0.05),
        ("mood.mean", 0.67, 0.01),
    ],
)
def test_the_household_has_its_known_day(month, metric, expected, within):
    assert month.summary[metric].mean() == pytest.approx(expected, abs=within)


def test_the_household_goes_to_bed_near_half_past_ten(month):
    starts = month.episodes.query("action == 'sleep'")["start"]
    hours_after_noon = (8 + starts - 12) % 24
    assert 12 + hours_after_noon.mean() == pytest.approx(22.5, abs=20 / 60)


def test_nobody_in_the_household_starves(month):
    assert month.summary["hunger.min"].min() > 0


def test_100000_agents_share_one_larder_in_order_of_need():
    agents, meals = 100_000, 30_000
    hunger = np.random.default_rng(0).permutation(np.linspace(0.02, 0.14, agents))
    changes = {"food.capacity": agents, "food.start": meals, "food.rate": 0, "chronotype": 0}
    sim = ns.Simulation(
        ns.example("household"), agents, overrides={"hunger.start": hunger, **changes}
    )
    result = sim.run(hours=2, metrics=["eat.starts_per_day", "food.max"], record=0)
    fed = result.summary["eat.starts_per_day"].to_numpy() > 0
    assert np.array_equal(np.flatnonzero(fed), np.sort(np.argsort(hunger)[:meals]))
    assert (result.summary["food.max"] == 0).all()
