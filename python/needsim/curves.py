"""Curves: the shapes of utility, of mood, and of rates over the day.

Each is callable on a number or an array. Wherever a model takes a curve, it also takes an
expression in `x`, such as `"1 - (1 - x)**2"`.
"""

from needsim.model.curves import Curve, Keyframes, Linear, Logistic, Points, Power

__all__ = ["Curve", "Keyframes", "Linear", "Logistic", "Points", "Power"]
