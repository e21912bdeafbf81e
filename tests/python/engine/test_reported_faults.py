"""Faults that users have reported in other simulators. Each comment names the report."""

import pickle

import numpy as np
import pytest
from comparing import FAMILY, assert_same_future, assert_same_results, farm

import needsim as ns


# mesa#2841
def test_ten_worlds_under_one_seed_all_differ_and_repeat():
    def run():
        return ns.Simulation(ns.example("household"), 4, worlds=10, seed=3).run(days=1)

    assert run().summary["mood.mean"].nunique() == 40
    assert_same_results(run(), run())


# FLAMEGPU2#1264
def test_recording_or_another_agent_or_world_leaves_an_agents_draws_unchanged():
    need = ns.Need("fun", start="uniform(0.5, 1)", decay="normal(0.02, 0.001) * random()")

    def level(agents=2, worlds=2, record=0, newcomers=0):
        sim = ns.Simulation(ns.Model(needs=[need]), agents, worlds=worlds)
        sim.run(hours=2, record=record)
        for _ in range(newcomers):
            sim.add_agent()
        sim.run(hours=2, record=record)
        return sim["fun"][:2, :2].tolist()

    assert (
        level() == level(agents=3) == level(worlds=3) == level(record="all") == level(newcomers=1)
    )


# envpool#144
@pytest.mark.parametrize("threads", [2, 8, None])
def test_results_are_identical_on_any_number_of_threads(threads):
    one, many = (ns.Simulation(farm(), FAMILY, worlds=300, threads=n) for n in (1, threads))
    assert_same_future(one, many, hours=48)


# mesa#2514
def test_ten_steps_recorded_every_three_give_samples_at_0_3_6_9_and_10():
    history = ns.Simulation(ns.example("basic")).run(hours=10 / 60, record_minutes=3).history
    minutes = np.array([0, 3, 6, 9, 10])
    assert history["time"].values == pytest.approx(minutes / 60)
    assert history["hunger"].values[:, 0] == pytest.approx(1 - 0.08 * minutes / 60, abs=1e-12)


# mesa#1579
def test_an_array_read_earlier_is_unchanged_by_all_that_follows():
    sim = ns.Simulation(farm(), FAMILY, worlds=2)
    result = sim.run(hours=1)
    arrays = [sim["hunger"], sim["food"], sim.mood, sim.action, sim.utilities, sim.evaluate("fun")]
    arrays += [result.history["hunger"].values, result.summary.values]
    copies = [array.tolist() for array in arrays]
    sim["hunger"] = 0
    sim.run(hours=5)
    sim.add_agent()
    sim.tick(100)
    del sim, result
    ns.Simulation(farm(), FAMILY, worlds=2, seed=1).run(hours=1)
    assert [array.tolist() for array in arrays] == copies


# TLOmodel#86
@pytest.mark.parametrize("means", ["pickle", "save"])
def test_a_run_stored_in_mid_action_and_mid_step_resumes_exactly(means, tmp_path):
    sim = ns.Simulation(farm(), FAMILY, worlds=2)
    sim.tick(10 * 60 + 7)
    assert (sim.action != "idle").any()
    if means == "save":
        sim.save(tmp_path / "farm.needsim")
        restored = ns.Simulation.load(tmp_path / "farm.needsim")
    else:
        restored = pickle.loads(pickle.dumps(sim))
    assert_same_future(restored, sim)


# ApolloStation#365
@pytest.mark.parametrize(("fps", "speed"), [(30, "NORMAL"), (120, "NORMAL"), (30, "FAST")])
def test_a_tenth_an_hour_for_five_hours_is_a_half_at_any_frame_rate(fps, speed):
    sim = ns.Simulation(ns.Model(needs=[ns.Need("fun", decay=0.1)]))
    sim.clock.set_speed(ns.GameSpeed[speed])
    for _ in range(round(300 * fps / sim.clock.time_multiplier)):
        sim.tick(1 / fps)
    assert sim.time == 5
    assert sim["fun"].item() == pytest.approx(0.5, abs=1e-12)


# Thrive#2276
@pytest.mark.parametrize(("start", "gain", "expected"), [(100, 30, 90), (0, 50, 10)])
def test_gains_and_losses_net_out_before_the_clamp(start, gain, expected):
    model = ns.Model(
        drive_types=[ns.DriveType("drain", sync="fuel", direction="opposite", rate=40)],
        attributes=[ns.Attribute("fuel", start=start, rate=gain)],
        step_minutes=60,
    )
    long, short = ns.Simulation(model), ns.Simulation(model)
    long.tick(60)
    for _ in range(60):
        short.tick(1)
    assert long["fuel"].item() == short["fuel"].item() == pytest.approx(expected)


