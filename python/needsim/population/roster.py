"""Who the agents are, as results and messages tell it: a population and those who joined it."""

from __future__ import annotations

import contextlib
import numbers
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from needsim.population import cells

if TYPE_CHECKING:
    import pandas as pd

#: The group of those who were added to a simulation, and so have no labels.
NEWCOMERS = "newcomer"


def plain_values(ids: pd.Index[Any]) -> pd.Index[Any]:
    """The same ids, but not as a categorical."""
    return ids.astype(ids.categories.dtype) if hasattr(ids, "categories") else ids


def as_id(given: Hashable, known: pd.Index[Any]) -> Hashable:
    """`given` as one of the kind of the known ids. Raises TypeError or ValueError if it is none."""
    import pandas as pd

    kind = known.inferred_type
    if kind in ("integer", "floating") and isinstance(given, numbers.Real):
        id: Any = int(given) if kind == "integer" else float(given)
    elif kind in ("integer", "floating", "string"):
        id = given if kind == "string" and isinstance(given, str) else None
    elif known.dtype == object:
        id = given
    else:
        id = cells.plain(pd.Index([given], dtype=known.dtype)[0])
    if id != given:
        raise TypeError
    return id  # type: ignore[no-any-return]


def extended(ids: pd.Index[Any], added: list[Any]) -> pd.Index[Any]:
    """Those ids and then the added ones, under the same names and in the same dtypes."""
    import pandas as pd

    if not added:
        return ids
    if isinstance(ids, pd.MultiIndex):
        levels = map(ids.get_level_values, range(ids.nlevels))
        parts = map(list, zip(*added, strict=True))
        return pd.MultiIndex.from_arrays(list(map(extended, levels, parts)), names=ids.names)
    if isinstance(ids, pd.CategoricalIndex):
        new = [each for each in dict.fromkeys(added) if each not in ids.categories]
        kind = pd.CategoricalDtype(extended(ids.categories, new), ids.ordered)
        codes = np.append(ids.codes, [kind.categories.get_loc(each) for each in added])
        return pd.CategoricalIndex(pd.Categorical.from_codes(codes, dtype=kind), name=ids.name)
    # Ids that have outgrown their dtype get a wider one, which changes none of them.
    for dtype in (ids.dtype, *([np.dtype("int64")] if ids.dtype.kind in "iu" else [])):
        with contextlib.suppress(TypeError, ValueError, OverflowError, NotImplementedError):
            more = pd.Index(added, dtype=dtype, name=ids.name, tupleize_cols=False)
            known = ids.astype(dtype, copy=False)
            is_exact = more.tolist() == added and (
                dtype == ids.dtype or known.tolist() == ids.tolist()
            )
            if is_exact and not pd.api.types.is_object_dtype(dtype):
                return known.append(more)
    return pd.Index([*ids.tolist(), *added], dtype=object, name=ids.name, tupleize_cols=False)


def padded(column: pd.Series[Any], index: pd.RangeIndex) -> pd.Series[Any]:
    """A label for each of those agents: the column's own values, and then missing ones.

    NumPy's integers and booleans cannot be missing, so they become pandas' own of the same size.
    """
    import pandas as pd

    column = column.reset_index(drop=True)
    if (
        len(column) < len(index)
        and isinstance(column.dtype, np.dtype)
        and column.dtype.kind in "biu"
    ):
        column = pd.Series(pd.array(column.to_numpy()))
    if (longer := column.reindex(index)).dtype == column.dtype:
        return longer
    return column.astype(object).reindex(index)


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
