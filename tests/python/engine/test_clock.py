import math

import numpy as np
import pytest
from comparing import FAMILY, assert_same_future, farm, readings

import needsim as ns


@pytest.fixture
def sim():
    return ns.Simulation(ns.example("basic"))


def test_the_multipliers_are_1_8_and_0(sim):
    assert (sim.clock.speed, sim.clock.time_multiplier) == (ns.GameSpeed.NORMAL, 1)
    for speed, multiplier in [(ns.GameSpeed.FAST, 8), (ns.GameSpeed.PAUSED, 0)]:
        sim.clock.set_speed(speed)
        assert (sim.clock.speed, sim.clock.time_multiplier) == (speed, multiplier)


def test_one_short_frame_shows_its_decay_at_each_speed(sim):
    def fall(speed):
        before = sim["hunger"].item()
        sim.clock.set_speed(speed)
        sim.tick(0.1)
        return before - sim["hunger"].item()

    normal = fall(ns.GameSpeed.NORMAL)
    assert normal == pytest.approx(0.08 * 0.1 / 60)
    assert fall(ns.GameSpeed.PAUSED) == 0
    assert fall(ns.GameSpeed.FAST) / normal == pytest.approx(8, abs=1e-6)


def test_the_length_of_an_hour_and_the_fast_multiplier_can_be_set(sim):
    sim.clock.seconds_per_hour, sim.clock.fast_multiplier = 10, 3
    sim.clock.speed = ns.GameSpeed.FAST
    sim.tick(5)
    assert sim.time == 1.5


@pytest.mark.parametrize("speed", ns.GameSpeed)
def test_run_ignores_speed_and_pause(sim, speed):
    sim.clock.set_speed(speed)
    sim.run(days=1, hours=2)
    assert (sim.time, sim.hour, sim.day) == (26, 10, 1)


def test_the_day_turns_at_midnight(sim):
    sim.run(hours=15.75)
    assert (sim.hour, sim.day) == (23.75, 0)
    sim.run(hours=0.25)
    assert (sim.hour, sim.day) == (0, 1)


def test_half_past_ten_is_exactly_22_5_on_any_day(sim):
    result = sim.run(days=100, measures={"late": "hour == 22.5"}, metrics="late.mean", record=0)
    assert result.summary["late.mean"].item() * result.steps == pytest.approx(100)


def test_a_read_between_boundaries_shows_the_decision_and_the_time_that_has_passed():
    sim = ns.Simulation(ns.example("household"), overrides={"hunger.start": 0.1})
    assert sim.action.tolist() == ["idle"]
    sim.tick(2)
    assert sim.action.tolist() == ["eat"]
    assert sim["hunger"] == pytest.approx([0.1 + 1.1 * 2 / 60])
    assert sim["food"] == pytest.approx(14 - 1 + 0.6 * 2 / 60)


def test_a_write_between_boundaries_goes_on_from_there():
    sim = ns.Simulation(ns.example("basic").replace({"step_minutes": 60}), worlds=2)
    sim.tick(15)
    sim["hunger", 0] = 0.5
    assert sim["hunger"][0] == 0.5
    sim.tick(45)
    assert sim["hunger"][:, 0] == pytest.approx([0.5 - 0.08 * 0.75, 0.92])


@pytest.mark.parametrize("seconds", [-1, math.nan, math.inf, 1e300, "1", None, [1, 2]])
def test_a_bad_frame_is_refused(sim, seconds):
    with pytest.raises((ValueError, TypeError), match="real_seconds|steps"):
        sim.tick(seconds)
    assert sim.time == 0


@pytest.mark.parametrize("name", ["fast_multiplier", "seconds_per_hour"])
@pytest.mark.parametrize("number", [0, -1, math.nan, math.inf])
def test_a_bad_setting_of_the_clock_is_refused(sim, name, number):
    with pytest.raises(ValueError, match=name):
        setattr(sim.clock, name, number)
    assert (sim.clock.fast_multiplier, sim.clock.seconds_per_hour) == (8, 60)


def test_a_clock_outlives_its_simulation():
    clock = ns.Simulation(ns.example("basic")).clock
    ns.Simulation(ns.example("basic")).clock.seconds_per_hour = 5
    assert clock.seconds_per_hour == 60


def twins(**options):
    return [ns.Simulation(farm(), FAMILY, worlds=3, seed=5, **options) for _ in range(2)]


