"""`diagnose` and `explain` name a venue that is closed, full or out of reach."""

import dataclasses
from typing import NamedTuple

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.strategies import property_settings, unless_the_step_is_too_long
from reference.town_scenarios import town_of

import needsim as ns

pytestmark = pytest.mark.filterwarnings("ignore::needsim.ModelWarning")

#: Nothing is wrong with it. Every trip takes 20 minutes.
SOUND = ns.Model(
    step_minutes=10,
    start_hour=0,
    map={"km": 2},
    needs=[
        ns.Need("hunger", decay="uniform(0.06, 0.08)", start="uniform(0.6, 1)", critical=0.1),
        ns.Need("social", decay="uniform(0.025, 0.035)", start="uniform(0.5, 1)"),
    ],
    stocks=[ns.Stock("food", start=2), ns.Stock("money", start=100)],
    places=[
        ns.Place("office", scope="world", parameters={"shut": 0}, keep=1),
        ns.Place("shop", scope="world"),
        ns.Place("pub", scope="world", parameters={"shut": 0}),
    ],
    actions=[
        ns.Action("walk", travel=True, minutes="10 * trip.km"),
        ns.Action("work", place="office", forced="between(hour, 9, 12)", until="hour >= 13"),
        ns.Action(
            "eat",
            place="home",
            when="hunger < 0.5",
            minutes=30,
            on_start={"food": -1},
            rates={"hunger": 1.5},
        ),
        ns.Action("buy", place="shop", minutes=20, on_finish={"food": 3}),
        ns.Action(
            "drink",
            place="pub",
            when="between(hour, 17, 22) and social < 0.6",
            minutes=120,
            rates={"social": 0.45},
        ),
    ],
)
VENUES = pd.DataFrame(
    {"place": ["office", "office", "pub", "pub"], "shut": [1, 0, 1, 0]},
    ["mill", "bank", "crown", "ship"],
)
TAXI = {"taxi": {"travel": True, "minutes": 10, "preference": 2}}


def simulation(model, people=6):
    frame = pd.DataFrame({"home": range(people), "office": "mill", "pub": "crown"})
    return ns.Simulation(model, ns.Population(frame, household="home"), venues=VENUES, threads=1)


def found(model):
    """All but lock step, as everybody has one timetable."""
    findings = simulation(model).run(days=7).diagnose()
    return {f"{each.kind} {each.subject}": each for each in findings if each.kind != "lock_step"}


class Fault(NamedTuple):
    """The first change is the one to undo, and `findings` are all that there are."""

    changes: dict
    findings: str
    cause: str


STARVED = "shortage food, stuck hunger, unused buy"
LONELY = "stuck social, unused drink"
STRANDED = f"{STARVED}, {LONELY}, stranded office, stranded pub, unused work"
FAULTS = [
    Fault({"shop.open": False}, STARVED, "closed"),
    Fault({"shop.open": "day < 1"}, "shortage food, stuck hunger", "closed"),
    Fault({"shop.open": "between(hour, 13, 20)"}, "shortage food", "closed"),
    Fault({"shop.seats": 0}, f"{STARVED}, crowded shop, stuck social", "seats"),
    Fault({"pub.open": False}, LONELY, "closed"),
    Fault({"pub.open": "between(hour, 6, 12)"}, LONELY, "closed"),
    Fault({"pub.open": "between(hour, 17, 17.1)"}, LONELY, "closed"),
    Fault({"pub.open": "between(hour, 17, 17.6)"}, "stuck social", "closed"),
    Fault({"pub.open": "not pub.shut", "pub.keep": 1}, f"{LONELY}, closed pub", "closed"),
    Fault({"pub.seats": 0}, f"{LONELY}, crowded pub", "seats"),
    Fault({"pub.seats": 0, "pub.open": "hour > 12"}, f"{LONELY}, crowded pub", "seats"),
    Fault({"office.open": False}, "unused work", "closed"),
    Fault({"office.open": "hour > 14"}, "unused work", "closed"),
    Fault({"office.open": "not office.shut"}, "unused work, closed office", "closed"),
    Fault(
        {"office.open": "not office.shut", "office.seats": 99},
        "unused work, closed office",
        "closed",
    ),
    Fault({"office.seats": 2}, "crowded office", "seats"),
    Fault({"office.seats": 2, "office.open": "between(hour, 8, 14)"}, "crowded office", "seats"),
    Fault({"walk.when": "trip.km < 1"}, f"{STRANDED}, unused walk", "no_way"),
    Fault({"walk.when": False, "office.open": "hour > 10"}, f"{STRANDED}, unused walk", "no_way"),
    Fault({"walk.preference": 0}, f"{STRANDED}, unused walk", "no_way"),
    Fault({"walk.on_start.money": "-100 * trip.km"}, f"{STRANDED}, unused walk", "no_way"),
    Fault({"walk.minutes": 420}, f"stuck hunger, {LONELY}", "travel"),
]


def test_a_sound_town_has_no_findings_however_brief_its_trips():
    assert not found(SOUND)
    restless = {"drink.when": True, "drink.minutes": 10, "drink.rates.social": 0.01}
    assert "dithering walk" not in found(SOUND.replace(restless | {"walk.minutes": 0}))


@pytest.mark.parametrize("fault", FAULTS, ids=lambda each: str(each.changes))
def test_every_finding_names_the_field_that_was_broken(fault):
    findings, path = found(SOUND.replace(fault.changes)), next(iter(fault.changes))
    assert sorted(findings) == sorted(fault.findings.split(", "))
    assert {each.path for each in findings.values()} == {path}
    # Hunger that stays critical outranks the rest, and its cure is theirs.
    causes = {each.cause for name, each in findings.items() if name != "unused walk"}
    assert causes - {"outranked"} == {fault.cause}
    assert not found(SOUND.replace({key: fault.changes[key] for key in list(fault.changes)[1:]}))


