"""A run that is stopped keeps what it measured."""

import dataclasses

import pandas as pd
import pytest

import needsim as ns

HOUSEHOLD = ns.example("household")
STEP_HOURS = HOUSEHOLD.step_minutes / 60
ASKED = {
    "measures": {"peckish": "hunger < 0.5", "larder": "food"},
    "record": {"worlds": [0, 39], "agents": [0, 3]},
    "record_minutes": 35,
    "bin_minutes": 1440,
}
PEOPLE = ns.Population(pd.DataFrame({"hh": [0, 0, 0, 1]}), household="hh")


def assert_equal(partial, whole):
    assert (partial.start, partial.steps) == (whole.start, whole.steps)
    assert partial.end == pytest.approx(whole.end)
    for table in ("summary", "episodes", "events"):
        pd.testing.assert_frame_equal(
            getattr(partial, table), getattr(whole, table), check_exact=True
        )
    assert partial.history.identical(whole.history)
    assert partial.series.identical(whole.series)
    assert partial.transitions().equals(whole.transitions())


def failing(limit, mortal=False, **more):
    """Its last world meets a NaN after `limit` hours, when the others have gone further."""
    model = dataclasses.replace(
        HOUSEHOLD,
        parameters={**HOUSEHOLD.parameters, "limit": 0},
        events=[ns.Event("row", per_hour=0.1, mood=-0.1, hours=1)],
        life=ns.Life(ends="chance(0.002)") if mortal else ns.Life(),
    ).replace({"fun.decay": "0.08 + 0 * sqrt(limit - time)"})
    limits = {"limit": [[1e6]] * 39 + [[limit]]}
    return ns.Simulation(model, PEOPLE, worlds=40, overrides=limits, **more)


@pytest.mark.parametrize("mortal", [False, True])
@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("warmup", [0, 1.03])
@pytest.mark.parametrize("limit", [10, 65, 65 + STEP_HOURS, 200])
def test_after_a_fault_it_equals_a_run_of_that_length(limit, warmup, threads, mortal):
    stopped, other = (failing(limit, mortal, threads=threads) for _ in range(2))
    stopped.advance(warmup)
    other.advance(warmup)
    with pytest.raises(ns.SimulationError):
        stopped.run(days=20, **ASKED)
    assert stopped.time == pytest.approx(limit)
    assert_equal(stopped.partial_result, other.run(hours=limit - warmup, **ASKED))


def test_a_fault_in_a_last_part_of_a_step_loses_no_step():
    stopped = failing(10)
    with pytest.raises(ns.SimulationError):
        stopped.run(hours=10 + STEP_HOURS / 2, **ASKED)
    assert_equal(stopped.partial_result, failing(10).run(hours=10, **ASKED))


@pytest.mark.parametrize("threads", [1, 3])
def test_after_ctrl_c_it_equals_a_run_of_that_length(threads):
    def interrupt(done):
        if done > 0.001:
            raise KeyboardInterrupt

    stopped = failing(1e6, threads=threads)
    asked = {**ASKED, "record_minutes": 1435}
    with pytest.raises(KeyboardInterrupt):
        stopped.run(days=20_000, progress=interrupt, **asked)
    assert 0 < stopped.time < 24 * 20_000
    assert_equal(stopped.partial_result, failing(1e6).run(hours=stopped.time, **asked))


def test_ctrl_c_at_the_very_end_loses_nothing():
    def interrupt(done):
        if done == 1:
            raise KeyboardInterrupt

    stopped = failing(1e6)
    with pytest.raises(KeyboardInterrupt):
        stopped.run(days=1, progress=interrupt, **ASKED)
    assert_equal(stopped.partial_result, failing(1e6).run(days=1, **ASKED))


def test_a_fault_in_the_first_step_leaves_a_result_of_no_steps():
    stopped = failing(0)
    with pytest.raises(ns.SimulationError):
        stopped.run(days=1, **ASKED)
    partial = stopped.partial_result
    assert partial.steps == 0
    assert partial.summary.isna().all(axis=None)
    assert partial.means().isna().all()
    assert partial.episodes.empty
    assert partial.diary().empty


def test_it_lasts_until_another_run_begins():
    sim = ns.Simulation(HOUSEHOLD)
    assert sim.partial_result is None
    with pytest.raises(ns.SimulationError):
        sim.run(days=1, measures={"root": "sqrt(5 - time)"})
    partial = sim.partial_result
    assert partial.end == pytest.approx(5)
    with pytest.raises(ns.ModelError):
        sim.run(days=1, metrics="nothing.mean")
    assert sim.partial_result is partial
    assert sim.fork().partial_result is None
    sim.run(hours=1)
    assert sim.partial_result is None


def test_an_equations_own_exception_keeps_the_slices_before_it():
    class Worry(ns.DriveTypeEquation):
        def get_equation_max(self, agent):
            return 1

        def get_equation_raw_level(self, agent):
            return 1 / (agent["time"] < 3000)

        def change_in_output_change(self, agent, drive_type, output_change, mapping):
            return 0

    model = ns.Model(drive_types=[ns.DriveType("worry", equation=Worry())], step_minutes=60)
    stopped = ns.Simulation(model, 40)
    with pytest.raises(ZeroDivisionError):
        stopped.run(days=200, bin_minutes=1440)
    assert 0 < stopped.time < 3000
    whole = ns.Simulation(model, 40).run(hours=stopped.time, bin_minutes=1440)
    assert_equal(stopped.partial_result, whole)
