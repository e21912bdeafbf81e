"""What a population's columns mean to one model: types, traits and labels."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from needsim import _core
from needsim.arguments.labels import warn
from needsim.base.spelling import fold, normalize, plain_characters, shown, suggestion
from needsim.errors import ModelError
from needsim.model import Model
from needsim.model.records import fields_of
from needsim.model.values import typed_path
from needsim.population import cells
from needsim.population.population import Population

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
                + (hint or "; the model has no agent types, so leave out type="),
            )
        return found[codes]

    @cached_property
    def paths(self) -> dict[str, Hashable]:
        """The column for each path that one sets, with the general before the particular."""
        found: dict[str, Hashable] = {}
        for name in self._undeclared:
            path = self._path_of(name)
            if path is not None and found.setdefault(path, name) != name:
                raise ModelError(
                    f"columns {shown(found[path])} and {shown(name)} both set {path}; drop one"
                )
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
                    f"parameter of that name; to do both, give {role}= a copy under another name"
                )
        meant = self._likely_meanings()
        for name in self.labels:
            word = fold(_typed(name))
            role = _ROLE_SPELLINGS.get(word, word)
            if role in _WITHOUT_ROLE and role not in roles and (role != "type" or self._type_names):
                warn(
                    f"column {shown(name)} is only a label, so {_WITHOUT_ROLE[role]}; give "
                    f"{role}={shown(name)} to the Population or, {_AS_A_LABEL}"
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

    def blame_a_cell(self, refusal: str) -> None:
        """Raises ModelError with the row at fault, if the core refused a column and named none."""
        homes = self._population._household_numbers
        for path, numbers in self.traits():
            column = self._population._column(self.paths[path])
            if refusal.startswith(f"{path}: must be finite") and np.isinf(numbers).any():
                cells.refuse(column, np.isinf(numbers), "must be finite")
            is_read = "belongs to a household" in refusal and f" reads {path!r};" in refusal
            if is_read or refusal.startswith(f"{path}: has one value a household"):
                firsts = np.unique(homes, return_index=True)[1][homes]
                if (differs := numbers != numbers[firsts]).any():
                    row, reader = int(differs.argmax()), refusal.partition(":")[0]
                    cells.refuse(
                        column,
                        differs,
                        f"has {numbers[row]:.15g}, but id {cells.id_at(column.index, firsts[row])} "
                        f"of the same household has {numbers[firsts[row]]:.15g}; {reader} has one "
                        "value a household, so this column must be equal within each",
                    )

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
            cause = f" ({str(error).removeprefix(f'{path}: ')})" if path else ""
            raise ModelError(
                f"column {shown(name)} is no path of the model{cause}; {_AS_A_LABEL} without a dot "
                "or a colon"
            ) from None
        return path

    def _numbers(self, path: str) -> NDArray[np.float64] | None:
        column = self._population._column(self.paths[path])
        kind = path.rpartition(":")[0]
        if not kind:
            return cells.as_numbers(column)
        # Only that type's cells are read. The others repeat one, which the core gives to nobody.
        members = self.types == self._type_names.index(kind) + 1
        if not members.any():
            return None
        own = cells.as_numbers(column[members])
        numbers = np.full(len(column), own[0])
        numbers[members] = own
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
