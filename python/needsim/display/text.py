"""Tables and lists for a terminal."""

import shutil
import sys
import textwrap
import unicodedata

from needsim.display.overview import Table


def table(cells: Table) -> str:
    """Aligned columns: names to the left, and figures to the right."""
    rows = [cells.header, *cells.rows]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def line(row: list[str]) -> str:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        figures = (gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True))
        return "   ".join([row[0] + gaps[0], *figures]).rstrip()

    return "\n".join(map(line, rows))


def item(message: str) -> str:
    """One entry of a list: wrapped in a terminal, and one line in a pipe, for `grep`."""
    if not sys.stdout.isatty():
        return f"- {message}"
    width = min(max(shutil.get_terminal_size().columns - 1, 20), 100)
    return textwrap.fill(
        message, width, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False
    )


def _width(cell: str) -> int:
    """In a terminal's columns: none for a combining mark, and two for an East Asian character."""
    spacing = (letter for letter in cell if unicodedata.category(letter) not in ("Mn", "Me"))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in spacing)
