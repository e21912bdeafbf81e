import _thread
import threading
import time
from concurrent import futures

import numpy as np
import pytest
import xarray as xr

import needsim as ns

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
        import time
        from distributed import Client, LocalCluster

        options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
        options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
        with LocalCluster(n_workers=2, processes=True, **options) as cluster:
            with Client(cluster) as client:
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
