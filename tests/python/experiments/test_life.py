"""Experiments and assertions where things happen, lives end, and choices weigh everything."""

import math

import numpy as np
import pandas as pd
import pytest

import needsim as ns
from needsim.testing import assert_always, assert_metric, assert_never

COLONY = {"days": 4, "warmup_days": 1, "agents": {"settler": 3, "newcomer": 2}, "worlds": 3}
METRICS = ["mood.mean", "hunger.min", "alive.last", "food.mean", "insulted.times_per_day"]
WEIGHTS = {"hunger.weight": [0.1, 1, 5], "fun.weight": [0.2, 3]}
MOODS = ["mood.mean", "mood.last"]
#: `fun` is 1 - time / 100, and an agent lives from `born` to `dies`.
MORTAL = ns.Model(
    needs=[ns.Need("fun", decay=0.01)],
    parameters={"born": 0, "dies": 1000},
    life=ns.Life(begins="time >= born", ends="time >= dies"),
    step_minutes=60,
)
#: The last two worlds die out in a warm-up of half a day.
THINNED = {"days": 0.5, "warmup_days": 0.5, "worlds": 4}
THINNED["overrides"] = {"dies": [[1000], [1000], [5], [5]]}


@pytest.mark.parametrize(
    "grid",
    [
        {"blight.per_hour": [0, 0.1], "blight.changes.food": [0, -50, "-0.5 * food"]},
        {"life.ends": ["hunger < 0.5 and chance(0.03)", False]},
        {"newcomer:life.begins": [False, True, "day >= 2"]},
        {"decider.temperature": [0, 0.5, 0.02], "decider.scoring": ["drive", "mood"]},
        {"insulted.stacks": [1, 4], "insulted.hours": [0, 60], "insulted.mood": [0, -0.2]},
        {"farm.forced": [False, "between(hour, 9, 11)"], "play.forced": [0, 1]},
    ],
    ids=lambda grid: next(iter(grid)),
)
def test_each_point_equals_its_simulation(check_sweep, grid):
    model = ns.example("colony").replace({"insulted.per_hour": 0.1, "decider.threshold": 0.01})
    swept = check_sweep(model, grid, METRICS, 1e-14, **COLONY)
    for path in grid:
        first = swept.isel({path: 0}, drop=True)
        assert not first.equals(swept.isel({path: 1}, drop=True)), f"{path} changed nothing"


def test_those_who_never_lived_are_in_no_mean_but_that_of_alive():
    table = pd.DataFrame({"born": [0, 0, 500], "dies": [1000, 10, 1000], "w": [1, 3, 4]})
    options = {"days": 1, "agents": ns.Population(table, weight="w")}
    metrics = ["fun.mean", "fun.min", "alive.last"]
    found = ns.sweep_points(MORTAL, {"fun.start": [1]}, metrics, **options).iloc[0]
    assert found.tolist() == pytest.approx([(0.875 + 3 * 0.945) / 4, 0.76, 1 / 8])


def test_a_world_where_nobody_lived_is_left_out_of_means_with_a_warning():
    metrics = ["fun.last", "fun.min", "low.ever", "low.first", "alive.last"]
    options = {"measures": {"low": "fun < 0.805"}, **THINNED}
    with pytest.warns(UserWarning, match="fun.last: in 2 of the 4 worlds .* nobody") as caught:
        found = ns.sweep_points(MORTAL, {"fun.start": [1]}, metrics, **options)
    assert found.iloc[0].tolist() == pytest.approx([0.76, 0.76, 0.5, (20 + 24) / 2, 0.5])
    assert [warning.filename for warning in caught] == [__file__]

    with pytest.warns(UserWarning, match="2 of the 4 worlds"):
        last = ns.sweep(MORTAL, {"fun.start": [1]}, metrics, **options).isel(world=-1)
    np.testing.assert_array_equal(last.to_dataarray()[:, 0], [np.nan, np.nan, 0, np.inf, 0])


def test_worlds_that_died_out_in_the_warm_up_count_against_survival_with_no_warning():
    found = ns.sweep_points(MORTAL, {"fun.start": [1]}, ["alive.last", "alive.max"], **THINNED)
    assert found.iloc[0].tolist() == [0.5, 0.5]


