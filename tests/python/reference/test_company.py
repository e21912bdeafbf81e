"""In any scenario, no seat is overfull or lost, and a joint action has its number of people."""

import collections
import copy
import dataclasses

import numpy as np
from hypothesis import assume, given
from reference.strategies import (
    FEATURES,
    perform,
    property_settings,
    scenarios,
    unless_the_step_is_too_long,
)


def with_probes(scenario):
    """Adds an action for each place, which only an order starts and which needs only a seat."""
    model = copy.deepcopy(scenario.model)
    for place in model.get("places", ()):
        model["actions"][f"sit_{place}"] = {"place": place, "minutes": 1, "preference": 0}
    # A fork may take away seats that are in use.
    script = [
        ("fork", {path: given for path, given in call[1].items() if not path.endswith(".seats")})
        if call[0] == "fork"
        else call
        for call in scenario.script
    ]
    return dataclasses.replace(scenario, model=model, script=script)


def running(sim, action):
    """Who is at it now. `sim.action` would show one that has just ended too."""
    return sim.start_action(action, np.zeros(sim.shape, dtype=bool))


def assert_whole(sim, model, households, seen):
    members = np.eye(max(households) + 1, dtype=int)[households]
    at_it = {action: running(sim, action) for action in model["actions"]}
    for action, fields in model["actions"].items():
        assert not (at_it[action] @ members % fields.get("participants", 1)).any(), action
        seen["company"] += "participants" in fields and at_it[action].any()
    idle = sim.alive & ~np.any(list(at_it.values()), axis=0)
    for place in model.get("places", ()):
        there = [
            at_it[name] for name, action in model["actions"].items() if action.get("place") == place
        ]
        seats = sim.evaluate(f"{place}.seats") @ members // members.sum(axis=0)
        free = seats - sum(there) @ members
        assert (free >= 0).all(), place
        seated = sim.fork().start_action(f"sit_{place}", idle) @ members
        assert (seated == np.minimum(free, idle @ members)).all(), place
        seen["full place"] += ((free == 0) & (seats > 0)).any()


def assert_whole_parties(episodes, model):
    for (action, *_), party in episodes.groupby(["action", "world", "host", "start", "end"]):
        # Orders and stops can start and end several at one moment.
        hosts = (party.agent == party.host).sum()
        assert len(party) == hosts * model["actions"][action]["participants"], party


def test_no_seat_is_overfull_or_lost_and_no_joint_action_has_the_wrong_number_of_people():
    seen = collections.Counter()

    @property_settings(25, cost=4)
    @given(scenarios(crowd=12, features=FEATURES).map(with_probes))
    @unless_the_step_is_too_long()
    def holds(scenario):
        model, sim = scenario.model, scenario.simulation()
        is_joint = any("participants" in action for action in model["actions"].values())
        assume(is_joint or "places" in model)
        for call, households in scenario.calls():
            sim, answer = perform(sim, call, households)
            if call[0] == "run" and is_joint:
                assert_whole_parties(answer.episodes, model)
            for _ in range(3):
                assert_whole(sim, model, households or [0] * sim.shape[1], seen)
                sim.tick(0.75 * model["step_minutes"])

    holds()
    assert seen["company"] >= 10, seen
    assert seen["full place"] >= 10, seen
