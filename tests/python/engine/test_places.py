"""Places and joint actions as fields like others, and what `explain` and warnings say of them."""

import numpy as np
import pandas as pd
import pytest
from engine.scenes import HUNGER, first_actions, meal, scene

import needsim as ns

HOUSE = ns.example("house")
FRAME = pd.DataFrame({"home": list("abcabcabc")})
DINING = ns.Model(
    needs=[HUNGER], places=[ns.Place("table")], actions=[meal(place="table")], parameters={"k": 1}
)


def reasons(sim, action="eat"):
    tables = (sim.explain(agent) for agent in range(sim.shape[-1]))
    return [table.loc[table["action"] == action, "reason"].item() for table in tables]


def eating_by_home(sim):
    return (np.array(first_actions(sim)) == "eat").reshape(-1, 3).sum(axis=0).tolist()


def people(**columns):
    return ns.Population(FRAME.assign(**columns), household="home")


@pytest.mark.parametrize(
    ("changes", "columns", "overrides"),
    [
        ({}, {"table.seats": [2, 0, 1] * 3}, {}),
        ({"table.seats": "k"}, {"k": [2, 0, 1] * 3}, {}),
        ({}, {}, {"table.seats": [2, 0, 1]}),
        ({}, {}, {"table.seats": pd.Series({"c": 1, "a": 2, "b": 0})}),
        ({}, {"k": [1, 2, 0] * 3}, {"table.seats": "(k + 1) % 3"}),
    ],
)
def test_each_household_has_its_own_seats(changes, columns, overrides):
    sim = ns.Simulation(DINING.replace(changes), people(**columns), overrides=overrides)
    assert eating_by_home(sim) == [2, 0, 1]


@pytest.mark.parametrize(
    ("seats", "message"), [(range(9), "id 0.*id 3|id 3.*id 0"), (1.5, "whole"), (-1, "-1")]
)
def test_seats_that_cannot_be_are_refused(seats, message):
    with pytest.raises(ns.ModelError, match=f"table.seats.*({message})"):
        ns.Simulation(DINING, people(**{"table.seats": seats}))


def test_a_fork_with_more_seats_lets_the_waiting_in():
    sim = ns.Simulation(DINING, people())
    assert eating_by_home(sim) == [1, 1, 1]
    assert eating_by_home(sim.fork({"table.seats": 3})) == [3, 3, 3]


def test_a_fork_with_fewer_seats_turns_nobody_out(tmp_path):
    sim = ns.Simulation(DINING, people(), overrides={"table.seats": 2})
    assert eating_by_home(sim) == [2, 2, 2]
    sim.fork({"table.seats": 0}).save(tmp_path / "saved")
    closed = ns.Simulation.load(tmp_path / "saved")
    assert eating_by_home(closed) == [2, 2, 2]
    closed.run(hours=0.25)
    assert eating_by_home(closed) == [0, 0, 0]


@pytest.mark.parametrize("ending", ["toml", "json"])
def test_places_and_participants_are_paths_that_files_keep(ending, tmp_path):
    changes = {"sofa.seats": 3, "chat.participants": 3, "chat.place": "sofa", "shower.place": None}
    HOUSE.replace(changes).save(tmp_path / f"house.{ending}")
    loaded = ns.Model.load(tmp_path / f"house.{ending}")
    assert loaded == HOUSE.replace(changes)
    assert {path: loaded.get(path) for path in changes} == changes


def test_explain_says_that_a_place_is_full():
    assert reasons(ns.Simulation(DINING, 2)) == ["", "table is full"]


def test_explain_says_who_found_no_company():
    assert reasons(scene(meal(participants=2), agents=3)) == ["", "", "found nobody to eat with"]
    too_few = "found too few to eat with, as it takes 3"
    assert reasons(scene(meal(participants=3), agents=2)) == [too_few] * 2


def test_explain_says_that_an_agent_joins_another_instead():
    needs = [HUNGER, ns.Need("fun", start=0.6)]
    play = ns.Action("play", on_finish={"fun": 1}, minutes=10)
    overrides = {"hunger.start": [0.5, 1]}
    sim = scene(meal(participants=2), play, needs=needs, agents=2, overrides=overrides)
    assert reasons(sim, "play")[1] == "another agent asks it to eat, and it joins"
    assert first_actions(sim) == ["eat", "eat"]


def test_more_participants_than_seats_get_a_warning():
    assert HOUSE.replace({"chat.place": "sofa"}).warnings == []
    (warning,) = HOUSE.replace({"chat.place": "sofa", "chat.participants": 3}).warnings
    assert all(word in warning for word in ("chat", "sofa", "3", "2"))


def test_seats_that_depend_on_the_household_get_no_warning():
    changes = {"chat.place": "sofa", "chat.participants": 3, "sofa.seats": "household_size"}
    assert HOUSE.replace(changes).warnings == []
