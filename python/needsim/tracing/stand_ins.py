"""What the user's modules are lent during a trace, for built-ins that a Symbol cannot overload."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from needsim.tracing.branches import current_way
from needsim.tracing.symbols import Symbol, apply, symbol_of


def _without_branches(builtin: Callable[..., Any]) -> Callable[..., Any]:
    """Python's `min` or `max`, but for Symbols one operation rather than a branch for each."""

    def extreme(*arguments: Any, **options: Any) -> Any:
        if options or not arguments:
            return builtin(*arguments, **options)
        items = list(arguments[0] if len(arguments) == 1 else arguments)
        if Symbol in map(type, items) and all(symbol_of(item) is not None for item in items):
            return functools.reduce(functools.partial(apply, builtin.__name__), items)
        return builtin(items)

    return extreme


class _AnswersAsType(type):
    def __call__(cls, *arguments: Any, **options: Any) -> Any:
        kind = type(*arguments, **options)
        if kind is Symbol:
            current_way().refuse(
                "asks for a type, and a traced number has its own; write isinstance(x, float)"
            )
        return cls if kind is type else kind

    def __instancecheck__(cls, thing: object) -> bool:
        return isinstance(thing, type)


class _Type(type, metaclass=_AnswersAsType):
    """Python's `type`, but for refusing a Symbol."""


STAND_INS = {"min": _without_branches(min), "max": _without_branches(max), "type": _Type}
