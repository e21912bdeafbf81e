"""Calls an equation's methods with plain numbers, as a simulation that does not compile it does."""

from __future__ import annotations

import copy
import math
import zlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from needsim import _core
from needsim.equation import METHODS
from needsim.model import Model
from needsim.model.declarations import Attribute, DriveType, Need
from needsim.tracing import nodes
from needsim.tracing.arguments import Setting, ask
from needsim.tracing.evaluating import MADE_UP
from needsim.tracing.nodes import Node
from needsim.tracing.sampling import week
from needsim.tracing.subject import copied

#: One state: a number for each leaf, and the place of each of `Setting.names`.
State = Mapping[Hashable, float]
#: What a method gave in one state: a number, or else why it gave none.
Answer = float | Exception
#: The numbers that agents have in a run, by path, and their names under "agent.name".
Known = Mapping[str, Sequence[Any]]

_OF_THE_ACTION = ("target", "timing", "action")


class _Plain:
    """The `Source` of a plain call: one state or, for a vectorized equation, a batch."""

    def __init__(self, setting: Setting, states: Sequence[State], is_batch: bool) -> None:
        self.setting = setting
        self._states = states
        self._is_batch = is_batch

    def __len__(self) -> int:
        return len(self._states)

    def read(self, leaf: Node, kind: type = float) -> Any:
        if self._is_batch:
            return np.array([state[leaf] for state in self._states]).astype(kind)
        return kind(self._states[0][leaf])

    def call(self, function: str, *operands: Any) -> Any:
        given = (self._number(each) for each in operands)
        value = MADE_UP[function](*given)
        return value + np.zeros(len(self)) if self._is_batch else float(value)

    def name(self, question: str) -> Any:
        options = self.setting.options.get(question)
        names = [
            options[int(state[question])] if options else state.get(question)
            for state in self._states
        ]
        return np.array(names) if self._is_batch and question not in _OF_THE_ACTION else names[0]

    def has_changes(self, paths: tuple[str, ...]) -> bool:
        return True

    def _number(self, operand: Any) -> Any:
        if type(operand) is not Node:
            return operand
        return float(operand.text) if operand.op == "number" else self.read(operand)


class Filled(dict[Hashable, float]):
    """A state in which a leaf that it lacks has the number that `fill` gives."""

    def __init__(self, known: State, fill: Callable[[Node], float]) -> None:
        super().__init__(known)
        self._fill = fill

    def __missing__(self, leaf: Node) -> float:
        return self._fill(leaf)


def own_methods(equation: object) -> list[str]:
    """Those of `METHODS` that are not left to their defaults."""
    defaults = {name: getattr(vars(_core.Equation).get(name), "__func__", name) for name in METHODS}
    return [n for n in METHODS if getattr(getattr(equation, n), "__func__", 0) is not defaults[n]]


def answers(
    drive_type: Any, method: str, setting: Setting, states: Sequence[State]
) -> list[Answer]:
    """What a method gives in each state. A vectorized one is given as many at once as can be."""

    def asked(some: Sequence[State]) -> list[Answer]:
        try:
            returned = ask(drive_type, method, _Plain(setting, some, is_batch))
            if not is_batch:
                return [math.ldexp(returned, 0)]  # Unlike `float`, it takes no text.
            numbers = np.asarray(returned).astype(float, casting="same_kind")
            return list(np.broadcast_to(numbers, len(some)).tolist())
        except Exception as error:
            return [error] if len(some) == 1 else [asked([state])[0] for state in some]

    is_batch = bool(drive_type.equation.vectorized)
    if not is_batch:
        return [asked([state])[0] for state in states]
    batches: dict[Hashable, list[int]] = {}
    shared = _OF_THE_ACTION if len(METHODS[method]) > 1 else ()
    for at, state in enumerate(states):
        batches.setdefault(tuple(state[question] for question in shared), []).append(at)
    found: dict[int, Answer] = {}
    for places in batches.values():
        found.update(zip(places, asked([states[at] for at in places]), strict=True))
    return [found[at] for at in range(len(states))]


def answers_of(model: Model, drive_type: DriveType, known: Known | None = None) -> list[str]:
    """What a drive's equation gives through a week of made-up states, for telling it from another.

    They are to nine digits, which other processors agree on. An exception counts by its class.
    """
    setting, known = Setting.of(model), known or {}
    promised = [
        {"action": action, "timing": timing, "target": target}
        for action, changes in zip(model.action_names, setting.promised(), strict=True)
        for timing, target in changes
    ]
    size = max(7 * 24, 4 * len(promised))
    columns = week(setting, size, random := np.random.default_rng(0))
    columns[nodes.reading("time")] = 1.05 ** np.arange(size).clip(max=200) - 1
    states = []
    for row in range(size):
        drawn = {
            path: values[int(random.integers(len(values)))]
            for path, values in sorted(known.items())
        }
        state = Filled(
            {key: each[row] for key, each in columns.items()}, _filler(model, row, drawn)
        )
        state["name"] = drawn.get("agent.name")  # type: ignore[assignment]
        for question, name in promised[row % len(promised)].items() if promised else ():
            if name in setting.options[question]:
                state[question] = setting.options[question].index(name)
        states.append(state)
    with np.errstate(all="ignore"):
        return [
            type(answer).__name__ if isinstance(answer, Exception) else f"{answer:.9g}"
            for method in own_methods(drive_type.equation)
            for answer in answers(copied(drive_type), method, setting, states)
        ]


def fields_read(model: Model, drive_type: DriveType) -> set[str]:
    """What its equation, which is not compiled, reads of `drive_type` in those states."""
    read = set()

    class Noted(DriveType):
        def __getattribute__(self, name: str) -> Any:
            read.add(name)
            return super().__getattribute__(name)

    noted = copy.copy(drive_type)
    object.__setattr__(noted, "__class__", Noted)
    answers_of(model, noted)
    return read


def _filler(model: Model, row: int, drawn: Mapping[str, float]) -> Callable[[Node], float]:
    """Keeps each level within its range and, in most rows, a parameter at a number that it has."""

    def fill(leaf: Node) -> float:
        part = (zlib.crc32(leaf.text.encode()) / 2**32 + 1) * 0.618034 * (row + 1) % 1
        given = drawn.get(leaf.text, model.parameters.get(leaf.text))
        if isinstance(given, int | float) and row % 5 > 1:
            return given
        levels = (*model.needs, *model.drive_types, *model.attributes)
        match next((level for level in levels if level.name == leaf.text), None):
            case Need():
                return part
            case DriveType():
                return 100 * part
            case Attribute(min=low, max=high) if math.isfinite(float(high) - float(low)):
                return float(low) + part * (float(high) - float(low))
        size: float = 10 ** (5 * part - 2) if row % 4 else math.ceil(12 * part)
        return -size if leaf.text.startswith("amount(") and row % 3 == 0 else size

    return fill
