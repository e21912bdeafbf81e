import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from isolation import posix_only

import needsim as ns
from needsim.examples import example_names


def in_a_process(*arguments, **settings):
    command = [sys.executable, "-m", "needsim", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **settings)


def metrics_of(needsim, *arguments):
    status, out, err = needsim("run", *arguments, "--json")
    assert (status, err) == (0, "")
    return json.loads(out, parse_constant=pytest.fail)


def row_of(out, name):
    return next(line.split()[1:] for line in out.splitlines() if line.split()[:1] == [name])


def test_run_prints_a_week_of_four_agents_and_a_clean_diagnosis(needsim):
    summary = ns.Simulation(ns.example("household"), 4).run(days=7).summary
    status, out, err = needsim("run", "household")
    assert (status, err) == (0, "")
    assert out.startswith("household: 4 agents for 7 days, seed 0\n")
    assert row_of(out, "sleep")[0] == f"{summary['sleep.hours_per_day'].mean():.2f}"
    assert row_of(out, "hunger")[1] == f"{summary['hunger.min'].min():.2f}"
    assert out.endswith("Diagnosis: nothing found.\n")


def test_run_prints_what_diagnose_finds(needsim):
    status, out, _ = needsim("run", "household", "--set", "food.rate=0.2")
    assert status == 0
    assert "- shortage: eat is refused" in out


def test_json_reduces_over_agents_and_then_over_worlds(needsim):
    simulation = ns.Simulation(ns.example("household"), 3, worlds=5, seed=9)
    summary = simulation.run(days=2).summary
    got = metrics_of(needsim, "household", "--days=2", "--agents=3", "--worlds=5", "--seed=9")
    assert list(got) == list(summary.columns)
    by_world = summary.groupby("world")
    assert got["hunger.min"] == pytest.approx(by_world["hunger.min"].min().mean())
    assert got["mood.max"] == pytest.approx(by_world["mood.max"].max().mean())
    assert got["eat.starts_per_day"] == pytest.approx(summary["eat.starts_per_day"].mean())


@pytest.mark.parametrize(
    ("changes", "hunger"),
    [
        (["hunger.decay=0.05"], 1 - 6 * 0.05),
        (["hunger.decay = 2 * energy.decay"], 1 - 6 * 0.09),
        (["hunger.decay=0.1 if energy.decay == 0.045 else 0"], 1 - 6 * 0.1),
        (["hunger.decay=0.01", "hunger.start=0.5", "step_minutes=30"], 0.5 - 6 * 0.01),
        (['hunger.decay={ curve = { kind = "linear" }, min = 0.02, max = 0.02 }'], 1 - 6 * 0.02),
        (["hunger.critical=0.5", "hunger.critical=None"], 1 - 6 * 0.08),
    ],
)
def test_set_takes_numbers_expressions_and_tables(needsim, changes, hunger):
    options = [f"--set={change}" for change in changes]
    got = metrics_of(needsim, "basic", "--days", "0.25", *options)
    assert got["hunger.last"] == pytest.approx(hunger)


def test_a_measure_has_metrics_and_a_warm_up_has_none(needsim):
    # Hunger falls from 1 by 0.08 an hour, so it is 0.52 after the warm-up.
    options = ["--warmup-days=0.25", "--days=0.125", "--measure", "lack = 1 - hunger"]
    got = metrics_of(needsim, "basic", *options)
    assert got["lack.last"] == pytest.approx(9 * 0.08)
    assert got["lack.min"] == pytest.approx(6 * 0.08, abs=0.01)
    assert row_of(needsim("run", "basic", *options)[1], "lack")[3] == "0.72"


def test_agents_takes_a_count_for_each_type(needsim):
    Path("two.toml").write_text(
        "[needs.fun]\n[agent_types.a]\n[agent_types.b.overrides]\nfun.start = 0.2\n"
    )
    got = metrics_of(needsim, "two.toml", "--agents", "a=1, b=3")
    assert got["fun.mean"] == pytest.approx((1 + 3 * 0.2) / 4)
    assert "--agents a=2,b=2" in needsim("run", "two.toml")[1]