def test_a_bare_larder_is_traced_to_the_shop():
    assert found(SOUND.replace({"shop.open": False}))["stuck hunger"].message.endswith(
        "eat lacks food, as buy supplies food, but shop is closed when it is wanted, as shop.open "
        "(False) does not hold; loosen shop.open, or lower the cost in eat.on_start.food"
    )


def test_a_drive_of_the_larder_is_not_blamed_on_the_meals_that_empty_it():
    larder = ns.DriveType("larder", equation=ns.ExpressionEquation(raw="food", min=1, max=4))
    model = dataclasses.replace(SOUND, drive_types=[larder])
    model = model.replace({"shop.open": False, "food.rate": 0.03})
    assert found(model)["stuck larder"].path == "shop.open"


def test_one_who_keeps_a_closed_venue_in_mind_is_told_to_try_another():
    advice = "lower office.keep"
    assert advice in str(found(SOUND.replace({"office.open": "not office.shut"}))["unused work"])
    assert advice not in str(found(SOUND.replace({"office.open": False}))["unused work"])


@pytest.mark.parametrize(
    ("changes", "unused", "cause", "path"),
    [
        ({}, "walk", "outranked", "walk.preference"),
        ({"taxi.preference": 1}, "taxi", "outranked", "taxi.preference"),
        ({"taxi.when": "trip.km > 5"}, "taxi", "when", "taxi.when"),
        ({"taxi.when": "trip.km < 1"}, "taxi", "when", "taxi.when"),
        ({"taxi.on_start.money": -500}, "taxi", "supply", "taxi.on_start.money"),
    ],
)
def test_a_way_to_travel_that_nobody_takes_has_its_own_cause(changes, unused, cause, path):
    described = SOUND.to_dict()
    model = ns.Model.from_dict(described | {"actions": described["actions"] | TAXI})
    ((name, finding),) = found(model.replace(changes)).items()
    assert (name, finding.cause, finding.path) == (f"unused {unused}", cause, path)


def test_travel_is_not_unused_where_nobody_had_anywhere_to_go():
    shut = {f"{place.name}.open": False for place in SOUND.places}
    assert "unused walk" not in found(SOUND.replace(shut))


def test_a_trip_that_never_ends_is_the_cause_of_all_that_follows():
    findings = found(SOUND.replace({"walk.minutes": None, "walk.until": "hour > 24"}))
    names = ("stuck walk", "stuck hunger", "stuck social", "unused work", "unused drink")
    assert {findings[name].path for name in names} == {"walk.until"}


@property_settings(30, cost=4)
@given(st.integers(0, 10**6))
@unless_the_step_is_too_long()
def test_in_any_town_every_finding_has_a_real_path(seed):
    result = town_of(seed).simulation().run(days=2)
    for finding in result.diagnose():
        assert "raised" not in finding.message
        if finding.path:
            result.model.get(finding.path)


def explained(changes, hours, action):
    """The plan and the reason for that action, of the first of two who are hungry and lonely."""
    wanting = {"hunger.start": 0.4, "social.start": 0.3, "start_hour": hours}
    own = simulation(SOUND.replace(wanting | changes), 2)
    return own, lambda: tuple(own.explain(0).set_index("action").loc[action, ["plan", "reason"]])


BARE = {"food.start": 0, "social.start": 1}
NO_WAY = "there is no way to get to {}, as no travel action is available and payable"


@pytest.mark.parametrize(
    ("changes", "hour", "action", "plan", "reason"),
    [
        ({}, 18, "drink", ("walk", "drink"), ""),
        ({"pub.open": False}, 18, "drink", (), "no pub is open"),
        ({"pub.open": "not pub.shut"}, 18, "drink", (), "pub 'crown' is closed"),
        ({"walk.when": False}, 18, "drink", (), NO_WAY.format("pub 'crown'")),
        ({}, 10, "work", ("walk", "work"), "forced"),
        ({"office.open": False}, 10, "work", (), "no office is open"),
        ({"office.open": "not office.shut"}, 10, "work", (), "office 'mill' is closed"),
        ({"walk.when": False}, 10, "work", (), NO_WAY.format("office 'mill'")),
        (BARE, 15, "eat", ("walk", "buy", "eat"), ""),
        (BARE | {"walk.when": False}, 15, "eat", (), NO_WAY.format("shop")),
        (
            BARE | {"shop.open": False},
            15,
            "eat",
            (),
            "needs 1 food, and there is 0; buy would supply it, but shop is closed",
        ),
    ],
)
def test_explain_says_why_nobody_sets_out(changes, hour, action, plan, reason):
    _, told = explained(changes, hour, action)
    assert told() == (plan, reason)


@pytest.mark.parametrize(
    ("changes", "hour", "action", "goal", "full"),
    [
        ({"pub.seats": 0}, 18, "drink", "drink", "pub 'crown' is full"),
        ({"office.seats": 0}, 10, "work", "work", "office 'mill' is full"),
        (BARE | {"shop.seats": 0}, 15, "eat", "buy", "shop is full"),
    ],
)
def test_explain_follows_an_agent_to_a_full_venue(changes, hour, action, goal, full):
    own, told = explained(changes, hour, action)
    own.run(hours=1 / 6)
    assert told()[1] == f"already on its way to {goal}, by walk"
    own.run(hours=1 / 6)
    assert told()[1] == full
    assert not own.explain(0)["chosen"].any()
