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
from needsim.model.spelling import at, fold, number_in, shown, suggestion
from needsim.population import Population
from needsim.population.reading import Reading

_SEPARATORS = ",;\t|"
_COMMA_NUMBER = "[-+\u2212]?[0-9]+(,[0-9]+)?([eE][-+]?[0-9]+)?"
_THOUSANDS = "[-+\u2212]?[1-9][0-9]{{0,2}}{}[0-9]{{3}}"
_HEADER_FIRST = "the first line must name the columns, with no title or notes above it"


def read_population(path: str, columns: Mapping[str, str], model: Model) -> Population:
    """The people in a file, checked against the model. Raises ModelError, naming the line.

    `columns` names the column of "id" and of each of a Population's roles, where there is one.
    """
    with at(path):
        table = _table(_rows(Path(path).read_bytes()))
        roles = {role: _column(table, role, name) for role, name in columns.items()}
        _read_decimal_commas(table, {name for role, name in roles.items() if role != "weight"})
        ids = roles.pop("id", None)
        try:
            # Checked with its lines' numbers for ids, so that a message can name the line.
            only_ids = [] if ids is None or ids in roles.values() else [ids]
            reading = Reading(Population(table.drop(columns=only_ids), **roles), model)
            reading.types, reading.traits()
        except ModelError as error:
            raise ModelError(re.sub(r"\b(row with|of) id (?=\d)", _as_line, str(error))) from None
        if ids is None:
            return Population(table.reset_index(drop=True), **roles)
        _check_ids(table[ids])
        return Population(table.set_index(ids), **roles)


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
    known = {0, *named}
    for line, cells in rows.items():
        stray = [place for place, cell in enumerate(cells) if cell and place not in known]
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
    body = [[cells[place] for place in named] for cells in rows.values()]
    return pd.DataFrame(body, list(rows), names)


def _column(table: pd.DataFrame, role: str, name: str) -> str:
    """The column that an option names, in any letter case."""
    alike = [each for each in table.columns if fold(each) == fold(name)]
    if name not in alike and len(alike) != 1:
        hint = suggestion(name, alike or table.columns)
        raise ModelError(f"--{role}: there is no column {shown(name)}{hint}")
    return name if name in alike else alike[0]


def _read_decimal_commas(table: pd.DataFrame, labels: set[str]) -> None:
    """Turns them into points, if one cannot mark thousands. A Population refuses any others."""
    others = {name: table[name] for name in table.columns if name not in labels}
    with_commas = {
        name: commas
        for name, column in others.items()
        if len(commas := column[column.str.contains(",", regex=False)])
        and column.str.fullmatch(f"({_COMMA_NUMBER})?").all()
    }
    if all(commas.str.fullmatch(_THOUSANDS.format(",")).all() for commas in with_commas.values()):
        return
    for name, column in others.items():
        if (unclear := column.str.fullmatch(_THOUSANDS.format(r"\."))).any():
            raise ModelError(
                f"column {shown(name)}, line {unclear.idxmax()}: the point in "
                f"{column[unclear].iloc[0]} may mark thousands, as the file has decimal commas; "
                "save it with one decimal mark, and no mark for thousands"
            )
        if name in with_commas:
            table[name] = column.str.replace(",", ".")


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
