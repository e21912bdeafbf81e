import warnings

import numpy as np
import pytest
import xarray as xr

import needsim as ns

pytestmark = pytest.mark.filterwarnings("error")

BASIC = ns.example("basic").replace({"step_minutes": 240})


def test_an_additive_model_has_its_closed_form_indices():
    # mood = 1 - 24 * sum(weight * decay), so each variance goes as (weight * width) ** 2.
    bounds = {"hunger.decay": (0, 0.02), "energy.decay": (0.01, 0.03), "fun.decay": (0, 0.04)}
    variances = (np.array([0.4, 0.3, 0.15]) * [0.02, 0.02, 0.04]) ** 2
    found = ns.sensitivity(BASIC, bounds, ["mood.last", "fun.last"], days=1)
    assert set(found.data_vars) == {"S1", "ST", "S1_conf", "ST_conf"}
    assert found["S1"].dims == ("metric", "parameter")
    assert found["parameter"].to_numpy().tolist() == list(bounds)
    for metric, expected in {
        "mood.last": variances / variances.sum(),
        "fun.last": [0, 0, 1],
    }.items():
        row = found.sel(metric=metric)
        for index in ("S1", "ST"):
            assert (abs(row[index] - expected) <= row[f"{index}_conf"]).all()
            assert (row[f"{index}_conf"] < 0.1).all()


def test_an_interaction_shows_in_the_total_index_alone():
    # The product of two centred parameters: neither has any effect on average.
    model = ns.Model(needs=[ns.Need("fun")], parameters={"a": 0, "b": 0}, step_minutes=1440)
    bounds = {"a": (-1, 1), "b": (-1, 1)}
    found = ns.sensitivity(model, bounds, "y.last", days=1, measures={"y": "a * b"})
    assert (abs(found["S1"]) <= found["S1_conf"]).all()
    assert (abs(found["ST"] - 1) <= found["ST_conf"]).all()


def test_a_metric_that_does_not_vary_has_indices_of_zero_and_says_so():
    metrics = ["fun.last", "hunger.last", "never.first", "rounding.last"]
    measures = {"never": "fun > 1", "rounding": "(fun + 0.1) * 3 - fun * 3"}
    found = ns.sensitivity(BASIC, {"fun.decay": (0, 0.04)}, metrics, 50, days=1, measures=measures)
    assert found["varies"].to_numpy().tolist() == [True, False, False, False]
    assert (found.sel(metric=metrics[1:]).to_dataarray() == 0).all()


def test_sensitivity_is_reproducible_and_can_be_written(tmp_path):
    def analyse(seed):
        bounds = {"fun.decay": (0, 0.04), "fun.weight": (0, 1)}
        return ns.sensitivity(BASIC, bounds, "mood.mean", 32, days=1, seed=seed)

    xr.testing.assert_identical(analyse(0), analyse(0))
    assert not analyse(0).equals(analyse(1))
    with np.errstate(all="raise"):
        analyse(0).to_netcdf(tmp_path / "sobol.nc")
    xr.testing.assert_identical(xr.load_dataset(tmp_path / "sobol.nc"), analyse(0))


def rare(threshold, samples, seed):
    model = ns.Model(needs=[ns.Need("fun")], parameters=dict.fromkeys("abc", 0), step_minutes=1440)
    bounds = dict.fromkeys("abc", (0, 1))
    measures = {"y": f"a * b * c > {threshold}"}
    return ns.sensitivity(model, bounds, "y.ever", samples, days=1, seed=seed, measures=measures)


def test_a_rare_event_is_never_said_for_certain_not_to_depend_on_a_cause():
    # It has a probability of about log(0.7) ** 3 / -6, or 1 in 170, and all three are causes.
    moved = 0
    for seed in range(25):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            found = rare(0.7, 64, seed)
        if found["varies"].item():
            (warning,) = caught
            assert "y.ever: moved" in str(warning.message)
            assert warning.filename == __file__
            assert np.isnan(found["ST"]).all()
            assert "NaN" in str(warning.message)
            moved += 1
    assert moved > 0


def test_a_path_that_changed_nothing_has_the_interval_of_the_rule_of_three():
    # fun.last is uniform, so its range squared is 12 variances.
    bounds = {"fun.decay": (0, 0.04), "hunger.decay": (0, 0.04)}
    found = ns.sensitivity(BASIC, bounds, "fun.last", 256, days=1).sel(parameter="hunger.decay")
    assert found["ST"].item() == 0
    assert found["ST_conf"].item() == pytest.approx(0.5 * 12 * 3 / 256, rel=0.02)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_indices_do_not_depend_on_a_metrics_unit(scale):
    measures = {"y": f"fun * {scale}"}
    found = ns.sensitivity(BASIC, {"fun.decay": (0, 0.04)}, "y.last", days=1, measures=measures)
    assert found["ST"].item() == pytest.approx(1, abs=0.02)
