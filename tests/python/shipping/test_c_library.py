"""A model lives the same days through the C library as in Python."""

import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from comparing import Pantry, farm
from shipping.library import PATH, WARNINGS, Game, RefusedError, assert_alike, told

import needsim as ns
from needsim.examples import example_names

HOMES = [70, -3, 70, 70, 2**40, -3, 5, 70]


def pair(model, seed=5):
    """The same people in the library and in Python, with every type and one trait."""
    kinds = np.resize([kind.name for kind in model.agent_types] or [None], len(HOMES)).tolist()
    path, weights = f"{model.drive_names[0]}.weight", np.linspace(1, 2, len(HOMES)).tolist()
    frame = pd.DataFrame({"home": HOMES, "kind": kinds, path: weights})
    people = ns.Population(frame, household="home", type="kind" if model.agent_types else None)
    game = Game(model, seed)
    for home, kind, weight in zip(HOMES, kinds, weights, strict=True):
        game.add(home, kind, {path: weight})
    return game, ns.Simulation(model, people, seed=seed, notices=True)


def play(game, sim, speed, seconds, rate):
    sim.clock.speed, sim.clock.seconds_per_hour = speed, 1
    game.do("clock_set", speed.value, 8.0, 1.0)
    for _ in range(seconds):
        for _ in range(rate):
            game.do("tick", 1 / rate)
            sim.tick(1 / rate)
        assert game.poll() == told(sim)
        assert_alike(game, sim)


def in_python(game, path):
    path.write_bytes(game.save())
    return ns.Simulation.load(path, notices=True)


def in_the_game(sim, path):
    sim.save(path)
    return Game(saved=path.read_bytes())


@pytest.mark.parametrize("rate", [30, 144])
@pytest.mark.parametrize("name", example_names())
def test_every_example_lives_exactly_as_in_python(name, rate):
    game, sim = pair(ns.example(name))
    play(game, sim, ns.GameSpeed.NORMAL, 5, rate)
    play(game, sim, ns.GameSpeed.PAUSED, 1, rate)
    play(game, sim, ns.GameSpeed.FAST, 6, rate)
    assert sim.time == pytest.approx(5 + 6 * 8)


@pytest.mark.parametrize("name", example_names())
def test_a_save_made_on_either_side_opens_on_the_other(name, tmp_path):
    game, sim = pair(ns.example(name))
    for each in (lambda seconds: game.do("tick", seconds), sim.tick):
        each(613.7)  # In mid-step.
    assert game.poll() == told(sim)
    pairs = (game, in_python(game, tmp_path / "c")), (in_the_game(sim, tmp_path / "python"), sim)
    for one, other in pairs:
        assert [one.home_and_type(agent)[0] for agent in one.agents()] == HOMES
        assert other.people["household"].tolist() == HOMES
        play(one, other, ns.GameSpeed.FAST, 3, 30)


def test_an_exported_file_with_a_compiled_equation_lives_alike(needsim, tmp_path):
    compiled = type("Compiled", (Pantry,), {"compiled": True})
    farm(compiled()).save("farm.toml")
    assert needsim("export", "farm.toml", "farm.json")[0] == 0
    game, sim = (
        Game((tmp_path / "farm.json").read_bytes()),
        ns.Simulation(farm(compiled()), 3, notices=True),
    )
    assert [game.add() for _ in range(3)] == [1, 2, 3]
    assert game.names(WARNINGS) == sim.model.warnings
    play(game, sim, ns.GameSpeed.FAST, 4, 30)


