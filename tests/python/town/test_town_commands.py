"""A town from CSV files, on the command line."""

import gzip
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from town.hamlet import SHARED

import needsim as ns

MODEL = """
step_minutes = 60
start_hour = 0
[map]
km = 1
[parameters]
decay = 1
[needs.fun]
[stocks.money]
start = 10000
[places.pub]
scope = "world"
parameters = { price = 12 }
pull = "exp(-decay * trip.km)"
[actions.walk]
travel = true
minutes = 60
[actions.drink]
place = "pub"
when = "hour == 0"
forced = "hour == 0"
minutes = 60
on_start = { money = "-pub.price" }
rates = { fun = 0.1 }
"""
MATRIX = "zone,007,8,north\n007,0.5,2.5,4\n8,3,0.25,1.5\nnorth,1250.5,6,0.75\n"
PAIRS = (
    "origin,destination,km\n007,007,0.5\n007,8,2.5\n007,north,4\n8,007,3\n8,8,0.25\n8,north,1.5\n"
    "north,007,1250.5\nnorth,8,6\nnorth,north,0.75\n"
)
VENUES = "id,place,zone,price\n01,pub,007,4.5\n2,pub,8,\n"
PEOPLE = "hh,zone,pub\na,007,2\nb,8,01\nc,north,01\n"
FILES = {"m.toml": MODEL, "km.csv": MATRIX, "v.csv": VENUES, "p.csv": PEOPLE}
TOWN = ["--map", "km.csv", "--venues", "v.csv"]
LIVING = ["--population", "p.csv", "--household", "hh", "--home", "zone"]
HOURS = ["--days", "0.125"]
#: Each goes to the pub in the table and comes back.
TRIPS = {
    ("007", "8", "drink", 2.5),
    ("8", "007", "home", 3),
    ("8", "007", "drink", 3),
    ("007", "8", "home", 2.5),
    ("north", "007", "drink", 1250.5),
    ("007", "north", "home", 4),
}
MONEY = 10000 - (12 + 4.5 + 4.5) / 3


@pytest.fixture
def town(needsim):
    """Runs a command on FILES, with those changed that are named by their stems."""

    def call(command, *more, tables=(*TOWN, *LIVING), **changed):
        for name, usual in FILES.items():
            content = changed.get(Path(name).stem, usual)
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return needsim(command, "m.toml", *tables, *HOURS * (command != "check"), *more)

    return call


def output(outcome):
    status, out, err = outcome
    assert (status, err) == (0, "")
    return out


def assert_usual(town, *more, **changed):
    out = output(town("run", "--json", "--trips", "t.csv", *more, **changed))
    assert json.loads(out)["money.last"] == pytest.approx(MONEY)
    trips = pd.read_csv("t.csv", dtype={"origin": str, "destination": str})
    assert {*trips[["origin", "destination", "goal", "km"]].itertuples(index=False)} == TRIPS
    assert trips.trips.tolist() == [1] * 6


def assert_refused(outcome, message):
    status, out, err = outcome
    assert (status, out) == (2, "")
    assert re.search(message, err), err


def german(text):
    return text.replace(",", ";").replace(".", ",")


SAVINGS = [
    str,
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    german,
    lambda text: text.replace(",", "\t").encode("utf-16"),
    lambda text: text.replace(",", ", "),
    lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    lambda text: f"Our town, in 2021\n\n{text}\nSource: the council\n",
    lambda text: text.replace("\n", ",,\n"),
    lambda text: "\n".join([text.split()[0], *text.split()[:0:-1]]),
]


@pytest.mark.parametrize("save", SAVINGS)
@pytest.mark.parametrize("km", [MATRIX, PAIRS], ids=["matrix", "pairs"])
def test_tables_are_read_as_people_save_them(town, km, save):
    assert_usual(town, km=save(km), v=save(VENUES), p=save(PEOPLE))


@pytest.mark.parametrize(
    "km",
    [
        MATRIX.removeprefix("zone"),
        MATRIX.removeprefix("zone,"),
        MATRIX.replace(",", " "),
        MATRIX.replace("zone,007,8,north", "from/to,7.0,8.0,North"),
        MATRIX.replace("1250.5", '"1,250.5"'),
        "zone,north,007,8\n007,4,0.5,2.5\n8,1.5,3,0.25\nnorth,0.75,1250.5,6\n",
        PAIRS.replace("origin,destination,km", "From ID,To ID,KM"),
        PAIRS.replace(",007,", ",7,"),
        PAIRS.replace("\n", ",9\n").replace("km,9", "km,minutes"),
    ],
)
def test_a_map_is_read_by_its_labels(town, km):
    assert_usual(town, km=km)


