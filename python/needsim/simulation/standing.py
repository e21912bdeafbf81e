"""Brings a simulation's Setup up to date with its core, which alone knows what has changed."""

import dataclasses
import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from needsim import _core
from needsim.model import Model
from needsim.model.values import Value, from_plain
from needsim.population.arrivals import Arrivals
from needsim.population.network import Network
from needsim.simulation.arguments import Groups
from needsim.simulation.setup import Override, Setup
from needsim.simulation.steered import Steered


def with_newcomers(setup: Setup, core: _core.Simulation, arrivals: Arrivals | None) -> Setup:
    """For a core to which agents were only added, at new places."""
    types, _, newcomers, _ = core.members()
    runs = itertools.groupby(setup.kinds[at] for at in types[setup.agents :].tolist())
    return dataclasses.replace(
        setup,
        groups=_joined(setup.groups, [(kind, len(list(run))) for kind, run in runs]),
        names=core.names(),
        overrides=setup.overrides_in(core),
        newcomers=newcomers,
        joined=arrivals.joined() if arrivals else (),
        standing_homes=None if setup.town is None else core.homes(),
    )


def as_steered(
    setup: Setup,
    core: _core.Simulation,
    arrivals: Arrivals | None,
    model: Model,
    labels: tuple[int, ...],
) -> Setup:
    """For a core that has changed in any way. It now has `model`. See Steered for `labels`."""
    types, households, newcomers, turnover = core.members()
    steered = Steered(types, households, *turnover)
    if arrivals and (people := setup.population) is not None:
        numbers = household_numbers(core)
        known = 1 if people._households is None else len(people._households)
        founded = arrivals.founded(numbers[numbers >= known].tolist())
        steered = dataclasses.replace(steered, founded=founded, labels=labels)
    kinds = [None, *(kind.name for kind in model.agent_types)]
    counts = zip(kinds, np.bincount(types).tolist(), strict=False)
    has_lost_links = setup.network is not None and len(steered.numbers) > 0
    return dataclasses.replace(
        setup,
        model=model,
        groups=tuple(each for each in counts if each[1]),
        names=core.names(),
        overrides=tuple(
            Override(path, _value(given, path), beneath, each, gaps)
            for path, given, beneath, each, gaps in core.overrides()
        ),
        newcomers=newcomers,
        joined=arrivals.joined() if arrivals else (),
        network=Network(*core.links()) if has_lost_links else setup.network,
        steered=steered,
        standing_homes=None if setup.town is None else core.homes(),
    )


def household_numbers(core: _core.Simulation) -> NDArray[np.int64]:
    """Each household's place among all that were ever made."""
    numbers = core.members()[3][1]
    return numbers if len(numbers) else np.arange(core.households)


def _value(given: Any, path: str) -> Value | NDArray[np.float64]:
    return np.ascontiguousarray(given) if isinstance(given, np.ndarray) else from_plain(given, path)


def _joined(groups: Groups, added: list[tuple[str | None, int]]) -> Groups:
    """Those runs of agents and then the added ones, without an empty or a broken run."""
    runs = itertools.groupby((each for each in (*groups, *added) if each[1]), lambda each: each[0])
    return tuple((kind, sum(count for _, count in run)) for kind, run in runs)