def test_an_equation_that_is_not_compiled_is_refused_by_name(needsim, tmp_path):
    farm(Pantry()).save("farm.json")
    ns.Simulation(farm(Pantry())).save("farm.needsim")
    words = "worry.equation: this equation is written in Python.*compiled = True"
    with pytest.raises(RefusedError, match=f"BAD_MODEL: {words}"):
        Game((tmp_path / "farm.json").read_bytes())
    with pytest.raises(RefusedError, match=f"BAD_SAVE: {words}"):
        Game(saved=(tmp_path / "farm.needsim").read_bytes())
    status, _, message = needsim("export", "farm.json", "game.json")
    assert (status, "worry.equation" in message, (tmp_path / "game.json").exists()) == (
        2,
        True,
        False,
    )


def test_a_mood_of_its_own_and_daily_draws_live_alike():
    changes = {
        "mood": "sqrt(hunger * energy) + weighted / 4 + 0.1 * daily_normal(10)",
        "fun.decay": "0.1 * daily_random(9 + restlessness)",
        "decider.scoring": "mood",
        "decider.threshold": 0.01,
    }
    content = ns.example("household").to_dict()
    content.setdefault("parameters", {})["restlessness"] = "uniform(0, 2)"
    game, sim = pair(ns.Model.from_dict(content).replace(changes))
    play(game, sim, ns.GameSpeed.FAST, 5, 30)


def test_export_wants_a_json_name(needsim, tmp_path):
    status, _, message = needsim("export", "household", "game.toml")
    assert (status, "must end in .json" in message, list(tmp_path.iterdir())) == (2, True, [])


def test_names_that_were_typed_in_another_form_are_exported_in_one():
    game = Game(ns.Model(needs=[ns.Need("caf\u00e9", start=0.5, weight="cafe\u0301 \u00d7 4")]))
    game.add()
    assert game.read("caf\u00e9.weight").tolist() == [2]


def test_explain_gives_pythons_table():
    game, sim = pair(ns.example("house"))
    play(game, sim, ns.GameSpeed.NORMAL, 2, 30)
    table = sim.explain(agent=3)
    assert len(table) > 0
    rows = pd.DataFrame(game.explain(4)).assign(plan=lambda own: own["plan"].map(tuple))
    rows["score"] = rows["score"].map(float)
    pd.testing.assert_frame_equal(rows[table.columns], table, check_exact=True)


def test_what_is_done_between_the_first_additions_holds_as_if_all_had_been_there():
    model = ns.example("house")
    game = Game(model, 5)
    game.reload(patched := model.replace({"hunger.decay": 0.1}))
    game.add(1)
    game.give("change", "money", [1], [-30])
    game.give("write", "fun", [1], [0.25])
    heard = game.poll()
    game.do("notices_set", 0)
    game.start(1, "work")
    game.add(2)
    game.do("notices_set", 1)
    game.give("override", "fun.decay", [2], [0.5])
    game.do("tick", 0.0)
    game.add(1)
    game.give("override", "fun.decay", [3, 2], [0.125, 0.25])
    game.add(1)
    game.do("agent_remove", 3)

    people = ns.Population(pd.DataFrame({"home": [1, 2, 1, 1]}), household="home")
    sim = ns.Simulation(patched, people, seed=5, notices=True)
    sim.change("money", -30, household=1)
    sim["fun", 0] = 0.25
    sim.start_action("work", agent=0)
    sim.override({"fun.decay": 0.25}, agent=1)
    sim.override({"fun.decay": 0.125}, agent=2)
    sim.remove_agent(agent=2)
    assert game.read("money", [1, 2]).tolist() == [3 * 100 - 30, 100]
    lives = [(agent, kind) for _, agent, kind, *_ in heard + game.poll()]
    assert lives == [(1, "began"), (3, "began"), (4, "began"), (3, "ended")]
    sim.poll()
    play(game, sim, ns.GameSpeed.FAST, 2, 30)


SHOP = ns.Model(
    needs=[ns.Need("fun")],
    stocks=[ns.Stock("coins", start="household_size")],
    actions=[
        ns.Action("buy", minutes=5, on_start={"coins": -2}),
        ns.Action("mope", minutes=5, when="household_size == 1"),
    ],
)


