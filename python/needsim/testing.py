"""Assertions about a model, for pytest or any other test runner.

Each takes the keyword arguments of `sweep`. A failure raises AssertionError with the seed, world,
agent (a person's id) and time, that agent's last actions, and the lines of code that replay it.
"""

from needsim.experiments.assertions import assert_always, assert_metric, assert_never

__all__ = ["assert_always", "assert_metric", "assert_never"]
