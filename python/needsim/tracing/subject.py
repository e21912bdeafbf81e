"""The copy of an equation that is traced, whose numeric fields are Symbols."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Mapping
from typing import Any

from needsim import equation_fields
from needsim.tracing import nodes
from needsim.tracing.branches import Way
from needsim.tracing.nodes import Node
from needsim.tracing.purity import digest_of
from needsim.tracing.symbols import Symbol


class Subject:
    """Makes that copy through its constructor, so that what `__post_init__` derives follows too.

    Args:
        symbolic: The numbers of the fields that are to be Symbols.
    """

    def __init__(self, equation: Any, drive_type: Any, symbolic: Mapping[str, float]) -> None:
        self._equation = equation
        self._drive_type = drive_type
        self._symbolic = symbolic
        #: Each copy in its drive type, after the branches that its constructor took.
        self._made: list[tuple[list[tuple[Node, bool]], Any]] = []

    @property
    def was_made(self) -> bool:
        """Whether the constructor has ever come to its end."""
        return bool(self._made)

    def drive_type_on(self, way: Way) -> Any:
        """The drive type, whose `equation` is the copy for this way."""
        for tests, drive_type in self._made:
            if all(way.test(condition) == holds for condition, holds in tests):
                for name in list(vars(drive_type.equation)):
                    if equation_fields.is_cached(self._equation, name):
                        del vars(drive_type.equation)[name]
                return drive_type
        drive_type = copy.copy(self._drive_type)
        vars(drive_type)["equation"] = self._copy()
        self._made.append((list(way.tests), drive_type))
        return drive_type

    def _copy(self) -> Any:
        if self._symbolic:
            symbols = {
                name: Symbol(nodes.reading(f"self.{name}"), type(number))
                for name, number in self._symbolic.items()
            }
            return equation_fields.replaced(self._equation, symbols)
        twin = self._equation.__new__(type(self._equation))
        vars(twin).update(equation_fields.attributes_of(self._equation))
        state = object.__getstate__(self._equation)
        for name, value in state[1].items() if isinstance(state, tuple) else ():  # Its slots.
            object.__setattr__(twin, name, value)
        return twin


def follows_its_fields(equation: Any) -> bool:
    """Whether its constructor, given its fields, makes all of it again that could hold them."""
    try:
        fresh = vars(dataclasses.replace(equation))
    except Exception:  # It is the user's code.
        return False
    return all(
        fresh[name] is own or digest_of(fresh[name]) == digest_of(own)
        if name in fresh
        else not callable(own)
        for name, own in equation_fields.attributes_of(equation).items()
    )
