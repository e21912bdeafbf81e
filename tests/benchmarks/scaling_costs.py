"""How needsim's cost moves with threads, size, metrics and the model."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from social_workloads import contagion, friends
from workloads import HOUSEHOLD, best_seconds, decay, household, live, scaled, scaled_larder

import needsim as ns


def twice_at_once(job):
    """Two runs that share nothing show what the machine's second processor is worth just now."""
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(job)
        job()
        other.result()


def targets(scale=1.0):
    agents, days = scaled(scale, 100_000, 2)
    crowds = {
        f"one household of {agents:,}": partial(
            household, 1, days, model=scaled_larder(agents), agents=agents
        ),
        f"contagion among {agents:,}": partial(contagion, friends(agents), days),
    }
    for label, crowd in crowds.items():
        jobs = {threads: partial(crowd, threads=threads) for threads in (1, 2)}
        np.testing.assert_array_equal(jobs[1](), jobs[2](), err_msg=label)
        jobs["twice"] = partial(twice_at_once, jobs[1])
        took = best_seconds(jobs, 9 if scale >= 1 else 1)
        label = f"{label}: speed on 2 threads against 1 ({took[1]:.3g} s)"
        yield label, took[1] / took[2], ">= 1.5, aim 1.9"
        yield "  two separate runs at once, against in turn", 2 * took[1] / took["twice"], ""


def measure(scale=1.0):
    agents, worlds, days = scaled(scale, 100_000, 2500, 30)
    village = ns.example("village")
    villages = max(worlds // 4, 1)
    jobs = {
        "decay": partial(decay, agents, 1),
        "decay, 2 threads": partial(decay, agents, 1, threads=2),
        "decay, agents": partial(decay, 10 * agents, 1),
        "decay, days": partial(decay, agents, 10),
        "household": partial(household, worlds, days),
        "household, 2 threads": partial(household, worlds, days, threads=2),
        "household, agents": partial(household, 10 * worlds, days),
        "household, days": partial(household, worlds, 10 * days),
        "one world": partial(
            household, 1, days, model=scaled_larder(4 * worlds), agents=4 * worlds
        ),
        "defaults": partial(live, HOUSEHOLD, 4, days, worlds=worlds),
        "village": partial(
            live,
            village,
            {"adult": 2, "child": 2},
            days,
            worlds=villages,
            metrics="mood.mean",
            record=0,
        ),
    }
    took = best_seconds(jobs, 5 if scale >= 1 else 1)

    rows = []
    for model in ("decay", "household"):
        rows.append(
            (f"{model}: 2 threads against 1", took[model] / took[f"{model}, 2 threads"], ">= 1.7")
        )
        for more in ("agents", "days"):
            growth = took[f"{model}, {more}"] / took[model] / 10
            rows.append(
                (f"{model}: cost of an agent-step at 10 times the {more}", growth, "<= 1.2")
            )
    against = {name: seconds / took["household"] for name, seconds in took.items()}
    village_steps = 4 * villages * days * 1440 / village.step_minutes
    return [
        *rows,
        (
            f"household: one world of {4 * worlds:,} against worlds of 4",
            against["one world"],
            "<= 2",
        ),
        (
            "household: default metrics and recording against four metrics",
            against["defaults"],
            "<= 1.6",
        ),
        ("village: ns an agent-step", took["village"] / village_steps * 1e9, ""),
    ]
