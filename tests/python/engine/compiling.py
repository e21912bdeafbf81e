"""Builds equations from single methods, and holds a compiled one to its plain twin."""

import numpy as np
from comparing import Pantry

import needsim as ns

FOOD = [0, 0.15, 0.25, 0.5, 1, 1.5, 2, 2.5, 2.675, 3, 4.75, 5, 7.3, 8, 10, 11, 19.99, 20, 64, 100]


def equation(compiled=True, base=Pantry, **members):
    return type("Mine", (base,), {"compiled": compiled, **members})()


def larder(equation, **sections):
    return ns.Model(
        **{
            "step_minutes": 30,
            "parameters": {"thrift": "uniform(0.5, 2)"},
            "drive_types": [ns.DriveType("worry", equation=equation)],
            "attributes": [ns.Attribute("money", start="uniform(0, 50)")],
            "stocks": [ns.Stock("food", start=5, rate=-0.5)],
            "actions": [
                ns.Action("shop", on_start={"money": -2}, on_finish={"food": 3}, minutes=60),
                ns.Action("beg", on_finish={"food": "thrift"}, rates={"money": 1}, minutes=90),
            ],
            "agent_types": [ns.AgentType("child", overrides={"shop.on_finish.food": 1})],
            **sections,
        }
    )


def crowd(model, **arguments):
    sim = ns.Simulation(model, {None: 2, "child": 1}, worlds=len(FOOD), **arguments)
    sim["food"] = FOOD
    return sim


def assert_alike(plain, compiled, **arguments):
    """Two models, and the file of the second, have the same levels and reliefs through a day."""
    loaded = ns.Model.from_dict(compiled.to_dict())
    expected, *others = sims = [crowd(model, **arguments) for model in (plain, compiled, loaded)]
    for _ in range(4):
        for sim in others:
            np.testing.assert_allclose(sim["worry"], expected["worry"], rtol=1e-12, atol=1e-12)
            for whom in [(4, 0), (12, 2)]:
                np.testing.assert_allclose(
                    _reliefs(sim, whom), _reliefs(expected, whom), rtol=1e-10, atol=1e-13
                )
            assert sim.action.tolist() == expected.action.tolist()
        for sim in sims:
            sim.tick(6.5 * sim.clock.seconds_per_hour)


def assert_compiles(**members):
    assert_alike(larder(equation(False, **members)), larder(equation(True, **members)))


def _reliefs(sim, whom):
    table = sim.explain(agent=whom[1], world=whom[0])
    reliefs = dict(zip(table["action"], table["relief"], strict=True))
    return [max(reliefs.get(action, 0), 0) for action in sim.model.action_names]
