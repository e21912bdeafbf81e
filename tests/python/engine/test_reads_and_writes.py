import numpy as np
import pytest
from comparing import FAMILY, assert_same_future, farm, readings

import needsim as ns


@pytest.fixture
def sim():
    return ns.Simulation(farm(), FAMILY, worlds=3)


@pytest.mark.parametrize(
    ("agents", "worlds", "shape"),
    [(1, None, (1,)), (4, 1, (1, 4)), (0, None, (0,)), (0, 2, (2, 0))],
)
def test_arrays_have_a_world_axis_only_when_worlds_are_given(agents, worlds, shape):
    sim = ns.Simulation(farm(), agents, worlds=worlds)
    arrays = [sim["fun"], sim["worry"], sim["appetite"], sim.mood, sim.action, sim.utility("fun")]
    arrays += [sim.evaluate("1"), sim.evaluate("food > 1"), sim.start_action("work")]
    assert {array.shape for array in arrays} == {shape}
    assert sim.satisfaction.shape == sim.utilities.shape == (*shape, 5)
    assert np.shape(sim["food"]) == shape[:-1]
    assert not any(array.flags.writeable for array in [*arrays, sim.satisfaction, sim.utilities])


def test_a_write_through_a_read_array_raises_rather_than_being_lost(sim):
    for name in ("fun", "food"):
        with pytest.raises(ValueError, match="read-only"):
            sim[name][0] = 1


def test_every_read_is_up_to_date_with_a_write():
    sim = ns.Simulation(ns.example("basic"))
    agent = sim.agent(0)
    sim.tick(0.3)
    readings(sim)
    for name in sim.model.drive_names:
        sim[name] = 0.25
    assert [sim.mood[0], agent.mood, agent["fun"], sim.satisfaction[0, 2]] == pytest.approx(
        [0.25] * 4
    )
    assert [sim.utility("fun")[0], sim.evaluate("3 * fun")[0]] == [0.75, 0.75]


@pytest.mark.parametrize(
    "index",
    [
        1,
        -1,
        (2, 4),
        np.s_[:, ::-2],
        np.s_[..., 0],
        [2, 0],
        ([0, 2], [1, 3]),
        np.eye(3, 5, dtype=bool),
        np.zeros((3, 5), dtype=bool),
        np.ix_([0, 1], [4, 2]),
    ],
    ids=str,
)
def test_writes_take_any_numpy_index(sim, index):
    expected = sim["fun"].copy()
    expected[index] = levels = np.random.default_rng(0).uniform(0, 0.5, expected[index].shape)
    sim["fun", index] = levels
    assert np.array_equal(sim["fun"], expected)
    assert np.array_equal(sim["fun", index], levels)
    expected[index] += 0.25
    assert sim.change("fun", 0.25, index=index) == pytest.approx(np.full_like(levels, 0.25))
    assert np.array_equal(sim["fun"], expected)


def test_a_condition_serves_as_an_index(sim):
    before = sim["hunger"]
    sim["hunger", sim.evaluate("hunger < 0.6")] = 1
    assert np.array_equal(sim["hunger"], np.where(before < 0.6, 1, before))


def test_an_agent_picked_twice_is_changed_twice():
    sim = ns.Simulation(ns.example("basic"), 2)
    assert sim.change("fun", -0.75, index=[1, 1]).tolist() == [-0.75, -0.25]
    assert sim["fun"].tolist() == [1, 0]


def test_a_stock_is_written_by_world_and_seen_by_all_its_agents(sim):
    sim["food"] = [2, 11, 20]
    assert sim.change("food", 15, index=2) == 10
    assert sim["food"].tolist() == [2, 11, 30]
    assert sim["worry"].tolist() == [[100] * 5, [50] * 5, [0] * 5]


def test_an_agent_view_reads_levels_stocks_and_parameters_and_follows_the_simulation(sim):
    agent = sim.agent(3, world=2)
    sim.tick(200)
    sim.add_agent()
    assert [agent["fun"], agent["appetite"]] == [sim["fun"][2, 3], sim["appetite"][2, 3]]
    assert [agent["food"], agent.mood] == [sim["food"][2], sim.mood[2, 3]]
    assert [agent.action, agent.hour] == [sim.action[2, 3], sim.hour]
    assert [agent.name, agent.type] == [None, "child"]


def test_a_newcomer_joins_every_world_at_its_start_levels_and_disturbs_nothing(sim):
    sim.tick(607)
    before = readings(sim)
    assert sim.add_agent("Zoë", type="child") == 5
    assert sim.shape == (3, 6)
    assert sim["food"].tolist() == before["food"]
    assert sim["fun"][:, :5].tolist() == before["fun"]
    assert sim.action.tolist() == [[*world, "idle"] for world in before["action"]]
    newcomer = sim.agent("Zoë", world=1)
    assert (newcomer.name, newcomer["health"], newcomer["play.minutes"]) == ("Zoë", 150, 45)


def test_a_newcomer_lives_only_the_rest_of_the_step():
    sim = ns.Simulation(ns.example("basic").replace({"step_minutes": 60}))
    sim.tick(45)
    sim.add_agent()
    sim.tick(15)
    assert sim["hunger"] == pytest.approx([0.92, 0.98])


def test_agents_added_one_by_one_are_those_built_at_once(sim):
    grown = ns.Simulation(farm(), 0, worlds=3)
    for kind in ["adult"] * 2 + ["child"] * 3:
        grown.add_agent(type=kind)
    assert_same_future(grown, sim)


