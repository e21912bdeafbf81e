"""Orders take turns as a decision's equals do: whoever last paid longest ago, then by index."""

import numpy as np
import pytest

import needsim as ns


def home(*actions, **more):
    return ns.Model(needs=[ns.Need("fun")], actions=actions, step_minutes=60, **more)


def pastime(name, **more):
    return ns.Action(name, on_finish={"fun": 0.1}, minutes=60, **more)


BED = home(pastime("nap", place="bed"), pastime("read", place="bed"), places=[ns.Place("bed")])


@pytest.mark.parametrize("orders", ["nap", ["nap", "read", "read"], ["read", "read", "nap"]])
def test_one_seat_goes_round_whatever_the_actions(orders):
    sim, winners = ns.Simulation(BED, 3), []
    for _ in range(6):
        sim.step(orders, decide=False)
        winners += np.flatnonzero(sim.action != "idle").tolist()
    assert winners == [0, 1, 2] * 2


def test_the_last_of_a_stock_goes_round_in_start_action():
    model = home(pastime("eat", on_start={"food": -1}), stocks=[ns.Stock("food")])
    sim, winners = ns.Simulation(model, 3), []
    for _ in range(6):
        sim["food"] = 1
        winners += np.flatnonzero(sim.start_action("eat")).tolist()
        sim.step(decide=False)
    assert winners == [0, 1, 2] * 2


def test_the_odd_one_out_of_a_joint_order_comes_first_next_time():
    sim = ns.Simulation(home(pastime("chat", participants=2)), 3)
    left_out = []
    for _ in range(2):
        sim.step("chat", decide=False)
        left_out += np.flatnonzero(sim.action == "idle").tolist()
    assert left_out == [2, 1]


@pytest.mark.parametrize("flipped", [False, True])
def test_the_order_in_which_actions_are_declared_changes_nothing(flipped):
    actions = [pastime("shop", on_start={"food": 1}), pastime("eat", on_start={"food": -1})]
    sim = ns.Simulation(home(*actions[:: -1 if flipped else 1], stocks=[ns.Stock("food")]), 2)
    assert not sim.can_start[1, sim.model.action_names.index("eat")]
    sim.step(["shop", "eat"], decide=False)
    assert (sim.action.tolist(), sim["food"]) == (["shop", "idle"], 1)
