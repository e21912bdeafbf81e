"""Finds, in a function's bytecode, the names that it reads and those that it only writes."""

from __future__ import annotations

import dis
import functools
import itertools
from types import CodeType
from typing import NamedTuple

_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD")
_SCOPES = {"LOAD_GLOBAL": "global", "LOAD_DEREF": "closure", **dict.fromkeys(_ATTRIBUTES, "self")}
_STORES = ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR")
_COLLECTING = ("append", "add", "extend")


class Read(NamedTuple):
    """A name in the scope "global", "closure" or "self", then the attributes read from it."""

    scope: str
    names: tuple[str, ...]
    line: int | None


@functools.lru_cache(maxsize=256)
def reads_in(code: CodeType) -> list[Read]:
    """All but those that serve only to count or to collect, as in `calls += 1`."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    # The target of an assignment begins where its statement does.
    targets = {
        _start(step)
        for step in steps
        if step.opname in ("STORE_ATTR", "STORE_SUBSCR")
        or (step.opname == "BINARY_OP" and step.argrepr.endswith("="))
    }
    updated = {(step.argval, _start(step)[0]) for step in steps if step.opname in _STORES}
    asks_by_text = not {"getattr", "hasattr"}.isdisjoint(code.co_names)
    found = []
    for at, step in enumerate(steps):
        is_text = asks_by_text and step.opname == "LOAD_CONST" and isinstance(step.argval, str)
        if step.opname not in _SCOPES and not is_text:
            continue
        names = [step.argval]
        for following in steps[at + 1 :]:
            if following.opname not in _ATTRIBUTES:
                break
            names.append(following.argval)
        line = _start(step)[0]
        if _start(step) in targets or (len(names) > 1 and names[-1] in _COLLECTING):
            updated.add((step.argval, line))
        found.append(Read(_SCOPES.get(step.opname, "self"), tuple(names), line))
    return [read for read in found if (read.names[0], read.line) not in updated]


def rebound_in(code: CodeType) -> set[str]:
    """The names of its closure that it assigns, with `nonlocal`."""
    stored = {step.argval for step in dis.get_instructions(code) if step.opname == "STORE_DEREF"}
    return stored & set(code.co_freevars)


def tests_for_true(code: CodeType) -> bool:
    """Whether it holds `is True`, `is False`, or a `case` of either."""
    return any(
        first.opname == "LOAD_CONST" and type(first.argval) is bool and second.opname == "IS_OP"
        for first, second in itertools.pairwise(dis.get_instructions(code))
    )


def line_testing_a_type(code: CodeType) -> int | None:
    """A line that holds `type(x) is float`, or the like."""
    named = {(read.names, read.line) for read in reads_in(code) if read.scope == "global"}
    kinds = [line for names, line in named if names in (("float",), ("int",), ("bool",))]
    return min((line or 0 for line in kinds if (("type",), line) in named), default=None)


def _start(step: dis.Instruction) -> tuple[int | None, int | None]:
    return (step.positions.lineno, step.positions.col_offset) if step.positions else (None, None)
