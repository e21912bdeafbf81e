"""A network from a CSV file with a line for each link."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from needsim.arguments.layout import Layout
from needsim.base.spelling import at, fold, number_in, shown
from needsim.cli.tables import as_table, read_decimal_commas, read_rows
from needsim.errors import ModelError
from needsim.population import cells
from needsim.population.network import Links, agents_called, linked, nobody

_COLUMNS = ["source", "target", "weight"]
_ALSO = {"from": "source", "to": "target"}


def read_network(path: str, layout: Layout, directed: bool) -> Links:
    """The links among `layout`'s agents. Raises ModelError, naming the file and the line."""
    with at(path):
        table = _table(read_rows(Path(path).read_bytes()), layout)
        ends = _agents(table["source"], layout), _agents(table["target"], layout)
        _refuse_repeats(table.index, np.column_stack(ends), directed)
        read_decimal_commas(table, set(table.columns) - {"weight"})
        return linked(ends, _weights(table), layout, directed)


def _table(rows: dict[int, list[str]], layout: Layout) -> pd.DataFrame:
    """With the columns under their usual names, even if the file names none."""
    if all(len(row) == 1 for row in rows.values()):  # As NetworkX and SNAP write them.
        rows = {line: row[0].split() for line, row in rows.items()}
    line = min(rows, default=1)
    first = rows.get(line, [])
    names = [_ALSO.get(fold(name), fold(name)) for name in first]
    if {"source", "target"} <= set(names):
        table = as_table({**rows, line: names}, "link")
    elif len(first) in (2, 3) and (agents_called(pd.Index(first[:2]), layout) >= 0).all():
        table = as_table({0: _COLUMNS[: len(first)], **rows}, "link")
    else:
        raise ModelError(
            f"line {line}: expected the columns' names, as in source,target,weight, or a link "
            f"between two agents, got {shown(','.join(first))}"
        )
    if "weight" not in table:
        for name in table.columns.difference(_COLUMNS):
            if number_in(table[name].iloc[0]) is not None:
                raise ModelError(
                    f"the column {shown(name)} is not read; name it weight, or drop it"
                )
    return table[table.columns.intersection(_COLUMNS)].copy()


def _agents(column: "pd.Series[str]", layout: Layout) -> NDArray[np.intp]:
    codes, labels = column.factorize()
    agents: NDArray[np.intp] = agents_called(pd.Index(labels), layout)[codes]
    if (lost := agents < 0).any():
        line = column.index[int(lost.argmax())]
        by_place = isinstance(layout.ids, pd.RangeIndex)
        raise ModelError(
            f"line {line}: the {column.name} {nobody(column[line], layout)}"
            + ("; to link people by a column of theirs, give --id COLUMN" if by_place else "")
        )
    return agents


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