def test_tune_finds_the_hazard_at_which_half_survive():
    model = MORTAL.replace({"life.ends": "chance(1 / dies)"})
    options = {"days": 1, "warmup_days": 1, "agents": 500, "worlds": 2}
    tuning = ns.tune(model, {"dies": (10, 500)}, {"alive.last": (0.48, 0.52)}, **options)
    assert tuning.met
    assert math.exp(-48 / tuning.values["dies"]) == pytest.approx(0.5, abs=0.03)


def test_tune_finds_the_hazard_at_which_anybody_survives_in_nine_worlds_of_ten():
    model = MORTAL.replace({"life.ends": "chance(1 / dies)"})
    options = {"days": 2, "agents": 3, "worlds": 400, "measures": {"left": "alive and time >= 48"}}
    tuning = ns.tune(model, {"dies": (5, 500)}, {"left.ever": (0.88, 0.92)}, **options)
    assert tuning.met
    one_dies = 1 - math.exp(-48 / tuning.values["dies"])
    assert 1 - one_dies**3 == pytest.approx(0.9, abs=0.03)


def test_tune_searches_the_whole_numbers_of_stacks():
    nagged = ns.Event("nagged", per_hour=10, hours=48, mood=-0.05)
    model = ns.Model(needs=[ns.Need("fun")], events=[nagged], step_minutes=60)
    tuning = ns.tune(model, {"nagged.stacks": (1, 16)}, {"mood.last": 1 - 7 * 0.05}, days=1)
    assert tuning.values == {"nagged.stacks": 7}


def test_tune_leaves_the_points_at_which_nobody_lived():
    model = MORTAL.replace({"dies": 2})
    tuning = ns.tune(model, {"dies": (1, 60)}, {"fun.last": (0.55, 0.65)}, days=2, warmup_days=1)
    assert tuning.met
    assert 34 < tuning.values["dies"] <= 45
    history = tuning.history
    assert history["fun.last"].isna().any()
    assert history["loss"][history["fun.last"].isna()].min() > history["loss"].min() + 1


def test_tune_says_so_if_nobody_lived_at_any_point():
    with pytest.warns(UserWarning, match="nobody who counts was alive"):
        tuning = ns.tune(MORTAL, {"dies": (1, 9)}, {"fun.last": 0.5}, 40, days=1, warmup_days=1)
    assert not tuning.met
    assert "Nobody was alive" in repr(tuning)
    assert "Nobody was alive" in tuning._repr_html_()


def test_sensitivity_ranks_survival_but_not_what_the_dead_lack():
    bounds = {"dies": (1, 48), "fun.decay": (0, 0.01)}
    options = {"days": 1, "warmup_days": 1}
    with pytest.warns(UserWarning, match="nobody") as caught:
        indices = ns.sensitivity(MORTAL, bounds, ["alive.mean", "fun.last"], 128, **options)
    assert "fun.last: has no value at the points where" in str(caught[-1].message)
    assert indices["ST"].sel(metric="alive.mean").to_numpy() == pytest.approx([1, 0], abs=0.1)
    assert indices["ST"].sel(metric="fun.last").isnull().all()


def test_a_condition_is_tested_for_the_living_to_the_step_of_their_death(failure):
    table = pd.DataFrame({"born": [500, 0, 0], "dies": [1000, 20, 10]}, index=list("abc"))
    options = {"days": 2, "agents": ns.Population(table)}
    assert_never(MORTAL, "fun < 0.795", **options)
    assert "id 'b', time 20 " in failure(assert_never, MORTAL, "fun < 0.805", **options)
    message = failure(assert_always, MORTAL, "alive", **options)
    assert "id 'c', time 10 " in message
    assert "It is not alive. Its levels: mood 0.9, fun 0.9" in message
    assert "id 'b', time 20 " in failure(assert_metric, MORTAL, "fun.min", 0.9, 1, **options)
    assert "id 'c'" in failure(assert_metric, MORTAL, "fun.mean", 0, 0.5, **options)
    assert "is 0, but" in failure(assert_metric, MORTAL, "alive.last", 0.5, 1, **options)


