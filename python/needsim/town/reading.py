"""What a map and a table of venues mean to one model."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from needsim.base.advice import for_reader, keyword
from needsim.base.spelling import fold, nearest, shown, suggestion
from needsim.base.wording import listed
from needsim.errors import ModelError
from needsim.model import Model, Place
from needsim.model.records import fields_of
from needsim.population import Population, cells
from needsim.population.reading import typed
from needsim.town import labels, residents
from needsim.town.map import Map
from needsim.town.town import Town, has_town, world_places
from needsim.town.venues import Venues

if TYPE_CHECKING:
    import pandas as pd

#: The columns that every table may have, in any letter case. The last two are for plots.
_OWN = ("place", "zone", "x", "y")
_OR_AN_EXPRESSION = ", and put an expression in the model, where it can read this parameter"


def read_town(
    model: Model,
    map: Map | None,
    venues: pd.DataFrame | Venues | None,
    population: Population | None = None,
) -> Town | None:
    """The checked `map` and `venues` arguments, with a population's first venues.

    None if neither is given. Raises ModelError, naming the table, the column and the row.
    """
    town = Town(_checked_map(model, map))
    if venues is not None:
        table = venues if isinstance(venues, Venues) else Venues(venues)
        with labels.in_table("venues"):
            town = _with_venues(town, model, table)
    if population is not None:
        residents.check_homes(population, model, town)
        first_venues = residents.first_venues(population, model, town)
        town = dataclasses.replace(town, first_venues=first_venues)
    return None if map is None and venues is None else town


def own_columns(table: Venues) -> dict[str, Hashable]:
    """The names in that table of those of "place", "zone", "x" and "y" that it has."""
    found: dict[str, Hashable] = {}
    for name in table._frame.columns:
        word = fold(typed(name))
        if word in _OWN and name not in table._labels and found.setdefault(word, name) != name:
            raise ModelError(f"columns {shown(found[word])} and {shown(name)} are alike; drop one")
    return found


def _checked_map(model: Model, map: object) -> Map | None:
    if map is None:
        return None
    if not isinstance(map, Map):
        name = next(iter(model.map), "km")
        raise TypeError(
            f"map must be a Map, as in ns.Map({name}=matrix) or ns.Map.from_points(zones), got "
            f"{type(map).__name__}"
        )
    if not has_town(model):
        raise ModelError(
            'map: the model has no use for it, as it has no place with scope = "world" and no '
            f"action with travel = true; add one, or leave out {keyword('map')}"
        )
    for name in model.map:
        if name not in map.measures:
            raise ModelError(
                f"map: the model's map has the measure {name!r}, but this one has only "
                f"{listed([repr(each) for each in map.measures])}; give a matrix under that name, "
                "or rename the model's"
            )
    for name in map.measures:
        if name not in model.map:
            raise ModelError(
                f"map: the model has no measure {name!r}; leave it out, or declare it with the "
                f"value that it has without a map, as in [map] {name} = 1"
            )
    return map


def _with_venues(town: Town, model: Model, table: Venues) -> Town:
    places = {place.name: place for place in model.places if place.scope == "world"}
    if not places:
        raise ModelError(
            'the model has no use for them, as it has no place with scope = "world"; add one, or '
            f"leave out {keyword('venues')}"
        )
    frame, own = table._frame, own_columns(table)
    if "place" not in own:
        raise ModelError(
            "the table has no column 'place'; add one that says for each venue "
            f"{listed([repr(name) for name in places], 'or')}{_or_renamed('place', frame)}"
        )
    names, venue_places = _places(frame[own["place"]], model)
    zones = _zones(frame, own.get("zone"), model, town)
    for name in places.keys() - names:
        if name in labels.as_text(frame.index):
            raise ModelError(
                f"the place {name!r} has no row, so its one venue has the id {name!r}, as a venue "
                "of the table does; give the place a row, or change that id"
            )
    parameters = {}
    for name, column in _parameter_columns(table, places, own).items():
        has_it = np.array([name in places[each].parameters for each in names])[venue_places]
        parameters[name] = _numbers(frame[column], has_it, frame[own["place"]])
    for axis in own.keys() & {"x", "y"}:
        _numbers(frame[own[axis]], np.ones(len(frame), dtype=bool), frame[own["place"]])
    return Town(town.map, table, names, venue_places, zones, parameters)


def _or_renamed(word: str, frame: pd.DataFrame, *others: object) -> str:
    known = [str(name) for name in frame.columns]
    near = next((name for name in known if name in others), None) or nearest(word, known)
    if word in map(fold, map(typed, frame.index.names)):
        return "; it is the index now, so index the table by the venues' ids instead"
    return f", or rename {near!r}" if near else ""


def _places(column: pd.Series[Any], model: Model) -> tuple[tuple[str, ...], NDArray[np.int32]]:
    """The places that have rows, in the model's order, and each row's index among them."""
    codes, values = cells.distinct(column)
    given, known = [typed(each) for each in values], world_places(model)
    for place, name in enumerate(given):
        if name in known:
            continue
        problem = f"the model has no place {cells.id_at(values, place)}{suggestion(name, known)}"
        if any(each.name == name for each in model.places):
            problem = (
                f'{name!r} is a household\'s place, which has no venues; give it scope = "world"'
            )
        cells.refuse(column, codes == place, problem)
    names = tuple(name for name in known if name in given)
    return names, np.array([names.index(name) for name in given], dtype=np.int32)[codes]


def _zones(
    frame: pd.DataFrame, column: Hashable | None, model: Model, town: Town
) -> NDArray[np.int32]:
    if town.map is not None and column is not None:
        return labels.positions_of_cells(frame[column], town.zones, "zone", "the map")
    if len(town.zones) > 1:
        raise ModelError(
            "the table has no column 'zone'; add one that says in which of the map's zones each "
            f"venue lies{_or_renamed('zone', frame, town.zones.name)}"
        )
    if column is not None and model.map and len(cells.distinct(frame[column])[1]) > 1:
        raise ModelError(
            f"column {shown(column)} has several zones, but there is no map of them; give "
            f"{keyword('map')}, or drop the column to have all in one zone"
        )
    return np.zeros(len(frame), dtype=np.int32)


def _parameter_columns(
    table: Venues, places: dict[str, Place], own: dict[str, Hashable]
) -> dict[str, Hashable]:
    """The column for each parameter that one sets. Raises ModelError for any of no use."""
    known = [name for place in places.values() for name in place.parameters]
    found: dict[str, Hashable] = {}
    strangers = []
    for column in table._frame.columns:
        name = typed(column)
        if column in table._labels:
            continue
        if name not in known:
            strangers += [] if column in own.values() else [column]
        elif found.setdefault(name, column) != column:
            raise ModelError(
                f"columns {shown(found[name])} and {shown(column)} both set {name}; drop one"
            )
    if strangers:
        has_cell = ~labels.is_blank(table._frame[strangers[0]])
        owners = set(map(typed, table._frame[own["place"]][has_cell].unique()))
        place = min(places, key=lambda name: name not in owners)
        fix = _for_stranger(strangers[0], place, known)
        keep = for_reader(
            f"venues=ns.Venues(frame, labels={[*table._labels, *strangers]!r})",
            command=" ".join(f"--venue-label {shown(name)}" for name in strangers),
        )
        these = "it is" if len(strangers) == 1 else f"{listed(map(shown, strangers))} are"
        raise ModelError(
            f"column {shown(strangers[0])} is no parameter of any place{fix}; if {these} only to "
            f"label venues, give {keep}"
        )
    return found


def _for_stranger(column: Hashable, place: str, known: list[str]) -> str:
    """What may have been meant by a column of no use, which has cells for `place`."""
    word = fold(typed(column))
    if word in ("size", "seats", "open", "pull", "keep"):
        name = f"own_{word}"
        default = {"seats": 50, "open": "true"}.get(word, fields_of(Place)[word].default)
        if word in ("pull", "keep"):
            return f", as {word} is a field of the place; to draw some venues more, use its size"
        return (
            f", as {word} is a field of the place; name the column {name!r}, and give the place "
            f'parameters = {{ {name} = {default} }} and {word} = "{place}.{name}"'
        )
    if word in ("id", "venue", "venueid") or word.startswith("unnamed:"):
        fix = for_reader(f"use frame.set_index({shown(column)})", command="make it the first")
        return f"; if it holds the ids, {fix}"
    if near := nearest(typed(column).rpartition(".")[2], [*known, *_OWN[:2]]):
        return f"; if you meant {near!r}, rename it"
    return "; declare it among a place's parameters, with its default"


def _numbers(
    column: pd.Series[Any], has_it: NDArray[np.bool_], places: pd.Series[Any]
) -> NDArray[np.float64]:
    """With NaN for an empty cell. `has_it` says for each row whether it may have a number."""
    filled = ~labels.is_blank(column)
    if (stray := filled & ~has_it).any():
        cells.refuse(
            column,
            stray,
            f"the place {typed(places.iloc[int(stray.argmax())])!r} has no such parameter; leave "
            "the cell empty, or declare it among that place's parameters",
        )
    numbers = np.full(len(column), np.nan)
    numbers[filled] = cells.as_numbers(column[filled], _OR_AN_EXPRESSION)
    if np.isinf(numbers).any():
        cells.refuse(column, np.isinf(numbers), "must be finite")
    return numbers
