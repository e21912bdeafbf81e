"""`tune` and `fit` find a town's numbers."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from town.hamlet import SHARED
from town.shopping import DISTANCES, STILL, TOWN, VENUES, mean_and_error, shares

import needsim as ns

WAY = {"days": 1 / 24, "agents": 2000, "measures": {"way": "shop.km"}, **TOWN}
LEEDS = SHARED / "town"


def with_parts(model=STILL, **parts):
    return ns.Model.from_dict(model.to_dict() | parts)


def assert_gives(chances, target, tuning, agents):
    """The exact mean trip is within the target, but for the error of the check."""
    mean, error = mean_and_error(DISTANCES, chances, agents * tuning.check_worlds)
    assert tuning.met
    assert mean == pytest.approx(target, abs=0.02 * target + 4 * error)


def test_the_decay_with_distance_is_tuned_to_the_mean_way():
    target = shares(decay=0.7) @ DISTANCES
    tuning = ns.tune(STILL, {"decay": (0, 5)}, {"way.mean": target}, **WAY)
    assert_gives(shares(tuning.values["decay"]), target, tuning, 2000)


def test_a_venue_parameter_is_tuned():
    setting = WAY | {"venues": VENUES.assign(area=[1, 2, None])}
    tuning = ns.tune(STILL, {"shop.area": ns.log(0.1, 1000)}, {"way.mean": 13}, **setting)
    assert_gives(shares(areas=np.array([1, 2, tuning.values["shop.area"]])), 13, tuning, 2000)


def test_the_mean_of_the_trips_that_are_made_is_tuned_through_two_counters():
    counters = {name: {"max": 1e6, "start": 0} for name in ("travelled", "trips")}
    actions = {
        "walk": {"travel": True, "minutes": 60, "on_start": {"travelled": "trip.km", "trips": 1}},
        "buy": {"place": "shop", "forced": "hour % 6 == 0", "minutes": 60},
    }
    model = with_parts(attributes=counters, actions=actions)
    measures = {"mean_trip": "world_mean(travelled) / max(world_mean(trips), 1e-9)"}
    setting = {"days": 1, "agents": 300, "measures": measures, **TOWN}
    tuning = ns.tune(model, {"decay": (0, 5)}, {"mean_trip.last": 11}, **setting)
    assert_gives(shares(tuning.values["decay"]), 11, tuning, 4 * 300)
    check = {"worlds": tuning.check_worlds, "seed": tuning.check_seed}
    trips = ns.Simulation(tuning.model, 300, **check, **TOWN).run(days=1).trips
    mean = np.average(trips.km, weights=trips.trips)
    assert tuning.achieved["mean_trip.last"] == pytest.approx(mean)


def test_fit_finds_the_decay_and_a_venue_parameter_from_when_people_travel():
    # All set out at midnight, and are on the way for 1, 2 or 3 hours.
    actions = {
        "walk": {"travel": True, "minutes": "12 * trip.km"},
        "buy": {"place": "shop", "forced": "time == 0", "minutes": 1440},
    }
    chances = shares(decay=1, areas=np.array([1, 2, 6]))
    walking = np.zeros(24)
    walking[:3] = chances[::-1].cumsum()[::-1]
    observed = pd.DataFrame({"hour": range(24), "walk": walking})
    bounds = {"decay": (0, 4), "shop.area": (1, 12)}
    town = TOWN | {"venues": VENUES.assign(area=[1, 2, None])}
    fit = ns.fit(
        with_parts(actions=actions), bounds, observed, days=1, agents=400, budget=120, **town
    )
    found = shares(fit.values["decay"], areas=np.array([1, 2, fit.values["shop.area"]]))
    searched = 400 * fit.check_worlds / 16
    assert found == pytest.approx(chances, abs=4 * np.sqrt(0.25 / searched))
    assert (fit.intervals.low <= [1, 6]).all()
    assert (fit.intervals.high >= [1, 6]).all()
    assert fit.attrs["town"].startswith("4 zones")


@pytest.mark.skipif(not LEEDS.exists(), reason="the real towns are not here")
def test_tune_finds_leedss_decay_with_distance_from_its_mean_trip():
    flows = pd.read_csv(LEEDS / "leeds_commuters.csv")
    town = ns.Map.from_points(pd.read_csv(LEEDS / "leeds_zones.csv", index_col="zone"))
    jobs = flows.groupby("work").commuters.sum()
    offices = pd.DataFrame({"place": "office", "zone": jobs.index, "jobs": jobs})
    # Each zone has as many people, who stand for its commuters.
    living = flows.groupby("home").commuters.sum()
    table = living.repeat(each := 100).reset_index().reset_index(names="person")
    people = ns.Population(table, household="person", home="home", weight="commuters")
    office = ns.Place(
        "office",
        scope="world",
        parameters={"jobs": 1},
        size="office.jobs",
        pull="exp(-decay * trip.km)",
    )
    model = ns.Model(
        step_minutes=60,
        map={"km": 1},
        parameters={"decay": 0.6},
        needs=STILL.needs,
        places=[office],
    )

    tuning = ns.tune(
        model,
        {"decay": (0, 1)},
        {"commute.mean": (5.527 - 0.03, 5.527 + 0.03)},
        days=1 / 24,
        agents=people,
        measures={"commute": "office.km"},
        map=town,
        venues=offices,
    )

    # The mean trip falls with the decay by its variance within zones.
    km = town["km"].loc[living.index, jobs.index].to_numpy()
    chances = jobs.to_numpy() * np.exp(-0.25 * km)
    chances /= chances.sum(axis=1, keepdims=True)
    variances = (chances * km**2).sum(axis=1) - (chances * km).sum(axis=1) ** 2
    weights = living.to_numpy() / living.sum()
    error = np.sqrt(weights**2 @ variances / (each * tuning.check_worlds))
    tolerance = (0.03 + 4 * error) / (weights @ variances)
    assert tolerance < 0.01
    assert tuning.met
    assert tuning.values["decay"] == pytest.approx(0.250, abs=tolerance)


def test_a_fits_interval_covers_the_truth_where_a_whole_world_goes_out_together():
    when = "between(hour - begin - own - 15 * world_mean(own), 0, 1)"
    model = ns.Model(
        step_minutes=30,
        start_hour=0,
        needs=STILL.needs,
        parameters={"begin": 11, "own": "uniform(-1, 1)"},
        places=[ns.Place("hall", scope="world")],
        actions=[ns.Action("meet", place="hall", forced=when, minutes=180)],
    )
    people = ns.Population(pd.DataFrame({"hh": range(40)}), household="hh")
    trials, covered = 12, 0
    for seed in range(trials):
        result = ns.Simulation(model, people, worlds=10, seed=100 + seed).run(
            days=1, bin_minutes=60
        )
        day = pd.DataFrame({"hour": range(24), "meet": result.series["meet.share"].mean("world")})
        setting = {"days": 1, "agents": people, "worlds": 2, "seed": seed, "budget": 50}
        found = ns.fit(model.replace({"begin": 9}), {"begin": (7, 15)}, day, **setting).intervals
        covered += found.low.item() <= 11 <= found.high.item()
    assert covered >= stats.binom.ppf(0.001, trials, 0.95)
