"""The diagnosis of obligations, of the other ways to choose, and of lives that end."""

import dataclasses

import pytest

import needsim as ns

JOB = ns.Action("work", forced="weekday < 5 and between(hour, 9, 17)", until="hour >= 17")


def diagnosed(model, agents=4, days=7, overrides=None, **options):
    findings = (
        ns.Simulation(model, agents, overrides=overrides).run(days=days, **options).diagnose()
    )
    return {(each.kind, each.subject): each for each in findings}


def with_action(model, action):
    return dataclasses.replace(model, actions=[*model.actions, action])


@pytest.fixture(scope="module")
def pastime():
    return ns.Model(
        needs=[ns.Need("fun", decay="uniform(0.04, 0.06)", start="uniform(0.5, 1)")],
        actions=[ns.Action("play", rates={"fun": 1}, until="fun >= 1")],
        decider=ns.Decider(threshold=0.3),
    )


@pytest.mark.parametrize("options", [{}, {"record": 0}, {"metrics": []}])
def test_a_job_that_relieves_nothing_is_no_finding(pastime, options):
    assert diagnosed(with_action(pastime, JOB), **options) == {}
    only_work = ns.Model(needs=[ns.Need("fun")], actions=[JOB])
    assert diagnosed(only_work, **options) == {}


def test_those_who_leave_work_together_are_not_in_lock_step(pastime):
    model = with_action(pastime, JOB).replace({"work.forced": "between(hour, 0, 17)"})
    model = model.replace({"fun.decay": "uniform(0.02, 0.025)"})
    starts = ns.Simulation(model, 4).run(days=14).episodes.query("action == 'play'")["start"]
    assert ((starts + 8) % 24 == 17).mean() > 0.6
    assert diagnosed(model, days=14) == {}


@pytest.mark.parametrize("record", [8, 0])
def test_equal_agents_are_in_lock_step_though_they_have_jobs_and_most_are_gone(pastime, record):
    model = with_action(pastime, JOB).replace({"fun.decay": 0.05, "fun.start": 1})
    assert list(diagnosed(model, record=record)) == [("lock_step", "")]
    sim = ns.Simulation(model, 8)
    sim.remove_agent(slice(5))
    assert [each.kind for each in sim.run(days=7, record=record).diagnose()] == ["lock_step"]


def test_a_breakdown_that_nobody_has_and_a_job_not_yet_due_are_no_findings(pastime):
    breakdown = ns.Action("sulk", forced="mood < 0.1", until="mood > 0.3")
    assert diagnosed(with_action(pastime, breakdown)) == {}
    weekends = with_action(pastime, JOB).replace({"work.forced": "weekday == 5 and hour == 9"})
    assert diagnosed(weekends, days=3) == {}


@pytest.mark.parametrize(
    ("changes", "cause", "path"),
    [
        ({"work.forced": "hour >= 22 and hour < 6"}, "forced", "work.forced"),
        ({"work.preference": 0}, "preference", "work.preference"),
        ({"work.until": "hour >= 0"}, "until", "work.until"),
        ({"work.until": "hour >= 5"}, "until", "work.until"),
        ({"work.when": "hour < 5"}, "when", "work.when"),
    ],
)
def test_a_job_that_never_starts_has_its_cause(pastime, changes, cause, path):
    finding = diagnosed(with_action(pastime, JOB).replace(changes))["unused", "work"]
    assert (finding.cause, finding.path) == (cause, path)


def test_a_job_written_with_when_is_pointed_to_forced(pastime):
    job = ns.Action("work", when=JOB.forced, until=JOB.until)
    assert "work.forced" in diagnosed(with_action(pastime, job))["unused", "work"].message


def test_a_drive_that_a_job_starves_is_cured_by_shorter_hours(pastime):
    model = with_action(pastime, JOB).replace(
        {"work.forced": "between(hour, 6, 23)", "work.until": "hour >= 23", "fun.decay": 0.15}
    )
    finding = diagnosed(model, agents=1)["stuck", "fun"]
    assert (finding.cause, finding.path) == ("forced", "work.until")
    assert diagnosed(model.replace({"work.until": "hour >= 12"}), agents=1) == {}


def test_a_forced_action_that_cannot_pay_is_a_shortage(pastime):
    model = dataclasses.replace(
        pastime,
        actions=[*pastime.actions, dataclasses.replace(JOB, on_start={"fares": -1})],
        stocks=[ns.Stock("fares", start=4)],
        events=[ns.Event("wages", scope="household", when="day >= 6", changes={"fares": 1})],
    )
    (finding,) = diagnosed(model).values()
    assert (finding.kind, finding.cause, finding.path) == (
        "shortage",
        "supply",
        "wages.changes.fares",
    )


