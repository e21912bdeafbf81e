"""Experiments give a model's warnings, and no verdict or flat line that misleads."""

import dataclasses
import warnings

import pandas as pd
import pytest

import needsim as ns
from needsim.testing import assert_metric, assert_never

FUN = ns.Model(needs=[ns.Need("fun", decay=0.01)], step_minutes=60)
SLIP = FUN.replace({"life.ends": 80})
TYPED = dataclasses.replace(
    FUN,
    parameters={"pace": 0.1, "twice": "2 * pace"},
    agent_types=[
        ns.AgentType("child", overrides={"fun.decay": 0.1}),
        ns.AgentType("elder", overrides={"fun.decay": "twice"}),
        ns.AgentType("adult"),
    ],
)
OBSERVED = pd.DataFrame({"hour": [0, 12], "fun": [0.9, 0.8]})
CALLS = {
    "sweep": lambda model, path, **more: ns.sweep(model, {path: [0.1, 0.2]}, "mood.mean", **more),
    "sweep_points": lambda model, path, **more: ns.sweep_points(
        model, {path: [0.1, 0.2]}, "mood.mean", **more
    ),
    "tune": lambda model, path, **more: ns.tune(
        model, {path: (0, 1)}, {"mood.mean": 0.5}, 10, **more
    ),
    "sensitivity": lambda model, path, **more: ns.sensitivity(
        model, {path: (0, 1)}, "mood.mean", 16, **more
    ),
    "fit": lambda model, path, **more: ns.fit(model, {path: (0, 1)}, OBSERVED, budget=10, **more),
    "explore": lambda model, path, **more: ns.explore(model, {path: (0, 1)}, **more),
}
each_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


def given(call):
    with warnings.catch_warnings(record=True, action="always") as caught:
        call()
    return [each for each in caught if each.category is ns.ModelWarning]


class TestWarnings:
    def test_a_simulation_gives_each_once_at_the_users_line(self):
        def live():
            result = ns.Simulation(SLIP, 9).fork({"fun.decay": 0.2}).run(days=1)
            result.transitions()
            result.diagnose()

        caught = given(live)
        assert [str(each.message) for each in caught] == SLIP.warnings != []
        assert {each.filename for each in caught} == {__file__}

    @each_call
    def test_so_does_an_experiment(self, call):
        model = dataclasses.replace(FUN, events=[ns.Event("row", per_hour=1, mood=-0.1)])
        caught = given(lambda: call(model, "fun.decay", days=1))
        assert [str(each.message) for each in caught] == model.warnings != []
        assert {each.filename for each in caught} == {__file__}

    def test_so_does_an_assertion(self):
        assert len(given(lambda: assert_never(SLIP, "fun < 0", days=1))) == 1

    @pytest.mark.parametrize("more", [["run"], ["sweep", "--vary", "fun.decay=0.1,0.2"]])
    def test_the_command_prints_them(self, needsim, more):
        SLIP.save("slip.toml")
        status, _, errors = needsim(more[0], "slip.toml", *more[1:])
        assert (status, errors) == (0, f"needsim: warning: {SLIP.warnings[0]}\n")

    def test_none_is_given_of_a_field_that_is_overridden_or_varied(self):
        model = dataclasses.replace(
            FUN, parameters={"risk": 0}, events=[ns.Event("fall", per_hour="risk")]
        )
        assert len(given(lambda: ns.Simulation(model, overrides={"fun.decay": 0.2}))) == 1
        people = ns.Population(pd.DataFrame({"risk": [0, 0.1]}))
        assert given(lambda: ns.Simulation(model, people)) == []
        assert given(lambda: ns.Simulation(model, overrides={"risk": 0.1})) == []
        assert given(lambda: ns.sweep(model, {"risk": [0, 1]}, "mood.mean", days=1)) == []

    def test_a_model_without_actions_earns_none(self):
        assert FUN.warnings == []

    @pytest.mark.parametrize("name", ns.examples.example_names())
    def test_nor_does_an_example(self, name):
        assert ns.example(name).warnings == []


class TestAssertions:
    @pytest.mark.parametrize(
        ("metric", "low", "high", "figure"),
        [("fun.min", 0.5, None, "0.28"), ("lack.max", None, 0.5, "0.72")],
    )
    def test_an_extreme_must_hold_in_every_world(self, metric, low, high, figure):
        # After a day these lack 0, 0.24 and 0.72, which is 0.32 on average.
        setting = {"days": 1, "worlds": 3, "measures": {"lack": "1 - fun"}}
        decays = {"fun.decay": [[0], [0.01], [0.03]]}
        with pytest.raises(AssertionError, match=rf"is {figure}, .* 1 of 3 worlds\n.*world 2"):
            assert_metric(FUN, metric, low, high, overrides=decays, **setting)
        assert_metric(FUN, metric, low, high, **setting)

    def test_a_world_that_died_in_the_warm_up_is_no_pass(self):
        model = FUN.replace({"life.ends": "fun <= 0"})
        setting = {"days": 1, "warmup_days": 1, "worlds": 2}
        with pytest.raises(AssertionError, match="1 of 2 worlds, such as world 1"):
            assert_never(model, "fun <= 0", overrides={"fun.decay": [[0], [1]]}, **setting)


