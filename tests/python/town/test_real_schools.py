"""San Francisco's people in the `town` example, with schools added as the guide adds them.

The schools are made up. The expected figures follow from the tables and the timetable.
"""

import json

import numpy as np
import pandas as pd
import pytest
from town.hamlet import SHARED

import needsim as ns
from needsim.cli import main

FOLDER = SHARED / "town"
pytestmark = pytest.mark.skipif(not FOLDER.exists(), reason="the real towns are not here")

#: By zone. There are 677 pupils, and 770 desks.
DESKS = pd.Series({7: 120, 9: 170, 11: 100, 16: 130, 20: 150, 25: 100})
SCHOOLS = [f"school{zone}" for zone in DESKS.index]


@pytest.fixture(scope="module")
def model():
    spec = ns.example("town").to_dict()
    spec["places"]["school"] = {
        "scope": "world",
        "parameters": {"desks": 30},
        "seats": "school.desks",
        "pull": "exp(-2 * trip.km)",
        "keep": "hour >= 15",
    }
    spec["actions"]["learn"] = {
        "place": "school",
        "forced": "pupil and weekday < 5 and between(hour, 8.5, 14)",
        "until": "hour >= 15",
    }
    parameters = spec["parameters"]
    parameters |= {"age": 40, "pemploy": 1, "employed": "pemploy <= 2"}
    parameters["pupil"] = "5 <= age <= 17 and not employed"
    parameters["air"] = f"20 * school.desks if at(school) else {parameters['air']}"
    parameters["night_out"] += " and age >= 21"
    return ns.Model.from_dict(spec)


@pytest.fixture(scope="module")
def people():
    table = pd.read_csv(FOLDER / "sf_people.csv", index_col="PERID")
    return table.assign(is_young=table.age.between(5, 17) & (table.pemploy > 2))


@pytest.fixture(scope="module")
def town(people):
    def rows(place, parameter, by_zone):
        table = pd.DataFrame({"place": place, "zone": by_zone.index, parameter: by_zone})
        return table.rename(index=lambda zone: f"{place}{zone}")

    zones = pd.read_csv(FOLDER / "sf_zones.csv", index_col="TAZ")
    venues = [
        rows("office", "jobs", zones.TOTEMP),
        rows("shop", "area", zones.RETEMPN),
        rows("pub", "tables", zones.HEREMPN // 100),
        rows("school", "desks", DESKS),
    ]
    return {
        "agents": ns.Population(people, household="household_id", home="TAZ"),
        "map": ns.Map(km=pd.read_csv(FOLDER / "sf_miles.csv", index_col="TAZ") * 1.609344),
        "venues": pd.concat(venues),
        "threads": 1,
    }


def test_a_week_of_school_and_work(model, people, town):
    result = ns.Simulation(model, **town).run(days=7, bin_minutes=60, record=0)
    starts = result.summary.set_axis(people.index)
    assert (starts["learn.starts_per_day"] > 0).equals(people.is_young)
    works = starts["work.starts_per_day"] + starts["work_at_home.starts_per_day"] > 0
    assert works.equals(people.pemploy <= 2)
    assert not starts["drink.starts_per_day"][people.age < 21].any()

    visits = result.visits.sel(venue=SCHOOLS)
    assert (visits.present.max("time").to_numpy() <= DESKS).all()
    assert visits.turned_away.sum() > 0
    lessons = (visits.day < 5) & (visits.hour >= 8) & (visits.hour < 15)
    assert visits.present.where(~lessons).sum() == 0
    # There are desks to spare, so those who are turned away find one and then keep it.
    fridays = visits.sel(time=visits.day == 4).sum("time")
    assert fridays.entered.sum() == people.is_young.sum()
    assert fridays.turned_away.sum() < visits.turned_away.sel(time=visits.day == 0).sum() / 4


def test_pupils_pick_a_school_near_home(model, people, town):
    km = town["map"]["km"].loc[people.TAZ[people.is_young], DESKS.index].to_numpy()
    chances = np.exp(-2 * km) / np.exp(-2 * km).sum(axis=1, keepdims=True)
    sim = ns.Simulation(model, **town, worlds=10)
    ways = sim.evaluate("school.km")[:, people.is_young]
    # The ways have a spread under 0.7 km, so the mean of 6,770 has an error under 0.009.
    assert ways.mean() == pytest.approx((chances * km).sum(axis=1).mean(), abs=0.03)


def test_closing_the_schools_for_one_day_in_two(model, town):
    shut = ns.contrast(
        model.replace({"school.seats": 1000}),
        {"school.open": "day != 1"},
        ["learn.starts_per_day", "relax.hours_per_day"],
        by="is_young",
        days=2,
        worlds=3,
        **town,
    )
    lessons = shut.loc["learn.starts_per_day"]
    assert lessons.loc[True, ["before", "after"]].tolist() == pytest.approx([1, 0.5])
    assert lessons.loc[False, ["before", "after"]].tolist() == [0, 0]
    # Some of the 3 hours a day that are freed go to leisure.
    leisure = shut.loc["relax.hours_per_day"].loc[True]
    assert 0 < leisure.low < leisure.difference < leisure.high < 3.5


def test_the_command_gives_the_same_day(model, town, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model.save("model.toml")
    town["map"]["km"].to_csv("km.csv")
    town["venues"].to_csv("venues.csv", index_label="id")
    command = "run model.toml --days 1 --threads 1 --json --map km.csv --venues venues.csv"
    command += " --household household_id --home TAZ --population"
    assert main([*command.split(), str(FOLDER / "sf_people.csv")]) == 0
    printed = json.loads(capsys.readouterr().out)
    expected = ns.Simulation(model, **town).run(days=1, record=0).means()
    for metric in ("learn.hours_per_day", "work.hours_per_day", "walk.hours_per_day", "mood.mean"):
        assert printed[metric] == pytest.approx(expected[metric])