@pytest.mark.parametrize("worlds", [None, 2])
def test_a_world_without_agents_still_has_its_time_and_stocks(worlds):
    sim = ns.Simulation(farm(), 0, worlds=worlds)
    result = sim.run(hours=10, record="all")
    assert (len(result.summary), len(result.episodes)) == (0, 0)
    assert result.history["food"].values[-1] == pytest.approx(4)
    sim.tick(7)
    sim.add_agent()
    assert sim["food"] == pytest.approx(4 + 0.1 * 7 / 60)


def test_a_fork_is_independent_and_has_its_own_clock(sim):
    sim.clock.set_speed(ns.GameSpeed.FAST)
    sim.tick(20)
    before, fork = readings(sim), sim.fork()
    assert fork.clock.speed == ns.GameSpeed.FAST
    fork.clock.set_speed(ns.GameSpeed.PAUSED)
    fork["fun"] = 0
    fork.add_agent("Ann")
    fork.run(hours=3)
    assert (readings(sim), sim.clock.speed) == (before, ns.GameSpeed.FAST)
    assert sim.add_agent("Ann") == 5


REFUSED = [
    (ValueError, "fun must lie in 0..1", lambda sim: sim.__setitem__("fun", [0, 0, 0, 0, 80])),
    (ValueError, "fun must lie", lambda sim: sim.__setitem__("fun", np.nan)),
    (ValueError, "food must lie in 0..30", lambda sim: sim.__setitem__("food", [1, 1, 31])),
    (ValueError, "injury must lie in 0..100", lambda sim: sim.__setitem__("injury", 150)),
    (ValueError, "read-only", lambda sim: sim.__setitem__("worry", 1)),
    (ValueError, r"shape \(2,\)", lambda sim: sim.__setitem__("fun", [0, 1])),
    (TypeError, "number", lambda sim: sim.__setitem__("fun", "0.5")),
    (TypeError, "number", lambda sim: sim.__setitem__("fun", None)),
    (KeyError, "'hungr'.*'hunger'", lambda sim: sim.__setitem__("hungr", 1)),
    (KeyError, "'mood'", lambda sim: sim.__setitem__("mood", 1)),
    (KeyError, "'hungr'.*'hunger'", lambda sim: sim["hungr"]),
    (KeyError, "Unicode", lambda sim: sim["\ud800"]),
    (KeyError, "Unicode", lambda sim: sim.change("\ud800", 1)),
    (TypeError, "not iterable|not a container", lambda sim: "fun" in sim),
    (TypeError, "'agents': ", lambda sim: sim.run(days=1, record=[0, 1])),
    (KeyError, "'food'", lambda sim: sim.utility("food")),
    (IndexError, "index", lambda sim: sim.__setitem__(("fun", 3), 1)),
    (ValueError, "finite", lambda sim: sim.change("fun", [0, 0, 0, 0.1, np.inf])),
    (ValueError, "read-only", lambda sim: sim.change("worry", 1)),
    (KeyError, "'eet'.*'eat'", lambda sim: sim.start_action("eet")),
    (ValueError, "'chld'.*'child'", lambda sim: sim.add_agent(type="chld")),
    (ValueError, "already an agent named 'Ann'", lambda sim: sim.add_agent("Ann")),
    (TypeError, "name", lambda sim: sim.add_agent(7)),
    (ValueError, "name", lambda sim: sim.add_agent("\ud800")),
    (IndexError, "no agent 5", lambda sim: sim.agent(5)),
    (IndexError, "no world 3", lambda sim: sim.agent(0, world=3)),
    (KeyError, "'Anne'.*'Ann'", lambda sim: sim.agent("Anne")),
    (ns.ModelError, "'hungr'.*'hunger'", lambda sim: sim.evaluate("hungr < 1")),
    (ns.ModelError, "'hunger.decay'", lambda sim: sim.fork({"hunger.decy": 1})),
    (ValueError, "above 0", lambda sim: sim.run()),
    (ValueError, "hours", lambda sim: sim.run(days=1, hours=-1)),
    (ValueError, "days", lambda sim: sim.run(days=np.nan)),
    (ValueError, "steps", lambda sim: sim.run(days=1e200)),
    (ns.ModelError, "mood.mean", lambda sim: sim.run(days=1, metrics=["mood.meen"])),
    (ns.ModelError, "'hungr'", lambda sim: sim.run(days=1, measures={"low": "hungr < 1"})),
    (ns.ModelError, "fun", lambda sim: sim.run(days=1, measures={"fun": "1"})),
    (ValueError, "multiple", lambda sim: sim.run(days=1, record_minutes=20)),
    (ValueError, "record_minutes", lambda sim: sim.run(days=1, record_minutes=0)),
    (ValueError, "record", lambda sim: sim.run(days=1, record={"worlds": [3]})),
    (ValueError, "record", lambda sim: sim.run(days=1, record="some")),
    (TypeError, "progress", lambda sim: sim.run(days=1, progress="yes")),
]


@pytest.mark.parametrize(("error", "message", "call"), REFUSED)
def test_a_refused_call_says_why_and_changes_nothing(error, message, call):
    sim = ns.Simulation(farm(), {"adult": 4}, worlds=3)
    sim.add_agent("Ann")
    sim.tick(67)
    untouched = sim.fork()
    with pytest.raises(error, match=message):
        call(sim)
    for each in (sim, untouched):
        each.tick(23)
    assert readings(sim) == readings(untouched)


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("agents", -1),
        ("agents", 2.5),
        ("agents", True),
        ("agents", {"child": -1}),
        ("worlds", 0),
        ("seed", -1),
        ("seed", 2**64),
        ("seed", None),
        ("threads", 0),
        ("overrides", [("fun.decay", 1)]),
    ],
)
def test_a_bad_argument_of_a_simulation_is_named(name, given):
    with pytest.raises((TypeError, ValueError), match=name):
        ns.Simulation(farm(), **{name: given})
