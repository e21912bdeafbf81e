"""What a population's columns mean to one model: types, traits and labels."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from needsim import _core
from needsim.arguments.labels import warn
from needsim.base.advice import for_reader, keyword
from needsim.base.spelling import fold, normalize, plain_characters, shown, suggestion
from needsim.errors import ModelError
from needsim.model import Model
from needsim.model.records import fields_of
from needsim.model.values import typed_path
from needsim.population import cells
from needsim.population.population import Population

_OR_AN_EXPRESSION = (
    ", and put an expression in the model, where it can read a parameter that a column sets"
)
_AS_A_LABEL = "to keep it as a label, rename it"
#: What becomes of the people when a column that looks like a role is not given as one.
_WITHOUT_ROLE = {
    "household": "everybody is in one household",
    "type": "nobody has an agent type",
    "weight": "everybody counts alike",
}
#: Other folded names that can only mean a role.
_ROLE_SPELLINGS = {"householdid": "household", "hhid": "household", "agenttype": "type"}


class Reading:
    """A population as one model reads it. Each part raises ModelError for a column at fault."""

    def __init__(self, population: Population, model: Model) -> None:
        self._population = population
        self._model = model
        self._type_names = [kind.name for kind in model.agent_types]

    @cached_property
    def types(self) -> NDArray[np.int16]:
        """For each row, 1 + its type's index in `model.agent_types`, or 0 without types."""
        if "type" not in self._population._roles:
            return np.zeros(len(self._population), dtype=np.int16)
        column = self._population._column(self._population._roles["type"])
        codes, values = cells.distinct(column)
        numbers = {name: number for number, name in enumerate(self._type_names, 1)}
        found = np.array([numbers.get(_typed(each), 0) for each in values], dtype=np.int16)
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
            path = self._path_of(name)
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

    def traits(self) -> list[tuple[str, NDArray[np.float64]]]:
        """Each path that a column sets for somebody, with a number for each row."""
        read = ((path, self._numbers(path)) for path in self.paths)
        return [(path, numbers) for path, numbers in read if numbers is not None]

    def warn_of_near_misses(self) -> None:
        """Warns of each column that sets nothing, though it looks as if it were meant to."""
        roles = self._population._roles
        for role, name in roles.items():
            if _typed(name) in self._model.parameters:
                warn(
                    f"column {shown(name)} is the population's {role}, so it does not set the "
                    f"parameter of that name; to do both, give {keyword(role)} a copy under "
                    "another name"
                )
        meant = self._likely_meanings()
        for name in self.labels:
            word = fold(_typed(name))
            role = _ROLE_SPELLINGS.get(word, word)
            if role in _WITHOUT_ROLE and role not in roles and (role != "type" or self._type_names):
                given = for_reader(
                    f"{role}={shown(name)} to the Population", command=f"--{role} {shown(name)}"
                )
                warn(
                    f"column {shown(name)} is only a label, so {_WITHOUT_ROLE[role]}; give {given} "
                    f"or, {_AS_A_LABEL}"
                )
            elif _typed(name) in ("step_minutes", "start_hour", *self._model.curves):
                warn(
                    f"column {shown(name)} is only a label, as the model's {name} cannot be a "
                    "number for each person; rename the column"
                )
            elif word == fold("household_size") and not self._counts_the_rows(name):
                warn(
                    f"column {shown(name)} is only a label, as the model's household_size counts "
                    "each household's rows, which gives other numbers; rename the column, like a "
                    "parameter if the model is to read it"
                )
            elif path := meant.get(word) or _core.closest(word[:100], list(self._model.parameters)):
                warn(
                    f"column {shown(name)} is only a label, and sets nothing; did you mean "
                    f"{path!r}? If not, give it a name less like that"
                )

    def blame_a_cell(self, error: ModelError) -> None:
        """Makes an error of the core's name the cell at fault, if a column's numbers caused it."""
        homes = self._population._household_numbers
        for path, numbers in self.traits():
            if path == error._unequal_path:
                firsts = np.unique(homes, return_index=True)[1][homes]
                wrong = numbers != numbers[firsts]
                row = int(wrong.argmax())
                first = cells.row_at(self._population.ids, firsts[row])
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
                column = self._population._column(self.paths[path])
                error.args = (cells.refusal(column, wrong, problem),)
                error.agent, error.world = row, error.world or 0
                return

    @property
    def _undeclared(self) -> list[Hashable]:
        declared = self._population._roles.values()
        return [name for name in self._population._frame.columns if name not in declared]

    def _counts_the_rows(self, name: Hashable) -> bool:
        homes = self._population._household_numbers
        try:
            sizes = cells.as_numbers(self._population._column(name))
        except ModelError:
            return False
        return np.array_equal(sizes, np.bincount(homes)[homes])

    def _path_of(self, name: Hashable) -> str | None:
        text = _typed(name)
        if "." not in text and text.rpartition(":")[2].strip() not in self._model.parameters:
            return None
        path = None
        try:
            path = typed_path(name)
            self._model.get(path)
        except ModelError as error:
            cause = f" ({error._problem or error})" if path else ""
            error.args = (
                f"column {shown(name)} is no path of the model{cause}; {_AS_A_LABEL} without a dot "
                "or a colon",
            )
            raise
        return path

    def _numbers(self, path: str) -> NDArray[np.float64] | None:
        column = self._population._column(self.paths[path])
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

    def _likely_meanings(self) -> dict[str, str]:
        """Paths by the folded names that people give them: `hunger_decay`, or just `hunger`."""
        model = self._model
        levels = [*model.needs, *model.drive_types, *model.attributes, *model.stocks]
        meant = {
            fold(owner.name + field): f"{owner.name}.{field}"
            for owner in (*levels, *model.places, *model.actions, *model.events)
            for field in fields_of(type(owner))
            if field != "name"
        }
        starts = {fold(level.name): f"{level.name}.start" for level in levels}
        return meant | starts | {fold(name): name for name in model.parameters}


def _typed(name: object) -> str:
    """A header or a type as it was meant, whatever a spreadsheet put around it. Only text is."""
    if not isinstance(name, str):
        return ""
    return normalize(plain_characters(name.encode(errors="replace").decode()).strip())
