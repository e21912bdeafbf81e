"""A compiled equation in files, saves, copies, displays and the command line."""

import copy
import dataclasses
import pickle
import re
import subprocess
import sys

import cloudpickle
import numpy as np
import pytest
from comparing import FAMILY, Pantry, assert_same_future, assert_same_results, farm

import needsim as ns

SETTINGS = {"evening": 18}


@dataclasses.dataclass
class Anxious(Pantry):
    compiled = True
    plenty: float = 20

    def get_equation_max(self, agent):
        return 2 * self.plenty if agent.hour >= SETTINGS["evening"] else self.plenty

    def get_equation_raw_level(self, agent):
        assert agent["food"] < 1000, 'a "warehouse"\\'
        worth = ns.curves.Points([(0, 0), (0.5, 6), (1, 9)])(np.tanh(agent["food"] / 9))
        return worth + agent.evaluate("money / 10  # It buys food.")


@pytest.mark.parametrize("name", ["farm.toml", "farm.json"])
def test_a_model_file_runs_the_same_without_the_class(tmp_path, name):
    model = farm(Anxious())
    model.save(tmp_path / name)
    loaded = ns.Model.load(tmp_path / name)
    assert loaded == model != farm(Anxious(21))
    assert loaded.to_dict() == model.to_dict()
    change = {"worry.equation.plenty": 7}
    assert_same_future(*(ns.Simulation(m.replace(change), FAMILY) for m in (model, loaded)))
    given_back = ns.Model.load(tmp_path / name, equations={"worry": Anxious(9)})
    assert given_back.get("worry.equation") == Anxious(9)


def test_the_file_holds_the_methods_as_they_were_written():
    class Plain(Anxious):
        get_equation_raw_level = Pantry.get_equation_raw_level

    assert farm(Plain()).to_dict()["drive_types"]["worry"]["equation"] == {
        "compiled": "Plain",
        "fields": {"plenty": 20},
        "get_equation_min": 2,
        "get_equation_max": "2 * self.plenty if hour >= 18 else self.plenty",
        "get_equation_raw_level": "food",
        "change_in_output_change": "amount() if target(food) else 0",
    }


@pytest.mark.parametrize("name", ["farm.toml", "farm.json"])
def test_a_number_that_editing_cannot_change_is_refused_if_it_was_edited(tmp_path, name):
    @dataclasses.dataclass
    class Shelved(Anxious):
        shelves: int = 73

        def get_equation_max(self, agent):
            return len(range(self.shelves)) / 2 + self.plenty

    farm(Shelved(41)).save(path := tmp_path / name)
    path.write_text(path.read_text().replace("41.0", "42.0"))
    assert ns.Model.load(path) == farm(Shelved(42))
    path.write_text(re.sub(r"(shelves\W+)73", r"\g<1>74", path.read_text()))
    with pytest.raises(
        ns.ModelError, match="worry.equation.fixed: was edited.*shelves.*equations="
    ):
        ns.Model.load(path)
    assert ns.Model.load(path, equations={"worry": Shelved(42, 74)}) == farm(Shelved(42, 74))


def test_a_save_goes_on_in_a_process_without_the_class(tmp_path):
    sim = ns.Simulation(farm(Anxious()), 2, overrides={"worry.equation.plenty": [9, 30]})
    sim.tick(100)
    sim.save(tmp_path / "farm.sim")
    child = (
        "import needsim, sys; sim = needsim.Simulation.load(sys.argv[1]); sim.run(days=1); "
        "print(sim['worry'].tolist())"
    )
    told = subprocess.check_output([sys.executable, "-c", child, tmp_path / "farm.sim"], timeout=60)
    sim.run(days=1)
    assert told.decode().strip() == str(sim["worry"].tolist())


