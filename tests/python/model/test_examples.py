import numpy as np
import pytest

import needsim as ns
from needsim.examples import example_names, example_text


def sleeps(**parameters):
    """The starts and lengths, in hours, of the sleeps that begin in days 20 to 40."""
    sim = ns.Simulation(ns.example("two_process_sleep").replace(parameters))
    episodes = sim.run(days=41).episodes
    settled = episodes[(episodes.action == "sleep") & episodes.start.between(480, 960, "left")]
    return settled.start.to_numpy(), (settled.end - settled.start).to_numpy()


def test_without_a_daily_swing_sleep_has_the_published_free_period():
    starts, lengths = sleeps(amplitude=0)
    assert np.diff(starts).mean() == pytest.approx(22.547, abs=0.04)
    assert lengths.mean() == pytest.approx(5.760, abs=0.04)


def test_the_standard_parameters_give_one_sleep_of_eight_hours_a_day():
    starts, lengths = sleeps()
    assert np.diff(starts).mean() == pytest.approx(24, abs=0.04)
    assert lengths.mean() == pytest.approx(7.940, abs=0.04)


def test_close_thresholds_give_two_sleeps_a_day():
    starts, _ = sleeps(upper=0.75, lower=0.58, amplitude=0.07)
    assert len(starts) == 2 * 20
    assert (starts[2:] - starts[:-2]).mean() == pytest.approx(24, abs=0.04)


def test_basic_is_the_households_needs_starting_full_with_nothing_to_do():
    basic, household = ns.example("basic"), ns.example("household")
    assert basic.drive_names == ["hunger", "energy", "social", "fun"]
    assert [need.weight for need in basic.needs] == [0.4, 0.3, 0.15, 0.15]
    assert [need.decay for need in basic.needs] == [need.decay for need in household.needs]
    assert basic.actions == ()
    assert ns.Simulation(basic).satisfaction.tolist() == [[1, 1, 1, 1]]


@pytest.mark.parametrize("name", example_names())
def test_an_examples_text_is_that_example(load, name):
    assert load(example_text(name)) == ns.example(name)


def test_a_drive_that_no_action_relieves_gets_a_warning():
    (warning,) = (
        ns.example("household").replace({"play.rates.fun": None, "play.rates.social": 1}).warnings
    )
    assert warning.startswith("fun: no action can relieve")


@pytest.mark.parametrize("name", [name for name in example_names() if ns.example(name).actions])
def test_an_example_with_actions_has_no_warnings(name):
    assert ns.example(name).warnings == []


@pytest.mark.parametrize("name", ["houshold", "../examples/household"])
def test_an_unknown_example_is_refused_with_the_known_ones(name):
    with pytest.raises(ns.ModelError, match="unknown example .*; .*household"):
        ns.example(name)
