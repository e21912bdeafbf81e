"""A table is read as it was meant, or refused by its column and its row's id."""

import importlib.util
import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from comparing import readings
from surveys import MODEL, five, people, simulate, survey

import needsim as ns
from needsim.population import cells
from needsim.simulation.people_table import grouping
from needsim.simulation.simulation import setup_of

pytestmark = pytest.mark.filterwarnings("error", "ignore:injury. no action can relieve")

CONVERSIONS = {
    "categorical": lambda frame: frame.astype("category"),
    "unused categories": lambda frame: frame.astype(
        {"status": pd.CategoricalDtype(["elf", "child", "adult"])}
    ),
    "nullable": lambda frame: frame.convert_dtypes(),
    "object": lambda frame: frame.astype(object),
    "text": lambda frame: frame.astype(object).map(str).astype("string"),
    "sparse": lambda frame: frame.astype({"wgt": "Sparse[float]", "appetite": "Sparse[float]"}),
    "decimal": lambda frame: frame.assign(appetite=frame["appetite"].map(Decimal)),
    "padded": lambda frame: frame.assign(status=" " + frame["status"] + "\xa0").rename(
        columns={"appetite": "\ufeffappetite "}
    ),
    "roles in the index": lambda frame: frame.set_index(["hh", "status"], append=True),
    "through a file": lambda frame: pd.read_csv(io.StringIO(frame.to_csv()), dtype=str),
}
if importlib.util.find_spec("pyarrow"):
    CONVERSIONS["arrow"] = lambda frame: frame.convert_dtypes(dtype_backend="pyarrow")


@pytest.mark.parametrize("convert", CONVERSIONS.values(), ids=CONVERSIONS)
def test_a_table_in_any_dtypes_gives_the_same_lives(convert):
    frame = survey([2, 1, 4])
    clean, other = simulate(frame), simulate(convert(frame))
    for sim in (clean, other):
        sim.run(days=1)
    assert readings(other) == readings(clean)
    assert setup_of(other).weights.tolist() == frame["wgt"].tolist()


@pytest.mark.parametrize("dtype", [bool, "boolean", object, str])
def test_booleans_are_ones_and_zeros(dtype):
    frame = five(**{"work.when": [True, False, False, True, True]}).astype({"work.when": dtype})
    assert simulate(frame).start_action("work").tolist() == [True, False, False, True, True]


def spoilt(column, value, dtype=object):
    """The five, with that value for the person 'b'."""
    frame = five(appetite=1.0, called=[*"VWXYZ"], **{"hunger.start": 0.5, "food.rate": 1.0})
    cells = frame[column].tolist()
    cells[3] = value
    return frame.assign(**{column: pd.Series(cells, frame.index, dtype=dtype)})


@pytest.mark.parametrize(
    ("column", "value", "dtype", "cause"),
    [
        ("hh", None, float, "missing"),
        ("hh", None, "Int64", "missing"),
        ("hh", None, "category", "missing"),
        ("hh", " ", object, "missing"),
        ("hh", "30", object, "'30' is nearly the household 30"),
        ("hh", [1, 2], object, "one value"),
        ("status", None, "string", "missing"),
        ("status", "Adlut", "category", "unknown agent type 'Adlut'; did you mean 'adult'"),
        ("status", 2, object, "unknown agent type 2; choose from adult, child"),
        ("wgt", -1, float, "not negative, got -1"),
        ("wgt", np.inf, float, "finite"),
        ("wgt", None, "Float64", "missing"),
        ("wgt", "1,5", object, "'1,5'.*decimal=','"),
        ("called", None, object, "missing"),
        ("called", "V", object, "'V' is also that of id 'e'"),
        ("appetite", None, float, "missing"),
        ("appetite", "uniform(0, 1)", object, "put an expression in the model"),
        ("appetite", pd.Timedelta(hours=1), object, "divide a timedelta"),
        ("hunger.start", np.inf, float, "must be finite"),
    ],
)
def test_a_bad_cell_is_refused_with_its_column_and_its_rows_id(column, value, dtype, cause):
    with pytest.raises(ns.ModelError, match=f"column '{column}', row with id 'b': .*{cause}"):
        ns.Simulation(MODEL, people(spoilt(column, value, dtype), name="called"))


@pytest.mark.parametrize("column", ["food.rate", "appetite"])
def test_what_a_stock_reads_must_be_equal_within_a_household(column):
    model = MODEL.replace({"food.rate": "appetite"})
    assert simulate(five(**{column: [3, 1, 3, 2, 1]}), model)["food.rate"][3] == 2
    message = f"column '{column}', row with id 'a': has 7, but id 'd' of the same household has 1"
    with pytest.raises(ns.ModelError, match=message):
        simulate(five(**{column: [3, 1, 3, 2, 7]}), model)


