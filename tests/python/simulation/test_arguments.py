"""Arrays, indices, counts and durations are honoured, or refused with the fix."""

import subprocess
import sys
import tracemalloc
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from matplotlib import pyplot
from scipy import sparse

import needsim as ns
from needsim.arguments import rows
from needsim.arguments.arrays import value_list
from needsim.arguments.layout import Layout
from needsim.arguments.matching import numbers_for
from needsim.curves import Points, Power

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

MODEL = ns.example("household")
LINE = np.array([0.1, 0.2, 0.3])
GRID = np.arange(1, 10).reshape(3, 3) / 10
CUBE = xr.DataArray(GRID, {"world": [0, 1, 2], "agent": [0, 1, 2]})
COLUMN = CUBE.to_series()
SHUFFLED = COLUMN.iloc[[4, 8, 0, 3, 7, 1, 6, 2, 5]]


def trio(worlds=None):
    """Agents 1 and 2 are Ann and Bob. Three worlds make a square, which hides a transposition."""
    sim = ns.Simulation(MODEL, 1, worlds=worlds)
    sim.add_agent("Ann")
    sim.add_agent("Bob")
    sim["hunger"] = GRID if worlds else LINE
    return sim


def written(values, worlds):
    sim = trio(worlds)
    sim["fun"] = values
    return sim["fun"]


def changed(values, worlds):
    sim = trio(worlds)
    sim["fun"] = 0
    return sim.change("fun", values)


def overridden(values, worlds):
    return trio(worlds).fork({"fun.decay": values})["fun.decay"]


every_way = pytest.mark.parametrize("way", [written, changed, overridden])


@every_way
@pytest.mark.parametrize(
    ("values", "worlds", "expected"),
    [
        (np.ma.array(LINE), None, LINE),
        (pd.Series(LINE, dtype="Float64"), None, LINE),
        (pd.Series(LINE, dtype=object), None, LINE),
        (pd.Series(LINE)[::-1], None, LINE),
        (pd.Series(LINE).rename_axis("agent")[::-1], 3, LINE),
        (pd.Series({"Bob": 0.3, 0: 0.1, "Ann": 0.2}), 3, LINE),
        (pd.DataFrame(GRID).iloc[[2, 0, 1], ::-1], 3, GRID),
        ([pd.Series(row)[::-1] for row in GRID], 3, GRID),
        ([Decimal("0.1"), Fraction(1, 5), xr.DataArray(0.3)], None, LINE),
        (xr.DataArray(0.5), None, 0.5),
        (Decimal("0.5"), 3, 0.5),
        (CUBE[0, ::-1], None, LINE),
        (COLUMN.loc[[1]].iloc[::-1], None, GRID[1]),
        (GRID.view(np.matrix), 3, GRID),
        (CUBE.T, 3, GRID),
        (CUBE[::-1, [1, 2, 0]].T, 3, GRID),
        (CUBE.T.drop_vars("world")[::-1], 3, GRID),
        (xr.DataArray(GRID.T, dims=["agent", "replicate"]), 3, GRID),
        (CUBE[::-1, 0], 3, GRID[:, :1]),
        (COLUMN.groupby("world").first(), 3, GRID[:, :1]),
        (SHUFFLED, 3, GRID),
        (SHUFFLED.swaplevel(), 3, GRID),
        (CUBE.to_pandas().T.iloc[::-1], 3, GRID),
        (pd.DataFrame(GRID, dtype="Float64"), 3, GRID),
    ],
)
def test_each_value_reaches_the_agent_that_it_is_for(way, values, worlds, expected):
    found = way(values, worlds)
    assert found == pytest.approx(np.broadcast_to(expected, found.shape))


@every_way
def test_a_generator_is_read_in_order(way):
    assert way((level for level in LINE), None) == pytest.approx(LINE)


