"""The Unity package on Mono: it lives as Python does, and passes the tests in tests/csharp."""

import json
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest
from shipping import mono, replay, towns

import needsim as ns
from needsim.examples import example_names

CSHARP_TESTS = [
    f"{file.stem}.{method}"
    for file in sorted(mono.TESTS.glob("*Tests.cs"))
    for method in re.findall(r"public static void (\w+)\(\)", file.read_text(encoding="utf-8"))
]
HOUSEHOLDS = [7, 7, -3, 7, 2**40, -3, 7, -3, -3]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    if not (shutil.which("mcs") and shutil.which("mono")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs mono-mcs and mono-runtime")
    assert mono.LIBRARY.exists(), "Build the C library, or set NEEDSIM_LIBRARY."
    folder = tmp_path_factory.mktemp("csharp")
    mono.build(folder)
    return folder


@pytest.fixture(scope="module")
def locales(folder):
    """A folder with the C locale "comma", which needs none of the system's locale sources."""
    (folder / "comma.txt").write_text(
        'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    )
    characters = "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128))
    (folder / "ascii.txt").write_text(f"CHARMAP\n{characters}END CHARMAP\n")
    # It ends with a failing status, for the categories that are left out.
    command = ["localedef", "-c", "-f", "./ascii.txt", "-i", "./comma.txt", "./comma"]
    subprocess.run(command, cwd=folder, capture_output=True)
    return str(folder)


def in_csharp(folder, script):
    lines = "".join(replay.line(*command) + "\n" for command in script)
    return mono.run(folder, "tests.exe", "Replay.Run", script=lines).splitlines()


def opening(name, directory):
    """Three households, whose members come in mixed order, with each of the model's types."""
    model = ns.example(name)
    model.save(directory / "model.json")
    kinds = list(model.to_dict().get("agent_types", [None]))
    trait = f"{model.drive_names[0]}.weight"
    return [
        ("create", directory / "model.json", 2**63 + 5),
        *(
            ("add", household, kinds[row % len(kinds)], trait, 1 + row / 7)
            for row, household in enumerate(HOUSEHOLDS)
        ),
    ]


def frames(speed, seconds, rate):
    """One frame more than those seconds, so that the look falls between steps."""
    return [("speed", speed), ("frames", seconds * rate + 1, 1 / rate), ("look",)]


@pytest.mark.parametrize("test", CSHARP_TESTS)
def test_csharp(folder, locales, test):
    mono.run(folder, "tests.exe", test, LOCPATH=locales)


@pytest.mark.parametrize("rate", [30, 144])
@pytest.mark.parametrize("name", example_names())
def test_an_example_lives_as_in_python_bit_for_bit(folder, tmp_path, name, rate):
    script = [
        *opening(name, tmp_path),
        ("look",),
        *frames("normal", 30, rate),
        *frames("paused", 2, rate),
        *frames("fast", 30, rate),
        ("pace", 5.0),
        *frames("fast", 30, rate),
        ("advance", 24.0 * 10),
        *frames("normal", 5, rate),
    ]
    expected = replay.play(script)
    assert name == "basic" or sum("Finished" in line for line in expected) > 50
    assert in_csharp(folder, script) == expected


def test_a_steered_game_lives_as_in_python_bit_for_bit(folder, tmp_path):
    patch = ns.example("house").to_dict()
    patch["needs"] = {"thirst": {"decay": 0.1}} | patch["needs"]
    patch["actions"] = {"drink": {"minutes": 5, "on_finish": {"thirst": 1}}} | patch["actions"]
    ns.Model.from_dict(patch).save(tmp_path / "patch.json")
    script = [*opening("house", tmp_path), ("pace", 1.0), *frames("normal", 1, 30)]
    for command in [
        ("write", 2, "hunger", 0.1),
        ("change", 3, "money", -55.5),
        ("override", 4, "fun.decay", 0.3),
        ("start", 1, "jog"),
        ("finish", 1),
        ("start", 5, "chat"),
        ("stop", 2),
        ("trigger", 6, "good_talk"),
        ("add", -3, None, "social.decay", 0.2),
        ("move", 2, 99),
        ("reload", tmp_path / "patch.json"),
        ("remove", 7),
    ]:
        script += [command, ("look",), *frames("normal", 3, 30)]
    assert in_csharp(folder, script) == replay.play(script)


@pytest.mark.parametrize("name", example_names())
def test_a_save_from_either_side_has_the_same_future_on_both(folder, tmp_path, name):
    past = [*opening(name, tmp_path), ("pace", 5.0), *frames("fast", 10, 30)]
    future = [("frames", 500, 1 / 30), ("look",)]
    saves = tmp_path / "python.needsim", tmp_path / "csharp.needsim"
    whole = replay.play([*past, ("save", saves[0]), *future])
    expected = whole[len(in_csharp(folder, [*past, ("save", saves[1])])) :]
    assert replay.play([("load", saves[1]), *future]) == expected
    for save in saves:
        assert in_csharp(folder, [("load", save), *future]) == expected


def test_a_town_from_python_is_steered_alike_in_csharp_and_comes_back(folder, tmp_path):
    sim = towns.town()
    sim.advance(1.05)  # In mid-trip.
    sim.save(tmp_path / "python")
    towns.without_pubs().save(tmp_path / "patch.json")
    script = [("load", tmp_path / "python"), ("venues",), ("pace", 1.0), ("look",)]
    for command in [
        ("finish", 1),
        ("found", 8, towns.ZONES[2]),
        ("add", -3, None),
        ("start", 2, "drink"),
        ("move", 3, 9, "mid"),
        ("stop", 4),
        ("move", 5, 8),
        ("reload", tmp_path / "patch.json"),
        ("venues",),
    ]:
        script += [command, ("look",), *frames("normal", 4, 30)]
    expected = replay.play([*script, *(future := frames("fast", 5, 144))])
    assert {"mill", "bank"} <= {
        word for line in expected if "where" in line for word in line.split()
    }
    past = in_csharp(folder, [*script, ("save", tmp_path / "csharp")])
    assert past + replay.play([("load", tmp_path / "csharp"), *future]) == expected


def test_a_town_without_tables_lives_as_in_python_bit_for_bit(folder, tmp_path):
    towns.MODEL.save(tmp_path / "town.json")
    script = [("create", tmp_path / "town.json", 3), *(("add", own, None) for own in HOUSEHOLDS)]
    script += [("pace", 1.0), *(3 * frames("fast", 2, 30))]
    assert in_csharp(folder, script) == replay.play(script)


def test_explain_gives_pythons_table(folder, tmp_path):
    script = [*opening("village", tmp_path), ("advance", 4.0), ("stop", 1), ("explain", 1)]
    (expected,), (text,) = replay.play(script), in_csharp(folder, script)
    table = pd.DataFrame(json.loads(text))
    table["plan"] = table["plan"].map(tuple)
    pd.testing.assert_frame_equal(
        table[expected.columns], expected, check_dtype=False, check_exact=True
    )


def test_the_benchmark_prints_its_time_and_no_garbage(folder):
    microseconds, garbage = map(float, mono.run(folder, "frame.exe", "household.json").split())
    assert microseconds > 0
    assert garbage == 0


@pytest.mark.parametrize("version", [None, 999])
def test_a_missing_or_mismatched_library_says_what_to_do(folder, tmp_path, version):
    for name in ("frame.exe", "Needsim.Core.dll", "household.json"):
        shutil.copy(folder / name, tmp_path)
    if version:
        source = f"int ns_abi_version(void) {{ return {version}; }}"
        mono.call("cc", "-shared", "-xc", "-", "-o", tmp_path / "libneedsim.so", input=source)
    cause = "ABI version 999" if version else "is missing"
    with pytest.raises(AssertionError, match=f"{cause}.*build_unity_plugins"):
        mono.run(tmp_path, "frame.exe", "household.json", LD_LIBRARY_PATH="")
