import re

import numpy as np
import pytest

import needsim as ns
from needsim.testing import assert_always, assert_metric, assert_never

PEOPLE = {"days": 3, "agents": {"adult": 2, "child": 2}, "worlds": 6, "seed": 9}


@pytest.fixture
def fading():
    """`fun` is 1 - time / 32, exactly."""
    return ns.Model(needs=[ns.Need("fun", decay=1 / 32)], step_minutes=60)


def replay(message, model):
    """The names that the message's own lines of code make."""
    names = {"ns": ns, "model": model}
    exec(re.sub(r"(?m)^  ", "", message.partition("To replay it:\n")[2]), names)
    return names


def test_what_holds_passes(household):
    assert assert_never(household, "hunger <= 0", days=5, agents=4, worlds=3) is None
    assert assert_always(household, "food > 0  # never short", days=5, agents=4) is None
    assert assert_metric(household, "sleep.hours_per_day", 7, 9, days=9, warmup_days=3) is None


def test_a_condition_is_checked_after_every_step_to_the_last(fading, failure):
    assert_never(fading, "fun < 0.25", days=1)
    assert "time 24 (day 1 08:00)" in failure(assert_never, fading, "fun <= 0.25", days=1)
    assert "time 5 (day 0 13:00)" in failure(assert_always, fading, "hour != 12", days=1)


def test_the_warm_up_is_not_checked_but_counts_in_the_time(fading, failure):
    assert_never(fading, "fun > 0.6", days=1, warmup_days=0.5)
    assert "time 16 " in failure(assert_always, fading, "fun > 0.5", days=1, warmup_days=0.5)


@pytest.mark.parametrize(
    ("assertion", "condition"), [(assert_never, "fun < 0.22"), (assert_always, "fun >= 0.22")]
)
def test_a_failure_names_the_earliest_agent_and_replays_it(family, assertion, condition, failure):
    message = failure(assertion, family, condition, **PEOPLE)
    simulation = ns.Simulation(family, PEOPLE["agents"], worlds=6, seed=9)
    firsts = simulation.run(days=3, measures={"low": "fun < 0.22"}).summary["low.first"]
    world, agent = firsts.idxmin()
    assert f"seed 9, world {world}, agent {agent} (" in message
    assert f"time {firsts.min():.6g} " in message
    assert f"in {np.isfinite(firsts.groupby('world').min()).sum()} of 6 worlds" in message

    replayed = replay(message, family)
    assert replayed["agent"]["fun"] < 0.22
    assert f"fun {replayed['agent']['fun']:.4g}" in message
    last_actions = replayed["result"].episodes["action"].tolist()[-5:]
    assert len(last_actions) > 1
    assert re.findall(r"  (\w+), for ", message) == last_actions


def test_a_condition_may_be_a_measures_name(fading, failure):
    options = {"days": 2, "measures": {"bored": "fun <= 0"}}
    assert "time 32 " in failure(assert_never, fading, "bored", **options)
    assert "time 1 " in failure(assert_always, fading, "bored", **options)


def test_a_metric_may_touch_its_ends_and_an_end_may_be_open(fading, failure):
    assert_metric(fading, "fun.last", 0.25, 0.25, days=1)
    assert_metric(fading, "fun.last", None, 0.25, days=1)
    message = failure(assert_metric, fading, "fun.last", 0.3, np.inf, days=1)
    assert message.startswith("fun.last is 0.25, but should be at least 0.3")


@pytest.mark.parametrize(("low", "high", "furthest"), [(20, 24, np.argmin), (0, 1, np.argmax)])
def test_a_failed_metric_names_the_agent_furthest_out(family, low, high, furthest, failure):
    message = failure(assert_metric, family, "play.hours_per_day", low, high, **PEOPLE)
    summary = ns.Simulation(family, PEOPLE["agents"], worlds=6, seed=9).run(days=3).summary
    hours = summary["play.hours_per_day"].to_numpy().reshape(6, 4)
    world = furthest(hours.mean(axis=1))
    assert f"is {hours.mean():g}, but should be {low} to {high}" in message
    assert f"seed 9, world {world}, agent {furthest(hours[world])} (" in message
    assert replay(message, family)["sim"].time == 72


def test_a_failed_minimum_or_ever_is_replayed_to_its_moment(family, failure):
    summary = ns.Simulation(family, PEOPLE["agents"], worlds=6, seed=9).run(days=3).summary
    message = failure(assert_metric, family, "fun.min", 0.9, 1, **PEOPLE)
    assert replay(message, family)["agent"]["fun"] == summary["fun.min"].min()
    measures = {"low": "fun < 0.22"}
    message = failure(assert_metric, family, "low.ever", 0, 0, measures=measures, **PEOPLE)
    assert replay(message, family)["agent"]["fun"] < 0.22


def test_a_mistaken_assertion_is_an_error_and_not_a_pass_or_a_failure(fading):
    with pytest.raises(ns.ModelError, match="did you mean 'fun'"):
        assert_never(fading, "funn < 0", days=1)
    with pytest.raises(ns.ModelError, match="bracket"):
        assert_always(fading, "fun < 0) or (fun > 0", days=1)
    with pytest.raises(TypeError, match="in quotes"):
        assert_never(fading, False, days=1)
    with pytest.raises(ValueError, match="too short"):
        assert_never(fading, "fun > 0", days=0.01)
    with pytest.raises(ValueError, match="low must be at most high"):
        assert_metric(fading, "fun.last", 1, 0, days=1)
    with pytest.raises(ns.SimulationError):
        assert_always(fading, "sqrt(fun - 0.5) >= 0", days=1)