@every_way
@pytest.mark.parametrize(
    ("values", "fix"),
    [
        (np.ma.array(LINE, mask=[0, 1, 0]), "filled"),
        ([np.ma.array(LINE, mask=[0, 1, 0])] * 3, "filled"),
        ([0.1, np.ma.masked, 0.3], "filled"),
        (pd.Series([0.1, None, 0.3], dtype="Float64"), "fillna"),
        (pd.NA, "fillna"),
        (sparse.csr_array(GRID), "toarray"),
        (LINE + 1j, "real"),
        (np.arange(3).astype("m8[ns]"), "divide a timedelta"),
        (timedelta(hours=1), "divide a timedelta"),
        (np.arange(3).astype("M8[ns]"), "subtract a start"),
        ({0.1, 0.2, 0.3}, "sorted"),
        ([[0.1], [0.2, 0.3]], "one length"),
        (SHUFFLED[:-1], "reindex"),
        (CUBE[:2, :2], "lacks 2"),
        (CUBE[:2, :2].drop_vars(["world", "agent"]), "shape"),
        (pd.Series(LINE, index=[30, 10, 20]), "has 30.*to_numpy"),
        (pd.Series(LINE, index=[0, 1, -1]), "has -1"),
        (pd.Series(LINE, index=[0, 1, 1]), "repeats 1"),
        (pd.Series(LINE, index=[0, "Ann", "Cy"]), "has 'Cy'"),
        (pd.Series({2: 0.1}), "lacks 0"),
        (pd.DataFrame([LINE]), "worlds by its index, which lacks 1"),
        (COLUMN.loc[[1]], r"lacks \(0, 0\)"),
        (CUBE.expand_dims("time"), "name each axis"),
    ],
)
def test_what_cannot_be_honoured_is_refused_with_its_place_and_fix(way, values, fix):
    with pytest.raises(ns.ModelError if way is overridden else (TypeError, ValueError)) as error:
        way(values, 3)
    assert error.match("fun")
    assert error.match(fix)


def test_labels_are_compared_with_the_agents_that_are_picked():
    sim, levels = trio(), pd.Series(LINE, index=[2, 0, 1])
    sim["fun", levels.index] = levels
    assert sim["fun"].tolist() == [0.2, 0.3, 0.1]
    sim["fun", [2, 1]] = CUBE[2]
    assert sim["fun"].tolist() == [0.2, 0.8, 0.9]
    sim["fun", ["Ann", "Bob"]] = pd.Series({"Bob": 1, "Ann": 0})
    assert sim["fun"].tolist() == [0.2, 0, 1]
    with pytest.raises(ValueError, match="lacks 2"):
        sim["fun", [1, 2]] = pd.Series([0.5, 0.6])


def test_a_series_for_one_agent_in_several_worlds_must_say_what_it_runs_along():
    sim = trio(3)
    with pytest.raises(ValueError, match="rename_axis"):
        sim["fun", :, 0] = pd.Series(LINE)
    sim["fun", :, 0] = pd.Series(LINE).rename_axis("world")[::-1]
    sim["fun", "Ann"] = pd.Series({"Bob": 1, "Ann": 0.5})
    assert sim["fun", :, :2].tolist() == [[0.1, 0.5], [0.2, 0.5], [0.3, 0.5]]
    pair = ns.Simulation(MODEL, 2, worlds=3, overrides={"food.start": pd.Series(LINE)[::-1]})
    pair["fun", :, 1] = pd.Series(LINE)[::-1]
    assert pair["fun", :, 1].tolist() == pair["food"].tolist() == LINE.tolist()


@pytest.mark.parametrize("worlds", [None, 3])
def test_orders_follow_their_labels(worlds):
    sim = trio(worlds)
    with pytest.raises(ValueError, match="actions: .* lacks 0"):
        sim.step(pd.Series({2: "play"}))
    sim.step(pd.Series(["play", None, "chat"], index=[2, 0, 1]), decide=False)
    assert (sim.action == ["idle", "chat", "play"]).all()


def test_a_stock_follows_the_labels_of_its_worlds():
    sim = trio(3).fork({"food.rate": CUBE[::-1, 0]})
    sim["food"] = CUBE[::-1, 1]
    assert sim["food"].tolist() == GRID[:, 1].tolist()
    assert sim["food.rate"][:, 0].tolist() == GRID[:, 0].tolist()


def test_an_override_does_not_follow_later_changes_to_its_array():
    decay = LINE.copy()
    sim = ns.Simulation(MODEL, 3, overrides={"fun.decay": decay})
    decay[:] = 0
    assert sim._setup.overrides[0].value.tolist() == [LINE.tolist()]


def test_a_series_is_matched_to_agents_who_have_ids():
    layout = Layout({"world": 2, "agent": 3}, ids=pd.Index(["c", "a", "b"]))
    levels = pd.Series({"a": 1, "b": 2, "c": 3})
    assert numbers_for(levels, layout, "fun").tolist() == [[3, 1, 2]]
    assert rows.picked_rows(levels > 2, layout).tolist() == [[0], [3]]
    for wrong, cause in [(levels[:2], "lacks 'c'"), (levels.reset_index(drop=True), "has 0")]:
        with pytest.raises(ValueError, match=cause):
            numbers_for(wrong, layout, "fun")


