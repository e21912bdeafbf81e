"""Experiments and assertions on a population, and with overrides."""

import re
import tracemalloc
from concurrent import futures

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import needsim as ns
from needsim.testing import assert_always, assert_metric, assert_never

METRICS = ["mood.mean", "eat.starts_per_day", "hunger.min", "food.last"]
#: Over a day, `fun` falls by 24 times its decay.
FADING = ns.Model(needs=[ns.Need("fun", decay=0.01)], step_minutes=60)
THREE = pd.DataFrame(
    {"fun.decay": [0.01, 0.03, 0.02], "wgt": [1, 2, 5], "region": ["n", "s", "n"]},
    index=["ann", "bo", "cy"],
)


@pytest.fixture
def three():
    return ns.Population(THREE, weight="wgt")


@pytest.fixture
def survey():
    """Uneven households, in no order."""
    random = np.random.default_rng(3)
    homes = random.permutation(np.repeat(np.arange(6), [1, 5, 2, 3, 1, 4]))
    table = {
        "hh": homes,
        "status": random.choice(["adult", "child"], 16),
        "wgt": random.uniform(0.5, 3, 16),
        "energy.decay": random.uniform(0.03, 0.06, 16),
        "food.start": 3.0 + homes,
    }
    frame = pd.DataFrame(table, index=[f"p{row}" for row in range(16)])
    return ns.Population(frame, household="hh", type="status", weight="wgt")


@pytest.mark.parametrize(
    "overrides",
    [
        None,
        {"fun.decay": "0.05 + 0.05 * mood", "child:hunger.decay": 0.2},
        {"fun.decay": np.linspace(0.02, 0.2, 16), "social.decay": [[0.01], [0.05], [0.1]]},
    ],
    ids=["none", "fields", "arrays"],
)
def test_a_point_over_a_population_equals_its_simulation(family, survey, check_sweep, overrides):
    grid = {"food.rate": [0.1, "0.2 * household_size"], "hunger.decay": [0.05, 0.15]}
    options = {"days": 2, "warmup_days": 0.5, "worlds": 3, "seed": 4, "overrides": overrides}
    check_sweep(family, grid, METRICS, 1e-14, agents=survey, **options)


def test_means_are_weighted_and_extremes_are_not(three):
    metrics = ["fun.last", "fun.min"]
    found = ns.sweep_points(FADING, {"fun.start": [1, 0.9]}, metrics, days=1, agents=three)
    mean_decay = (0.01 + 2 * 0.03 + 5 * 0.02) / 8
    assert found["fun.last"].tolist() == pytest.approx(np.array([1, 0.9]) - 24 * mean_decay)
    assert found["fun.min"].tolist() == pytest.approx([0.28, 0.18])


def test_nan_is_left_out_with_its_weight():
    model = ns.Model(needs=[ns.Need("fun")], parameters={"own": 0}, life=ns.Life(begins="own > 0"))
    people = ns.Population(pd.DataFrame({"w": [2.0, 100, 1]}), weight="w")
    sim = ns.Simulation(model, people, worlds=2, overrides={"own": [[1, 0, 4], [0, 0, 0]]})
    means = sim.run(hours=1, measures={"y": "own"}).means()
    names = ["y.mean", "y.min", "y.max", "y.ever", "y.first"]
    assert means[names].tolist() == pytest.approx([2, 1, 4, 0.5, (model.step_minutes / 60 + 1) / 2])


def test_each_world_keeps_its_row_of_an_override_however_the_work_is_cut():
    decays = np.linspace(0, 0.01, 150)[:, None]
    options = {"days": 1, "worlds": 150, "overrides": {"fun.decay": decays}}
    with futures.ThreadPoolExecutor(2) as pool:
        swept = ns.sweep(FADING, {"fun.start": [1, 0.5]}, "fun.last", executor=pool, **options)
    np.testing.assert_allclose(swept["fun.last"], [[1], [0.5]] - 24 * decays.T)


