"""`needsim sweep` and `needsim tune`, on a need that is 1 - 6 * decay after a quarter of a day."""

import csv
import io
import json
import os
from pathlib import Path

import pytest

import needsim as ns
from needsim.examples import example_text

FILE = "# Mine.\r\n[needs.fun]\r\ndecay = 0.1  # an hour\r\n\r\n[agent_types.child]\r\n"
TUNE = ("tune", "m.toml", "--days=0.25", "--bound=fun.decay=0.01:0.15")


@pytest.fixture(autouse=True)
def model_file(needsim):
    Path("m.toml").write_bytes(FILE.encode())


def swept(needsim, *options):
    status, out, err = needsim("sweep", "m.toml", "--days=0.25", *options)
    assert (status, err) == (0, "")
    return list(csv.reader(io.StringIO(out)))


def test_a_sweep_has_a_row_for_each_point_with_the_last_path_fastest(needsim):
    varied = ["--vary=fun.start=1, 0.8", "--vary=fun.decay=0.1,0.05", "--measure=lack=1-fun"]
    header, *rows = swept(needsim, *varied, "--metric=lack.last", "--metric=fun.last,mood.last")
    assert header == ["fun.start", "fun.decay", "lack.last", "fun.last", "mood.last"]
    points = [(1, 0.1), (1, 0.05), (0.8, 0.1), (0.8, 0.05)]
    assert [[*map(float, row)] for row in rows] == [
        pytest.approx([start, decay, 1 - start + 6 * decay, *[start - 6 * decay] * 2])
        for start, decay in points
    ]


def test_a_row_holds_every_metric_that_run_gives_at_that_point(needsim):
    common = ["village", "--days=1", "--worlds=3", "--seed=5", "--agents=adult=2,child=1", "--json"]
    common += ["--set=bread.start=1", "--warmup-days=0.5", "--measure=low=hunger < 0.2"]
    (row,) = json.loads(needsim("sweep", *common, "--vary=stamina.max=250")[1])
    ran = json.loads(needsim("run", *common, "--set=stamina.max=250")[1])
    assert row == ran | {"stamina.max": 250}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("0:0.1:3,0.15", ["0", "0.05", "0.1", "0.15"]),
        ("-0.1:0.2:4", ["-0.1", "0", "0.1", "0.2"]),
        ("0.001:0.1:3:log", ["0.001", "0.01", "0.1"]),
    ],
)
def test_a_range_is_evenly_spaced_in_round_numbers(needsim, values, expected):
    rows = swept(needsim, f"--vary=fun.decay={values}", "--metric=fun.last")
    assert [row[0] for row in rows[1:]] == expected


def test_expressions_and_curves_keep_their_commas(needsim):
    curves = ['{ kind = "points", points = [[0, 0], [1, 0.5]] }', "min(x, 0.1)", "x**2"]
    rows = swept(needsim, f"--vary=fun.mood_curve={','.join(curves)}", "--metric=mood.last")[1:]
    assert [row[0] for row in rows] == curves
    assert [float(row[1]) for row in rows] == pytest.approx([0.4 / 2, 0.1, 0.4**2])


def test_no_spreadsheet_runs_a_cell_and_negative_numbers_stay_numbers(needsim):
    varied = "--vary=fun.decay=-0.1,-1 * 0.1,+1 * 0.1,\u22121e-3"
    rows = swept(needsim, varied, "--measure=m=-2", "--metric=m.mean")[1:]
    assert rows == [[cell, "-2.0"] for cell in ["-0.1", "'-1 * 0.1", "'+1 * 0.1", "-0.001"]]


def test_a_sweep_draws_its_metrics(needsim):
    varied = ["--vary=fun.decay=0.01:0.1:4:log", "--vary=fun.start=1,0.5 + 0 # $a$"]
    swept(needsim, *varied, "--metric=fun.last", "--plot=a.svg")
    assert "0.5 + 0 # $a$" in Path("a.svg").read_text()


def test_a_sweep_by_a_column_has_a_row_for_each_point_and_group(needsim):
    Path("p.csv").write_text("age,fun.start,n\nyoung,1,1\nold,0.8,3\nold,0.4,1\n")
    options = ["--population=p.csv", "--weight=n", "--vary=fun.decay=0.01,0.02", "--by=age"]
    header, *rows = swept(needsim, *options, "--metric=fun.last", "--worlds=2", "--plot=a.svg")
    assert header == ["fun.decay", "group", "fun.last"]
    assert [(float(decay), group, float(fun)) for decay, group, fun in rows] == [
        (decay, group, pytest.approx(start - 6 * decay))
        for decay in (0.01, 0.02)
        for group, start in (("old", 0.7), ("young", 1))
    ]
    assert "young" in Path("a.svg").read_text()


def test_a_path_that_cannot_act_is_refused_in_the_commands_terms(needsim):
    status, _, err = needsim("sweep", "m.toml", "--vary=child:fun.decay=0.1")
    assert status == 2
    assert err.startswith("needsim: error: child:fun.decay: is varied, but no agent")
    assert err.endswith("give --agents child=2, or vary fun.decay\n")


