"""Editing a model's file changes what was asked for, and not a character more."""

import codecs
import re

import pytest
from engine.compiling import equation, larder

import needsim as ns
from needsim.examples import example_names, example_text
from needsim.model.toml_editor import edited

FILE = """\
# A pet.
stepMinutes = 5  # short

[parameters]
appetite   =   1.0    # lined up

[Needs.hunger]
Decay = "0.08"
utility = { kind = "power", exponent = 2 }  # slow to start

[needs.сон]
decay = 0.05

# What rises

[drive_types.sleepiness]
rate.min = 2.5  # at noon
start = 3
rate.curve = { kind = "logistic", steepness = 10, midpoint = 0.5 }
rate.max = 22

[drive_types.worry]
equation = {raw = "food", max = 20}

[[stocks]]
name = "food"
start = 14

[actions.eat]
rates = { hunger = 1.1 }
until = "hunger >= 1"
interruptible = TRUE

[events.rain]
per_hour = 1
changes = { food = 2 }

[life]
ends = "hunger <= 0"  # starved

[agent_types.adult]

[agent_types.puppy.overrides]
"hunger.decay" = 0.12  # quoted
eat.Rates.hunger = 2
sleepiness.start = 4

[agent_types.old]
overrides = { hunger.decay = 0.03, appetite = 0.5 }
"""


@pytest.fixture
def edit(load):
    def call(content, changes):
        model = load(content).replace(changes)
        written = edited(content, model)
        assert load(written).to_dict() == model.to_dict()
        return written

    return call


@pytest.mark.parametrize(
    ("path", "value", "old", "new"),
    [
        ("step_minutes", 10, "= 5  #", "= 10  #"),
        ("step_minutes", 1, "= 5  #", "= 1  #"),
        ("appetite", 0.1 + 0.2, "1.0    #", "0.30000000000000004    #"),
        ("hunger.decay", 1e-7, '"0.08"', "1e-07"),
        ("hunger.decay", "0.1 * appetite", '"0.08"', '"0.1 * appetite"'),
        ("hunger.utility.exponent", 2.5, "exponent = 2 }", "exponent = 2.5 }"),
        ("hunger.utility", ns.curves.Linear(), '"power", exponent = 2', '"linear"'),
        ("сон.decay", 0.06, "0.05", "0.06"),
        ("sleepiness.rate.min", 3.5, "2.5", "3.5"),
        ("sleepiness.rate.curve.midpoint", 0.4, "midpoint = 0.5", "midpoint = 0.4"),
        ("worry.equation.max", 30, "max = 20", "max = 30"),
        ("food.start", 9, "14", "9"),
        ("eat.rates.hunger", 1.3, "1.1", "1.3"),
        ("rain.changes.food", 3, "food = 2", "food = 3"),
        ("life.ends", False, '"hunger <= 0"', "false"),
        ("puppy:hunger.decay", 0.2, "0.12", "0.2"),
        ("puppy:eat.rates.hunger", 3, "Rates.hunger = 2", "Rates.hunger = 3"),
        ("old:hunger.decay", 0.04, "0.03", "0.04"),
        ("puppy:sleepiness.start", None, "sleepiness.start = 4\n", ""),
        # What the file left to its default.
        ("start_hour", 6, "# short\n", "# short\nstart_hour = 6\n"),
        ("сон.weight", 2, "decay = 0.05\n", "decay = 0.05\nweight = 2\n"),
        ("sleepiness.weight", 2, "max = 22\n", "max = 22\nweight = 2\n"),
        ("food.rate", 0.5, "start = 14\n", "start = 14\nrate = 0.5\n"),
        ("eat.rates.сон", 0.1, "1.1 }", '1.1, "сон" = 0.1 }'),
        ("eat.on_start.food", -1, "TRUE\n", "TRUE\non_start = { food = -1 }\n"),
        ("decider.threshold", 0.1, "0.5 }\n$", "0.5 }\n\n[decider]\nthreshold = 0.1\n"),
        ("adult:appetite", 2, "adult]\n", "adult]\noverrides = { appetite = 2 }\n"),
        ("puppy:hunger.weight", 2, "start = 4\n", 'start = 4\n"hunger.weight" = 2\n'),
        ("old:hunger.weight", 2, "appetite = 0.5 }", 'appetite = 0.5, "hunger.weight" = 2 }'),
    ],
)
def test_only_the_value_changes(edit, path, value, old, new):
    assert (FILE + "$").count(old) == 1
    expected = (FILE + "$").replace(old, new).removesuffix("$")
    assert edit(FILE.encode(), {path: value}).decode() == expected


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("# lined up\n", "# lined up\r\n").encode(),
        lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.rstrip().encode(),
        lambda text: text.replace("rate.max = ", "rate.max\u00a0=\u00a0").encode(),
    ],
)
def test_the_encoding_and_the_line_ends_stay(edit, saved):
    changes = {"appetite": 1.5, "old:appetite": 0.75, "food.rate": 2}
    expected = FILE.replace("1.0 ", "1.5 ").replace("appetite = 0.5", "appetite = 0.75")
    assert edit(saved(FILE), changes) == saved(expected.replace("14\n", "14\nrate = 2\n"))