@pytest.mark.parametrize(("name", "mark"), [("a.png", b"\x89PNG"), ("b.SVG", b"<?xml")])
def test_plot_writes_a_picture_and_leaves_json_alone(needsim, name, mark):
    assert "mood.mean" in metrics_of(needsim, "household", "--days", "1", "--plot", name)
    assert Path(name).read_bytes().startswith(mark)


def test_a_long_run_thins_its_history_and_keeps_its_metrics(needsim, monkeypatch):
    whole = needsim("run", "household", "--set", "play.preference=0")[1]
    monkeypatch.setattr("needsim.cli.commands._MOST_RECORDED_NUMBERS", 1000)
    thinned = needsim("run", "household", "--set", "play.preference=0")[1]
    assert thinned.partition("Diagnosis")[0] == whole.partition("Diagnosis")[0]
    assert "- stuck: fun" in thinned


@pytest.mark.parametrize("name", example_names())
def test_an_example_prints_a_file_that_loads_as_that_example(needsim, name):
    status, out, _ = needsim("example", name)
    Path("mine.toml").write_text(out)
    assert status == 0
    assert ns.Model.load("mine.toml") == ns.example(name)


def test_a_file_wins_over_an_example_of_its_name_but_a_folder_does_not(needsim):
    Path("basic").write_text("[needs.thirst]")
    Path("household").mkdir()
    assert "thirst.mean" in metrics_of(needsim, "basic")
    assert "eat.hours_per_day" in metrics_of(needsim, "household")


@pytest.mark.parametrize("name", ["household", "village", "two_process_sleep"])
def test_check_passes_the_shipped_models_without_a_warning(needsim, name):
    status, out, _ = needsim("check", name)
    assert status == 0
    assert out.startswith(f"{name}: ok")
    assert "warning" not in out


