"""The engine agrees with a plain reading of the rules. NEEDSIM_LONG=<examples> runs longer."""

import dataclasses
import random

import numpy as np
import pytest
from hypothesis import assume, event, given
from reference.agreement import check
from reference.arithmetic import NearTie, compare
from reference.playing import check_seeds, play_directly_and_in_pieces
from reference.steering import resetting_scenario_of, steered_scenario_of
from reference.strategies import (
    FEATURES,
    LONG_RUN,
    property_settings,
    scenario_of,
    scenarios,
    unless_the_step_is_too_long,
)

# A population may have nobody of a type that a scenario overrides.
pytestmark = pytest.mark.filterwarnings("ignore:.* changes nothing, as no agent is of the type")

#: The least share of the scenarios in which each must happen, for their agreement to mean much.
#: It is rounded down to whole scenarios, so the rarest are asked only of a long run.
COVERAGE = {
    "compared in full": 0.9,
    "start": 0.6,
    "plan": 0.1,
    "long plan": 0.03,
    "refusal": 0.1,
    "lost turn": 0.03,
    "interruption": 0.03,
    "order": 0.03,
    "order between boundaries": 0.3,
    "write between boundaries": 0.3,
    "slope renewed": 0.25,
    "step": 0.2,
    "step between boundaries": 0.05,
    "step without deciding": 0.2,
    "step without deciding between boundaries": 0.05,
    "step that starts several actions": 0.1,
    "cannot start for a seat": 0.15,
    "cannot start for a cost": 0.4,
    "newcomer": 0.1,
    "newcomer between boundaries": 0.05,
    "what-if": 0.1,
    "what-if between boundaries": 0.05,
    "stock cut to its capacity": 0.03,
    "lodger": 0.01,
    "lodger between boundaries": 0.01,
    "founder": 0.01,
    "founder between boundaries": 0.004,
    "series": 0.08,
    "series by group": 0.1,
    "series over households": 0.03,
    "bin without weight": 0.02,
    "start by mood": 0.1,
    "start by mood with a Python equation": 0.02,
    "gain with moving weights": 0.01,
    "start for a compiled equation": 0.03,
    "lower score by temperature": 0.04,
    "forced start": 0.06,
    "forced plan": 0.02,
    "forced interruption": 0.01,
    "forced and refused": 0.02,
    "forced to what it was doing": 0.004,
    "event at a rate": 0.12,
    "event by its condition": 0.08,
    "event that undid its cause": 0.004,
    "household's event": 0.1,
    "household's event where nobody lives": 0.01,
    "stacked occurrences": 0.03,
    "occurrence pushed out": 0.05,
    "trigger": 0.03,
    "trigger between boundaries": 0.03,
    "late beginning": 0.04,
    "death": 0.1,
    "death in an action": 0.06,
    "metrics of no step": 0.1,
    "removal": 0.04,
    "removal between boundaries": 0.03,
    "removal in a model without life": 0.01,
    "removal of the waiting": 0.004,
    "stop": 0.01,
    "stop between boundaries": 0.1,
    "aggregate": 0.2,
    "aggregate in a slope": 0.08,
    "network aggregate": 0.1,
    "network aggregate in a slope": 0.03,
    "household measured where nothing is shared": 0.05,
    "network measured where nothing is shared": 0.03,
    "seat taken": 0.12,
    "seat kept": 0.004,
    "no seat": 0.08,
    "joint start": 0.06,
    "joint order": 0.01,
    "joint action finished": 0.05,
    "joint action interrupted": 0.03,
    "no company": 0.1,
    "partner without an option": 0.004,
    "partner without the means": 0.02,
    "too pressed to be asked": 0.04,
    "turn after being left": 0.004,
    "death in company": 0.004,
    "switch on its own level": 0.05,
    "quick pull solved": 0.05,
    "quick pull refused": 0.004,
    "fresh uniform or normal": 0.05,
    "event again in one step": 0.1,
    "further occurrence fails its test": 0.01,
    "further occurrence thinned": 0.002,
    "the dying in a measure": 0.03,
    "orders served out of index order": 0.1,
}


