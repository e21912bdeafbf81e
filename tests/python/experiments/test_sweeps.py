import dataclasses
import tomllib

import experiment_costs
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import needsim as ns
from needsim.curves import Logistic, Points, Power
from needsim.experiments import batches

PEOPLE = {"days": 1.5, "agents": {"adult": 2, "child": 1}, "worlds": 2, "seed": 7}


@pytest.mark.parametrize(
    "grid",
    [
        {"hunger.decay": [0.05, 0.08, 0.11], "eat.rates.hunger": [0.7, 1.1]},
        {"child:hunger.decay": [0.05, 0.2], "hunger.decay": [0.06, 0.1]},
        {"adult:sleep.rates.energy": [0.07, 0.1], "chronotype": [-1, 0, "normal(0, 1)"]},
        {"food.rate": [0, 0.6], "food.start": [1, 14], "food.capacity": [20, np.inf]},
        {"hunger.weight": [0.1, 0.4, 2], "decider.threshold": [0.02, 0.1]},
        {"fun.decay": [0.05, "uniform(0.05, 0.2)", ns.TimeOfDay(Power(2), 0, 0.3), 0.1]},
        {"fun.utility": [Power(2), Logistic(8, 0.5), "sqrt(x)", 0.1, 0.2]},
        {"fun.utility": [Power(2), Power(3)], "fun.utility.exponent": [1, 2.5]},
        {"step_minutes": [5, 10], "start_hour": [8, 20.5], "fun.decay": [0.05, 0.1]},
        {"fun.critical": [None, 0.3, 0.5], "play.rates.social": [-0.1, 0.2]},
        {"sleep.interruptible": [False, True], "play.minutes": [20, 45]},
    ],
    ids=" ".join,
)
def test_each_point_equals_the_simulation_of_its_model_bit_for_bit(family, check_sweep, grid):
    check_sweep(family, grid, ["mood.mean", "eat.starts_per_day"], **PEOPLE)


def test_a_swept_exponent_equals_the_same_one_written_in_the_model(family, check_sweep):
    model = family.replace({"fun.mood_curve": Power(2), "fun.utility": Logistic(8, 0.5)})
    grid = {"fun.mood_curve.exponent": [0.5, 1, 2, 3, 2.3], "fun.utility.steepness": [4, 9]}
    check_sweep(model, grid, ["mood.mean"], **PEOPLE)


def test_a_later_path_that_replaces_a_whole_curve_wins_as_in_replace(household, check_sweep):
    model = household.replace({"fun.utility": Power(2)})
    grid = {"fun.utility.exponent": [1, 4], "fun.utility": [Power(3)]}
    check_sweep(model, grid, ["mood.mean"], days=1)


def test_every_kind_of_metric_is_reduced_over_agents_after_the_warm_up(family, check_sweep):
    metrics = ["fun.min", "fun.max", "food.last", "low.first", "low.ever", "idle.hours_per_day"]
    options = {"warmup_days": 0.7, "measures": {"low": "fun < 0.4 * random()"}, **PEOPLE}
    swept = check_sweep(family, {"fun.decay": [0.01, 0.2]}, metrics, **options)
    assert set(swept["low.ever"].to_numpy().ravel()) == {0, 1}


def test_the_village_sweeps_too(check_sweep):
    grid = {"diligence": [0.5, 1.0], "stores.equation.max": [300, 410], "bread.start": [5, 20]}
    check_sweep(ns.example("village"), grid, ["mood.mean", "bread.last"], **PEOPLE)


def test_a_python_equation_sees_its_own_point_and_world(check_sweep):
    class Watcher(ns.DriveTypeEquation):
        def get_equation_max(self, agent):
            return 2 + agent.world

        def get_equation_raw_level(self, agent):
            return agent["fun"] + agent["bonus"]

        def change_in_output_change(self, agent, drive_type, output_change, mapping):
            return 0

    model = ns.Model(
        needs=[ns.Need("fun", decay=0.01)],
        drive_types=[ns.DriveType("worry", equation=Watcher())],
        parameters={"bonus": 0},
        step_minutes=60,
    )
    check_sweep(model, {"bonus": [0.1, 0.5, 0.9]}, ["worry.mean"], days=1, agents=2, worlds=2)


