"""An error says as values which field, agent and world it is about."""

import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
import pytest

import needsim as ns
from needsim.cli import main


def facts(call, kind=ns.ModelError):
    """The path, agent and world of what `call` raises, which a pickle must keep."""
    with pytest.raises(kind) as caught:
        call()
    error = caught.value
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))
    return error.path, error.agent, error.world


def model(decay=0.1, **more):
    given = {"parameters": {"end": 99}, "stocks": [ns.Stock("food")], **more}
    return ns.Model(needs=[ns.Need("fun", decay=decay)], **given)


def but_one(usual, odd):
    """For 3 worlds of 4 agents, with `odd` for agent 2 of world 1."""
    numbers = np.full((3, 4), float(usual))
    numbers[1, 2] = odd
    return numbers


def people(**columns):
    frame = pd.DataFrame({"home": [1, 2, 1], **columns}, index=["ann", "bo", "cy"])
    return ns.Population(frame, household="home")


LEAKY = model("0.01 * sqrt(end - time)")
CHILD = ns.AgentType("child", overrides={"fun.weight": -1})


@pytest.mark.parametrize(
    ("call", "path"),
    [
        (lambda: model([1]), "fun.decay"),
        (lambda: model(float("nan")), "fun.decay"),
        (lambda: model("1 +"), "fun.decay"),
        (lambda: model("nonsense"), "fun.decay"),
        (lambda: model("max()"), "fun.decay"),
        (lambda: model("doing(nothing)"), "fun.decay"),
        (lambda: model(parameters={"a": "a"}), "a"),
        (lambda: model(agent_types=[CHILD]), "child:fun.weight"),
        (lambda: model(stocks=[ns.Stock("food", rate="fun")]), "food.rate"),
        (lambda: model(actions=[ns.Action("a", minutes=5, rates={"fnu": 1})]), "a.rates.fnu"),
        (lambda: model(step_minutes=7), "step_minutes"),
        (lambda: model(actions=[ns.Action("a", minutes=5, place="inn")]), "a.place"),
        (lambda: model(actions=[ns.Action("a")]), "a"),
        (lambda: model().get("fun.decya"), "fun.decya"),
        (lambda: model().replace({"fun.start": 80}), "fun.start"),
        (lambda: ns.Simulation(model(), 2, overrides={"elf:end": 1}), "elf:end"),
        (lambda: ns.Simulation(model(), 2, overrides={"end": [1, 2, 3]}), "end"),
        (lambda: ns.Simulation(model()).run(hours=1, measures={"m": "x +"}), "measures.m"),
        (lambda: ns.Simulation(model(), people(**{"fun.decya": 1})), "fun.decya"),
        (lambda: ns.Simulation(model()).evaluate("nonsense"), None),
        (lambda: ns.Simulation(model()).evaluate("1 +"), None),
        (lambda: ns.Simulation(model(), {"elf": 1}), None),
        (lambda: ns.Model(), None),
        (lambda: ns.example("nonsense"), None),
    ],
)
def test_an_error_about_no_agent_has_at_most_a_path(call, path):
    assert facts(call) == (path, None, None)


def test_a_fields_path_is_kept_when_its_file_is_named(tmp_path):
    file = tmp_path / "m.toml"
    file.write_text('[needs.fun]\ndecay = "nonsense"')
    assert facts(lambda: ns.Model.load(file)) == ("fun.decay", None, None)


@pytest.mark.parametrize(
    ("path", "odd"), [("fun.weight", -1), ("fun.decay", np.inf), ("food.rate", 2)]
)
def test_a_bad_number_in_an_array_has_its_agent_and_world(path, odd):
    overrides = {path: but_one(1, odd)}
    assert facts(lambda: ns.Simulation(model(), 4, worlds=3, overrides=overrides)) == (path, 2, 1)


@pytest.mark.parametrize(
    ("decay", "call", "path"),
    [
        ("0.01 * sqrt(end - time)", lambda sim: sim.run(hours=2), "fun.decay"),
        ("0.01 * sqrt(end - time)", lambda sim: sim.step(steps=200), "fun.decay"),
        (0.1, lambda sim: sim.evaluate("sqrt(end - 2) > 1"), None),
    ],
)
def test_a_fault_has_its_field_agent_and_world(decay, call, path):
    sim = ns.Simulation(model(decay), 4, worlds=3, overrides={"end": but_one(99, 1)})
    assert facts(lambda: call(sim), ns.SimulationError) == (path, 2, 1)


