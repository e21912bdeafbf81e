"""A CSV file as people and programs save it, as a table of text indexed by the lines' numbers."""

import bz2
import csv
import gzip
import io
import json
import re
import unicodedata
import zlib
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from needsim.base.spelling import fold, number_in, shown, suggestion
from needsim.errors import ModelError
from needsim.population.cells import LINE

SEPARATORS = ",;\t|"
#: How a comment begins, or the line by which Excel names the separator.
COMMENT = re.compile(r"(?:#+|%)(?:\s+|$)|(?i:sep=.$)")
#: How R begins a row, unless it is told to leave out the quotes.
R_ROW_NAME = re.compile(r'"\d+"[ \t,;]')
#: How a row of totals begins, once folded.
SUMS = re.compile(
    r"(?:(?:grand)?totaa?l(?:[es]|g.n.ral)?|sum|summe|gesamt|ergebnis|all|average|mean):?"
)

_OPENERS: dict[str, Callable[..., io.BufferedIOBase]] = {".gz": gzip.open, ".bz2": bz2.open}
_QUOTED = re.compile('"[^"]*"')
#: Text that was copied from a web page may hold these.
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_MOST_LINES_ABOVE = 200
_MOST_LINES_IN_A_HEADER = 10


class Start(NamedTuple):
    """A table's first line, counted from 1, with its separator and its cells."""

    line: int
    separator: str
    cells: list[str]


def read_lines(path: str) -> list[str]:
    """The lines of a text file, which may be compressed, without their ends."""
    with _OPENERS.get(Path(path).suffix.lower(), open)(path, "rb") as file:
        try:
            data = file.read()
        except (OSError, EOFError, zlib.error) as error:
            raise ModelError(f"{error}; is the file damaged, or its extension wrong?") from None
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise ModelError("this is not UTF-8 text; save it as 'CSV UTF-8'") from None
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def find_start(lines: Sequence[str], separators: str, score: Callable[[list[str]], int]) -> Start:
    """The first line, and the separator, that give the cells with the highest `score`.

    Among equals, a comment, a lone cell and words between spaces are likelier to be a title.
    """

    def rank(start: Start) -> tuple[int, ...]:
        points, filled = score(start.cells), sum(map(bool, start.cells))
        is_plain = filled > 0 and not COMMENT.match(lines[start.line - 1])
        is_row = points > 0 and filled > 1 and start.separator != " "
        return points, is_plain, is_row, -start.line, len(start.cells)

    starts = (
        Start(at + 1, separator, cells_of(lines[at : at + _MOST_LINES_IN_A_HEADER], separator))
        for at in range(min(len(lines), _MOST_LINES_ABOVE))
        for separator in separators
    )
    return max(starts, key=rank)


