"""A CSV file as spreadsheets save it, as a table of text whose index is the lines' numbers."""

import csv
import io
import json
import re

import pandas as pd

from needsim.base.spelling import number_in, shown
from needsim.errors import ModelError
from needsim.population.cells import LINE

_SEPARATORS = ",;\t|"
_COMMA_NUMBER = "[-+\u2212]?[0-9]+(,[0-9]+)?([eE][-+]?[0-9]+)?"
_THOUSANDS = "[-+\u2212]?[1-9][0-9]{{0,2}}{}[0-9]{{3}}"
_HEADER_FIRST = "the first line must name the columns, with no title or notes above it"


def read_rows(data: bytes) -> dict[int, list[str]]:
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


def as_table(rows: dict[int, list[str]], noun: str) -> pd.DataFrame:
    """Indexed by line, and without the nameless columns that spreadsheets and pandas add."""
    if len(rows) < 2:
        raise ModelError(f"expected a line that names the columns, and then a line for each {noun}")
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
    return pd.DataFrame(body, pd.Index(list(rows), name=LINE), names)


def read_decimal_commas(table: pd.DataFrame, labels: set[str]) -> None:
    """Turns them into points, if one cannot mark thousands. Others are refused as numbers."""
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
