"""The Map: zones, and the measures of a trip between each two. It knows no model."""

# A method that is only a docstring gets its body from needsim/lending.py.
# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from needsim.arguments.keywords import keywords_only
from needsim.arguments.labels import is_counting
from needsim.base.spelling import check_name, fold, shown, suggestion
from needsim.base.wording import counted
from needsim.errors import ModelError, UnknownNameError
from needsim.population import cells
from needsim.town import labels, matrices
from needsim.town.matrices import Matrix

if TYPE_CHECKING:
    import pandas as pd

_ZONE_COLUMNS = ("zone", "zoneid", "id", "taz", "unnamed:0")


class Map:
    """The zones of a town, and the measures of a trip between each two. Immutable.

    `map["km"]` gives a measure back as a read-only DataFrame.

    Parameters
    ----------
    zones : list-like, optional
        The zones' labels, of any dtype, in the order of the arrays' rows. By default they are the
        first DataFrame's index, or else 0, 1, 2 and so on.
    points : DataFrame, optional
        Where to draw each zone: the columns `x` and `y`, indexed by zone.
    **measures : DataFrame or array
        For each name in the model's `map`, a square matrix from the row's zone to the column's. Its
        diagonal is for a trip within a zone. A DataFrame is read by its labels, in any order, and
        the text "7" there stands for the zone 7. It is copied.

    Raises
    ------
    ModelError
        For a number that is missing, negative or infinite, naming the pair of zones.
    ValueError
        If the map would not fit in memory.

    See Also
    --------
    Map.from_points, Map.from_pairs

    Examples
    --------
    >>> import needsim as ns
    >>> town = ns.Map(km=[[0.4, 2.5], [3.0, 0.6]], zones=["north", "south"])
    >>> print(town["km"].loc["north", "south"])
    2.5
    """

    _zones: pd.Index[Any]
    _matrices: dict[str, Matrix]
    _points: Matrix | None

    @keywords_only("Map(km=matrix)")
    def __init__(
        self,
        *,
        zones: Iterable[Hashable] | None = None,
        points: pd.DataFrame | None = None,
        **measures: Any,
    ) -> None:
        if not measures:
            raise TypeError("a Map needs a matrix for each measure, as in Map(km=matrix)")
        squares = {}
        for name, given in measures.items():
            with labels.in_table(f"map {name!r}"):
                squares[check_name(name, "its name")] = matrices.as_square(given)
        own = _zones_of(squares) if zones is None else _listed_zones(zones)
        matrices.require_room(len(own), len(squares))
        read = {}
        for name, square in squares.items():
            with labels.in_table(f"map {name!r}"):
                read[name] = matrices.from_square(square, own)
        self._fill(own, read, _points_for(points, own))

    @classmethod
    def from_points(
        cls, zones: pd.DataFrame, x: Hashable = "x", y: Hashable = "y", name: str = "km"
    ) -> Self:
        """A map of straight lines. A trip within a zone is half the way to the nearest other.

        Parameters
        ----------
        zones : DataFrame
            A row for each zone, indexed by its label.
        x, y : str
            The columns that hold each zone's centre, in the measure's unit and not in degrees.
        name : str
            The measure's name in the model's `map`.

        Returns
        -------
        Map

        Examples
        --------
        >>> import needsim as ns, pandas as pd
        >>> zones = pd.DataFrame({"x": [0, 3], "y": [0, 4]}, index=["north", "south"])
        >>> ns.Map.from_points(zones)["km"].to_numpy().tolist()
        [[2.5, 5.0], [5.0, 2.5]]
        """
        own = _index_of_zones(zones, "zones")
        points = matrices.points_of(zones, x, y, "zones")
        matrices.refuse_degrees(x, y)
        matrices.require_room(len(own), 1)
        return cls._of(own, {check_name(name, "name"): matrices.from_points(points)}, points)

    @classmethod
    def from_pairs(
        cls,
        pairs: pd.DataFrame,
        origin: Hashable = "origin",
        destination: Hashable = "destination",
        *,
        points: pd.DataFrame | None = None,
    ) -> Self:
        """A map from a long table, with a row for each pair of zones.

        Parameters
        ----------
        pairs : DataFrame
            A row for each pair in each direction, and for each zone with itself. Every column but
            the next two is a measure. The zones are in the order of their first rows as origins.
        origin, destination : str
            The columns that hold the zones.
        points : DataFrame, optional
            Where to draw each zone: the columns `x` and `y`, indexed by zone.

        Returns
        -------
        Map

        Examples
        --------
        >>> import needsim as ns, pandas as pd
        >>> pairs = pd.DataFrame(
        ...     {"origin": [1, 1, 2, 2], "destination": [1, 2, 1, 2], "km": [0.4, 2.5, 3.0, 0.6]}
        ... )
        >>> ns.Map.from_pairs(pairs)
        <Map: 2 zones, km>
        """
        _require_rows(pairs, "pairs", "pair of zones")
        if {origin, destination} <= set(pairs.index.names) - set(pairs.columns):
            pairs = pairs.reset_index([origin, destination])
        origins = matrices.column_of(pairs, origin, "origin")
        destinations = matrices.column_of(pairs, destination, "destination")
        names = [name for name in pairs.columns if name not in (origin, destination)]
        with labels.in_table("pairs"):
            if not names:
                raise ModelError("the table has no measure; add a column such as 'km'")
            codes, found = cells.distinct(origins)
            zones = labels.own_labels(found, f"column {shown(origin)}", "zone").rename(None)
            matrices.require_room(len(zones), len(names))
            owner = f"the column {shown(origin)}"
            flat = codes * len(zones) + labels.positions_of_cells(
                destinations, zones, "zone", owner
            )
            if (repeats := type(origins)(flat).duplicated().to_numpy()).any():
                twice = matrices.pair(zones, *divmod(int(flat[repeats.argmax()]), len(zones)))
                cells.refuse(origins, repeats, f"the trip {twice} has an earlier row; keep one")
            read = {
                check_name(name, "a measure's column"): matrices.from_pairs(
                    matrices.column_of(pairs, name, "pairs"), flat, zones
                )
                for name in names
            }
        return cls._of(zones, read, _points_for(points, zones))

    @property
    def zones(self) -> pd.Index[Any]:
        """The zones' labels, in the order of the matrices' rows."""
        return self._zones.view()

    @property
    def measures(self) -> list[str]:
        """The measures' names."""
        return list(self._matrices)

    @property
    def points(self) -> pd.DataFrame | None:
        """Each zone's `x` and `y`, or None if the map has no points."""
        import pandas as pd

        if self._points is None:
            return None
        return pd.DataFrame(self._points, self.zones, ["x", "y"], copy=True)

    def __getitem__(self, measure: str) -> pd.DataFrame:
        """One measure, from the row's zone to the column's."""
        import pandas as pd

        if measure not in self._matrices:
            hint = suggestion(str(measure), self._matrices)
            raise UnknownNameError(f"the map has no measure {shown(measure)}{hint}")
        axes = self._zones.rename("origin"), self._zones.rename("destination")
        return pd.DataFrame(self._matrices[measure], *axes, copy=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._of, (self._zones, self._matrices, self._points)

    def _repr_html_(self) -> str:
        """The display in a notebook."""

    def __repr__(self) -> str:
        return f"<Map: {counted(len(self._zones), 'zone')}, {', '.join(self._matrices)}>"

    @classmethod
    def _of(cls, zones: pd.Index[Any], read: dict[str, Matrix], points: Matrix | None) -> Self:
        """It takes those arrays for its own."""
        return cls.__new__(cls)._fill(zones, read, points)

    def _fill(self, zones: pd.Index[Any], read: dict[str, Matrix], points: Matrix | None) -> Self:
        for name, matrix in read.items():
            with labels.in_table(f"map {name!r}"):
                matrices.check(matrix, zones)
            matrix.flags.writeable = False
        self._zones, self._matrices, self._points = zones, read, points
        return self


def _require_rows(frame: object, argument: str, row: str) -> None:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise TypeError(
            f"{argument} must be a pandas DataFrame with a row for each {row}, got "
            f"{type(frame).__name__}"
        )
    if not len(frame):
        raise ModelError(f"{argument}: the table has no rows; give one for each {row}")


def _index_of_zones(frame: pd.DataFrame, argument: str) -> pd.Index[Any]:
    """Refuses an index that only counts the rows, if a column seems to hold the zones."""
    _require_rows(frame, argument, "zone")
    if frame.index.name is None and is_counting(frame.index):
        for name, column in frame.items():
            if fold(str(name)) in _ZONE_COLUMNS and not is_counting(column):
                raise ModelError(
                    f"{argument}: the index would number the zones from 0, though the column "
                    f"{shown(name)} seems to hold them; use frame.set_index({shown(name)}), or "
                    "drop that column"
                )
    return labels.own_labels(frame.index, argument, "zone")


def _zones_of(squares: dict[str, Any]) -> pd.Index[Any]:
    import pandas as pd

    arrays = [name for name, square in squares.items() if isinstance(square, np.ndarray)]
    if len(arrays) == len(squares):
        return pd.RangeIndex(len(squares[arrays[0]]))
    if arrays:
        raise ModelError(
            f"map {arrays[0]!r}: an array has no labels by which to match it with a DataFrame; "
            "make it a DataFrame too, or give the order of its rows with zones="
        )
    name, first = next(iter(squares.items()))
    return labels.own_labels(first.index, f"map {name!r}: its rows", "zone")


def _listed_zones(zones: Any) -> pd.Index[Any]:
    import pandas as pd

    if not pd.api.types.is_list_like(zones, allow_sets=False) or getattr(zones, "ndim", 1) != 1:
        raise TypeError(f"zones must be a list of labels, such as frame.index, got {shown(zones)}")
    own = labels.own_labels(pd.Index(zones), "zones", "zone")
    if not len(own):
        raise ModelError("zones: the list is empty; give a label for each zone")
    return own


def _points_for(points: pd.DataFrame | None, zones: pd.Index[Any]) -> Matrix | None:
    if points is None:
        return None
    rows = labels.positions(zones, _index_of_zones(points, "points"))
    if (rows < 0).any():
        raise ModelError(
            f"points: there is no row for the zones {labels.some_of(zones[rows < 0])}; index the "
            "table by zone, with a row for each"
        )
    return matrices.points_of(points.iloc[rows], "x", "y", "points")
