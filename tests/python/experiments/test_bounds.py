"""Wide, logarithmic and whole-number bounds, and why a search within them ends."""

import dataclasses

import numpy as np
import pytest

import needsim as ns
from needsim.model import questions


def fading(*decays, **parameters):
    """After a day, need `n{i}` is 1 - 24 * decays[i], within 0..1."""
    needs = [ns.Need(f"n{index}", decay=decay) for index, decay in enumerate(decays)]
    return ns.Model(needs=needs, parameters=parameters, step_minutes=1440)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("decay", "start", "bounds", "answer"),
    [
        ("p", 0.005, (0, 100), 0.02),
        ("p", 5000, (0, 1e4), 0.02),
        ("p", 50, (-1000, 1000), 0.02),
        ("p - 37.2", 1, (0, 100), 37.22),
        ("100 - p", 1, (0, 100), 99.98),
        ("1e6 * p", 1, ns.log(1e-30, 1e30), 2e-8),
    ],
)
def test_an_answer_is_found_in_a_sliver_of_the_bounds(decay, start, bounds, answer, seed):
    tuning = ns.tune(fading(decay, p=start), {"p": bounds}, {"n0.last": 0.52}, days=1, seed=seed)
    assert tuning.met
    assert tuning.values["p"] == pytest.approx(answer, rel=0.025)


def test_several_slivers_that_depend_on_each_other_are_found():
    model = fading("p + q", "p + 3 * q", "r", p=50, q=50, r=50)
    targets = {"n0.last": 1 - 24 * 0.015, "n1.last": 1 - 24 * 0.035, "n2.last": 1 - 24 * 0.03}
    tuning = ns.tune(model, dict.fromkeys("pqr", (0, 100)), targets, days=1)
    assert tuning.values == pytest.approx({"p": 0.005, "q": 0.01, "r": 0.03}, abs=1e-3)


def test_log_bounds_give_each_factor_of_ten_an_equal_share():
    # With p log-uniform, log(p) is uniform over 4 * log(10), and a variance goes as width ** 2.
    bounds = {"p": ns.log(1e-4, 1), "q": (0, 2 * np.log(10))}
    found = ns.sensitivity(
        fading(0, p=1, q=1), bounds, "y.last", days=1, measures={"y": "log(p) + q"}
    )
    assert found["ST"].to_numpy()[0] == pytest.approx([0.8, 0.2], abs=0.02)
    assert found["log"].to_numpy().tolist() == [True, False]
    assert found["low"].to_numpy().tolist() == [1e-4, 0]


def test_a_tuning_shows_its_log_scale():
    tuning = ns.tune(fading(1e-3), {"n0.decay": ns.log(1e-5, 0.1)}, {"n0.last": 2}, 1, days=1)
    assert (tuning.bounds, tuning.log_paths) == ({"n0.decay": (1e-5, 0.1)}, ("n0.decay",))
    assert tuning.values == {"n0.decay": 1e-3}
    assert "0.1 (log scale)" in tuning._repr_html_()


@pytest.mark.parametrize("ends", [(0, 1), (-2, -1), (2, 1), (1, np.inf), ("1", 2), (np.nan, 1)])
def test_log_refuses_what_has_no_log_scale(ends):
    with pytest.raises(ValueError, match="0 < low < high"):
        ns.log(*ends)


def test_log_bounds_are_not_taken_for_two_values():
    with pytest.raises(TypeError, match="expected a list of values"):
        ns.sweep(fading(0), {"n0.decay": ns.log(1, 2)}, "n0.last", days=1)


@pytest.fixture
def chain():
    """Eating needs flour, which needs grain: a plan of three actions."""
    return ns.Model(
        needs=[ns.Need("hunger", decay=0.1, start=0.3)],
        stocks=[ns.Stock("flour", start=0), ns.Stock("grain", start=0)],
        actions=[
            ns.Action("eat", on_start={"flour": -1}, on_finish={"hunger": 0.5}, minutes=30),
            ns.Action("mill", on_start={"grain": -1}, on_finish={"flour": 1}, minutes=30),
            ns.Action("reap", on_finish={"grain": 1}, minutes=30),
        ],
        decider=ns.Decider(plan_depth=1),
        step_minutes=30,
    )


@pytest.mark.parametrize("bounds", [(1, 3), (0.6, 3.9), ns.log(1, 3)])
def test_a_whole_number_is_tuned_as_one(chain, bounds):
    tuning = ns.tune(chain, {"decider.plan_depth": bounds}, {"eat.starts_per_day": (1, 99)}, days=1)
    assert repr(tuning.values) == "{'decider.plan_depth': 3}"
    assert tuning.history["decider.plan_depth"].dtype == int


def test_sensitivity_samples_whole_numbers_and_steps(chain):
    bounds = {"decider.plan_depth": (2, 3), "step_minutes": (25, 35)}
    found = ns.sensitivity(chain, bounds, "ate.ever", 32, days=1, measures={"ate": "hunger > 0.3"})
    assert found["ST"].to_numpy()[0] == pytest.approx([1, 0], abs=0.1)


