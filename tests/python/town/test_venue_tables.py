"""Tables of venues, and a population's homes and first venues."""

import dataclasses
import io
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from town.hamlet import MODEL, ZONES, frame, people, simulation, town_map, venues

import needsim as ns
from needsim.town import read_town

PUBS = ["crown", "ship", "ship", "crown"]


def prices(table):
    return simulation(agents=people(pub=PUBS), venues=table)["pub.price"].tolist()


@pytest.mark.parametrize(
    "column",
    [
        [5, None, None, None],
        pd.array([5, None, None, None], dtype="Int8"),
        ["5", "", " ", None],
        pd.Categorical([5, None, None, None]),
        pd.array(["5.0", None, None, None], dtype="string"),
    ],
    ids=repr,
)
def test_an_empty_cell_takes_the_default(column):
    assert prices(venues(price=column)) == [5, 12, 12, 5]


@pytest.mark.parametrize(
    "column",
    [
        [False, None, None, True],
        ["FALSE", "", "", ""],
        pd.array([False, None, None, True], dtype="boolean"),
    ],
    ids=repr,
)
def test_a_parameter_may_be_true_or_false(column):
    sim = simulation(agents=people(pub=PUBS), venues=venues(licensed=column))
    assert sim["pub.open"].tolist() == [0, 1, 1, 0]


def test_a_spreadsheets_file_is_read_as_a_clean_one():
    text = (
        "id, Place, Zone, price\r\ncrown, pub, west, 5\r\nmill, office, mid, \r\n"
        "bank, office, east,\r\nship , pub , east,\r\n"
    )
    assert prices(pd.read_csv(io.StringIO(text), index_col=0)) == [5, 12, 12, 5]


def test_zones_and_ids_are_found_as_numbers_or_as_text():
    table = venues(zone=["1", "2", "3", "3"]).set_axis([11, 12, 13, 14])
    agents = people(lives=[3.0, 1.0, 3.0, 2.0], office=["12", "13", "13", "12"])
    sim = simulation(agents=agents, map=town_map([1, 2, 3]), venues=table)
    assert sim.venue_in_mind("office").tolist() == [12, 13, 13, 12]
    assert sim.venues.zone.tolist() == [1, 2, 3, 3]
    assert sim.people.home.tolist() == [3, 1, 3, 2]
    assert sim["office.km"].tolist() == [3, 4, 1, 1]


def test_labels_and_points_come_back_with_the_venues():
    table = venues(name=list("wxyz"), price=[1, 2, 3, 4], X=[0, 1, 2, None], y=0.5)
    sim = simulation(agents=people(pub=PUBS), venues=ns.Venues(table, labels=["name", "price"]))
    assert sim["pub.price"].tolist() == [12] * 4
    assert list(sim.venues) == ["place", "zone", "price", "name", "x", "y"]
    assert sim.venues.loc["mill"].tolist() == ["office", "mid", 2, "x", 1, 0.5]


def test_a_place_without_rows_has_one_venue_in_the_first_zone():
    sim = simulation(venues=venues().query("place == 'office'"))
    assert sim.venues.index.tolist() == ["mill", "bank", "pub"] == sim._core.venue_table()[0]
    assert sim.venues.zone.tolist() == ["mid", "east", "west"]
    assert sim.venue_in_mind("pub").tolist() == ["pub"] * 4


