import _thread
import itertools
import threading
import time
from concurrent import futures

import numpy as np
import pytest
import xarray as xr

import needsim as ns
from needsim.experiments import parcels

IN_MAIN = """
    import dataclasses
    import numpy as np
    import needsim as ns

    class Empty(Exception):
        pass

    @dataclasses.dataclass
    class Pantry(ns.DriveTypeEquation):
        full: float

        def get_equation_max(self, agent):
            return self.full

        def get_equation_raw_level(self, agent):
            if agent["food.rate"] < 0:
                raise Empty("the pantry leaks")
            return agent["food"]

        def change_in_output_change(self, agent, drive_type, output_change, mapping):
            return output_change.amount if output_change.target == "food" else 0

    plain = ns.example("household").to_dict() | {"drive_types": {"worry": {"equation": "python"}}}
    model = ns.Model.from_dict(plain, equations={"worry": Pantry(20)})
    grid = {"food.rate": np.linspace(0, 1, 12), "fun.utility": ["x", ns.curves.Power(2)]}

    def sweep(grid=grid, **options):
        metrics = ["mood.mean", "worry.max"]
        return ns.sweep(model, grid, metrics, days=2, agents=2, worlds=2, seed=4, **options)

    def fault(grid, executor):
        try:
            sweep(grid, executor=executor)
        except Exception as error:
            return error

    inline = sweep()
    assert len(np.unique(inline["mood.mean"])) == 48

    def check(executor):
        assert sweep(executor=executor).identical(inline)
        error = fault({"food.rate": [1, -1]}, executor)
        assert type(error) is Empty and str(error) == "the pantry leaks", repr(error)
        error = fault({"fun.decay": [0.1, "sqrt(5 - time)"]}, executor)
        assert type(error) is ns.SimulationError and "'sqrt(5 - time)'}" in str(error), repr(error)
"""


def test_a_class_from_a_notebook_sweeps_on_a_spawned_process_pool(python):
    python(
        IN_MAIN,
        """
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        with ProcessPoolExecutor(2, mp_context=get_context("spawn")) as pool:
            check(pool)
        """,
    )


def test_a_dask_cluster_gives_the_same_results_even_if_a_worker_is_closed_midway(python):
    python(
        IN_MAIN,
        """
        import gc
        import time
        from distributed import Client, LocalCluster

        options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
        options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
        with LocalCluster(n_workers=2, processes=True, **options) as cluster:
            with Client(cluster) as client:
                gc.disable()  # So that what a traceback keeps stays on the cluster.
                check(client)

                def interrupt(done):
                    if done > 0:
                        raise KeyboardInterrupt

                try:
                    ns.sweep(model, grid, None, days=30, worlds=30, executor=client,
                             progress=interrupt)
                except KeyboardInterrupt:
                    deadline = time.monotonic() + 20
                    tasks = cluster.scheduler.tasks
                    while any(task.state != "memory" for task in list(tasks.values())):
                        assert time.monotonic() < deadline, "the tasks were not cancelled"
                        time.sleep(0.05)
                else:
                    raise AssertionError("it was not interrupted")

                closed_at = []

                def close_a_worker(done):
                    if done > 0 and not closed_at:
                        closed_at.append(done)
                        cluster.sync(cluster.workers[0].close)

                longer = {"food.rate": np.linspace(0, 1, 50), "fun.utility": ["x", "x**2"]}
                swept = sweep(longer, executor=client, progress=close_a_worker)
                assert closed_at[0] < 0.9, closed_at
                assert len(client.nthreads()) == 1
        assert swept.identical(sweep(longer))
        """,
    )


def test_every_experiment_gives_the_same_on_a_thread_pool(household):
    bounds = {"energy.decay": (0.02, 0.1)}
    options = {"days": 1, "agents": 4, "worlds": 3}

    def results(executor):
        options["executor"] = executor
        grid = {"energy.decay": np.linspace(0.02, 0.1, 50)}
        tuning = ns.tune(household, bounds, {"mood.mean": 0.6}, 50, **options)
        with pytest.raises(AssertionError) as failure:
            ns.testing.assert_never(household, "fun < 0.4", **options | {"worlds": 50})
        return [
            ns.sweep(household, grid, None, **options),
            ns.sensitivity(household, bounds, "mood.mean", 16, **options),
            tuning.history.to_xarray().assign_attrs(tuning.achieved, failure=str(failure.value)),
        ]

    with futures.ThreadPoolExecutor(2) as pool:
        for pooled, inline in zip(results(pool), results(None), strict=True):
            xr.testing.assert_identical(pooled, inline)


class Stalled(futures.Executor):
    """Takes tasks and never starts them."""

    def __init__(self):
        self.submitted = []

    def submit(self, fn, /, *args):
        self.submitted.append(futures.Future())
        return self.submitted[-1]


def endless_sweep(executor):
    """Presses Ctrl-C during a sweep that would take days."""
    timer = threading.Timer(0.3, _thread.interrupt_main)
    grid = {"fun.decay": np.linspace(0, 1, 5000)}

    def press_soon(done):
        if timer.ident is None:
            timer.start()

    with pytest.raises(KeyboardInterrupt):
        ns.sweep(
            ns.example("household"),
            grid,
            "mood.mean",
            days=1e7,
            executor=executor,
            progress=press_soon,
        )
    timer.join()


