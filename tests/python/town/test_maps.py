"""Maps from matrices, pairs and points, as people have them."""

import copy
import datetime
import io
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import needsim as ns

KM = np.array([[0.5, 2.0, 3.0], [2.5, 0.25, 1.0], [3.5, 1.5, 0.75]])


def square(zones=("a", "b", "c"), km=KM):
    labels = pd.Index(zones, tupleize_cols=False)
    return pd.DataFrame(km, labels, labels)


def read(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


def pairs():
    return (
        square().rename_axis(index="origin", columns="destination").stack().reset_index(name="km")
    )


@pytest.mark.parametrize(
    "zones",
    [
        ["north", "east", "west"],
        [30, 10, 20],
        [1.5, 0.5, 2.0],
        ["a", 1, 2.5],
        [("x", 1), ("x", 2), ("y", 1)],
        [2**70, 2**70 + 1, 3],
        pd.CategoricalIndex(["c", "a", "b"]),
        pd.array([3, 1, 2], dtype="UInt8"),
        pd.date_range("2020-01-01", periods=3),
        [datetime.date(2020, 1, day) for day in (3, 1, 2)],
    ],
    ids=repr,
)
def test_rows_and_columns_come_in_any_order_with_labels_of_any_dtype(zones):
    frame = square(zones)
    town = ns.Map(km=frame.iloc[:, [2, 0, 1]], minutes=4 * frame.iloc[[1, 2, 0], [0, 2, 1]])
    assert town.zones.tolist() == list(zones)
    assert town.measures == ["km", "minutes"]
    np.testing.assert_array_equal(town["km"], KM)
    np.testing.assert_array_equal(town["minutes"], 4 * KM)


@pytest.mark.parametrize(
    "text",
    [
        "zone,7,12\n7,0.5,2\n12,2.5,0.25\n",
        "zone,12,7\n7,2,0.5\n12,0.25,2.5\n",
        "zone, 7, 12\n7, 0.5, 2\n12, 2.5, 0.25\n",
        "zone,007,012\n007,0.5,2\n012,2.5,0.25\n",
        ",7.0,12.0\n7,0.5,2\n12,2.5,0.25\n",
    ],
)
@pytest.mark.parametrize("dtype", [None, str])
def test_a_file_has_numbers_for_its_rows_and_text_for_its_columns(text, dtype):
    frame = read(text, index_col=0, dtype=dtype)
    town = ns.Map(km=frame.set_axis(frame.index.astype(int)))
    assert town.zones.tolist() == [7, 12]
    np.testing.assert_array_equal(town["km"], KM[:2, :2])


def test_two_texts_are_not_one_zone_for_spelling_one_number():
    with pytest.raises(ns.ModelError, match=r"no column for the zones '1.10'.*columns '1.1'"):
        ns.Map(km=pd.DataFrame(KM[:2, :2], ["1.10", "2"], ["1.1", "2"]))


def test_a_number_that_two_texts_spell_is_neither():
    with pytest.raises(ns.ModelError, match=r"no column for the zones '07', '7'"):
        ns.Map(km=pd.DataFrame(KM[:2, :2], ["07", "7"], [7, 8]))


@pytest.mark.parametrize(
    "given", [KM, KM.tolist(), np.asfortranarray(KM), KM.astype(np.float32), KM.astype(object)]
)
def test_an_array_has_numbered_zones_unless_they_are_given(given):
    assert ns.Map(km=given).zones.tolist() == [0, 1, 2]
    town = ns.Map(km=given, zones=["c", "a", "b"])
    assert town["km"].loc["a", "c"] == KM[1, 0]


def test_zones_give_the_order_of_an_array_beside_a_table():
    town = ns.Map(km=square(), minutes=KM, zones=["c", "b", "a"])
    assert (town["km"].loc["a", "b"], town["minutes"].loc["a", "b"]) == (KM[0, 1], KM[2, 1])
    with pytest.raises(ns.ModelError, match=r"map 'minutes': an array has no labels.*zones="):
        ns.Map(km=square(), minutes=KM)


def test_a_data_array_is_read_by_its_labels():
    np.testing.assert_array_equal(ns.Map(km=xr.DataArray(square().iloc[:, ::-1]))["km"], KM)


def test_a_map_larger_than_one_block_is_put_in_order():
    draw = np.random.default_rng(0)
    km, order = draw.random((700, 700)), draw.permutation(700)
    np.testing.assert_array_equal(ns.Map(km=pd.DataFrame(km).iloc[:, order])["km"], km)


def test_a_map_is_a_copy_that_cannot_be_changed():
    km = KM.copy()
    town = ns.Map(km=km)
    km[0, 0] = 9
    for each in (town, pickle.loads(pickle.dumps(town)), copy.deepcopy(town)):
        with pytest.raises(ValueError, match="read-only"):
            each["km"].to_numpy()[0, 0] = 9
        np.testing.assert_array_equal(each["km"], KM)


def with_cell(cell, row="b", column="c"):
    frame = square().astype(object if isinstance(cell, str) else float)
    frame.loc[row, column] = cell
    return frame


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (with_cell(np.nan), r"'km': from zone 'b' to zone 'c': the value is missing"),
        (with_cell(" "), r"from zone 'b' to zone 'c': the value is missing"),
        (with_cell(np.nan).astype("Float64"), r"from zone 'b' to zone 'c': the value is missing"),
        (with_cell(np.nan, "c"), r"from zone 'c' to zone 'c': .* within the zone"),
        (with_cell(-1), r"from zone 'b' to zone 'c': expected a finite number .* got -1"),
        (with_cell(np.inf), r"got inf; where there is no way, give a large one"),
        (with_cell("1,5"), r"column 'c', row with id 'b': .* a comma may mark decimals"),
        (with_cell("far"), r"column 'c', row with id 'b': expected a number.*'far'"),
        (np.ma.masked_equal(KM, 2.5), r"from zone 1 to zone 0: the value is missing"),
        (square(km=np.where(np.tri(3), KM, np.nan)), r"'a' to zone 'b' \(and 2 more\).*both"),
        (square(list("aba")), r"its rows: duplicate zone 'a', at positions 0 and 2"),
        (square(["a", "b", "a "]), r"duplicate zone 'a '"),
        (square(["a", None, "c"]), r"the zone at position 1, counted from 0, is missing"),
        (square().rename(columns={"c": "d"}), r"no column for the zones 'c', and its columns 'd'"),
        (square().drop(columns="b"), r"3 rows and 2 columns; add a column .*: 'b'"),
        (square().drop(index="b"), r"2 rows and 3 columns; add a row .*: 'b'"),
        (read("TAZ,1,2\n1,1,2\n2,3,4\n"), r"column 'TAZ' holds the rows' zones.*index_col=0"),
        (pairs(), r"9 rows and 3 columns.*Map.from_pairs"),
        ([[1, 2], [3]], r"its rows differ in length"),
        (np.empty((0, 0)), r"it has no zones"),
    ],
)
def test_a_bad_matrix_is_refused_by_name(given, message):
    with pytest.raises(ns.ModelError, match=message):
        ns.Map(km=given)


