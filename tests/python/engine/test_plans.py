"""An agent that cannot pay for what it wants finds a chain of suppliers."""

import dataclasses

import pytest
from engine.scenes import DRINK, HUNGER, THIRST, deeds, first_actions, meal, scene, story
from plan_costs import workshop

import needsim as ns

EAT = meal(on_start={"meals": -1})
SUPPLIES = ("meals", "fish", "bait", "wood")


def work(name, makes, uses=None, **fields):
    """An action that turns one of a supply, or nothing, into one of another, in ten minutes."""
    on_start = {uses: -1} if uses else {}
    return ns.Action(
        name, **{"on_start": on_start, "on_finish": {makes: 1}, "minutes": 10, **fields}
    )


COOK, FISH, DIG = work("cook", "meals", "fish"), work("angle", "fish", "bait"), work("dig", "bait")


def camp(*actions, depth=5, stocks=None, **fields):
    stocks = dict.fromkeys(SUPPLIES, 0) | (stocks or {})
    return scene(EAT, *actions, stocks=stocks, decider=ns.Decider(plan_depth=depth), **fields)


def refused(sim, minutes=10):
    """The actions that were refused in every step."""
    summary = sim.run(hours=minutes / 60).summary.iloc[0]
    return [a for a in sim.model.action_names if summary[f"{a}.refused_hours_per_day"] == 24]


@pytest.mark.parametrize("own", [False, True], ids=["stocks", "attributes"])
def test_a_chain_of_four_runs_from_its_far_end_and_serves_the_goals_drive(own):
    attributes = [ns.Attribute(name) for name in SUPPLIES]
    sim = scene(EAT, COOK, FISH, DIG, attributes=attributes) if own else camp(COOK, FISH, DIG)
    result = sim.run(hours=1)
    assert result.episodes.action.tolist() == ["dig", "angle", "cook", "eat"]
    assert (result.episodes.end * 60).tolist() == pytest.approx([10, 20, 30, 40])
    assert set(result.episodes.drive) == {"hunger"}
    assert result.summary.filter(like="refused").to_numpy().max() == 0
    assert sim.evaluate("hunger == 1 and meals + fish + bait == 0").all()


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_a_chain_longer_than_the_depth_is_a_refusal_of_its_goal(depth):
    sim = camp(COOK, FISH, DIG, depth=depth)
    assert refused(sim) == ["eat"]
    assert sim.action.tolist() == ["idle"]


@pytest.mark.parametrize(("length", "first"), [(16, "make14"), (17, "idle")])
def test_the_depth_counts_the_goal(length, first):
    supplies = ["meals", *(f"part{index}" for index in range(length - 2)), None]
    chain = [work(f"make{index}", *supplies[index : index + 2]) for index in range(length - 1)]
    assert first_actions(camp(*chain, depth=16, stocks=dict.fromkeys(supplies[:-1], 0))) == [first]


def test_a_circle_of_suppliers_ends_in_a_refusal():
    assert refused(camp(COOK, FISH, work("cut", "bait", "fish"), depth=16)) == ["eat"]


def test_a_way_out_of_a_circle_is_found():
    sim = camp(COOK, FISH, work("cut", "bait", "fish"), DIG, depth=16)
    assert deeds(sim, 60) == ["dig", "angle", "cook", "eat"]


def test_an_action_cannot_supply_itself():
    leaven = ns.Action("leaven", on_start={"meals": -1}, on_finish={"meals": 3}, minutes=10)
    assert refused(camp(leaven)) == ["eat"]


def test_the_shorter_chain_wins_however_slow():
    sim = camp(COOK, work("net", "fish"), work("forage", "meals", minutes=600))
    assert first_actions(sim) == ["forage"]


def test_of_chains_of_one_length_the_least_total_time_wins():
    quick_then_slow = work("fry", "meals", "fish", minutes=5), work("net", "fish", minutes=30)
    steady = work("roast", "meals", "wood", minutes=20), work("chop", "wood", minutes=14)
    assert first_actions(camp(*quick_then_slow, *steady)) == ["chop"]


@pytest.mark.parametrize(("minutes", "first"), [(59, "buy"), (61, "forage")])
def test_a_supplier_without_minutes_counts_as_an_hour(minutes, first):
    forage = work("forage", "meals", minutes=None, until="time > 5")
    assert first_actions(camp(forage, work("buy", "meals", minutes=minutes))) == [first]


def test_of_equal_chains_the_earlier_actions_win_counted_from_the_goal():
    net, chop, roast = work("net", "fish"), work("chop", "wood"), work("roast", "meals", "wood")
    assert first_actions(camp(net, chop, roast, COOK)) == ["chop"]
    assert first_actions(camp(chop, net, COOK, roast)) == ["net"]
    assert first_actions(camp(COOK, work("spear", "fish"), net)) == ["spear"]


def test_neither_preference_nor_yield_picks_the_supplier():
    better = work("buy", "meals", preference=9, on_finish={"meals": 9})
    assert first_actions(camp(work("forage", "meals", preference=0.01), better)) == ["forage"]


@pytest.mark.parametrize(
    "fields",
    [
        {"when": "hour > 9"},
        {"until": "hour < 9"},
        {"preference": 0},
        {"on_finish": {}, "on_interrupt": {"meals": 1}},
        {"on_start": {"meals": 1}, "on_finish": {"meals": -1}},
    ],
    ids=str,
)
def test_what_is_unavailable_or_adds_nothing_is_no_supplier(fields):
    assert refused(camp(work("forage", "meals", **fields))) == ["eat"]


