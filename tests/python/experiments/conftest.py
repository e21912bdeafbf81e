import itertools
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import needsim as ns


@pytest.fixture
def household():
    return ns.example("household")


@pytest.fixture
def family(household):
    child = {"overrides": {"hunger.decay": 0.12, "sleep.rates.energy": 0.08}}
    return ns.Model.from_dict({**household.to_dict(), "agent_types": {"adult": {}, "child": child}})


def _simulate(model, metric, *, days, agents=1, worlds=1, warmup_days=0, measures=None, **options):
    simulation = ns.Simulation(model, agents, worlds=worlds, **options)
    if warmup_days:
        simulation.run(days=warmup_days)
    summary = simulation.run(days=days, metrics=[metric], measures=measures).summary
    reducers = {"min": np.min, "first": np.min, "max": np.max, "ever": np.max}
    reduce = reducers.get(metric.partition(".")[2])
    weights = agents._weights if isinstance(agents, ns.Population) else None
    if weights is not None and metric.partition(".")[0] in [each.name for each in model.stocks]:
        homes = agents._household_numbers
        weights = weights / np.bincount(homes)[homes]
    reduced = []
    for row in summary[metric].to_numpy().reshape(worlds, -1):
        lived = ~np.isnan(row)
        shares = None if weights is None else weights[lived]
        reduced.append(reduce(row[lived]) if reduce else np.average(row[lived], weights=shares))
    return np.array(reduced)


@pytest.fixture
def simulate():
    """One metric for each world of a plain Simulation, reduced over agents as the manual says."""
    return _simulate


@pytest.fixture
def check_sweep():
    """Sweeps, and compares each point with a Simulation of the model with those values."""

    def check(model, grid, metrics, tolerance=0, **options):
        swept = ns.sweep(model, grid, metrics, **options)
        for index in itertools.product(*(range(len(values)) for values in grid.values())):
            point = {path: grid[path][at] for path, at in zip(grid, index, strict=True)}
            for metric in metrics:
                np.testing.assert_allclose(
                    swept[metric].to_numpy()[index],
                    _simulate(model.replace(point), metric, **options),
                    rtol=0,
                    atol=tolerance,
                    err_msg=f"{metric} at {point}",
                )
        return swept

    return check


def _failure(assertion, *arguments, **options):
    with pytest.raises(AssertionError) as caught:
        assertion(*arguments, **options)
    return str(caught.value)


@pytest.fixture
def failure():
    """The message of an assertion that must fail."""
    return _failure


@pytest.fixture
def runs(monkeypatch):
    """The shape of each simulation with agents that has been run since."""
    shapes = []
    run = ns.Simulation.run

    def spy(self, **options):
        if self.shape[-1]:
            shapes.append(self.shape)
        return run(self, **options)

    monkeypatch.setattr(ns.Simulation, "run", spy)
    return shapes


@pytest.fixture
def python(tmp_path):
    """Runs code whose `__main__` has no file, as a notebook's has none, in an empty folder."""

    def run(*parts):
        code = "\n".join(textwrap.dedent(part) for part in parts)
        done = subprocess.run(
            [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, timeout=200
        )
        assert done.returncode == 0, done.stderr
        return done

    return run