def test_a_housemate_neither_revives_a_refused_order_nor_ends_an_action_in_silence():
    game = Game(SHOP)
    game.add()
    assert (game.start(1, "buy"), game.start(1, "mope")) == (False, True)
    game.poll()
    game.add()
    assert game.poll() == [
        (0, 2, "began", None, None, None),
        (0, 1, "interrupted", "mope", None, None),
    ]
    game.add()
    assert [kind for _, _, kind, *_ in game.poll()] == ["began"]
    assert (game.actions([1]), game.read("coins", [1]).tolist()) == (["idle"], [3])


def test_whoever_comes_after_a_reload_is_a_newcomer_and_undoes_nothing():
    game = Game(SHOP)
    game.add()
    game.reload(SHOP.replace({"fun.start": 0.25}))
    game.add()
    assert (game.read("fun").tolist(), game.read("coins").tolist()) == ([1, 0.25], [1, 1])


def test_first_agents_who_cannot_start_together_are_refused_each_time():
    game = Game(SHOP.replace({"coins.start": "1 / (3 - household_size)"}))
    assert [game.add() for _ in range(3)] == [1, 2, 3]
    for _ in range(2):
        with pytest.raises(RefusedError, match="FAULT: coins.start"):
            game.read("coins")


@pytest.mark.parametrize("homes", [["mill", "inn"], [7.0, 1.0], ["1", "inn"], [1, "inn"]])
def test_a_games_household_numbers_outlast_a_save_by_python(homes, tmp_path):
    people = ns.Population(pd.DataFrame({"home": homes}), household="home")
    game = in_the_game(ns.Simulation(SHOP, people), tmp_path / "first")
    game.add(500)
    numbers = [game.home_and_type(agent)[0] for agent in game.agents()]
    assert numbers == {"mill": [0, 1, 500], 7: [7, 1, 500]}.get(homes[0], [1, 2, 500])
    game = in_the_game(in_python(game, tmp_path / "c"), tmp_path / "python")
    assert [game.home_and_type(agent)[0] for agent in game.agents()] == numbers


def test_export_refuses_what_a_game_would(needsim):
    parameters = {f"p{at}": "fun" + " " * 4000 + "+ 1" for at in range(300)}
    ns.Model(needs=[ns.Need("fun")], parameters=parameters).save("long.toml")
    status, _, message = needsim("export", "long.toml", "long.json")
    assert (status, "limits are 30,000 and 1,000,000" in message) == (2, True)


def test_the_first_who_comes_late_founds_a_household_like_any_other():
    game = Game(ns.example("house"))
    game.do("tick", 100.0)
    assert [game.add(home) for home in (8, 9, 8)] == [1, 2, 3]
    assert game.read("household_size").tolist() == [1, 1, 1]
    assert game.read("money").tolist() == [100, 100, 100]


