"""Where agents are, newcomers and moves, and copies of a town's simulation."""

import copy
import dataclasses
import datetime
import pickle

import numpy as np
import pandas as pd
import pytest
from forging import edit_save, pack, unpack
from town.hamlet import MODEL, ZONES, frame, people, simulation, town_map, venues

import needsim as ns

OFFICES = ["mill", "bank", "bank", "mill"]
HOMES = ["east", "west", "east", "mid"]


def test_a_simulation_tells_where_each_is_and_where_each_is_going():
    sim = simulation()
    assert sim.venue.tolist() == sim.goal.tolist() == [None] * 4
    assert sim.venue_in_mind("office").tolist() == OFFICES
    sim.advance(1.5)  # They have 30, 40, 10 and 10 minutes to walk.
    assert sim.venue.tolist() == [None, None, "bank", "mill"]
    assert sim.goal.tolist() == ["work", "work", None, None]
    sim.advance(1)
    assert sim.venue.tolist() == OFFICES
    assert not sim.venue.flags.writeable


def test_a_model_without_a_town_has_nobody_anywhere():
    sim = ns.Simulation(ns.example("household"), 2, worlds=3)
    assert sim.venue.tolist() == sim.goal.tolist() == [[None, None]] * 3
    assert sim.map is None
    assert sim.venues.empty
    assert "home" not in sim.people


def test_only_a_world_place_has_a_venue_in_mind():
    with pytest.raises(KeyError, match=r"no place 'bath' with scope = \"world\"; .*office, pub"):
        simulation().venue_in_mind("bath")


def test_a_notice_of_a_trip_has_its_goal():
    sim = simulation(notices=True)
    sim.advance(7)
    told = [(n.name, n.goal) for n in sim.poll() if n.agent == 0 and n.kind == "started"]
    assert told == [("walk", "work"), ("work", None), ("walk", None)]


def test_a_newcomer_lives_with_its_household_or_where_it_founds_one():
    sim = simulation()
    sim.add_agent(household=20)
    sim.add_agent(household=30, home="east")
    sim.add_agent(household=40, home="mid")
    sim.add_agent(household=50)
    assert sim.people.home.tolist() == [*HOMES, "mid", "east", "mid", "west"]
    zones = sim.venues.zone[sim.venue_in_mind("office")]
    km = [sim.map["km"].loc[pair] for pair in zip(sim.people.home, zones, strict=True)]
    assert sim["office.km"].tolist() == km


def test_a_mover_is_at_its_new_home_and_is_grouped_by_it():
    sim = simulation()
    sim.advance(3)
    sim.move_agent(40, id="a", home="west")
    sim.move_agent(30, id="d")
    assert sim.people.home.tolist() == ["west", "west", "east", "east"]
    assert sim.venue.tolist() == [None, "bank", "bank", None]
    assert sim["office.km"].tolist() == [2, 0, 0, 3]
    assert sim.run(hours=1).means(by="lives").index.tolist() == ["east", "west"]


@pytest.mark.parametrize(
    ("household", "home", "message"),
    [
        (40, "easst", r"home: the map has no zone 'easst'; did you mean 'east'"),
        (20, "east", r"home: that household lives in the zone 'mid', not 'east'"),
    ],
)
def test_a_bad_home_is_refused_and_changes_nothing(household, home, message):
    sim = simulation()
    with pytest.raises(ValueError, match=message):
        sim.add_agent(household=household, home=home)
    with pytest.raises(ValueError, match=message):
        sim.move_agent(household, id="a", home=home)
    pd.testing.assert_frame_equal(sim.people, simulation().people)


def test_a_home_needs_a_map():
    with pytest.raises(ValueError, match=r"home: there is no map"):
        ns.Simulation(MODEL).add_agent(home="west")


def without_pubs(model):
    return dataclasses.replace(model, places=model.places[::2], actions=model.actions[:2])


def with_a_park(model):
    return dataclasses.replace(model, places=[ns.Place("park", scope="world"), *model.places])


def replace_one(sim):
    sim.remove_agent(id="b")
    sim.add_agent(household=40, home="mid", replace=1)


PLAINER = dataclasses.replace(
    without_pubs(MODEL.replace({"walk.minutes": 20})),
    map={},
    places=[ns.Place("office", scope="world"), ns.Place("pub", scope="world")],
)
CHANGES = {
    "nothing": lambda sim: None,
    "a newcomer": lambda sim: sim.add_agent(household=40, home="east"),
    "a replacement": replace_one,
    "a move": lambda sim: sim.move_agent(40, id="b", home="mid"),
    "an override": lambda sim: sim.override({"pub.price": 20}),
    "a place is gone": lambda sim: sim.reload(without_pubs(MODEL)),
    "a place is new": lambda sim: sim.reload(with_a_park(MODEL)),
    "a measure and a parameter are gone": lambda sim: sim.reload(PLAINER),
}


def saved(sim, tmp_path):
    sim.save(tmp_path / "town.needsim")
    return ns.Simulation.load(tmp_path / "town.needsim")


COPIES = {
    "fork": lambda sim, _: sim.fork(),
    "deepcopy": lambda sim, _: copy.deepcopy(sim),
    "pickle": lambda sim, _: pickle.loads(pickle.dumps(sim)),
    "save": saved,
    "save, then pickle": lambda sim, path: pickle.loads(pickle.dumps(saved(sim, path))),
    "save twice": lambda sim, path: saved(saved(sim, path), path),
}