#: The same for the scenarios that are steered.
STEERED_COVERAGE = {
    "compared in full": 0.85,
    "finish": 0.08,
    "finish between boundaries": 0.2,
    "successor": 0.3,
    "successor between boundaries": 0.4,
    "move": 0.08,
    "move between boundaries": 0.15,
    "move that founds": 0.08,
    "move that founds between boundaries": 0.1,
    "move that interrupts": 0.03,
    "household dissolved": 0.2,
    "override": 0.2,
    "override between boundaries": 0.3,
    "reload": 0.3,
    "reload between boundaries": 0.5,
    "level started by a reload": 0.5,
    "level clamped by a reload": 0.03,
    "action cut short by a reload": 0.1,
    "put out by a reload": 0.04,
    "override lost in a reload": 0.1,
}
#: The same for the scenarios with resets.
RESET_COVERAGE = {
    "compared in full": 0.85,
    "reset": 0.75,
    "further reset": 0.5,
    "clocks apart": 0.15,
    "reset in an action": 0.4,
    "reset of the gone": 0.15,
    "reset with counts pending": 0.25,
    "refused: middle of a step": 0.25,
    "refused: has been added or has moved": 0.2,
    "refused: reset at different times": 0.07,
    "series after a reset": 0.2,
    "newcomer after a reset": 0.1,
    "successor after a reset": 0.25,
    "move after a reset": 0.1,
    "override after a reset": 0.4,
    "what-if after a reset": 0.25,
    "reload after a reset": 0.5,
}
#: A reload gives the warnings of a model that is new, and those of the overrides that it drops.
RELOADS_WARN = pytest.mark.filterwarnings("ignore::needsim.ModelWarning")


def test_the_engine_does_what_the_rules_say_in_scenarios_that_reach_them_all():
    check_seeds(scenario_of, 70, COVERAGE)


@RELOADS_WARN
@pytest.mark.parametrize("author", [scenario_of, steered_scenario_of, resetting_scenario_of])
def test_the_engine_does_what_the_rules_say_with_daily_draws_and_other_moods(author):
    coverage = {"compared in full": 0.8, "daily draw renewed": 0.3}
    coverage["gain in a mood of its own"] = 0.04
    check_seeds(author, 25 if author is scenario_of else 10, coverage, features=FEATURES)


@RELOADS_WARN
def test_the_engine_does_what_the_rules_say_when_it_is_steered():
    check_seeds(steered_scenario_of, 30, STEERED_COVERAGE)


@RELOADS_WARN
def test_the_engine_does_what_the_rules_say_in_a_crowd_that_is_steered():
    check(steered_scenario_of(random.randrange(2**32) if LONG_RUN else 0, crowd=70))


@RELOADS_WARN
def test_the_engine_does_what_the_rules_say_when_worlds_are_reset():
    check_seeds(resetting_scenario_of, 20, RESET_COVERAGE)


@RELOADS_WARN
def test_the_engine_does_what_the_rules_say_in_a_crowd_that_is_reset():
    seen = check(resetting_scenario_of(random.randrange(2**32) if LONG_RUN else 2, crowd=40))
    assert LONG_RUN or {"compared in full", "clocks apart"} <= seen


@property_settings(12, cost=10)
@given(scenarios(features=FEATURES))
def test_the_engine_does_what_the_rules_say_in_any_model(scenario):
    for happening in check(scenario):
        event(happening)


@property_settings(3, cost=100)
@given(scenarios(crowd=36, features=FEATURES))
def test_the_engine_does_what_the_rules_say_in_a_crowd(scenario):
    event("compared in full" if "compared in full" in check(scenario) else "stopped at a near tie")


@property_settings(40, cost=4)
@given(scenarios(features=FEATURES))
@unless_the_step_is_too_long()
def test_any_model_gives_the_same_bits_in_a_long_wide_run_as_in_short_narrow_ones(scenario):
    """The reference is too slow for the runs that fill whole blocks and reuse yesterday's work."""
    assume(all(equation.compiled for equation in scenario.equations.values()))
    wide, narrow = (
        dataclasses.replace(scenario, worlds=worlds, overrides={}).simulation()
        for worlds in (70, 1)
    )
    wide.run(days=3, record=0)
    for _ in range(6):
        narrow.run(hours=12, metrics=[], record=0)
    for name in [*wide.model.level_names, "mood"]:
        np.testing.assert_array_equal(wide[name][0], narrow[name][0], err_msg=name)
    np.testing.assert_array_equal(wide.action[0], narrow.action[0])
    np.testing.assert_array_equal(wide.alive[0], narrow.alive[0])


@property_settings(10, cost=10)
@given(scenarios(features=FEATURES))
@unless_the_step_is_too_long()
def test_any_scenario_gives_the_same_bits_in_frames_and_with_a_save_after_each_call(scenario):
    play_directly_and_in_pieces(scenario)


@RELOADS_WARN
@pytest.mark.parametrize("seed", range(4))
def test_so_does_one_that_is_steered(seed):
    play_directly_and_in_pieces(steered_scenario_of(seed))


@RELOADS_WARN
@pytest.mark.parametrize("seed", range(1, 5))
def test_so_does_one_with_resets(seed):
    play_directly_and_in_pieces(resetting_scenario_of(seed))


def test_the_comparison_stops_only_where_rounding_alone_would_decide():
    assert [compare(0.5, 0.5), compare(1, 1 - 1e-9), compare(100 - 1e-9, 100)] == [0, 1, -1]
    with pytest.raises(NearTie):
        compare(0.1 + 0.2, 0.3)