@pytest.mark.parametrize(
    "changed",
    [
        {"v": VENUES.replace("007", "7"), "p": PEOPLE.replace("007", "7.0").replace("01", "1.0")},
        {"v": VENUES.removeprefix("id")},
        {"v": VENUES.replace("id,place,zone,price", "Name,Place,ZONE,Price")},
        {"v": VENUES.replace("pub", "Pub").replace("8,\n", "8,NA\n")},
        {"v": ",place,zone,price,venue\n0,pub,007,4.5,01\n1,pub,8,,2\n"},
        {
            "v": "place,zone,price\npub,007,4.5\npub,8,\n",
            "p": PEOPLE.replace(",2", ",pub_2").replace("01", "pub_1"),
        },
        {"p": PEOPLE.replace("pub", "Pub").replace("north", "North")},
    ],
)
def test_ids_and_names_are_matched_across_files(town, changed):
    assert_usual(town, **changed)


def test_a_person_without_a_venue_draws_one(town):
    model = MODEL.replace("decay = 1", "decay = 50")
    people = "hh,zone,pub\na,007,NA\nb,8,\nc,007,01\n"
    assert json.loads(output(town("run", "--json", m=model, p=people)))["money.last"] == MONEY


def test_zones_that_differ_only_by_a_zero_or_are_named_like_columns_stay_apart(town):
    zones = ["7", "07", "o", "d", "x", "y"]
    km = pd.DataFrame(np.arange(36).reshape(6, 6), zones, zones).to_csv()
    files = {"km": km, "v": "id,place,zone\n1,pub,07\n", "p": "hh,zone\na,7\nb,y\n"}
    output(town("run", "--trips", "t.csv", **files))
    assert pd.read_csv("t.csv").query("goal == 'drink'").km.tolist() == [1, 31]


@pytest.mark.parametrize("header", ["zone,x,y", ",X,Y", "name,easting,northing"])
def test_centres_give_straight_lines(town, header):
    output(town("run", "--trips", "t.csv", km=f"{header}\n007,0,0\n8,3,4\nnorth,-5,12\n"))
    assert pd.read_csv("t.csv").query("goal == 'drink'").km.tolist() == [5, 5, 13]


TWO_MEASURES = MODEL.replace("km = 1", "km = 1\nfare = 2")


