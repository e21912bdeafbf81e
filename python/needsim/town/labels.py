"""Finds zones and venues by their labels, which one file has as numbers and another as text."""

from __future__ import annotations

import numbers
import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from needsim.base.spelling import at, nearest, number_in, plain_characters, shown
from needsim.errors import ModelError
from needsim.population import cells, roster

if TYPE_CHECKING:
    import pandas as pd

_WHOLE = re.compile(r"[+-]?[0-9]{1,100}")
_MOST_LISTED = 5


@contextmanager
def in_table(place: str) -> Iterator[None]:
    """Names the table in any ModelError raised inside, whose row is then no agent."""
    try:
        with at(place):
            yield
    except ModelError as error:
        error.agent = error.world = None
        raise


def own_labels(
    labels: pd.Index[Any], place: str, noun: str, fix: str = "make them differ"
) -> pd.Index[Any]:
    """A flat copy. Raises ModelError for a label that is missing or repeated."""
    own = roster.plain_values(labels.to_flat_index()).copy(deep=True)
    texts = own if own.dtype.kind in "biufmM" else own.map(_stripped)
    if (gaps := is_blank(texts)).any():
        raise ModelError(
            f"{place}: the {noun} at position {gaps.argmax()}, counted from 0, is missing; fill "
            "it in, or drop it"
        )
    if (repeats := texts.duplicated()).any():
        again = int(repeats.argmax())
        first = int(texts[: again + 1].duplicated(keep="last").argmax())
        raise ModelError(
            f"{place}: duplicate {noun} {cells.id_at(own, again)}, at positions {first} and "
            f"{again}, counted from 0; drop one, or {fix}"
        )
    return own


def is_blank(values: pd.Index[Any] | pd.Series[Any]) -> NDArray[np.bool_]:
    """Whether each cell is missing, or text of spaces alone."""
    if values.dtype.kind in "biufmM":
        return np.asarray(values.isna())
    try:
        codes, distinct = values.factorize()
    except TypeError:  # A list in a cell, which whoever reads the cell refuses.
        return np.asarray(values.isna())
    blank = [isinstance(each, str) and not _stripped(each) for each in distinct.tolist()]
    return np.array([*blank, True], dtype=bool).take(codes)


def positions(wanted: pd.Index[Any], known: pd.Index[Any]) -> NDArray[np.int32]:
    """Where each of `wanted` is among `known`, or -1.

    Spaces around text do not count, and text stands for the number or the date that it spells. So
    "06075" finds 6075, but not "6075".
    """
    wanted = roster.plain_values(wanted.to_flat_index())
    found = np.full(len(wanted), -1, dtype=np.int32)
    if wanted.dtype == known.dtype:
        found[:] = known.get_indexer(wanted)
    if len(lost := np.flatnonzero(found < 0)):
        own: dict[Hashable, int] = {}
        spelt: dict[Hashable, int] = {}
        for place, label in enumerate(map(_stripped, known.tolist())):
            own[label] = place
            other = _in_other_form(label)
            spelt[other] = -1 if other in spelt else place
        found[lost] = [
            own.get(label, spelt.get(label, own.get(_in_other_form(label), -1)))
            for label in map(_stripped, wanted[lost].tolist())
        ]
    return found


def positions_of_cells(
    column: pd.Series[Any], known: pd.Index[Any], noun: str, owner: str
) -> NDArray[np.int32]:
    """The same for each cell of a column. Raises ModelError for one that is missing or unknown."""
    codes, values = cells.distinct(column)
    found = positions(values, known)
    if (lost := found < 0).any():
        cells.refuse(column, lost[codes], unknown(values[int(lost.argmax())], known, noun, owner))
    return found[codes]


def unknown(label: object, known: pd.Index[Any], noun: str, owner: str) -> str:
    """The problem with a label that `owner`, such as "the map", does not have."""
    label = cells.plain(label)
    texts = (each for each in known.tolist() if isinstance(each, str))
    near = nearest(label, texts) if isinstance(label, str) else None
    fix = f"did you mean {near!r}?" if near else f"add it there, or choose from {some_of(known)}"
    return f"{owner} has no {noun} {shown(label)}; {fix}"


def some_of(labels: pd.Index[Any]) -> str:
    """The first few, for a message."""
    first = ", ".join(shown(cells.plain(each)) for each in labels[:_MOST_LISTED])
    return first + (", ..." if len(labels) > _MOST_LISTED else "")


def as_text(labels: pd.Index[Any]) -> list[str]:
    """As the core's messages and a game have them."""
    return [str(cells.plain(each)).encode(errors="replace").decode() for each in labels.tolist()]


def _stripped(label: Any) -> Any:
    return plain_characters(label).strip() if isinstance(label, str) else label


def _in_other_form(label: Any) -> Hashable:
    """Text as its number, and whatever is neither as its text. Otherwise None."""
    if isinstance(label, str):
        return int(label) if _WHOLE.fullmatch(label) else number_in(label)
    return None if isinstance(label, numbers.Real) else str(label)