@pytest.mark.parametrize(
    ("index", "worlds", "plain"),
    [
        ("Ann", None, 1),
        (["Bob", 0], None, [2, 0]),
        (pd.Series(["Bob", "Ann"], dtype="category"), None, [2, 1]),
        (np.array(["Bob"]), None, [2]),
        (xr.DataArray(2), None, 2),
        (pd.Series([2, 0], dtype="Int64"), None, [2, 0]),
        (pd.Series([True, False, True], dtype="boolean"), None, [0, 2]),
        (pd.Series([True, False, True], dtype=object), None, [0, 2]),
        (COLUMN.loc[[0]].iloc[::-1] > 0.15, None, [1, 2]),
        ({"Bob": 1}.keys(), None, [2]),
        ([], None, []),
        ("Ann", 3, np.s_[:, 1]),
        (["Bob", "Ann"], 3, np.s_[:, [2, 1]]),
        ((2, "Ann"), 3, (2, 1)),
        ((..., "Ann"), 3, np.s_[:, 1]),
        (CUBE.T[::-1] > 0.55, 3, GRID > 0.55),
        (SHUFFLED > 0.55, 3, GRID > 0.55),
        (COLUMN.index[[5, 1]], 3, ([1, 0], [2, 1])),
        (CUBE[0, ::-1] > 0.15, 3, np.s_[:, 1:]),
        (CUBE[::-1, 0] > 0.15, 3, np.s_[1:]),
        (CUBE.agent[1:], 3, np.s_[:, 1:]),
    ],
)
def test_an_index_picks_the_same_agents_in_every_call(index, worlds, plain):
    sim = trio(worlds)
    mask = np.zeros(sim.shape, dtype=bool)
    mask[plain] = True
    assert np.array_equal(sim["hunger", index], (GRID if worlds else LINE)[plain])
    sim["fun"] = 0
    sim["fun", index] = 0.25
    sim.change("fun", 0.25, index)
    assert np.array_equal(sim["fun"], 0.5 * mask)
    assert np.array_equal(sim.start_action("play", index), mask)


@pytest.mark.parametrize(
    ("name", "index", "error", "fix"),
    [
        ("fun", "Anne", KeyError, "did you mean 'Ann'"),
        ("fun", ("Ann", "Bob"), IndexError, "one list"),
        ("fun", np.s_["Ann":], TypeError, "list them"),
        ("food", "Ann", IndexError, r"\(world\)"),
        ("fun", {0, 1}, IndexError, "sorted"),
        ("fun", [0.0], IndexError, "astype"),
        ("fun", np.timedelta64(1, "ns"), IndexError, "whole numbers"),
        ("fun", np.ma.array([0, 1], mask=[0, 1]), ValueError, "filled"),
        ("fun", pd.Series([True, None, False], dtype="boolean"), ValueError, "fillna"),
        ("fun", sparse.csr_array(GRID > 0.5), TypeError, "toarray"),
    ],
)
def test_a_bad_index_is_refused_with_the_fix(name, index, error, fix):
    with pytest.raises(error, match=fix):
        trio(3)[name, index]
    with pytest.raises(error, match=fix):
        trio(3).change(name, 0, index)


def test_a_mask_follows_its_labels():
    mask = pd.Series([True, False, False], index=[2, 1, 0])
    assert trio()["hunger", mask].tolist() == [0.3]
    assert trio(3)["hunger", mask].tolist() == GRID[:, 2:].tolist()


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.data(), st.sampled_from([(20_000,), (150, 120)]))
def test_the_rows_of_a_large_simulation_are_those_that_numpy_picks(data, shape):
    def part(size):
        numbers = st.integers(-size, size - 1)
        lists = arrays.arrays(
            int, st.sampled_from([(), (0,), (1,), (3,), (3, 1)]), elements=numbers
        )
        return numbers | st.slices(size) | lists | st.just(np.arange(size) % 50 == 1)

    parts = [data.draw(part(size)) for size in shape[: data.draw(st.integers(0, len(shape)))]]
    for extra in data.draw(st.lists(st.sampled_from([None, ..., True]), max_size=2)):
        parts.insert(data.draw(st.integers(0, len(parts))), extra)
    everybody = np.arange(np.prod(shape)).reshape(shape)
    index = data.draw(st.sampled_from([tuple(parts)] * 9 + [everybody % 7 == 0]))
    layout = Layout(dict(zip(("world", "agent")[-len(shape) :], shape, strict=True)))
    try:
        expected = everybody[index]
    except IndexError:
        with pytest.raises(IndexError, match="does not fit"):
            rows.picked_rows(index, layout)
    else:
        assert np.array_equal(rows.picked_rows(index, layout), expected)