def test_each_measure_may_have_a_file_of_its_own(town, tmp_path):
    fares = "from,to,pence\n" + "".join(
        f"{a},{b},{10 * i + j}\n"
        for i, a in enumerate(["north", 8, 7])
        for j, b in enumerate(["north", 8, 7])
    )
    (tmp_path / "f.csv.gz").write_bytes(gzip.compress(fares.encode()))
    tables = ["--map", "km=km.csv", "--map", "fare=f.csv.gz", "--venues", "v.csv", *LIVING]
    assert_usual(town, tables=tables, m=TWO_MEASURES)
    assert pd.read_csv("t.csv").query("goal == 'drink'").fare.tolist() == [21, 12, 2]


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"km": MATRIX.replace("2.5", "")}, "km.csv: .*from zone '007' to zone '8': .* missing"),
        ({"km": MATRIX.replace("2.5", "-1")}, "from zone '007' to zone '8': .* got -1"),
        ({"km": MATRIX + "8,1,1,1\n"}, "line 5: the zone '8' is also that of line 3"),
        (
            {"km": MATRIX.replace("8,3,0.25,1.5\n", "")},
            "add a row for each zone that has none: '8'",
        ),
        ({"km": "0,2,3\n2,0,4\n3,4,0\n"}, "a matrix with the zones' ids in its first line"),
        ({"km": ""}, "km.csv: no line names the columns"),
        ({"km": ",a,b\na,1.500,2.250\nb,2.250,1.500\n"}, "line 2.*--decimal"),
        ({"km": PAIRS.replace("8,north,1.5\n", "")}, "from zone '8' to zone 'north': .* missing"),
        ({"km": PAIRS + "8,8,1\n"}, "line 11: the trip from zone '8' to zone '8' has an earlier"),
        ({"km": PAIRS.replace("km", "miles")}, "if 'miles' is in km, give --map km=km.csv"),
        ({"km": "zone,lat,lon\n007,53.8,-1.5\n"}, "degrees are no lengths"),
        ({"km": "zone,x,y\n007,0,0\n8,1,1\nTotal,1,1\n"}, "line 4: seems to sum up the others"),
        ({"m": TWO_MEASURES}, "has km and fare; say which this is, as in --map km=km.csv"),
        ({"m": TWO_MEASURES, "km": PAIRS}, "no file gives fare; add --map fare=FILE"),
        ({"v": VENUES.replace(",8,", ",9,")}, "v.csv: .*'zone', line 3: the map has no zone '9'"),
        ({"v": VENUES.replace("2,pub", "2,pup")}, "line 3: the model has no place 'pup'.*'pub'"),
        ({"v": VENUES.replace("price", "prise")}, "meant 'price'.*--venue-label 'prise'"),
        ({"v": "prise,place,zone\n1,pub,8\n2,pub,8\n"}, "if you meant 'price'"),
        ({"v": VENUES.replace("4.5", "#DIV/0!")}, "column 'price', line 2: expected a number"),
        ({"v": VENUES + "2,pub,8,\n"}, "line 4: the id '2' is also that of line 3"),
        ({"v": "place,zone\npub,8\npub,8\npub,8\n"}, "p.csv: column 'pub', line 2.* no id '2'"),
        ({"p": PEOPLE.replace("north", "nort")}, "p.csv: .*line 4: .*'nort'; did you mean 'north'"),
        ({"p": PEOPLE + "a,8,2\n"}, "p.csv: column 'zone', line 5: has '8', but line 2"),
    ],
)
@pytest.mark.parametrize("command", ["run", "check"])
def test_a_mistake_in_a_table_is_named(town, command, changed, message):
    assert_refused(town(command, **changed), message)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([*LIVING, "--label", "pub"], "homes in several zones, but there is no map.*give --map"),
        ([*TOWN, *LIVING[:4]], "everybody would live in the zone '007'; give --home 'zone'"),
        (["--home", "zone"], "--home names a column; give --population"),
        (["--venue-label", "name"], "give --venues FILE too"),
        (["--map", "kms=km.csv"], "no measure 'kms'; did you mean 'km'"),
        ([*TOWN, "--map", "km.csv"], "km.csv and km.csv both give km"),
        (["--map", "none.csv"], "none.csv: No such file"),
        ([*TOWN, "--set", "map.km=2"], "--set: map.km would change nothing, as the map gives km"),
        (["--bin-minutes", "60"], "give --visits"),
        ([*TOWN, "--trips", "./km.csv"], "--trips: ./km.csv is also read"),
        (["--trips", "a.csv", "--visits", "a.csv"], "a.csv is also that of --trips"),
        (["--trips", "no/t.csv"], "--trips: there is no folder 'no'"),
        (["--visits", "v.xlsx"], "must end in .csv"),
    ],
)
def test_a_mistake_in_the_options_is_named(town, options, message):
    assert_refused(town("run", tables=options), message)
    assert Path("km.csv").read_text() == MATRIX


@pytest.mark.parametrize(
    ("option", "message"),
    [("--trips", "travel = true"), ("--visits", 'scope = "world"'), ("--map", "no measure")],
)
def test_a_model_without_a_town_has_no_use_for_its_options(needsim, option, message):
    assert_refused(needsim("run", "household", option, "a.csv"), message)


def test_a_column_of_the_venues_may_be_only_a_label(town):
    venues = "id,place,zone,price,Street\n01,pub,007,4.5,High\n2,pub,8,,Low\n"
    assert_usual(town, "--venue-label", "street", v=venues)


def test_a_first_column_of_names_that_repeat_may_be_only_a_label(town):
    files = {"v": "name,place,zone\nCrown,pub,8\nCrown,pub,007\n", "p": "hh,zone\na,8\n"}
    assert_refused(town("check", **files), "line 3: .* also that of line 2.*--venue-label 'name'")
    assert "2 venues" in output(town("check", "--venue-label", "name", **files))


