"""A population from a CSV file, on the command line."""

import bz2
import gzip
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


def numbered(form, first=1):
    header, *rows = PEOPLE.splitlines(keepends=True)
    return header + "".join(form.format(at) + row for at, row in enumerate(rows, first))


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
        PEOPLE.replace(",", ";").replace(".", ",").replace(";2;", ";2,00;"),
        PEOPLE.replace(",", ";").replace(";2;", ";2,0;"),
        PEOPLE.upper().replace("ADULT", "adult").replace("CHILD", "child"),
        PEOPLE.replace("1.1,", "\u00e9,", 1).replace("1.1,", "e\u0301,"),
        "Survey\n" + PEOPLE,
        "Pace\n" + PEOPLE,
        "Survey,,,,\n" + PEOPLE,
        '"Our street", 2024; a survey\n\nExported:,today\n\n' + PEOPLE.replace(",", "\t"),
        "# pace, in km/h\n# who,home,kind,wgt,pace\n" + PEOPLE,
        "# " + PEOPLE,
        PEOPLE.replace("\n", ',"one,\ntwo"\n').replace('"one,\ntwo"', '"my\nnote"', 1),
        "sep=;\n" + PEOPLE.replace(",", ";"),
        PEOPLE.replace("0.5", '"0,5"').replace("1.25", '"1,250"'),
        PEOPLE.replace(",", " , ").replace("adult", '"adult"').replace('" ,', '",'),
        "\n" + PEOPLE.replace("\n", ",,\n,,,,,,\n"),
        "," + PEOPLE.replace("\n", "\n7,", 3),
        PEOPLE.replace("adult", "Adult").replace("child", "CHILD"),
        PEOPLE.replace("1.1,", "1.1\u200b,", 1),
        PEOPLE.replace(",", " "),
        '"who" "home" "kind" "wgt" "pace"\n'
        + "".join(f'"{at}" {row}\n' for at, row in enumerate(PEOPLE.split()[1:])).replace(",", " "),
        PEOPLE.replace("\nb", "\n# Next door, upstairs\nb") + "# The end,,,,\n",
        PEOPLE + ",,,,\nSource: our survey,,,,\nAll rights reserved\n",
        PEOPLE.replace("pace", "pace,note").replace("1.25", "1.25,moved in May"),
        PEOPLE.replace("\nb", "\n# d,1.1,adult,1,9\n# d left, in May, or June, or, so, on\nb"),
        "# " + PEOPLE.replace(",", " ").replace("\n", " 7\n").replace("7", "region", 1),
        numbered('"{}",'),
        numbered("{},").replace(",", "\t"),
        numbered("{},").replace(",", " "),
        " " + numbered("{},", first=0).replace(",", " "),
        numbered('"{}",').replace("who,", "nr,who,").replace("\n", ",\n").replace(",\n", "\n", 1),
    ],
)
def test_people_read_the_same_however_the_file_was_saved(with_people, content):
    status, out, err = with_people(content, "run", "--json", "--measure=size=household_size")
    assert (status, err) == (0, "")
    assert json.loads(out)["fun.last"] == pytest.approx(FUN)
    assert json.loads(out)["size.mean"] == pytest.approx((1.5 * 2 + 1) / 2.5)  # By household.


@pytest.mark.parametrize(("name", "packing"), [("p.csv.gz", gzip), ("P.BZ2", bz2)])
def test_a_compressed_file_is_read_unless_it_is_damaged(with_people, name, packing):
    packed = packing.compress(PEOPLE.encode("utf-16"))
    Path(name).write_bytes(packed)
    out = with_people("", "run", "--json", "--population", name)[1]
    assert json.loads(out)["fun.last"] == pytest.approx(FUN)
    for damaged in (packed[:-9], packed[:12] + bytes(20) + packed[32:], PEOPLE.encode()):
        Path(name).write_bytes(damaged)
        status, _, err = with_people("", "run", "--population", name)
        assert status == 2
        assert re.search(f"{name}: .*damaged", err)


@pytest.fixture
def with_incomes(needsim):
    """The mean of two incomes, beside columns whose own marks say nothing about theirs."""

    def call(first, second, *more):
        Path("m.toml").write_text("[parameters]\nincome = 0\na = 0\nb = 0\n[needs.fun]")
        table = f"income;a;b;label\n{first};0,5;0.5;1.234\n{second};1;1;1,234\n"
        Path("p.csv").write_text(table, "utf-8")
        options = ["--population=p.csv", "--measure=m=income", "--days=0.1", "--json"]
        status, out, err = needsim("run", "m.toml", *options, *more)
        return err if status else json.loads(out)["m.mean"]

    return call