def test_ctrl_c_stops_a_sweep():
    endless_sweep(None)


def test_ctrl_c_cancels_every_task_that_was_submitted(household):
    executor = Stalled()

    def press(done):
        if executor.submitted:
            raise KeyboardInterrupt

    grid = {"fun.decay": np.linspace(0, 1, 500)}
    with pytest.raises(KeyboardInterrupt):
        ns.sweep(household, grid, "mood.mean", days=9, executor=executor, progress=press)
    assert len(executor.submitted) > 1
    assert all(future.cancelled() for future in executor.submitted)


def test_ctrl_c_stops_the_running_tasks_of_a_thread_pool():
    with futures.ThreadPoolExecutor(1) as pool:
        endless_sweep(pool)
        assert pool.submit(time.time).result(timeout=30)


def test_an_executor_that_drops_its_tasks_ends_the_sweep(household):
    executor = Stalled()

    def drop(done):
        for future in executor.submitted:
            future.cancel()

    with pytest.raises(futures.CancelledError):
        ns.sweep(household, {"fun.decay": [0.1]}, None, days=1, executor=executor, progress=drop)


def test_an_equation_that_cannot_travel_is_explained():
    class Locked(ns.ExpressionEquation):
        lock = threading.Lock()

    model = ns.Model(drive_types=[ns.DriveType("worry", equation=Locked(raw=1, max=2))])
    with pytest.raises(TypeError, match="travel by cloudpickle"):
        ns.sweep(model, {"worry.weight": [1]}, "mood.mean", days=1, executor=Stalled())


HEAVY = """
    import os
    import numpy as np
    import needsim as ns

    class Heavy(ns.ExpressionEquation):
        ballast = b"ballast" * 20_000

    drive = ns.DriveType("worry", equation=Heavy(raw="fun", max=1))
    model = ns.Model(needs=[ns.Need("fun")], drive_types=[drive], step_minutes=720)

    def count_models(executor, submitter):
        submit, carried = submitter.submit, []

        def spy(function, *args, **options):
            carried.append(any(isinstance(arg, bytes) and b"ballast" in arg for arg in args))
            return submit(function, *args, **options)

        submitter.submit = spy
        grid = {"fun.decay": np.linspace(0, 0.04, 4), "start_hour": np.linspace(0, 23, 40)}
        swept = ns.sweep(model, grid, "worry.last", days=1, executor=executor)
        assert np.allclose(swept["worry.last"][..., 0].T, 2400 * grid["fun.decay"])
        assert len(carried) >= 40
        return sum(carried)
"""


def test_the_model_travels_about_once_to_each_worker(python):
    python(
        HEAVY,
        """
        from concurrent.futures import ProcessPoolExecutor
        from distributed import Client

        with ProcessPoolExecutor(1) as pool:
            assert count_models(pool, pool) == 1
        options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
        options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
        with Client(processes=False, host="127.0.0.1", protocol="tcp://", **options) as client:
            assert count_models(client, client) == 1
        """,
    )


class TakingTurns(futures.Executor):
    """Workers, each with a memory of its own, that take the tasks in the order of `turns`."""

    _max_workers = 2

    def __init__(self, turns, monkeypatch):
        self.turns, self.monkeypatch = turns, monkeypatch
        self.memories, self.carried = {}, []

    def submit(self, fn, /, *args):
        memory = self.memories.setdefault(next(self.turns), {})
        self.monkeypatch.setattr(parcels, "_unpacked", memory)
        self.carried.append(args[1] is not None)
        future = futures.Future()
        future.set_result(fn(*args))
        return future


def test_a_late_worker_gets_the_model_and_a_search_sends_it_only_once(household, monkeypatch):
    arguments = (household, {"start_hour": (0, 23)}, {"mood.mean": 2}, 70)
    pool = TakingTurns(itertools.chain([0] * 30, [1] * 3, itertools.cycle([1, 0])), monkeypatch)
    pooled = ns.tune(*arguments, days=0.01, executor=pool)
    assert pooled.history.equals(ns.tune(*arguments, days=0.01).history)
    assert sum(pool.carried) == 2 + 2  # At the start, and when the late one first lacks it.


def test_workers_that_last_for_one_task_are_served_too(household, monkeypatch):
    arguments = (household, {"start_hour": np.linspace(0, 23, 30)}, "mood.mean")
    pooled = ns.sweep(*arguments, days=0.01, executor=TakingTurns(itertools.count(), monkeypatch))
    assert pooled.identical(ns.sweep(*arguments, days=0.01))


def test_many_late_workers_do_not_make_every_task_carry_the_model(household, monkeypatch):
    late = [worker for worker in range(8) for _ in range(70)]
    pool = TakingTurns(itertools.chain(late, itertools.repeat(7)), monkeypatch)
    grid = {"start_hour": np.linspace(0, 23, 400)}
    ns.sweep(household, grid, "mood.mean", days=0.01, executor=pool)
    assert 4 * 2 < sum(pool.carried) < 400 / 10
