"""The agent, the action and the output change that a method is traced with.

Their numbers are Symbols. Their names are plain text, and a method is run for each in turn.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from needsim import _core
from needsim.base.spelling import check_name
from needsim.equation import Mapping, OutputChange
from needsim.model.expressions import parse
from needsim.model.scalars import check_number
from needsim.model.values import check_path
from needsim.tracing import nodes, symbols
from needsim.tracing.branches import current_way
from needsim.tracing.facts import Span
from needsim.tracing.nodes import Node
from needsim.tracing.symbols import Symbol

#: Stands for a name that the model does not have, but that its file may be given later.
_ANY_OTHER = "<any other>"
_TIMINGS = ("rates", "on_start", "on_finish")
_BOUNDED = {"hour": (0.0, math.nextafter(24, 0)), "weekday": (0.0, 6.0)}


@dataclass(frozen=True)
class Setting:
    """What a trace must know of the model.

    Attributes:
        targets: The levels that an action can change.
        declared: The names of all levels and parameters.
        promised: Gives, for each action, the timing and the target of each of its changes.
    """

    targets: Sequence[str]
    actions: Sequence[str]
    agent_types: Sequence[str]
    declared: Sequence[str]
    promised: Callable[[], Sequence[Sequence[tuple[str, str]]]]

    @property
    def bounded(self) -> dict[str, Span]:
        """The names whose bounds no change to the model can move."""
        return {name: span for name, span in _BOUNDED.items() if name not in self.declared}


class UntracedChangesError(Exception):
    """Ends a way on which an action has other changes than those that the model gives it."""


class Agent(_core.SymbolicAgent):
    """Stands for any agent or, for a vectorized equation, for a batch of one."""

    def __init__(self, setting: Setting, equation: Any) -> None:
        super().__init__()
        self._setting = setting
        self._equation = equation
        self._is_batch = bool(equation.vectorized)

    def __getitem__(self, name: str) -> Symbol:
        return self._symbol(nodes.reading(check_path(name, "agent")))

    __iter__ = None

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        if not self._is_batch:
            raise TypeError("one agent has no len()")
        return 1

    def evaluate(self, expression: object) -> Any:
        """The value of an expression."""
        if (number := symbols.symbol_of(expression)) is not None:
            return self._symbol(number.node)
        return self._symbol(nodes.apply("evaluate", _written(expression)))

    def shift(self, expression: object, target: str, amount: object) -> Any:
        """How far an expression would move if `amount` were added to the level `target`."""
        if symbols.symbol_of(expression) is not None:
            return 0.0
        is_at_hand = target == current_way().chosen("target")
        level = nodes.naming("target") if is_at_hand else nodes.reading(check_name(target, "shift"))
        return self._symbol(nodes.apply("shift", _written(expression), level, _number(amount).node))

    @property
    def time(self) -> Symbol:
        """Game hours since the start."""
        return self["time"]

    @property
    def hour(self) -> Symbol:
        """The time of day."""
        return self["hour"]

    @property
    def mood(self) -> Symbol:
        """Mood, which the core refuses to an equation."""
        return self["mood"]

    @property
    def index(self) -> Symbol:
        """Its index within its world."""
        return self._symbol(nodes.reading("agent.index"), int)

    @property
    def world(self) -> Symbol:
        """Its world's index."""
        return self._symbol(nodes.reading("agent.world"), int)

    @property
    def action(self) -> Any:
        """Its action's name, or "idle"."""

        def is_doing(*actions: str) -> Node:
            tests = (nodes.naming("doing", action) for action in actions)
            return functools.reduce(functools.partial(nodes.apply, "or"), tests)

        return self._name(current_way().choose("doing", [*self._setting.actions, "idle"], is_doing))

    @property
    def type(self) -> Any:
        """Its agent type's name, or None."""
        return self._name(_choose("type", [*self._setting.agent_types, None]))

    @property
    def name(self) -> NoReturn:
        """Refused, since names are given only in a simulation."""
        current_way().refuse(
            "reads agent.name, which the model does not know; read agent.type, or a parameter "
            "that the simulation overrides"
        )

    def output_change(self) -> OutputChange:
        """Any one change of any action."""
        target = _choose("target", [*self._setting.targets, _ANY_OTHER])
        return OutputChange(
            target, self._symbol(nodes.naming("amount")), _choose("timing", _TIMINGS)
        )

    def _changes_of(self, action: str, at_hand: OutputChange | None) -> tuple[OutputChange, ...]:
        if action == _ANY_OTHER:
            raise UntracedChangesError
        promised = self._setting.promised()[self._setting.actions.index(action)]
        if at_hand is not None and (at_hand.timing, at_hand.target) not in promised:
            raise UntracedChangesError
        paths = tuple(".".join(change) for change in promised)
        if (
            current_way().choose(
                "changes", [paths, None], lambda _: nodes.naming("changes", *paths)
            )
            is None
        ):
            raise UntracedChangesError
        return tuple(
            at_hand
            if at_hand is not None and (at_hand.timing, at_hand.target) == (timing, target)
            else OutputChange(target, self._symbol(nodes.naming("amount", path)), timing)
            for path, (timing, target) in zip(paths, promised, strict=True)
        )

    # The two defaults call these.

    def _default_level(self, equation: Any) -> Symbol:
        if equation is self._equation:
            return self._symbol(nodes.naming("default_level"))
        return self._symbol(nodes.apply("default_level", *self._gauges(equation)))

    def _default_change(
        self, equation: Any, drive_type: object, mapping: Any, output_change: object
    ) -> Symbol:
        is_own = equation is self._equation
        if is_own and output_change is None and type(mapping) is Action:
            change = nodes.naming("total_change")
        else:
            changes = mapping.output_changes if output_change is None else [output_change]
            parts = (
                equation.change_in_output_change(self, drive_type, c, mapping) for c in changes
            )
            change = _number(sum(map(_number, parts), 0.0)).node
        gauges = [] if is_own else self._gauges(equation)
        return self._symbol(nodes.apply("default_change", change, *gauges))

    def _gauges(self, equation: Any) -> list[Node]:
        asked = (
            equation.get_equation_raw_level,
            equation.get_equation_min,
            equation.get_equation_max,
        )
        return [_number(method(self)).node for method in asked]

    def _symbol(self, node: Node, kind: Any = float) -> Symbol:
        return Symbol(node, kind, self._is_batch)

    def _name(self, name: str | None) -> Any:
        return np.array([name]) if self._is_batch else name


