"""A population from a CSV file, as spreadsheets save it.

Cells stay text, so that the households 1.1 and 1.10 stay two. A Population reads numbers from text.
"""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from needsim.base.spelling import at, fold, shown, suggestion
from needsim.cli.tables import as_table, read_decimal_commas, read_rows
from needsim.errors import ModelError
from needsim.model import Model
from needsim.population import Population
from needsim.population.reading import Reading


def read_population(path: str, columns: Mapping[str, str], model: Model) -> Population:
    """The people in a file, checked against the model. Raises ModelError, naming the line.

    `columns` names the column of "id" and of each of a Population's roles, where there is one.
    """
    with at(path):
        table = as_table(read_rows(Path(path).read_bytes()), "person")
        roles = {role: _column(table, role, name) for role, name in columns.items()}
        read_decimal_commas(table, {name for role, name in roles.items() if role != "weight"})
        ids = roles.pop("id", None)
        # Checked with its lines' numbers for ids, so that a message can name the line.
        only_ids = [] if ids is None or ids in roles.values() else [ids]
        reading = Reading(Population(table.drop(columns=only_ids), **roles), model)
        reading.types, reading.traits()
        if ids is None:
            return Population(table.reset_index(drop=True), **roles)
        _check_ids(table[ids])
        return Population(table.set_index(ids), **roles)


def _column(table: pd.DataFrame, role: str, name: str) -> str:
    """The column that an option names, in any letter case."""
    alike = [each for each in table.columns if fold(each) == fold(name)]
    if name not in alike and len(alike) != 1:
        hint = suggestion(name, alike or table.columns)
        raise ModelError(f"--{role}: there is no column {shown(name)}{hint}")
    return name if name in alike else alike[0]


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
