"""Gives a model's warnings to whoever builds a simulation or an experiment of it."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from needsim.errors import ModelError, warn
from needsim.simulation.setup import Setup


def warn_of_model(setup: Setup, points: Iterable[Mapping[str, object]] = ({},)) -> None:
    """Gives each of the model's warnings, but for those that do not hold for what is run.

    A rate of 0 is no mistake if an override or a column gives it, or if an experiment has another
    at one of `points`.
    """
    standing = setup.model.warnings
    if not standing:
        return
    overrides = [each.as_unknown().to_core() for each in (*setup.columns, *setup.overrides)]
    for point in points:
        if standing and (point or overrides):
            with suppress(ModelError):  # The run itself says what is wrong.
                model = setup.model._at_point(point) if point else setup.model
                places = {_place(each) for each in model._core.warnings_under(overrides)}
                standing = [each for each in standing if _place(each) in places]
    for message in standing:
        warn(message)


def _place(warning: str) -> str:
    return warning.partition(": ")[0]
