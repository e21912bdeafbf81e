import math

import numpy as np
import pytest

import needsim as ns
from needsim.curves import Curve, Keyframes, Linear, Logistic, Points, Power

X = np.linspace(0, 1, 101)


def key(time, value, in_slope=0, out_slope=0, **weights):
    return {"time": time, "value": value, "in_slope": in_slope, "out_slope": out_slope, **weights}


def test_a_curve_gives_a_float_for_a_number_and_keeps_an_arrays_shape():
    assert type(Power(2)(0.5)) is float
    grid = np.arange(12).reshape(3, 4).T[::2] / 16
    np.testing.assert_array_equal(Power(2)(grid), grid**2)
    assert Linear()([0, 1]).tolist() == [0, 1]
    assert Linear()([]).shape == (0,)


@pytest.mark.parametrize("exponent", [0.3, 0.5, 1, 2, 3, 7.5])
def test_power_is_x_to_the_exponent(exponent):
    np.testing.assert_allclose(Power(exponent)(X), X**exponent, rtol=1e-13)


@pytest.mark.parametrize(("steepness", "midpoint"), [(10, 0.5), (3, 0.2), (-8, 0.7), (40, 1.2)])
def test_logistic_is_the_sigmoid_rescaled_to_its_ends(steepness, midpoint):
    raw = 1 / (1 + np.exp(-steepness * (X - midpoint)))
    expected = (raw - raw[0]) / (raw[-1] - raw[0])
    np.testing.assert_allclose(Logistic(steepness, midpoint)(X), expected, atol=1e-12)


@pytest.mark.parametrize("steepness", [1e-3, 1, 10, 200, 5000])
@pytest.mark.parametrize("midpoint", [0, 0.3, 1])
def test_logistic_is_exactly_0_and_1_at_its_ends_and_finite_between(steepness, midpoint):
    y = Logistic(steepness, midpoint)(X)
    assert (y[0], y[-1]) == (0, 1)
    assert np.isfinite(y).all()


def test_points_are_joined_by_lines_and_flat_outside():
    points = np.array([(0.1, 1), (0.25, 0), (0.75, 0.5), (0.9, -2)])
    np.testing.assert_allclose(Points(points)(X), np.interp(X, *points.T), atol=1e-14)


def test_keyframes_without_weights_are_hermite():
    curve = Keyframes([key(0, 0, out_slope=0), key(1, 1, in_slope=3)])
    np.testing.assert_allclose(curve(X), X**3, atol=1e-14)


def test_weighted_keyframes_follow_their_bezier():
    curve = Keyframes([key(0, 0, 0, 2, out_weight=0.8), key(1, 1, 0.5, 0, in_weight=0.1)])
    basis = np.array([(1 - X) ** 3, 3 * X * (1 - X) ** 2, 3 * X**2 * (1 - X), X**3]).T
    np.testing.assert_allclose(
        curve(basis @ [0, 0.8, 0.9, 1]), basis @ [0, 1.6, 0.95, 1], atol=1e-9
    )


def test_an_infinite_slope_is_a_step():
    assert Keyframes([key(0, 2, 0, math.inf), key(1, 5)])([0, 0.99, 1]).tolist() == [2, 2, 5]


@pytest.mark.parametrize(
    ("mode", "expected"), [("clamp", [0, 1]), ("loop", [0.75, 0.25]), ("ping_pong", [0.25, 0.75])]
)
def test_keyframes_wrap_as_asked(mode, expected):
    ramp = Keyframes([key(0, 0, 1, 1), key(1, 1, 1, 1)], pre=mode, post=mode)
    assert ramp([-0.25, 1.25]) == pytest.approx(expected)


def test_a_curves_number_may_be_a_trait():
    model = ns.Model(
        needs=[ns.Need("fun", start=0.5, utility=Power("greed"))],
        parameters={"greed": "uniform(1, 3)"},
    )
    sim = ns.Simulation(model, 5)
    np.testing.assert_allclose(sim.utility("fun"), 0.5 ** sim.evaluate("greed"), rtol=1e-13)
    with pytest.raises(ns.ModelError, match="greed"):
        Power("greed")(0.5)


def test_labels_are_short_and_tell_curves_apart():
    assert [repr(curve) for curve in (Linear(), Power(2), Logistic(10, "m"))] == [
        "Linear()",
        "Power(2)",
        "Logistic(10, 'm')",
    ]
    assert repr(Points([(0, 1), (1, 0.5)])) == "Points([(0, 1), (1, 0.5)])"
    long = [Points(np.c_[X, X**n]) for n in (1, 2)]
    long += [Keyframes([key(x, x**n) for x in X]) for n in (1, 2)]
    assert len({repr(curve) for curve in long}) == 4
    assert max(len(repr(curve)) for curve in long) < 40


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Points([]), "Points.points: "),
        (lambda: Points([(1, 0), (0, 1)]), "Points.points: "),
        (lambda: Points([(0, 0), (1, math.inf)]), "Points.points: "),
        (lambda: Points([0, 1]), r"points\[0\]: expected a point"),
        (lambda: Points([(0, 0), (0, 5, 1)]), r"points\[1\]: .*decimal comma"),
        (lambda: Keyframes([{"time": 0}]), r"keys\[0\]: the field 'value' is missing"),
        (lambda: Keyframes([key(0, 0, out_wieght=1)]), "did you mean 'out_weight'"),
        (lambda: Keyframes([key(math.inf, 0)]), "Keyframes.keys: "),
        (lambda: Keyframes([], post="looped"), "did you mean 'loop'"),
        (lambda: ns.Model(needs=[ns.Need("a", utility=Curve())]), "a.utility: .* expression in x"),
    ],
)
def test_a_bad_curve_is_refused_with_its_place(build, message):
    with pytest.raises(ns.ModelError, match=message):
        build()
