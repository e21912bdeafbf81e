"""Refuses to vary a path that cannot act, since every point would give the same result."""

from collections.abc import Collection

import numpy as np

from needsim.base.advice import for_reader, keyword
from needsim.base.wording import listed
from needsim.errors import field_error
from needsim.model import Model, questions
from needsim.simulation.setup import Override, Setup
from needsim.town import Town


def check_varied(
    setup: Setup,
    paths: Collection[str],
    measures: questions.Measures | None,
    has_expressions: bool = False,
) -> None:
    """Raises ModelError for one of `paths` that reaches no agent, or that nothing reads.

    Args:
        setup: The model and the agents, with their columns and overrides.
        paths: Those that are varied.
        measures: Those of the experiment, which may read a parameter. None allows a parameter
            that nothing reads.
        has_expressions: Whether some values are no numbers. Those may read a parameter too, or
            remove a type's override.
    """
    model = setup.model
    present = list(dict.fromkeys(kind for kind, count in setup.groups if count))
    if not present:
        return
    typed = [path for path in paths if ":" in path]
    of_types = [f"{each.name}:{own}" for each in model.agent_types for own in each.overrides]
    of_types = [path for path in of_types if path not in typed] + ([] if has_expressions else typed)
    for path in paths:
        if hiding := hidden_by_town(model, setup.town, path):
            raise field_error(path, f"is varied, but {hiding}")
        _check_reach(setup, path, present, of_types, typed)
    declared = {*model.parameters, *_venue_parameters(model)}
    parameters = [path for path in paths if path.rpartition(":")[2] in declared]
    if not parameters or has_expressions or measures is None:
        return
    # What only a hidden default reads is not read.
    hidden = [
        Override(path, 0)
        for path in _venue_parameters(model)
        if hidden_by_town(model, setup.town, path)
    ]
    given = [each.as_unknown().to_core() for each in (*setup.columns, *setup.overrides, *hidden)]
    unread = model._core.unread_parameters(present, measures, given)
    for path in parameters:
        if (name := path.rpartition(":")[2]) in unread:
            raise field_error(
                path,
                "is varied, but no field of these agents reads it, and no measure, so every point "
                f"would give the same result; read {name} in a field, or vary that field itself",
            )


def hidden_by_town(model: Model, town: Town | None, path: str) -> str | None:
    """If the town's tables leave no use for the value at `path`: why, and the fix."""
    if town is None:
        return None
    match model._core.route(path)[1]:
        case ("map", str(name)) if town.map is not None:
            return (
                f"the map gives {name} for every trip; change a parameter that multiplies "
                f"trip.{name} where it is read, or leave out {keyword('map')}"
            )
        case ("places", int(index), "parameters", str(name)) if name in town.parameters:
            place = model.places[index].name
            if place in town.places:
                own = town.parameters[name][town.venue_places == town.places.index(place)]
                if not np.isnan(own).any():
                    return (
                        f"it is only the default, and every {place} has its own {name} in the "
                        "table of venues; empty those cells, or change a parameter that multiplies "
                        f"{path} where it is read"
                    )
    return None


def _venue_parameters(model: Model) -> list[str]:
    return [f"{place.name}.{name}" for place in model.places for name in place.parameters]


def _check_reach(
    setup: Setup, path: str, present: list[str | None], of_types: list[str], varied: list[str]
) -> None:
    """`of_types` are the agent types' own overrides, which win over the model's field."""
    model = setup.model
    kind, _, field = path.rpartition(":")
    if kind and kind not in present:
        some = for_reader(f"agents={{{kind!r}: 2}}", command=f"--agents {kind}=2")
        raise field_error(
            path, f"is varied, but no agent is of the type {kind}; give {some}, or vary {field}"
        )
    overridden = [*setup.column_paths, *(each.path for each in setup.overrides)]
    rivals = overridden if kind else overridden + of_types
    each_own = [path] if kind else [f"{name}:{path}" if name else path for name in present]
    found = dict(questions.hidden(model, each_own, rivals[::-1]))
    if len(found) < len(each_own):
        return
    hiding = list(found.values())
    if other := next((each for each in hiding if each in overridden), None):
        given, fix = (
            ("the population's column for", "drop that column")
            if other in setup.column_paths
            else ("the override of", "take that out of overrides")
        )
        raise field_error(
            path,
            f"is varied, but {given} {other} would hide every value; {fix}, or vary "
            "a parameter that the field reads as well",
        )
    paths = [own if _is_path(model, own) else other for own, other in found.items()]
    fix = "leave it out" if set(paths) <= set(varied) else f"vary {listed(paths, 'or')}"
    raise field_error(path, f"is varied, but every agent's type overrides it; {fix}")


def _is_path(model: Model, path: str) -> bool:
    """A number inside a curve has none for a type whose own curve lacks it."""
    try:
        return model.get(path) is not None
    except ValueError:
        return False