def assert_same_future(sim, twin):
    pd.testing.assert_frame_equal(sim.people, twin.people)
    pd.testing.assert_frame_equal(sim.venues, twin.venues)
    one, other = (each.run(days=2, bin_minutes=60) for each in (sim, twin))
    for table in ("summary", "episodes", "trips"):
        pd.testing.assert_frame_equal(getattr(one, table), getattr(other, table), check_exact=True)
    assert one.visits.identical(other.visits)
    assert len(one.trips)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("way", COPIES)
def test_a_copy_in_mid_trip_has_the_same_future(change, way, tmp_path):
    sim = simulation(worlds=2, seed=3)
    sim.advance(1.25)
    CHANGES[change](sim)
    assert sim.venues.index.tolist() == sim._core.venue_table()[0]
    assert_same_future(sim, COPIES[way](sim, tmp_path))


@pytest.mark.parametrize("way", COPIES)
@pytest.mark.parametrize(
    "given", [{}, {"map": town_map()}, {"venues": venues().drop(columns="zone")}], ids=list
)
def test_a_copy_of_a_town_that_lacks_a_table_has_the_same_future(way, given, tmp_path):
    sim = ns.Simulation(MODEL, 3, **given)
    sim.advance(1.1)
    sim.add_agent()
    assert_same_future(sim, COPIES[way](sim, tmp_path))


@pytest.mark.parametrize("way", COPIES)
def test_a_reset_gives_the_populations_homes_and_first_venues_again(way, tmp_path):
    sim = simulation(MODEL.replace({"office.keep": 0}), worlds=8)
    sim.advance(7)
    assert sim.venue_in_mind("office").tolist() != [OFFICES] * 8
    sim = COPIES[way](sim, tmp_path)
    sim.reset()
    assert sim.venue_in_mind("office").tolist() == [OFFICES] * 8
    assert sim["office.km"].tolist() == [[3, 4, 1, 1]] * 8


@pytest.mark.parametrize(
    "labels",
    [
        [40, 30, 20, 10],
        [0.5, 1.5, 2.5, 3.5],
        ["a", 1, 2.5, "é"],
        [("x", 1), ("x", 2), ("y", 1), ("y", 2)],
        [2**70, 1, 2, 3],
        list(pd.date_range("2020-01-01", periods=4, tz="UTC")),
        [datetime.date(2020, 1, day) for day in range(1, 5)],
    ],
    ids=repr,
)
def test_labels_of_any_dtype_come_back_in_results_and_from_a_save(labels, tmp_path):
    zone, id = (
        dict(zip(ZONES, labels, strict=False)),
        dict(zip(venues().index, labels, strict=True)),
    )
    table = venues(zone=[zone[each] for each in venues().zone], name=list("wxyz"))
    table = ns.Venues(table.set_axis(pd.Index(labels, tupleize_cols=False)), labels="name")
    agents = people(lives=[zone[each] for each in HOMES], office=[id[each] for each in OFFICES])
    sim = simulation(agents=agents, map=town_map(labels[:3]), venues=table)
    twin = saved(sim, tmp_path)
    pd.testing.assert_frame_equal(twin.map.points, sim.map.points)
    pd.testing.assert_frame_equal(twin.map["km"], sim.map["km"])
    assert_same_future(sim, twin)
    twin.add_agent(household=40, home=labels[2])
    result = twin.run(hours=3)
    assert twin.venue[:4].tolist() == [id[each] for each in OFFICES]
    first = result.episodes.query("agent == 0")
    assert (first.origin.iloc[0], first.venue.iloc[1]) == (zone["east"], id["mill"])


@pytest.mark.parametrize("way", COPIES)
def test_the_tables_outlast_a_model_that_has_no_use_for_them(way, tmp_path):
    sim = simulation()
    sim.advance(3)
    sim.reload(dataclasses.replace(MODEL, map={}, places=[], actions=[]))
    sim = COPIES[way](sim, tmp_path)
    assert sim.venue.tolist() == [None] * 4
    assert "venue" not in sim.run(hours=1).episodes
    sim.reload(MODEL)
    assert sim.people.home.tolist() == HOMES
    assert set(sim.venue_in_mind("office")) <= {"mill", "bank"}


def test_a_save_without_pythons_labels_opens_with_the_cores_names(tmp_path):
    sim, path = simulation(agents=ns.Population(frame(), "hh", home="lives")), tmp_path / "game"
    sim.advance(1.25)
    sim.save(path)
    edit_save(path, lambda fields: fields["attachments"].clear())
    twin = ns.Simulation.load(path)
    pd.testing.assert_frame_equal(twin.venues, sim.venues)
    assert twin.people.home.tolist() == HOMES
    assert twin.map.points is None
    twin = saved(twin, tmp_path)
    pd.testing.assert_frame_equal(twin.run(days=1).trips, sim.run(days=1).trips)


@pytest.mark.parametrize("part", ["zones", "venues"])
def test_a_save_whose_labels_do_not_fit_is_refused(part, tmp_path):
    def damage(fields):
        own = unpack(fields["attachments"]["python"])
        own["town"][part] = None
        fields["attachments"]["python"] = np.frombuffer(pack(own), np.uint8)

    simulation().save(tmp_path / "town")
    edit_save(tmp_path / "town", damage)
    with pytest.raises(ns.ModelError, match=r"town: .* other zones or venues"):
        ns.Simulation.load(tmp_path / "town")
