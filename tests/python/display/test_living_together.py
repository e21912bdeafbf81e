"""Results, displays and the diagnosis of places and joint actions."""

import dataclasses

import pandas as pd
import pytest
from display.drawn import text_of

import needsim as ns

WAYS = [{}, {"record": 0}, {"metrics": []}]


@pytest.fixture(scope="module")
def house():
    return ns.example("house")


@pytest.fixture(scope="module")
def talk():
    return ns.Model(
        parameters={"shift": 0},
        needs=[ns.Need("social", decay=0.05)],
        actions=[ns.Action("chat", participants=2, rates={"social": 1}, minutes=30)],
        decider=ns.Decider(threshold=0.4),
    )


def causes(model, agents, overrides=None, **options):
    findings = ns.Simulation(model, agents, overrides=overrides).run(days=14, **options).diagnose()
    return {(each.kind, each.subject): (each.cause, each.path) for each in findings}


def test_episodes_name_the_host_only_in_a_model_with_joint_actions(house, household):
    episodes = ns.Simulation(house, 4).run(days=3).episodes
    assert episodes["host"].isna().equals(episodes["action"] != "chat")
    chats = episodes.dropna(subset="host")
    assert set(chats.groupby(["host", "start"]).size()) == {2}
    assert (chats["host"] == chats["agent"]).sum() * 2 == len(chats) > 0
    assert "host" not in ns.Simulation(household).run(hours=1).episodes


def test_a_model_shows_its_places_and_participants(house):
    text = text_of(house)
    for part in ("place bathroom seats 1", "sofa seats 2", "place sofa", "participants 2"):
        assert part in text


@pytest.mark.parametrize("options", WAYS)
@pytest.mark.parametrize("agents", [3, 4, 6])
def test_the_house_has_no_finding(house, agents, options):
    assert causes(house, agents, **options) == {}


@pytest.mark.parametrize("options", WAYS)
def test_a_full_place_is_no_shortage_and_more_seats_cure_it(house, options):
    slow = house.replace({"shower.rates.hygiene": 0.25, "shower.on_start.money": -1})
    found = causes(slow, 8, **options)
    assert found["crowded", "bathroom"] == ("seats", "bathroom.seats")
    assert "shortage" not in {kind for kind, _ in found}
    assert ("crowded", "bathroom") not in causes(slow.replace({"bathroom.seats": 8}), 8, **options)


def test_a_shortage_at_a_place_is_no_crowd(house):
    found = causes(house.replace({"shower.on_start.money": -1e6}), 4)
    assert found["shortage", "money"][0] == "supply"
    assert "crowded" not in {kind for kind, _ in found}


@pytest.mark.parametrize(
    ("changes", "drive", "action"),
    [({"bathroom.seats": 0}, "hygiene", "shower"), ({"chat.place": "bathroom"}, "social", "chat")],
)
def test_too_small_a_place_is_the_cause_of_all_that_follows(house, changes, drive, action):
    found = causes(house.replace(changes), 4)
    for key in [("crowded", "bathroom"), ("stuck", drive), ("unused", action)]:
        assert found[key] == ("seats", "bathroom.seats")


@pytest.mark.parametrize("options", WAYS)
def test_one_who_lives_alone_lacks_company(talk, options):
    keys = [("lonely", "chat"), ("stuck", "social"), ("unused", "chat")]
    assert causes(talk, 1, **options) == dict.fromkeys(keys, ("company", "chat.participants"))


def test_one_who_is_left_alone_lacks_company(talk):
    model = dataclasses.replace(talk, life=ns.Life(ends="shift > 0 and time >= 48"))
    assert causes(model, 2, {"shift": [0, 1]})["lonely", "chat"] == ("company", "chat.participants")


@pytest.mark.parametrize("options", WAYS)
def test_people_on_opposite_shifts_are_never_idle_together(talk, options):
    hours = "between(hour - shift, 6, 18.5)"
    work = ns.Action("work", forced=hours, until=f"not {hours}")
    model = dataclasses.replace(talk, actions=[*talk.actions, work])
    sim = ns.Simulation(model, 2, overrides={"shift": [0, 12]})
    sim.run(days=1)
    lonely, *others = sim.run(days=7, **options).diagnose()
    assert (lonely.kind, lonely.cause, lonely.path) == ("lonely", "apart", "work.forced")
    assert "never idle at the same time, mostly because of work" in lonely.message
    assert {each.cause for each in others} == {"apart"}


def test_a_partner_who_may_not_join_is_the_cause(talk):
    model = dataclasses.replace(
        talk, agent_types=[ns.AgentType("baby", overrides={"chat.when": False})]
    )
    assert causes(model, {None: 1, "baby": 1})["lonely", "chat"] == ("when", "baby:chat.when")


def test_a_forced_dinner_for_three_needs_three(talk):
    dinner = ns.Action("dine", participants=3, forced="between(hour, 18, 20)", until="hour >= 20")
    model = dataclasses.replace(talk, actions=[*talk.actions, dinner])
    assert causes(model, 2) == dict.fromkeys(
        [("lonely", "dine"), ("unused", "dine")], ("company", "dine.participants")
    )
    assert causes(model.replace({"social.decay": 0.02}), 3) == {}


def test_each_household_is_told_what_it_lacks(talk):
    model = dataclasses.replace(talk, stocks=[ns.Stock("tea")]).replace({"chat.on_start.tea": -1})
    frame = pd.DataFrame({"home": [*"abbcc"], "tea.start": [99, 0, 0, 99, 99]})
    findings = ns.Simulation(model, ns.Population(frame, household="home")).run(days=7).diagnose()
    messages = {each.kind: each.message for each in findings}
    assert "want of tea, in 1 of 2 households that were asked, such as 'b'" in messages["shortage"]
    assert (
        "want of company, in 1 of 2 households that were asked, such as 'a'" in messages["lonely"]
    )


@pytest.mark.parametrize("options", WAYS)
def test_those_who_only_chat_together_are_not_in_lock_step(talk, options):
    assert causes(talk, 2, **options) == {}
