"""What a step keeps, combines or leaves out to save work, which must not show."""

import numpy as np
import pytest
from engine.scenes import meal, scene, story

import needsim as ns

OWN_HOUR = "between(hour - lag, 9, 17)"


def at_work(hour, lag):
    return ((hour - lag) % 24 >= 9) & ((hour - lag) % 24 < 17)


@pytest.mark.parametrize("agents", [3, 30, 200])
@pytest.mark.parametrize(
    ("condition", "plainly"),
    [
        ("lag > 0", lambda hour, day, lag, age: lag > 0),
        ("weekday == 1", lambda hour, day, lag, age: day == 1),
        (OWN_HOUR, lambda hour, day, lag, age: at_work(hour, lag)),
        (
            f"weekday < 2 and not {OWN_HOUR} or lag > 2",
            lambda hour, day, lag, age: (day < 2) & ~at_work(hour, lag) | (lag > 2),
        ),
        (
            f"not (age > 30.5 and lag < 0) and (hour < 6 or {OWN_HOUR})",
            lambda hour, day, lag, age: (
                ~((age > 30.5) & (lag < 0)) & ((hour < 6) | at_work(hour, lag))
            ),
        ),
        (
            f"(age > 50.5) if {OWN_HOUR} else (lag > 1)",
            lambda hour, day, lag, age: np.where(at_work(hour, lag), age > 50.5, lag > 1),
        ),
    ],
)
def test_a_duty_is_done_in_just_the_steps_in_which_its_condition_holds(condition, plainly, agents):
    lag = np.random.default_rng(0).uniform(-3, 3, agents)
    model = ns.Model(
        needs=[ns.Need("hunger")],
        attributes=[ns.Attribute("age", max=1000, start=0, rate=1)],
        parameters={"lag": 0.0},
        actions=[ns.Action("work", forced=condition, minutes=60)],
        step_minutes=60,
        start_hour=0,
    )
    summary = ns.Simulation(model, agents, overrides={"lag": lag}).run(days=4).summary
    hours = np.arange(96)[:, None]
    holds = np.broadcast_to(plainly(hours % 24, hours // 24, lag, hours), (96, agents))
    np.testing.assert_allclose(summary["work.hours_per_day"], holds.sum(axis=0) / 4)


@pytest.mark.parametrize("size", [3, 50, 150])
def test_a_count_follows_those_who_come_to_count_and_cease_to_or_die(size):
    joins, dies = np.random.default_rng(0).integers(1, 20, (2, 3, size)) + 0.5
    model = ns.Model(
        needs=[ns.Need("hunger")],
        attributes=[ns.Attribute("age", max=1000, start=0, rate=1)],
        stocks=[ns.Stock("pot", start=0, rate="count(age > joins and age < joins + 5)")],
        parameters={"joins": 0.0, "dies": 0.0},
        life=ns.Life(ends="age > dies"),
        step_minutes=60,
    )
    sim = ns.Simulation(model, size, worlds=3, overrides={"joins": joins, "dies": dies})
    sim.run(days=1)
    age = np.arange(24)[:, None, None]
    counted = (age > joins) & (age < joins + 5) & (age < dies)
    np.testing.assert_allclose(np.ravel(sim["pot"]), counted.sum(axis=(0, 2)))


@pytest.mark.parametrize(
    ("until", "critical", "starts"),
    [
        ("hunger >= 0.95", None, [0.5, 0.7, 0.85]),
        ("hunger >= 0.6", None, [0.5]),
        ("hunger <= 0.6", None, [0.7, 0.85]),
        ("hunger >= 0.95", 0.99, [0.5, 0.7, 0.85, 0.92]),
    ],
)
def test_nobody_starts_what_is_already_over_for_them(until, critical, starts):
    levels = np.array([0.5, 0.7, 0.85, 0.92, 0.97])
    sim = scene(
        meal(until=until),
        needs=[ns.Need("hunger", critical=critical, utility="x")],
        agents=5,
        overrides={"hunger.start": levels},
        decider=ns.Decider(threshold=0.1),
    )
    started = sim.run(hours=1 / 60).summary["eat.starts_per_day"] > 0
    assert levels[started].tolist() == starts


@pytest.mark.parametrize("agents", [1, 30, 200])
@pytest.mark.parametrize("rate", [6, "6 + 0.5 * (hunger >= 0.75)"])
def test_an_until_sees_the_level_after_the_step_though_a_rate_asked_the_same_before(rate, agents):
    eat = ns.Action("eat", rates={"hunger": rate}, until="hunger >= 0.75")
    # From 0.5, by 0.1 a minute.
    assert story(scene(eat, agents=agents), 6) == [("eat", 0, 3, "finished")]


@pytest.mark.parametrize("sharing", [1, 2, 3])
def test_a_draw_in_minutes_is_the_same_however_many_actions_share_it(sharing):
    lengths = ["1 + 30 * luck"] * sharing + [10] * (3 - sharing)
    actions = [meal(f"eat{at}", minutes=each, when=at == 0) for at, each in enumerate(lengths)]
    sim = scene(*actions, agents=100, parameters={"luck": "random()"})
    expected = np.ceil(1 + 30 * sim["luck"])
    summary = sim.run(hours=1, metrics="eat0.hours_per_day").summary
    np.testing.assert_allclose(summary["eat0.hours_per_day"] / 24 * 60, expected)
