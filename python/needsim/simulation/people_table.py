"""A simulation's agents as a table, and in groups by one of its columns."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from needsim.base.spelling import shown, suggestion
from needsim.errors import ModelError
from needsim.population import roster
from needsim.simulation.setup import Setup

if TYPE_CHECKING:
    import pandas as pd


def people_table(setup: Setup) -> pd.DataFrame:
    """A row for each agent: its id, type, name, household, weight and home, then its labels.

    It has a home only with a map. A label that has one of those names, or "agent" or "world",
    gains "_label".
    """
    import pandas as pd

    index = pd.RangeIndex(setup.agents, name="agent")
    names = np.full(setup.agents, None, dtype=object)
    names[list(setup.names)] = list(setup.names.values())
    homes = setup.households
    columns: dict[Hashable, Any] = {
        "id": index if setup.ids is None else setup.ids.to_flat_index(),
        "type": setup.types,
        "name": names,
        "household": homes if setup.household_ids is None else setup.household_ids[homes],
        "weight": 1.0 if setup.weights is None else setup.weights,
    }
    if (zones := _home_zones(setup)) is not None:
        columns["home"] = zones
    if setup.population is not None:
        labels, listed = setup.labels, pd.RangeIndex(len(setup.population) + len(setup.joined))
        for label in labels:
            name = label
            while name in (*columns, "agent", "world") or (name != label and name in labels):
                name = f"{name}_label"
            column = roster.padded(setup.population._column(label), listed)
            columns[name] = column.iloc[setup.rows].set_axis(index)
    return pd.DataFrame(columns, index=index)


def grouping(setup: Setup, by: Hashable) -> tuple[NDArray[np.int64], pd.Index[Any]]:
    """Each agent's place among the groups, and the groups that have anybody, named `by`.

    `by` is "type", or any column or index level of the population. Types come in the model's
    order, and other values in a categorical's own or else sorted. Raises ModelError.
    """
    import pandas as pd

    if not isinstance(by, Hashable) or isinstance(by, tuple):
        raise TypeError(
            f"by must be 'type' or the name of one column, got {type(by).__name__}; to group "
            "by several, join them into one column of the table"
        )
    people = setup.population
    roles = {} if people is None else people._roles
    known = [] if people is None else [*people._frame.columns, *filter(None, people.ids.names)]
    column = by if by in known and by != "type" else roles.get(str(by), by)
    if column == roles.get("type") or (by == "type" and column not in known):
        present, codes = np.unique(setup.type_numbers, return_inverse=True)
        return codes, pd.Index([setup.kinds[at] or "no type" for at in present], name=by)
    if people is None:
        raise ModelError(
            f"by: without a Population, agents can be grouped only by 'type', not {shown(by)}"
        )
    if column not in known:
        hint = suggestion(str(by), map(str, ["type", *known]))
        raise ModelError(f"by: the population has no column {shown(by)}{hint}")
    if column == roles.get("household") and setup.household_ids is not None:
        codes, groups = roster.groups_of(pd.Series(setup.household_ids[setup.households]))
    elif column == roles.get("home") and (zones := _home_zones(setup)) is not None:
        codes, groups = roster.groups_of(pd.Series(zones))
    else:
        codes, groups = roster.groups_of(people._column(column), len(setup.joined))
        if setup.steered:
            present, codes = np.unique(codes[setup.rows], return_inverse=True)
            groups = groups[present]
    return codes, groups.rename(by)


def _home_zones(setup: Setup) -> pd.Index[Any] | None:
    """The label of each agent's home zone, or None without a map."""
    if setup.town is None or setup.town.map is None:
        return None
    homes = setup.homes
    return setup.town.zones[
        np.zeros(setup.agents, int) if homes is None else homes[setup.households]
    ]
