"""Exact comparisons of simulations, and a model that uses every feature, for the engine's tests."""

import numpy as np

import needsim as ns

FAMILY = {"adult": 2, "child": 3}


class Pantry(ns.DriveTypeEquation):
    def get_equation_min(self, agent):
        return 2

    def get_equation_max(self, agent):
        return 20

    def get_equation_raw_level(self, agent):
        return agent["food"]

    def change_in_output_change(self, agent, drive_type, output_change, mapping):
        return output_change.amount if output_change.target == "food" else 0


class VectorizedPantry(Pantry):
    vectorized = True


def farm(equation=None):
    """Every kind of drive, a short stock, a plan, cooldowns, interruptions and fresh draws."""
    night = ns.curves.Points([(0, 1), (0.25, 0), (0.75, 0), (1, 1)])
    worry = equation or ns.ExpressionEquation(raw="food", min=2, max=20)
    return ns.Model(
        step_minutes=15,
        parameters={"appetite": "uniform(0.8, 1.6)"},
        needs=[
            ns.Need(
                "hunger",
                decay="0.08 * appetite",
                start="uniform(0.3, 1)",
                utility=ns.curves.Power(2),
                critical=0.2,
            ),
            ns.Need(
                "fun",
                decay="0.1 * random() + 0.05 * (1 - mood) + worry / 5000",
                start="normal(0.6, 0.1)",
                mood_curve=ns.curves.Logistic(6, 0.4),
                continue_modifier=1.2,
            ),
        ],
        drive_types=[
            ns.DriveType("sleepiness", rate=ns.TimeOfDay(night, min=1, max=15)),
            ns.DriveType("injury", sync="health", direction="opposite"),
            ns.DriveType("worry", equation=worry, weight=0.5),
        ],
        attributes=[
            ns.Attribute("health", max=200, start=150, rate="0.02 * (200 - health)"),
            ns.Attribute("money", start="uniform(0, 6)"),
        ],
        stocks=[ns.Stock("food", start=3, capacity=30, rate=0.1)],
        actions=[
            ns.Action("eat", rates={"hunger": 1.1}, on_start={"food": -1}, until="hunger >= 1"),
            ns.Action("shop", on_start={"money": -5}, on_finish={"food": 2}, minutes=40),
            ns.Action("work", rates={"money": 2, "health": -4}, minutes="150 + 60 * random()"),
            ns.Action(
                "play",
                rates={"fun": 0.4},
                on_interrupt={"fun": -0.05},
                minutes=90,
                cooldown_minutes=200,
            ),
            ns.Action("sleep", rates={"sleepiness": -12}, until="sleepiness <= 0"),
        ],
        agent_types=[
            ns.AgentType("adult"),
            ns.AgentType("child", overrides={"hunger.utility": "sqrt(x)", "play.minutes": 45}),
        ],
    )


def readings(sim):
    """All that can be read now, in a form that `==` compares bit for bit."""
    levels = {name: np.asarray(sim[name]).tolist() for name in sim.model.level_names}
    return {**levels, "mood": sim.mood.tolist(), "action": sim.action.tolist(), "time": sim.time}


def assert_same_results(one, other):
    import pandas as pd  # Here, so that the tests' subprocesses start quickly.
    import xarray as xr

    pd.testing.assert_frame_equal(one.summary, other.summary, check_exact=True)
    pd.testing.assert_frame_equal(one.episodes, other.episodes, check_exact=True)
    xr.testing.assert_equal(one.history, other.history)


def assert_same_future(one, other, hours=30):
    """Runs both simulations on."""
    assert readings(one) == readings(other)
    assert_same_results(one.run(hours=hours, record="all"), other.run(hours=hours, record="all"))
    assert readings(one) == readings(other)
