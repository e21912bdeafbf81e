"""A compiled equation gives what the same class gives when Python calls it, or is refused."""

import bisect
import dataclasses
import functools
import inspect
import itertools
import math
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import scipy.special
import scipy.stats
from comparing import Pantry
from engine.compiling import assert_alike, assert_compiles, crowd, equation, larder

import needsim as ns

STEEP, BENT = ns.curves.Logistic(8, 0.6), ns.curves.Points([(0, 0), (0.3, 5), (1, 2)])
BY_HOUR = [hour**1.5 for hour in range(24)]


def softened(x, knee=3):
    return x if x < knee else knee + (x - knee) / 4


def tiers(x, agent):
    total = 0
    for threshold in range(60):  # 2**60 ways, of which 61 can be reached.
        if x > threshold / 2:
            total += 0.5
    return total


def guarded(x, agent):
    try:
        return 10 / x
    except ZeroDivisionError:
        return 7


def matched(x, agent):
    match agent.action, agent.type:
        case "shop", None:
            return x
        case "beg" | "idle", "child":
            return x / 2
    return 3


def matched_truths(x, agent):
    match x > 2, agent.hour > 12:
        case True, False:
            return round(x / 3)
    return 5 if (x > 9) is True else 1


def counted(x, agent):
    total, parts = 0, []

    def add(part):
        nonlocal total
        total += part
        parts.append(part)

    add(x)
    add(agent["money"] / 10)
    return total + sum(part / len(parts) for part in parts)


def guarded_powers(x, agent):
    try:
        return x**-1 + (10.0 ** (100 * x) > 5)
    except ZeroDivisionError:
        return 7
    except OverflowError:
        return 3


def guarded_comprehension(x, agent):
    try:
        return sum([1 / (x - pole) for pole in range(3)]) / 99
    except ZeroDivisionError:
        return 7


EDGES = np.array([1, 2, 3, 8])