@pytest.mark.parametrize(
    ("addition", "warning"),
    [
        ("[needs.thirst]\ndecay = 0.1", "thirst: no action can relieve"),
        ("[actions.mope]\nminutes = 5\nrates = { fun = -1 }", "mope: this action relieves nothing"),
        (
            '[actions.nap]\nuntil = "energy >= 1"\non_finish = { energy = 1 }',
            "nap: this action would never end",
        ),
        (
            '[actions.shift]\nforced = "hour == 16"\nuntil = "hour >= 24"',
            "shift: this action would never end",
        ),
    ],
)
def test_check_warns_without_running(needsim, monkeypatch, addition, warning):
    Path("mine.toml").write_text(f"{needsim('example', 'household')[1]}\n{addition}")
    monkeypatch.delattr(ns.Simulation, "run")
    status, out, _ = needsim("check", "mine.toml")
    assert status == 0
    assert out.count("warning") == 1
    assert f"warning: {warning}" in out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("run", "MODEL"),
        ("walk household", "invalid choice"),
        ("run housefold", "did you mean 'household'"),
        ("run brokn.toml", "did you mean 'broken.toml'"),
        ("run .", "is a folder"),
        ("check broken.toml", "broken.toml: line 2"),
        ("example vilage", "did you mean 'village'"),
        ("run household --dyas 3", "--dyas"),
        ("run household --days 0", "--days"),
        ("run household --days nan", "--days"),
        ("run household --days 1,5", "--days"),
        ("run household --days 0.001", "less than one step"),
        ("run household --days 1e300", "at most 1e15 steps"),
        ("run household --agents 0", "--agents"),
        ("run household --agents 2.5", "--agents"),
        ("run household --agents 1000000000000", "agents"),
        ("run village --agents adult=2,adult=1", "each type once"),
        ("run village --agents adult=2,3", "each type once"),
        ("run village --agents adult=0", "at least one agent"),
        ("run village --agents adlut=2", "did you mean 'adult'"),
        ("run household --worlds 0", "--worlds"),
        ("run household --seed -1", "--seed"),
        (f"run household --seed {2**64}", "seed must be at most"),
        ("run household --set hunger.decay", "PATH=VALUE"),
        ("run household --set hungr.decay=1", "did you mean 'hunger'"),
        ("run household --set hunger.decay=0,1", "decimal point"),
        ("run household --set hunger.utility={kind", "hunger.utility"),
        ("run household --set hunger.decay=open('made','w')", "hunger.decay"),
        ("run household --set fun.decay=sqrt(-fun)", "fun.decay"),
        ("run household --measure hunger<0.1", "NAME=EXPRESSION"),
        ("run household --measure hunger<=0.1", "NAME=EXPRESSION"),
        ("run household --measure a=1 --measure a=2", "a is given twice"),
        ("run household --measure a=hungr", "did you mean 'hunger'"),
        ("run household --warmup-days -1", "--warmup-days"),
        ("run household --agents people.csv", "--population people.csv"),
        ("run household --agents 2 --population people.csv", "keep only one"),
        ("run household --weight w", "give --population"),
        ("run household --population people.csv", "people.csv: No such file"),
        ("sweep household", "--vary"),
        ("sweep household --vary food.rate", "PATH=A,B,C"),
        ("sweep household --vary food.rate=1,,2", "PATH=A,B,C"),
        ("sweep household --vary food.rate=0,1,0,2", "decimal point"),
        ("sweep household --vary food.rate=0:1", "LOW:HIGH:COUNT"),
        ("sweep household --vary food.rate=0:1:0.1", "LOW:HIGH:COUNT"),
        ("sweep household --vary food.rate=0:1:5:log", "above 0"),
        ("sweep household --vary food.rate=1 --vary food.rate=2", "given twice"),
        ("sweep household --vary food.rate=1 --set food.rate=2", "both --set and --vary"),
        ("sweep household --vary food.rat=1", "did you mean 'rate'"),
        ("sweep household --vary fun.start=1,2", "'fun.start': 2"),
        ("sweep household --vary food.rate=1 --metric mood.man", "mood.mean"),
        ("sweep household --vary food.rate=1 --plot a.png", "--metric"),
        ("sweep household --vary food.rate=1 --checkpoint broken.toml", "broken.toml"),
        ("tune household --bound food.rate=0:1", "--target"),
        ("tune household --bound food.rate=1:0 --target mood.mean=1", "LOW below HIGH"),
        ("tune household --bound food.rate=0,1 --target mood.mean=1", "LOW:HIGH"),
        ("tune household --bound food.rate=0:1:log --target mood.mean=1", "above 0"),
        ("tune household --bound food.rate=0:1 --target mood.mean=:", "METRIC=VALUE"),
        ("tune household --bound food.rate=0:1 --target mood.mean>=0.5", "mood.min=0.3:"),
        ("tune household --bound food.rate=0:1 --target mood.mean=0,5", "METRIC=VALUE"),
        ("tune household --bound food.rate=0:1 --target mood.mean=1 --write a.txt", ".toml"),
        ("tune household --bound food.rate=0:1 --target mood.mean=1 --write a/b.toml", "no folder"),
        ("run household --plot week.doc", ".png"),
        ("run household --plot nowhere/week.png", "no folder"),
    ],
)
def test_bad_input_gives_one_message_and_status_2(needsim, arguments, words):
    Path("broken.toml").write_text("[needs.fun]\ndecay = 0,1\n")
    status, out, err = needsim(*arguments.split())
    assert (status, out) == (2, "")
    assert err.startswith("needsim: error: ")
    assert err.count("\n") == 1
    assert words in err
    assert os.listdir() == ["broken.toml"]


@pytest.mark.parametrize("command", ["", "run", "sweep", "tune", "check", "example"])
def test_help_shows_examples(needsim, command):
    status, out, _ = needsim(*command.split(), "--help")
    assert status == 0
    assert f"\n  needsim {command}" in out


def test_no_command_shows_the_help_and_fails(needsim):
    status, out, err = needsim()
    assert (status, out) == (2, "")
    assert "needsim run household" in err