@pytest.mark.parametrize("fps", [1 / 720, 0.1, 1, 7, 30, 144])
@pytest.mark.parametrize(("speed", "seconds"), [("NORMAL", 720), ("FAST", 90)])
def test_the_future_is_the_same_at_any_frame_rate_and_speed(fps, speed, seconds):
    ticked, ran = twins()
    ticked.clock.set_speed(ns.GameSpeed[speed])
    frames = math.ceil(seconds * fps)
    for _ in range(frames):
        ticked.tick(seconds / frames)
    ran.run(hours=12)
    assert_same_future(ticked, ran)


def test_the_future_is_the_same_however_it_is_split_into_calls_and_read():
    split, whole = twins()
    for index, hours in enumerate(np.random.default_rng(0).dirichlet(np.ones(60)) * 36):
        split.run(hours=hours) if index % 2 else split.tick(hours * 60)
        readings(split)
    whole.run(hours=36)
    assert_same_future(split, whole)


def test_two_runs_record_the_history_of_one():
    split, whole = twins()
    halves = [split.run(hours=hours, record="all").history for hours in (7, 17)]
    history = whole.run(hours=24, record="all").history
    assert halves[0].equals(history.sel(time=slice(0, 7)))
    assert halves[1].equals(history.sel(time=slice(7, 24)))


@pytest.mark.parametrize(
    "options",
    [
        {"record": 0, "metrics": []},
        {"record": 0, "metrics": ["mood.mean", "eat.starts_per_day"]},
        {"record": 1, "record_minutes": 120},
        {"record": {"worlds": [2], "agents": [4]}, "measures": {"luck": "random()"}},
    ],
)
def test_the_future_is_the_same_whatever_is_recorded(options):
    some, everything = twins()
    few, full = some.run(days=2, **options).summary, everything.run(days=2, record="all").summary
    shared = few.columns.intersection(full.columns)
    assert few[shared].equals(full[shared])
    assert_same_future(some, everything)


@pytest.mark.parametrize("worlds", [1, 2, 13, 14, 100])
def test_a_world_is_the_same_in_a_batch_of_any_size(worlds):
    def summary(count):
        return ns.Simulation(farm(), FAMILY, worlds=count).run(days=2, record=0).summary

    assert summary(worlds).equals(summary(131).loc[: worlds - 1])


@pytest.mark.parametrize("agents", [1, 3, 63, 64, 65, 257])
def test_an_agent_is_the_same_in_a_crowd_of_any_size(agents):
    decay = "0.02 * exp(sin(x0 + fun)) * log(2 + fun) ** x0"
    need = ns.Need("fun", decay=decay, mood_curve="x ** x0")
    model = ns.Model(needs=[need], parameters={"x0": "uniform(0.5, 2)"}, step_minutes=10)

    def summary(count):
        return ns.Simulation(model, count).run(hours=12).summary

    assert summary(agents).equals(summary(300)[:agents])


@pytest.mark.parametrize("bed", [-30, -3, 0, 10, 16, 18, 23.5, 24, 47])
@pytest.mark.parametrize(("length", "hours"), [(0, 0), (8, 8), (23.5, 23.5), (24, 24), (30, 24)])
def test_a_window_keeps_its_length_wherever_it_begins(bed, length, hours):
    model = ns.Model(needs=[ns.Need("fun")], parameters={"bed": bed}, step_minutes=30)
    for overrides in (None, {"bed": [bed, bed]}):
        sim = ns.Simulation(model, 2, overrides=overrides)
        result = sim.run(days=2, measures={"night": f"between(hour, bed, bed + {length})"})
        assert 24 * result.summary["night.mean"].to_numpy() == pytest.approx(hours)


@pytest.mark.parametrize("step_minutes", [1, 5, 18])
def test_writes_at_equal_times_give_equal_bits_at_any_frame_rate(step_minutes):
    model = ns.example("village").replace({"step_minutes": step_minutes})

    def levels(frames_a_second):
        sim = ns.Simulation(model, 4, worlds=3)
        for seconds, write in [
            (7, lambda: sim.change("hunger", -0.1)),
            (11, lambda: sim.start_action(model.action_names[0])),
            (23, sim.add_agent),
            (3, lambda: None),
        ]:
            for _ in range(seconds * frames_a_second):
                sim.tick(1 / frames_a_second)
            write()
        return sim.time, [sim[name].tolist() for name in model.level_names]

    assert levels(1) == levels(30) == levels(144) == levels(97)
