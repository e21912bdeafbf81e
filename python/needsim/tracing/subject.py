"""What is traced: a copy of the equation with symbolic fields, and a symbolic state."""

from __future__ import annotations

import copy
import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from needsim import equation_fields
from needsim.model.declarations import DriveType
from needsim.model.records import fields_of
from needsim.tracing import nodes
from needsim.tracing.arguments import Setting
from needsim.tracing.branches import Way, current_way, is_tracing
from needsim.tracing.nodes import Node
from needsim.tracing.symbols import Form, Symbol, symbol_of

_DRIVE_FIELDS = frozenset(fields_of(DriveType)) - {"name", "equation"}


class _NotedDriveType(DriveType):
    """Notes each of its fields that a trace takes in, which must then stay as it is."""

    def __getattribute__(self, name: str) -> Any:
        if name in _DRIVE_FIELDS and is_tracing():
            current_way().computed[nodes.leaf("drive", name)] = None
        return super().__getattribute__(name)


class Subject:
    """The copy whose numeric fields are Symbols, so that what `__post_init__` derives is too.

    Parameters
    ----------
    symbolic
        The numbers of the fields that are to be Symbols.
    """

    def __init__(self, drive_type: Any, symbolic: Mapping[str, float]) -> None:
        self._drive_type = drive_type
        self._symbolic = symbolic
        #: Each copy in its drive type, after the branches that its constructor took.
        self._made: list[tuple[list[tuple[Node, bool]], Any, set[str]]] = []

    def drive_type_on(self, way: Way) -> Any:
        """The drive type, whose `equation` is the copy for this way."""
        for tests, drive_type, first in self._made:
            if all(way.test(condition) == holds for condition, holds in tests):
                for name in vars(drive_type.equation).keys() - first:
                    if equation_fields.is_cached(drive_type.equation, name):
                        del vars(drive_type.equation)[name]
                return drive_type
        symbols = {
            name: Symbol(nodes.reading(f"self.{name}"), type(number))
            for name, number in self._symbolic.items()
        }
        drive_type = copied(self._drive_type, symbols or None)
        object.__setattr__(drive_type, "__class__", _NotedDriveType)
        if way.stop is None:
            self._made.append((list(way.tests), drive_type, set(vars(drive_type.equation))))
        return drive_type


def copied(drive_type: Any, fields: Mapping[str, object] | None = None) -> Any:
    """With a copy of its equation: as that stands, or else made anew with those fields."""
    equation = drive_type.equation
    if fields is None:
        twin = equation.__new__(type(equation))
        for name, value in held_by(equation).items():
            object.__setattr__(twin, name, value)
    else:
        twin = equation_fields.remade(equation, fields)
    drive_type = copy.copy(drive_type)
    vars(drive_type)["equation"] = twin
    return drive_type


def held_by(equation: object) -> dict[str, Any]:
    """Its attributes, with those in slots."""
    state = object.__getstate__(equation)
    slots = state[1] if isinstance(state, tuple) else {}
    return {**vars(equation), **slots}


class Symbolic:
    """The `Source` of a trace: any agent, or a batch of one. Each name that is read is a branch."""

    def __init__(self, setting: Setting, way: Way, is_batch: bool) -> None:
        self.setting = setting
        self._way = way
        self._form = Form.ARRAY if is_batch else Form.PYTHON

    def __len__(self) -> int:
        return 1

    def read(self, leaf: Node, kind: type = float) -> Symbol:
        """A leaf, as a Symbol."""
        return Symbol(leaf, kind, self._form)

    def call(self, function: str, *operands: Any) -> Symbol:
        """A call that the core will make."""
        given = [each if type(each) is Node else _node_of(each) for each in operands]
        return self.read(given[0] if function == "as_read" else nodes.apply(function, *given))

    def name(self, question: str) -> Any:
        """The name on this way."""
        if question == "name":
            self._way.refuse(
                "reads agent.name, which the model does not know; read agent.type, or a parameter "
                "that the simulation overrides"
            )
        is_among = _is_doing if question == "doing" else functools.partial(nodes.among, question)
        name = self._way.choose(question, self.setting.options[question], is_among)
        return np.array([name]) if self._form and question in ("doing", "type") else name

    def has_changes(self, paths: tuple[str, ...]) -> bool:
        """Whether it does on this way."""
        test = nodes.among("changes", *paths)
        return self._way.choose("changes", [paths, None], lambda _: test) is not None


def _is_doing(*actions: str) -> Node:
    tests = (nodes.among("doing", action) for action in actions)
    return functools.reduce(functools.partial(nodes.apply, "or"), tests)


def lone_number(value: object) -> Symbol | None:
    """What a method returned, as a Symbol, or None unless it is one number."""
    if isinstance(value, np.ndarray) and value.size == 1 and value.ndim <= 1:
        value = value.item()
    return symbol_of(value)


def _node_of(value: object) -> Node:
    if (symbol := lone_number(value)) is None:
        raise TypeError(f"expected a number, got {type(value).__name__}")
    return symbol.node
