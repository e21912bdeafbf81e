"""A network from a CSV file with a line for each link."""

import ast
import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from needsim.arguments.layout import Layout
from needsim.base.spelling import at, fold, shown
from needsim.cli import tables
from needsim.cli.numbers import with_decimal_points
from needsim.errors import ModelError
from needsim.population import cells
from needsim.population.network import Links, agents_called, linked, nobody, unread_weight

_COLUMNS = ["source", "target", "weight"]
#: Other names for the two ends, which may have "id" after them.
_ENDS = ["source target", "from to", "fromnode tonode", "src dst", "ego alter", "u v", "v1 v2"]
_ENDS += ["node1 node2", "vertex1 vertex2"]
_ALSO = {
    name + ending: usual
    for pair in _ENDS
    for name, usual in zip(pair.split(), _COLUMNS, strict=False)
    for ending in ("", "id")
}
#: The columns in which Gephi and pandas number the links.
_COUNTERS = ["id", "unnamed:0"]
#: How SNAP and KONECT say so in a comment.
_DIRECTED = re.compile(r"# Directed\b|% asym\b")
_SEPARATORS = tables.SEPARATORS + " "
#: The end of a line in which NetworkX has written an edge's attributes.
_ATTRIBUTES = re.compile(r"""(?<=[,;|\s])\{(?:['"].*)?\}(?=\s*$)""")
_NUMPY_SCALAR = re.compile(r"\bnp\.\w+\(([^()]*)\)")
_FLOAT = re.compile(r"[0-9]{1,15}\.0|[0-9](?:\.[0-9]{18})?e\+(?:0[0-9]|1[0-4])")
_LIKE_A_NUMBER = re.compile(r"[-+\u2212]?[.,]?\d[\d.,'\s]*(?:[eE][-+]?\d+)?%?")


def read_network(path: str, layout: Layout, directed: bool, decimal: str | None) -> Links:
    """The links among `layout`'s agents. Raises ModelError, naming the file and the line."""
    with at(path):
        lines = tables.read_lines(path)
        table = _table(lines, layout, decimal)
        ends = _agents(table["source"], layout), _agents(table["target"], layout)
        weights = _weights(table)
        directed = directed or _lists_both_ways(ends, weights)
        _refuse_repeats(table.index, np.column_stack(ends), directed)
        if not directed:
            _refuse_directed(lines, table)
        return linked(ends, weights, layout, directed)


def _table(typed: list[str], layout: Layout, decimal: str | None) -> pd.DataFrame:
    """With the columns under their usual names, even if the file names none."""
    lines = ["" if tables.COMMENT.match(line) else line for line in typed]

    def score(row: list[str]) -> int:
        """People may be called v1 and v2."""
        points = _header_score(row)
        return points if points and (_called(row[:2], layout) < 0).any() else 0

    start = tables.find_start(lines, _SEPARATORS, score)
    if score(start.cells):
        table = tables.read_table(lines, start, _names(start.cells), "link")
    else:
        may_be_an_id = layout.ids is not None and any(
            each.startswith("#") for each in (*layout.text_ids(), *layout.named)
        )
        for place, line in enumerate(lines):
            if line.startswith("#") and not may_be_an_id:
                lines[place] = ""
            elif "{" in line and (found := _ATTRIBUTES.search(line)):
                lines[place] = line[: found.start()] + _written_weight(found[0], place + 1)
                decimal = "."
        table = _without_header(lines, typed, layout)
    if "weight" in table:
        table["weight"] = with_decimal_points(table["weight"], decimal)
        return table
    for name in table.columns.difference([*_COLUMNS, *_COUNTERS]):
        if any(map(_LIKE_A_NUMBER.fullmatch, table[name].unique())):
            raise ModelError(f"the column {shown(name)} is not read; name it weight, or drop it")
    return table


def _without_header(lines: list[str], typed: list[str], layout: Layout) -> pd.DataFrame:
    """`lines` are those that were `typed`, with each comment made blank."""
    line = next((at for at, text in enumerate(lines, 1) if text.strip(_SEPARATORS)), 1)
    # SNAP and NumPy name the columns in the last comment.
    above = tables.COMMENT.sub("", typed[line - 2], count=1) if line > 1 else ""
    commented = _names(re.findall(r"[^,;|\s]+", above))
    for separator in _SEPARATORS:
        row = tables.cells_of([lines[line - 1]], separator)
        width = max((at for at, cell in enumerate(row, 1) if cell), default=0)
        is_named = len(commented) == width and _header_score(commented)
        names = commented if is_named else _COLUMNS[:width]
        ends = [cell for name, cell in zip(names, row, strict=False) if name in _COLUMNS[:2]]
        if len(ends) > 1 and (_called(ends, layout) >= 0).all():
            if not is_named and _header_score(commented[:2]):
                raise ModelError(
                    f"line {line - 1}: names {len(commented)} columns, but line {line} has "
                    f"{width}; name each"
                )
            start = tables.Start(line, separator, row)
            return tables.with_names(tables.read_rows(lines, start), names, start)
    raise ModelError(
        f"line {line}: expected the columns' names, as in source,target,weight, or a link "
        f"between two agents, got {shown(typed[line - 1])}; a note begins with '# '"
    )


