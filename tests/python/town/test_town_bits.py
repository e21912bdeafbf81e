"""A town has the same bits at any frame rate, on any threads, in any batch, and after a save."""

import pickle

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from comparing import readings
from reference.playing import play_directly_and_in_pieces
from reference.town_scenarios import resetting_town_of, steered_town_of, town_of

import needsim as ns

pytestmark = pytest.mark.filterwarnings("ignore:.* changes nothing, as no agent is of the type")

ZONES = 6
#: It has full doors, refunds, closings, plans, joint actions, deaths and all three sums.
MODEL = ns.Model.from_dict(
    {
        "step_minutes": 15,
        "map": {"km": 1},
        "parameters": {"zest": "uniform(0.5, 1.5)", "strictness": 0.2},
        "needs": {
            "hunger": {"decay": "0.15 * zest", "start": "uniform(0.2, 1)", "critical": 0.1},
            "social": {"decay": "0.2 * world_mean(zest * mood)", "start": "uniform(0.2, 1)"},
        },
        "attributes": {"dose": {"max": 1e6, "rate": "here_total(zest * hunger)"}},
        "stocks": {"food": {"start": "floor(uniform(0, 3))"}, "money": {"start": 40, "rate": 3.3}},
        "places": {
            "table": {"seats": 2, "approach": True},
            "shop": {"scope": "world", "pull": "trip.km ** -2", "seats": 4, "keep": 0.3},
            "pub": {
                "scope": "world",
                "parameters": {"price": 7.1, "opens": 8},
                "pull": "exp(-trip.km)",
                "seats": 6,
                "open": "(hour - pub.opens) % 4 < 3 and world_mean(zest * mood) > strictness",
                "keep": "here_mean(social)",
            },
        },
        "actions": {
            "walk": {"travel": True, "minutes": "17 * trip.km / zest"},
            "ride": {
                "travel": True,
                "when": "trip.km > 1.5",
                "preference": 2,
                "minutes": "9 * trip.km",
                "on_start": {"money": "-1.3 * trip.km"},
            },
            "eat": {"place": "table", "on_start": {"food": -1, "hunger": 0.5}, "minutes": 30},
            "buy": {"place": "shop", "on_start": {"money": -9.7, "food": 2}, "minutes": 20},
            "drink": {
                "place": "pub",
                "on_start": {"money": "-pub.price"},
                "on_interrupt": {"money": "0.3 * zest"},
                "rates": {"social": "0.2 + here_mean(social)"},
                "minutes": 70,
                "cooldown_minutes": 45,
            },
            "chat": {"participants": 2, "rates": {"social": 0.1}, "minutes": 30},
        },
        "life": {"ends": "chance(0.005)"},
    }
)


def town(size, is_shuffled=True, **arguments):
    noise, homes, count = np.random.default_rng(5), size // 3, max(size // 25, 4)
    household = noise.integers(homes, size=size)
    household = household if is_shuffled else np.sort(household)
    people = pd.DataFrame({"hh": household, "zone": household % ZONES, "w": noise.random(size)})
    venues = pd.DataFrame(
        {"place": np.resize(["pub", "shop"], count), "zone": noise.integers(ZONES, size=count)}
    )
    venues["opens"] = np.where(venues.place == "pub", noise.uniform(7, 9, count), np.nan)
    return ns.Simulation(
        MODEL,
        ns.Population(people, household="hh", home="zone", weight="w"),
        map=ns.Map(km=noise.uniform(0.3, 3, (ZONES, ZONES))),
        venues=venues,
        **{"seed": 3, "threads": 1, **arguments},
    )


def town_readings(sim):
    places = [place.name for place in sim.model.places if place.scope == "world"]
    own = {place: sim.venue_in_mind(place).tolist() for place in places}
    own |= {text: sim.evaluate(text).tolist() for text in ("at(home)", "home.km", "trip.km")}
    return readings(sim) | own | {"venue": sim.venue.tolist(), "goal": sim.goal.tolist()}


def assert_same_future(one, other, hours=6):
    assert town_readings(one) == town_readings(other)
    first, second = (sim.run(hours=hours, bin_minutes=60, record=50) for sim in (one, other))
    for table in ("summary", "episodes", "trips"):
        pd.testing.assert_frame_equal(
            getattr(first, table), getattr(second, table), check_exact=True
        )
    xr.testing.assert_equal(first.visits, second.visits)
    xr.testing.assert_equal(first.series, second.series)
    assert town_readings(one) == town_readings(other)
    assert first.visits.turned_away.sum() > 0
    assert set(first.trips["mode"]) == {"walk", "ride"}


@pytest.mark.parametrize("frames", [1, 7, 24, 601])
def test_the_frame_rate_changes_no_bit(frames):
    whole, ticked = town(90, notices=True), town(90, notices=True)
    whole.run(hours=6)
    for _ in range(frames):
        ticked.tick(6 * ticked.clock.seconds_per_hour / frames)
        ticked.evaluate("pub.km + here_total(hunger)")
    assert ticked.poll() == whole.poll()
    assert_same_future(whole, ticked)


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_threads_that_share_one_world_change_no_bit(is_shuffled):
    alone, shared = (town(9000, is_shuffled, threads=n, notices=True) for n in (1, 2))
    assert_same_future(alone, shared)
    for sim in (alone, shared):
        sim.tick(0.1 * sim.clock.seconds_per_hour)
        sim.start_action("drink", np.arange(9000) % 3 == 0)
    assert_same_future(alone, shared, hours=2.9)
    assert alone.poll() == shared.poll()


@pytest.mark.parametrize("size", [7, 150])
def test_a_world_has_the_same_bits_in_any_batch(size):
    prices = np.linspace(3, 12, 40)[:, None]
    few, many = (
        town(size, worlds=n, threads=threads, overrides={"pub.price": prices[:n]})
        for n, threads in ((3, 1), (40, 2))
    )
    small, large = (sim.run(hours=12, bin_minutes=60) for sim in (few, many))
    among_many = town_readings(many)
    for name, own in town_readings(few).items():
        assert own == (among_many[name] if name == "time" else among_many[name][:3]), name
    xr.testing.assert_equal(small.visits, large.visits.isel(world=slice(3)))
    first_three = large.trips[large.trips.world < 3].reset_index(drop=True)
    pd.testing.assert_frame_equal(small.trips, first_three, check_exact=True)
    assert len(small.trips) > 10


@pytest.mark.parametrize("hours", [2, 2.1], ids=["on a boundary", "in mid-step"])
@pytest.mark.parametrize("way", ["save", "pickle", "fork"])
def test_a_copy_made_in_mid_trip_changes_no_bit(way, hours, tmp_path):
    sim = town(90)
    sim.run(hours=hours)
    sim.start_action("drink", np.arange(90) % 4 == 0)
    assert {"drink", "buy"} <= set(sim.goal[sim.evaluate("trip.km") > 0])
    assert any(venue is not None for venue in sim.venue)
    if way == "save":
        sim.save(tmp_path / "town")
        copied = ns.Simulation.load(tmp_path / "town")
    else:
        copied = sim.fork() if way == "fork" else pickle.loads(pickle.dumps(sim))
    assert_same_future(sim, copied)


@pytest.mark.parametrize("author", [town_of, steered_town_of, resetting_town_of])
@pytest.mark.parametrize("seed", range(2))
def test_any_town_has_the_same_bits_in_frames_and_with_a_save_after_each_call(author, seed):
    play_directly_and_in_pieces(author(seed), town_readings)
