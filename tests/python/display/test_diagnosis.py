import pickle
import re

import numpy as np
import pytest

import needsim as ns

ALIKE = {"chronotype": 0, **{f"{need}.start": 1 for need in ("hunger", "energy", "social", "fun")}}

# For each way to break the household: the changes, the kind, the subject and the field to change.
FAULTS = {
    "no threshold": ({"decider.threshold": 0}, "dithering", "chat", "decider.threshold"),
    "a hair's breadth of hysteresis": (
        {"play.until": "fun >= 0.45"},
        "dithering",
        "play",
        "play.until",
    ),
    "tiny sessions": ({"play.minutes": 5}, "dithering", "play", "play.minutes"),
    "a thin larder": ({"food.rate": 0.2}, "shortage", "food", "food.rate"),
    "a guarded larder": (
        {"food.rate": 0, "eat.when": "food >= 1"},
        "shortage",
        "food",
        "food.rate",
    ),
    "a larder too small for a meal": (
        {"food.start": 0, "food.capacity": 0.5},
        "shortage",
        "food",
        "food.capacity",
    ),
    "nothing lifts fun": ({"play.rates.fun": -0.1}, "stuck", "fun", "fun.decay"),
    "play is too weak": (
        {"fun.decay": 2, "play.minutes": 30, "play.cooldown_minutes": 300},
        "stuck",
        "fun",
        "play.rates.fun",
    ),
    "sleep never ends": (
        {"sleep.until": "energy >= 2", "sleep.interruptible": False},
        "stuck",
        "sleep",
        "sleep.until",
    ),
    "only hunger ends a chat": ({"chat.until": "social >= 2"}, "stuck", "chat", "chat.until"),
    "nobody likes to chat": ({"chat.preference": 0}, "unused", "chat", "chat.preference"),
    "no hour suits a chat": ({"chat.when": "hour > 25"}, "unused", "chat", "chat.when"),
    "chat scores too low": ({"social.weight": 0.01}, "unused", "chat", "decider.threshold"),
    "everyone is alike": (ALIKE, "lock_step", "", "sleep.preference"),
}


def run(model, agents=4, days=7, overrides=None, worlds=None, **options):
    return ns.Simulation(model, agents, worlds=worlds, overrides=overrides).run(
        days=days, **options
    )


def found(result):
    return {(finding.kind, finding.subject): finding.message for finding in result.diagnose()}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_named_with_the_field_to_change(household, fault):
    changes, kind, subject, field = FAULTS[fault]
    assert field in found(run(household.replace(changes)))[kind, subject].partition(": ")[2]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_the_overrides_reads_as_it_does_in_the_model(household, fault):
    changes = FAULTS[fault][0]
    assert found(run(household, overrides=changes)) == found(run(household.replace(changes)))


@pytest.mark.filterwarnings("ignore:diagnose could not look for shortage")
@pytest.mark.parametrize("options", [{"record": 0}, {"metrics": []}, {"record_minutes": 60}])
@pytest.mark.parametrize(
    "fault",
    ["no threshold", "nothing lifts fun", "sleep never ends", "nobody likes to chat"],
)
def test_the_metrics_alone_or_the_record_alone_will_do(household, fault, options):
    changes, kind, subject, _ = FAULTS[fault]
    assert (kind, subject) in found(run(household.replace(changes), **options))


@pytest.mark.parametrize("options", [{"record": 0}, {"record": 1}, {"metrics": []}])
def test_lock_step_and_shortage_show_in_either_too(household, options):
    assert list(found(run(household.replace(ALIKE), **options))) == [("lock_step", "")]
    assert ("shortage", "food") in found(run(household.replace({"food.rate": 0}), **options))
    assert run(household, **options).diagnose() == []


@pytest.mark.parametrize("days", [1, 7, 60])
@pytest.mark.parametrize(
    ("name", "agents"),
    [
        ("household", 4),
        ("village", 4),
        ("village", 40),
        ("village", {"adult": 2, "child": 2}),
        ("village", {"adult": 20, "child": 20}),
    ],
)
def test_nothing_is_found_in_the_shipped_models(name, agents, days):
    for seed in range(3):
        result = ns.Simulation(ns.example(name), agents, seed=seed).run(days=days, record="all")
        assert result.diagnose() == []


def test_dithering_gives_the_true_figures():
    sip = ns.Action("sip", on_finish={"thirst": 1e-6}, minutes=5, cooldown_minutes=10)
    model = ns.Model(step_minutes=5, needs=[ns.Need("thirst", start=0.5)], actions=[sip])
    (finding,) = run(model, agents=1).diagnose()
    assert finding.message.startswith("sip starts 96 times a day and lasts 5 minutes: raise")
    assert str(finding) == finding.message
    assert isinstance(finding, ns.Finding)
    assert pickle.loads(pickle.dumps(finding)) == finding


def test_a_drive_type_is_stuck_at_100_and_not_at_0():
    drives = [ns.DriveType("dread", rate=98 / 12), ns.DriveType("calm")]
    (finding,) = run(ns.Model(drive_types=drives), days=2).diagnose()
    assert finding.message.startswith("dread is at its worst (100) for 75% of the time")
    assert "dread.rate" in finding.message


