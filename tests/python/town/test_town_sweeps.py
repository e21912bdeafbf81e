"""A town in sweeps and assertions: what it gives, what it refuses, and however it is run."""

import itertools
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from town.shopping import (
    AREAS,
    BUSY,
    DISTANCES,
    MAP,
    STILL,
    TOWN,
    VENUES,
    mean_and_error,
    people,
    shares,
)

import needsim as ns
from needsim.experiments import batches
from needsim.testing import assert_always, assert_metric, assert_never

CROWD = 4000
WAY = {"days": 1 / 24, "agents": CROWD, "measures": {"way": "shop.km"}, **TOWN}
METRICS = ["hunger.mean", "calm.mean", "money.last", "walk.hours_per_day"]
GRID = {"decay": [0.5, 3], "shop.price": [1, 4], "shop.seats": [1, 3]}


def busy(grid=GRID, metrics=METRICS, model=BUSY, **more):
    setting = {"days": 1, "agents": people(), "worlds": 2, "seed": 3, **TOWN} | more
    return ns.sweep(model, grid, metrics, **setting)


def assert_mean_way(found, chances):
    mean, error = mean_and_error(DISTANCES, chances, CROWD)
    assert found == pytest.approx(mean, abs=4 * error)


def test_parameters_that_pull_and_size_read_give_huffs_shares():
    swept = ns.sweep(STILL, {"decay": [0, 1, 2], "scale": [0, 1, 2]}, "way.mean", **WAY)
    for decay, scale in itertools.product(range(3), repeat=2):
        assert_mean_way(swept["way.mean"][decay, scale].item(), shares(decay, scale))


def test_pull_and_size_take_expressions_as_values():
    grid = {"shop.pull": [1, "1 / trip.km"], "shop.size": [1, "shop.area ** 2"]}
    swept = ns.sweep(STILL, grid, "way.mean", **WAY)["way.mean"]
    for decay, scale in itertools.product([0, 1], repeat=2):
        assert_mean_way(swept[decay, scale].item(), shares(decay, 2 * scale))


def test_a_venue_parameter_is_varied_for_the_venues_whose_cell_is_empty():
    setting = WAY | {"venues": VENUES.assign(area=[1, 2, None])}
    points = {"shop.area": [0, 4, "10 * decay"]}
    found = ns.sweep_points(STILL, points, "way.mean", **setting)["way.mean"]
    for mean, last in zip(found, [0, 4, 20], strict=True):
        assert_mean_way(mean, shares(areas=np.array([1, 2, last])))


def test_sensitivity_finds_that_only_what_the_draw_reads_moves_the_way():
    bounds = {"decay": (0, 4), "shop.price": (1, 9)}
    found = ns.sensitivity(STILL, bounds, "way.mean", 64, **WAY | {"agents": 200})
    assert found.ST.sel(parameter="shop.price").item() == 0
    assert found.ST.sel(parameter="decay").item() == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(
    "grid",
    [
        GRID,
        {"scale": [0, 2], "shop.keep": [0, 1], "shop.open": [0, 1]},
        {"shop.pull": ["1 / trip.km", "exp(-trip.km)"], "shop.seats": [1, np.inf]},
        {"hunger.weight": [1, 2, 3, 4]},
    ],
)
def test_each_point_is_a_simulation_of_its_model_to_the_bit(grid):
    swept = busy(grid, warmup_days=0.25)
    for index in itertools.product(*(range(len(values)) for values in grid.values())):
        point = {path: grid[path][at] for path, at in zip(grid, index, strict=True)}
        simulation = ns.Simulation(BUSY.replace(point), people(), worlds=2, seed=3, **TOWN)
        simulation.advance(6)
        summary = simulation.run(days=1).summary
        for metric in ("hunger.mean", "calm.mean", "walk.hours_per_day"):
            by_world = summary[metric].to_numpy().reshape(2, -1).mean(axis=1)
            np.testing.assert_array_equal(swept[metric].to_numpy()[index], by_world)


@pytest.mark.parametrize(
    "change",
    [
        {"shop.keep": "mood"},
        {"shop.open": "world_mean(mood) < 0.7"},
        {"eat.rates.calm": "here_mean(mood)"},
    ],
)
def test_weights_that_steer_a_town_through_mood_are_each_run(change):
    model, weights = BUSY.replace(change), [0.01, 1, 10, 100]
    swept = busy({"hunger.weight": weights}, "calm.mean", model)["calm.mean"]
    assert len(np.unique(swept.mean("world"))) > 1
    for weight, found in zip(weights, swept, strict=True):
        alone = busy({"hunger.weight": [weight]}, "calm.mean", model)["calm.mean"]
        np.testing.assert_array_equal(found, alone[0])