@pytest.mark.parametrize(
    ("changes", "path", "cure"),
    [
        ({"decider.threshold": 0.6}, "decider.threshold", 0.05),
        ({"fun.weight": 0}, "fun.weight", 1),
        ({"play.rates.rest": -3, "rest.weight": 3}, "play.rates.rest", 0),
        ({"fun.mood_curve": "0.5"}, "fun.mood_curve", "x"),
    ],
)
def test_under_mood_scoring_the_first_advice_cures(changes, path, cure):
    model = ns.Model(
        needs=[ns.Need("fun", decay=0.05), ns.Need("rest", decay=0.04)],
        actions=[
            ns.Action("play", rates={"fun": 1, "rest": 0}, until="fun >= 1"),
            ns.Action("nap", rates={"rest": 1}, until="rest >= 1"),
        ],
        decider=ns.Decider(scoring="mood", threshold=0.05),
    ).replace(changes)
    finding = diagnosed(model, agents=1)["stuck", "fun"]
    assert (finding.cause, finding.path) == ("threshold", path)
    assert "utility" not in finding.message
    assert ("stuck", "fun") not in diagnosed(model.replace({path: cure}), agents=1)


def test_an_action_that_wins_for_another_drive_does_not_outrank_itself():
    model = ns.Model(
        needs=[ns.Need("fun", decay=0.5, priority=1), ns.Need("rest", decay=0.05)],
        actions=[ns.Action("soak", on_finish={"fun": 0.1, "rest": 0.001}, minutes=30)],
        decider=ns.Decider(scoring="mood", threshold=0),
    )
    finding = diagnosed(model, agents=1)["stuck", "rest"]
    assert (finding.cause, finding.path) == ("weak", "soak.on_finish.rest")


def test_a_temperature_that_drowns_the_scores_is_the_cause():
    trifles = [ns.Action(f"toy{n}", on_finish={"fun": 0.02}, minutes=60) for n in range(15)]
    model = ns.Model(
        needs=[ns.Need("hunger", decay=0.2), ns.Need("fun", decay=0.02, start=0.7)],
        actions=[ns.Action("eat", on_finish={"hunger": 1}, minutes=30), *trifles],
        decider=ns.Decider(threshold=0, temperature=50),
    )
    finding = diagnosed(model, agents=1, days=14)["stuck", "hunger"]
    assert (finding.cause, finding.path) == ("temperature", "decider.temperature")
    assert ("stuck", "hunger") not in diagnosed(model.replace({finding.path: 0.02}), 1, 14)


def test_one_who_is_born_as_the_run_ends_has_not_been_stuck(pastime):
    model = dataclasses.replace(pastime, life=ns.Life(begins="fun > 0 or time >= 48"))
    assert diagnosed(model, 2, 2, {"fun.start": [1, 0]}, record_minutes=720) == {}


def test_one_who_is_removed_in_mid_step_is_not_judged_by_that_step(pastime):
    sim = ns.Simulation(pastime, 2, worlds=2)
    sim.run(hours=0.01)
    sim["fun", 1, 0] = 0
    sim.remove_agent((1, 0))
    assert sim.run(days=2, record=0).diagnose() == []


def test_a_cost_that_only_a_type_has_is_followed_to_its_supply(pastime):
    child = ns.AgentType("child", overrides={"play.on_start.toys": -1})
    model = dataclasses.replace(pastime, stocks=[ns.Stock("toys", start=0)], agent_types=[child])
    assert diagnosed(model, {"child": 1})["stuck", "fun"].path == "toys.rate"


def test_a_drive_that_only_an_event_drains_is_blamed_on_it():
    model = ns.Model(
        needs=[ns.Need("pride")], events=[ns.Event("snub", per_hour=1, changes={"pride": -0.3})]
    )
    assert diagnosed(model)["stuck", "pride"].path == "snub.changes.pride"


@pytest.mark.parametrize("options", [{}, {"record": 0}, {"metrics": []}])
def test_the_unborn_and_the_short_lived_make_no_finding_and_hide_none(pastime, options):
    model = dataclasses.replace(
        pastime,
        life=ns.Life(begins="time >= born", ends="time >= dies"),
        parameters={"born": 0, "dies": 999},
    )
    # The second is hardly born, at its worst, before it plays once and goes.
    lives = {"born": [999, 50, 0, 70], "dies": [999, 50.2, 999, 999], "fun.start": [0, 0, 1, 1]}
    assert diagnosed(model, overrides=lives, **options) == {}

    lives["born"] = [999, 50, 999, 70]
    findings = diagnosed(model.replace({"play.when": False}), overrides=lives, **options)
    assert {key: each.cause for key, each in findings.items()} == {
        ("stuck", "fun"): "when",
        ("unused", "play"): "when",
    }
    assert "for 1 of 2 agents" in findings["stuck", "fun"].message