def test_the_step_is_tuned_among_those_that_divide_a_day():
    # The level is sampled at the end of each step h, so its mean is 1 - 0.02 * (24 + h) / 2.
    target = 1 - 0.01 * (24 + 4)
    targets = {"n0.mean": (target - 1e-3, target + 1e-3)}
    tuning = ns.tune(fading(0.02), {"step_minutes": (50, 1000)}, targets, days=1)
    assert tuning.values == {"step_minutes": 240}
    assert (1440 % tuning.history["step_minutes"] == 0).all()


def test_an_int_field_of_an_equation_is_whole():
    @dataclasses.dataclass
    class Shelves(ns.DriveTypeEquation):
        count: int

        def get_equation_max(self, agent):
            return len(range(self.count))

        def get_equation_raw_level(self, agent):
            return 1

        def change_in_output_change(self, agent, drive_type, output_change, mapping):
            return 0

    model = ns.Model(drive_types=[ns.DriveType("worry", equation=Shelves(2))], step_minutes=1440)
    tuning = ns.tune(model, {"worry.equation.count": (2, 9)}, {"worry.last": 75}, days=1)
    assert tuning.values == {"worry.equation.count": 4}


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ({"decider.plan_depth": (1.2, 2.8)}, "takes only whole numbers.*widen"),
        ({"step_minutes": (6.5, 7.5)}, "divide a day.*widen"),
        ({"decider.plan_depth": (0, 5)}, r"1\.\.16.*'decider.plan_depth': 0"),
    ],
)
def test_bounds_that_a_field_cannot_take_are_refused(runs, bounds, message):
    with pytest.raises(ValueError, match=message):
        ns.tune(fading(0), bounds, {"n0.last": 1}, days=1)
    assert runs == []


@pytest.mark.parametrize(
    ("bounds", "target", "stopped", "words"),
    [
        ({"n0.decay": (0, 0.04)}, 0.52, "met", "every target was met"),
        ({"n0.decay": (0, 0.01)}, 0.52, "budget", "at a bound of n0.decay"),
        ({"n1.decay": (0, 0.04)}, 0.52, "budget", "No point moved n0.last"),
        ({"decider.plan_depth": (1, 3)}, 0.52, "exhausted", "every point within the bounds"),
    ],
)
def test_a_tuning_says_why_it_stopped(bounds, target, stopped, words):
    tuning = ns.tune(fading(0.001, 0), bounds, {"n0.last": target}, 300, days=1)
    assert tuning.stopped == stopped
    assert (len(tuning.history) == 300) == (stopped == "budget")
    assert words in tuning.why_stopped
    assert words in repr(tuning)
    assert words in tuning._repr_html_()


@pytest.mark.parametrize(
    ("place", "words"), [(0.005, "widen it"), (0.995, "widen it"), (0.98, "Raise budget")]
)
def test_a_best_point_within_a_hundredth_of_a_bound_is_at_it(place, words):
    tuning = ns.tune(fading(0.001), {"n0.decay": (0, 0.01)}, {"n0.last": 0.52}, 300, days=1)
    assert words in dataclasses.replace(tuning, values={"n0.decay": 0.01 * place}).why_stopped


def test_a_budget_that_is_spent_on_the_margin_does_not_read_as_a_failure():
    # No rate leaves more than 1 - 24 * 0.01, which is in the range but close to its end.
    tuning = ns.tune(
        fading(0.02, 0), {"n0.decay": (0.01, 0.03)}, {"n0.last": (0.75, 1)}, 100, days=1
    )
    assert tuning.met
    assert tuning.stopped == "budget"
    assert "Every target is met" in tuning.why_stopped


def test_a_tuning_can_be_made_without_a_reason():
    fields = vars(ns.tune(fading(0), {"n0.decay": (0, 1)}, {"n0.last": 1}, 1, days=1))
    made = ns.Tuning(**{k: v for k, v in fields.items() if k not in ("stopped", "log_paths")})
    assert "Stopped" not in repr(made) + made._repr_html_()


def test_the_work_of_checking_paths_is_neither_squared_nor_repeated(monkeypatch):
    count, changes, probes = 30, [], []
    replace, probe = ns.Model.replace, questions.taking_arrays
    monkeypatch.setattr(ns.Model, "replace", lambda m, c: changes.extend(c) or replace(m, c))
    monkeypatch.setattr(questions, "taking_arrays", lambda m, p: probes.append(p) or probe(m, p))
    bounds = {f"n{index}.decay": (0, 1) for index in range(count)}
    ns.tune(fading(*[0.01] * count), bounds, {"n0.last": 2}, 90, days=1)
    assert len(changes) < count**2
    assert len(probes) < count  # All the paths are asked about at once.
