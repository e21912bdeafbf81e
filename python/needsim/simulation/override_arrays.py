"""An override's array, given for each world, agent or household, as the core takes it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from needsim.arguments.labels import axes_of
from needsim.arguments.layout import Layout
from needsim.arguments.matching import numbers_for
from needsim.errors import ModelError, field_error

if TYPE_CHECKING:
    from needsim.simulation.setup import Setup

_Floats = NDArray[np.float64]


def override_array(setup: Setup, path: str, given: Any) -> _Floats:
    """A copy of shape (1 or worlds, 1 or agents). Raises ModelError unless it fits."""
    is_shared = setup.model._core.is_of_household(path)
    agents, homes = setup.layout(), setup.household_layout()
    try:
        by_household = homes is not None and _is_by_household(setup, homes, given, path, is_shared)
        numbers = numbers_for(given, homes if homes and by_household else agents, path)
    except (TypeError, ValueError) as error:
        refusal = ModelError(str(error))  # Which begins with the path.
        refusal.path = path
        raise refusal from None
    if homes is not None and (by_household or (is_shared and not axes_of(given))):
        if numbers.shape[-1:] == homes.shape[-1:]:
            numbers = numbers[..., setup.households]
    elif is_shared and numbers.shape == (setup.worlds,) and not (agents.has_ids and axes_of(given)):
        numbers = numbers[:, None]
    sizes = zip(numbers.shape[::-1], setup.shape[::-1], strict=False)
    if numbers.ndim > len(setup.shape) or any(size not in (1, full) for size, full in sizes):
        others = f" or the households' {homes.shape}" if homes and is_shared else ""
        others += f"; one value a world is ({setup.worlds}, 1)" if setup.worlds else ""
        raise field_error(
            path,
            f"an array of shape {numbers.shape} does not broadcast to the agents' "
            f"shape {setup.shape}{others}",
        )
    return np.array(numbers, ndmin=2)


def _is_by_household(setup: Setup, homes: Layout, given: Any, path: str, is_shared: bool) -> bool:
    """Whether its labels are households': by name or, for a household's field, by their ids."""
    axes, agents = axes_of(given), setup.layout()
    names = {axis.name for axis in axes} - {None}
    if not axes or names & {"agent", agents.ids.name}:
        return False
    if not names.isdisjoint(homes.id_columns):
        return True
    labels = axes[-1].labels
    if not is_shared or labels is None or not homes.is_of_ids(labels):
        return False
    as_agents, as_homes = agents.found(labels), homes.found(labels)
    fits_agents = len(labels) == setup.agents and (as_agents >= 0).all()
    if fits_agents and (as_homes >= 0).all() and (setup.households[as_agents] != as_homes).any():
        raise ValueError(
            f"{path}: its index could be the people's ids or the households'; say which, with "
            ".rename_axis('household') or by making it a column of the population"
        )
    # If neither fits, the refusal is to speak of whichever comes nearer.
    nearness = [(as_homes >= 0).sum() / len(homes.ids), (as_agents >= 0).sum() / setup.agents]
    return not fits_agents and bool(nearness[0] >= nearness[1])
