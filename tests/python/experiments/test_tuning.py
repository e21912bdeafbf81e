import numpy as np
import pytest

import needsim as ns

WRONG = {"energy.decay": 0.08, "hunger.decay": 0.035, "fun.decay": 0.2}
BOUNDS = {"energy.decay": (0.02, 0.1), "hunger.decay": (0.03, 0.2), "fun.decay": (0.02, 0.25)}
GOOD_DAY = {"sleep.hours_per_day": 8, "eat.starts_per_day": 3, "mood.mean": 0.7}


@pytest.fixture
def fading():
    """After a day, each need is 1 - 24 * decay."""
    return ns.Model(needs=[ns.Need("fun", decay=0.001), ns.Need("rest")], step_minutes=240)


def test_tune_brings_the_household_to_a_good_day_from_wrong_rates(household, simulate):
    wrong = household.replace(WRONG)
    options = {"days": 10, "warmup_days": 3, "agents": 4}
    tuning = ns.tune(wrong, BOUNDS, GOOD_DAY, worlds=4, **options)
    assert tuning.met == dict.fromkeys(GOOD_DAY, True)
    assert tuning.met
    assert tuning.model == wrong.replace(tuning.values)
    for metric, target in GOOD_DAY.items():
        assert simulate(wrong, metric, **options).mean() != pytest.approx(target, rel=0.1)
        afresh = simulate(tuning.model, metric, worlds=50, seed=999, **options).mean()
        assert afresh == pytest.approx(target, rel=0.02)
        assert afresh == pytest.approx(tuning.achieved[metric], rel=0.01)


def test_the_tuned_model_gives_what_was_achieved_with_agent_types_too(family, simulate):
    options = {"days": 4, "warmup_days": 1, "agents": {"adult": 2, "child": 2}}
    bounds = {"hunger.decay": (0.03, 0.2), "child:energy.decay": (0.02, 0.1)}
    targets = {"eat.hours_per_day": 2, "sleep.hours_per_day": (8.5, 9)}
    tuning = ns.tune(family, bounds, targets, 300, worlds=3, seed=11, **options)
    assert tuning.met
    assert tuning.model.get("child:hunger.decay") == 0.12
    assert tuning.check_seed != 11
    check = {"worlds": tuning.check_worlds, "seed": tuning.check_seed, **options}
    assert tuning.achieved == {m: simulate(tuning.model, m, **check).mean() for m in targets}


def test_one_parameter_is_tuned_to_its_closed_form(fading):
    tuning = ns.tune(fading, {"fun.decay": (0, 0.04)}, {"fun.last": 0.52}, days=1)
    assert tuning.values == {"fun.decay": pytest.approx(0.02, rel=0.005)}
    assert len(tuning.history) < 2000


def test_many_parameters_are_tuned_together():
    names = [f"need{index}" for index in range(8)]
    model = ns.Model(needs=[ns.Need(name) for name in names], step_minutes=1440)
    targets = {f"{name}.last": 0.2 + 0.1 * index for index, name in enumerate(names)}
    tuning = ns.tune(model, {f"{name}.decay": (0, 0.04) for name in names}, targets, days=1)
    reached = [1 - 24 * decay for decay in tuning.values.values()]
    assert reached == pytest.approx(list(targets.values()), rel=0.02)


def test_ranges_may_be_open_and_a_first_may_never_hold(fading):
    targets = {"bored.first": (8, 8), "rest.last": (None, 0.3), "idle.hours_per_day": (1, np.inf)}
    bounds = {"fun.decay": (0, 0.2), "rest.decay": (0, 0.04)}
    tuning = ns.tune(fading, bounds, targets, days=1, measures={"bored": "fun <= 0"})
    assert tuning.met
    assert tuning.values["fun.decay"] >= 1 / 8
    assert tuning.values["rest.decay"] >= 0.7 / 24


def test_an_impossible_target_is_not_met_and_the_others_still_are(fading):
    bounds = {"fun.decay": (0, 0.01), "rest.decay": (0, 0.04)}
    tuning = ns.tune(fading, bounds, {"fun.last": 0.5, "rest.last": 0.4}, 500, days=1)
    assert tuning.met == {"fun.last": False, "rest.last": True}
    assert not tuning.met
    assert tuning.achieved["fun.last"] == pytest.approx(1 - 24 * 0.01, abs=1e-3)
    assert len(tuning.history) == 500
    assert "1 of 2 targets met" in repr(tuning)
    assert "NOT met (0.49 to 0.51)" in repr(tuning)


def varied(low, high):
    return ns.Model(needs=[ns.Need("fun", start=f"uniform({low}, {high})")], step_minutes=1440)


def test_a_target_that_only_the_searchs_own_people_meet_is_not_met():
    model = varied(0.2, 1)  # The mean of 16 such people is uncertain by 0.06.
    tuning = ns.tune(model, {"fun.decay": (-0.04, 0.04)}, {"fun.mean": (0.3, 0.301)}, days=1)
    assert tuning.history["loss"].tail(20).min() == 0
    starts = ns.Simulation(model, worlds=tuning.check_worlds, seed=tuning.check_seed)["fun"]
    expected = np.clip(starts - 24 * tuning.values["fun.decay"], 0, 1).mean()
    assert tuning.achieved["fun.mean"] == pytest.approx(expected)
    assert not tuning.met


