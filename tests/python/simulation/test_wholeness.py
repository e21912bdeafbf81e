"""A call that is stopped at any point has happened wholly or not at all.

Each call is stopped at seeded points of three kinds: a line of Python, a call of a Python
equation, and a chance that the core gives to Ctrl-C.
"""

import functools
import random
import sys
from contextlib import suppress

import numpy as np
import pytest
from comparing import FAMILY, Pantry, farm, readings

import needsim as ns
from needsim.simulation.simulation import setup_of

# A stop between an `open` and its `with` leaves the file to the collector, as Ctrl-C can.
pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")


class Fuse:
    """Counts the points that pass, and raises KeyboardInterrupt at the one that is `due`."""

    def __init__(self, due=None):
        self.due, self.passed = due, 0

    def __call__(self, *ignored):
        self.passed += 1
        if self.passed == self.due:
            raise KeyboardInterrupt
        return self


class Brittle(Pantry):
    fuse = None

    def get_equation_raw_level(self, agent):
        if self.fuse:
            self.fuse()
        return agent["food"]

    def change_in_output_change(self, *arguments):
        if self.fuse:
            self.fuse()
        return super().change_in_output_change(*arguments)


class VectorizedBrittle(Brittle):
    vectorized = True


NATIVE, SCALAR, VECTORIZED = farm(), farm(Brittle()), farm(VectorizedBrittle())


def equation_of(model):
    return model.drive_types[-1].equation


def reach(moment, model, worlds, threads=1):
    """A new simulation at a boundary, or in mid-step with or without an order that waits."""
    overrides = {"appetite": np.linspace(0.8, 1.6, 5)}
    sim = ns.Simulation(model, FAMILY, worlds=worlds, seed=3, overrides=overrides, threads=threads)
    sim.tick(30)
    if moment == "after an order":
        sim.tick(3.75)
        sim.start_action("sleep", (slice(None), [1, 2]))
    if moment != "at a boundary":
        sim.tick(3.75)
    return sim


MOMENTS = ["at a boundary", "in mid-step", "after an order"]
MOVES = {
    "frame": lambda sim: sim.tick(1.875),
    "tick": lambda sim: sim.tick(50.625),
    "run": lambda sim: sim.run(hours=0.84375, record="all", measures={"low": "fun < 0.5"}),
}
CHANGES = {
    "set": lambda sim: sim.__setitem__(("fun", slice(None), [0, 3]), [0.25, 0.75]),
    "set a stock": lambda sim: sim.__setitem__("food", 7),
    "change": lambda sim: sim.change("injury", 5),
    "start_action": lambda sim: sim.start_action("eat"),
    "add_agent": lambda sim: sim.add_agent("Ann", "child"),
    "add_agent of a new type": lambda sim: sim.add_agent("Ann"),
    "set_speed": lambda sim: sim.clock.set_speed(ns.GameSpeed.FAST),
    "seconds_per_hour": lambda sim: setattr(sim.clock, "seconds_per_hour", 20),
    "fork": lambda sim: sim.fork({"appetite": 2, "food.capacity": 3}),
    "read": lambda sim: (sim.mood, sim.agent(1)["worry"]),
}
CALLS = MOVES | CHANGES
#: In mid-step these set no slope, so they call no equation.
KEEP_SLOPES = {"frame", "set", "set a stock", "change", "fork"}


def portrait(sim):
    """Who is in it, its clock, all that it shows and all that it keeps."""
    state, clock = sim.__getstate__()["state"], sim.clock
    return {
        "people": (sim.shape, setup_of(sim).groups, dict(setup_of(sim).names)),
        "clock": (clock.speed, clock.fast_multiplier, clock.seconds_per_hour),
        **{name: kept.tobytes() for name, kept in (state["columns"] | state["waiting"]).items()},
        **readings(sim),
    }


def future(sim):
    data = sim.run(hours=1, record="all")._data
    arrays = data.summary, data.actions, *data.series.values(), *vars(data.episodes).values()
    return [array.tobytes() for array in arrays if array is not None]


def reloaded(sim, path):
    sim.save(path)
    own = equation_of(sim.model)
    return ns.Simulation.load(path, {"worry": own} if isinstance(own, Pantry) else None)


def at_lines(call, sim, fuse):
    def trace(frame, *event):
        # Unlike Ctrl-C, a tracer can raise as a `with` ends. Python 3.11's `cached_property`
        # would then keep its lock for good, and hang a later test's threads.
        holds_a_lock = frame.f_code is functools.cached_property.__get__.__code__
        return None if holds_a_lock else fuse(frame, *event)

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        call(sim)
    finally:
        sys.settrace(before)


def in_equations(call, sim, fuse):
    equation_of(sim.model).fuse = fuse
    try:
        call(sim)
    finally:
        equation_of(sim.model).fuse = None


def at_polls(call, sim, fuse):
    sim._core.poll_without_delay()
    call(sim, fuse)


def points(stop, call, build, most):
    """The first and the last points of the call, and a seeded choice of those between."""
    for _ in range(2):  # The first time fills caches.
        stop(call, build(), counter := Fuse())
    every = range(1, counter.passed + 1)
    if len(every) <= most:
        return every
    return sorted({every[0], *every[-3:], *random.Random(0).sample(every, most - 4)})


