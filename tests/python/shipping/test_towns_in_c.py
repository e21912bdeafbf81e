"""A town lives the same days through the C library as in Python."""

import random
import re

import pandas as pd
import pytest
from shipping import mono, towns
from shipping.library import PATH, Game, RefusedError, assert_alike, told
from shipping.test_c_library import in_python, in_the_game, pair, play
from shipping.towns import HOMES, HOUSEHOLDS, ZONES

import needsim as ns

FAST = ns.GameSpeed.FAST


def homes(game):
    return [found["home"] for found in game.locate()]


def test_a_town_goes_into_a_game_in_mid_trip_and_comes_back(tmp_path):
    sim = towns.town()
    sim.advance(1.05)
    sim.poll()
    game = in_the_game(sim, tmp_path / "python")
    assert game.zones() == ZONES
    assert game.venues() == [*sim.venues[["place", "zone"]].itertuples(name=None)]
    assert homes(game) == HOMES
    offices = sim.venue_in_mind("office").tolist()
    assert [(own["at"], own["destination"], own["goal"]) for own in game.locate()] == [
        ("home", office, "work") for office in offices
    ]
    play(game, sim, ns.GameSpeed.NORMAL, 2, 30)
    assert [(own["at"], own["inside"]) for own in game.locate()] == [(at, 1) for at in offices]
    play(game, sim, FAST, 6, 144)
    back = in_python(game, tmp_path / "c")
    pd.testing.assert_frame_equal(back.venues, sim.venues)
    pd.testing.assert_frame_equal(back.run(days=2).trips, sim.run(days=2).trips, check_exact=True)


def test_the_example_lives_alike_in_its_made_up_town(tmp_path):
    sim = ns.Simulation(ns.example("town"), **ns.examples.made_up_town(150))
    game = in_the_game(sim, tmp_path / "python")
    sim.notices = True
    play(game, sim, FAST, 6, 30)
    play(game, in_python(game, tmp_path / "c"), FAST, 3, 30)


def test_a_town_without_tables_lives_as_in_python():
    game, sim = pair(towns.MODEL)
    assert game.venues() == [(name, name, None) for name in ("office", "pub", "park")]
    play(game, sim, FAST, 6, 30)


def test_a_cast_that_is_added_to_an_empty_town_lives_as_a_population(tmp_path):
    game, sim = in_the_game(towns.town(0), tmp_path / "empty"), towns.town()
    for row, (household, zone) in enumerate(zip(HOUSEHOLDS, HOMES, strict=True)):
        game.add(household, zone=zone if row < 4 else None)
        assert homes(game) == HOMES[: row + 1]
    play(game, sim, FAST, 4, 30)
    back = in_python(game, tmp_path / "c")
    assert back.people["home"].tolist() == HOMES
    play(game, back, FAST, 2, 30)


def test_the_first_who_comes_late_lives_in_the_zone_that_it_is_given(tmp_path):
    game = in_the_game(towns.town(0), tmp_path / "empty")
    game.do("advance", 0.5)
    game.add(4, zone="mid")
    game.add(5)
    assert homes(game) == homes(Game(saved=game.save())) == ["mid", "west"]


def test_a_number_that_is_founded_again_before_time_moves_has_its_new_zone(tmp_path):
    game = in_the_game(towns.town(0), tmp_path / "empty")
    game.add(1, zone="mid")
    game.do("agent_move", 1, 2)
    game.add(1, zone=ZONES[2])
    assert homes(game) == homes(Game(saved=game.save())) == ["west", ZONES[2]]


@pytest.mark.parametrize("is_saved_again", [False, True])
def test_an_empty_town_that_has_lost_a_place_still_takes_people(is_saved_again, tmp_path):
    game = in_the_game(towns.town(0), tmp_path / "empty")
    game.reload(towns.without_pubs())
    game = Game(saved=game.save()) if is_saved_again else game
    game.add(1, zone="mid")
    game.do("advance", 3.0)
    assert (game.actions([1]), homes(game)) == (["work"], ["mid"])


@pytest.mark.parametrize(
    ("household", "zone", "words"),
    [
        (9, "north", "UNKNOWN_NAME: zone: there is no zone 'north'.*such as 'west'"),
        (-3, "mid", "BAD_ARGUMENT: zone: household -3 lives in 'west', not 'mid'"),
    ],
)
def test_a_wrong_zone_is_refused_and_changes_nothing(household, zone, words, tmp_path):
    game = in_the_game(towns.town(), tmp_path / "python")
    before = game.save()
    with pytest.raises(RefusedError, match=words):
        game.add(household, zone=zone)
    with pytest.raises(RefusedError, match=words):
        game.do("agent_move_to_zone", 1, household, zone)
    assert game.save() == before


@pytest.mark.parametrize("seed", range(8))
def test_any_steering_of_a_town_lives_as_in_python(seed, tmp_path):
    noise, sim, free = random.Random(seed), towns.town(), set()
    sim.poll()
    game = in_the_game(sim, tmp_path / "python")
    for _ in range(80):
        place, household = noise.randrange(sim.shape[0]), noise.choice([*HOUSEHOLDS, 1, 2, 3])
        agent = int(sim.numbers[place]) + 1
        zone = None if household in sim.households else noise.choice([None, *ZONES])
        match noise.randrange(9):
            case 0:
                room = min(free, default=None)
                free.discard(room)
                sim.add_agent(household=household, home=zone, replace=room)
                game.add(household, zone=zone)
            case 1:
                game.do("agent_remove", agent)
                sim.remove_agent(agent=place)
            case 2:
                game.do("agent_move_to_zone", agent, household, zone)
                sim.move_agent(household, agent=place, home=zone)
            case 3 | 4:
                action = noise.choice(sim.model.action_names[1:])
                assert game.start(agent, action) == sim.start_action(action, agent=place)[place]
            case 5:
                how = noise.choice(["stop_action", "finish_action"])
                game.do(how, agent)
                getattr(sim, how)(agent=place)
            case 6:
                game.reload(model := noise.choice([towns.MODEL, towns.without_pubs()]))
                sim.reload(model)
            case 7:
                game, sim = in_the_game(sim, tmp_path / "python"), in_python(game, tmp_path / "c")
        game.do("tick", seconds := 40 * noise.random())
        sim.tick(seconds)
        notices, numbers = told(sim), (sim.numbers + 1).tolist()
        assert game.poll() == notices
        free |= {numbers.index(who) for _, who, kind, *_ in notices if kind == "ended"}
        assert_alike(game, sim)
        assert [own["home"] for own in game.locate(numbers)] == sim.people["home"].tolist()


def test_the_manuals_c_example_walks_to_the_fridge(tmp_path):
    """The first path fails, so the character watches television before it eats its one meal."""
    page = (mono.ROOT / "docs/guides/shipping.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"## Walk there first.*?```c\n(.*?)```", page, re.S)
    (tmp_path / "example.h").write_text(example)
    mono.call(
        *("cc", "-std=c99", "-Wall", "-Werror", mono.ROOT / "tests/c/walking.c", PATH.resolve()),
        *(f"-I{tmp_path}", f"-I{mono.ROOT}/cpp/bindings/c", f"-Wl,-rpath,{PATH.resolve().parent}"),
        *("-o", tmp_path / "game"),
    )
    model = (mono.PACKAGE / "Samples~/Walker/flat.json").read_text()
    lines = mono.call(tmp_path / "game", input=model).splitlines()
    assert lines == ["fridge", "sofa", "fridge", f"{6 + 0.25 * 1.25 - 1:.3f}"]
