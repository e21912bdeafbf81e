"""A town in the environments for learning, and in following diaries."""

import pickle

import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test
from town.shopping import BUSY, MAP, TOWN, VENUES, people

import needsim as ns
from needsim.rl import Env, ParallelEnv, VectorEnv

WALK, EAT, STOP = range(3)
MODEL = BUSY.replace({"eat.when": True, "shop.open": True})
#: The one shop is 15 km away, which takes three steps.
FAR = {"map": MAP, "venues": VENUES.tail(1), "observe": ["trip.km", "at(shop)", "money"]}


def started(**more):
    env = Env(MODEL, **FAR | more)
    env.reset(seed=0)
    return env


def test_an_order_at_every_step_goes_on_with_one_trip_and_pays_on_arrival():
    env = started()
    steps = [env.step(EAT) for _ in range(4)]
    assert [each[0].tolist() for each in steps] == [
        [15, 0, 1000],
        [15, 0, 1000],
        [0, 0, 1000],
        [0, 1, 997],
    ]
    assert all(each[4]["action_mask"].tolist() == [0, 1, 1] for each in steps)


def test_a_travel_action_is_masked_and_changes_nothing():
    env = started()
    assert env.reset(seed=0)[1]["action_mask"].tolist() == [0, 1, 1]
    assert env.step(WALK)[0].tolist() == [0, 0, 1000]
    env.step(EAT)
    assert [env.step(WALK)[0].tolist() for _ in range(3)][-1] == [0, 1, 997]


@pytest.mark.parametrize("steps", [1, 3])
def test_stop_drops_the_goal_on_the_way_and_at_the_door(steps):
    env = started()
    for _ in range(steps):
        env.step(EAT)
    assert env.step(STOP)[0].tolist() == [0, 0, 1000]
    assert [env.step(WALK)[0].tolist() for _ in range(4)][-1] == [0, 0, 1000]


def test_an_environment_is_pickled_in_mid_trip():
    env = started()
    env.step(EAT)
    copy = pickle.loads(pickle.dumps(env))
    assert [copy.step(EAT)[0].tolist() for _ in range(3)][-1] == [0, 1, 997]
    copy.reset(seed=1)
    assert copy.step(EAT)[0].tolist() == [15, 0, 1000]


def test_each_world_of_a_vector_has_the_town_in_every_episode():
    envs = VectorEnv(MODEL, 3, days=1 / 24, **FAR)
    envs.reset(seed=0)
    ways = [envs.step(np.array([EAT, WALK, STOP]))[0][:, 0].tolist() for _ in range(4)]
    assert ways == [[15, 0, 0], [15, 0, 0], [0, 0, 0], [15, 0, 0]]


def test_people_set_out_from_their_homes_and_compete_for_seats():
    env = ParallelEnv(MODEL.replace({"eat.minutes": 600}), people(8), **FAR)
    env.reset(seed=0)
    seen = [np.array([*env.step(dict.fromkeys(env.agents, EAT))[0].values()]) for _ in range(5)]
    # Those of the last two zones have come within a step.
    assert seen[0][:, 0].tolist() == [15, 15, 10, 10, 0, 0, 0, 0]
    assert [each[:, 1].sum() for each in seen] == [0, 2, 2, 2, 2]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_libraries_own_checks_pass_in_a_town():
    check_env(Env(BUSY, days=1, **TOWN), skip_render_check=True)
    parallel_api_test(ParallelEnv(BUSY, people(4), days=1, **TOWN), num_cycles=60)


@pytest.mark.parametrize("seats", [0, 2, "shop.area - 1"])
def test_a_followed_diary_is_at_a_venue_while_it_says_so_though_that_is_shut(seats):
    hours = {"start": 0, "max": 1000}
    counters = {"inside": hours | {"rate": "at(shop)"}, "walked": hours | {"rate": "doing(walk)"}}
    model = ns.Model.from_dict(BUSY.to_dict() | {"attributes": counters})
    rows = [("a", "idle", 4, 10), ("a", "walk", 10, 11), ("a", "eat", 11, 14)]
    rows += [("a", "walk", 14, 15), ("a", "idle", 15, 28)]
    diaries = ns.Diaries(pd.DataFrame(rows, columns=["person", "activity", "start", "end"]))
    at = pd.DataFrame({"person": ["a"], "time": [20]})
    found = ns.follow(model.replace({"shop.open": False, "shop.seats": seats}), diaries, at)
    # The day is lived twice.
    assert found[["inside", "walked", "money"]].iloc[0].tolist() == pytest.approx([6, 4, 994])