@pytest.mark.parametrize("seed", range(12))
def test_any_steering_lives_as_in_python_and_survives_a_save_from_either_side(seed, tmp_path):
    noise, model = random.Random(seed), ns.example(["house", "village", "colony"][seed % 3])
    game, sim = pair(model, seed)
    kinds, free = [None, *(kind.name for kind in model.agent_types)], set()
    trait, stock = f"{model.drive_names[-1]}.weight", model.stocks[0].name
    play(game, sim, ns.GameSpeed.NORMAL, 1, 7)
    for _ in range(60):
        place, home = noise.randrange(sim.shape[0]), noise.choice([*HOMES, 1, 2])
        agent, number = int(sim.numbers[place]) + 1, noise.random()
        match noise.randrange(11):
            case 0 | 1:
                kind, traits = noise.choice(kinds), noise.choice([None, {trait: number}])
                room = min(free, default=None)
                free.discard(room)
                at = sim.add_agent(None, kind, household=home, traits=traits, replace=room)
                assert game.add(home, kind, traits) == sim.numbers[at] + 1
                assert game.home_and_type(int(sim.numbers[at]) + 1) == (home, kind)
            case 2:
                game.do("agent_remove", agent)
                sim.remove_agent(agent=place)
            case 3:
                game.do("agent_move", agent, home)
                sim.move_agent(home, agent=place)
            case 4:
                game.give("change", stock, [agent], [number])
                sim.change(stock, number, agent=place)
            case 5:
                game.give("override", trait, [agent], [number])
                sim.override({trait: number}, agent=place)
            case 6:
                action = noise.choice(model.action_names)
                assert game.start(agent, action) == sim.start_action(action, agent=place)[place]
            case 7:
                how = noise.choice(["stop_action", "finish_action"])
                game.do(how, agent)
                getattr(sim, how)(agent=place)
            case 8:
                game.reload(patched := model.replace({"decider.threshold": number / 10}))
                sim.reload(patched)
            case 9:
                game, sim = in_the_game(sim, tmp_path / "python"), in_python(game, tmp_path / "c")
        game.do("tick", number)
        sim.tick(number)
        notices = told(sim)
        assert game.poll() == notices
        numbers = (sim.numbers + 1).tolist()
        free |= {numbers.index(who) for _, who, kind, *_ in notices if kind == "ended"}
        assert_alike(game, sim)
        assert [game.home_and_type(who)[0] for who in numbers] == sim.people["household"].tolist()


@pytest.mark.parametrize(
    ("ids", "homes", "new_id", "new_home"),
    [
        ([10, 30, 20], [4, 4, 6], 31, 9),
        ([*"xyz"], [*"aab"], "newcomer 1", "9"),
        ([1, 2, 3], None, 4, 9),
    ],
)
def test_a_populations_table_comes_back_from_a_game(ids, homes, new_id, new_home, tmp_path):
    frame = pd.DataFrame({"w": [1.0, 2, 6], "note": [2**70, "\ud800", None]}, index=ids)
    frame = frame.assign(home=homes) if homes else frame
    people = ns.Population(frame, household="home" if homes else None, weight="w")
    sim = ns.Simulation(ns.example("house"), people)
    sim.tick(100)
    game = in_the_game(sim, tmp_path / "python")
    pd.testing.assert_frame_equal(in_python(game, tmp_path / "c").population.frame, frame)

    game.do("agent_remove", 2)
    game.poll()
    assert game.add(9) == 4
    back = in_python(game, tmp_path / "c")
    assert back.people["id"].tolist() == [ids[0], new_id, ids[2]]
    assert back.people["household"].tolist() == [(homes or [0])[0], new_home, (homes or [0])[-1]]
    assert back.people["weight"].tolist() == [1, 3, 6]
    assert back.people["note"][0] == 2**70
    game.poll()
    play(game, back, ns.GameSpeed.FAST, 1, 30)
    assert len(back.run(hours=1).summary) == 3


def test_a_save_that_a_game_cannot_use_says_why(tmp_path):
    with pytest.raises(RefusedError, match="BAD_SAVE: this save has 2 worlds"):
        in_the_game(ns.Simulation(ns.example("basic"), worlds=2), tmp_path / "two")
    old = Path(__file__).parents[1] / "released" / "simulation_v1.needsim"
    with pytest.raises(RefusedError, match="BAD_SAVE: .*format 1, which only Python reads"):
        Game(saved=old.read_bytes())


@pytest.mark.skipif(not shutil.which("nm"), reason="needs binutils")
def test_the_library_exports_only_its_functions_and_needs_no_python():
    def symbols(which):
        listed = subprocess.run(
            ["nm", "-D", which, PATH], capture_output=True, text=True, check=True
        )
        return [line.split()[-1] for line in listed.stdout.splitlines()]

    assert {name[:3] for name in symbols("--defined-only")} == {"ns_"}
    assert not [name for name in symbols("--undefined-only") if "Py" in name]
