"""A run's series, and the history and table of agents of a population."""

import datetime

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import needsim as ns

MEASURES = {"peckish": "hunger < 0.5", "larder": "food"}


def survey(people, seed=0):
    draws = np.random.default_rng(seed)
    columns = {
        "home": [f"h{each}" for each in draws.integers(0, people // 2.5, people)],
        "status": draws.choice(["working", "retired", "young"], people),
        "share": draws.uniform(0, 3, people).round(1),
        "chronotype": draws.normal(0, 1, people),
    }
    return pd.DataFrame(columns, index=draws.permutation(people) + 1000)


def simulation(frame, model=None, **options):
    people = ns.Population(frame, household="home", weight="share")
    return ns.Simulation(model or ns.example("household"), people, **options)


@pytest.mark.parametrize(("warmup_hours", "minutes"), [(0, 30), (17.3, 120), (1, 1440), (20, 2880)])
def test_the_series_is_the_weighted_mean_of_a_full_history(warmup_hours, minutes):
    frame = survey(70)
    sim = simulation(frame, worlds=2)
    if warmup_hours:
        sim.run(hours=warmup_hours)
    result = sim.run(hours=51, record="all", measures=MEASURES, bin_minutes=minutes, by="status")

    # A sample ends a step of 5 minutes, and the step belongs to the bin in which it began.
    ends = result.history["time"].to_numpy() * 60
    is_step = np.isclose(ends, 5 * np.round(ends / 5)) & (ends > ends[0])
    history = result.history.isel(time=is_step).drop_dims("household")
    bins = (np.round(ends[is_step]) - 5 + 8 * 60) // minutes
    for action in ("eat", "sleep", "chat", "play", "idle"):
        history[f"{action}.share"] = history["action"] == action
    history = history.drop_vars("action")

    series = result.series
    assert set(series) == {*history, "agent.hours", "household.hours"}
    assert series["mood"].dims == ("time", "world", "group")
    assert series["group"].to_numpy().tolist() == ["retired", "working", "young"]
    starts = np.unique(bins) * minutes / 60
    assert series["time"].to_numpy() == pytest.approx(starts - 8)
    assert (24 * series["day"] + series["hour"]).to_numpy() == pytest.approx(starts)
    within = np.unique(bins)[:, None] == bins
    for group in series["group"].to_numpy():
        weights = frame["share"].where(frame["status"] == group, 0).to_numpy()
        hours = within.sum(axis=1) * weights.sum() / 12
        got = series.sel(group=group)
        assert got["agent.hours"].to_numpy() == pytest.approx(np.tile(hours[:, None], 2))
        # Housemates in a group share out one household's weight.
        shared = weights / frame.groupby(["home", "status"])["share"].transform("size").to_numpy()
        for name, samples in history.items():
            held = shared if "food" in MEASURES.get(name, "") else weights
            expected = (
                within @ (samples.to_numpy() @ held) / within.sum(axis=1)[:, None] / held.sum()
            )
            assert got[name].to_numpy() == pytest.approx(expected, abs=1e-12), name


def test_the_series_is_the_same_on_any_threads_beside_any_worlds_and_with_any_record():
    frame = survey(3000)

    def series(record=0, **options):
        result = simulation(frame, **options).run(
            hours=20, metrics=[], record=record, measures=MEASURES, bin_minutes=30, by="status"
        )
        return result.series

    alone = series(threads=1)
    for threads in (2, 7):
        xr.testing.assert_identical(series(threads=threads, record=40), alone)
    xr.testing.assert_identical(series(threads=3, worlds=3).isel(world=0, drop=True), alone)


def test_without_worlds_groups_or_weights_everybody_counts_once():
    model = ns.Model(needs=[ns.Need("fun", decay=0.01)], step_minutes=60, start_hour=0)
    sim = ns.Simulation(model, 2, overrides={"fun.decay": [0, 0.02]})
    series = sim.run(days=2, bin_minutes=datetime.timedelta(days=1)).series
    assert series["fun"].dims == ("time",)
    assert series["fun"].to_numpy() == pytest.approx([1 - 0.125, 1 - 0.365])
    assert series["agent.hours"].to_numpy().tolist() == [48, 48]


def test_types_are_groups_without_a_population():
    sim = ns.Simulation(ns.example("village"), {"child": 1, "adult": 3})
    hours = sim.run(hours=1, bin_minutes=60, by="type").series["agent.hours"].sum("time")
    assert hours.to_series().to_dict() == pytest.approx({"adult": 3, "child": 1})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "status"}, "needs `bin_minutes`"),
        ({"bin_minutes": 7}, "multiple of the step"),
        ({"bin_minutes": 35}, "divide"),
        ({"bin_minutes": 0}, "bin_minutes"),
        ({"bin_minutes": 30, "by": "Status"}, "did you mean 'status'"),
    ],
)
def test_bad_bins_are_refused_before_any_time_passes(options, message):
    sim = simulation(survey(10))
    with pytest.raises(ValueError, match=message):
        sim.run(days=1, **options)
    assert sim.time == 0


