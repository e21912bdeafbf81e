"""Replacements, moves, overrides and reloads, as the rest of needsim then sees them."""

import contextlib
import gc
import pickle
import sys
import types
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from comparing import readings
from forging import edit_people, edit_save

import needsim as ns
from needsim.simulation.people_table import people_table
from needsim.simulation.simulation import setup_of


def house(thirst=False, **changes):
    model = ns.example("house").to_dict()
    model["agent_types"] = {"adult": {}, "child": {"overrides": {"fun.decay": 0.09}}}
    model["parameters"] |= {"wage": 12, "gossip": "network_total(1)"}
    model["stocks"]["money"]["rate"] = "wage * count(doing(work))"
    if thirst:
        model["needs"] = {"thirst": {"decay": 0.1}, **model["needs"]}
        model["actions"]["drink"] = {"minutes": 5, "on_finish": {"thirst": 1}}
    return ns.Model.from_dict(model).replace(changes)


def street(model=None, minutes=61, **arguments):
    frame = pd.DataFrame(
        {
            "home": ["a", "a", "b", "c", "c"],
            "kind": ["adult", "child", "adult", "adult", "adult"],
            "name": ["Ann", "Bob", "Cy", "Di", "Ed"],
            "weight": [1.0, 3, 5, 7, 9],
            "side": ["west", "west", "north", "east", "east"],
            "wage": [10, 10, 20, 30, 30],
            "hunger.decay": [0.01, 0.02, 0.03, 0.04, 0.05],
        },
        index=[10, 20, 30, 40, 50],
    )
    people = ns.Population(frame, household="home", type="kind", name="name", weight="weight")
    sim = ns.Simulation(model or house(), people, network=1 - np.eye(5), **arguments)
    sim.tick(minutes)
    return sim


def saved(sim, folder):
    sim.save(folder / "save")
    return ns.Simulation.load(folder / "save")


@pytest.fixture(params=["itself", "fork", "pickle", "save"])
def copied(request, tmp_path):
    return {
        "itself": lambda sim: sim,
        "fork": lambda sim: sim.fork({"fun.weight": 1.5}),
        "pickle": lambda sim: pickle.loads(pickle.dumps(sim)),
        "save": lambda sim: saved(sim, tmp_path),
    }[request.param]


def test_a_successor_has_nothing_of_the_one_before_but_its_place(copied):
    sim = street()
    sim.remove_agent("Cy")
    assert sim.add_agent("Flo", "child", household="a", replace=2) == 2
    sim = copied(sim)
    assert (list(sim.ids), list(sim.households)) == ([10, 20, 51, 40, 50], ["a", "c"])
    assert sim.numbers.tolist() == [0, 1, 5, 3, 4]
    assert sim["chronotype"][2] == ns.Simulation(ns.example("house"), 6)["chronotype"][5]
    assert sim["hunger.decay"].tolist() == [0.01, 0.02, 0.07, 0.04, 0.05]
    assert sim["wage"].tolist() == [10, 10, 10, 30, 30]
    assert sim["gossip"].tolist() == sim.network.sum(axis=0).tolist() == [3, 3, 0, 3, 3]
    assert sim.agent(id=51).name == "Flo"
    result = sim.run(days=1, bin_minutes=60, by="side", record="all")
    assert result.agents["weight"].tolist() == [1, 3, 2, 7, 9]
    assert result.agents["type"].tolist() == ["adult", "child", "child", "adult", "adult"]
    assert result.agents["side"].fillna("").tolist() == ["west", "west", "", "east", "east"]
    assert result.series.group.to_numpy().tolist() == ["east", "west", "newcomer"]
    assert sim.add_agent("Cy", household="b", id=30) == 5
    assert (sim.numbers[5], sim["wage"][5], sim["money"][2]) == (6, 12, 100)
    with pytest.raises(ValueError, match="already an agent with the id 51"):
        sim.add_agent(household="a", id=51)


