"""A save of format 2 from mid-step finishes that step on straight lines."""

import numpy as np
import pytest
from simulation.test_released import AFTER_A_CALL, opened

#: The hours of its step that each save has left.
LEFT = 0.3


@pytest.mark.parametrize("name", AFTER_A_CALL)
def test_after_a_call_the_slopes_are_the_midpoint_rules_over_the_rest_of_the_step(name):
    sim, recorded = opened(name)
    then = {level: np.array(numbers) for level, numbers in recorded["saved"].items()}
    sim.tick(9)

    slope = then["mood"] - then["worry"] / 100 + 0.1 * then["active(insulted)"]
    assert sim["cheer"] == pytest.approx(then["cheer"] + then["alive"] * slope * 0.15)

    def rate(health):
        return np.where(then["action"] == "work", -3, 0.02 * (200 - health)) - 2 * 0.1

    slope = rate(then["health"] + rate(then["health"]) * LEFT / 2)
    assert sim["health"] == pytest.approx(then["health"] + then["alive"] * slope * 0.15, abs=1e-12)


def test_a_tick_after_the_call_stays_on_the_line_that_began_at_the_call():
    earlier, later = opened("write")[0], opened("write_and_tick")[0]
    earlier.tick(9)
    for name in later.model.level_names:
        assert later[name] == pytest.approx(earlier[name], abs=1e-12), name


def test_without_a_call_the_step_is_entered_anew_from_its_boundary():
    """Sleepiness rises by 2 + 10 * curve, and the curve is 0 from 06:00 until 18:00."""
    sim, recorded = opened("tick")
    end = recorded["next boundary"]
    assert sim["sleepiness"] == pytest.approx(end["sleepiness"] - 2 * LEFT * sim.alive)
    now = sim["cheer"]
    sim.tick(60 * LEFT / 2)
    assert sim["cheer"] == pytest.approx((now + end["cheer"]) / 2)
