"""Displays, plots and the diagnosis know households, ids and weights."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from display.drawn import bars, collection, panels, rows_of, text_of

import needsim as ns


def simulation(model, columns, **options):
    frame = pd.DataFrame(columns)
    frame.index = [f"<p{row}>" for row in frame.index]
    roles = {role: role for role in ("household", "weight", "type") if role in frame}
    return ns.Simulation(model, ns.Population(frame, **roles), **options)


@pytest.fixture
def three(timetable):
    model = dataclasses.replace(timetable, stocks=[ns.Stock("food")])
    columns = {
        "household": ["b", "a", "b"],
        "weight": [1, 8, 1],
        "food.start": [2, 6, 2],
        "work.minutes": [60, 180, 60],
        "fun.decay": [0, 0.02, 0.01],
    }
    return simulation(model, columns)


def test_a_simulation_shows_ids_households_weights_and_the_spread_of_stocks(three):
    text = text_of(three)
    assert "3 agents in 2 households" in text
    assert "id <p1> household a, weight 8" in text
    # The households weigh 1 and 8, so the mean is (2 + 8 * 6) / 9.
    assert "in the mean household: food 5.56 (2 to 6)" in text


def test_a_result_shows_weighted_means(three):
    result = three.run(days=1)
    assert rows_of(result)["work"][0] == "2.60"
    assert "Means are weighted" in text_of(result)
    assert bars(result.plot_budget().axes[0])["work"] == pytest.approx(2.6)


def test_a_plot_has_the_weighted_median_and_each_agents_own_stock(three):
    result = three.run(hours=10)
    axes = panels(result.plot())
    assert axes["fun"].lines[0].get_ydata()[-1] == pytest.approx(0.8)
    assert [each.get_text() for each in axes["action"].get_yticklabels()][1] == "id <p1>"
    own = [result.plot("food", agent=agent).axes[0].lines[0].get_ydata()[-1] for agent in range(3)]
    assert own == [2, 6, 2]


def test_the_shares_of_many_agents_are_weighted(timetable):
    columns = {"weight": [19] + [1] * 19, "work.minutes": [180] + [60] * 19}
    result = simulation(timetable, columns).run(hours=6, record="all")
    work = collection(result.plot().axes[-1], "work").get_paths()[0]
    assert work.contains_point((3, 0.49))
    assert not work.contains_point((3, 0.51))


@pytest.mark.parametrize("options", [{}, {"record": 0}, {"record": "all", "metrics": []}])
def test_one_households_shortage_is_not_lost_among_the_rest(household, options):
    homes = np.repeat(np.arange(100, 150), 2)
    columns = {"household": homes, "food.rate": np.where(homes == 103, 0.1, 0.6), "food.start": 0}
    findings = simulation(household, columns).run(days=4, **options).diagnose()
    (finding,) = (each for each in findings if each.kind == "shortage")
    assert (finding.subject, finding.cause, finding.path) == ("food", "supply", "food.rate")
    assert "in 1 of 50 households, such as 103" in finding.message


def test_a_supplier_is_sought_in_the_household_that_lacks():
    model = ns.Model(
        needs=[ns.Need("hunger", decay="uniform(0.08, 0.12)")],
        stocks=[ns.Stock("food", start=0)],
        actions=[
            ns.Action("eat", on_start={"food": -1}, rates={"hunger": 1}, until="hunger >= 1"),
            ns.Action("cook", on_finish={"food": 2}, minutes=20),
        ],
        agent_types=[ns.AgentType("adult"), ns.AgentType("child", overrides={"cook.when": False})],
        decider=ns.Decider(plan_depth=2, threshold=0.3),
    )
    columns = {"household": [*"aabb"], "type": ["adult", "child", "child", "child"]}
    findings = simulation(model, columns).run(days=3).diagnose()
    (finding,) = (each for each in findings if each.kind == "shortage")
    assert (finding.cause, finding.path) == ("when", "child:cook.when")


def test_a_finding_has_the_weighted_share_an_id_and_the_column_at_fault(household):
    columns = {
        "household": range(4),
        "weight": [1, 1, 6, 2],
        "play.cooldown_minutes": [0, 0, 6000, 0],
    }
    (finding,) = simulation(household, columns).run(days=7).diagnose()
    assert "for 1 of 4 agents (60% by weight), such as id '<p2>'" in finding.message
    assert "play.cooldown_minutes (a column of the population)" in finding.message


@pytest.mark.parametrize("record", [8, 0])
def test_lock_step_is_among_households_and_not_within_one(record):
    model = ns.Model(
        needs=[ns.Need("fun", decay=0.1)],
        stocks=[ns.Stock("toys")],
        actions=[ns.Action("play", rates={"fun": 1}, until="fun >= 1")],
        decider=ns.Decider(threshold=0.5),
    )
    homes = np.array([0] * 8 + [1, 2])

    def kinds(decay):
        columns = {"household": homes, "fun.decay": decay, "toys.start": homes}
        return [
            each.kind for each in simulation(model, columns).run(days=2, record=record).diagnose()
        ]

    assert kinds(0.1 + 0.013 * homes) == []
    assert kinds(0.1) == ["lock_step"]
