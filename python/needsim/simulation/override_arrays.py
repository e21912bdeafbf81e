"""An override's array, given for each world, agent or household, as the core takes it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from needsim._core import Each
from needsim.arguments.labels import axes_of
from needsim.arguments.layout import Layout
from needsim.arguments.matching import numbers_for
from needsim.errors import ModelError, field_error

if TYPE_CHECKING:
    from needsim.simulation.setup import Setup

_Floats = NDArray[np.float64]


def override_array(setup: Setup, path: str, given: Any) -> tuple[_Floats, Each]:
    """A copy with 1 or `worlds` rows, and what its columns are for. Raises ModelError."""
    is_shared = setup.model._core.is_of_household(path)
    agents, homes = setup.layout(), setup.household_layout()
    layout = _layout_for(given, agents, homes) if is_shared else agents
    try:
        numbers = numbers_for(given, layout, path)
    except (TypeError, ValueError) as error:
        refusal = ModelError(str(error))  # Which begins with the path.
        refusal.path = path
        raise refusal from None
    if is_shared and homes is None and numbers.shape == (setup.worlds,):
        numbers = numbers[:, None]
    if numbers.shape[-1:] != layout.shape[-1:] or layout is not homes:
        layout = agents
    sizes = zip(numbers.shape[::-1], layout.shape[::-1], strict=False)
    if numbers.ndim > len(setup.shape) or any(size not in (1, full) for size, full in sizes):
        others = f" or the households' {homes.shape}" if homes and is_shared else ""
        others += f"; one value a world is ({setup.worlds}, 1)" if setup.worlds else ""
        raise field_error(
            path,
            f"an array of shape {numbers.shape} does not broadcast to the agents' "
            f"shape {setup.shape}{others}",
        )
    named = _named_dimensions(given, agents)
    numbers = np.array(numbers, ndmin=2)
    if numbers.shape[1] == 1 and not (layout.shape[-1] == 1 and _has_members(given, named, layout)):
        return numbers, Each.WORLD
    if layout is agents and homes is not None and "household" in named:
        return numbers[:, np.unique(setup.households, return_index=True)[1]], Each.HOUSEHOLD
    return numbers, Each.HOUSEHOLD if layout is homes else Each.AGENT


def _has_members(given: Any, named: set[str], layout: Layout) -> bool:
    """Whether a single column is that of the only agent or household, and not each world's."""
    if named - {"world"}:
        return True
    return len(axes_of(given)) == 2 and layout.has_ids if np.ndim(given) == 2 else not named


def _named_dimensions(given: Any, layout: Layout) -> set[str]:
    """Those of "world", "agent" and "household" that its axes are named for."""
    axes = axes_of(given)
    names = {layout.dimension_of(axis.name) for axis in axes}
    return {name for name in names if name}.union(*(layout.pairs(axis.labels) for axis in axes))


def _layout_for(given: Any, agents: Layout, homes: Layout | None) -> Layout:
    """A household's field takes a value for each agent, or for each household. Which is this?"""
    axes = [axis for axis in axes_of(given) if axis.name != "world"]
    if not axes:
        return agents if axes_of(given) else homes or agents
    labels = axes[-1].labels
    if any(agents.dimension_of(axis.name) for axis in axes) or agents.pairs(labels):
        return agents
    if homes is None:
        is_by_world = agents.ids is None and np.shape(given) == (agents.sizes.get("world"),)
        return agents.only("world") if is_by_world else agents

    def misfits(layout: Layout) -> int:
        known = int((layout.found(labels) >= 0).sum())
        return len(labels) + len(layout.ids) - 2 * known

    return homes if labels is None else min(homes, agents, key=misfits)
