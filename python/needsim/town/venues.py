"""Venues: a checked table with a row for each venue, which knows no model."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

from needsim.base.advice import for_reader
from needsim.base.spelling import shown, suggestion
from needsim.base.wording import counted
from needsim.errors import ModelError
from needsim.population import cells
from needsim.town.labels import own_labels

if TYPE_CHECKING:
    import pandas as pd


class Venues:
    """A table of venues with columns that are only labels, to give as `venues`. Immutable.

    A table without such columns can be given as it is.

    Parameters
    ----------
    frame : DataFrame
        A row for each venue, indexed by its id. The column `place` names a place with
        `scope="world"`, and `zone` a zone of the map. A column named like a parameter of a place
        sets that for each venue, and an empty cell takes the default. `x` and `y` say where to draw
        it. It is copied.
    labels : str or list of str, optional
        Columns that set nothing, such as a name or an address. A simulation refuses any other
        column, as it may be a slip.

    Examples
    --------
    >>> import needsim as ns, pandas as pd
    >>> frame = pd.DataFrame(
    ...     {"place": "pub", "zone": [1, 2], "price": [9, None], "name": ["Crown", "Ship"]}
    ... )
    >>> ns.Venues(frame, labels="name")
    <Venues: 2 venues, labels=['name']>
    """

    def __init__(self, frame: pd.DataFrame, labels: str | Iterable[Hashable] | None = None) -> None:
        import pandas as pd

        if not isinstance(frame, pd.DataFrame):
            raise TypeError(
                "venues must be a pandas DataFrame with a row for each venue, such as "
                f"pd.read_csv(path, index_col=0), got {type(frame).__name__}"
            )
        if not len(frame):
            raise ModelError("venues: the table has no rows; leave it out for one of each place")
        if not frame.columns.is_unique:
            name = cells.id_at(frame.columns, int(frame.columns.duplicated().argmax()))
            raise ModelError(f"venues: column {name} is in the table more than once; drop one")
        self._frame = pd.DataFrame(frame).copy()
        fix = "give each venue an id of its own" + for_reader(
            ", as with pd.concat(..., ignore_index=True) or frame.reset_index(drop=True)",
            command="",
        )
        self._frame.index = own_labels(frame.index, "venues", "id", fix)
        self._frame.columns = frame.columns.to_flat_index().copy(deep=True)
        is_list = isinstance(labels, Iterable) and not isinstance(labels, str)
        names: list[Any] = [] if labels is None else list(labels) if is_list else [labels]
        for name in names:
            if name not in list(self._frame.columns):
                hint = suggestion(str(name), map(str, frame.columns))
                raise ModelError(f"labels: the table has no column {shown(name)}{hint}")
        self._labels = tuple(name for name in self._frame.columns.tolist() if name in names)

    @property
    def frame(self) -> pd.DataFrame:
        """A copy of the table."""
        copy = self._frame.copy()
        copy.index = copy.index.copy(deep=True)
        return copy

    def __len__(self) -> int:
        return len(self._frame)

    def __repr__(self) -> str:
        labels = f", labels={shown(list(self._labels))}" if self._labels else ""
        return f"<Venues: {counted(len(self), 'venue')}{labels}>"
