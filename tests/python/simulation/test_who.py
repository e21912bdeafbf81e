"""Every call picks just those who are meant, or refuses with the keyword that would say it."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import needsim as ns

MODEL = ns.Model(
    needs=[ns.Need("fun", start=0.5)],
    stocks=[ns.Stock("food", start=0)],
    actions=[ns.Action("play", on_finish={"fun": 0.1}, minutes=60)],
    events=[ns.Event("gift", when="fun > 2", changes={"fun": 0.25})],
)
#: Each id is another's place, and so is each household's.
FRAME = pd.DataFrame({"hh": [1, 2, 0, 1], "called": [*"ABCD"]}, index=[3, 0, 1, 2])


def town(worlds=3, frame=FRAME):
    return ns.Simulation(MODEL, ns.Population(frame, "hh", name="called"), worlds=worlds)


def changed(sim, *who, **keywords):
    sim.change("fun", 0.25, *who, **keywords)
    return sim["fun"] == 0.75


def started(sim, *who, **keywords):
    return sim.start_action("play", *who, **keywords)


def stopped(sim, *who, **keywords):
    sim.start_action("play")
    sim.stop_action(*who, **keywords)
    return ~sim.busy


def triggered(sim, *who, **keywords):
    sim.trigger("gift", *who, **keywords)
    return sim["fun"] == 0.75


def removed(sim, *who, **keywords):
    sim.remove_agent(*who, **keywords)
    return ~sim.alive


every_call = pytest.mark.parametrize("call", [changed, started, stopped, triggered, removed])


@every_call
@pytest.mark.parametrize(
    ("who", "keywords", "plain"),
    [
        ((), {"agent": 2}, np.s_[:, 2]),
        ((), {"agent": np.int32(-1)}, np.s_[:, 3]),
        ((), {"agent": [0, "C"]}, np.s_[:, [0, 2]]),
        ((), {"agent": (0, 2), "world": 1}, np.s_[1, [0, 2]]),
        ((), {"agent": [0, 2], "world": [2, 1]}, np.s_[1:, [0, 2]]),
        ((), {"agent": FRAME["hh"][::-1] == 1}, np.s_[:, [0, 3]]),
        ((), {"agent": []}, np.s_[:0]),
        ((), {"id": 2}, np.s_[:, 3]),
        ((), {"id": "3", "world": -1}, (2, 0)),
        ((), {"id": np.array([0, 3])}, np.s_[:, :2]),
        ((), {"id": pd.Series([0, 3])}, np.s_[:, :2]),
        ((), {"id": []}, np.s_[:0]),
        ((), {"world": 2}, 2),
        ((), {"world": np.array([True, False, True])}, [0, 2]),
        ((), {"index": 2}, 2),
        ((), {"index": ([0, 1], [2, 3])}, ([0, 1], [2, 3])),
        (("B",), {}, np.s_[:, 1]),
        (("B",), {"world": 1}, (1, 1)),
        ((FRAME.index[:1],), {}, np.s_[:, 0]),
        ((np.eye(3, 4, dtype=bool),), {}, np.eye(3, 4, dtype=bool)),
        ((...,), {}, ...),
    ],
)
def test_keywords_pick_the_same_agents_in_every_call(call, who, keywords, plain):
    expected = np.zeros((3, 4), dtype=bool)
    expected[plain] = True
    assert call(town(), *who, **keywords).tolist() == expected.tolist()


@every_call
@pytest.mark.parametrize(
    ("worlds", "who", "fix"),
    [
        (3, 2, "agent=2 or world=2"),
        (1, np.int64(0), "agent=0 or world=0"),
        (3, [0, 1], r"agent=\[...\] or world="),
        (3, range(2), r"agent=\[...\] or world="),
        (4, np.arange(4) < 2, r"agent=\[...\] or world="),
        (3, (0, 2), "id=2 for the id, or agent=2"),
        (3, (..., [2]), "id=2 for the id, or agent=2"),
        (None, 2, "id=2 for the id, or agent=2"),
        (None, ["A", 2], "id=2 for the id, or agent=2"),
        (None, FRAME.index.to_numpy()[:1], "id=3 for the id, or agent=3"),
    ],
)
def test_a_number_that_could_mean_two_things_is_refused(call, worlds, who, fix):
    sim = town(worlds)
    with pytest.raises(IndexError, match=fix):
        call(sim, who)
    assert sim.alive.all()
    assert (sim["fun"] == 0.5).all()


@every_call
@pytest.mark.parametrize("ids", [[0, 1, 2, 3], [10, 11, 12, 13], [3, 1, 2, 0], [*"wxyz"]])
def test_a_number_with_one_meaning_is_a_place(call, ids):
    assert call(town(None, FRAME.set_axis(ids)), 2).tolist() == [False, False, True, False]


def test_ids_that_were_read_as_text_are_not_taken_for_places():
    with pytest.raises(IndexError, match="id='2'"):
        town(None, FRAME.rename(index=str)).remove_agent(2)


@every_call
@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"agent": 0, "id": 3}, TypeError, "in one way"),
        ({"index": 0, "world": 0}, TypeError, "in one way"),
        ({"id": None, "world": 0}, TypeError, "cannot be None"),
        ({"agent": True}, TypeError, "whole number"),
        ({"agent": 4}, IndexError, "agent does not fit"),
        ({"world": [0, 3]}, IndexError, "world does not fit"),
        ({"id": [0, 9]}, KeyError, "no agent has the id 9"),
        ({"id": "A"}, KeyError, "no agent has the id 'A'"),
        ({"agent": FRAME["hh"]}, IndexError, "cannot pick by household"),
        ({"world": pd.Series([0, 1]), "agent": pd.Series([0, 1])}, TypeError, "for pairs"),
    ],
)
def test_keywords_that_pick_nobody_clearly_are_refused(call, keywords, error, message):
    with pytest.raises(error, match=message):
        call(town(), **keywords)


def test_a_newcomer_is_removed_and_not_the_world_of_that_number():
    sim = ns.Simulation(MODEL, 2, worlds=5)
    with pytest.raises(IndexError, match="agent=2"):
        sim.remove_agent(sim.add_agent())
    sim.remove_agent(id=2)
    assert sim.alive.tolist() == [[True, True, False]] * 5


def test_ids_of_several_levels_are_tuples():
    sim = town(None, FRAME.set_axis(pd.MultiIndex.from_product([[1, 0], [0, 1]])))
    assert sim.agent(id=(0, 1)).name == "D"
    assert removed(sim, id=[(1, 1), (0, 0)]).tolist() == [False, True, True, False]


def test_amounts_and_changes_have_the_shape_of_what_is_picked():
    sim = town()
    amounts = pd.Series({3: 0.125, 2: 0.25})
    assert sim.change("fun", amounts, id=[2, 3], world=[0]).tolist() == [[0.25, 0.125]]
    assert sim.change("fun", 1, agent=0, world=0) == 0.375
    assert town(None).change("fun", [0.125, 0.25], agent=[3, 0]).tolist() == [0.125, 0.25]


def test_views_and_explanations_take_the_same_keywords():
    sim = town()
    sim["fun"] = np.arange(12).reshape(3, 4) / 16
    assert (sim.agent(id=2, world=1).name, sim.agent(agent=2).name) == ("D", "C")
    views = sim.agent(id=[2, 3], world=[2, 0])
    assert [view["fun"] * 16 for view in views] == [11, 8, 3, 0]
    pd.testing.assert_frame_equal(sim.explain(id=2, world=1), sim.explain("D", 1))
    table = sim.explain(agent=[3, 0], world=1)
    assert table[["world", "agent"]].to_numpy().tolist() == [[1, 3], [1, 0]]
    assert table["utility"].tolist() == sim.utility("fun")[1, [3, 0]].tolist()
    for call in (sim.agent, sim.explain):
        with pytest.raises(IndexError, match="id=2 for the id, or agent=2"):
            call(2, world=1)
    assert ns.Simulation(MODEL, 3, worlds=3).agent(2).index == 2, "it can only be an agent"


def test_needsims_own_views_of_an_agent_go_by_place():
    assert "<" in town()._repr_html_()
    model = dataclasses.replace(MODEL, actions=[])
    people = ns.Population(FRAME.assign(**{"fun.start": [1, 1, 0, 1]}))
    with pytest.raises(AssertionError, match=r"(?s)id 1,.*sim.agent\(agent=2, world=0\)"):
        ns.testing.assert_never(model, "fun < 0.01", days=0.1, agents=people)


def test_plots_take_an_id_and_refuse_a_number_that_could_be_one():
    result = town(None).run(hours=2)
    with pytest.raises(IndexError, match="id=2 for the id, or agent=2"):
        result.plot_actogram(2)
    figures = [result.plot_actogram(id=2), result.plot_actogram(agent=2), result.plot(id=2)]
    pyplot.close("all")
    assert [each.axes[0].get_title(loc="left")[0] for each in figures[:2]] == ["D", "C"]
    assert figures[2].axes[-1].get_yticklabels()[0].get_text() == "D"


def test_the_keys_of_orders_are_held_to_the_same_rule():
    with pytest.raises(IndexError, match=r"\(\.\.\., 1\) for the agent"):
        ns.Simulation(MODEL, 2, worlds=2).step({1: "play"})
    sim = town(None)
    with pytest.raises(IndexError, match="write '2' for the id"):
        sim.step({2: "play"})
    sim.step({"2": "play"}, decide=False)
    assert sim.busy.tolist() == [False, False, False, True]


def test_a_stock_is_picked_by_household_or_through_a_member():
    sim = town(2)
    sim.change("food", 1, household=0)
    sim.change("food", 10, id=[3, 2], world=0)
    sim.change("food", 100, agent=1, world=1)
    assert sim["food"].tolist() == [[20, 0, 1], [0, 100, 1]]
    with pytest.raises(IndexError, match="household=1 or world=1"):
        sim.change("food", 1, 1)
    with pytest.raises(IndexError, match="household=1 for the id, or index=1"):
        town(None).change("food", 1, 1)
    with pytest.raises(TypeError, match="a stock's households"):
        sim.change("fun", 1, household=0)
    plain = ns.Simulation(MODEL, 2, worlds=3)
    plain.change("food", 1, 2)
    plain.change("food", 10, agent=1, world=0)
    plain.change("food", 100, world=[1])
    assert plain["food"].tolist() == [10, 100, 1]


SINGLES = pd.DataFrame({"hh": [1, 2, 0], "called": [*"ABC"], "larder": [10, 20, 30]})


@pytest.mark.parametrize(
    "call",
    [
        lambda sim: sim.__setitem__("food", SINGLES["larder"]),
        lambda sim: sim.change("food", SINGLES["larder"]),
        lambda sim: sim.change("food", 1, SINGLES["larder"] > 15),
        lambda sim: sim.change("food", 1, SINGLES.index[:1]),
        lambda sim: sim.fork({"food.rate": SINGLES["larder"]}),
    ],
)
def test_labels_that_could_be_people_are_not_taken_for_households(call):
    with pytest.raises(ValueError, match="people's ids or the households'.*named 'hh'"):
        call(town(None, SINGLES))


def test_an_index_that_is_named_for_the_households_is_matched_to_them():
    sim, larders = town(None, SINGLES), SINGLES.groupby("hh")["larder"].sum()
    sim["food"] = larders
    sim["fun"] = larders / 100
    assert (sim["food"].tolist(), sim["fun"].tolist()) == ([10, 20, 30], [0.1, 0.2, 0.3])
    assert sim["fun", larders > 15].tolist() == [0.2, 0.3]
    for count in (1, 3):
        with pytest.raises(ValueError, match="no agent axis.*each household"):
            sim["food"] = SINGLES["larder"].rename_axis("agent")[:count]


@pytest.mark.parametrize(
    ("who", "keywords", "fix"),
    [
        ([()], {}, "give a list"),
        ([True], {}, "give a list"),
        ([], {"agent": pd.Series([1, 3, 0]).rename_axis("world")}, "index=.*for pairs"),
        ([], {"agent": pd.Index([1, 3]), "world": pd.Index([0, 1])}, "index=.*for pairs"),
        ([], {"agent": pd.Series([1, 3]), "world": pd.Series([0])}, "index=.*for pairs"),
        ([], {"id": pd.Index([0], name="agent")}, "named 'agent'"),
        ([], {"id": FRAME["hh"][:1]}, "named 'hh'"),
    ],
)
def test_what_seems_to_mean_other_agents_removes_nobody(who, keywords, fix):
    sim = town()
    with pytest.raises((TypeError, IndexError), match=fix):
        sim.remove_agent(*who, **keywords)
    assert sim.alive.all()
