"""What one equation drive adds to the household, in each of its forms."""

import dataclasses
import sys
from functools import partial
from pathlib import Path

import numpy as np
from workloads import HOUSEHOLD, agreeing, best_seconds, household, scaled

import needsim as ns


class Pantry(ns.DriveTypeEquation):
    def get_equation_max(self, agent):
        return 20

    def get_equation_raw_level(self, agent):
        return agent["food"]

    def change_in_output_change(self, agent, drive_type, output_change, mapping):
        return output_change.amount if output_change.target == "food" else 0


class VectorizedPantry(Pantry):
    vectorized = True


class CompiledPantry(Pantry):
    compiled = True


@dataclasses.dataclass
class Thrifty(Pantry):
    """It has a branch, a helper method, NumPy and fields, as THRIFTY has them."""

    compiled = True
    plenty: float = 20
    evening: float = 18

    def worth(self, food):
        return np.sqrt(max(food, 1) * self.plenty)

    def get_equation_max(self, agent):
        return 2 * self.plenty if agent.hour >= self.evening else self.plenty

    def get_equation_raw_level(self, agent):
        return self.worth(agent["food"])

    def change_in_output_change(self, agent, drive_type, output_change, mapping):
        if output_change.target != "food":
            return 0
        return self.worth(agent["food"] + output_change.amount) - self.worth(agent["food"])


PANTRY = ns.ExpressionEquation(raw="food", max=20)
THRIFTY = ns.ExpressionEquation(raw="sqrt(max(food, 1) * 20)", max="40 if hour >= 18 else 20")


def forms():
    # tests/run builds the C++ subclass there.
    sys.path.append(str(Path(__file__).parents[2] / "build/dev/tests/cpp"))
    import needsim_pantry

    return {
        "ExpressionEquation": PANTRY,
        "compiled subclass": CompiledPantry(),
        "C++ subclass": needsim_pantry.Pantry(),
        "vectorized subclass": VectorizedPantry(),
        "scalar subclass": Pantry(),
    }


def worried(equation):
    """The household, worried enough about its larder to weigh shopping."""
    shop = ns.Action("shop", minutes=60, on_finish={"food": 2})
    worry = ns.DriveType("worry", equation=equation, weight=0.1)
    return dataclasses.replace(HOUSEHOLD, drive_types=[worry], actions=[*HOUSEHOLD.actions, shop])


def targets(scale=1.0):
    (worlds,) = scaled(scale, 2500)
    pairs = {
        "a compiled equation, against the same ExpressionEquation": (CompiledPantry(), PANTRY),
        "the same, with a branch, a helper method and NumPy": (Thrifty(), THRIFTY),
    }
    for label, equations in pairs.items():
        models = [worried(equation) for equation in equations]
        answers = [household(50, 3, model=model) for model in models]
        assert not np.array_equal(answers[0], household(50, 3)), "the equation changes nothing"
        agreeing(*answers, least=1)
        jobs = {at: partial(household, worlds, 7, model=model) for at, model in enumerate(models)}
        compiled, native = best_seconds(jobs, 7 if scale >= 1 else 1).values()
        yield label, compiled / native, "<= 1.2, aim 1"


def measure(scale=1.0):
    worlds, days = max(round(2500 * scale), 1), 0.5
    models = {"none": HOUSEHOLD} | {name: worried(form) for name, form in forms().items()}
    jobs = {name: partial(household, worlds, days, model=model) for name, model in models.items()}
    took = best_seconds(jobs, 3 if scale >= 1 else 1)
    plain, agent_steps = took.pop("none"), 4 * worlds * 288 * days
    rows = [
        (f"{name}: ns added to an agent-step", (seconds - plain) / agent_steps * 1e9, "")
        for name, seconds in took.items()
    ]
    speedup = took["scalar subclass"] / took["vectorized subclass"]
    return [*rows, ("vectorized subclass: times as fast as the scalar one", speedup, ">= 20")]
