"""The engine agrees with a plain reading of a town's rules. NEEDSIM_LONG=<examples> runs longer."""

import random

import pytest
from reference.agreement import check
from reference.playing import check_seeds
from reference.strategies import LONG_RUN
from reference.town_scenarios import resetting_town_of, steered_town_of, town_of

# A population may have nobody of a type that a scenario overrides.
pytestmark = pytest.mark.filterwarnings("ignore:.* changes nothing, as no agent is of the type")

#: The least share of the scenarios in which each must happen, rounded down to whole scenarios.
COVERAGE = {
    "compared in full": 0.85,
    "admission": 0.25,
    "trip": 0.25,
    "venue kept": 0.25,
    "table of trips": 0.2,
    "every venue closed": 0.2,
    "goal started": 0.2,
    "another venue drawn": 0.2,
    "order that sets out": 0.15,
    "trip cut short": 0.15,
    "order that admits": 0.15,
    "goal refused": 0.15,
    "full door": 0.15,
    "closed venue": 0.15,
    "trip home": 0.15,
    "cooldown at a door": 0.15,
    "sum taken as it is read": 0.1,
    "order given again": 0.1,
    "trip from one goal to another": 0.1,
    "table of visits": 0.1,
    "order at a closed venue": 0.1,
    "trip between venues": 0.1,
    "trip by a later mode": 0.1,
    "put out at closing": 0.1,
    "order that fails on arrival": 0.1,
    "order on the way": 0.1,
    "company at a venue": 0.1,
    "interrupted at closing": 0.1,
    "first venue from a column": 0.1,
    "order that turns a trip": 0.1,
    "trip that costs": 0.1,
    "order at a full venue": 0.09,
    "no way": 0.09,
    "trip to a supplier": 0.09,
    "door decided by its draw": 0.08,
    "action interrupted at a door": 0.08,
    "death inside a venue": 0.08,
    "approach": 0.07,
    "home at once": 0.07,
    "there at once": 0.07,
    "order with no way": 0.06,
    "goal that becomes an order": 0.06,
    "refund": 0.05,
    "no way home": 0.04,
    "joint order": 0.04,
    "joint start": 0.04,
    "goal started though not available": 0.03,
    "closed supplier": 0.05,
    "too far away to be asked": 0.03,
    "joint order that sets out": 0.03,
    "death on a trip": 0.01,
    "goal dropped by a stop": 0.01,
}
STEERED_COVERAGE = {
    "compared in full": 0.85,
    "sum added by a reload": 0.3,
    "move from a venue": 0.1,
    "trip cut short by a reload": 0.1,
    "action out of place after a reload": 0.1,
    "venue gone in a reload": 0.06,
    "put outside by a reload": 0.02,
    "goal dropped by a reload": 0.01,
}
RESET_COVERAGE = {"compared in full": 0.8, "reset": 0.7, "reset away from home": 0.4}


def test_the_engine_does_what_the_rules_say_in_towns_that_reach_them_all():
    check_seeds(town_of, 20, COVERAGE)


def test_the_engine_does_what_the_rules_say_in_a_town_that_is_steered():
    check_seeds(steered_town_of, 6, STEERED_COVERAGE)


def test_the_engine_does_what_the_rules_say_in_a_town_that_is_reset():
    check_seeds(resetting_town_of, 2, RESET_COVERAGE)


def test_the_engine_does_what_the_rules_say_in_a_crowded_town():
    seen = check(steered_town_of(random.randrange(2**32) if LONG_RUN else 2, crowd=24))
    assert LONG_RUN or {"compared in full", "full door"} <= seen


def test_a_refusal_just_before_a_removal_on_a_boundary_is_in_no_visit():
    assert "compared in full" in check(resetting_town_of(675547706))


def test_a_quick_pull_is_solved_if_it_reads_a_parameter_that_no_venue_sets():
    assert {"compared in full", "quick pull solved"} <= check(resetting_town_of(112701442))


def test_a_trip_that_has_ended_loses_a_goal_that_becomes_a_travel_action():
    assert "compared in full" in check(steered_town_of(1804714413))