@pytest.mark.parametrize(
    "fields",
    [{"rates": {"meals": 6}}, {"on_start": {"meals": 1}}, {"rates": {"lack": -6}}],
    ids=str,
)
def test_a_supplier_may_add_by_rate_at_its_start_or_through_a_synced_drive(fields):
    lack = ns.DriveType("lack", sync="meals", direction="opposite", utility="0 * x")
    forage = ns.Action("forage", minutes=10, **fields)
    sim = scene(EAT, forage, attributes=[ns.Attribute("meals")], drive_types=[lack])
    assert deeds(sim, 60) == ["forage", "eat"]


def test_a_supplier_is_repeated_until_there_is_enough():
    sim = camp(work("forage", "meals", on_finish={"meals": 0.4}))
    assert deeds(sim, 60) == ["forage"] * 3 + ["eat"]


@pytest.mark.parametrize(
    ("costs", "errands"), [(("fish", "wood"), ["net", "chop"]), (("wood", "fish"), ["chop", "net"])]
)
def test_several_shortfalls_are_met_in_the_tables_order(costs, errands):
    cook = work("cook", "meals", on_start=dict.fromkeys(costs, -1))
    sim = camp(cook, work("net", "fish"), work("chop", "wood"))
    assert deeds(sim, 60) == [*errands, "cook", "eat"]


def test_a_plan_for_the_best_option_comes_before_a_worse_one_that_is_paid_for():
    assert first_actions(camp(meal("graze", preference=0.9), work("forage", "meals"))) == ["forage"]


def test_a_plan_never_goes_stale():
    sim = camp(COOK, FISH, DIG)
    assert first_actions(sim) == ["dig"]
    sim["meals"] = 1
    assert deeds(sim, 60) == ["dig", "eat"]


@pytest.mark.parametrize(
    ("hungers", "actions"), [([0.4, 0.5], ["cook", "dig"]), ([0.5, 0.4], ["dig", "cook"])]
)
def test_the_last_unit_of_a_supply_goes_to_the_needier_and_the_other_plans_further_back(
    hungers, actions
):
    sim = camp(COOK, FISH, DIG, stocks={"fish": 1}, agents=2, overrides={"hunger.start": hungers})
    assert first_actions(sim) == actions
    assert sim["fish"] == 0


def test_whoever_loses_the_last_unit_with_no_other_way_is_refused():
    sim = camp(COOK, stocks={"fish": 1}, agents=2)
    summary = sim.run(hours=5 / 60).summary
    assert sim.action.tolist() == ["cook", "idle"]
    assert summary["eat.refused_hours_per_day"].tolist() == [0, 24]


@pytest.mark.parametrize("when", [True, "time < 0.1"], ids=["available", "no longer available"])
def test_paid_work_goes_on_when_a_drive_that_it_leads_to_turns_critical(when):
    # The agent cooks for hunger. Then thirst, which needs a meal too, turns critical.
    cook = work("cook", "meals", "fish", minutes=60, when=when, on_interrupt={"wood": 1})
    soup = dataclasses.replace(DRINK, name="soup", on_start={"meals": -1})
    sim = camp(cook, FISH, DIG, soup, needs=[HUNGER, THIRST], stocks={"fish": 1})
    result = sim.run(hours=70 / 60)
    assert result.episodes[["action", "drive", "outcome"]].to_numpy().tolist() == [
        ["cook", "hunger", "finished"],
        ["soup", "thirst", "finished"],
    ]
    assert result.summary["soup.refused_hours_per_day"].item() == 0
    assert sim["wood"] == 0


def test_a_paid_supplier_goes_on_when_its_own_drive_turns_critical():
    hunger = ns.Need("hunger", start=0.5, decay=0.6, critical=0.3)
    cook, graze = work("cook", "meals", "fish", minutes=60), meal("graze", preference=0.5)
    sim = camp(cook, graze, needs=[hunger], stocks={"fish": 1})
    assert story(sim, 70) == [("cook", 0, 60, "finished"), ("eat", 60, 70, "finished")]


def test_a_paid_supplier_gives_way_to_a_critical_drive_that_it_does_not_lead_to():
    cook = work("cook", "meals", "fish", minutes=60, on_interrupt={"fish": 1})
    sim = camp(cook, DRINK, needs=[HUNGER, THIRST], stocks={"fish": 1})
    assert story(sim, 50) == [
        ("cook", 0, 30, "interrupted"),
        ("drink", 30, 40, "finished"),
        ("cook", 40, 50, "running"),
    ]


def test_a_supplier_started_for_a_critical_drive_is_not_interrupted():
    starving = dataclasses.replace(HUNGER, critical=0.5)
    sim = camp(work("forage", "meals", minutes=60), DRINK, needs=[starving, THIRST])
    assert story(sim, 60) == [("forage", 0, 60, "finished")]


def test_the_quickest_of_a_trillion_chains_is_found():
    model, chains = workshop(100)
    assert chains > 10**12
    # The benchmark's suppliers get quicker with their index, so each layer's last is its best.
    best = sorted(range(84, 99), key=lambda index: -(index % 15))
    assert ns.Simulation(model).explain().plan.item() == (*(f"make{i}" for i in best), "enjoy")