def test_several_fields_go_into_a_section_that_the_file_lacks(edit):
    changes = {"decider.threshold": 0.1, "decider.plan_depth": 2, "fun.decay": 0.5}
    assert edit(b"[needs.fun]", changes) == (
        b"[needs.fun]\ndecay = 0.5\n\n[decider]\nthreshold = 0.1\nplan_depth = 2"
    )


@pytest.mark.parametrize(
    "layout",
    [
        "[needs.a]\n  decay = 0.1\n<  weight = 2\n>  # start = 0\n\n# Next.\n[needs.b]\n",
        "needs.a.decay = 0.1\n<needs.a.weight = 2\n>needs.b.decay = 0.1\n",
        "needs = { a = { decay = 0.1<, weight = 2> } }\n",
        "[needs.b]\n[stocks.s]\n\n# A.\n[needs.a]\n<weight = 2\n>[stocks.t]\n",
        "[[needs]]\nname='b'\n\n[[stocks]]\nname='s'\n\n# A.\n[[needs]]\nname='a'\n<weight = 2\n>",
        "[needs.a]\ndecay = '''0.1\n# Slowly.'''\n<weight = 2\n>[needs.b]\n",
    ],
)
def test_a_new_field_follows_its_tables_last_in_any_layout(edit, layout):
    written = edit(re.sub("<[^>]*>", "", layout).encode(), {"a.weight": 2})
    assert written.decode() == re.sub("[<>]", "", layout)
    assert edit(written, {"a.weight": 3}) == written.replace(b"weight = 2", b"weight = 3")


def test_a_table_of_dotted_keys_can_become_a_number(edit):
    written = edit(FILE.encode(), {"sleepiness.rate": 4}).decode()
    assert "[drive_types.sleepiness]\nstart = 3\nrate = 4\n\n" in written


@pytest.mark.parametrize("name", example_names())
def test_every_weight_of_an_example_changes_and_every_comment_stays(edit, name):
    changes = {f"{drive}.weight": 0.123 for drive in ns.example(name).drive_names}
    text = example_text(name)
    written = edit(text.encode(), changes).decode()
    assert written.count("weight = 0.123") == len(changes)
    assert re.findall("#.*", written) == re.findall("#.*", text)


def test_a_model_that_the_file_cannot_be_made_into_is_refused(load):
    other = load("[needs.b]\n[needs.a]")
    with pytest.raises(ns.ModelError, match="cannot take these changes"):
        edited(b"[needs.a]\n[needs.b]", other)


def test_saving_over_a_file_keeps_its_comments(tmp_path):
    (path := tmp_path / "pet.toml").write_text(FILE, encoding="utf-8")
    ns.Model.load(path).replace({"appetite": 1.5}).save(path)
    assert path.read_text(encoding="utf-8") == FILE.replace("=   1.0", "=   1.5")


@pytest.mark.parametrize("compiled", [False, True])
def test_so_does_saving_a_model_with_an_equation_in_python(tmp_path, compiled):
    own = {"worry": equation(compiled)}
    model = larder(own["worry"])
    model.save(path := tmp_path / "larder.toml")
    path.write_text("# Mine\n" + path.read_text())
    model.replace({"food.start": 7}).save(path)
    assert path.read_text().startswith("# Mine\n")
    assert ns.Model.load(path, equations=own).get("food.start") == 7


@pytest.mark.parametrize("names", ["ba", "abc", "a"])
def test_a_save_that_could_not_keep_the_comments_is_refused(tmp_path, names):
    (path := tmp_path / "two.toml").write_text(text := "[needs.a] # First\n[needs.b]\n")
    with pytest.raises(ns.ModelError, match="two.toml: .*comments would be lost"):
        ns.Model(needs=[ns.Need(name) for name in names]).save(path)
    assert path.read_text() == text


@pytest.mark.parametrize("text", ["# No model\n[", "[needs.b]\n[needs.a]\ndecay = '1 # one'\n"])
def test_any_other_file_is_replaced(tmp_path, text):
    (path := tmp_path / "old.toml").write_text(text)
    model = ns.Model(needs=[ns.Need("a"), ns.Need("b")])
    model.save(path)
    assert path.read_text() == model.to_toml()