def test_only_a_successor_who_founds_a_household_can_set_what_that_shares():
    sim = street()
    sim.remove_agent("Ann")
    with pytest.raises(ns.ModelError, match="only a newcomer who founds one"):
        sim.add_agent(household="c", traits={"wage": 99}, replace=0)
    sim.add_agent(household="d", traits={"wage": 99, "fun.decay": 0.5}, replace=0)
    sim.move_agent("d", "Ed")
    assert list(sim.households) == ["d", "a", "b", "c"]
    assert sim["wage"].tolist() == [99, 10, 20, 30, 99]
    assert sim["fun.decay"].tolist() == [0.5, 0.09, 0.06, 0.06, 0.06]


def test_one_members_trait_does_not_become_its_households_when_a_stock_comes_to_read_it():
    sim = street(house(**{"money.rate": 0}))
    sim.remove_agent("Di")
    sim.add_agent("Flo", household="c", traits={"wage": 99}, replace=3)
    with pytest.raises(ns.ModelError, match="belongs to a household.*wage"):
        sim.reload(house())
    sim.move_agent("d", "Flo")
    sim.reload(house())
    assert sim["wage"].tolist() == [10, 10, 20, 99, 30]


def test_a_mover_keeps_what_is_its_own_and_has_what_its_household_shares(copied):
    sim = street(worlds=2)
    own = {name: sim[name] for name in ("hunger", "chronotype", "hunger.decay")}
    sim.move_agent("c", id=[10, 30])
    sim.move_agent("new", agent=["Di", "Ed"])
    sim = copied(sim)
    assert all((sim[name] == before).all() for name, before in own.items())
    assert list(sim.households) == ["c", "a", "new"]
    assert sim["wage"][1].tolist() == [30, 10, 30, 12, 12]
    assert sim["household_size"][0].tolist() == [2] * 5
    with pytest.raises(ns.SimulationError, match="has moved"):
        sim.reset()
    assert sim.change("money", -1, household="new").tolist() == [-1, -1]


def test_results_explanations_and_displays_follow_a_steered_simulation(copied):
    sim = street()
    sim.remove_agent("Ann")
    sim.add_agent("Flo", "child", household="d", replace=0, traits={"fun.decay": 3})
    sim.move_agent("b", "Bob")
    sim.override({"sofa.seats": pd.Series({"d": 0, "b": 1, "c": 2}).rename_axis("home")})
    sim.reload(house(thirst=True))
    sim = copied(sim)
    assert "thirst" in sim.explain("Flo").drive.tolist()
    assert "Flo" in sim._repr_html_()
    result = sim.run(days=3, record=2)
    assert result.agents["household"].tolist() == ["d", "b", "b", "c", "c"]
    assert result.summary["watch_tv.hours_per_day"].iloc[0] == 0
    assert any("fun" in str(finding) for finding in result.diagnose())
    assert "thirst" in result._repr_html_()
    assert len(result.diary()) > 0


@pytest.mark.parametrize("minutes", [60, 61])
def test_an_override_is_a_fork_in_place_and_the_same_model_changes_no_bit(minutes):
    sim = street(minutes=minutes)
    sim.start_action("watch_tv")
    view, clock, changes = sim.agent("Ann"), sim.clock, {"sofa.seats": 0, "fun.decay": 0.2}
    twin = sim.fork(changes)
    sim.override(changes)
    sim.reload(house())
    clock.set_speed(ns.GameSpeed.FAST)
    assert (view["fun.decay"], sim.clock.time_multiplier) == (0.2, 8)
    for each in (sim, twin):
        each.advance(30)
    assert readings(sim) == readings(twin)


def test_a_reload_drops_overrides_of_what_is_gone_and_leaves_labels_alone():
    sim = street(house(thirst=True), overrides={"thirst.decay": 0.3, "fun.decay": 0.2})
    model = house().to_dict()
    model["parameters"]["side"] = 4
    model["needs"]["fun"]["decay"] = "0.01 * side"
    with pytest.warns(ns.ModelWarning, match="thirst.decay: the new model has no such path"):
        sim.reload(ns.Model.from_dict(model))
    assert (sim["side"][0], sim["fun.decay"][0], sim["hunger.decay"][0]) == (4, 0.2, 0.01)
    assert sim.run(hours=1).agents["side"].iloc[0] == "west"