def test_a_series_is_matched_to_people_by_id(three):
    starts = pd.Series({"cy": 0.6, "ann": 1, "bo": 0.8})
    options = {"days": 1, "agents": three, "overrides": {"fun.start": starts}}
    found = ns.sweep_points(FADING, {"start_hour": [0]}, "fun.min", **options)
    assert found["fun.min"].item() == pytest.approx(0.8 - 24 * 0.03)


def test_an_equation_sees_peoples_names():
    class Called(ns.DriveTypeEquation):
        def get_equation_max(self, agent):
            return 10

        def get_equation_raw_level(self, agent):
            return len(agent.name)

        def change_in_output_change(self, agent, drive_type, output_change, mapping):
            return 0

    model = ns.Model(drive_types=[ns.DriveType("pride", equation=Called())], step_minutes=720)
    people = ns.Population(pd.DataFrame({"who": ["Al", "Beatrix"]}), name="who")
    # The level is what is missing from the maximum, in percent: 80 and 30.
    assert_metric(model, "pride.last", 55, 55, days=1, agents=people)


@pytest.mark.parametrize(
    ("varied", "overridden"),
    [
        ("fun.decay", {"fun.decay": 0.1}),
        ("child:fun.decay", {"fun.decay": [0.1, 0.2]}),
        ("child:fun.decay", {"child:fun.decay": 0.1}),
        ("fun.utility.exponent", {"fun.utility": ns.curves.Power(3)}),
    ],
)
def test_a_path_that_an_override_would_hide_is_refused(family, runs, varied, overridden):
    model = family.replace({"fun.utility": ns.curves.Power(2)})
    options = {"days": 1, "agents": {"adult": 1, "child": 1}, "overrides": overridden}
    calls = [
        lambda: ns.sweep(model, {varied: [1, 2]}, "mood.mean", **options),
        lambda: ns.sweep_points(model, {varied: [1]}, "mood.mean", **options),
        lambda: ns.sensitivity(model, {varied: (1, 2)}, "mood.mean", 4, **options),
        lambda: ns.tune(model, {varied: (1, 2)}, {"mood.mean": 1}, 4, **options),
    ]
    (hiding,) = overridden
    for call in calls:
        with pytest.raises(ns.ModelError, match=f"{varied}: .*the override of {hiding} "):
            call()
    assert runs == []


def test_a_path_that_a_column_gives_is_refused(three):
    with pytest.raises(ns.ModelError, match="fun.decay: .*column for fun.decay.*drop that column"):
        ns.sweep(FADING, {"fun.decay": [0.1, 0.2]}, "fun.last", days=1, agents=three)


def test_one_types_path_is_varied_beside_anothers_override(family, check_sweep):
    options = {"days": 1, "agents": {"adult": 1, "child": 2}, "overrides": {"adult:fun.decay": 0.3}}
    check_sweep(family, {"child:fun.decay": [0.01, 0.1]}, METRICS, **options)


def test_a_mistaken_override_is_refused_as_a_simulation_refuses_it(household):
    for overrides in [{"fun.decy": 1}, {"step_minutes": 5}, {"fun.decay": [1, 2, 3]}, [1]]:
        with pytest.raises((ns.ModelError, TypeError)) as expected:
            ns.Simulation(household, 2, worlds=1, overrides=overrides)
        with pytest.raises(expected.type, match=re.escape(str(expected.value))):
            ns.sweep(household, {"food.rate": [1]}, None, days=1, agents=2, overrides=overrides)


def test_a_tuned_model_with_the_same_overrides_gives_what_was_achieved(family, survey, simulate):
    options = {"days": 2, "agents": survey, "overrides": {"fun.decay": np.linspace(0.1, 0.2, 16)}}
    tuning = ns.tune(family, {"social.decay": (0, 0.2)}, {"chat.hours_per_day": 2}, 60, **options)
    check = {"worlds": tuning.check_worlds, "seed": tuning.check_seed, **options}
    again = simulate(tuning.model, "chat.hours_per_day", **check).mean()
    assert tuning.achieved["chat.hours_per_day"] == pytest.approx(again, abs=1e-14)
    assert tuning.model == family.replace(tuning.values)


