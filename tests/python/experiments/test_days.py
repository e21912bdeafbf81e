"""The folded day that an experiment gives `fit`."""

import dataclasses
from concurrent import futures

import numpy as np
import pandas as pd
import pytest

import needsim as ns
from needsim.experiments.day import Day
from needsim.experiments.evaluation import evaluating
from needsim.experiments.experiment import Experiment
from needsim.experiments.points import Points

MODEL = ns.Model(needs=[ns.Need("fun")], step_minutes=360, start_hour=0)
PEOPLE = pd.DataFrame({"fun.decay": [0.001, 0.002, 0.004], "w": [1, 2, 3], "side": list("aba")})


@pytest.mark.parametrize("metrics", [None, "fun.last"])
def test_each_point_gives_its_day_through_an_executor_and_a_checkpoint(tmp_path, runs, metrics):
    people = ns.Population(PEOPLE, weight="w")
    experiment = Experiment.of(MODEL, metrics, 3, people, 2, 0, 0, None, None)
    experiment = dataclasses.replace(experiment, day=Day(360, "side", (0, 2), ("fun",)))
    starts = np.array([1, 0.8])
    points = Points.of({"fun.start": starts})
    experiment = experiment.with_checked_metrics(points[0])

    def measure(executor):
        with evaluating(experiment, executor, tmp_path / "kept") as evaluate:
            return evaluate(experiment, points, None)

    with futures.ThreadPoolExecutor(2) as pool:
        table = measure(pool)
    runs.clear()
    np.testing.assert_array_equal(measure(None), table)
    assert runs == []

    days = table[..., int(metrics is not None) :].reshape(2, 2, 2, 4, 2)
    # A step is read at its end, and the mean of days 0 and 2 is that of day 1.
    fallen = np.outer([(0.001 + 3 * 0.004) / 4, 0.002], 24 + np.array([6, 12, 18, 24]))
    for world in range(2):
        np.testing.assert_allclose(days[:, world, ..., 0], starts[:, None, None] - fallen)
    np.testing.assert_array_equal(days[0, 0, :, 0, 1], [2 * 6 * 4, 2 * 6 * 2])
