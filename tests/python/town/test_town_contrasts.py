"""Who is independent of whom in a town, and so how wide a contrast's interval is."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from town.shopping import DISTANCES, STILL, TOWN, people, shares

import needsim as ns

ERRANDS = {
    "walk": {"travel": True, "minutes": 60},
    "buy": {"place": "shop", "forced": "hour == 0", "minutes": 60},
}
MODEL = ns.Model.from_dict(STILL.to_dict() | {"actions": ERRANDS})
NO_TOWN = {"model": ns.Model(needs=STILL.needs), "map": None, "venues": None, "agents": 6}
HOUSEHOLDS = ns.Population(pd.DataFrame({"hh": [0, 0, 1, 1, 2, 2]}), household="hh")


def calm(model=MODEL, changes=None, **setting):
    setting = {"days": 0.25, "agents": people(), "worlds": 3, **TOWN} | setting
    return ns.contrast(model, changes or {"calm.decay": 0.02}, "calm.mean", **setting)


@pytest.mark.parametrize(
    "setting",
    [
        {"model": MODEL.replace({"shop.seats": 3})},
        {"model": MODEL.replace({"shop.seats": "10 * shop.area"})},
        {"model": MODEL.replace({"calm.weight": "here_total(1)"})},
        {"model": MODEL.replace({"shop.keep": "here_mean # of all\n (calm)"})},
        {"model": MODEL.replace({"shop.open": "world_mean(calm) < 2"})},
        {"changes": {"shop.seats": 3}},
        {"changes": {"calm.decay": "0.01 * here_total(1)"}},
        {"draws": {"shop.seats": [np.inf, 3]}},
        {"overrides": {"shop.seats": 3}},
        {"measures": {"company": "here_total(1)"}},
        {"measures": {"all": "world_mean(calm)"}},
        NO_TOWN | {"agents": HOUSEHOLDS, "measures": {"all": "world_mean(calm)"}},
        NO_TOWN | {"measures": {"company": "here_total(1)"}},
        {"agents": 6, "measures": {"all": "total(1)"}},
    ],
)
def test_seats_and_sums_beyond_a_household_make_a_world_one_cluster(setting):
    assert calm(**setting).attrs["clusters"] == "world"


@pytest.mark.parametrize(
    ("setting", "unit"),
    [
        ({}, "household"),
        ({"measures": {"all": "total(calm) # not world_mean(calm)"}}, "household"),
        ({"agents": 6}, "person"),
        (NO_TOWN | {"agents": HOUSEHOLDS, "measures": {"company": "here_total(1)"}}, "household"),
    ],
)
def test_venues_that_hold_any_number_tie_nobody_together(setting, unit):
    assert calm(**setting).attrs["clusters"] == unit


def test_one_crowded_world_has_no_interval_and_more_households_are_not_advised():
    with pytest.warns(ns.ModelWarning, match=r"not independent.*give worlds=20 or more$"):
        found = calm(MODEL.replace({"shop.seats": 3}), worlds=1)
    assert found[["low", "high"]].isna().all(axis=None)


def covered(truth, trials, model, changes, metric, **setting):
    rows = (ns.contrast(model, changes, metric, seed=seed, **setting) for seed in range(trials))
    return sum(row.low.item() <= truth <= row.high.item() for row in rows)


def test_the_interval_covers_the_truth_where_all_breathe_one_venues_air():
    # Each gets the mean dose of all 40, so within a world there is no spread at all.
    model = ns.Model(
        step_minutes=60,
        parameters={"dose": "uniform(0, 2)", "leak": 0},
        needs=STILL.needs,
        attributes=[ns.Attribute("got", start=0, rate="leak * here_mean(dose)")],
        places=[ns.Place("hall", scope="world")],
        actions=[ns.Action("meet", place="hall", forced=True, minutes=600)],
    )
    agents = ns.Population(pd.DataFrame({"hh": range(40)}), household="hh")
    count = covered(1, 100, model, {"leak": 1}, "got.last", days=1 / 24, agents=agents, worlds=8)
    assert count >= stats.binom.ppf(0.001, 100, 0.95)


def test_the_interval_covers_the_truth_among_independent_shoppers_of_one_world():
    truth = (shares(decay=0) - shares()) @ DISTANCES
    setting = {"days": 1 / 24, "agents": 100, "measures": {"way": "shop.km"}, **TOWN}
    count = covered(truth, 100, STILL, {"decay": 0}, "way.mean", **setting)
    assert count >= stats.binom.ppf(0.001, 100, 0.95)
