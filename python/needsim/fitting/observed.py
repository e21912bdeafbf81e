"""Reads an observed day, as people really have it, into one array."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from needsim.base.spelling import fold, plain_characters, shown, suggestion
from needsim.base.wording import clock_time, listed
from needsim.errors import ModelError
from needsim.fitting.slots import Slots
from needsim.model import Model, questions

if TYPE_CHECKING:
    import pandas as pd

_Floats = NDArray[np.float64]
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", ".", ":"}  # As `fold` leaves them.
# Noise can carry a number out of its range, but not by this share of the range.
_LEEWAY = 0.25


class _Quantity(NamedTuple):
    """What a column can be. `top` ends a range that begins at 0, if it has such a range."""

    name: str
    is_share: bool
    top: float | None

    @property
    def series_name(self) -> str:
        return f"{self.name}.share" if self.is_share else self.name


@dataclass(frozen=True, eq=False)
class Observed:
    """A checked table of what was observed in each slot of a day.

    Attributes
    ----------
    groups
        The groups that `values` has, or None without `by`.
    values
        (groups or 1, slots, columns), with NaN for a cell that is empty or absent.
    columns
        The table's own label for each column of `values`.
    """

    slots: Slots
    groups: pd.Index | None
    values: _Floats
    columns: tuple[Hashable, ...]
    _quantities: tuple[_Quantity, ...]
    _frame: pd.DataFrame
    _cells: NDArray[np.int64]  # For each of the table's rows: group * slots + slot, or -1.

    @classmethod
    def read(
        cls,
        frame: pd.DataFrame,
        model: Model,
        measures: Iterable[str] = (),
        by: str | None = None,
        groups: pd.Index | None = None,
    ) -> Observed:
        """Checks an `observed` argument. With `by`, `groups` are those that the agents have."""
        import pandas as pd

        if not isinstance(frame, pd.DataFrame):
            raise TypeError(
                "observed must be a DataFrame with an `hour` column, such as pd.read_csv(path), "
                f"or Diaries, got {type(frame).__name__}"
            )
        columns = [each for each in frame.items() if not _is_litter(*each)]
        times = _take_key(frame, columns, ["hour"])
        labels = None if by is None else _take_key(frame, columns, [by, "group"])
        quantities = _quantities([label for label, _ in columns], model, measures)
        numbers = [_numbers(label, cells, times) for label, cells in columns]
        table = np.reshape(numbers, (len(columns), len(frame))).T
        if np.isnan(table).all():
            raise ValueError(
                "observed has no numbers; give a column for an action, a level or mood"
            )
        for (label, _), quantity, column in zip(columns, quantities, numbers, strict=True):
            _check_range(label, quantity, column)
        _check_shares(table[:, [each.is_share for each in quantities]], times)

        has_time = np.array([not _is_blank(time) for time in times])
        rows = np.flatnonzero(has_time | ~np.isnan(table).all(axis=1))
        slots, slot = Slots.of([times[row] for row in rows])
        cells = np.full(len(frame), -1)
        cells[rows] = slot
        if labels is not None and groups is not None:
            cells[rows] += slots.count * group_codes([labels[row] for row in rows], groups, str(by))
        _refuse_repeats(cells[rows], slots, groups)
        values = np.full((1 if groups is None else len(groups), slots.count, len(columns)), np.nan)
        values.reshape(-1, len(columns))[cells[rows]] = table[rows]
        own = tuple(label for label, _ in columns)
        return cls(slots, groups, values, own, quantities, frame.copy(), cells)

    @classmethod
    def of_tempograms(cls, frame: pd.DataFrame, names: list[str], groups: list[str]) -> Observed:
        """From each group's whole day from midnight, with a column for each action in `names`."""
        import pandas as pd

        values = frame.to_numpy().reshape(len(groups), -1, len(names))
        slots = Slots(86_400 // values.shape[1], 0, ())
        quantities = tuple(_Quantity(name, True, 1) for name in names)
        columns, cells = tuple(frame.columns), np.arange(len(frame))
        return cls(slots, pd.Index(groups), values, columns, quantities, frame, cells)

    @property
    def names(self) -> list[str]:
        """The action, "idle", level, measure or "mood" of each column."""
        return [each.name for each in self._quantities]

    @property
    def is_share(self) -> list[bool]:
        """Whether each column is a share of the slot."""
        return [each.is_share for each in self._quantities]

    @property
    def series_names(self) -> list[str]:
        """Each column's name in `Result.series`."""
        return [each.series_name for each in self._quantities]

    @property
    def slot_minutes(self) -> float:
        """The length of a slot."""
        return self.slots.seconds / 60

    @property
    def hours(self) -> _Floats:
        """The start of every slot of the day, ascending."""
        return self.slots.hours

    @property
    def scales(self) -> _Floats:
        """For each column, its range; or without one, its largest number, if that is above 1."""
        largest = np.nan_to_num(np.abs(self.values)).max(axis=(0, 1), initial=1)
        pairs = zip(self._quantities, largest, strict=True)
        return np.array([each.top or size for each, size in pairs])

    def in_its_form(self, values: _Floats) -> pd.DataFrame:
        """The table as it was given, with `values` in place of its numbers and its empty cells."""
        frame = self._frame.copy()
        rows = values.reshape(-1, len(self.columns))[self._cells]
        for label, column in zip(self.columns, rows.T, strict=True):
            frame[label] = np.where(self._cells < 0, np.nan, column)
        return frame


def _folded(label: object) -> str:
    return fold(plain_characters(str(label)))


def _is_blank(cell: Any) -> bool:
    import pandas as pd

    return _folded(cell) in _BLANKS if isinstance(cell, str) else pd.isna(cell) is True


def _is_litter(label: Hashable, cells: pd.Series) -> bool:
    """Whether it is a CSV file's nameless column of row numbers, or of nothing."""
    is_nameless = re.fullmatch(r"(Unnamed: \d+)?", str(label)) is not None
    return is_nameless and (cells.dtype.kind == "i" or all(map(_is_blank, cells)))


def _take_key(
    frame: pd.DataFrame, columns: list[tuple[Hashable, pd.Series]], names: list[str]
) -> list[Any]:
    """The column or index level of one of those names, which is taken out of `columns`."""
    for name in map(_folded, names):
        for at, (label, _) in enumerate(columns):
            if _folded(label) == name:
                return columns.pop(at)[1].tolist()
        for level, label in enumerate(frame.index.names):
            if _folded(label) == name:
                return frame.index.get_level_values(level).tolist()
    if names == ["hour"] and frame.index.names == [None] and frame.index.dtype.kind not in "iu":
        return frame.index.tolist()
    purpose = "each slot's start" if names == ["hour"] else "each row's group"
    has = [str(label) for label in (*frame.index.names, *frame.columns) if label is not None]
    raise ValueError(
        f"observed needs a column or an index named {names[0]!r}, with {purpose}; it has "
        f"{shown(has)}"
    )


def _known(model: Model, measures: Iterable[str]) -> dict[str, _Quantity]:
    """What each name means. An action comes before a level of the same name."""
    stocks = {stock.name for stock in model.stocks}
    tops = {name: max(questions.best_and_worst(model, name)) for name in model.drive_names}
    tops["mood"] = 1
    known = {}
    for name in (*model.level_names, *measures, "mood"):
        if name not in stocks:
            known[name] = known[f"{name}.level"] = _Quantity(name, False, tops.get(name))
    for name in (*model.action_names, "idle"):
        known[name] = known[f"{name}.share"] = _Quantity(name, True, 1)
    return known


def _quantities(
    labels: list[Hashable], model: Model, measures: Iterable[str]
) -> tuple[_Quantity, ...]:
    known = _known(model, measures)
    found: dict[_Quantity, Hashable] = {}
    for label in labels:
        alike = [label] if label in known else [n for n in known if fold(n) == _folded(label)]
        if len(alike) != 1:
            raise ModelError(f"observed: the column {shown(label)} {_fault(label, known, model)}")
        if (quantity := known[str(alike[0])]) in found:
            raise ValueError(
                f"observed: the columns {shown(found[quantity])} and {shown(label)} both give "
                f"{quantity.series_name}; drop one"
            )
        found[quantity] = label
    return tuple(found)


def _fault(label: Hashable, known: Mapping[str, _Quantity], model: Model) -> str:
    if alike := [repr(name) for name in known if fold(name) == _folded(label)]:
        return f"could be {listed(alike, 'or')}; spell it as the model does"
    for stock in model.stocks:
        if fold(stock.name) == _folded(label):
            name = f"{stock.name}_held"
            return f"is a stock; give measures={{{name!r}: {stock.name!r}}}, and call it {name!r}"
    plain = [name for name in known if "." not in name]
    return (
        "is no action, level or measure of the model (drop it or, if it holds groups, name it in "
        f"`by`){suggestion(str(label), plain)}"
    )


def _numbers(label: Hashable, cells: pd.Series, times: list[Any]) -> _Floats:
    import pandas as pd

    typed = [plain_characters(cell) if isinstance(cell, str) else cell for cell in cells]
    read = pd.to_numeric(pd.Series(typed, dtype=object), errors="coerce")
    numbers = read.to_numpy(float, na_value=np.nan)
    for row in np.flatnonzero(~np.isfinite(numbers)):
        if not _is_blank(cell := typed[row]):
            fix = "leave it empty if it was not observed"
            if "%" in str(cell):
                fix = "give a share from 0 to 1, not a percent"
            elif re.fullmatch(r"\s*-?\d*,\d+\s*", str(cell)):
                fix = "if the comma is a decimal one, read the file with decimal=','"
            raise ValueError(
                f"observed: {shown(label)} at hour {times[row]} is {shown(cell)}, which is not a "
                f"finite number; {fix}"
            )
    return numbers


def _check_range(label: Hashable, quantity: _Quantity, numbers: _Floats) -> None:
    top = quantity.top
    if top is None:
        return
    if len(outside := numbers[np.abs(numbers / top - 0.5) > 0.5 + _LEEWAY]):
        worst = outside[np.abs(outside).argmax()]
        meaning = "a share of the slot" if quantity.is_share else "on the model's scale"
        if worst < 0:
            fix = "leave a cell empty if it was not observed"
        elif quantity.is_share:
            fix = "divide percents by 100, and minutes by the slot's length"
        else:
            fix = "rescale it, as by dividing percents by 100"
        raise ValueError(
            f"observed: {shown(label)} reaches {worst:g}, but must be {meaning}, from 0 to "
            f"{top:g}; {fix}"
        )


def _check_shares(shares: _Floats, times: list[Any]) -> None:
    totals = np.nansum(shares, axis=1)
    if totals.max() > 1 + _LEEWAY:
        raise ValueError(
            f"observed: the actions' shares add to {totals.max():.3g} at hour "
            f"{times[totals.argmax()]}, but an agent does one thing at a time, so no model can "
            "match that; count only the main activity"
        )


def group_codes(labels: list[Any], groups: pd.Index, by: str) -> NDArray[np.int64]:
    """Each label's place in `groups`. Failing an equal one, a lone one that reads alike serves."""
    places = {group: at for at, group in enumerate(groups)}
    for label in dict.fromkeys(labels):
        if label not in places:
            alike = [at for at, group in enumerate(groups) if _folded(group) == _folded(label)]
            if len(alike) != 1:
                raise ValueError(
                    f"observed: no agent has the {by} {shown(label)}"
                    + suggestion(str(label), map(str, groups))
                )
            places[label] = alike[0]
    return np.array([places[label] for label in labels])


def _refuse_repeats(cells: NDArray[np.int64], slots: Slots, groups: pd.Index | None) -> None:
    distinct, counts = np.unique(cells, return_counts=True)
    if counts.max() > 1:
        group, slot = divmod(int(distinct[counts.argmax()]), slots.count)
        whose = "" if groups is None else f" of {shown(groups.tolist()[group])}"
        raise ValueError(
            f"observed has {counts.max()} rows for {clock_time(slots.hours[slot])}{whose}; give "
            "one row for each slot: average several days, or name the groups in `by`"
        )
