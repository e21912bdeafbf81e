"""Refuses to vary a path that cannot act, since every point would give the same result."""

from collections.abc import Collection

from needsim.base.advice import for_reader
from needsim.base.wording import listed
from needsim.errors import field_error
from needsim.experiments.town_paths import (
    hidden_by_town,
    idle_draws,
    refuse_equal_weights,
    venue_parameters,
)
from needsim.model import Model, questions
from needsim.simulation.setup import Override, Setup
from needsim.town.town import world_places


def check_varied(
    setup: Setup,
    paths: Collection[str],
    measures: questions.Measures | None,
    has_expressions: bool = False,
    ranging: Collection[str] = (),
) -> None:
    """Raises ModelError for one of `paths` that reaches nobody, or that nothing reads.

    Parameters
    ----------
    setup
        The model and the agents, with their columns and overrides.
    paths
        Those that are varied.
    measures
        Those of the experiment, which may read a parameter. None allows a parameter that nothing
        reads.
    has_expressions
        Whether some values are no numbers. Those may read a parameter too, or remove a type's
        override.
    ranging
        Those of `paths` that are given several values.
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
    if measures is None or (has_expressions and len(paths) > 1):
        return
    # What only a hidden default reads is not read.
    hidden = [path for path in venue_parameters(model) if hidden_by_town(model, setup.town, path)]
    overrides = (*setup.columns, *setup.overrides, *(Override(path, 0) for path in hidden))
    given = [each.as_unknown().to_core() for each in overrides]
    read = questions.words(model, measures, given) if world_places(model) else set()
    idle = {path: cause for path, cause in idle_draws(model, setup.town) if path not in read}
    for path in paths:
        if path in idle:
            raise field_error(path, f"is varied, but {idle[path]}")
        if path in ranging and not has_expressions and path not in read:
            refuse_equal_weights(model, path)
    declared = {*model.parameters, *venue_parameters(model)}
    parameters = {name: path for path in paths if (name := path.rpartition(":")[2]) in declared}
    if not parameters or has_expressions:
        return
    for name in filter(parameters.get, model._core.unread_parameters(present, measures, given)):
        raise field_error(
            parameters[name],
            "is varied, but no field of these agents reads it, and no measure, so every point "
            f"would give the same result; read {name} in a field, or vary that field itself",
        )
    for field, cause in idle.items():
        given.append(Override(field, 1).to_core())
        for name in filter(parameters.get, model._core.unread_parameters(present, measures, given)):
            raise field_error(
                parameters[name], f"is varied, but it acts only through {field}, and {cause}"
            )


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
