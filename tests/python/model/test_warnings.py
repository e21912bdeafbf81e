"""Traps in a model: each is warned of, and its innocent neighbour is not."""

import re
import warnings

import pytest

import needsim as ns


def kitchen(changes):
    model = ns.Model(
        needs=[ns.Need("hunger", decay=0.1)],
        attributes=[ns.Attribute("vigour", min=-2, max=3)],
        stocks=[ns.Stock("food", start=2, capacity=4)],
        actions=[ns.Action("eat", rates={"hunger": 1}, on_start={"food": -1}, minutes=30)],
        agent_types=[ns.AgentType("child")],
        parameters={"pace": "uniform(20, 40)", "allowed": 1},
    )
    return model.replace(changes)


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        ("hunger.decay", -0.1, "negative"),
        ("hunger.decay", "-uniform(0.05, 0.1)", "negative"),
        ("child:hunger.decay", -0.1, "negative"),
        ("eat.when", "hunger > 30", "never hold"),
        ("eat.when", "hour > 22 and hour < 6", "never hold"),
        ("eat.when", "22 <= hour < 6", "never hold"),
        ("eat.when", "hunger < 0.3 and food > 1 and hunger > 0.5", "never hold"),
        ("eat.when", "between(hour, 7, 9) and between(hour, 18, 20)", "never hold"),
        ("eat.when", "between(hour, 7, 7)", "never hold"),
        ("eat.when", "not allowed", "never hold"),
        ("eat.on_start.food", -5, "costs 5, .* more than 4 .* capacity"),
        ("eat.on_start.vigour", -5.5, "costs 5.5, .* more than 5 .* max"),
        ("eat.on_start.food", "-uniform(4.5, 6)", "costs 4.5"),
    ],
)
def test_a_trap_is_warned_of_at_its_path(path, value, words):
    (warning,) = kitchen({path: value}).warnings
    assert warning.startswith(path.removeprefix("child:") + ": ")
    assert re.search(words, warning)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("vigour.rate", "0.2 * clip(1 - vigour, 0, 1)"),
        ("vigour.rate", "-0.1 * vigour if hunger < 0.5 else 0"),
        ("hunger.decay", "0.2 if mood < 0.5 else 0.1"),  # Mood stands still within a step.
        ("hunger.decay", "-0.1 if hour < 6 else 0.1"),
        ("hunger.decay", 0),
        ("eat.when", "hour > 22 or hour < 6"),
        ("eat.when", "hunger >= 1"),
        ("eat.when", "hour >= 7 and hour <= 7"),
        ("eat.when", "between(hour, 22, 6) and hour < 3"),
        ("eat.when", "hunger < 0.3 and vigour > 0.5"),
        ("child:eat.when", False),
        ("eat.on_start.food", -4),
        ("eat.on_start.food", "-uniform(3, 6)"),
        ("eat.on_start.vigour", -5),
        ("vigour.rate", "0 if vigour >= 1 else 0.2"),
        ("eat.minutes", "uniform(20, 40)"),
        ("eat.minutes", "pace"),
        ("eat.minutes", "20 + 20 * random()"),
    ],
)
def test_what_only_looks_like_a_trap_is_not_warned_of(path, value):
    assert kitchen({path: value}).warnings == []


@pytest.mark.parametrize(
    ("drive", "warned"),
    [
        (ns.DriveType("chill", rate="5 - fire"), False),
        (ns.DriveType("chill", rate="5 - warmth"), False),
        (ns.DriveType("chill", sync="warmth", direction="opposite"), False),
        (ns.DriveType("chill", equation=ns.ExpressionEquation(raw="warmth", max=100)), False),
        (ns.DriveType("chill", rate="5 - 0.1 * chill"), True),
        (ns.DriveType("chill", rate="5 + draught"), True),
    ],
)
def test_a_drive_may_be_relieved_through_what_its_rate_reads(drive, warned):
    model = ns.Model(
        needs=[ns.Need("fun")],
        drive_types=[drive],
        attributes=[
            ns.Attribute("fire", rate=-1),
            ns.Attribute("warmth", rate="fire - warmth"),
            ns.Attribute("draught"),
        ],
        actions=[ns.Action("stoke", on_finish={"fire": 20, "fun": 0.1}, minutes=5)],
    )
    assert any("chill: no action can relieve" in each for each in model.warnings) == warned


def test_an_override_for_a_type_that_nobody_has_is_warned_of_at_the_users_line():
    model, change = kitchen({}), {"child:hunger.decay": 0.2}
    with pytest.warns(ns.ModelWarning, match="child:hunger.decay changes nothing") as caught:
        ns.Simulation(model, 2, overrides=change).fork(change)
    assert [each.filename for each in caught] == [__file__] * 2
    with warnings.catch_warnings(action="error"):
        ns.Simulation(model, {"child": 1}, overrides=change).fork(change)
        ns.Simulation(model, 0, overrides=change).add_agent(type="child")


def test_an_action_that_supplies_only_its_own_cost_supplies_nothing():
    gamble = ns.Action("gamble", minutes=5, on_start={"money": -1}, on_finish={"money": 2})

    def warnings(**cost):
        play = ns.Action("play", minutes=5, rates={"fun": 1}, on_start=cost)
        return ns.Model(
            needs=[ns.Need("fun")], stocks=[ns.Stock("money")], actions=[gamble, play]
        ).warnings

    assert warnings(money=-1) == []
    assert [each.partition(",")[0] for each in warnings()] == [
        "gamble: this action relieves nothing and supplies nothing"
    ]