def test_picking_a_few_agents_takes_no_memory_for_the_rest():
    layout = Layout({"world": 10, "agent": 10**6})
    tracemalloc.start()
    picked = rows.picked_rows((3, [5, -1]), layout)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert picked.tolist() == [3_000_005, 3_999_999]
    assert peak_bytes < 100_000


@pytest.mark.parametrize(
    "agents",
    [["Bob", "Ann"], {1, 2}, (2, 1), [False, True, True], CUBE.agent[1:], iter([1, 2]), [-1, 1]],
)
def test_a_record_takes_any_index(agents):
    history = trio(3).run(hours=1, record={"worlds": xr.DataArray(2), "agents": agents}).history
    assert (history.world.values.tolist(), history.agent.values.tolist()) == ([2], [1, 2])


def test_a_count_or_one_index_may_be_wrapped():
    sim = ns.Simulation(MODEL, xr.DataArray(3), worlds=np.array(2), seed=xr.DataArray(7))
    assert (sim.shape, sim.seed) == ((2, 3), 7)
    assert trio(3).agent(xr.DataArray("Ann"), CUBE.world[2])["hunger"] == GRID[2, 1]
    assert ns.Need("fun", decay=xr.DataArray(0.5)).decay == 0.5
    typed = ns.Model(needs=[ns.Need("fun")], agent_types=[ns.AgentType("child")])
    assert ns.Simulation(typed, pd.Series(["child"] * 2).value_counts()).agent(1).type == "child"


@pytest.mark.parametrize("count", [np.ma.array(3, mask=True), np.timedelta64(3), np.array([1, 2])])
def test_what_only_looks_like_a_count_is_refused(count):
    with pytest.raises(TypeError, match="agents must be a whole number"):
        ns.Simulation(MODEL, count)


@pytest.mark.parametrize(
    "span",
    [
        timedelta(minutes=30),
        pd.Timedelta("30min"),
        np.timedelta64(30, "m"),
        np.timedelta64(2, "15m"),
        np.timedelta64(1800 * 10**9, "ns"),
        np.timedelta64(1800 * 10**15, "fs"),
        xr.DataArray(np.timedelta64(1800, "s")),
    ],
)
def test_a_timedelta_is_a_length_of_time_in_any_argument(span):
    sim = trio()
    result = sim.run(days=span, hours=span, record_minutes=span)
    assert result.history.time.values == pytest.approx([0, 0.5, 1])
    sim.tick(span)
    assert sim.time == pytest.approx(1 + 1800 / 60)


@pytest.mark.parametrize("number", [Decimal(6), Fraction(6), xr.DataArray(6.0), np.int8(6)])
def test_any_real_number_is_a_duration(number):
    sim = trio()
    sim.run(hours=number)
    sim.tick(number)
    assert sim.time == pytest.approx(6.1)


@pytest.mark.parametrize(
    "span",
    [
        *(np.timedelta64(1, "M"), np.timedelta64(1, "Y"), np.timedelta64(1), pd.NaT),
        *(np.timedelta64("NaT", "s"), timedelta(seconds=-1), np.datetime64(1, "ns")),
        *(np.complex128(1), np.ma.array(1.0, mask=True), pd.Series([1.0])),
        pytest.param(10**400, id="huge"),
    ],
)
def test_what_is_no_length_of_time_is_refused(span):
    sim = trio()
    with pytest.raises((TypeError, ValueError), match="real_seconds"):
        sim.tick(span)
    with pytest.raises((TypeError, ValueError), match="days"):
        sim.run(days=span)
    assert sim.time == 0


def test_a_plot_takes_timedeltas_and_a_wrapped_name():
    window = {"start": np.timedelta64(60, "m"), "end": timedelta(hours=2)}
    figure = trio().run(hours=3).plot("fun", agent=xr.DataArray("Ann"), **window)
    pyplot.close(figure)
    assert figure.axes[0].get_xlim() == (1, 2)
    assert figure.axes[-1].get_yticklabels()[0].get_text() == "Ann"