class Failing(ns.DriveTypeEquation):
    def get_equation_max(self, agent):
        return np.nan if agent["end"] == 1 and (agent.index, agent.world) == (2, 1) else 1

    def get_equation_raw_level(self, agent):
        return 0

    def change_in_output_change(self, agent, drive_type, output_change, mapping):
        return 0


def test_a_python_equations_fault_has_its_drive_and_names_the_right_point():
    worried = model(drive_types=[ns.DriveType("worry", equation=Failing())])

    def sweep():
        ns.sweep(worried, {"end": [99, 1]}, "mood.mean", days=1, agents=4, worlds=3)

    assert facts(sweep, ns.SimulationError) == ("worry.equation", 2, 1)
    with pytest.raises(ns.SimulationError, match=r"at the point \{'end': 1\}"):
        sweep()


def test_a_fault_in_an_aggregate_has_the_field_that_it_is_written_in():
    sim = ns.Simulation(model("0.01 * mean(sqrt(1 - time))"))
    assert facts(lambda: sim.run(hours=2), ns.SimulationError) == ("fun.decay", 0, 0)


@pytest.mark.parametrize(
    ("column", "cells", "path"),
    [
        ("end", [1, 2, "soon"], "end"),
        ("fun.decay", [1, 2, np.inf], "fun.decay"),
        ("food.rate", [1, 2, 3], "food.rate"),
        ("fun.weight", [1, 2, -3], "fun.weight"),
    ],
)
def test_a_bad_cell_has_its_path_and_its_row(column, cells, path):
    assert facts(lambda: ns.Simulation(model(), people(**{column: cells}))) == (path, 2, 0)


def test_a_bad_cell_of_one_type_has_its_row_in_the_whole_table():
    frame = pd.DataFrame({"kind": ["adult", "child", "child"], "child:end": ["", 1, "soon"]})
    typed = model(agent_types=[ns.AgentType("adult"), ns.AgentType("child")])
    population = ns.Population(frame, type="kind")
    assert facts(lambda: ns.Simulation(typed, population)) == ("child:end", 2, 0)


@pytest.mark.parametrize(
    "call",
    [
        lambda sim: sim.run(hours=2),
        lambda sim: sim.step(steps=200),
        lambda sim: [sim.tick(1) for _ in range(10_000)],
        lambda sim: sim.evaluate("sqrt(end - 2) > 1"),
        lambda sim: sim.fork({"fun.weight": "end - 2"}),
    ],
)
def test_any_call_names_an_agent_by_its_id(call):
    with pytest.raises((ns.ModelError, ns.SimulationError), match=r"agent 1 \(id 'bo'\) of world"):
        call(ns.Simulation(LEAKY, people(end=[99, 1, 99])))


def test_a_simulation_within_anothers_call_does_not_take_its_ids():
    def progress(_done):
        ns.Simulation(LEAKY, overrides={"end": 1}).run(hours=2)

    with pytest.raises(ns.SimulationError, match="agent 0 of world 0"):
        ns.Simulation(model(), people()).run(hours=1, progress=progress)


def test_an_error_comes_back_whole_from_another_process():
    with ProcessPoolExecutor(1) as pool:

        def sweep():
            grid = {"end": [99, 1]}
            ns.sweep(LEAKY, grid, "mood.mean", days=1, agents=people(), worlds=2, executor=pool)

        assert facts(sweep, ns.SimulationError) == ("fun.decay", 0, 0)


def test_only_the_command_advises_options(tmp_path, capsys):
    file = tmp_path / "people.csv"
    file.write_text("id,hunger.decay\na,0.1\nb,\n")
    assert main(["run", "basic", "--population", str(file)]) == 2
    assert "line 3: the value is missing; fill it in" in capsys.readouterr().err
    with pytest.raises(ns.ModelError, match=r"row with id 1: .*fill it with \.fillna"):
        ns.Simulation(ns.example("basic"), ns.Population(pd.read_csv(file)))
