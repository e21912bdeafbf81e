import dataclasses
import os
import signal
import subprocess
import sys
from concurrent import futures

import numpy as np
import pandas as pd
import pytest

import needsim as ns
from needsim.experiments import batches, sizes
from needsim.experiments.checkpoints import Checkpoint
from needsim.experiments.experiment import Experiment

FADING = ns.Model(needs=[ns.Need("fun", start="uniform(0.9, 1)", decay=0.001)], step_minutes=240)
BOUNDS = {"fun.decay": (0, 0.03)}
GRID = {"fun.decay": [0.01, 0.02, 0.03], "step_minutes": [60, 120]}

CALLS = {
    "sweep": lambda **more: ns.sweep(FADING, GRID, None, days=1, worlds=7, **more).to_dataframe(),
    "weights": lambda **more: ns.sweep(
        ns.example("basic"), {"fun.weight": [1, 2, 3]}, "mood.mean", days=0.1, worlds=30, **more
    ).to_dataframe(),
    "sweep_points": lambda **more: ns.sweep_points(
        FADING, {"fun.decay": [0.01, "0.02 * fun", 0.03]}, "fun.last", days=1, worlds=9, **more
    ),
    "sensitivity": lambda **more: ns.sensitivity(
        FADING, BOUNDS, "fun.last", 16, days=1, **more
    ).to_dataframe(),
    "tune": lambda **more: ns.tune(FADING, BOUNDS, {"fun.last": 2}, 60, days=1, **more).history,
}


def sweep(checkpoint, **changes):
    arguments = {"model": FADING, "grid": GRID, "metrics": "fun.last", "days": 1}
    return ns.sweep(**arguments | changes, checkpoint=checkpoint)


def worlds_in(runs):
    """The worlds that have been run since it was last asked."""
    count = sum(worlds for worlds, _ in runs)
    runs.clear()
    return count


def stop_at(part):
    def press(done):
        if done >= part:
            raise KeyboardInterrupt

    return press


@pytest.fixture
def path(tmp_path):
    return tmp_path / "work.checkpoint"


@pytest.mark.parametrize("name", CALLS)
def test_a_stopped_call_goes_on_with_other_batches_and_repeats_nothing(
    name, path, runs, monkeypatch
):
    call = CALLS[name]
    unbroken, whole = call(), worlds_in(runs)
    with monkeypatch.context() as patch:
        patch.setattr(batches, "BATCH_BYTES", 800)
        with pytest.raises(KeyboardInterrupt):
            call(checkpoint=path, threads=1, progress=stop_at(0.5))
    under_way = runs[-1][0]
    before = worlds_in(runs)
    with futures.ThreadPoolExecutor(2) as pool:
        assert call(checkpoint=str(path), executor=pool, threads=2).equals(unbroken)
    assert 0 < before < whole <= before + worlds_in(runs) <= whole + under_way
    assert call(checkpoint=path).equals(unbroken)
    assert runs == []


KILLED = """
import sys
import numpy as np
import pandas as pd
import needsim as ns

run, started = ns.Simulation.run, []

def announce(self, **options):
    if self.shape[-1]:
        started.append(self)
        if len(started) == {batch}:
            options["progress"] = lambda done: (print("running", flush=True), sys.stdin.read())
        print(self.shape[0], flush=True)
    return run(self, **options)

ns.Simulation.run = announce
checkpoint = sys.argv[1]
{call}
"""
LONG_SWEEP = """ns.sweep(ns.example("household"), {"fun.decay": np.linspace(0, 0.2, 700)}, None,
    days=10, agents=4, worlds=3, threads=1, checkpoint=checkpoint)"""
