"""Households live apart, and the table's order and ids are all that show."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from comparing import Pantry, assert_same_future, farm
from surveys import MODEL, five, people, simulate, survey

import needsim as ns
from needsim.simulation.simulation import setup_of

TRAITS = ["appetite", "hunger.start", "money.start", "food.rate"]
AGENT_LEVELS = [name for name in MODEL.level_names if name != "food"]


def alone(members, model):
    """Those people in a simulation that has no Population, and no word of other households."""
    kinds = members["status"].tolist()
    sim = ns.Simulation(model, len(members), overrides={t: members[t].to_numpy() for t in TRAITS})
    setup = setup_of(sim)
    typed = type(setup)(model, tuple((kind, 1) for kind in kinds), overrides=setup.overrides)
    return ns.Simulation._from_setup(typed)


@pytest.mark.parametrize(
    ("sizes", "threads", "equation"),
    [
        ([1, 5, 2, 70, 3, 1, 4, 130, *[1, 2, 3, 5] * 8], 1, None),
        ([1, 5, 2, 70, 3, 1, 4, 130, *[1, 2, 3, 5] * 8], 2, None),
        ([3, 1, 2], 1, Pantry()),
    ],
)
def test_each_household_lives_exactly_as_those_people_would_alone(sizes, threads, equation):
    model = MODEL.replace({"worry.equation": equation}) if equation else MODEL
    frame = survey(sizes)
    sim = simulate(frame, model, threads=threads)
    together = sim.run(days=3, record="all")
    assert (together.history["food"] < 1).any(), "food must run short, for turns to matter"
    for place, home in enumerate(sim.households):
        rows = np.flatnonzero(frame["hh"] == home)
        own = alone(frame.iloc[rows], model)
        result = own.run(days=3, record="all")
        np.testing.assert_array_equal(together.summary.iloc[rows], result.summary)
        for name in (*AGENT_LEVELS, "mood", "action"):
            np.testing.assert_array_equal(together.history[name][:, rows], result.history[name])
        np.testing.assert_array_equal(
            together.history["food"].sel(household=home), result.history["food"]
        )
        episodes = together.episodes[together.episodes["agent"].isin(rows)]
        told = ["action", "start", "end", "outcome"]
        assert episodes[told].values.tolist() == result.episodes[told].values.tolist()
        assert sim["food"][place] == own["food"]


def test_a_table_of_one_household_is_the_plain_simulation_with_its_draws():
    frame = pd.DataFrame({"status": ["adult"] * 2 + ["child"] * 3})
    sim = ns.Simulation(farm(), ns.Population(frame, type="status"), worlds=2, seed=4)
    assert sim["food"].shape == (2,)
    assert_same_future(sim, ns.Simulation(farm(), {"adult": 2, "child": 3}, worlds=2, seed=4))


def test_each_row_has_its_own_type_name_and_household():
    frame = five(called=["Eve", "Dan", " Cy ", "Bo", "Al"])
    sim = ns.Simulation(MODEL, people(frame, name="called"), worlds=2)
    assert [sim.agent(at).type for at in range(5)] == frame["status"].tolist()
    assert sim.agent("Cy").index == sim.agent("c").index == 2
    assert sim.ids.tolist() == list("edcba")
    assert sim.households.tolist() == [30, 10, 20]
    assert sim["household_size"].tolist() == [[2, 2, 2, 1, 2]] * 2
    assert sim["food"].tolist() == [[1, 1, 0.5]] * 2


def test_a_column_lies_above_the_type_and_beneath_the_overrides():
    frame = five(**{"play.minutes": [1, 2, 3, 4, 5]})
    assert simulate(frame)["play.minutes"].tolist() == [1, 2, 3, 4, 5]
    sim = simulate(frame, overrides={"adult:play.minutes": 9})
    assert sim["play.minutes"].tolist() == [1, 9, 9, 9, 5]


def test_a_column_for_one_type_needs_no_value_for_the_others():
    frame = five(**{"child:appetite": [2, None, None, None, 3], "appetite": [5, 6, 7, 8, 9]})
    assert simulate(frame)["appetite"].tolist() == [2, 6, 7, 8, 3]
    with pytest.warns(UserWarning, match="no agent is of the type child"):
        assert simulate(frame[1:4])["appetite"].tolist() == [6, 7, 8]


def test_forks_keep_their_own_overrides_when_they_hide_columns(tmp_path):
    frame = five(appetite=[5, 6, 7, 8, 9], **{"fun.weight": [1, 2, 3, 4, 5]})
    sim = simulate(frame, overrides={"appetite": 2, "hunger.weight": 3})
    sim = sim.fork({"worry.weight": 4}).fork().fork({"hunger.weight": 6})
    sim.save(tmp_path / "forked")
    for each in (sim, ns.Simulation.load(tmp_path / "forked")):
        read = [each[path][-1] for path in ("appetite", "fun.weight", "worry.weight")]
        assert [*read, each["hunger.weight"][-1]] == [2, 5, 4, 6]


BY_ID = pd.Series({"a": 0.1, "b": 0.2, "c": 0.3, "d": 0.4, "e": 0.5})
IN_ORDER = [0.5, 0.4, 0.3, 0.2, 0.1]


@pytest.mark.parametrize(
    "given",
    [
        BY_ID,
        BY_ID.astype("Float64"),
        [BY_ID, BY_ID[::-1]],
        pd.DataFrame([BY_ID, BY_ID]),
        pd.DataFrame([BY_ID, BY_ID]).T,
        xr.DataArray(BY_ID),
        pd.Series(BY_ID.to_numpy(), pd.Index([4, 3, 2, 1, 0], name="agent")),
        IN_ORDER,
    ],
    ids=["series", "nullable", "list", "frame", "tall frame", "xarray", "from a result", "plain"],
)
def test_labelled_numbers_reach_the_people_with_those_ids(given):
    sim = simulate(five(), worlds=2, overrides={"appetite": given})
    sim["fun"] = given
    assert sim["appetite"].tolist() == sim["fun"].tolist() == [IN_ORDER] * 2


@pytest.mark.parametrize("ids", [[4, 2, 0, 1, 3], pd.MultiIndex.from_arrays([[1] * 5, [*"vwxyz"]])])
def test_ids_that_are_numbers_or_tuples_are_followed_too(ids):
    frame = five(level=IN_ORDER).set_axis(ids)
    sim = simulate(frame)
    sim["fun"] = frame["level"].sort_values()
    assert sim["fun"].tolist() == IN_ORDER
    assert sim["fun", frame.index[[3, 0]]].tolist() == [0.2, 0.5]
    assert sim["fun", frame["level"].sort_values() > 0.35].tolist() == [0.5, 0.4]
    assert sim["fun", 1] == 0.4, "a plain number is a place, as in NumPy"


@pytest.mark.parametrize("index", [BY_ID < 0.25, ["a", "b"], pd.Index(["b", "a"])])
def test_a_mask_or_ids_pick_those_people_in_every_world(index):
    sim = simulate(five(), worlds=2)
    assert sim.start_action("work", index).tolist() == [[False] * 3 + [True] * 2] * 2
    assert sim.run(hours=1, record={"agents": index}).history["agent"].values.tolist() == [3, 4]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (BY_ID[1:], "lacks 'a'"),
        (BY_ID.reset_index(drop=True), "has 0, which is no agent's id"),
        (pd.DataFrame([BY_ID.rename({"a": "z"})]), "has 'z'"),
        (pd.concat([BY_ID, BY_ID[:1]]), "repeats 'a'"),
        (BY_ID.set_axis(pd.MultiIndex.from_arrays([[1] * 5, [*"abcde"]])), r"has \(1, 'a'\)"),
    ],
)
def test_a_series_of_other_people_is_refused(given, message):
    with pytest.raises(ns.ModelError, match=f"appetite: .*{message}"):
        simulate(five(), overrides={"appetite": given})
    with pytest.raises(ValueError, match=message):
        simulate(five()).start_action("work", given > 0)


def test_an_unknown_id_is_refused():
    sim = simulate(five().rename(index={"a": "p100"}))
    with pytest.raises(KeyError, match="no agent has the id 'p10'; did you mean 'p100'"):
        sim.explain("p10")
    with pytest.raises(IndexError, match="no agent has the id 'z'"):
        sim.change("fun", 0.1, pd.Index(["b", "z"]))


@pytest.mark.parametrize("dtype", [int, float, "Int64", object, "category"])
def test_text_that_spells_a_number_picks_that_id(dtype):
    sim = simulate(five().set_axis(pd.Index([104, 3, 102, 0, 100], dtype=dtype)))
    sim["fun", ["3", "102"]] = 0.25
    sim["food", "20"] = 7
    assert sim["fun"].tolist() == [0.6, 0.25, 0.25, 0.6, 0.6]
    assert sim["food"].tolist() == [1, 1, 7]
    assert (sim.agent("0").index, sim.agent(agent=0).index) == (3, 0)
    with pytest.raises(KeyError, match="no agent has the id '03'"):
        sim.explain("03")


@pytest.mark.parametrize("worlds", [None, 2])
@pytest.mark.parametrize(
    "call",
    [
        lambda sim: sim.explain(102),
        lambda sim: sim.remove_agent(102),
        lambda sim: sim["fun", ..., [102, 104]],
        lambda sim: sim.run(hours=1).plot_actogram(102),
    ],
)
def test_an_id_given_as_a_place_is_refused_with_the_fix(call, worlds):
    sim = simulate(five().set_axis(range(100, 105)), worlds=worlds)
    with pytest.raises(IndexError, match="write (id=102|'102') for the .* with that id"):
        call(sim)


def test_a_stock_is_read_and_written_by_household():
    sim = simulate(five(hh=[*"zxzyx"]), worlds=2)
    sim["food"] = pd.Series({"x": 1, "y": 2, "z": 3})
    sim["food", 1, "y"] = 7
    assert sim.change("food", 100, pd.Series({"x": True, "y": False, "z": False})).tolist() == [
        [15],
        [15],
    ]
    assert sim["food"].tolist() == [[3, 16, 2], [3, 16, 7]]
    assert sim["food", pd.Index(["y", "z"])].tolist() == [[2, 3], [7, 3]]
    assert sim.evaluate("food")[1].tolist() == [3, 16, 3, 7, 16]
    with pytest.raises(ValueError, match="'a', which is no household's id in sim.households"):
        sim["food"] = BY_ID


def test_a_column_of_ids_picks_by_id_though_they_could_be_places():
    frame = five(hh=[2, 0, 2, 1, 0], **{"food.start": [3, 1, 3, 2, 1], "fun.start": IN_ORDER})
    sim = simulate(frame.set_axis([4, 2, 0, 1, 3]))
    agents = sim.fork().run(hours=1).agents
    assert sim["food", frame["hh"]].tolist() == [3, 1, 3, 2, 1]
    assert sim["food", agents["household"][:2]].tolist() == [3, 1]
    assert sim["fun", agents["id"][:2]].tolist() == IN_ORDER[:2]


def test_a_stock_from_a_history_is_written_back_to_its_households():
    sim = simulate(five(**{"food.start": [3, 1, 3, 2, 1]}), worlds=2)
    record = {"worlds": [0, 1]}
    first = sim.run(days=1, record=record).history["food"].isel(time=0)
    sim["food"] = first.sortby("household").T
    assert sim["food"].tolist() == [[3, 1, 2]] * 2


PER_HOME = pd.Series({10: 1, 20: 2, 30: 3})


@pytest.mark.parametrize(
    "given",
    [
        [3, 1, 2],
        [[3, 1, 2]] * 3,
        PER_HOME,
        PER_HOME.rename_axis("hh"),
        [3, 1, 3, 2, 1],
        five()["hh"].sort_index() // 10,
        pd.DataFrame([PER_HOME] * 3),
    ],
)
def test_a_stocks_field_is_overridden_by_household_or_by_person(given):
    sim = simulate(five(), worlds=3, overrides={"food.start": given})
    assert sim["food"].tolist() == [[3, 1, 2]] * 3


def test_any_path_takes_a_series_that_is_named_for_the_households():
    frame = five()
    sim = simulate(frame, overrides={"appetite": frame.groupby("hh")["wgt"].sum()})
    assert sim["appetite"].tolist() == [1.5, 6, 1.5, 0, 6]


def test_an_override_of_a_stock_that_fits_nobody_or_two_ways_is_refused():
    with pytest.raises(ns.ModelError, match=r"households' \(2, 3\); one value a world is \(2, 1\)"):
        simulate(five(), worlds=2, overrides={"food.start": [1, 2]})
    with pytest.raises(ns.ModelError, match="households by its index, which lacks 30"):
        simulate(five(), overrides={"food.start": PER_HOME[:2]})
    with pytest.raises(ns.ModelError, match=r"agents 0 \(id 'e'\) and 2 \(id 'c'\)"):
        simulate(five()).fork({"food.rate": BY_ID})
    singles = five(hh=[4, 3, 2, 1, 0]).reset_index(drop=True)
    with pytest.raises(ns.ModelError, match="people's ids or the households'"):
        simulate(singles, overrides={"food.start": singles["wgt"]})


def test_a_fault_in_a_run_names_the_person():
    model = MODEL.replace({"hunger.decay": "0.01 * sqrt(appetite - time)"})
    sim = simulate(five(appetite=[9, 9, 9, 1, 9]), model)
    with pytest.raises(ns.SimulationError, match=r"hunger.decay: .* agent 3 \(id 'b'\) of world 0"):
        sim.run(hours=3)


def test_a_newcomer_joins_a_household_or_founds_one():
    sim = simulate(five(appetite=[5, 6, 7, 8, 9], **{"food.rate": [3, 1, 3, 2, 1]}), worlds=2)
    assert sim.add_agent("Ann", "child", household=10) == 5
    sim.add_agent(household=7)
    sim.add_agent(household=7, id="z")
    assert sim.ids[5:].tolist() == ["Ann", "newcomer 2", "z"]
    assert sim.households.tolist() == [30, 10, 20, 7]
    sim["food", pd.Index([10, 7])] = [4, 6]
    assert sim.evaluate("food")[0, 5:].tolist() == [4, 6, 6]
    assert sim["household_size"][0].tolist() == [2, 2, 2, 1, 2, 2, 1, 1]
    assert sim["food.rate"][0, 5:].tolist() == [1, 0.1, 0.1]
    assert sim["appetite"][0, 5:].tolist() == [1, 1, 1]
    agents = sim.run(hours=1).agents.loc[0]
    assert agents["household"].tolist() == [30, 10, 30, 20, 10, 10, 7, 7]
    assert agents["weight"].tolist() == [1, 2, 0.5, 0, 4, (2 + 4) / 2, 10.5 / 6, 10.5 / 6]
    assert agents["type"][5] == "child"


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        ([7, 3, 9, 1, 2], [10, 11]),
        (pd.MultiIndex.from_arrays([[1] * 5, [*"vwxyz"]]), [(2, "newcomer 1"), (3, "newcomer 2")]),
        (["newcomer 1", *"abcd"], ["newcomer 2", "newcomer 3"]),
    ],
)
def test_a_newcomer_gets_an_id_that_nobody_has(ids, expected):
    sim = simulate(five().set_axis(ids))
    sim.add_agent(household=10)
    sim.add_agent(household=10)
    assert sim.ids[5:].tolist() == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "say which one .* household=30"),
        ({"household": "10"}, "an id like 30, got '10'"),
        ({"household": [10]}, "one id"),
        ({"household": np.nan}, "missing"),
        ({"household": 10, "id": "a"}, "already an agent with the id 'a'"),
        ({"household": 99, "id": "z", "type": "elf"}, "elf"),
    ],
)
def test_a_refused_newcomer_leaves_nothing_behind(arguments, message):
    sim = simulate(five())
    with pytest.raises((ValueError, TypeError), match=message):
        sim.add_agent(**arguments)
    assert (sim.shape, sim.households.tolist()) == ((5,), [30, 10, 20])
    sim.add_agent(household=40, id="z")
    assert (sim.ids[-1], sim.households.tolist()) == ("z", [30, 10, 20, 40])


def test_without_households_there_is_only_the_one():
    for sim in (ns.Simulation(MODEL, 2), ns.Simulation(MODEL, ns.Population(five()))):
        assert sim.households.tolist() == [0]
        with pytest.raises(ValueError, match="everybody here is in one household"):
            sim.add_agent(household=1)
        sim.add_agent()
        assert isinstance(sim["food"], float)
