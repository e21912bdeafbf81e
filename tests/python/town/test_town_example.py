"""The `town` example lives human days, in a made-up town of any size and in none."""

import numpy as np
import pandas as pd
import pytest

import needsim as ns
from needsim.examples import made_up_town, time_use

MODEL = ns.example("town")
HEALTHY = MODEL.replace({"infected_for.start": 0})
TOWN = made_up_town(400)

#: The survey's activity for each action. It counts shopping as a chore, and travel as "other".
ACTIVITIES = {
    **dict.fromkeys(["walk", "drive", "idle"], "other"),
    **dict.fromkeys(["work", "work_at_home"], "work"),
    **dict.fromkeys(["eat", "lunch"], "eat"),
    **dict.fromkeys(["chores", "buy_food"], "chores"),
    **dict.fromkeys(["chat", "drink"], "social"),
    **{"sleep": "sleep", "wash": "hygiene", "relax": "leisure"},
}


def run(model=MODEL, days=14, **options):
    return ns.Simulation(model, **TOWN, threads=1).run(days=days, **options)


@pytest.fixture(scope="module")
def month():
    return run(HEALTHY, 28, bin_minutes=60, measures={"works": "employed"})


@pytest.mark.parametrize("table", ["fulltime_weekday", "retired_weekday"])
def test_its_weekdays_are_near_the_surveys(table):
    at_work = time_use.bouts(table)["share_doing"]["work"]
    model = HEALTHY.replace({"employed": f"uniform(0, 1) < {at_work}"})
    day = run(model, bin_minutes=30).tempogram(weekdays=range(5)).T.groupby(ACTIVITIES).sum().T
    gap = day - time_use.day(table)
    assert (24 * gap.mean()).abs().max() < 1.5
    assert (24 * gap.mean())[["sleep", "eat", "hygiene", "work"]].abs().max() < 0.6
    assert np.sqrt((gap**2).to_numpy().mean()) < 0.08


def test_nobody_is_refused_a_meal_or_stands_about(month):
    assert month.summary["eat.refused_hours_per_day"].max() == 0
    assert month.summary["idle.hours_per_day"].max() < 0.25
    meals = month.summary[["eat.starts_per_day", "lunch.starts_per_day"]].sum(axis=1)
    assert meals.between(2.5, 3.5).all()


def test_a_day_at_the_office_has_a_lunch(month):
    days_in = month.visits["entered"].groupby("place").sum().sum("time").sel(place="office").item()
    assert 28 * month.summary["lunch.starts_per_day"].sum() == pytest.approx(days_in, rel=0.05)


def test_want_of_money_keeps_some_from_the_pub(month):
    rich = run(HEALTHY.replace({"allowance": 100}), 28)
    jobless = month.summary["works.mean"] == 0
    before, after = (each.summary["drink.starts_per_day"][jobless].mean() for each in (month, rich))
    assert before < 0.9 * after


def test_the_diagnosis_finds_nothing():
    assert run(days=28, record="all", record_minutes=240).diagnose() == []


def test_the_infection_spreads_through_the_air_and_less_with_the_pubs_shut():
    def caught(changes):
        model = MODEL.replace({"infected_for.start": "48 * (uniform(0, 1) < 0.05)", **changes})
        summary = run(model, 21).summary
        return ((summary["infected_for.min"] == 0) & (summary["infected_for.last"] > 0)).sum()

    assert caught({"quanta": 0}) == 0 < caught({"pubs_close_at": -1}) < 0.8 * caught({})


def test_a_lockdown_leaves_only_shops_and_essential_offices_open():
    result = run(HEALTHY.replace({"lockdown_from": 0}), 5, bin_minutes=1440)
    entered, venues = result.visits["entered"].sum("time").to_pandas(), TOWN["venues"]
    stays_open = (venues["place"] == "shop") | (venues["essential"] == 1)
    assert entered[~stays_open].sum() == 0 < entered[stays_open].min()
    assert result.means()["work_at_home.hours_per_day"] > result.means()["work.hours_per_day"]


@pytest.mark.parametrize("step_minutes", [10, 60])
@pytest.mark.parametrize("town", [{"agents": 1}, {"agents": 4}, made_up_town(1), made_up_town(60)])
def test_people_work_eat_and_sleep_in_any_town_and_at_a_long_step(town, step_minutes):
    model = HEALTHY.replace({"step_minutes": step_minutes, "employed": 1})
    means = ns.Simulation(model, **town).run(days=14).means()
    assert 4 < means["work.hours_per_day"] + means["work_at_home.hours_per_day"] < 6.5
    assert 7 < means["sleep.hours_per_day"] < 9
    assert means["hunger.mean"] > 0.5


def test_a_made_up_town_has_the_size_that_is_asked_for():
    town = made_up_town(1234, venues=77, zones=9)
    assert (len(town["agents"]), len(town["venues"]), len(town["map"].zones)) == (1234, 77, 9)
    assert set(town["venues"]["place"]) == {"office", "shop", "pub"}
    assert set(town["agents"].frame.groupby("household").size()) == {1, 2, 3, 4, 5}


def test_a_seed_fixes_the_town():
    again, other = made_up_town(400), made_up_town(400, seed=1)
    pd.testing.assert_frame_equal(again["venues"], TOWN["venues"])
    pd.testing.assert_frame_equal(again["agents"].frame, TOWN["agents"].frame)
    assert not other["venues"].equals(TOWN["venues"])


@pytest.mark.parametrize(("name", "number"), [("people", 0), ("venues", 2), ("zones", 1)])
def test_too_small_a_town_is_refused(name, number):
    with pytest.raises(ValueError, match=f"{name} must be {number + 1} or more"):
        made_up_town(**{name: number})