@pytest.mark.parametrize(
    "path",
    sorted((Path(__file__).parents[1] / "released").rglob("*.needsim")),
    ids=lambda p: p.stem,
)
def test_a_changed_model_goes_into_an_old_save(path, tmp_path):
    try:
        sim = ns.Simulation.load(path)
    except ns.ModelError as error:
        assert "equation" in str(error)  # noqa: PT017
        return
    model, before = sim.model.to_dict(), {name: sim[name] for name in sim.model.level_names}
    model["needs"] = {"wonder": {"decay": 0.01, "start": 0.5}, **model.get("needs", {})}
    sim.reload(ns.Model.from_dict(model))
    sim = saved(sim, tmp_path)
    assert (sim["wonder"] == 0.5).all()
    assert all(np.array_equal(sim[need.name], before[need.name]) for need in sim.model.needs[1:])
    sim.run(hours=2)


@pytest.mark.parametrize(
    ("field", "wrong"),
    [
        ("types", [9, 1, 1, 1, 1]),
        ("households", [0, 0, 5, 1, 1]),
        ("numbers", [0, 1, 5, 5, 4]),
        ("numbers", [1, 0, 5, 3, 4]),
        ("numbers", [0, 1, 5]),
        ("household_numbers", [0, 0]),
        ("household_numbers", [0, 7]),
        ("household_sizes", [2]),
        ("newcomer_ids", [10]),
        ("weights", []),
    ],
)
def test_a_save_whose_people_do_not_fit_is_refused(field, wrong, tmp_path):
    sim = street()
    sim.remove_agent("Cy")
    sim.add_agent(household="a", replace=2)
    sim.save(path := tmp_path / "save")
    changed = {field: np.array(wrong, "<i2" if wrong else "<f8")}
    if field in ("newcomer_ids", "weights"):
        edit_people(path, lambda people: people.update(changed))
    else:
        edit_save(path, lambda fields: fields["options"].update(changed))
    with pytest.raises(ns.ModelError, match="save: "):
        ns.Simulation.load(path)


def portrait(sim):
    setup, state = setup_of(sim), sim.__getstate__()["state"]
    arrays = [*state["columns"].values(), *state["waiting"].values(), sim.network.toarray()]
    arrays += [sim[path] for path in ("wage", "hunger.decay", "chronotype", "money")]
    people = people_table(setup).to_csv(), list(sim.households), sim.numbers.tolist()
    return sim.model, people, len(setup.overrides), [array.tobytes() for array in arrays]


def bereaved():
    sim = street(notices=True)
    sim.remove_agent("Cy")
    sim.start_action("watch_tv")
    sim.poll()
    return sim


def without_children():
    model = house().to_dict()
    del model["agent_types"]["child"]
    return ns.Model.from_dict(model)


REFUSED = {
    "agent 0 is not gone": lambda sim: sim.add_agent(household="a", replace=0),
    "no agent 9": lambda sim: sim.add_agent(household="z", replace=9),
    "already an agent named": lambda sim: sim.add_agent("Ann", household="b", replace=2),
    "already an agent with the id": lambda sim: sim.add_agent(household="b", id=10, replace=2),
    "fun.weight": lambda sim: sim.add_agent(
        "X", household="z", traits={"fun.weight": -1}, replace=2
    ),
    "needs a name": lambda sim: sim.move_agent("a"),
    "an id like": lambda sim: sim.move_agent(3, "Ann"),
    "unknown name": lambda sim: sim.override({"fun.decay": 1, "fum.decay": 1}),
    "keep it at 5": lambda sim: sim.reload(house(step_minutes=10)),
    "keep it at 6": lambda sim: sim.reload(house(start_hour=7)),
    "lacks 'child'": lambda sim: sim.reload(without_children()),
    "must be a Model": lambda sim: sim.reload("house.toml"),
    "rate of thirst": lambda sim: sim.reload(
        house(thirst=True, **{"thirst.decay": "sqrt(-hunger)"})
    ),
}


@pytest.mark.filterwarnings("ignore::needsim.ModelWarning")
@pytest.mark.parametrize("message", REFUSED)
def test_a_refused_call_changes_nothing(message):
    sim = bereaved()
    with pytest.raises((ValueError, TypeError, IndexError, ns.SimulationError), match=message):
        REFUSED[message](sim)
    assert portrait(sim) == portrait(bereaved())
    assert sim.poll() == []


