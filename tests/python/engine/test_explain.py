"""`explain` tells what the real decider is about to do, and why not the rest."""

import dataclasses
import itertools

import numpy as np
import pytest
from engine.scenes import DRINK, HUNGER, THIRST, meal, scene
from hypothesis import given
from reference.strategies import (
    Hoard,
    perform,
    property_settings,
    scenarios,
    unless_the_step_is_too_long,
)

import needsim as ns

FUN = ns.Need("fun", start=0.5)
PLAY = ns.Action("play", on_finish={"fun": 1}, minutes=10)
COOK = ns.Action("cook", on_start={"fish": -1}, on_finish={"food": 1}, minutes=60)


def row(sim, action, agent=0):
    (found,) = sim.explain(agent).query("action == @action").itertuples()
    return found


def after(minutes, sim):
    sim.run(hours=minutes / 60)
    return sim


def test_there_is_a_row_for_each_drive_and_action_that_could_relieve_it_with_its_numbers():
    picnic = ns.Action(
        "picnic", rates={"hunger": 0.2}, on_start={"boredom": -10}, minutes=30, preference=1.5
    )
    boredom = ns.DriveType("boredom", start=40, utility=ns.curves.Power(2))
    table = scene(meal(), picnic, ns.Action("wave", minutes=1), drive_types=[boredom]).explain()
    assert " ".join(table) == "drive action utility preference relief score plan chosen reason"
    assert table[["drive", "action", "chosen"]].to_numpy().tolist() == [
        ["hunger", "eat", False],
        ["hunger", "picnic", True],
        ["boredom", "picnic", False],
    ]
    np.testing.assert_allclose(
        table[["utility", "preference", "relief", "score"]],
        [[0.5, 1, 6, 0.5], [0.5, 1.5, 0.2, 0.75], [0.16, 1.5, 0.2, 0.24]],
    )
    assert table.reason[1] == ""


def test_an_equation_drive_has_rows_for_the_actions_that_move_it():
    worry = ns.DriveType("worry", equation=ns.ExpressionEquation(raw="food", min=2, max=20))
    table = scene(meal(), COOK, drive_types=[worry], stocks={"food": 11, "fish": 1}).explain()
    (found,) = table[table.drive == "worry"].itertuples()
    assert (found.action, found.utility, found.relief) == ("cook", 0.5, pytest.approx(1 / 18))


def dread_of(equation):
    """A scene with a second equation drive that follows the first."""
    dread = ns.DriveType("dread", equation=ns.ExpressionEquation(raw="100 - worry", max=100))
    buy = ns.Action("buy", on_start={"food": 2}, minutes=60)
    drive_types = [ns.DriveType("worry", equation=equation), dread]
    return scene(buy, drive_types=drive_types, stocks={"food": 5})


def test_an_expression_equation_is_relieved_through_an_earlier_one():
    table = dread_of(ns.ExpressionEquation(raw="food", max=20)).explain()
    assert table.relief.tolist() == pytest.approx([2 / 20, 2 / 20])


def test_the_model_warns_that_relief_does_not_pass_through_a_subclassed_equation():
    sim = dread_of(Hoard({"food": 1}, low=0, high=20))
    assert sim.explain().drive.tolist() == ["worry"]
    assert any("dread.equation.raw: reads a drive whose" in w for w in sim.model.warnings)


def test_the_score_shows_the_continue_modifier():
    hunger = dataclasses.replace(HUNGER, continue_modifier=3)
    assert (
        row(after(10, scene(meal(on_finish={"hunger": 0.25}), needs=[hunger])), "eat").score == 0.75
    )


def test_a_plan_is_in_running_order():
    net = ns.Action("net", on_finish={"fish": 1}, minutes=5)
    sim = scene(meal(on_start={"food": -1}), COOK, net, stocks={"food": 0, "fish": 0})
    assert (row(sim, "eat").plan, row(sim, "eat").chosen) == (("net", "cook", "eat"), True)
    sim["food"] = 1
    assert row(sim, "eat").plan == ("eat",)


def test_a_model_without_actions_has_an_empty_table():
    table = scene().explain()
    assert table.empty
    assert table[table.chosen].columns[-1] == "reason"


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"when": "hour > 9"}, "its `when` does not hold"),
        ({"until": "hunger >= 0.5"}, "its `until` already holds"),
        ({"preference": "hour - 8"}, "its preference is 0"),
        ({"on_finish": {"hunger": "hunger - 0.6"}}, "would not relieve hunger now"),
        ({"preference": 0.4}, "its score is not above the threshold of 0.2"),
        ({"on_start": {"food": -1}}, "needs 1 food, and there is 0.4"),
        ({"on_start": {"food": -0.4001}}, "needs 0.4001 food, and there is 0.4"),
    ],
)
def test_an_idle_agent_says_why_it_starts_nothing(fields, reason):
    found = row(scene(meal(**fields), stocks={"food": 0.4}), "eat")
    assert (found.chosen, found.reason) == (False, reason)


@pytest.mark.parametrize(
    ("minutes", "reason"),
    [
        (5, "already doing it"),
        (15, "cooling down for 25 more minutes"),
        (39, "cooling down for 1 more minute"),
        (40, ""),
    ],
)
def test_a_cooldown_is_counted_down(minutes, reason):
    sim = scene(meal(on_finish={"hunger": 0.01}, cooldown_minutes=30))
    assert row(after(minutes, sim), "eat").reason == reason


