"""Costly formulas are computed on packets and only where needed, which must not show."""

import os
import subprocess
import sys

import numpy as np
import pytest
from engine.scenes import meal

import needsim as ns

EDGES = [0.0, -0.0, 1e-300, 1.0, 24.0, -24.0, 2.0**20, -(2.0**20), 1e15, 1e300]


def computed(formula, **arrays):
    model = ns.Model(needs=[ns.Need("hunger")], parameters=dict.fromkeys(arrays, 0.0))
    (agents,) = {len(numbers) for numbers in arrays.values()}
    return np.array(ns.Simulation(model, agents, overrides=arrays).evaluate(formula))


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_waves_are_within_a_few_units_of_the_last_place(name):
    draw = np.random.default_rng(0)
    angles = [draw.uniform(-size, size, 2000) for size in (1e-5, 7, 1e4, 3e6)]
    a = np.concatenate([*angles, np.arange(-400, 400) * np.pi / 4, EDGES])
    np.testing.assert_allclose(computed(f"{name}(a)", a=a), getattr(np, name)(a), rtol=1e-15)


def test_the_remainder_is_pythons_bit_for_bit():
    draw = np.random.default_rng(0)
    b = draw.choice([24, 0.1, 1 / 3, 7e-9, 1e12, -24, -0.1], 8000)
    multiples = b * draw.integers(-50, 50, b.size)
    near = np.nextafter(multiples, draw.choice([-np.inf, np.inf], b.size))
    for a in (multiples, near, draw.normal(0, 100, b.size), draw.choice(EDGES, b.size)):
        np.testing.assert_array_equal(computed("a % b", a=a, b=b), a % b)


@pytest.mark.parametrize(
    ("utility", "plainly"),
    [
        ("x**1.93", lambda x: x**1.93),
        ("sin(9 * x) * x", lambda x: np.sin(9 * x) * x),
        ("exp(-4000 * (x - 0.5)**2)", lambda x: np.exp(-4000 * (x - 0.5) ** 2)),
    ],
)
def test_exactly_those_whose_costly_score_is_above_the_threshold_start(utility, plainly):
    starts = np.random.default_rng(0).uniform(0, 1, 5000)
    model = ns.Model(
        needs=[ns.Need("hunger", utility=utility)],
        actions=[meal()],
        decider=ns.Decider(threshold=0.3),
    )
    sim = ns.Simulation(model, starts.size, overrides={"hunger.start": starts})
    sim.run(hours=1 / 60, record=0)
    np.testing.assert_array_equal(sim.action == "eat", plainly(1 - starts) > 0.3)


def test_a_critical_drive_is_ranked_by_its_costly_score_under_the_threshold():
    needs = [ns.Need(name, utility="x**1.93", critical=0.9) for name in ("hunger", "thirst")]
    actions = [meal(), meal("drink", on_finish={"thirst": 1})]
    model = ns.Model(needs=needs, actions=actions, decider=ns.Decider(threshold=0.5))
    overrides = {"hunger.start": [0.8, 0.8001], "thirst.start": [0.8001, 0.8]}
    sim = ns.Simulation(model, 2, overrides=overrides)
    sim.run(hours=1 / 60)
    assert sim.action.tolist() == ["eat", "drink"]


def test_drawn_minutes_read_the_state_from_before_the_start():
    action = meal(minutes="20 * hunger + 0.5 * random()", on_start={"hunger": 0.4})
    model = ns.Model(needs=[ns.Need("hunger", start=0.5)], actions=[action])
    episodes = ns.Simulation(model, 3).run(hours=1).episodes
    # Between 10 and 10.5 minutes, so it ends at the next boundary.
    np.testing.assert_allclose(episodes.end * 60, 11)


def test_the_two_wide_kernels_give_the_same_bits():
    if ns.build_info()["isa"] != "avx512":
        pytest.skip("the processor has only one of them")
    script = (
        "import needsim as ns\n"
        "for name in ('household', 'house', 'time_use'):\n"
        "    result = ns.Simulation(ns.example(name), 4, worlds=21).run(days=3, progress=False)\n"
        "    print(result.summary.to_numpy().tobytes().hex())"
    )
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", script], env={**os.environ, "NEEDSIM_ISA": isa}, timeout=120
        )
        for isa in ("avx2", "avx512")
    }
    assert len(printed) == 1
