"""A table as JSON values and plain arrays, and back, with its dtypes. Nothing in it is code."""

from __future__ import annotations

import datetime
import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from needsim.base.spelling import shown
from needsim.errors import ModelError
from needsim.population.cells import plain

#: Gives the array that a table in the file stands for, if it has one of those dtypes.
Take = Callable[..., NDArray[Any]]

_NUMBERS = ("|b1", "|i1", "|u1", "<f2", *(f"<{kind}{size}" for kind in "iuf" for size in (2, 4, 8)))
#: No name that makes pandas open a file, as some time zones do, or NumPy a huge record.
_DTYPE_NAME = re.compile(r"(?!.*dateutil)[A-Za-z]+\d{0,2}(\[[\w\s,/+:=\[\]-]*\])?")
_YEAR = pd.Period("2000", "Y").freqstr[0]
#: The units of periods that pandas 2.2 renamed, and a name for each that this pandas knows.
_RENAMED = {"A": _YEAR, "Y": _YEAR, "H": "h", "T": "min", "S": "s", "L": "ms", "U": "us", "N": "ns"}
_RENAMED_UNIT = re.compile(rf"(?<![A-Za-z-])[{''.join(_RENAMED)}](?![A-Za-z])")
_MISSING = {"NA": pd.NA, "NaT": pd.NaT}
#: Each kind of cell that JSON lacks, before its base class: its type, its parts, and the way back.
_KINDS: dict[str, tuple[type, Callable[[Any], Any], Callable[..., Any]]] = {
    "float": (float, lambda cell: [str(cell)], float),
    "tuple": (tuple, list, lambda *parts: parts),
    "list": (list, list, lambda *parts: list(parts)),
    "bytes": (bytes, lambda cell: [cell.hex()], bytes.fromhex),
    "decimal": (Decimal, lambda cell: [str(cell)], Decimal),
    "uuid": (UUID, lambda cell: [str(cell)], UUID),
    "timestamp": (pd.Timestamp, lambda cell: [cell.isoformat()], pd.Timestamp),
    "timedelta": (datetime.timedelta, lambda cell: [pd.Timedelta(cell).isoformat()], pd.Timedelta),
    **{
        kind.__name__: (kind, lambda cell: [cell.isoformat()], kind.fromisoformat)
        for kind in (datetime.datetime, datetime.date, datetime.time)
    },
    "period": (
        pd.Period,
        lambda cell: [cell.ordinal, cell.freqstr],
        lambda ordinal, freq: pd.Period(ordinal=ordinal, freq=_with_known_units(freq)),
    ),
    "interval": (pd.Interval, lambda cell: [cell.left, cell.right, cell.closed], pd.Interval),
}


def stored_table(frame: pd.DataFrame, strict: bool = True) -> dict[str, Any]:
    """Its index and columns. An odd cell is a ModelError or, if not `strict`, its repr."""

    def named(name: object, values: Any) -> dict[str, Any]:
        try:
            return {"name": stored_cell(name, strict), "values": _stored(values, strict)}
        except ModelError as error:
            raise ModelError(f"column {shown(name)}: {error}") from None

    ids = frame.index
    return {
        "index": [named(name, ids.get_level_values(at)) for at, name in enumerate(ids.names)],
        "columns": [named(name, column) for name, column in frame.items()],
    }


def read_table(stored: dict[str, Any], take: Take) -> pd.DataFrame:
    """The table that `stored_table` was given. Raises whatever pandas does for what it is not."""
    levels, columns = (
        [_read(each["values"], take).rename(read_cell(each["name"])) for each in stored[part]]
        for part in ("index", "columns")
    )
    if len({len(each) for each in (*levels, *columns)}) != 1:
        raise ModelError("its columns differ in length")
    indices = [pd.Index(level, dtype=level.dtype, tupleize_cols=False) for level in levels]
    frame = pd.concat(columns, axis=1) if columns else pd.DataFrame(index=levels[0].index)
    frame.index = indices[0] if len(indices) == 1 else pd.MultiIndex.from_arrays(indices)
    return frame