def _names(row: list[str]) -> list[str]:
    return [_ALSO.get(name, name) for name in (fold(cell).lstrip("#") for cell in row)]


def _header_score(row: list[str]) -> int:
    """A header names both ends, and most begin with them, as a title's "from" and "to" do not."""
    names, ends = _names(row), {"source", "target"}
    return (ends <= set(names)) + (ends == set(names[:2]))


def _written_weight(text: str, line: int) -> str:
    """The weight in an edge's attributes, such as {'weight': 2.5}. They are never executed."""
    try:
        attributes = dict(ast.literal_eval(_NUMPY_SCALAR.sub(r"\1", text)))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise ModelError(
            f"line {line}: cannot read the attributes {shown(text)}; write only the weights, with "
            "nx.write_weighted_edgelist"
        ) from None
    attributes = {fold(str(name)): value for name, value in attributes.items()}
    if (name := unread_weight(attributes)) is not None:
        raise ModelError(f"line {line}: {shown(name)} is not read; name it weight, or drop it")
    return '"' + str(attributes.get("weight", 1)).replace('"', '""') + '"'


def _called(labels: list[str], layout: Layout) -> NDArray[np.intp]:
    """Each label's agent, or -1. In one of the files, 7 may have become 7.0, or 100000 1e+05."""
    agents = agents_called(pd.Index(labels, dtype=object), layout)
    if len(lost := np.flatnonzero(agents < 0)):
        others = [
            f"{float(label):.17g}" if _FLOAT.fullmatch(label := labels[at]) else f"{label}.0"
            for at in lost
        ]
        agents[lost] = agents_called(pd.Index(others, dtype=object), layout)
    return agents


def _agents(column: "pd.Series[str]", layout: Layout) -> NDArray[np.intp]:
    codes, labels = column.factorize()
    agents: NDArray[np.intp] = _called([*map(str, labels.tolist())], layout)[codes]
    if (lost := agents < 0).any():
        line = column.index[int(lost.argmax())]
        by_place = isinstance(layout.ids, pd.RangeIndex)
        raise ModelError(
            f"line {line}: the {column.name} {nobody(column[line], layout)}"
            + ("; to link people by a column of theirs, give --id COLUMN" if by_place else "")
        )
    return agents


def _lists_both_ways(ends: tuple[NDArray[np.intp], ...], weights: NDArray[np.float64]) -> bool:
    """Whether every link is also there in reverse, with its weight, as in many of SNAP's files."""
    if ends[0].sum() != ends[1].sum():
        return False
    forth, back = np.lexsort(ends), np.lexsort(ends[::-1])
    pairs = (ends, ends[::-1], (weights, weights))
    return all(np.array_equal(first[forth], second[back]) for first, second in pairs)


def _refuse_directed(lines: list[str], table: pd.DataFrame) -> None:
    """A file may say that its links go one way: in a comment or, from Gephi, in a column."""
    saying = [at for at, line in enumerate(lines[: table.index[0]], 1) if _DIRECTED.match(line)]
    if "type" in table:
        saying += table.index[table["type"].str.casefold() == "directed"].tolist()
    if saying:
        raise ModelError(
            f"line {saying[0]}: says that links go one way; give --directed, so that each source "
            "reads its target, or remove that word to have them go both ways"
        )


def _refuse_repeats(lines: "pd.Index[int]", ends: NDArray[np.intp], directed: bool) -> None:
    pairs = ends if directed else np.sort(ends)
    repeats = pd.DataFrame(pairs).duplicated().to_numpy()
    if repeats.any():
        again = int(repeats.argmax())
        first = (pairs == pairs[again]).all(axis=1).argmax()
        fix = "remove one, or add up their weights"
        if (ends[first] != ends[again]).any():
            fix = "a link goes both ways, so remove one, or give --directed"
        raise ModelError(f"line {lines[again]}: repeats the link of line {lines[first]}; {fix}")


def _weights(table: pd.DataFrame) -> NDArray[np.float64]:
    if "weight" not in table:
        return np.ones(len(table))
    weights = cells.as_numbers(table["weight"])
    if (wrong := (weights < 0) | np.isinf(weights)).any():
        problem = f"must be finite, and 0 or more, got {weights[wrong][0]:g}"
        cells.refuse(table["weight"], wrong, problem)
    return weights
