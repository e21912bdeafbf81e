"""A population from a CSV file, on the command line."""

import json
import re
from pathlib import Path

import pytest

MODEL = """
[parameters]
pace = 1
[needs.fun]
decay = "0.02 * pace"
[agent_types.adult]
[agent_types.child.overrides]
fun.start = 0.5
"""
PEOPLE = "who,home,kind,wgt,pace\nNA,1.1,adult,2,0.5\nb,1.10,child,1,2\nc,1.1,adult,1,1.25\n"
OPTIONS = "--population p.csv --id who --household home --type kind --weight wgt --days 0.25"
#: The weighted mean of start - 6 * 0.02 * pace.
FUN = (2 * (1 - 0.06) + (0.5 - 0.24) + (1 - 0.15)) / 4


@pytest.fixture
def with_people(needsim):
    def call(content, command, *more):
        Path("m.toml").write_text(MODEL)
        Path("p.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return needsim(command, "m.toml", *OPTIONS.split(), *more)

    return call


@pytest.mark.parametrize(
    "content",
    [
        PEOPLE,
        PEOPLE.replace("\n", "\r\n").encode("utf-8-sig"),
        PEOPLE.replace(",", "\t").encode("utf-16"),
        PEOPLE.replace("\n", "\r"),
        PEOPLE.replace(",", ";").replace(".", ","),
        PEOPLE.replace("who,home,kind,wgt", "Who,HOME,Kind,WGT"),
        PEOPLE.replace(",", ";").replace(".", ",").replace(";2;", ";2,000;"),
        "sep=;\n" + PEOPLE.replace(",", ";"),
        PEOPLE.replace("0.5", '"0,5"').replace("1.25", '"1,250"'),
        PEOPLE.replace(",", " , ").replace("adult", '"adult"').replace('" ,', '",'),
        "\n" + PEOPLE.replace("\n", ",,\n,,,,,,\n"),
        "," + PEOPLE.replace("\n", "\n7,", 3),
    ],
)
def test_people_read_the_same_however_the_file_was_saved(with_people, content):
    status, out, err = with_people(content, "run", "--json", "--measure=size=household_size")
    assert (status, err) == (0, "")
    assert json.loads(out)["fun.last"] == pytest.approx(FUN)
    assert json.loads(out)["size.mean"] == pytest.approx((2 * 2 + 1 + 2) / 4)


def test_sweep_and_tune_take_the_same_people(with_people):
    out = with_people(PEOPLE, "sweep", "--vary=child:fun.start=0.9", "--metric=fun.last")[1]
    assert float(out.split(",")[-1]) == pytest.approx(FUN + 0.4 / 4)
    goal = ["--bound=child:fun.start=0:1", f"--target=fun.last={FUN + 0.1}:{FUN + 0.101}"]
    assert float(with_people(PEOPLE, "tune", *goal)[1].split()[2]) == pytest.approx(0.9, abs=0.004)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "a line that names the columns"),
        ("Survey\n" + PEOPLE, "no title or notes above it"),
        ("Survey,,,,\n" + PEOPLE, "line 2: 'home' is in column 2, which line 1 does not name"),
        (PEOPLE.partition("\n")[2], "line 1: '1.1' is no column's name"),
        (PEOPLE + PEOPLE, "line 5: repeats the columns' names"),
        (PEOPLE + "Source: us\n", "line 5: ends before the column 'pace'"),
        (PEOPLE.replace("0.5", "0,5"), "line 2: '5' is in column 6"),
        (PEOPLE.replace("0.5", '"1,500"'), "line 2: expected a number.*write a decimal point"),
        (PEOPLE.replace("0.5", "slow"), "'pace', line 2: .*'slow'; write a plain number"),
        (PEOPLE.replace("\nb,1.10", "\n\nb,"), "'home', line 4: the value is missing; fill it in"),
        (PEOPLE.replace("child", "chilf"), "line 3: unknown agent type 'chilf'; did you mean"),
        (PEOPLE.replace("\nc,", "\nb,"), "line 4: the id 'b' is also that of line 3"),
        (PEOPLE.replace("\nc,", "\n,"), "line 4: the id is missing"),
        (PEOPLE.replace("\nb,", '\n"b,'), "line 3: .*quote"),
        (PEOPLE.replace("home", "homes"), "--household: .* 'home'; did you mean 'homes'"),
        (PEOPLE.replace(",", ";").replace(".", ",").replace(";2;", ";2.000;"), "line 2: the point"),
        (PEOPLE.replace("wgt", "pace"), "two columns are named 'pace'"),
        (PEOPLE.replace("NA", "Zoë").encode("cp1252"), "save it as 'CSV UTF-8'"),
    ],
)
def test_a_fault_in_the_file_is_named_by_its_line(with_people, content, words):
    status, out, err = with_people(content, "run")
    assert (status, out) == (2, "")
    assert err.startswith("needsim: error: p.csv: ")
    assert re.search(words, err)


@pytest.mark.parametrize("command", [("run", "--set=pace=2"), ("sweep", "--vary=pace=1,2")])
def test_a_value_that_a_column_would_hide_is_refused(with_people, command):
    status, _, err = with_people(PEOPLE, *command)
    assert status == 2
    assert "column for pace" in err


def test_a_column_that_looks_like_a_role_is_pointed_out(needsim):
    Path("p.csv").write_text("household\n1\n2\n")
    status, _, err = needsim("run", "basic", "--population=p.csv", "--json")
    assert status == 0
    assert "give --household 'household'" in err
