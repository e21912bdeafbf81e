"""The agent, the action and the output change that a method is traced and checked with.

Their numbers and names come from a `Source`: symbolic ones in a trace, and plain ones in a check.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

from needsim import _core
from needsim.base.spelling import check_name
from needsim.equation import METHODS, Mapping, OutputChange
from needsim.model import Model
from needsim.model.scalars import check_number
from needsim.model.trees import tree_of
from needsim.model.values import check_path
from needsim.tracing import nodes
from needsim.tracing.facts import Span
from needsim.tracing.nodes import Node

#: Stands for a name that the model does not have, but that its file may be given later.
_ANY_OTHER = "<any other>"
_TIMINGS = ("rates", "on_start", "on_finish")
_BOUNDED = {"hour": (0.0, math.nextafter(24, 0)), "weekday": (0.0, 6.0)}
AMOUNT, INDEX, WORLD = nodes.naming("amount"), *map(nodes.reading, ["agent.index", "agent.world"])


@dataclass(frozen=True)
class Setting:
    """What a trace must know of the model.

    Attributes
    ----------
    names
        What each name that a method can ask for may be. The last stands for any other too.
    clock
        "hour" and "weekday", unless the model has its own meaning for one.
    promised
        Gives, for each action, the timing and the target of each of its changes.
    """

    names: tuple[tuple[str, tuple[str | None, ...]], ...]
    clock: tuple[str, ...]
    promised: Callable[[], Sequence[Sequence[tuple[str, str]]]] = field(compare=False)

    @classmethod
    def of(cls, model: Model) -> Self:
        """That model's. It need not have a core yet."""
        levels = [*model.needs, *model.drive_types, *model.attributes, *model.stocks]
        targets = [level.name for level in levels if getattr(level, "equation", None) is None]
        actions = [action.name for action in model.actions]
        names = {
            "target": (*targets, _ANY_OTHER),
            "timing": _TIMINGS,
            "action": (*actions, _ANY_OTHER),
            "doing": (*actions, "idle"),
            "type": (*(kind.name for kind in model.agent_types), None),
        }
        declared = [*(level.name for level in levels), *model.parameters]
        return cls(
            tuple(names.items()),
            tuple(name for name in _BOUNDED if name not in declared),
            functools.cache(lambda: model._new_core().promised_changes()),
        )

    @functools.cached_property
    def options(self) -> dict[str, tuple[str | None, ...]]:
        """`names`, as a table."""
        return dict(self.names)

    @property
    def bounded(self) -> dict[str, Span]:
        """The names whose bounds no change to the model can move."""
        return {name: _BOUNDED[name] for name in self.clock}


class Source(Protocol):
    """The state of one agent, or of a batch."""

    setting: Setting

    def __len__(self) -> int:
        """How many agents it is of."""

    def read(self, leaf: Node, kind: type = float) -> Any:
        """One of its numbers."""

    def call(self, function: str, *operands: Any) -> Any:
        """One of the core's functions, of leaves and of numbers."""

    def name(self, question: str) -> Any:
        """One of `Setting.names`, or "name"; an array of them for what a batch's agents have."""

    def has_changes(self, paths: tuple[str, ...]) -> bool:
        """Whether the action has just those changes, as an override may have added one."""


class UntracedChangesError(Exception):
    """Ends a way on which an action has other changes than those that the model gives it."""


def ask(drive_type: Any, method: str, source: Source) -> Any:
    """What a method of the drive's equation returns in that state."""
    equation = drive_type.equation
    agent = Agent(source, equation)
    if len(METHODS[method]) == 1:
        return getattr(equation, method)(agent)
    if method == "calculate_equation_drive_level_change":
        return getattr(equation, method)(agent, drive_type, Action.of(agent, None), None)
    agent._target = source.name("target")
    change = OutputChange(agent._target, source.read(AMOUNT), source.name("timing"))
    return getattr(equation, method)(agent, drive_type, change, Action.of(agent, change))