@pytest.mark.parametrize(
    ("first", "second", "total"),
    [
        ("2.400", "0.5", 2.9),
        ("2,400", "0,5", 2.9),
        ("2.400", "0.125", 2.525),
        ("2.400", "1234.567", 1236.967),
        ("2,400", "1,234.5", 3634.5),
        ("2.400", "1.234,5", 3634.5),
        ("2.400", "1.000.000", 1_002_400),
        ("2\u00a0400", "\u22121\u202f234,5", 1165.5),
        ("2'400", "1'234.5", 3634.5),
        ("2,4E+03", ",5", 2400.5),
        ("$2,400.00", "$0.50", 2400.5),
        ("-$2,400.00", "$-0.50", -2400.5),
        ("2.400,00\u00a0\u20ac", "0,50 \u20ac", 2400.5),
    ],
)
@pytest.mark.parametrize("option", [[], ["--decimal=."], ["--decimal=,"]])
def test_a_column_that_shows_its_mark_is_read_by_it(with_incomes, first, second, total, option):
    assert with_incomes(first, second, *option) == pytest.approx(total / 2)


@pytest.mark.parametrize(
    ("first", "second", "with_point", "with_comma"),
    [
        ("2.400", "950", 952.4, 3350),
        ("2,400", "-12,000", -9600, -9.6),
        ("2.400", "1,000", 1002.4, 2401),
    ],
)
def test_any_other_column_asks_for_the_mark(with_incomes, first, second, with_point, with_comma):
    assert re.search("'income', line 2.*--decimal", with_incomes(first, second))
    assert with_incomes(first, second, "--decimal", ".") == pytest.approx(with_point / 2)
    assert with_incomes(first, second, "--decimal", ",") == pytest.approx(with_comma / 2)


@pytest.mark.parametrize(
    ("content", "option", "outcome"),
    [
        ('"income"\n"1" 100\n"2" 300\n', [], 200),
        ('"income"\n"1"\t100\n"2"\t300\n', [], 200),
        ("income\n100,5\n299,5\n", ["--decimal=,"], 200),
        ("income\n1\n2\n3\n", [], 2),
        ("income\n1 100\n2 300\n", [], "line 2: 1 may be the row's number"),
        ('income\n100\n""\n300\n', [], "line 3: the value is missing"),
        ("income\n1\n2\n3\n4\n5.5\n15.5\n", [], "line 7: seems to sum up"),
        (",income\n0,100\n1,300\nTotal,400\n", [], "line 4: seems to sum up"),
        ("nr,name,income\n1,a,100\n2,b,300\n,Mean:,200\n", [], "line 4: seems to sum up"),
        ("name,income\na,100\nb,300\n,400\n", [], "line 4: seems to sum up"),
        (" income age note\n0 100 30 \n1 300 50 \n", [], "line 2: 0 may be the row's number"),
        ("income\tnote\n1\t100\t\n2\t300\t\n", [], "line 2: 1 may be the row's number"),
        ("age income note\n 100 7\n 300 8\n9 1 x\n", [], "line 2: ends before the column 'note'"),
    ],
)
def test_no_cell_is_read_under_another_column_or_row(needsim, content, option, outcome):
    Path("m.toml").write_text("[parameters]\nincome = 0\n[needs.fun]")
    Path("p.csv").write_text(content)
    options = ["--population=p.csv", "--measure=m=income", "--days=0.1", "--json", *option]
    status, out, err = needsim("run", "m.toml", *options)
    if isinstance(outcome, str):
        assert (status, outcome in err) == (2, True), err
    else:
        assert json.loads(out)["m.mean"] == pytest.approx(outcome)


def test_two_currencies_in_one_column_are_refused(with_incomes):
    assert "'income', line 2" in with_incomes("$2", "\u00a32")


def test_a_decimal_mark_needs_a_table(needsim):
    assert "give --population or --network" in needsim("run", "basic", "--decimal=,")[2]


def test_a_header_is_not_taken_for_a_title_because_a_row_is_wider(needsim):
    Path("p.csv").write_text("called\nSmith, Ann\nDoe, Bo\n")
    assert "line 2: 'Ann' is in column 2" in needsim("run", "basic", "--population=p.csv")[2]


