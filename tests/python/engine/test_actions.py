"""Which action starts, what it changes, and when it ends."""

import dataclasses

import pytest
from engine.scenes import DRINK, HUNGER, THIRST, deeds, first_actions, meal, scene, story

import needsim as ns

FUN = ns.Need("fun", start=0.5)
PLAY = ns.Action("play", on_finish={"fun": 1}, minutes=10)
#: Relieves hunger on paper, but so little that it is wanted again at once.
NIBBLE = {"on_finish": {"hunger": 0.001}}


def changed(declaration, **fields):
    return dataclasses.replace(declaration, **fields)


# Ending


@pytest.mark.parametrize(
    ("minutes", "end"), [(25, 25), (24.5, 25), (0.01, 1), ("0.1 * 3 * 50", 15)]
)
def test_a_timed_action_ends_at_the_first_boundary_that_its_minutes_reach(minutes, end):
    assert story(scene(meal(minutes=minutes)), 60) == [("eat", 0, end, "finished")]


def test_minutes_are_read_once_at_the_start_before_its_own_effects():
    eat = meal(minutes="40 * hunger", on_start={"hunger": 0.25}, rates={"hunger": 0.3})
    assert story(scene(eat), 60) == [("eat", 0, 20, "finished")]


@pytest.mark.parametrize(("minutes", "end"), [(20, 20), (45, 30)])
def test_an_action_with_both_ends_at_whichever_comes_first(minutes, end):
    eat = meal(rates={"hunger": 1}, until="hunger >= 1", minutes=minutes)
    assert story(scene(eat), 60) == [("eat", 0, end, "finished")]


@pytest.mark.parametrize("until", ["hunger >= 0.8", "0.8 <= hunger", "sated"])
def test_rounding_never_makes_an_action_a_step_late(until):
    eat = meal(rates={"hunger": 0.6 - 1e-10}, until=until, minutes=None)
    sim = scene(eat, parameters={"sated": "hunger >= 0.8"})
    assert story(sim, 60) == [("eat", 0, 30, "finished")]


def test_an_action_lasts_a_step_even_if_starting_it_meets_its_until():
    eat = ns.Action("eat", on_start={"hunger": 1}, until="hunger >= 1")
    assert story(scene(eat), 5) == [("eat", 0, 1, "finished")]


def test_an_action_goes_on_when_its_when_stops_holding():
    assert story(scene(meal(when="time < 0.05")), 60) == [("eat", 0, 10, "finished")]


def test_the_next_action_starts_with_no_idle_step_between():
    assert story(scene(meal(), PLAY, needs=[HUNGER, FUN]), 60) == [
        ("eat", 0, 10, "finished"),
        ("play", 10, 20, "finished"),
    ]


# Effects


def test_rates_replace_only_the_named_levels_own():
    needs = [changed(HUNGER, decay=0.1), changed(FUN, decay=0.1)]
    sim = scene(ns.Action("eat", rates={"hunger": 0.3}, minutes=60), needs=needs)
    sim.run(hours=1)
    assert sim.satisfaction[0] == pytest.approx([0.8, 0.4])


def test_on_finish_comes_only_at_the_end_and_its_amounts_all_see_the_advanced_state():
    eat = meal(rates={"hunger": 0.6}, on_finish={"hunger": 0.3, "crumbs": "hunger"})
    sim = scene(eat, stocks={"crumbs": 0})
    sim.run(hours=9 / 60)
    assert (sim["hunger"][0], sim["crumbs"]) == pytest.approx((0.59, 0))
    sim.run(hours=1 / 60)
    assert (sim["hunger"][0], sim["crumbs"]) == pytest.approx((0.9, 0.6))


@pytest.mark.parametrize("timing", ["on_start", "on_finish"])
@pytest.mark.parametrize(
    ("table", "health"), [({"health": 30, "injury": 20}, 80), ({"injury": 20, "health": 30}, 100)]
)
def test_own_levels_change_in_the_tables_order_each_clamped(timing, table, health):
    sim = scene(
        ns.Action("eat", rates={"hunger": 6}, minutes=10, **{timing: table}),
        attributes=[ns.Attribute("health", start=90)],
        drive_types=[ns.DriveType("injury", sync="health", direction="opposite")],
    )
    sim.run(hours=0.5)
    assert sim["health"][0] == pytest.approx(health)


def test_a_worlds_changes_to_a_stock_are_summed_before_one_clamp():
    eat = meal(on_finish={"hunger": 1, "food": "gift"})
    sim = scene(
        eat, stocks={"food": 1}, agents=2, parameters={"gift": 0}, overrides={"gift": [-5, 7]}
    )
    sim.run(hours=0.5)
    assert sim["food"] == 3