def test_all_measures_have_the_same_zones():
    with pytest.raises(ns.ModelError, match=r"'minutes': it has no row for the zones 'c'"):
        ns.Map(km=square(), minutes=square().iloc[:2, :2])
    with pytest.raises(ns.ModelError, match=r"'minutes': its rows 'c' are not zones of the map"):
        ns.Map(km=square().iloc[:2, :2], minutes=square())
    with pytest.raises(ns.ModelError, match=r"it has 3 rows, but the map has 2 zones"):
        ns.Map(km=KM, zones=[1, 2])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ns.Map(), r"Map\(km=matrix\)"),
        (lambda: ns.Map(km="distances.csv"), r"pd.read_csv\(path, index_col=0\)"),
        (lambda: ns.Map(km=1.5), r"square DataFrame or array"),
        (lambda: ns.Map(km=KM, zones="abc"), r"zones must be a list"),
        (lambda: ns.Map(km=KM, zones={1, 2, 3}), r"zones must be a list"),
        (lambda: ns.Map.from_points([[0, 0]]), r"zones must be a pandas DataFrame"),
    ],
)
def test_what_is_no_table_is_a_type_error(call, message):
    with pytest.raises(TypeError, match=message):
        call()


def test_an_unknown_measure_is_named():
    with pytest.raises(KeyError, match=r"no measure 'kms'; did you mean 'km'"):
        ns.Map(km=KM)["kms"]


