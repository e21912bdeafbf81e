import time
import tracemalloc

import pytest

import needsim as ns

SMALL = "[needs.fun]\n"


@pytest.fixture(autouse=True)
def _quick_and_small():
    tracemalloc.start()
    start = time.process_time()
    yield
    seconds, (_, peak_bytes) = time.process_time() - start, tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert seconds < 20
    assert peak_bytes < 200e6


def value_of(text):
    model = ns.Model(needs=[ns.Need("fun")], parameters={"p": text})
    return ns.Simulation(model).evaluate("p")[0]


def test_a_file_may_have_10_mb_and_no_more(load):
    text = (SMALL + "#").ljust(10_000_000)
    assert load(text).drive_names == ["fun"]
    with pytest.raises(ns.ModelError, match="10 MB"):
        load(text + " ")


def test_an_expression_may_have_4096_characters_and_no_more():
    text = "fun" + "+fun" * 1023 + " "
    assert len(text) == 4096
    assert value_of(text) == 1024
    with pytest.raises(ns.ModelError, match="p: .*at most 4096 characters"):
        value_of(text + " ")


def test_the_longest_flat_chain_is_not_deep():
    assert value_of("1" + "-1" * 2047) == -2046
    assert value_of("1" + "<=1" * 1365) == 1


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("(", ")"),
        ("abs(", ")"),
        ("-", ""),
        ("not ", ""),
        ("fun ** ", ""),
        ("0 if fun < 0 else ", ""),
        ("0 or 1 and 0 < 0 + 1 * (", ")"),
    ],
)
def test_an_expression_may_be_64_deep_and_no_more(before, after):
    assert value_of(before * 64 + "fun" + after * 64) == 1
    for depth in (65, 4000 // len(before + after)):
        with pytest.raises(ns.ModelError, match="p: .*at most 64 deep"):
            value_of(before * depth + "fun" + after * depth)


def test_a_model_may_have_256_levels_and_no_more():
    needs = [ns.Need(f"n{index}") for index in range(256)]
    assert ns.Simulation(ns.Model(needs=needs)).mood[0] == pytest.approx(1)
    with pytest.raises(ns.ModelError, match="256"):
        ns.Model(needs=needs, stocks=[ns.Stock("food")])


def test_a_model_may_have_256_actions_and_no_more():
    actions = [ns.Action(f"a{index}", minutes=1) for index in range(257)]
    assert len(ns.Model(needs=[ns.Need("fun")], actions=actions[:256]).action_names) == 256
    with pytest.raises(ns.ModelError, match="256"):
        ns.Model(needs=[ns.Need("fun")], actions=actions)


def test_a_plan_may_be_16_deep_and_no_more():
    assert ns.example("basic").replace({"decider.plan_depth": 16}).decider.plan_depth == 16
    with pytest.raises(ns.ModelError, match="decider.plan_depth: .*16"):
        ns.example("basic").replace({"decider.plan_depth": 17})


def test_parameters_that_double_one_another_do_not_expand():
    doubling = {f"p{n}": f"p{n - 1} + p{n - 1}" for n in range(1, 61)}
    model = ns.Model(needs=[ns.Need("fun")], parameters={"p0": "fun", **doubling})
    assert ns.Simulation(model).evaluate("p60")[0] == 2.0**60


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("a = " + "[" * 100_000, id="lists"),
        pytest.param("a = " + "{a = " * 100_000, id="tables"),
        pytest.param("a" + '."a"' * 100_000 + " = 1", id="dotted key"),
        pytest.param("step_minutes = " + "9" * 100_000, id="digits"),
        pytest.param("step_minutes = 0x" + "f" * 100_000, id="hexadecimal digits"),
        pytest.param('a = "' + '\\"' * 200_000, id="open string"),
        pytest.param('{"a": ' * 100_000, id="JSON objects"),
        pytest.param('{"step_minutes": ' + "9" * 100_000 + "}", id="JSON digits"),
        pytest.param("a" * 1_000_000 + " = 1", id="long key"),
    ],
)
def test_a_hostile_file_gets_a_quick_short_refusal(load, text):
    with pytest.raises(ns.ModelError) as error:
        load(text)
    assert len(str(error.value)) < 600
