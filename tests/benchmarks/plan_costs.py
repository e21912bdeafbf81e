"""How the time of a decision grows with the actions, where there are very many chains."""

import math
import timeit

import numpy as np

import needsim as ns

DEPTH = 16
SIZES = (25, 50, 100)
AGENTS = 64


def workshop(actions: int) -> tuple[ns.Model, int]:
    """A model whose agents plan at full depth in every step, and its number of whole chains.

    The suppliers stand in layers. Each pays in the next layer's part, and only the last layer is
    free. Each also makes the parts of all later layers, which adds circles but no short cut. They
    make so little that nothing ever becomes payable.
    """
    parts = [f"part{layer}" for layer in range(DEPTH - 1)]
    layers = [index % len(parts) for index in range(actions - 1)]
    suppliers = [
        ns.Action(
            f"make{index}",
            on_start=dict.fromkeys(parts[layer + 1 : layer + 2], -1),
            on_finish=dict.fromkeys(parts[layer:], 1e-9),
            minutes=1 - index / 200,
        )
        for index, layer in enumerate(layers)
    ]
    goal = ns.Action("enjoy", on_start={parts[0]: -1}, on_finish={"wish": 1}, minutes=1)
    model = ns.Model(
        needs=[ns.Need("wish", start=0)],
        attributes=[ns.Attribute(part) for part in parts],
        actions=[goal, *suppliers],
        decider=ns.Decider(plan_depth=DEPTH),
    )
    return model, math.prod(layers.count(layer) for layer in range(len(parts)))


def seconds_a_decision(model: ns.Model, steps: int) -> float:
    """The best of five runs on one thread, the rest of each step included."""
    sim = ns.Simulation(model, AGENTS, threads=1)
    check = sim.run(hours=5 / 60, record=1)
    if len(check.episodes) != 5 or len(sim.explain().plan.item()) != DEPTH:
        raise AssertionError("the agents do not plan at full depth in every step")
    runs = timeit.repeat(
        lambda: sim.run(hours=steps / 60, metrics=[], record=0, progress=False), number=1, repeat=5
    )
    return min(runs) / (steps * AGENTS)


def measure(scale: float = 1.0) -> list[tuple[str, float, str]]:
    """Rows of (label, figure, target). `scale` multiplies the length of the timed runs."""
    rows, times = [], []
    for actions in SIZES:
        model, chains = workshop(actions)
        times.append(seconds_a_decision(model, steps=max(2, round(300 * scale))))
        label = f"plan of {DEPTH} among {actions} actions and {chains:,} chains, µs a decision"
        rows.append((label, times[-1] * 1e6, ""))
    exponent = np.polyfit(np.log(SIZES), np.log(times), 1)[0]
    return [*rows, ("plans: fitted exponent of time in the actions", float(exponent), "<= 2")]


if __name__ == "__main__":
    for label, figure, target in measure():
        print(f"{label}: {figure:.3g}  {target}")