def test_a_run_without_bins_says_how_to_get_a_series():
    with pytest.raises(ValueError, match="give it `bin_minutes`"):
        _ = simulation(survey(10)).run(hours=1).series


def test_a_history_has_the_stocks_of_the_recorded_households():
    frame = pd.DataFrame({"home": [*"cacbd"], "share": 1, "food.start": [3, 1, 3, 2, 4]})
    model = ns.Model(needs=[ns.Need("fun")], stocks=[ns.Stock("food", rate=1)])
    result = simulation(frame, model, worlds=2).run(hours=2, record={"agents": [1, 2, 4]})
    food = result.history["food"]
    assert food.dims == ("time", "world", "household")
    last = food.isel(time=-1, world=0).to_series()
    assert last.index.tolist() == ["c", "a", "d"]
    assert last.tolist() == pytest.approx([5, 3, 6])


def test_the_table_of_agents_lines_up_with_the_summary():
    frame = survey(12).assign(**{"fun.start": np.linspace(0.1, 0.9, 12), "fun.decay": 0})
    result = simulation(frame, worlds=3).run(hours=0.1)
    both = result.agents.join(result.summary).xs(2, level="world").set_index("id")
    assert result.agents.index.equals(result.summary.index)
    assert both["household"].to_dict() == frame["home"].to_dict()
    assert both["status"].to_dict() == frame["status"].to_dict()
    assert both["weight"].to_dict() == frame["share"].to_dict()
    assert both["fun.min"].to_numpy() == pytest.approx(frame["fun.start"], abs=0.03)


LABELS = {
    "text": pd.array(["é", "b", "é", "空"], dtype="string"),
    "categories": pd.Categorical(["z", "a", "z", "m"], categories=["z", "unused", "m", "a"]),
    "intervals": pd.cut([20, 40, 20, 70], [0, 30, 60, 90]),
    "nullable": pd.array([3, 1, 3, 2], dtype="Int64"),
    "booleans": [True, False, True, False],
    "dates": pd.to_datetime(["2020-01-02", "2020-01-01", "2020-01-02", "2020-01-03"]),
}


@pytest.mark.parametrize("kind", LABELS)
def test_series_and_history_go_to_netcdf_with_any_labels(tmp_path, kind):
    frame = pd.DataFrame({"home": LABELS[kind], "status": LABELS[kind], "share": 1})
    result = simulation(frame).run(hours=2, bin_minutes=60, by="status")
    assert result.series.sizes["group"] == frame["status"].nunique()
    for dataset in (result.series, result.history):
        dataset.to_netcdf(tmp_path / "saved.nc")
        xr.testing.assert_identical(xr.load_dataset(tmp_path / "saved.nc"), dataset)


@pytest.mark.parametrize(("hours", "record"), [(1e-3, 8), (1, 0)])
def test_empty_series_and_histories_go_to_netcdf(tmp_path, hours, record):
    result = simulation(survey(5)).run(hours=hours, record=record, bin_minutes=60, by="status")
    for dataset in (result.series, result.history):
        dataset.to_netcdf(tmp_path / "saved.nc")
        xr.testing.assert_identical(xr.load_dataset(tmp_path / "saved.nc"), dataset)


def test_a_level_keeps_a_name_that_a_dimension_would_have():
    model = ns.Model(needs=[ns.Need("group")], stocks=[ns.Stock("household")])
    frame = survey(5).drop(columns="chronotype")
    result = simulation(frame, model).run(hours=1, bin_minutes=60, by="status")
    assert result.series["group"].dims == ("time", "group_")
    assert result.history["household"].dims == ("time", "household_")
