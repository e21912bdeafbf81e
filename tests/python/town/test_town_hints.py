"""Slips that are common in a town are told their fix."""

from dataclasses import dataclass

import pytest

import needsim as ns


def school(keep=0, seats=30, forced="hour > 9"):
    return ns.Model(
        needs=[ns.Need("fun")],
        places=[ns.Place("school", scope="world", parameters={"desks": 9}, keep=keep, seats=seats)],
        actions=[ns.Action("learn", place="school", forced=forced, minutes=60, rates={"fun": 1})],
    )


def test_a_places_parameter_is_named_with_its_place():
    with pytest.raises(ns.ModelError, match=r"did you mean 'school\.desks'"):
        school(seats="desks")


def test_a_column_of_the_population_needs_a_parameter():
    with pytest.raises(ns.ModelError, match="column sets the parameter of its name"):
        school(forced="birthday < 18")


def test_keep_cannot_see_the_agent_inside():
    assert school().warnings == []
    (warning,) = school(keep="at(school)").warnings
    assert warning.startswith("school.keep: is read once the agent has left")


def test_a_duty_that_can_never_hold_is_not_told_to_become_one():
    model = school(forced="hour > 25").replace({"learn.rates.fun": -1})
    assert any("can never hold" in warning for warning in model.warnings)
    assert not any("give it `forced`" in warning for warning in model.warnings)


def test_an_action_that_is_no_trip_is_told_which_distance_to_read():
    model = school().replace({"map": {"km": 1}, "learn.preference": "1 + 1 / (1 + trip.km)"})
    (warning,) = model.warnings
    assert warning.startswith("learn.preference: reads trip.km")
    assert warning.endswith("write school.km")


def test_a_pull_is_told_which_distance_to_read():
    with pytest.raises(ns.ModelError, match=r"school\.pull: .* write trip\.km"):
        school().replace({"map": {"km": 1}, "school.pull": "1 / (1 + school.km)"})


def test_an_equations_number_is_named_with_its_equation():
    with pytest.raises(ns.ModelError, match=r"did you mean .*'fret\.equation\.limit'"):
        ns.Model(drive_types=[ns.DriveType("fret", equation=Fret())]).get("fret.limit")


@dataclass
class Fret(ns.DriveTypeEquation):
    limit: float = 3

    def get_equation_raw_level(self, agent):
        return 1

    def get_equation_max(self, agent):
        return self.limit

    def change_in_output_change(self, agent, drive_type, output_change, mapping):
        return 0
