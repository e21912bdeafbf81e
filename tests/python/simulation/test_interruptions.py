"""Ctrl-C, other threads, calls from inside an equation, and os.fork."""

import os
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from comparing import FAMILY, Pantry, VectorizedPantry, assert_same_future, farm, readings
from isolation import capped, posix_only

import needsim as ns


def household(agents, **options):
    return ns.Simulation(ns.example("household"), agents, **{"threads": 1, **options})


def maze(agents=200):
    """Every one of 256 actions would relieve every drive, and none can be paid for."""
    needs = [ns.Need(f"n{at}", start=0.1) for at in range(32)]
    gains = {"gold": 1, **{need.name: 0.1 for need in needs}}
    actions = [
        ns.Action(f"a{at}", on_start={"gold": -0.5}, on_finish=gains, minutes=5)
        for at in range(256)
    ]
    model = ns.Model(needs=needs, attributes=[ns.Attribute("gold")], actions=actions)
    return ns.Simulation(model.replace({"decider.plan_depth": 16}), agents, threads=1)


BUSY = {
    "one agent": lambda: household(1),
    "many worlds": lambda: household(4, worlds=3000),
    "two threads": lambda: household(4, worlds=3000, threads=2),
    "one big world": lambda: household(100_000),
    "scalar equation": lambda: ns.Simulation(farm(Pantry()), FAMILY, worlds=20),
    "vectorized equation": lambda: ns.Simulation(farm(VectorizedPantry()), FAMILY, worlds=20),
}


def interrupt(call):
    signal.signal(signal.SIGPROF, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_PROF, 0.15)
    with pytest.raises(KeyboardInterrupt):
        call()


def polls(sim, steps):
    """The part done at each moment at which Ctrl-C could get in."""
    done = [0.0]
    sim._core.poll_without_delay()
    sim.advance(steps * sim.model.step_minutes / 60, done.append)
    return np.array([*done, 1.0])


@pytest.mark.parametrize(
    ("case", "steps", "most_agent_steps"),
    [
        ("one agent", 200_000, 50_000),
        ("many worlds", 200, 500_000),
        ("one big world", 40, 500_000),
        ("scalar equation", 200, 2000),
        ("vectorized equation", 2000, 50_000),
    ],
)
def test_little_work_is_done_between_two_chances_for_ctrl_c(case, steps, most_agent_steps):
    """Each bound is some tens of milliseconds of work, at the speeds in the manual."""
    sim = BUSY[case]()
    between = np.diff(polls(sim, steps)) * steps * np.prod(sim.shape)
    assert between.max() <= most_agent_steps + 1


def test_ctrl_c_gets_a_chance_for_each_agent_who_plans_at_length():
    sim = maze(20)
    assert len(polls(sim, 1)) > 20


@posix_only
@pytest.mark.parametrize(
    ("case", "call"), [*((case, "run") for case in BUSY), ("one agent", "tick")]
)
@capped
def test_ctrl_c_stops_a_run_and_it_can_go_on(case, call):
    stopped, steady = BUSY[case](), BUSY[case]()
    interrupt(lambda: stopped.run(days=1e7, record=0) if call == "run" else stopped.tick(1e11))
    steady.tick(60 * stopped.time)
    for sim in (stopped, steady):
        sim.tick(sim.model.step_minutes)
    assert stopped.time == steady.time
    for name in stopped.model.level_names:
        assert np.array_equal(stopped[name], steady[name])


@posix_only
@capped
def test_ctrl_c_stops_a_single_step_that_takes_seconds():
    sim = maze()
    interrupt(lambda: sim.tick(60))
    assert sim.time < 1


@capped
def test_a_real_interrupt_signal_stops_a_run():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sim = household(4, worlds=1000, threads=2)
    threading.Timer(0.2, signal.raise_signal, (signal.SIGINT,)).start()
    with pytest.raises(KeyboardInterrupt):
        sim.run(days=1e7, record=0)


def test_an_exception_from_a_progress_function_stops_a_run_at_one_moment():
    def give_up(done):
        raise TimeoutError

    stopped, steady = household(4, worlds=40, threads=2), household(4, worlds=40)
    with pytest.raises(TimeoutError):
        stopped.run(days=1e5, record=0, progress=give_up)
    steady.tick(60 * stopped.time)
    assert_same_future(stopped, steady)