def test_neither_batches_nor_threads_nor_an_executor_change_a_bit(monkeypatch):
    whole = busy(threads=1)
    assert len(np.unique(whole["money.last"])) > 8
    assert busy(threads=3).identical(whole)
    with ThreadPoolExecutor(2) as pool:
        assert busy(executor=pool).identical(whole)
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        assert busy(executor=pool).identical(whole)
    for most in (1, 30_000):
        monkeypatch.setattr(batches, "BATCH_BYTES", most)
        assert busy().identical(whole)


def test_a_batch_has_room_for_the_pulls_of_each_of_its_worlds(monkeypatch):
    zones, worlds, run = 500, [], ns.Simulation.run
    monkeypatch.setattr(
        ns.Simulation, "run", lambda self, **k: worlds.append(self.shape[0]) or run(self, **k)
    )
    town = {
        "map": ns.Map(km=np.ones((zones, zones))),
        "venues": pd.DataFrame({"place": "shop", "zone": range(zones)}),
    }
    ns.sweep(STILL, {"decay": range(20)}, "way.mean", **WAY | town | {"agents": 1})
    assert sum(worlds) == 20
    assert (max(worlds) - 1) * 8 * zones**2 < batches.BATCH_BYTES


def test_dask_changes_no_bit():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with distributed.Client(
        processes=False, host="127.0.0.1", protocol="tcp://", **options
    ) as client:
        assert busy(executor=client).identical(busy())


def test_an_experiment_counts_no_trips_or_visits(monkeypatch):
    results, run = [], ns.Simulation.run
    monkeypatch.setattr(
        ns.Simulation, "run", lambda *a, **k: results.append(run(*a, **k)) or results[-1]
    )
    busy(bin_minutes=60)
    assert results
    assert all(each._data.outings is None for each in results)


def with_first_shop(first):
    table = people().frame.assign(shop=[first] + [None] * 23)
    return ns.Population(table, household="hh", home="zone")


@pytest.mark.parametrize(
    ("other", "named"),
    [
        ({"map": ns.Map(km=MAP["km"] + np.eye(4)[1])}, "town"),
        ({"venues": VENUES.assign(area=[1, 2, 5])}, "town"),
        ({"venues": VENUES.assign(zone=[*"abb"])}, "town"),
        ({"venues": VENUES.assign(price=[None, None, 1])}, "town"),
        ({"venues": None}, "town"),
        ({"agents": people(shift=1)}, "population"),
        ({"agents": with_first_shop("s")}, "population and town"),
    ],
)
def test_another_map_venue_or_home_is_another_experiment(tmp_path, other, named):
    path = tmp_path / "kept"
    busy({"hunger.decay": [0.1, 0.2]}, checkpoint=path)
    with pytest.raises(ValueError, match=f"another experiment, which differs in its {named},"):
        busy({"hunger.decay": [0.1, 0.2]}, checkpoint=path, **other)


def test_the_same_tables_made_anew_resume_a_checkpoint(tmp_path, monkeypatch):
    first = busy(checkpoint=tmp_path / "kept")
    monkeypatch.delattr(ns.Simulation, "run")
    again = {"map": ns.Map(km=MAP["km"].copy()), "venues": VENUES.copy()}
    assert busy(checkpoint=tmp_path / "kept", **again).identical(first)


def test_a_result_says_which_town_it_is_of():
    first, second = (busy({}, venues=VENUES.assign(area=AREAS + more)) for more in (0, 1))
    assert first.attrs["town"].startswith("4 zones, 3 listed venues, fingerprint ")
    assert first.attrs["town"] != second.attrs["town"]


def varying(path, model=STILL, **setting):
    """Each call that varies the path from 1 to 2."""
    setting = WAY | {"agents": 2} | setting
    bounds = {path: (1, 2)}
    return [
        lambda: ns.sweep(model, {path: [1, 2]}, "way.mean", **setting),
        lambda: ns.sweep_points(model, {path: [1, 2]}, "way.mean", **setting),
        lambda: ns.tune(model, bounds, {"way.mean": 9}, 2, **setting),
        lambda: ns.explore(model, bounds, **setting),
    ]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("shop.area", "it is only the default, and every shop has its own area"),
        ("map.km", "the map gives km for every trip"),
    ],
)
def test_a_path_that_the_tables_hide_is_refused(path, cause):
    setting = WAY | {"agents": 2}
    day = pd.DataFrame({"hour": [0, 12], "way": [9.0, 8.0]})
    calls = [
        *varying(path),
        lambda: ns.sensitivity(STILL, {path: (1, 2)}, "way.mean", 2, **setting),
        lambda: ns.contrast(STILL, {path: 2}, "way.mean", **setting),
        lambda: ns.contrast(STILL, {"decay": 1}, "way.mean", draws={path: [1, 2]}, **setting),
        lambda: ns.fit(STILL, {path: (1, 2)}, day, **setting | {"days": 1}),
    ]
    for call in calls:
        with pytest.raises(ns.ModelError, match=f"{path}: is varied, but {cause}"):
            call()


