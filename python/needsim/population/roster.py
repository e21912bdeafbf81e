"""Who the agents are, as results and messages tell it: a population and those who joined it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from needsim.population import cells

if TYPE_CHECKING:
    import pandas as pd

#: The group of those who were added to a simulation, and so have no labels.
NEWCOMERS = "newcomer"


def extended(ids: pd.Index[Any], added: list[Any]) -> pd.Index[Any]:
    """Those ids and then the added ones, under the same names."""
    import pandas as pd

    if not added:
        return ids
    return ids.append(pd.Index(added, tupleize_cols=ids.nlevels > 1)).set_names(ids.names)


def groups_of(
    column: pd.Series[Any], newcomers: int = 0
) -> tuple[NDArray[np.int64], pd.Index[Any]]:
    """Each row's group, and the groups that have anybody: in a categorical's order, or sorted.

    Raises ModelError for a missing value.
    """
    import pandas as pd

    codes, values = cells.distinct(column)
    try:
        order = values.argsort()
    except TypeError:  # Text among numbers.
        order = values.astype(str).argsort()
    codes, groups = order.argsort()[codes], pd.Index(values[order].tolist(), tupleize_cols=False)
    if newcomers:
        groups = groups if NEWCOMERS in groups else extended(groups, [NEWCOMERS])
        codes = np.append(codes, [groups.get_loc(NEWCOMERS)] * newcomers)
    return codes, groups.rename(column.name)
