"""The labels and points of a saved simulation's town. The core's save has all its numbers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from needsim import _core
from needsim.base.spelling import at
from needsim.errors import ModelError
from needsim.simulation.fields import Fields, table_of
from needsim.simulation.packing import Arrays
from needsim.simulation.saved_people import reading_table
from needsim.town import Map, Town, Venues, labels, matrices

if TYPE_CHECKING:
    import pandas as pd

_TOWN: Fields = {"zones": (dict, type(None)), "venues": (dict, type(None)), "labels": (list,)}


def stored(town: Town) -> dict[str, Any]:
    """As JSON values and arrays."""
    import pandas as pd

    from needsim.population.storage import stored_cell, stored_table

    zones = venues = None
    if town.map is not None:
        points = town.map.points
        with at("map"):
            zones = stored_table(pd.DataFrame(index=town.zones) if points is None else points)
    if town.table is not None:
        with at("venues"):
            venues = stored_table(town.table._frame)
    kept = () if town.table is None else town.table._labels
    return {"zones": zones, "venues": venues, "labels": list(map(stored_cell, kept))}


def read(core: _core.Town, given: object = None, arrays: Arrays | None = None) -> Town:
    """With what `stored` gave. Without that, the labels are the names that a game gave."""
    held = core.fields()
    with reading_table("town"):
        zones, table = (
            _of_a_game(held) if given is None or arrays is None else _attached(given, arrays)
        )
        counts = [0 if each is None else len(each) for each in (zones, table)]
        if counts != [len(held["zones"]), len(held["venues"])]:
            raise ModelError("it has other zones or venues than the rest of the file")
        map = None
        if zones is not None:
            points = matrices.points_of(zones, "x", "y", "points") if zones.shape[1] else None
            map = Map._of(labels.own_labels(zones.index, "zones", "zone"), held["measures"], points)
    numbers = ("venue_places", "venue_zones", "parameters", "first_venues")
    town = Town(map, table, tuple(held["places"]), *(held[name] for name in numbers))
    vars(town)["core"] = core
    return town


def _attached(given: object, arrays: Arrays) -> tuple[pd.DataFrame | None, Venues | None]:
    from needsim.population.storage import read_cell, read_table

    def take(array: object, *dtypes: str) -> Any:
        return arrays.take(array, "array", 1, *dtypes)

    own = table_of(given, _TOWN, "town")
    zones, frame = (own[name] and read_table(own[name], take) for name in ("zones", "venues"))
    return zones, None if frame is None else Venues(frame, map(read_cell, own["labels"]))


def _of_a_game(held: dict[str, Any]) -> tuple[pd.DataFrame | None, Venues | None]:
    import pandas as pd

    zones = pd.DataFrame(index=_named(held["zones"])) if held["zones"] else None
    if not held["venues"]:
        return zones, None
    columns = {"place": np.array(held["places"], dtype=object)[held["venue_places"]]}
    if zones is not None:
        columns["zone"] = zones.index.to_numpy()[held["venue_zones"]]
    return zones, Venues(pd.DataFrame(held["parameters"] | columns, _named(held["venues"])))


def _named(names: Sequence[str]) -> pd.Index[Any]:
    """A game need not give names that differ. Their indices do."""
    import pandas as pd

    try:
        return labels.own_labels(pd.Index(names), "town", "name")
    except ModelError:
        return pd.RangeIndex(len(names))
