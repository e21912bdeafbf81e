"""A town's venues from a CSV file with a line for each."""

import re
from collections.abc import Iterable

import pandas as pd

from needsim.base.spelling import at, fold, nearest, shown
from needsim.cli import tables
from needsim.cli.ids import spelt_as, with_empty_cells
from needsim.cli.numbers import with_decimal_points
from needsim.model import Model
from needsim.town import Map, Venues, read_town
from needsim.town.town import world_places

_OWN = ("place", "zone", "x", "y")
#: The names of a column of ids, the surest first. pandas gives the last to an index with no name.
_IDS = ("id", "venue", "venueid", "unnamed:0")
_NAMELESS = "first column"


def read_venues(
    path: str, model: Model, map: Map | None, decimal: str | None, labels: Iterable[str]
) -> Venues:
    """The venues in a file, checked against the model and the map. Raises ModelError."""
    parameters = list(dict.fromkeys(name for place in model.places for name in place.parameters))
    with at(path):
        table = _table(tables.read_lines(path), parameters)
        kept = [tables.column_named(table, "venue-label", name) for name in labels]
        table = tables.with_names_spelt_as(table, parameters, set(kept))
        ids = _column_of_ids(table, parameters, kept)
        table = table.drop(columns=[_NAMELESS] if ids != _NAMELESS else [], errors="ignore")
        for name in table.columns.difference([*kept, ids], sort=False):
            if fold(name) == "place":
                table[name] = tables.with_cells_spelt_as(table[name], world_places(model))
            elif fold(name) == "zone":
                table[name] = spelt_as(table[name], () if map is None else map.zones)
            elif name in parameters or fold(name) in _OWN:
                table[name] = with_decimal_points(with_empty_cells(table[name]), decimal)
        # Checked with its lines' numbers for ids, so that a message can name the line.
        read_town(model, map, Venues(table.drop(columns=[ids] if ids else []), kept))
        if ids is None:
            return Venues(table.set_axis(_made_up_ids(table)), kept)
        tables.check_ids(table[ids], "id", f"give each its own, or give --venue-label {shown(ids)}")
        return Venues(table.set_index(ids).rename_axis("venue"), kept)


def _table(lines: list[str], parameters: list[str]) -> pd.DataFrame:
    known = {fold(name) for name in (*_OWN, *_IDS, *parameters)}

    def score(row: list[str]) -> int:
        return len(known.intersection(map(fold, row)))

    start = tables.find_start(lines, tables.SEPARATORS + " ", score)
    first, *rest = start.cells or [""]
    names = [re.sub(r"^# ", "", first) or _NAMELESS, *rest]
    return tables.read_table(lines, start, names, "venue")


def _column_of_ids(table: pd.DataFrame, parameters: list[str], labels: list[str]) -> str | None:
    """One that is named so, or else the first, unless that may be meant as something else."""
    for word in _IDS:
        for name in table.columns:
            if fold(name) == word and name not in (*parameters, *labels):
                return name
    first, known = table.columns[0], [*_OWN, *parameters, "size", "seats", "open", "pull", "keep"]
    is_other = fold(first) in map(fold, known) or nearest(first, known) or first in labels
    return None if is_other or not table[first].any() else first


def _made_up_ids(table: pd.DataFrame) -> "pd.Index[str]":
    """pub_1, pub_2 and so on. Bare numbers could be taken for those in a column of the people."""
    places = table[next(name for name in table.columns if fold(name) == "place")]
    return pd.Index(
        places + "_" + (places.groupby(places).cumcount() + 1).astype(str), name="venue"
    )