def test_what_one_agent_adds_at_its_start_cannot_be_spent_by_another_in_that_step():
    give = meal("give", on_start={"food": 1}, when="generous", preference=2)
    sim = scene(
        give,
        meal(on_start={"food": -1}),
        stocks={"food": 0},
        agents=2,
        parameters={"generous": 0},
        overrides={"generous": [1, 0]},
    )
    assert first_actions(sim) == ["give", "idle"]
    assert first_actions(sim) == ["give", "eat"]


# Choosing


@pytest.mark.parametrize(
    "fields",
    [
        {"when": "hour > 9"},
        {"until": "hunger >= 0.5"},
        {"preference": 0},
        {"preference": -1},
        {"on_start": {"hunger": -1}},
        {"rates": {"hunger": -7}},
    ],
    ids=str,
)
def test_not_even_a_critical_drive_starts_what_is_unavailable_or_no_relief(fields):
    assert first_actions(scene(meal(**fields), needs=[changed(HUNGER, critical=0.5)])) == ["idle"]


def test_a_score_must_be_above_the_threshold_unless_the_drive_is_critical():
    overrides = {"decider.threshold": [0.49, 0.5, 0.9], "hunger.critical": [0, 0, 0.5]}
    assert first_actions(scene(meal(), agents=3, overrides=overrides)) == ["eat", "idle", "eat"]


@pytest.mark.parametrize(
    ("fun", "play", "chosen"),
    [
        pytest.param({}, {}, "eat", id="all equal: the earlier drive"),
        pytest.param({}, {"minutes": 5}, "play", id="relief before order"),
        pytest.param({"priority": 1}, {"minutes": 20}, "play", id="priority before relief"),
        pytest.param({"priority": -1}, {"preference": 1.1}, "play", id="score before priority"),
        pytest.param({"start": 0.95, "critical": 0.95}, {}, "play", id="critical before score"),
        pytest.param({"weight": 100}, {}, "eat", id="weight plays no part"),
    ],
)
def test_options_rank_by_critical_score_priority_relief_and_order(fun, play, chosen):
    sim = scene(changed(PLAY, **play), meal(), needs=[HUNGER, changed(FUN, **fun)])
    assert first_actions(sim) == [chosen]


@pytest.mark.parametrize("names", [("stew", "soup"), ("soup", "stew")])
def test_of_two_equal_actions_the_earlier_is_taken(names):
    assert first_actions(scene(*map(meal, names))) == [names[0]]


@pytest.mark.parametrize(
    ("modifier", "expected"),
    [(1, ["eat", "play", "eat"]), (2, ["eat", "eat", "eat"])],
)
def test_a_continue_modifier_keeps_an_agent_on_the_drive_it_last_served(modifier, expected):
    needs = [changed(HUNGER, continue_modifier=modifier), FUN]
    sim = scene(meal(**NIBBLE), changed(PLAY, on_finish={"fun": 0.001}), needs=needs)
    assert deeds(sim, 30) == expected


def test_a_continue_modifier_counts_against_the_threshold_and_outlasts_idleness():
    sim = scene(meal(**NIBBLE), needs=[changed(HUNGER, continue_modifier=0.25)])
    assert deeds(sim, 120) == ["eat"]


# Cooldowns


def test_a_cooldown_runs_from_the_end_and_for_each_agent_alone():
    def starts(agent):
        sim = scene(meal(**NIBBLE), agents=2, overrides={"eat.cooldown_minutes": [25, 4.5]})
        return [start for _, start, *_ in story(sim, 60, agent)]

    assert (starts(0), starts(1)) == ([0, 35], [0, 15, 30, 45])


def test_a_cooldown_also_follows_an_interruption():
    sim = scene(meal(minutes=60, cooldown_minutes=15), DRINK, needs=[HUNGER, THIRST])
    assert story(sim, 50)[2] == ("eat", 45, 50, "running")


# Interruption


def test_a_critical_drive_interrupts_and_on_interrupt_stands_in_for_on_finish():
    eat = meal(minutes=60, on_interrupt={"hunger": 0.125, "scraps": 1})
    sim = scene(eat, DRINK, needs=[HUNGER, THIRST], stocks={"scraps": 0})
    assert story(sim, 40) == [("eat", 0, 30, "interrupted"), ("drink", 30, 40, "finished")]
    assert (sim["hunger"][0], sim["scraps"]) == (0.625, 1)


def test_on_interrupt_comes_before_the_new_actions_on_start():
    eat, drink = (
        meal(minutes=60, on_interrupt={"hunger": 1}),
        changed(DRINK, on_start={"hunger": -0.25}),
    )
    sim = scene(eat, drink, needs=[HUNGER, THIRST])
    sim.run(hours=35 / 60)
    assert sim["hunger"][0] == 0.75


