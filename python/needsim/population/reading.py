"""What a population's columns mean to one model: types, traits and labels."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from needsim import _core
from needsim.base.advice import for_reader, keyword
from needsim.base.spelling import normalize, plain_characters, shown, suggestion
from needsim.errors import ModelError
from needsim.model import Model
from needsim.model.values import typed_path
from needsim.population import cells
from needsim.population.population import Population

_OR_AN_EXPRESSION = (
    ", and put an expression in the model, where it can read a parameter that a column sets"
)


class Reading:
    """A population as one model reads it. Each part raises ModelError for a column at fault."""

    def __init__(self, population: Population, model: Model) -> None:
        self.population = population
        self.model = model
        self._type_names = [kind.name for kind in model.agent_types]

    @cached_property
    def types(self) -> NDArray[np.int16]:
        """For each row, 1 + its type's index in `model.agent_types`, or 0 without types."""
        if "type" not in self.population._roles:
            return np.zeros(len(self.population), dtype=np.int16)
        column = self.population._column(self.population._roles["type"])
        codes, values = cells.distinct(column)
        numbers = {name: number for number, name in enumerate(self._type_names, 1)}
        found = np.array([numbers.get(typed(each), 0) for each in values], dtype=np.int16)
        if not found.all():
            unknown = int(found.argmin())
            hint = suggestion(str(values[unknown]), self._type_names)
            cells.refuse(
                column,
                codes == unknown,
                f"unknown agent type {cells.id_at(values, unknown)}"
                + (hint or f"; the model has no agent types, so leave out {keyword('type')}"),
            )
        return found[codes]

    @cached_property
    def paths(self) -> dict[str, Hashable]:
        """The column for each path that one sets, with the general before the particular."""
        found: dict[str, Hashable] = {}
        for name in self._undeclared:
            path = None if name in self.population._labels else self._path_of(name)
            if path is not None and found.setdefault(path, name) != name:
                error = ModelError(
                    f"columns {shown(found[path])} and {shown(name)} both set {path}; drop one"
                )
                error.path = path
                raise error
        paths = list(found)
        return {paths[at]: found[paths[at]] for at in _core.override_order(paths)}

    @cached_property
    def labels(self) -> list[Hashable]:
        """The columns that have no role and set nothing."""
        traits = set(self.paths.values())
        return [name for name in self._undeclared if name not in traits]

    @cached_property
    def place_columns(self) -> dict[str, Hashable]:
        """Of those labels, the one for each world place whose venues' ids it gives."""
        places = [place.name for place in self.model.places if place.scope == "world"]
        found: dict[str, Hashable] = {}
        for name in self.labels:
            is_of_place = typed(name) in places and name not in self.population._labels
            if is_of_place and found.setdefault(typed(name), name) != name:
                raise ModelError(
                    f"columns {shown(found[typed(name)])} and {shown(name)} both give the venues "
                    "of one place; drop one"
                )
        return found

    def traits(self) -> list[tuple[str, NDArray[np.float64]]]:
        """Each path that a column sets for somebody, with a number for each row."""
        read = ((path, self._numbers(path)) for path in self.paths)
        return [(path, numbers) for path, numbers in read if numbers is not None]

    def blame_a_cell(self, error: ModelError) -> None:
        """Makes an error of the core's name the cell at fault, if a column's numbers caused it."""
        homes = self.population._household_numbers
        for path, numbers in self.traits():
            if path == error._unequal_path:
                firsts = np.unique(homes, return_index=True)[1][homes]
                wrong = numbers != numbers[firsts]
                row = int(wrong.argmax())
                first = cells.row_at(self.population.ids, firsts[row])
                problem = (
                    f"has {numbers[row]:.15g}, but {first} of the same household has "
                    f"{numbers[firsts[row]]:.15g}; {error.path} has one value a household, so this "
                    "column must be equal within each"
                )
            elif path == error.path and error.agent in np.flatnonzero(wrong := np.isinf(numbers)):
                row, problem = int(wrong.argmax()), "must be finite"
            else:
                continue
            if wrong.any():
                column = self.population._column(self.paths[path])
                error.args = (cells.refusal(column, wrong, problem),)
                error.agent, error.world = row, error.world or 0
                return

    @property
    def _undeclared(self) -> list[Hashable]:
        declared = self.population._roles.values()
        return [name for name in self.population._frame.columns if name not in declared]

    def _path_of(self, name: Hashable) -> str | None:
        text = typed(name)
        if "." not in text and text.rpartition(":")[2].strip() not in self.model.parameters:
            return None
        path = None
        try:
            path = typed_path(name)
            self.model.get(path)
        except ModelError as error:
            cause = f" ({error._problem or error})" if path else ""
            error.args = (
                f"column {shown(name)} is no path of the model{cause}; {as_labels([name])}",
            )
            raise
        return path

    def _numbers(self, path: str) -> NDArray[np.float64] | None:
        column = self.population._column(self.paths[path])
        kind = path.rpartition(":")[0]
        # Only that type's cells are read. The others repeat one, which the core gives to nobody.
        rows = np.arange(len(column))
        if kind:
            rows = rows[self.types == self._type_names.index(kind) + 1]
        if not len(rows):
            return None
        try:
            own = cells.as_numbers(column.iloc[rows] if kind else column, _OR_AN_EXPRESSION)
        except ModelError as error:
            error.path, error.agent = path, int(rows[error.agent or 0])
            raise
        numbers = np.full(len(column), own[0])
        numbers[rows] = own
        return numbers


def typed(name: object) -> str:
    """A header or a type as it was meant, whatever a spreadsheet put around it. Only text is."""
    if not isinstance(name, str):
        return ""
    return normalize(plain_characters(name.encode(errors="replace").decode()).strip())


def as_labels(names: list[Hashable]) -> str:
    """The end of a refusal of those columns, which says how to keep them."""
    option = for_reader(
        f"the Population labels={names!r}",
        command=" ".join(f"--label {shown(name)}" for name in names),
    )
    return f"if {'it is' if len(names) == 1 else 'these are'} only to label people, give {option}"
