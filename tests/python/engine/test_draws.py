"""A seed's draws never change: they are pinned here against NumPy's Philox."""

import math

import numpy as np
import pytest

import needsim as ns


def fnv1a(path):
    number = 0xCBF29CE484222325
    for byte in path.encode():
        number = (number ^ byte) * 0x100000001B3 % 2**64
    return number


def units(seed, path, world, agent, step=0, position=0):
    counter = world | agent << 64 | step << 128 | position << 192
    # NumPy adds 1 to its counter before each block.
    generator = np.random.Philox(key=seed | fnv1a(path) << 64, counter=(counter - 1) % 2**256)
    return [(int(word) >> 11) / 2**53 for word in generator.random_raw(4)]


def with_parameters(**parameters):
    return ns.Model(needs=[ns.Need("fun")], parameters=parameters)


@pytest.mark.parametrize("seed", [0, 1, 2**53 + 1, 2**64 - 1])
@pytest.mark.parametrize("path", ["luck", "運"])
def test_a_uniform_trait_is_philox_of_seed_path_world_and_agent(seed, path):
    sim = ns.Simulation(with_parameters(**{path: "uniform(0, 1)"}), 70, worlds=3, seed=seed)
    expected = [[units(seed, path, world, agent)[0] for agent in range(70)] for world in range(3)]
    assert sim[path].tolist() == expected


def test_a_normal_trait_is_box_muller_on_the_first_two_words():
    sim = ns.Simulation(with_parameters(height="normal(170, 10)"), 50, seed=4)
    expected = [
        170 + 10 * math.sqrt(-2 * math.log(1 - u)) * math.cos(2 * math.pi * v)
        for u, v, _, _ in (units(4, "height", 0, agent) for agent in range(50))
    ]
    assert sim["height"] == pytest.approx(expected, rel=1e-14)


def test_draws_in_one_field_are_numbered_from_the_left():
    sim = ns.Simulation(with_parameters(gap="uniform(2, 5) - uniform(0, 1)"))
    first, second = (units(0, "gap", 0, 0, position=position)[0] for position in (0, 1))
    assert sim["gap"].item() == pytest.approx(2 + 3 * first - second, rel=1e-15)


def test_random_is_fresh_at_each_boundary_and_fixed_between_them():
    sim = ns.Simulation(with_parameters(luck="random()"), 2, worlds=2, seed=9)
    history = sim.run(hours=1, measures={"drawn": "luck"}, record="all").history
    expected = [units(9, "luck", 1, 1, step)[0] for step in range(61)]
    assert history["drawn"].values[:, 1, 1].tolist() == expected
    sim.tick(0.5)
    assert sim["luck"][1, 1] == expected[60]


def test_a_stock_draws_once_for_its_world():
    model = ns.Model(needs=[ns.Need("fun")], stocks=[ns.Stock("food", start="uniform(0, 1)")])
    sim = ns.Simulation(model, 3, worlds=4)
    assert sim["food"].tolist() == [units(0, "food.start", world, 0)[0] for world in range(4)]


def test_an_override_draws_under_the_path_of_its_field():
    drawn = {"fun.start": "uniform(0, 1)"}
    model = ns.Model(needs=[ns.Need("fun")], agent_types=[ns.AgentType("child", overrides=drawn)])
    expected = [units(0, "fun.start", 0, agent)[0] for agent in range(3)]
    assert ns.Simulation(model, {"child": 3})["fun"].tolist() == expected
    assert ns.Simulation(model, 3, overrides=drawn)["fun"].tolist() == expected
    assert ns.Simulation(model.replace(drawn), 3)["fun"].tolist() == expected


def test_a_parameter_is_one_draw_wherever_it_is_read():
    model = with_parameters(a="uniform(0, 1)", b="uniform(0, 1)", same="a - a", other="a - b")
    sim = ns.Simulation(model, 20)
    assert not sim["same"].any()
    assert sim["other"].all()


def test_a_newcomer_draws_as_if_it_had_always_been_there():
    sim = ns.Simulation(with_parameters(luck="uniform(0, 1)"), 2, worlds=2)
    sim.tick(100.5)
    sim.add_agent()
    assert sim["luck"][:, 2].tolist() == [units(0, "luck", world, 2)[0] for world in range(2)]