PYTHON = [
    lambda x, a: 3 + x * 2 - x / 3 - (1 - x) - -x,
    lambda x, a: (x + 1) ** 0.5 + 2 ** -(x / 9) + (-2) ** 2 + (-x) ** 2 / 99 - x**2 / 200,
    lambda x, a: x // 0.1 / 50 + x % 3 + (-x) % 3 + 7 // (x + 1) + sum(divmod(x, 4)),
    lambda x, a: abs(x - 5) + min(x, 3, a["money"]) + max([x, 4]) + min(y for y in (x, 2)),
    lambda x, a: sum(min(max(x - step, 0), 1) for step in range(40)),
    lambda x, a: max((x, 3, a["money"]), key=lambda y: abs(y - 6)) + sorted([x, 5, a.hour])[1],
    lambda x, a: x if 2 < x <= 8 and not a.hour > 20 or x == 20 else -x,  # noqa: RUF021
    lambda x, a: (x and 5) + (x - 1 or 3) + (x > 2) + (x > 3) * 2 + ((x > 1) & (x < 9)),
    lambda x, a: any(x > edge for edge in (5, a["money"])) + all([x, a.index]),
    lambda x, a: round(x) / 9 + round(x, 1) / 9 + round(x, 2) / 9 + round(x, -1) / 9,
    lambda x, a: math.floor(x / 3) + math.ceil(x / 7) + math.trunc(2 - x) / 9,
    lambda x, a: BY_HOUR[int(a.hour)] / 5 + BY_HOUR[int(min(max(x, 0), 5))] / 9,
    lambda x, a: float(x > 3) + int(x > 5),
    lambda x, a: {0: 5, 1: 9}.get(a["weekday"], 1) + (1, 4)[x > 4] + (a.hour // 6 in {1, 3}),
    lambda x, a: bisect.bisect([1, 2.5, 8], x) + softened(x),
    lambda x, a: a.index + a.world / 2 + a.time + a["thrift"] + a["food.rate"],
    lambda x, a: a.evaluate("sqrt(food) + uniform(0, 3)  # luck") + a.evaluate("doing('beg')"),
    lambda x, a: a.shift("food ** 2 / 20", "food", a["thrift"]) + a.evaluate(2),
    lambda x, a: 9 * a.action.startswith("b") + (a.type is None) + len(a.action),
    lambda x, a: x / 3 if isinstance(x, float) and np.isscalar(x) else 0,
    lambda x, a: np.dot([0.1, 0.2], [x, a["money"]]) + np.mean(np.sqrt(np.array([x, a.hour]))),
    lambda x, a: (np.array([0.1, 0.2]) * x).sum() + np.max([x, 3]) / 9 + np.stack([x, x])[0] / 9,
    tiers,
    guarded,
    matched,
    matched_truths,
    lambda x, a: 9 * (STEEP if a.hour > 12 else ns.curves.Power(2))(x / 99) + BENT(STEEP(x / 9)),
    counted,
    guarded_powers,
    guarded_comprehension,
    lambda x, a: (
        sum([1 / (x + k) for k in range(1, 450)]) + sum(1 / (x + k) for k in range(1, 450))
    ),
    lambda x, a: np.sum(np.less(EDGES, x)) + np.less(EDGES, x).mean(),
    lambda x, a: np.sum([np.sqrt(x) > 1, np.sqrt(x) > 2]) + np.cumsum(np.less(EDGES, x))[2],
    lambda x, a: (np.less(EDGES, x) + np.less(2, x)).sum() + np.add(np.less(1, x), np.less(2, x)),
    lambda x, a: 5 * ((x > 3) is (x > 6)),
    lambda x, a, wanted=True: 5 * ((x > 3) is wanted),
    lambda x, a: 5 * np.isclose(x, math.inf) + np.isclose(x, 2),
    lambda x, a: np.add.reduce(np.less(EDGES, x)),
    lambda x, a: 10 * np.floor(np.cbrt(x + 3)),
    lambda x, a: BY_HOUR[math.floor(a.hour) // 4] + np.interp(a.hour, [14, 2], [3, 1], period=24),
    lambda x, a: 5 * isinstance(a, ns.Agent) + x.real / 9,
    lambda x, a: np.sin(x**3.3 / 1e5) + (np.tanh(x) - 1) * 9 + (sum([x, 0.1, 0.2, 0.7]) > 1.3),
]


def in_place(x, agent):
    need = x + 5
    same, other = need, need.copy()
    same *= 2
    other -= 1
    return (need + other) / 9


ELEMENTWISE = [
    in_place,
    lambda x, a: np.where((x > 2) & ~(x > 9) | (a.hour > 20), x, 3) + ((x > 1) + (x > 2)),
    lambda x, a: np.where(a.action == "shop", x, 1) + np.where(~(a.type == "child"), 2, x),
    lambda x, a: np.zeros(len(a)) + (x > 3).astype(float) + x.astype(int) / 9 + x.clip(1, 4),
    lambda x, a: np.clip(x, 2, None) / 9 + np.clip(5, x, 9) + np.ones_like(x) + np.full_like(x, 2),
    lambda x, a: np.select([x < 1, x < 5], [7, x], default=9) + np.isin(x, [1, 5]),
    lambda x, a: np.interp(x, [0.25, 2, 5, 20], [1, 8, 3, 4]) + np.interp(x, [1, 3], [1, 2], 7, 8),
    lambda x, a: np.digitize(x, [1, 5]) + np.digitize(x, [8, 2]) + np.searchsorted([1, 5], x),
    lambda x, a: np.polyval([0.001, 0.1, 2], x) + np.round(x, 1) / 9 + np.isclose(x, 20, atol=0.1),
    lambda x, a: np.nan_to_num(np.sqrt(x - 2), nan=4) + np.isfinite(1 / x) + np.isinf(1 / x),
    lambda x, a: np.fmax(np.sqrt(x - 2), 1) + np.isnan(np.log(x - 3)),
    lambda x, a: 9 * scipy.special.expit(x - 4),
]


def watching(function, **members):
    """The members of an equation whose level is `function` of the food, less its whole tens."""
    return {"get_equation_level": lambda _, a: 40 + function(a["food"], a), **members}


@pytest.mark.parametrize("function", PYTHON)
def test_plain_python_compiles_as_written(function):
    assert_compiles(**watching(function))


@pytest.mark.parametrize("function", ELEMENTWISE)
def test_a_vectorized_equation_compiles_as_written(function):
    with np.errstate(all="ignore"):
        assert_compiles(**watching(function, vectorized=True))


UFUNCS = """
    add subtract multiply divide floor_divide remainder fmod power float_power negative positive
    absolute fabs sign copysign heaviside reciprocal square sqrt cbrt hypot exp exp2 expm1 log log2
    log10 log1p logaddexp logaddexp2 sin cos tan arcsin arccos arctan arctan2 sinh cosh tanh arcsinh
    arccosh arctanh deg2rad radians rad2deg degrees floor ceil trunc rint minimum maximum fmin fmax
    less less_equal greater greater_equal equal not_equal logical_and logical_or logical_xor
    logical_not isnan isinf isfinite
"""


@pytest.mark.parametrize("name", UFUNCS.split())
def test_each_of_numpys_functions_gives_numpys_numbers(name):
    ufunc = getattr(np, name)
    sizes = [0, 1e-9, 0.001, 0.1, 0.4, 0.5, 0.99, 1, 1.5, 2.5, 8, 30, 1000]
    signed = [*sizes, *(-size for size in sizes[1:])]
    x, y = np.array(list(itertools.product(signed, [-2, 0, 0.1, 3]))).T
    with np.errstate(all="ignore"):
        expected = ufunc(*(x, y)[: ufunc.nin]).astype(float)
    kept = np.isfinite(expected)
    x, y, expected = x[kept], y[kept], expected[kept]
    # Scaled to a level of 50, so that small results are held to as many digits as large ones.
    sign, size = np.where(expected < 0, -50, 50), np.where(expected == 0, 1, abs(expected))

    def level(self, agent):
        return ufunc(*(agent["a"], agent["b"])[: ufunc.nin]) / agent["size"] * agent["sign"]

    given = {"a": x, "b": y, "sign": sign, "size": size}
    model = larder(
        equation(get_equation_level=level),
        parameters={"thrift": 1, **dict.fromkeys(given, "uniform(1, 2)")},
    )
    levels = ns.Simulation(model, len(x), overrides=given)["worry"]
    np.testing.assert_allclose(levels, 50.0 * (expected != 0), rtol=2e-14)


def own_sum(self, agent, drive_type, mapping, output_change):
    name, changes = mapping
    gains = [change.amount for change in changes if change.target == "food"]
    return -sum(gains) * (len(name) if agent["food"] < 9 else 1)


def net_of_costs(self, agent, drive_type, output_change, mapping):
    others = sum(each.amount for each in mapping.output_changes if each is not output_change)
    return output_change.amount + others / 4 if output_change.target == "food" else 0


def one_by_one(self, agent, drive_type, mapping, output_change):
    default = super(type(self), self).calculate_equation_drive_level_change
    return sum(default(agent, drive_type, mapping, each) for each in mapping.output_changes)


class Wrapper(Pantry):
    inner = ns.ExpressionEquation(raw="food + money / 10", min=1, max="12 * thrift")

    def get_equation_level(self, agent):
        return (self.inner.get_equation_level(agent) + super().get_equation_level(agent)) / 2

    def calculate_equation_drive_level_change(self, *arguments):
        own = super().calculate_equation_drive_level_change(*arguments)
        return (self.inner.calculate_equation_drive_level_change(*arguments) + own) / 2


CHANGES = [
    lambda _, a, d, change, m: {"food": 1, "money": 0.1}[change.target] * change.amount,
    lambda _, a, d, change, m: change[1] * {"rates": 2, "on_start": 0}.get(change.timing, 1),
    lambda _, a, d, change, m: max(change.amount, 0) * (3 if m.name == "beg" else d.weight),
    lambda _, a, d, change, m: a.shift("sqrt(food) * 3 + money / 9", change.target, change.amount),
    lambda _, a, d, change, m: change.amount if change.amount > 1 and a[change.target] < 9 else 0,
    net_of_costs,
]


@pytest.mark.parametrize("method", CHANGES)
def test_an_output_change_and_its_action_are_read_as_written(method):
    assert_compiles(change_in_output_change=method)


@pytest.mark.parametrize("method", [own_sum, one_by_one])
def test_a_whole_action_is_weighed_as_written(method):
    assert_compiles(calculate_equation_drive_level_change=method)


def test_an_equation_may_ask_another_one():
    assert_compiles(base=Wrapper)


def test_a_cached_property_is_worked_out_on_each_way():
    top = functools.cached_property(lambda self: 12)
    assert_compiles(top=top, get_equation_max=lambda self, a: self.top + (3 if a.hour > 9 else 0))


def test_a_cached_property_that_was_assigned_keeps_its_value():
    top = functools.cached_property(lambda self: 10)
    instance = equation(top=top, get_equation_max=lambda self, a: self.top)
    instance.top = 50
    assert ns.Simulation(larder(instance))["worry"] == 100 - 100 * (5 - 2) / (50 - 2)


def test_a_long_sum_with_branches_fits_in_a_file():
    def long(x, agent):
        bonus = sum(2**bit if (x * (bit + 2)) % 2 > 1 else 0 for bit in range(3))
        return sum(np.sin(x + step) / step for step in range(1, 600)) + bonus / 9

    assert_compiles(**watching(long))


def test_the_models_own_names_do_not_take_the_place_of_pythons():
    own = {
        "curves": {"target": "x / 2", "amount": "x + 1"},
        "parameters": {"thrift": 1, "weekday": "9 + hour", "term": 3},
    }
    members = watching(
        lambda x, a: (
            a.evaluate("target(food) + amount(1)") / 9 + a["term"] + (a["weekday"] > 12 and 4)
        )
    )
    assert_alike(larder(equation(False, **members), **own), larder(equation(**members), **own))


def test_python_is_not_called_in_a_run_and_counting_the_calls_is_allowed():
    calls, count = [], 0

    def raw(self, agent):
        nonlocal count
        count += 1
        type(self).calls += 1
        calls.append(1)
        return agent["food"]

    model = larder(equation(get_equation_raw_level=raw, calls=0))
    sim = ns.Simulation(model, 4, worlds=100, threads=2)
    traced = count
    sim.run(days=1).diagnose()
    sim.fork({"food.rate": -1}).explain()
    assert len(calls) == count == traced > 0


def halved(x, agent):
    while x > 1:  # Here.
        x /= 2
    return x


def branching(x, agent):
    return sum(1 if np.sin(x * step) > 0 else 0 for step in range(30))


def swallowing(x, agent):
    try:
        return math.sqrt(x)  # Here.
    except BaseException:
        return 0


def masked(x, agent):
    levels = np.ones(1)
    levels[np.greater(x, 3)] = 5  # Here.
    return levels[0]


def forgiving(x, agent):
    try:
        return statistics.mean([x, 35])  # Here.
    except Exception:
        return 10


def caught(x, agent):
    try:
        return np.round(x, out=None)  # Here.
    except TypeError:
        return 10


REFUSED = [
    (lambda x, a: math.exp(-x), "math.exp takes only a plain number; write np.exp"),
    (lambda x, a: math.atan(x) if a.hour > 23 else 0, "write np.arctan"),
    (lambda x, a: float(x), "leave out float"),
    (lambda x, a: sum(range(int(x))), "plain int.*bound it"),
    (lambda x, a: {5.0: 1}.get(x, 0), "key of a dict"),
    (lambda x, a: len(str(x)), "into text"),
    (lambda x, a: ~(x > 2), "write `not`"),
    (lambda x, a: scipy.special.erf(x), "no erf.*np.interp"),
    (lambda x, a: x - np.mean(x), "no np.mean"),
    (lambda x, a: len(x.hex()), "its .hex"),
    (lambda x, a: a.name == "Ada", "agent.name.*agent.type"),
    (halved, "loops on the state"),
    (branching, "too many branches.*np.where"),
    (swallowing, "np.sqrt"),
    (masked, "mask"),
    (forgiving, "which only a plain one has"),
    (caught, "no np.round with these arguments"),
]


@pytest.mark.parametrize(("function", "fix"), REFUSED)
def test_what_cannot_be_traced_is_refused_with_the_line_and_the_fix(function, fix):
    lines, first = inspect.getsourcelines(function)
    marked = [at for at, line in enumerate(lines) if "# Here." in line]
    line = first + (marked[0] if marked else len(lines) - 1)
    with pytest.raises(ns.ModelError, match=fix) as caught:
        larder(equation(**watching(function)))
    assert "worry.equation: Mine.get_equation_level" in str(caught.value)
    assert f"test_tracing.py, line {line}, `{lines[line - first].strip()[:30]}" in str(caught.value)
    assert "compiled = True" in str(caught.value)
    assert not {"min", "max"} & set(globals())


def is_real(x):
    """1 for a plain number, and 0 for a traced one, which cannot know that it was asked."""
    return type(x) is float


@pytest.mark.parametrize(
    ("function", "state"),
    [
        (lambda x, a: is_real(x), "food = .*gives 41 when it is called, but 40 when"),
        (lambda x, a: pd.Series({7: 9}).get(round(a.hour), 0), "hour = (7|6.5)"),
        (lambda x, a: is_real(x) if x == 731.25 else 0, "food = 731.25"),
        (lambda x, a: is_real(x) if 1e6 < x < 1e6 + 9 else 0, "food = 100000"),
        (lambda x, a: np.where(abs(3 * x - 2000) < 0.1, is_real(x), 0), "food = 666"),
        (lambda x, a: x == 77 and a["money"] == 2 * x and is_real(x), "food = 77, money = 154"),
        (lambda x, a: a["weekday"] == 5 and int(a.hour) == 3 and is_real(x), "weekday = 5"),
        (lambda x, a: a.action == "beg" and a.type == "child" and is_real(x), "beg, type = child"),
        (lambda x, a: a.index == 4000 and is_real(x), "agent.index = 4000"),
        (lambda x, a: np.log(abs(x) + 1) > 11 and is_real(x), "food = -?[0-9]{5}"),
        (lambda x, a: 300 < np.sqrt(abs(x)) < 301 and is_real(x), "food = -?90[0-9]{3}"),
        (lambda x, a: x // 1000 > 1 and is_real(x), "food = [0-9]{4}"),
        (lambda x, a: round(x, -3) > 6e4 and is_real(x), "food = [0-9]{5}"),
        (lambda x, a: (1103515245**2 * a.index + 7) % 32, "agent.index = "),
        (lambda x, a: math.floor(x) >> 1, "but an error .*TypeError"),
        (lambda x, a: x.clip(0, 1), "gives an error .*AttributeError"),
    ],
)
def test_a_difference_is_refused_with_the_state_that_shows_it(function, state):
    with pytest.raises(ns.ModelError, match=f"Mine.get_equation_level.*py, line.*where.*{state}"):
        larder(equation(**watching(function)))


def test_a_difference_in_one_change_of_one_action_is_refused():
    def change(self, agent, drive_type, output_change, mapping):
        is_rare = output_change[::2] == ("money", "rates") and mapping.name == "beg"
        return is_real(output_change.amount) if is_rare and output_change.amount < -300 else 0

    with pytest.raises(ns.ModelError, match="target = money, timing = rates, action = beg"):
        larder(equation(change_in_output_change=change))


@pytest.mark.parametrize(
    "function", [lambda x, a: x / len(a), lambda x, a: 5 * (a.action == "shop").any()]
)
def test_what_depends_on_the_rest_of_a_batch_is_refused(function):
    with pytest.raises(ns.ModelError, match="when it is called"):
        larder(equation(**watching(function, vectorized=True)))


GENERATOR, STEPS = np.random.default_rng(0), itertools.count()
SETTINGS = type("Settings", (), {"generators": {"shock": np.random.default_rng(0)}})()


def remembering():
    memory = {"last": 0}

    def rise(x, agent):
        before, memory["last"] = memory["last"], x
        return x - before

    return rise


@pytest.mark.parametrize(
    "function",
    [
        lambda x, a: x + (random.random() < 1e-9),
        lambda x, a: x + (np.random.rand() < 1e-9),  # noqa: NPY002
        lambda x, a: x + (GENERATOR.random() < 1e-9),
        lambda x, a: x + (SETTINGS.generators["shock"].random() < 1e-9),
        (lambda own: lambda x, a: x + (own.random() < 1e-9))(np.random.default_rng(0)),
        lambda x, a: x + scipy.stats.bernoulli.rvs(1e-9),
        lambda x, a: x + np.random.default_rng().random(),
        lambda x, a: x + (random.Random().random() < 0.5),
        lambda x, a: x + time.perf_counter() % 1,
        lambda x, a: x + next(STEPS),
        remembering(),
    ],
)
def test_chance_clocks_and_memory_are_refused(function):
    with pytest.raises(ns.ModelError, match="more than the agent.*uniform.*agent.time.*Attribute"):
        larder(equation(**watching(function)))


def test_the_type_of_what_is_not_the_state_may_be_asked():
    def scaled(x, agent):
        plain = type(2.5) is float and type(int) is type and isinstance(int, type)  # noqa: UP003
        return x * plain * (np.datetime64("2020-01-02") > np.datetime64("2020-01-01")) / 40

    assert_compiles(**watching(scaled))


def test_memory_in_the_instance_is_refused_and_the_instance_left_alone():
    def highest(self, agent):
        self.best = max(self.best, agent["food"])
        return self.best

    instance = equation(get_equation_raw_level=highest)
    instance.best = 0
    with pytest.raises(ns.ModelError, match="nothing that an earlier call has changed"):
        larder(instance)
    assert instance.best == 0


@pytest.mark.parametrize(
    "raw",
    [
        lambda self, agent: agent["food"] - vars(self).setdefault("first", agent["food"]),
        lambda self, agent: agent["food"] - self.__dict__.setdefault("first", agent["food"]),
        lambda self, agent, seen={}: agent["food"] - seen.setdefault("first", agent["food"]),
    ],
)
def test_memory_that_is_no_plain_attribute_is_refused(raw):
    with pytest.raises(ns.ModelError, match="nothing that an earlier call has changed"):
        larder(equation(get_equation_raw_level=raw))


def test_a_seeded_generator_that_is_made_anew_is_a_constant():
    assert_compiles(**watching(lambda x, a: x * np.random.default_rng(3).random() / 9))


@pytest.mark.parametrize(
    ("function", "problem"),
    [
        (lambda x, a: a["fod"], "unknown name 'fod'; did you mean 'food'"),
        (lambda x, a: a.mood, "cycle worry -> mood"),
        (lambda x, a: a["worry"], "depends on itself"),
        (lambda x, a: a.evaluate("random()"), "cannot read random"),
        (lambda x, a: a.evaluate("food ^ 2"), "not a power"),
        (lambda x, a: {}["key"], "raised KeyError: 'key'"),
    ],
)
def test_a_mistake_that_no_agent_can_miss_is_found_when_the_model_is_built(function, problem):
    with pytest.raises(ns.ModelError, match=problem):
        larder(equation(**watching(function)))


def picky(self, agent):
    if agent["food"] > 50:
        raise ValueError(f"too much: {agent['food']:.1f}")
    return agent["food"]


@pytest.mark.parametrize(
    ("members", "problem"),
    [
        ({"get_equation_raw_level": picky}, r"raw_level: test_tracing.py, line \d+.*too much"),
        ({"get_equation_max": lambda _, a: 20 if a["food"] < 50 else None}, "max: returned None"),
        ({"get_equation_max": lambda _, a: 52 - a["food"]}, "max: must be above the min"),
        ({"get_equation_min": lambda _, a: 1 / (a["food"] - 60)}, "min: must be finite"),
        ({"get_equation_raw_level": lambda _, a: np.sqrt(50 - a["food"])}, "raw_level: is nan"),
    ],
)
def test_a_fault_on_one_branch_stops_only_a_run_that_takes_it(members, problem):
    sim = ns.Simulation(larder(equation(**members)), worlds=3)
    sim.run(hours=1)
    sim["food", 2] = 60
    with pytest.raises(ns.SimulationError, match=f"(?i)Mine.get_equation_{problem}.*world 2"):
        sim.run(hours=1)


def test_an_override_that_adds_a_change_is_weighed_or_refused():
    added = {"overrides": {"shop.on_start.food": 2}}
    members = {"change_in_output_change": CHANGES[1]}
    assert_alike(larder(equation(False, **members)), larder(equation(**members)), **added)

    members = {"calculate_equation_drive_level_change": own_sum}
    plain, compiled = larder(equation(False, **members)), larder(equation(**members))
    for overriding in (lambda: crowd(compiled, **added), lambda: crowd(compiled).fork(**added)):
        with pytest.raises(ns.ModelError, match="'shop'.*output_changes.*amount 0"):
            overriding()
    declared = {"shop.on_start.food": 0}
    assert_alike(plain.replace(declared), compiled.replace(declared), **added)


def test_simulations_experiments_and_files_have_the_settings_of_their_day(tmp_path):
    (tmp_path / "top").write_text("20")

    def top(self, agent):
        return int((tmp_path / "top").read_text()) + self.extra

    instance = equation(get_equation_max=top, extra=0)
    model = larder(instance, stocks=[ns.Stock("food", start=5)], actions=[], agent_types=[])
    earlier = ns.Simulation(model)
    assert earlier.model is model
    (tmp_path / "top").write_text("10")
    instance.extra = 4
    then, now = pytest.approx(100 * 15 / 18), pytest.approx(100 * 9 / 12)
    assert ns.Simulation(model)["worry"] == now
    assert ns.sweep(model, {"thrift": [1]}, "worry.max", days=1)["worry.max"].item() == now
    model.save(tmp_path / "model.toml")
    assert ns.Simulation(ns.Model.load(tmp_path / "model.toml"))["worry"] == now
    earlier.save(tmp_path / "earlier")
    assert earlier.fork()["worry"] == ns.Simulation.load(tmp_path / "earlier")["worry"].item()
    assert earlier.fork()["worry"] == then


def test_an_experiment_never_mixes_two_settings():
    settings = {"top": 20}
    instance = equation(get_equation_max=lambda self, agent: settings["top"])
    model = larder(instance, stocks=[ns.Stock("food", start=5)], actions=[], agent_types=[])

    def worries(grid):
        settings["top"], change = 20, lambda done: settings.update(top=10)
        return ns.sweep(model, grid, "worry.min", days=0.05, progress=change)["worry.min"].values

    assert worries({"thrift": ["1 + 0", "1 + 1"]}).ravel() == pytest.approx([100 * 15 / 18] * 2)
    with pytest.raises(ns.ModelError, match="changed since the experiment began.*a field"):
        worries({"worry.equation": [type(instance)(), type(instance)()]})


@pytest.mark.parametrize("compiled", [False, True])
def test_a_sweep_reaches_what_an_equation_reads_of_its_drive_type(compiled):
    def change(self, agent, drive_type, output_change, mapping):
        return 9 * (drive_type.weight > 1)

    model = larder(equation(compiled, change_in_output_change=change))
    swept = ns.sweep(model, {"worry.weight": [1, 2]}, "idle.hours_per_day", days=0.25)
    never_relieved, relieved = swept["idle.hours_per_day"].values.ravel()
    assert never_relieved == 24 > relieved
    if compiled:
        edited = model.to_dict()
        assert ns.Model.from_dict(edited) == model
        edited["drive_types"]["worry"]["weight"] = 2
        with pytest.raises(ns.ModelError, match="worry.weight: 1 was worked into.*equations="):
            ns.Model.from_dict(edited)


@pytest.mark.parametrize("compiled", [False, True])
def test_an_override_of_what_an_equation_reads_of_its_drive_type_is_refused(compiled):
    def declared(self, agent, drive_type, output_change, mapping):
        return drive_type.weight

    model = larder(equation(compiled, change_in_output_change=declared))
    child = ns.AgentType("child", overrides={"worry.weight": 2})
    for build in (
        lambda: ns.Simulation(model, overrides={"worry.weight": 2}),
        lambda: ns.Simulation(model).fork({"worry.weight": 2}),
        lambda: ns.Simulation(model, ns.Population(pd.DataFrame({"worry.weight": [2]}))),
        lambda: ns.Simulation(dataclasses.replace(model, agent_types=[child]), {"child": 1}),
    ):
        with pytest.raises(ns.ModelError, match=r"drive_type.weight.*agent\['worry.weight'\]"):
            build()
    assert ns.Simulation(model, overrides={"worry.critical": 90})["worry.critical"] == 90


def test_an_expression_equations_relief_looks_through_a_compiled_one():
    dread = ns.ExpressionEquation(raw="100 - worry", max=100)
    drives = [ns.DriveType("worry", equation=equation()), ns.DriveType("dread", equation=dread)]
    model = larder(None, drive_types=drives)
    table = ns.Simulation(model).explain().set_index(["drive", "action"])
    assert table.loc[("dread", "shop"), "relief"] == pytest.approx(3 / 18)
    assert not [warning for warning in model.warnings if "dread" in warning]


def test_models_can_be_built_on_several_threads():
    def build(_):
        return larder(equation(**watching(PYTHON[4]))).to_dict()

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(build, range(8))
    assert all(other == first for other in others)