def test_a_successor_whose_draw_breaks_a_rule_leaves_the_one_before_in_place():
    draws = ns.Model(needs=[ns.Need("fun", decay="luck")], parameters={"luck": "uniform(0, 1)"})
    lucks = (ns.Simulation(draws, 2, seed=seed)["luck"] for seed in range(99))
    seed = next(seed for seed, (first, second) in enumerate(lucks) if first > 0.5 > second)
    sim = ns.Simulation(draws.replace({"fun.weight": "luck - 0.5"}), seed=seed, notices=True)
    sim.tick(0.25)
    sim.remove_agent(agent=0)
    before, _ = (readings(sim), sim["luck"][0]), sim.poll()
    with pytest.raises(ns.ModelError, match="fun.weight"):
        sim.add_agent("Ann", replace=0)
    assert (readings(sim), sim["luck"][0]) == before
    assert (sim.numbers.tolist(), sim.agent(0).name, sim.poll()) == ([0], None, [])


def test_a_move_is_for_every_world_and_needs_households():
    with pytest.raises(ValueError, match="moves in all of them"):
        street(worlds=2).move_agent("b", agent=0, world=1)
    with pytest.raises(ValueError, match="everybody here is in one household"):
        ns.Simulation(ns.example("house"), 2).move_agent(1, agent=0)