def test_a_trait_out_of_its_range_names_the_person():
    with pytest.raises(ns.ModelError, match=r"play.cooldown_minutes: .*agent 3 \(id 'b'\)"):
        simulate(five(**{"play.cooldown_minutes": [1, 1, 1, -1, 1]}))


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (five().set_axis([*"edcda"]), "duplicate id 'd', in rows 1 and 3"),
        (five().set_axis([1, 2, None, 4, 5]), "the id of row 2, .* is missing"),
        (five(wgt=0), "column 'wgt': every weight is 0"),
        (five(wgt=-1), r"id 'e' \(and 4 more\)"),
        (five()[:0], "no rows"),
        (five()[["hh", "status", "wgt", "wgt"]], "column 'wgt' is in the table more than once"),
        (five(**{"appetite": 1, "appetite ": 2}), "both set appetite"),
        (five().rename(columns={"hh": "HH"}), "no column 'hh'; did you mean 'HH'"),
        (five(**{"hunger.decy": 1}), "column 'hunger.decy' .*did you mean 'decay'"),
        (five(**{"appetite.1": 1}), "column 'appetite.1' .*labels="),
        (five(**{"chld:appetite": 1}), "column 'chld:appetite' .*did you mean 'child'"),
        (five(**{"hunger.utility": 1}), "hunger.utility: is a curve"),
        (five(**{"hunger.priority": 1}), "hunger.priority: is fixed"),
    ],
)
def test_a_table_that_cannot_be_meant_is_refused(frame, message):
    with pytest.raises(ns.ModelError, match=message):
        simulate(frame)


def test_a_table_in_the_wrong_place_is_shown_the_right_one():
    with pytest.raises(TypeError, match="goes in a Population"):
        ns.Simulation(MODEL, five())
    with pytest.raises(TypeError, match="pandas DataFrame"):
        ns.Population({"hh": [1]})
    with pytest.raises(TypeError, match="the name of one column, got Series"):
        ns.Population(five(), weight=five()["wgt"])
    with pytest.raises(ns.ModelError, match="has no agent types"):
        simulate(five(), ns.example("household"))


def test_labels_come_back_as_they_were_gaps_and_all():
    age = pd.array([3, None, 40, 70, 9], "Int64")
    frame = five(age=age, sleep=8.0, id=[*"vwxyz"], appetite=2, **{"Unnamed: 0": 1})
    agents = simulate(frame).run(hours=1).agents
    fixed = ["id", "type", "name", "household", "weight"]
    assert agents.columns.tolist() == [*fixed, "age", "sleep", "id_label", "Unnamed: 0"]
    assert agents["id"].tolist() == list("edcba")
    assert agents["age"].array.equals(age)


def test_people_are_grouped_by_any_column_in_its_own_order():
    size = pd.Categorical([*"LSLSS"], categories=[*"SML"])
    sim = simulate(five(size=size, appetite=[2, 1, 2, 3, 1], age=[3, None, 40, 70, 9]))
    expected = {
        "size": ([1, 0, 1, 0, 0], ["S", "L"]),
        "appetite": ([1, 0, 1, 2, 0], [1, 2, 3]),
        "status": ([1, 0, 0, 0, 1], ["adult", "child"]),
        "type": ([1, 0, 0, 0, 1], ["adult", "child"]),
        "household": ([2, 0, 2, 1, 0], [10, 20, 30]),
    }
    for by, groups in expected.items():
        assert tuple(part.tolist() for part in grouping(setup_of(sim), by)) == groups
    with pytest.raises(ns.ModelError, match="column 'age', row with id 'd': .*missing"):
        grouping(setup_of(sim), "age")
    with pytest.raises(ns.ModelError, match="no column 'sise'; did you mean 'size'"):
        grouping(setup_of(sim), "sise")
    sim.add_agent(household=10)
    codes, groups = grouping(setup_of(sim), "size")
    assert groups[codes].tolist() == [*"LSLSS", "newcomer"]


def test_later_changes_to_the_frame_do_not_reach_the_population():
    numbers, ids = np.array([[1.0, 5], [2, 6]]), np.array([10, 20])
    frame = pd.DataFrame(numbers, pd.Index(ids, copy=False), ["wgt", "appetite"], copy=False)
    population = ns.Population(frame, weight="wgt")
    numbers[:], ids[:], frame.index.name = 0, 0, "other"
    handed_out = population.frame
    handed_out.iloc[:, :] = 0
    sim = ns.Simulation(MODEL, population)
    assert (sim["appetite"].tolist(), population._weights.tolist()) == ([5, 6], [1, 2])
    assert (sim.ids.tolist(), sim.ids.name) == ([10, 20], None)


def test_a_fingerprint_changes_with_anything_in_the_table_and_with_nothing_else():
    frames = [five(), five()[::-1], five(wgt=1.0), five().set_axis([*"vwxyz"])]
    frames += [five(x=1), five(y=1), five(x="1"), five(x=[[1]] * 5), five(x=1j), five(x=2j)]
    prints = [people(frame)._fingerprint for frame in frames]
    assert len({*prints, people(five(), weight=None)._fingerprint}) == len(frames) + 1
    assert people(five())._fingerprint == prints[0]


def test_a_population_shows_its_size_and_its_text_as_text():
    assert repr(people(five())) == (
        "<Population: 5 people in 3 households, household='hh', type='status', weight='wgt'>"
    )
    html = people(survey([5, 5]).assign(**{"<i>": "<script>"}))._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<i>" not in html
    assert "4 more rows" in html


@pytest.mark.parametrize("other", ["2.5", " 2.5"])
def test_text_is_read_alike_whatever_else_is_in_its_column(other):
    texts = ["-0", "-0.0", "+7", "1e3", ".5", "5.", "12345678901234567890", other]
    expected = [0.0, -0.0, 7, 1000, 0.5, 5, 12345678901234567890.0, 2.5]
    assert cells.as_numbers(pd.Series(texts)).tobytes() == np.array(expected).tobytes()


@pytest.mark.parametrize("text", ["1e", "-", "1.2.3", "1-2", "1_0", "nan", "inf"])
def test_text_that_only_looks_like_a_number_is_refused(text):
    with pytest.raises(ns.ModelError, match="row with id 1: expected a number"):
        cells.as_numbers(pd.Series(["1", text], name="age"))
