"""What `run` measures and records, and the faults that stop it."""

from datetime import timedelta

import numpy as np
import pytest
from comparing import FAMILY, assert_same_future, farm, readings

import needsim as ns


@pytest.fixture(scope="module")
def result():
    sim = ns.Simulation(farm(), FAMILY, worlds=20)
    measures = {"starving": "hunger < 0.3", "gap": "hunger - fun"}
    return sim.run(days=4, measures=measures, record="all")


def metric(result, name):
    return result.summary[name].unstack().to_numpy()


@pytest.mark.parametrize("name", [*farm().level_names, "mood", "starving", "gap"])
def test_metrics_sum_up_the_state_after_each_step(result, name):
    series = result.history[name].broadcast_like(result.history["mood"]).values[1:]
    assert metric(result, f"{name}.mean") == pytest.approx(series.mean(axis=0), abs=1e-11)
    assert np.array_equal(metric(result, f"{name}.min"), series.min(axis=0))
    assert np.array_equal(metric(result, f"{name}.max"), series.max(axis=0))
    assert np.array_equal(metric(result, f"{name}.last"), series[-1])


def test_ever_and_first_tell_whether_and_when_a_measure_held(result):
    held = result.history["starving"].values[1:] != 0
    assert 0 < held.any(axis=0).mean() < 1
    first = np.where(held.any(axis=0), (held.argmax(axis=0) + 1) / 4, np.inf)
    assert np.array_equal(metric(result, "starving.ever"), held.any(axis=0))
    assert np.array_equal(metric(result, "starving.first"), first)


def test_each_step_is_credited_to_one_action_or_to_idle(result):
    actions = result.history["action"].values[1:]
    for name in [*result.model.action_names, "idle"]:
        expected = 24 * (actions == name).mean(axis=0)
        assert metric(result, f"{name}.hours_per_day") == pytest.approx(expected)


def test_episodes_tell_the_same_story_as_the_history_and_the_starts(result):
    told = np.full((4 * 96, 20, 5), "idle", dtype="U8")
    starts = {name: np.zeros((20, 5)) for name in result.model.action_names}
    for one in result.episodes.itertuples():
        steps = told[round(one.start * 4) : round(one.end * 4), one.world, one.agent]
        assert len(steps) > 0
        assert (steps == "idle").all()
        steps[:] = one.action
        starts[one.action][one.world, one.agent] += 1
    assert np.array_equal(told, result.history["action"].values[1:])
    for name, count in starts.items():
        assert metric(result, f"{name}.starts_per_day") == pytest.approx(count / 4)
    assert set(result.episodes["outcome"]) == {"finished", "interrupted", "running"}
    assert (result.episodes.query("outcome == 'running'")["end"] == 96).all()


def test_advancing_passes_the_time_as_a_run_does():
    run, advanced = (ns.Simulation(ns.example("household"), 3, seed=2) for _ in range(2))
    run.run(hours=30)
    advanced.advance(6)
    advanced.advance(timedelta(days=1))
    with pytest.raises(ValueError, match="hours must be finite and 0 or more"):
        advanced.advance(-1)
    with pytest.raises(TypeError, match="report must be a function"):
        advanced.advance(1, True)
    assert advanced.time == 30
    assert_same_future(run, advanced)


def test_time_without_food_counts_as_refused():
    larder = {"food.start": 0, "food.rate": 0.5, "hunger.start": 0.1}
    summary = ns.Simulation(ns.example("household"), overrides=larder).run(hours=3).summary
    assert summary["eat.refused_hours_per_day"].item() == pytest.approx(24 * 2 / 3)


def test_only_the_metrics_asked_for_are_given_in_that_order():
    names = ["idle.hours_per_day", "mood.min", "food.last"]
    summary = ns.Simulation(farm(), 2).run(hours=1, metrics=names).summary
    assert list(summary.columns) == names
    assert (summary.index.names, list(summary.index)) == (["world", "agent"], [(0, 0), (0, 1)])


def test_a_run_measures_the_steps_that_end_in_it():
    sim = ns.Simulation(ns.example("basic").replace({"step_minutes": 60}))
    sim.tick(30)
    result = sim.run(hours=2)
    assert result.summary["hunger.mean"].item() == pytest.approx((0.92 + 0.84) / 2)
    assert result.summary["idle.hours_per_day"].item() == 24
    assert result.history["time"].values.tolist() == [0.5, 1, 2, 2.5]
    assert result.history["hunger"].values[:, 0] == pytest.approx([0.96, 0.92, 0.84, 0.8])
    assert sim.run(hours=0.25).summary.isna().all(axis=None)


