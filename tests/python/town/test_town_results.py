"""A run's trips, visits and episodes in a town."""

import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from town.hamlet import MODEL, people, simulation, venues

import needsim as ns
from needsim.simulation.run_data import HOMEWARD


def test_trips_are_everybodys_with_their_weights():
    trips = simulation().run(hours=7, record=0).trips
    assert list(trips) == ["origin", "destination", "goal", "mode", "trips", "km"]
    assert set(trips.itertuples(index=False, name=None)) == {
        ("east", "mid", "work", "walk", 1.0, 3),
        ("west", "east", "work", "walk", 2.0, 4),
        ("east", "east", "work", "walk", 0.5, 1),
        ("mid", "mid", "work", "walk", 4.0, 1),
        ("mid", "east", "home", "walk", 1.0, 2),
        ("east", "west", "home", "walk", 2.0, 5),
        ("east", "east", "home", "walk", 0.5, 1),
        ("mid", "mid", "home", "walk", 4.0, 1),
    }
    assert trips.groupby("goal", observed=True).trips.sum().to_dict() == {"work": 7.5, "home": 7.5}
    assert trips["mode"].cat.categories.tolist() == ["walk"]


def test_worlds_have_their_own_trips_and_visits():
    result = simulation(worlds=3).run(hours=7, bin_minutes=60, by="lives")
    assert result.trips.groupby("world").trips.sum().tolist() == [15] * 3
    assert result.visits.entered.dims == ("time", "world", "venue")
    assert result.visits.entered.sum(["time", "venue"]).values.tolist() == [4] * 3


def test_a_users_name_wins_over_a_column_of_ours():
    walk, work, _ = MODEL.actions
    actions = [walk, dataclasses.replace(work, name="home")]
    model = dataclasses.replace(MODEL, map={"km": 1, "trips": 7}, actions=actions)
    trips = ns.Simulation(model, 2).run(hours=7).trips
    assert trips[["goal", "trips", "trips_"]].values.tolist() == [["home_", 2, 7], ["home", 2, 7]]


def test_visits_count_who_is_inside_without_weights(tmp_path):
    visits = simulation().run(hours=6, bin_minutes=60).visits
    assert visits.present.dims == ("time", "venue")
    assert visits.hour.values.tolist() == [7, 8, 9, 10, 11, 12]
    assert visits.place.values.tolist() == ["pub", "office", "office", "pub"]
    assert visits.zone.values.tolist() == ["west", "mid", "east", "east"]
    # One comes to the mill at 8:10, and one at 8:30.
    assert visits.present.sel(venue="mill").values == pytest.approx([0, 8 / 6, 2, 2, 2, 0])
    assert visits.entered.sel(venue="mill").values.tolist() == [0, 2, 0, 0, 0, 0]
    assert not visits.turned_away.any()
    visits.to_netcdf(tmp_path / "visits.nc")
    assert xr.load_dataset(tmp_path / "visits.nc").equals(visits)


def test_visits_have_the_venues_own_ids_where_numbers_and_a_places_name_mix():
    table = venues()[1:3].set_axis([7, 8])
    result = simulation(agents=people(office=[7, 8, 8, 8]), venues=table).run(
        hours=3, bin_minutes=60
    )
    joined = result.venues.assign(entered=result.visits.entered.sum("time").to_series())
    assert joined.entered.to_dict() == {7: 1, 8: 3, "pub": 0}


def test_those_who_find_no_seat_are_counted():
    sim = ns.Simulation(MODEL.replace({"office.seats": 2}), 5)
    visits = sim.run(hours=1.5, bin_minutes=10).visits.sel(venue="office").isel(time=-1)
    assert [visits[name].item() for name in ("present", "entered", "turned_away")] == [2, 2, 3]


def test_episodes_say_where_and_what_for():
    result = simulation(agents=people(pub="crown")).run(hours=15)
    own = result.episodes.query("id == 'a'")
    columns = ["action", "drive", "venue", "origin", "destination", "goal"]
    assert all(own[name].dtype == "category" for name in columns)
    assert own[columns].astype(object).fillna("").values.tolist() == [
        ["walk", "", "", "east", "mid", "work"],
        ["work", "", "mill", "", "", ""],
        ["walk", "", "", "mid", "east", "home"],
        ["walk", "social", "", "east", "west", "drink"],
        ["drink", "social", "crown", "", "", ""],
        ["walk", "", "", "west", "east", "home"],
    ]
    raw = result._data.episodes
    assert ((raw.drive == HOMEWARD) == (result.episodes.goal == "home")).all()
    assert -1 not in raw.drive


def test_a_model_without_a_town_has_none_of_it():
    result = ns.Simulation(ns.example("household")).run(hours=5, bin_minutes=60)
    assert not {"venue", "origin", "destination", "goal"} & set(result.episodes)
    for name in ("trips", "visits"):
        with pytest.raises(ValueError, match=rf"this model has no {name}"):
            getattr(result, name)


def test_a_run_says_how_to_keep_what_it_did_not():
    with pytest.raises(ValueError, match=r"kept no visits; give it `bin_minutes`"):
        _ = simulation().run(hours=1).visits
    kept, spared = (simulation().run(hours=7, bin_minutes=60, town=town) for town in (True, False))
    with pytest.raises(ValueError, match=r"kept no trips; leave out town=False"):
        _ = spared.trips
    assert spared.series.identical(kept.series)
    pd.testing.assert_frame_equal(spared.episodes, kept.episodes)


def test_a_run_without_a_step_or_a_venue_has_empty_tables():
    result = simulation().run(hours=0.01, bin_minutes=60)
    assert result.trips.empty
    assert dict(result.visits.sizes) == {"time": 0, "venue": 4}
    walks = dataclasses.replace(MODEL, places=[], actions=MODEL.actions[:1])
    result = ns.Simulation(walks).run(hours=2, bin_minutes=60)
    assert dict(result.visits.sizes) == {"time": 2, "venue": 0}


def assert_same(one, other):
    for table in ("trips", "episodes", "venues"):
        pd.testing.assert_frame_equal(getattr(one, table), getattr(other, table))
    assert one.visits.identical(other.visits)


def test_a_pickled_result_keeps_its_town():
    result = simulation().run(days=1, bin_minutes=60)
    again = pickle.loads(pickle.dumps(result))
    assert_same(again, result)
    pd.testing.assert_frame_equal(again.map.points, result.map.points)


def test_a_stopped_run_keeps_the_trips_and_visits_before_the_fault():
    model = MODEL.replace({"social.decay": "0.001 * sqrt(13 - time)"})
    sim = simulation(model)
    with pytest.raises(ns.SimulationError):
        sim.run(days=1, bin_minutes=60)
    partial = sim.partial_result
    assert len(partial.trips) > 8
    assert_same(partial, simulation(model).run(hours=partial.steps / 6, bin_minutes=60))


@pytest.mark.parametrize("later", [False, True])
def test_a_replay_has_the_same_town(later):
    def run(record):
        sim = simulation(worlds=2)
        if later:
            sim.advance(1.25)
            sim.add_agent(household=40, home="east")
        return sim.run(days=2, record=record)

    diary = run(1).diary()
    pd.testing.assert_frame_equal(diary, run("all").diary())
    assert np.isin(["walk", "work", "drink"], diary.astype(object).fillna("")).all()