def test_tune_repeats_an_override_for_each_world_in_its_larger_trials():
    options = {"days": 1, "worlds": 2, "overrides": {"fun.decay": [[0.005], [0.015]]}}
    tuning = ns.tune(FADING, {"fun.start": (0.5, 1)}, {"fun.last": 0.5}, **options)
    assert tuning.met
    assert tuning.achieved["fun.last"] == pytest.approx(tuning.values["fun.start"] - 0.24)


def test_sensitivity_follows_the_weights():
    """The mean is (3 a + b) / 4 and a constant, so the variance is shared 9 to 1."""
    model = ns.Model.from_dict({**FADING.to_dict(), "agent_types": {"a": {}, "b": {}}})
    people = ns.Population(pd.DataFrame({"t": ["b", "a"], "w": [1, 3]}), type="t", weight="w")
    bounds = {"a:fun.start": (0.5, 1), "b:fun.start": (0.5, 1)}
    indices = ns.sensitivity(model, bounds, "fun.last", 512, days=0.5, agents=people)
    assert indices["ST"].to_numpy()[0] == pytest.approx([0.9, 0.1], abs=0.02)


def test_a_result_says_who_ran_and_what_was_overridden(three, tmp_path):
    overrides = {"fun.start": [1, 0.9, 0.8], "fun.weight": 2}
    swept = ns.sweep(FADING, {"start_hour": [0]}, None, days=1, agents=three, overrides=overrides)
    swept.to_netcdf(tmp_path / "swept.nc")
    attrs = xr.load_dataset(tmp_path / "swept.nc").attrs
    assert three._fingerprint in attrs["agents"]
    assert "'fun.weight': 2" in attrs["overrides"]
    assert "'fun.start'" in attrs["overrides"]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"agents": ns.Population(THREE.assign(wgt=[1, 2, 6]), weight="wgt")}, "population"),
        ({"agents": ns.Population(THREE.iloc[::-1], weight="wgt")}, "population"),
        ({"agents": ns.Population(THREE)}, "population"),
        ({"agents": 3}, "population"),
        ({"overrides": {"fun.start": [1, 0.9, 0.7]}}, "overrides"),
        ({"overrides": {"fun.weight": [1, 0.9, 0.8]}}, "overrides"),
        ({"overrides": None}, "overrides"),
    ],
)
def test_a_checkpoint_tells_populations_and_overrides_apart(tmp_path, runs, change, named):
    def sweep(**change):
        people = ns.Population(THREE.copy(), weight="wgt")
        options = {"agents": people, "overrides": {"fun.start": [1, 0.9, 0.8]}, **change}
        grid = {"start_hour": [0, 1]}
        return ns.sweep(FADING, grid, "fun.last", days=1, checkpoint=tmp_path / "kept", **options)

    first = sweep()
    runs.clear()
    assert sweep().identical(first)
    with pytest.raises(ValueError, match=f"differs in its {named},"):
        sweep(**change)
    assert runs == []


def test_a_big_population_runs_a_few_worlds_at_a_time(runs):
    people = ns.Population(pd.DataFrame({"fun.decay": np.linspace(0, 0.02, 100_000)}))
    grid = {"fun.start": np.linspace(0.5, 1, 20)}
    tracemalloc.start()
    swept = ns.sweep(FADING, grid, "fun.last", days=1 / 24, agents=people)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(swept["fun.last"][:, 0], grid["fun.start"] - 0.01)
    assert max(worlds for worlds, _ in runs) <= 2
    assert peak < 20 * 100_000 * 8  # One number for each point and person.


def test_a_failure_names_the_person(three, failure):
    options = {"days": 1, "agents": three}
    assert "id 'bo', time 17 " in failure(assert_never, FADING, "fun < 0.5", **options)
    assert "id 'bo', time 17 " in failure(assert_always, FADING, "fun >= 0.5", **options)
    message = failure(assert_metric, FADING, "fun.last", None, 0.4, **options)
    assert message.startswith("fun.last is 0.49,")
    assert "id 'ann'" in message