def test_without_a_map_the_declared_measure_is_varied():
    setting = WAY | {"agents": 2, "map": None, "venues": None}
    swept = ns.sweep(STILL, {"map.km": [2, 7]}, "way.mean", **setting)
    assert swept["way.mean"].to_numpy().ravel().tolist() == [2, 7]


@pytest.mark.parametrize(
    ("path", "model"),
    [
        ("shop.price", STILL),
        ("scale", STILL.replace({"shop.size": "shop.area", "shop.area": "scale"})),
    ],
)
def test_a_parameter_that_nothing_reads_but_a_hidden_default_is_refused(path, model):
    for call in varying(path, model):
        with pytest.raises(ns.ModelError, match=f"{path}: is varied, but no field"):
            call()


@pytest.mark.parametrize("path", ["shop.pull", "shop.size"])
def test_one_number_for_all_venues_is_refused_unless_an_expression_reads_it(path):
    for call in varying(path):
        with pytest.raises(ns.ModelError, match=f"{path}: is varied, but only .* among venues"):
            call()
    swept = varying(path, measures={"way": path})[0]()
    assert swept["way.mean"].to_numpy().ravel().tolist() == [1, 2]


@pytest.mark.parametrize(
    ("path", "setting", "cause"),
    [
        ("decay", {"map": None, "venues": VENUES.drop(columns="zone")}, "are all in one zone"),
        ("decay", {"venues": VENUES.assign(zone="b")}, "are all in one zone"),
        ("scale", {"venues": None}, "has one venue"),
    ],
)
def test_a_draw_with_nothing_to_choose_between_is_refused(path, setting, cause):
    for call in varying(path, **setting):
        with pytest.raises(ns.ModelError, match=f"{path}: is varied, but .*{cause}"):
            call()


def test_homes_without_their_map_are_refused():
    with pytest.raises(ns.ModelError, match="homes in several zones, but there is no map"):
        busy(map=None, venues=None)


def test_a_point_at_which_no_venue_draws_anybody_is_named():
    setting = WAY | {"venues": VENUES.drop(columns="area")}
    with pytest.raises((ns.ModelError, ns.SimulationError), match=r"point \{'shop.area': 0\}"):
        ns.sweep(STILL, {"shop.area": [1, 0, 2]}, "way.mean", **setting)


def test_assertions_run_in_the_town():
    setting = WAY | {"agents": 200}
    assert_always(STILL, "shop.km % 5 == 0", **setting)
    assert_never(BUSY, "at(shop) and here_total(1) > 2", **setting | {"days": 1})
    mean, error = mean_and_error(DISTANCES, shares(), 200)
    assert_metric(STILL, "way.mean", mean - 4 * error, mean + 4 * error, **setting)


def test_a_failed_assertion_tells_where_the_agent_is_and_its_code_replays_it():
    agents = people()
    with pytest.raises(AssertionError) as caught:
        assert_never(BUSY, "at(shop) and time > 16", days=1, agents=agents, worlds=2, **TOWN)
    story, code = str(caught.value).split("To replay it:\n")
    assert "walk, to eat (finished)" in story
    assert "walk, to home (finished)" in story
    names = {"ns": ns, "model": BUSY, "people": agents, **TOWN}
    exec("\n".join(line.strip() for line in code.splitlines()), names)
    assert names["agent"].evaluate("at(shop)") == 1
    recorded = names["result"].episodes.venue.dropna().iloc[-1]
    assert f"It is inside the venue {recorded!r}." in story


def test_explore_keeps_the_town_as_a_slider_moves():
    explorer = ns.explore(STILL, {"decay": (0, 3)}, metrics="way.mean", **WAY)
    for decay in (0, 3):
        explorer.sliders["decay"].value = decay
        assert_mean_way(explorer.result.summary["way.mean"].mean(), shares(decay))