@pytest.mark.parametrize(
    ("hunger", "reason"),
    [
        ({"start": 0.4}, "eat for hunger scores higher"),
        ({}, "eat for hunger scores the same, and wins the tie"),
        ({"start": 0.9, "critical": 0.9}, "eat for hunger comes first, as hunger is critical"),
    ],
)
def test_an_outranked_option_names_the_winner(hunger, reason):
    sim = scene(meal(), PLAY, needs=[dataclasses.replace(HUNGER, **hunger), FUN])
    assert row(sim, "play").reason == reason


@pytest.mark.parametrize(
    ("minutes", "hunger", "eat", "reason"),
    [
        (29, {}, {}, "busy with eat, and thirst is not critical"),
        (30, {}, {}, ""),
        (30, {"critical": 0.5}, {}, "busy with eat, which it started for a critical drive"),
        (30, {}, {"interruptible": False}, "busy with eat, which is not interruptible"),
        (
            30,
            {},
            {"on_finish": {"hunger": 1, "thirst": 0.1}},
            "busy with eat, which already serves or relieves thirst",
        ),
    ],
)
def test_a_busy_agent_says_why_it_goes_on(minutes, hunger, eat, reason):
    needs = [dataclasses.replace(HUNGER, **hunger), THIRST]
    found = row(after(minutes, scene(meal(minutes=60, **eat), DRINK, needs=needs)), "drink")
    assert (found.chosen, found.reason) == (not reason, reason)


def test_a_running_supplier_is_named_and_nothing_is_chosen():
    sim = scene(
        dataclasses.replace(DRINK, on_start={"food": -1}),
        COOK,
        needs=[THIRST],
        stocks={"food": 0, "fish": 1},
    )
    sim.start_action("cook")
    found = row(after(30, sim), "drink")
    assert (found.plan, found.chosen) == (("cook", "drink"), False)
    assert found.reason == "already doing cook, which leads to it"


def test_an_agent_is_told_what_will_be_left_at_its_turn():
    overrides = {"hunger.start": [0.5, 0.4]}
    sim = scene(meal(on_start={"food": -1}), stocks={"food": 1.25}, agents=2, overrides=overrides)
    assert row(sim, "eat", agent=1).chosen
    assert row(sim, "eat", agent=0).reason == "needs 1 food, and there is 0.25"


def test_between_boundaries_it_describes_the_next_one():
    sim = scene(meal(), needs=[ns.Need("hunger", decay=0.3)], step_minutes=60)
    found = row(after(6, sim), "eat")
    assert (found.utility, found.chosen) == (pytest.approx(0.3), True)


def test_an_agent_is_found_by_name_index_and_world():
    sim = ns.Simulation(scene(meal()).model, 1, worlds=2)
    sim.add_agent("Ada")
    sim["hunger", 1, 1] = 0.25
    assert [sim.explain(who, 1).utility.item() for who in ("Ada", 1, -1, 0)] == [0.75] * 3 + [0.5]
    with pytest.raises(IndexError, match="agent 2"):
        sim.explain(2)
    with pytest.raises(KeyError, match="did you mean 'Ada'"):
        sim.explain("Ava")


def assert_in_range(history, model):
    for level in (*model.attributes, *model.stocks):
        limits = (0, level.capacity) if level in model.stocks else (level.min, level.max)
        numbers = history[level.name].to_numpy()
        assert limits[0] <= numbers.min() <= numbers.max() <= limits[1], level.name


def test_the_chosen_row_is_what_the_next_step_starts_and_no_level_leaves_its_range():
    plan_lengths = []

    @property_settings(50, cost=2)
    @given(scenarios(most_events=6))
    @unless_the_step_is_too_long()
    def holds(scenario):
        sim, step = scenario.simulation(), scenario.model["step_minutes"]
        for event in [("tick", 0), *scenario.script]:
            sim, answer = perform(sim, event)
            if event[0] == "run":
                assert_in_range(answer.history, sim.model)
            # The future comes from a fork made before `explain`, which must not change `sim`.
            future = sim.fork()
            everyone = list(itertools.product(*map(range, sim.shape)))
            tables = [sim.explain(agent, world) for world, agent in everyone]
            to_boundary = -round(sim.time * 60, 6) % step
            future.tick(to_boundary)
            result = future.run(hours=step / 60, metrics=[], record="all")
            assert_in_range(result.history, sim.model)
            decided = result.episodes.dropna(subset="drive")
            started = {
                (e.world, e.agent): [(e.action, e.drive)]
                for e in decided[decided.start > result.start - 1e-9].itertuples()
            }
            for who, table in zip(everyone, tables, strict=True):
                chosen = [found for found in table.itertuples() if found.chosen]
                assert [(c.plan[0], c.drive) for c in chosen] == started.get(who, [])
                assert (table.chosen == (table.reason == "")).all()
                plan_lengths.extend(len(found.plan) for found in chosen)
            twin = sim.fork()
            twin.tick(to_boundary + step)
            assert np.array_equal(twin.satisfaction, future.satisfaction)

    holds()
    assert plan_lengths.count(1) >= 30
    assert sum(length > 1 for length in plan_lengths) >= 10