def stored_cell(cell: Any, strict: bool = True) -> Any:
    """A JSON value for one cell or id: itself, or else a list of its kind and its parts."""
    cell = plain(cell)
    if cell is None or isinstance(cell, str | int) or (type(cell) is float and math.isfinite(cell)):
        return cell
    if cell is pd.NA or cell is pd.NaT:
        return ["NA" if cell is pd.NA else "NaT"]
    for name, (kind, parts, _) in _KINDS.items():
        if isinstance(cell, kind):
            return [name, *(stored_cell(part, strict) for part in parts(cell))]
    if strict:
        raise ModelError(
            f"a save cannot hold the {type(cell).__name__} {shown(cell)}; convert the column with "
            ".astype(str), or leave it out of the table"
        )
    return ["repr", repr(cell)]


def read_cell(stored: Any) -> Any:
    """The cell that `stored_cell` was given."""
    if not isinstance(stored, list):
        return stored
    name, *parts = stored
    return _MISSING[name] if name in _MISSING else _KINDS[name][2](*map(read_cell, parts))


def _stored(values: Any, strict: bool) -> dict[str, Any]:
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        categories = _stored(dtype.categories, strict)
        return {"codes": values.array.codes, "categories": categories, "ordered": dtype.ordered}
    name = _name_of(dtype)
    if isinstance(dtype, np.dtype) and dtype.kind in "mM":
        return {"type": name, "numbers": values.to_numpy().view(np.int64)}
    if isinstance(dtype, np.dtype) and dtype.str in _NUMBERS:
        return {"type": name, "numbers": values.to_numpy()}
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        numbers = values.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return {"type": name, "numbers": numbers, "missing": np.asarray(values.isna())}
    cells = [cell if type(cell) is str else stored_cell(cell, strict) for cell in values.tolist()]
    return {"type": name, "cells": cells}


def _read(stored: dict[str, Any], take: Take) -> pd.Series[Any]:
    if "codes" in stored:
        categories = _read(stored["categories"], take)
        kind = pd.CategoricalDtype(pd.Index(categories, dtype=categories.dtype), stored["ordered"])
        return pd.Series(pd.Categorical.from_codes(take(stored["codes"], *_NUMBERS), dtype=kind))
    dtype = _dtype_named(stored["type"])
    if "cells" in stored:
        return pd.Series(
            [cell if type(cell) is str else read_cell(cell) for cell in stored["cells"]],
            dtype=dtype,
        )
    numbers = take(stored["numbers"], *_NUMBERS)
    if "missing" in stored:
        return pd.Series(numbers, dtype=dtype).mask(take(stored["missing"], "|b1"))
    return pd.Series(numbers.view(dtype))


def _name_of(dtype: Any) -> str:
    """A dtype that cannot be made again from a name comes back as object."""
    name = str(dtype)
    if isinstance(dtype, pd.ArrowDtype):
        name = name.replace("string[", "utf8[")  # Else it would name pandas' own string dtype.
    try:
        _dtype_named(name)
    except (TypeError, ValueError, NotImplementedError):
        return "object"
    return name


def _with_known_units(frequency: str) -> str:
    return _RENAMED_UNIT.sub(lambda unit: _RENAMED[unit[0]], frequency)


def _dtype_named(name: str) -> Any:
    if name == "str":  # pandas 2 has no such dtype, and takes this for NumPy's.
        return pd.Series([""]).dtype
    if name.startswith("period["):
        name = _with_known_units(name)
    dtype = pd.api.types.pandas_dtype(name) if _DTYPE_NAME.fullmatch(name) else None
    if dtype is None or (isinstance(dtype, np.dtype) and dtype.kind not in "biufmMO"):
        raise ModelError(f"{shown(name)} is no dtype that a save holds")
    return dtype
