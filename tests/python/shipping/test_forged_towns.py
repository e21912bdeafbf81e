"""A save in which somebody stands where nobody can is refused, by Python and by a game."""

import numpy as np
import pandas as pd
import pytest
from forging import edit_save, put
from shipping import towns
from shipping.library import Game, RefusedError

import needsim as ns

WALK, WORK, EAT = range(3)
CROWN, MILL, BANK, CAFE, PARK = range(5)
OFFICE, PUB = range(2)
#: Agent 0 is on its way to work at the mill, 1 is at work there, 2 is idle at home, and 3 is gone.
WALKER, WORKER, IDLER, GONE = range(4)


@pytest.fixture
def path(tmp_path):
    people = ns.Population(pd.DataFrame({"office": ["mill"] * 4}))
    sim = towns.town(people)
    sim.advance(1.05)
    sim.finish_action(agent=WORKER)
    sim.advance(1 / 6)
    sim.stop_action(agent=IDLER)
    sim.remove_agent(agent=GONE)
    assert sim.action.tolist() == ["walk", "work", "idle", "idle"]
    sim.save(tmp_path / "town")
    edit_save(tmp_path / "town", lambda fields: None)
    assert Game(saved=(tmp_path / "town").read_bytes()).agents() == [1, 2, 3]
    return tmp_path / "town"


def assert_refused(path, words):
    with pytest.raises(ns.ModelError, match=words):
        ns.Simulation.load(path)
    with pytest.raises(RefusedError, match=f"BAD_SAVE: .*{words}"):
        Game(saved=path.read_bytes())


@pytest.mark.parametrize(
    ("column", "agent", "value", "words"),
    [
        *(
            (column, WALKER, value, f"{column} is out of range")
            for column in ("spot", "destination", "in_mind")
            for value in (PARK + 1, -3, 0.5, np.nan, np.inf, 2.0**40)
        ),
        ("spot", IDLER, -2, "spot is out of range"),
        ("inside", WORKER, 3, "inside is out of range"),
        ("inside", WORKER, -2, "inside is out of range"),
        ("goal", WALKER, 5, "goal is out of range"),
        ("goal", WALKER, -2, "goal is out of range"),
        ("goal_score", WALKER, np.nan, "goal_score is out of range"),
        ("goal_ordered", WALKER, 2, "goal_ordered is out of range"),
        ("due_draws", WALKER, 2, "due_draws is out of range"),
        ("in_mind", IDLER, CROWN, "a venue of another place in mind"),
        ("in_mind", IDLER, -1, "a venue of another place in mind"),
        ("inside", IDLER, OFFICE, "inside a venue at which it is not"),
        ("inside", WORKER, PUB, "inside a venue at which it is not"),
        ("spot", WORKER, CAFE, "inside a venue at which it is not"),
        ("spot", WORKER, -1, "inside a venue at which it is not"),
        ("destination", WORKER, BANK, "inside a venue at which it is not"),
        ("inside", WORKER, -1, "not where its action is done"),
        ("action", WORKER, EAT, "not where its action is done"),
        ("action", WORKER, WALK, "trip does not fit its action"),
        ("destination", WALKER, -2, "trip does not fit its action"),
        ("destination", IDLER, MILL, "trip does not fit its action"),
        ("destination", GONE, -1, "trip does not fit its action"),
        ("goal", WALKER, WALK, "trip does not fit its action"),
        ("goal", WORKER, EAT, "goal does not fit its action"),
        ("goal", GONE, WORK, "goal does not fit its action"),
        ("goal_ordered", IDLER, 1, "goal does not fit its action"),
    ],
)
def test_an_impossible_standing_is_refused(path, column, agent, value, words):
    edit_save(path, lambda fields: fields["state"]["columns"][column][0, agent].put(0, value))
    assert_refused(path, words)


@pytest.mark.parametrize("column", ["spot", "inside", "destination", "goal", "in_mind"])
def test_a_missing_column_is_refused(path, column):
    edit_save(path, lambda fields: fields["state"]["columns"].pop(column))
    assert_refused(path, f"lacks {column}")


def first(value):
    return lambda array: np.r_[value, array.ravel()[1:]].astype(array.dtype).reshape(array.shape)


def shorter(array):
    return array[:-1]


@pytest.mark.parametrize(
    ("keys", "change", "words"),
    [
        *(
            (f"town.{name}", change, "each venue needs one of its places and one of its zones")
            for name in ("venue_places", "venue_zones")
            for change in (first(3), first(-1), shorter)
        ),
        ("town.first_venues.office", first(PARK), "must be among its venues"),
        ("town.first_venues.office", first(-2), "must be among its venues"),
        ("town.first_venues.office", first(CROWN), "but that is a venue of 'pub'"),
        ("town.measures.km", shorter, "a row and a column for each zone"),
        ("town.measures.km", first(-1), "must be finite and 0 or more"),
        ("town.measures.km", first(np.nan), "must be finite and 0 or more"),
        ("town.measures", lambda _: {}, "the map does not"),
        ("town.parameters.price", shorter, "a number for each venue"),
        ("town.parameters.price", first(np.inf), "must be finite"),
        ("town.zones.lengths", first(999), "do not fit one another"),
        ("town.zones.lengths", shorter, "one of its zones"),
        ("town.venues.lengths", first(-1), "do not fit one another"),
        ("homes", first(3), "there is no zone 3"),
        ("homes", first(-1), "there is no zone -1"),
        ("homes", lambda array: np.r_[array, array], "one zone for each household"),
    ],
)
def test_a_town_whose_arrays_do_not_fit_is_refused(path, keys, change, words):
    edit_save(path, lambda fields: put(fields["options"], keys.split("."), change))
    assert_refused(path, words)