def test_an_assertion_about_nobody_does_not_pass(failure):
    options = {"days": 1, "warmup_days": 1, "overrides": {"dies": 3}}
    assert "nothing was tested" in failure(assert_never, MORTAL, "fun < 2", **options)
    assert "nothing was tested" in failure(assert_metric, MORTAL, "fun.mean", 0, 1, **options)
    assert "2 of 4 worlds, such as" in failure(assert_always, MORTAL, "fun > 0", **THINNED)


def test_a_failure_tells_of_forced_actions_and_of_events(failure):
    model = ns.Model(
        needs=[ns.Need("fun")],
        actions=[ns.Action("work", forced="hour == 9", minutes=60)],
        events=[ns.Event("robbed", when="hour >= 12", changes={"fun": -1})],
        step_minutes=60,
    )
    message = failure(assert_always, model, "fun > 0", days=1)
    assert "day 0 09:00 to day 0 10:00  work, forced (finished)" in message
    assert "Its last events:\n  day 0 12:00  robbed\n" in message


@pytest.fixture
def calm():
    """A model for the weights shortcut, with an event and a life that do nothing yet."""
    return ns.Model(
        needs=[ns.Need("hunger", decay="uniform(0.03, 0.08)"), ns.Need("fun", decay=0.06)],
        actions=[
            ns.Action("eat", rates={"hunger": 0.3}, minutes=120),
            ns.Action("play", rates={"fun": 0.3}, minutes=120),
        ],
        events=[ns.Event("upset", per_hour=0.2, hours=5, changes={"fun": -0.2})],
        agent_types=[ns.AgentType("child")],
        decider=ns.Decider(threshold=0.05),
        step_minutes=30,
    )


FEW = {"days": 1, "agents": {None: 2, "child": 1}, "worlds": 2}
UNEVEN = [
    {"upset.mood": -0.3},
    {"child:upset.mood": 0.6},
    {"upset.when": "mood < 0.7"},
    {"upset.per_hour": "0.1 * fun.weight"},
    {"eat.forced": "mood < 0.75"},
    {"decider.temperature": "0.2 * fun.weight"},
    {"life.ends": "mood < 0.6"},
    {"life.ends": "chance(0.05)"},
    {"child:life.begins": "day >= 5"},
    {"child:life.begins": False},
]


def test_the_weights_shortcut_serves_events_that_leave_mood_alone(calm, check_sweep, runs):
    model = calm.replace({"decider.temperature": 0.1, "eat.forced": "hour == 12"})
    check_sweep(model, WEIGHTS, MOODS, 1e-12, **FEW)
    assert runs[0] == (2, 3)


@pytest.mark.parametrize("changes", [{"decider.scoring": "mood"}, *UNEVEN], ids=str)
def test_a_sweep_of_weights_is_exact_whether_the_model_or_a_point_has_it(
    calm, check_sweep, changes
):
    check_sweep(calm.replace(changes), WEIGHTS, MOODS, 1e-12, **FEW)
    grid = WEIGHTS | {path: [value] for path, value in changes.items()}
    check_sweep(calm, grid, MOODS, 1e-12, **FEW)


@pytest.mark.parametrize(
    "overrides", [*UNEVEN, {"upset.mood": [0, 0, -0.3]}, {"life.begins": [1, 0, 1]}], ids=str
)
def test_a_sweep_of_weights_is_exact_under_overrides(calm, check_sweep, overrides):
    check_sweep(calm, WEIGHTS, MOODS, 1e-12, overrides=overrides, **FEW)


@pytest.mark.parametrize(("path", "mood"), [("upset.mood", 0), ("harm", "1 - harm")])
def test_a_sweep_of_weights_is_exact_where_only_some_numbers_move_mood(
    calm, check_sweep, path, mood
):
    model = ns.Model.from_dict(calm.to_dict() | {"parameters": {"harm": 1}})
    model = model.replace({"upset.mood": mood})
    numbers = [model.get(path), 0.7, model.get(path)]
    check_sweep(model, WEIGHTS | {path: numbers[:2]}, MOODS, 1e-12, **FEW)
    people = ns.Population(pd.DataFrame({path: numbers}))
    check_sweep(model, WEIGHTS, MOODS, 1e-12, **FEW | {"agents": people})