def test_the_table_is_copied():
    table = venues()
    sim = simulation(venues=table)
    table.loc["crown", "price"] = 99
    listed = sim.venues
    listed.loc["crown", "price"] = 98
    assert sim.venues.price["crown"] == 5


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (
            venues(zone=["west", "mid", "easst", "easst"]),
            r"venues: column 'zone', row with id 'bank' \(and 1 more\): the map has no zone "
            r"'easst'; did you mean 'east'\?",
        ),
        (venues(zone=["west", "mid", 7, "east"]), r"no zone 7; .*choose from 'west', 'mid'"),
        (venues(zone=["west", None, "mid", "east"]), r"'zone', row with id 'mill': .* missing"),
        (venues(place="pubb"), r"the model has no place 'pubb'; did you mean 'pub'"),
        (venues(place="bath"), r"'bath' is a household's place.*scope = \"world\""),
        (venues().drop(columns="place"), r"no column 'place'; add one .* 'office' or 'pub'"),
        (venues().rename(columns={"place": "plase"}), r"or rename 'plase'"),
        (venues().drop(columns="zone"), r"no column 'zone'; add one"),
        (venues().set_axis(list("abab")), r"venues: duplicate id 'a', at positions 0 and 2"),
        (venues().set_axis(["a", None, "b", "c"]), r"the id at position 1, .* is missing"),
        (venues().iloc[:, [0, 1, 2, 2]], r"column 'price' is in the table more than once"),
        (venues().iloc[:0], r"the table has no rows"),
        (venues(Zone="west"), r"columns 'zone' and 'Zone' are alike"),
        (venues(**{" price": None}), r"columns 'price' and ' price' both set price"),
        (venues(prise=1), r"column 'prise' is no parameter of any place; if you meant 'price'"),
        (venues(**{"pub.jobs": 1}), r"if you meant 'jobs', rename it"),
        (venues(seats=9), r"parameters = \{ own_seats = 50 \} and seats = \"office.own_seats\""),
        (venues(seats=[9, None, None, 4]), r"and seats = \"pub.own_seats\""),
        (venues(size=9), r"parameters = \{ own_size = 1 \} and size = \"office.own_size\""),
        (venues(id=range(4)), r"if it holds the ids, use frame.set_index\('id'\)"),
        (venues(name="x", street="y"), r"ns.Venues\(frame, labels=\['name', 'street'\]\)"),
        (venues(price=5), r"'price', row with id 'mill' .*'office' has no such parameter"),
        (venues(price=["5,5", "", "", ""]), r"'price', row with id 'crown': .*a comma"),
        (venues(price=["dear", "", "", ""]), r"expected a number, or True or False, got 'dear'"),
        (venues(price=[np.inf, None, None, 1]), r"row with id 'crown': must be finite"),
        (venues(x="left", y=0), r"column 'x', row with id 'crown' .*expected a number"),
        (venues()[1:3].set_axis(["pub", "b"]), r"its one venue has the id 'pub'"),
    ],
)
def test_a_bad_table_of_venues_is_refused_by_name(table, message):
    with pytest.raises(ns.ModelError, match=message) as raised:
        read_town(MODEL, town_map(), table)
    assert raised.value.agent is None


def test_the_fix_for_a_column_of_seats_works():
    pub = ns.Place("pub", scope="world", parameters={"own_seats": 50}, seats="pub.own_seats")
    table = pd.DataFrame({"place": "pub", "own_seats": [7]})
    assert ns.Simulation(ns.Model(needs=[ns.Need("fun")], places=[pub]), venues=table)[
        "pub.seats"
    ].tolist() == [7]


NO_MEASURES = ns.Model(
    needs=[ns.Need("fun")],
    places=[ns.Place("pub", scope="world"), ns.Place("office", scope="world")],
)
WALKS = dataclasses.replace(MODEL, places=[], actions=MODEL.actions[:1])


@pytest.mark.parametrize(
    ("model", "given", "message"),
    [
        (ns.example("basic"), {"map": town_map()}, r"map: the model has no use for it"),
        (ns.example("basic"), {"venues": venues()}, r"venues: the model has no use for them"),
        (WALKS, {"venues": venues()}, r"venues: the model has no use for them"),
        (MODEL, {"map": ns.Map(miles=[[1]])}, r"the measure 'km', but this one has only 'miles'"),
        (MODEL, {"map": ns.Map(km=[[1]], toll=[[1]])}, r"no measure 'toll'.*\[map\] toll = 1"),
        (NO_MEASURES, {"map": town_map()}, r"the model has no measure 'km'"),
        (MODEL, {"venues": venues()}, r"'zone' has several zones, but there is no map"),
    ],
)
def test_tables_that_do_not_suit_the_model_are_refused(model, given, message):
    with pytest.raises(ns.ModelError, match=message):
        ns.Simulation(model, **given)


def test_zones_are_only_labels_to_a_model_without_measures():
    sim = ns.Simulation(NO_MEASURES, people(), venues=venues().drop(columns="price"))
    assert sim.venues.zone.tolist() == ["west", "mid", "east", "east"]