def test_visits_have_a_row_for_each_hour_world_and_venue(town):
    out = output(town("run", "--visits", "visits.csv", "--worlds", "2"))
    assert out.endswith("Wrote visits.csv\n")
    visits = pd.read_csv("visits.csv", dtype={"venue": str, "zone": str})
    assert " ".join(visits) == "time day hour world venue place zone present entered turned_away"
    assert len(visits) == 3 * 2 * 2
    busy = visits[visits.present > 0][["hour", "venue", "zone", "present", "entered"]]
    assert busy.to_numpy().tolist() == [[1, "01", "007", 2, 2], [1, "2", "8", 1, 1]] * 2
    output(town("run", "--visits", "visits.csv", "--bin-minutes", "180"))
    assert pd.read_csv("visits.csv").present.tolist() == pytest.approx([2 / 3, 1 / 3])


def test_visits_are_by_whole_steps(town):
    output(town("run", "--visits", "visits.csv", "--set", "step_minutes=90"))
    assert pd.read_csv("visits.csv").time.tolist() == [0, 0]


def test_check_says_what_each_table_holds(town):
    assert output(town("check")).splitlines()[1:4] == [
        "km.csv: ok: 3 zones",
        "v.csv: ok: 2 venues (pub 2)",
        "p.csv: ok: 3 agents in 3 households",
    ]


def test_check_gives_the_range_of_trips_and_names_a_place_without_venues(town):
    assert output(town("check")).splitlines()[4:] == ["trip.km is 0.25 to 1250.5"]
    model = MODEL + '[places.school]\nscope = "world"\n'
    line = "school has no row in --venues, so it has one venue, in the zone 007"
    assert line in output(town("check", m=model)).splitlines()


def test_check_finds_a_cell_that_a_field_cannot_take(town):
    model = MODEL.replace("[actions.walk]", 'size = "pub.price - 5"\n[actions.walk]')
    assert_refused(town("check", m=model), "pub.size.*01")


def test_sweep_and_tune_take_the_town(town):
    out = output(town("sweep", "--vary", "pub.price=0,30", "--metric", "money.last", "--json"))
    assert [row["money.last"] for row in json.loads(out)] == [9997, 9987]
    search = ["--bound", "pub.price=0:100", "--target", "money.last=9976.9:9977.1", "--json"]
    assert json.loads(output(town("tune", *search)))["values"]["pub.price"] == pytest.approx(
        60, abs=0.3
    )


@pytest.mark.parametrize(
    "more", [["run", "--set", "pub.price=1"], ["sweep", "--vary", "pub.price=1,2"]]
)
def test_a_default_that_no_venue_takes_is_refused(town, more):
    assert_refused(town(*more, v=VENUES.replace("8,\n", "8,3\n")), "every pub has its own price")


@pytest.mark.skipif(not (SHARED / "town").exists(), reason="the real towns are not here")
def test_san_franciscos_files_give_what_they_give_in_python(needsim):
    folder = SHARED / "town"
    model = MODEL.replace("km", "miles").replace("pull", 'size = "pub.price"\npull')
    Path("m.toml").write_text(model)
    zones = pd.read_csv(folder / "sf_zones.csv")
    venues = pd.DataFrame({"place": "pub", "zone": zones.TAZ, "price": zones.RETEMPN / 100})
    venues.to_csv("v.csv")
    tables = ["--map", str(folder / "sf_miles.csv"), "--venues", "v.csv"]
    tables += ["--population", str(folder / "sf_people.csv"), "--id", "PERID"]
    tables += ["--household", "household_id", "--home", "TAZ"]
    output(needsim("run", "m.toml", *tables, *HOURS, "--json", "--trips", "t.csv"))

    table = pd.read_csv(folder / "sf_people.csv", index_col="PERID")
    people = ns.Population(table, household="household_id", home="TAZ")
    miles = ns.Map(miles=pd.read_csv(folder / "sf_miles.csv", index_col="TAZ"))
    simulation = ns.Simulation(ns.Model.load("m.toml"), people, worlds=1, map=miles, venues=venues)
    trips = simulation.run(hours=3).trips
    assert trips.trips.sum() == 2 * len(table)
    assert Path("t.csv").read_text() == trips.to_csv(index=False, lineterminator="\n")
