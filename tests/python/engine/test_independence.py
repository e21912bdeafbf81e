"""Results do not depend on other instances of an equation's class, or on other worlds."""

import itertools

import numpy as np
import pytest
from comparing import FAMILY, farm

import needsim as ns

#: For each optional method: one set on an instance, and the level and the relief that it gives.
#: By default the level is 100 - 100 * 5 / 20, and shopping relieves 4 / 20 in its hour.
USUAL = (75, 0.2)
OWN = {
    "get_equation_min": (lambda agent: 4, (100 - 100 * 1 / 16, 4 / 16)),
    "get_equation_level": (lambda agent: 60, (60, 0.2)),
    "calculate_equation_drive_level_change": (lambda *arguments: -50, (75, 0.5)),
}


def new_class(is_vectorized):
    class Larder(ns.DriveTypeEquation):
        vectorized = is_vectorized

        def get_equation_max(self, agent):
            return 20

        def get_equation_raw_level(self, agent):
            return agent["food"]

        def change_in_output_change(self, agent, drive_type, output_change, mapping):
            return output_change.amount

    return Larder


def level_and_relief(equation):
    model = ns.Model(
        drive_types=[ns.DriveType("worry", equation=equation)],
        stocks=[ns.Stock("food", start=5)],
        actions=[ns.Action("shop", on_finish={"food": 4}, minutes=60)],
    )
    sim = ns.Simulation(model)
    return pytest.approx((sim["worry"].item(), sim.explain().relief.item()))


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize("method", OWN)
def test_a_method_of_one_instance_holds_for_it_alone_whichever_came_first(method, vectorized):
    kind, (own, expected) = new_class(vectorized), OWN[method]
    special = kind()
    setattr(special, method, own)
    found = [level_and_relief(each) for each in (kind(), special, kind(), special)]
    assert found == [USUAL, expected, USUAL, expected]


@pytest.mark.parametrize("method", OWN)
def test_a_method_that_a_class_gains_later_is_used_by_later_models(method):
    kind, (own, expected) = new_class(False), OWN[method]
    assert level_and_relief(kind()) == USUAL
    setattr(kind, method, staticmethod(own))
    assert level_and_relief(kind()) == expected


def test_instances_of_one_class_may_differ_in_being_vectorized():
    kind, seen = new_class(False), []
    for vectorized in (False, True, False):
        equation = kind()
        equation.vectorized = vectorized
        equation.get_equation_max = lambda agent: seen.append(hasattr(agent, "__len__")) or 20
        assert level_and_relief(equation) == USUAL
        assert set(seen) == {vectorized}
        seen.clear()


MODEL = farm()
PATHS = {
    "hunger.decay": (0.05, 0.2),
    "child:appetite": (0.5, 2),
    "hunger.utility.exponent": (0.5, 3),
    "fun.mood_curve.steepness": (2, 8),
    "worry.equation.max": (10, 30),
    "eat.on_start.food": (-2, 0),
    "work.rates.money": (0, 3),
    "worry.weight": (0, 1),
    "play.cooldown_minutes": (0, 200),
    "decider.threshold": (0, 0.5),
}


@pytest.mark.parametrize("path", PATHS)
def test_a_world_and_its_newcomers_live_the_same_whatever_another_world_is_given(path):
    """To the bit: a number that all worlds share may be compiled as a constant."""
    low, high = PATHS[path]
    rows = [np.full(5, low), np.full(5, high), np.linspace(low, high, 5)]

    def life(own, other):
        sim = ns.Simulation(MODEL, FAMILY, worlds=2, overrides={path: [own, other]})
        sim.tick(100)
        sim.add_agent(type="child")
        sim.add_agent()
        return sim.run(hours=24, record=0)._data.summary[0]

    for own in rows:
        for one, other in itertools.pairwise(life(own, other) for other in rows):
            np.testing.assert_array_equal(one, other)
