"""All of a simulation's venues: those of its table, then one for each world place without rows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from needsim.model import Model
from needsim.population import roster
from needsim.town.reading import own_columns
from needsim.town.town import Town, world_places

if TYPE_CHECKING:
    import pandas as pd


def venue_ids(town: Town, model: Model) -> pd.Index[Any]:
    """In the order of the core's indices. A venue without a row has its place's name."""
    return roster.extended(town.ids, _without_rows(town, model)).rename("venue")


def venue_listing(town: Town, model: Model) -> pd.DataFrame:
    """By id: `place`, `zone` as the map labels it, and then the table's other columns."""
    import pandas as pd

    added = _without_rows(town, model)
    places: Any = np.append(town.venue_places, np.arange(len(added)) + len(town.places))
    columns: dict[Any, Any] = {
        "place": pd.Categorical.from_codes(places, pd.Index([*town.places, *added], dtype=str)),
        "zone": town.zones[np.pad(town.venue_zones, (0, len(added)))],
    }
    if town.table is not None:
        own = {name: word for word, name in own_columns(town.table).items()}
        for name, column in town.table._frame.items():
            word = own.get(name, name)
            if word == "zone" and town.map is None:  # It is then only a label.
                columns[word] = roster.padded(column, pd.RangeIndex(len(places)))
            elif name not in own or word not in columns:
                word = f"{word}_label" if word in columns else word
                columns[word] = roster.padded(column, pd.RangeIndex(len(places)))
    return pd.DataFrame(columns).set_axis(venue_ids(town, model).copy(deep=True))


def _without_rows(town: Town, model: Model) -> list[str]:
    return [place for place in world_places(model) if place not in town.places]