def test_a_field_of_a_dataclass_equation_can_be_swept():
    @dataclasses.dataclass
    class Half(ns.DriveTypeEquation):
        full: float

        def get_equation_max(self, agent):
            return self.full

        def get_equation_raw_level(self, agent):
            return 1

        def change_in_output_change(self, agent, drive_type, output_change, mapping):
            return 0

    model = ns.Model(drive_types=[ns.DriveType("worry", equation=Half(2))])
    swept = ns.sweep_points(model, {"worry.equation.full": [2, 4]}, "worry.last", days=0.01)
    assert swept["worry.last"].tolist() == [50, 75]


def test_numbers_run_as_the_worlds_of_one_simulation(household, runs):
    grid = {"hunger.decay": np.linspace(0.05, 0.1, 20), "food.rate": [0.4, 0.5, 0.6]}
    ns.sweep(household, grid, "mood.mean", days=0.1, agents=4, worlds=5)
    assert runs == [(20 * 3 * 5, 4)]


def test_only_curves_and_fixed_fields_need_a_simulation_each(household, runs):
    grid = {"hunger.decay": [0.05, 0.1, 0.2], "fun.utility": ["x", "x**2"], "start_hour": [6, 8]}
    ns.sweep(household, grid, "mood.mean", days=0.1)
    assert runs == [(3, 1)] * 4


def test_results_do_not_depend_on_how_points_are_cut_into_batches(family, monkeypatch, runs):
    grid = {"hunger.decay": [0.05, 0.1, "0.2 * random()", 0.15], "fun.decay": [0.1, 0.2]}
    options = {"days": 1, "agents": {"adult": 9, "child": 2}, "worlds": 7}
    whole = ns.sweep(family, grid, None, threads=2, **options)
    runs.clear()
    monkeypatch.setattr(batches, "BATCH_BYTES", 40_000)
    xr.testing.assert_identical(ns.sweep(family, grid, None, threads=1, **options), whole)
    assert max(worlds for worlds, _ in runs) < 7


def test_every_point_meets_the_same_people_and_every_world_different_ones(household):
    options = {"days": 0.1, "worlds": 10, "measures": {"late": "chronotype"}}
    late = ns.sweep(household, {"fun.decay": [0.1, 0.2, "0.3 + 0"]}, "late.last", **options)
    first, *others = late["late.last"].to_numpy()
    assert len(set(first)) == 10
    assert all((other == first).all() for other in others)


def test_a_49_by_5_sweep_holds_245_values_a_metric(household):
    grid = {"hunger.decay": np.linspace(0.04, 0.1, 7), "fun.decay": np.linspace(0.04, 0.1, 7)}
    swept = ns.sweep(household, grid, ["mood.mean", "fun.min"], days=3, agents=4, worlds=5)
    assert swept["mood.mean"].dims == ("hunger.decay", "fun.decay", "world")
    assert {name: swept[name].size for name in swept} == {"mood.mean": 245, "fun.min": 245}
    assert len(np.unique(swept["mood.mean"])) == 245


def test_values_keep_their_order_and_others_than_numbers_are_labelled_by_text(household):
    line = Points([(0, 0), (1, 1)])
    grid = {"fun.decay": (0.2, 0.1), "fun.utility": [Power(2), "x", line], "eat.minutes": [9, None]}
    swept = ns.sweep(household, grid, "mood.mean", days=0.1)
    assert swept["fun.decay"].to_numpy().tolist() == [0.2, 0.1]
    assert swept["fun.utility"].to_numpy().tolist() == ["Power(2)", "x", repr(line)]
    assert swept["eat.minutes"].to_numpy().tolist() == ["9", "None"]


