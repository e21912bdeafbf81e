"""World places, travel actions and a model's map: as objects, in files and by path."""

import dataclasses
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from town.hamlet import MODEL, SHARED, simulation

import needsim as ns


def test_a_place_has_the_seats_of_its_scope():
    assert ns.Place("bath").seats == 1
    assert ns.Place("pub", scope="World").seats == math.inf
    assert ns.Place("bath", seats=1) == ns.Place("bath")
    assert repr(ns.Place("pub", scope="world", seats="inf")) == "Place('pub', scope='world')"
    assert repr(ns.Place("pub", scope="world", seats=1)) == "Place('pub', scope='world', seats=1)"


def test_seats_that_were_left_out_follow_a_new_scope():
    model = ns.Model(needs=[ns.Need("fun")], places=[ns.Place("a"), ns.Place("b", seats=3)])
    shared = model.replace({"a.scope": "world", "b.scope": "world"})
    assert [shared.get("a.seats"), shared.get("b.seats")] == [math.inf, 3]
    assert shared.replace({"a.scope": "household", "b.scope": "household"}) == model


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ns.Place("pub", scope="town"), r"pub.scope: 'town' .* household, world"),
        (lambda: ns.Place("pub", parameters=["price"]), r"pub.parameters: expected a table"),
        (lambda: ns.Place("pub", parameters={"price": None}), r"pub.price: expected a number"),
        (lambda: ns.Place("bath", approach="hour > 8"), r"bath.approach: .* no expression"),
        (lambda: ns.Action("walk", travel=2), r"walk.travel: expected true or false, got 2"),
        (lambda: ns.Model(map={"km": "2 * 3"}), r"map.km: expected a plain number"),
        (lambda: ns.Model(map=ns.Map(km=[[1]])), r"map: .*Simulation"),
    ],
)
def test_a_field_of_the_wrong_kind_is_named(call, message):
    with pytest.raises(ns.ModelError, match=message):
        call()


@pytest.mark.parametrize("truth", [True, "true", "TRUE", 1, np.True_])
def test_a_flag_is_read_as_people_type_it(truth):
    assert ns.Action("walk", travel=truth).travel is True


@pytest.mark.parametrize("suffix", ["toml", "json"])
@pytest.mark.parametrize("seats", [None, 1, "2 * pub.price"])
def test_a_town_comes_back_from_its_file(tmp_path, suffix, seats):
    model = MODEL.replace({"pub.seats": seats, "bath.approach": True})
    model.save(tmp_path / f"town.{suffix}")
    assert ns.Model.load(tmp_path / f"town.{suffix}") == model
    assert ns.Model.from_dict(model.to_dict()) == model == pickle.loads(pickle.dumps(model))


@pytest.mark.skipif(not (SHARED / "models/town.toml").exists(), reason="the file is not here")
def test_the_designed_town_loads_and_comes_back(tmp_path):
    model = ns.Model.load(SHARED / "models/town.toml")
    assert [place.name for place in model.places] == ["office", "shop", "pub"]
    for name in ("town.toml", "town.json"):
        model.save(tmp_path / name)
        assert ns.Model.load(tmp_path / name) == model


def test_saving_over_a_file_keeps_its_comments(tmp_path):
    path = tmp_path / "town.toml"
    path.write_text(
        "[Map]  # measures\nkm = 1.5  # usual\n\n"
        '[places.pub]\nscope = "world"  # shared\nparameters = { price = 12 }  # a pint\n\n'
        "[places.bath]\n\n[needs.fun]\n"
    )
    changes = {"map.km": 2, "pub.price": 9, "pub.pull": "1 / trip.km", "bath.scope": "world"}
    model = ns.Model.load(path).replace(changes)
    model.save(path)
    assert ns.Model.load(path) == model
    for kept in ("km = 2  # usual", "{ price = 9 }  # a pint", "# shared", "# measures"):
        assert kept in path.read_text()


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("pub.price", 12, 9),
        ("pub.pull", "exp(-0.3 * trip.km)", 1),
        ("pub.size", 1, "pub.price"),
        ("pub.seats", math.inf, 20),
        ("pub.open", "pub.licensed", False),
        ("office.keep", 1, 0.5),
        ("bath.approach", False, True),
        ("map.km", 1.5, 4),
    ],
)
def test_each_new_field_has_a_path(path, old, new):
    changed = MODEL.replace({path: new})
    assert (MODEL.get(path), changed.get(path)) == (old, new)
    assert changed.replace({path: old}) == MODEL != changed


@pytest.mark.parametrize("path", ["pub.price", "map.km"])
def test_none_removes_no_parameter_or_measure(path):
    with pytest.raises(ns.ModelError, match=rf"{path}: expected a value, got None"):
        MODEL.replace({path: None})


def test_a_mistyped_path_is_named():
    with pytest.raises(ns.ModelError, match=r"pub.prise.*price"):
        MODEL.get("pub.prise")


def test_a_label_named_like_a_field_that_nobody_has_alone_is_no_slip():
    table = pd.DataFrame({"bath_size": [4], "work_travel": ["bus"], "pub_open": [1]})
    assert ns.Simulation(MODEL, ns.Population(table)).people.bath_size.tolist() == [4]


class Dread(ns.DriveTypeEquation):
    def get_equation_raw_level(self, agent):
        if agent.evaluate("at(office)"):
            return 10 * agent["home.km"] + agent["office.jobs"]
        return agent["office.km"] + 20 * agent["trip.km"] + agent["pub.open"]

    def get_equation_max(self, agent):
        return 200

    def change_in_output_change(self, agent, drive_type, output_change, mapping):
        return 0


class CompiledDread(Dread):
    compiled = True


def test_a_compiled_equation_reads_the_town_as_a_python_one_does(tmp_path):
    plain, compiled = (
        dataclasses.replace(MODEL, drive_types=[ns.DriveType("dread", equation=kind())])
        for kind in (Dread, CompiledDread)
    )
    compiled.save(tmp_path / "town.json")
    sims = [simulation(each) for each in (plain, compiled, ns.Model.load(tmp_path / "town.json"))]
    for sim in sims:  # The level falls from 100 as the raw level rises to 200.
        assert 200 - 2 * sim["dread"] == pytest.approx([3 + 1, 4 + 1, 1 + 1, 1 + 1])
        sim.advance(3)
        assert 200 - 2 * sim["dread"] == pytest.approx([20 + 1, 50 + 1, 10 + 1, 10 + 1])