LONG_TUNING = """ns.tune(ns.example("household"), {"fun.decay": (0, 1), "food.rate": (0, 1)},
    {"mood.mean": 2}, 200, days=0.5, agents=2, checkpoint=checkpoint)"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGKILL")
@pytest.mark.parametrize(
    ("call", "batch"), [(LONG_SWEEP, 3), (LONG_TUNING, 7)], ids=["sweep", "tune"]
)
def test_a_killed_call_redoes_only_the_batch_that_was_running(call, batch, path, runs):
    command = [sys.executable, "-c", KILLED.format(call=call, batch=batch), path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        *finished, _ = [int(child.stdout.readline()) for _ in range(batch)]
        assert child.stdout.readline() == b"running\n"
        child.send_signal(signal.SIGKILL)
        assert child.wait() == -signal.SIGKILL

    unbroken, whole = eval(call, {"ns": ns, "np": np, "checkpoint": None}), worlds_in(runs)
    resumed = eval(call, {"ns": ns, "np": np, "checkpoint": path})
    assert worlds_in(runs) == whole - sum(finished)
    if isinstance(unbroken, ns.Tuning):
        assert resumed.history.equals(unbroken.history)
        assert vars(resumed) | {"history": None} == vars(unbroken) | {"history": None}
    else:
        assert resumed.identical(unbroken)


def test_a_file_that_is_cut_anywhere_loses_only_its_torn_batch(path, runs):
    unbroken = sweep(path)
    whole = path.read_bytes()
    first_end = whole.rindex(b"\n\n")  # There are two batches, of three worlds each.
    header_end = whole.index(b"\n")
    edges = [0, 1, header_end, header_end + 1, first_end - 1, first_end, first_end + 1]
    for size in [*edges, *range(5, len(whole) - 2, 37), len(whole) - 2]:
        path.write_bytes(whole[:size])
        runs.clear()
        assert sweep(path).identical(unbroken)
        assert worlds_in(runs) == (3 if size >= first_end else 6)
        assert sweep(path).identical(unbroken)
        assert runs == []


def test_a_damaged_batch_is_run_again(path, runs):
    unbroken = sweep(path)
    data = bytearray(path.read_bytes())
    data[data.rindex(b"\n\n") - 5] ^= 1
    path.write_bytes(data + bytes(100))
    runs.clear()
    assert sweep(path).identical(unbroken)
    assert worlds_in(runs) == 3


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"model": FADING.replace({"fun.start": 1})}, "model"),
        ({"grid": GRID | {"fun.decay": [0.01, 0.02, 0.04]}}, "grid"),
        ({"grid": GRID | {"fun.decay": [0.03, 0.02, 0.01]}}, "grid"),
        ({"metrics": "fun.mean"}, "metrics"),
        ({"days": 2, "seed": 1}, "days and seed"),
        ({"warmup_days": 1}, "warmup_days"),
        ({"agents": 2}, "groups"),
        ({"worlds": 2}, "worlds"),
        ({"measures": {"low": "fun < 1"}}, "measures"),
    ],
)
def test_another_experiments_checkpoint_is_refused_and_left_alone(path, runs, change, named):
    sweep(path)
    before = path.read_bytes()
    runs.clear()
    with pytest.raises(ValueError, match=f"work.checkpoint .*differs in its {named}.*another path"):
        sweep(path, **change)
    assert (path.read_bytes(), runs) == (before, [])


@pytest.mark.parametrize(
    ("is_affected", "grid", "ages"),
    [
        (lambda agent: agent["age"] >= 65, {"age": [30, 70]}, None),
        (lambda agent: agent["age"] == 67.5, {"age": [30, 67.5]}, None),
        (lambda agent: agent["age"] == 67.5, {"worry.weight": [1, 2]}, [30, 67.5]),
        (lambda agent: agent.name == "bo", {"worry.weight": [1, 2]}, [30, 30]),
    ],
)
def test_a_setting_that_only_some_agents_or_points_read_is_never_stale(
    path, monkeypatch, is_affected, grid, ages
):
    class Pension(ns.ExpressionEquation):
        def get_equation_max(self, agent):
            return float(os.environ["PENSION"]) if is_affected(agent) else 2

    drive = ns.DriveType("worry", equation=Pension(raw=1, max=2))
    model = ns.Model(drive_types=[drive], parameters={"age": 30}, step_minutes=240)
    people = ages and ns.Population(pd.DataFrame({"age": ages, "n": ["al", "bo"]}), name="n")

    def highest(pension):
        monkeypatch.setenv("PENSION", pension)
        swept = ns.sweep(model, grid, "worry.max", days=1, agents=people or 1, checkpoint=path)
        return float(swept["worry.max"].max())

    assert highest("4") == highest("4") == 75
    try:
        outcome = highest("10")
    except ValueError as error:
        outcome = "refused" if "checkpoint of another experiment" in str(error) else error
    assert outcome in (90, "refused")


def test_bounds_targets_budget_and_the_kind_of_call_count_too(path):
    arguments = {"bounds": {"fun.decay": (0.01, 0.03)}, "targets": {"fun.last": 2}, "budget": 5}
    ns.tune(FADING, **arguments, days=1, checkpoint=path)
    others = {"bounds": {"fun.decay": ns.log(0.01, 0.03)}, "targets": {"fun.last": 3}, "budget": 6}
    for name, other in others.items():
        with pytest.raises(ValueError, match=f"differs in its {name},"):
            ns.tune(FADING, **arguments | {name: other}, days=1, checkpoint=path)
    with pytest.raises(ValueError, match="another kind of experiment"):
        sweep(path)


def test_a_new_field_of_an_experiment_counts_by_itself(path):
    wider = dataclasses.make_dataclass("Wider", ["ages"], bases=(Experiment,), frozen=True)
    fields = vars(Experiment.of(FADING, "fun.last", 1, 1, 1, 0, 0, None, None))
    Checkpoint(path, wider(**fields, ages=np.zeros(5000)), {}).keep(b"k", [0], np.zeros((1, 1)))
    Checkpoint(path, wider(**fields, ages=np.zeros(5000)), {})
    with pytest.raises(ValueError, match="differs in its ages"):
        Checkpoint(path, wider(**fields, ages=np.eye(1, 5000, 2500)[0]), {})


@pytest.mark.parametrize(
    "content", [b"notes", b"\n", bytes(200_000), b"needsim-checkpoint 2 {}\n"], ids=range(4)
)
def test_a_file_that_is_no_checkpoint_is_refused_and_left_alone(path, content):
    path.write_bytes(content)
    with pytest.raises(ValueError, match="is not a checkpoint"):
        sweep(path)
    assert path.read_bytes() == content


def test_a_path_that_cannot_serve_is_refused_before_any_work(tmp_path, runs):
    with pytest.raises(ValueError, match="not a regular file"):
        sweep(tmp_path)
    with pytest.raises(FileNotFoundError, match="cannot write the checkpoint.*absent"):
        sweep(tmp_path / "absent" / "file")
    with pytest.raises(TypeError, match="checkpoint must be a file's path"):
        sweep(True)
    assert runs == []


def test_a_call_that_was_refused_does_not_take_the_file(path):
    with pytest.raises(ns.ModelError):
        sweep(path, grid={"fun.start": [0.5, 80]})
    assert sweep(path).identical(sweep(None))


def test_of_two_experiments_that_begin_on_one_file_the_slower_is_refused(path, runs):
    def overtake(done):
        if not path.stat().st_size:
            sweep(path, seed=1)

    with pytest.raises(ValueError, match="differs in its seed"):
        sweep(path, progress=overtake)
    runs.clear()
    sweep(path, seed=1)
    assert runs == []


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
def test_processes_can_share_a_checkpoint(python):
    python("""
        import multiprocessing
        import numpy as np, xarray
        import needsim as ns
        from needsim.experiments import batches

        batches.BATCH_BYTES = 50_000
        model = ns.Model(needs=[ns.Need("fun")], step_minutes=1440)
        grid = {"fun.decay": np.linspace(0, 0.04, 30_000)}
        context = multiprocessing.get_context("fork")
        together = context.Barrier(3)

        def sweep():
            swept = ns.sweep(model, grid, None, days=1, threads=1, checkpoint="shared")
            assert np.allclose(swept["fun.last"][:, 0], 1 - 24 * grid["fun.decay"], 0, 1e-12)

        children = [context.Process(target=lambda: (together.wait(), sweep())) for _ in range(3)]
        for child in children:
            child.start()
        for child in children:
            child.join()
            assert child.exitcode == 0
        batches.Batch.build = None  # Nothing is left to run.
        sweep()
    """)


class Scripted(futures.Executor):
    """Runs every second task at once. The others end as `fate` says."""

    _max_workers = 2

    def __init__(self, fate):
        self.fate, self.count = fate, 0

    def submit(self, fn, /, *args):
        future = futures.Future()
        self.count += 1
        if self.count % 2:
            self.fate(future, self.count)
        else:
            future.set_result(fn(*args))
        return future


def break_pool(future, count):
    future.set_exception(futures.BrokenExecutor())


def press_ctrl_c(future, count):
    if count == 7:
        raise KeyboardInterrupt


@pytest.mark.parametrize(("fate", "kept"), [(break_pool, 4), (press_ctrl_c, 3)])
def test_answers_that_are_back_are_kept_when_the_pool_fails(path, runs, fate, kept):
    grid = {"step_minutes": [10, 20, 30, 40, 60, 80, 90, 120]}
    with pytest.raises((futures.BrokenExecutor, KeyboardInterrupt)):
        sweep(path, grid=grid, executor=Scripted(fate))
    assert worlds_in(runs) == kept
    resumed = sweep(path, grid=grid)
    assert worlds_in(runs) == 8 - kept
    assert resumed.identical(sweep(None, grid=grid))


def test_a_worker_that_dies_loses_only_the_work_that_was_not_back(python):
    python("""
        import os
        from concurrent import futures
        import needsim as ns

        import multiprocessing

        class Fatal(ns.ExpressionEquation):
            def get_equation_max(self, agent):
                if agent["fatal"] and agent["time"] > 0 and multiprocessing.parent_process():
                    os._exit(1)
                return 2

        drive = ns.DriveType("worry", equation=Fatal(raw=1, max=2))
        model = ns.Model(drive_types=[drive], parameters={"fatal": 0}, step_minutes=240)
        seen = []

        def sweep(**options):
            points = {"fatal": [0, 0, 0, 1]}
            return ns.sweep_points(model, points, "worry.last", days=1, checkpoint="c", **options)

        with futures.ProcessPoolExecutor(1) as pool:
            try:
                sweep(executor=pool)
            except futures.BrokenExecutor:
                pass
        assert sweep(progress=seen.append)["worry.last"].tolist() == [50] * 4
        assert seen[0] == 3 / 4, seen
    """)


@pytest.mark.parametrize(
    ("vectorized", "fixed_seconds", "seconds_a_world", "settled_seconds"),
    [(False, 0, 1e-4, 0.5), (False, 0, 0.1, 0.5), (False, 0, 3, 3), (True, 2, 1e-3, 8)],
)
def test_batches_settle_at_half_a_second_where_smaller_ones_are_quicker(
    monkeypatch, vectorized, fixed_seconds, seconds_a_world, settled_seconds
):
    now, size = 0, 0
    monkeypatch.setattr(sizes.time, "perf_counter", lambda: now)
    pace = sizes.Pace(sizes.Cost(1, 1440, True, vectorized), threads=1)
    for _ in range(20):
        size = pace(size)
        seconds = fixed_seconds + seconds_a_world * size
        now += seconds
    assert seconds == pytest.approx(settled_seconds, rel=0.21)