THIRSTY = house(thirst=True)
CALLS = {
    "replace": lambda sim: sim.add_agent("Flo", household="z", traits={"wage": 1}, replace=2),
    "move": lambda sim: sim.move_agent("z", "Ann"),
    "override": lambda sim: sim.override({"wage": "2 + 3"}),
    "reload": lambda sim: sim.reload(THIRSTY),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_call_stopped_at_any_of_its_own_lines_is_whole(name):
    def stopped(due):
        """Stops the call, and the read that then catches up with it."""
        sim, left = first.fork(), [due]

        def trace(frame, *_):
            if Path(frame.f_code.co_filename).stem not in ("steering", "arrivals", "readings"):
                return None
            left[0] -= 1
            if left[0] == 0:
                raise KeyboardInterrupt
            return trace

        before = sys.gettrace()
        sys.settrace(trace)
        try:
            with contextlib.suppress(KeyboardInterrupt):
                CALLS[name](sim)
                setup_of(sim)
        finally:
            sys.settrace(before)
        return sim, due - left[0]

    first = bereaved()
    done, lines = stopped(0)
    before, after = portrait(first), portrait(done)
    assert before != after
    for due in range(1, lines + 1):
        sim, _ = stopped(due)
        if due % 2 and sim._core.revision == 0:
            CALLS[name](sim)
            assert portrait(sim) == after, due
        assert portrait(sim) in (before, after), due


def bytes_held(sim):
    """By the Python objects that a simulation leads to, but for its model and its table."""
    left_out = (type, types.ModuleType, types.FunctionType, ns.Model, ns.Population)
    found, waiting = {}, [sim]
    while waiting:
        if id(each := waiting.pop()) not in found and not isinstance(each, left_out):
            found[id(each)] = each
            waiting += gc.get_referents(each)
    return sum(map(sys.getsizeof, found.values()))


def test_nothing_piles_up_as_agents_come_and_go(tmp_path):
    def sizes(births):
        for made in births:
            sim.remove_agent(agent=(place := made * 7 % 40))
            traits = {"fun.decay": 0.1} | ({"wage": made % 9} if made % 4 == 0 else {})
            home, kind = f"h{made // 4}", ("adult", "child")[made % 2]
            sim.add_agent(f"n{made}", kind, household=home, traits=traits, replace=place)
            if made % 20 == 3:
                sim.move_agent(f"m{made}", agent=place)
                sim.override({"sofa.seats": made % 3})
            sim.tick(1)
        sim.save(tmp_path / "save")
        counts = len(sim.households), len(setup_of(sim).overrides)
        return (tmp_path / "save").stat().st_size, bytes_held(sim), *counts

    people = ns.Population(
        pd.DataFrame({"home": [f"t{at // 4}" for at in range(40)]}), household="home"
    )
    sim = ns.Simulation(house(gossip=0), people)
    first, last = sizes(range(1000, 1120)), sizes(range(1120, 1600))
    assert sim.shape == (40,)
    assert (np.array(last) <= 1.2 * np.array(first)).all(), (first, last)


@pytest.mark.parametrize("minutes", [60, 61])
def test_a_world_that_is_still_empty_can_be_reloaded(minutes, tmp_path):
    sim = ns.Simulation(ns.example("basic"), 0, worlds=2, notices=True)
    sim.tick(minutes / 2 + 0.25 * (minutes % 2))
    model = sim.model.to_dict() | {"stocks": {"wood": {"start": 1, "rate": 2}}}
    sim.reload(ns.Model.from_dict(model))
    sim.override({"wood.capacity": 9})
    sim.tick(30)
    assert sim.poll() == []
    sim = saved(sim, tmp_path)
    assert sim.add_agent() == 0
    np.testing.assert_allclose(sim["wood"], [2, 2])


def test_an_override_for_some_reaches_them_or_their_households_alone(copied):
    sim = street(worlds=2, overrides={"sofa.seats": 0})
    sim.override({"sofa.seats": 2, "hunger.decay": 0.5}, household="c")
    sim.override({"wage": 7, "hunger.decay": 0.25}, id=20)
    sim.override({"sofa.seats": 1}, agent="Cy")
    sim.override({"wage": 1}, agent=[])
    sim = copied(sim)
    assert sim["hunger.decay"][1].tolist() == [0.01, 0.25, 0.03, 0.5, 0.5]
    assert sim["wage"][1].tolist() == [7, 7, 20, 30, 30]
    assert sim["sofa.seats"][1].tolist() == [0, 0, 1, 2, 2]

    sim.move_agent(household="a", agent="Di")
    sim.add_agent("Flo", household="c")
    sim = copied(sim)
    assert sim.people["household"].tolist() == ["a", "a", "b", "a", "c", "c"]
    assert sim["hunger.decay"][0, 3] == 0.5
    assert sim["hunger.decay"][0, 5] == sim.model.get("hunger.decay")
    assert sim["sofa.seats"][0].tolist() == [0, 0, 1, 0, 2, 2]


def test_overrides_for_some_do_not_pile_up():
    sim = street()
    counts = []
    for turn in range(30):
        sim.override({"sofa.seats": turn, "fun.decay": turn / 100}, agent=turn % 5)
        counts.append(len(setup_of(sim).overrides))
    assert len(set(counts)) == 1


@pytest.mark.parametrize(
    ("overrides", "who", "error", "message"),
    [
        ({"wage": "2 * hunger"}, {"agent": 0}, TypeError, "overrides: wage"),
        ({"wages": 1}, {"agent": 0}, ns.ModelError, "did you mean"),
        ({"wage": 1}, {"agent": 0, "household": "a"}, TypeError, "one way"),
        ({"wage": 1}, {"household": "z"}, KeyError, "z"),
        ({"fun.decay": 1, "sofa.seats": -1}, {"household": "a"}, ns.ModelError, "sofa.seats"),
    ],
)
def test_a_bad_override_for_some_changes_nothing(overrides, who, error, message):
    sim = street()
    with pytest.raises(error, match=message):
        sim.override(overrides, **who)
    assert sim["fun.decay"].tolist() == street()["fun.decay"].tolist()
    assert sim["wage"].tolist() == [10, 10, 20, 30, 30]


def test_a_successor_is_not_named_as_the_host_of_what_went_before_it():
    sim = street()
    sim.stop_action(...)
    sim.start_action("chat", agent=["Di", "Ed"])
    sim.step()
    sim.remove_agent("Di")
    sim.add_agent("Baby", household="b", replace=3)
    chats = sim.run(hours=0.25, record="all").episodes.query("action == 'chat' and agent == 4")
    assert len(chats) == 1
    assert not (chats["host"] == 3).any()


def test_a_refused_reload_does_not_warn_of_dropping_anything():
    sim = street(overrides={"jog.minutes": 20})
    changed = house().to_dict() | {"step_minutes": 10}
    del changed["actions"]["jog"]
    model = ns.Model.from_dict(changed)
    with (
        warnings.catch_warnings(action="error"),
        pytest.raises(ns.ModelError, match="step_minutes"),
    ):
        sim.reload(model)