def cells_of(lines: Sequence[str], separator: str) -> list[str]:
    """The cells of the row that begins those lines."""
    try:
        row = next(csv.reader(_ended(lines, separator), delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []
    return [cell.strip() for cell in row]


def read_table(lines: Sequence[str], start: Start, names: list[str], noun: str) -> pd.DataFrame:
    """The rows below a header, whose columns are to have those `names`."""
    if number := next((name for name in names if number_in(name) is not None), None):
        raise ModelError(
            f"line {start.line}: {shown(number)} is no column's name; add a line that names the "
            "columns"
        )
    # Sorting a file's lines moves its header down, and the rows above it are no title.
    for line in range(start.line - 1, 0, -1):
        filled = sum(map(bool, cells_of([lines[line - 1]], start.separator)))
        if not filled or COMMENT.match(lines[line - 1]):
            break
        if sum(map(bool, names)) <= filled <= len(names):
            raise ModelError(
                f"line {line}: may be a {noun}, but is above the columns' names in line "
                f"{start.line}; move it below them or, if it is a note, begin it with '# '"
            )
    rows = without_notes(read_rows(lines, start).iloc[1:], lines)
    if rows.empty:
        raise ModelError(f"expected a line that names the columns, and then a line for each {noun}")
    if _are_numbered(rows, lines, start, len(names)):
        names = ["", *names]
    table = with_names(rows, names, start)
    alike = rows[rows[0] == start.cells[0]].iloc[:, : len(start.cells)]
    if len(again := alike.index[(alike == start.cells).all(axis=1)]):
        raise ModelError(f"line {again[0]}: repeats the columns' names; remove it")
    return table


def read_rows(lines: Sequence[str], start: Start) -> pd.DataFrame:
    """Each row from `start` on that has any text. A cell beyond the end of its row is None."""
    lines = lines[start.line - 1 :]
    ended = _ended(lines, start.separator)
    unquoted = (_QUOTED.sub("", line) if '"' in line else line for line in ended)
    width = max(len(start.cells), 1 + max(line.count(start.separator) for line in unquoted))
    # Unless it is strict, a stray quote joins two rows.
    reader = csv.reader(ended, delimiter=start.separator, skipinitialspace=True, strict=True)
    try:
        rows = list(reader)
        widths = np.fromiter(map(len, rows), np.int64, len(rows))
        if (is_wide := widths > width).any():
            row = is_wide.argmax()
            raise csv.Error(f"Expected {width} fields in line {row + 1}, saw {widths[row]}")
    except csv.Error as error:
        last = reader.line_num - 1
        at = next((at for at in range(last) if lines[at].count('"') % 2), last)
        raise ModelError(
            f'line {start.line + at}: {error}; is a quote (") left open or misplaced?'
        ) from None
    heights = np.ones(len(rows), dtype=np.int64)
    if len(rows) < len(lines):
        heights += ["".join(row).count("\n") for row in rows]
    cells = np.full((len(rows), width), None, dtype=object)
    texts = np.fromiter(map(str.strip, chain.from_iterable(rows)), object, widths.sum())
    cells[np.arange(width) < widths[:, None]] = texts
    numbers = pd.Index(start.line + heights.cumsum() - heights, name=LINE)
    is_row = np.asarray(cells.astype(bool).any(axis=1))
    for at in np.flatnonzero(~is_row).tolist():  # As pandas writes a gap in its only column.
        is_row[at] = lines[numbers[at] - start.line] == '""'
    table: pd.DataFrame = pd.DataFrame(cells, numbers, dtype=object)[is_row]
    return table


def with_names(rows: pd.DataFrame, names: list[str], start: Start) -> pd.DataFrame:
    """The named columns, without the nameless ones that spreadsheets and pandas add."""
    line, named = start.line, {place: name for place, name in enumerate(names) if name}
    others = rows.drop(columns=list({0, *named}))
    if len(strays := np.argwhere(others.to_numpy().astype(bool))):
        row, place = strays[0]
        raise ModelError(
            f"line {rows.index[row]}: {shown(others.iat[row, place])} is in column "
            f"{others.columns.tolist()[place] + 1}, which line {line} does not name; name it, put "
            "quotes around a cell that holds the separator, or begin a title with '# '"
        )
    table = rows[list(named)].set_axis(list(named.values()), axis=1)
    if len(twice := table.columns[table.columns.duplicated()]):
        raise ModelError(
            f"line {line}: two columns are named {shown(twice[0])}; rename or drop one"
        )
    # Spreadsheets and people leave off the empty end of a row, as under a column of notes.
    # Between spaces, any cell could be the empty one.
    last = table.iloc[:, -1]
    if (short := last.isna()).any() and (
        start.separator == " " or 2 * last.to_numpy().astype(bool).sum() >= len(last)
    ):
        raise ModelError(
            f"line {short.idxmax()}: ends before the column {shown(table.columns[-1])}; give it a "
            "cell for each column or, if it is a note, begin it with '# '"
        )
    return table.where(table.notna(), "") if short.any() else table


def column_named(table: pd.DataFrame, option: str, name: str) -> str:
    """The column that an option names, in any letter case."""
    alike = [each for each in table.columns if fold(each) == fold(name)]
    if name not in alike and len(alike) != 1:
        hint = suggestion(name, alike or table.columns)
        raise ModelError(f"--{option}: there is no column {shown(name)}{hint}")
    return name if name in alike else alike[0]


def with_names_spelt_as(table: pd.DataFrame, known: list[str], declared: set[str]) -> pd.DataFrame:
    """A header in other letter case, such as AGE, is the `known` name if it can be only that."""
    spellings: dict[str, str] = {}
    for meant in known:
        alike = {
            name
            for name in (*table.columns, *known)
            if name.casefold() == meant.casefold() and name != meant
        }
        if len(alike) == 1 and meant not in table:
            spellings |= dict.fromkeys(alike - {*known, *declared}, meant)
    return table.rename(columns=spellings)


def with_cells_spelt_as(column: "pd.Series[str]", known: list[str]) -> "pd.Series[str]":
    """A cell in other letter case, such as Adult, is the `known` name if it can be only that."""
    spellings = {}
    for text in column.unique():
        alike = [name for name in known if fold(name) == fold(text)]
        spellings[text] = alike[0] if len(alike) == 1 else text
    return column.map(spellings)


def check_ids(ids: "pd.Series[str]", noun: str, fix: str) -> None:
    """Refuses one that is missing or, with that `fix`, repeated."""
    place = f"column {shown(ids.name)}, line"
    if (empty := ids == "").any():
        raise ModelError(f"{place} {empty.idxmax()}: the {noun} is missing; fill it in")
    if (repeats := ids.duplicated()).any():
        again = ids[repeats].iloc[0]
        raise ModelError(
            f"{place} {repeats.idxmax()}: the {noun} {shown(again)} is also that of line "
            f"{(ids == again).idxmax()}; {fix}"
        )


def _are_numbered(rows: pd.DataFrame, lines: Sequence[str], start: Start, named: int) -> bool:
    """Whether each row begins with its number under no name, as R and pandas may write it."""
    header, typed = lines[start.line - 1], [lines[line - 1] for line in rows.index]
    first = 0 if header.startswith(" ") else 1
    counts = all(line.startswith((f"{at} ", f"{at}\t")) for at, line in enumerate(typed, first))
    is_open = not header.endswith(start.separator) and all(
        line.endswith(start.separator) for line in typed
    )
    if counts and len(rows) > 1 and (is_open or rows.shape[1] == 1):
        raise ModelError(
            f"line {rows.index[0]}: {first} may be the row's number, or belong to the column "
            f"{shown(start.cells[0])}; save the table with commas, and without row numbers"
        )
    is_r = all(map(R_ROW_NAME.match, typed)) and (start.separator in " \t" or not is_open)
    return (is_r or (counts and not is_open)) and bool((rows.count(axis=1) == named + 1).all())


def without_notes(rows: pd.DataFrame, lines: Sequence[str]) -> pd.DataFrame:
    """Less the comments, and a footer: lone cells below a blank row."""
    rows = rows.drop([line for line in rows.index.tolist() if COMMENT.match(lines[line - 1])])
    filled = rows.to_numpy().astype(bool).sum(axis=1)
    end = int((filled > 1).sum())
    has_footer = 0 < end < len(rows) and (filled[:end] > 1).all()
    if has_footer and not lines[rows.index[end] - 2].strip(SEPARATORS + ' "'):
        return rows.iloc[:end]
    return rows


def _ended(lines: Sequence[str], separator: str) -> list[str]:
    if separator == " ":
        return [line.replace("\t", " ").strip() + "\n" for line in lines]
    return [line + "\n" for line in lines]
