"""Where a population lives in a town, and which venues its people first have in mind."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np
from numpy.typing import NDArray

from needsim.base.advice import for_reader, keyword
from needsim.base.spelling import fold, shown
from needsim.errors import ModelError
from needsim.model import Model
from needsim.population import Population, cells
from needsim.population.reading import Reading, as_labels, typed
from needsim.town import labels
from needsim.town.town import Town

#: The names of a column that surely holds the homes' zones.
_HOMES = ("home", "zone", "homezone", "zoneid", "homezoneid")


def check_homes(people: Population, model: Model, town: Town) -> None:
    """Raises ModelError for a home that is not on the map, or if either of the two is forgotten."""
    if people._homes is not None and town.map is not None:
        homes(people, town)
    elif people._homes is not None and model.map and len(people._homes[1]) > 1:
        raise ModelError(
            f"column {shown(people._roles['home'])} has homes in several zones, but there is no "
            f"map of them; give {keyword('map')}, or leave out {keyword('home')} to have all in "
            "one zone"
        )
    elif len(town.zones) > 1:
        words = {*_HOMES, fold(typed(town.zones.name))} - {""}
        for name in (*people._frame.columns, *people.ids.names):
            if fold(typed(name)) in words and name not in people._labels:
                fix = for_reader(
                    f"home={shown(name)} to the Population", command=f"--home {shown(name)}"
                )
                raise ModelError(
                    f"column {shown(name)} would not give the homes, so everybody would live in "
                    f"the zone {cells.id_at(town.zones, 0)}; give {fix}; {as_labels([name])}"
                )


def homes(people: Population, town: Town) -> NDArray[np.int64] | None:
    """The zone of each of the table's households, or None if all are in the first."""
    if people._homes is None or town.map is None:
        return None
    codes, zones = people._homes
    found = labels.positions(zones, town.zones)
    if (found < 0).any():
        labels.positions_of_cells(
            people._column(people._roles["home"]), town.zones, "zone", "the map"
        )
    return found.astype(np.int64)[codes]


def zone_of(home: Hashable, town: Town) -> int:
    """The zone that a `home` argument names."""
    import pandas as pd

    if not isinstance(home, Hashable):
        raise TypeError(f"home must be one zone, got {shown(home)}")
    if town.map is None:
        raise ValueError("home: there is no map, so all homes are in one zone; leave it out")
    found = int(labels.positions(pd.Index([home], tupleize_cols=False), town.zones)[0])
    if found < 0:
        raise ValueError(f"home: {labels.unknown(home, town.zones, 'zone', 'the map')}")
    return found


def first_venues(people: Population, model: Model, town: Town) -> dict[str, NDArray[np.int32]]:
    """By place, the venue that each row's cell names, or -1 for an empty one."""
    found = {}
    for place, name in Reading(people, model).place_columns.items():
        if place not in town.places:
            raise ModelError(
                f"column {shown(name)} would give each person's venue of that place, but there are "
                f"none; give {keyword('venues')} with their ids; {as_labels([name])}"
            )
        column = people._column(name)
        filled = ~labels.is_blank(column)
        venues = np.full(len(column), -1, dtype=np.int32)
        venues[filled] = labels.positions_of_cells(
            column[filled], town.ids, "id", "the table of venues"
        )
        if (wrong := filled & (town.venue_places[venues] != town.places.index(place))).any():
            venue = int(venues[wrong.argmax()])
            cells.refuse(
                column,
                wrong,
                f"the venue {cells.id_at(town.ids, venue)} is of the place "
                f"{town.places[town.venue_places[venue]]!r}; give one of {place!r}, or leave the "
                "cell empty to draw one",
            )
        found[place] = venues
    return found
