"""How well `fit` does: on the time use survey, and on days whose true numbers are known."""

from pathlib import Path

import numpy as np
import pandas as pd

import needsim as ns

COMMUTERS = ns.Model.load(Path(__file__).with_name("commuters.toml"))
BOUNDS = {
    "bedtime": (20, 26),
    "spread": (0.2, 3),
    "work_share": (0, 1),
    "appetite": (0.02, 0.2),
    "unread": (0, 1),
}
RUN = {"days": 1, "warmup_days": 1, "threads": 1, "progress": False}


def at_middle(model, bounds):
    return model.replace({path: sum(ends) / 2 for path, ends in bounds.items()})


def true_day(people, seed):
    simulation = ns.Simulation(COMMUTERS, people, seed=seed, threads=1)
    simulation.advance(24)
    return simulation.run(days=1, record=0, bin_minutes=60).tempogram().drop(columns="idle")


def noisy_days(noise, trials):
    """Days of the true model, with errors of one kind."""
    truth, random = true_day(50_000, seed=1000), np.random.default_rng(0)
    correlation = {"independent": 0, "correlated": 0.8}.get(noise)
    for trial in range(trials):
        if noise == "sampling":
            yield true_day(300, seed=2000 + trial)
        else:
            lags = np.abs(np.subtract.outer(range(24), range(24)))
            errors = random.multivariate_normal(np.zeros(24), correlation**lags, truth.shape[1])
            yield truth + 0.01 * errors.T


def recoveries(noise, trials):
    """The intervals of a fit to each such day, with the `truth` and whether it is `covered`."""
    start = at_middle(COMMUTERS, BOUNDS)
    table = pd.concat(
        ns.fit(start, BOUNDS, day, agents=200, seed=seed, budget=100, **RUN).intervals
        for seed, day in enumerate(noisy_days(noise, trials))
    )
    table["truth"] = table.index.map(COMMUTERS.get)
    return table.assign(covered=table.truth.between(table.low, table.high))
