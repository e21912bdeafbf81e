"""The ids by which one file names the zones or venues of another. They stay text, so 007 does."""

import re
from collections.abc import Iterable

import pandas as pd

from needsim.base.spelling import plain_characters

_WHOLE = re.compile(r"0*([0-9]+)(?:[.,]0{1,2}|[eE]\+([01][0-9]))?")
#: What R, pandas, databases and statistics packages write for an empty cell.
_EMPTY = re.compile(r"(?i)#?n/?a|<na>|nan|null|none|\\N|[-.\u2013\u2014]")


def plain_id(text: str) -> str:
    """Without letter case, and 7 for 007, 7.0 or 7e+00, as spreadsheets, pandas and R write it."""
    if whole := _WHOLE.fullmatch(text):
        return whole[1] + "0" * int(whole[2] or 0)
    return plain_characters(text).casefold()


def spelt_as(column: "pd.Series[str]", known: Iterable[str]) -> "pd.Series[str]":
    """The column with each id as `known` spells it, where it can be only one of them."""
    spellings: dict[str, str | None] = {}
    for label in known:
        spellings[plain_id(label)] = None if plain_id(label) in spellings else label
    return column.map({text: spellings.get(plain_id(text)) or text for text in column.unique()})


def with_empty_cells(column: "pd.Series[str]", known: Iterable[str] = ()) -> "pd.Series[str]":
    """The column with nothing in place of NA and the like, unless that is a `known` id."""
    gaps = {*filter(_EMPTY.fullmatch, column.unique())}.difference(known)
    return column.mask(column.isin(gaps), "")