def test_a_search_that_met_unusual_people_goes_on_with_more():
    model = varied(0.88, 0.92)
    seed = int(np.argmax([ns.Simulation(model, seed=seed)["fun"][0] for seed in range(50)]))
    tuning = ns.tune(model, {"fun.decay": (0, 0.04)}, {"fun.last": 0.6}, days=1, seed=seed)
    assert tuning.history["worlds"].iloc[0] == 1 < tuning.history["worlds"].iloc[-1]
    assert 0.9 - 24 * tuning.values["fun.decay"] == pytest.approx(0.6, rel=0.02)


@pytest.mark.parametrize("budget", [1, 5, 40])
def test_the_history_holds_each_point_of_the_budget(household, budget):
    options = {"days": 1, "agents": 2, "worlds": 2, "seed": 3}
    history = ns.tune(household, BOUNDS, {"mood.mean": 2}, budget, **options).history
    assert list(history.columns) == ["generation", "worlds", *BOUNDS, "mood.mean", "loss"]
    assert len(history) == budget
    assert history.loc[0, list(BOUNDS)].tolist() == [household.get(path) for path in BOUNDS]
    assert all(history[path].between(*ends).all() for path, ends in BOUNDS.items())
    again = ns.sweep_points(household, history[list(BOUNDS)], "mood.mean", **options)
    assert again["mood.mean"].equals(history["mood.mean"])


def test_each_generation_is_one_batch(household, runs):
    tuning = ns.tune(household, BOUNDS, {"mood.mean": 2}, 100, days=0.1, agents=2, worlds=3)
    sizes = tuning.history.groupby("generation").size()
    assert runs == [(3 * size, 2) for size in sizes] + [(tuning.check_worlds, 2)]


def test_tuning_is_reproducible_from_its_seed(fading):
    def history(seed):
        bounds, targets = {"fun.decay": (0, 0.04)}, {"fun.last": 2}
        return ns.tune(fading, bounds, targets, 400, days=1, seed=seed).history

    assert history(0).equals(history(0))
    assert not history(0).equals(history(2**64 - 1))


def test_experiments_print_nothing_write_nothing_and_leave_global_state_alone(python, tmp_path):
    done = python("""
        import pickle, random, sys
        import numpy as np
        import needsim as ns

        assert not {"cma", "SALib", "pandas", "xarray", "cloudpickle", "dask"} & set(sys.modules)
        before = pickle.dumps((np.random.get_state(), random.getstate(), np.geterr()))
        model, bounds = ns.example("household"), {"fun.decay": (0, 1), "food.rate": (0, 1)}
        ns.tune(model, bounds, {"mood.mean": 2}, 600, days=0.1)
        ns.tune(model, {"food.rate": (0, 1)}, {"fun.last": 2}, 600, days=0.1)
        ns.sensitivity(model, bounds, None, 20, days=0.1)
        assert before == pickle.dumps((np.random.get_state(), random.getstate(), np.geterr()))
    """)
    assert (done.stdout, done.stderr, list(tmp_path.iterdir())) == ("", "", [])


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"bounds": {}}, ValueError, "bounds is empty"),
        ({"bounds": {"fun.decay": (1, 0)}}, ValueError, "fun.decay: .*low < high"),
        ({"bounds": {"fun.decay": (0, np.inf)}}, ValueError, "finite"),
        ({"bounds": {"fun.decay": [0, 1, 2]}}, ValueError, "two finite numbers"),
        ({"bounds": {"fun.decy": (0, 1)}}, ns.ModelError, "did you mean 'decay'"),
        ({"bounds": {"fun.start": (0, 1.5)}}, ns.ModelError, r"0\.\.1.*'fun.start': 1.5"),
        ({"targets": {}}, ValueError, "targets is empty"),
        ({"targets": {"fun.lst": 1}}, ns.ModelError, "did you mean 'fun.last'"),
        ({"targets": {"fun.last": (1, 0)}}, ValueError, "low must be at most high"),
        ({"targets": {"fun.last": "high"}}, TypeError, "a number or"),
        ({"targets": {"fun.last": np.nan}}, ValueError, "NaN"),
        ({"budget": 0}, ValueError, "budget must be 1 or more"),
    ],
)
def test_bad_bounds_and_targets_are_refused_before_any_run(fading, runs, change, error, message):
    arguments = {"bounds": {"fun.decay": (0, 1)}, "targets": {"fun.last": 0.5}, "days": 1}
    with pytest.raises(error, match=message):
        ns.tune(fading, **arguments | change)
    assert runs == []


def test_parameters_may_have_the_names_of_the_historys_own_columns():
    model = ns.Model(needs=[ns.Need("fun", decay="loss")], parameters={"loss": 0})
    history = ns.tune(model, {"loss": (0, 0.04)}, {"fun.last": 0.5}, 9, days=1).history
    assert history["fun.last"].tolist() == pytest.approx((1 - 24 * history["loss"]).tolist())
    assert "loss_" in history