@pytest.mark.parametrize("means", [pickle, cloudpickle, copy], ids=lambda module: module.__name__)
def test_a_copy_keeps_the_instance_and_the_trace(means, monkeypatch):
    sim = ns.Simulation(farm(Anxious()), 2)
    monkeypatch.setitem(SETTINGS, "evening", 0)
    twin = copy.deepcopy(sim) if means is copy else means.loads(means.dumps(sim))
    assert twin.model.get("worry.equation") == Anxious()
    assert_same_future(twin, sim)


def test_threads_move_no_bit():
    sims = (ns.Simulation(farm(Anxious()), FAMILY, worlds=300, threads=n) for n in (1, 4))
    assert_same_results(*(sim.run(days=1) for sim in sims))


@pytest.mark.parametrize("saved", [False, True])
def test_it_is_shown_and_diagnosed_as_the_same_expressions_are(saved):
    class Simple(Pantry):
        compiled = True

    model = farm(Simple())
    model = ns.Model.from_dict(model.to_dict()) if saved else model
    assert "Simple" in model._repr_html_()
    assert model.warnings == farm().warnings
    ours, theirs = (ns.Simulation(each, FAMILY) for each in (model, farm()))
    assert ours.explain()["action"].tolist() == theirs.explain()["action"].tolist()
    assert str(ours.run(days=3).diagnose()) == str(theirs.run(days=3).diagnose())


def test_the_command_line_tunes_a_field_in_the_file(needsim):
    worry = ns.DriveType("worry", equation=Anxious())
    levels = {"stocks": [ns.Stock("food")], "attributes": [ns.Attribute("money", start=50)]}
    ns.Model(drive_types=[worry], **levels).save("worry.toml")
    arguments = "--bound worry.equation.plenty=6:40 --target worry.mean=50 --days 0.05"
    assert needsim("tune", "worry.toml", *arguments.split(), "--write", "tuned.toml")[0] == 0
    assert ns.Model.load("tuned.toml").get("worry.equation.plenty") == pytest.approx(8, rel=0.02)


@pytest.mark.parametrize(
    ("change", "advice"),
    [("shelves=3", "save the model again"), ("plenty=uniform(10,20)", "--set TYPE:PATH=")],
)
def test_the_command_line_refuses_a_field_in_its_own_terms(needsim, change, advice):
    described = farm(Anxious()).to_dict()
    described["drive_types"]["worry"]["equation"]["fixed"] = {"shelves": 2}
    ns.Model.from_dict(described).save("farm.toml")
    status, _, err = needsim("run", "farm.toml", "--set", f"worry.equation.{change}")
    assert status == 2
    assert advice in err


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        ({"get_equation_max": "term(99)"}, "term\\(\\) takes the number, from 1"),
        ({"get_equation_max": "term(1)", "terms": ["term(1)"]}, "operations deep"),
        ({"get_equation_max": "default_level()"}, "operations deep"),
        ({"get_equation_max": "fault(0)"}, "fault\\(\\) takes the number"),
        ({"get_equation_max": "amount()"}, "is given no output change"),
        ({"get_equation_max": "total_change()"}, "is given no action"),
        ({"get_equation_max": "self.plentty"}, "unknown name 'self.plentty'"),
        ({"get_equation_max": "shift(food)"}, "takes 3 arguments"),
        ({"get_equation_max": "__import__('os')"}, "text in quotes"),
        ({"get_equation_max": None}, "get_equation_max: expected a number or an expression"),
        ({"change_in_output_change": "total_change()"}, "sum of this very method"),
        ({"fields": {"plenty": "many"}}, "plenty: expected a plain number"),
        ({"faults": "one"}, "faults: expected a list"),
        ({"get_equation_maximum": 3}, "did you mean 'get_equation_max'"),
    ],
)
def test_a_file_that_was_edited_wrongly_is_refused_with_the_place(edit, problem):
    described = farm(Anxious()).to_dict()
    described["drive_types"]["worry"]["equation"] |= {"get_equation_raw_level": "food", **edit}
    with pytest.raises(ns.ModelError, match=f"worry.equation.*{problem}"):
        ns.Model.from_dict(described)