def test_pairs_come_in_any_order_with_several_measures():
    table = pairs().assign(minutes=lambda each: 4 * each.km).sample(frac=1, random_state=0)
    for given in (table, table.set_index(["origin", "destination"])):
        town = ns.Map.from_pairs(given)
        np.testing.assert_array_equal(town["km"].loc[list("abc"), list("abc")], KM)
        np.testing.assert_array_equal(town["minutes"], 4 * town["km"])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pairs().drop(index=5), r"from zone 'b' to zone 'c': the value is missing"),
        (pairs().iloc[[*range(9), 5]], r"from zone 'b' to zone 'c' has an earlier row"),
        (pairs().iloc[:6], r"column 'destination', .* the column 'origin' has no zone 'c'"),
        (pairs().rename(columns={"origin": "orig"}), r"origin: the table has no column 'origin'"),
        (pairs().drop(columns="km"), r"has no measure"),
        (pairs().assign(note="x"), r"column 'note', .* expected a number"),
    ],
)
def test_bad_pairs_are_refused_by_name(table, message):
    with pytest.raises(ns.ModelError, match=message):
        ns.Map.from_pairs(table)


def test_points_give_straight_lines_and_half_the_nearest_within_a_zone():
    zones = pd.DataFrame({"east": [0, 3, 3], "north": [0, 4, 0], "name": list("xyz")}, [9, 8, 7])
    town = ns.Map.from_points(zones, "east", "north", name="miles")
    assert town["miles"].to_numpy().tolist() == [[1.5, 5, 3], [5, 2, 4], [3, 4, 1.5]]
    assert town.points.loc[8].to_dict() == {"x": 3, "y": 4}
    assert ns.Map.from_points(zones[:1], "east", "north")["km"].to_numpy().tolist() == [[0]]


def test_a_matrix_takes_points_by_their_labels():
    points = pd.DataFrame({"x": [3, 9, 1, 2], "y": 0}, list("czab"))
    assert ns.Map(km=square()).points is None
    assert ns.Map(km=square(), points=points).points.x.tolist() == [1, 2, 3]
    assert ns.Map.from_pairs(pairs(), points=points).points.x.tolist() == [1, 2, 3]
    with pytest.raises(ns.ModelError, match=r"points: there is no row for the zones 'b'"):
        ns.Map(km=square(), points=points[:3])


@pytest.mark.parametrize(
    ("columns", "names", "message"),
    [
        ({"x": [0, None], "y": 0}, "xy", r"column 'x', row with id 'b': the value is missing"),
        ({"x": [0, np.inf], "y": 0}, "xy", r"column 'x', row with id 'b': must be finite"),
        ({"X": [0, 1], "y": 0}, "xy", r"no column 'x'; did you mean 'X'"),
        ({"lon": [0, 1], "lat": 0}, ["lon", "lat"], r"'lon' seems to be in degrees"),
    ],
)
def test_bad_points_are_refused_by_name(columns, names, message):
    with pytest.raises(ns.ModelError, match=message):
        ns.Map.from_points(pd.DataFrame(columns, ["a", "b"]), *names)


def test_zones_that_were_left_in_a_column_are_refused():
    zones = read("zone,x,y\n1,0,0\n2,3,4\n0,3,0\n")
    for call in (lambda: ns.Map.from_points(zones), lambda: ns.Map(km=KM, points=zones)):
        with pytest.raises(ns.ModelError, match=r"use frame.set_index\('zone'\)"):
            call()
    assert ns.Map.from_points(zones.assign(zone=[0, 1, 2])).zones.tolist() == [0, 1, 2]


def test_a_map_too_large_for_memory_is_refused_before_it_is_built():
    many = np.arange(2_000_000)
    calls = [
        lambda: ns.Map.from_points(pd.DataFrame({"x": many, "y": 0})),
        lambda: ns.Map.from_pairs(pd.DataFrame({"origin": many, "destination": many, "km": 1})),
        lambda: ns.Map(km=np.broadcast_to(1.0, (len(many), len(many)))),
    ]
    for call in calls:
        with pytest.raises(ValueError, match=r"a map of 2,000,000 zones.*merge them"):
            call()


@pytest.mark.parametrize("from_points", [False, True])
def test_a_map_is_built_without_a_second_matrix(from_points):
    size = 2000
    frame, zones = pd.DataFrame(np.ones((size, size))), pd.DataFrame({"x": range(size), "y": 0})
    tracemalloc.start()
    try:
        ns.Map.from_points(zones) if from_points else ns.Map(km=frame)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1.3 * 8 * size**2