# spellcraft#7
def test_short_frames_still_add_up_after_a_long_time():
    sim = ns.Simulation(ns.example("basic"))
    sim.tick(2**20)
    for _ in range(30):
        sim.tick(1 / 30)
    assert sim.time * 60 == pytest.approx(2**20 + 1, abs=1e-9)


# big-brain#47
def test_a_meal_runs_to_its_end_though_its_score_has_fallen_to_0():
    model = ns.Model(
        needs=[ns.Need("hunger", start=0.3), ns.Need("fun", start=0.4)],
        actions=[
            ns.Action("eat", rates={"hunger": 6}, minutes=60),
            ns.Action("play", rates={"fun": 1}, minutes=60),
        ],
    )
    result = ns.Simulation(model).run(hours=2)
    assert result.history["hunger"].sel(time=0.25).item() == 1
    assert result.episodes[["action", "end"]].values.tolist() == [["eat", 1], ["play", 2]]


# big-brain#73
@pytest.mark.parametrize("order", [1, -1])
def test_an_agent_does_not_flip_between_two_critical_drives(order):
    starts = {"hunger": 0.1, "thirst": 0.11}
    needs = [ns.Need(name, start=at, decay=0.02, critical=0.5) for name, at in starts.items()]
    cures = [ns.Action(f"cure_{name}", rates={name: 0.3}, until=f"{name} >= 1") for name in starts]
    model = ns.Model(needs=needs[::order], actions=cures[::order])
    episodes = ns.Simulation(model).run(hours=7).episodes
    assert episodes[["action", "outcome"]].values.tolist() == [
        ["cure_hunger", "finished"],
        ["cure_thirst", "finished"],
    ]


# curvature#54
@pytest.mark.parametrize("steepness", [1e-300, 1e-9, 1, 10, 800, 1e6])
@pytest.mark.parametrize("midpoint", [0, 0.3, 1])
def test_logistic_gives_exactly_0_and_1_at_its_ends(steepness, midpoint):
    curve = ns.curves.Logistic(steepness, midpoint)
    assert (curve(0), curve(1)) == (0, 1)
    assert np.isfinite(curve(np.linspace(0, 1, 1001))).all()
    model = ns.Model(needs=[ns.Need("fun", utility=curve)])
    sim = ns.Simulation(model, 2, overrides={"fun.start": [1, 0]})
    assert sim.utility("fun").tolist() == [0, 1]


@pytest.mark.parametrize(
    "curve",
    [
        ns.curves.Linear(),
        *map(ns.curves.Power, [1e-9, 0.5, 2, 3.7, 1e6]),
        ns.curves.Points([(0.5, 0), (0.5 + 1e-15, 1)]),
        ns.curves.Keyframes(
            [{"time": at, "value": at, "in_slope": np.inf, "out_slope": np.inf} for at in (0, 1)]
        ),
    ],
    ids=repr,
)
def test_every_curve_is_finite_on_0_to_1(curve):
    assert np.isfinite(curve(np.linspace(0, 1, 1001))).all()


# Total AI's source
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"worry.equation.max": 2}, "worry.equation"),
        ({"health.max": 0}, "health"),
        ({"shop.minutes": 0}, "shop.minutes"),
        ({f"{name}.weight": 0 for name in farm().drive_names}, "weight"),
    ],
)
def test_an_empty_range_zero_minutes_and_zero_weights_are_errors(changes, message):
    with pytest.raises(ns.ModelError, match=message):
        farm().replace(changes)


# Total AI's source
def test_an_action_never_interrupts_itself():
    model = ns.Model(
        needs=[ns.Need("fun", start=0.6, critical=0.5), ns.Need("calm", start=0.7, critical=0.5)],
        actions=[
            ns.Action(
                "dig",
                rates={"fun": -0.3, "calm": -0.3},
                on_finish={"fun": 1, "calm": 1},
                minutes=90,
            )
        ],
    )
    result = ns.Simulation(model).run(hours=2)
    assert (result.summary[["fun.min", "calm.min"]].values < 0.5).all()
    assert result.episodes[["start", "end", "outcome"]].values.tolist() == [[0, 1.5, "finished"]]


# A plain NumPy household
def test_a_short_larder_never_goes_negative_and_favours_no_index():
    larder = {"food.rate": 12, "food.start": 100, "food.capacity": 200}
    summary = ns.Simulation(ns.example("household"), 200, overrides=larder).run(days=60).summary
    meals = summary["eat.starts_per_day"].to_numpy() * 60
    assert summary["eat.refused_hours_per_day"].min() > 0
    assert summary["food.min"].min() >= 0
    assert meals.sum() + summary["food.last"].iloc[0] == pytest.approx(100 + 12 * 24 * 60)
    quarters = meals.reshape(4, 50).sum(axis=1)
    assert quarters.max() < 1.05 * quarters.min()
