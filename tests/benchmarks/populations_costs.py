"""What a population in uneven, shuffled households costs, and a series by group."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import pandas as pd
from memory_costs import peak_bytes
from workloads import HOUSEHOLD, HOUSEHOLD_METRICS, best_seconds, live

import needsim as ns

#: The household with a larder in proportion to its size, and two types that eat alike.
MODEL = ns.Model.from_dict(
    HOUSEHOLD.to_dict() | {"agent_types": {"adult": {}, "child": {}}}
).replace(
    {
        path: f"{HOUSEHOLD.get(path) / 4} * household_size"
        for path in ("food.start", "food.capacity", "food.rate")
    }
)
#: Every 25 people live in these 10 households.
SIZES = [1, 1, 1, 2, 2, 2, 3, 4, 4, 5]
OPTIONS = {"metrics": HOUSEHOLD_METRICS, "record": 0}


def table(people):
    """Shuffled rows with an id, a household, a type, a weight, a trait and a label."""
    draw = np.random.default_rng(0)
    sizes = np.tile(SIZES, people // sum(SIZES))
    columns = {
        "hh": draw.permutation(np.repeat(np.arange(len(sizes)), sizes)),
        "status": pd.Categorical.from_codes(draw.integers(2, size=people), ["adult", "child"]),
        "wgt": draw.uniform(0.5, 2, people),
        "chronotype": draw.uniform(-0.75, 0.75, people),
        "region": pd.Categorical.from_codes(draw.integers(5, size=people), [*"ABCDE"]),
    }
    return pd.DataFrame(columns, index=draw.permutation(people))


def population(frame):
    return ns.Population(frame, household="hh", type="status", weight="wgt")


def build(frame, threads=1):
    return ns.Simulation(MODEL, population(frame), threads=threads)


def survey(frame, days, **options):
    return live(MODEL, population(frame), days, **OPTIONS, **options)


def _growth(people):
    survey(table(100), 1)
    frame = table(people)
    before = peak_bytes(from_now=True)
    survey(frame, 1, threads=2)
    return (peak_bytes() - before) / people


def measure(scale=1.0):
    some, many = (max(round(full * scale / 400), 1) * 400 for full in (10_000, 1_000_000))
    days, rounds = max(round(30 * scale), 1), 5 if scale >= 1 else 1
    frame = table(some)
    jobs = {
        "worlds": partial(live, HOUSEHOLD, 4, days, worlds=some // 4, **OPTIONS),
        "table": partial(survey, frame, days),
        "series": partial(survey, frame, days, bin_minutes=30, by="region"),
    }
    took = best_seconds(jobs, rounds)
    label = f"{some:,} people in uneven households against worlds of 4"
    yield label, took["table"] / took["worlds"], "<= 1.3"
    label = "the same with a half-hourly series in 5 groups, against none"
    yield label, took["series"] / took["table"], "<= 2"

    frames = {people: table(people) for people in (many // 16, many // 4, many)}
    took = best_seconds({people: partial(build, each) for people, each in frames.items()}, rounds)
    for people, seconds in took.items():
        yield f"ns a person to build {people:,} from their table", seconds / people * 1e9, ""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        used = pool.submit(_growth, many).result()
    yield f"peak bytes a person beyond the table, {many:,} people for 1 d", used, "<= 400"

    sims = {threads: build(frames[many], threads) for threads in (1, 2)}
    runs = {n: partial(sim.run, days=1, progress=False, **OPTIONS) for n, sim in sims.items()}
    took = best_seconds(runs, rounds)
    label = f"a day of {many:,} people in {many * 2 // 5:,} households: 2 threads against 1"
    yield label, took[1] / took[2], ">= 1.7"
