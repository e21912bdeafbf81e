"""Files of format 2 open whole, with the future that the release which wrote them gave."""

import json
from pathlib import Path

import numpy as np
import pytest
from comparing import Pantry, VectorizedPantry
from simulation import observing

import needsim as ns

FOLDER = Path(__file__).parents[1] / "released" / "format_2"
ON_A_BOUNDARY = ["start", "worlds", "people", "python_equation"]
AFTER_A_TICK = ["tick", "empty"]
AFTER_A_CALL = ["write", "order", "trigger", "newcomer", "fork"]
AFTER_BOTH = ["write_and_tick"]

#: Their rates read mood, an equation drive, `active` or an aggregate, and nothing reads them.
#: That release held those from the step's start, and a save now takes them from its last call. The
#: rates differ by less than 2, and 0.3 hours of the step are left.
FOLLOWERS = dict.fromkeys(["cheer", "gossip", "kitty"], 2 * 0.3)
#: That release showed a parabola between boundaries. It lies within |f'| * h**2 / 8 of the line,
#: where h is half an hour and f' is how fast the rate changes: 10 / 6 for sleepiness, at most.
CURVATURE = {"sleepiness": 0.07, "health": 3e-3, "injury": 2e-3, "fun": 5e-4, "mood": 1e-3}


def opened(name, equation=Pantry):
    """The simulation, and what the release read of it."""
    equations = {"worry": equation()} if name == "python_equation" else None
    recorded = json.loads((FOLDER / f"{name}.json").read_text())
    return ns.Simulation.load(FOLDER / f"{name}.needsim", equations), recorded


def rounding(recorded):
    """Equal bits are promised only for one compiler and one instruction set."""
    build = ns.build_info()
    return (
        0 if all(build[part] == recorded["build"][part] for part in ("compiler", "isa")) else 1e-9
    )


def assert_close(found, recorded, tolerance, but=None):
    """`but` gives some names a tolerance of their own."""
    assert found.keys() == recorded.keys()
    for name, expected in recorded.items():
        if isinstance(expected, dict):
            assert_close(found[name], expected, tolerance)
        elif name in (*(but or ()), "mood.mean") or _holds_floats(name, expected):
            allowed = (but or {}).get(name, tolerance)
            np.testing.assert_allclose(found[name], expected, rtol=0, atol=allowed, err_msg=name)
        else:
            assert found[name] == expected, name


def _holds_floats(name, entry):
    return name not in ("agents", "clock", "episodes") and np.asarray(entry).dtype.kind == "f"


def assert_recorded_future(sim, recorded):
    exactly = rounding(recorded)
    assert_close(observing.to_the_next_boundary(sim), recorded["next boundary"], exactly)
    assert_close(observing.three_days_later(sim), recorded["three days later"], exactly)


def test_every_save_is_tested():
    names = {path.stem for path in FOLDER.glob("*.needsim")}
    assert names == {*ON_A_BOUNDARY, *AFTER_A_TICK, *AFTER_A_CALL, *AFTER_BOTH}


@pytest.mark.parametrize("name", ON_A_BOUNDARY + AFTER_A_TICK + AFTER_A_CALL + AFTER_BOTH)
def test_a_save_opens_with_its_people_traits_time_levels_and_actions(name):
    sim, recorded = opened(name)
    identity = observing.identity(sim, recorded["identity"]["traits"])
    assert_close(identity, recorded["identity"], rounding(recorded))
    if name in AFTER_A_TICK + AFTER_BOTH:
        loose = FOLLOWERS if name in AFTER_BOTH else {}
        assert_close(observing.reading(sim), recorded["saved"], 1e-9, CURVATURE | loose)
    else:
        assert_close(observing.reading(sim), recorded["saved"], rounding(recorded))


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("name", ON_A_BOUNDARY + AFTER_A_TICK)
def test_a_save_with_no_call_in_its_step_has_the_same_future(name, saved_again, tmp_path):
    sim, recorded = opened(name)
    if saved_again:
        sim.save(tmp_path / "again")
        equations = {"worry": Pantry()} if name == "python_equation" else None
        sim = ns.Simulation.load(tmp_path / "again", equations)
    assert_recorded_future(sim, recorded)


def test_a_python_equation_may_be_handed_back_in_another_form():
    assert_recorded_future(*opened("python_equation", VectorizedPantry))


@pytest.mark.parametrize("name", AFTER_A_CALL + AFTER_BOTH)
def test_a_save_with_a_call_in_its_step_differs_only_by_the_mood_that_ends_that_step(name):
    sim, recorded = opened(name)
    first, later = observing.to_the_next_boundary(sim), observing.three_days_later(sim)
    assert_close(first, recorded["next boundary"], 1e-9, FOLLOWERS)
    for level in FOLLOWERS:
        offset = np.subtract(first[level], recorded["next boundary"][level])
        later[level] = np.subtract(later[level], offset)
    assert_close(later, recorded["three days later"], 1e-9)


@pytest.mark.parametrize("extension", ["toml", "json"])
def test_a_model_file_opens_as_the_model_that_gave_the_recorded_run(extension):
    saved, recorded = opened("start")
    model = ns.Model.load(FOLDER / f"model.{extension}")
    assert model == saved.model
    agents = {"adult": 1, "child": 1, "guest": 1}
    assert_recorded_future(ns.Simulation(model, agents, seed=5, network=saved.network), recorded)


@pytest.mark.parametrize("extension", ["toml", "json"])
def test_a_model_file_with_a_python_equation_opens_as_the_model_that_gave_its_run(extension):
    model = ns.Model.load(FOLDER / f"python_model.{extension}", {"worry": Pantry()})
    sim = ns.Simulation(model, {"adult": 2, "child": 1}, seed=3)
    sim.run(hours=9)
    sim.remove_agent(1)
    sim.run(hours=1)
    assert_recorded_future(sim, opened("python_equation")[1])