def test_an_episode_that_began_earlier_keeps_its_start_and_is_not_counted_again():
    sim = ns.Simulation(ns.example("household"), overrides={"hunger.start": 0.1})
    sim.run(hours=0.25)
    result = sim.run(hours=1)
    assert result.episodes.iloc[0][["action", "drive", "start"]].tolist() == ["eat", "hunger", 0]
    assert result.summary["eat.starts_per_day"].item() == 0


@pytest.mark.parametrize(
    ("record", "worlds", "agents"),
    [
        (2, [0], [0, 1]),
        (8, [0], range(5)),
        (0, [], []),
        ({"worlds": [19, 3], "agents": [4, 1]}, [3, 19], [1, 4]),
        ({"worlds": [13]}, [13], range(5)),
    ],
)
def test_record_picks_whose_history_and_episodes_are_kept(result, record, worlds, agents):
    some = ns.Simulation(farm(), FAMILY, worlds=20).run(days=4, record=record)
    expected = result.history.drop_vars(["starving", "gap"]).sel(world=worlds, agent=list(agents))
    assert some.history.sizes["world"] == len(worlds)
    assert not worlds or some.history.equals(expected)
    picked = result.episodes.query("world in @worlds and agent in @agents")
    assert some.episodes.to_csv(index=False) == picked.to_csv(index=False)


def test_a_history_has_no_world_dimension_unless_worlds_are_given():
    history = ns.Simulation(farm(), 2).run(hours=1).history
    assert (history["fun"].dims, history["food"].dims) == (("time", "agent"), ("time",))


def fuse(**options):
    """Agent 2 of world 70 takes the root of a negative number after two hours, others later."""
    need = ns.Need("fun", decay="0.01 * sqrt(hours - time)")
    model = ns.Model(needs=[need], parameters={"hours": 0}, step_minutes=15)
    hours = np.full((100, 3), 3.0)
    hours[70, 2] = 2
    return ns.Simulation(model, 3, worlds=100, overrides={"hours": hours}, **options)


@pytest.mark.parametrize("threads", [1, 4])
def test_a_nan_names_its_place_and_leaves_all_worlds_at_the_last_good_moment(threads):
    stopped, careful = fuse(threads=threads), fuse()
    for _ in range(2):
        with pytest.raises(ns.SimulationError, match="fun.decay: .*agent 2.*world 70.*time 2"):
            stopped.run(hours=10)
    careful.run(hours=2)
    assert readings(stopped) == readings(careful)
    assert_same_future(stopped.fork({"hours": 99}), careful.fork({"hours": 99}))


@pytest.mark.parametrize(
    "path",
    [
        "fun.decay",
        "fun.weight",
        "fun.utility",
        "fun.mood_curve",
        "food.rate",
        "play.rates.fun",
        "play.on_start.fun",
        "play.on_finish.food",
        "play.minutes",
        "play.preference",
        "play.when",
        "play.until",
    ],
)
@pytest.mark.parametrize("trouble", ["log(-food)", "1 / (food - food)"])
def test_a_nan_or_infinity_never_passes_silently(path, trouble):
    if path.endswith(("utility", "curve")):
        trouble = "0 * " + trouble.replace("food", "x")  # A curve's clamp stops an infinity.
    if path.endswith(("when", "until")):
        trouble = f"0 * {trouble} > 1"
    model = ns.Model(
        needs=[ns.Need("fun", start=0.5, decay=0.1)],
        stocks=[ns.Stock("food", start=1, capacity=5)],
        actions=[ns.Action("play", rates={"fun": 1}, minutes=20)],
    )
    with pytest.raises(ns.SimulationError, match=path):
        ns.Simulation(model, 2, overrides={path: trouble}).run(hours=3)


def test_a_nan_in_a_measure_names_the_measure():
    with pytest.raises(ns.SimulationError, match="risk"):
        ns.Simulation(ns.example("basic")).run(hours=9, measures={"risk": "log(fun - 0.5)"})


def test_a_branch_not_taken_raises_nothing():
    need = ns.Need("fun", start=0, decay="0.01 / fun if fun > 0 else 0")
    never = ns.Action("play", rates={"fun": 1}, minutes=5, when="fun > 0 and log(fun) / fun < 0")
    sim = ns.Simulation(ns.Model(needs=[need], actions=[never]))
    assert sim.run(hours=1).summary["fun.max"].item() == 0
