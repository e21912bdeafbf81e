"""The Population: a checked table with a row for each person, which knows no model."""

# A method that is only a docstring gets its body from needsim/lending.py.
# mypy: disable-error-code="empty-body"

from __future__ import annotations

import hashlib
import json
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from needsim.base.advice import keyword
from needsim.base.spelling import shown, suggestion
from needsim.base.wording import counted
from needsim.errors import ModelError
from needsim.population import cells

if TYPE_CHECKING:
    import pandas as pd

#: What a column can be declared to hold.
ROLES = ("household", "type", "weight", "name", "home")


class Population:
    """People from a table, to give wherever `agents` is taken. Immutable.

    Agent i is row i, and its id is that row's index. A column named like one of the model's
    parameters or paths sets that for each person. Any other is a label, which comes back in
    results. A simulation refuses a column that looks like a slip for a parameter, a path or an
    argument.

    A column named like a place with `scope="world"` gives the id of the venue that each person
    first has in mind, such as a workplace. One is drawn for an empty cell.

    Each argument after `frame` names a column, or a level of the index.

    Parameters
    ----------
    frame : pandas.DataFrame
        A row for each person, in any order. It is copied.
    household : str, optional
        The column of household ids. Each household has its own stocks. Without it, everybody is in
        one.
    type : str, optional
        The column of agent types' names.
    weight : str, optional
        The column of survey weights, each 0 or more, by which means are weighted.
    name : str, optional
        The column of names, no two alike.
    labels : str or list of str, optional
        Columns that set nothing, whatever their names look like.
    home : str, optional
        The column of the zones in which people live, as a Map labels them. It must be equal within
        each household.

    Raises
    ------
    ModelError
        For a cell that cannot be used. The message names the column and the row's id.

    Examples
    --------
    >>> import needsim as ns, pandas as pd
    >>> frame = pd.DataFrame({"family": [1, 1, 2], "hunger.decay": [0.05, 0.08, 0.06]})
    >>> people = ns.Population(frame, household="family")
    >>> people
    <Population: 3 people in 2 households, household='family'>
    >>> ns.Simulation(ns.example("household"), people)["hunger.decay"]
    array([0.05, 0.08, 0.06])
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        household: Hashable | None = None,
        type: Hashable | None = None,
        weight: Hashable | None = None,
        name: Hashable | None = None,
        labels: str | Iterable[Hashable] | None = None,
        home: Hashable | None = None,
    ) -> None:
        self._frame = _own_copy(frame)
        given = zip(ROLES, (household, type, weight, name, home), strict=True)
        self._roles = {role: self._known(role, key) for role, key in given if key is not None}
        self._labels = self._read_labels(() if labels is None else labels)
        # Each row's household, numbered from 0 by first appearance, and the id of each number.
        # The ids are None without `household`, as the weights are without `weight`.
        self._household_numbers, self._households = self._read_households()
        self._weights = self._read_weights()
        for array in (self._household_numbers, self._weights):
            if array is not None:
                array.flags.writeable = False
        if type is not None:
            cells.distinct(self._column(type))
        self._names = self._read_names()
        self._homes = self._read_homes()

    @property
    def frame(self) -> pd.DataFrame:
        """A copy of the table."""
        return _copy(self._frame)

    @property
    def ids(self) -> pd.Index[Any]:
        """Each person's id: the table's index."""
        return self._frame.index.view()

    @cached_property
    def _fingerprint(self) -> str:
        """A hex digest of the whole content, which is the same in every process."""
        digest = hashlib.sha256()

        def describe(array: NDArray[Any]) -> str:
            digest.update(np.ascontiguousarray(array).data)
            return array.dtype.str

        digest.update(json.dumps(self._stored(strict=False), default=describe).encode())
        return digest.hexdigest()

    def _stored(self, strict: bool = True) -> dict[str, Any]:
        """All of it as JSON values and arrays."""
        from needsim.population.storage import stored_cell, stored_table

        roles = {role: stored_cell(name, strict) for role, name in self._roles.items()}
        labels = {"labels": [stored_cell(name, strict) for name in self._labels]}
        return {
            "roles": roles,
            **stored_table(self._frame, strict),
            **(labels if self._labels else {}),
        }

    def _column(self, name: Hashable) -> pd.Series[Any]:
        """A copy of one column, or of one level of the index."""
        if name in self._frame.columns:
            return self._frame[name].copy()
        return self.ids.get_level_values(self.ids.names.index(name)).to_series(self.ids, name)

    def _read_names(self) -> tuple[str, ...]:
        """Each person's name, or nothing without `name`."""
        if "name" not in self._roles:
            return ()
        column = self._column(self._roles["name"])
        codes, values = cells.distinct(column)
        names = [str(name).strip() for name in np.asarray(values, dtype=object)[codes]]
        if len(set(names)) < len(names):
            repeats = type(column)(names).duplicated().to_numpy()
            name = names[repeats.argmax()]
            cells.refuse(
                column,
                repeats,
                f"the name {shown(name)} is also that of "
                f"{cells.row_at(self.ids, names.index(name))}; names must differ, so leave out "
                f"{keyword('name')} to keep this column as a label",
            )
        return tuple(names)

    def __len__(self) -> int:
        return len(self._frame)

    def __reduce__(self) -> tuple[Any, ...]:
        *roles, home = map(self._roles.get, ROLES)
        return type(self), (self._frame, *roles, self._labels, home)

    def __repr__(self) -> str:
        roles = "".join(f", {role}={shown(key)}" for role, key in self._roles.items())
        labels = f", labels={shown(list(self._labels))}" if self._labels else ""
        return f"<Population: {self._headline()}{roles}{labels}>"

    def _repr_html_(self) -> str:
        """The display in a notebook."""

    def _headline(self) -> str:
        people = f"{len(self):,} {'person' if len(self) == 1 else 'people'}"
        if self._households is not None:
            people += f" in {counted(len(self._households), 'household')}"
        return people

    def _known(self, role: str, key: Any) -> Hashable:
        if role != "labels" and (not isinstance(key, Hashable) or isinstance(key, tuple)):
            raise TypeError(
                f"{role} must be the name of one column, got {type(key).__name__}; put the values "
                f"in the table first, as in frame.assign({role}=...), and give {role}={role!r}"
            )
        known = [*self._frame.columns, *(name for name in self.ids.names if name is not None)]
        if not isinstance(key, Hashable) or key not in known:
            raise ModelError(
                f"{role}: the table has no column {shown(key)}"
                + suggestion(str(key), map(str, known))
            )
        name: Hashable = cells.plain(key)
        return name

    def _read_labels(self, given: object) -> tuple[Hashable, ...]:
        names = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        known = {self._known("labels", name) for name in names}
        return tuple(sorted(known, key=repr))

    def _read_households(self) -> tuple[NDArray[np.int64], pd.Index[Any] | None]:
        if "household" not in self._roles:
            return np.zeros(len(self), dtype=np.int64), None
        column = self._column(self._roles["household"])
        numbers, ids = cells.distinct(column)
        if ids.dtype.kind not in "biufmM":
            spelt = [str(each).strip() for each in ids.tolist()]
            if len(set(spelt)) < len(spelt):
                again = int(type(column)(spelt).duplicated().to_numpy().argmax())
                cells.refuse(
                    column,
                    numbers == again,
                    f"the household {cells.id_at(ids, again)} is nearly the household "
                    f"{cells.id_at(ids, spelt.index(spelt[again]))}; write them alike, as with "
                    ".astype(str).str.strip(), or make them differ",
                )
        if hasattr(ids, "categories"):
            ids = ids.astype(ids.categories.dtype)
        return numbers, ids.rename("household")

    def _read_homes(self) -> tuple[NDArray[np.int32], pd.Index[Any]] | None:
        """Each household's place among the zones in which anybody lives, and those zones."""
        if "home" not in self._roles:
            return None
        column, households = self._column(self._roles["home"]), self._household_numbers
        codes, zones = cells.distinct(column)
        firsts = np.unique(households, return_index=True)[1]
        if (wrong := codes != codes[firsts][households]).any():
            row = int(wrong.argmax())
            first = firsts[households[row]]
            fix = "give all of a household one home"
            if self._households is None:
                fix = f"without {keyword('household')} everybody is in one, so give that too"
            cells.refuse(
                column,
                wrong,
                f"has {cells.id_at(zones, codes[row])}, but {cells.row_at(self.ids, first)} of the "
                f"same household has {cells.id_at(zones, codes[first])}; {fix}",
            )
        return codes[firsts].astype(np.int32), zones

    def _read_weights(self) -> NDArray[np.float64] | None:
        if "weight" not in self._roles:
            return None
        column = self._column(self._roles["weight"])
        weights = cells.as_numbers(column)
        if (wrong := (weights < 0) | np.isinf(weights)).any():
            problem = f"a weight must be finite and not negative, got {weights[wrong][0]:g}"
            cells.refuse(column, wrong, problem)
        if not weights.any():
            raise ModelError(
                f"column {shown(column.name)}: every weight is 0, so no mean can be taken; give "
                f"somebody a weight above 0, or leave out {keyword('weight')}"
            )
        return weights