@pytest.mark.parametrize("seed", [3, 2**64 - 1])
def test_a_dataset_survives_netcdf_with_its_model_seed_and_version(family, tmp_path, seed):
    grid = {
        "child:hunger.decay": [0.1, 0.2],
        "fun.utility": [Power(2), "x**2 # \u00fcber \u4e16"],
        "sleep.interruptible": [True, False],
        "food.capacity": [40, 2**40],
        "decider.plan_depth": range(1, 3),
    }
    options = {"days": 0.1, "agents": {"child": 1}, "measures": {"low": "fun < 0"}, "seed": seed}
    swept = ns.sweep(family, grid, ["mood.mean", "low.first"], **options)
    swept.to_netcdf(tmp_path / "sweep.nc")
    loaded = xr.load_dataset(tmp_path / "sweep.nc")
    xr.testing.assert_identical(loaded, swept)
    assert ns.Model.from_dict(tomllib.loads(loaded.attrs["model"])) == family
    assert int(loaded.attrs["seed"]) == seed
    assert loaded.attrs["needsim_version"] == ns.__version__


def test_sweep_points_gives_a_row_for_each_point_under_its_index(family, simulate):
    points = pd.DataFrame(
        {"hunger.decay": [0.1, 0.05, 0.1, 0.07], "fun.utility": ["x", Power(2), "x", "x"]},
        index=list("dcba"),
    )
    frame = ns.sweep_points(family, points, ["mood.mean", "fun.min"], **PEOPLE)
    assert list(frame.index) == list("dcba")
    assert list(frame.columns) == ["mood.mean", "fun.min"]
    assert frame.attrs["seed"] == PEOPLE["seed"]
    for label, point in points.to_dict("index").items():
        for metric in frame:
            expected = simulate(family.replace(point), metric, **PEOPLE).mean()
            assert frame.loc[label, metric] == expected


def test_over_worlds_ever_is_a_probability_and_first_is_the_end_where_it_never_held():
    model = ns.Model(needs=[ns.Need("fun", start="uniform(0, 1)")], step_minutes=60)
    starts = ns.Simulation(model, 2, worlds=40)["fun"].min(axis=1)
    hours = np.ceil(starts / 0.01)[starts <= 0.24]
    options = {"days": 1, "agents": 2, "worlds": 40, "measures": {"bored": "fun <= 0"}}
    frame = ns.sweep_points(
        model, {"fun.decay": [0.01, 0]}, ["bored.ever", "bored.first"], **options
    )
    assert 0 < len(hours) < 40
    assert frame["bored.ever"].tolist() == [len(hours) / 40, 0]
    expected = (hours.sum() + 24 * (40 - len(hours))) / 40
    assert frame["bored.first"].tolist() == [pytest.approx(expected), np.inf]


def test_metrics_are_reduced_over_agents_and_then_over_worlds():
    names = ["a.mean", "a.min", "a.max"]
    model = ns.Model(needs=[ns.Need("fun")], parameters={"own": 0}, step_minutes=60)
    sim = ns.Simulation(model, 2, worlds=2, overrides={"own": [[1, 3], [5, 11]]})
    measures = {"a": "own * (time >= own)"}
    assert sim.run(hours=12, measures=measures).means()["a.first"] == 3
    assert sim.run(hours=1, measures=measures).means()[names].tolist() == [5, 3, 7]
    assert np.isnan(ns.Simulation(model, 0).run(hours=1).means()["fun.mean"])


def test_progress_rises_to_one(household):
    seen = []
    grid = {"fun.utility": ["x", "x**2", "x**3", "x**4"]}
    ns.sweep(household, grid, "mood.mean", days=1, warmup_days=1, progress=seen.append)
    assert seen == sorted(seen)
    assert {0.25, 0.5, 0.75, 1} <= set(seen)


def test_a_bar_is_shown_when_asked_for(household, capsys):
    ns.sweep(household, {"fun.decay": [0.1]}, "mood.mean", days=1, progress=True)
    assert "sweep: 100%" in capsys.readouterr().err


def test_the_benchmark_gives_its_three_figures():
    figures = [figure for _, figure, _ in experiment_costs.measure(scale=0.001)]
    assert len(figures) == 3
    assert np.isfinite(figures).all()