SATISFACTION = pd.DataFrame({"a": [1.0, 0.5], "b": [0.0, 0.25]})
WEIGHTS = pd.Series({"b": 3, "a": 1})


@pytest.mark.parametrize("satisfaction", [SATISFACTION, xr.DataArray(SATISFACTION).T])
@pytest.mark.parametrize(
    "weights",
    [WEIGHTS, dict(WEIGHTS), xr.DataArray(WEIGHTS), WEIGHTS.to_frame(), [WEIGHTS], [dict(WEIGHTS)]],
)
def test_named_weights_meet_their_drives(satisfaction, weights):
    assert ns.weighted_mood(satisfaction, weights).ravel() == pytest.approx([1 / 4, 1.25 / 4])


def test_weights_are_matched_by_their_labels_or_refused():
    assert ns.weighted_mood([1, 0], pd.Series({1: 3, 0: 1})) == 0.25
    rows = [row for _, row in SATISFACTION.iterrows()]
    assert ns.weighted_mood(rows, WEIGHTS) == pytest.approx([1 / 4, 1.25 / 4])
    with pytest.raises(ValueError, match="rows differ in their labels"):
        ns.weighted_mood([rows[0], rows[1][::-1]], [1, 3])
    with pytest.raises(ValueError, match="name the drives"):
        ns.weighted_mood([1, 0], WEIGHTS)
    with pytest.raises(ValueError, match="name the drives"):
        ns.weighted_mood([1, 0], dict(WEIGHTS))
    with pytest.raises(ValueError, match="one weight to each"):
        ns.weighted_mood(SATISFACTION, WEIGHTS.rename({"b": "c"}))
    with pytest.raises(ValueError, match="weights: has masked"):
        ns.weighted_mood([1, 0], np.ma.array([1, 1], mask=[0, 1]))


def test_a_curve_keeps_gaps_and_refuses_what_is_no_real_number():
    assert Power(2)(np.ma.array([3, -999], mask=[0, 1])).tolist() == [9, None]
    assert np.isnan(Power(2)(pd.Series([3, None], dtype="Int64"))).tolist() == [False, True]
    for x in (np.array([1j]), np.timedelta64(1, "h"), np.array([1], dtype="M8[D]")):
        with pytest.raises(TypeError, match="Power.*number"):
            Power(2)(x)


def test_points_come_from_any_table():
    pairs = [(0, 0.25), (1, 0.5)]
    frame = pd.DataFrame(pairs, columns=["x", "y"])
    tables = [frame, frame[["y", "x"]], xr.DataArray(frame).T, np.array(pairs).view(np.matrix)]
    assert [Points(table) for table in tables] == [Points(pairs)] * 4
    with pytest.raises(ns.ModelError, match="Points.points: has masked"):
        Points(np.ma.masked_equal(pairs, 0.5))


def test_the_values_of_a_sweep_become_a_plain_array():
    for values in (CUBE[0], list(CUBE[0]), np.ma.array(LINE), pd.Series(LINE, dtype="Float64")):
        found = value_list(values, "fun.decay")
        assert (type(found), found.dtype, found.tolist()) == (np.ndarray, float, LINE.tolist())
    assert value_list(iter([1, "x", Power(2)]), "fun.utility").tolist() == [1, "x", Power(2)]
    masked, spans = np.ma.masked_equal(LINE, 0.2), np.arange(2).astype("m8[ns]")
    for values in (masked, list(masked), spans, pd.DataFrame(GRID), {1, 2}, "x"):
        with pytest.raises((TypeError, ValueError), match="fun.decay: .*; "):
            value_list(values, "fun.decay")


def test_plain_arguments_import_neither_pandas_nor_xarray():
    script = """
import sys, needsim as ns
sim = ns.Simulation(ns.example("basic"), 2, overrides={"fun.decay": [1, 2]})
sim["fun", [0]] = [0.5]
assert not {"pandas", "xarray", "scipy"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("call", "fix"),
    [
        (lambda: ns.Map(GRID), r"Map\(km=matrix\)"),
        (lambda: ns.Map(GRID, zones=[*"abc"]), r"Map\(km=matrix\)"),
        (lambda: trio().run(7), r"run\(days=7\) or run\(hours=7\)"),
        (lambda: trio().run(7, hours=1), r"run\(days=7\) or run\(hours=7\)"),
    ],
)
def test_an_argument_without_its_keyword_is_shown_one(call, fix):
    with pytest.raises(TypeError, match=f"has no name; give each by keyword, as in {fix}"):
        call()
