"""Measures every world of every point, here or on an executor."""

import numpy as np

from needsim.experiments.batches import Plan
from needsim.experiments.executors import Executor, Pool
from needsim.experiments.experiment import Experiment, Report
from needsim.experiments.points import Floats, Indices, Points
from needsim.experiments.weights import Shortcut


def evaluate(
    experiment: Experiment, points: Points, executor: Executor, report: Report | None
) -> Floats:
    """The metrics, reduced over each world's agents, as (points, worlds, metrics)."""
    pool = None if executor is None else Pool(executor)
    report = report or (lambda _done: None)
    shortcut = Shortcut.find(experiment, points)
    if shortcut is None:
        return _simulate(experiment, points, pool, report)
    return shortcut.expand(_simulate(shortcut.experiment, shortcut.points, pool, report))


def _simulate(experiment: Experiment, points: Points, pool: Pool | None, report: Report) -> Floats:
    plan = Plan(experiment, points, None if pool is None else pool.workers)
    if not plan.is_one_batch:
        # A bad point is found now, rather than after hours of the points before it.
        for _, batch in plan:
            batch.build()
            report(0.0)

    total = points.count * experiment.worlds
    table = np.empty((total, len(experiment.metrics)))
    done = 0

    def receive(rows: Indices, measured: Floats) -> None:
        nonlocal done
        table[rows] = measured
        done += len(rows)

    if pool is None:
        for rows, batch in plan:
            receive(rows, batch(part_of(report, done / total, (done + len(rows)) / total)))
    else:
        pool.run(plan, receive, lambda: report(done / total))
    return table.reshape(points.count, experiment.worlds, -1)


def part_of(report: Report | None, start: float, end: float) -> Report:
    """The report of a job that takes the whole from `start` to `end`, both 0..1."""
    return lambda done: report and report(min(start + (end - start) * done, end))
