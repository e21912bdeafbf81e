"""What the formulas of real models cost beside the household's: curves, chance and real days."""

import dataclasses
import sys
from functools import partial
from pathlib import Path

import numpy as np
import numpy_peer
from workloads import (
    HOUSEHOLD,
    HOUSEHOLD_METRICS,
    agreeing,
    best_seconds,
    household,
    household_people,
    live,
    scaled,
    with_utilities,
)

import needsim as ns

CURVES = {
    "Power(3)": ns.curves.Power(3),
    "Points": ns.curves.Points([(0, 0), (0.3, 0.09), (0.6, 0.36), (1, 1)]),
    "Logistic(8, 0.6)": ns.curves.Logistic(8, 0.6),
    "Power(1.7)": ns.curves.Power(1.7),
}
EXPONENT = 1.93
POWERED = HOUSEHOLD.replace(
    {f"{name}.utility": f"{name}.weight * x**{EXPONENT}" for name in HOUSEHOLD.drive_names}
)
TIME_USE = ns.example("time_use")


def with_feast(minutes):
    """The household with an action that never starts, which the compiler cannot know."""
    feast = ns.Action("feast", when="food > 30 and hunger <= 0", rates={"fun": 1}, minutes=minutes)
    return dataclasses.replace(HOUSEHOLD, actions=[*HOUSEHOLD.actions, feast])


FEASTS = {"fixed": with_feast(60), "drawn": with_feast("30 + 60 * random()")}


def check_time_use():
    """A day of a few people, step by step against the tests' plain reading of the rules."""
    sys.path.append(str(Path(__file__).parents[1] / "python"))
    from reference.agreement import check
    from reference.scenario import Scenario

    model = TIME_USE.to_dict() | {"agent_types": {}}
    # The comparison reads two parameters by these names.
    model["parameters"] |= {"worried": "on_duty", "noted": "sleepiness"}
    day = Scenario(model, {}, 3, worlds=1, seed=0, overrides={}, script=[("run", 1440, {})])
    assert "compared in full" in check(day)


def check_answers():
    theirs = numpy_peer.household(*household_people(50), 3 * 288, EXPONENT)
    agreeing(household(50, 3, model=POWERED), theirs, 0.97)
    for model in FEASTS.values():
        np.testing.assert_array_equal(household(50, 3, model=model), household(50, 3))
    check_time_use()


def targets(scale=1.0):
    check_answers()
    worlds, days, few_days = scaled(scale, 2500, 30, 3)
    time_use = partial(live, TIME_USE, 4 * worlds, metrics=HOUSEHOLD_METRICS, record=0)
    models = {"household": HOUSEHOLD, "powered": POWERED, **FEASTS}
    jobs = {name: partial(household, worlds, days, model=model) for name, model in models.items()}
    jobs |= {"long": partial(time_use, days), "short": partial(time_use, few_days)}
    took = best_seconds(jobs, 5 if scale >= 1 else 2)

    label = f"household: utilities by x**{EXPONENT} against x**2"
    yield label, took["powered"] / took["household"], "<= 1.6, aim 1.2"
    label = "household: random() in the minutes of an action that never starts"
    yield label, took["drawn"] / took["fixed"], ""
    plain = took["household"] / (days * 288)
    for name, length, target in [("long", days, "<= 12, aim 5"), ("short", few_days, "")]:
        step = took[name] / (length * 1440 / TIME_USE.step_minutes)
        nanoseconds = step / (4 * worlds) * 1e9
        label = (
            f"time_use, {length} d: an agent-step ({nanoseconds:.3g} ns) against the household's"
        )
        yield label, step / plain, target


def measure(scale=1.0):
    worlds, days = scaled(scale, 2500, 30)
    models = {"x**2": HOUSEHOLD} | {name: with_utilities(curve) for name, curve in CURVES.items()}
    jobs = {name: partial(household, worlds, days, model=model) for name, model in models.items()}
    took = best_seconds(jobs, 5 if scale >= 1 else 1)
    for name in CURVES:
        yield f"household: utilities by {name} against x**2", took[name] / took["x**2"], ""
