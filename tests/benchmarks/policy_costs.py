"""What it costs to steer the household from Python: a step at a time, and one agent at a time."""

import itertools
from functools import partial

import numpy as np
from workloads import HOUSEHOLD, HOUSEHOLD_METRICS, best_seconds, scaled

import needsim as ns

STEPS_A_DAY = 288
#: Real seconds, of which 300 make a step.
FRAME = 1 / 60
#: So that the frames of one round end within their step.
CALLS = 250


def town(agents):
    return ns.Simulation(HOUSEHOLD, 4, worlds=max(agents // 4, 1), threads=1)


def run(agents, days):
    sim = town(agents)
    sim.run(days=days, metrics=HOUSEHOLD_METRICS, record=0, progress=False)
    return sim.mood, sim.satisfaction


def steered(agents, orders, decide):
    sim = town(agents)
    for given in orders:
        _ = sim.mood, sim.satisfaction
        sim.step(given, decide=decide)
    return sim.mood, sim.satisfaction


def deciders_orders(agents, steps):
    """What the decider has each agent do in each step, as orders that do the same."""
    sim, orders = town(agents), []
    for _ in range(steps):
        sim.step()
        doing = sim.action[..., None] == np.array(HOUSEHOLD.action_names)
        orders.append(np.where(doing.any(axis=-1), doing.argmax(axis=-1), -1))
    return orders


def stepping(agents, days, rounds):
    """The seconds of `run`, and of steps under the decider and under orders that agree with it."""
    steps = days * STEPS_A_DAY
    jobs = {
        "run": partial(run, agents, days),
        "decider": partial(steered, agents, [None] * steps, True),
        "orders": partial(steered, agents, deciders_orders(agents, steps), False),
    }
    expected, *others = (job() for job in jobs.values())
    for readings in others:
        for ours, theirs in zip(readings, expected, strict=True):
            np.testing.assert_array_equal(ours, theirs)
    return best_seconds(jobs, rounds)


def write(sim, world):
    sim["hunger", world, 1] = 0.5


def order(sim, world):
    sim.start_action("play", (world, 1))
    sim.stop_action((world, 1))


def frames(sim, call, frame):
    """Calls on agents all over the first 1,000, with a frame before each."""
    for number in range(CALLS):
        sim.tick(frame)
        call(sim, number * 37 % min(sim.shape[0], 250))


def seconds_a_call(sizes, call, frame, rounds):
    """For each size, after checking that the households which they have in common agree."""
    sims = [town(agents) for agents in sizes]
    best = np.full(len(sims), np.inf)
    for _, (index, sim) in itertools.product(range(rounds), enumerate(sims)):
        sim.step()
        took = best_seconds({call: partial(frames, sim, call, frame)}, 1)[call]
        best[index] = min(best[index], took / CALLS)
    small, large = (sim.satisfaction for sim in sims)
    np.testing.assert_array_equal(small, large[: len(small)])
    return best


def split_step(sim):
    for number in range(CALLS):
        sim.tick(FRAME)
        write(sim, number * 997 % sim.shape[0])
    sim.step()


def steering(agents):
    """What a day of reading and stepping costs, against a day of `run`."""
    ran, stepped = town(agents), town(agents)

    def steer():
        for _ in range(STEPS_A_DAY):
            _ = stepped.mood, stepped.satisfaction
            stepped.step()

    run = partial(ran.run, days=1, metrics=HOUSEHOLD_METRICS, record=0, progress=False)
    took = best_seconds({"run": run, "steered": steer}, 2 if agents > 500_000 else 5)
    np.testing.assert_array_equal(ran.mood, stepped.mood)
    return took["steered"] / took["run"]


def sizes(scale):
    return 1000, max(*scaled(scale, 100_000), 1000)


def targets(scale=1.0):
    (days,) = scaled(scale, 10)
    rounds = 9 if scale >= 1 else 2
    took = stepping(1000, days, rounds)
    for name, words in [("decider", "step()"), ("orders", "step(orders)")]:
        microseconds = took[name] / (days * STEPS_A_DAY) * 1e6
        label = f"1,000 agents: mood, satisfaction and {words} ({microseconds:.3g} us) against run"
        yield label, took[name] / took["run"], "<= 6"
    for frame, words in [(0, "a write"), (FRAME, "a frame and a write")]:
        small, large = seconds_a_call(sizes(scale), write, frame, 2 * rounds)
        label = f"{words} to one of {sizes(scale)[1]:,} ({large * 1e6:.3g} us) against 1,000"
        yield label, large / small, "<= 2, aim 1"


def measure(scale=1.0):
    many = sizes(scale)[1]
    small, large = seconds_a_call(sizes(scale), order, FRAME, 9)
    yield f"a frame, an order and a stop for one of {many:,} against 1,000", large / small, ""

    for agents in scaled(scale, 1000, 10_000, 100_000, 1_000_000):
        label = f"{agents:,} agents: mood, satisfaction and step() against run, less building"
        yield label, steering(agents), "<= 6"

    sim = town(*scaled(scale, 1_000_000))
    sim.run(hours=3, metrics=[], record=0)
    took = best_seconds({"split": partial(split_step, sim), "whole": sim.step}, 15)
    label = f"a step with {CALLS} frames and writes among {np.prod(sim.shape):,}, against a step"
    yield label, took["split"] / took["whole"], "<= 2"
