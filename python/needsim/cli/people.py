"""A population from a CSV file, as spreadsheets save it.

Cells stay text, so that the households 1.1 and 1.10 stay two. A Population reads numbers from text.
"""

import csv
import io
import json
import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from needsim.errors import ModelError
from needsim.model import Model
from needsim.model.spelling import at, number_in, shown, suggestion
from needsim.population import Population
from needsim.population.reading import Reading

_SEPARATORS = ",;\t|"
_COMMA_NUMBER = r"[-+\u2212]?\d+(?:,\d+)?(?:[eE][-+]?\d+)?"
_MAYBE_THOUSANDS = r"[-+\u2212]?[1-9]\d{0,2},\d{3}"
_HEADER_FIRST = "the first line must name the columns, with no title or notes above it"


def read_population(path: str, columns: Mapping[str, str], model: Model) -> Population:
    """The people in a file, checked against the model. Raises ModelError, naming the line.

    `columns` names the column of "id" and of each of a Population's roles, where there is one.
    """
    with at(path):
        table = _table(_rows(Path(path).read_bytes()))
        for role, name in columns.items():
            if name not in table:
                raise ModelError(
                    f"--{role}: there is no column {shown(name)}{suggestion(name, table.columns)}"
                )
        labels = {name for role, name in columns.items() if role != "weight"}
        for name in set(table.columns) - labels:
            table[name] = _with_decimal_points(table[name])
        roles = {role: name for role, name in columns.items() if role != "id"}
        try:
            # Checked with its lines' numbers for ids, so that a message can name the line.
            by_line = Population(table, **roles)
            reading = Reading(by_line, model)
            reading.types, reading.traits()
        except ModelError as error:
            raise ModelError(re.sub(r"\b(row with|of) id (?=\d)", _as_line, str(error))) from None
        if "id" not in columns:
            return Population(table.reset_index(drop=True), **roles)
        _check_ids(table[columns["id"]])
        return Population(table.set_index(columns["id"]), **roles)


def _as_line(found: re.Match[str]) -> str:
    return "of line " if found[1] == "of" else "line "


def _rows(data: bytes) -> dict[int, list[str]]:
    """The cells of each row that has any, by the number of its line."""
    try:
        text = data.decode(json.detect_encoding(data)).lstrip("\ufeff")
    except UnicodeDecodeError:
        raise ModelError("this is not UTF-8 text; save it as 'CSV UTF-8'") from None
    header = re.sub(r'"[^"]*"', "", re.split(r"[\r\n]", text.lstrip(), maxsplit=1)[0])
    separator = max(_SEPARATORS, key=header.count)
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows: dict[int, list[str]] = {}
    line = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells) and (rows or cells[0].lower() != "sep="):  # Excel's own first line.
                rows[line] = cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ModelError(f'line {line}: {error}; is a quote (") left open or misplaced?') from None
    return rows


def _table(rows: dict[int, list[str]]) -> pd.DataFrame:
    """Indexed by line, and without the nameless columns that spreadsheets and pandas add."""
    if len(rows) < 2:
        raise ModelError("expected a line that names the columns, and then a line for each person")
    first = min(rows)
    header = rows.pop(first)
    if number := next((name for name in header if number_in(name) is not None), None):
        raise ModelError(f"line {first}: {shown(number)} is no column's name; {_HEADER_FIRST}")
    named = [place for place, name in enumerate(header) if name]
    for line, cells in rows.items():
        stray = [
            at for at, cell in enumerate(cells) if cell and at and not any(header[at : at + 1])
        ]
        if stray:
            raise ModelError(
                f"line {line}: {shown(cells[stray[0]])} is in column {stray[0] + 1}, which line "
                f"{first} does not name; {_HEADER_FIRST}, and a cell with a comma needs quotes"
            )
        if len(cells) <= named[-1]:
            raise ModelError(
                f"line {line}: ends before the column {shown(header[named[-1]])}; give it a cell "
                "for each column, or remove it if it is a note"
            )
        if cells == header:
            raise ModelError(f"line {line}: repeats the columns' names; remove it")
    names = [header[place] for place in named]
    if len(set(names)) < len(names):
        twice = max(names, key=names.count)
        raise ModelError(f"line {first}: two columns are named {shown(twice)}; rename or drop one")
    return pd.DataFrame([[cells[at] for at in named] for cells in rows.values()], [*rows], names)


def _with_decimal_points(column: "pd.Series[str]") -> "pd.Series[str]":
    """Only where a column's commas cannot mark thousands. A Population refuses the others."""
    commas = column[column.str.contains(",", regex=False)]
    if commas.empty or commas.str.fullmatch(_MAYBE_THOUSANDS).all():
        return column
    are_numbers = column[column != ""].str.fullmatch(_COMMA_NUMBER).all()
    return column.str.replace(",", ".") if are_numbers else column


def _check_ids(ids: "pd.Series[str]") -> None:
    place = f"column {shown(ids.name)}, line"
    if (empty := ids == "").any():
        raise ModelError(f"{place} {empty.idxmax()}: the id is missing; fill it in")
    if (repeats := ids.duplicated()).any():
        again = ids[repeats].iloc[0]
        raise ModelError(
            f"{place} {repeats.idxmax()}: the id {shown(again)} is also that of line "
            f"{(ids == again).idxmax()}; give each person their own, or leave out --id"
        )