def stopped_everywhere(stop, call, build, most):
    """Gives each point, and a simulation whose call was stopped there."""
    for due in points(stop, call, build, most):
        sim, fuse = build(), Fuse(due)
        with suppress(KeyboardInterrupt):
            stop(call, sim, fuse)
            assert fuse.passed < due or stop is at_lines, f"the stop at point {due} was swallowed"
        yield due, sim


def check(stop, call, build, path, *, most, moves):
    """Returns where each stop left the simulation: "before", "after", or a time between."""
    before, after = build(), build()
    stop(call, after, Fuse())
    whole = {"before": before, "after": after}
    portraits = {name: portrait(sim) for name, sim in whole.items()}
    futures, outcomes = {}, []
    for due, sim in stopped_everywhere(stop, call, build, most):
        if moves and before.time < sim.time < after.time and sim.time not in whole:
            whole[sim.time] = twin = build()
            twin.advance(sim.time - twin.time)
            portraits[sim.time] = portrait(twin)
        found = portrait(sim)
        outcome = next((name for name, each in portraits.items() if each == found), None)
        assert outcome is not None, (
            f"stopped at point {due} and time {sim.time}, it differs from before in "
            f"{[name for name in found if found[name] != portraits['before'].get(name)]}"
        )
        if outcome not in futures:
            futures[outcome] = future(whole[outcome].fork())
            assert future(reloaded(sim, path)) == futures[outcome], due
        if outcome == "before" and due % 2:
            stop(call, sim, Fuse())
            assert portrait(sim) == portraits["after"], f"called again after point {due}"
        else:
            assert future(sim) == futures[outcome], due
        outcomes.append(outcome)
    return outcomes


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("name", CALLS)
def test_a_call_stopped_at_any_line_of_python_is_whole(name, moment, tmp_path):
    build = functools.partial(reach, moment, NATIVE, 2)
    outcomes = check(at_lines, CALLS[name], build, tmp_path / "save", most=12, moves=name in MOVES)
    assert set(outcomes) == ({"before"} if name in ("fork", "read") else {"before", "after"})


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("name", sorted(CALLS.keys() - {"set_speed", "seconds_per_hour"}))
def test_a_call_stopped_in_any_call_of_an_equation_is_whole(name, moment, tmp_path):
    build = functools.partial(reach, moment, SCALAR, 2)
    outcomes = check(
        in_equations, CALLS[name], build, tmp_path / "save", most=8, moves=name in MOVES
    )
    if moment == "in mid-step":
        assert not outcomes if name in KEEP_SLOPES else "before" in outcomes
    assert name in MOVES or "after" not in outcomes


@pytest.mark.parametrize("moment", ["at a boundary", "after an order"])
@pytest.mark.parametrize("name", ["tick", "start_action", "add_agent"])
def test_a_call_stopped_after_some_of_its_tiles_is_whole(name, moment, tmp_path):
    """An equation is asked about 4,096 agents at a time."""
    build = functools.partial(reach, moment, VECTORIZED, 900)
    outcomes = check(
        in_equations, CALLS[name], build, tmp_path / "save", most=4, moves=name in MOVES
    )
    assert moment == "at a boundary" or "before" in outcomes


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize(("worlds", "threads", "hours"), [(1, 1, 2600), (30, 2, 100)])
@pytest.mark.parametrize("measured", [False, True])
def test_a_run_stopped_at_any_chance_for_ctrl_c_stands_on_its_own_path(
    measured, worlds, threads, hours, moment, tmp_path
):
    """The long run is of several slices, each of which is kept or lost as one."""

    def call(sim, progress):
        if measured:
            sim.run(hours=hours + 1 / 32, metrics="mood.mean", record=1, progress=progress)
        else:
            sim.advance(hours + 1 / 32, progress)

    build = functools.partial(reach, moment, NATIVE, worlds, threads)
    outcomes = check(at_polls, call, build, tmp_path / "save", most=6, moves=True)
    assert threads > 1 or any(isinstance(outcome, float) for outcome in outcomes)


@pytest.mark.parametrize("moment", MOMENTS)
def test_a_save_stopped_at_any_line_leaves_the_old_file_or_the_new(moment, tmp_path):
    path, sim = tmp_path / "save", reach(moment, NATIVE, 2)
    sim.save(path)
    new, expected = path.read_bytes(), portrait(sim)
    ns.Simulation(ns.example("basic")).save(path)
    old, found = path.read_bytes(), set()

    def build():
        path.write_bytes(old)
        return sim

    def from_the_draft_on(call, sim, fuse):
        """Nearly all other lines only turn the model into a table."""
        files = ("files.py", "saving.py")
        at_lines(
            call, sim, lambda frame, *_: fuse if frame.f_code.co_filename.endswith(files) else None
        )

    for stop, most in [(at_lines, 8), (from_the_draft_on, 30)]:
        for due in points(stop, lambda sim: sim.save(path), build, most):
            with suppress(KeyboardInterrupt):
                stop(lambda sim: sim.save(path), build(), Fuse(due))
            found.add(path.read_bytes())
    assert found == {old, new}
    assert portrait(sim) == expected


def test_a_load_stopped_at_any_line_can_be_tried_again(tmp_path):
    sim = reach("after an order", NATIVE, 2)
    sim.save(tmp_path / "save")
    expected = portrait(sim)
    for _, path in stopped_everywhere(at_lines, ns.Simulation.load, lambda: tmp_path / "save", 10):
        assert portrait(ns.Simulation.load(path)) == expected