def test_somebody_without_weight_fails_a_condition_but_is_not_blamed_for_a_mean(failure):
    options = {"days": 1, "agents": ns.Population(THREE.assign(wgt=[1, 0, 1]), weight="wgt")}
    assert "id 'bo'" in failure(assert_never, FADING, "fun < 0.3", **options)
    assert "id 'cy'" in failure(assert_metric, FADING, "fun.last", 0.9, None, **options)


def test_a_failure_is_replayed_with_its_population_and_overrides(three, failure):
    overrides = {"fun.start": [[1, 1, 1], [1, 1, 0.6], [1, 1, 1]]}
    options = {"days": 1, "agents": three, "worlds": 3, "overrides": overrides}
    message = failure(assert_never, FADING, "fun < 0.49", **options)
    assert "world 1, id 'cy', time 6 " in message
    names = {"ns": ns, "model": FADING, "people": three, "overrides": overrides}
    exec(re.sub(r"(?m)^  ", "", message.partition("To replay it:\n")[2]), names)
    assert names["agent"]["fun"] == pytest.approx(0.48)


TRAVELLING = """
    import os
    import numpy as np
    import pandas as pd
    import needsim as ns

    def arrive(path):
        with open(path, "a") as file:
            print(os.getpid(), file=file)
        return "arrived"

    class Stamp:
        '''A cell that notes each process in which the table is unpacked.'''

        def __reduce__(self):
            return arrive, (os.path.abspath("arrivals"),)

    random = np.random.default_rng(0)
    frame = pd.DataFrame({
        "hh": random.integers(0, 30, 80),
        "wgt": random.uniform(1, 3, 80),
        "energy.decay": random.uniform(0.03, 0.06, 80),
        "note": [Stamp(), *["ballast" * 10_000] * 79],
    })
    people = ns.Population(frame, household="hh", weight="wgt")
    model = ns.example("household")
    overrides = {"fun.decay": random.uniform(0.05, 0.1, 80)}
    options = {"agents": people, "worlds": 2, "seed": 3, "overrides": overrides}
    grid = {"food.rate": np.linspace(0, 1, 4), "start_hour": np.arange(10.0)}
    inline = ns.sweep(model, grid, "mood.mean", days=1, **options)
    point = model.replace({"food.rate": 1, "start_hour": 9})
    moods = ns.Simulation(point, **options).run(days=1).summary["mood.mean"]
    expected = np.average(moods.to_numpy().reshape(2, 80), axis=1, weights=frame["wgt"])

    def count_tables(executor):
        submit, carried = executor.submit, []

        def spy(function, *args, **keywords):
            sent = b"".join(arg for arg in args if isinstance(arg, bytes))
            carried.append(b"ballast" in sent)
            assert (overrides["fun.decay"].tobytes() in sent) == carried[-1]
            return submit(function, *args, **keywords)

        executor.submit = spy
        swept = ns.sweep(model, grid, "mood.mean", days=1, executor=executor, **options)
        assert swept.identical(inline)
        np.testing.assert_allclose(swept["mood.mean"][-1, -1], expected, rtol=1e-14)
        assert len(carried) >= 10
        with open("arrivals") as file:
            processes = file.read().split()
        assert 1 <= len(processes) == len(set(processes)) <= 2, processes
        return sum(carried)
"""


def test_the_table_travels_about_once_to_each_worker_of_a_process_pool(python):
    python(
        TRAVELLING,
        """
        from concurrent.futures import ProcessPoolExecutor

        with ProcessPoolExecutor(1) as pool:
            assert count_tables(pool) == 1
        os.remove("arrivals")
        with ProcessPoolExecutor(2) as pool:
            assert count_tables(pool) <= 8
        """,
    )


def test_the_table_is_sent_once_to_a_dask_cluster_where_a_point_equals_its_simulation(python):
    python(
        TRAVELLING,
        """
        import warnings
        import dask
        from distributed import Client

        dask.config.set({"distributed.admin.large-graph-warning-threshold": "50 kB"})
        warnings.filterwarnings("error", "Sending large graph")
        cluster = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
        cluster["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
        with Client(processes=True, host="127.0.0.1", **cluster) as client:
            assert count_tables(client) == 1
        """,
    )
