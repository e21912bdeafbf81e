"""In any town, everybody is in one place, no venue is overfull, and no cost is lost."""

import collections
import copy
import dataclasses

import numpy as np
import pytest
from reference.scenario import perform
from reference.strategies import LONG_RUN
from reference.town import of_venue
from reference.town_scenarios import town_of
from reference.worlds import Worlds

import needsim as ns

pytestmark = pytest.mark.filterwarnings("ignore:.* changes nothing, as no agent is of the type")

WEALTH = 10_000


def with_a_ledger(scenario):
    """Every start costs 1 of a stock and 1 of an attribute, and gives 1 of another attribute."""
    model = copy.deepcopy(scenario.model)
    model["stocks"]["purse"] = {"start": WEALTH}
    model["attributes"] |= {"pocket": {"start": WEALTH, "max": 2 * WEALTH}, "got": {"max": WEALTH}}
    for action in model["actions"].values():
        action["on_start"] = {"got": 1, **action.get("on_start", {}), "purse": -1, "pocket": -1}

    def keeping_seats(overrides):
        """A fork may take away seats that are in use."""
        seating = (".seats", ".room", "boom")
        return {path: given for path, given in overrides.items() if not path.endswith(seating)}

    script = [("fork", keeping_seats(c[1])) if c[0] == "fork" else c for c in scenario.script]
    return dataclasses.replace(scenario, model=model, script=script)


def seats_of(scenario):
    """By world and venue's id."""
    worlds = Worlds(scenario)
    return {
        (world, venue.id): of_venue(views[0], venue, "seats")
        for world, views in enumerate(worlds.views())
        for own in worlds.model.venues.values()
        for venue in own
    }


def assert_in_one_place(sim, model, running):
    sites = [name for name, place in model["places"].items() if place.get("scope") == "world"]
    at = {place: sim.evaluate(f"at({place})") for place in ("home", *sites)}
    assert (sum(at.values()) <= 1).all()
    venues, places = sim.venue, sim.venues.place.to_dict()
    for who in np.ndindex(sim.shape):
        inside = [site for site in sites if at[site][who]]
        assert inside == ([] if venues[who] is None else [places[venues[who]]])
        action = model["actions"].get(running.get(who), {})
        if "travel" in action or not sim.alive[who]:
            assert not inside
        elif action.get("place") in sites:
            assert inside == [action["place"]]
        elif "place" in action or "participants" in action:
            assert at["home"][who]


def assert_not_overfull(sim, seats, seen):
    guests = collections.Counter((world, each) for (world, _), each in np.ndenumerate(sim.venue))
    for venue, most in seats.items():
        assert guests[venue] <= most, venue
        seen["full venue"] += 0 < most == guests[venue]


def assert_paid_for_starts_alone(sim, starts):
    expected = np.zeros(sim.shape)
    for who, count in starts.items():
        expected[who] = count
    np.testing.assert_array_equal(sim["got"], expected)
    np.testing.assert_array_equal(WEALTH - sim["pocket"], expected)
    spent = (WEALTH - sim["purse"]).reshape(len(expected), -1).sum(axis=1)
    np.testing.assert_array_equal(spent, expected.sum(axis=1))


def play(scenario, seen):
    sim, seats = scenario.simulation(notices=True), seats_of(scenario)
    running, starts = {}, collections.Counter()
    for call, households in scenario.calls():
        for part in (call, ("tick", 0.75 * scenario.model["step_minutes"])):
            sim, answer = perform(sim, part, households)
            for notice in sim.poll():
                who = notice.world, notice.agent
                if notice.kind == "started":
                    assert who not in running, notice
                    running[who] = notice.name
                    starts[who] += 1
                elif notice.kind in ("finished", "interrupted"):
                    assert running.pop(who) == notice.name
            if part[0] == "run" and seats and "bin_minutes" in part[2]:
                seen["turned away"] += int(answer.visits.turned_away.sum())
            assert_in_one_place(sim, scenario.model, running)
            assert_not_overfull(sim, seats, seen)
            assert_paid_for_starts_alone(sim, starts)


def test_everybody_is_in_one_place_no_venue_is_overfull_and_no_cost_is_lost():
    seen = collections.Counter()
    for seed in range(LONG_RUN // 4 or 20):
        try:
            play(with_a_ledger(town_of(seed, crowd=16)), seen)
        except ns.SimulationError as error:
            if "within half a step" not in str(error):
                raise
    assert seen["full venue"] >= 100, seen
    assert seen["turned away"] >= 100, seen