@pytest.mark.parametrize(
    ("hunger", "eat", "thirst"),
    [
        pytest.param({}, {"interruptible": False}, {}, id="it is not interruptible"),
        pytest.param({"critical": 0.5}, {"rates": {"hunger": 0.3}}, {}, id="it began in a crisis"),
        pytest.param({}, {"on_finish": {"hunger": 1, "thirst": 0.01}}, {}, id="it relieves that"),
        pytest.param({}, {}, {"critical": None, "utility": "3 * x"}, id="a score is only higher"),
    ],
)
def test_an_action_runs_on_if(hunger, eat, thirst):
    needs = [changed(HUNGER, **hunger), changed(THIRST, **thirst)]
    assert story(scene(meal(minutes=60, **eat), DRINK, needs=needs), 60) == [
        ("eat", 0, 60, "finished")
    ]


def test_an_action_is_not_interrupted_for_the_drive_it_serves_though_it_stopped_relieving_it():
    eat = meal(minutes=60, on_finish={}, rates={"hunger": "0.01 if time < 0.1 else -1"})
    sim = scene(eat, meal("snack", preference=0.5), needs=[changed(HUNGER, critical=0.3)])
    assert story(sim, 60) == [("eat", 0, 60, "finished")]


def test_an_interrupter_that_cannot_pay_is_refused_and_the_action_runs_on():
    drink = changed(DRINK, on_start={"water": -1})
    sim = scene(meal(minutes=60), drink, needs=[HUNGER, THIRST], stocks={"water": 0})
    result = sim.run(hours=1)
    assert result.episodes.outcome.tolist() == ["finished"]
    assert result.summary["drink.refused_hours_per_day"].item() == pytest.approx(24 * 30 / 60)


# Costs and turns


def test_all_costs_are_paid_or_none():
    sim = scene(meal(on_start={"food": -1, "salt": -1}), stocks={"food": 1, "salt": 0.5})
    assert first_actions(sim) == ["idle"]
    assert (sim["food"], sim["salt"]) == (1, 0.5)


def test_an_attribute_pays_down_to_its_minimum_with_slack_for_rounding():
    sim = scene(
        meal(on_start={"coins": -1}),
        attributes=[ns.Attribute("coins", min=-2)],
        agents=3,
        overrides={"coins.start": [-1, -1 - 1e-10, -1 - 1e-8]},
    )
    assert first_actions(sim) == ["eat", "eat", "idle"]
    assert sim["coins"].tolist() == [-2, -2, -1 - 1e-8]


def test_a_loss_on_a_drive_is_no_cost():
    sim = scene(meal(on_start={"fun": -0.9}), needs=[HUNGER, FUN])
    assert first_actions(sim) == ["eat"]
    assert sim["fun"][0] == 0


def test_an_action_passed_over_is_refused_once_a_step_and_the_next_best_starts():
    feast = meal("feast", on_start={"food": -1}, on_finish={"hunger": 1, "fun": 1}, preference=2)
    worse = meal("banquet", on_start={"food": -1}, preference=0.5)
    sim = scene(feast, meal(), worse, needs=[HUNGER, FUN], stocks={"food": 0})
    summary = sim.run(hours=1 / 60).summary.iloc[0]
    assert sim.action.tolist() == ["eat"]
    refused = [summary[f"{name}.refused_hours_per_day"] for name in ("feast", "eat", "banquet")]
    assert refused == [24, 0, 0]


@pytest.mark.parametrize(
    ("overrides", "fed"),
    [
        pytest.param({}, 0, id="all equal: the lower index"),
        pytest.param({"hunger.start": [0.5, 0.4, 0.45]}, 1, id="the higher score"),
        pytest.param(
            {"hunger.start": [0.3, 0.4, 0.9], "hunger.critical": [0, 0, 0.9]}, 2, id="the critical"
        ),
    ],
)
def test_the_last_of_a_stock_goes_to(overrides, fed):
    sim = scene(meal(on_start={"food": -1}), stocks={"food": 1}, agents=3, overrides=overrides)
    assert first_actions(sim) == ["eat" if agent == fed else "idle" for agent in range(3)]
    assert sim["food"] == 0


def test_equal_agents_take_turns_at_a_short_stock():
    eat = meal(on_start={"food": -1}, minutes=1)
    sim = scene(eat, stocks={"food": 0}, agents=3)
    fed = []
    for _ in range(7):
        sim["food"], sim["hunger"] = 1, 0.5
        fed.append(first_actions(sim).index("eat"))
    assert fed == [0, 1, 2, 0, 1, 2, 0]


def test_each_world_has_its_own_last_loaf():
    model = scene(meal(on_start={"food": -1}), stocks={"food": 1}).model
    assert first_actions(ns.Simulation(model, 2, worlds=3)) == [["eat", "idle"]] * 3