CALLS = {
    "tick": lambda sim: sim.tick(60),
    "run": lambda sim: sim.run(hours=1),
    "read": lambda sim: sim["worry"],
    "set": lambda sim: sim.__setitem__("fun", 0),
    "change": lambda sim: sim.change("food", 5),
    "start_action": lambda sim: sim.start_action("work"),
    "add_agent": lambda sim: sim.add_agent(),
    "fork": lambda sim: sim.fork(),
    "explain": lambda sim: sim.explain(),
    "pickle": pickle.dumps,
}


class Meddler(Pantry):
    """Makes one call from the middle of a run."""

    meddle = None

    def get_equation_raw_level(self, agent):
        if self.meddle and agent.time >= 1:
            meddle, self.meddle = self.meddle, None
            meddle()
        return agent["food"]


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("caller", ["the equation", "another thread"])
def test_a_call_in_the_middle_of_a_run_gets_a_clear_error_and_changes_nothing(call, caller):
    equation, refusals = Meddler(), []
    sim, steady = ns.Simulation(farm(equation), 2), ns.Simulation(farm(Pantry()), 2)

    def attempt():
        with pytest.raises(ns.SimulationError, match="middle of another call") as refusal:
            CALLS[call](sim)
        refusals.append(refusal)

    with ThreadPoolExecutor(1) as pool:
        elsewhere = caller == "another thread"
        equation.meddle = (lambda: pool.submit(attempt).result(60)) if elsewhere else attempt
        sim.run(hours=2)
    steady.run(hours=2)
    assert len(refusals) == 1
    assert readings(sim) == readings(steady)


def test_an_equation_may_run_another_simulation():
    equation, other = Meddler(), ns.Simulation(farm(Pantry()))
    equation.meddle = lambda: other.run(hours=3)
    ns.Simulation(farm(equation)).run(hours=2)
    assert other.time == 3


@capped
def test_threads_that_race_on_one_simulation_are_served_or_refused():
    sim, steady = household(4, worlds=300), household(4, worlds=300)

    def attempt(turn):
        try:
            if turn % 3 == 0:
                sim.tick(60)
                return 1
            assert (sim.mood if turn % 3 == 1 else sim.fork().action).shape == (300, 4)
        except ns.SimulationError as error:
            assert "threads must take turns" in str(error)  # noqa: PT017
        return 0

    with ThreadPoolExecutor(4) as pool:
        hours = sum(pool.map(attempt, range(3000)))
    steady.run(hours=hours)
    assert readings(sim) == readings(steady)


@pytest.mark.parametrize("form", [lambda: None, VectorizedPantry], ids=["native", "python"])
def test_threads_may_each_run_their_own_fork(form):
    sim = ns.Simulation(farm(form()), FAMILY, worlds=30)
    forks = [sim.fork() for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        summaries = list(pool.map(lambda fork: fork.run(days=1).summary, forks))
    expected = sim.run(days=1).summary
    assert all(summary.equals(expected) for summary in summaries)


@posix_only
@capped
def test_a_child_of_os_fork_runs_old_and_new_simulations_on_threads():
    sim = household(4, worlds=200, threads=4)
    sim.tick(600)
    if (child := os.fork()) == 0:
        signal.alarm(60)
        fresh = household(4, worlds=200, threads=4)
        sim.tick(600)
        fresh.tick(1200)
        os._exit(0 if readings(sim) == readings(fresh) else 1)
    assert os.waitpid(child, 0)[1] == 0


@capped
def test_python_exits_cleanly_while_a_daemon_thread_is_in_a_run():
    started = threading.Event()
    options = {"days": 1e7, "record": 0, "progress": lambda done: started.set()}
    threading.Thread(target=household(4, worlds=100).run, kwargs=options, daemon=True).start()
    assert started.wait(60)

    class SlowExit:
        def __del__(self, sleep=time.sleep):
            sleep(0.2)

    threading.slow_exit = SlowExit()
