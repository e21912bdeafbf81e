"""A population from a CSV file, as spreadsheets save it.

Cells stay text, so that the households 1.1 and 1.10 stay two. A Population reads numbers from text.
"""

import math
import re
from collections.abc import Hashable, Iterable, Mapping
from functools import partial

import pandas as pd

from needsim.base.spelling import at, fold, number_in, shown
from needsim.cli import tables
from needsim.cli.ids import spelt_as, with_empty_cells
from needsim.cli.numbers import with_decimal_points
from needsim.errors import ModelError
from needsim.model import Model
from needsim.population import Population, cells
from needsim.population.reading import Reading
from needsim.town import Map, Venues, read_town
from needsim.town.town import world_places

#: What R, pandas, databases, statistics packages, spreadsheets and people write for a gap.
_GAP = re.compile(
    r"(?i)#?n/?a|n\.a\.|<na>|nan|null|none|\\N|[-.:?\"'\u2013\u2014\u201d\u3003]+|ditto"
    r"|#[a-z/0]+[!?]|#[a-z]/[a-z]|#nv|\.[a-z]"
)
#: Spreadsheets and Stata save a long number as they show it, with six digits at most.
_ROUNDED = re.compile(r"\d[.,]\d{1,5}[eE]\+\d\d|\dE\+[1-9]\d")
_WHOLE_NUMBER = re.compile(r"0*(\d+|\d{1,3}(?:,\d{3})+)(?:\.0{1,2})?")
#: Fewer numbers than this may well add up to the next by chance.
_FEWEST_SUMMED = 5


def read_population(
    path: str,
    columns: Mapping[str, str],
    model: Model,
    decimal: str | None,
    labels: Iterable[str],
    map: Map | None,
    venues: Venues | None,
) -> Population:
    """The people in a file, checked against model and town. Raises ModelError, naming the line.

    `columns` names the column of "id" and of each of a Population's roles, where there is one.
    """
    with at(path):
        table, last_row = _table(tables.read_lines(path), columns, model, decimal)
        roles = {role: tables.column_named(table, role, name) for role, name in columns.items()}
        kept = {tables.column_named(table, "label", name) for name in labels} - {roles.get("id")}
        table = tables.with_names_spelt_as(
            table, [*model.parameters, *world_places(model)], {*roles.values(), *kept}
        )
        if "household" in roles:
            _check_households(table[roles["household"]])
        if "type" in roles:
            kinds = [kind.name for kind in model.agent_types]
            table[roles["type"]] = tables.with_cells_spelt_as(table[roles["type"]], kinds)
        if "home" in roles and map is not None:
            table[roles["home"]] = spelt_as(table[roles["home"]], map.zones)
        others = Population(table.head(1).drop(columns=[*roles.values(), *kept]))
        known = [] if venues is None else venues.frame.index.tolist()
        for name in Reading(others, model).place_columns.values():
            table[name] = spelt_as(with_empty_cells(table[name], known), known)
        weights = [roles["weight"]] if "weight" in roles else []
        numeric = [*weights, *Reading(others, model).paths.values()]
        for name in numeric:
            table[name] = with_decimal_points(table[name], decimal)
        _check_last_row(table[numeric], last_row)
        ids = roles.pop("id", None)
        people = partial(Population, labels=kept)
        # Checked with its lines' numbers for ids, so that a message can name the line.
        only_ids = [] if ids is None or ids in roles.values() else [ids]
        reading = Reading(people(table.drop(columns=only_ids), **roles), model)
        reading.types, reading.traits()
        read_town(model, map, venues, reading.population)
        if ids is None:
            return people(table.reset_index(drop=True), **roles)
        tables.check_ids(table[ids], "id", "give each person their own, or leave out --id")
        return people(table.set_index(ids), **roles)


def _table(
    lines: list[str], columns: Mapping[str, str], model: Model, decimal: str | None
) -> tuple[pd.DataFrame, list[str]]:
    """And its last row's cells. The header has the most names that the options or model know."""
    known = {fold(name) for name in (*columns.values(), *model.parameters, *world_places(model))}
    owners = {*model.level_names, *model.action_names}

    def names(row: list[str]) -> list[str]:
        """NumPy writes "# " before them."""
        return [re.sub(r"^# ", "", cell) for cell in row[:1]] + row[1:]

    def is_known(name: str) -> bool:
        owner, dot, _ = name.rpartition(":")[2].partition(".")
        return fold(name) in known or (owner in owners if dot else owner in model.parameters)

    def score(row: list[str]) -> int:
        return sum(map(is_known, {*filter(None, names(row))}))

    start = tables.find_start(lines, tables.SEPARATORS, score)
    spaced = tables.find_start(lines, " ", score)
    if len(start.cells) == 1:
        is_numbered = any(map(tables.R_ROW_NAME.match, lines[start.line : start.line + 1]))
        if spaced.line <= start.line and (is_numbered or score(spaced.cells) > score(start.cells)):
            start = spaced._replace(cells=spaced.cells[spaced.cells[0] == "#" :])
        elif decimal == ",":
            start = start._replace(separator=";")
    above = tables.cells_of(["", *lines][start.line - 1 : start.line], start.separator)
    if not score(start.cells) and len(above) == len(start.cells) > 1 and all(above):
        raise ModelError(
            f"line {start.line - 1}: may be a comment or the columns' names; remove it, or the "
            "mark that begins it"
        )
    table = tables.read_table(lines, start, names(start.cells), "person")
    return table, tables.cells_of([lines[table.index[-1] - 1]], start.separator)


def _check_last_row(numeric: pd.DataFrame, row: list[str]) -> None:
    """Refuses a row of totals, which shows by its name or, in any language, by its numbers."""

    def adds_up(name: Hashable) -> bool:
        last = number_in(numeric[name].iloc[-1]) or 0
        if not all(last > (number_in(cell) or 0) for cell in numeric[name].iloc[:-1]):
            return False
        others = pd.to_numeric(numeric[name].iloc[:-1], errors="coerce")
        is_telling = (others > 0).sum() >= (_FEWEST_SUMMED if any(row[:1]) else 2)
        return bool(is_telling and math.isclose(others.sum(), last))

    if tables.SUMS.fullmatch(fold(next(filter(None, row), ""))) or any(map(adds_up, numeric)):
        raise ModelError(
            f"line {numeric.index[-1]}: seems to sum up the others; remove it or, if it is a "
            "person, move it up"
        )


def _check_households(column: "pd.Series[str]") -> None:
    """Refuses the cells that would put strangers into one household, or split one."""
    names = column.unique()
    for form, problem in [
        (_GAP, "stands for a missing value; fill it in, or give that household another name"),
        (_ROUNDED, "is a long id that a spreadsheet has rounded; save the column as text"),
    ]:
        if wrong := list(filter(form.fullmatch, names)):
            cells.refuse(column, column.isin(wrong).to_numpy(), f"{shown(wrong[0])} {problem}")
    spellings: dict[str, str] = {}
    for name in names:
        whole = _WHOLE_NUMBER.fullmatch(name)
        plain = whole[1].replace(",", "") if whole else " ".join(name.casefold().split())
        if (twin := spellings.setdefault(plain, name)) != name:
            twin, name = sorted([twin, name], key=len)
            problem = f"{name} may be the household {twin}; write them alike, or rename one"
            cells.refuse(column, (column == name).to_numpy(), problem)