def test_a_drive_that_fails_late_in_a_long_run_is_stuck():
    model = ns.Model(step_minutes=60, needs=[ns.Need("hope", decay="1 if day >= 58 else 0")])
    assert list(found(run(model, days=60))) == [("stuck", "hope")]


def test_a_fault_of_one_unrecorded_agent_is_found_and_counted(household):
    decay = np.full((5, 4), 0.09)
    decay[3, 2] = 50
    findings = found(run(household, worlds=5, overrides={"fun.decay": decay, "play.minutes": 30}))
    assert any("for 1 of 20 agents" in message for message in findings.values())


def test_a_shortage_says_in_how_many_worlds(household):
    result = run(household, worlds=3, overrides={"food.rate": [[0.6], [0.1], [0.6]]})
    assert "in 1 of 3 worlds" in found(result)["shortage", "food"]


def test_a_shortage_points_to_the_supplier_that_never_runs():
    village = ns.example("village")
    shallow = found(run(village.replace({"decider.plan_depth": 1}), days=30))
    assert "chop to run, perhaps by a higher decider.plan_depth" in shallow["shortage", "firewood"]
    idle = found(run(village.replace({"reap.preference": 0}), 40, days=20))
    assert "reap to run, or lower" in idle["shortage", "grain"]


def test_each_agent_type_is_compared_with_itself(household):
    types = {"clone": {"overrides": ALIKE}, "person": {}}
    model = ns.Model.from_dict({**household.to_dict(), "agent_types": types})
    assert list(found(run(model, {"person": 2, "clone": 2}))) == [("lock_step", "clone")]


def test_the_advice_for_lock_step_cures_it(household):
    timed = household.replace(ALIKE)
    shift = re.search(r'"(.*)"', found(run(timed))["lock_step", ""])[1]
    assert run(timed.replace({"chronotype": shift})).diagnose() == []

    model = timed.replace({"eat.preference": 1, "sleep.preference": 1, "food.rate": 2})
    path, value = re.search(r'(\S+) = "(.*)"', found(run(model))["lock_step", ""]).groups()
    assert ("lock_step", "") not in found(run(model.replace({path: value})))


def test_a_later_run_is_judged_on_its_own_stretch(household):
    simulation = ns.Simulation(household.replace({"chat.when": "day < 3"}), 4)
    assert simulation.run(days=3.3).diagnose() == []
    assert ("unused", "chat") in found(simulation.run(days=2))


def test_a_short_run_proves_no_action_unused_or_dithering(household):
    for hours in (0.1, 1, 6):
        assert ns.Simulation(household, 4).run(hours=hours).diagnose() == []


def test_an_action_that_is_declared_long_is_not_stuck():
    sleep = ns.Action("hibernate", rates={"rest": 0.001}, minutes=72 * 60)
    model = ns.Model(needs=[ns.Need("rest", start=0.5)], actions=[sleep])
    assert run(model, agents=1).diagnose() == []


def test_a_run_without_agents_has_no_findings(household):
    assert run(household, agents=0).diagnose() == []


def test_missing_evidence_is_never_taken_for_health(household):
    sim = ns.Simulation(household, 4)
    sim.advance(1)
    with pytest.raises(ValueError, match="record=0 and only some `metrics`"):
        sim.run(days=1, record=0, metrics="mood.mean").diagnose()
    with pytest.raises(ValueError, match="run for longer"):
        run(household, days=0.001).diagnose()
    clones = household.replace(
        {"chronotype": 0, **{f"{each}.start": 1 for each in household.drive_names}}
    )
    for record in (0, 1):
        found = run(clones, record=record, metrics="mood.mean").diagnose()
        assert "lock_step" in [each.kind for each in found]


def unused_in_a_pet(changes):
    pet = ns.Model(
        needs=[ns.Need("thirst", decay=0.15), ns.Need("exercise", decay=0.02)],
        stocks=[ns.Stock("bowl", start=3, capacity=3)],
        actions=[
            ns.Action("drink", rates={"thirst": 2}, on_start={"bowl": -1}, until="thirst >= 1"),
            ns.Action("walk", rates={"exercise": 1}, minutes=30, when="between(hour, 7, 21)"),
            ns.Action("refill", on_finish={"bowl": 3}, minutes=5),
        ],
    )
    findings = run(pet.replace(changes), agents=1).diagnose()
    return {each.subject: each.message for each in findings if each.kind == "unused"}


def test_an_action_that_is_crowded_out_is_not_blamed_for_it():
    message = unused_in_a_pet({"drink.until": "thirst > 1"})["walk"]
    assert "mend drink first" in message
    assert "walk.when" not in message


def test_a_cost_that_a_full_stock_cannot_pay_is_named_although_a_plan_hides_the_refusals():
    assert "raise bowl.capacity" in unused_in_a_pet({"drink.on_start.bowl": -5})["drink"]