def test_what_is_no_map_or_table_is_a_type_error():
    with pytest.raises(TypeError, match=r"map must be a Map, as in ns.Map\(km=matrix\)"):
        ns.Simulation(MODEL, map=town_map()["km"])
    with pytest.raises(TypeError, match=r"venues must be a pandas DataFrame"):
        ns.Simulation(MODEL, venues="venues.csv")
    with pytest.raises(ns.ModelError, match=r"labels: .* no column 'nme'; did you mean 'name'"):
        ns.Venues(venues(name="x"), labels="nme")


def test_housemates_have_one_home():
    message = r"row with id 'c': has 'mid', but id 'a' of the same household has 'east'; "
    with pytest.raises(ns.ModelError, match=message + "give all of a household one home"):
        people(lives=["east", "west", "mid", "mid"])
    with pytest.raises(ns.ModelError, match=r"without household= everybody is in one"):
        ns.Population(frame(), home="lives")


def test_a_home_may_be_a_level_of_the_index_and_survives_pickling():
    agents = ns.Population(frame().set_index("lives", append=True), "hh", home="lives")
    sim = simulation(agents=pickle.loads(pickle.dumps(agents)))
    assert sim.people.home.tolist() == ["east", "west", "east", "mid"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"lives": ["east", "wets", "east", "mid"]}, r"'lives', row with id 'b': .*no zone 'wets'"),
        ({"lives": ["east", "", "east", "mid"]}, r"'lives', row with id 'b': the value is missing"),
        ({"office": "mil"}, r"'office', row with id 'a' .* no id 'mil'; did you mean 'mill'"),
        ({"pub": [None, None, "mill", None]}, r"id 'c': the venue 'mill' is of the place 'office'"),
        ({"pub_id": "crown"}, r"'pub_id' would give nobody a venue; if you meant 'pub'"),
        ({"Pub": "crown"}, r"'Pub' would give nobody a venue"),
        ({" office": "mill"}, r"both give the venues of one place"),
    ],
)
def test_a_bad_home_or_first_venue_is_refused_by_name(columns, message):
    with pytest.raises(ns.ModelError, match=message):
        simulation(agents=people(**columns))


def test_a_forgotten_map_table_or_home_is_refused():
    with pytest.raises(ns.ModelError, match=r"homes in several zones, but there is no map"):
        ns.Simulation(MODEL, people())
    with pytest.raises(ns.ModelError, match=r"column 'office' would give .* venues="):
        simulation(venues=None)
    for name, zones in (("Zone", ZONES), ("TAZ", pd.Index(ZONES, name="TAZ"))):
        agents = ns.Population(frame().rename(columns={"lives": name}), "hh")
        with pytest.raises(ns.ModelError, match=rf"live in the zone 'west'; give home='{name}'"):
            simulation(agents=agents, map=town_map(zones))


def test_an_empty_cell_or_a_label_draws_a_venue():
    table = venues(jobs=[None, 0, 1, None])
    given = frame(office=["mill", None, "", "mill"])
    for labels, expected in ((None, ["mill", "bank", "bank", "mill"]), ("office", ["bank"] * 4)):
        agents = ns.Population(given, "hh", home="lives", labels=labels)
        sim = simulation(agents=agents, venues=table, worlds=2)
        assert sim.venue_in_mind("office").tolist() == [expected] * 2


def test_a_fingerprint_tells_towns_apart_and_is_the_same_in_another_process():
    def town(map=None, table=None, agents=None):
        table = venues() if table is None else table
        return read_town(MODEL, map or town_map(), table, agents or people())

    others = [
        town(ns.Map(km=town_map()["km"].T)),
        town(table=venues(price=[6, None, None, None])),
        town(table=venues(zone="mid")),
        town(agents=people(office="mill")),
    ]
    assert len({each.fingerprint for each in (town(), *others)}) == 5
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).fingerprint)"
    run = subprocess.run(
        [sys.executable, "-c", code], input=pickle.dumps(town()), capture_output=True, check=True
    )
    assert run.stdout.decode().strip() == town().fingerprint
