import numpy as np
import pytest

import needsim as ns

METRICS = ["mood.mean", "hunger.min", "sleep.hours_per_day", "eat.starts_per_day"]


def test_the_household_agrees_with_an_independent_program_over_30_days():
    numba_peer = pytest.importorskip("numba_peer")
    model, worlds, rng = ns.example("household"), 500, np.random.default_rng(0)
    start = rng.uniform([0.5, 0.8, 0.5, 0.5], 1, (worlds, 4, 4))
    chronotype = rng.uniform(-0.75, 0.75, (worlds, 4))
    starts = {f"{name}.start": start[..., at] for at, name in enumerate(model.drive_names)}
    sim = ns.Simulation(model, 4, worlds=worlds, overrides={"chronotype": chronotype, **starts})

    ours = sim.run(days=30, metrics=METRICS, record=0).summary[METRICS].to_numpy()
    theirs = numba_peer.household(start, chronotype, 30 * 288).reshape(4, -1).T

    # The others meet a tie within rounding.
    assert (np.abs(ours - theirs) <= 1e-9).all(axis=1).mean() >= 0.97
    np.testing.assert_allclose(ours.mean(axis=0), theirs.mean(axis=0), rtol=0, atol=1e-3)