def test_sweep_and_tune_take_the_same_people(with_people):
    out = with_people(PEOPLE, "sweep", "--vary=child:fun.start=0.9", "--metric=fun.last")[1]
    assert float(out.split(",")[-1]) == pytest.approx(FUN + 0.4 / 4)
    goal = ["--bound=child:fun.start=0:1", f"--target=fun.last={FUN + 0.1}:{FUN + 0.101}"]
    assert float(with_people(PEOPLE, "tune", *goal)[1].split()[2]) == pytest.approx(0.9, abs=0.004)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "a line that names the columns"),
        ("a,1,adult,1,1\n" + PEOPLE, "line 1: may be a person, but is above the columns' names"),
        ("Survey\n\n" + PEOPLE.replace("0.5", "slow"), "'pace', line 4"),
        (PEOPLE.replace("NA", '"N\nA"').replace("child", "chilf"), "line 4: unknown agent type"),
        *(
            (PEOPLE.replace("1.10", gap), "'home', line 3: .* stands for a missing value")
            for gap in ("NA", "n/a", "#N/A", "NaN", "NULL", "None", "<NA>", ".", "-", "#REF!")
        ),
        *((PEOPLE.replace("1.10", gap), "a missing value") for gap in ("#NV", "#N/D", ".a")),
        (PEOPLE.replace("1.10", "1.23e+07"), "line 3: .*has rounded"),
        (PEOPLE.replace("1.10", "1.0").replace("1.1", "1"), "line 3: 1.0 may be the household 1"),
        *(
            (PEOPLE.replace("1.10", twin).replace("1.1", home), "may be the household")
            for home, twin in [("1", "01"), ("1000", '"1,000"'), ("Oak St", "oak  st")]
        ),
        (PEOPLE.replace("1.10", '""""'), "'home', line 3: .* stands for a missing value"),
        (PEOPLE + "\nd,2\n", "line 6: ends before the column 'pace'"),
        (PEOPLE + "Total,3,adult,4,3.75\n", "line 5: seems to sum up the others"),
        ("# of kids,age\nnone,old\ntwo,young\n", "line 1: may be a comment or the columns' names"),
        (PEOPLE.replace("1.10", "1.23457E+11"), "line 3: .*a spreadsheet has rounded"),
        (PEOPLE.replace("0.5", '"0,5"'), "'pace', line 2: '0,5' is no number with a decimal point"),
        (PEOPLE.partition("\n")[2], "line 1: '1.1' is no column's name"),
        (PEOPLE + PEOPLE, "line 5: repeats the columns' names"),
        (PEOPLE + "Source: us\n", "line 5: ends before the column 'pace'"),
        (PEOPLE.replace("0.5", "0,5"), "line 2: '5' is in column 6"),
        (PEOPLE.replace("0.5", '"1,500"'), "line 2: the mark in '1,500'.*--decimal"),
        (PEOPLE.replace("0.5", "slow"), "'pace', line 2: .*'slow'; write a plain number"),
        (PEOPLE.replace("\nb,1.10", "\n\nb,"), "'home', line 4: the value is missing; fill it in"),
        (PEOPLE.replace("child", "chilf"), "line 3: unknown agent type 'chilf'; did you mean"),
        (PEOPLE.replace("\nc,", "\nb,"), "line 4: the id 'b' is also that of line 3"),
        (PEOPLE.replace("\nc,", "\n,"), "line 4: the id is missing"),
        (PEOPLE.replace("\nb,", '\n"b,'), "line 3: .*quote"),
        (PEOPLE.replace("home", "homes"), "--household: .* 'home'; did you mean 'homes'"),
        (PEOPLE.replace(",", ";").replace(".", ",").replace(";2;", ";2.000;"), "line 2: the mark"),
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


def test_a_column_that_looks_like_a_slip_is_refused_unless_it_is_a_label(needsim):
    Path("p.csv").write_text("household,hunger_decy\n1,1\n2,1\n")
    command = ("run", "basic", "--population=p.csv", "--json")
    status, _, err = needsim(*command)
    assert status == 2
    assert "give --household 'household'" in err
    assert "give --label 'household' --label 'hunger_decy'" in err
    labelled = needsim(*command, "--label=Household", "--label=hunger_decy")
    assert labelled == needsim("run", "basic", "--agents=2", "--json")
    assert "--label: there is no column 'age'" in needsim(*command, "--label=age")[2]
    assert "--label names a column" in needsim("run", "basic", "--label=age")[2]
