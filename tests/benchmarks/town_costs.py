"""A town beside MEmilio's, as it grows, in memory and on two threads.

Each figure is of a week of one-hour steps, in a town that is already built.
"""

import ctypes
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from memory_costs import peak_bytes
from workloads import best_seconds, scaled

import needsim as ns

#: Homes, jobs, shops and pubs, as the peer has; and an infection, which it is spared.
PLAIN = ns.Model.load(Path(__file__).with_name("town.toml")).replace({"step_minutes": 60})
EXAMPLE = ns.example("town").replace({"step_minutes": 60})
DAYS = 7


def _tables(model, people):
    tables = ns.examples.made_up_town(people)
    if model is PLAIN:
        tables["venues"] = tables["venues"].drop(columns="tables")
    return tables


def _week(sim, town=False, **options):
    options = {"metrics": ["mood.mean"], "record": 0, "progress": False} | options
    return sim.run(days=DAYS, town=town, **options)


def _job(model, people, threads=1, **options):
    sim = ns.Simulation(model, **_tables(model, people), threads=threads)
    return partial(_week, sim, **options)


def _nanoseconds(jobs, rounds):
    """Of an agent-step, for jobs whose keys end with their count of people."""
    best = best_seconds(jobs, rounds)
    return {key: seconds / (key[-1] * DAYS * 24) * 1e9 for key, seconds in best.items()}


def _growth(is_plain, people):
    model = PLAIN if is_plain else EXAMPLE
    _job(model, 100)()
    tables = _tables(model, people)
    before = peak_bytes(from_now=True)
    sim = ns.Simulation(model, **tables, threads=1)
    sim.run(days=1, metrics=["mood.mean"], record=0, progress=False, town=False)
    return (peak_bytes() - before) / people


def _bytes_a_person(is_plain, people):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_growth, is_plain, people).result()


def _trips_a_day(people):
    """So that the town is seen to be on the move."""
    trips = _job(PLAIN, people, town=True)().trips["trips"].sum() / people / DAYS
    assert 1.5 < trips < 3, f"people make {trips} trips a day"
    return trips


def _in_a_game(save, people, notices):
    """An hour at a time through the C library, with a poll after each."""
    sys.path.append(str(Path(__file__).parents[1] / "python"))
    from shipping.library import NOTICE, Game

    game, room = Game(saved=save.read_bytes()), np.empty(8 * people, NOTICE)
    game.do("notices_set", int(notices))

    def week():
        for _ in range(DAYS * 24):
            game.do("advance", 1.0)
            if notices:
                game.do("poll", room, len(room), ctypes.byref(ctypes.c_int32()))

    return week


def _by_the_command(folder, tables, sim):
    PLAIN.save(folder / "town.toml")
    tables["map"].points.to_csv(folder / "map.csv")
    tables["venues"].to_csv(folder / "venues.csv")
    sim.people[["household", "home"]].to_csv(folder / "people.csv", index=False)
    words = "run town.toml --map map.csv --venues venues.csv --population people.csv --json"
    words += f" --household household --home home --days {DAYS} --threads 1"
    command = [sys.executable, "-m", "needsim", *words.split()]
    return partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)


def _other_ways_in(people, rounds):
    tables = _tables(PLAIN, people)
    sim = ns.Simulation(PLAIN, **tables, threads=1)
    with tempfile.TemporaryDirectory() as folder:
        sim.save(save := Path(folder, "town.save"))
        jobs = {
            "through C, an hour at a time": _in_a_game(save, people, False),
            "the same, with every notice polled": _in_a_game(save, people, True),
            "the whole command, from CSV files": _by_the_command(Path(folder), tables, sim),
            "run": partial(_week, sim),
        }
        took = best_seconds(jobs, rounds)
    run = took.pop("run")
    for label, seconds in took.items():
        yield f"{label}, against `run`", seconds / run, ""


def _calls_on_one(people):
    sim = ns.Simulation(PLAIN, **_tables(PLAIN, people), threads=1)
    sim.advance(8)
    jobs = {
        "a read": lambda: sim.agent(5)["hunger"],
        "an order": partial(sim.start_action, "eat", agent=5),
        "`explain`": partial(sim.explain, 5),
    }
    for label, seconds in best_seconds(jobs, 5).items():
        yield f"{label} for one agent among {people:,}, ms", 1e3 * seconds, ""


def targets(scale=1.0):
    few, many = scaled(scale, 100_000, 1_000_000)
    yield "trips a person a day", _trips_a_day(few), ""
    jobs = {
        (threads, size): _job(PLAIN, size, threads) for size in (few, many) for threads in (1, 2)
    }
    if find_spec("memilio"):
        import memilio_peer

        jobs["MEmilio", few] = partial(memilio_peer.town(few, max(few // 20, 3)), DAYS)
    cost = _nanoseconds(jobs, 2 if scale >= 1 else 1)
    ours = cost[1, few]
    if theirs := cost.get(("MEmilio", few)):
        label = f"times as fast as MEmilio ({ours:.3g} ns an agent-step to {theirs:.3g})"
        yield f"{few:,} people: {label}", theirs / ours, ">= 2, aim 5"
    yield f"an agent-step at {many:,} people, against that", cost[1, many] / ours, "<= 1.3"
    for size in (few, many):
        yield f"{size:,} people: gain of two threads", cost[1, size] / cost[2, size], ">= 1.5"
    yield f"peak bytes a person, of {many:,}", _bytes_a_person(True, many), "<= 800"


def measure(scale=1.0):
    few, many = scaled(scale, 100_000, 1_000_000)
    jobs = {
        ("plain", few): _job(PLAIN, few),
        ("counted", few): _job(PLAIN, few, town=True, bin_minutes=60),
        ("example", few): _job(EXAMPLE, few),
    }
    cost = _nanoseconds(jobs, 2 if scale >= 1 else 1)
    plain = cost["plain", few]
    yield "with trips, visits and a series, against without", cost["counted", few] / plain, ""
    yield "the example town: ns an agent-step", cost["example", few], ""
    yield "the example town: peak bytes a person", _bytes_a_person(False, many), ""
    yield from _other_ways_in(few, 2 if scale >= 1 else 1)
    yield from _calls_on_one(few)