class TestPathsThatCannotAct:
    @each_call
    def test_one_that_every_type_overrides(self, call):
        with pytest.raises(ns.ModelError, match="vary child:fun.decay or elder:fun.decay"):
            call(TYPED, "fun.decay", days=1, agents={"child": 1, "elder": 1, "adult": 0})

    @each_call
    def test_one_of_a_type_that_nobody_has(self, call):
        with pytest.raises(ns.ModelError, match="no agent is of the type child; .* vary fun.decay"):
            call(TYPED, "child:fun.decay", days=1, agents=2)

    @pytest.mark.parametrize("name", ["sweep", "sweep_points", "tune", "explore"])
    def test_a_parameter_that_nothing_of_these_agents_reads(self, name):
        with pytest.raises(ns.ModelError, match="pace: is varied, but no field"):
            CALLS[name](TYPED, "pace", days=1, agents={"child": 1, "adult": 1})

    def test_a_parameter_that_an_equation_reads_is_not_refused(self):
        class Worry(ns.DriveTypeEquation):
            def get_equation_max(self, agent):
                return 1

            def get_equation_raw_level(self, agent):
                return agent["twice"]

            def change_in_output_change(self, agent, drive_type, output_change, mapping):
                return 0

        for Worry.compiled in (False, True):
            model = dataclasses.replace(TYPED, drive_types=[ns.DriveType("w", equation=Worry())])
            assert len({*CALLS["sweep_points"](model, "pace", days=1)["mood.mean"]}) == 2

    def test_one_that_is_overridden_for_the_only_type(self):
        overrides = {"adult:fun.decay": 0.3}
        with pytest.raises(ns.ModelError, match="the override of adult:fun.decay would hide"):
            CALLS["sweep"](TYPED, "fun.decay", days=1, agents={"adult": 1}, overrides=overrides)

    def test_one_that_another_varied_path_hides(self):
        grid = {"fun.decay": [0.1, 0.2], "adult:fun.decay": [0.1, 0.2]}
        with pytest.raises(ns.ModelError, match="fun.decay: .* leave it out"):
            ns.sweep(TYPED, grid, "mood.mean", days=1, agents={"adult": 1})

    @pytest.mark.parametrize(
        ("grid", "setting"),
        [
            ({"fun.decay": [0.1, 0.2]}, {"agents": {"child": 1, "adult": 1}}),
            ({"child:fun.decay": [0.1, 0.2]}, {"agents": {"child": 1}}),
            ({"pace": [0.1, 0.2]}, {"agents": {"elder": 1}}),
            ({"pace": [0.1, 0.2]}, {"overrides": {"fun.decay": "pace"}}),
            ({"pace": [0.1, 0.2]}, {"measures": {"m": "twice"}}),
            ({"pace": [0.1, 0.2], "fun.decay": [0.1, "pace"]}, {}),
            ({"step_minutes": [30, 60]}, {"agents": {"child": 1}}),
        ],
    )
    def test_one_that_reaches_somebody_is_not_refused(self, grid, setting):
        swept = ns.sweep_points(TYPED, grid, None, days=1, **setting)
        assert not swept.iloc[0].equals(swept.iloc[1])


def test_a_first_that_holds_at_only_some_points_has_indices():
    bounds = {"fun.decay": (0.005, 0.06), "fun.weight": (1, 2)}
    found = ns.sensitivity(FUN, bounds, "low.first", 256, days=1, measures={"low": "fun < 0.5"})
    assert found["ST"].values[0].tolist() == pytest.approx([1, 0], abs=0.1)


def test_a_parameter_that_only_a_hidden_field_reads_cannot_be_swept():
    model = ns.Model(needs=[ns.Need("fun", decay="0.01 * pace")], parameters={"pace": 1})
    people = ns.Population(pd.DataFrame({"fun.decay": [0.01, 0.02]}))
    for given in ({"agents": people}, {"agents": 2, "overrides": {"fun.decay": [0.01, 0.02]}}):
        with pytest.raises(ns.ModelError, match="pace: is varied, but no field"):
            ns.sweep(model, {"pace": [1, 5]}, "fun.mean", days=1, **given)


def test_what_never_came_in_some_world_did_not_come_in_time():
    model = ns.Model(needs=[ns.Need("fun", decay="uniform(0, 0.04)")])
    run = {"measures": {"low": "fun < 0.5"}, "days": 1, "agents": 1, "worlds": 20}
    assert_metric(model, "low.first", 12, None, **run)
    with pytest.raises(AssertionError, match="low.first is inf"):
        assert_metric(model, "low.first", None, 24, **run)