class Action(Mapping):
    """Stands for any action. Which one it is becomes a branch only once a method asks."""

    _agent: Agent
    _at_hand: OutputChange | None

    @classmethod
    def of(cls, agent: Agent, at_hand: OutputChange | None) -> Action:
        """The action that makes the change `at_hand`."""
        action = cls("", ())
        action._agent, action._at_hand = agent, at_hand
        return action

    @property
    def name(self) -> str:
        """The action's name."""
        return str(_choose("action", [*self._agent._setting.actions, _ANY_OTHER]))

    @property
    def output_changes(self) -> tuple[OutputChange, ...]:
        """Its changes."""
        return self._agent._changes_of(self.name, self._at_hand)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.name, self.output_changes))

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]

    def __eq__(self, other: object) -> bool:
        return tuple(self) == other

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return repr(Mapping(*self))

    def _replace(self, **changes: Any) -> Mapping:  # type: ignore[override]
        return Mapping(*self)._replace(**changes)


def lone_number(value: object) -> Symbol | None:
    """What a method returned, as a Symbol, or None unless it is one number."""
    if isinstance(value, np.ndarray) and value.size == 1 and value.ndim <= 1:
        value = value.item()
    return symbols.symbol_of(value)


def _number(value: object) -> Symbol:
    if (symbol := lone_number(value)) is None:
        raise TypeError(f"expected a number, got {type(value).__name__}")
    return symbol


def _choose(test: str, options: Sequence[Any]) -> Any:
    return current_way().choose(test, options, functools.partial(nodes.naming, test))


def _written(expression: object) -> Node:
    checked = check_number(expression, "evaluate")
    if not isinstance(checked, str):
        return nodes.number(checked)
    parse(checked, "evaluate")
    return nodes.leaf("written", checked)