@pytest.mark.parametrize(
    "command", [("sweep", "m.toml", "--vary=fun.decay=0.1,0.2"), (*TUNE, "--target=fun.last=0.7")]
)
def test_a_checkpoint_spares_the_work_that_it_holds(needsim, monkeypatch, command):
    first = needsim(*command, "--checkpoint=kept")
    monkeypatch.delattr(ns.Simulation, "run")
    assert first[0] == 0
    assert needsim(*command, "--checkpoint=kept") == first


@pytest.mark.parametrize(
    ("target", "low", "high"),
    [("0.7", 0.686, 0.714), ("0.2:0.25", 0.2, 0.25), ("0.9:", 0.9, 1), (":0.15", 0, 0.15)],
)
def test_tune_prints_a_value_that_meets_the_target(needsim, target, low, high):
    status, out, err = needsim(*TUNE, f"--target=fun.last={target}")
    assert (status, err) == (0, "")
    assert low <= 1 - 6 * float(out.splitlines()[0].removeprefix("fun.decay = ")) <= high


def test_a_target_of_infinity_asks_that_something_never_happens(needsim):
    status, out, _ = needsim(*TUNE, "--measure=low=fun < 0.7", "--target=low.first=inf")
    assert status == 0
    assert float(out.split()[2]) <= 0.3 / 6


def test_a_log_bound_finds_a_small_number_among_many_factors_of_ten(needsim):
    options = ["--bound=fun.decay=1e-12:0.1:log", "--measure=m=1e9 * (1 - fun)", "--budget=300"]
    status, out, _ = needsim(*TUNE[:3], *options, "--target=m.last=6", "--json")
    assert status == 0
    assert json.loads(out)["values"] == {"fun.decay": pytest.approx(1e-9, rel=0.02)}


def test_a_missed_target_gives_status_1_with_the_best_that_was_found(needsim):
    missed = (*TUNE, "--target=fun.last=0.99:", "--budget=100")
    status, out, _ = needsim(*missed, "--json", "--write=best.toml", "--plot=best.png")
    found = json.loads(out)
    assert (status, found["met"], found["points"]) == (1, {"fun.last": False}, 100)
    assert found["achieved"]["fun.last"] == pytest.approx(1 - 6 * 0.01, abs=0.002)
    assert ns.Model.load("best.toml").get("fun.decay") == found["values"]["fun.decay"]
    assert Path("best.png").read_bytes().startswith(b"\x89PNG")
    assert "   NO\n" in needsim(*missed)[1]


@pytest.mark.parametrize("name", ["m.toml", "other.toml"])
def test_write_changes_only_the_tuned_numbers_and_what_was_set(needsim, name):
    options = ["--target=fun.last=0.6", "--set=fun.start=0.9", f"--write={name}", "--json"]
    decay = json.loads(needsim(*TUNE, *options)[1])["values"]["fun.decay"]
    assert decay == pytest.approx(0.05, abs=0.002)
    expected = FILE.replace("0.1  # an hour", f"{decay}  # an hour\r\nstart = 0.9")
    assert Path(name).read_bytes().decode() == expected
    assert set(os.listdir()) == {"m.toml", name}


def test_write_copies_an_examples_file(needsim):
    options = ["--bound=hunger.decay=0.01:0.07", "--target=hunger.last=0.7", "--days=0.25"]
    decay = needsim("tune", "basic", *options, "--write=b.toml")[1].split()[2]
    assert Path("b.toml").read_text() == example_text("basic").replace("0.08", decay)


@pytest.mark.parametrize(("source", "copy"), [("m.json", "a.toml"), ("m.toml", "a.json")])
def test_write_goes_from_and_to_json(needsim, source, copy):
    ns.Model.load("m.toml").save("m.json")
    out = needsim("tune", source, *TUNE[2:], "--target=fun.last=0.7", f"--write={copy}")[1]
    assert ns.Model.load(copy) == ns.Model.load(source).replace({"fun.decay": out.split()[2]})


def test_a_file_that_cannot_be_written_is_kept_and_the_values_are_still_printed(needsim):
    Path("m.toml").chmod(0o444)
    status, out, err = needsim(*TUNE, "--target=fun.last=0.7", "--write=m.toml")
    assert (status, out.split()[0]) == (2, "fun.decay")
    assert "make the file writable" in err
    assert Path("m.toml").read_bytes().decode() == FILE


def test_an_edit_made_during_the_search_is_not_overwritten(needsim, monkeypatch):
    def tune_while_editing(*arguments, **options):
        Path("m.toml").write_text("# Newer.\n[needs.fun]")
        return ns.tune(*arguments, **options)

    monkeypatch.setattr("needsim.experiments.tune", tune_while_editing)
    status, out, err = needsim(*TUNE, "--target=fun.last=0.7", "--write=m.toml")
    assert (status, out.split()[0]) == (2, "fun.decay")
    assert "was changed during the search" in err
    assert Path("m.toml").read_text().startswith("# Newer.")
