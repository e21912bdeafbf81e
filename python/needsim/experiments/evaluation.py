"""Measures every world of every point: here or on an executor, afresh or from a checkpoint."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from needsim.experiments.batches import Plan
from needsim.experiments.checkpoints import Checkpoint, CheckpointPath
from needsim.experiments.executors import Executor, Pool
from needsim.experiments.experiment import Experiment, Report
from needsim.experiments.points import Floats, Indices, Points
from needsim.experiments.weights import Shortcut


class Evaluator:
    """Measures points for one call, which may ask many times, with other worlds or seeds."""

    def __init__(self, pool: Pool | None, checkpoint: Checkpoint | None) -> None:
        self._pool = pool
        self._checkpoint = checkpoint

    def __call__(self, experiment: Experiment, points: Points, report: Report | None) -> Floats:
        """The metrics over each world's agents, and then any `day`: (points, worlds, `width`)."""
        report = report or (lambda _done: None)
        shortcut = Shortcut.find(experiment, points)
        if shortcut is None:
            return self._simulate(experiment, points, report)
        return shortcut.expand(self._simulate(shortcut.experiment, shortcut.points, report))

    def _simulate(self, experiment: Experiment, points: Points, report: Report) -> Floats:
        pool, checkpoint = self._pool, self._checkpoint
        total = points.count * experiment.worlds
        table = np.empty((total, experiment.width))
        by_point = table.reshape(points.count, experiment.worlds, -1)
        finished = np.zeros(total, dtype=bool)
        if checkpoint:
            key = checkpoint.key(experiment, points)
            for rows, measured in checkpoint.read(key, table.shape[1]):
                table[rows], finished[rows] = measured, True
        done = int(np.count_nonzero(finished))
        if done == total:
            report(1.0)
            return by_point

        def receive(rows: Indices, measured: Floats) -> None:
            nonlocal done
            if checkpoint:
                checkpoint.keep(key, rows, measured)
            table[rows] = measured
            done += len(rows)

        plan = Plan(experiment, points, finished)
        if pool or checkpoint or not plan.is_one_batch:
            # A bad point is found now, rather than after hours of the points before it.
            for _, batch in plan.largest():
                batch.build()
                report(done / total)
        if pool:
            pool.run(plan.shared(pool.workers), receive, lambda: report(done / total))
        else:
            for rows, batch in plan.brief() if checkpoint else plan.largest():
                # The end is reported once the batch is kept, since a report may raise.
                part = part_of(report, done / total, (done + len(rows)) / total)
                receive(rows, batch(_short_of_end(part)))
                report(done / total)
        return by_point


@contextmanager
def evaluating(
    experiment: Experiment,
    executor: Executor,
    checkpoint: CheckpointPath = None,
    call: Mapping[str, object] | None = None,
) -> Iterator[Evaluator]:
    """The evaluator of one call.

    Parameters
    ----------
    call
        What identifies the call's checkpoint besides `experiment`: the `function`'s name, and its
        own arguments under their names.
    """
    pool = None if executor is None else Pool(executor, vars(experiment).values())
    kept = None if checkpoint is None else Checkpoint(checkpoint, experiment, call or {})
    try:
        yield Evaluator(pool, kept)
    finally:
        if pool:
            pool.release()


def evaluate(
    experiment: Experiment, points: Points, executor: Executor, report: Report | None
) -> Floats:
    """Measures one set of points, as an `Evaluator` does, with no checkpoint."""
    with evaluating(experiment, executor) as evaluator:
        return evaluator(experiment, points, report)


def part_of(report: Report | None, start: float, end: float) -> Report:
    """The report of a job that takes the whole from `start` to `end`, both 0..1."""
    return lambda done: report and report(min(start + (end - start) * done, end))


def _short_of_end(report: Report) -> Report:
    return lambda done: done < 1 and report(done)