class Agent(_core.SymbolicAgent):
    """Stands for an agent or, for a vectorized equation, for a batch."""

    #: Of the output change at hand.
    _target: str | None = None

    def __init__(self, source: Source, equation: Any) -> None:
        super().__init__()
        self._source = source
        self._equation = equation

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that `isinstance` takes the branch that it would in a run."""
        return _core.AgentBatch if self._equation.vectorized else _core.Agent

    def __getitem__(self, name: str) -> Any:
        return self._source.read(_reading(name))

    __iter__ = None

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        if not self._equation.vectorized:
            raise TypeError("one agent has no len()")
        return len(self._source)

    def evaluate(self, expression: object) -> Any:
        """The value of an expression."""
        if not isinstance(expression, str):
            return self._source.call("as_read", expression)
        return self._source.call("evaluate", _written(expression))

    def shift(self, expression: object, target: str, amount: object) -> Any:
        """How far an expression would move if `amount` were added to the level `target`."""
        if not isinstance(expression, str):
            return self.evaluate(0)
        is_at_hand = target == self._target
        level = nodes.naming("target") if is_at_hand else nodes.reading(check_name(target, "shift"))
        return self._source.call("shift", _written(expression), level, amount)

    time = property(lambda self: self["time"])
    hour = property(lambda self: self["hour"])
    mood = property(lambda self: self["mood"])
    index = property(lambda self: self._source.read(INDEX, int))
    world = property(lambda self: self._source.read(WORLD, int))
    action = property(lambda self: self._source.name("doing"))
    type = property(lambda self: self._source.name("type"))
    name = property(lambda self: self._source.name("name"))

    def _changes_of(self, action: str, at_hand: OutputChange | None) -> tuple[OutputChange, ...]:
        if action == _ANY_OTHER:
            raise UntracedChangesError
        setting = self._source.setting
        promised = setting.promised()[setting.options["action"].index(action)]
        if at_hand is not None and (at_hand.timing, at_hand.target) not in promised:
            raise UntracedChangesError
        paths = tuple(".".join(change) for change in promised)
        if not self._source.has_changes(paths):
            raise UntracedChangesError
        return tuple(
            at_hand
            if at_hand is not None and (at_hand.timing, at_hand.target) == (timing, target)
            else OutputChange(target, self._source.read(nodes.naming("amount", path)), timing)
            for path, (timing, target) in zip(paths, promised, strict=True)
        )

    # The two defaults call these.

    def _default_level(self, equation: Any) -> Any:
        if equation is self._equation:
            return self._source.read(nodes.naming("default_level"))
        return self._source.call("default_level", *self._gauges(equation))

    def _default_change(
        self, equation: Any, drive_type: object, mapping: Any, output_change: object
    ) -> Any:
        is_own = equation is self._equation
        if is_own and output_change is None and type(mapping) is Action:
            change: Any = nodes.naming("total_change")
        else:
            changes = mapping.output_changes if output_change is None else [output_change]
            parts = (
                equation.change_in_output_change(self, drive_type, c, mapping) for c in changes
            )
            change = sum((self._source.call("as_read", part) for part in parts), 0.0)
        gauges = [] if is_own else self._gauges(equation)
        return self._source.call("default_change", change, *gauges)

    def _gauges(self, equation: Any) -> list[Any]:
        asked = ("get_equation_raw_level", "get_equation_min", "get_equation_max")
        return [getattr(equation, method)(self) for method in asked]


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
        return str(self._agent._source.name("action"))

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


@functools.lru_cache(maxsize=1024)
def _reading(path: str) -> Node:
    return nodes.reading(check_path(path, "agent"))


@functools.lru_cache(maxsize=1024)
def _written(expression: str) -> Node:
    checked = check_number(expression, "evaluate")
    if not isinstance(checked, str):
        return nodes.number(checked)
    tree_of(checked, "evaluate")
    return nodes.leaf("written", checked)