def test_ctrl_c_ends_it_without_a_traceback(needsim, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(ns.Simulation, "run", interrupt)
    assert needsim("run", "household") == (130, "", "needsim: interrupted\n")


def test_a_long_run_in_a_terminal_has_a_bar_on_the_error_output(needsim, monkeypatch):
    monkeypatch.setattr("needsim.base.progress._PATIENCE_SECONDS", 0)
    monkeypatch.setattr("needsim.base.progress._is_watched", lambda: True)
    _, out, err = needsim("run", "household", "--json")
    assert "%|" in err
    assert json.loads(out)


def test_an_equation_that_is_not_in_the_file_gets_advice_for_the_command(needsim, tmp_path):
    path = tmp_path / "pantry.toml"
    path.write_text('[drive_types.worry]\nequation = "python"\n')
    status, _, err = needsim("run", str(path))
    assert status == 2
    assert "worry.equation" in err
    assert "compiled = True" in err
    assert "equations=" not in err


def test_columns_line_up_in_any_script(needsim):
    Path("m.toml").write_text("[needs.空腹]\n[needs.food]", encoding="utf-8")
    wide, narrow = needsim("run", "m.toml")[1].splitlines()[3:5]
    assert wide.replace("空腹", "food") == narrow


def test_the_module_gives_the_version_and_the_exit_status():
    assert in_a_process("--version").stdout == f"needsim {ns.__version__}\n"
    assert in_a_process("run", "nothing").returncode == 2


def test_a_console_without_a_names_script_still_gets_the_table(tmp_path):
    (tmp_path / "m.toml").write_text("[needs.голод]", encoding="utf-8")
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = in_a_process("run", "m.toml", cwd=tmp_path, env=environment)
    assert (done.returncode, done.stderr) == (0, "")
    assert "\\u0433" in done.stdout


def test_a_closed_pipe_ends_it_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "needsim", "example", "household"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, timeout=120)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@posix_only
@pytest.mark.parametrize(
    ("arguments", "status", "error"),
    [
        ("run basic --days 1 >&-", 0, ""),
        ("example basic >&- <&-", 0, ""),
        ("--help >&-", 0, ""),
        ("check nothing >&-", 2, "needsim: error: no file or example"),
        ("run basic --days 1 >&- 2>&-", 0, ""),
        ("run nothing --json 2>&-", 2, ""),
        ("2>&-", 2, ""),
        ("check basic 1<unwritable", 2, "needsim: error: cannot write the output: "),
        ("check nothing 2<unwritable", 2, ""),
    ],
)
def test_a_closed_or_failing_stream_gives_no_traceback(tmp_path, arguments, status, error):
    (tmp_path / "unwritable").touch()
    command = ["sh", "-c", f'exec "$0" -m needsim {arguments}', sys.executable]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=120)
    assert (done.returncode, done.stdout) == (status, "")
    assert done.stderr.startswith(error)
    assert done.stderr.count("\n") == bool(error)


def test_importing_running_and_diagnosing_load_no_heavy_library():
    code = (
        "import sys, needsim\n"
        "heavy = {'pandas', 'xarray', 'matplotlib', 'scipy'}\n"
        "assert not heavy & set(sys.modules), 'import'\n"
        "from needsim.cli import main\n"
        "assert main(['run', 'household']) == 0\n"
        "assert not heavy & set(sys.modules), 'run'\n"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("agents", "path", "fix"),
    [
        ("4", "child:boredom.rate", "give --agents child=2"),
        ("child=2", "boredom.rate", "set child:boredom.rate"),
        ("adult=1,child=1", "boredom.rate", None),
        ("child=2", "child:boredom.rate", None),
    ],
)
def test_a_set_that_reaches_nobody_is_refused(needsim, agents, path, fix):
    status, _, err = needsim("run", "village", "--days=0.1", "--agents", agents, f"--set={path}=20")
    assert (status == 2 and fix in err) if fix else status == 0


def test_a_crowds_plot_is_of_a_sample_of_all_its_types(needsim, monkeypatch):
    drawn = []
    monkeypatch.setattr("needsim.cli.outputs.draw", lambda plot, _: drawn.append(plot.__self__))
    needsim(
        "run", "village", "--agents=adult=100,child=100", "--days=0.1", "--json", "--plot=a.png"
    )
    children = drawn[0].history["agent"].values >= 100
    assert len(children) == 64
    assert 32 - 10 <= children.sum() <= 32 + 10  # Three hypergeometric standard deviations.
