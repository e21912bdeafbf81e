import math
import os
import subprocess
import sys

import numpy as np
import pytest

import needsim as ns

WEIGHTS = {"hunger": 0.4, "energy": 0.3, "social": 0.15, "fun": 0.15}


def mood_at(levels, changes=None):
    sim = ns.Simulation(ns.example("basic").replace(changes or {}))
    for name, level in levels.items():
        sim[name] = level
    return sim.mood.item()


def test_a_new_agent_has_mood_1():
    assert mood_at({}) == 1


@pytest.mark.parametrize("scale", [1, 10, 1e-200, 1e200])
def test_mood_is_the_weighted_mean_whatever_the_weights_sum_to(scale):
    weights = {f"{name}.weight": weight * scale for name, weight in WEIGHTS.items()}
    assert mood_at({"hunger": 0.5, "fun": 0.2}, weights) == pytest.approx(0.68, abs=1e-12)


def test_a_heavy_need_costs_more_mood_than_a_light_one():
    assert mood_at({"hunger": 0.1}) == pytest.approx(0.64, abs=1e-12)
    assert mood_at({"fun": 0.1}) == pytest.approx(0.865, abs=1e-12)


def test_a_mood_curve_bends_each_satisfaction():
    curves = {f"{name}.mood_curve": ns.curves.Power(0.5) for name in WEIGHTS}
    expected = 0.4 * math.sqrt(0.5) + 0.45 + 0.15 * math.sqrt(0.2)
    assert mood_at({"hunger": 0.5, "fun": 0.2}, curves) == pytest.approx(expected, abs=1e-12)


def test_mood_curves_are_clamped():
    curves = {"hunger.mood_curve": "5 * x", "energy.mood_curve": "x - 5"}
    assert mood_at({"hunger": 0.5}, curves) == pytest.approx(0.7)


def test_a_weight_may_follow_the_state():
    weight = {"hunger.weight": "1.4 if hunger < 0.6 else 0.4"}
    assert mood_at({"hunger": 0.5}, weight) == pytest.approx((0.7 + 0.6) / 2)


@pytest.mark.parametrize("weight", ["1 - time", "max(0, 1 - time)"])
def test_weights_that_turn_negative_or_all_zero_raise(weight):
    sim = ns.Simulation(ns.Model(needs=[ns.Need("fun", weight=weight)]))
    with pytest.raises(ns.SimulationError, match="weight"):
        sim.run(hours=2)


def test_weighted_mood_takes_one_weighting_or_many():
    rng = np.random.default_rng(0)
    satisfaction, weights = rng.random((131, 4)), rng.random((5, 4))
    expected = satisfaction @ weights.T / weights.sum(axis=1)
    assert ns.weighted_mood(satisfaction, weights) == pytest.approx(expected)
    assert ns.weighted_mood(satisfaction, weights[2]) == pytest.approx(expected[:, 2])
    assert ns.weighted_mood(satisfaction[::-2], weights) == pytest.approx(expected[::-2])
    assert ns.weighted_mood(satisfaction[:0], weights).shape == (0, 5)


def test_weighted_mood_agrees_with_the_simulation():
    sim = ns.Simulation(ns.example("household"), 3, worlds=2)
    assert ns.weighted_mood(sim.satisfaction, list(WEIGHTS.values())) == pytest.approx(sim.mood)


@pytest.mark.parametrize(
    ("satisfaction", "weights"),
    [
        ([[1, 1]], [0, 0]),
        ([[1, 1]], [[1, 1], [0, 0]]),
        ([[1, 1]], [2, -1]),
        ([[1, 1]], [1, np.nan]),
        ([[1, 1]], [1, np.inf]),
        ([[1, 1]], [1, 1, 1]),
        ([[80, 1]], [1, 1]),
        ([[np.nan, 1]], [1, 1]),
        (1, 1),
    ],
)
def test_weighted_mood_refuses_what_has_no_mood(satisfaction, weights):
    with pytest.raises(ValueError, match="weight|satisfaction"):
        ns.weighted_mood(satisfaction, weights)


def isa_under(setting):
    return subprocess.run(
        [sys.executable, "-c", "import needsim; print(needsim.build_info()['isa'])"],
        env={**os.environ, "NEEDSIM_ISA": setting},
        capture_output=True,
        text=True,
        timeout=60,
    )


def test_build_info_names_the_version_and_the_instruction_set():
    info = ns.build_info()
    assert info["version"] == ns.__version__
    assert info["isa"] in ("avx512", "avx2", "baseline")
    assert os.environ.get("NEEDSIM_ISA", "") in ("", info["isa"])


def test_the_baseline_instruction_set_can_be_forced():
    assert isa_under("baseline").stdout == "baseline\n"


def test_an_unknown_instruction_set_is_refused():
    assert "NEEDSIM_ISA=avx9 cannot run here" in isa_under("avx9").stderr