def _copy(frame: pd.DataFrame) -> pd.DataFrame:
    """A deep copy of pandas' own still shares the index."""
    copy = frame.copy()
    copy.index, copy.columns = frame.index.copy(deep=True), frame.columns.copy(deep=True)
    return copy


def _own_copy(frame: object) -> pd.DataFrame:
    """A plain DataFrame that has rows, one id for each and one name for each column."""
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise TypeError(
            "a Population is made from a pandas DataFrame, such as pd.read_csv(path) or "
            f"pd.DataFrame(columns), got {type(frame).__name__}"
        )
    if not len(frame):
        raise ModelError("the table has no rows; a Population needs a row for each person")
    if frame.columns.nlevels > 1:
        raise ModelError(
            "the table's columns have several levels; give each one name, as in "
            "frame.columns = frame.columns.map('_'.join)"
        )
    if not frame.columns.is_unique:
        name = cells.id_at(frame.columns, int(frame.columns.duplicated().argmax()))
        raise ModelError(f"column {name} is in the table more than once; rename or drop one")
    ids = frame.index
    place = "the index" + (f" {shown(ids.name)}" if ids.name is not None else "")
    gaps = np.any([ids.get_level_values(at).isna() for at in range(ids.nlevels)], axis=0)
    if gaps.any():
        raise ModelError(
            f"{place}: the id of row {gaps.argmax()}, counted from 0, is missing; fill it, or "
            "number the people anew with frame.reset_index()"
        )
    # pandas would leave a hash table of all the ids with the index that is asked.
    if (repeats := ids.copy(deep=True).duplicated()).any():
        again = int(repeats.argmax())
        first = int(ids[: again + 1].duplicated(keep="last").argmax())
        raise ModelError(
            f"{place}: duplicate id {cells.id_at(ids, again)}, in rows {first} and {again}, "
            "counted from 0; give each person an id of their own, as with frame.reset_index()"
        )
    return _copy(pd.DataFrame(frame))
